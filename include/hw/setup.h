/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Mailboxes that start the chip and its ports: hardware reference, chapter 02. */
#ifndef MTHCA_HW_SETUP_H
#define MTHCA_HW_SETUP_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>

/* One block of host memory for MAP_FA, MAP_ICM_AUX or MAP_ICM */
struct mthca_hw_block {
	__be64 icm_address;
	__be64 dma_and_order;
};

#define MTHCA_MAX_BLOCKS_PER_MAP	256

/* A table's log2 count, where it has one, replaces its base's low bits. */
struct mthca_hw_init_hca {
	u8 reserved0[0x0c];
	__be32 tuning;			/* 0x00c */
	__be32 reserved1;
	__be32 flags;			/* 0x014 */
	u8 reserved2[0x18];
	__be64 qp;			/* 0x030 */
	__be64 reserved3;
	__be64 ee;			/* 0x040 */
	__be64 srq;			/* 0x048 */
	__be64 cq;			/* 0x050 */
	__be64 reserved4;
	__be64 qp_extension;		/* 0x060 */
	__be64 reserved5;
	__be64 ee_extension;		/* 0x070 */
	__be64 reserved6;
	__be64 eq;			/* 0x080 */
	__be64 reserved7;
	__be64 rdb;			/* 0x090 */
	u8 reserved8[0x28];
	__be64 mgm;			/* 0x0c0 */
	__be64 reserved9;
	__be32 mgm_log_entry;		/* 0x0d0 */
	__be32 mgm_buckets;		/* 0x0d4 */
	__be32 mgm_log_count;		/* 0x0d8 */
	u8 reserved10[0x14];
	__be64 mpt;			/* 0x0f0 */
	__be32 translation;		/* 0x0f8 */
	__be32 reserved11;
	__be64 mtt;			/* 0x100 */
	u8 reserved12[0x20];
	__be32 uar;			/* 0x128 */
	__be32 reserved13;
	__be64 uar_scratch;		/* 0x130 */
	__be64 uar_context;		/* 0x138 */
	u8 reserved14[0xc0];
};

static_assert(offsetof(struct mthca_hw_init_hca, mpt) == 0xf0);
static_assert(offsetof(struct mthca_hw_init_hca, uar) == 0x128);
static_assert(sizeof(struct mthca_hw_init_hca) == 0x200);

#define MTHCA_HCA_SINAI_KEYS		BIT(0)
#define MTHCA_HCA_CHECKSUM		GENMASK(5, 3)
#define MTHCA_HCA_BIG_ENDIAN_HOST	BIT(1)
#define MTHCA_HCA_CHECK_AV_PORT		BIT(0)
#define MTHCA_HCA_MTT_SEGMENT_ORDER	GENMASK(18, 16)
#define MTHCA_HCA_LOG_MPTS		GENMASK(5, 0)
#define MTHCA_HCA_UAR_CONTEXT_ORDER	GENMASK(21, 16)
#define MTHCA_HCA_LOG_UARS		GENMASK(11, 8)
#define MTHCA_HCA_UAR_PAGE_ORDER	GENMASK(7, 0)

struct mthca_hw_init_ib {
	__be32 link;			/* 0x00 */
	__be32 gids;			/* 0x04 */
	__be32 pkeys;			/* 0x08 */
	u8 reserved[0xf4];
};

static_assert(sizeof(struct mthca_hw_init_ib) == 0x100);

#define MTHCA_LINK_MTU			GENMASK(15, 12)
#define MTHCA_LINK_WIDTHS		GENMASK(11, 8)
#define MTHCA_LINK_VLS			GENMASK(7, 4)

struct mthca_hw_set_ib {
	__be32 flags;			/* 0x00 */
	__be32 capabilities;		/* 0x04 */
	u8 reserved[0x38];
};

static_assert(sizeof(struct mthca_hw_set_ib) == 0x40);

#define MTHCA_SET_IB_CLEAR_BAD_QKEYS	BIT(0)

#endif
