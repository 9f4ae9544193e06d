/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Handing out numbers, and finding an object by its number. */
#ifndef MTHCA_POOL_H
#define MTHCA_POOL_H

#include <linux/mutex.h>
#include <linux/spinlock.h>

/*
 * Lowest first, which keeps context memory dense. Works in any context.
 * The numbers below @first_for_users are the kernel's reserve.
 */
struct mthca_pool {
	spinlock_t lock;		/* guards @used and @lowest */
	unsigned long *used;
	u32 lowest[2];			/* nothing below is free: for the kernel, for users */
	u32 first_for_users;
	u32 size;
};

int mthca_pool_init(struct mthca_pool *pool, u32 reserved, u32 size);
void mthca_pool_destroy(struct mthca_pool *pool);
void mthca_pool_reserve(struct mthca_pool *pool, u32 most);
int mthca_pool_take(struct mthca_pool *pool, bool user, u32 count, u32 align);
void mthca_pool_put_run(struct mthca_pool *pool, u32 first, u32 count);

static inline int mthca_pool_get(struct mthca_pool *pool)
{
	return mthca_pool_take(pool, false, 1, 1);
}

static inline u32 mthca_pool_user_share(const struct mthca_pool *pool)
{
	return pool->size - pool->first_for_users;
}

static inline void mthca_pool_put(struct mthca_pool *pool, u32 index)
{
	mthca_pool_put_run(pool, index, 1);
}

#define MTHCA_TABLE_LEAF_SLOTS	512

/*
 * Two fixed levels rather than an xarray: polling looks up a QP for every
 * completion, and xa_load() would cost more than decoding that does.
 */
struct mthca_table {
	void ***leaves;			/* kept until the table goes */
	u32 mask;			/* the bits of a number that index it */
	struct mthca_pool pool;
	struct mutex lock;		/* guards new leaves and the rest */
	u32 cursor[2];			/* for the kernel, for users */
	u32 generation;
	u32 generations;
};

int mthca_table_init(struct mthca_table *table, u32 reserved, u32 size,
		     bool vary_high_bits);
void mthca_table_destroy(struct mthca_table *table);
int mthca_table_prepare(struct mthca_table *table, u32 number);
int mthca_table_get(struct mthca_table *table, bool user);
void mthca_table_put(struct mthca_table *table, u32 number);
void mthca_table_set(struct mthca_table *table, u32 number, void *object);

void *mthca_table_next(const struct mthca_table *table, u32 *index);

/* Only the index counts here: the caller compares the whole number. */
static inline void *mthca_table_find(const struct mthca_table *table,
				     u32 number)
{
	u32 index = number & table->mask;
	void **leaf = READ_ONCE(table->leaves[index / MTHCA_TABLE_LEAF_SLOTS]);

	if (unlikely(!leaf))
		return NULL;
	return READ_ONCE(leaf[index % MTHCA_TABLE_LEAF_SLOTS]);
}

#endif
