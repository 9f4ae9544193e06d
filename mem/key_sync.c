// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The chip caches the entries of its key table, and does not notice our writes. So
 * a key is dead only after a SYNC_TPT that began later than the write. Each
 * invalidation gets a sequence number to tell when that is, and one command covers
 * all that have gathered, whoever made them.
 *
 * A storage client invalidates a key for each I/O. Waking a thread to issue the
 * command, and again for its answer, would cost more than the I/O itself. So the
 * command is started without sleeping, and its interrupt wakes those who wait.
 */

#include "base/epoch.h"
#include "cmd.h"
#include "mem/key_sync.h"

static void mthca_key_sync_begin(struct mthca_key_syncs *syncs)
{
	lockdep_assert_held(&syncs->lock);
	syncs->running = true;
	syncs->covered_seq = atomic64_read_acquire(&syncs->seq);
}

static void mthca_key_sync_end(struct mthca_dev *dev, int err)
{
	struct mthca_key_syncs *syncs = dev->key_syncs;
	struct mthca_sync_waiter *waiter, *next;
	unsigned long flags;

	spin_lock_irqsave(&syncs->lock, flags);
	syncs->running = false;
	if (err) {
		queue_work(dev->card->work_queue, &syncs->retry);
	} else {
		mthca_count(dev, MTHCA_COUNT_KEY_SYNCS);
		atomic64_set_release(&syncs->synced_seq, syncs->covered_seq);
		list_for_each_entry_safe(waiter, next, &syncs->waiters, node) {
			list_del_init(&waiter->node);
			tasklet_schedule(&waiter->tasklet);
		}
	}
	wake_up(&syncs->sleepers);
	spin_unlock_irqrestore(&syncs->lock, flags);
}

/**
 * mthca_key_sync() - have the chip forget invalidated keys, and wait for that
 * @dev: the device
 * @sync_seq: the last invalidation that must be covered
 *
 * On return the keys are dead, or the chip is halted. Whoever was waiting for
 * @sync_seq or an earlier one is no longer on the list.
 *
 * Context: under guard(mthca_no_replay).
 */
void mthca_key_sync(struct mthca_dev *dev, u64 sync_seq)
{
	struct mthca_key_syncs *syncs = dev->key_syncs;
	bool needed;

	spin_lock_irq(&syncs->lock);
	wait_event_lock_irq(syncs->sleepers, !syncs->running || mthca_key_synced(dev, sync_seq),
			    syncs->lock);
	needed = !mthca_key_synced(dev, sync_seq);
	if (needed)
		mthca_key_sync_begin(syncs);
	spin_unlock_irq(&syncs->lock);

	if (needed) {
		mthca_cmd_sync_tpt(dev);
		mthca_key_sync_end(dev, 0);
	}
}

/**
 * mthca_key_sync_start() - have the chip forget invalidated keys, without waiting
 * @dev: the device
 * @sync_seq: the last invalidation that must be covered
 * @waiter: is woken when it is worth looking at mthca_key_synced() again
 *
 * Context: an RCU read-side section, in which the caller has found the epoch of
 * its QP live.
 */
void mthca_key_sync_start(struct mthca_dev *dev, u64 sync_seq, struct mthca_sync_waiter *waiter)
{
	struct mthca_key_syncs *syncs = dev->key_syncs;
	unsigned long flags;
	bool needed = false;

	spin_lock_irqsave(&syncs->lock, flags);
	if (mthca_key_synced(dev, sync_seq)) {
		tasklet_schedule(&waiter->tasklet);
	} else {
		list_move_tail(&waiter->node, &syncs->waiters);
		syncs->awaited_seq = max(syncs->awaited_seq, sync_seq);
		needed = !syncs->running;
		if (needed)
			mthca_key_sync_begin(syncs);
	}
	spin_unlock_irqrestore(&syncs->lock, flags);

	if (needed)
		mthca_cmd_start_sync_tpt(dev, mthca_key_sync_end);
}

static void mthca_key_sync_retry(struct work_struct *work)
{
	struct mthca_key_syncs *syncs = container_of(work, struct mthca_key_syncs, retry);
	u64 sync_seq;

	spin_lock_irq(&syncs->lock);
	sync_seq = syncs->awaited_seq;
	spin_unlock_irq(&syncs->lock);

	guard(mthca_no_replay)(syncs->dev);
	mthca_key_sync(syncs->dev, sync_seq);
}

/**
 * mthca_key_syncs_init() - start counting a device's invalidations
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_key_syncs_init(struct mthca_dev *dev)
{
	struct mthca_key_syncs *syncs = kzalloc(sizeof(*syncs), GFP_KERNEL);

	if (!syncs)
		return -ENOMEM;
	syncs->dev = dev;
	spin_lock_init(&syncs->lock);
	INIT_LIST_HEAD(&syncs->waiters);
	init_waitqueue_head(&syncs->sleepers);
	INIT_WORK(&syncs->retry, mthca_key_sync_retry);
	dev->key_syncs = syncs;
	return 0;
}

/**
 * mthca_key_syncs_cleanup() - undo mthca_key_syncs_init(), once all QPs and
 *	regions are gone
 * @dev: the device
 */
void mthca_key_syncs_cleanup(struct mthca_dev *dev)
{
	cancel_work_sync(&dev->key_syncs->retry);
	kfree(dev->key_syncs);
}
