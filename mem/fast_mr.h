/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Regions for fast registration, which the driver does in software. */

#ifndef MTHCA_MEM_FAST_MR_H
#define MTHCA_MEM_FAST_MR_H

#include "mem/key_sync.h"
#include "mem/mpt.h"

#define MTHCA_FAST_MR_PAGES	512
#define MTHCA_TAGS		256U	/* the values of a key's low byte */

struct mthca_fast_mrs {
	struct xarray regions;		/* each under the index of its first MPT entry */
};

/* The change to a key that IB_WR_REG_MR or IB_WR_LOCAL_INV asks for */
struct mthca_key_change {
	u32 key;
	bool invalidate;
	struct mthca_region region;	/* an invalidation has only its PD */
};

int mthca_fast_mrs_init(struct mthca_dev *dev);
int mthca_fast_mrs_replay(struct mthca_dev *dev);
void mthca_fast_mrs_cleanup(struct mthca_dev *dev);
struct ib_mr *mthca_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages);
int mthca_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count, unsigned int *offset);
void mthca_free_fast_mr(struct ib_mr *ibmr);

int mthca_key_prepare_register(struct ib_pd *pd, const struct ib_reg_wr *wr,
			       struct mthca_key_change *change);
int mthca_key_prepare_invalidate(struct ib_pd *pd, u32 key, struct mthca_key_change *change);
bool mthca_key_apply(struct mthca_dev *dev, const struct mthca_key_change *change, bool in_use,
		     u64 *sync_seq);

#endif
