// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Arming a kernel CQ, which asks the chip for one completion event.
 *
 * The chip raises that event at once if an entry has come since its last one. So
 * a consumer that polls until the CQ is empty and then arms it loses nothing.
 * Entries that were there at the last event may raise no other;
 * IB_CQ_REPORT_MISSED_EVENTS tells the consumer of those.
 */

#include "base/trace.h"
#include "datapath/arm.h"
#include "datapath/cq_ring.h"
#include "datapath/sw_flush.h"

static __always_inline void mthca_tavor_ring_arm_db(struct mthca_dev *dev, struct mthca_cq *cq,
						    bool solicited)
{
	u32 command = solicited ? MTHCA_TAVOR_CQ_ARM_SOLICITED : MTHCA_TAVOR_CQ_ARM_NEXT;

	mthca_ring_db(dev, MTHCA_DOORBELL_CQ, FIELD_PREP(MTHCA_DB_COMMAND, command) | cq->cqn,
		      MTHCA_DB_ARM_AT_CONS_INDEX);
}

/* A mem-free chip wants the request twice: in a record, and then by a doorbell. */
static __always_inline void mthca_memfree_ring_arm_db(struct mthca_dev *dev, struct mthca_cq *cq,
						      bool solicited)
{
	u32 command = solicited ? MTHCA_MEMFREE_CQ_ARM_SOLICITED : MTHCA_MEMFREE_CQ_ARM_NEXT;
	struct mthca_hw_db_rec *db_rec = cq->arm_db_rec.hw;
	/* The chip ignores an arm with the sequence number of the one that fired last. */
	u32 sequence = READ_ONCE(cq->events) + 1;
	u32 cons_index = READ_ONCE(cq->cons_index);

	WRITE_ONCE(db_rec->counter, cpu_to_be32(cons_index));
	/* The second word makes the record count, so it must follow the first. */
	dma_wmb();
	WRITE_ONCE(db_rec->owner,
		   cpu_to_be32(FIELD_PREP(MTHCA_DB_REC_QUEUE, cq->cqn) |
			       FIELD_PREP(MTHCA_DB_REC_TYPE, MTHCA_DB_REC_CQ_ARM) |
			       FIELD_PREP(MTHCA_DB_REC_ARM_SEQUENCE, sequence) | command));

	mthca_ring_db(dev, MTHCA_DOORBELL_CQ,
		      FIELD_PREP(MTHCA_DB_ARM_SEQUENCE, sequence) |
		      FIELD_PREP(MTHCA_DB_COMMAND, command) | cq->cqn, cons_index);
}

static __always_inline void mthca_ring_arm_db(struct mthca_dev *dev, struct mthca_cq *cq,
					      bool solicited, bool memfree)
{
	if (memfree)
		mthca_memfree_ring_arm_db(dev, cq, solicited);
	else
		mthca_tavor_ring_arm_db(dev, cq, solicited);
}

/* The next completion may come from software as well as from the chip. */
static __cold void mthca_arm_after_reset(struct mthca_dev *dev, struct mthca_cq *cq, bool solicited)
{
	/* Pairs with mthca_cq_install(). */
	if (mthca_epoch_live(dev, smp_load_acquire(&cq->epoch)))
		mthca_ring_arm_db(dev, cq, solicited, dev->memfree);
	mthca_sw_flush_wake(cq);
}

static __always_inline int mthca_arm_cq(struct mthca_cq *cq, enum ib_cq_notify_flags flags,
					bool memfree)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct mthca_dev *dev = to_mthca(cq->ib.device);
	bool missed = false;

	/* This makes a reset wait for the doorbell; see mthca_epoch_live(). */
	rcu_read_lock_sched();
	WRITE_ONCE(cq->armed, true);
	if (mthca_cq_plain(cq))
		mthca_ring_arm_db(dev, cq, solicited, memfree);
	else
		mthca_arm_after_reset(dev, cq, solicited);
	rcu_read_unlock_sched();

	if (flags & IB_CQ_REPORT_MISSED_EVENTS)
		missed = mthca_cq_pending(cq);
	trace_mthca_arm(cq, flags, missed);
	return missed;
}

/**
 * mthca_tavor_arm_cq() - ask for a completion event on a card in Tavor mode
 * @ibcq: the CQ
 * @flags: for which entries, and whether to report missed ones
 *
 * Context: any.
 *
 * Return: 1 if the caller has asked about missed entries and there are some, or
 * else 0.
 */
int mthca_tavor_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	return mthca_arm_cq(to_mthca_cq(ibcq), flags, false);
}

/**
 * mthca_memfree_arm_cq() - ask for a completion event on a mem-free card
 * @ibcq: the CQ
 * @flags: for which entries, and whether to report missed ones
 *
 * Return: as for mthca_tavor_arm_cq().
 */
int mthca_memfree_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	return mthca_arm_cq(to_mthca_cq(ibcq), flags, true);
}
