// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating, arming, replaying and destroying shared receive queues. */

#include <rdma/mthca-abi.h>

#include "base/fatal.h"
#include "cmd.h"
#include "datapath/recv.h"
#include "eq.h"
#include "hw/qp.h"
#include "mem/resources.h"
#include "verbs/pd.h"
#include "verbs/queue_key.h"
#include "verbs/srq.h"

/* The field is documented as reserved, but this is what the stock driver writes. */
#define MTHCA_SRQ_EQN	1

static int mthca_srq_init_user(struct mthca_dev *dev, struct mthca_srq *srq,
			       struct ib_udata *udata)
{
	struct mthca_ucontext *context = mthca_udata_context(udata);
	struct mthca_create_srq request;
	int err;

	err = mthca_udata_get(dev, udata, &request, sizeof(request));
	if (err)
		return err;
	err = mthca_user_db_rec(context, &srq->db_rec, request.db_index, request.db_page);
	if (err)
		return err;
	err = mthca_udata_put_number(udata, srq->srqn);
	if (err)
		return err;

	srq->qbuf.lkey = request.lkey;
	return mthca_queue_key_get(context, request.lkey, mthca_pdn(srq->ib.pd),
				   mthca_wq_end(&srq->size), false, &srq->user_key);
}

static struct mthca_hw_wqe *mthca_srq_wqe(const struct mthca_srq *srq, u32 index)
{
	return mthca_queue_buf_at(&srq->qbuf, mthca_wqe_address(&srq->size, index));
}

/* Chains all WQEs in their order. The first @posted hold requests, and the rest are free. */
static void mthca_srq_format(struct mthca_srq *srq, u32 posted, bool memfree)
{
	u32 last = srq->size.wqe_cnt - 1;

	for (u32 index = 0; index <= last; index++) {
		struct mthca_hw_wqe *wqe = mthca_srq_wqe(srq, index);
		u32 next = index == last ? 0 : index + 1;

		*wqe = (struct mthca_hw_wqe){ .srq_index = index < posted ? MTHCA_SRQ_POSTED : index };
		if (next)
			wqe->nda = cpu_to_be32(mthca_wqe_address(&srq->size, next) |
					       MTHCA_LINK_RECV_VALID);
		if (!memfree && next < posted)
			wqe->nds = cpu_to_be32(MTHCA_LINK_DOORBELL);
		if (index < posted)
			continue;
		srq->entries[index].next_free = mthca_srq_wqe(srq, next);
		mthca_fill_with_terminators(wqe, srq->size.wqe_shift);
	}
	srq->first_free = mthca_srq_wqe(srq, posted);
	srq->last_free = mthca_srq_wqe(srq, last);
	srq->last_posted = posted ? mthca_srq_wqe(srq, posted - 1) : srq->last_free;
	srq->posted = posted;
}

static int mthca_srq_init_kernel(struct mthca_dev *dev, struct mthca_srq *srq)
{
	int err;

	/* Posting relies on one entry being allowed. */
	srq->size.max_sge = max(srq->size.max_sge, 1U);
	srq->entries = kvmalloc_array(srq->size.wqe_cnt, sizeof(*srq->entries), GFP_KERNEL);
	if (!srq->entries)
		return -ENOMEM;
	err = mthca_db_rec_alloc(dev, &srq->db_rec, MTHCA_DB_REC_SRQ, srq->srqn);
	if (err)
		return err;
	err = mthca_queue_buf_alloc(dev, &srq->qbuf, mthca_wq_end(&srq->size),
				    mthca_pdn(srq->ib.pd));
	if (err)
		return err;
	mthca_srq_format(srq, 0, dev->memfree);
	return 0;
}

/* Each of the first four calls also takes what was never allocated. */
static void mthca_srq_free(struct mthca_dev *dev, struct mthca_srq *srq)
{
	mthca_queue_key_put(srq->user_key);
	mthca_queue_buf_free(dev, &srq->qbuf);
	mthca_db_rec_free(dev, &srq->db_rec);
	kvfree(srq->entries);
	mthca_number_free(dev, &dev->res->srqs, MTHCA_TABLE_SRQ, srq->srqn);
}

static int mthca_srq_alloc(struct mthca_dev *dev, struct mthca_srq *srq, struct ib_udata *udata)
{
	int srqn = mthca_number_alloc(dev, &dev->res->srqs, MTHCA_TABLE_SRQ, udata);
	int err;

	if (srqn < 0)
		return srqn;
	srq->srqn = srqn;
	spin_lock_init(&srq->lock);
	mutex_init(&srq->cmd_lock);

	err = udata ? mthca_srq_init_user(dev, srq, udata) : mthca_srq_init_kernel(dev, srq);
	if (err)
		mthca_srq_free(dev, srq);
	return err;
}

static int mthca_srq_sw2hw(struct mthca_dev *dev, struct mthca_srq *srq)
{
	u32 uar = srq->user_key ? srq->user_key->context->uar : dev->uar->index;
	u32 log_nds = srq->size.wqe_shift - MTHCA_DS_SHIFT;
	u32 pdn = mthca_pdn(srq->ib.pd);
	union mthca_hw_srq_context srqc;

	memset(&srqc, 0, sizeof(srqc));
	if (dev->memfree) {
		u32 log_size = FIELD_PREP(MTHCA_SRQC_LOG_SIZE, ilog2(srq->size.wqe_cnt));

		srqc.memfree.size_srqn = cpu_to_be32(log_size | srq->srqn);
		srqc.memfree.lkey = cpu_to_be32(srq->qbuf.lkey);
		srqc.memfree.db_rec = cpu_to_be32(srq->db_rec.index);
		srqc.memfree.stride_uar = cpu_to_be32(FIELD_PREP(MTHCA_SRQC_STRIDE, log_nds) | uar);
		srqc.memfree.eqn_pdn = cpu_to_be32(FIELD_PREP(MTHCA_SRQC_EQN, MTHCA_SRQ_EQN) | pdn);
	} else {
		srqc.tavor.nds = cpu_to_be32(BIT(log_nds));
		srqc.tavor.pdn = cpu_to_be32(pdn);
		srqc.tavor.lkey = cpu_to_be32(srq->qbuf.lkey);
		srqc.tavor.uar = cpu_to_be32(uar);
	}
	return mthca_cmd_sw2hw_srq(dev, srq->srqn, &srqc);
}

static int mthca_srq_install(struct mthca_dev *dev, struct mthca_srq *srq)
{
	int err = mthca_queue_buf_install(dev, &srq->qbuf);

	if (err)
		return err;
	err = mthca_srq_sw2hw(dev, srq);
	if (err)
		mthca_queue_buf_uninstall(dev, &srq->qbuf);
	return err;
}

static int mthca_srq_publish(struct mthca_dev *dev, struct mthca_srq *srq)
{
	int err;

	guard(mthca_no_replay)(dev);
	err = mthca_context_check(mthca_pd_context(srq->ib.pd)) ?: mthca_srq_install(dev, srq);
	if (err)
		return err;
	srq->epoch = dev->epoch;
	mthca_registry_set(&dev->res->srqs, srq->srqn, srq);
	return 0;
}

static void mthca_srq_withdraw(struct mthca_dev *dev, struct mthca_srq *srq)
{
	guard(mthca_no_replay)(dev);
	mthca_registry_set(&dev->res->srqs, srq->srqn, NULL);
	mthca_eq_sync_handlers(dev);

	if (mthca_epoch_dead(dev, srq->epoch))
		return;
	mthca_cmd_hw2sw_srq(dev, srq->srqn);
	mthca_queue_buf_uninstall(dev, &srq->qbuf);
}

/* Moves the outstanding requests into the first WQEs. Returns how many there are. */
static u32 mthca_srq_gather(struct mthca_srq *srq)
{
	size_t list_size = BIT(srq->size.wqe_shift) - sizeof(struct mthca_hw_wqe);
	u32 posted = 0;

	for (u32 index = 0; index < srq->size.wqe_cnt; index++) {
		const struct mthca_hw_wqe *wqe = mthca_srq_wqe(srq, index);

		if (wqe->srq_index != MTHCA_SRQ_POSTED)
			continue;
		memmove(mthca_srq_wqe(srq, posted) + 1, wqe + 1, list_size);
		srq->entries[posted++] = srq->entries[index];
	}
	return posted;
}

static void mthca_srq_announce_all(struct mthca_dev *dev, struct mthca_srq *srq)
{
	if (dev->memfree) {
		mthca_db_rec_set_posted(&srq->db_rec, srq->posted);
		return;
	}
	for (u32 index = 0; index < srq->posted; index += MTHCA_DB_MAX_RECVS) {
		struct mthca_recv_batch batch = {
			.count = mthca_recv_db_count(srq->posted - index),
			.first = mthca_wqe_address(&srq->size, index),
		};

		mthca_ring_recv_db(dev, srq->srqn, batch);
	}
}

/* A receive that a QP had taken, but not completed, is offered again like the others. */
static int mthca_srq_replay(struct mthca_dev *dev, struct mthca_srq *srq)
{
	int err = mthca_srq_install(dev, srq);

	if (err)
		return err;

	spin_lock_irq(&srq->lock);
	mthca_srq_format(srq, mthca_srq_gather(srq), dev->memfree);
	srq->epoch = dev->epoch;
	if (mthca_epoch_live(dev, srq->epoch))
		mthca_srq_announce_all(dev, srq);
	spin_unlock_irq(&srq->lock);

	return srq->limit ? mthca_cmd_arm_srq(dev, srq->srqn, srq->limit) : 0;
}

/**
 * mthca_srqs_replay() - install the kernel's SRQs again, with their receives
 *	and their limits
 * @dev: a device whose CQs have been replayed
 *
 * Return: 0 or a negative error.
 */
int mthca_srqs_replay(struct mthca_dev *dev)
{
	struct mthca_srq *srq;

	for (u32 index = 0; (srq = mthca_registry_next(&dev->res->srqs, &index)); ) {
		int err = srq->user_key ? 0 : mthca_srq_replay(dev, srq);

		if (err)
			return err;
	}
	return 0;
}

/**
 * mthca_create_srq() - make an SRQ
 * @ibsrq: the SRQ
 * @init: what it must hold; gets what it does hold
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * Return: 0 or a negative error.
 */
int mthca_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibsrq->device);
	struct mthca_srq *srq = to_mthca_srq(ibsrq);
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return mthca_refuse(dev, -EOPNOTSUPP, "there are no SRQs of type %u",
				    init->srq_type);
	err = mthca_size_srq(dev, &init->attr, udata, &srq->size);
	if (err)
		return err;

	err = mthca_srq_alloc(dev, srq, udata);
	if (err)
		return err;
	err = mthca_srq_publish(dev, srq);
	if (err) {
		mthca_srq_free(dev, srq);
		return err;
	}

	init->attr.max_wr = srq->size.wqe_cnt - 1;
	init->attr.max_sge = srq->size.max_sge;
	return 0;
}

/**
 * mthca_destroy_srq() - destroy an SRQ that no QP uses
 * @ibsrq: the SRQ
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * Return: 0.
 */
int mthca_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibsrq->device);
	struct mthca_srq *srq = to_mthca_srq(ibsrq);

	mthca_srq_withdraw(dev, srq);
	mthca_srq_free(dev, srq);
	return 0;
}

/**
 * mthca_modify_srq() - set the limit below which an SRQ raises an event
 * @ibsrq: the SRQ
 * @attr: has the limit
 * @mask: which attributes count
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * Return: 0 or a negative error.
 */
int mthca_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		     struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibsrq->device);
	struct mthca_srq *srq = to_mthca_srq(ibsrq);
	u32 capacity = srq->size.wqe_cnt - 1, old_limit;
	int err;

	if (mask & IB_SRQ_MAX_WR)
		return mthca_refuse(dev, -EINVAL, "an SRQ cannot be resized");
	if (!(mask & IB_SRQ_LIMIT))
		return 0;
	/* In Tavor mode the stock driver takes one more than that, which has the same effect. */
	if (attr->srq_limit > capacity + !dev->memfree)
		return mthca_refuse(dev, -EINVAL, "SRQ %#x holds %u requests, fewer than the limit",
				    srq->srqn, capacity);

	guard(mthca_no_replay)(dev);
	guard(mutex)(&srq->cmd_lock);
	/* It is noted first, because its event may come before the command's answer. */
	old_limit = xchg(&srq->limit, min(attr->srq_limit, capacity));
	err = mthca_context_check(mthca_pd_context(ibsrq->pd)) ?:
	      mthca_cmd_arm_srq(dev, srq->srqn, min(attr->srq_limit, capacity));
	if (err)
		WRITE_ONCE(srq->limit, old_limit);
	return err;
}

/**
 * mthca_query_srq() - tell what an SRQ holds, and its limit
 * @ibsrq: the SRQ
 * @attr: gets that
 *
 * Return: 0 or a negative error.
 */
int mthca_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct mthca_dev *dev = to_mthca(ibsrq->device);
	struct mthca_srq *srq = to_mthca_srq(ibsrq);
	union mthca_hw_srq_context srqc;
	int err;

	guard(mthca_no_replay)(dev);
	guard(mutex)(&srq->cmd_lock);
	err = mthca_context_check(mthca_pd_context(ibsrq->pd)) ?:
	      mthca_cmd_query_srq(dev, srq->srqn, &srqc);
	if (err)
		return err;

	attr->max_wr = srq->size.wqe_cnt - 1;
	attr->max_sge = srq->size.max_sge;
	attr->srq_limit = be16_to_cpu(dev->memfree ? srqc.memfree.limit : srqc.tavor.limit);
	return 0;
}
