/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Doorbell pages (UARs) and doorbell records. */

#ifndef MTHCA_MEM_DOORBELL_H
#define MTHCA_MEM_DOORBELL_H

#include "base/epoch.h"
#include "hw/regs.h"
#include "mem/alloc.h"

/* Each UAR has this many pages of records, which are the chip's 4 KiB pages. */
#define MTHCA_DB_REC_PAGES	(MTHCA_UAR_CONTEXT_SIZE / MTHCA_PAGE_SIZE)
#define MTHCA_DB_RECS_PER_PAGE	(MTHCA_PAGE_SIZE / sizeof(struct mthca_hw_db_rec))
#define MTHCA_DB_RECS		(MTHCA_DB_REC_PAGES * MTHCA_DB_RECS_PER_PAGE)

/* The kernel's own doorbell page, and the supply of pages for processes */
struct mthca_uar {
	raw_spinlock_t lock;		/* keeps a 32-bit host's two writes together */
	u32 index;
	struct mthca_pool others;
};

struct mthca_db_rec {
	struct mthca_hw_db_rec *hw;	/* NULL in Tavor mode, and for a process's */
	u32 index;			/* among the records of its UAR */
};

int mthca_uar_init(struct mthca_dev *dev);
void mthca_uar_cleanup(struct mthca_dev *dev);
phys_addr_t mthca_uar_address(struct mthca_dev *dev, u32 uar);

int mthca_db_recs_init(struct mthca_dev *dev);
int mthca_db_recs_replay(struct mthca_dev *dev);
void mthca_db_recs_cleanup(struct mthca_dev *dev);
u64 mthca_db_rec_page_address(struct mthca_dev *dev, u32 uar, u32 page);
int mthca_db_rec_alloc(struct mthca_dev *dev, struct mthca_db_rec *db_rec,
		       enum mthca_db_rec_type type, u32 queue);
void mthca_db_rec_free(struct mthca_dev *dev, struct mthca_db_rec *db_rec);

/*
 * Writes the two words of a doorbell. The chip sees earlier stores to memory
 * before the doorbell, and the doorbell before that of the lock's next holder.
 */
static inline void mthca_ring_db(struct mthca_dev *dev, enum mthca_doorbell doorbell, u32 high,
				 u32 low)
{
#ifdef CONFIG_64BIT
	writeq(swab64((u64)high << 32 | low), dev->doorbells + doorbell);
#else
	unsigned long flags;

	raw_spin_lock_irqsave(&dev->uar->lock, flags);
	mthca_write_be32(dev->doorbells + doorbell, high);
	mthca_write_be32(dev->doorbells + doorbell + sizeof(u32), low);
	raw_spin_unlock_irqrestore(&dev->uar->lock, flags);
#endif
}

#endif
