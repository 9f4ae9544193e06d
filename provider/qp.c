// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Making, changing and destroying QPs. We lay the two queues out and register their
 * memory. The kernel works out the same layout from the same request, and tells the chip.
 */

#include "abi.h"
#include "cq.h"
#include "send.h"
#include "srq.h"

static int mthca_check_qp_attr(const struct mthca_context *context,
			       struct ibv_qp_init_attr_ex *attr)
{
	u32 known = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	struct ibv_qp_cap *cap = &attr->cap;

	/*
	 * With an SRQ these two mean nothing, but the kernel would still check them. Values
	 * that pass are kept, so that the chip sees the layout that libmthca gives it.
	 */
	if (attr->srq && (cap->max_recv_wr > context->limits.max_qp_wr ||
			  cap->max_recv_sge > context->limits.max_sge)) {
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
	}
	if (attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS && !attr->create_flags)
		known |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
	if (!check_comp_mask(attr->comp_mask, known) || !mthca_send_ops(attr->qp_type))
		return EOPNOTSUPP;
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS &&
	    !check_comp_mask(attr->send_ops_flags, mthca_send_ops_flags(attr->qp_type)))
		return EOPNOTSUPP;

	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || !attr->pd || !attr->send_cq ||
	    !attr->recv_cq || cap->max_inline_data > MTHCA_MAX_WQE ||
	    max(cap->max_send_wr, cap->max_recv_wr) > context->limits.max_qp_wr ||
	    max(cap->max_send_sge, cap->max_recv_sge) > context->limits.max_sge)
		return EINVAL;
	return 0;
}

/* These are the formulas of the kernel's verbs/wq_size.c. */
static void mthca_lay_out_qp(const struct mthca_context *context, struct mthca_qp *qp,
			     const struct ibv_qp_cap *cap)
{
	u32 fixed = sizeof(struct mthca_hw_wqe) + (qp->datagram ? sizeof(struct mthca_hw_ud_seg) :
								  sizeof(struct mthca_hw_raddr_seg));
	u32 data = max_t(u32, cap->max_send_sge * sizeof(struct mthca_hw_data_seg),
			 sizeof(struct mthca_hw_inline_seg) + cap->max_inline_data);

	qp->rq.wqe_cnt = mthca_wqe_cnt(context, cap->max_recv_wr);
	qp->rq.wqe_shift = mthca_wqe_shift(mthca_recv_wqe_size(cap->max_recv_sge));
	qp->sq.wqe_cnt = mthca_wqe_cnt(context, cap->max_send_wr);
	qp->sq.wqe_shift = mthca_wqe_shift(fixed + data);
	qp->sq.offset = align(mthca_wq_end(&qp->rq), BIT(qp->sq.wqe_shift));
}

/* Also takes a QP that has been allocated only in part. */
static void mthca_free_qp(struct mthca_context *context, struct mthca_qp *qp)
{
	mthca_db_rec_free(&context->db_recs, &qp->sq.db_rec);
	mthca_db_rec_free(&context->db_recs, &qp->rq.db_rec);
	mthca_queue_buf_free(&qp->qbuf);
	free(qp->sq.slots);
	free(qp->rq.slots);
	free(qp->builder.spare.wqe);
	free(qp);
}

static int mthca_alloc_queues(struct mthca_context *context, struct mthca_qp *qp,
			      const struct ibv_qp_init_attr_ex *attr)
{
	int err;

	mthca_lay_out_qp(context, qp, &attr->cap);
	/* A region cannot be empty, but both queues can. */
	err = mthca_queue_buf_alloc(&qp->qbuf, attr->pd, MTHCA_QUEUE_QP,
				    mthca_wq_end(&qp->sq) ?: MTHCA_MIN_STRIDE);
	if (err)
		return err;
	err = mthca_wq_alloc_slots(&qp->sq, qp->qbuf.start) ?:
	      mthca_wq_alloc_slots(&qp->rq, qp->qbuf.start);
	if (err)
		return err;
	mthca_format_sq(&qp->sq, context->memfree);
	mthca_format_rq(&qp->rq, attr->cap.max_recv_sge, context->memfree);

	return mthca_db_rec_alloc(&context->db_recs, &qp->sq.db_rec, MTHCA_DB_REC_SQ) ?:
	       mthca_db_rec_alloc(&context->db_recs, &qp->rq.db_rec, MTHCA_DB_REC_RQ);
}

/* The kernel puts what the queues really hold into @attr. */
static int mthca_install_qp(struct mthca_context *context, struct mthca_qp *qp,
			    struct ibv_qp_init_attr_ex *attr)
{
	struct mthca_create_qp_cmd cmd = {
		.lkey = qp->qbuf.mr.ibv_mr.lkey,
		.sq_db_page = mthca_db_rec_page(&qp->sq.db_rec),
		.sq_db_index = qp->sq.db_rec.index,
		.rq_db_page = mthca_db_rec_page(&qp->rq.db_rec),
		.rq_db_index = qp->rq.db_rec.index,
	};
	struct ib_uverbs_create_qp_resp resp;
	u32 mask = attr->comp_mask;
	int err;

	attr->comp_mask = IBV_QP_INIT_ATTR_PD;
	err = ibv_cmd_create_qp_ex(&context->ibv.context, &qp->ibv, attr, &cmd.ibv_cmd, sizeof(cmd),
				   &resp, sizeof(resp));
	attr->comp_mask = mask;
	return err;
}

static void mthca_attach_wq(struct mthca_qp *qp, struct mthca_wq *wq, struct ibv_cq *cq,
			    u32 max_sge)
{
	wq->lock.needed = mthca_pd_needs_locks(qp->ibv.qp.pd);
	wq->max_sge = max_sge;
	wq->qp = qp;
	mthca_db_rec_label(&wq->db_rec, qp->ibv.qp.qp_num);
	mthca_cq_add_wq(to_mthca_cq(cq), wq);
}

struct ibv_qp *mthca_create_qp_ex(struct ibv_context *ibcontext, struct ibv_qp_init_attr_ex *attr)
{
	struct mthca_context *context = to_mthca_context(ibcontext);
	bool extended = attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	int err = mthca_check_qp_attr(context, attr);
	struct mthca_qp *qp;

	if (err)
		return mthca_fail(err);
	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;
	qp->lost = context->lost;
	qp->srq = attr->srq ? to_mthca_srq(attr->srq) : NULL;
	qp->datagram = attr->qp_type == IBV_QPT_UD;
	qp->checksums = qp->datagram && context->limits.device_cap_flags & IBV_DEVICE_UD_IP_CSUM;
	qp->send_ops = mthca_send_ops(attr->qp_type);

	err = mthca_alloc_queues(context, qp, attr);
	if (!err && extended)
		err = mthca_builder_init(qp, context->memfree);
	err = err ?: mthca_install_qp(context, qp, attr);
	if (err) {
		mthca_free_qp(context, qp);
		return mthca_fail(err);
	}

	if (extended)
		qp->ibv.comp_mask |= VERBS_QP_EX;
	qp->max_inline = attr->cap.max_inline_data;
	mthca_attach_wq(qp, &qp->sq, attr->send_cq, attr->cap.max_send_sge);
	mthca_attach_wq(qp, &qp->rq, attr->recv_cq, attr->cap.max_recv_sge);
	if (qp->srq)
		mthca_srq_add_qp(qp->srq, qp);
	WRITE_ONCE(context->qps[qp->ibv.qp.qp_num & context->qpn_mask], qp);
	return &qp->ibv.qp;
}

struct ibv_qp *mthca_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex attr_ex = {
		.qp_context = attr->qp_context,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
		.cap = attr->cap,
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_qp *qp = mthca_create_qp_ex(pd->context, &attr_ex);

	if (qp)
		attr->cap = attr_ex.cap;
	return qp;
}

int mthca_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	struct ibv_modify_qp cmd;
	int err = ibv_cmd_modify_qp(ibqp, attr, mask, &cmd, sizeof(cmd));

	if (err || !(mask & IBV_QP_STATE))
		return err;

	mthca_wq_set_open(&qp->sq, attr->qp_state >= IBV_QPS_RTS);
	mthca_wq_set_open(&qp->rq, attr->qp_state != IBV_QPS_RESET && !qp->srq);
	if (attr->qp_state == IBV_QPS_RESET) {
		mthca_cq_reset_wq(&qp->sq);
		mthca_cq_reset_wq(&qp->rq);
	}
	return 0;
}

int mthca_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		   struct ibv_qp_init_attr *init)
{
	struct ibv_query_qp cmd;

	return ibv_cmd_query_qp(ibqp, attr, mask, init, &cmd, sizeof(cmd));
}

int mthca_destroy_qp(struct ibv_qp *ibqp)
{
	struct mthca_context *context = to_mthca_context(ibqp->context);
	struct mthca_qp *qp = to_mthca_qp(ibqp), *expected = qp;
	int err = ibv_cmd_destroy_qp(ibqp);

	if (err)
		return err;
	mthca_cq_remove_wq(&qp->sq);
	mthca_cq_remove_wq(&qp->rq);
	if (qp->srq)
		mthca_srq_remove_qp(qp->srq, qp);
	/* Another thread's new QP may have this entry of the table by now. */
	__atomic_compare_exchange_n(&context->qps[ibqp->qp_num & context->qpn_mask], &expected,
				    NULL, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	mthca_free_qp(context, qp);
	return 0;
}
