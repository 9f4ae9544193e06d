// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A kernel consumer lets go of a device only when all its requests have
 * completed, and a halted chip completes nothing. So software does the chip's
 * part: a poll makes up a flush for each outstanding request, and a work item
 * raises the events that the chip would have raised.
 */

#include "base/trace.h"
#include "datapath/cq_ring.h"
#include "datapath/send_fastreg.h"
#include "eq.h"

/*
 * Every request ends as flushed, except the sends of QP1.
 *
 * The connection manager takes a flushed MAD for one that it has cancelled, and
 * tells nobody. The NFS client would then wait for ever for its disconnection.
 * So those sends fail with a general error.
 *
 * But while the device is being removed, rdma_cm may free an id in the middle of
 * reporting such an error, because iSER disconnects from that very handler. So
 * from then on a send seems to succeed, as if it were lost on the wire, for as
 * long as there is a connection that could be waiting for it.
 */
static enum ib_wc_status mthca_sw_flush_status(const struct mthca_wq *wq)
{
	const struct mthca_sw_flush *flush = to_mthca(wq->qp->ib.device)->sw_flush;

	if (wq != &wq->qp->sq || wq->qp->ib.qp_type != IB_QPT_GSI)
		return IB_WC_WR_FLUSH_ERR;
	if (!READ_ONCE(flush->unregistering))
		return IB_WC_GENERAL_ERR;
	return atomic_read(&flush->kernel_rc_qps) ? IB_WC_SUCCESS : IB_WC_WR_FLUSH_ERR;
}

/*
 * An unsignalled change of a key gives no completion, as if it had succeeded.
 * ib_srp frees the ids of those before its last poll, and would use freed memory.
 */
static bool mthca_ends_silently(const struct mthca_wq *wq, u32 index)
{
	const struct mthca_fastreg_sq *fsq = wq->qp->fastreg_sq;

	return wq == &wq->qp->sq && fsq && mthca_changes_key(fsq->wrs[index].opcode) &&
	       !fsq->wrs[index].signalled;
}

/**
 * mthca_sw_flush_poll() - make up completions for the outstanding requests of a
 *	CQ's queues
 * @cq: the CQ
 * @budget: how many completions @wc can take
 * @wc: gets the completions
 *
 * Context: the chip is halted, and the CQ's lock is held.
 *
 * Return: how many it has made.
 */
int mthca_sw_flush_poll(struct mthca_cq *cq, int budget, struct ib_wc *wc)
{
	struct mthca_wq *wq;
	int made = 0;

	lockdep_assert_held(&cq->lock);
	list_for_each_entry(wq, &cq->wqs, node) {
		/* Pairs with mthca_wq_push(), which stores the request's id first. */
		u32 head = smp_load_acquire(&wq->head);

		while (made < budget && wq->tail != head) {
			u32 index = wq->tail_index % wq->size.wqe_cnt;
			bool silent = mthca_ends_silently(wq, index);
			u64 wr_id = mthca_wq_retire(wq, index, 1);

			if (silent)
				continue;
			wc[made] = (struct ib_wc){
				.wr_id = wr_id,
				.status = mthca_sw_flush_status(wq),
				.opcode = wq == &wq->qp->sq ? IB_WC_SEND : IB_WC_RECV,
				.qp = &wq->qp->ib,
			};
			if (wc[made].status != IB_WC_SUCCESS)
				mthca_count(to_mthca(cq->ib.device), MTHCA_COUNT_FLUSH_ERRORS);
			trace_mthca_completion(cq, &wc[made]);
			made++;
		}
	}
	return made;
}

/* The consumer of a QP on an SRQ waits for this event before it destroys the QP. */
static void mthca_notify_qp(void *object)
{
	struct mthca_qp *qp = object;
	struct ib_event event = {
		.device = qp->ib.device,
		.element.qp = &qp->ib,
		.event = IB_EVENT_QP_LAST_WQE_REACHED,
	};

	if (qp->user_key || !qp->srq || qp->last_wqe_reported || READ_ONCE(qp->state) != IB_QPS_ERR)
		return;
	qp->last_wqe_reported = true;
	if (qp->ib.event_handler)
		qp->ib.event_handler(&event, qp->ib.qp_context);
}

static void mthca_notify_cq(void *object)
{
	struct mthca_cq *cq = object;

	if (!READ_ONCE(cq->armed) || !cq->ib.comp_handler || !mthca_cq_pending(cq))
		return;
	WRITE_ONCE(cq->armed, false);
	cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

static void mthca_notify_all(struct mthca_registry *registry, void (*notify)(void *object))
{
	void *object;

	for (u32 index = 0; (object = mthca_registry_next(registry, &index)); ) {
		mthca_handler_context_enter();
		notify(object);
		mthca_handler_context_exit();
	}
}

static void mthca_sw_flush_work(struct work_struct *work)
{
	struct mthca_dev *dev = container_of(work, struct mthca_sw_flush, work)->dev;

	/* With this lock, mthca_eq_sync_handlers() waits for us as for an interrupt. */
	guard(mutex)(&dev->eq_table->lock);
	if (!mthca_halted(dev) || !dev->eq_table->has_consumers)
		return;
	mthca_notify_all(&dev->res->qps, mthca_notify_qp);
	mthca_notify_all(&dev->res->cqs, mthca_notify_cq);
}

/**
 * mthca_sw_flush_wake() - raise the events that are due
 * @dev: the device
 *
 * This must follow the halt, and any post, arm or transition that a failed chip
 * has not seen.
 *
 * Context: any.
 */
void mthca_sw_flush_wake(struct mthca_dev *dev)
{
	queue_work(dev->card->work_queue, &dev->sw_flush->work);
}

/**
 * mthca_sw_flush_init() - get ready to flush in software
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_sw_flush_init(struct mthca_dev *dev)
{
	struct mthca_sw_flush *flush = kzalloc(sizeof(*flush), GFP_KERNEL);

	if (!flush)
		return -ENOMEM;
	flush->dev = dev;
	INIT_WORK(&flush->work, mthca_sw_flush_work);
	dev->sw_flush = flush;
	return 0;
}

/**
 * mthca_sw_flush_cleanup() - undo mthca_sw_flush_init()
 * @dev: the device
 */
void mthca_sw_flush_cleanup(struct mthca_dev *dev)
{
	cancel_work_sync(&dev->sw_flush->work);
	kfree(dev->sw_flush);
}
