/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory regions. */
#ifndef MTHCA_MR_H
#define MTHCA_MR_H

#include "user.h"

/*
 * The key of a process's region that can hold queues. It outlives the region
 * while a queue names it, so that no other region gets it.
 */
struct mthca_ring_key {
	struct mthca_ucontext *context;
	u32 key;
	u32 pd;
	u64 length;
	bool writable;
	bool registered;		/* this group is under the context's lock */
	u32 queues;
};

/* Just fits 192 bytes, a size of the slab allocator, on 64-bit Linux 6.12. */
struct mthca_mr {
	struct ib_mr ib;
	struct mthca_mkey mkey;
	u32 pd;
	struct ib_umem *umem;		/* NULL for the kernel's */
	struct mthca_ring_key *ring_key;	/* NULL if it cannot hold queues */
};

static inline struct mthca_mr *to_mthca_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct mthca_mr, ib);
}

struct ib_mr *mthca_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *mthca_reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				u64 iova, int access, struct ib_udata *udata);
int mthca_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

int mthca_ring_key_create(struct mthca_ucontext *context, struct mthca_mr *mr,
			  int access);
void mthca_ring_key_deregister(struct mthca_ring_key *ring);
struct mthca_ring_key *mthca_ring_key_hold(struct mthca_ucontext *context,
					   const struct mthca_user_ring *claim);
void mthca_ring_key_unhold(struct mthca_ring_key *ring);

#endif
