/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sizes of work queues, which libmthca computes in the same way. */

#ifndef MTHCA_VERBS_WQ_SIZE_H
#define MTHCA_VERBS_WQ_SIZE_H

#include "dev.h"

/* The room that the largest headers of QP0 and QP1 take in a send WQE */
#define MTHCA_MLX_HEADER_ROOM	80

struct mthca_wq_size {
	u32 wqe_cnt;
	u32 max_sge;
	u32 offset;			/* of the first WQE in the queue's region */
	u32 wqe_shift;			/* log2 of the distance from one WQE to the next */
};

struct mthca_qp_size {
	struct mthca_wq_size sq, rq;
	u32 max_inline;
};

static inline u32 mthca_wqe_address(const struct mthca_wq_size *size, u32 index)
{
	return size->offset + (index << size->wqe_shift);
}

static inline u32 mthca_wq_end(const struct mthca_wq_size *size)
{
	return mthca_wqe_address(size, size->wqe_cnt);
}

struct mthca_qp;

int mthca_size_qp(struct mthca_dev *dev, enum ib_qp_type type, const struct ib_qp_cap *cap,
		  struct mthca_qp_size *size);
void mthca_qp_get_cap(const struct mthca_qp *qp, struct ib_qp_cap *cap);
int mthca_size_srq(struct mthca_dev *dev, const struct ib_srq_attr *attr, bool user,
		   struct mthca_wq_size *size);

#endif
