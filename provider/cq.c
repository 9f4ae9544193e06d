// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making, resizing and destroying CQs, and taking a QP's entries out of one. */

#include "abi.h"
#include "cq.h"
#include "poll.h"
#include "srq.h"

/* The ring always has a free entry. Returns 0 for a @capacity that the card cannot give. */
static u32 mthca_cqe_cnt(const struct mthca_context *context, u32 capacity)
{
	return capacity && capacity <= context->limits.max_cqe ? roundup_pow_of_two(capacity + 1) : 0;
}

static int mthca_alloc_ring(struct mthca_queue_buf *qbuf, struct ibv_pd *domain, u32 cqe_cnt)
{
	int err = mthca_queue_buf_alloc(qbuf, domain, MTHCA_QUEUE_CQ, cqe_cnt * MTHCA_ENTRY_SIZE);
	struct mthca_hw_cqe *cqes = qbuf->start;

	for (u32 i = 0; !err && i < cqe_cnt; i++)
		cqes[i].owner = MTHCA_ENTRY_CHIP_OWNED;
	return err;
}

/* Also takes a CQ that has been allocated only in part. */
static void mthca_free_cq(struct mthca_context *context, struct mthca_cq *cq)
{
	mthca_db_rec_free(&context->db_recs, &cq->ci_db_rec);
	mthca_db_rec_free(&context->db_recs, &cq->arm_db_rec);
	mthca_queue_buf_free(&cq->qbuf);
	free(cq);
}

static int mthca_install_cq(struct mthca_context *context, struct mthca_cq *cq,
			    const struct ibv_cq_init_attr_ex *attr)
{
	struct mthca_create_cq_cmd cmd = {
		.lkey = cq->qbuf.mr.ibv_mr.lkey,
		.pdn = to_mthca_pd(context->cq_pd)->pdn,
		.arm_db_page = mthca_db_rec_page(&cq->arm_db_rec),
		.arm_db_index = cq->arm_db_rec.index,
		.set_db_page = mthca_db_rec_page(&cq->ci_db_rec),
		.set_db_index = cq->ci_db_rec.index,
	};
	struct mthca_create_cq_cmd_resp resp = {};
	int err;

	err = ibv_cmd_create_cq(&context->ibv.context, cq->mask, attr->channel, attr->comp_vector,
				&cq->ibv.cq, &cmd.ibv_cmd, sizeof(cmd), &resp.ibv_resp,
				sizeof(resp));
	if (err)
		return err;
	cq->cqn = resp.cqn;
	mthca_db_rec_label(&cq->ci_db_rec, cq->cqn);
	mthca_db_rec_label(&cq->arm_db_rec, cq->cqn);
	return 0;
}

struct ibv_cq_ex *mthca_create_cq_ex(struct ibv_context *ibcontext,
				     struct ibv_cq_init_attr_ex *attr)
{
	struct mthca_context *context = to_mthca_context(ibcontext);
	u32 flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
	struct ibv_pd *domain = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD ? attr->parent_domain :
									     context->cq_pd;
	u32 cqe_cnt = mthca_cqe_cnt(context, attr->cqe);
	struct mthca_cq *cq;
	int err;

	if (!check_comp_mask(attr->comp_mask,
			     IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD) ||
	    !check_comp_mask(flags, IBV_CREATE_CQ_ATTR_SINGLE_THREADED) ||
	    !check_comp_mask(attr->wc_flags, IBV_WC_STANDARD_FLAGS))
		return mthca_fail(EOPNOTSUPP);
	if (!cqe_cnt || !domain || domain->context != ibcontext)
		return mthca_fail(EINVAL);
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;

	cq->lost = context->lost;
	cq->lock.needed = !(flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED) &&
			  mthca_pd_needs_locks(domain);
	cq->mask = cqe_cnt - 1;
	cq->last_qpn_word = MTHCA_NO_QPN;
	list_head_init(&cq->wqs);
	mthca_set_poll_ops(&cq->ibv.cq_ex, context->memfree);
	err = mthca_alloc_ring(&cq->qbuf, domain, cqe_cnt) ?:
	      mthca_db_rec_alloc(&context->db_recs, &cq->ci_db_rec, MTHCA_DB_REC_CQ_CI) ?:
	      mthca_db_rec_alloc(&context->db_recs, &cq->arm_db_rec, MTHCA_DB_REC_CQ_ARM) ?:
	      mthca_install_cq(context, cq, attr);
	if (!err)
		return &cq->ibv.cq_ex;
	mthca_free_cq(context, cq);
	return mthca_fail(err);
}

struct ibv_cq *mthca_create_cq(struct ibv_context *ibcontext, int capacity,
			       struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = capacity, .channel = channel, .comp_vector = vector,
	};

	return ibv_cq_ex_to_cq(mthca_create_cq_ex(ibcontext, &attr));
}

int mthca_destroy_cq(struct ibv_cq *ibcq)
{
	int err = ibv_cmd_destroy_cq(ibcq);

	if (!err)
		mthca_free_cq(to_mthca_context(ibcq->context), to_mthca_cq(ibcq));
	return err;
}

/* Counts the entries that wait to be polled. The caller may then read them. */
static u32 mthca_cq_count_waiting(const struct mthca_cq *cq)
{
	u32 count = 0;

	while (count < cq->mask && mthca_cqe_valid(mthca_cqe_at(cq, cq->cons_index + count)))
		count++;
	/* The rest of each entry must be read after its owner bit. */
	mthca_read_barrier();
	return count;
}

/*
 * Follows the chip to the ring in @other, which gets the old one. The chip copies
 * nothing, so we put the waiting entries just before the first one that it writes.
 */
static void mthca_cq_switch_ring(struct mthca_cq *cq, struct mthca_queue_buf *other, u32 mask)
{
	u32 count = min(mthca_cq_count_waiting(cq), mask);
	struct mthca_hw_cqe *cqes = other->start;
	struct mthca_queue_buf old = cq->qbuf;
	u32 first = cq->cons_index;

	/* In Tavor mode the chip's index wraps with the ring. */
	if (!mthca_cq_context(cq)->memfree)
		first = ((first + count) & cq->mask) - count;
	for (u32 i = 0; i < count; i++)
		cqes[(first + i) & mask] = *mthca_cqe_at(cq, cq->cons_index + i);

	cq->qbuf = *other;
	*other = old;
	cq->mask = mask;
	cq->cons_index = first;
	cq->reported = first;
}

/* On success @other has the old ring. */
static int mthca_cq_move(struct mthca_cq *cq, struct mthca_queue_buf *other, u32 mask)
{
	struct mthca_resize_cq_cmd cmd = { .lkey = other->mr.ibv_mr.lkey };
	struct ib_uverbs_resize_cq_resp resp;
	int err = 0;

	mthca_lock(&cq->lock);
	pthread_mutex_lock(&mthca_cq_context(cq)->cqs_lock);
	/* Another thread may have given it this size meanwhile. */
	if (mask != cq->mask) {
		err = ibv_cmd_resize_cq(&cq->ibv.cq, mask, &cmd.ibv_cmd, sizeof(cmd), &resp,
					sizeof(resp));
		if (!err)
			mthca_cq_switch_ring(cq, other, mask);
	}
	pthread_mutex_unlock(&mthca_cq_context(cq)->cqs_lock);
	mthca_unlock(&cq->lock);
	return err;
}

int mthca_resize_cq(struct ibv_cq *ibcq, int capacity)
{
	u32 cqe_cnt = mthca_cqe_cnt(to_mthca_context(ibcq->context), capacity);
	struct mthca_cq *cq = to_mthca_cq(ibcq);
	struct mthca_queue_buf other = {};
	int err;

	if (!cqe_cnt)
		return EINVAL;
	if (cqe_cnt == READ_ONCE(cq->mask) + 1)
		return 0;

	/* Allocating is slow and may call the program, so polling goes on meanwhile. */
	err = mthca_alloc_ring(&other, &READ_ONCE(cq->qbuf.domain)->ibv, cqe_cnt) ?:
	      mthca_cq_move(cq, &other, cqe_cnt - 1);
	mthca_queue_buf_free(&other);
	return err;
}

/* Removes the entries of a QP that the chip no longer knows. Needs the lock. */
static void mthca_cq_purge(struct mthca_cq *cq, const struct mthca_qp *qp)
{
	u32 removed = 0;
	uint64_t wr_id;

	/* The chip may add entries behind the newest, so the others move up toward that. */
	for (u32 i = mthca_cq_count_waiting(cq); i--; ) {
		struct mthca_hw_cqe *cqe = mthca_cqe_at(cq, cq->cons_index + i);

		if (mthca_cqe_qpn(cqe) == qp->ibv.qp.qp_num) {
			if (qp->srq && !mthca_cqe_is_send(cqe))
				mthca_srq_retire(qp->srq, be32toh(cqe->wqe_address), &wr_id);
			removed++;
		} else if (removed) {
			*mthca_cqe_at(cq, cq->cons_index + i + removed) = *cqe;
		}
	}
	while (removed--)
		mthca_cq_consume(cq, mthca_cqe_at(cq, cq->cons_index));
	mthca_cq_report_cons_index(cq, mthca_cq_context(cq)->memfree);
}

/* A program may make a QP in the middle of a poll, so this must not take the CQ's lock. */
void mthca_cq_add_wq(struct mthca_cq *cq, struct mthca_wq *wq)
{
	wq->cq = cq;
	pthread_mutex_lock(&mthca_cq_context(cq)->cqs_lock);
	list_add_tail(&cq->wqs, &wq->node);
	pthread_mutex_unlock(&mthca_cq_context(cq)->cqs_lock);
}

/* For a QP that has gone to RESET */
void mthca_cq_reset_wq(struct mthca_wq *wq)
{
	/* With the extended calls a program can take these two locks in either order. */
	mthca_lock(&wq->cq->lock);
	while (!mthca_trylock(&wq->lock)) {
		mthca_unlock(&wq->cq->lock);
		sched_yield();
		mthca_lock(&wq->cq->lock);
	}
	mthca_cq_purge(wq->cq, wq->qp);
	mthca_wq_rewind(wq);
	mthca_unlock(&wq->lock);
	mthca_unlock(&wq->cq->lock);
}

/* For a QP that the kernel has destroyed */
void mthca_cq_remove_wq(struct mthca_wq *wq)
{
	struct mthca_cq *cq = wq->cq;

	mthca_lock(&cq->lock);
	mthca_cq_purge(cq, wq->qp);
	pthread_mutex_lock(&mthca_cq_context(cq)->cqs_lock);
	list_del(&wq->node);
	pthread_mutex_unlock(&mthca_cq_context(cq)->cqs_lock);
	cq->last_qpn_word = MTHCA_NO_QPN;
	mthca_unlock(&cq->lock);
}
