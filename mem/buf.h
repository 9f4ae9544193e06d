/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Coherent host memory that need not be contiguous. */

#ifndef MTHCA_MEM_BUF_H
#define MTHCA_MEM_BUF_H

#include <linux/mm.h>
#include <linux/sizes.h>

#define MTHCA_MAX_BLOCK		SZ_256K

/* Zeroed blocks of equal size, each aligned to that size on the bus */
struct mthca_buf {
	void **pages;			/* the CPU's address of each host page */
	dma_addr_t *blocks;		/* the bus address of each block */
	u32 block_count;
	u8 block_shift;
};

int mthca_buf_alloc(struct device *device, struct mthca_buf *buf, size_t size, size_t max_block,
		    gfp_t gfp);
void mthca_buf_free(struct device *device, struct mthca_buf *buf);
void mthca_buf_zero(struct mthca_buf *buf);

static inline dma_addr_t mthca_buf_dma(const struct mthca_buf *buf, size_t offset)
{
	return buf->blocks[offset >> buf->block_shift] + (offset & (BIT(buf->block_shift) - 1));
}

static inline void *mthca_buf_at(const struct mthca_buf *buf, u32 offset)
{
	return buf->pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

#endif
