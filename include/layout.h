/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sizes and places of the chip's tables. */
#ifndef MTHCA_LAYOUT_H
#define MTHCA_LAYOUT_H

#include <linux/sizes.h>

#include "fw.h"

#define MTHCA_PDS		32768
#define MTHCA_MAX_EQS		32
#define MTHCA_SPECIAL_QPS	4
#define MTHCA_UAR_CONTEXT_SIZE	SZ_256K

enum mthca_area_id {
	MTHCA_AREA_QP,
	MTHCA_AREA_QP_EXTENSION,
	MTHCA_AREA_RDB,			/* an entry is one QP's share */
	MTHCA_AREA_SRQ,
	MTHCA_AREA_CQ,
	MTHCA_AREA_MPT,
	MTHCA_AREA_MTT,			/* an entry is a segment */
	MTHCA_AREA_EQ,
	MTHCA_AREA_GROUP,
	/* The rest needs no context memory from mthca_icm.c. */
	MTHCA_BACKED_AREAS,
	MTHCA_AREA_EE = MTHCA_BACKED_AREAS,
	MTHCA_AREA_EE_EXTENSION,
	MTHCA_AREA_UAR_SCRATCH,
	MTHCA_AREA_UAR_CONTEXT,
	MTHCA_AREA_AV,
	MTHCA_AREAS
};

struct mthca_area {
	u64 base;			/* in the card's memory, or in ICM */
	u64 size;
	u32 count;
	u32 entry_size;
	u32 reserved;			/* entries that are firmware's */
};

struct mthca_layout {
	struct mthca_area areas[MTHCA_AREAS];
	u64 size;
	u32 reads_per_qp;
	u32 first_special_qp;
	u8 segment_shift;		/* log2 of MTT entries in a segment */
	bool fast_keys;
};

static inline u64 mthca_area_address(const struct mthca_area *area, u32 index)
{
	return area->base + (u64)index * area->entry_size;
}

int mthca_layout_plan(struct mthca_dev *dev);

#endif
