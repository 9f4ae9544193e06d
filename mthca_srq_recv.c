// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting receives to an SRQ; include/recv.h tells how. */

#include "recv.h"
#include "trace.h"

/* Chains all slots of a zeroed SRQ into the list of free ones. */
void mthca_srq_format(struct mthca_srq *srq)
{
	srq->longest = 1;
	srq->first_free = mthca_buf_at(&srq->ring.buf, 0);
	srq->last_free = srq->first_free;

	for (u32 slot = 0; slot < srq->shape.depth; slot++) {
		u32 address = mthca_slot_address(&srq->shape, slot);
		struct mthca_hw_wqe *wqe = mthca_buf_at(&srq->ring.buf, address);

		mthca_preset_terminators(wqe, srq->shape.shift);
		if (slot)
			mthca_srq_append(srq, wqe, slot, address);
	}
	srq->last_posted = srq->last_free;
}

static __always_inline bool mthca_srq_full(const struct mthca_srq *srq)
{
	return unlikely(srq->first_free == srq->last_free);
}

/* Fills the first free slot, or returns false. */
static __always_inline bool mthca_add_shared(struct mthca_srq *srq,
					     const struct ib_recv_wr *wr,
					     bool memfree, bool brief)
{
	struct mthca_hw_wqe *wqe = srq->first_free;
	union mthca_srq_slot *slot;

	if (brief) {
		if (!mthca_put_usual_scatter(wqe, wr, &srq->longest, true))
			return false;
	} else {
		if (!mthca_put_scatter(wqe, wr, srq->shape.max_sge,
				       &srq->longest, true))
			return false;
		trace_mthca_post_recv(srq->ib.device, true, srq->number, wr);
	}

	if (!memfree) {
		wqe->next_size = 0;
		WRITE_ONCE(srq->last_posted->next_size,
			   cpu_to_be32(MTHCA_LINK_DOORBELL));
		srq->last_posted = wqe;
	}

	slot = &srq->slots[wqe->srq_slot];
	wqe->srq_slot = MTHCA_SRQ_POSTED;
	srq->first_free = slot->next_free;
	slot->wr_id = wr->wr_id;
	return true;
}

static __always_inline void mthca_announce_shared(struct mthca_srq *srq,
						  u32 first_slot, u32 count,
						  bool memfree)
{
	if (memfree) {
		srq->posted += count;
		mthca_record_posts(&srq->record, srq->posted);
	} else if (!mthca_seems_failed(srq->ib.device)) {
		/* A size of 0 tells the chip that the number is an SRQ's. */
		mthca_ring_recv(srq->ib.device, first_slot << srq->shape.shift,
				srq->number, count);
	}
}

/* Posts as much of *@list as one doorbell can carry, and moves on past that. */
static __always_inline int mthca_srq_batch(struct mthca_srq *srq,
					   const struct ib_recv_wr **list,
					   bool memfree, bool brief)
{
	u32 first = srq->first_free->srq_slot, count;

	if (mthca_srq_full(srq))
		return -ENOMEM;
	if (!mthca_add_shared(srq, *list, memfree, brief))
		return -EINVAL;

	*list = (*list)->next;
	if (likely(!*list)) {
		mthca_announce_shared(srq, first, 1, memfree);
		return 0;
	}

	for (count = 1; *list; *list = (*list)->next, count++)
		if (mthca_srq_full(srq) ||
		    (!memfree && count == MTHCA_DB_MAX_RECVS) ||
		    !mthca_add_shared(srq, *list, memfree, brief))
			break;
	mthca_announce_shared(srq, first, count, memfree);
	return 0;
}

static noinline int mthca_srq_rest(struct mthca_srq *srq,
				   const struct ib_recv_wr *wr,
				   const struct ib_recv_wr **bad_wr)
{
	bool memfree = to_mthca(srq->ib.device)->memfree;

	return mthca_post_list(&srq->lock, wr, bad_wr,
			       mthca_srq_batch(srq, &wr, memfree, false));
}

static __always_inline int mthca_post_srq(struct ib_srq *ibsrq,
					  const struct ib_recv_wr *wr,
					  const struct ib_recv_wr **bad_wr,
					  bool memfree)
{
	struct mthca_srq *srq = to_mthca_srq(ibsrq);
	unsigned long flags;

	spin_lock_irqsave(&srq->lock, flags);
	if (likely(wr) && !trace_mthca_post_recv_enabled() &&
	    !mthca_srq_batch(srq, &wr, memfree, true) && likely(!wr)) {
		spin_unlock_irqrestore(&srq->lock, flags);
		return 0;
	}
	spin_unlock_irqrestore(&srq->lock, flags);
	return mthca_srq_rest(srq, wr, bad_wr);
}

int mthca_tavor_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	return mthca_post_srq(ibsrq, wr, bad_wr, false);
}

int mthca_memfree_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			   const struct ib_recv_wr **bad_wr)
{
	return mthca_post_srq(ibsrq, wr, bad_wr, true);
}
