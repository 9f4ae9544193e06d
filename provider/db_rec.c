// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The table of doorbell records. It is mapped whole, but a page takes memory only once
 * a queue names it. The kernel then pins that page until the context is closed, so a
 * page never changes its group.
 */

#include <util/bitmap.h>

#include "queue_buf.h"

#define MTHCA_DB_RECS_PER_PAGE	(MTHCA_PAGE_SIZE / sizeof(struct mthca_hw_db_rec))

int mthca_db_recs_init(struct mthca_db_recs *recs, size_t bytes)
{
	if (!bytes)
		return 0;
	pthread_mutex_init(&recs->lock, NULL);
	recs->count = bytes / sizeof(*recs->table);
	recs->low.free = bitmap_alloc1(recs->count);
	recs->high.free = bitmap_alloc1(recs->count);
	recs->table = mthca_map_pages(bytes);
	return recs->low.free && recs->high.free && recs->table ? 0 : ENOMEM;
}

void mthca_db_recs_cleanup(struct mthca_db_recs *recs)
{
	mthca_unmap_pages(recs->table, recs->count * sizeof(*recs->table));
	free(recs->low.free);
	free(recs->high.free);
}

static struct mthca_db_group *mthca_db_group(struct mthca_db_recs *recs,
					     enum mthca_db_rec_type type)
{
	return type == MTHCA_DB_REC_CQ_ARM || type == MTHCA_DB_REC_SQ ? &recs->low : &recs->high;
}

/* Turns a place in the group into an index of the table, or back. */
static u32 mthca_db_flip(struct mthca_db_recs *recs, struct mthca_db_group *group, u32 number)
{
	return group == &recs->low ? number : recs->count - 1 - number;
}

/* Returns 0 or ENOMEM. */
int mthca_db_rec_alloc(struct mthca_db_recs *recs, struct mthca_db_rec *db_rec,
		       enum mthca_db_rec_type type)
{
	struct mthca_db_group *group = mthca_db_group(recs, type);
	u32 place;

	if (!recs->count)
		return 0;

	pthread_mutex_lock(&recs->lock);
	place = bitmap_find_first_bit(group->free, 0, recs->count);
	if (place == group->size && recs->low.size + recs->high.size < recs->count)
		group->size += MTHCA_DB_RECS_PER_PAGE;
	if (place < group->size) {
		bitmap_clear_bit(group->free, place);
		db_rec->index = mthca_db_flip(recs, group, place);
		db_rec->hw = &recs->table[db_rec->index];
		db_rec->type = type;
	}
	pthread_mutex_unlock(&recs->lock);
	return db_rec->hw ? 0 : ENOMEM;
}

/* Writes whose record it is, once the kernel has told the queue's number. */
void mthca_db_rec_label(struct mthca_db_rec *db_rec, u32 queue)
{
	if (db_rec->hw)
		WRITE_ONCE(db_rec->hw->owner, htobe32(FIELD_PREP(MTHCA_DB_REC_QUEUE, queue) |
						      FIELD_PREP(MTHCA_DB_REC_TYPE, db_rec->type)));
}

/* Also takes a record that was never allocated. */
void mthca_db_rec_free(struct mthca_db_recs *recs, struct mthca_db_rec *db_rec)
{
	struct mthca_db_group *group = mthca_db_group(recs, db_rec->type);

	if (!db_rec->hw)
		return;
	*db_rec->hw = (struct mthca_hw_db_rec){};
	pthread_mutex_lock(&recs->lock);
	bitmap_set_bit(group->free, mthca_db_flip(recs, group, db_rec->index));
	pthread_mutex_unlock(&recs->lock);
}
