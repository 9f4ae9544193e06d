// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: Completion queues
 *
 * A completion queue (CQ) is a ring in host memory, to which the chip writes an
 * entry for each request that it completes. A bit in each entry says whether the
 * chip or software owns it. The chip also needs to know how far software has
 * read, the consumer index, to notice an overrun. A ring is never quite full, so
 * it holds one completion fewer than it has entries.
 *
 * This file creates, resizes, replays and destroys CQs. datapath/ polls and arms
 * those of the kernel. A process brings the memory of its CQs along, and polls it
 * itself.
 */

#include <rdma/mthca-abi.h>

#include "base/fatal.h"
#include "cmd.h"
#include "datapath/arm.h"
#include "datapath/cq_ring.h"
#include "datapath/moderation.h"
#include "datapath/resume.h"
#include "datapath/sw_flush.h"
#include "eq.h"
#include "verbs/queue_key.h"

/* Returns the number of entries that @capacity completions need, or -EINVAL. */
static int mthca_cqe_cnt(struct mthca_dev *dev, unsigned int capacity)
{
	if (!capacity || capacity > dev->limits.max_cqes)
		return mthca_refuse(dev, -EINVAL, "a CQ holds 1 to %u entries, not %u",
				    dev->limits.max_cqes, capacity);
	return roundup_pow_of_two(capacity + 1);
}

static int mthca_cq_init_user(struct mthca_dev *dev, struct mthca_cq *cq, struct ib_udata *udata)
{
	struct mthca_ucontext *context = mthca_udata_context(udata);
	struct mthca_create_cq request;
	int err;

	err = mthca_udata_get(dev, udata, &request, sizeof(request));
	if (err)
		return err;
	err = mthca_user_db_rec(context, &cq->ci_db_rec, request.set_db_index, request.set_db_page);
	if (err)
		return err;
	err = mthca_user_db_rec(context, &cq->arm_db_rec, request.arm_db_index,
				request.arm_db_page);
	if (err)
		return err;
	err = mthca_udata_put_number(udata, cq->cqn);
	if (err)
		return err;

	cq->context = context;
	cq->pdn = request.pdn;
	return mthca_queue_key_get(context, request.lkey, request.pdn,
				   (cq->buf.mask + 1) * MTHCA_ENTRY_SIZE, true, &cq->user_key);
}

static int mthca_cq_init_kernel(struct mthca_dev *dev, struct mthca_cq *cq)
{
	int err;

	err = mthca_moderation_init(cq, mthca_arm_late);
	if (err)
		return err;
	err = mthca_db_rec_alloc(dev, &cq->ci_db_rec, MTHCA_DB_REC_CQ_CI, cq->cqn);
	if (err)
		return err;
	err = mthca_db_rec_alloc(dev, &cq->arm_db_rec, MTHCA_DB_REC_CQ_ARM, cq->cqn);
	if (err)
		return err;
	err = mthca_queue_buf_alloc_entries(dev, &cq->buf.qbuf, cq->buf.mask + 1);
	if (err)
		return err;

	cq->pdn = cq->buf.qbuf.pdn;
	cq->last_qpn = MTHCA_NO_QPN;
	mthca_cq_update_next_cqe(cq);
	return 0;
}

/* Each call but the last also takes what was never allocated. */
static void mthca_cq_free(struct mthca_dev *dev, struct mthca_cq *cq)
{
	kfree(cq->moderation);
	mthca_queue_key_put(cq->user_key);
	mthca_queue_buf_free(dev, &cq->buf.qbuf);
	mthca_db_rec_free(dev, &cq->arm_db_rec);
	mthca_db_rec_free(dev, &cq->ci_db_rec);
	mthca_number_free(dev, &dev->res->cqs, MTHCA_TABLE_CQ, cq->cqn);
}

static int mthca_cq_alloc(struct mthca_dev *dev, struct mthca_cq *cq, u32 cqe_cnt,
			  struct ib_udata *udata)
{
	int cqn = mthca_number_alloc(dev, &dev->res->cqs, MTHCA_TABLE_CQ, udata);
	int err;

	if (cqn < 0)
		return cqn;
	cq->cqn = cqn;
	cq->buf.mask = cqe_cnt - 1;
	cq->ib.cqe = cqe_cnt - 1;
	spin_lock_init(&cq->lock);
	mutex_init(&cq->resize_lock);
	INIT_LIST_HEAD(&cq->backlog);
	INIT_LIST_HEAD(&cq->wqs);
	INIT_WORK(&cq->sw_event, mthca_sw_flush_event);
	mthca_cq_forbid_lockless_arms(cq);

	err = udata ? mthca_cq_init_user(dev, cq, udata) : mthca_cq_init_kernel(dev, cq);
	if (err)
		mthca_cq_free(dev, cq);
	return err;
}

static int mthca_cq_sw2hw(struct mthca_dev *dev, struct mthca_cq *cq)
{
	u32 log_size = FIELD_PREP(MTHCA_CQC_LOG_SIZE, ilog2(cq->buf.mask + 1));
	const struct mthca_queue_key *user = cq->user_key;
	struct mthca_hw_cq_context cqc = {
		.flags = cpu_to_be32(MTHCA_CQC_TRANSLATE),
		.size_uar = cpu_to_be32(log_size | (user ? user->context->uar : dev->uar->index)),
		.error_eqn = cpu_to_be32(dev->eq_table->eqs[MTHCA_EQ_ASYNC].eqn),
		.completion_eqn = cpu_to_be32(cq->eq->eqn),
		.pdn = cpu_to_be32(cq->pdn),
		.lkey = cpu_to_be32(user ? user->key : cq->buf.qbuf.lkey),
		.cqn = cpu_to_be32(cq->cqn),
		.ci_db_rec = cpu_to_be32(cq->ci_db_rec.index),
		.arm_db_rec = cpu_to_be32(cq->arm_db_rec.index),
	};

	return mthca_cmd_sw2hw_cq(dev, cq->cqn, &cqc);
}

static int mthca_cq_install(struct mthca_dev *dev, struct mthca_cq *cq)
{
	int err = mthca_queue_buf_install(dev, &cq->buf.qbuf);

	if (err)
		return err;
	err = mthca_cq_sw2hw(dev, cq);
	if (err) {
		mthca_queue_buf_uninstall(dev, &cq->buf.qbuf);
		return err;
	}
	/* Pairs with mthca_arm_now(). */
	smp_store_release(&cq->epoch, dev->epoch);
	return 0;
}

static int mthca_cq_publish(struct mthca_dev *dev, struct mthca_cq *cq)
{
	int err;

	guard(mthca_no_replay)(dev);
	err = mthca_context_check(cq->context) ?: mthca_cq_install(dev, cq);
	if (err)
		return err;
	cq->plain_epoch = cq->epoch;
	mthca_registry_set(&dev->res->cqs, cq->cqn, cq);
	return 0;
}

static void mthca_cq_withdraw(struct mthca_dev *dev, struct mthca_cq *cq)
{
	guard(mthca_no_replay)(dev);
	mthca_moderation_stop(cq);
	/* Handlers go first, since one may arm the CQ, which the chip must then still know. */
	scoped_guard(mutex, &dev->eq_table->repair_lock)
		mthca_registry_set(&dev->res->cqs, cq->cqn, NULL);
	mthca_eq_sync_handlers(dev);
	cancel_work_sync(&cq->sw_event);

	if (mthca_epoch_dead(dev, cq->epoch))
		return;
	mthca_cmd_hw2sw_cq(dev, cq->cqn);
	mthca_queue_buf_uninstall(dev, &cq->buf.qbuf);
}

/**
 * mthca_cq_create_on_eq() - make a CQ whose events go to a given EQ
 * @dev: the device
 * @cq: zeroed memory for it
 * @eq: that EQ
 * @cqe_cnt: its entries; a power of two
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * Return: 0 or a negative error.
 */
int mthca_cq_create_on_eq(struct mthca_dev *dev, struct mthca_cq *cq, struct mthca_eq *eq,
			  u32 cqe_cnt, struct ib_udata *udata)
{
	int err = mthca_cq_alloc(dev, cq, cqe_cnt, udata);

	if (err)
		return err;
	cq->eq = eq;
	err = mthca_cq_publish(dev, cq);
	if (err)
		mthca_cq_free(dev, cq);
	return err;
}

/**
 * mthca_cq_destroy_on_eq() - undo mthca_cq_create_on_eq()
 * @dev: the device
 * @cq: the CQ
 */
void mthca_cq_destroy_on_eq(struct mthca_dev *dev, struct mthca_cq *cq)
{
	mthca_cq_withdraw(dev, cq);
	mthca_cq_free(dev, cq);
}

/**
 * mthca_cqs_replay() - install the kernel's CQs again, and arm those that were
 *	armed
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_cqs_replay(struct mthca_dev *dev)
{
	struct mthca_cq *cq;

	for (u32 index = 0; (cq = mthca_registry_next(&dev->res->cqs, &index)); ) {
		int err = cq->context ? 0 : mthca_cq_empty_ring(cq) ?: mthca_cq_install(dev, cq);

		if (err)
			return err;
	}

	/* After this, an arm has either reached the chip or left its mark for us. */
	synchronize_rcu_expedited();
	for (u32 index = 0; (cq = mthca_registry_next(&dev->res->cqs, &index)); )
		if (READ_ONCE(cq->armed))
			ib_req_notify_cq(&cq->ib, IB_CQ_NEXT_COMP);
	return 0;
}

/**
 * mthca_wake_user_cqs() - wake the processes that will now flush their own requests
 * @dev: a halted device
 *
 * Those are the ones with a lost flag. Others would find nothing to poll.
 */
void mthca_wake_user_cqs(struct mthca_dev *dev)
{
	struct mthca_cq *cq;

	/* With this lock, mthca_eq_sync_handlers() keeps the CQs from being freed. */
	guard(mutex)(&dev->eq_table->lock);
	if (!dev->eq_table->has_consumers)
		return;
	for (u32 index = 0; (cq = mthca_registry_next(&dev->res->cqs, &index)); )
		if (cq->context && cq->context->lost_flag.page)
			cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

/**
 * mthca_create_cq() - make a CQ
 * @ibcq: the CQ
 * @attr: how many completions it must hold, and its completion vector
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * Return: 0 or a negative error.
 */
int mthca_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibcq->device);
	struct mthca_eq *eq;
	int cqe_cnt, err;

	if (attr->flags)
		return mthca_refuse(dev, -EOPNOTSUPP, "a CQ takes no flags");
	cqe_cnt = mthca_cqe_cnt(dev, attr->cqe);
	if (cqe_cnt < 0)
		return cqe_cnt;

	eq = mthca_eq_get(dev, attr->comp_vector);
	err = mthca_cq_create_on_eq(dev, to_mthca_cq(ibcq), eq, cqe_cnt, udata);
	if (err)
		mthca_eq_put(eq);
	return err;
}

/**
 * mthca_destroy_cq() - destroy a CQ that no QP uses
 * @ibcq: the CQ
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * On return its handlers no longer run.
 *
 * Return: 0.
 */
int mthca_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct mthca_cq *cq = to_mthca_cq(ibcq);

	mthca_cq_destroy_on_eq(to_mthca(ibcq->device), cq);
	mthca_eq_put(cq->eq);
	return 0;
}

/* libmthca copies the waiting entries itself. The key that is not used is left in @other. */
static int mthca_user_cq_move(struct mthca_dev *dev, struct mthca_cq *cq, u32 cqe_cnt,
			      struct mthca_queue_key **other)
{
	int err;

	guard(mthca_no_replay)(dev);
	guard(mutex)(&cq->resize_lock);
	err = mthca_context_check(cq->context) ?:
	      mthca_cmd_resize_cq(dev, cq->cqn, cqe_cnt, (*other)->key, 0);
	if (err)
		return err;
	swap(cq->user_key, *other);
	cq->ib.cqe = cqe_cnt - 1;
	return 0;
}

static int mthca_resize_user_cq(struct mthca_dev *dev, struct mthca_cq *cq, u32 cqe_cnt,
				struct ib_udata *udata)
{
	struct mthca_resize_cq request;
	struct mthca_queue_key *other;
	int err;

	err = mthca_udata_get(dev, udata, &request, sizeof(request));
	if (err)
		return err;
	err = mthca_queue_key_get(cq->context, request.lkey, cq->pdn, cqe_cnt * MTHCA_ENTRY_SIZE,
				  true, &other);
	if (err)
		return err;

	err = mthca_user_cq_move(dev, cq, cqe_cnt, &other);
	mthca_queue_key_put(other);
	return err;
}

/* Whichever ring the CQ does not use in the end is left in @other. */
static int mthca_cq_move(struct mthca_dev *dev, struct mthca_cq *cq, struct mthca_cq_buf *other)
{
	u32 cqe_cnt = other->mask + 1, lkey = other->qbuf.lkey;
	int err;

	guard(mutex)(&cq->resize_lock);
	spin_lock_irq(&cq->lock);
	cq->resize_buf = other;
	mthca_cq_forbid_lockless_arms(cq);
	spin_unlock_irq(&cq->lock);
	/* An arm without the lock may still be looking at the old ring. */
	synchronize_rcu_expedited();

	err = mthca_cmd_resize_cq(dev, cq->cqn, cqe_cnt, lkey, 0);

	spin_lock_irq(&cq->lock);
	/* A poll may have switched already. And a chip may have moved before it failed. */
	if (cq->resize_buf && !err)
		mthca_cq_switch_to_resize_buf(cq);
	else if (cq->resize_buf)
		mthca_cq_follow_resize(cq);
	if (!cq->resize_buf)
		err = 0;
	cq->resize_buf = NULL;
	cq->ib.cqe = cq->buf.mask;
	spin_unlock_irq(&cq->lock);
	return err;
}

static int mthca_resize_kernel_cq(struct mthca_dev *dev, struct mthca_cq *cq, u32 cqe_cnt)
{
	struct mthca_cq_buf other = { .mask = cqe_cnt - 1 };
	int err = mthca_queue_buf_alloc_entries(dev, &other.qbuf, cqe_cnt);

	if (err)
		return err;
	scoped_guard(mthca_no_replay, dev) {
		err = mthca_queue_buf_install(dev, &other.qbuf);
		if (!err) {
			err = mthca_cq_move(dev, cq, &other);
			mthca_queue_buf_uninstall(dev, &other.qbuf);
		}
	}
	mthca_queue_buf_free(dev, &other.qbuf);
	return err;
}

/**
 * mthca_resize_cq() - give a CQ another ring, and keep the completions that
 *	wait
 * @ibcq: the CQ
 * @capacity: how many completions it must hold
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * The CQ may be polled meanwhile.
 *
 * Return: 0, or a negative error if the CQ is unchanged.
 */
int mthca_resize_cq(struct ib_cq *ibcq, int capacity, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibcq->device);
	struct mthca_cq *cq = to_mthca_cq(ibcq);
	int cqe_cnt = mthca_cqe_cnt(dev, capacity);

	if (cqe_cnt < 0)
		return cqe_cnt;
	if (cqe_cnt == READ_ONCE(ibcq->cqe) + 1)
		return 0;
	if (udata)
		return mthca_resize_user_cq(dev, cq, cqe_cnt, udata);
	return mthca_resize_kernel_cq(dev, cq, cqe_cnt);
}
