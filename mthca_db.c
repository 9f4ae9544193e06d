// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The kernel's doorbell page, and the doorbell records that belong to it. */

#include <linux/dma-mapping.h>

#include "dev.h"

phys_addr_t mthca_uar_address(struct mthca_dev *dev, u32 uar)
{
	return pci_resource_start(dev->pdev, MTHCA_BAR_UAR) +
	       ((phys_addr_t)uar << PAGE_SHIFT);
}

int mthca_uar_up(struct mthca_dev *dev)
{
	struct mthca_uar *uar = &dev->uar;

	/* The first page past firmware's is privileged, and best left alone. */
	uar->index = dev->limits.uar.reserved + 1;
	raw_spin_lock_init(&uar->lock);
	uar->page = ioremap(mthca_uar_address(dev, uar->index), PAGE_SIZE);
	if (!uar->page)
		return -ENOMEM;

	if (mthca_pool_init(&dev->uars, uar->index + 1, dev->limits.uar.max)) {
		iounmap(uar->page);
		return -ENOMEM;
	}
	return 0;
}

void mthca_uar_down(struct mthca_dev *dev)
{
	mthca_pool_destroy(&dev->uars);
	iounmap(dev->uar.page);
}

u64 mthca_record_page_address(struct mthca_dev *dev, u32 uar, u32 page)
{
	return mthca_area_address(mthca_area(dev, MTHCA_AREA_UAR_CONTEXT), uar) +
	       page * MTHCA_PAGE_SIZE;
}

static enum mthca_record_group mthca_record_group(u32 type)
{
	return type == MTHCA_RECORD_CQ_ARM || type == MTHCA_RECORD_SQ ?
	       MTHCA_RECORDS_LOW : MTHCA_RECORDS_HIGH;
}

/* Converts between a record's index and its place in its group, both ways. */
static u32 mthca_record_mirror(enum mthca_record_group group, u32 position)
{
	return group == MTHCA_RECORDS_LOW ? position :
					    MTHCA_RECORDS - 1 - position;
}

/* Groups never share a page, and keep theirs: at most 256 KiB in all. */
static int mthca_records_grow(struct mthca_dev *dev,
			      enum mthca_record_group group, u32 number)
{
	struct mthca_record_page *page = &dev->records.pages[number];
	int err;

	if (page->records)
		return mthca_refuse(dev, -ENOMEM, "no doorbell record is free");

	/* Whoever waits for the lock may be serving reclaim. */
	page->records = dma_alloc_coherent(&dev->pdev->dev, MTHCA_PAGE_SIZE,
					   &page->dma, GFP_NOIO);
	if (!page->records)
		return -ENOMEM;

	err = mthca_icm_map_page(dev, mthca_record_page_address(dev,
								dev->uar.index,
								number),
				 page->dma);
	if (err) {
		dma_free_coherent(&dev->pdev->dev, MTHCA_PAGE_SIZE,
				  page->records, page->dma);
		page->records = NULL;
		return err;
	}
	dev->records.pages_used[group]++;
	return 0;
}

/* Gives @queue a record with a count of 0. In Tavor mode it needs none. */
int mthca_record_alloc(struct mthca_dev *dev, struct mthca_record *record,
		       enum mthca_record_type type, u32 queue)
{
	enum mthca_record_group group = mthca_record_group(type);
	struct mthca_records *records = &dev->records;
	int position, err;
	u32 page;

	if (!dev->memfree)
		return 0;

	guard(mutex)(&records->lock);
	position = mthca_pool_get(&records->pools[group]);
	if (position < 0)
		return position;
	record->index = mthca_record_mirror(group, position);
	page = record->index / MTHCA_RECORDS_PER_PAGE;

	if (position / MTHCA_RECORDS_PER_PAGE == records->pages_used[group]) {
		err = mthca_records_grow(dev, group, page);
		if (err) {
			mthca_pool_put(&records->pools[group], position);
			return err;
		}
	}

	record->hw = records->pages[page].records +
		     record->index % MTHCA_RECORDS_PER_PAGE;
	record->hw->owner = cpu_to_be32(FIELD_PREP(MTHCA_RECORD_QUEUE, queue) |
					FIELD_PREP(MTHCA_RECORD_TYPE, type));
	return 0;
}

/* Also takes a record that was never allocated, or is a process's. */
void mthca_record_free(struct mthca_dev *dev, struct mthca_record *record)
{
	enum mthca_record_group group;

	if (!record->hw)
		return;
	group = mthca_record_group(be32_get_bits(record->hw->owner,
						 MTHCA_RECORD_TYPE));
	*record->hw = (struct mthca_hw_record){};
	record->hw = NULL;
	mthca_pool_put(&dev->records.pools[group],
		       mthca_record_mirror(group, record->index));
}

void mthca_records_down(struct mthca_dev *dev)
{
	struct mthca_records *records = &dev->records;

	for (u32 i = 0; i < MTHCA_RECORD_PAGES; i++) {
		if (!records->pages[i].records)
			continue;
		mthca_icm_unmap(dev,
				mthca_record_page_address(dev, dev->uar.index, i),
				MTHCA_PAGE_SIZE);
		dma_free_coherent(&dev->pdev->dev, MTHCA_PAGE_SIZE,
				  records->pages[i].records,
				  records->pages[i].dma);
	}
	for (int group = 0; group < MTHCA_RECORD_GROUPS; group++)
		mthca_pool_destroy(&records->pools[group]);
}

int mthca_records_up(struct mthca_dev *dev)
{
	struct mthca_records *records = &dev->records;

	mutex_init(&records->lock);
	for (int group = 0; group < MTHCA_RECORD_GROUPS; group++) {
		if (mthca_pool_init(&records->pools[group], 0, MTHCA_RECORDS)) {
			mthca_records_down(dev);
			return -ENOMEM;
		}
	}
	return 0;
}
