/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The memory of a ring, registered so that the chip finds it at address 0. */
#ifndef MTHCA_QUEUE_BUF_H
#define MTHCA_QUEUE_BUF_H

#include "domain.h"

/* The low 32 bits of the resource_type that a parent domain's allocator gets */
enum mthca_queue_kind {
	MTHCA_QUEUE_CQ	= 1,
	MTHCA_QUEUE_QP	= 2,
	MTHCA_QUEUE_SRQ	= 3,
};

struct mthca_queue_buf {
	void *start;
	size_t size;
	struct verbs_mr mr;
	struct mthca_pd *domain;
	u64 resource_type;		/* 0 unless the domain's allocator gave the memory */
};

void *mthca_map_pages(size_t size);
void mthca_unmap_pages(void *pages, size_t size);
int mthca_queue_buf_alloc(struct mthca_queue_buf *qbuf, struct ibv_pd *domain,
			  enum mthca_queue_kind kind, size_t size);
void mthca_queue_buf_free(struct mthca_queue_buf *qbuf);

#endif
