/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Fast memory registration, done in software. */
#ifndef MTHCA_FAST_REG_H
#define MTHCA_FAST_REG_H

#include "post.h"

#define MTHCA_FAST_MR_PAGES	512
#define MTHCA_TAGS		256U	/* values of a key's low byte */

/* A change to the chip's key table that a work request asks for */
struct mthca_key_change {
	u32 key;
	bool invalidate;
	struct mthca_region region;	/* only its PD, for an invalidation */
};

enum mthca_key_outcome {
	MTHCA_KEY_DONE,
	MTHCA_KEY_IN_USE,	/* earlier requests may need the old mapping */
	MTHCA_KEY_CACHED,	/* the chip may remember an older use of it */
};

int mthca_fast_reg_up(struct mthca_dev *dev);
void mthca_fast_reg_down(struct mthca_dev *dev);
struct ib_mr *mthca_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
			     u32 max_pages);
int mthca_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count,
		    unsigned int *offset);
void mthca_free_fast_mr(struct ib_mr *ibmr);

int mthca_key_prepare_register(struct ib_pd *pd, const struct ib_reg_wr *wr,
			       struct mthca_key_change *change);
int mthca_key_prepare_invalidate(struct ib_pd *pd, u32 key,
				 struct mthca_key_change *change);
enum mthca_key_outcome mthca_key_apply(struct mthca_dev *dev,
				       const struct mthca_key_change *change,
				       bool in_use, u64 *ticket);
void mthca_key_sync(struct mthca_dev *dev, u64 ticket);

/* Has the chip forgotten all keys that were invalidated up to @ticket? */
static inline bool mthca_key_synced(struct mthca_dev *dev, u64 ticket)
{
	return atomic64_read(&dev->key_sync.done) >= ticket;
}

int mthca_backlog_create(struct mthca_qp *qp);
void mthca_backlog_rewind(struct mthca_qp *qp);
void mthca_backlog_destroy(struct mthca_qp *qp);
void mthca_backlog_wake(struct mthca_qp *qp);
bool mthca_backlog_complete(struct mthca_qp *qp, u32 slot, u32 span,
			    enum ib_wc_opcode opcode, struct ib_wc *wc);
bool mthca_backlog_unsignalled_change(const struct mthca_qp *qp, u32 slot);
int mthca_fast_reg_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			     const struct ib_send_wr **bad_wr);

#endif
