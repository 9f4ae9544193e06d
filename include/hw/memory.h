/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Protection and translation tables: hardware reference, chapter 06. */
#ifndef MTHCA_HW_MEMORY_H
#define MTHCA_HW_MEMORY_H

#include "hw/types.h"

struct mthca_hw_mpt {
	__be32 flags;			/* 0x00 */
	__be32 page_order;		/* 0x04 */
	__be32 key;			/* 0x08 */
	__be32 pdn;			/* 0x0c */
	__be64 start;			/* 0x10 */
	__be64 length;			/* 0x18 */
	__be32 key_again;		/* 0x20: when written directly */
	__be32 windows[2];
	__be32 mtt_high;		/* 0x2c */
	__be32 mtt_low;			/* 0x30 */
	u8 reserved[12];
};

static_assert(offsetof(struct mthca_hw_mpt, mtt_high) == 0x2c);
static_assert(sizeof(struct mthca_hw_mpt) == 0x40);

#define MTHCA_MPT_INVALID		GENMASK(31, 28)
#define MTHCA_MPT_MEMORY_CYCLES		BIT(17)
#define MTHCA_MPT_REMOTE_ATOMIC		BIT(14)
#define MTHCA_MPT_REMOTE_WRITE		BIT(13)
#define MTHCA_MPT_REMOTE_READ		BIT(12)
#define MTHCA_MPT_LOCAL_WRITE		BIT(11)
#define MTHCA_MPT_LOCAL_READ		BIT(10)
#define MTHCA_MPT_PHYSICAL		BIT(9)
#define MTHCA_MPT_REGION		BIT(8)

/* The entry's first byte, for software that writes the table itself */
#define MTHCA_MPT_STATUS_INVALID	0xf0
#define MTHCA_MPT_STATUS_VALID		0x00

/* A mem-free key on the wire is the table's, rotated left by this much. */
#define MTHCA_KEY_ROTATION		8

/* For the keys that a Sinai looks up faster, these two bits of the table's key must be equal. */
#define MTHCA_SINAI_KEY_SOURCE		BIT(3)
#define MTHCA_SINAI_KEY_COPY		BIT(23)

/* Ends a scatter list, so no region may have it. */
#define MTHCA_KEY_TERMINATOR		0x100

#define MTHCA_MTT_PRESENT		BIT_ULL(0)
#define MTHCA_MTT_MAX_PAGE_SHIFT	31
#define MTHCA_TAVOR_MIN_SEGMENT_SHIFT	3

#define MTHCA_WRITE_MTT_ENTRIES		510

struct mthca_hw_write_mtt {
	__be64 address;
	__be64 reserved;
	__be64 entries[];
};

#endif
