/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completing in software the requests that a reset has cut off. */

#ifndef MTHCA_DATAPATH_SW_FLUSH_H
#define MTHCA_DATAPATH_SW_FLUSH_H

#include "qp.h"

/* mthca_sw_flush_status() needs to know these. */
struct mthca_sw_flush {
	atomic_t kernel_rc_qps;
	bool unregistering;
};

/* A completion from before a reset, in a CQ's backlog */
struct mthca_saved_wc {
	struct list_head node;
	struct ib_wc wc;
};

static inline void mthca_saved_wc_free(struct mthca_saved_wc *saved)
{
	list_del(&saved->node);
	kfree(saved);
}

/* Will a replay bring this kernel QP back? A connection cannot be, since its state is lost. */
static inline bool mthca_qp_survives(const struct mthca_qp *qp)
{
	return qp->datagram && READ_ONCE(qp->state) != IB_QPS_ERR &&
	       !READ_ONCE(to_mthca(qp->ib.device)->abandoned);
}

/* Do this queue's requests wait for the replay? Consumers do not post flushed receives again. */
static inline bool mthca_wq_is_kept(const struct mthca_wq *wq)
{
	return wq == &wq->qp->rq && mthca_qp_survives(wq->qp);
}

int mthca_sw_flush_init(struct mthca_dev *dev);
void mthca_sw_flush_cleanup(struct mthca_dev *dev);
bool mthca_sw_flush_one(struct mthca_wq *wq, struct ib_wc *wc);
int mthca_sw_flush_poll(struct mthca_cq *cq, u32 dead_epoch, int budget, struct ib_wc *wc);
int mthca_backlog_poll(struct mthca_cq *cq, int budget, struct ib_wc *wc);
void mthca_sw_flush_event(struct work_struct *work);
__cold void mthca_sw_flush_wake(struct mthca_cq *cq);
void mthca_sw_flush_wake_all(struct mthca_dev *dev);
void mthca_abandon(struct mthca_dev *dev);

#endif
