/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Runs of page addresses in the memory translation table. */

#ifndef MTHCA_MEM_MTT_H
#define MTHCA_MEM_MTT_H

#include "dev.h"
#include "hw/memory.h"

/* The only page size beyond the host's that is used, once a card has proved it */
#define MTHCA_LARGE_PAGE	SZ_2M

/* A run is made of segments, each of 2^log_mtts_per_seg entries. */
struct mthca_mtt {
	u32 first_segment;
	u32 segments;			/* 0 for a region that is not translated */
};

/* Collects page addresses, and writes them to a run in batches. */
struct mthca_mtt_writer {
	struct mthca_dev *dev;
	struct mthca_hw_write_mtt *batch;
	u64 offset;			/* of the batch, within the table */
	u32 capacity;
	u32 count;
	int error;
	__be64 small_batch[10];		/* spares most queues an allocation */
};

int mthca_mtt_alloc(struct mthca_dev *dev, struct mthca_mtt *mtt, u64 entries, bool user);
void mthca_mtt_free(struct mthca_dev *dev, struct mthca_mtt *mtt);
int mthca_mtt_begin(struct mthca_dev *dev, const struct mthca_mtt *mtt, u64 entries,
		    struct mthca_mtt_writer *writer);
void mthca_mtt_flush(struct mthca_mtt_writer *writer);
int mthca_mtt_end(struct mthca_mtt_writer *writer);

/* Where the run starts, in bytes from the start of the table */
static inline u64 mthca_mtt_offset(struct mthca_dev *dev, const struct mthca_mtt *mtt)
{
	return (u64)mtt->first_segment * mthca_table(dev, MTHCA_TABLE_MTT)->entry_size;
}

static inline void mthca_mtt_add(struct mthca_mtt_writer *writer, u64 page)
{
	writer->batch->entries[writer->count++] = cpu_to_be64(page | MTHCA_MTT_PRESENT);
	if (writer->count == writer->capacity)
		mthca_mtt_flush(writer);
}

#endif
