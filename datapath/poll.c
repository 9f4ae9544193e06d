// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Polling a kernel CQ. A CQE names a QP and the address of a WQE, which leads to
 * the consumer's id of the request. poll_error.c has all that is not a success.
 *
 * We accept a CQE only if it names a QP of this CQ and a request that is
 * outstanding there. So each request is reported once, whatever the chip writes.
 */

#include "base/trace.h"
#include "datapath/poll.h"
#include "datapath/poll_error.h"
#include "datapath/send_fastreg.h"
#include "verbs/srq.h"

/* What the opcode of a CQE means */
struct mthca_cqe_op {
	bool success;
	u8 wc_opcode;			/* enum ib_wc_opcode */
	u8 wc_flags;			/* enum ib_wc_flags */
	bool atomic;			/* the CQE's length is not valid */
};

/* The opcodes of error CQEs fall into the gaps of both tables. */
static const struct mthca_cqe_op mthca_send_cqe_ops[MTHCA_CQE_OPCODE + 1] = {
	[MTHCA_OP_NOP] = { true, IB_WC_REG_MR },
	[MTHCA_OP_WRITE] = { true, IB_WC_RDMA_WRITE },
	[MTHCA_OP_WRITE_IMM] = { true, IB_WC_RDMA_WRITE, IB_WC_WITH_IMM },
	[MTHCA_OP_SEND] = { true, IB_WC_SEND },
	[MTHCA_OP_SEND_IMM] = { true, IB_WC_SEND, IB_WC_WITH_IMM },
	[MTHCA_OP_READ] = { true, IB_WC_RDMA_READ },
	[MTHCA_OP_COMPARE_SWAP] = { true, IB_WC_COMP_SWAP, .atomic = true },
	[MTHCA_OP_FETCH_ADD] = { true, IB_WC_FETCH_ADD, .atomic = true },
};

static const struct mthca_cqe_op mthca_recv_cqe_ops[MTHCA_CQE_OPCODE + 1] = {
	[MTHCA_CQE_SEND_LAST] = { true, IB_WC_RECV },
	[MTHCA_CQE_SEND_ONLY] = { true, IB_WC_RECV },
	[MTHCA_CQE_SEND_LAST_IMM] = { true, IB_WC_RECV, IB_WC_WITH_IMM },
	[MTHCA_CQE_SEND_ONLY_IMM] = { true, IB_WC_RECV, IB_WC_WITH_IMM },
	[MTHCA_CQE_WRITE_LAST_IMM] = { true, IB_WC_RECV_RDMA_WITH_IMM, IB_WC_WITH_IMM },
	[MTHCA_CQE_WRITE_ONLY_IMM] = { true, IB_WC_RECV_RDMA_WITH_IMM, IB_WC_WITH_IMM },
};

static __always_inline enum mthca_poll_result
mthca_poll_send(struct mthca_cq *cq, struct mthca_qp *qp, struct mthca_hw_cqe *cqe,
		struct ib_wc *wc)
{
	const struct mthca_cqe_op *op = &mthca_send_cqe_ops[cqe->opcode & MTHCA_CQE_OPCODE];
	u32 index = mthca_cqe_wqe_index(cqe, &qp->sq);
	u32 count;

	if (unlikely(!op->success))
		return mthca_poll_error(cq, qp, cqe, wc);
	count = mthca_wq_count_through(&qp->sq, index);
	if (unlikely(!count || qp->sq.cq != cq))
		return mthca_poll_stray(cq, cqe);

	if (likely(!qp->fastreg_sq)) {
		wc->wr_id = mthca_wq_retire(&qp->sq, index, count);
		wc->opcode = op->wc_opcode;
	} else if (!mthca_fastreg_sq_retire(qp, index, count, op->wc_opcode, wc)) {
		return MTHCA_POLL_SKIP;
	}

	wc->status = IB_WC_SUCCESS;
	wc->qp = &qp->ib;
	wc->wc_flags = op->wc_flags;
	wc->byte_len = be32_to_cpu(cqe->length);
	if (unlikely(op->atomic))
		wc->byte_len = sizeof(u64);
	return MTHCA_POLL_REPORT;
}

/* Adds where a datagram came from. */
static __always_inline void mthca_poll_datagram(const struct mthca_qp *qp,
						const struct mthca_hw_cqe *cqe, struct ib_wc *wc)
{
	u32 source = be32_to_cpu(cqe->source_qpn);

	wc->src_qp = source & MTHCA_NUMBER;
	wc->slid = be16_to_cpu(cqe->source_lid);
	wc->sl = FIELD_GET(MTHCA_CQE_SL, cqe->sl_ip_ok);
	wc->dlid_path_bits = cqe->grh_path_bits & MTHCA_CQE_PATH_BITS;
	wc->pkey_index = 0;

	/* A CQE of QP1 claims immediate data, but has the P_Key's index in that place. */
	if (unlikely(qp->ib.qp_type == IB_QPT_GSI)) {
		wc->pkey_index = be16_to_cpu(cqe->pkey_index);
		wc->wc_flags = 0;
	}
	if (cqe->grh_path_bits & MTHCA_CQE_GRH)
		wc->wc_flags |= IB_WC_GRH;
	if (cqe->sl_ip_ok & MTHCA_CQE_IP_OK && cqe->checksum_high == U8_MAX &&
	    FIELD_GET(MTHCA_CQE_CHECKSUM_LOW, source) == U8_MAX)
		wc->wc_flags |= IB_WC_IP_CSUM_OK;
}

static __always_inline enum mthca_poll_result
mthca_poll_recv(struct mthca_cq *cq, struct mthca_qp *qp, struct mthca_hw_cqe *cqe,
		struct ib_wc *wc)
{
	const struct mthca_cqe_op *op = &mthca_recv_cqe_ops[cqe->opcode & MTHCA_CQE_OPCODE];

	if (unlikely(!op->success))
		return mthca_poll_error(cq, qp, cqe, wc);
	if (unlikely(qp->rq.cq != cq))
		return mthca_poll_stray(cq, cqe);

	if (qp->srq) {
		if (!mthca_srq_retire(qp->srq, be32_to_cpu(cqe->wqe_address), &wc->wr_id))
			return mthca_poll_stray(cq, cqe);
	} else {
		u32 index = mthca_cqe_wqe_index(cqe, &qp->rq);
		u32 count = mthca_wq_count_through(&qp->rq, index);

		if (unlikely(!count))
			return mthca_poll_stray(cq, cqe);
		wc->wr_id = mthca_wq_retire(&qp->rq, index, count);
	}

	wc->status = IB_WC_SUCCESS;
	wc->opcode = op->wc_opcode;
	wc->qp = &qp->ib;
	wc->wc_flags = op->wc_flags;
	wc->byte_len = be32_to_cpu(cqe->length);
	wc->ex.imm_data = cqe->immediate;
	if (qp->datagram)
		mthca_poll_datagram(qp, cqe, wc);
	return MTHCA_POLL_REPORT;
}

static __always_inline enum mthca_poll_result
mthca_poll_one(struct mthca_cq *cq, struct mthca_hw_cqe *cqe, struct ib_wc *wc)
{
	u32 qpn = mthca_cqe_qpn(cqe);

	/* Completions come in runs for one QP. Remembering it saves 18 instructions each. */
	if (unlikely(qpn != cq->last_qpn)) {
		struct mthca_qp *qp = mthca_qp_find(to_mthca(cq->ib.device), qpn);

		/* Only a QP of this CQ is safe to remember: it tells the CQ when it goes. */
		if (unlikely(!qp) || (qp->rq.cq != cq && qp->sq.cq != cq))
			return mthca_poll_stray(cq, cqe);
		cq->last_qp = qp;
		cq->last_qpn = qpn;
	}

	if (cqe->direction & MTHCA_CQE_SEND)
		return mthca_poll_send(cq, cq->last_qp, cqe, wc);
	return mthca_poll_recv(cq, cq->last_qp, cqe, wc);
}

/* Fills up to @left of @wc from the ring. Returns how many of them are left. */
static __always_inline int mthca_poll_ring(struct mthca_cq *cq, int left, struct ib_wc *wc,
					   bool live, bool memfree)
{
	struct mthca_hw_cqe *cqe;
	u32 cons_index, consumed;

	if (unlikely(cq->resize_buf))
		mthca_cq_follow_resize(cq);
	cqe = cq->next_cqe;
	if (!mthca_cqe_valid(cqe))
		return left;

	cons_index = cq->cons_index;
	mthca_cq_begin_consuming(cq);
	do {
		enum mthca_poll_result result;

		/* The rest of the entry must be read after its owner bit. */
		dma_rmb();
		result = mthca_poll_one(cq, cqe, wc);

		if (likely(result != MTHCA_POLL_REPORT_AND_KEEP)) {
			cqe->owner = MTHCA_ENTRY_CHIP_OWNED;
			/*
			 * Within a page the next entry needs no lookup. That saves 3
			 * instructions for each entry, and 7 of the 86 of an empty poll.
			 */
			cqe++;
			if (unlikely(!(++cons_index & cq->page_mask)))
				cqe = mthca_cqe_at(&cq->buf, cons_index);
		}
		if (likely(result != MTHCA_POLL_SKIP)) {
			trace_mthca_completion(cq, wc);
			wc++;
			if (!--left)
				break;
		}
	} while (mthca_cqe_valid(cqe));
	WRITE_ONCE(cq->next_cqe, cqe);

	consumed = cons_index - cq->cons_index;
	if (consumed) {
		cq->cons_index = cons_index;
		if (live)
			mthca_cq_report_cons_index(cq, consumed, memfree);
	}
	return left;
}

/**
 * mthca_poll_cqes() - fetch what the ring holds, whether or not the chip still
 *	knows the CQ
 * @cq: the CQ
 * @budget: how many completions @wc can take; not 0
 * @wc: gets the completions
 *
 * Context: the CQ's lock is held.
 *
 * Return: how many there were.
 */
int mthca_poll_cqes(struct mthca_cq *cq, int budget, struct ib_wc *wc)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);
	bool live = mthca_epoch_live(dev, cq->epoch);

	return budget - mthca_poll_ring(cq, budget, wc, live, dev->memfree);
}

/* Asks the three sources in the order that keeps each queue's completions in theirs. */
static __cold int mthca_poll_after_reset(struct mthca_cq *cq, int budget, struct ib_wc *wc)
{
	/* This is read first, so that the ring then holds all that a halted chip wrote. */
	u32 dead_epoch = mthca_dead_epoch(to_mthca(cq->ib.device));
	int count = mthca_backlog_poll(cq, budget, wc);

	if (count < budget)
		count += mthca_poll_cqes(cq, budget - count, wc + count);
	if (count < budget)
		count += mthca_sw_flush_poll(cq, dead_epoch, budget - count, wc + count);
	return count;
}

static __always_inline int mthca_poll_cq(struct mthca_cq *cq, int budget, struct ib_wc *wc,
					 bool memfree)
{
	unsigned long flags;
	int count;

	if (unlikely(budget <= 0))
		return 0;

	spin_lock_irqsave(&cq->lock, flags);
	if (mthca_cq_plain(cq))
		count = budget - mthca_poll_ring(cq, budget, wc, true, memfree);
	else
		count = mthca_poll_after_reset(cq, budget, wc);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

/**
 * mthca_tavor_poll_cq() - fetch completions on a card in Tavor mode
 * @ibcq: the CQ
 * @budget: how many completions @wc can take
 * @wc: gets the completions
 *
 * Context: any.
 *
 * Return: how many there were.
 */
int mthca_tavor_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	return mthca_poll_cq(to_mthca_cq(ibcq), budget, wc, false);
}

/**
 * mthca_memfree_poll_cq() - fetch completions on a mem-free card
 * @ibcq: the CQ
 * @budget: how many completions @wc can take
 * @wc: gets the completions
 *
 * Context: any.
 *
 * Return: how many there were.
 */
int mthca_memfree_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	return mthca_poll_cq(to_mthca_cq(ibcq), budget, wc, true);
}
