/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Doorbells and their records: hardware reference, chapters 04, 05 and 08. */
#ifndef MTHCA_HW_DOORBELL_H
#define MTHCA_HW_DOORBELL_H

#include "hw/types.h"

/* The chip's own page, for context memory, whatever the host's page is. */
#define MTHCA_PAGE_SHIFT		12
#define MTHCA_PAGE_SIZE			BIT(MTHCA_PAGE_SHIFT)

/* QPs, CQs, SRQs and PDs all have 24-bit numbers. */
#define MTHCA_NUMBER			GENMASK(23, 0)

/* Doorbells in a UAR page: two words each, "high" at the lower address. */
enum mthca_doorbell {
	MTHCA_DOORBELL_SEND	= 0x10,
	MTHCA_DOORBELL_RECV	= 0x18,
	MTHCA_DOORBELL_CQ	= 0x20,
	MTHCA_DOORBELL_EQ	= 0x28,
};

/* Send and receive doorbells */
#define MTHCA_DB_SEND_COUNT		GENMASK(31, 24)
#define MTHCA_DB_SEND_COUNTER		GENMASK(23, 8)
#define MTHCA_DB_SEND_FENCE		BIT(5)
#define MTHCA_DB_QUEUE			GENMASK(31, 8)
#define MTHCA_DB_MAX_SENDS		255
#define MTHCA_DB_MAX_RECVS		256

/* CQ and EQ doorbells */
#define MTHCA_DB_COMMAND		GENMASK(31, 24)
#define MTHCA_DB_ARM_SEQUENCE		GENMASK(29, 28)
#define MTHCA_DB_ARM_AT_CONS_INDEX	0xffffffff

enum {
	MTHCA_TAVOR_CQ_CONSUME		= 1,
	MTHCA_TAVOR_CQ_ARM_NEXT		= 2,
	MTHCA_TAVOR_CQ_ARM_SOLICITED	= 3,

	MTHCA_MEMFREE_CQ_ARM_SOLICITED	= 1,
	MTHCA_MEMFREE_CQ_ARM_NEXT	= 2,

	MTHCA_TAVOR_EQ_ARM		= 2,
	MTHCA_TAVOR_EQ_DISARM_CQ	= 3,
	MTHCA_TAVOR_EQ_SET_CONS_INDEX	= 4,
};

/* A doorbell record. A mem-free chip reads these from host memory. */
struct mthca_hw_db_rec {
	__be32 counter;
	__be32 owner;
} __aligned(8);

#define MTHCA_DB_REC_WQE_COUNT		GENMASK(15, 0)
#define MTHCA_DB_REC_QUEUE		GENMASK(31, 8)
#define MTHCA_DB_REC_TYPE		GENMASK(7, 5)
#define MTHCA_DB_REC_ARM_SEQUENCE	GENMASK(4, 3)

enum mthca_db_rec_type {
	MTHCA_DB_REC_CQ_CI		= 1,
	MTHCA_DB_REC_CQ_ARM		= 2,
	MTHCA_DB_REC_SQ			= 3,
	MTHCA_DB_REC_RQ			= 4,
	MTHCA_DB_REC_SRQ		= 5,
};

#endif
