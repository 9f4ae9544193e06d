/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* QP and SRQ contexts: hardware reference, chapters 07 and 09. */
#ifndef MTHCA_HW_QP_H
#define MTHCA_HW_QP_H

#include "hw/av.h"

/* The fields that a QP's path has beyond those of an address vector */
#define MTHCA_PATH_PKEY_INDEX		GENMASK(6, 0)
#define MTHCA_PATH_RNR_RETRY		GENMASK(31, 29)
#define MTHCA_PATH_ACK_TIMEOUT		GENMASK(31, 27)

/* The mailbox; offsets are within the context, which starts at its byte 8. */
struct mthca_hw_qp_context {
	__be32 optpar;
	__be32 reserved0;
	__be32 flags;			/* 0x00 */
	__be32 tavor_schedule;		/* 0x04 */
	__be32 sizes;			/* 0x08 */
	__be32 uar;			/* 0x0c */
	__be32 qpn;			/* 0x10 */
	__be32 remote_qpn;		/* 0x14 */
	u8 reserved1[8];
	struct mthca_hw_av primary;	/* 0x20 */
	struct mthca_hw_av alternate;	/* 0x40 */
	__be32 reserved2;
	__be32 pdn;			/* 0x64 */
	__be32 wqe_address_high;	/* 0x68 */
	__be32 wqe_lkey;		/* 0x6c */
	__be32 requester;		/* 0x70 */
	__be32 reserved3;
	__be32 send_psn;		/* 0x78 */
	__be32 send_cqn;		/* 0x7c */
	__be32 sq_base;			/* 0x80 */
	__be32 sq_db_rec;		/* 0x84 */
	u8 reserved4[8];
	__be32 responder;		/* 0x90 */
	__be32 rnr_recv_psn;		/* 0x94 */
	__be32 rdb;			/* 0x98 */
	__be32 recv_cqn;		/* 0x9c */
	__be32 rq_base;			/* 0xa0 */
	__be32 rq_db_rec;		/* 0xa4 */
	__be32 qkey;			/* 0xa8 */
	__be32 srqn;			/* 0xac */
	u8 reserved5[0x148];
};

static_assert(offsetof(struct mthca_hw_qp_context, pdn) == 8 + 0x64);
static_assert(offsetof(struct mthca_hw_qp_context, srqn) == 8 + 0xac);
static_assert(sizeof(struct mthca_hw_qp_context) == 0x200);

#define MTHCA_QPC_STATE			GENMASK(31, 28)
#define MTHCA_QPC_SERVICE		GENMASK(18, 16)
#define MTHCA_QPC_MIGRATION		GENMASK(12, 11)
#define MTHCA_QPC_WQE_EVENTS		BIT(8)

#define MTHCA_QPC_MTU			GENMASK(31, 29)
#define MTHCA_QPC_LOG_MAX_MESSAGE	GENMASK(28, 24)
#define MTHCA_QPC_RQ_LOG_DEPTH		GENMASK(22, 19)
#define MTHCA_QPC_RQ_STRIDE		GENMASK(18, 16)
#define MTHCA_QPC_SQ_LOG_DEPTH		GENMASK(14, 11)
#define MTHCA_QPC_SQ_STRIDE		GENMASK(10, 8)
#define MTHCA_QPC_SCHEDULE		GENMASK(3, 0)

/* Requester and responder words */
#define MTHCA_QPC_LOG_ACK_INTERVAL	GENMASK(31, 28)
#define MTHCA_QPC_LOG_FLIGHT_LIMIT	GENMASK(27, 24)
#define MTHCA_QPC_LOG_READS		GENMASK(23, 21)
#define MTHCA_QPC_RETRIES		GENMASK(18, 16)
#define MTHCA_QPC_READ			BIT(15)
#define MTHCA_QPC_WRITE			BIT(14)
#define MTHCA_QPC_ATOMIC		BIT(13)
#define MTHCA_QPC_NO_CREDITS		BIT(4)
#define MTHCA_QPC_SIGNAL_ALL		BIT(3)

#define MTHCA_QPC_RNR_TIMER		GENMASK(28, 24)
#define MTHCA_QPC_PSN			GENMASK(23, 0)
#define MTHCA_QPC_HAS_SRQ		BIT(24)

#define MTHCA_RDB_ENTRY_SIZE		32

enum mthca_hw_qp_state {
	MTHCA_HW_RESET,
	MTHCA_HW_INIT,
	MTHCA_HW_RTR,
	MTHCA_HW_RTS,
	MTHCA_HW_SQE,
	MTHCA_HW_DRAINED,
	MTHCA_HW_ERR,
	MTHCA_HW_DRAINING,
};

enum mthca_service {
	MTHCA_SERVICE_RC	= 0,
	MTHCA_SERVICE_UC	= 1,
	MTHCA_SERVICE_UD	= 3,
	MTHCA_SERVICE_MLX	= 7,
};

enum {
	MTHCA_MIGRATION_ARMED		= 0,
	MTHCA_MIGRATION_REARM		= 1,
	MTHCA_MIGRATION_MIGRATED	= 3,
};

/* Optional parameters: the fields that a transition is to take over */
#define MTHCA_OPTPAR_ALTERNATE		BIT(0)
#define MTHCA_OPTPAR_REMOTE_RIGHTS	GENMASK(3, 1)
#define MTHCA_OPTPAR_PKEY_INDEX		BIT(4)
#define MTHCA_OPTPAR_QKEY		BIT(5)
#define MTHCA_OPTPAR_RNR_TIMER		BIT(6)
#define MTHCA_OPTPAR_PRIMARY		BIT(7)
#define MTHCA_OPTPAR_REQUESTER_READS	BIT(8)
#define MTHCA_OPTPAR_RESPONDER_READS	BIT(9)
#define MTHCA_OPTPAR_MIGRATION		BIT(10)
#define MTHCA_OPTPAR_PORT		BIT(11)
#define MTHCA_OPTPAR_RETRIES		BIT(12)
#define MTHCA_OPTPAR_ALTERNATE_RNR_RETRY	BIT(13)
#define MTHCA_OPTPAR_ACK_TIMEOUT	BIT(14)
#define MTHCA_OPTPAR_RNR_RETRY		BIT(15)
#define MTHCA_OPTPAR_SCHEDULE		BIT(16)

union mthca_hw_srq_context {
	struct {
		__be32 address_high;	/* 0x00 */
		__be32 nds;		/* 0x04 */
		__be32 pdn;		/* 0x08 */
		__be32 lkey;		/* 0x0c */
		__be32 uar;		/* 0x10 */
		__be16 limit;		/* 0x14 */
	} tavor;
	struct {
		__be32 size_srqn;	/* 0x00 */
		__be32 lkey;		/* 0x04 */
		__be32 db_rec;		/* 0x08 */
		__be32 stride_uar;	/* 0x0c */
		__be32 address[2];	/* 0x10 */
		__be32 eqn_pdn;		/* 0x18 */
		__be16 limit;		/* 0x1c */
	} memfree;
	u8 bytes[0x30];
};

#define MTHCA_SRQC_LOG_SIZE		GENMASK(27, 24)
#define MTHCA_SRQC_STRIDE		GENMASK(31, 29)
#define MTHCA_SRQC_EQN			GENMASK(31, 24)

#endif
