/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Having the chip forget the keys that fast registration has invalidated. */

#ifndef MTHCA_MEM_KEY_SYNC_H
#define MTHCA_MEM_KEY_SYNC_H

#include <linux/interrupt.h>

#include "dev.h"

/**
 * struct mthca_key_syncs - the progress of a device's invalidations
 * @dev: the device
 * @seq: counts the invalidations
 * @synced_seq: the chip has forgotten the keys of the invalidations up to this
 * @lock: guards all that follows, and changes of @synced_seq
 * @running: a SYNC_TPT is under way. There is only one at a time.
 * @covered_seq: the last invalidation that it covers
 * @awaited_seq: the last one that any of @waiters has asked for
 * @waiters: those who cannot sleep
 * @sleepers: those who can
 * @retry: issues a SYNC_TPT that could not be started without sleeping
 */
struct mthca_key_syncs {
	struct mthca_dev *dev;
	atomic64_t seq;
	atomic64_t synced_seq;
	spinlock_t lock; /* see above */
	bool running;
	u64 covered_seq;
	u64 awaited_seq;
	struct list_head waiters;
	wait_queue_head_t sleepers;
	struct work_struct retry;
};

/* Its tasklet is scheduled when a sync ends, even one that began too early for it. */
struct mthca_sync_waiter {
	struct list_head node;
	struct tasklet_struct tasklet;
};

int mthca_key_syncs_init(struct mthca_dev *dev);
void mthca_key_syncs_cleanup(struct mthca_dev *dev);
void mthca_key_sync(struct mthca_dev *dev, u64 sync_seq);
void mthca_key_sync_start(struct mthca_dev *dev, u64 sync_seq, struct mthca_sync_waiter *waiter);

/* Needs no lock. If this is true, a run of the waiter's tasklet is still to begin. */
static inline bool mthca_sync_will_wake(const struct mthca_sync_waiter *waiter)
{
	return !list_empty(&waiter->node);
}

/* Numbers an invalidation that has just been written to the chip's table. */
static inline u64 mthca_key_invalidated(struct mthca_dev *dev)
{
	/* This is a full barrier, so a SYNC_TPT that covers the number follows the write. */
	return atomic64_inc_return(&dev->key_syncs->seq);
}

static inline u64 mthca_key_synced_seq(struct mthca_dev *dev)
{
	return atomic64_read(&dev->key_syncs->synced_seq);
}

/* Has the chip forgotten the keys of all invalidations up to @sync_seq? */
static inline bool mthca_key_synced(struct mthca_dev *dev, u64 sync_seq)
{
	return mthca_key_synced_seq(dev) >= sync_seq;
}

#endif
