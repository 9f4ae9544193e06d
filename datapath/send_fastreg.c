// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Posting sends on an RC QP when fast registration is on.
 *
 * The CPU carries out IB_WR_REG_MR and IB_WR_LOCAL_INV itself, by writing to the
 * chip's tables (mem/fast_mr.c). Each also takes a WQE, which holds a NOP. That
 * gives it its place in the order, its completion, and its flush after an error.
 *
 * Every request goes through three steps, in the order of posting:
 *
 *   posted    its WQE is built, but the chip does not know of it
 *   applied   its change to a key, if it has one, is written to the tables
 *   linked    the chip has been given the WQE
 *
 * Usually all three happen within the post. But a change is not applied while
 * earlier requests may still need the old mapping, or while the chip may remember
 * an earlier use of the new key. And an invalidation is not linked until the chip
 * has forgotten the key. That holds for an unsignalled one too, since a consumer
 * takes any later completion as proof of it. A request that waits holds up all
 * behind it, until the queue's tasklet finds the cause gone.
 */

#include "base/trace.h"
#include "datapath/send_fastreg.h"

static u64 *mthca_last_use(struct mthca_fastreg_sq *fsq, u32 key)
{
	return &fsq->last_use[key / MTHCA_TAGS % MTHCA_KEY_BUCKETS];
}

static bool mthca_is_outstanding(const struct mthca_fastreg_sq *fsq, u64 serial)
{
	const struct mthca_wq *sq = &fsq->qp->sq;

	return fsq->serial - serial < sq->head - READ_ONCE(sq->tail);
}

/* Returns false if the request must wait. */
static bool mthca_fastreg_apply(struct mthca_fastreg_sq *fsq, struct mthca_fastreg_wr *fwr)
{
	struct mthca_qp *qp = fsq->qp;
	bool done;

	if (!mthca_changes_key(fwr->opcode))
		return true;
	/* A registration that is about to be flushed must not take effect. */
	if (fwr->opcode == IB_WR_REG_MR && READ_ONCE(qp->state) == IB_QPS_ERR)
		return true;

	done = mthca_key_apply(to_mthca(qp->ib.device), &fwr->change,
			       mthca_is_outstanding(fsq, fwr->after), &fwr->sync_seq);
	fsq->sync_seq = max(fsq->sync_seq, fwr->sync_seq);
	return done;
}

/* Gives the chip as many applied requests as one doorbell can. Returns false if none. */
static bool mthca_fastreg_link(struct mthca_fastreg_sq *fsq)
{
	u32 most = min_t(u32, fsq->applied - fsq->linked, MTHCA_DB_MAX_SENDS);
	struct mthca_qp *qp = fsq->qp;
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	u32 count;

	for (count = 0; count < most; count++) {
		const struct mthca_fastreg_wr *fwr = &fsq->wrs[fsq->linked_index];

		if (!mthca_key_synced(dev, fwr->sync_seq))
			break;
		mthca_link_send(&qp->sq, &fwr->link, dev->memfree);
		fsq->linked_index = mthca_wq_next_index(&qp->sq, fsq->linked_index);
	}
	if (!count)
		return false;

	fsq->linked += count;
	mthca_ring_sq_db(qp, fsq->linked, dev->memfree);
	return true;
}

/**
 * mthca_fastreg_sq_wake() - have the tasklet look at the requests that wait
 * @qp: the QP
 *
 * Context: any.
 */
noinline void mthca_fastreg_sq_wake(struct mthca_qp *qp)
{
	tasklet_schedule(&qp->fastreg_sq->waiter.tasklet);
}

/* Moves every request on as far as it can go now. Returns true if one waits for a sync. */
static bool mthca_fastreg_advance(struct mthca_fastreg_sq *fsq)
{
	struct mthca_qp *qp = fsq->qp;
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	/* This is read first, since the loops below may miss a sync that ends meanwhile. */
	u64 synced_seq = mthca_key_synced_seq(dev);

	lockdep_assert_held(&qp->sq.lock);
	if (!qp->sq.open)
		return false;
	/* From now on polls flush all that was posted, however far it got. */
	if (!mthca_epoch_live(dev, qp->sq.epoch)) {
		mthca_sw_flush_wake(qp->sq.cq);
		return false;
	}

	while (fsq->applied != qp->sq.head &&
	       mthca_fastreg_apply(fsq, &fsq->wrs[fsq->applied_index])) {
		fsq->applied++;
		fsq->applied_index = mthca_wq_next_index(&qp->sq, fsq->applied_index);
	}
	while (fsq->linked != fsq->applied && mthca_fastreg_link(fsq))
		;
	return fsq->sync_seq > synced_seq;
}

/* This runs after the consumer's whole round of polling, so one sync serves all of that. */
static void mthca_fastreg_tasklet(struct tasklet_struct *tasklet)
{
	struct mthca_fastreg_sq *fsq = from_tasklet(fsq, tasklet, waiter.tasklet);
	struct mthca_qp *qp = fsq->qp;

	spin_lock_irq(&qp->sq.lock);
	if (mthca_fastreg_advance(fsq))
		mthca_key_sync_start(to_mthca(qp->ib.device), fsq->sync_seq, &fsq->waiter);
	spin_unlock_irq(&qp->sq.lock);
}

/**
 * mthca_fastreg_sq_retire() - end the requests that a successful completion
 *	stands for
 * @qp: the QP
 * @index: the WQE that the completion names
 * @count: how many requests end with that one
 * @opcode: what the chip has done
 * @wc: gets the id and the opcode, if the consumer is to see the completion
 *
 * Context: the CQ's lock is held.
 *
 * Return: false if only the driver had asked for this completion.
 */
bool mthca_fastreg_sq_retire(struct mthca_qp *qp, u32 index, u32 count, enum ib_wc_opcode opcode,
			     struct ib_wc *wc)
{
	const struct mthca_fastreg_wr *fwr = &qp->fastreg_sq->wrs[index];
	/* A post may overwrite @fwr as soon as it is retired. */
	bool signalled = fwr->signalled, awaited = fwr->awaited;
	u64 wr_id;

	if (fwr->opcode == IB_WR_LOCAL_INV)
		opcode = IB_WC_LOCAL_INV;
	wr_id = mthca_wq_retire(&qp->sq, index, count);
	if (awaited)
		mthca_fastreg_sq_wake(qp);
	if (signalled) {
		wc->wr_id = wr_id;
		wc->opcode = opcode;
	}
	return signalled;
}

static int mthca_build_key_change(struct mthca_qp *qp, const struct ib_send_wr *wr,
				  struct mthca_fastreg_wr *fwr)
{
	struct mthca_wq *sq = &qp->sq;
	struct mthca_hw_wqe *wqe = sq->head_wqe;
	int err;

	if (wr->opcode == IB_WR_REG_MR)
		err = mthca_key_prepare_register(qp->ib.pd, reg_wr(wr), &fwr->change);
	else
		err = mthca_key_prepare_invalidate(qp->ib.pd, wr->ex.invalidate_rkey, &fwr->change);
	if (err)
		return err;

	fwr->after = *mthca_last_use(qp->fastreg_sq, fwr->change.key);
	fwr->link.wqe = wqe;
	fwr->link.nda = mthca_wqe_address(&sq->size, sq->head_index) | MTHCA_OP_NOP;
	fwr->link.nds = mthca_wqe_nds(wqe, wqe + 1);
	if (wr->send_flags & IB_SEND_FENCE) {
		fwr->after = max(fwr->after, qp->fastreg_sq->last_read);
		fwr->link.nds |= MTHCA_LINK_FENCE;
	}

	wqe->control = cpu_to_be32(MTHCA_WQE_ONE | (fwr->signalled ? MTHCA_WQE_SIGNALLED : 0));
	wqe->immediate = 0;
	trace_mthca_post_send(qp, wr, wqe);
	mthca_wq_push(sq, wqe, wr->wr_id);
	return 0;
}

/* Notes which later changes of keys must wait for @wr. Returns false if none must. */
static bool mthca_note_uses(struct mthca_fastreg_sq *fsq, const struct ib_send_wr *wr,
			    const struct mthca_link *link)
{
	bool awaited = (link->nda & MTHCA_LINK_OPCODE) >= MTHCA_OP_READ;
	u64 serial = fsq->serial + 1;

	if (awaited)
		fsq->last_read = serial;
	if (wr->send_flags & IB_SEND_INLINE)
		return awaited;

	for (int i = 0; i < wr->num_sge; i++) {
		u32 lkey = wr->sg_list[i].lkey;

		if (lkey != fsq->qp->ib.pd->local_dma_lkey) {
			*mthca_last_use(fsq, lkey) = serial;
			awaited = true;
		}
	}
	return awaited;
}

static int mthca_build_transfer(struct mthca_qp *qp, const struct ib_send_wr *wr,
				struct mthca_fastreg_wr *fwr)
{
	int err = mthca_build_unlinked_send(qp, wr, &fwr->link);

	if (err)
		return err;
	/* Only a completion can tell us that it has ended, so we ask for one. */
	fwr->awaited = mthca_note_uses(qp->fastreg_sq, wr, &fwr->link);
	if (fwr->awaited)
		fwr->link.wqe->control |= cpu_to_be32(MTHCA_WQE_SIGNALLED);
	return 0;
}

static int mthca_fastreg_add(struct mthca_qp *qp, const struct ib_send_wr *wr)
{
	int err = mthca_wq_check_room(&qp->sq);
	struct mthca_fastreg_wr *fwr;

	if (err)
		return err;

	fwr = &qp->fastreg_sq->wrs[qp->sq.head_index];
	*fwr = (struct mthca_fastreg_wr){
		.opcode = wr->opcode,
		.signalled = qp->signal_all || wr->send_flags & IB_SEND_SIGNALED,
	};
	if (mthca_changes_key(wr->opcode))
		err = mthca_build_key_change(qp, wr, fwr);
	else
		err = mthca_build_transfer(qp, wr, fwr);
	if (!err)
		qp->fastreg_sq->serial++;
	return err;
}

/**
 * mthca_fastreg_post_send() - post sends on a device that offers fast
 *	registration
 * @ibqp: the QP
 * @wr: the first request of a list
 * @bad_wr: gets the request that was refused
 *
 * Return: as for mthca_tavor_post_send().
 */
int mthca_fastreg_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr)
{
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	unsigned long flags;
	int err = 0;

	if (!qp->fastreg_sq) {
		if (to_mthca(ibqp->device)->memfree)
			return mthca_memfree_post_send(ibqp, wr, bad_wr);
		return mthca_tavor_post_send(ibqp, wr, bad_wr);
	}

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (; wr; wr = wr->next) {
		err = mthca_fastreg_add(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	/* Outside an interrupt a tasklet costs a thread switch, so we wake none in vain. */
	if (mthca_fastreg_advance(qp->fastreg_sq) && !mthca_sync_will_wake(&qp->fastreg_sq->waiter))
		mthca_fastreg_sq_wake(qp);
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	return err;
}

/**
 * mthca_fastreg_sq_rewind() - forget all requests
 * @qp: a QP on its way to RESET, whose send queue is closed already
 */
void mthca_fastreg_sq_rewind(struct mthca_qp *qp)
{
	struct mthca_fastreg_sq *fsq = qp->fastreg_sq;

	if (!fsq)
		return;
	spin_lock_irq(&qp->sq.lock);
	fsq->applied = 0;
	fsq->applied_index = 0;
	fsq->linked = 0;
	fsq->linked_index = 0;
	spin_unlock_irq(&qp->sq.lock);
}

/**
 * mthca_fastreg_sq_create() - let a new kernel QP post fast registrations, if
 *	it is an RC QP and they are on
 * @qp: the QP
 *
 * Return: 0 or a negative error.
 */
int mthca_fastreg_sq_create(struct mthca_qp *qp)
{
	struct mthca_fastreg_sq *fsq;

	if (!to_mthca(qp->ib.device)->fast_mrs || qp->ib.qp_type != IB_QPT_RC)
		return 0;

	fsq = kvzalloc(struct_size(fsq, wrs, qp->sq.size.wqe_cnt), GFP_KERNEL);
	if (!fsq)
		return -ENOMEM;
	fsq->qp = qp;
	INIT_LIST_HEAD(&fsq->waiter.node);
	tasklet_setup(&fsq->waiter.tasklet, mthca_fastreg_tasklet);
	qp->fastreg_sq = fsq;
	return 0;
}

/**
 * mthca_fastreg_sq_destroy() - undo mthca_fastreg_sq_create()
 * @qp: the QP
 */
void mthca_fastreg_sq_destroy(struct mthca_qp *qp)
{
	struct mthca_fastreg_sq *fsq = qp->fastreg_sq;
	struct mthca_dev *dev = to_mthca(qp->ib.device);

	if (!fsq)
		return;
	/* After this nothing schedules the tasklet any more. */
	scoped_guard(mthca_no_replay, dev)
		mthca_key_sync(dev, fsq->sync_seq);
	tasklet_kill(&fsq->waiter.tasklet);
	kvfree(fsq);
}
