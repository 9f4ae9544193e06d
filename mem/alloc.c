// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Pools of numbers, and registries that map numbers to objects. */

#include <linux/bitmap.h>
#include <linux/cleanup.h>
#include <linux/slab.h>

#include "hw/regs.h"
#include "mem/alloc.h"

/*
 * A number should not be used again while packets and events for its last owner
 * are about. So a registry walks through this many indexes before it goes back
 * to the lowest free one, and it changes the high bits when it does.
 */
#define MTHCA_REGISTRY_ROUND	512

/**
 * mthca_pool_init() - make a pool in which all numbers are free
 * @pool: the pool
 * @first: the lowest number
 * @size: one more than the highest
 *
 * Return: 0 or a negative error.
 */
int mthca_pool_init(struct mthca_pool *pool, u32 first, u32 size)
{
	spin_lock_init(&pool->lock);
	pool->lowest_free[false] = first;
	pool->lowest_free[true] = first;
	pool->first_for_users = min(first, size);
	pool->size = size;
	pool->used = kvcalloc(BITS_TO_LONGS(size), sizeof(long), GFP_KERNEL);
	return pool->used ? 0 : -ENOMEM;
}

/**
 * mthca_pool_cleanup() - free a pool
 * @pool: the pool, which may also be all zero
 */
void mthca_pool_cleanup(struct mthca_pool *pool)
{
	kvfree(pool->used);
}

/**
 * mthca_pool_reserve() - keep a quarter of a new pool from processes
 * @pool: the pool
 * @most: keep no more than this many
 */
void mthca_pool_reserve(struct mthca_pool *pool, u32 most)
{
	pool->first_for_users += min(mthca_pool_user_share(pool) / 4, most);
	pool->lowest_free[true] = pool->first_for_users;
}

static int mthca_pool_get_between(struct mthca_pool *pool, bool user, u32 from, u32 to,
				  u32 count, u32 align)
{
	u32 *lowest = &pool->lowest_free[user];
	unsigned long first, flags;
	bool found;

	spin_lock_irqsave(&pool->lock, flags);
	*lowest = find_next_zero_bit(pool->used, pool->size, *lowest);
	first = bitmap_find_next_zero_area(pool->used, to, max(from, *lowest), count, align - 1);
	found = first + count <= to;
	if (found)
		bitmap_set(pool->used, first, count);
	spin_unlock_irqrestore(&pool->lock, flags);
	return found ? first : -ENOMEM;
}

/**
 * mthca_pool_get_run() - take the lowest run of free numbers that fits
 * @pool: the pool
 * @user: whether it is for a process
 * @count: the run's length
 * @align: a power of two that its first number is a multiple of
 *
 * Context: any.
 *
 * Return: the first number, or -ENOMEM.
 */
int mthca_pool_get_run(struct mthca_pool *pool, bool user, u32 count, u32 align)
{
	return mthca_pool_get_between(pool, user, 0, pool->size, count, align);
}

/**
 * mthca_pool_put_run() - give a run of numbers back
 * @pool: the pool
 * @first: its first number
 * @count: its length
 *
 * Context: any.
 */
void mthca_pool_put_run(struct mthca_pool *pool, u32 first, u32 count)
{
	u32 *lowest = pool->lowest_free;
	unsigned long flags;

	spin_lock_irqsave(&pool->lock, flags);
	bitmap_clear(pool->used, first, count);
	lowest[false] = min(lowest[false], first);
	lowest[true] = min(lowest[true], max(first, pool->first_for_users));
	spin_unlock_irqrestore(&pool->lock, flags);
}

static u32 mthca_registry_leaves(const struct mthca_registry *registry)
{
	return registry->mask / MTHCA_REGISTRY_LEAF + 1;
}

/**
 * mthca_registry_init() - make an empty registry
 * @registry: zeroed memory for it
 * @first: the lowest index
 * @size: a power of two, or 0 for a registry that can hold nothing
 * @vary_high_bits: whether the chip takes numbers above @size
 *
 * Return: 0 or -ENOMEM. Either way, mthca_registry_cleanup() must follow.
 */
int mthca_registry_init(struct mthca_registry *registry, u32 first, u32 size, bool vary_high_bits)
{
	mutex_init(&registry->lock);
	registry->mask = size ? size - 1 : 0;
	/* No number may be all ones, which as a QP number means multicast. */
	registry->generations = max_t(u32, vary_high_bits ? MTHCA_NUMBER / size : 0, 1);
	size = min_t(u32, size, MTHCA_NUMBER);

	registry->leaves = kvcalloc(mthca_registry_leaves(registry), sizeof(void **), GFP_KERNEL);
	if (!registry->leaves)
		return -ENOMEM;
	return mthca_pool_init(&registry->pool, first, size);
}

/**
 * mthca_registry_cleanup() - free a registry
 * @registry: the registry, which may also be all zero
 */
void mthca_registry_cleanup(struct mthca_registry *registry)
{
	for (u32 i = 0; registry->leaves && i < mthca_registry_leaves(registry); i++)
		kfree(registry->leaves[i]);
	kvfree(registry->leaves);
	mthca_pool_cleanup(&registry->pool);
}

static int mthca_registry_add_leaf(struct mthca_registry *registry, u32 index)
{
	void ***place = &registry->leaves[index / MTHCA_REGISTRY_LEAF];
	void **leaf;

	lockdep_assert_held(&registry->lock);
	if (*place)
		return 0;

	/* Reclaim may be waiting for storage that needs this lock to reconnect. */
	leaf = kcalloc(MTHCA_REGISTRY_LEAF, sizeof(void *), GFP_NOIO);
	if (!leaf)
		return -ENOMEM;
	/* mthca_registry_find() must see the leaf empty. */
	smp_store_release(place, leaf);
	return 0;
}

/**
 * mthca_registry_prepare() - make room for a number that the caller has chosen
 *	itself
 * @registry: the registry
 * @number: lies below the registry's first index
 *
 * Return: 0 or a negative error.
 */
int mthca_registry_prepare(struct mthca_registry *registry, u32 number)
{
	guard(mutex)(&registry->lock);
	return mthca_registry_add_leaf(registry, number & registry->mask);
}

/**
 * mthca_registry_get() - take a free number
 * @registry: the registry
 * @user: whether it is for a process
 *
 * Return: the number, or -ENOMEM.
 */
int mthca_registry_get(struct mthca_registry *registry, bool user)
{
	struct mthca_pool *pool = &registry->pool;
	u32 *next = &registry->next[user];
	u32 end;
	int index;

	guard(mutex)(&registry->lock);
	end = min(round_up(*next, MTHCA_REGISTRY_ROUND), pool->size);
	/* The kernel leaves its reserve only when that is used up. */
	if (!user && *next <= pool->first_for_users)
		end = min(end, pool->first_for_users);

	index = mthca_pool_get_between(pool, user, *next, end, 1, 1);
	if (index < 0) {
		index = mthca_pool_get(pool, user);
		if (index < 0)
			return index;
		if (index < *next)
			registry->generation = (registry->generation + 1) % registry->generations;
	}

	if (mthca_registry_add_leaf(registry, index)) {
		mthca_pool_put(pool, index);
		return -ENOMEM;
	}
	*next = index + 1;
	return registry->generation * (registry->mask + 1) + index;
}

/**
 * mthca_registry_put() - give a number back
 * @registry: the registry
 * @number: from mthca_registry_get()
 */
void mthca_registry_put(struct mthca_registry *registry, u32 number)
{
	mthca_pool_put(&registry->pool, number & registry->mask);
}

/**
 * mthca_registry_set() - let an object be found, or no longer
 * @registry: the registry
 * @number: the object's
 * @object: the object, which must be complete; or NULL
 */
void mthca_registry_set(struct mthca_registry *registry, u32 number, void *object)
{
	u32 index = number & registry->mask;
	void **leaf = registry->leaves[index / MTHCA_REGISTRY_LEAF];

	/* mthca_registry_find() must see the object complete. */
	smp_store_release(&leaf[index % MTHCA_REGISTRY_LEAF], object);
}

/**
 * mthca_registry_next() - walk through all objects
 * @registry: the registry
 * @index: where to look; starts at 0, and is moved past the object found
 *
 * Return: the next object, or NULL after the last.
 */
void *mthca_registry_next(const struct mthca_registry *registry, u32 *index)
{
	while (*index <= registry->mask) {
		void *object = mthca_registry_find(registry, *index);

		if (READ_ONCE(registry->leaves[*index / MTHCA_REGISTRY_LEAF]))
			++*index;
		else
			*index = round_up(*index + 1, MTHCA_REGISTRY_LEAF);
		if (object)
			return object;
	}
	return NULL;
}
