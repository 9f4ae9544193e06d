// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory that the provider shares with the chip. */

#include <sys/mman.h>
#include <unistd.h>

#include "mr.h"
#include "queue_buf.h"

/* Returns zeroed pages that hold nothing else, so that a fork can leave them out; or NULL. */
void *mthca_map_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	if (!ibv_dontfork_range(pages, size))
		return pages;
	munmap(pages, size);
	return NULL;
}

/* @pages may be NULL. */
void mthca_unmap_pages(void *pages, size_t size)
{
	if (!pages)
		return;
	ibv_dofork_range(pages, size);
	munmap(pages, size);
}

static void mthca_get_memory(struct mthca_queue_buf *qbuf, enum mthca_queue_kind kind)
{
	const struct ibv_parent_domain_init_attr *parent = &qbuf->domain->parent;
	u64 type = (u64)RDMA_DRIVER_MTHCA << 32 | kind;

	qbuf->start = IBV_ALLOCATOR_USE_DEFAULT;
	if (parent->alloc)
		qbuf->start = parent->alloc(&qbuf->domain->ibv, parent->pd_context, qbuf->size,
					    getpagesize(), type);
	if (qbuf->start == IBV_ALLOCATOR_USE_DEFAULT)
		qbuf->start = mthca_map_pages(qbuf->size);
	else
		qbuf->resource_type = type;
}

static void mthca_put_memory(struct mthca_queue_buf *qbuf)
{
	const struct ibv_parent_domain_init_attr *parent = &qbuf->domain->parent;

	if (qbuf->resource_type)
		parent->free(&qbuf->domain->ibv, parent->pd_context, qbuf->start,
			     qbuf->resource_type);
	else
		mthca_unmap_pages(qbuf->start, qbuf->size);
	qbuf->start = NULL;
}

/* The memory is zeroed. A CQ's region is in the context's own PD, and any other in @domain. */
int mthca_queue_buf_alloc(struct mthca_queue_buf *qbuf, struct ibv_pd *domain,
			  enum mthca_queue_kind kind, size_t size)
{
	bool is_cq = kind == MTHCA_QUEUE_CQ;
	int err;

	*qbuf = (struct mthca_queue_buf){
		.size = align(size, getpagesize()),
		.domain = to_mthca_pd(domain),
	};
	mthca_get_memory(qbuf, kind);
	if (!qbuf->start)
		return ENOMEM;

	err = mthca_register(&qbuf->mr, is_cq ? to_mthca_context(domain->context)->cq_pd : domain,
			     qbuf->start, size, 0, is_cq ? IBV_ACCESS_LOCAL_WRITE : 0);
	if (err)
		mthca_put_memory(qbuf);
	else
		atomic_fetch_add(&qbuf->domain->users, 1);
	return err;
}

/* Also takes one that was never allocated. */
void mthca_queue_buf_free(struct mthca_queue_buf *qbuf)
{
	if (!qbuf->start)
		return;
	/* This fails only if the device has gone, and the region with it. */
	ibv_cmd_dereg_mr(&qbuf->mr);
	mthca_put_memory(qbuf);
	atomic_fetch_sub(&qbuf->domain->users, 1);
}
