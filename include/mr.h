/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory regions, other than those for fast registration. */

#ifndef MTHCA_MR_H
#define MTHCA_MR_H

#include "mem/mpt.h"

/* On 64-bit Linux 6.12 this just fits 192 bytes, a size of the slab allocator. */
struct mthca_mr {
	struct ib_mr ib;
	struct mthca_mtt mtt;
	u32 pdn;
	u32 access:31;				/* IB_ACCESS_* */
	u32 uninstalled:1;			/* by a re-registration that then failed */
	struct ib_umem *umem;			/* NULL for the kernel's */
	struct mthca_queue_key *queue_key;	/* NULL if it cannot hold queues */
};

static inline struct mthca_mr *to_mthca_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct mthca_mr, ib);
}

struct ib_mr *mthca_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *mthca_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				struct ib_udata *udata);
struct ib_mr *mthca_rereg_user_mr(struct ib_mr *ibmr, int changes, u64 start, u64 length, u64 iova,
				  int access, struct ib_pd *pd, struct ib_udata *udata);
int mthca_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);
int mthca_mrs_replay(struct mthca_dev *dev);

#endif
