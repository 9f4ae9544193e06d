// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Coherent host memory in equal blocks, as large as can be had. */

#include <linux/dma-mapping.h>
#include <linux/slab.h>

#include "mem/buf.h"

/**
 * mthca_buf_free() - free all blocks
 * @device: the device that does the DMA
 * @buf: the memory, which may also be all zero
 */
void mthca_buf_free(struct device *device, struct mthca_buf *buf)
{
	for (u32 i = 0; i < buf->block_count; i++)
		dma_free_coherent(device, BIT(buf->block_shift),
				  buf->pages[i << (buf->block_shift - PAGE_SHIFT)],
				  buf->blocks[i]);
	kvfree(buf->blocks);
	*buf = (struct mthca_buf){};
}

static int mthca_buf_try(struct device *device, struct mthca_buf *buf,
			 size_t size, u8 shift, gfp_t gfp)
{
	size_t blocks = size >> shift, pages = size >> PAGE_SHIFT;
	bool aligned = true;
	void **page;
	*buf = (struct mthca_buf){ .block_shift = shift };
	buf->blocks = kvmalloc(blocks * sizeof(dma_addr_t) +
			       pages * sizeof(void *), gfp);
	if (!buf->blocks)
		return -ENOMEM;
	buf->pages = (void **)(buf->blocks + blocks);

	/* Smaller blocks will do, so reclaim need not work hard for large ones. */
	if (shift > PAGE_SHIFT)
		gfp |= __GFP_NORETRY;

	for (page = buf->pages; buf->block_count < blocks; buf->block_count++) {
		void *block = dma_alloc_coherent(device, BIT(shift),
						 &buf->blocks[buf->block_count],
						 gfp | __GFP_NOWARN);

		if (!block) {
			mthca_buf_free(device, buf);
			return -ENOMEM;
		}
		for (size_t offset = 0; offset < BIT(shift); offset += PAGE_SIZE)
			*page++ = block + offset;
		aligned &= IS_ALIGNED(buf->blocks[buf->block_count], BIT(shift));
	}

	/* Some hosts add an offset to bus addresses, but the chip needs each block aligned. */
	if (aligned)
		return 0;
	mthca_buf_free(device, buf);
	return -ENOMEM;
}

/**
 * mthca_buf_alloc() - allocate zeroed memory, in blocks as large as can be had
 * @device: the device that does the DMA
 * @buf: the memory
 * @size: in bytes, not 0; is rounded up to host pages
 * @max_block: the largest block to try
 * @gfp: how to allocate
 *
 * Return: 0 or -ENOMEM.
 */
int mthca_buf_alloc(struct device *device, struct mthca_buf *buf, size_t size,
		    size_t max_block, gfp_t gfp)
{
	u8 shift;

	size = PAGE_ALIGN(size);
	for (shift = __ffs(size | PAGE_ALIGN(max_block)); shift >= PAGE_SHIFT;
	     shift--)
		if (!mthca_buf_try(device, buf, size, shift, gfp))
			return 0;
	return -ENOMEM;
}

/**
 * mthca_buf_zero() - make memory as it was when it was allocated
 * @buf: the memory
 */
void mthca_buf_zero(struct mthca_buf *buf)
{
	for (u32 i = 0; i < buf->block_count; i++)
		memset(buf->pages[i << (buf->block_shift - PAGE_SHIFT)], 0, BIT(buf->block_shift));
}
