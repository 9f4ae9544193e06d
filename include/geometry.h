/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The shape of work queues, which libmthca computes in the same way. */
#ifndef MTHCA_GEOMETRY_H
#define MTHCA_GEOMETRY_H

#include "dev.h"

/* Room that the largest headers of QP0 and QP1 take in a send slot */
#define MTHCA_MLX_HEADER_ROOM	80

struct mthca_shape {
	u32 depth;			/* slots */
	u32 max_sge;
	u32 offset;			/* of slot 0 in the queue's region */
	u32 shift;			/* log2 of a slot's size */
};

struct mthca_qp_shape {
	struct mthca_shape sq, rq;
	u32 max_inline;
};

static inline u32 mthca_slot_address(const struct mthca_shape *shape, u32 slot)
{
	return shape->offset + (slot << shape->shift);
}

static inline size_t mthca_shape_end(const struct mthca_shape *shape)
{
	return mthca_slot_address(shape, shape->depth);
}

int mthca_qp_shape(struct mthca_dev *dev, enum ib_qp_type type,
		   const struct ib_qp_cap *cap, struct mthca_qp_shape *shape);
int mthca_srq_shape(struct mthca_dev *dev, const struct ib_srq_attr *attr,
		    bool user, struct mthca_shape *shape);

#endif
