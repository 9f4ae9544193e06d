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

#include "base/trace.h"
#include "datapath/recv.h"
#include "datapath/sw_flush.h"
#include "qp.h"
#include "verbs/srq.h"

/* Returns the end of the list, or NULL if @wr is bad. */
static __always_inline void *mthca_set_scatter_list(struct mthca_hw_wqe *wqe,
						    const struct ib_recv_wr *wr, u32 max_sge,
						    bool terminate)
{
	struct mthca_hw_data_seg *segs = (void *)(wqe + 1), *end;

	/*
	 * Nearly every receive has one entry, and every WQE has room for that and a
	 * terminator. GAIN_ONE_ENTRY
	 */
	if (likely(wr->num_sge == 1) && mthca_length_is_ordinary(wr->sg_list->length)) {
		mthca_set_data_seg(segs, wr->sg_list);
		if (terminate)
			mthca_set_terminator(segs + 1);
		return segs + 1;
	}

	if (unlikely((u32)wr->num_sge > max_sge))
		return NULL;
	end = mthca_set_data_segs(segs, wr->sg_list, wr->num_sge);
	if (terminate && likely(end) && end < segs + max_sge)
		mthca_set_terminator(end);
	return end;
}

/* @first has the address of the first new WQE, and its size unless @number is an SRQ's. */
static __always_inline void mthca_ring_recv_db(struct mthca_dev *dev, u32 number, u32 first,
					       u32 count)
{
	if (!mthca_failed(dev))
		mthca_ring_db(dev, MTHCA_DOORBELL_RECV, first,
			      FIELD_PREP(MTHCA_DB_QUEUE, number) | (count & MTHCA_DB_RECV_COUNT));
}

/* Posts one request. In Tavor mode *@link gets what a doorbell would say of it. */
static __always_inline int mthca_add_recv(struct mthca_qp *qp, const struct ib_recv_wr *wr,
					  u32 *link, bool memfree)
{
	struct mthca_wq *rq = &qp->rq;
	int err = mthca_wq_check_room(rq);
	struct mthca_hw_wqe *wqe = rq->head_wqe;
	void *end;

	if (unlikely(err))
		return err;
	end = mthca_set_scatter_list(wqe, wr, rq->size.max_sge, memfree);
	if (unlikely(!end))
		return -EINVAL;

	if (!memfree) {
		u32 nds = mthca_wqe_nds(wqe, end);

		wqe->nds = cpu_to_be32(MTHCA_LINK_DOORBELL);
		WRITE_ONCE(rq->last_wqe->nds, cpu_to_be32(MTHCA_LINK_DOORBELL | nds));
		rq->last_wqe = wqe;
		/* The receive queue starts at address 0. */
		*link = rq->head_index << rq->size.wqe_shift | nds;
	}
	mthca_wq_push(rq, wqe, wr->wr_id);
	trace_mthca_post_recv(qp->ib.device, false, qp->qpn, wr);
	return 0;
}

static __always_inline int mthca_post_recv(struct mthca_qp *qp, const struct ib_recv_wr *wr,
					   const struct ib_recv_wr **bad_wr, bool memfree)
{
	u32 link = 0, first = 0, count = 0;
	struct mthca_dev *dev;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->rq.lock, flags);
	for (; wr; wr = wr->next) {
		err = mthca_add_recv(qp, wr, &link, memfree);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
		if (!count++)
			first = link;
		if (!memfree && unlikely(count == MTHCA_DB_MAX_RECVS)) {
			mthca_ring_recv_db(to_mthca(qp->ib.device), qp->qpn, first, count);
			count = 0;
		}
	}

	dev = to_mthca(qp->ib.device);
	if (memfree)
		mthca_db_rec_set_posted(&qp->rq.db_rec, qp->rq.head);
	else if (likely(count))
		mthca_ring_recv_db(dev, qp->qpn, first, count);

	/* In these two cases the chip will not see the receives, which must be flushed. */
	if (mthca_failed(dev))
		mthca_sw_flush_wake(dev);
	else if (memfree && unlikely(READ_ONCE(qp->state) == IB_QPS_ERR))
		queue_work(dev->card->work_queue, &qp->reflush);
	spin_unlock_irqrestore(&qp->rq.lock, flags);
	return err;
}

/**
 * mthca_tavor_post_recv() - post receives to a QP on a card in Tavor mode
 * @ibqp: the QP
 * @wr: the first request of a list
 * @bad_wr: gets the request that was refused
 *
 * The requests before a refused one are posted all the same.
 *
 * Context: any.
 *
 * Return: 0, -ENOMEM if the queue is full, or -EINVAL.
 */
int mthca_tavor_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	return mthca_post_recv(to_mthca_qp(ibqp), wr, bad_wr, false);
}

/**
 * mthca_memfree_post_recv() - post receives to a QP on a mem-free card
 * @ibqp: the QP
 * @wr: the first request of a list
 * @bad_wr: gets the request that was refused
 *
 * Return: as for mthca_tavor_post_recv().
 */
int mthca_memfree_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr)
{
	return mthca_post_recv(to_mthca_qp(ibqp), wr, bad_wr, true);
}

/* Posts one request in the first free WQE, and sets *@index to that. */
static __always_inline int mthca_add_srq_recv(struct mthca_srq *srq, const struct ib_recv_wr *wr,
					      u32 *index, bool memfree)
{
	struct mthca_hw_wqe *wqe = srq->first_free;
	union mthca_srq_entry *entry;

	if (unlikely(wqe == srq->last_free))
		return -ENOMEM;
	if (unlikely(!mthca_set_scatter_list(wqe, wr, srq->size.max_sge, true)))
		return -EINVAL;

	if (!memfree) {
		wqe->nds = 0;
		WRITE_ONCE(srq->last_posted->nds, cpu_to_be32(MTHCA_LINK_DOORBELL));
		srq->last_posted = wqe;
	}

	*index = wqe->srq_index;
	wqe->srq_index = MTHCA_SRQ_POSTED;
	entry = &srq->entries[*index];
	srq->first_free = entry->next_free;
	entry->wr_id = wr->wr_id;
	if (memfree)
		srq->posted++;
	trace_mthca_post_recv(srq->ib.device, true, srq->srqn, wr);
	return 0;
}

static __always_inline void mthca_ring_srq_db(struct mthca_srq *srq, u32 first_index, u32 count)
{
	mthca_ring_recv_db(to_mthca(srq->ib.device), srq->srqn, first_index << srq->size.wqe_shift,
			   count);
}

static __always_inline int mthca_post_srq(struct mthca_srq *srq, const struct ib_recv_wr *wr,
					  const struct ib_recv_wr **bad_wr, bool memfree)
{
	u32 index, first = 0, count = 0;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&srq->lock, flags);
	for (; wr; wr = wr->next) {
		err = mthca_add_srq_recv(srq, wr, &index, memfree);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
		if (!count++)
			first = index;
		if (!memfree && unlikely(count == MTHCA_DB_MAX_RECVS)) {
			mthca_ring_srq_db(srq, first, count);
			count = 0;
		}
	}

	if (memfree)
		mthca_db_rec_set_posted(&srq->db_rec, srq->posted);
	else if (likely(count))
		mthca_ring_srq_db(srq, first, count);
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

/**
 * mthca_tavor_post_srq() - post receives to an SRQ on a card in Tavor mode
 * @ibsrq: the SRQ
 * @wr: the first request of a list
 * @bad_wr: gets the request that was refused
 *
 * Return: as for mthca_tavor_post_recv().
 */
int mthca_tavor_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	return mthca_post_srq(to_mthca_srq(ibsrq), wr, bad_wr, false);
}

/**
 * mthca_memfree_post_srq() - post receives to an SRQ on a mem-free card
 * @ibsrq: the SRQ
 * @wr: the first request of a list
 * @bad_wr: gets the request that was refused
 *
 * Return: as for mthca_tavor_post_recv().
 */
int mthca_memfree_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			   const struct ib_recv_wr **bad_wr)
{
	return mthca_post_srq(to_mthca_srq(ibsrq), wr, bad_wr, true);
}
