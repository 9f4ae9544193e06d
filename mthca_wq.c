// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The memory and the bookkeeping of a kernel QP's two work queues. */

#include "fast_reg.h"
#include "user.h"

/* Everything that posting leaves alone is written here, once. */
void mthca_wqs_format(struct mthca_qp *qp)
{
	bool memfree = to_mthca(qp->ib.device)->memfree;
	struct mthca_wq *sq = &qp->sq, *rq = &qp->rq;

	for (u32 slot = 0; slot < rq->shape.depth; slot++) {
		struct mthca_hw_wqe *wqe = mthca_wqe_at(qp, rq, slot);
		u32 next = mthca_slot_address(&rq->shape,
					      mthca_wq_after(rq, slot));

		if (memfree) {
			wqe->next = cpu_to_be32(next);
			wqe->next_size = cpu_to_be32(1 + rq->shape.max_sge);
			mthca_preset_terminators(wqe, rq->shape.shift);
		} else {
			wqe->next = cpu_to_be32(next | MTHCA_LINK_RECV_VALID);
		}
	}

	for (u32 slot = 0; memfree && slot < sq->shape.depth; slot++)
		mthca_wqe_at(qp, sq, slot)->next =
			cpu_to_be32(mthca_slot_address(&sq->shape,
						       mthca_wq_after(sq, slot)));
}

static void mthca_wq_rewind(struct mthca_qp *qp, struct mthca_wq *wq)
{
	/* Posters keep off a closed queue, so only polls need shutting out. */
	spin_lock_irq(&wq->cq->lock);
	wq->head = 0;
	wq->wr_id = wq->wr_ids;
	wq->tail = 0;
	wq->oldest = 0;
	if (wq->shape.depth) {
		mthca_wq_seek(wq, wq->shape.offset);
		wq->last = mthca_wqe_at(qp, wq, wq->shape.depth - 1);
	}
	if (wq->record.hw)
		wq->record.hw->counter = 0;
	spin_unlock_irq(&wq->cq->lock);
}

/* For a QP that the chip has let go, and that takes no posts */
void mthca_wqs_rewind(struct mthca_qp *qp)
{
	mthca_cq_purge(qp->rq.cq, qp);
	if (qp->sq.cq != qp->rq.cq)
		mthca_cq_purge(qp->sq.cq, qp);

	mthca_wq_rewind(qp, &qp->rq);
	mthca_wq_rewind(qp, &qp->sq);
}

static void mthca_wq_attach(struct mthca_qp *qp, struct mthca_wq *wq)
{
	wq->stride = BIT(wq->shape.shift);
	wq->end = mthca_shape_end(&wq->shape);
	wq->longest = 1;
	mthca_wq_rewind(qp, wq);

	spin_lock_irq(&wq->cq->lock);
	list_add_tail(&wq->node, &wq->cq->queues);
	spin_unlock_irq(&wq->cq->lock);
}

/* Taking the lock also waits for a poll that has found the QP. */
static void mthca_wq_detach(struct mthca_wq *wq)
{
	spin_lock_irq(&wq->cq->lock);
	list_del(&wq->node);
	wq->cq->recent_number = -1;
	spin_unlock_irq(&wq->cq->lock);
}

static void mthca_wqs_free(struct mthca_dev *dev, struct mthca_qp *qp)
{
	mthca_backlog_destroy(qp);
	mthca_ring_destroy(dev, &qp->ring);
	mthca_record_free(dev, &qp->rq.record);
	mthca_record_free(dev, &qp->sq.record);
	kvfree(qp->sq.wr_ids);
}

int mthca_wqs_create(struct mthca_qp *qp)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	struct mthca_wq *sq = &qp->sq, *rq = &qp->rq;
	int err;

	sq->wr_ids = kvmalloc_array(sq->shape.depth + rq->shape.depth,
				    sizeof(u64), GFP_KERNEL);
	if (!sq->wr_ids)
		return -ENOMEM;
	rq->wr_ids = sq->wr_ids + sq->shape.depth;

	err = mthca_record_alloc(dev, &sq->record, MTHCA_RECORD_SQ, qp->number) ?:
	      mthca_record_alloc(dev, &rq->record, MTHCA_RECORD_RQ, qp->number) ?:
	      mthca_ring_create(dev, &qp->ring, PAGE_ALIGN(mthca_shape_end(&sq->shape)),
				mthca_pd_number(qp->ib.pd), 0) ?:
	      mthca_backlog_create(qp);
	if (err) {
		mthca_wqs_free(dev, qp);
		return err;
	}

	if (qp->ib.qp_type == IB_QPT_RC)
		atomic_inc(&dev->kernel_rc_qps);
	mthca_wqs_format(qp);
	mthca_wq_attach(qp, sq);
	mthca_wq_attach(qp, rq);
	return 0;
}

void mthca_wqs_destroy(struct mthca_qp *qp)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);

	if (qp->ib.qp_type == IB_QPT_RC)
		atomic_dec(&dev->kernel_rc_qps);
	mthca_wq_detach(&qp->sq);
	mthca_wq_detach(&qp->rq);
	mthca_wqs_free(dev, qp);
}
