/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Which objects the chip knows, and how verbs keep clear of a replay.
 *
 * An epoch is the chip's life from one reset to the next. Each queue and each
 * process remembers the epoch in which the chip was told of it. So a failure ends
 * all of them at one stroke, and the replay brings them back one by one.
 */

#ifndef MTHCA_BASE_EPOCH_H
#define MTHCA_BASE_EPOCH_H

#include <linux/sched/mm.h>

#include "dev.h"

/* That of a queue which the chip need not know. It is neither live nor dead. */
#define MTHCA_NO_EPOCH	U32_MAX

/*
 * Does the chip still work as it did in @epoch? Code that cannot sleep asks this
 * and touches the chip within one RCU read-side section. A held spinlock is one.
 */
static inline bool mthca_epoch_live(const struct mthca_dev *dev, u32 epoch)
{
	return likely(epoch == READ_ONCE(dev->live_epoch));
}

static inline u32 mthca_dead_epoch(const struct mthca_dev *dev)
{
	/* Pairs with mthca_set_halted(): all that the chip wrote is visible after this. */
	return smp_load_acquire(&dev->dead_epoch);
}

/* Has the chip forgotten all that it was told in @epoch, and stopped writing to it? */
static inline bool mthca_epoch_dead(const struct mthca_dev *dev, u32 epoch)
{
	return unlikely(epoch <= mthca_dead_epoch(dev));
}

static inline unsigned int mthca_block_replay(struct mthca_dev *dev)
{
	down_read(&dev->replay_lock);
	return memalloc_noio_save();
}

static inline void mthca_unblock_replay(struct mthca_dev *dev, unsigned int noio)
{
	memalloc_noio_restore(noio);
	up_read(&dev->replay_lock);
}

/*
 * A verb holds guard(mthca_no_replay)(dev) while it issues commands, and while it
 * notes their outcome where the replay will look. It waits here for a replay that
 * is under way, and a replay waits for it. So it must not wait for a process's
 * memory or for I/O, which may need this very card. Guards must not nest, but the
 * lock may be tried under one.
 */
DEFINE_LOCK_GUARD_1(mthca_no_replay, struct mthca_dev,
		    _T->noio = mthca_block_replay(_T->lock),
		    mthca_unblock_replay(_T->lock, _T->noio), unsigned int noio)

#endif
