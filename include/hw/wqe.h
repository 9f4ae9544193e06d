/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Work queue entries: hardware reference, chapter 08. */
#ifndef MTHCA_HW_WQE_H
#define MTHCA_HW_WQE_H

#include "hw/av.h"

/* A WQE's descriptor size (DS) is counted in units of 16 bytes, up to 63. */
#define MTHCA_DS_SHIFT			4
#define MTHCA_DS_SIZE			BIT(MTHCA_DS_SHIFT)
#define MTHCA_MIN_STRIDE		64
#define MTHCA_MAX_WQE			1008

/*
 * The header of a WQE. Its first two words are the link, which describes the NEXT
 * WQE: the next descriptor's address (NDA) with its opcode, and its size (NDS).
 */
struct mthca_hw_wqe {
	__be32 nda;
	__be32 nds;
	__be32 control;
	union {
		__be32 immediate;
		__be32 mlx_dlid;
		u32 srq_index;		/* the chip ignores this word */
	};
};

#define MTHCA_LINK_ADDRESS		GENMASK(31, 6)
#define MTHCA_LINK_OPCODE		GENMASK(4, 0)
#define MTHCA_LINK_RECV_VALID		BIT(0)
#define MTHCA_LINK_DOORBELL		BIT(7)
#define MTHCA_LINK_FENCE		BIT(6)
#define MTHCA_LINK_NDS			GENMASK(5, 0)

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

struct mthca_hw_raddr_seg {
	__be64 address;
	__be32 rkey;
	__be32 reserved;
};

struct mthca_hw_atomic_seg {
	__be64 swap_or_add;
	__be64 compare;
};

struct mthca_hw_av_pointer {
	__be32 reserved;
	__be32 lkey;
	__be64 address;
};

struct mthca_hw_ud_seg {
	union {
		struct mthca_hw_av av;			/* mem-free */
		struct mthca_hw_av_pointer av_pointer;	/* Tavor mode */
	};
	__be32 qpn;
	__be32 qkey;
	__be64 reserved;
};

static_assert(sizeof(struct mthca_hw_ud_seg) == 48);

struct mthca_hw_data_seg {
	__be32 length;			/* 0 means 2^31 bytes */
	__be32 lkey;
	__be64 address;
};

#define MTHCA_DATA_MAX			BIT(31)

struct mthca_hw_inline_seg {
	__be32 length;
	u8 data[];
};

#define MTHCA_DATA_INLINE		BIT(31)

#endif
