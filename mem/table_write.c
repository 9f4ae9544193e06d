// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Writing the chip's tables without a command: in ICM on a mem-free card, and
 * in Tavor mode through BAR 4. That BAR is the card's own memory, and a setting
 * in its flash can hide it.
 */

#include "base/epoch.h"
#include "base/params.h"
#include "hw/regs.h"
#include "mem/icm.h"
#include "mem/table_write.h"

/* The part of each table that is mapped through BAR 4 */
struct mthca_table_maps {
	void __iomem *base[MTHCA_TABLES];
	u64 size[MTHCA_TABLES];
	u32 epoch;			/* in which the card's memory was switched on */
};

/* Maps nothing if BAR 4 does not reach that far. */
static int mthca_table_map(struct mthca_dev *dev, enum mthca_table_id id, u64 size)
{
	u64 offset = mthca_table(dev, id)->base - dev->fw.ddr_start;
	struct mthca_table_maps *maps = dev->table_maps;

	if (!size || offset + size > pci_resource_len(dev->pdev, MTHCA_BAR_DDR))
		return 0;
	maps->base[id] = ioremap(pci_resource_start(dev->pdev, MTHCA_BAR_DDR) + offset, size);
	if (!maps->base[id])
		return -ENOMEM;
	maps->size[id] = size;
	return 0;
}

/**
 * mthca_table_maps_init() - map the tables that the CPU writes on a card in
 *	Tavor mode
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_table_maps_init(struct mthca_dev *dev)
{
	const struct mthca_table *mtt = mthca_table(dev, MTHCA_TABLE_MTT);
	u64 mpt_size = mthca_params.fast_reg ? mthca_table(dev, MTHCA_TABLE_MPT)->size : 0;
	u64 mtt_size = mtt->size;

	/* A 32-bit kernel has too little address space for the whole table. */
	if (!IS_ENABLED(CONFIG_64BIT))
		mtt_size = min(mtt_size,
			       (u64)mtt->entry_size * mthca_params.sizes.fmr_reserved_mtts);

	dev->table_maps = kzalloc(sizeof(*dev->table_maps), GFP_KERNEL);
	if (!dev->table_maps)
		return -ENOMEM;
	if (mthca_table_map(dev, MTHCA_TABLE_MTT, mtt_size) ||
	    mthca_table_map(dev, MTHCA_TABLE_AV, mthca_table(dev, MTHCA_TABLE_AV)->size) ||
	    mthca_table_map(dev, MTHCA_TABLE_MPT, mpt_size)) {
		mthca_table_maps_cleanup(dev);
		return -ENOMEM;
	}
	return mthca_table_maps_enable(dev);
}

/**
 * mthca_table_maps_enable() - let writes reach the card's memory, until the
 *	chip fails
 * @dev: the device
 *
 * Return: 0.
 */
int mthca_table_maps_enable(struct mthca_dev *dev)
{
	WRITE_ONCE(dev->table_maps->epoch, dev->epoch);
	return 0;
}

/**
 * mthca_table_maps_cleanup() - unmap the tables
 * @dev: the device
 */
void mthca_table_maps_cleanup(struct mthca_dev *dev)
{
	for (int id = 0; id < MTHCA_TABLES; id++)
		if (dev->table_maps->base[id])
			iounmap(dev->table_maps->base[id]);
	kfree(dev->table_maps);
}

/**
 * mthca_table_writable_size() - tell how much of a table the CPU can write
 * @dev: the device
 * @table_id: the table
 *
 * Return: the number of bytes, counted from the table's start.
 */
u64 mthca_table_writable_size(struct mthca_dev *dev, enum mthca_table_id table_id)
{
	return dev->memfree ? mthca_table(dev, table_id)->size : dev->table_maps->size[table_id];
}

/* The card's memory is known to take stores of 1, 4 and 8 bytes. */
static void mthca_ddr_write(struct mthca_dev *dev, void __iomem *to, const void *from, size_t size)
{
	guard(rcu)();
	if (!mthca_epoch_live(dev, READ_ONCE(dev->table_maps->epoch)))
		return;

	if (size == 1)
		writeb(*(const u8 *)from, to);
	else if (IS_ENABLED(CONFIG_64BIT) &&
		 IS_ALIGNED((uintptr_t)to | (uintptr_t)from | size, sizeof(u64)))
		__iowrite64_copy(to, from, size / sizeof(u64));
	else
		__iowrite32_copy(to, from, size / sizeof(u32));
	/* The copies are raw stores, which nothing else orders. */
	wmb();
}

static void mthca_icm_write(struct mthca_dev *dev, enum mthca_table_id id, u64 offset,
			    const void *from, size_t size)
{
	while (size) {
		size_t part = min_t(size_t, size, PAGE_SIZE - offset_in_page(offset));

		memcpy(mthca_icm_at(dev, id, offset), from, part);
		offset += part;
		from += part;
		size -= part;
	}
	/* The caller's next write may be the one that makes the entry valid. */
	dma_wmb();
}

/**
 * mthca_table_write() - write to entries that the caller holds
 * @dev: the device
 * @table_id: the table
 * @offset: in bytes from the table's start, within mthca_table_writable_size()
 * @from: what to write
 * @size: one byte, or whole aligned words
 *
 * The chip sees this write before any later write, doorbell or command.
 *
 * Context: any.
 */
void mthca_table_write(struct mthca_dev *dev, enum mthca_table_id table_id, u64 offset,
		       const void *from, size_t size)
{
	if (dev->memfree)
		mthca_icm_write(dev, table_id, offset, from, size);
	else
		mthca_ddr_write(dev, dev->table_maps->base[table_id] + offset, from, size);
}
