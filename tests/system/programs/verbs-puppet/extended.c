// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The extended verbs, behind the same requests as the classic ones. A CQ or QP that is made
 * with "extended" is polled by ibv_start_poll(), or posted to by ibv_wr_*(), from then on.
 */

#include <search.h>

#include "puppet.h"

static void *extended_cqs;

static int by_address(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

struct ibv_cq *create_extended_cq(void)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = arg("cqe"),
		.cq_context = arg_pointer("id"),
		.channel = arg_object("channel"),
		.comp_vector = arg("vector"),
		.wc_flags = IBV_WC_STANDARD_FLAGS | arg("wc_flags"),
		.flags = arg("flags"),
		.parent_domain = arg_object("parent_domain"),
	};
	struct ibv_cq_ex *cq;

	attr.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS |
			 (attr.parent_domain ? IBV_CQ_INIT_ATTR_MASK_PD : 0);
	cq = ibv_create_cq_ex(arg_object("context"), &attr);
	if (cq)
		need(tsearch(cq, &extended_cqs, by_address));
	return ibv_cq_ex_to_cq(cq);
}

void forget_cq(struct ibv_cq *cq)
{
	tdelete(cq, &extended_cqs, by_address);
}

int poll_one_as_made(struct ibv_cq *classic, struct ibv_wc *wc)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)classic;
	int error;

	if (!tfind(cq, &extended_cqs, by_address))
		return ibv_poll_cq(classic, 1, wc);
	error = ibv_start_poll(cq, &(struct ibv_poll_cq_attr){});
	if (error)
		return error == ENOENT ? 0 : -1;
	*wc = (struct ibv_wc){
		.wr_id = cq->wr_id,
		.status = cq->status,
		.opcode = ibv_wc_read_opcode(cq),
		.byte_len = ibv_wc_read_byte_len(cq),
		.imm_data = ibv_wc_read_imm_data(cq),
		.qp_num = ibv_wc_read_qp_num(cq),
		.src_qp = ibv_wc_read_src_qp(cq),
		.wc_flags = ibv_wc_read_wc_flags(cq),
		.slid = ibv_wc_read_slid(cq),
		.sl = ibv_wc_read_sl(cq),
	};
	ibv_end_poll(cq);
	return 1;
}

struct ibv_qp *create_extended_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init)
{
	struct ibv_qp_init_attr_ex attr = {
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS |
			     IBV_QP_INIT_ATTR_CREATE_FLAGS,
		.pd = pd,
		.create_flags = arg("create_flags"),
		.send_ops_flags = IBV_QP_EX_WITH_SEND | arg("send_ops_flags"),
	};
	struct ibv_qp *qp;

	memcpy(&attr, init, offsetof(struct ibv_qp_init_attr_ex, comp_mask));
	qp = ibv_create_qp_ex(pd->context, &attr);
	init->cap = attr.cap;
	return qp;
}

static void call_builder(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	qp->wr_id = wr->wr_id;
	qp->wr_flags = wr->send_flags & ~IBV_SEND_INLINE;
	switch (wr->opcode) {
	case IBV_WR_SEND:
		ibv_wr_send(qp);
		break;
	case IBV_WR_SEND_WITH_IMM:
		ibv_wr_send_imm(qp, wr->imm_data);
		break;
	case IBV_WR_RDMA_WRITE:
		ibv_wr_rdma_write(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		ibv_wr_rdma_write_imm(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr, wr->imm_data);
		break;
	case IBV_WR_RDMA_READ:
		ibv_wr_rdma_read(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		ibv_wr_atomic_cmp_swp(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
				      wr->wr.atomic.compare_add, wr->wr.atomic.swap);
		break;
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		ibv_wr_atomic_fetch_add(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
					wr->wr.atomic.compare_add);
		break;
	default:
		errx(1, "no builder for opcode %d", wr->opcode);
	}
}

static void call_setters(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	struct ibv_data_buf *pieces = need(calloc(wr->num_sge + 1, sizeof(*pieces)));
	const struct ibv_sge *sge = wr->sg_list;

	for (int i = 0; i < wr->num_sge; i++)
		pieces[i] = (struct ibv_data_buf){ (void *)(uintptr_t)sge[i].addr, sge[i].length };
	if (qp->qp_base.qp_type == IBV_QPT_UD)
		ibv_wr_set_ud_addr(qp, wr->wr.ud.ah, wr->wr.ud.remote_qpn, wr->wr.ud.remote_qkey);

	if (wr->send_flags & IBV_SEND_INLINE && wr->num_sge == 1)
		ibv_wr_set_inline_data(qp, pieces->addr, pieces->length);
	else if (wr->send_flags & IBV_SEND_INLINE)
		ibv_wr_set_inline_data_list(qp, wr->num_sge, pieces);
	else if (wr->num_sge == 1)
		ibv_wr_set_sge(qp, sge->lkey, sge->addr, sge->length);
	else
		ibv_wr_set_sge_list(qp, wr->num_sge, sge);
	free(pieces);
}

/* libmthca's QPs are too small for ibv_qp_to_qp_ex() to look at. */
int post_send_as_made(struct ibv_qp *classic, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	static int ours = -1;
	struct ibv_qp_ex *qp;

	if (ours < 0)
		ours = served_by_our_provider(classic->context);
	qp = ours ? ibv_qp_to_qp_ex(classic) : NULL;
	if (!qp)
		return ibv_post_send(classic, wr, bad);

	ibv_wr_start(qp);
	for (; wr; wr = wr->next) {
		call_builder(qp, wr);
		call_setters(qp, wr);
	}
	return ibv_wr_complete(qp);
}

static int alloc_td(void)
{
	return keep(ibv_alloc_td(arg_object("context"), &(struct ibv_td_init_attr){}));
}

static int dealloc_td(void)
{
	return ibv_dealloc_td(arg_object("td"));
}

static int alloc_parent_domain(void)
{
	struct ibv_parent_domain_init_attr attr = { .pd = arg_object("pd"), .td = arg_object("td") };

	return keep(ibv_alloc_parent_domain(arg_object("context"), &attr));
}

const struct verb domain_verbs[] = {
	{ "alloc_td", alloc_td },
	{ "dealloc_td", dealloc_td },
	{ "alloc_parent_domain", alloc_parent_domain },
	{}
};
