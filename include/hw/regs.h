/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* BARs, registers and doorbells: hardware reference, chapters 01, 04, 05, 08. */
#ifndef MTHCA_HW_REGS_H
#define MTHCA_HW_REGS_H

#include <linux/bits.h>
#include <linux/io.h>
#include <linux/sizes.h>
#include <linux/swab.h>
#include <linux/types.h>

enum {
	MTHCA_BAR_REGS	= 0,
	MTHCA_BAR_UAR	= 2,
	MTHCA_BAR_DDR	= 4,
};

#define MTHCA_REGS_SIZE			SZ_1M

/* The chip's own page, for context memory, whatever the host's page is. */
#define MTHCA_PAGE_SHIFT		12
#define MTHCA_PAGE_SIZE			BIT(MTHCA_PAGE_SHIFT)

/* QPs, CQs, SRQs and PDs all have 24-bit numbers. */
#define MTHCA_NUMBER			GENMASK(23, 0)

/* Fixed places in BAR 0. Of a 64-bit register, bits 31:0 lie at +4. */
#define MTHCA_REG_COMMAND		0x80680
#define MTHCA_REG_TAVOR_CAUSE		0x80700
#define MTHCA_REG_TAVOR_CAUSE_CLEAR	0x80708
#define MTHCA_REG_RESET			0xf0010
#define MTHCA_REG_TAVOR_PIN_CLEAR	0xf00d8
#define MTHCA_REG_LOW_HALF		4

/* Unlike iowrite32be(), this is inline on every architecture. */
static inline void mthca_write_be32(void __iomem *address, u32 value)
{
	writel(swab32(value), address);
}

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

/* First word of the catastrophic error buffer */
#define MTHCA_ERROR_TYPE		GENMASK(31, 24)

#endif
