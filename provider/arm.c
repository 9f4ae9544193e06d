// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Arming a CQ, which asks the chip for one completion event. It takes no lock. */

#include "cq.h"

int mthca_tavor_arm_cq(struct ibv_cq *ibcq, int solicited)
{
	u32 command = solicited ? MTHCA_TAVOR_CQ_ARM_SOLICITED : MTHCA_TAVOR_CQ_ARM_NEXT;

	mthca_ring_db(to_mthca_context(ibcq->context), MTHCA_DOORBELL_CQ,
		      FIELD_PREP(MTHCA_DB_COMMAND, command) | to_mthca_cq(ibcq)->cqn,
		      MTHCA_DB_ARM_AT_CONS_INDEX);
	return 0;
}

/* A mem-free chip wants the request twice: in a record, and then by a doorbell. */
int mthca_memfree_arm_cq(struct ibv_cq *ibcq, int solicited)
{
	u32 command = solicited ? MTHCA_MEMFREE_CQ_ARM_SOLICITED : MTHCA_MEMFREE_CQ_ARM_NEXT;
	struct mthca_cq *cq = to_mthca_cq(ibcq);
	struct mthca_hw_db_rec *db_rec = cq->arm_db_rec.hw;
	/* The chip ignores an arm with the sequence number of the one that fired last. */
	u32 sequence = atomic_load(&cq->events) + 1;
	u32 cons_index = READ_ONCE(cq->cons_index);

	WRITE_ONCE(db_rec->counter, htobe32(cons_index));
	/* The second word makes the record count, so it must follow the first. */
	mthca_write_barrier();
	WRITE_ONCE(db_rec->owner,
		   htobe32(FIELD_PREP(MTHCA_DB_REC_QUEUE, cq->cqn) |
			   FIELD_PREP(MTHCA_DB_REC_TYPE, MTHCA_DB_REC_CQ_ARM) |
			   FIELD_PREP(MTHCA_DB_REC_ARM_SEQUENCE, sequence) | command));

	mthca_ring_db(mthca_cq_context(cq), MTHCA_DOORBELL_CQ,
		      FIELD_PREP(MTHCA_DB_ARM_SEQUENCE, sequence) |
		      FIELD_PREP(MTHCA_DB_COMMAND, command) | cq->cqn, cons_index);
	return 0;
}

/* libibverbs calls this when the program has read an event of the CQ. */
void mthca_cq_event(struct ibv_cq *ibcq)
{
	atomic_fetch_add(&to_mthca_cq(ibcq)->events, 1);
}
