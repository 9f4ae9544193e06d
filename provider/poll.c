// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Polling. A CQE names a QP and the address of a WQE, which leads to the program's
 * id of the request. We accept it only if that request is outstanding, so each is
 * reported once, whatever the chip writes.
 *
 * ibv_poll_cq() copies all of a completion. The extended calls step from one to the
 * next, and decode only what the program asks for. Both take a success by
 * mthca_take_success(), and leave all else to mthca_next_completion().
 */

#include "poll.h"
#include "srq.h"

const struct mthca_cqe_op mthca_send_cqe_ops[MTHCA_CQE_OPCODE + 1] = {
	[MTHCA_OP_WRITE] = { true, IBV_WC_RDMA_WRITE },
	[MTHCA_OP_WRITE_IMM] = { true, IBV_WC_RDMA_WRITE, IBV_WC_WITH_IMM },
	[MTHCA_OP_SEND] = { true, IBV_WC_SEND },
	[MTHCA_OP_SEND_IMM] = { true, IBV_WC_SEND, IBV_WC_WITH_IMM },
	[MTHCA_OP_READ] = { true, IBV_WC_RDMA_READ },
	[MTHCA_OP_COMPARE_SWAP] = { true, IBV_WC_COMP_SWAP },
	[MTHCA_OP_FETCH_ADD] = { true, IBV_WC_FETCH_ADD },
};

const struct mthca_cqe_op mthca_recv_cqe_ops[MTHCA_CQE_OPCODE + 1] = {
	[MTHCA_CQE_SEND_LAST] = { true, IBV_WC_RECV },
	[MTHCA_CQE_SEND_ONLY] = { true, IBV_WC_RECV },
	[MTHCA_CQE_SEND_LAST_IMM] = { true, IBV_WC_RECV, IBV_WC_WITH_IMM },
	[MTHCA_CQE_SEND_ONLY_IMM] = { true, IBV_WC_RECV, IBV_WC_WITH_IMM },
	[MTHCA_CQE_WRITE_LAST_IMM] = { true, IBV_WC_RECV_RDMA_WITH_IMM, IBV_WC_WITH_IMM },
	[MTHCA_CQE_WRITE_ONLY_IMM] = { true, IBV_WC_RECV_RDMA_WITH_IMM, IBV_WC_WITH_IMM },
};

/* Ends the request of a successful entry, and gives its id. Returns false for any other entry. */
static __always_inline bool mthca_take_success(struct mthca_cq *cq, struct mthca_hw_cqe *cqe,
					       bool send, uint64_t *wr_id)
{
	u32 address = be32toh(cqe->wqe_address);
	struct mthca_slot *slot;
	struct mthca_wq *wq;

	if (unlikely(!mthca_cqe_op(cqe, send)->success || !mthca_cq_find_qp(cq, cqe)))
		return false;
	wq = send ? &cq->last_qp->sq : &cq->last_qp->rq;
	if (unlikely(wq->cq != cq))
		return false;
	if (!send && unlikely(cq->last_qp->srq))
		return mthca_srq_retire(cq->last_qp->srq, address, wr_id);

	if (!mthca_wq_find(wq, address, &slot))
		return false;
	*wr_id = mthca_wq_retire(wq, slot);
	return true;
}

/* Gives the next entry, and returns whether the chip has written it. */
static __always_inline bool mthca_peek_cqe(const struct mthca_cq *cq, struct mthca_hw_cqe **cqe)
{
	*cqe = mthca_cqe_at(cq, cq->cons_index);
	if (!mthca_cqe_valid(*cqe))
		return false;
	/* The rest of the entry must be read after its owner bit. */
	mthca_read_barrier();
	return true;
}

/* If the entry is a success, makes it the current completion. */
static __always_inline bool mthca_step_to_success(struct mthca_cq *cq, struct mthca_hw_cqe *cqe)
{
	uint64_t *wr_id = &cq->ibv.cq_ex.wr_id;

	if (cqe->direction & MTHCA_CQE_SEND ? !mthca_take_success(cq, cqe, true, wr_id) :
					      !mthca_take_success(cq, cqe, false, wr_id))
		return false;
	cq->ibv.cq_ex.status = IBV_WC_SUCCESS;
	cq->current = cqe;
	mthca_cq_consume(cq, cqe);
	return true;
}

/* Makes the next completion of any kind the current one. Returns 0, or ENOENT if there is none. */
static __cold int mthca_next_completion(struct mthca_cq *cq)
{
	bool lost = mthca_is_lost(cq->lost);
	struct mthca_hw_cqe *cqe;

	/* The flag is read first, so that the ring then holds all that the chip ever wrote. */
	mthca_read_barrier();
	while (mthca_peek_cqe(cq, &cqe)) {
		if (!mthca_cq_find_qp(cq, cqe))
			mthca_cq_search_qp(cq, cqe);
		if (mthca_step_to_success(cq, cqe) || mthca_poll_error(cq, cqe))
			return 0;
	}
	return lost && mthca_poll_lost(cq) ? 0 : ENOENT;
}

static __always_inline unsigned int mthca_datagram_flags(const struct mthca_hw_cqe *cqe)
{
	unsigned int flags = cqe->grh_path_bits & MTHCA_CQE_GRH ? IBV_WC_GRH : 0;

	if (cqe->sl_ip_ok & MTHCA_CQE_IP_OK && cqe->checksum_high == UINT8_MAX &&
	    FIELD_GET(MTHCA_CQE_CHECKSUM_LOW, be32toh(cqe->source_qpn)) == UINT8_MAX)
		flags |= IBV_WC_IP_CSUM_OK;
	return flags;
}

/* Fills in what the entry tells of a success of @qp, but for the id. */
static __always_inline void mthca_decode_success(const struct mthca_qp *qp,
						 const struct mthca_hw_cqe *cqe, bool send,
						 const struct mthca_cqe_op *op, struct ibv_wc *wc)
{
	wc->status = IBV_WC_SUCCESS;
	wc->opcode = op->wc_opcode;
	wc->wc_flags = op->wc_flags;
	wc->qp_num = qp->ibv.qp.qp_num;
	wc->byte_len = be32toh(cqe->length);
	if (send)
		return;
	wc->imm_data = cqe->immediate;
	if (!qp->datagram)
		return;
	wc->wc_flags = op->wc_flags | mthca_datagram_flags(cqe);
	wc->src_qp = be32toh(cqe->source_qpn) & MTHCA_NUMBER;
	wc->slid = be16toh(cqe->source_lid);
	wc->sl = FIELD_GET(MTHCA_CQE_SL, cqe->sl_ip_ok);
	wc->dlid_path_bits = cqe->grh_path_bits & MTHCA_CQE_PATH_BITS;
}

static __always_inline bool mthca_poll_success(struct mthca_cq *cq, struct mthca_hw_cqe *cqe,
					       bool send, struct ibv_wc *wc)
{
	const struct mthca_cqe_op *op = mthca_cqe_op(cqe, send);

	if (!mthca_take_success(cq, cqe, send, &wc->wr_id))
		return false;
	mthca_decode_success(cq->last_qp, cqe, send, op, wc);
	mthca_cq_consume(cq, cqe);
	return true;
}

static void mthca_decode_current(const struct mthca_cq *cq, struct ibv_wc *wc)
{
	const struct mthca_hw_cqe *cqe = cq->current;
	bool send = mthca_cqe_is_send(cqe);

	*wc = (struct ibv_wc){
		.wr_id = cq->ibv.cq_ex.wr_id,
		.status = cq->ibv.cq_ex.status,
		.opcode = send ? IBV_WC_SEND : IBV_WC_RECV,
		.qp_num = mthca_cqe_qpn(cqe),
	};
	if (wc->status == IBV_WC_SUCCESS)
		mthca_decode_success(cq->last_qp, cqe, send, mthca_cqe_op(cqe, send), wc);
	else
		wc->vendor_err = cqe->error.vendor_code;
}

/* Finishes a poll that has @count completions, and has come to something other than a success. */
static __cold int mthca_poll_slow_path(struct mthca_cq *cq, int budget, struct ibv_wc *wc,
				       int count)
{
	while (count < budget && !mthca_next_completion(cq))
		mthca_decode_current(cq, &wc[count++]);
	mthca_cq_report_cons_index(cq, mthca_cq_context(cq)->memfree);
	mthca_unlock(&cq->lock);
	return count;
}

static __always_inline int mthca_poll_cq(struct mthca_cq *cq, int budget, struct ibv_wc *wcs,
					 bool memfree)
{
	struct mthca_hw_cqe *cqe;
	int count = 0;

	mthca_lock(&cq->lock);
	for (struct ibv_wc *wc = wcs; count < budget && mthca_peek_cqe(cq, &cqe); wc++, count++)
		if (cqe->direction & MTHCA_CQE_SEND ? !mthca_poll_success(cq, cqe, true, wc) :
						      !mthca_poll_success(cq, cqe, false, wc))
			return mthca_poll_slow_path(cq, budget, wcs, count);

	if (count)
		mthca_cq_report_cons_index(cq, memfree);
	/* Programs take a poll that leaves room as the sign that the CQ is empty. */
	if (count < budget && mthca_is_lost(cq->lost))
		return mthca_poll_slow_path(cq, budget, wcs, count);
	mthca_unlock(&cq->lock);
	return count;
}

int mthca_tavor_poll_cq(struct ibv_cq *ibcq, int budget, struct ibv_wc *wc)
{
	return mthca_poll_cq(to_mthca_cq(ibcq), budget, wc, false);
}

int mthca_memfree_poll_cq(struct ibv_cq *ibcq, int budget, struct ibv_wc *wc)
{
	return mthca_poll_cq(to_mthca_cq(ibcq), budget, wc, true);
}

static struct mthca_cq *from_cq_ex(struct ibv_cq_ex *ibcq)
{
	return container_of(ibcq, struct mthca_cq, ibv.cq_ex);
}

static void mthca_tavor_end_poll(struct ibv_cq_ex *ibcq)
{
	mthca_cq_report_cons_index(from_cq_ex(ibcq), false);
	mthca_unlock(&from_cq_ex(ibcq)->lock);
}

static void mthca_memfree_end_poll(struct ibv_cq_ex *ibcq)
{
	mthca_cq_report_cons_index(from_cq_ex(ibcq), true);
	mthca_unlock(&from_cq_ex(ibcq)->lock);
}

static __cold int mthca_start_slow_path(struct mthca_cq *cq)
{
	int err = mthca_next_completion(cq);

	if (err)
		ibv_end_poll(&cq->ibv.cq_ex);
	return err;
}

static int mthca_start_poll(struct ibv_cq_ex *ibcq, struct ibv_poll_cq_attr *attr)
{
	struct mthca_cq *cq = from_cq_ex(ibcq);
	struct mthca_hw_cqe *cqe;

	if (unlikely(attr->comp_mask))
		return EINVAL;
	mthca_lock(&cq->lock);
	if (mthca_peek_cqe(cq, &cqe))
		return mthca_step_to_success(cq, cqe) ? 0 : mthca_start_slow_path(cq);
	if (mthca_is_lost(cq->lost))
		return mthca_start_slow_path(cq);
	mthca_unlock(&cq->lock);
	return ENOENT;
}

static int mthca_next_poll(struct ibv_cq_ex *ibcq)
{
	struct mthca_cq *cq = from_cq_ex(ibcq);
	struct mthca_hw_cqe *cqe;

	if (mthca_peek_cqe(cq, &cqe))
		return mthca_step_to_success(cq, cqe) ? 0 : mthca_next_completion(cq);
	return mthca_is_lost(cq->lost) ? mthca_next_completion(cq) : ENOENT;
}

static enum ibv_wc_opcode mthca_read_opcode(struct ibv_cq_ex *ibcq)
{
	const struct mthca_hw_cqe *cqe = from_cq_ex(ibcq)->current;

	if (unlikely(ibcq->status != IBV_WC_SUCCESS))
		return mthca_cqe_is_send(cqe) ? IBV_WC_SEND : IBV_WC_RECV;
	return mthca_cqe_op(cqe, cqe->direction & MTHCA_CQE_SEND)->wc_opcode;
}

static unsigned int mthca_read_wc_flags(struct ibv_cq_ex *ibcq)
{
	const struct mthca_cq *cq = from_cq_ex(ibcq);
	bool send = cq->current->direction & MTHCA_CQE_SEND;

	if (unlikely(ibcq->status != IBV_WC_SUCCESS))
		return 0;
	return mthca_cqe_op(cq->current, send)->wc_flags |
	       (!send && cq->last_qp->datagram ? mthca_datagram_flags(cq->current) : 0);
}

static u32 mthca_read_vendor_err(struct ibv_cq_ex *ibcq)
{
	return ibcq->status == IBV_WC_SUCCESS ? 0 : from_cq_ex(ibcq)->current->error.vendor_code;
}

static u32 mthca_read_byte_len(struct ibv_cq_ex *ibcq)
{
	return be32toh(from_cq_ex(ibcq)->current->length);
}

static __be32 mthca_read_imm_data(struct ibv_cq_ex *ibcq)
{
	return from_cq_ex(ibcq)->current->immediate;
}

static u32 mthca_read_qp_num(struct ibv_cq_ex *ibcq)
{
	return mthca_cqe_qpn(from_cq_ex(ibcq)->current);
}

static u32 mthca_read_src_qp(struct ibv_cq_ex *ibcq)
{
	return be32toh(from_cq_ex(ibcq)->current->source_qpn) & MTHCA_NUMBER;
}

static u32 mthca_read_slid(struct ibv_cq_ex *ibcq)
{
	return be16toh(from_cq_ex(ibcq)->current->source_lid);
}

static u8 mthca_read_sl(struct ibv_cq_ex *ibcq)
{
	return FIELD_GET(MTHCA_CQE_SL, from_cq_ex(ibcq)->current->sl_ip_ok);
}

static u8 mthca_read_dlid_path_bits(struct ibv_cq_ex *ibcq)
{
	return from_cq_ex(ibcq)->current->grh_path_bits & MTHCA_CQE_PATH_BITS;
}

void mthca_set_poll_ops(struct ibv_cq_ex *ibcq, bool memfree)
{
	ibcq->start_poll = mthca_start_poll;
	ibcq->next_poll = mthca_next_poll;
	ibcq->end_poll = memfree ? mthca_memfree_end_poll : mthca_tavor_end_poll;
	ibcq->read_opcode = mthca_read_opcode;
	ibcq->read_wc_flags = mthca_read_wc_flags;
	ibcq->read_vendor_err = mthca_read_vendor_err;
	ibcq->read_byte_len = mthca_read_byte_len;
	ibcq->read_imm_data = mthca_read_imm_data;
	ibcq->read_qp_num = mthca_read_qp_num;
	ibcq->read_src_qp = mthca_read_src_qp;
	ibcq->read_slid = mthca_read_slid;
	ibcq->read_sl = mthca_read_sl;
	ibcq->read_dlid_path_bits = mthca_read_dlid_path_bits;
}
