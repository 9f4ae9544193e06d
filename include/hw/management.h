/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Multicast groups and MADs: hardware reference, chapter 10. */
#ifndef MTHCA_HW_MANAGEMENT_H
#define MTHCA_HW_MANAGEMENT_H

#include <rdma/ib_mad.h>

#include "hw/types.h"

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
