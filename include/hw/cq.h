/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completion queues: hardware reference, chapter 05. */
#ifndef MTHCA_HW_CQ_H
#define MTHCA_HW_CQ_H

#include "hw/eq.h"

/* RESIZE_CQ takes the same layout, with only the start, the size and the key. */
struct mthca_hw_cq_context {
	__be32 flags;			/* 0x00 */
	__be32 start[2];
	__be32 size_uar;		/* 0x0c */
	__be32 error_eqn;		/* 0x10 */
	__be32 completion_eqn;		/* 0x14 */
	__be32 pdn;			/* 0x18 */
	__be32 lkey;			/* 0x1c */
	u8 reserved0[0x10];
	__be32 cqn;			/* 0x30 */
	__be32 ci_db_rec;		/* 0x34 */
	__be32 arm_db_rec;		/* 0x38 */
	__be32 reserved1;
};

static_assert(sizeof(struct mthca_hw_cq_context) == 0x40);

#define MTHCA_CQC_STATE			GENMASK(11, 8)
#define MTHCA_CQC_FIRED			0xa
#define MTHCA_CQC_TRANSLATE		BIT(18)
#define MTHCA_CQC_LOG_SIZE		GENMASK(28, 24)

struct mthca_hw_cqe {
	__be32 qpn;			/* 0x00 */
	u8 checksum_high;		/* 0x04 */
	u8 reserved0[3];
	__be32 source_qpn;		/* 0x08: low checksum byte on top */
	u8 sl_ip_ok;			/* 0x0c */
	u8 grh_path_bits;
	__be16 source_lid;
	union {				/* 0x10 */
		__be32 immediate;
		__be16 pkey_index;
		struct {
			u8 syndrome;
			u8 vendor_code;
			__be16 doorbells;
		} error;
	};
	__be32 length;			/* 0x14 */
	__be32 wqe_address;		/* 0x18 */
	u8 opcode;			/* 0x1c */
	u8 direction;
	u8 reserved1;
	u8 owner;			/* 0x1f */
};

static_assert(sizeof(struct mthca_hw_cqe) == MTHCA_ENTRY_SIZE);

#define MTHCA_CQE_CHECKSUM_LOW		GENMASK(31, 24)
#define MTHCA_CQE_SL			GENMASK(7, 4)
#define MTHCA_CQE_IP_OK			BIT(0)
#define MTHCA_CQE_GRH			BIT(7)
#define MTHCA_CQE_PATH_BITS		GENMASK(6, 0)
#define MTHCA_CQE_OPCODE		GENMASK(4, 0)
#define MTHCA_CQE_SEND			BIT(7)

/* A send CQE repeats the WQE's opcode; these are the others. */
enum {
	MTHCA_CQE_SEND_LAST		= 0x02,
	MTHCA_CQE_SEND_LAST_IMM		= 0x03,
	MTHCA_CQE_SEND_ONLY		= 0x04,
	MTHCA_CQE_SEND_ONLY_IMM		= 0x05,
	MTHCA_CQE_WRITE_LAST_IMM	= 0x09,
	MTHCA_CQE_WRITE_ONLY_IMM	= 0x0b,
	MTHCA_CQE_RECV_ERROR		= 0xfe,
	MTHCA_CQE_SEND_ERROR		= 0xff,
};

#define MTHCA_SYNDROME_FLUSHED		0x05

#endif
