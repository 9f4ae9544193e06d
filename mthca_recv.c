// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting receives to a QP; include/recv.h tells how. */

#include "recv.h"
#include "trace.h"

/* Fills the next slot and sets *@units to the WQE's size, or returns false. */
static __always_inline bool mthca_add_recv(struct mthca_qp *qp,
					   const struct ib_recv_wr *wr,
					   u32 *units, bool memfree, bool brief)
{
	struct mthca_wq *rq = &qp->rq;
	struct mthca_hw_wqe *wqe = rq->wqe;

	if (brief) {
		*units = 1 + wr->num_sge;
		if (!mthca_put_usual_scatter(wqe, wr, &rq->longest, memfree))
			return false;
	} else {
		*units = mthca_put_scatter(wqe, wr, rq->shape.max_sge,
					   &rq->longest, memfree);
		if (!*units)
			return false;
		trace_mthca_post_recv(qp->ib.device, false, qp->number, wr);
	}

	if (!memfree) {
		wqe->next_size = cpu_to_be32(MTHCA_LINK_DOORBELL);
		WRITE_ONCE(rq->last->next_size,
			   cpu_to_be32(MTHCA_LINK_DOORBELL + *units));
		rq->last = wqe;
	}
	mthca_wq_advance(rq, wqe, wr->wr_id);
	return true;
}

static __always_inline void mthca_announce_recvs(struct mthca_qp *qp, u32 first,
						 u32 count, bool memfree,
						 bool brief)
{
	u32 head = qp->rq.head + count;

	mthca_wq_publish(&qp->rq, head);
	if (memfree)
		mthca_record_posts(&qp->rq.record, head);
	else if (brief || !mthca_seems_failed(qp->ib.device))
		mthca_ring_recv(qp->ib.device, first, qp->number, count);
}

/* Posts as much of *@list as one doorbell can carry, and moves on past that. */
static __always_inline int mthca_recv_batch(struct mthca_qp *qp,
					    const struct ib_recv_wr **list,
					    bool memfree, bool brief)
{
	const struct ib_recv_wr *wr = *list;
	struct mthca_wq *rq = &qp->rq;
	u32 first, units, room, count;

	if (mthca_wq_full(rq))
		return mthca_wq_refusal(rq);
	first = mthca_wq_address(rq);
	if (!mthca_add_recv(qp, wr, &units, memfree, brief))
		return -EINVAL;
	first += units;

	*list = wr->next;
	if (likely(!*list)) {
		mthca_announce_recvs(qp, first, 1, memfree, brief);
		return 0;
	}

	room = mthca_wq_room(rq);
	if (!memfree)
		room = min_t(u32, room, MTHCA_DB_MAX_RECVS);
	for (count = 1; *list && count != room; *list = (*list)->next, count++)
		if (!mthca_add_recv(qp, *list, &units, memfree, brief))
			break;
	mthca_announce_recvs(qp, first, count, memfree, brief);
	return 0;
}

/* Would the chip leave a receive lying that it ought to flush? */
static __always_inline bool mthca_recv_unheard(struct mthca_qp *qp, bool memfree)
{
	if (mthca_seems_failed(qp->ib.device))
		return true;
	/* Transitions do not wait for posts, so this can only be a glance. */
	return memfree && unlikely(data_race(qp->state) == IB_QPS_ERR);
}

static noinline int mthca_recv_rest(struct mthca_qp *qp,
				    const struct ib_recv_wr *wr,
				    const struct ib_recv_wr **bad_wr)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	int err = mthca_post_list(&qp->rq.lock, wr, bad_wr,
				  mthca_recv_batch(qp, &wr, dev->memfree, false));

	if (mthca_failed(dev))
		mthca_flush_kick(dev);
	else if (mthca_recv_unheard(qp, dev->memfree))
		queue_work(dev->card->work_queue, &qp->prompter);
	return err;
}

static __always_inline int mthca_post_recv(struct ib_qp *ibqp,
					   const struct ib_recv_wr *wr,
					   const struct ib_recv_wr **bad_wr,
					   bool memfree)
{
	struct mthca_wq *rq = &to_mthca_qp(ibqp)->rq;
	struct mthca_qp *qp;
	unsigned long flags;

	/* Or the compiler saves one register for the lock and one for the QP. */
	OPTIMIZER_HIDE_VAR(rq);
	spin_lock_irqsave(&rq->lock, flags);
	qp = container_of(rq, struct mthca_qp, rq);

	if (likely(wr) && !mthca_recv_unheard(qp, memfree) &&
	    !trace_mthca_post_recv_enabled() &&
	    !mthca_recv_batch(qp, &wr, memfree, true) && likely(!wr)) {
		spin_unlock_irqrestore(&rq->lock, flags);
		return 0;
	}
	spin_unlock_irqrestore(&rq->lock, flags);
	return mthca_recv_rest(rq->qp, wr, bad_wr);
}

int mthca_tavor_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	return mthca_post_recv(ibqp, wr, bad_wr, false);
}

int mthca_memfree_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr)
{
	return mthca_post_recv(ibqp, wr, bad_wr, true);
}
