// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: mem/ - the memory that the chip reads and writes
 *
 * The chip keeps a context for each QP, CQ and other object, in tables. In
 * Tavor mode the tables lie in memory on the card. A mem-free chip has them in
 * an address space called ICM, which icm.c backs with host memory as objects
 * come and go. table_write.c lets the CPU write to a table in either place.
 *
 * Two of the tables let the chip reach all other host memory. A key selects an
 * entry of the memory protection table (mpt.c), which describes a region and
 * points to a run of entries in the memory translation table (mtt.c). Those are
 * the bus addresses of the region's pages. fast_mr.c rewrites both tables
 * without a command.
 *
 * Queues are regions too: queue_buf.c makes the memory of the kernel's queues,
 * from the blocks of buf.c. doorbell.c has the doorbell pages and records through
 * which the chip hears of new entries in them. resources.c and alloc.c hand out
 * the places in the tables.
 *
 * Everything here is first allocated, and then installed in the chip. After a
 * reset the same memory is installed again, zeroed as firmware expects it.
 */

#include "base/epoch.h"
#include "cmd.h"
#include "hw/regs.h"
#include "hw/setup.h"
#include "mem/buf.h"
#include "mem/icm.h"

#define MTHCA_CHUNK_SIZE	SZ_256K

/* Firmware's own areas are rounded up to this, so that their blocks can be large. */
#define MTHCA_AREA_ALIGN	SZ_64K
#define MTHCA_MAX_AREA_PAGES	(SZ_256M / MTHCA_PAGE_SIZE)

/* A piece of a table, which has memory while some object has an entry in it */
struct mthca_icm_chunk {
	struct mthca_buf buf;
	u32 users;
};

struct mthca_icm_table {
	struct mutex lock;		/* guards the chunks and @idle */
	struct mthca_icm_chunk **chunks;
	u32 chunk_count;
	u32 firmware_chunks;		/* the first ones, which must precede INIT_HCA */
	u8 chunk_shift;
	int idle;			/* a chunk without users that is still mapped, or -1 */
};

struct mthca_icm {
	struct mthca_buf firmware_area;
	struct mthca_buf aux_area;	/* firmware's own page tables for ICM */
	u64 aux_pages;
	struct mthca_icm_table tables[MTHCA_ICM_TABLES];
};

typedef int mthca_map_cmd(struct mthca_dev *dev, const struct mthca_hw_block *blocks, u32 count);

/*
 * Gives the chip the first @size bytes of @buf, by as many commands as that
 * takes. If one fails, the chip has *@mapped bytes all the same.
 */
static int mthca_map_buf(struct mthca_dev *dev, mthca_map_cmd *map, const struct mthca_buf *buf,
			 size_t size, u64 icm_address, size_t *mapped)
{
	struct mthca_hw_block *blocks;
	size_t offset = 0;
	int err = 0;

	*mapped = 0;
	blocks = kcalloc(MTHCA_MAX_BLOCKS_PER_MAP, sizeof(*blocks), GFP_NOIO);
	if (!blocks)
		return -ENOMEM;

	while (!err && offset < size) {
		u32 count;

		for (count = 0; count < MTHCA_MAX_BLOCKS_PER_MAP && offset < size; count++) {
			u8 shift = min_t(u8, buf->block_shift, ilog2(size - offset));

			if (map == mthca_cmd_map_icm)
				blocks[count].icm_address = cpu_to_be64(icm_address + offset);
			blocks[count].dma_and_order = cpu_to_be64(mthca_buf_dma(buf, offset) |
								  (shift - MTHCA_PAGE_SHIFT));
			offset += BIT(shift);
		}
		err = map(dev, blocks, count);
		if (!err)
			*mapped = offset;
	}
	kfree(blocks);
	return err;
}

static int mthca_area_alloc(struct mthca_dev *dev, struct mthca_buf *buf, u64 pages)
{
	if (!pages || pages > MTHCA_MAX_AREA_PAGES) {
		mthca_err(dev, "Firmware asks for %llu pages, outside 1 to %lu; its flash image may be damaged\n",
			  pages, MTHCA_MAX_AREA_PAGES);
		return -EPROTO;
	}
	return mthca_buf_alloc(&dev->pdev->dev, buf,
			       ALIGN(pages * MTHCA_PAGE_SIZE, MTHCA_AREA_ALIGN), MTHCA_MAX_BLOCK,
			       GFP_KERNEL);
}

static int mthca_area_install(struct mthca_dev *dev, const struct mthca_buf *buf, u64 pages,
			      mthca_map_cmd *map, void (*unmap)(struct mthca_dev *dev))
{
	size_t mapped;
	int err = mthca_map_buf(dev, map, buf, PAGE_ALIGN(pages * MTHCA_PAGE_SIZE), 0, &mapped);

	if (err && mapped)
		unmap(dev);
	return err;
}

static int mthca_firmware_area_install(struct mthca_dev *dev, struct mthca_icm *icm)
{
	return mthca_area_install(dev, &icm->firmware_area, dev->fw.pages, mthca_cmd_map_fa,
				  mthca_cmd_unmap_fa);
}

/**
 * mthca_firmware_area_init() - give mem-free firmware the memory that it runs
 *	in
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_firmware_area_init(struct mthca_dev *dev)
{
	struct mthca_icm *icm = kzalloc(sizeof(*icm), GFP_KERNEL);
	int err;

	if (!icm)
		return -ENOMEM;
	err = mthca_area_alloc(dev, &icm->firmware_area, dev->fw.pages);
	if (err)
		goto free_icm;
	err = mthca_firmware_area_install(dev, icm);
	if (err)
		goto free_area;
	dev->icm = icm;
	return 0;

free_area:
	mthca_buf_free(&dev->pdev->dev, &icm->firmware_area);
free_icm:
	kfree(icm);
	return err;
}

/**
 * mthca_firmware_area_replay() - give firmware that memory again
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_firmware_area_replay(struct mthca_dev *dev)
{
	mthca_buf_zero(&dev->icm->firmware_area);
	return mthca_firmware_area_install(dev, dev->icm);
}

/**
 * mthca_firmware_area_cleanup() - stop mem-free firmware, and free its memory
 * @dev: the device
 */
void mthca_firmware_area_cleanup(struct mthca_dev *dev)
{
	mthca_cmd_unmap_fa(dev);
	mthca_buf_free(&dev->pdev->dev, &dev->icm->firmware_area);
	kfree(dev->icm);
}

/**
 * mthca_icm_map_page() - put one of the chip's 4 KiB pages, which the caller
 *	owns, into ICM
 * @dev: the device
 * @icm_address: where it goes
 * @dma: its bus address
 *
 * Return: 0 or a negative error.
 */
int mthca_icm_map_page(struct mthca_dev *dev, u64 icm_address, dma_addr_t dma)
{
	struct mthca_hw_block page = {
		.icm_address = cpu_to_be64(icm_address),
		.dma_and_order = cpu_to_be64(dma),
	};

	return mthca_cmd_map_icm(dev, &page, 1);
}

static u64 mthca_chunk_address(struct mthca_dev *dev, enum mthca_table_id id, u32 index)
{
	return mthca_table(dev, id)->base + ((u64)index << dev->icm->tables[id].chunk_shift);
}

/* Reclaim may be waiting for storage that needs the table's lock to reconnect. */
static int mthca_chunk_alloc(struct mthca_dev *dev, struct mthca_icm_table *table, u32 index)
{
	struct mthca_icm_chunk *chunk = kzalloc(sizeof(*chunk), GFP_NOIO);

	if (!chunk)
		return -ENOMEM;
	if (mthca_buf_alloc(&dev->pdev->dev, &chunk->buf, BIT(table->chunk_shift),
			    MTHCA_MAX_BLOCK, GFP_NOIO)) {
		kfree(chunk);
		return -ENOMEM;
	}
	table->chunks[index] = chunk;
	return 0;
}

static void mthca_chunk_free(struct mthca_dev *dev, struct mthca_icm_table *table, u32 index)
{
	mthca_buf_free(&dev->pdev->dev, &table->chunks[index]->buf);
	kfree(table->chunks[index]);
	table->chunks[index] = NULL;
}

static int mthca_chunk_install(struct mthca_dev *dev, enum mthca_table_id id, u32 index)
{
	struct mthca_icm_table *table = &dev->icm->tables[id];
	u64 address = mthca_chunk_address(dev, id, index);
	size_t mapped;
	int err;

	err = mthca_map_buf(dev, mthca_cmd_map_icm, &table->chunks[index]->buf,
			    BIT(table->chunk_shift), address, &mapped);
	if (err && mapped)
		mthca_cmd_unmap_icm(dev, address, mapped);
	return err;
}

static void mthca_chunk_destroy(struct mthca_dev *dev, enum mthca_table_id id, u32 index)
{
	struct mthca_icm_table *table = &dev->icm->tables[id];

	mthca_cmd_unmap_icm(dev, mthca_chunk_address(dev, id, index), BIT(table->chunk_shift));
	mthca_chunk_free(dev, table, index);
}

static int mthca_chunk_get(struct mthca_dev *dev, enum mthca_table_id id, u32 index)
{
	struct mthca_icm_table *table = &dev->icm->tables[id];
	int err;

	if (!table->chunks[index]) {
		err = mthca_chunk_alloc(dev, table, index);
		if (err)
			return err;
		err = mthca_chunk_install(dev, id, index);
		if (err) {
			mthca_chunk_free(dev, table, index);
			return err;
		}
	}
	if (table->idle == index)
		table->idle = -1;
	table->chunks[index]->users++;
	return 0;
}

/*
 * The lowest chunk without users stays mapped, since it will be wanted next.
 * Otherwise one object that comes and goes would cost two commands each time.
 */
static void mthca_chunk_put(struct mthca_dev *dev, enum mthca_table_id id, u32 index)
{
	struct mthca_icm_table *table = &dev->icm->tables[id];
	int other = table->idle;

	if (--table->chunks[index]->users)
		return;
	if (other < 0) {
		table->idle = index;
		return;
	}
	table->idle = min_t(u32, other, index);
	mthca_chunk_destroy(dev, id, max_t(u32, other, index));
}

/* Finds the first and the last chunk that some entries of a table lie in. */
static void mthca_chunks_of(struct mthca_dev *dev, enum mthca_table_id id, u32 first, u32 count,
			    u32 *first_chunk, u32 *last_chunk)
{
	u64 entry_size = mthca_table(dev, id)->entry_size;
	u8 shift = dev->icm->tables[id].chunk_shift;

	*first_chunk = first * entry_size >> shift;
	*last_chunk = ((first + count) * entry_size - 1) >> shift;
}

/**
 * mthca_icm_get() - have memory behind some entries of a table, until
 *	mthca_icm_put()
 * @dev: the device
 * @table_id: the table
 * @first: the first entry
 * @count: how many
 *
 * In Tavor mode there always is, and this does nothing.
 *
 * Return: 0 or a negative error.
 */
int mthca_icm_get(struct mthca_dev *dev, enum mthca_table_id table_id, u32 first, u32 count)
{
	u32 from, to;

	if (!dev->memfree || !count)
		return 0;
	mthca_chunks_of(dev, table_id, first, count, &from, &to);

	guard(mthca_no_replay)(dev);
	guard(mutex)(&dev->icm->tables[table_id].lock);
	for (u32 index = from; index <= to; index++) {
		int err = mthca_chunk_get(dev, table_id, index);

		if (err) {
			while (index-- > from)
				mthca_chunk_put(dev, table_id, index);
			return err;
		}
	}
	return 0;
}

/**
 * mthca_icm_put() - undo mthca_icm_get()
 * @dev: the device
 * @table_id: the table
 * @first: the first entry
 * @count: how many
 */
void mthca_icm_put(struct mthca_dev *dev, enum mthca_table_id table_id, u32 first, u32 count)
{
	u32 from, to;

	if (!dev->memfree || !count)
		return;
	mthca_chunks_of(dev, table_id, first, count, &from, &to);

	guard(mthca_no_replay)(dev);
	guard(mutex)(&dev->icm->tables[table_id].lock);
	for (u32 index = from; index <= to; index++)
		mthca_chunk_put(dev, table_id, index);
}

/**
 * mthca_icm_at() - find a byte of a table in host memory
 * @dev: the device
 * @table_id: the table
 * @offset: from the table's start, within an entry that the caller holds
 *
 * Context: any.
 *
 * Return: its address, which is good up to the end of its page.
 */
void *mthca_icm_at(struct mthca_dev *dev, enum mthca_table_id table_id, u64 offset)
{
	const struct mthca_icm_table *table = &dev->icm->tables[table_id];

	return mthca_buf_at(&table->chunks[offset >> table->chunk_shift]->buf,
			    offset & (BIT(table->chunk_shift) - 1));
}

/* Firmware needs its own entries from the start, and all of the EQ and multicast tables. */
static int mthca_icm_table_init(struct mthca_dev *dev, enum mthca_table_id id)
{
	bool whole = id == MTHCA_TABLE_EQ || id == MTHCA_TABLE_MGM;
	const struct mthca_table *layout = mthca_table(dev, id);
	struct mthca_icm_table *table = &dev->icm->tables[id];
	u32 needed = whole ? layout->count : layout->reserved;

	mutex_init(&table->lock);
	table->idle = -1;
	table->chunk_shift = ilog2(min_t(u64, layout->size, MTHCA_CHUNK_SIZE));
	table->chunks = kvcalloc(layout->size >> table->chunk_shift, sizeof(*table->chunks),
				 GFP_KERNEL);
	if (!table->chunks)
		return -ENOMEM;
	table->chunk_count = layout->size >> table->chunk_shift;
	table->firmware_chunks = DIV_ROUND_UP_ULL((u64)needed * layout->entry_size,
						  BIT(table->chunk_shift));
	return mthca_icm_get(dev, id, 0, needed);
}

static int mthca_aux_area_install(struct mthca_dev *dev)
{
	return mthca_area_install(dev, &dev->icm->aux_area, dev->icm->aux_pages,
				  mthca_cmd_map_icm_aux, mthca_cmd_unmap_icm_aux);
}

/**
 * mthca_icm_init() - set ICM up for the tables of the profile
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_icm_init(struct mthca_dev *dev)
{
	struct mthca_buf *aux = &dev->icm->aux_area;
	int err;

	err = mthca_cmd_set_icm_size(dev, dev->profile.size, &dev->icm->aux_pages);
	if (err)
		return err;
	err = mthca_area_alloc(dev, aux, dev->icm->aux_pages);
	if (err)
		return err;
	err = mthca_aux_area_install(dev);
	if (err) {
		mthca_buf_free(&dev->pdev->dev, aux);
		return err;
	}

	for (int id = 0; !err && id < MTHCA_ICM_TABLES; id++)
		err = mthca_icm_table_init(dev, id);
	if (err)
		mthca_icm_cleanup(dev);
	return err;
}

/* Installs either firmware's own chunks of all tables, or the others. */
static int mthca_chunks_replay(struct mthca_dev *dev, bool firmwares)
{
	for (int id = 0; id < MTHCA_ICM_TABLES; id++) {
		struct mthca_icm_table *table = &dev->icm->tables[id];

		for (u32 index = 0; index < table->chunk_count; index++) {
			int err;

			if (!table->chunks[index] || (index < table->firmware_chunks) != firmwares)
				continue;
			mthca_buf_zero(&table->chunks[index]->buf);
			err = mthca_chunk_install(dev, id, index);
			if (err)
				return err;
		}
	}
	return 0;
}

/**
 * mthca_icm_replay() - set ICM up again, as far as mthca_icm_init() does
 * @dev: the device
 *
 * Return: 0, -ESTALE if firmware now needs other memory, or another negative error.
 */
int mthca_icm_replay(struct mthca_dev *dev)
{
	u64 aux_pages;
	int err = mthca_cmd_set_icm_size(dev, dev->profile.size, &aux_pages);

	if (err)
		return err;
	if (aux_pages != dev->icm->aux_pages)
		return -ESTALE;
	mthca_buf_zero(&dev->icm->aux_area);
	return mthca_aux_area_install(dev) ?: mthca_chunks_replay(dev, true);
}

/**
 * mthca_icm_replay_objects() - put the memory that objects have added since
 *	back into ICM
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_icm_replay_objects(struct mthca_dev *dev)
{
	return mthca_chunks_replay(dev, false);
}

/**
 * mthca_icm_cleanup() - take back and free all memory behind the tables
 * @dev: the device
 */
void mthca_icm_cleanup(struct mthca_dev *dev)
{
	for (int id = 0; id < MTHCA_ICM_TABLES; id++) {
		struct mthca_icm_table *table = &dev->icm->tables[id];

		for (u32 index = 0; index < table->chunk_count; index++)
			if (table->chunks[index])
				mthca_chunk_destroy(dev, id, index);
		kvfree(table->chunks);
	}
	mthca_cmd_unmap_icm_aux(dev);
	mthca_buf_free(&dev->pdev->dev, &dev->icm->aux_area);
}
