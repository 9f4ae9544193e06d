/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Handing out numbers, and finding an object by its number. */

#ifndef MTHCA_MEM_ALLOC_H
#define MTHCA_MEM_ALLOC_H

#include <linux/mutex.h>
#include <linux/spinlock.h>

/**
 * struct mthca_pool - hands out numbers, singly or in runs
 * @lock: guards @used and @lowest_free
 * @used: a bit for each number
 * @lowest_free: where a search starts: [0] for the kernel, [1] for processes
 * @first_for_users: the numbers below this are the kernel's reserve
 * @size: one more than the highest number
 *
 * The lowest numbers go first, which keeps context memory dense. Unlike an IDA,
 * a pool serves runs of any length and alignment, and never allocates memory.
 */
struct mthca_pool {
	spinlock_t lock; /* see above */
	unsigned long *used;
	u32 lowest_free[2];
	u32 first_for_users;
	u32 size;
};

int mthca_pool_init(struct mthca_pool *pool, u32 first, u32 size);
void mthca_pool_cleanup(struct mthca_pool *pool);
void mthca_pool_reserve(struct mthca_pool *pool, u32 most);
int mthca_pool_get_run(struct mthca_pool *pool, bool user, u32 count, u32 align);
void mthca_pool_put_run(struct mthca_pool *pool, u32 first, u32 count);

static inline int mthca_pool_get(struct mthca_pool *pool, bool user)
{
	return mthca_pool_get_run(pool, user, 1, 1);
}

static inline void mthca_pool_put(struct mthca_pool *pool, u32 number)
{
	mthca_pool_put_run(pool, number, 1);
}

/* How many numbers processes can have */
static inline u32 mthca_pool_user_share(const struct mthca_pool *pool)
{
	return pool->size - pool->first_for_users;
}

#define MTHCA_REGISTRY_LEAF	512

/**
 * struct mthca_registry - numbers the QPs, CQs or SRQs, and finds them again
 * @leaves: arrays of pointers to objects, which stay until the registry goes
 * @mask: the low bits of a number, which are its index. The chip ignores the
 *	others, so we vary them to tell an index's owners apart.
 * @pool: the indexes
 * @lock: guards new leaves, @next and @generation
 * @next: the index to try next: [0] for the kernel, [1] for processes
 * @generation: the high bits of the numbers that are handed out now
 * @generations: how many values those can take
 *
 * Each interrupt looks up a CQ here, and a poll a QP. Two fixed levels take
 * about 10 instructions for that, with no call and no RCU section.
 */
struct mthca_registry {
	void ***leaves;
	u32 mask;
	struct mthca_pool pool;
	struct mutex lock; /* see above */
	u32 next[2];
	u32 generation;
	u32 generations;
};

int mthca_registry_init(struct mthca_registry *registry, u32 first, u32 size, bool vary_high_bits);
void mthca_registry_cleanup(struct mthca_registry *registry);
int mthca_registry_prepare(struct mthca_registry *registry, u32 number);
int mthca_registry_get(struct mthca_registry *registry, bool user);
void mthca_registry_put(struct mthca_registry *registry, u32 number);
void mthca_registry_set(struct mthca_registry *registry, u32 number, void *object);
void *mthca_registry_next(const struct mthca_registry *registry, u32 *index);

/* Looks only at the index, so the caller must compare the whole number. */
static inline void *mthca_registry_find(const struct mthca_registry *registry, u32 number)
{
	u32 index = number & registry->mask;
	void **leaf = READ_ONCE(registry->leaves[index / MTHCA_REGISTRY_LEAF]);

	if (unlikely(!leaf))
		return NULL;
	return READ_ONCE(leaf[index % MTHCA_REGISTRY_LEAF]);
}

#endif
