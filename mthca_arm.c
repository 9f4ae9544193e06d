// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Arming a kernel CQ: one doorbell, and no lock.
 *
 * The chip fires at once for entries that came after its last event, so
 * "poll until empty, then arm" loses nothing. Entries that an earlier event
 * announced may not fire again; IB_CQ_REPORT_MISSED_EVENTS looks for those.
 */

#include "cq.h"
#include "trace.h"

static __always_inline bool mthca_solicited_only(enum ib_cq_notify_flags flags)
{
	return (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
}

static __always_inline void mthca_tavor_arm(struct mthca_dev *dev,
					    struct mthca_cq *cq, bool solicited)
{
	u32 command = solicited ? MTHCA_TAVOR_CQ_ARM_SOLICITED :
				  MTHCA_TAVOR_CQ_ARM_NEXT;

	mthca_doorbell(&dev->uar, MTHCA_DOORBELL_CQ,
		       FIELD_PREP(MTHCA_DB_COMMAND, command) | cq->number,
		       MTHCA_DB_ARM_AT_CONSUMER);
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

/* All that a plain arm of a healthy chip does not need */
static noinline int mthca_arm_rest(struct mthca_cq *cq,
				   enum ib_cq_notify_flags flags)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);
	bool missed = flags & IB_CQ_REPORT_MISSED_EVENTS && mthca_cq_pending(cq);

	if (mthca_failed(dev))
		mthca_flush_kick(dev);
	trace_mthca_arm(cq, flags, missed);
	return missed;
}

static __always_inline int mthca_arm(struct ib_cq *ibcq,
				     enum ib_cq_notify_flags flags, bool memfree)
{
	struct mthca_dev *dev = to_mthca(ibcq->device);
	struct mthca_cq *cq = to_mthca_cq(ibcq);
	bool failed;

	/* The cheapest kind of RCU read-side section; see struct mthca_dev. */
	preempt_disable();
	WRITE_ONCE(cq->armed, true);
	failed = mthca_failed(dev);
	if (!failed && memfree)
		mthca_memfree_arm(dev, cq, mthca_solicited_only(flags));
	else if (!failed)
		mthca_tavor_arm(dev, cq, mthca_solicited_only(flags));
	preempt_enable();

	if (unlikely(failed || flags & IB_CQ_REPORT_MISSED_EVENTS) ||
	    trace_mthca_arm_enabled())
		return mthca_arm_rest(cq, flags);
	return 0;
}

int mthca_tavor_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	return mthca_arm(ibcq, flags, false);
}

int mthca_memfree_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	return mthca_arm(ibcq, flags, true);
}
