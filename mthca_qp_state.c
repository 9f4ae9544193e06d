// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Moving a QP between states, and asking about it. The chip enters SQE and
 * ERR by itself, so the state that we know may be behind.
 */

#include "ah.h"
#include "fast_reg.h"

/* Besides these, any state leads to RESET, and all but that to ERR. */
static const u16 mthca_transitions[IB_QPS_ERR + 1][IB_QPS_ERR + 1] = {
	[IB_QPS_RESET][IB_QPS_INIT] = MTHCA_CMD_RST2INIT_QP,
	[IB_QPS_INIT][IB_QPS_INIT] = MTHCA_CMD_INIT2INIT_QP,
	[IB_QPS_INIT][IB_QPS_RTR] = MTHCA_CMD_INIT2RTR_QP,
	[IB_QPS_RTR][IB_QPS_RTS] = MTHCA_CMD_RTR2RTS_QP,
	[IB_QPS_RTS][IB_QPS_RTS] = MTHCA_CMD_RTS2RTS_QP,
	[IB_QPS_RTS][IB_QPS_SQD] = MTHCA_CMD_RTS2SQD_QP,
	[IB_QPS_SQD][IB_QPS_SQD] = MTHCA_CMD_SQD2SQD_QP,
	[IB_QPS_SQD][IB_QPS_RTS] = MTHCA_CMD_SQD2RTS_QP,
	[IB_QPS_SQE][IB_QPS_RTS] = MTHCA_CMD_SQERR2RTS_QP,
};

static void mthca_wq_open(struct mthca_wq *wq, bool open)
{
	if (wq->open == open)
		return;
	spin_lock_irq(&wq->lock);
	wq->open = open;
	wq->capacity = open ? wq->shape.depth : 0;
	spin_unlock_irq(&wq->lock);
}

static void mthca_qp_set_state(struct mthca_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->lock);
	WRITE_ONCE(qp->state, state);
	mthca_wq_open(&qp->sq, state >= IB_QPS_RTS);
	mthca_wq_open(&qp->rq, state >= IB_QPS_INIT && !qp->srq);
}

/* A port is open just while its QP0 can answer a subnet manager. */
static void mthca_qp_close_port(struct mthca_dev *dev, struct mthca_qp *qp)
{
	if (qp->ib.qp_type == IB_QPT_SMI)
		mthca_port_close(mthca_port(dev, qp->settings.port));
}

static int mthca_qp_2err(struct mthca_dev *dev, struct mthca_qp *qp)
{
	struct mthca_hw_qp_context context;

	mthca_qp_encode(qp, &qp->settings, NULL, 0, IB_QPS_ERR, &context);
	return mthca_run(dev, 2ERR_QP, .modifier = qp->number, MTHCA_IN(&context));
}

/* Cannot fail. On return the chip has let go of the QP and its queues. */
void mthca_qp_reset(struct mthca_qp *qp)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	enum ib_qp_state from = qp->state;

	if (from == IB_QPS_RESET)
		return;
	mthca_qp_set_state(qp, IB_QPS_RESET);
	mthca_backlog_rewind(qp);
	/* Only a flush gives back the slot that it may have taken from an SRQ. */
	if (qp->srq && from != IB_QPS_ERR)
		mthca_qp_2err(dev, qp);
	mthca_release(dev, 2RST_QP, .modifier = qp->number,
		      .out_size = sizeof(struct mthca_hw_qp_context),
		      .variant = MTHCA_2RST_FROM_ANY_STATE | MTHCA_2RST_NO_OUTPUT);
	mthca_qp_close_port(dev, qp);
	if (!qp->user_ring)
		mthca_wqs_rewind(qp);
	qp->settings.alternate_port = 0;
	WRITE_ONCE(qp->last_wqe_reported, false);
}

static u32 mthca_recvs_posted(struct mthca_qp *qp)
{
	u32 head;

	/* The lock sees off a poster who has yet to notice a new state. */
	spin_lock_irq(&qp->rq.lock);
	head = qp->rq.head;
	spin_unlock_irq(&qp->rq.lock);
	return head;
}

/* Succeeds on a failed chip too, for the sake of ib_drain_qp(). */
static int mthca_qp_to_error(struct mthca_dev *dev, struct mthca_qp *qp)
{
	u32 posted = mthca_recvs_posted(qp);
	int err = mthca_qp_2err(dev, qp);

	if (err && !mthca_failed(dev))
		return err;
	mthca_qp_close_port(dev, qp);
	mthca_qp_set_state(qp, IB_QPS_ERR);
	if (mthca_failed(dev))
		mthca_flush_kick(dev);
	else if (dev->memfree && mthca_recvs_posted(qp) != posted)
		queue_work(dev->card->work_queue, &qp->prompter);
	return 0;
}

/* Nothing tells a mem-free chip of a receive that is posted in ERR. */
void mthca_qp_prompt(struct work_struct *work)
{
	struct mthca_qp *qp = container_of(work, struct mthca_qp, prompter);

	guard(mutex)(&qp->lock);
	if (qp->state == IB_QPS_ERR)
		mthca_qp_2err(to_mthca(qp->ib.device), qp);
}

/* Asks the chip about a QP that is not in RESET, and notes its state. */
static int mthca_qp_refresh(struct mthca_dev *dev, struct mthca_qp *qp,
			    struct ib_qp_attr *attr)
{
	struct mthca_hw_qp_context context;
	int err;

	err = mthca_run(dev, QUERY_QP, .modifier = qp->number,
			MTHCA_OUT(&context)) ?:
	      mthca_qp_decode(qp, &context, attr);
	if (!err)
		mthca_qp_set_state(qp, attr->qp_state);
	return err;
}

/* A caller may know before we do that a send has failed. The chip checks the claim. */
static bool mthca_qp_may_be_in(const struct mthca_qp *qp, enum ib_qp_state claimed)
{
	return claimed == qp->state ||
	       (claimed == IB_QPS_SQE &&
		(qp->state == IB_QPS_RTS || qp->state == IB_QPS_SQD));
}

static const char *mthca_qp_bad_value(struct mthca_dev *dev,
				      const struct ib_qp_attr *attr, int mask)
{
	const struct {
		int mask;
		u32 value, least, most;
		const char *name;
	} ranges[] = {
#define RANGE(bit, name, least, most) \
	{ IB_QP_##bit, attr->name, least, most, #name }
		RANGE(PORT, port_num, 1, dev->limits.ports),
		RANGE(PKEY_INDEX, pkey_index, 0, dev->limits.pkeys - 1),
		RANGE(PATH_MTU, path_mtu, IB_MTU_256, IB_MTU_2048),
		RANGE(MAX_QP_RD_ATOMIC, max_rd_atomic, 0,
		      dev->limits.max_requester_reads),
		RANGE(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, 0,
		      dev->layout.reads_per_qp),
		RANGE(ALT_PATH, alt_port_num, 1, dev->limits.ports),
		RANGE(ALT_PATH, alt_pkey_index, 0, dev->limits.pkeys - 1),
		RANGE(PATH_MIG_STATE, path_mig_state, 0, IB_MIG_ARMED),
#undef RANGE
	};

	for (int i = 0; i < ARRAY_SIZE(ranges); i++)
		if (mask & ranges[i].mask && (ranges[i].value < ranges[i].least ||
					      ranges[i].value > ranges[i].most))
			return ranges[i].name;
	return NULL;
}

static void mthca_settings_migrate(struct mthca_qp_settings *settings)
{
	if (settings->alternate_port)
		settings->port = settings->alternate_port;
	settings->alternate_port = 0;
}

static void mthca_settings_update(struct mthca_qp_settings *settings,
				  const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_ACCESS_FLAGS)
		settings->access = attr->qp_access_flags;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		settings->responder_reads = attr->max_dest_rd_atomic;
	if (mask & IB_QP_PORT)
		settings->port = attr->port_num;
	if (mask & IB_QP_ALT_PATH)
		settings->alternate_port = attr->alt_port_num;
	if (mask & IB_QP_PKEY_INDEX)
		settings->pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		settings->qkey = attr->qkey;
}

static int mthca_qp_check_paths(struct mthca_dev *dev,
				const struct mthca_qp_settings *settings,
				const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_AV &&
	    mthca_route_check(dev, &attr->ah_attr, settings->port))
		return -EINVAL;
	if (mask & IB_QP_ALT_PATH)
		return mthca_route_check(dev, &attr->alt_ah_attr,
					 attr->alt_port_num);
	return 0;
}

static int mthca_qp_advance(struct mthca_dev *dev, struct mthca_qp *qp,
			    const struct ib_qp_attr *attr, int mask,
			    enum ib_qp_state from, enum ib_qp_state to)
{
	struct mthca_hw_qp_context context;
	struct mthca_cmd cmd = {
		.opcode = mthca_transitions[from][to],
		.modifier = qp->number,
		MTHCA_IN(&context),
	};
	struct mthca_qp_settings settings;
	int err;

	if (READ_ONCE(qp->migrated)) {
		WRITE_ONCE(qp->migrated, false);
		mthca_settings_migrate(&qp->settings);
	}
	settings = qp->settings;
	mthca_settings_update(&settings, attr, mask);
	err = mthca_qp_check_paths(dev, &settings, attr, mask);
	if (err)
		return err;

	mthca_qp_encode(qp, &settings, attr, mask, to, &context);
	if (cmd.opcode == MTHCA_CMD_RTS2SQD_QP && mask & IB_QP_EN_SQD_ASYNC_NOTIFY &&
	    attr->en_sqd_async_notify)
		cmd.modifier |= MTHCA_RTS2SQD_NOTIFY;
	err = mthca_cmd_run(dev, &cmd);
	if (err)
		return err;

	qp->settings = settings;
	mthca_qp_set_state(qp, to);
	if (qp->ib.qp_type == IB_QPT_SMI && to == IB_QPS_RTR)
		mthca_port_open(mthca_port(dev, settings.port));
	return 0;
}

int mthca_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibqp->device);
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	enum ib_qp_state from, to;
	const char *bad;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return mthca_refuse(dev, -EOPNOTSUPP, "unknown bits in QP mask %#x",
				    mask);
	bad = mthca_qp_bad_value(dev, attr, mask);
	if (bad)
		return mthca_refuse(dev, -EINVAL, "%s is out of range", bad);

	/* ib_mad asks for this after each failed MAD, and logs every refusal. */
	if (mthca_failed(dev) && ibqp->qp_type == IB_QPT_GSI &&
	    mask & IB_QP_CUR_STATE && attr->cur_qp_state == IB_QPS_SQE)
		return 0;

	guard(mutex)(&qp->lock);
	from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	if (!mthca_qp_may_be_in(qp, from))
		return mthca_refuse(dev, -EINVAL, "QP %#x is in state %u, not %u",
				    qp->number, qp->state, from);
	to = mask & IB_QP_STATE ? attr->qp_state : from;
	if ((u32)to > IB_QPS_ERR ||
	    !ib_modify_qp_is_ok(from, to, ibqp->qp_type, mask))
		return mthca_refuse(dev, -EINVAL, "QP %#x cannot go from state %u to %u with mask %#x",
				    qp->number, from, to, mask);

	if (to == IB_QPS_ERR)
		return mthca_qp_to_error(dev, qp);
	if (to != IB_QPS_RESET)
		return mthca_qp_advance(dev, qp, attr, mask, from, to);

	mthca_qp_reset(qp);
	return 0;
}

int mthca_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init)
{
	struct mthca_qp *qp = to_mthca_qp(ibqp);

	memset(attr, 0, sizeof(*attr));

	guard(mutex)(&qp->lock);
	if (qp->state != IB_QPS_RESET) {
		int err = mthca_qp_refresh(to_mthca(ibqp->device), qp, attr);

		if (err)
			return err;
	}
	attr->cur_qp_state = attr->qp_state;
	mthca_qp_capacities(qp, &attr->cap);
	init->cap = attr->cap;
	init->sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR;
	return 0;
}
