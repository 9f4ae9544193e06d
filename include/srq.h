/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Shared receive queues. */
#ifndef MTHCA_SRQ_H
#define MTHCA_SRQ_H

#include "geometry.h"
#include "hw/wqe.h"

/* In a WQE's srq_slot, which has the slot's number while that is free */
#define MTHCA_SRQ_POSTED	U32_MAX

union mthca_srq_slot {
	u64 wr_id;
	struct mthca_hw_wqe *next_free;
};

/*
 * The free slots form a list, through @slots for us and through their links
 * for the chip, from @first_free to @last_free, which is never posted.
 */
struct mthca_srq {
	struct ib_srq ib;
	u32 number;
	struct mthca_shape shape;
	struct mthca_ring ring;
	struct mthca_record record;
	struct mthca_ring_key *user_ring;	/* NULL for the kernel's SRQs */
	union mthca_srq_slot *slots;
	struct mutex commands;		/* one at a time */

	spinlock_t lock;		/* guards the rest, and the slots */
	u32 longest;			/* scatter list so far; see recv.h */
	struct mthca_hw_wqe *first_free;
	struct mthca_hw_wqe *last_free;
	struct mthca_hw_wqe *last_posted;
	u32 posted;
};

static inline struct mthca_srq *to_mthca_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct mthca_srq, ib);
}

static __always_inline void mthca_srq_append(struct mthca_srq *srq,
					     struct mthca_hw_wqe *wqe, u32 slot,
					     u32 address)
{
	struct mthca_hw_wqe *last = srq->last_free;

	wqe->srq_slot = slot;
	srq->slots[last->srq_slot].next_free = wqe;
	last->next = cpu_to_be32(address | MTHCA_LINK_RECV_VALID);
	srq->last_free = wqe;
}

/* Frees the posted slot at @address. Returns false if there is none. */
static __always_inline bool mthca_srq_retire(struct mthca_srq *srq, u32 address,
					     u64 *wr_id)
{
	struct mthca_hw_wqe *wqe;
	bool posted = false;
	u32 slot;

	spin_lock(&srq->lock);
	slot = address >> srq->shape.shift;
	if (likely(slot < srq->shape.depth)) {
		address = slot << srq->shape.shift;
		wqe = mthca_buf_at(&srq->ring.buf, address);
		posted = wqe->srq_slot == MTHCA_SRQ_POSTED;
	}
	if (likely(posted)) {
		*wr_id = srq->slots[slot].wr_id;
		mthca_srq_append(srq, wqe, slot, address);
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
