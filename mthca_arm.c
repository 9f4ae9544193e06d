// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Arming a kernel CQ: one doorbell.
 *
 * The chip fires at once for entries that came after its last event, so
 * "poll until empty, then arm" loses nothing. Entries that an earlier event
 * announced may not fire again; IB_CQ_REPORT_MISSED_EVENTS looks for those.
 */

#include "cq.h"
#include "trace.h"

static u64 mthca_tavor_arm_value(const struct mthca_cq *cq, u32 command)
{
	return mthca_doorbell_value(FIELD_PREP(MTHCA_DB_COMMAND, command) |
				    cq->number, MTHCA_DB_ARM_AT_CONSUMER);
}

/* For a new kernel CQ, once it has its number and its ring */
void mthca_cq_prepare(struct mthca_cq *cq)
{
	cq->tavor_arms[false] = mthca_tavor_arm_value(cq, MTHCA_TAVOR_CQ_ARM_NEXT);
	cq->tavor_arms[true] = mthca_tavor_arm_value(cq, MTHCA_TAVOR_CQ_ARM_SOLICITED);
	cq->recent_number = -1;
	mthca_cq_seek(cq);
}

static __always_inline void mthca_memfree_arm(struct mthca_dev *dev,
					      struct mthca_cq *cq,
					      bool solicited)
{
	u32 command = solicited ? MTHCA_MEMFREE_CQ_ARM_SOLICITED :
				  MTHCA_MEMFREE_CQ_ARM_NEXT;
	struct mthca_hw_record *record = cq->arm_record.hw;
	/* The chip ignores an arm with the number of one that has fired. */
	u32 sequence = READ_ONCE(cq->events) + 1;
	u32 consumer = READ_ONCE(cq->consumer);

	WRITE_ONCE(record->counter, cpu_to_be32(consumer));
	/* The second word makes the record current. */
	dma_wmb();
	WRITE_ONCE(record->owner,
		   cpu_to_be32(FIELD_PREP(MTHCA_RECORD_QUEUE, cq->number) |
			       FIELD_PREP(MTHCA_RECORD_TYPE, MTHCA_RECORD_CQ_ARM) |
			       FIELD_PREP(MTHCA_RECORD_ARM_SEQUENCE, sequence) |
			       command));

	mthca_doorbell(&dev->uar, MTHCA_DOORBELL_CQ,
		       FIELD_PREP(MTHCA_DB_ARM_SEQUENCE, sequence) |
		       FIELD_PREP(MTHCA_DB_COMMAND, command) | cq->number,
		       consumer);
}

/* Returns false if the chip has failed, so that software must notify. */
static __always_inline bool mthca_ring_arm(struct mthca_cq *cq, bool solicited,
					   bool memfree)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);

	/* The cheapest kind of RCU read-side section; see struct mthca_dev. */
	preempt_disable();
	WRITE_ONCE(cq->armed, true);
	if (mthca_seems_failed(&dev->ib)) {
		preempt_enable();
		return false;
	}

	if (memfree)
		mthca_memfree_arm(dev, cq, solicited);
	else
		mthca_doorbell_write(&dev->uar, MTHCA_DOORBELL_CQ,
				     cq->tavor_arms[solicited]);
	preempt_enable();
	return true;
}

static noinline int mthca_arm_any(struct mthca_cq *cq,
				  enum ib_cq_notify_flags flags)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct mthca_dev *dev = to_mthca(cq->ib.device);
	bool missed;

	if (!mthca_ring_arm(cq, solicited, dev->memfree))
		mthca_flush_kick(dev);
	missed = flags & IB_CQ_REPORT_MISSED_EVENTS && mthca_cq_pending(cq);
	trace_mthca_arm(cq, flags, missed);
	return missed;
}

static __always_inline int mthca_arm(struct ib_cq *ibcq,
				     enum ib_cq_notify_flags flags, bool memfree)
{
	struct mthca_cq *cq = to_mthca_cq(ibcq);

	if (trace_mthca_arm_enabled())
		return mthca_arm_any(cq, flags);
	if (likely(flags == IB_CQ_NEXT_COMP) && mthca_ring_arm(cq, false, memfree))
		return 0;
	if (flags == IB_CQ_SOLICITED && mthca_ring_arm(cq, true, memfree))
		return 0;
	return mthca_arm_any(cq, flags);
}

int mthca_tavor_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	return mthca_arm(ibcq, flags, false);
}

int mthca_memfree_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	return mthca_arm(ibcq, flags, true);
}
