// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Looking through a kernel CQ's entries, and moving them: for a resize or a QP's reset. */

#include "datapath/cq_ring.h"
#include "datapath/sw_flush.h"
#include "verbs/srq.h"

/* Counts the entries that wait to be polled. The caller may then read them. */
static u32 mthca_cq_count_waiting(const struct mthca_cq *cq)
{
	u32 count = 0;

	while (count < cq->buf.mask &&
	       mthca_cqe_valid(mthca_cqe_at(&cq->buf, cq->cons_index + count)))
		count++;
	/* The rest of each entry must be read after its owner bit. */
	dma_rmb();
	return count;
}

/* Where the chip starts to write in the new ring, if @waiting entries are in the old one */
static u32 mthca_cq_resize_index(const struct mthca_cq *cq, u32 waiting)
{
	u32 index = cq->cons_index + waiting;

	return to_mthca(cq->ib.device)->memfree ? index : index & cq->buf.mask;
}

/**
 * mthca_cq_switch_to_resize_buf() - follow the chip, which has moved to the new
 *	ring
 * @cq: the CQ
 *
 * The chip copies nothing, so we put the waiting entries just before the first
 * one that it writes. The old ring takes the new one's place in the caller's
 * structure, to be freed.
 *
 * Context: the CQ's lock is held.
 */
void mthca_cq_switch_to_resize_buf(struct mthca_cq *cq)
{
	u32 count = min(mthca_cq_count_waiting(cq), cq->resize_buf->mask);
	u32 first = mthca_cq_resize_index(cq, count) - count;

	lockdep_assert_held(&cq->lock);
	for (u32 i = 0; i < count; i++)
		*mthca_cqe_at(cq->resize_buf, first + i) =
			*mthca_cqe_at(&cq->buf, cq->cons_index + i);

	swap(cq->buf, *cq->resize_buf);
	cq->resize_buf = NULL;
	cq->cons_index = first;
	mthca_cq_update_next_cqe(cq);
}

/**
 * mthca_cq_follow_resize() - switch to the new ring if the chip has begun to
 *	write there
 * @cq: a CQ that is being resized
 *
 * The chip moves before RESIZE_CQ ends, and may raise an event for an entry in
 * the new ring.
 *
 * Context: the CQ's lock is held.
 */
void mthca_cq_follow_resize(struct mthca_cq *cq)
{
	u32 index = mthca_cq_resize_index(cq, mthca_cq_count_waiting(cq));

	if (!mthca_cqe_valid(mthca_cqe_at(cq->resize_buf, index)))
		return;
	/* The old ring is complete once the new one is in use, so it is read after that. */
	dma_rmb();
	mthca_cq_switch_to_resize_buf(cq);
}

static bool mthca_cq_owes_completions(struct mthca_cq *cq)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);
	struct mthca_wq *wq;

	list_for_each_entry(wq, &cq->wqs, node)
		if (mthca_epoch_dead(dev, READ_ONCE(wq->epoch)) && !mthca_wq_is_kept(wq) &&
		    wq->tail != READ_ONCE(wq->head))
			return true;
	return !list_empty(&cq->backlog);
}

/**
 * mthca_cq_pending() - tell whether a poll would find anything
 * @cq: the CQ
 *
 * Context: any.
 *
 * Return: true if it would.
 */
bool mthca_cq_pending(struct mthca_cq *cq)
{
	unsigned long flags;
	bool pending;

	spin_lock_irqsave(&cq->lock, flags);
	if (unlikely(cq->resize_buf))
		mthca_cq_follow_resize(cq);
	pending = mthca_cqe_valid(cq->next_cqe) ||
		  (!mthca_cq_plain(cq) && mthca_cq_owes_completions(cq));
	spin_unlock_irqrestore(&cq->lock, flags);
	return pending;
}

/**
 * mthca_cq_purge() - remove a QP's entries from a CQ
 * @cq: the CQ
 * @qp: the QP, which the chip no longer knows
 */
void mthca_cq_purge(struct mthca_cq *cq, struct mthca_qp *qp)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);
	struct mthca_saved_wc *saved, *next;
	u32 removed = 0;
	u64 wr_id;

	guard(mutex)(&cq->resize_lock);
	spin_lock_irq(&cq->lock);

	list_for_each_entry_safe(saved, next, &cq->backlog, node)
		if (saved->wc.qp == &qp->ib)
			mthca_saved_wc_free(saved);

	/* The chip may add entries behind the newest, so the others move up toward that. */
	for (u32 i = mthca_cq_count_waiting(cq); i--; ) {
		struct mthca_hw_cqe *cqe = mthca_cqe_at(&cq->buf, cq->cons_index + i);

		if (mthca_cqe_qpn(cqe) == qp->qpn) {
			if (qp->srq && !mthca_cqe_is_send(cqe))
				mthca_srq_retire(qp->srq, be32_to_cpu(cqe->wqe_address), &wr_id);
			removed++;
		} else if (removed) {
			*mthca_cqe_at(&cq->buf, cq->cons_index + i + removed) = *cqe;
		}
	}

	mthca_cq_begin_consuming(cq);
	for (u32 i = 0; i < removed; i++)
		mthca_cqe_at(&cq->buf, cq->cons_index++)->owner = MTHCA_ENTRY_CHIP_OWNED;
	mthca_cq_update_next_cqe(cq);
	if (removed && mthca_epoch_live(dev, cq->epoch))
		mthca_cq_report_cons_index(cq, removed, dev->memfree);
	spin_unlock_irq(&cq->lock);
}
