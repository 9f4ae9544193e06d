// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Writing the chip's tables without a command: in ICM on a mem-free card, and
 * in Tavor mode through BAR 4, which firmware settings can hide.
 */

#include "dev.h"

static int mthca_window_map(struct mthca_dev *dev, enum mthca_area_id id,
			    u64 size)
{
	u64 offset = mthca_area(dev, id)->base - dev->fw.ddr_start;
	struct mthca_window *window = &dev->windows[id];

	if (!size || offset + size > pci_resource_len(dev->pdev, MTHCA_BAR_DDR))
		return 0;
	window->base = ioremap(pci_resource_start(dev->pdev, MTHCA_BAR_DDR) +
			       offset, size);
	if (!window->base)
		return -ENOMEM;
	window->size = size;
	return 0;
}

void mthca_windows_down(struct mthca_dev *dev)
{
	for (int id = 0; id < MTHCA_AREAS; id++)
		if (dev->windows[id].base)
			iounmap(dev->windows[id].base);
}

int mthca_windows_up(struct mthca_dev *dev)
{
	const struct mthca_area *mtt = mthca_area(dev, MTHCA_AREA_MTT);
	u64 mtt_size = mtt->size;
	int err;

	/* A 32-bit kernel has too little address space for the whole table. */
	if (!IS_ENABLED(CONFIG_64BIT))
		mtt_size = min(mtt_size, (u64)mtt->entry_size *
					 mthca_params.sizes.fmr_reserved_mtts);

	err = mthca_window_map(dev, MTHCA_AREA_MTT, mtt_size) ?:
	      mthca_window_map(dev, MTHCA_AREA_AV,
			       mthca_area(dev, MTHCA_AREA_AV)->size);
	if (!err && mthca_params.fast_reg)
		err = mthca_window_map(dev, MTHCA_AREA_MPT,
				       mthca_area(dev, MTHCA_AREA_MPT)->size);
	if (err)
		mthca_windows_down(dev);
	return err;
}

/* Can the CPU write the table's first @end bytes? */
bool mthca_area_writable(struct mthca_dev *dev, enum mthca_area_id area,
			 u64 end)
{
	return dev->memfree || end <= dev->windows[area].size;
}

/* The card's memory is known to take stores of 1, 4 and 8 bytes. */
static void mthca_ddr_write(void __iomem *to, const void *from, size_t size)
{
	if (size == 1)
		writeb(*(const u8 *)from, to);
	else if (IS_ENABLED(CONFIG_64BIT) &&
		 IS_ALIGNED((uintptr_t)to | (uintptr_t)from | size, sizeof(u64)))
		__iowrite64_copy(to, from, size / sizeof(u64));
	else
		__iowrite32_copy(to, from, size / sizeof(u32));
}

/**
 * mthca_area_write() - write to entries that the caller holds, in any context
 * @dev: the device
 * @area: the table, for which mthca_area_writable() is true
 * @offset: in bytes from its start
 * @from: what to write
 * @size: one byte, or whole aligned words
 *
 * The chip sees this write before a later one, a doorbell or a command.
 */
void mthca_area_write(struct mthca_dev *dev, enum mthca_area_id area,
		      u64 offset, const void *from, size_t size)
{
	if (!dev->memfree) {
		guard(rcu)();
		if (!mthca_failed(dev))
			mthca_ddr_write(dev->windows[area].base + offset, from,
					size);
		/* The copies are raw stores, which nothing else orders. */
		wmb();
		return;
	}

	while (size) {
		size_t part = min_t(size_t, size,
				    PAGE_SIZE - offset_in_page(offset));

		memcpy(mthca_icm_at(dev, area, offset), from, part);
		offset += part;
		from += part;
		size -= part;
	}
	/* Before the caller's next write, which may make the entry valid */
	dma_wmb();
}
