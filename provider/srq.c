// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Making and destroying SRQs. Their requests complete in any order, so the free WQEs
 * form a list, which the chip follows by the link in each.
 */

#include "abi.h"
#include "cq.h"
#include "srq.h"

/* Also takes an SRQ that has been allocated only in part. */
static void mthca_free_srq(struct mthca_context *context, struct mthca_srq *srq)
{
	mthca_db_rec_free(&context->db_recs, &srq->db_rec);
	mthca_queue_buf_free(&srq->qbuf);
	free(srq->slots);
	free(srq);
}

static void mthca_format_srq(struct mthca_srq *srq)
{
	for (u32 i = 0; i < srq->wqe_cnt; i++) {
		struct mthca_srq_slot *slot = &srq->slots[i];

		slot->address = i << srq->wqe_shift;
		slot->wqe = srq->qbuf.start + slot->address;
		slot->next_free = slot;
		mthca_fill_with_terminators(slot->wqe, srq->wqe_shift);
		if (i) {
			slot[-1].next_free = slot;
			slot[-1].wqe->nda = htobe32(slot->address | MTHCA_LINK_RECV_VALID);
		}
	}
	srq->first_free = srq->slots;
	srq->last_free = &srq->slots[srq->wqe_cnt - 1];
	srq->last_posted = srq->last_free->wqe;
}

static int mthca_alloc_srq(struct mthca_context *context, struct mthca_srq *srq, struct ibv_pd *pd,
			   const struct ibv_srq_attr *attr)
{
	int err;

	srq->lock.needed = true;
	list_head_init(&srq->qps);
	/* The short path for one entry does not check max_sge, so that must be allowed. */
	srq->max_sge = attr->max_sge ?: 1;
	srq->wqe_cnt = mthca_wqe_cnt(context, attr->max_wr + 1);
	srq->wqe_shift = mthca_wqe_shift(mthca_recv_wqe_size(attr->max_sge));
	srq->slots = calloc(srq->wqe_cnt, sizeof(*srq->slots));
	if (!srq->slots)
		return ENOMEM;
	err = mthca_queue_buf_alloc(&srq->qbuf, pd, MTHCA_QUEUE_SRQ,
				    srq->wqe_cnt << srq->wqe_shift);
	if (err)
		return err;
	mthca_format_srq(srq);
	return mthca_db_rec_alloc(&context->db_recs, &srq->db_rec, MTHCA_DB_REC_SRQ);
}

static int mthca_install_srq(struct mthca_srq *srq, struct ibv_pd *pd,
			     struct ibv_srq_init_attr *init)
{
	struct mthca_create_srq_cmd cmd = {
		.lkey = srq->qbuf.mr.ibv_mr.lkey,
		.db_page = mthca_db_rec_page(&srq->db_rec),
		.db_index = srq->db_rec.index,
	};
	struct mthca_create_srq_cmd_resp resp = {};
	int err;

	err = ibv_cmd_create_srq(pd, &srq->ibv, init, &cmd.ibv_cmd, sizeof(cmd), &resp.ibv_resp,
				 sizeof(resp));
	if (err)
		return err;
	srq->srqn = resp.srqn;
	mthca_db_rec_label(&srq->db_rec, srq->srqn);
	return 0;
}

struct ibv_srq *mthca_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init)
{
	struct mthca_context *context = to_mthca_context(pd->context);
	struct mthca_srq *srq;
	int err;

	if (context->limits.max_srq <= 0)
		return mthca_fail(EOPNOTSUPP);
	/* On a mem-free card our kernel driver grants one more than it reports. */
	if (init->attr.max_wr > context->limits.max_srq_wr + context->memfree ||
	    init->attr.max_sge > context->limits.max_srq_sge)
		return mthca_fail(EINVAL);
	srq = calloc(1, sizeof(*srq));
	if (!srq)
		return NULL;

	err = mthca_alloc_srq(context, srq, pd, &init->attr) ?: mthca_install_srq(srq, pd, init);
	if (!err)
		return &srq->ibv;
	mthca_free_srq(context, srq);
	return mthca_fail(err);
}

int mthca_modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask)
{
	struct ibv_modify_srq cmd;

	return ibv_cmd_modify_srq(ibsrq, attr, mask, &cmd, sizeof(cmd));
}

int mthca_query_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr)
{
	struct ibv_query_srq cmd;

	return ibv_cmd_query_srq(ibsrq, attr, &cmd, sizeof(cmd));
}

int mthca_destroy_srq(struct ibv_srq *ibsrq)
{
	int err = ibv_cmd_destroy_srq(ibsrq);

	if (!err)
		mthca_free_srq(to_mthca_context(ibsrq->context), to_mthca_srq(ibsrq));
	return err;
}

void mthca_srq_add_qp(struct mthca_srq *srq, struct mthca_qp *qp)
{
	mthca_lock(&srq->lock);
	list_add(&srq->qps, &qp->srq_node);
	mthca_unlock(&srq->lock);
}

void mthca_srq_remove_qp(struct mthca_srq *srq, struct mthca_qp *qp)
{
	mthca_lock(&srq->lock);
	list_del(&qp->srq_node);
	mthca_unlock(&srq->lock);
}

/*
 * Another thread may be polling those CQs, so this looks at all entries and at no index.
 * The context's cqs_lock keeps their rings in place.
 */
static bool mthca_srq_may_have_entries(struct mthca_srq *srq)
{
	const struct mthca_cq *empty = NULL;
	struct mthca_qp *qp;

	list_for_each(&srq->qps, qp, srq_node) {
		for (u32 i = 0; qp->rq.cq != empty && i <= qp->rq.cq->mask; i++)
			if (mthca_cqe_valid(mthca_cqe_at(qp->rq.cq, i)))
				return true;
		empty = qp->rq.cq;
	}
	return false;
}

/*
 * Takes back any request of a lost context's SRQ. Returns false if there is none left, or
 * as long as a CQ of its QPs has entries, since one of those may be a request's real end.
 */
bool mthca_srq_flush_one(struct mthca_srq *srq, uint64_t *wr_id)
{
	for (;;) {
		bool may_flush;
		u32 index;

		/* With the lock, no post that began before the loss is still under way. */
		mthca_lock(&srq->lock);
		index = srq->flushed;
		may_flush = index < srq->wqe_cnt && (index || !mthca_srq_may_have_entries(srq));
		srq->flushed += may_flush;
		mthca_unlock(&srq->lock);

		if (!may_flush)
			return false;
		if (mthca_srq_retire(srq, index << srq->wqe_shift, wr_id))
			return true;
	}
}
