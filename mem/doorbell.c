// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The two ways in which the chip hears of new work.
 *
 * A doorbell is a write to a page of BAR 2, a user access region (UAR). The
 * kernel has one such page and each process another, and the chip obeys a
 * doorbell only for the queues whose context names that UAR.
 *
 * A mem-free chip also reads counters from host memory when it needs them,
 * which saves writes to the bus. These are the doorbell records. Each UAR has
 * an array of them in ICM. This file has the kernel's; verbs/ucontext.c maps
 * those of processes.
 */

#include <linux/dma-mapping.h>

#include "base/fatal.h"
#include "cmd.h"
#include "mem/doorbell.h"
#include "mem/icm.h"

/* Some types of record must fill the array from its start, and the others from its end. */
enum mthca_db_rec_end {
	MTHCA_DB_RECS_LOW,
	MTHCA_DB_RECS_HIGH,
	MTHCA_DB_REC_ENDS
};

struct mthca_db_recs {
	struct mthca_pool pools[MTHCA_DB_REC_ENDS];	/* count from their own end */
	struct mutex lock;				/* guards the pages and the owners */
	u32 pages_used[MTHCA_DB_REC_ENDS];
	struct mthca_db_rec_page {
		struct mthca_hw_db_rec *recs;
		dma_addr_t dma;
	} pages[MTHCA_DB_REC_PAGES];
};

/**
 * mthca_uar_address() - find a doorbell page
 * @dev: the device
 * @uar: its index
 *
 * Return: its physical address.
 */
phys_addr_t mthca_uar_address(struct mthca_dev *dev, u32 uar)
{
	return pci_resource_start(dev->pdev, MTHCA_BAR_UAR) + ((phys_addr_t)uar << PAGE_SHIFT);
}

/**
 * mthca_uar_init() - map the kernel's doorbell page
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_uar_init(struct mthca_dev *dev)
{
	struct mthca_uar *uar = kzalloc(sizeof(*uar), GFP_KERNEL);

	if (!uar)
		return -ENOMEM;
	raw_spin_lock_init(&uar->lock);
	/* The first page after firmware's may ring for any queue, so nobody gets it. */
	uar->index = dev->limits.uar.reserved + 1;
	dev->doorbells = ioremap(mthca_uar_address(dev, uar->index), PAGE_SIZE);
	if (!dev->doorbells)
		goto free_uar;
	if (mthca_pool_init(&uar->others, uar->index + 1, dev->limits.uar.max))
		goto unmap;
	dev->uar = uar;
	return 0;

unmap:
	iounmap(dev->doorbells);
free_uar:
	kfree(uar);
	return -ENOMEM;
}

/**
 * mthca_uar_cleanup() - unmap the kernel's doorbell page
 * @dev: the device
 */
void mthca_uar_cleanup(struct mthca_dev *dev)
{
	mthca_pool_cleanup(&dev->uar->others);
	iounmap(dev->doorbells);
	kfree(dev->uar);
}

/**
 * mthca_db_rec_page_address() - find a page of doorbell records in ICM
 * @dev: the device
 * @uar: whose records they are
 * @page: which page of them
 *
 * Return: its address in ICM.
 */
u64 mthca_db_rec_page_address(struct mthca_dev *dev, u32 uar, u32 page)
{
	return mthca_table_address(mthca_table(dev, MTHCA_TABLE_UAR_CONTEXT), uar) +
	       page * MTHCA_PAGE_SIZE;
}

static enum mthca_db_rec_end mthca_db_rec_end(u32 type)
{
	if (type == MTHCA_DB_REC_CQ_ARM || type == MTHCA_DB_REC_SQ)
		return MTHCA_DB_RECS_LOW;
	return MTHCA_DB_RECS_HIGH;
}

/* Turns a record's index into its distance from @end, and also the other way round. */
static u32 mthca_db_rec_from_end(enum mthca_db_rec_end end, u32 index)
{
	return end == MTHCA_DB_RECS_LOW ? index : MTHCA_DB_RECS - 1 - index;
}

static int mthca_db_rec_page_install(struct mthca_dev *dev, u32 number)
{
	return mthca_icm_map_page(dev, mthca_db_rec_page_address(dev, dev->uar->index, number),
				  dev->db_recs->pages[number].dma);
}

/* A page serves one end only, and is kept for good: that is at most 256 KiB in all. */
static int mthca_db_recs_add_page(struct mthca_dev *dev, enum mthca_db_rec_end end, u32 number)
{
	struct mthca_db_rec_page *page = &dev->db_recs->pages[number];
	int err;

	if (page->recs)
		return mthca_refuse(dev, -ENOMEM, "no doorbell record is free");

	/* Reclaim may be waiting for storage that needs our lock to reconnect. */
	page->recs = dma_alloc_coherent(&dev->pdev->dev, MTHCA_PAGE_SIZE, &page->dma, GFP_NOIO);
	if (!page->recs)
		return -ENOMEM;

	err = mthca_db_rec_page_install(dev, number);
	if (err) {
		dma_free_coherent(&dev->pdev->dev, MTHCA_PAGE_SIZE, page->recs, page->dma);
		page->recs = NULL;
		return err;
	}
	dev->db_recs->pages_used[end]++;
	return 0;
}

/**
 * mthca_db_rec_alloc() - give a kernel queue a doorbell record, with a count of
 *	0
 * @dev: the device
 * @db_rec: the record
 * @type: what the record is for
 * @queue: the number of the QP, CQ or SRQ
 *
 * In Tavor mode there are no records, and this does nothing.
 *
 * Return: 0 or a negative error.
 */
int mthca_db_rec_alloc(struct mthca_dev *dev, struct mthca_db_rec *db_rec,
		       enum mthca_db_rec_type type, u32 queue)
{
	enum mthca_db_rec_end end = mthca_db_rec_end(type);
	struct mthca_db_recs *recs = dev->db_recs;
	int distance, err;
	u32 page;

	if (!dev->memfree)
		return 0;

	guard(mthca_no_replay)(dev);
	guard(mutex)(&recs->lock);
	distance = mthca_pool_get(&recs->pools[end], false);
	if (distance < 0)
		return distance;
	db_rec->index = mthca_db_rec_from_end(end, distance);
	page = db_rec->index / MTHCA_DB_RECS_PER_PAGE;

	if (distance / MTHCA_DB_RECS_PER_PAGE == recs->pages_used[end]) {
		err = mthca_db_recs_add_page(dev, end, page);
		if (err) {
			mthca_pool_put(&recs->pools[end], distance);
			return err;
		}
	}

	db_rec->hw = recs->pages[page].recs + db_rec->index % MTHCA_DB_RECS_PER_PAGE;
	db_rec->hw->owner = cpu_to_be32(FIELD_PREP(MTHCA_DB_REC_QUEUE, queue) |
					FIELD_PREP(MTHCA_DB_REC_TYPE, type));
	return 0;
}

/**
 * mthca_db_rec_free() - free a doorbell record
 * @dev: the device
 * @db_rec: the record; one that was never allocated, or a process's, is left
 *	alone
 */
void mthca_db_rec_free(struct mthca_dev *dev, struct mthca_db_rec *db_rec)
{
	enum mthca_db_rec_end end;

	if (!db_rec->hw)
		return;
	guard(mutex)(&dev->db_recs->lock);
	end = mthca_db_rec_end(be32_get_bits(db_rec->hw->owner, MTHCA_DB_REC_TYPE));
	*db_rec->hw = (struct mthca_hw_db_rec){};
	db_rec->hw = NULL;
	mthca_pool_put(&dev->db_recs->pools[end], mthca_db_rec_from_end(end, db_rec->index));
}

/**
 * mthca_db_recs_init() - get ready to hand out the kernel's doorbell records
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_db_recs_init(struct mthca_dev *dev)
{
	struct mthca_db_recs *recs = kzalloc(sizeof(*recs), GFP_KERNEL);

	if (!recs)
		return -ENOMEM;
	mutex_init(&recs->lock);
	dev->db_recs = recs;
	for (int end = 0; end < MTHCA_DB_REC_ENDS; end++) {
		if (mthca_pool_init(&recs->pools[end], 0, MTHCA_DB_RECS)) {
			mthca_db_recs_cleanup(dev);
			return -ENOMEM;
		}
	}
	return 0;
}

/**
 * mthca_db_recs_replay() - make the kernel's records as they were when they
 *	were allocated, and give the chip their pages again
 * @dev: the device
 *
 * No queue writes to its record from the halt until it is replayed itself.
 *
 * Return: 0 or a negative error.
 */
int mthca_db_recs_replay(struct mthca_dev *dev)
{
	guard(mutex)(&dev->db_recs->lock);
	for (u32 number = 0; number < MTHCA_DB_REC_PAGES; number++) {
		struct mthca_hw_db_rec *recs = dev->db_recs->pages[number].recs;
		int err;

		if (!recs)
			continue;
		for (u32 i = 0; i < MTHCA_DB_RECS_PER_PAGE; i++) {
			recs[i].counter = 0;
			recs[i].owner &= cpu_to_be32(MTHCA_DB_REC_QUEUE | MTHCA_DB_REC_TYPE);
		}
		err = mthca_db_rec_page_install(dev, number);
		if (err)
			return err;
	}
	return 0;
}

/**
 * mthca_db_recs_cleanup() - take back and free the kernel's pages of doorbell
 *	records
 * @dev: the device
 */
void mthca_db_recs_cleanup(struct mthca_dev *dev)
{
	struct mthca_db_recs *recs = dev->db_recs;

	for (u32 i = 0; i < MTHCA_DB_REC_PAGES; i++) {
		if (!recs->pages[i].recs)
			continue;
		mthca_cmd_unmap_icm(dev, mthca_db_rec_page_address(dev, dev->uar->index, i),
				    MTHCA_PAGE_SIZE);
		dma_free_coherent(&dev->pdev->dev, MTHCA_PAGE_SIZE, recs->pages[i].recs,
				  recs->pages[i].dma);
	}
	for (int end = 0; end < MTHCA_DB_REC_ENDS; end++)
		mthca_pool_cleanup(&recs->pools[end]);
	kfree(recs);
}
