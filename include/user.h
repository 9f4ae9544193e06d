/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* User contexts and protection domains. */
#ifndef MTHCA_USER_H
#define MTHCA_USER_H

#include <rdma/uverbs_ioctl.h>

#include "dev.h"

/* A page of a process's doorbell records, pinned */
struct mthca_user_page {
	struct page *page;
	dma_addr_t dma;
	unsigned long address;
};

struct mthca_ucontext {
	struct ib_ucontext ib;
	u32 uar;

	/* Under the device's context lock */
	struct list_head node;
	struct address_space *mapping;	/* holds its doorbell page, if mapped */
	struct mm_struct *mapper;	/* the last to map that */

	struct mutex lock;		/* guards the rest */
	struct xarray ring_keys;	/* by index */
	struct mthca_user_page record_pages[MTHCA_RECORD_PAGES];
};

struct mthca_pd {
	struct ib_pd ib;
	u32 number;
};

/* A process's claim that one of its regions holds a queue */
struct mthca_user_ring {
	u32 lkey;
	u32 pd;
	size_t size;
	u32 access;
};

static inline struct mthca_ucontext *to_mthca_context(struct ib_ucontext *ib)
{
	return container_of(ib, struct mthca_ucontext, ib);
}

static inline struct mthca_ucontext *mthca_udata_context(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct mthca_ucontext, ib);
}

static inline u32 mthca_pd_number(const struct ib_pd *pd)
{
	return container_of(pd, struct mthca_pd, ib)->number;
}

int mthca_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
void mthca_dealloc_ucontext(struct ib_ucontext *ibcontext);
int mthca_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);
void mthca_user_revoke_doorbells(struct mthca_dev *dev);
int mthca_user_request(struct mthca_dev *dev, struct ib_udata *udata,
		       void *request, size_t size);
int mthca_user_reply(struct ib_udata *udata, u32 number);
int mthca_user_record(struct mthca_ucontext *context,
		      struct mthca_record *record, u32 index, u64 page_address);

int mthca_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int mthca_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);

#endif
