// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The memory and the bookkeeping of a kernel QP's two work queues. */

#include "datapath/cq_ring.h"
#include "datapath/send_fastreg.h"
#include "verbs/pd.h"
#include "verbs/wq.h"

static __be32 mthca_next_wqe_address(const struct mthca_wq *wq, u32 index)
{
	return cpu_to_be32(mthca_wqe_address(&wq->size, mthca_wq_next_index(wq, index)));
}

/* Writes, once, all those parts of the WQEs that posting leaves alone. */
static void mthca_wqs_format(struct mthca_qp *qp, bool memfree)
{
	struct mthca_wq *sq = &qp->sq, *rq = &qp->rq;

	for (u32 index = 0; index < rq->size.wqe_cnt; index++) {
		struct mthca_hw_wqe *wqe = mthca_wqe_at(rq, index);

		wqe->nda = mthca_next_wqe_address(rq, index);
		if (memfree) {
			wqe->nds = cpu_to_be32(1 + rq->size.max_sge);
			mthca_fill_with_terminators(wqe, rq->size.wqe_shift);
		} else {
			wqe->nda |= cpu_to_be32(MTHCA_LINK_RECV_VALID);
		}
	}
	for (u32 index = 0; memfree && index < sq->size.wqe_cnt; index++)
		mthca_wqe_at(sq, index)->nda = mthca_next_wqe_address(sq, index);
}

static void mthca_wq_rewind(struct mthca_wq *wq)
{
	spin_lock_irq(&wq->cq->lock);
	spin_lock(&wq->lock);
	mthca_wq_restart(wq, 0);
	if (wq->db_rec.hw)
		wq->db_rec.hw->counter = 0;
	spin_unlock(&wq->lock);
	spin_unlock_irq(&wq->cq->lock);
}

/**
 * mthca_wqs_rewind() - empty both queues, and remove their completions
 * @qp: a QP that the chip no longer knows, and whose queues are closed
 */
void mthca_wqs_rewind(struct mthca_qp *qp)
{
	mthca_cq_purge(qp->rq.cq, qp);
	if (qp->sq.cq != qp->rq.cq)
		mthca_cq_purge(qp->sq.cq, qp);
	mthca_wq_rewind(&qp->rq);
	mthca_wq_rewind(&qp->sq);
}

static void mthca_wq_init(struct mthca_wq *wq)
{
	wq->stride = BIT(wq->size.wqe_shift);
	wq->qbuf = &wq->qp->qbuf;
	mthca_wq_rewind(wq);

	spin_lock_irq(&wq->cq->lock);
	list_add_tail(&wq->node, &wq->cq->wqs);
	spin_unlock_irq(&wq->cq->lock);
}

/* Taking the lock also waits for a poll that has found the QP. */
static void mthca_wq_detach_from_cq(struct mthca_wq *wq)
{
	spin_lock_irq(&wq->cq->lock);
	list_del(&wq->node);
	wq->cq->last_qpn = MTHCA_NO_QPN;
	spin_unlock_irq(&wq->cq->lock);
}

/* Each of these calls also takes what was never allocated. */
static void mthca_wqs_free_memory(struct mthca_dev *dev, struct mthca_qp *qp)
{
	mthca_fastreg_sq_destroy(qp);
	mthca_queue_buf_free(dev, &qp->qbuf);
	mthca_db_rec_free(dev, &qp->rq.db_rec);
	mthca_db_rec_free(dev, &qp->sq.db_rec);
	kvfree(qp->sq.wr_ids);
}

static int mthca_wqs_alloc_memory(struct mthca_dev *dev, struct mthca_qp *qp)
{
	struct mthca_wq *sq = &qp->sq, *rq = &qp->rq;
	int err;

	sq->wr_ids = kvmalloc_array(sq->size.wqe_cnt + rq->size.wqe_cnt, sizeof(u64), GFP_KERNEL);
	if (!sq->wr_ids)
		return -ENOMEM;
	rq->wr_ids = sq->wr_ids + sq->size.wqe_cnt;

	err = mthca_db_rec_alloc(dev, &sq->db_rec, MTHCA_DB_REC_SQ, qp->qpn);
	if (err)
		return err;
	err = mthca_db_rec_alloc(dev, &rq->db_rec, MTHCA_DB_REC_RQ, qp->qpn);
	if (err)
		return err;
	err = mthca_queue_buf_alloc(dev, &qp->qbuf, PAGE_ALIGN(mthca_wq_end(&sq->size)),
				    mthca_pdn(qp->ib.pd));
	if (err)
		return err;
	return mthca_fastreg_sq_create(qp);
}

/**
 * mthca_wqs_alloc() - give a kernel QP two empty queues
 * @qp: a QP that has its number, its sizes and its CQs
 *
 * Return: 0 or a negative error.
 */
int mthca_wqs_alloc(struct mthca_qp *qp)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	int err = mthca_wqs_alloc_memory(dev, qp);

	if (err) {
		mthca_wqs_free_memory(dev, qp);
		return err;
	}

	if (qp->ib.qp_type == IB_QPT_RC)
		atomic_inc(&dev->sw_flush->kernel_rc_qps);
	mthca_wq_init(&qp->sq);
	mthca_wq_init(&qp->rq);
	mthca_wqs_format(qp, dev->memfree);
	return 0;
}

/**
 * mthca_wqs_free() - undo mthca_wqs_alloc()
 * @qp: the QP
 */
void mthca_wqs_free(struct mthca_qp *qp)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);

	if (qp->ib.qp_type == IB_QPT_RC)
		atomic_dec(&dev->sw_flush->kernel_rc_qps);
	mthca_wq_detach_from_cq(&qp->sq);
	mthca_wq_detach_from_cq(&qp->rq);
	mthca_wqs_free_memory(dev, qp);
}
