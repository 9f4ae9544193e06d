/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Addresses, groups and MADs: hardware reference, chapter 10. */
#ifndef MTHCA_HW_ADDRESS_H
#define MTHCA_HW_ADDRESS_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>
#include <rdma/ib_mad.h>

/* An address vector. A QP's path has the same form, with a few more fields. */
struct mthca_hw_av {
	union {				/* 0x00 */
		__be32 port_pdn;
		__be32 port_pkey;	/* in a path */
	};
	__be32 lids;			/* 0x04 */
	__be32 gid_rate;		/* 0x08 */
	__be32 sl_flow;			/* 0x0c */
	__be32 dgid[4];
};

static_assert(sizeof(struct mthca_hw_av) == 32);

#define MTHCA_AV_PORT			GENMASK(25, 24)

#define MTHCA_AV_GRH			BIT(23)
#define MTHCA_AV_PATH_BITS		GENMASK(22, 16)
#define MTHCA_AV_DLID			GENMASK(15, 0)

#define MTHCA_AV_GID_INDEX		GENMASK(21, 16)
#define MTHCA_AV_RATE			GENMASK(10, 8)
#define MTHCA_AV_HOP_LIMIT		GENMASK(7, 0)

#define MTHCA_AV_SL			GENMASK(31, 28)
#define MTHCA_AV_CLASS			GENMASK(27, 20)
#define MTHCA_AV_FLOW_LABEL		GENMASK(19, 0)

/* In the word with the rate; not in a path */
#define MTHCA_AV_MAX_MESSAGE		GENMASK(13, 12)
/* The last word of the DGID when there is no GRH */
#define MTHCA_AV_NO_DGID		2

/* Rate code 0 is the port's own rate, and every firmware knows code 1. */
#define MTHCA_RATE_FULL			0
#define MTHCA_RATE_FALLBACK		1
#define MTHCA_RATE_MEMFREE_QUARTER	1
#define MTHCA_RATE_MEMFREE_EIGHTH	2
#define MTHCA_RATE_MEMFREE_HALF		3
#define MTHCA_RATE_CODES		4

#define MTHCA_MGM_MEMBERS		56

struct mthca_hw_mgm {
	__be32 next;			/* 0x00 */
	__be32 reserved[3];
	u8 mgid[16];			/* 0x10 */
	__be32 members[MTHCA_MGM_MEMBERS];
};

static_assert(sizeof(struct mthca_hw_mgm) == 256);

#define MTHCA_MGM_NEXT			GENMASK(31, 6)
#define MTHCA_MGM_MEMBER_VALID		BIT(31)
#define MTHCA_MGM_HASH			GENMASK(15, 0)

/* Input of MAD_IFC: the MAD, and how it arrived */
struct mthca_hw_mad {
	struct ib_mad mad;
	__be32 local_qpn;		/* 0x100 */
	__be32 reserved0;
	__be32 source_qpn;		/* 0x108 */
	__be32 source;			/* 0x10c */
	__be32 pkey_index;		/* 0x110 */
	u8 reserved1[0x2c];
	struct ib_grh grh;		/* 0x140 */
	u8 reserved2[0x98];
};

static_assert(offsetof(struct mthca_hw_mad, grh) == 0x140);
static_assert(sizeof(struct mthca_hw_mad) == 0x200);

#define MTHCA_MAD_SL			GENMASK(31, 28)
#define MTHCA_MAD_GRH			BIT(23)
#define MTHCA_MAD_PATH_BITS		GENMASK(22, 16)
#define MTHCA_MAD_SLID			GENMASK(15, 0)

/* Its opcode modifier, and its input modifier */
#define MTHCA_MAD_SKIP_MKEY		BIT(0)
#define MTHCA_MAD_SKIP_BKEY		BIT(1)
#define MTHCA_MAD_HAS_SOURCE		BIT(2)
#define MTHCA_MAD_IN_MOD_SLID		GENMASK(31, 16)

#endif
