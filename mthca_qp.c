// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: Queue pairs
 *
 * A queue pair (QP) is a send queue and a receive queue, both in one region of
 * host memory, and a context in the chip that says where they are and whom the
 * QP talks to. This file allocates and frees all of that.
 *
 * Creating a QP installs only the key of its queues. The chip first hears of the
 * QP itself when it moves from RESET to INIT, and forgets it when it goes back:
 * see verbs/qp_modify.c.
 *
 * A process brings the memory of its queues along, and posts to them itself.
 */

#include <rdma/mthca-abi.h>

#include "base/fatal.h"
#include "cmd.h"
#include "datapath/send.h"
#include "eq.h"
#include "hw/query.h"
#include "mem/icm.h"
#include "verbs/pd.h"
#include "verbs/port.h"
#include "verbs/qp_modify.h"
#include "verbs/queue_key.h"
#include "verbs/srq.h"
#include "verbs/wq.h"

/* A QP has an entry in each of these. */
static const enum mthca_table_id mthca_qp_tables[] = {
	MTHCA_TABLE_QP, MTHCA_TABLE_QP_EXTENSION, MTHCA_TABLE_RDB,
};

/* Below, the type of a special QP also serves as the 0 or 1 in its name. */
static_assert(IB_QPT_SMI == 0 && IB_QPT_GSI == 1);

/* To the chip QP0 and QP1 are two pairs of ordinary numbers, each with one for either port. */
static u32 mthca_special_qpn(struct mthca_dev *dev, enum ib_qp_type type, u32 port_num)
{
	return dev->profile.first_special_qpn + type * MTHCA_MAX_PORTS + port_num - 1;
}

/**
 * mthca_special_qps_init() - tell firmware which numbers will serve as QP0 and
 *	QP1
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_special_qps_init(struct mthca_dev *dev)
{
	int err = mthca_cmd_conf_special_qp(dev, IB_QPT_SMI, mthca_special_qpn(dev, IB_QPT_SMI, 1));

	if (err)
		return err;
	err = mthca_cmd_conf_special_qp(dev, IB_QPT_GSI, mthca_special_qpn(dev, IB_QPT_GSI, 1));
	if (err)
		mthca_cmd_conf_special_qp(dev, IB_QPT_SMI, 0);
	return err;
}

/**
 * mthca_special_qps_cleanup() - undo mthca_special_qps_init()
 * @dev: the device
 */
void mthca_special_qps_cleanup(struct mthca_dev *dev)
{
	mthca_cmd_conf_special_qp(dev, IB_QPT_SMI, 0);
	mthca_cmd_conf_special_qp(dev, IB_QPT_GSI, 0);
}

static int mthca_special_qpn_alloc(struct mthca_dev *dev, enum ib_qp_type type, u32 port_num)
{
	u32 qpn = mthca_special_qpn(dev, type, port_num);

	if (!rdma_is_port_valid(&dev->ib, port_num))
		return mthca_refuse(dev, -EINVAL, "there is no port %u", port_num);
	if (mthca_registry_prepare(&dev->res->qps, qpn))
		return -ENOMEM;
	if (test_and_set_bit(type, &mthca_port(dev, port_num)->special_qps))
		return mthca_refuse(dev, -EBUSY, "port %u has its QP%u already", port_num, type);
	return qpn;
}

/* Gives back the number, and its entries in the first @tables of mthca_qp_tables[]. */
static void mthca_qpn_free(struct mthca_dev *dev, struct mthca_qp *qp, unsigned int tables)
{
	while (tables--)
		mthca_icm_put(dev, mthca_qp_tables[tables], qp->qpn & dev->res->qps.mask, 1);

	if (mthca_is_special(qp->ib.qp_type))
		clear_bit(qp->ib.qp_type, &mthca_port(dev, qp->settings.port_num)->special_qps);
	else
		mthca_registry_put(&dev->res->qps, qp->qpn);
}

static int mthca_qpn_alloc(struct mthca_dev *dev, struct mthca_qp *qp,
			   const struct ib_qp_init_attr *init, bool user)
{
	bool special = mthca_is_special(init->qp_type);
	int qpn;

	if (special)
		qpn = mthca_special_qpn_alloc(dev, init->qp_type, init->port_num);
	else
		qpn = mthca_registry_get(&dev->res->qps, user);
	if (qpn == -ENOMEM)
		return mthca_refuse(dev, qpn, "no QP is free; raise num_qp");
	if (qpn < 0)
		return qpn;

	qp->qpn = qpn;
	qp->ib.qp_num = special ? init->qp_type : qpn;
	qp->settings.port_num = special ? init->port_num : 1;

	for (unsigned int i = 0; i < ARRAY_SIZE(mthca_qp_tables); i++) {
		int err = mthca_icm_get(dev, mthca_qp_tables[i], qpn & dev->res->qps.mask, 1);

		if (err) {
			mthca_qpn_free(dev, qp, i);
			return err;
		}
	}
	return 0;
}

static int mthca_qp_init_user(struct mthca_dev *dev, struct mthca_qp *qp, struct ib_udata *udata)
{
	struct mthca_ucontext *context = mthca_udata_context(udata);
	struct mthca_create_qp request;
	int err;

	err = mthca_udata_get(dev, udata, &request, sizeof(request));
	if (err)
		return err;
	err = mthca_user_db_rec(context, &qp->sq.db_rec, request.sq_db_index, request.sq_db_page);
	if (err)
		return err;
	err = mthca_user_db_rec(context, &qp->rq.db_rec, request.rq_db_index, request.rq_db_page);
	if (err)
		return err;

	qp->qbuf.lkey = request.lkey;
	qp->uar = context->uar;
	return mthca_queue_key_get(context, request.lkey, mthca_pdn(qp->ib.pd),
				   mthca_wq_end(&qp->sq.size), false, &qp->user_key);
}

static void mthca_qp_init(struct mthca_dev *dev, struct mthca_qp *qp,
			  const struct ib_qp_init_attr *init, const struct mthca_qp_size *size)
{
	qp->send_ops = mthca_send_ops(init->qp_type);
	qp->srq = init->srq ? to_mthca_srq(init->srq) : NULL;
	qp->max_inline = size->max_inline;
	qp->datagram = init->qp_type != IB_QPT_RC && init->qp_type != IB_QPT_UC;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	if (dev->limits.flags & MTHCA_CAN_CHECKSUM)
		qp->checksum_bits = cpu_to_be32(MTHCA_WQE_CHECKSUMS);
	qp->uar = dev->uar->index;
	mutex_init(&qp->lock);
	INIT_LIST_HEAD(&qp->memberships);
	INIT_WORK(&qp->work, mthca_qp_work);

	qp->sq.epoch = MTHCA_NO_EPOCH;
	qp->sq.size = size->sq;
	qp->sq.cq = to_mthca_cq(init->send_cq);
	qp->sq.qp = qp;
	spin_lock_init(&qp->sq.lock);

	qp->rq.epoch = MTHCA_NO_EPOCH;
	qp->rq.size = size->rq;
	qp->rq.cq = to_mthca_cq(init->recv_cq);
	qp->rq.qp = qp;
	spin_lock_init(&qp->rq.lock);
}

static int mthca_qp_alloc(struct mthca_dev *dev, struct mthca_qp *qp,
			  const struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mthca_qp_size size;
	int err;

	err = mthca_size_qp(dev, init->qp_type, &init->cap, &size);
	if (err)
		return err;
	err = mthca_qpn_alloc(dev, qp, init, udata);
	if (err)
		return err;

	mthca_qp_init(dev, qp, init, &size);
	err = udata ? mthca_qp_init_user(dev, qp, udata) : mthca_wqs_alloc(qp);
	if (err)
		mthca_qpn_free(dev, qp, ARRAY_SIZE(mthca_qp_tables));
	return err;
}

static void mthca_qp_free(struct mthca_dev *dev, struct mthca_qp *qp)
{
	if (qp->user_key)
		mthca_queue_key_put(qp->user_key);
	else
		mthca_wqs_free(qp);
	mthca_qpn_free(dev, qp, ARRAY_SIZE(mthca_qp_tables));
}

static int mthca_qp_publish(struct mthca_dev *dev, struct mthca_qp *qp)
{
	int err;

	guard(mthca_no_replay)(dev);
	err = mthca_context_check(mthca_pd_context(qp->ib.pd)) ?:
	      mthca_queue_buf_install(dev, &qp->qbuf);
	if (!err)
		mthca_registry_set(&dev->res->qps, qp->qpn, qp);
	return err;
}

static void mthca_qp_withdraw(struct mthca_dev *dev, struct mthca_qp *qp)
{
	guard(mthca_no_replay)(dev);
	scoped_guard(mutex, &qp->lock)
		mthca_qp_to_reset(qp);

	mthca_registry_set(&dev->res->qps, qp->qpn, NULL);
	mthca_eq_sync_handlers(dev);
	mthca_queue_buf_uninstall(dev, &qp->qbuf);
}

/**
 * mthca_create_qp() - make a QP, in state RESET
 * @ibqp: the QP
 * @init: its type, its CQs, and what it must hold; gets what it does hold
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * Return: 0 or a negative error.
 */
int mthca_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibqp->device);
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	int err;

	if (init->create_flags)
		return mthca_refuse(dev, -EOPNOTSUPP, "a QP takes no flags");
	if (!mthca_send_ops(init->qp_type) || (udata && mthca_is_special(init->qp_type)))
		return mthca_refuse(dev, -EOPNOTSUPP, "there are no QPs of type %u", init->qp_type);
	if (!init->send_cq || !init->recv_cq)
		return mthca_refuse(dev, -EINVAL, "a QP needs both of its CQs");

	err = mthca_qp_alloc(dev, qp, init, udata);
	if (err)
		return err;
	err = mthca_qp_publish(dev, qp);
	if (err) {
		mthca_qp_free(dev, qp);
		return err;
	}

	mthca_qp_get_cap(qp, &init->cap);
	return 0;
}

/**
 * mthca_destroy_qp() - destroy a QP in any state, along with the completions
 *	that nobody has polled
 * @ibqp: the QP
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * Return: 0.
 */
int mthca_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibqp->device);
	struct mthca_qp *qp = to_mthca_qp(ibqp);

	mthca_qp_withdraw(dev, qp);
	if (!qp->user_key)
		cancel_work_sync(&qp->work);
	mthca_qp_free(dev, qp);
	return 0;
}
