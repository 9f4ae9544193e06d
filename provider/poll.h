/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Polling. */
#ifndef MTHCA_POLL_H
#define MTHCA_POLL_H

#include "cq.h"

/* What the opcode of a CQE means. Those of errors have no @success. */
struct mthca_cqe_op {
	bool success;
	u8 wc_opcode;			/* enum ibv_wc_opcode */
	u8 wc_flags;			/* enum ibv_wc_flags */
} __aligned(4);

extern const struct mthca_cqe_op mthca_send_cqe_ops[MTHCA_CQE_OPCODE + 1];
extern const struct mthca_cqe_op mthca_recv_cqe_ops[MTHCA_CQE_OPCODE + 1];

static __always_inline const struct mthca_cqe_op *mthca_cqe_op(const struct mthca_hw_cqe *cqe,
							       bool send)
{
	return &(send ? mthca_send_cqe_ops : mthca_recv_cqe_ops)[cqe->opcode & MTHCA_CQE_OPCODE];
}

/* Makes the QP that an entry names the CQ's last one. Returns false if it is not of this CQ. */
static __always_inline bool mthca_cq_find_qp(struct mthca_cq *cq, const struct mthca_hw_cqe *cqe)
{
	struct mthca_context *context;
	struct mthca_qp *qp;
	u32 qpn;

	/* Completions come in runs for one QP. */
	if (likely((__force u32)cqe->qpn == cq->last_qpn_word))
		return true;
	qpn = mthca_cqe_qpn(cqe);
	context = mthca_cq_context(cq);
	qp = READ_ONCE(context->qps[qpn & context->qpn_mask]);
	if (unlikely(!qp || qp->ibv.qp.qp_num != qpn || (qp->rq.cq != cq && qp->sq.cq != cq)))
		return false;
	cq->last_qp = qp;
	cq->last_qpn_word = (__force u32)cqe->qpn;
	return true;
}

/* poll.c */
int mthca_tavor_poll_cq(struct ibv_cq *ibcq, int budget, struct ibv_wc *wc);
int mthca_memfree_poll_cq(struct ibv_cq *ibcq, int budget, struct ibv_wc *wc);
void mthca_set_poll_ops(struct ibv_cq_ex *ibcq, bool memfree);

/* poll_error.c */
__cold void mthca_cq_search_qp(struct mthca_cq *cq, const struct mthca_hw_cqe *cqe);
__cold bool mthca_poll_error(struct mthca_cq *cq, struct mthca_hw_cqe *cqe);
__cold bool mthca_poll_lost(struct mthca_cq *cq);

#endif
