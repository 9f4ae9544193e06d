/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The memory of a kernel queue. */

#ifndef MTHCA_MEM_QUEUE_BUF_H
#define MTHCA_MEM_QUEUE_BUF_H

#include "mem/buf.h"
#include "mem/mtt.h"

/* A region that starts at address 0, so the chip's addresses are offsets into it */
struct mthca_queue_buf {
	struct mthca_buf buf;
	struct mthca_mtt mtt;
	u32 lkey;
	u32 size;
	u32 pdn;
	bool chip_writes;		/* it holds EQEs or CQEs, not WQEs */
};

int mthca_queue_buf_alloc(struct mthca_dev *dev, struct mthca_queue_buf *qbuf, u32 size, u32 pdn);
int mthca_queue_buf_alloc_entries(struct mthca_dev *dev, struct mthca_queue_buf *qbuf, u32 count);
void mthca_queue_buf_clear_entries(struct mthca_queue_buf *qbuf);
int mthca_queue_buf_install(struct mthca_dev *dev, const struct mthca_queue_buf *qbuf);
void mthca_queue_buf_uninstall(struct mthca_dev *dev, const struct mthca_queue_buf *qbuf);
void mthca_queue_buf_free(struct mthca_dev *dev, struct mthca_queue_buf *qbuf);

static inline void *mthca_queue_buf_at(const struct mthca_queue_buf *qbuf, u32 offset)
{
	return mthca_buf_at(&qbuf->buf, offset);
}

#endif
