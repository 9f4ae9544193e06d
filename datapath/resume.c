// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A chip starts each queue empty, at its first entry. After a reset our queues are
 * neither, and their consumers go on posting and polling. So the replay makes each
 * ring look new, under the locks of the data path:
 *
 *   a CQ             its completions move to a backlog, which polls take first
 *   a send queue     its requests complete into that backlog, as if lost on the link
 *   a receive queue  its requests move to the start of the ring, and are announced
 *
 * All CQs come first, because a CQE names its request by the place in the ring.
 */

#include "datapath/cq_ring.h"
#include "datapath/poll.h"
#include "datapath/recv.h"
#include "datapath/resume.h"
#include "datapath/sw_flush.h"

/**
 * mthca_cq_empty_ring() - make a CQ's ring as it was when it was allocated
 * @cq: a CQ of a dead epoch
 *
 * Return: 0, or -ENOMEM with no completion lost.
 */
int mthca_cq_empty_ring(struct mthca_cq *cq)
{
	spin_lock_irq(&cq->lock);
	while (mthca_cqe_valid(cq->next_cqe)) {
		struct mthca_saved_wc *saved;

		spin_unlock_irq(&cq->lock);
		saved = kzalloc(sizeof(*saved), GFP_KERNEL);
		if (!saved)
			return -ENOMEM;

		spin_lock_irq(&cq->lock);
		if (mthca_poll_cqes(cq, 1, &saved->wc))
			list_add_tail(&saved->node, &cq->backlog);
		else
			kfree(saved);
	}

	mthca_queue_buf_clear_entries(&cq->buf.qbuf);
	cq->cons_index = 0;
	cq->events = 0;
	mthca_cq_update_next_cqe(cq);
	spin_unlock_irq(&cq->lock);
	return 0;
}

/* Returns how many more @spare entries it needs, or 0 once the queue is the chip's again. */
static u32 mthca_sq_try_resume(struct mthca_wq *sq, struct list_head *spare, u32 spares)
{
	struct mthca_saved_wc *saved, *next;
	u32 missing;

	spin_lock_irq(&sq->cq->lock);
	spin_lock(&sq->lock);
	missing = max(sq->head - sq->tail, spares) - spares;
	if (!missing) {
		list_for_each_entry_safe(saved, next, spare, node)
			if (mthca_sw_flush_one(sq, &saved->wc))
				list_move_tail(&saved->node, &sq->cq->backlog);
		mthca_wq_restart(sq, 0);
		WRITE_ONCE(sq->epoch, to_mthca(sq->qp->ib.device)->epoch);
	}
	spin_unlock(&sq->lock);
	spin_unlock_irq(&sq->cq->lock);
	return missing;
}

/**
 * mthca_sq_resume() - end the sends that the chip has missed, and let the next
 *	ones ring
 * @sq: the send queue of a datagram QP that has just been installed again
 *
 * Return: 0, or -ENOMEM if the queue is unchanged.
 */
int mthca_sq_resume(struct mthca_wq *sq)
{
	struct mthca_saved_wc *saved, *next;
	u32 spares = 0, missing;
	LIST_HEAD(spare);

	/* The consumer may post more meanwhile, but no more than the queue holds. */
	while ((missing = mthca_sq_try_resume(sq, &spare, spares))) {
		for (; missing; missing--, spares++) {
			saved = kzalloc(sizeof(*saved), GFP_KERNEL);
			if (!saved)
				goto free_spare;
			list_add(&saved->node, &spare);
		}
	}

free_spare:
	list_for_each_entry_safe(saved, next, &spare, node)
		mthca_saved_wc_free(saved);
	return missing ? -ENOMEM : 0;
}

/* Reverses the order of the receives from WQE @first up to, but not including, @end. */
static void mthca_rq_reverse(struct mthca_wq *rq, u32 first, u32 end)
{
	for (; first + 1 < end; first++, end--) {
		__be32 *left = (void *)mthca_wqe_at(rq, first);
		__be32 *right = (void *)mthca_wqe_at(rq, end - 1);

		/* The first word stays, since it is the address of the next place in the ring. */
		for (u32 word = 1; word < rq->stride / sizeof(*left); word++)
			swap(left[word], right[word]);
		swap(rq->wr_ids[first], rq->wr_ids[end - 1]);
	}
}

/* Turns the ring until WQE @oldest is the first. Three reversals do that in place. */
static void mthca_rq_rotate(struct mthca_wq *rq, u32 oldest)
{
	mthca_rq_reverse(rq, 0, oldest);
	mthca_rq_reverse(rq, oldest, rq->size.wqe_cnt);
	mthca_rq_reverse(rq, 0, rq->size.wqe_cnt);
}

static void mthca_tavor_ring_for_all_recvs(struct mthca_dev *dev, struct mthca_wq *rq)
{
	for (u32 index = 0; index < rq->head; index += MTHCA_DB_MAX_RECVS) {
		const struct mthca_hw_wqe *before = mthca_wqe_at(rq, (index ?: rq->size.wqe_cnt) - 1);
		u32 nds = be32_get_bits(before->nds, MTHCA_LINK_NDS) ?:
			  be32_get_bits(rq->oldest_link, MTHCA_LINK_NDS);
		struct mthca_recv_batch batch = {
			.count = mthca_recv_db_count(rq->head - index),
			.first = mthca_wqe_address(&rq->size, index) | nds,
		};

		mthca_ring_recv_db(dev, rq->qp->qpn, batch);
	}
}

/**
 * mthca_rq_resume() - tell the chip of all receives that are outstanding
 * @rq: the receive queue of a datagram QP that has just been installed again
 */
void mthca_rq_resume(struct mthca_wq *rq)
{
	struct mthca_dev *dev = to_mthca(rq->qp->ib.device);
	u32 outstanding;

	spin_lock_irq(&rq->cq->lock);
	spin_lock(&rq->lock);
	outstanding = rq->head - rq->tail;
	if (outstanding)
		mthca_rq_rotate(rq, rq->tail_index % rq->size.wqe_cnt);
	mthca_wq_restart(rq, outstanding);
	WRITE_ONCE(rq->epoch, dev->epoch);

	if (mthca_epoch_live(dev, rq->epoch)) {
		if (dev->memfree)
			mthca_db_rec_set_posted(&rq->db_rec, outstanding);
		else
			mthca_tavor_ring_for_all_recvs(dev, rq);
	}
	spin_unlock(&rq->lock);
	spin_unlock_irq(&rq->cq->lock);
}
