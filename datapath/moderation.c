// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Interrupt moderation, which the chip lacks. When completions come fast, a timer
 * delays the consumer's arm, and they gather in the CQ meanwhile. The late arm then
 * makes the chip raise one event for all of them. So every event still comes from
 * the chip, on the CQ's own vector, and the chip sees nothing but ordinary arms.
 *
 * Software cannot count completions as they arrive. It assumes that they go on
 * coming as fast as since the last arm, and waits for as long as the wanted number
 * then takes, but never for more than the period.
 */

#include "base/fatal.h"
#include "base/params.h"
#include "compat.h"
#include "datapath/moderation.h"

/* A delayed arm costs two interrupts, the timer's and the chip's. */
#define MTHCA_WORTH_GATHERING	3

/* Returns nanoseconds, or 0 if too few completions are to be expected. */
static u64 mthca_moderation_delay(const struct mthca_moderation *moderation, u32 polled,
				  u64 elapsed)
{
	u64 delay = moderation->period * NSEC_PER_USEC;
	u64 gap;

	if (!polled || !delay)
		return 0;
	gap = div_u64(elapsed, polled);
	if (moderation->count)
		delay = min(delay, gap * moderation->count);
	return delay >= gap * MTHCA_WORTH_GATHERING ? delay : 0;
}

/**
 * mthca_moderation_delay_arm() - leave an arm to the timer, if that saves
 *	interrupts
 * @cq: the CQ
 * @solicited: the arm is for solicited entries only
 *
 * Context: the CQ's lock is held.
 *
 * Return: false if the caller must arm the CQ now.
 */
bool mthca_moderation_delay_arm(struct mthca_cq *cq, bool solicited)
{
	struct mthca_moderation *moderation = cq->moderation;
	u64 now, delay;

	lockdep_assert_held(&cq->lock);
	/* The timer will ask for any entry, so it stands for a solicited arm too. */
	if (moderation->delaying)
		return true;
	if (solicited || READ_ONCE(cq->armed))
		return false;

	now = ktime_get_ns();
	delay = mthca_moderation_delay(moderation, cq->cons_index - moderation->last_cons_index,
				       now - moderation->last_arm);
	moderation->last_cons_index = cq->cons_index;
	moderation->last_arm = now;
	if (!delay)
		return false;

	moderation->delaying = true;
	hrtimer_start(&moderation->timer, ns_to_ktime(now + delay), HRTIMER_MODE_ABS);
	return true;
}

static void mthca_moderation_set(struct mthca_cq *cq, u16 count, u16 period)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	cq->moderation->count = count;
	cq->moderation->period = period;
	mthca_cq_forbid_lockless_arms(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
}

/**
 * mthca_modify_cq() - set a CQ's moderation, from its next arm on
 * @ibcq: the CQ
 * @count: how many completions to gather for one event; 0 sets no limit
 * @period: the most microseconds that a completion may wait; 0 ends moderation
 *
 * Return: 0, or -EOPNOTSUPP for the CQ of a process.
 */
int mthca_modify_cq(struct ib_cq *ibcq, u16 count, u16 period)
{
	struct mthca_cq *cq = to_mthca_cq(ibcq);

	if (cq->context)
		return mthca_refuse(to_mthca(ibcq->device), -EOPNOTSUPP,
				    "a process arms its CQs itself, so they cannot be moderated");
	mthca_moderation_set(cq, count, period);
	return 0;
}

/*
 * ib_core gives the CQs that it polls itself an array of completions. Of those the MAD
 * layer's use the unbound work queue, and all others serve storage.
 */
static bool mthca_serves_storage(const struct ib_cq *ibcq)
{
	return ibcq->wc &&
	       (ibcq->poll_ctx == IB_POLL_SOFTIRQ || ibcq->poll_ctx == IB_POLL_WORKQUEUE);
}

/**
 * mthca_moderation_init() - give a new CQ of the kernel its timer, and the
 *	moderation that the module's parameters ask for
 * @cq: the CQ
 * @arm: the timer's function, which arms the CQ
 *
 * Return: 0 or a negative error. What it allocates is freed with the CQ.
 */
int mthca_moderation_init(struct mthca_cq *cq, enum hrtimer_restart (*arm)(struct hrtimer *))
{
	cq->moderation = kzalloc(sizeof(*cq->moderation), GFP_KERNEL);
	if (!cq->moderation)
		return -ENOMEM;
	cq->moderation->cq = cq;
	hrtimer_setup(&cq->moderation->timer, arm, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	if (mthca_serves_storage(&cq->ib))
		mthca_moderation_set(cq, READ_ONCE(mthca_params.storage_completions),
				     READ_ONCE(mthca_params.storage_usecs));
	return 0;
}

/**
 * mthca_moderation_stop() - see that the timer of a CQ that goes never runs again
 * @cq: the CQ, whose handler may still arm it
 */
void mthca_moderation_stop(struct mthca_cq *cq)
{
	if (!cq->moderation)
		return;
	mthca_moderation_set(cq, 0, 0);
	hrtimer_cancel(&cq->moderation->timer);
}
