/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Event queues: hardware reference, chapter 04. */
#ifndef MTHCA_HW_EQ_H
#define MTHCA_HW_EQ_H

#include "hw/types.h"

struct mthca_hw_eq_context {
	__be32 flags;			/* 0x00 */
	__be32 start[2];
	__be32 size_uar;		/* 0x0c */
	__be32 tavor_pdn;		/* 0x10 */
	__be32 interrupt;		/* 0x14 */
	__be32 memfree_pdn;		/* 0x18 */
	__be32 lkey;			/* 0x1c */
	u8 reserved[0x20];
};

static_assert(sizeof(struct mthca_hw_eq_context) == 0x40);

#define MTHCA_EQC_CHIP_OWNED		BIT(24)
#define MTHCA_EQC_TRANSLATE		BIT(18)
#define MTHCA_EQC_STATE			GENMASK(11, 8)
#define MTHCA_EQC_TAVOR_ARMED		1
#define MTHCA_EQC_MEMFREE_ARMED		9
#define MTHCA_EQC_LOG_SIZE		GENMASK(28, 24)
#define MTHCA_EQC_MESSAGE		BIT(7)

#define MTHCA_EQ_MAX_ENTRIES		BIT(17)
#define MTHCA_EQ_CONS_INDEX_STRIDE	8

struct mthca_hw_eqe {
	u8 reserved0;
	u8 type;			/* 0x01 */
	u8 reserved1;
	u8 subtype;			/* 0x03 */
	__be32 object;			/* 0x04: a number, or a token */
	__be32 reserved2;
	__be32 detail;			/* 0x0c */
	__be32 out_param[2];		/* 0x10 */
	u8 reserved3[7];
	u8 owner;			/* 0x1f */
};

/* EQEs and CQEs have the same size, and the owner bit in the same place. */
#define MTHCA_ENTRY_SIZE		32
#define MTHCA_ENTRY_CHIP_OWNED		BIT(7)

static_assert(sizeof(struct mthca_hw_eqe) == MTHCA_ENTRY_SIZE);

#define MTHCA_EQE_TOKEN			GENMASK(15, 0)
#define MTHCA_EQE_PORT			GENMASK(29, 28)
#define MTHCA_EQE_STATUS		GENMASK(7, 0)
#define MTHCA_EQE_CQ_OVERRUN		1
#define MTHCA_EQE_PORT_ACTIVE		4

enum mthca_event_type {
	MTHCA_EVENT_COMPLETION		= 0x00,
	MTHCA_EVENT_MIGRATED		= 0x01,
	MTHCA_EVENT_ESTABLISHED		= 0x02,
	MTHCA_EVENT_DRAINED		= 0x03,
	MTHCA_EVENT_CQ_FAILED		= 0x04,
	MTHCA_EVENT_QP_FAILED		= 0x05,
	MTHCA_EVENT_EE_FAILED		= 0x06,
	MTHCA_EVENT_MIGRATION_FAILED	= 0x07,
	MTHCA_EVENT_CHIP_FAILED		= 0x08,
	MTHCA_EVENT_PORT		= 0x09,
	MTHCA_EVENT_COMMAND		= 0x0a,
	MTHCA_EVENT_ECC			= 0x0e,
	MTHCA_EVENT_OVERFLOW		= 0x0f,
	MTHCA_EVENT_BAD_REQUEST		= 0x10,
	MTHCA_EVENT_BAD_ACCESS		= 0x11,
	MTHCA_EVENT_SRQ_FAILED		= 0x12,
	MTHCA_EVENT_LAST_WQE		= 0x13,
	MTHCA_EVENT_SRQ_LOW		= 0x14,
};

/* Masks for MAP_EQ */
#define MTHCA_EVENTS_COMMAND	BIT_ULL(MTHCA_EVENT_COMMAND)
#define MTHCA_EVENTS_ASYNC						\
	(GENMASK_ULL(MTHCA_EVENT_PORT, MTHCA_EVENT_MIGRATED) |		\
	 GENMASK_ULL(MTHCA_EVENT_BAD_ACCESS, MTHCA_EVENT_BAD_REQUEST) |	\
	 BIT_ULL(MTHCA_EVENT_ECC))
#define MTHCA_EVENTS_SRQ	\
	GENMASK_ULL(MTHCA_EVENT_SRQ_LOW, MTHCA_EVENT_SRQ_FAILED)

#endif
