/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Doorbell records, which a mem-free chip reads from the program's memory. */
#ifndef MTHCA_DB_REC_H
#define MTHCA_DB_REC_H

#include <pthread.h>

#include "barrier.h"
#include "hw/doorbell.h"

/* One group grows up from the table's start, and the other down from its end. */
struct mthca_db_group {
	u32 size;			/* in records; always whole pages */
	unsigned long *free;		/* by the distance from its end of the table */
};

struct mthca_db_recs {
	pthread_mutex_t lock;
	struct mthca_hw_db_rec *table;
	u32 count;			/* 0 in Tavor mode */
	struct mthca_db_group low, high;
};

/* All is zero in Tavor mode. */
struct mthca_db_rec {
	struct mthca_hw_db_rec *hw;
	u32 index;
	enum mthca_db_rec_type type;
};

/* The kernel wants to be told this with the index. */
static inline u64 mthca_db_rec_page(const struct mthca_db_rec *db_rec)
{
	return (uintptr_t)db_rec->hw & ~(MTHCA_PAGE_SIZE - 1);
}

/* Tells the chip that @total requests have been posted by now. */
static __always_inline void mthca_db_rec_set_posted(struct mthca_db_rec *db_rec, u32 total)
{
	/* The chip may act on the record at any time, so the WQEs must be there first. */
	mthca_write_barrier();
	WRITE_ONCE(db_rec->hw->counter, htobe32(total & MTHCA_DB_REC_WQE_COUNT));
}

int mthca_db_recs_init(struct mthca_db_recs *recs, size_t bytes);
void mthca_db_recs_cleanup(struct mthca_db_recs *recs);
int mthca_db_rec_alloc(struct mthca_db_recs *recs, struct mthca_db_rec *db_rec,
		       enum mthca_db_rec_type type);
void mthca_db_rec_label(struct mthca_db_rec *db_rec, u32 queue);
void mthca_db_rec_free(struct mthca_db_recs *recs, struct mthca_db_rec *db_rec);

#endif
