/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory keys, their translation entries, and queue memory under a key. */
#ifndef MTHCA_MKEY_H
#define MTHCA_MKEY_H

#include <linux/scatterlist.h>

#include "buf.h"
#include "hw/memory.h"
#include "pool.h"

/* The one size beyond the host's page that is used, once a card has proved it */
#define MTHCA_LARGE_PAGE	SZ_2M

struct mthca_dev;

/* A run of translation entries; empty for an untranslated region */
struct mthca_mtt {
	u32 first_segment;
	u32 segments;
};

struct mthca_mkey {
	u32 key;			/* as on the wire */
	struct mthca_mtt mtt;
};

struct mthca_region {
	u64 start;
	u64 length;
	u32 pd;
	u32 access;			/* IB_ACCESS_* */
	u8 page_shift;
	bool user;			/* a process's, which leaves the kernel's reserve alone */
};

struct mthca_ring {
	struct mthca_buf buf;
	struct mthca_mkey mkey;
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

int mthca_mtt_alloc(struct mthca_dev *dev, struct mthca_mtt *mtt, u64 entries,
		    bool user);
void mthca_mtt_free(struct mthca_dev *dev, struct mthca_mtt *mtt);
u64 mthca_mtt_offset(struct mthca_dev *dev, const struct mthca_mtt *mtt);
int mthca_mtt_begin(struct mthca_dev *dev, struct mthca_mtt *mtt, u64 entries,
		    bool user, struct mthca_mtt_writer *writer);
void mthca_mtt_flush(struct mthca_mtt_writer *writer);
int mthca_mtt_end(struct mthca_mtt *mtt, struct mthca_mtt_writer *writer);

static inline void mthca_mtt_add(struct mthca_mtt_writer *writer, u64 page)
{
	writer->batch->entries[writer->count++] =
		cpu_to_be64(page | MTHCA_MTT_PRESENT);
	if (writer->count == writer->capacity)
		mthca_mtt_flush(writer);
}

u32 mthca_key_make(struct mthca_dev *dev, u32 index);
u32 mthca_key_index(struct mthca_dev *dev, u32 key);
void mthca_mpt_encode(struct mthca_dev *dev, struct mthca_hw_mpt *mpt,
		      const struct mthca_mkey *mkey,
		      const struct mthca_region *region);
int mthca_mkey_activate(struct mthca_dev *dev, struct mthca_mkey *mkey,
			const struct mthca_region *region, u32 index);
int mthca_mkey_create(struct mthca_dev *dev, struct mthca_mkey *mkey,
		      const struct mthca_region *region);
void mthca_key_withdraw(struct mthca_dev *dev, u32 key);
void mthca_key_free(struct mthca_dev *dev, u32 key);
void mthca_mkey_destroy(struct mthca_dev *dev, struct mthca_mkey *mkey);

int mthca_ring_create(struct mthca_dev *dev, struct mthca_ring *ring,
		      size_t size, u32 pd, u32 access);
int mthca_ring_create_entries(struct mthca_dev *dev, struct mthca_ring *ring,
			      u32 slots);
void mthca_ring_clear_entries(struct mthca_ring *ring, u32 slots);
void mthca_ring_destroy(struct mthca_dev *dev, struct mthca_ring *ring);

#endif
