// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* CQEs that report an error, and those that make no sense. */

#include "datapath/poll_error.h"
#include "datapath/send_fastreg.h"
#include "verbs/srq.h"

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

/* An unknown opcode or syndrome is a general error. */
static enum ib_wc_status mthca_error_status(const struct mthca_hw_cqe *cqe)
{
	u8 syndrome = cqe->error.syndrome;

	if (cqe->opcode < MTHCA_CQE_RECV_ERROR || syndrome >= ARRAY_SIZE(mthca_syndromes) ||
	    !mthca_syndromes[syndrome])
		return IB_WC_GENERAL_ERR;
	return mthca_syndromes[syndrome];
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

/**
 * mthca_report_stray_cqe() - count and log a CQE that names no outstanding
 *	request
 * @cq: the CQ
 * @cqe: the entry
 */
void mthca_report_stray_cqe(struct mthca_cq *cq, const struct mthca_hw_cqe *cqe)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);

	mthca_count(dev, MTHCA_COUNT_BAD_ENTRIES);
	mthca_warn_ratelimited(dev, "Dropped a completion on CQ %#x that names no outstanding request: QP %#x, WQE %#x\n",
			       cq->cqn, mthca_cqe_qpn(cqe), be32_to_cpu(cqe->wqe_address));
}

/*
 * In Tavor mode one error CQE stands for several WQEs: the rest of those that
 * came with the same doorbell, and those of a number of further doorbells. If the
 * WQE after @wqe is one of them, this rewrites the CQE as the flush of that one.
 */
static bool mthca_move_error_to_next_wqe(struct mthca_hw_cqe *cqe, const struct mthca_hw_wqe *wqe)
{
	u32 nds = be32_to_cpu(READ_ONCE(wqe->nds));
	u16 doorbells = be16_to_cpu(cqe->error.doorbells);
	bool has_own_doorbell = nds & MTHCA_LINK_DOORBELL;

	if (!(nds & MTHCA_LINK_NDS) || (has_own_doorbell && !doorbells))
		return false;

	cqe->error.doorbells = cpu_to_be16(doorbells - has_own_doorbell);
	cqe->error.syndrome = MTHCA_SYNDROME_FLUSHED;
	cqe->wqe_address = wqe->nda & cpu_to_be32(MTHCA_LINK_ADDRESS);
	return true;
}

/**
 * mthca_poll_error() - turn a CQE that is no success into a completion
 * @cq: the CQ
 * @qp: the QP that the entry names
 * @cqe: the entry
 * @wc: gets the completion
 *
 * Context: the CQ's lock is held.
 *
 * Return: what has come of the entry.
 */
enum mthca_poll_result mthca_poll_error(struct mthca_cq *cq, struct mthca_qp *qp,
					struct mthca_hw_cqe *cqe, struct ib_wc *wc)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);
	bool send = mthca_cqe_is_send(cqe), keep = false;
	struct mthca_wq *wq = send ? &qp->sq : &qp->rq;
	struct ib_wc report = {
		.status = mthca_error_status(cqe),
		.opcode = send ? IB_WC_SEND : IB_WC_RECV,
		.vendor_err = cqe->error.vendor_code,
		.qp = &qp->ib,
	};
	u32 index = mthca_cqe_wqe_index(cqe, wq), count;

	if (wq->cq != cq)
		return mthca_poll_stray(cq, cqe);

	if (!send && qp->srq) {
		if (!mthca_srq_retire(qp->srq, be32_to_cpu(cqe->wqe_address), &report.wr_id))
			return mthca_poll_stray(cq, cqe);
	} else {
		/* Some firmware names the last receive WQE by the address before the first. */
		if (!send && index == U32_MAX >> wq->size.wqe_shift)
			index = wq->size.wqe_cnt - 1;
		count = mthca_wq_count_through(wq, index);
		if (!count)
			return mthca_poll_stray(cq, cqe);

		if (!dev->memfree && cqe->opcode >= MTHCA_CQE_RECV_ERROR)
			keep = mthca_move_error_to_next_wqe(cqe, mthca_wqe_at(wq, index));
		report.wr_id = mthca_wq_retire(wq, index, count);
		if (send && qp->fastreg_sq)
			mthca_fastreg_sq_wake(qp);
	}

	mthca_count(dev, mthca_error_counter(report.status));
	*wc = report;
	return keep ? MTHCA_POLL_REPORT_AND_KEEP : MTHCA_POLL_REPORT;
}
