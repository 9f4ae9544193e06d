// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory for a kernel queue, which the chip sees at address 0 under a key. */

#include "dev.h"

static int mthca_ring_register(struct mthca_dev *dev, struct mthca_ring *ring,
			       const struct mthca_region *region)
{
	struct mthca_mtt *mtt = &ring->mkey.mtt;
	struct mthca_mtt_writer writer;
	u32 pages = DIV_ROUND_UP(region->length, PAGE_SIZE);
	int err = mthca_mtt_begin(dev, mtt, pages, false, &writer);

	if (err)
		return err;
	for (size_t page = 0; page < pages; page++)
		mthca_mtt_add(&writer, mthca_buf_dma(&ring->buf, page * PAGE_SIZE));
	return mthca_mtt_end(mtt, &writer) ?:
	       mthca_mkey_create(dev, &ring->mkey, region);
}

/* The memory is zeroed. */
int mthca_ring_create(struct mthca_dev *dev, struct mthca_ring *ring,
		      size_t size, u32 pd, u32 access)
{
	struct mthca_region region = {
		.length = size ?: 1,
		.pd = pd,
		.access = access,
		.page_shift = PAGE_SHIFT,
	};
	int err;

	err = mthca_buf_alloc(&dev->pdev->dev, &ring->buf, region.length,
			      MTHCA_MAX_BLOCK, GFP_KERNEL);
	if (err)
		return err;

	err = mthca_ring_register(dev, ring, &region);
	if (err)
		mthca_buf_free(&dev->pdev->dev, &ring->buf);
	return err;
}

/* Gives every slot of an EQ's or a CQ's ring to the chip. */
void mthca_ring_clear_entries(struct mthca_ring *ring, u32 slots)
{
	for (u32 first = 0; first < slots; first += PAGE_SIZE / MTHCA_ENTRY_SIZE) {
		struct mthca_hw_eqe *page =
			mthca_buf_at(&ring->buf, first * MTHCA_ENTRY_SIZE);
		u32 count = min_t(u32, slots, PAGE_SIZE / MTHCA_ENTRY_SIZE);

		for (u32 i = 0; i < count; i++)
			page[i].owner = MTHCA_ENTRY_CHIP_OWNED;
	}
}

/* A ring of empty EQEs or CQEs */
int mthca_ring_create_entries(struct mthca_dev *dev, struct mthca_ring *ring,
			      u32 slots)
{
	int err = mthca_ring_create(dev, ring, slots * MTHCA_ENTRY_SIZE,
				    dev->pd, IB_ACCESS_LOCAL_WRITE);

	if (!err)
		mthca_ring_clear_entries(ring, slots);
	return err;
}

/* Also takes a zeroed ring that was never created. */
void mthca_ring_destroy(struct mthca_dev *dev, struct mthca_ring *ring)
{
	if (!ring->buf.block_count)
		return;
	mthca_mkey_destroy(dev, &ring->mkey);
	mthca_buf_free(&dev->pdev->dev, &ring->buf);
}
