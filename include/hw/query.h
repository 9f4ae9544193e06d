/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What firmware reports about itself: hardware reference, chapter 02. */
#ifndef MTHCA_HW_QUERY_H
#define MTHCA_HW_QUERY_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>

#define MTHCA_QUERY_SIZE	0x100

struct mthca_hw_firmware {
	__be16 pages;			/* 0x00 */
	__be16 major;
	__be16 subminor;		/* 0x04 */
	__be16 minor;
	u8 reserved0[7];
	u8 log_commands;		/* 0x0f */
	__be32 flags;			/* 0x10 */
	u8 reserved1[12];
	union {				/* 0x20 */
		__be64 tavor_start;
		__be64 pin_clear;
	};
	__be64 tavor_end;		/* 0x28 */
	__be64 error_buffer;		/* 0x30 */
	__be32 error_words;		/* 0x38 */
	u8 reserved2[4];
	__be64 eq_arm;			/* 0x40 */
	__be64 eq_cons_indexes;		/* 0x48 */
	__be16 doorbell_offsets[8];	/* 0x50 */
	__be64 doorbell_base;		/* 0x60 */
	u8 reserved3[0x98];
};

static_assert(offsetof(struct mthca_hw_firmware, doorbell_base) == 0x60);
static_assert(sizeof(struct mthca_hw_firmware) == MTHCA_QUERY_SIZE);

#define MTHCA_FW_COMMAND_DOORBELLS	BIT(0)

/* QUERY_DDR and ENABLE_LAM */
struct mthca_hw_ddr {
	__be64 first;			/* 0x00 */
	__be64 last;			/* 0x08 */
	u8 reserved[0xf0];
};

static_assert(sizeof(struct mthca_hw_ddr) == MTHCA_QUERY_SIZE);

struct mthca_hw_limits {
	u8 reserved0[0x10];
	__be32 qp;			/* 0x10 */
	__be32 srq;			/* 0x14 */
	__be32 cq;			/* 0x18 */
	__be32 eq_mpt;			/* 0x1c */
	__be32 mtt;			/* 0x20 */
	__be32 av;			/* 0x24 */
	__be32 reads;			/* 0x28 */
	__be32 rdb;			/* 0x2c */
	__be32 reserved1;
	__be32 port;			/* 0x34 */
	__be32 gid;			/* 0x38 */
	__be32 rate_pkey;		/* 0x3c */
	__be32 reserved2;
	__be32 flags;			/* 0x44 */
	__be32 uar;			/* 0x48 */
	__be32 reserved3;
	__be32 send_wqe;		/* 0x50 */
	__be32 recv_wqe;		/* 0x54 */
	u8 reserved4[8];
	__be32 mcast;			/* 0x60 */
	__be32 pd;			/* 0x64 */
	u8 reserved5[0x1a];
	__be16 qp_entry;		/* 0x82 */
	__be16 reserved6;
	__be16 qp_extension_entry;	/* 0x86 */
	__be16 eq_entry;		/* 0x88 */
	__be16 cq_entry;
	__be16 srq_entry;		/* 0x8c */
	__be16 uar_scratch_entry;
	__be16 reserved7;
	__be16 mpt_entry;		/* 0x92 */
	u8 reserved8[12];
	__be64 max_icm;			/* 0xa0 */
	u8 reserved9[0x58];
};

static_assert(offsetof(struct mthca_hw_limits, qp_entry) == 0x82);
static_assert(offsetof(struct mthca_hw_limits, max_icm) == 0xa0);
static_assert(sizeof(struct mthca_hw_limits) == MTHCA_QUERY_SIZE);

/* Named after their word above; LOG fields are base-2 logarithms. */
#define MTHCA_LIM_QP_LOG_SRQ_DEPTH	GENMASK(31, 24)
#define MTHCA_LIM_QP_LOG_DEPTH		GENMASK(23, 16)
#define MTHCA_LIM_QP_LOG_RESERVED	GENMASK(11, 8)
#define MTHCA_LIM_QP_LOG_MAX		GENMASK(4, 0)
#define MTHCA_LIM_SRQ_LOG_RESERVED	GENMASK(31, 28)
#define MTHCA_LIM_SRQ_LOG_MAX		GENMASK(20, 16)
#define MTHCA_LIM_CQ_LOG_DEPTH		GENMASK(23, 16)
#define MTHCA_LIM_CQ_LOG_RESERVED	GENMASK(11, 8)
#define MTHCA_LIM_CQ_LOG_MAX		GENMASK(4, 0)
#define MTHCA_LIM_MPT_LOG_MAX		GENMASK(21, 16)
#define MTHCA_LIM_EQ_LOG_RESERVED	GENMASK(11, 8)
#define MTHCA_LIM_EQ_LOG_MAX		GENMASK(2, 0)
#define MTHCA_LIM_MTT_LOG_RESERVED	GENMASK(31, 28)
#define MTHCA_LIM_MTT_LOG_RESERVED_MPT	GENMASK(11, 8)
#define MTHCA_LIM_MTT_LOG_MAX		GENMASK(5, 0)
#define MTHCA_LIM_AV_LOG_MAX		GENMASK(5, 0)
#define MTHCA_LIM_READS_LOG_REQUESTER	GENMASK(21, 16)
#define MTHCA_LIM_READS_LOG_RESPONDER	GENMASK(5, 0)
#define MTHCA_LIM_RDB_LOG_MAX		GENMASK(5, 0)
#define MTHCA_LIM_PORT_ACK_DELAY	GENMASK(20, 16)
#define MTHCA_LIM_PORT_MTU		GENMASK(15, 12)
#define MTHCA_LIM_PORT_WIDTHS		GENMASK(11, 8)
#define MTHCA_LIM_PORT_VLS		GENMASK(7, 4)
#define MTHCA_LIM_PORT_COUNT		GENMASK(3, 0)
#define MTHCA_LIM_GID_LOG_MAX		GENMASK(3, 0)
#define MTHCA_LIM_RATES			GENMASK(31, 16)
#define MTHCA_LIM_PKEY_LOG_MAX		GENMASK(3, 0)
#define MTHCA_LIM_UAR_RESERVED		GENMASK(31, 28)
#define MTHCA_LIM_UAR_LOG_MIB		GENMASK(21, 16)
#define MTHCA_LIM_UAR_LOG_MIN_PAGE	GENMASK(7, 0)
#define MTHCA_LIM_WQE_SGES		GENMASK(23, 16)
#define MTHCA_LIM_WQE_BYTES		GENMASK(15, 0)
#define MTHCA_LIM_MCAST_LOG_MAX		GENMASK(7, 0)
#define MTHCA_LIM_PD_RESERVED		GENMASK(31, 28)

#define MTHCA_CAN_SRQ			BIT(6)
#define MTHCA_CAN_CHECKSUM		BIT(7)
#define MTHCA_CAN_COUNT_BAD_PKEYS	BIT(8)
#define MTHCA_CAN_COUNT_BAD_QKEYS	BIT(9)
#define MTHCA_CAN_MIGRATE		BIT(17)
#define MTHCA_CAN_ATOMICS		BIT(18)
#define MTHCA_CAN_RAW_MULTICAST		BIT(19)
#define MTHCA_CAN_CHECK_AV_PORT		BIT(20)

struct mthca_hw_adapter {
	u8 reserved0[8];
	__be32 tavor_revision;		/* 0x08 */
	u8 reserved1[4];
	u8 inta_pin;			/* 0x10 */
	u8 reserved2[15];
	union {				/* 0x20: vendor data from flash */
		struct {
			__be16 signature;
			u8 reserved[30];
			char board_id[64];
			u8 rest[126];
			__be16 end_signature;
		} topspin;
		struct {
			u8 reserved[208];
			u32 reversed_board_id[4];
		} mellanox;
	};
};

static_assert(sizeof(struct mthca_hw_adapter) == MTHCA_QUERY_SIZE);

#define MTHCA_TOPSPIN_SIGNATURE		0x05ad

#endif
