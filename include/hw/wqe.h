/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Work queue entries: hardware reference, chapter 08. */
#ifndef MTHCA_HW_WQE_H
#define MTHCA_HW_WQE_H

#include "hw/address.h"

/* Sizes are counted in units of 16 bytes, of which a WQE has at most 63. */
#define MTHCA_UNIT_SHIFT		4
#define MTHCA_UNIT			BIT(MTHCA_UNIT_SHIFT)
#define MTHCA_MIN_STRIDE		64
#define MTHCA_MAX_WQE			1008

/* The link describes the NEXT entry; the rest describes this one. */
struct mthca_hw_wqe {
	__be32 next;
	__be32 next_size;
	__be32 control;
	union {
		__be32 immediate;
		__be32 mlx_dlid;
		u32 srq_slot;		/* the chip ignores this word */
	};
};

#define MTHCA_LINK_ADDRESS		GENMASK(31, 6)
#define MTHCA_LINK_OPCODE		GENMASK(4, 0)
#define MTHCA_LINK_RECV_VALID		BIT(0)
#define MTHCA_LINK_DOORBELL		BIT(7)
#define MTHCA_LINK_FENCE		BIT(6)
#define MTHCA_LINK_UNITS		GENMASK(5, 0)

#define MTHCA_WQE_CHECKSUMS		GENMASK(5, 4)
#define MTHCA_WQE_SIGNALLED		BIT(3)
#define MTHCA_WQE_SOLICITED		BIT(1)
#define MTHCA_WQE_ONE			BIT(0)

#define MTHCA_MLX_VL15			BIT(17)
#define MTHCA_MLX_KEEP_SLID		BIT(16)
#define MTHCA_MLX_SL			GENMASK(11, 8)
#define MTHCA_MLX_DLID			GENMASK(31, 16)

enum mthca_wqe_opcode {
	MTHCA_OP_NOP		= 0x00,
	MTHCA_OP_WRITE		= 0x08,
	MTHCA_OP_WRITE_IMM	= 0x09,
	MTHCA_OP_SEND		= 0x0a,
	MTHCA_OP_SEND_IMM	= 0x0b,
	MTHCA_OP_READ		= 0x10,
	MTHCA_OP_COMPARE_SWAP	= 0x11,
	MTHCA_OP_FETCH_ADD	= 0x12,
};

struct mthca_hw_remote {
	__be64 address;
	__be32 rkey;
	__be32 reserved;
};

struct mthca_hw_atomic {
	__be64 swap_or_add;
	__be64 compare;
};

struct mthca_hw_datagram {
	struct mthca_hw_av av;		/* Tavor: struct mthca_hw_av_pointer */
	__be32 qp;
	__be32 qkey;
	__be64 reserved;
};

struct mthca_hw_av_pointer {
	__be32 reserved0;
	__be32 lkey;
	__be64 address;
	__be64 reserved1[2];
};

static_assert(sizeof(struct mthca_hw_datagram) == 48);
static_assert(sizeof(struct mthca_hw_av_pointer) == sizeof(struct mthca_hw_av));

/* A count of 0 means 2^31 bytes. */
struct mthca_hw_data {
	__be64 bytes_lkey;
	__be64 address;
};

#define MTHCA_DATA_MAX			BIT(31)

struct mthca_hw_inline {
	__be32 bytes;
	u8 data[];
};

#define MTHCA_DATA_INLINE		BIT(31)

#endif
