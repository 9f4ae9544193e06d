/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sizes and places of the chip's tables. */

#ifndef MTHCA_FW_PROFILE_H
#define MTHCA_FW_PROFILE_H

#include <linux/sizes.h>
#include <linux/types.h>

struct mthca_dev;

#define MTHCA_BASIC_EQS		3	/* which every card must have */
#define MTHCA_MAX_EQS		32
#define MTHCA_SPECIAL_QPS	4	/* QP0 and QP1 of two ports */
#define MTHCA_UAR_CONTEXT_SIZE	SZ_256K

enum mthca_table_id {
	MTHCA_TABLE_QP,
	MTHCA_TABLE_QP_EXTENSION,
	MTHCA_TABLE_RDB,		/* incoming reads and atomics; an entry for each QP */
	MTHCA_TABLE_SRQ,
	MTHCA_TABLE_CQ,
	MTHCA_TABLE_MPT,
	MTHCA_TABLE_MTT,		/* an entry is a whole segment */
	MTHCA_TABLE_EQ,
	MTHCA_TABLE_MGM,		/* multicast groups */
	/* mem/icm.c puts memory behind the tables above, but not behind the rest. */
	MTHCA_ICM_TABLES,
	MTHCA_TABLE_EE = MTHCA_ICM_TABLES,	/* for reliable datagrams; empty */
	MTHCA_TABLE_EE_EXTENSION,
	MTHCA_TABLE_UAR_SCRATCH,
	MTHCA_TABLE_UAR_CONTEXT,	/* doorbell records */
	MTHCA_TABLE_AV,			/* address vectors */
	MTHCA_TABLES
};

struct mthca_table {
	u64 base;			/* in the card's memory, or in ICM */
	u64 size;
	u32 count;
	u32 entry_size;
	u32 reserved;			/* the first entries are firmware's */
};

struct mthca_profile {
	struct mthca_table tables[MTHCA_TABLES];
	u64 size;			/* of all tables together */
	u32 rdb_per_qp;
	u32 first_special_qpn;
	u8 segment_shift;		/* log2 of the MTT entries in a segment */
	bool sinai_keys;		/* keys have the form that a Sinai looks up faster */
};

static inline u64 mthca_table_address(const struct mthca_table *table, u32 index)
{
	return table->base + (u64)index * table->entry_size;
}

int mthca_profile_plan(struct mthca_dev *dev);

#endif
