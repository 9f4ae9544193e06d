// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs of page addresses in the memory translation table (MTT). */

#include "base/fatal.h"
#include "cmd.h"
#include "mem/icm.h"
#include "mem/mtt.h"
#include "mem/resources.h"
#include "mem/table_write.h"

/**
 * mthca_mtt_alloc() - allocate a run
 * @dev: the device
 * @mtt: the run
 * @entries: how many pages it is for; not 0
 * @user: whether it is for a process
 *
 * A run takes only the segments that it needs. Unless this card has shown that
 * it takes any start, the run starts where one of the next power of two could.
 *
 * Return: 0 or a negative error.
 */
int mthca_mtt_alloc(struct mthca_dev *dev, struct mthca_mtt *mtt, u64 entries, bool user)
{
	struct mthca_pool *pool = &dev->res->mtts;
	u8 shift = dev->profile.segment_shift;
	u64 segments = (entries + BIT(shift) - 1) >> shift;
	int first = -ENOMEM, err;

	if (segments <= pool->size) {
		u32 align = dev->proved.unaligned_runs ? 1 : roundup_pow_of_two(segments);

		first = mthca_pool_get_run(pool, user, segments, align);
	}
	if (first < 0)
		return mthca_refuse(dev, first, "no room to translate %llu pages; raise num_mtt or log_mtts_per_seg",
				    entries);

	err = mthca_icm_get(dev, MTHCA_TABLE_MTT, first, segments);
	if (err) {
		mthca_pool_put_run(pool, first, segments);
		return err;
	}
	mtt->first_segment = first;
	mtt->segments = segments;
	return 0;
}

/**
 * mthca_mtt_free() - free a run that no valid key points to
 * @dev: the device
 * @mtt: the run, which may be empty
 */
void mthca_mtt_free(struct mthca_dev *dev, struct mthca_mtt *mtt)
{
	if (!mtt->segments)
		return;
	mthca_icm_put(dev, MTHCA_TABLE_MTT, mtt->first_segment, mtt->segments);
	mthca_pool_put_run(&dev->res->mtts, mtt->first_segment, mtt->segments);
	mtt->segments = 0;
}

/**
 * mthca_mtt_begin() - get ready to fill a run
 * @dev: the device
 * @mtt: the run
 * @entries: how often the caller will call mthca_mtt_add()
 * @writer: the writer
 *
 * Return: 0, after which mthca_mtt_end() must follow; or -ENOMEM.
 */
int mthca_mtt_begin(struct mthca_dev *dev, const struct mthca_mtt *mtt, u64 entries,
		    struct mthca_mtt_writer *writer)
{
	size_t size;

	*writer = (struct mthca_mtt_writer){
		.dev = dev,
		.batch = (void *)writer->small_batch,
		.offset = mthca_mtt_offset(dev, mtt),
		.capacity = min_t(u64, ALIGN(entries, 2), MTHCA_WRITE_MTT_ENTRIES),
	};
	size = struct_size(writer->batch, entries, writer->capacity);
	if (size > sizeof(writer->small_batch))
		writer->batch = kmalloc(size, GFP_KERNEL);
	return writer->batch ? 0 : -ENOMEM;
}

static int mthca_mtt_write_by_command(struct mthca_mtt_writer *writer)
{
	struct mthca_hw_write_mtt *batch = writer->batch;
	struct mthca_dev *dev = writer->dev;
	u32 count = writer->count;

	/* Firmware takes pairs. A segment has an even size, so the run has the room. */
	if (count % 2)
		batch->entries[count++] = 0;
	batch->address = cpu_to_be64(mthca_table(dev, MTHCA_TABLE_MTT)->base + writer->offset);
	batch->reserved = 0;
	return mthca_cmd_write_mtt(dev, batch, count);
}

/**
 * mthca_mtt_flush() - write the addresses that have been collected, for
 *	mthca_mtt_add()
 * @writer: the writer
 */
void mthca_mtt_flush(struct mthca_mtt_writer *writer)
{
	size_t size = writer->count * sizeof(u64);
	struct mthca_dev *dev = writer->dev;

	if (writer->offset + size <= mthca_table_writable_size(dev, MTHCA_TABLE_MTT))
		mthca_table_write(dev, MTHCA_TABLE_MTT, writer->offset, writer->batch->entries,
				  size);
	else if (!writer->error)
		writer->error = mthca_mtt_write_by_command(writer);
	writer->offset += size;
	writer->count = 0;
}

/**
 * mthca_mtt_end() - finish filling a run
 * @writer: the writer
 *
 * Return: 0, or the reason why some entry could not be written.
 */
int mthca_mtt_end(struct mthca_mtt_writer *writer)
{
	if (writer->count)
		mthca_mtt_flush(writer);
	if (writer->batch != (void *)writer->small_batch)
		kfree(writer->batch);
	return writer->error;
}
