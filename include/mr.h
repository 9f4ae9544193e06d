/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory regions. */
#ifndef MTHCA_MR_H
#define MTHCA_MR_H

#include "user.h"

/* Just fits 192 bytes, a size of the slab allocator, on 64-bit Linux 6.12. */
struct mthca_mr {
	struct ib_mr ib;
	struct mthca_mkey mkey;
	u32 pd;
	struct ib_umem *umem;		/* NULL for the kernel's */
	u32 queues;			/* that it holds; under its context's lock */
	bool listed;			/* in its context, as one that can hold them */
	bool writable;
};

static inline struct mthca_mr *to_mthca_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct mthca_mr, ib);
}

/* For a listed region */
static inline struct mthca_ucontext *mthca_mr_context(const struct mthca_mr *mr)
{
	return to_mthca_context(mr->ib.pd->uobject->context);
}

struct ib_mr *mthca_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *mthca_reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				u64 iova, int access, struct ib_udata *udata);
int mthca_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

struct mthca_mr *mthca_mr_hold(struct mthca_ucontext *context,
			       const struct mthca_user_ring *ring);
void mthca_mr_unhold(struct mthca_mr *mr);

#endif
