// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The send queue of an RC QP under fast registration.
 *
 * IB_WR_REG_MR and IB_WR_LOCAL_INV are table writes by the CPU, each with a
 * NOP in its slot through which the chip gives it order, a completion and a
 * flush. A request passes three marks in turn:
 *
 *   posted      its WQE is built, but not linked
 *   applied     its table write, if it has one, is done
 *   announced   the chip has been given the WQE
 *
 * As a rule all three happen within the post. A write waits while earlier
 * requests may still need the old mapping, or the chip may remember the new
 * key. An invalidation is announced only once the chip has forgotten the key,
 * even an unsignalled one, since whatever follows it is proof of it. Whatever
 * waits holds up all behind it, until a work item has removed the cause.
 */

#include "fast_reg.h"
#include "trace.h"

/* Regions that are made one after another fall into different ones. */
#define MTHCA_KEY_BUCKETS	128

struct mthca_note {
	struct mthca_link link;
	struct mthca_key_change change;
	enum ib_wr_opcode opcode;
	bool signalled;			/* as the consumer asked */
	bool watched;			/* a write may wait for its completion */
	u64 after;			/* the request to finish before its write */
	u64 ticket;			/* to be synced before it is announced */
};

struct mthca_backlog {
	struct mthca_qp *qp;
	struct work_struct work;

	/* Under the send lock. Counts run like sq.head, and have their slots. */
	u32 applied, applied_slot;
	u32 announced, announced_slot;
	u64 ticket;			/* the newest that this queue has drawn */
	u64 synced;			/* the newest that the work has seen to */

	/* Requests are also numbered from 1, in a way that never comes round. */
	u64 posted;
	u64 last_read;
	u64 last_use[MTHCA_KEY_BUCKETS];	/* of a fast region's lkey */

	struct mthca_note notes[];
};

static bool mthca_changes_key(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_REG_MR || opcode == IB_WR_LOCAL_INV;
}

static u64 *mthca_last_use(struct mthca_backlog *backlog, u32 key)
{
	return &backlog->last_use[key / MTHCA_TAGS % MTHCA_KEY_BUCKETS];
}

static bool mthca_unfinished(const struct mthca_backlog *backlog, u64 request)
{
	const struct mthca_wq *sq = &backlog->qp->sq;

	return backlog->posted - request < sq->head - READ_ONCE(sq->tail);
}

static bool mthca_apply(struct mthca_backlog *backlog, struct mthca_note *note)
{
	struct mthca_dev *dev = to_mthca(backlog->qp->ib.device);
	bool in_use = mthca_unfinished(backlog, note->after);
	enum mthca_key_outcome outcome = MTHCA_KEY_DONE;

	/* A registration that is about to be flushed must not take effect. */
	if (note->opcode == IB_WR_LOCAL_INV ||
	    (note->opcode == IB_WR_REG_MR &&
	     READ_ONCE(backlog->qp->state) != IB_QPS_ERR))
		outcome = mthca_key_apply(dev, &note->change, in_use, &note->ticket);

	backlog->ticket = max(backlog->ticket, note->ticket);
	return outcome == MTHCA_KEY_DONE;
}

/* Rings one doorbell for what may go. Returns false if nothing may. */
static bool mthca_announce(struct mthca_backlog *backlog)
{
	struct mthca_qp *qp = backlog->qp;
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	struct mthca_link first = backlog->notes[backlog->announced_slot].link;
	u32 ready = min_t(u32, backlog->applied - backlog->announced,
			  MTHCA_DB_MAX_SENDS);
	u32 count;

	for (count = 0; count < ready; count++) {
		u32 slot = backlog->announced_slot;

		if (!mthca_key_synced(dev, backlog->notes[slot].ticket))
			break;
		mthca_link_send(&qp->sq, mthca_wqe_at(qp, &qp->sq, slot),
				backlog->notes[slot].link, !count, dev->memfree);
		backlog->announced_slot = mthca_wq_after(&qp->sq, slot);
	}
	if (!count)
		return false;

	mthca_ring_send(qp, first, backlog->announced, count, dev->memfree);
	backlog->announced += count;
	return true;
}

void mthca_backlog_wake(struct mthca_qp *qp)
{
	queue_work(to_mthca(qp->ib.device)->card->work_queue, &qp->backlog->work);
}

static void mthca_advance(struct mthca_backlog *backlog)
{
	struct mthca_qp *qp = backlog->qp;
	struct mthca_dev *dev = to_mthca(qp->ib.device);

	lockdep_assert_held(&qp->sq.lock);
	if (!qp->sq.open)
		return;
	/* From here on polls flush the queue, and the marks mean nothing. */
	if (mthca_failed(dev)) {
		mthca_flush_kick(dev);
		return;
	}

	while (backlog->applied != qp->sq.head &&
	       mthca_apply(backlog, &backlog->notes[backlog->applied_slot])) {
		backlog->applied++;
		backlog->applied_slot = mthca_wq_after(&qp->sq,
						       backlog->applied_slot);
	}
	while (backlog->announced != backlog->applied && mthca_announce(backlog))
		;

	/* A sync may have ended since the marks above stopped for it. */
	if (backlog->ticket > backlog->synced)
		mthca_backlog_wake(qp);
}

static void mthca_backlog_work(struct work_struct *work)
{
	struct mthca_backlog *backlog = container_of(work, struct mthca_backlog,
						     work);
	struct mthca_qp *qp = backlog->qp;
	u64 ticket;

	spin_lock_irq(&qp->sq.lock);
	ticket = backlog->ticket;
	spin_unlock_irq(&qp->sq.lock);

	mthca_key_sync(to_mthca(qp->ib.device), ticket);

	spin_lock_irq(&qp->sq.lock);
	backlog->synced = ticket;
	mthca_advance(backlog);
	spin_unlock_irq(&qp->sq.lock);
}

/* Retires a successful send. Returns false if the consumer is not to see it. */
bool mthca_backlog_complete(struct mthca_qp *qp, u32 slot, u32 span,
			    enum ib_wc_opcode opcode, struct ib_wc *wc)
{
	const struct mthca_note *note = &qp->backlog->notes[slot];
	bool signalled = note->signalled, watched = note->watched;
	u64 wr_id;

	if (note->opcode == IB_WR_LOCAL_INV)
		opcode = IB_WC_LOCAL_INV;
	wr_id = mthca_wq_retire(&qp->sq, slot, span);

	if (watched)
		mthca_backlog_wake(qp);
	if (signalled) {
		wc->wr_id = wr_id;
		wc->opcode = opcode;
	}
	return signalled;
}

bool mthca_backlog_unsignalled_change(const struct mthca_qp *qp, u32 slot)
{
	const struct mthca_note *note = &qp->backlog->notes[slot];

	return mthca_changes_key(note->opcode) && !note->signalled;
}

static int mthca_build_key_change(struct mthca_qp *qp,
				  const struct ib_send_wr *wr,
				  struct mthca_note *note)
{
	struct mthca_backlog *backlog = qp->backlog;
	struct mthca_wq *sq = &qp->sq;
	struct mthca_hw_wqe *wqe = sq->wqe;
	bool fenced = wr->send_flags & IB_SEND_FENCE;
	int err;

	err = wr->opcode == IB_WR_REG_MR ?
	      mthca_key_prepare_register(qp->ib.pd, reg_wr(wr), &note->change) :
	      mthca_key_prepare_invalidate(qp->ib.pd, wr->ex.invalidate_rkey,
					   &note->change);
	if (err)
		return err;

	note->after = max(*mthca_last_use(backlog, note->change.key),
			  fenced ? backlog->last_read : 0);

	note->link.address_opcode = mthca_wq_address(sq) | MTHCA_OP_NOP;
	note->link.units_fence = mthca_wqe_units(wqe, wqe + 1) |
				 (fenced ? MTHCA_LINK_FENCE : 0);
	wqe->control = cpu_to_be32(MTHCA_WQE_ONE |
				   (note->signalled ? MTHCA_WQE_SIGNALLED : 0));
	wqe->immediate = 0;

	mthca_wq_advance(sq, wqe, wr->wr_id);
	trace_mthca_post_send(qp, wr, wqe);
	return 0;
}

/* Notes what later key changes must wait for; returns false if nothing. */
static bool mthca_watch(struct mthca_backlog *backlog,
			const struct ib_send_wr *wr, struct mthca_link link)
{
	bool watched = (link.address_opcode & MTHCA_LINK_OPCODE) >= MTHCA_OP_READ;
	u64 request = backlog->posted + 1;

	if (watched)
		backlog->last_read = request;
	if (wr->send_flags & IB_SEND_INLINE)
		return watched;

	for (int i = 0; i < wr->num_sge; i++) {
		u32 key = wr->sg_list[i].lkey;

		if (key != backlog->qp->ib.pd->local_dma_lkey) {
			*mthca_last_use(backlog, key) = request;
			watched = true;
		}
	}
	return watched;
}

static int mthca_build_other(struct mthca_qp *qp, const struct ib_send_wr *wr,
			     struct mthca_note *note)
{
	struct mthca_hw_wqe *wqe = qp->sq.wqe;
	int err = mthca_build_send(qp, wr, &note->link);

	if (err)
		return err;

	/* Only a completion tells that it has finished, so we ask for one. */
	note->watched = mthca_watch(qp->backlog, wr, note->link);
	if (note->watched)
		wqe->control |= cpu_to_be32(MTHCA_WQE_SIGNALLED);
	return 0;
}

static int mthca_backlog_add(struct mthca_qp *qp, const struct ib_send_wr *wr)
{
	struct mthca_wq *sq = &qp->sq;
	struct mthca_note *note;
	int err;

	if (mthca_wq_full(sq))
		return mthca_wq_refusal(sq);

	note = &qp->backlog->notes[mthca_wq_slot(sq)];
	*note = (struct mthca_note){
		.opcode = wr->opcode,
		.signalled = qp->signal_all || wr->send_flags & IB_SEND_SIGNALED,
	};
	err = mthca_changes_key(wr->opcode) ? mthca_build_key_change(qp, wr, note) :
					      mthca_build_other(qp, wr, note);
	if (err)
		return err;
	qp->backlog->posted++;
	mthca_wq_publish(sq, sq->head + 1);
	return 0;
}

int mthca_fast_reg_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			     const struct ib_send_wr **bad_wr)
{
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	unsigned long flags;
	int err = 0;

	if (!qp->backlog)
		return to_mthca(ibqp->device)->memfree ?
		       mthca_memfree_post_send(ibqp, wr, bad_wr) :
		       mthca_tavor_post_send(ibqp, wr, bad_wr);

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (; wr; wr = wr->next) {
		err = mthca_backlog_add(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	mthca_advance(qp->backlog);
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	return err;
}

/* For a QP on its way to RESET, whose send queue is closed already */
void mthca_backlog_rewind(struct mthca_qp *qp)
{
	struct mthca_backlog *backlog = qp->backlog;

	if (!backlog)
		return;
	spin_lock_irq(&qp->sq.lock);
	backlog->applied = 0;
	backlog->applied_slot = 0;
	backlog->announced = 0;
	backlog->announced_slot = 0;
	spin_unlock_irq(&qp->sq.lock);
}

int mthca_backlog_create(struct mthca_qp *qp)
{
	struct mthca_backlog *backlog;

	if (!to_mthca(qp->ib.device)->fast_reg || qp->ib.qp_type != IB_QPT_RC)
		return 0;

	backlog = kvzalloc(struct_size(backlog, notes, qp->sq.shape.depth),
			   GFP_KERNEL);
	if (!backlog)
		return -ENOMEM;
	backlog->qp = qp;
	INIT_WORK(&backlog->work, mthca_backlog_work);
	qp->backlog = backlog;
	return 0;
}

void mthca_backlog_destroy(struct mthca_qp *qp)
{
	if (!qp->backlog)
		return;
	/* Not cancelled: it may owe an invalidation its sync. */
	flush_work(&qp->backlog->work);
	kvfree(qp->backlog);
}
