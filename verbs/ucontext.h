/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a process has when it has opened the device. */

#ifndef MTHCA_VERBS_UCONTEXT_H
#define MTHCA_VERBS_UCONTEXT_H

#include <rdma/uverbs_ioctl.h>

#include "mem/doorbell.h"
#include "verbs/lost_flag.h"

/* A page of a process's doorbell records, pinned */
struct mthca_user_page {
	struct page *page;
	dma_addr_t dma;
	unsigned long address;
};

struct mthca_ucontext {
	struct ib_ucontext ib;
	u32 uar;
	u32 epoch;			/* in which it was opened, and with which it ends */
	struct mthca_lost_flag lost_flag;

	/* These three are under the lock of the device's list of contexts. */
	struct list_head node;
	struct address_space *mapping;	/* has its doorbell page, once that is mapped */
	struct mm_struct *mapper;	/* the last process to map that page */

	struct mutex lock;		/* guards the rest */
	struct xarray queue_keys;	/* by the index of their MPT entry */
	struct mthca_user_page db_rec_pages[MTHCA_DB_REC_PAGES];
};

static inline struct mthca_ucontext *mthca_udata_context(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct mthca_ucontext, ib);
}

/* Has the chip forgotten the objects of this process? @context is NULL for the kernel. */
static inline bool mthca_context_lost(const struct mthca_ucontext *context)
{
	return context && mthca_epoch_dead(to_mthca(context->ib.device), context->epoch);
}

int mthca_context_check(const struct mthca_ucontext *context);
int mthca_ucontexts_init(struct mthca_dev *dev);
void mthca_ucontexts_cleanup(struct mthca_dev *dev);
int mthca_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
void mthca_dealloc_ucontext(struct ib_ucontext *ibcontext);
int mthca_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);
void mthca_revoke_user_doorbells(struct mthca_dev *dev);
void mthca_raise_lost_flags(struct mthca_dev *dev);
int mthca_user_db_rec(struct mthca_ucontext *context, struct mthca_db_rec *db_rec, u32 index,
		      u64 page_address);
int mthca_udata_get(struct mthca_dev *dev, struct ib_udata *udata, void *request, size_t size);
int mthca_udata_put_number(struct ib_udata *udata, u32 number);

#endif
