/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Shared receive queues. */
#ifndef MTHCA_SRQ_H
#define MTHCA_SRQ_H

#include "geometry.h"
#include "hw/wqe.h"

/*
 * The free slots form a list through the links that the chip follows too,
 * from @first_free to @last_free, which is never posted.
 */
struct mthca_srq {
	struct ib_srq ib;
	u32 number;
	struct mthca_shape shape;
	struct mthca_ring ring;
	struct mthca_record record;
	struct mthca_mr *user_ring;	/* NULL for the kernel's SRQs */
	u64 *wr_ids;
	struct mutex commands;		/* one at a time */

	spinlock_t lock;		/* guards the rest, and the slots */
	u32 first_free;			/* addresses, not slot numbers */
	u32 last_free;
	struct mthca_hw_wqe *last_posted;
	u16 posted;
};

static inline struct mthca_srq *to_mthca_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct mthca_srq, ib);
}

/* Frees the posted slot at @address. Returns false if there is none. */
static inline bool mthca_srq_retire(struct mthca_srq *srq, u32 address,
				    u64 *wr_id)
{
	u32 slot = address >> srq->shape.shift;
	struct mthca_hw_wqe *wqe, *last;
	bool posted;

	if (unlikely(slot >= srq->shape.depth))
		return false;
	address = slot << srq->shape.shift;
	wqe = mthca_buf_at(&srq->ring.buf, address);

	spin_lock(&srq->lock);
	posted = wqe->srq_posted;
	if (likely(posted)) {
		wqe->srq_posted = false;
		*wr_id = srq->wr_ids[slot];
		last = mthca_buf_at(&srq->ring.buf, srq->last_free);
		last->next = cpu_to_be32(address | MTHCA_LINK_RECV_VALID);
		srq->last_free = address;
	}
	spin_unlock(&srq->lock);
	return posted;
}

int mthca_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		     struct ib_udata *udata);
int mthca_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		     enum ib_srq_attr_mask mask, struct ib_udata *udata);
int mthca_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);
int mthca_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);

void mthca_srq_format(struct mthca_srq *srq);
int mthca_tavor_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr);
int mthca_memfree_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			   const struct ib_recv_wr **bad_wr);

#endif
