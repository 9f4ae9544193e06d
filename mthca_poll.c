// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Polling a kernel CQ. Successful completions take a short path through two
 * tables; everything else is kept out of line.
 *
 * A CQE is believed only if it names a QP of this CQ and a request that is
 * outstanding there, so each request is reported once whatever the chip does.
 */

#include "fast_reg.h"
#include "trace.h"

struct mthca_meaning {
	bool known;
	u8 opcode;			/* enum ib_wc_opcode */
	u8 flags;			/* enum ib_wc_flags */
	bool atomic;			/* the CQE's count is not to be used */
};

/* The opcodes of error CQEs fall into gaps of both tables. */
static const struct mthca_meaning mthca_sent[MTHCA_CQE_OPCODE + 1] = {
	[MTHCA_OP_NOP] = { true, IB_WC_REG_MR },
	[MTHCA_OP_WRITE] = { true, IB_WC_RDMA_WRITE },
	[MTHCA_OP_WRITE_IMM] = { true, IB_WC_RDMA_WRITE, IB_WC_WITH_IMM },
	[MTHCA_OP_SEND] = { true, IB_WC_SEND },
	[MTHCA_OP_SEND_IMM] = { true, IB_WC_SEND, IB_WC_WITH_IMM },
	[MTHCA_OP_READ] = { true, IB_WC_RDMA_READ },
	[MTHCA_OP_COMPARE_SWAP] = { true, IB_WC_COMP_SWAP, 0, true },
	[MTHCA_OP_FETCH_ADD] = { true, IB_WC_FETCH_ADD, 0, true },
};

static const struct mthca_meaning mthca_received[MTHCA_CQE_OPCODE + 1] = {
	[MTHCA_CQE_SEND_LAST] = { true, IB_WC_RECV },
	[MTHCA_CQE_SEND_ONLY] = { true, IB_WC_RECV },
	[MTHCA_CQE_SEND_LAST_IMM] = { true, IB_WC_RECV, IB_WC_WITH_IMM },
	[MTHCA_CQE_SEND_ONLY_IMM] = { true, IB_WC_RECV, IB_WC_WITH_IMM },
	[MTHCA_CQE_WRITE_LAST_IMM] = {
		true, IB_WC_RECV_RDMA_WITH_IMM, IB_WC_WITH_IMM },
	[MTHCA_CQE_WRITE_ONLY_IMM] = {
		true, IB_WC_RECV_RDMA_WITH_IMM, IB_WC_WITH_IMM },
};

/* Zero, which marks the gaps, is success. */
static const u8 mthca_syndromes[] = {
	[0x01] = IB_WC_LOC_LEN_ERR,
	[0x02] = IB_WC_LOC_QP_OP_ERR,
	[0x03] = IB_WC_LOC_EEC_OP_ERR,
	[0x04] = IB_WC_LOC_PROT_ERR,
	[MTHCA_SYNDROME_FLUSHED] = IB_WC_WR_FLUSH_ERR,
	[0x06] = IB_WC_MW_BIND_ERR,
	[0x10] = IB_WC_BAD_RESP_ERR,
	[0x11] = IB_WC_LOC_ACCESS_ERR,
	[0x12] = IB_WC_REM_INV_REQ_ERR,
	[0x13] = IB_WC_REM_ACCESS_ERR,
	[0x14] = IB_WC_REM_OP_ERR,
	[0x15] = IB_WC_RETRY_EXC_ERR,
	[0x16] = IB_WC_RNR_RETRY_EXC_ERR,
	[0x20] = IB_WC_LOC_RDD_VIOL_ERR,
	[0x21] = IB_WC_REM_INV_RD_REQ_ERR,
	[0x22] = IB_WC_REM_ABORT_ERR,
	[0x23] = IB_WC_INV_EECN_ERR,
	[0x24] = IB_WC_INV_EEC_STATE_ERR,
};

enum mthca_verdict {
	MTHCA_REPORT,
	MTHCA_SKIP,
	MTHCA_REPORT_AND_KEEP,		/* the CQE stands for more requests */
};

static enum ib_wc_status mthca_error_status(const struct mthca_hw_cqe *cqe)
{
	u8 syndrome = cqe->error.syndrome;

	if (cqe->opcode < MTHCA_CQE_RECV_ERROR ||
	    syndrome >= ARRAY_SIZE(mthca_syndromes))
		return IB_WC_GENERAL_ERR;
	return mthca_syndromes[syndrome] ?: IB_WC_GENERAL_ERR;
}

static enum mthca_counter mthca_error_counter(enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_WR_FLUSH_ERR:
		return MTHCA_COUNT_FLUSH_ERRORS;
	case IB_WC_RETRY_EXC_ERR:
		return MTHCA_COUNT_RETRY_ERRORS;
	case IB_WC_RNR_RETRY_EXC_ERR:
		return MTHCA_COUNT_RNR_ERRORS;
	case IB_WC_BAD_RESP_ERR:
	case IB_WC_REM_INV_REQ_ERR:
	case IB_WC_REM_ACCESS_ERR:
	case IB_WC_REM_OP_ERR:
		return MTHCA_COUNT_REMOTE_ERRORS;
	default:
		return MTHCA_COUNT_LOCAL_ERRORS;
	}
}

static noinline __cold enum mthca_verdict
mthca_drop_cqe(struct mthca_cq *cq, const struct mthca_hw_cqe *cqe)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);

	mthca_count(dev, MTHCA_COUNT_BAD_ENTRIES);
	mthca_complain(dev, "Dropped a completion on CQ %#x that names no outstanding request: QP %#x, WQE %#x\n",
		       cq->number, mthca_cqe_qp(cqe), be32_to_cpu(cqe->wqe));
	return MTHCA_SKIP;
}

static __always_inline u32 mthca_cqe_slot(const struct mthca_hw_cqe *cqe,
					  const struct mthca_wq *wq)
{
	return (be32_to_cpu(cqe->wqe) - wq->shape.offset) >> wq->shape.shift;
}

/*
 * In Tavor mode one error CQE stands for the rest of its doorbell and for a
 * count of further ones. If @wqe has such a successor, rewrites the CQE as the
 * flush of that.
 */
static bool mthca_pass_error_on(struct mthca_hw_cqe *cqe,
				const struct mthca_hw_wqe *wqe)
{
	u32 size = be32_to_cpu(READ_ONCE(wqe->next_size));
	u16 doorbells = be16_to_cpu(cqe->error.doorbells);
	bool rung_anew = size & MTHCA_LINK_DOORBELL;

	if (!(size & MTHCA_LINK_UNITS) || (rung_anew && !doorbells))
		return false;
	cqe->error.doorbells = cpu_to_be16(doorbells - rung_anew);
	cqe->error.syndrome = MTHCA_SYNDROME_FLUSHED;
	cqe->wqe = wqe->next & cpu_to_be32(MTHCA_LINK_ADDRESS);
	return true;
}

static noinline enum mthca_verdict
mthca_poll_error(struct mthca_cq *cq, struct mthca_qp *qp,
		 struct mthca_hw_cqe *cqe, struct ib_wc *wc)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);
	bool send = mthca_cqe_is_send(cqe), more = false;
	struct mthca_wq *wq = send ? &qp->sq : &qp->rq;
	struct ib_wc report = {
		.status = mthca_error_status(cqe),
		.opcode = send ? IB_WC_SEND : IB_WC_RECV,
		.vendor_err = cqe->error.vendor_code,
		.qp = &qp->ib,
	};
	u32 slot = mthca_cqe_slot(cqe, wq), span;

	if (wq->cq != cq)
		return mthca_drop_cqe(cq, cqe);

	if (!send && qp->srq) {
		if (!mthca_srq_retire(qp->srq, be32_to_cpu(cqe->wqe), &report.wr_id))
			return mthca_drop_cqe(cq, cqe);
	} else {
		/* Some firmware puts the last receive slot just below the ring. */
		if (!send && slot == U32_MAX >> wq->shape.shift)
			slot = wq->shape.depth - 1;
		span = mthca_wq_span(wq, slot);
		if (!span)
			return mthca_drop_cqe(cq, cqe);

		if (!dev->memfree && cqe->opcode >= MTHCA_CQE_RECV_ERROR)
			more = mthca_pass_error_on(cqe, mthca_wqe_at(qp, wq, slot));
		report.wr_id = mthca_wq_retire(wq, slot, span);
		if (send && qp->backlog)
			mthca_backlog_wake(qp);
	}

	mthca_count(dev, mthca_error_counter(report.status));
	*wc = report;
	return more ? MTHCA_REPORT_AND_KEEP : MTHCA_REPORT;
}

static __always_inline enum mthca_verdict
mthca_poll_send(struct mthca_cq *cq, struct mthca_qp *qp,
		struct mthca_hw_cqe *cqe, struct ib_wc *wc, bool fast_reg)
{
	const struct mthca_meaning *meaning =
		&mthca_sent[cqe->opcode & MTHCA_CQE_OPCODE];
	u32 slot = mthca_cqe_slot(cqe, &qp->sq);
	u32 span;

	if (unlikely(!meaning->known))
		return mthca_poll_error(cq, qp, cqe, wc);
	span = mthca_wq_span(&qp->sq, slot);
	if (unlikely(!span || qp->sq.cq != cq))
		return mthca_drop_cqe(cq, cqe);

	if (fast_reg && qp->backlog) {
		if (!mthca_backlog_complete(qp, slot, span, meaning->opcode, wc))
			return MTHCA_SKIP;
	} else {
		wc->wr_id = mthca_wq_retire(&qp->sq, slot, span);
		wc->opcode = meaning->opcode;
	}
	wc->status = IB_WC_SUCCESS;
	wc->qp = &qp->ib;
	wc->wc_flags = meaning->flags;
	wc->byte_len = be32_to_cpu(cqe->bytes);
	if (unlikely(meaning->atomic))
		wc->byte_len = sizeof(u64);
	return MTHCA_REPORT;
}

static __always_inline void mthca_poll_datagram(const struct mthca_qp *qp,
						const struct mthca_hw_cqe *cqe,
						struct ib_wc *wc)
{
	u32 source = be32_to_cpu(cqe->source_qp);

	wc->src_qp = source & MTHCA_NUMBER;
	wc->slid = be16_to_cpu(cqe->source_lid);
	wc->sl = FIELD_GET(MTHCA_CQE_SL, cqe->sl_ip_ok);
	wc->dlid_path_bits = cqe->grh_path_bits & MTHCA_CQE_PATH_BITS;
	wc->pkey_index = 0;

	/* QP1 claims immediate data, and has the P_Key's index in its place. */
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

static __always_inline enum mthca_verdict
mthca_poll_recv(struct mthca_cq *cq, struct mthca_qp *qp,
		struct mthca_hw_cqe *cqe, struct ib_wc *wc)
{
	const struct mthca_meaning *meaning =
		&mthca_received[cqe->opcode & MTHCA_CQE_OPCODE];

	if (unlikely(!meaning->known))
		return mthca_poll_error(cq, qp, cqe, wc);
	if (unlikely(qp->rq.cq != cq))
		return mthca_drop_cqe(cq, cqe);

	if (qp->srq) {
		if (!mthca_srq_retire(qp->srq, be32_to_cpu(cqe->wqe), &wc->wr_id))
			return mthca_drop_cqe(cq, cqe);
	} else {
		u32 slot = mthca_cqe_slot(cqe, &qp->rq);
		u32 span = mthca_wq_span(&qp->rq, slot);

		if (unlikely(!span))
			return mthca_drop_cqe(cq, cqe);
		wc->wr_id = mthca_wq_retire(&qp->rq, slot, span);
	}

	wc->status = IB_WC_SUCCESS;
	wc->opcode = meaning->opcode;
	wc->qp = &qp->ib;
	wc->wc_flags = meaning->flags;
	wc->byte_len = be32_to_cpu(cqe->bytes);
	wc->ex.imm_data = cqe->immediate;
	if (qp->datagram)
		mthca_poll_datagram(qp, cqe, wc);
	return MTHCA_REPORT;
}

/* Sets cq->recent. Completions come in runs for one QP, so it may be right already. */
static __always_inline bool mthca_cq_find_qp(struct mthca_cq *cq, u32 number)
{
	struct mthca_qp *qp;

	if (likely(number == cq->recent_number))
		return true;

	/* Only this CQ's own QPs have it forget them when they go. */
	qp = mthca_qp_find(to_mthca(cq->ib.device), number);
	if (unlikely(!qp) || (qp->rq.cq != cq && qp->sq.cq != cq))
		return false;
	cq->recent = qp;
	cq->recent_number = number;
	return true;
}

static __always_inline enum mthca_verdict
mthca_poll_entry(struct mthca_cq *cq, struct mthca_hw_cqe *cqe, struct ib_wc *wc,
		 bool fast_reg)
{
	if (!mthca_cq_find_qp(cq, mthca_cqe_qp(cqe)))
		return mthca_drop_cqe(cq, cqe);
	if (cqe->direction & MTHCA_CQE_SEND)
		return mthca_poll_send(cq, cq->recent, cqe, wc, fast_reg);
	return mthca_poll_recv(cq, cq->recent, cqe, wc);
}

/* Fills up to @left of @wc from the ring, and returns how many are left then. */
static __always_inline int mthca_poll_ring(struct mthca_cq *cq, int left,
					   struct ib_wc *wc, bool memfree,
					   bool fast_reg)
{
	struct mthca_hw_cqe *cqe = cq->oldest;
	u32 consumer;

	if (!mthca_cqe_valid(cqe) || unlikely(left <= 0))
		return left;

	consumer = cq->consumer;
	do {
		enum mthca_verdict verdict;

		/* The owner bit vouches for the rest only once it is seen. */
		dma_rmb();
		verdict = mthca_poll_entry(cq, cqe, wc, fast_reg);

		if (likely(verdict != MTHCA_REPORT_AND_KEEP)) {
			cqe->owner = MTHCA_ENTRY_CHIP_OWNED;
			cqe++;
			if (unlikely(!(++consumer & cq->adjoining)))
				cqe = mthca_cqe_at(&cq->entries, consumer);
		}
		if (likely(verdict != MTHCA_SKIP)) {
			trace_mthca_completion(cq, wc);
			wc++;
			if (!--left)
				break;
		}
	} while (mthca_cqe_valid(cqe));

	if (likely(consumer != cq->consumer)) {
		u32 taken = consumer - cq->consumer;

		cq->consumer = consumer;
		cq->oldest = cqe;
		mthca_cq_consumed(to_mthca(cq->ib.device), cq, taken, memfree);
	}
	return left;
}

/* The ring is empty, but a resize or a failure has put more elsewhere. */
static noinline int mthca_poll_rest(struct mthca_cq *cq, int left,
				    struct ib_wc *end)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);
	/* Pairs with mthca_halt(): after this the ring gains nothing. */
	bool halted = smp_load_acquire(&dev->halted);

	mthca_cq_follow_resize(cq);
	left = mthca_poll_ring(cq, left, end - left, dev->memfree, true);
	return halted ? end - mthca_flush_poll(cq, end - left, end) : left;
}

static __always_inline int mthca_poll(struct ib_cq *ibcq, int budget,
				      struct ib_wc *wc, bool memfree,
				      bool fast_reg)
{
	struct mthca_cq *cq = to_mthca_cq(ibcq);
	unsigned long flags;
	int left;

	spin_lock_irqsave(&cq->lock, flags);
	left = mthca_poll_ring(cq, budget, wc, memfree, fast_reg);
	if (mthca_cq_unsettled(cq) && left > 0)
		left = mthca_poll_rest(cq, left, wc + budget);
	spin_unlock_irqrestore(&cq->lock, flags);
	return budget - left;
}

int mthca_tavor_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	return mthca_poll(ibcq, budget, wc, false, false);
}

int mthca_memfree_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	return mthca_poll(ibcq, budget, wc, true, false);
}

int mthca_fast_reg_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	return mthca_poll(ibcq, budget, wc, to_mthca(ibcq->device)->memfree, true);
}
