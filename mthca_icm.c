// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * ICM is the address space in which a mem-free chip keeps its tables. We back
 * it with host memory in chunks, each while some object has an entry in it.
 */

#include "dev.h"
#include "hw/setup.h"

#define MTHCA_CHUNK_SIZE	SZ_256K
/* Memory for firmware's own areas is rounded up to this, for blocks of useful size. */
#define MTHCA_LOAN_ALIGN	SZ_64K
#define MTHCA_MAX_LOAN		SZ_256M

/* Describes the block at @offset, or as much of it as lies below @size. Returns its size. */
static size_t mthca_describe_block(const struct mthca_buf *buf, size_t offset,
				   size_t size, struct mthca_hw_block *block)
{
	u8 shift = min_t(u8, buf->block_shift, ilog2(size - offset));

	block->dma_and_order = cpu_to_be64(mthca_buf_dma(buf, offset) |
					   (shift - MTHCA_PAGE_SHIFT));
	return BIT(shift);
}

/* Gives the chip @size bytes. On failure, it has *@mapped of them all the same. */
static int mthca_map_blocks(struct mthca_dev *dev, enum mthca_opcode opcode,
			    const struct mthca_buf *buf, size_t size, u64 address,
			    size_t *mapped)
{
	struct mthca_cmd cmd = { .opcode = opcode };
	struct mthca_hw_block *list;
	size_t offset = 0;
	int err = 0;

	*mapped = 0;
	list = kcalloc(MTHCA_MAX_BLOCKS_PER_MAP, sizeof(*list), GFP_NOIO);
	if (!list)
		return -ENOMEM;

	while (!err && offset < size) {
		u32 count = 0;

		for (; count < MTHCA_MAX_BLOCKS_PER_MAP && offset < size; count++) {
			if (opcode == MTHCA_CMD_MAP_ICM)
				list[count].icm_address = cpu_to_be64(address + offset);
			offset += mthca_describe_block(buf, offset, size, &list[count]);
		}
		cmd.modifier = count;
		cmd.in = list;
		cmd.in_size = count * sizeof(*list);
		err = mthca_cmd_run(dev, &cmd);
		if (!err)
			*mapped = offset;
	}
	kfree(list);
	return err;
}

void mthca_icm_recall(struct mthca_dev *dev, struct mthca_buf *buf,
		      enum mthca_opcode unmap)
{
	mthca_cmd_release(dev, &(struct mthca_cmd){ .opcode = unmap });
	mthca_buf_free(&dev->pdev->dev, buf);
}

/* Gives firmware the @pages that it has asked for its own use. */
int mthca_icm_lend(struct mthca_dev *dev, struct mthca_buf *buf, u64 pages,
		   enum mthca_opcode map, enum mthca_opcode unmap)
{
	size_t mapped;
	int err;

	if (!pages || pages > MTHCA_MAX_LOAN / MTHCA_PAGE_SIZE) {
		mthca_err(dev, "Firmware asks for %llu pages, outside 1 to %lu; its flash image may be damaged\n",
			  pages, MTHCA_MAX_LOAN / MTHCA_PAGE_SIZE);
		return -EPROTO;
	}

	err = mthca_buf_alloc(&dev->pdev->dev, buf,
			      ALIGN(pages * MTHCA_PAGE_SIZE, MTHCA_LOAN_ALIGN),
			      MTHCA_MAX_BLOCK, GFP_KERNEL);
	if (err)
		return err;

	err = mthca_map_blocks(dev, map, buf, PAGE_ALIGN(pages * MTHCA_PAGE_SIZE), 0,
			       &mapped);
	if (err && mapped)
		mthca_icm_recall(dev, buf, unmap);
	else if (err)
		mthca_buf_free(&dev->pdev->dev, buf);
	return err;
}

int mthca_icm_map_page(struct mthca_dev *dev, u64 address, dma_addr_t dma)
{
	struct mthca_hw_block page = {
		.icm_address = cpu_to_be64(address),
		.dma_and_order = cpu_to_be64(dma),
	};

	return mthca_run(dev, MAP_ICM, .modifier = 1, MTHCA_IN(&page));
}

void mthca_icm_unmap(struct mthca_dev *dev, u64 address, size_t size)
{
	mthca_release(dev, UNMAP_ICM, .value = address,
		      .modifier = size >> MTHCA_PAGE_SHIFT);
}

static u64 mthca_chunk_address(struct mthca_dev *dev, enum mthca_area_id area,
			       u32 index)
{
	return mthca_area(dev, area)->base +
	       ((u64)index << dev->icm.tables[area].chunk_shift);
}

/* Unmaps the first @mapped bytes of a chunk, and frees all of it. */
static void mthca_chunk_free(struct mthca_dev *dev, enum mthca_area_id area,
			     u32 index, size_t mapped)
{
	struct mthca_icm_chunk **chunk = &dev->icm.tables[area].chunks[index];

	if (mapped)
		mthca_icm_unmap(dev, mthca_chunk_address(dev, area, index),
				mapped);
	mthca_buf_free(&dev->pdev->dev, &(*chunk)->buf);
	kfree(*chunk);
	*chunk = NULL;
}

/* No I/O to get memory: whoever waits for the lock may be serving reclaim. */
static int mthca_chunk_get(struct mthca_dev *dev, enum mthca_area_id area,
			   u32 index)
{
	struct mthca_icm_table *table = &dev->icm.tables[area];
	struct mthca_icm_chunk *chunk = table->chunks[index];
	size_t mapped = 0;
	int err;

	if (!chunk) {
		chunk = kzalloc(sizeof(*chunk), GFP_NOIO);
		if (!chunk)
			return -ENOMEM;
		table->chunks[index] = chunk;

		err = mthca_buf_alloc(&dev->pdev->dev, &chunk->buf,
				      BIT(table->chunk_shift), MTHCA_MAX_BLOCK,
				      GFP_NOIO) ?:
		      mthca_map_blocks(dev, MTHCA_CMD_MAP_ICM, &chunk->buf,
				       BIT(table->chunk_shift),
				       mthca_chunk_address(dev, area, index),
				       &mapped);
		if (err) {
			mthca_chunk_free(dev, area, index, mapped);
			return err;
		}
	}

	if (table->idle == index)
		table->idle = -1;
	chunk->users++;
	return 0;
}

/* The lowest unused chunk stays: it is the one that will be wanted next. */
static void mthca_chunk_put(struct mthca_dev *dev, enum mthca_area_id area,
			    u32 index)
{
	struct mthca_icm_table *table = &dev->icm.tables[area];
	int other = table->idle;

	if (--table->chunks[index]->users)
		return;
	if (other < 0) {
		table->idle = index;
		return;
	}
	table->idle = min_t(u32, other, index);
	mthca_chunk_free(dev, area, max_t(u32, other, index),
			 BIT(table->chunk_shift));
}

/* The chunk that holds the byte @before entry number @entry */
static u32 mthca_chunk_of(struct mthca_dev *dev, enum mthca_area_id area,
			  u32 entry, u32 before)
{
	return ((u64)entry * mthca_area(dev, area)->entry_size - before) >>
	       dev->icm.tables[area].chunk_shift;
}

/* Has memory behind @count entries of a table until mthca_icm_put(). */
int mthca_icm_get(struct mthca_dev *dev, enum mthca_area_id area, u32 first,
		  u32 count)
{
	u32 from, to;

	if (!dev->memfree || !count)
		return 0;
	from = mthca_chunk_of(dev, area, first, 0);
	to = mthca_chunk_of(dev, area, first + count, 1);

	guard(mutex)(&dev->icm.tables[area].lock);
	for (u32 index = from; index <= to; index++) {
		int err = mthca_chunk_get(dev, area, index);

		if (err) {
			while (index-- > from)
				mthca_chunk_put(dev, area, index);
			return err;
		}
	}
	return 0;
}

void mthca_icm_put(struct mthca_dev *dev, enum mthca_area_id area, u32 first,
		   u32 count)
{
	u32 from, to;

	if (!dev->memfree || !count)
		return;
	from = mthca_chunk_of(dev, area, first, 0);
	to = mthca_chunk_of(dev, area, first + count, 1);

	guard(mutex)(&dev->icm.tables[area].lock);
	for (u32 index = from; index <= to; index++)
		mthca_chunk_put(dev, area, index);
}

/* The byte at @offset, in an entry that the caller holds. Never sleeps. */
void *mthca_icm_at(struct mthca_dev *dev, enum mthca_area_id area, u64 offset)
{
	const struct mthca_icm_table *table = &dev->icm.tables[area];

	return mthca_buf_at(&table->chunks[offset >> table->chunk_shift]->buf,
			    offset & (BIT(table->chunk_shift) - 1));
}

/* Maps, for good, what firmware needs from the start. */
static int mthca_icm_table_up(struct mthca_dev *dev, enum mthca_area_id id)
{
	bool whole = id == MTHCA_AREA_EQ || id == MTHCA_AREA_GROUP;
	struct mthca_icm_table *table = &dev->icm.tables[id];
	const struct mthca_area *area = mthca_area(dev, id);

	mutex_init(&table->lock);
	table->idle = -1;
	table->chunk_shift = ilog2(min_t(u64, area->size, MTHCA_CHUNK_SIZE));
	table->chunks = kvcalloc(area->size >> table->chunk_shift,
				 sizeof(*table->chunks), GFP_KERNEL);
	if (!table->chunks)
		return -ENOMEM;
	table->chunk_count = area->size >> table->chunk_shift;

	return mthca_icm_get(dev, id, 0, whole ? area->count : area->reserved);
}

void mthca_icm_down(struct mthca_dev *dev)
{
	for (int id = 0; id < MTHCA_BACKED_AREAS; id++) {
		struct mthca_icm_table *table = &dev->icm.tables[id];

		for (u32 i = 0; i < table->chunk_count; i++)
			if (table->chunks[i])
				mthca_chunk_free(dev, id, i,
						 BIT(table->chunk_shift));
		kvfree(table->chunks);
	}
	mthca_icm_recall(dev, &dev->icm.auxiliary, MTHCA_CMD_UNMAP_ICM_AUX);
}

int mthca_icm_up(struct mthca_dev *dev)
{
	struct mthca_cmd size = {
		.opcode = MTHCA_CMD_SET_ICM_SIZE,
		.value = dev->layout.size,
	};
	int err;

	err = mthca_cmd_run(dev, &size) ?:
	      mthca_icm_lend(dev, &dev->icm.auxiliary, size.result,
			     MTHCA_CMD_MAP_ICM_AUX, MTHCA_CMD_UNMAP_ICM_AUX);
	if (err)
		return err;

	for (int id = 0; !err && id < MTHCA_BACKED_AREAS; id++)
		err = mthca_icm_table_up(dev, id);
	if (err)
		mthca_icm_down(dev);
	return err;
}
