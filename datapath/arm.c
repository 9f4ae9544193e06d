// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Arming a kernel CQ, which asks the chip for one completion event.
 *
 * The chip raises that event at once if an entry has come since its last one. So
 * a consumer that polls until the CQ is empty and then arms it loses nothing.
 * Entries that were there at the last event may raise no other;
 * IB_CQ_REPORT_MISSED_EVENTS tells the consumer of those.
 *
 * An arm of an empty CQ takes no lock, unless the CQ is moderated, is being resized,
 * or has queues from before a reset.
 */

#include "base/trace.h"
#include "datapath/arm.h"
#include "datapath/cq_ring.h"
#include "datapath/moderation.h"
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

static void mthca_arm_now(struct mthca_cq *cq, bool solicited)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);

	lockdep_assert_held(&cq->lock);
	WRITE_ONCE(cq->armed, true);
	/* Pairs with mthca_cq_install(). */
	if (mthca_epoch_live(dev, smp_load_acquire(&cq->epoch)))
		mthca_ring_arm_db(dev, cq, solicited, dev->memfree);
	/* After a reset, the next completion may come from software too. */
	if (!mthca_cq_plain(cq))
		mthca_sw_flush_wake(cq);
}

/**
 * mthca_arm_late() - carry out an arm that moderation has delayed
 * @timer: the CQ's timer
 *
 * Return: HRTIMER_NORESTART.
 */
enum hrtimer_restart mthca_arm_late(struct hrtimer *timer)
{
	struct mthca_cq *cq = container_of(timer, struct mthca_moderation, timer)->cq;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	cq->moderation->delaying = false;
	mthca_arm_now(cq, false);
	spin_unlock_irqrestore(&cq->lock, flags);
	return HRTIMER_NORESTART;
}

static __cold int mthca_report_missed(struct mthca_cq *cq, enum ib_cq_notify_flags flags)
{
	bool missed = flags & IB_CQ_REPORT_MISSED_EVENTS && mthca_cq_pending(cq);

	trace_mthca_arm(cq, flags, missed);
	return missed;
}

static __cold int mthca_arm_under_lock(struct mthca_cq *cq, enum ib_cq_notify_flags flags,
				       bool solicited)
{
	const struct mthca_moderation *moderation = cq->moderation;
	unsigned long irq_flags;

	spin_lock_irqsave(&cq->lock, irq_flags);
	if (!mthca_moderation_delay_arm(cq, solicited))
		mthca_arm_now(cq, solicited);
	if (!moderation->period && !moderation->delaying && !cq->resize_buf) {
		/* Pairs with mthca_arm_cq(). A plain epoch that has ended does no harm there. */
		smp_store_release(&cq->lockless_epoch, cq->plain_epoch);
	}
	spin_unlock_irqrestore(&cq->lock, irq_flags);
	return mthca_report_missed(cq, flags);
}

static __always_inline int mthca_arm_cq(struct mthca_cq *cq, enum ib_cq_notify_flags flags,
					bool solicited, bool memfree)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);

	/* This makes a reset wait for the doorbell, and a resize for our look at the ring. */
	rcu_read_lock_sched();
	/* Pairs with mthca_arm_under_lock(). */
	if (!mthca_epoch_live(dev, smp_load_acquire(&cq->lockless_epoch))) {
		rcu_read_unlock_sched();
		return mthca_arm_under_lock(cq, flags, solicited);
	}
	WRITE_ONCE(cq->armed, true);
	mthca_ring_arm_db(dev, cq, solicited, memfree);
	if (flags & IB_CQ_REPORT_MISSED_EVENTS && !mthca_cq_surely_empty(cq)) {
		rcu_read_unlock_sched();
		return mthca_report_missed(cq, flags);
	}
	rcu_read_unlock_sched();

	trace_mthca_arm(cq, flags, false);
	return 0;
}

/* Nearly all arms are for any entry. Keeping the others apart saves those 6 instructions. */
static noinline int mthca_arm_solicited(struct mthca_cq *cq, enum ib_cq_notify_flags flags)
{
	return mthca_arm_cq(cq, flags, flags & IB_CQ_SOLICITED, to_mthca(cq->ib.device)->memfree);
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
	if (unlikely(!(flags & IB_CQ_NEXT_COMP)))
		return mthca_arm_solicited(to_mthca_cq(ibcq), flags);
	return mthca_arm_cq(to_mthca_cq(ibcq), flags, false, false);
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
	if (unlikely(!(flags & IB_CQ_NEXT_COMP)))
		return mthca_arm_solicited(to_mthca_cq(ibcq), flags);
	return mthca_arm_cq(to_mthca_cq(ibcq), flags, false, true);
}
