// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Posting receives, to a QP or to an SRQ.
 *
 * A receive WQE is a header and a scatter list. In Tavor mode the WQE before it
 * gives its size, and a doorbell tells the chip how many are new. A mem-free chip
 * needs no doorbell: it reads a doorbell record when a message arrives.
 *
 * A mem-free chip is not told a WQE's size, nor is either chip for an SRQ. There
 * a list that is shorter than the queue allows ends with a terminator.
 */

#include "qp.h"
#include "recv.h"
#include "srq.h"

/* Returns how many data segments it has written, or -EINVAL. */
static __always_inline int mthca_set_scatter_list(struct mthca_hw_wqe *wqe,
						  const struct ibv_recv_wr *wr, const u32 *max_sge,
						  bool terminate)
{
	struct mthca_hw_data_seg *segs = (void *)(wqe + 1);
	const struct ibv_sge *sge = wr->sg_list;
	int count;

	/* Most requests have one entry, and every WQE has room for that and a terminator. */
	if (likely(wr->num_sge == 1) && mthca_length_is_ordinary(sge->length)) {
		mthca_set_data_seg(segs, sge->lkey, sge->addr, sge->length);
		if (terminate)
			mthca_set_terminator(segs + 1);
		return 1;
	}

	if (unlikely((u32)wr->num_sge > *max_sge))
		return -EINVAL;
	count = mthca_set_data_segs(segs, sge, wr->num_sge);
	if (terminate && (u32)count < *max_sge)
		mthca_set_terminator(segs + count);
	return count;
}

/* @first is the first WQE's address, with its size unless it is an SRQ's. */
static __always_inline void mthca_ring_recv_db(const struct mthca_context *context, u32 number,
					       u32 first, u32 count)
{
	mthca_ring_db(context, MTHCA_DOORBELL_RECV, first,
		      FIELD_PREP(MTHCA_DB_QUEUE, number) | count % MTHCA_DB_MAX_RECVS);
}

/* Writes the next WQE of @rq, whose newest is in @last. Returns 0 or an errno. */
static __always_inline int mthca_add_recv(struct mthca_wq *rq, struct mthca_slot **last, u32 head,
					  const struct ibv_recv_wr *wr, bool memfree)
{
	struct mthca_slot *slot;
	int segs;

	if (!mthca_wq_has_room(rq, head))
		return mthca_wq_no_room_error(rq);
	slot = (*last)->next;
	segs = mthca_set_scatter_list(slot->wqe, wr, &rq->max_sge, memfree);
	if (unlikely(segs < 0))
		return EINVAL;

	if (!memfree) {
		slot->nds = 1 + segs;
		slot->wqe->nds = htobe32(MTHCA_LINK_DOORBELL);
		WRITE_ONCE((*last)->wqe->nds, htobe32(MTHCA_LINK_DOORBELL | (1 + segs)));
	}
	slot->wr_id = wr->wr_id;
	slot->sequence = head;
	*last = slot;
	return 0;
}

/* Tells the chip of the receives up to @last, which make @head. */
static __always_inline void mthca_announce_recvs(struct mthca_qp *qp, struct mthca_slot *last,
						 u32 head, bool memfree)
{
	struct mthca_wq *rq = &qp->rq;
	u32 count = head - rq->head;

	if (unlikely(!count))
		return;
	mthca_wq_set_head(rq, head);
	if (memfree)
		mthca_db_rec_set_posted(&rq->db_rec, head);
	else
		mthca_ring_recv_db(mthca_qp_context(qp), qp->ibv.qp.qp_num,
				   rq->last->next->address | rq->last->next->nds, count);
	rq->last = last;
}

static __always_inline int mthca_post_recv(struct mthca_qp *qp, struct ibv_recv_wr *wr,
					   struct ibv_recv_wr **bad_wr, bool memfree)
{
	struct mthca_wq *rq = &qp->rq;
	struct mthca_slot *last;
	int err = 0;
	u32 head;

	if (mthca_is_lost(qp->lost)) {
		*bad_wr = wr;
		return EIO;
	}

	mthca_lock(&rq->lock);
	last = rq->last;
	for (head = rq->head; wr; wr = wr->next) {
		err = mthca_add_recv(rq, &last, head, wr, memfree);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
		if (++head - rq->head == MTHCA_DB_MAX_RECVS && !memfree)
			mthca_announce_recvs(qp, last, head, memfree);
	}
	mthca_announce_recvs(qp, last, head, memfree);
	mthca_unlock(&rq->lock);
	return err;
}

int mthca_tavor_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	return mthca_post_recv(to_mthca_qp(ibqp), wr, bad_wr, false);
}

int mthca_memfree_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr,
			    struct ibv_recv_wr **bad_wr)
{
	return mthca_post_recv(to_mthca_qp(ibqp), wr, bad_wr, true);
}

/* Posts one request in the first free WQE. Returns 0 or an errno. */
static __always_inline int mthca_add_srq_recv(struct mthca_srq *srq, const struct ibv_recv_wr *wr,
					      bool memfree)
{
	struct mthca_srq_slot *slot = srq->first_free;

	if (unlikely(slot == srq->last_free))
		return ENOMEM;
	if (unlikely(mthca_set_scatter_list(slot->wqe, wr, &srq->max_sge, true) < 0))
		return EINVAL;

	if (!memfree) {
		slot->wqe->nds = 0;
		WRITE_ONCE(srq->last_posted->nds, htobe32(MTHCA_LINK_DOORBELL));
		srq->last_posted = slot->wqe;
	}
	slot->wr_id = wr->wr_id;
	srq->first_free = slot->next_free;
	slot->next_free = NULL;
	return 0;
}

static __always_inline int mthca_post_srq(struct mthca_srq *srq, struct ibv_recv_wr *wr,
					  struct ibv_recv_wr **bad_wr, bool memfree)
{
	const struct mthca_context *context = to_mthca_context(srq->ibv.context);
	u32 first, count = 0;
	int err;

	mthca_lock(&srq->lock);
	first = srq->first_free->address;
	/* This comes under the lock, for mthca_srq_flush_one(). */
	err = mthca_is_lost(context->lost) ? EIO : 0;
	for (; wr; wr = wr->next) {
		err = err ?: mthca_add_srq_recv(srq, wr, memfree);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
		if (++count == MTHCA_DB_MAX_RECVS && !memfree) {
			mthca_ring_recv_db(context, srq->srqn, first, count);
			first = srq->first_free->address;
			count = 0;
		}
	}

	if (memfree) {
		srq->posted += count;
		mthca_db_rec_set_posted(&srq->db_rec, srq->posted);
	} else if (likely(count)) {
		mthca_ring_recv_db(context, srq->srqn, first, count);
	}
	mthca_unlock(&srq->lock);
	return err;
}

int mthca_tavor_post_srq(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	return mthca_post_srq(to_mthca_srq(ibsrq), wr, bad_wr, false);
}

int mthca_memfree_post_srq(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr,
			   struct ibv_recv_wr **bad_wr)
{
	return mthca_post_srq(to_mthca_srq(ibsrq), wr, bad_wr, true);
}
