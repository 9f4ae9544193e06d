// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs of page addresses in the memory translation table. */

#include "dev.h"

/*
 * A run takes only the segments that it needs. Unless this card has shown that
 * it takes any, the run starts where one of the next power of two could.
 */
int mthca_mtt_alloc(struct mthca_dev *dev, struct mthca_mtt *mtt, u64 entries,
		    bool user)
{
	u8 shift = dev->layout.segment_shift;
	u64 segments = (entries + BIT(shift) - 1) >> shift;
	int first = -ENOMEM, err;

	if (segments <= dev->mtts.size)
		first = mthca_pool_take(&dev->mtts, user, segments,
					dev->proved.unaligned_runs ?
					1 : roundup_pow_of_two(segments));
	if (first < 0)
		return mthca_refuse(dev, first, "no room to translate %llu pages; raise num_mtt or log_mtts_per_seg",
				    entries);

	err = mthca_icm_get(dev, MTHCA_AREA_MTT, first, segments);
	if (err) {
		mthca_pool_put_run(&dev->mtts, first, segments);
		return err;
	}
	mtt->first_segment = first;
	mtt->segments = segments;
	return 0;
}

void mthca_mtt_free(struct mthca_dev *dev, struct mthca_mtt *mtt)
{
	if (!mtt->segments)
		return;
	mthca_icm_put(dev, MTHCA_AREA_MTT, mtt->first_segment, mtt->segments);
	mthca_pool_put_run(&dev->mtts, mtt->first_segment, mtt->segments);
	mtt->segments = 0;
}

/* Where the run starts, in bytes from the start of the table */
u64 mthca_mtt_offset(struct mthca_dev *dev, const struct mthca_mtt *mtt)
{
	return (u64)mtt->first_segment *
	       mthca_area(dev, MTHCA_AREA_MTT)->entry_size;
}

/**
 * mthca_mtt_begin() - allocate a run, and get ready to fill it
 * @dev: the device
 * @mtt: the new run
 * @entries: how often the caller will call mthca_mtt_add(); not 0
 * @user: the run is for a process
 * @writer: for that, and for mthca_mtt_end(), which must follow success
 *
 * Return: 0 or a negative error.
 */
int mthca_mtt_begin(struct mthca_dev *dev, struct mthca_mtt *mtt, u64 entries,
		    bool user, struct mthca_mtt_writer *writer)
{
	int err = mthca_mtt_alloc(dev, mtt, entries, user);
	size_t size;

	if (err)
		return err;

	*writer = (struct mthca_mtt_writer){
		.dev = dev,
		.offset = mthca_mtt_offset(dev, mtt),
		.capacity = min_t(u64, ALIGN(entries, 2),
				  MTHCA_WRITE_MTT_ENTRIES),
	};
	size = struct_size(writer->batch, entries, writer->capacity);
	writer->batch = size > sizeof(writer->small_batch) ?
			kmalloc(size, GFP_KERNEL) : (void *)writer->small_batch;
	if (!writer->batch) {
		mthca_mtt_free(dev, mtt);
		return -ENOMEM;
	}
	return 0;
}

static int mthca_mtt_write_by_command(struct mthca_mtt_writer *writer)
{
	struct mthca_hw_write_mtt *batch = writer->batch;
	struct mthca_dev *dev = writer->dev;
	u32 count = writer->count;

	/* Firmware likes pairs. Segments are even, so the run has the room. */
	if (count % 2)
		batch->entries[count++] = 0;
	batch->address = cpu_to_be64(mthca_area(dev, MTHCA_AREA_MTT)->base +
				     writer->offset);
	batch->reserved = 0;
	return mthca_run(dev, WRITE_MTT, .modifier = count, .in = batch,
			 .in_size = struct_size(batch, entries, count));
}

void mthca_mtt_flush(struct mthca_mtt_writer *writer)
{
	size_t size = writer->count * sizeof(u64);

	if (mthca_area_writable(writer->dev, MTHCA_AREA_MTT,
				writer->offset + size))
		mthca_area_write(writer->dev, MTHCA_AREA_MTT, writer->offset,
				 writer->batch->entries, size);
	else if (!writer->error)
		writer->error = mthca_mtt_write_by_command(writer);

	writer->offset += size;
	writer->count = 0;
}

/* If any entry could not be written, frees the run and says why. */
int mthca_mtt_end(struct mthca_mtt *mtt, struct mthca_mtt_writer *writer)
{
	if (writer->count)
		mthca_mtt_flush(writer);
	if (writer->batch != (void *)writer->small_batch)
		kfree(writer->batch);
	if (writer->error)
		mthca_mtt_free(writer->dev, mtt);
	return writer->error;
}
