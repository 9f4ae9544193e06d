// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The completions that are no success: those that the chip reports, and those that we
 * make up once the chip has forgotten the context. Both become the CQ's current one.
 */

#include "poll.h"
#include "srq.h"

static const u8 mthca_syndromes[] = {
	[0x01] = IBV_WC_LOC_LEN_ERR,
	[0x02] = IBV_WC_LOC_QP_OP_ERR,
	[0x03] = IBV_WC_LOC_EEC_OP_ERR,
	[0x04] = IBV_WC_LOC_PROT_ERR,
	[MTHCA_SYNDROME_FLUSHED] = IBV_WC_WR_FLUSH_ERR,
	[0x06] = IBV_WC_MW_BIND_ERR,
	[0x10] = IBV_WC_BAD_RESP_ERR,
	[0x11] = IBV_WC_LOC_ACCESS_ERR,
	[0x12] = IBV_WC_REM_INV_REQ_ERR,
	[0x13] = IBV_WC_REM_ACCESS_ERR,
	[0x14] = IBV_WC_REM_OP_ERR,
	[0x15] = IBV_WC_RETRY_EXC_ERR,
	[0x16] = IBV_WC_RNR_RETRY_EXC_ERR,
	[0x20] = IBV_WC_LOC_RDD_VIOL_ERR,
	[0x21] = IBV_WC_REM_INV_RD_REQ_ERR,
	[0x22] = IBV_WC_REM_ABORT_ERR,
	[0x23] = IBV_WC_INV_EECN_ERR,
	[0x24] = IBV_WC_INV_EEC_STATE_ERR,
};

/* mthca_cq_find_qp() for a QP that the context's table no longer has */
void mthca_cq_search_qp(struct mthca_cq *cq, const struct mthca_hw_cqe *cqe)
{
	struct mthca_wq *wq;

	pthread_mutex_lock(&mthca_cq_context(cq)->cqs_lock);
	list_for_each(&cq->wqs, wq, node) {
		if (wq->qp->ibv.qp.qp_num == mthca_cqe_qpn(cqe)) {
			cq->last_qp = wq->qp;
			cq->last_qpn_word = (__force u32)cqe->qpn;
			break;
		}
	}
	pthread_mutex_unlock(&mthca_cq_context(cq)->cqs_lock);
}

/* An unknown opcode or syndrome is a general error. */
static enum ibv_wc_status mthca_error_status(const struct mthca_hw_cqe *cqe)
{
	u8 syndrome = cqe->error.syndrome;

	if (cqe->opcode < MTHCA_CQE_RECV_ERROR || syndrome >= ARRAY_SIZE(mthca_syndromes))
		return IBV_WC_GENERAL_ERR;
	return mthca_syndromes[syndrome] ?: IBV_WC_GENERAL_ERR;
}

/*
 * In Tavor mode one error CQE stands for several WQEs: the rest of those that
 * came with the same doorbell, and those of a number of further doorbells. If the
 * WQE after @wqe is one of them, this rewrites the CQE as the flush of that one.
 */
static bool mthca_move_error_to_next_wqe(struct mthca_hw_cqe *cqe, const struct mthca_hw_wqe *wqe)
{
	u32 nds = be32toh(READ_ONCE(wqe->nds));
	u16 doorbells = be16toh(cqe->error.doorbells);
	bool has_own_doorbell = nds & MTHCA_LINK_DOORBELL;

	if (!(nds & MTHCA_LINK_NDS) || (has_own_doorbell && !doorbells))
		return false;

	cqe->error.doorbells = htobe16(doorbells - has_own_doorbell);
	cqe->error.syndrome = MTHCA_SYNDROME_FLUSHED;
	cqe->wqe_address = wqe->nda & htobe32(MTHCA_LINK_ADDRESS);
	return true;
}

/* Returns false if the entry names no outstanding request. @keep: it stands for more. */
static bool mthca_take_error(struct mthca_cq *cq, struct mthca_hw_cqe *cqe, bool *keep)
{
	u32 address = be32toh(cqe->wqe_address);
	bool send = mthca_cqe_is_send(cqe);
	struct mthca_slot *slot;
	struct mthca_wq *wq;

	if (!mthca_cq_find_qp(cq, cqe))
		return false;
	wq = send ? &cq->last_qp->sq : &cq->last_qp->rq;
	if (wq->cq != cq)
		return false;
	if (!send && wq->qp->srq)
		return mthca_srq_retire(wq->qp->srq, address, &cq->ibv.cq_ex.wr_id);

	/* Some firmware names the last receive WQE by the address before the first. */
	if (!send && (int)address < 0)
		address += mthca_wq_end(wq);
	if (!mthca_wq_find(wq, address, &slot))
		return false;
	if (!mthca_cq_context(cq)->memfree && cqe->opcode >= MTHCA_CQE_RECV_ERROR)
		*keep = mthca_move_error_to_next_wqe(cqe, slot->wqe);
	cq->ibv.cq_ex.wr_id = mthca_wq_retire(wq, slot);
	return true;
}

/* Takes the next entry, which is no success. Returns false if it has only been dropped. */
bool mthca_poll_error(struct mthca_cq *cq, struct mthca_hw_cqe *cqe)
{
	enum ibv_wc_status status = mthca_error_status(cqe);
	bool keep = false, taken = mthca_take_error(cq, cqe, &keep);

	if (taken) {
		cq->ibv.cq_ex.status = status;
		cq->current = cqe;
	} else {
		verbs_err(&mthca_cq_context(cq)->ibv,
			  "dropped a completion that names no outstanding request: QP %#x, WQE %#x\n",
			  mthca_cqe_qpn(cqe), be32toh(cqe->wqe_address));
	}
	if (!keep)
		mthca_cq_consume(cq, cqe);
	return taken;
}

/* An SRQ's receives belong to no QP, so they go to whichever of its QPs a poll reaches first. */
static bool mthca_flush_one(struct mthca_wq *wq, uint64_t *wr_id)
{
	if (wq == &wq->qp->rq && wq->qp->srq)
		return mthca_srq_flush_one(wq->qp->srq, wr_id);
	if (!mthca_wq_outstanding(wq))
		return false;
	*wr_id = mthca_wq_retire(wq, wq->retired->next);
	return true;
}

/* Flushes one request of a lost context, whose ring is empty. Returns false if none is left. */
bool mthca_poll_lost(struct mthca_cq *cq)
{
	bool flushed = false;
	struct mthca_wq *wq;

	pthread_mutex_lock(&mthca_cq_context(cq)->cqs_lock);
	list_for_each(&cq->wqs, wq, node) {
		flushed = mthca_flush_one(wq, &cq->ibv.cq_ex.wr_id);
		if (!flushed)
			continue;
		cq->flush.qpn = htobe32(wq->qp->ibv.qp.qp_num);
		cq->flush.opcode = wq == &wq->qp->sq ? MTHCA_CQE_SEND_ERROR : MTHCA_CQE_RECV_ERROR;
		cq->ibv.cq_ex.status = IBV_WC_WR_FLUSH_ERR;
		cq->current = &cq->flush;

		/* The next poll then starts here, and not with all the queues that are done. */
		list_del(&wq->node);
		list_add(&cq->wqs, &wq->node);
		break;
	}
	pthread_mutex_unlock(&mthca_cq_context(cq)->cqs_lock);
	return flushed;
}
