// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Each request must complete once, and a chip completes none that it had before its
 * reset. So software does the chip's part, for each queue of a dead epoch: a poll
 * makes up the completions, and a work item raises the CQ's event.
 *
 * A connected QP stays with software until its consumer resets or destroys it. A
 * datagram QP goes back to the chip in the replay: see resume.c.
 */

#include "base/trace.h"
#include "datapath/cq_ring.h"
#include "datapath/send_fastreg.h"
#include "eq.h"

/*
 * The sends of a QP that survives seem to succeed, as if a link had lost them. All
 * other requests end as flushed, except the sends of QP1 on an abandoned device.
 *
 * The connection manager takes a flushed MAD for one that it has cancelled, and
 * tells nobody. The NFS client would then wait for ever for its disconnection.
 * So those sends fail with a general error.
 *
 * But while the device is being removed, rdma_cm may free an id in the middle of
 * reporting such an error, because iSER disconnects from that very handler. So
 * from then on a send seems to succeed again, for as long as there is a connection
 * that could be waiting for it.
 */
static enum ib_wc_status mthca_sw_flush_status(const struct mthca_wq *wq)
{
	const struct mthca_sw_flush *flush = to_mthca(wq->qp->ib.device)->sw_flush;

	if (wq != &wq->qp->sq)
		return IB_WC_WR_FLUSH_ERR;
	if (mthca_qp_survives(wq->qp))
		return IB_WC_SUCCESS;
	if (wq->qp->ib.qp_type != IB_QPT_GSI)
		return IB_WC_WR_FLUSH_ERR;
	if (!READ_ONCE(flush->unregistering))
		return IB_WC_GENERAL_ERR;
	return atomic_read(&flush->kernel_rc_qps) ? IB_WC_SUCCESS : IB_WC_WR_FLUSH_ERR;
}

/*
 * An unsignalled send that succeeds gives no completion. Nor does an unsignalled
 * change of a key that is flushed: ib_srp frees the ids of those before its last
 * poll, and would use freed memory.
 */
static bool mthca_ends_silently(const struct mthca_wq *wq, u32 index, enum ib_wc_status status)
{
	const struct mthca_fastreg_sq *fsq = wq->qp->fastreg_sq;

	if (status == IB_WC_SUCCESS)
		return !wq->qp->signal_all &&
		       !(mthca_wqe_at(wq, index)->control & cpu_to_be32(MTHCA_WQE_SIGNALLED));
	return wq == &wq->qp->sq && fsq && mthca_changes_key(fsq->wrs[index].opcode) &&
	       !fsq->wrs[index].signalled;
}

/**
 * mthca_sw_flush_one() - end a queue's oldest requests, up to the first that
 *	gives a completion
 * @wq: a queue of a dead epoch
 * @wc: gets that completion
 *
 * Context: the CQ's lock is held, and its ring is empty.
 *
 * Return: false if there was none, and the queue is empty.
 */
bool mthca_sw_flush_one(struct mthca_wq *wq, struct ib_wc *wc)
{
	enum ib_wc_status status = mthca_sw_flush_status(wq);
	/* Pairs with mthca_wq_push(), which stores the request's id first. */
	u32 head = smp_load_acquire(&wq->head);

	lockdep_assert_held(&wq->cq->lock);
	while (wq->tail != head) {
		u32 index = wq->tail_index % wq->size.wqe_cnt;
		bool silent = mthca_ends_silently(wq, index, status);
		u64 wr_id = mthca_wq_retire(wq, index, 1);

		if (silent)
			continue;
		*wc = (struct ib_wc){
			.wr_id = wr_id,
			.status = status,
			.opcode = wq == &wq->qp->sq ? IB_WC_SEND : IB_WC_RECV,
			.qp = &wq->qp->ib,
		};
		if (status != IB_WC_SUCCESS)
			mthca_count(to_mthca(wq->qp->ib.device), MTHCA_COUNT_FLUSH_ERRORS);
		trace_mthca_completion(wq->cq, wc);
		return true;
	}
	return false;
}

/**
 * mthca_sw_flush_poll() - make up completions for those of a CQ's queues that
 *	the chip has forgotten
 * @cq: the CQ
 * @dead_epoch: the last epoch whose CQEs have all been polled
 * @budget: how many completions @wc can take
 * @wc: gets the completions
 *
 * Once the CQ has no such queue left, polls and arms take the plain path again.
 *
 * Context: the CQ's lock is held, and its backlog is empty.
 *
 * Return: how many it has made.
 */
int mthca_sw_flush_poll(struct mthca_cq *cq, u32 dead_epoch, int budget, struct ib_wc *wc)
{
	bool plain = mthca_epoch_live(to_mthca(cq->ib.device), cq->epoch);
	struct mthca_wq *wq;
	int made = 0;

	list_for_each_entry(wq, &cq->wqs, node) {
		if (READ_ONCE(wq->epoch) > dead_epoch)
			continue;
		plain = false;
		while (made < budget && !mthca_wq_is_kept(wq) && mthca_sw_flush_one(wq, &wc[made]))
			made++;
	}
	if (plain)
		WRITE_ONCE(cq->plain_epoch, cq->epoch);
	return made;
}

/**
 * mthca_backlog_poll() - fetch completions that a replay has set aside
 * @cq: the CQ
 * @budget: how many completions @wc can take
 * @wc: gets the completions
 *
 * Context: the CQ's lock is held.
 *
 * Return: how many there were.
 */
int mthca_backlog_poll(struct mthca_cq *cq, int budget, struct ib_wc *wc)
{
	struct mthca_saved_wc *saved;
	int count;

	for (count = 0; count < budget && !list_empty(&cq->backlog); count++) {
		saved = list_first_entry(&cq->backlog, struct mthca_saved_wc, node);
		wc[count] = saved->wc;
		mthca_saved_wc_free(saved);
	}
	return count;
}

/**
 * mthca_sw_flush_event() - call the handler of an armed CQ that has completions
 * @work: the CQ's work item
 *
 * The chip may be raising events for the same CQ, and a consumer's handler must
 * not run twice at once. So the CQ's interrupt is held off meanwhile.
 */
void mthca_sw_flush_event(struct work_struct *work)
{
	struct mthca_cq *cq = container_of(work, struct mthca_cq, sw_event);
	struct mthca_eq_table *table = to_mthca(cq->ib.device)->eq_table;
	struct mthca_eq *owner;

	/* With this lock, destroying a QP waits for an event that is about its completions. */
	guard(mutex)(&table->lock);
	if (!READ_ONCE(cq->armed) || !cq->ib.comp_handler || !mthca_cq_pending(cq))
		return;

	owner = table->msix ? cq->eq : table->eqs;
	if (owner < table->eqs + table->connected)
		disable_irq(owner->irq);
	if (READ_ONCE(cq->armed)) {
		WRITE_ONCE(cq->armed, false);
		mthca_handler_context_enter();
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
		mthca_handler_context_exit();
	}
	if (owner < table->eqs + table->connected)
		enable_irq(owner->irq);
}

/**
 * mthca_sw_flush_wake() - raise a CQ's event, if software owes it one
 * @cq: a CQ of the kernel
 *
 * This must follow any post, arm or transition that the chip has not seen.
 *
 * Context: any.
 */
void mthca_sw_flush_wake(struct mthca_cq *cq)
{
	queue_work(to_mthca(cq->ib.device)->card->work_queue, &cq->sw_event);
}

/**
 * mthca_sw_flush_wake_all() - raise the events that a halt causes for the
 *	kernel's QPs and CQs
 * @dev: the device
 */
void mthca_sw_flush_wake_all(struct mthca_dev *dev)
{
	struct mthca_qp *qp;
	struct mthca_cq *cq;

	/* With this lock, mthca_eq_sync_handlers() keeps the objects from being freed. */
	guard(mutex)(&dev->eq_table->lock);
	if (!mthca_halted(dev) || !dev->eq_table->has_consumers)
		return;
	for (u32 index = 0; (qp = mthca_registry_next(&dev->res->qps, &index)); )
		if (!qp->user_key)
			queue_work(dev->card->work_queue, &qp->work);
	for (u32 index = 0; (cq = mthca_registry_next(&dev->res->cqs, &index)); )
		if (!cq->context)
			mthca_sw_flush_wake(cq);
}

/**
 * mthca_abandon() - decide that a device will never be replayed
 * @dev: the device
 *
 * Once its chip is halted, all requests are flushed, so that consumers can let go.
 */
void mthca_abandon(struct mthca_dev *dev)
{
	WRITE_ONCE(dev->abandoned, true);
	mthca_sw_flush_wake_all(dev);
}

/**
 * mthca_sw_flush_init() - get ready to flush in software
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_sw_flush_init(struct mthca_dev *dev)
{
	dev->sw_flush = kzalloc(sizeof(*dev->sw_flush), GFP_KERNEL);
	return dev->sw_flush ? 0 : -ENOMEM;
}

/**
 * mthca_sw_flush_cleanup() - undo mthca_sw_flush_init()
 * @dev: the device
 */
void mthca_sw_flush_cleanup(struct mthca_dev *dev)
{
	kfree(dev->sw_flush);
}
