// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The memory of a kernel queue, and the key under which the chip reaches it. */

#include "hw/eq.h"
#include "mem/mpt.h"
#include "mem/queue_buf.h"
#include "mem/resources.h"

static u32 mthca_queue_buf_pages(const struct mthca_queue_buf *qbuf)
{
	return DIV_ROUND_UP(qbuf->size, PAGE_SIZE);
}

/**
 * mthca_queue_buf_alloc() - allocate zeroed memory for WQEs, with a run and a
 *	key
 * @dev: the device
 * @qbuf: the queue's memory
 * @size: in bytes; may be 0
 * @pdn: the PD of the queue
 *
 * Return: 0 or a negative error.
 */
int mthca_queue_buf_alloc(struct mthca_dev *dev, struct mthca_queue_buf *qbuf, u32 size, u32 pdn)
{
	int err;

	*qbuf = (struct mthca_queue_buf){ .size = max(size, 1U), .pdn = pdn };
	err = mthca_buf_alloc(&dev->pdev->dev, &qbuf->buf, qbuf->size, MTHCA_MAX_BLOCK, GFP_KERNEL);
	if (err)
		return err;
	err = mthca_mtt_alloc(dev, &qbuf->mtt, mthca_queue_buf_pages(qbuf), false);
	if (err)
		goto free_buf;
	err = mthca_key_alloc(dev, false, &qbuf->lkey);
	if (err)
		goto free_mtt;
	return 0;

free_mtt:
	mthca_mtt_free(dev, &qbuf->mtt);
free_buf:
	mthca_buf_free(&dev->pdev->dev, &qbuf->buf);
	return err;
}

/**
 * mthca_queue_buf_clear_entries() - mark every entry of an EQ or a CQ as empty
 * @qbuf: the queue's memory
 */
void mthca_queue_buf_clear_entries(struct mthca_queue_buf *qbuf)
{
	for (u32 offset = 0; offset < qbuf->size; offset += PAGE_SIZE) {
		struct mthca_hw_eqe *entries = mthca_queue_buf_at(qbuf, offset);
		u32 count = min_t(u32, qbuf->size, PAGE_SIZE) / MTHCA_ENTRY_SIZE;

		for (u32 i = 0; i < count; i++)
			entries[i].owner = MTHCA_ENTRY_CHIP_OWNED;
	}
}

/**
 * mthca_queue_buf_alloc_entries() - allocate the memory of an empty EQ or CQ
 * @dev: the device
 * @qbuf: the queue's memory
 * @count: its entries; a power of two
 *
 * Return: 0 or a negative error.
 */
int mthca_queue_buf_alloc_entries(struct mthca_dev *dev, struct mthca_queue_buf *qbuf, u32 count)
{
	int err = mthca_queue_buf_alloc(dev, qbuf, count * MTHCA_ENTRY_SIZE, dev->res->driver_pdn);

	if (err)
		return err;
	qbuf->chip_writes = true;
	mthca_queue_buf_clear_entries(qbuf);
	return 0;
}

/**
 * mthca_queue_buf_install() - let the chip reach a queue's memory
 * @dev: the device
 * @qbuf: the queue's memory
 *
 * A process's queue has no memory here, since the process has registered that
 * itself. For it this does nothing, nor do the two functions below.
 *
 * Return: 0 or a negative error.
 */
int mthca_queue_buf_install(struct mthca_dev *dev, const struct mthca_queue_buf *qbuf)
{
	struct mthca_region region = {
		.length = qbuf->size,
		.pdn = qbuf->pdn,
		.access = qbuf->chip_writes ? IB_ACCESS_LOCAL_WRITE : 0,
		.page_shift = PAGE_SHIFT,
		.mtt = qbuf->mtt,
	};
	size_t pages = mthca_queue_buf_pages(qbuf);
	struct mthca_mtt_writer writer;
	int err;

	if (!qbuf->buf.block_count)
		return 0;
	err = mthca_mtt_begin(dev, &qbuf->mtt, pages, &writer);
	if (err)
		return err;
	for (size_t page = 0; page < pages; page++)
		mthca_mtt_add(&writer, mthca_buf_dma(&qbuf->buf, page * PAGE_SIZE));
	err = mthca_mtt_end(&writer);
	if (err)
		return err;
	return mthca_key_install(dev, qbuf->lkey, &region);
}

/**
 * mthca_queue_buf_uninstall() - keep the chip from a queue's memory
 * @dev: the device
 * @qbuf: the queue's memory
 */
void mthca_queue_buf_uninstall(struct mthca_dev *dev, const struct mthca_queue_buf *qbuf)
{
	if (qbuf->buf.block_count)
		mthca_key_uninstall(dev, qbuf->lkey);
}

/**
 * mthca_queue_buf_free() - free the memory of a queue
 * @dev: the device
 * @qbuf: the memory, which is not installed, and may never have been allocated
 */
void mthca_queue_buf_free(struct mthca_dev *dev, struct mthca_queue_buf *qbuf)
{
	if (!qbuf->buf.block_count)
		return;
	mthca_key_free(dev, qbuf->lkey);
	mthca_mtt_free(dev, &qbuf->mtt);
	mthca_buf_free(&dev->pdev->dev, &qbuf->buf);
}
