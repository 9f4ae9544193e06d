/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Doorbell pages (UARs) and doorbell records. */
#ifndef MTHCA_DB_H
#define MTHCA_DB_H

#include <linux/io.h>
#include <linux/swab.h>

#include "hw/regs.h"
#include "layout.h"
#include "pool.h"

#define MTHCA_RECORD_PAGES	(MTHCA_UAR_CONTEXT_SIZE / MTHCA_PAGE_SIZE)
#define MTHCA_RECORDS_PER_PAGE	\
	(MTHCA_PAGE_SIZE / sizeof(struct mthca_hw_record))
#define MTHCA_RECORDS		(MTHCA_RECORD_PAGES * MTHCA_RECORDS_PER_PAGE)

/* The kernel's own doorbell page */
struct mthca_uar {
	void __iomem *page;
	raw_spinlock_t lock;	/* keeps a 32-bit host's two halves together */
	u32 index;
};

struct mthca_record {
	struct mthca_hw_record *hw;	/* NULL in Tavor mode, and for users */
	u32 index;
};

/* The chip wants some types at the bottom and the others at the top. */
enum mthca_record_group {
	MTHCA_RECORDS_LOW,
	MTHCA_RECORDS_HIGH,
	MTHCA_RECORD_GROUPS
};

struct mthca_records {
	struct mthca_pool pools[MTHCA_RECORD_GROUPS];
	struct mutex lock;		/* guards the pages */
	u32 pages_used[MTHCA_RECORD_GROUPS];
	struct mthca_record_page {
		struct mthca_hw_record *records;
		dma_addr_t dma;
	} pages[MTHCA_RECORD_PAGES];
};

int mthca_uar_up(struct mthca_dev *dev);
void mthca_uar_down(struct mthca_dev *dev);
phys_addr_t mthca_uar_address(struct mthca_dev *dev, u32 uar);

int mthca_records_up(struct mthca_dev *dev);
void mthca_records_down(struct mthca_dev *dev);
u64 mthca_record_page_address(struct mthca_dev *dev, u32 uar, u32 page);
int mthca_record_alloc(struct mthca_dev *dev, struct mthca_record *record,
		       enum mthca_record_type type, u32 queue);
void mthca_record_free(struct mthca_dev *dev, struct mthca_record *record);

/* Unlike iowrite32be(), this is inline on every architecture. */
static inline void mthca_write_register(void __iomem *address, u32 value)
{
	writel(swab32(value), address);
}

/* The two words of a doorbell, in the order of their bytes that writeq() wants */
static __always_inline u64 mthca_doorbell_value(u32 high, u32 low)
{
	return swab64((u64)high << 32 | low);
}

/*
 * writel() and writeq() order earlier stores to coherent memory before the
 * doorbell, and the doorbell before a following spin_unlock().
 */
static __always_inline void mthca_doorbell_write(struct mthca_uar *uar,
						 enum mthca_doorbell doorbell,
						 u64 value)
{
#ifdef CONFIG_64BIT
	writeq(value, uar->page + doorbell);
#else
	unsigned long flags;

	raw_spin_lock_irqsave(&uar->lock, flags);
	writel(lower_32_bits(value), uar->page + doorbell);
	writel(upper_32_bits(value), uar->page + doorbell + sizeof(u32));
	raw_spin_unlock_irqrestore(&uar->lock, flags);
#endif
}

static __always_inline void mthca_doorbell(struct mthca_uar *uar,
					   enum mthca_doorbell doorbell,
					   u32 high, u32 low)
{
	mthca_doorbell_write(uar, doorbell, mthca_doorbell_value(high, low));
}

#endif
