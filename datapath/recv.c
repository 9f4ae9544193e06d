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

/* Returns how many data segments it has written, or -EINVAL. */
static __always_inline int mthca_set_scatter_list(struct mthca_hw_wqe *wqe,
						  const struct ib_recv_wr *wr,
						  const struct mthca_wq_size *size, bool terminate)
{
	struct mthca_hw_data_seg *segs = (void *)(wqe + 1);
	int count;

	/*
	 * Most requests have one entry, and every WQE has room for that and a
	 * terminator. This way saves about 20 instructions.
	 */
	if (likely(wr->num_sge == 1) && mthca_length_is_ordinary(wr->sg_list->length)) {
		mthca_set_data_seg(segs, wr->sg_list);
		if (terminate)
			mthca_set_terminator(segs + 1);
		return 1;
	}

	if (unlikely((u32)wr->num_sge > size->max_sge))
		return -EINVAL;
	count = mthca_set_data_segs(segs, wr->sg_list, wr->num_sge);
	if (terminate && likely(count >= 0) && count < size->max_sge)
		mthca_set_terminator(segs + count);
	return count;
}

static __always_inline void mthca_ring_rq_db(struct mthca_qp *qp, struct mthca_recv_batch batch)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);

	if (mthca_epoch_live(dev, qp->rq.epoch))
		mthca_ring_recv_db(dev, qp->qpn, batch);
	else
		mthca_sw_flush_wake(qp->rq.cq);
}

/* What a mem-free chip gets in place of that doorbell */
static __always_inline void mthca_announce_recvs(struct mthca_qp *qp)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);

	if (!mthca_epoch_live(dev, qp->rq.epoch)) {
		mthca_sw_flush_wake(qp->rq.cq);
		return;
	}
	mthca_db_rec_set_posted(&qp->rq.db_rec, qp->rq.head);
	/* The chip will not look at the record by itself, but the receives must be flushed. */
	if (unlikely(READ_ONCE(qp->state) == IB_QPS_ERR))
		queue_work(dev->card->work_queue, &qp->work);
}

/* The receive queue starts at address 0. */
static __always_inline struct mthca_recv_batch mthca_new_rq_batch(const struct mthca_wq *rq)
{
	return (struct mthca_recv_batch){ .first = rq->head_index << rq->size.wqe_shift };
}

static __always_inline int mthca_add_recv(struct mthca_qp *qp, const struct ib_recv_wr *wr,
					  struct mthca_recv_batch *batch, bool memfree)
{
	struct mthca_wq *rq = &qp->rq;
	int err = mthca_wq_check_room(rq);
	struct mthca_hw_wqe *wqe = rq->head_wqe;
	int segs;

	if (unlikely(err))
		return err;
	segs = mthca_set_scatter_list(wqe, wr, &rq->size, memfree);
	if (unlikely(segs < 0))
		return segs;

	if (!memfree) {
		u32 nds = mthca_wqe_nds(wqe, wqe + 1) + segs;

		rq->oldest_link = wqe->nds;
		wqe->nds = cpu_to_be32(MTHCA_LINK_DOORBELL);
		WRITE_ONCE(rq->last_wqe->nds, cpu_to_be32(MTHCA_LINK_DOORBELL | nds));
		rq->last_wqe = wqe;
		if (!batch->count++)
			batch->first |= nds;
	}
	mthca_wq_push(rq, wqe, wr->wr_id);
	trace_mthca_post_recv(qp->ib.device, false, qp->qpn, wr);
	return 0;
}

static __always_inline int mthca_post_recv(struct mthca_qp *qp, const struct ib_recv_wr *wr,
					   const struct ib_recv_wr **bad_wr, bool memfree)
{
	struct mthca_recv_batch batch;
	unsigned long flags;
	int err;

	if (unlikely(!wr))
		return 0;

	spin_lock_irqsave(&qp->rq.lock, flags);
	batch = mthca_new_rq_batch(&qp->rq);
	do {
		err = mthca_add_recv(qp, wr, &batch, memfree);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
		if (!memfree && unlikely(batch.count == MTHCA_DB_MAX_RECVS)) {
			batch.count = mthca_recv_db_count(batch.count);
			mthca_ring_rq_db(qp, batch);
			batch = mthca_new_rq_batch(&qp->rq);
		}
		wr = wr->next;
	} while (unlikely(wr));

	if (memfree)
		mthca_announce_recvs(qp);
	else if (likely(batch.count))
		mthca_ring_rq_db(qp, batch);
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

/* Posts one request in the first free WQE. */
static __always_inline int mthca_add_srq_recv(struct mthca_srq *srq, const struct ib_recv_wr *wr,
					      bool memfree)
{
	struct mthca_hw_wqe *wqe = srq->first_free;
	union mthca_srq_entry *entry;

	if (unlikely(wqe == srq->last_free))
		return -ENOMEM;
	if (unlikely(mthca_set_scatter_list(wqe, wr, &srq->size, true) < 0))
		return -EINVAL;

	entry = &srq->entries[wqe->srq_index];
	if (memfree) {
		srq->posted++;
	} else {
		wqe->nds = 0;
		WRITE_ONCE(srq->last_posted->nds, cpu_to_be32(MTHCA_LINK_DOORBELL));
		srq->last_posted = wqe;
	}
	wqe->srq_index = MTHCA_SRQ_POSTED;
	srq->first_free = entry->next_free;
	entry->wr_id = wr->wr_id;
	trace_mthca_post_recv(srq->ib.device, true, srq->srqn, wr);
	return 0;
}

static __always_inline struct mthca_recv_batch mthca_new_srq_batch(const struct mthca_srq *srq)
{
	return (struct mthca_recv_batch){
		.first = srq->first_free->srq_index << srq->size.wqe_shift,
	};
}

/* Receives that a chip has not heard of wait for the replay, which announces them all. */
static __always_inline void mthca_announce_srq_recvs(struct mthca_srq *srq,
						     struct mthca_recv_batch batch, bool memfree)
{
	struct mthca_dev *dev = to_mthca(srq->ib.device);

	if (!mthca_epoch_live(dev, srq->epoch))
		return;
	if (memfree)
		mthca_db_rec_set_posted(&srq->db_rec, srq->posted);
	else
		mthca_ring_recv_db(dev, srq->srqn, batch);
}

static __always_inline int mthca_post_srq(struct mthca_srq *srq, const struct ib_recv_wr *wr,
					  const struct ib_recv_wr **bad_wr, bool memfree)
{
	struct mthca_recv_batch batch;
	unsigned long flags;
	int err;

	if (unlikely(!wr))
		return 0;

	spin_lock_irqsave(&srq->lock, flags);
	batch = mthca_new_srq_batch(srq);
	do {
		err = mthca_add_srq_recv(srq, wr, memfree);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
		if (!memfree && unlikely(++batch.count == MTHCA_DB_MAX_RECVS)) {
			batch.count = mthca_recv_db_count(batch.count);
			mthca_announce_srq_recvs(srq, batch, memfree);
			batch = mthca_new_srq_batch(srq);
		}
		wr = wr->next;
	} while (unlikely(wr));

	if (memfree || likely(batch.count))
		mthca_announce_srq_recvs(srq, batch, memfree);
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
