// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Standing in for a halted chip, so that kernel consumers can drain their
 * queues and let go: polling makes up a flush for each outstanding request,
 * and a work item raises the events that the chip would have.
 */

#include "fast_reg.h"
#include "trace.h"

/*
 * The connection manager takes a flushed MAD for a cancelled one and tells
 * nobody, so the NFS client would wait for ever for its disconnection. Hence
 * QP1's sends fail. But rdma_cm may free an id under such a report while it
 * removes the device: iSER disconnects from that very handler. From then on a
 * MAD is as if lost on the wire, until no connection is left to wait for it.
 */
static enum ib_wc_status mthca_flush_status(const struct mthca_wq *wq)
{
	struct mthca_dev *dev = to_mthca(wq->qp->ib.device);

	if (wq != &wq->qp->sq || wq->qp->ib.qp_type != IB_QPT_GSI)
		return IB_WC_WR_FLUSH_ERR;
	if (!READ_ONCE(dev->unregistering))
		return IB_WC_GENERAL_ERR;
	return atomic_read(&dev->kernel_rc_qps) ? IB_WC_SUCCESS :
						  IB_WC_WR_FLUSH_ERR;
}

/*
 * An unsignalled key change ends as if it had succeeded. ib_srp frees the ids
 * of those before its last poll, and would call through freed memory.
 */
static bool mthca_flush_silent(const struct mthca_wq *wq, u32 slot)
{
	return wq == &wq->qp->sq && wq->qp->backlog &&
	       mthca_backlog_unsignalled_change(wq->qp, slot);
}

struct ib_wc *mthca_flush_poll(struct mthca_cq *cq, struct ib_wc *wc,
			       const struct ib_wc *end)
{
	struct mthca_wq *wq;

	lockdep_assert_held(&cq->lock);
	list_for_each_entry(wq, &cq->queues, node) {
		/* Pairs with the posters, who store a request's id first. */
		u32 head = smp_load_acquire(&wq->head);

		while (wc < end && wq->tail != head) {
			u32 slot = wq->oldest % wq->shape.depth;
			bool silent = mthca_flush_silent(wq, slot);
			u64 wr_id = mthca_wq_retire(wq, slot, 1);

			if (silent)
				continue;
			*wc = (struct ib_wc){
				.wr_id = wr_id,
				.status = mthca_flush_status(wq),
				.opcode = wq == &wq->qp->sq ? IB_WC_SEND :
							      IB_WC_RECV,
				.qp = &wq->qp->ib,
			};
			if (wc->status != IB_WC_SUCCESS)
				mthca_count(to_mthca(cq->ib.device),
					    MTHCA_COUNT_FLUSH_ERRORS);
			trace_mthca_completion(cq, wc);
			wc++;
		}
	}
	return wc;
}

static void mthca_flush_qp(void *object)
{
	struct mthca_qp *qp = object;
	struct ib_event event = {
		.device = qp->ib.device,
		.element.qp = &qp->ib,
		.event = IB_EVENT_QP_LAST_WQE_REACHED,
	};

	if (qp->user_ring || !qp->srq || qp->last_wqe_reported ||
	    READ_ONCE(qp->state) != IB_QPS_ERR)
		return;
	qp->last_wqe_reported = true;
	if (qp->ib.event_handler)
		qp->ib.event_handler(&event, qp->ib.qp_context);
}

static void mthca_flush_cq(void *object)
{
	struct mthca_cq *cq = object;

	if (!READ_ONCE(cq->armed) || !cq->ib.comp_handler || !mthca_cq_pending(cq))
		return;
	WRITE_ONCE(cq->armed, false);
	cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

static void mthca_flush_table(struct mthca_table *table, void (*visit)(void *))
{
	void *object;

	for (u32 index = 0; (object = mthca_table_next(table, &index)); ) {
		mthca_handler_context_enter();
		visit(object);
		mthca_handler_context_exit();
	}
}

static void mthca_flush_notify(struct work_struct *work)
{
	struct mthca_dev *dev = container_of(work, struct mthca_dev, flusher);

	/* The lock makes mthca_events_sync() wait for us as for an interrupt. */
	guard(mutex)(&dev->events.lock);
	if (!READ_ONCE(dev->halted) || !dev->events.consumers)
		return;
	mthca_flush_table(&dev->qps, mthca_flush_qp);
	mthca_flush_table(&dev->cqs, mthca_flush_cq);
}

/* For after any post, arm or transition that a failed chip did not see */
void mthca_flush_kick(struct mthca_dev *dev)
{
	queue_work(dev->card->work_queue, &dev->flusher);
}

/* Says whether there can be consumers, and with them tables to look at. */
void mthca_flush_enable(struct mthca_dev *dev, bool consumers)
{
	guard(mutex)(&dev->events.lock);
	dev->events.consumers = consumers;
}

void mthca_flush_init(struct mthca_dev *dev)
{
	INIT_WORK(&dev->flusher, mthca_flush_notify);
}
