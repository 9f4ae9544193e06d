// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Moving a kernel CQ's entries about: for a resize, and to purge a QP's. */

#include "qp.h"

/* How many entries wait in the ring. They may be read on return. */
static u32 mthca_cq_backlog(const struct mthca_cq *cq)
{
	u32 count = 0;

	while (count < cq->entries.mask &&
	       mthca_cqe_valid(mthca_cqe_at(&cq->entries, cq->consumer + count)))
		count++;
	/* The owner bits vouch for the rest only once they are seen. */
	dma_rmb();
	return count;
}

/* Where the chip goes on in the new ring, if @count wait in the old one */
static u32 mthca_cq_switch_point(const struct mthca_cq *cq, u32 count)
{
	u32 producer = cq->consumer + count;

	return to_mthca(cq->ib.device)->memfree ? producer :
						  producer & cq->entries.mask;
}

/**
 * mthca_cq_move_in() - follow the chip, which has switched to the new ring
 * @cq: the CQ, locked
 *
 * The chip copies nothing, so the waiting entries go just before the first one
 * that it writes. The old ring takes the successor's place, to be freed.
 */
void mthca_cq_move_in(struct mthca_cq *cq)
{
	u32 count = min(mthca_cq_backlog(cq), cq->successor->mask);
	u32 first = mthca_cq_switch_point(cq, count) - count;

	lockdep_assert_held(&cq->lock);
	for (u32 i = 0; i < count; i++)
		*mthca_cqe_at(cq->successor, first + i) =
			*mthca_cqe_at(&cq->entries, cq->consumer + i);

	swap(cq->entries, *cq->successor);
	cq->successor = NULL;
	cq->consumer = first;
	mthca_cq_seek(cq);
}

/* The chip switches before the command ends, and may announce new entries. */
void mthca_cq_follow_resize(struct mthca_cq *cq)
{
	if (!cq->successor ||
	    !mthca_cqe_valid(mthca_cqe_at(cq->successor,
					  mthca_cq_switch_point(cq, 0))))
		return;
	/* The old ring is final from the moment that the new one is in use. */
	dma_rmb();
	mthca_cq_move_in(cq);
}

/* The ring is empty, but a resize or a failure may have put more elsewhere. */
static noinline bool mthca_cq_has_more(struct mthca_cq *cq)
{
	struct mthca_wq *wq;

	mthca_cq_follow_resize(cq);
	if (mthca_cqe_valid(cq->oldest))
		return true;

	if (READ_ONCE(to_mthca(cq->ib.device)->halted))
		list_for_each_entry(wq, &cq->queues, node)
			if (wq->tail != READ_ONCE(wq->head))
				return true;
	return false;
}

/* Would a poll find anything? */
bool mthca_cq_pending(struct mthca_cq *cq)
{
	unsigned long flags;
	bool pending;

	spin_lock_irqsave(&cq->lock, flags);
	pending = mthca_cqe_valid(cq->oldest) ||
		  (mthca_cq_unsettled(cq) && mthca_cq_has_more(cq));
	spin_unlock_irqrestore(&cq->lock, flags);
	return pending;
}

/* Removes the entries of a QP that the chip has let go. */
void mthca_cq_purge(struct mthca_cq *cq, struct mthca_qp *qp)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);
	u32 removed = 0;
	u64 wr_id;

	guard(mutex)(&cq->resizing);
	spin_lock_irq(&cq->lock);

	/* The others close ranks toward the newest, where the chip adds more. */
	for (u32 i = mthca_cq_backlog(cq); i--; ) {
		struct mthca_hw_cqe *cqe = mthca_cqe_at(&cq->entries,
							cq->consumer + i);

		if (mthca_cqe_qp(cqe) == qp->number) {
			if (qp->srq && !mthca_cqe_is_send(cqe))
				mthca_srq_retire(qp->srq, be32_to_cpu(cqe->wqe),
						 &wr_id);
			removed++;
		} else if (removed) {
			*mthca_cqe_at(&cq->entries,
				      cq->consumer + i + removed) = *cqe;
		}
	}

	for (u32 i = 0; i < removed; i++)
		mthca_cqe_at(&cq->entries, cq->consumer++)->owner =
			MTHCA_ENTRY_CHIP_OWNED;
	mthca_cq_seek(cq);
	if (removed)
		mthca_cq_consumed(dev, cq, removed, dev->memfree);
	spin_unlock_irq(&cq->lock);
}
