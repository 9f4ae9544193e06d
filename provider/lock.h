/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The spinlock of a queue, which a single-threaded program can do without. Unlike
 * pthread's it is inline, so a verb calls nothing and has few registers to save.
 */
#ifndef MTHCA_LOCK_H
#define MTHCA_LOCK_H

#include "hw/types.h"

struct mthca_lock {
	bool held;
	bool needed;
};

static __always_inline void mthca_lock(struct mthca_lock *lock)
{
	if (!lock->needed)
		return;
	while (unlikely(__atomic_exchange_n(&lock->held, true, __ATOMIC_ACQUIRE)))
		while (READ_ONCE(lock->held))
			;
}

static inline bool mthca_trylock(struct mthca_lock *lock)
{
	return !lock->needed || !__atomic_exchange_n(&lock->held, true, __ATOMIC_ACQUIRE);
}

static __always_inline void mthca_unlock(struct mthca_lock *lock)
{
	__atomic_store_n(&lock->held, false, __ATOMIC_RELEASE);
}

#endif
