// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Pools of numbers, and tables that map numbers to objects. */

#include <linux/bitmap.h>
#include <linux/cleanup.h>
#include <linux/slab.h>

#include "hw/regs.h"
#include "pool.h"

/*
 * A number should not come round again while packets and events for its last
 * owner are about. So a table walks through this many indexes before it goes
 * back to the lowest free one, and changes the spare high bits when it does.
 */
#define MTHCA_TABLE_ROUND	512

int mthca_pool_init(struct mthca_pool *pool, u32 reserved, u32 size)
{
	spin_lock_init(&pool->lock);
	pool->lowest[false] = reserved;
	pool->lowest[true] = reserved;
	pool->first_for_users = min(reserved, size);
	pool->size = size;
	pool->used = kvcalloc(BITS_TO_LONGS(size), sizeof(long), GFP_KERNEL);
	return pool->used ? 0 : -ENOMEM;
}

/* Also takes a zeroed pool that was never set up. */
void mthca_pool_destroy(struct mthca_pool *pool)
{
	kvfree(pool->used);
}

/* Keeps a quarter of a new pool from processes, or @most if that is less. */
void mthca_pool_reserve(struct mthca_pool *pool, u32 most)
{
	pool->first_for_users += min(mthca_pool_user_share(pool) / 4, most);
	pool->lowest[true] = pool->first_for_users;
}

static int mthca_pool_claim(struct mthca_pool *pool, bool user, u32 from, u32 to,
			    u32 count, u32 align)
{
	u32 *lowest = &pool->lowest[user];
	unsigned long first, flags;
	bool found;

	spin_lock_irqsave(&pool->lock, flags);
	*lowest = find_next_zero_bit(pool->used, pool->size, *lowest);
	first = bitmap_find_next_zero_area(pool->used, to, max(from, *lowest),
					   count, align - 1);
	found = first + count <= to;
	if (found)
		bitmap_set(pool->used, first, count);
	spin_unlock_irqrestore(&pool->lock, flags);
	return found ? first : -ENOMEM;
}

/* Returns the first of @count numbers, a multiple of @align, or -ENOMEM. */
int mthca_pool_take(struct mthca_pool *pool, bool user, u32 count, u32 align)
{
	return mthca_pool_claim(pool, user, 0, pool->size, count, align);
}

void mthca_pool_put_run(struct mthca_pool *pool, u32 first, u32 count)
{
	unsigned long flags;

	spin_lock_irqsave(&pool->lock, flags);
	bitmap_clear(pool->used, first, count);
	pool->lowest[false] = min(pool->lowest[false], first);
	pool->lowest[true] = clamp(first, pool->first_for_users, pool->lowest[true]);
	spin_unlock_irqrestore(&pool->lock, flags);
}

static u32 mthca_table_leaves(const struct mthca_table *table)
{
	return table->mask / MTHCA_TABLE_LEAF_SLOTS + 1;
}

/* @size is a power of two, or 0 for a table that can hold nothing. */
int mthca_table_init(struct mthca_table *table, u32 reserved, u32 size,
		     bool vary_high_bits)
{
	mutex_init(&table->lock);
	table->mask = size ? size - 1 : 0;
	/* No number is all ones, which stands for multicast among QPs. */
	table->generations = max_t(u32, vary_high_bits ? MTHCA_NUMBER / size : 0,
				   1);
	size = min_t(u32, size, MTHCA_NUMBER);

	table->leaves = kvcalloc(mthca_table_leaves(table), sizeof(void **),
				 GFP_KERNEL);
	if (!table->leaves)
		return -ENOMEM;
	return mthca_pool_init(&table->pool, reserved, size);
}

/* Also takes a table that was set up in part, or is all zero. */
void mthca_table_destroy(struct mthca_table *table)
{
	for (u32 i = 0; table->leaves && i < mthca_table_leaves(table); i++)
		kfree(table->leaves[i]);
	kvfree(table->leaves);
	table->leaves = NULL;
	mthca_pool_destroy(&table->pool);
}

static int mthca_table_grow(struct mthca_table *table, u32 index)
{
	void ***slot = &table->leaves[index / MTHCA_TABLE_LEAF_SLOTS];
	void **leaf;

	lockdep_assert_held(&table->lock);
	if (*slot)
		return 0;
	/* Whoever waits for the lock may be serving reclaim. */
	leaf = kcalloc(MTHCA_TABLE_LEAF_SLOTS, sizeof(void *), GFP_NOIO);
	if (!leaf)
		return -ENOMEM;
	/* mthca_table_find() must see the leaf empty. */
	smp_store_release(slot, leaf);
	return 0;
}

/* Makes room for a number that does not come from mthca_table_get(). */
int mthca_table_prepare(struct mthca_table *table, u32 number)
{
	guard(mutex)(&table->lock);
	return mthca_table_grow(table, number & table->mask);
}

/* Returns a free number, or -ENOMEM. */
int mthca_table_get(struct mthca_table *table, bool user)
{
	struct mthca_pool *pool = &table->pool;
	u32 *cursor = &table->cursor[user];
	u32 end;
	int index;

	guard(mutex)(&table->lock);
	end = min(round_up(*cursor, MTHCA_TABLE_ROUND), pool->size);
	/* The kernel leaves its reserve only when that is used up. */
	if (!user && *cursor <= pool->first_for_users)
		end = min(end, pool->first_for_users);
	index = mthca_pool_claim(pool, user, *cursor, end, 1, 1);
	if (index < 0) {
		index = mthca_pool_take(pool, user, 1, 1);
		if (index < 0)
			return index;
		if (index < *cursor)
			table->generation = (table->generation + 1) %
					    table->generations;
	}

	if (mthca_table_grow(table, index)) {
		mthca_pool_put(pool, index);
		return -ENOMEM;
	}
	*cursor = index + 1;
	return table->generation * (table->mask + 1) + index;
}

void mthca_table_put(struct mthca_table *table, u32 number)
{
	mthca_pool_put(&table->pool, number & table->mask);
}

/* Publishes a complete object or, with NULL, withdraws it. */
void mthca_table_set(struct mthca_table *table, u32 number, void *object)
{
	u32 index = number & table->mask;
	void **leaf = table->leaves[index / MTHCA_TABLE_LEAF_SLOTS];

	/* mthca_table_find() must see the object complete. */
	smp_store_release(&leaf[index % MTHCA_TABLE_LEAF_SLOTS], object);
}

/* The first object from *@index on, or NULL. Moves *@index past it. */
void *mthca_table_next(const struct mthca_table *table, u32 *index)
{
	while (*index <= table->mask) {
		void *object = mthca_table_find(table, *index);

		if (READ_ONCE(table->leaves[*index / MTHCA_TABLE_LEAF_SLOTS]))
			++*index;
		else
			*index = round_up(*index + 1, MTHCA_TABLE_LEAF_SLOTS);
		if (object)
			return object;
	}
	return NULL;
}
