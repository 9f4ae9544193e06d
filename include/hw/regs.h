/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* BARs and registers: hardware reference, chapters 01 and 04. */
#ifndef MTHCA_HW_REGS_H
#define MTHCA_HW_REGS_H

#include <linux/io.h>
#include <linux/sizes.h>
#include <linux/swab.h>

#include "hw/doorbell.h"

enum {
	MTHCA_BAR_REGS	= 0,
	MTHCA_BAR_UAR	= 2,
	MTHCA_BAR_DDR	= 4,
};

#define MTHCA_REGS_SIZE			SZ_1M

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

/* First word of the catastrophic error buffer */
#define MTHCA_ERROR_TYPE		GENMASK(31, 24)

#endif
