// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: verbs/ - the objects that consumers make, and the ports
 *
 * Here are the verbs that may sleep, other than the making of QPs, CQs and
 * regions, which is at the top level. Nearly each one checks its arguments, fills
 * a context in the chip's format, and issues a command.
 *
 * For QPs: wq_size.c and wq.c lay out and allocate the queues, this file moves a
 * QP through its states, qp_context.c fills the context, and qp_replay.c repeats
 * the transitions after a reset. srq.c, ah.c with av.c, mcast.c and pd.c each have
 * one kind of object.
 *
 * For processes: ucontext.c gives each its doorbell page, and queue_key.c checks
 * that a queue lies in the process's own memory.
 *
 * For ports: firmware has the subnet management agent, which port.c asks for a
 * port's attributes. mad.c passes it the packets of the subnet manager, and
 * trap.c sends its traps out.
 */

#include "base/fatal.h"
#include "cmd.h"
#include "datapath/send_fastreg.h"
#include "eq.h"
#include "verbs/av.h"
#include "verbs/pd.h"
#include "verbs/port.h"
#include "verbs/qp_context.h"
#include "verbs/qp_modify.h"
#include "verbs/ucontext.h"
#include "verbs/wq.h"

typedef int mthca_transition_cmd(struct mthca_dev *dev, u32 qpn,
				 const struct mthca_hw_qp_context *qpc);

/* By old and new state. Those to RESET and ERR, and RTS to SQD, have their own code. */
static mthca_transition_cmd * const mthca_transitions[IB_QPS_ERR + 1][IB_QPS_ERR + 1] = {
	[IB_QPS_RESET][IB_QPS_INIT] = mthca_cmd_rst2init_qp,
	[IB_QPS_INIT][IB_QPS_INIT] = mthca_cmd_init2init_qp,
	[IB_QPS_INIT][IB_QPS_RTR] = mthca_cmd_init2rtr_qp,
	[IB_QPS_RTR][IB_QPS_RTS] = mthca_cmd_rtr2rts_qp,
	[IB_QPS_RTS][IB_QPS_RTS] = mthca_cmd_rts2rts_qp,
	[IB_QPS_SQD][IB_QPS_SQD] = mthca_cmd_sqd2sqd_qp,
	[IB_QPS_SQD][IB_QPS_RTS] = mthca_cmd_sqd2rts_qp,
	[IB_QPS_SQE][IB_QPS_RTS] = mthca_cmd_sqerr2rts_qp,
};

static void mthca_wq_set_open(struct mthca_wq *wq, bool open)
{
	if (wq->open == open)
		return;
	spin_lock_irq(&wq->lock);
	wq->open = open;
	wq->capacity = open ? wq->size.wqe_cnt : 0;
	spin_unlock_irq(&wq->lock);
}

static void mthca_qp_set_state(struct mthca_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->lock);
	WRITE_ONCE(qp->state, state);
	mthca_wq_set_open(&qp->sq, state >= IB_QPS_RTS);
	mthca_wq_set_open(&qp->rq, state >= IB_QPS_INIT && !qp->srq);
}

static void mthca_qp_set_epoch(struct mthca_qp *qp, u32 epoch)
{
	WRITE_ONCE(qp->sq.epoch, epoch);
	WRITE_ONCE(qp->rq.epoch, epoch);
}

/* A port is open just while its QP0 can answer a subnet manager. */
static void mthca_qp_close_port(struct mthca_dev *dev, struct mthca_qp *qp)
{
	if (qp->ib.qp_type == IB_QPT_SMI)
		mthca_port_close(mthca_port(dev, qp->settings.port_num));
}

static int mthca_qp_flush(struct mthca_dev *dev, struct mthca_qp *qp)
{
	struct mthca_hw_qp_context qpc;

	if (mthca_qp_lost(qp))
		return -EIO;
	mthca_qp_encode(qp, &qp->settings, NULL, 0, IB_QPS_ERR, &qpc);
	return mthca_cmd_2err_qp(dev, qp->qpn, &qpc);
}

/**
 * mthca_qp_to_reset() - take a QP back from the chip, and empty its queues
 * @qp: the QP
 *
 * This cannot fail. On return the chip no longer uses the queues.
 *
 * Context: under guard(mthca_no_replay), and the QP's mutex is held.
 */
void mthca_qp_to_reset(struct mthca_qp *qp)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	enum ib_qp_state from = qp->state;

	if (from == IB_QPS_RESET)
		return;
	mthca_qp_set_state(qp, IB_QPS_RESET);
	mthca_fastreg_sq_rewind(qp);
	mthca_qp_close_port(dev, qp);

	/* The QP may have taken a WQE from its SRQ, which only a flush gives back. */
	if (qp->srq && from != IB_QPS_ERR)
		mthca_qp_flush(dev, qp);
	if (!mthca_qp_lost(qp))
		mthca_cmd_2rst_qp(dev, qp->qpn);

	if (!qp->user_key)
		mthca_wqs_rewind(qp);
	mthca_qp_set_epoch(qp, MTHCA_NO_EPOCH);
	qp->settings.alt_port_num = 0;
	WRITE_ONCE(qp->last_wqe_reported, false);
}

/* The lock waits for a post that is under way, which may have seen the QP's old state. */
static u32 mthca_recvs_posted(struct mthca_qp *qp)
{
	u32 head;

	spin_lock_irq(&qp->rq.lock);
	head = qp->rq.head;
	spin_unlock_irq(&qp->rq.lock);
	return head;
}

/* For the kernel this succeeds after a reset too, since ib_drain_qp() depends on it. */
static int mthca_qp_to_error(struct mthca_dev *dev, struct mthca_qp *qp)
{
	u32 posted = mthca_recvs_posted(qp);
	int err;

	mthca_qp_close_port(dev, qp);
	err = mthca_qp_flush(dev, qp);
	if (err && (qp->user_key || !mthca_qp_lost(qp)))
		return err;

	mthca_qp_set_state(qp, IB_QPS_ERR);
	if (!qp->user_key && (err || (dev->memfree && mthca_recvs_posted(qp) != posted)))
		queue_work(dev->card->work_queue, &qp->work);
	return 0;
}

static void mthca_qp_raise(struct mthca_qp *qp, enum ib_event_type type)
{
	struct ib_event event = { .device = qp->ib.device, .element.qp = &qp->ib, .event = type };

	mthca_handler_context_enter();
	if (qp->ib.event_handler)
		qp->ib.event_handler(&event, qp->ib.qp_context);
	mthca_handler_context_exit();
}

static void mthca_qp_report_loss(struct mthca_qp *qp)
{
	guard(mutex)(&qp->lock);
	if (!mthca_qp_lost(qp))
		return;

	if (!qp->datagram && qp->state != IB_QPS_ERR) {
		mthca_qp_set_state(qp, IB_QPS_ERR);
		mthca_qp_raise(qp, IB_EVENT_QP_FATAL);
	}
	/* The consumer of a QP on an SRQ waits for this event before it destroys the QP. */
	if (qp->srq && qp->state == IB_QPS_ERR && !qp->last_wqe_reported) {
		qp->last_wqe_reported = true;
		mthca_qp_raise(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	}
	mthca_sw_flush_wake(qp->rq.cq);
}

/**
 * mthca_qp_work() - do for a kernel QP what the chip will not do by itself
 * @work: the work item
 *
 * A connected QP that a reset has cut off enters ERR here, with the usual events.
 *
 * And a mem-free chip looks for receives only when a message arrives or the QP
 * enters ERR. To flush those that were posted in ERR, we move the QP there again.
 */
void mthca_qp_work(struct work_struct *work)
{
	struct mthca_qp *qp = container_of(work, struct mthca_qp, work);
	struct mthca_dev *dev = to_mthca(qp->ib.device);

	if (mthca_qp_lost(qp)) {
		mthca_qp_report_loss(qp);
	} else if (READ_ONCE(qp->state) == IB_QPS_ERR) {
		guard(mthca_no_replay)(dev);
		guard(mutex)(&qp->lock);
		if (qp->state == IB_QPS_ERR)
			mthca_qp_flush(dev, qp);
	}
}

/* A caller may know before we do that a send has failed. The chip then checks the claim. */
static bool mthca_qp_may_be_in(const struct mthca_qp *qp, enum ib_qp_state claimed)
{
	return claimed == qp->state ||
	       (claimed == IB_QPS_SQE && (qp->state == IB_QPS_RTS || qp->state == IB_QPS_SQD));
}

static int mthca_qp_check_ranges(struct mthca_dev *dev, const struct ib_qp_attr *attr, int mask)
{
	const struct {
		int mask;
		u32 value, least, most;
		const char *name;
	} ranges[] = {
#define RANGE(bit, name, least, most) { IB_QP_##bit, attr->name, least, most, #name }
		RANGE(PORT, port_num, 1, dev->limits.ports),
		RANGE(PKEY_INDEX, pkey_index, 0, dev->limits.pkeys - 1),
		RANGE(PATH_MTU, path_mtu, IB_MTU_256, IB_MTU_2048),
		RANGE(MAX_QP_RD_ATOMIC, max_rd_atomic, 0, dev->limits.max_requester_reads),
		RANGE(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, 0, dev->profile.rdb_per_qp),
		RANGE(ALT_PATH, alt_port_num, 1, dev->limits.ports),
		RANGE(ALT_PATH, alt_pkey_index, 0, dev->limits.pkeys - 1),
		RANGE(PATH_MIG_STATE, path_mig_state, 0, IB_MIG_ARMED),
#undef RANGE
	};

	for (int i = 0; i < ARRAY_SIZE(ranges); i++)
		if (mask & ranges[i].mask &&
		    (ranges[i].value < ranges[i].least || ranges[i].value > ranges[i].most))
			return mthca_refuse(dev, -EINVAL, "%s is out of range", ranges[i].name);
	return 0;
}

static void mthca_qp_note_migration(struct mthca_qp *qp)
{
	if (!READ_ONCE(qp->migrated))
		return;
	WRITE_ONCE(qp->migrated, false);
	if (qp->settings.alt_port_num)
		qp->settings.port_num = qp->settings.alt_port_num;
	qp->settings.alt_port_num = 0;
}

static void mthca_settings_update(struct mthca_qp_settings *settings,
				  const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_ACCESS_FLAGS)
		settings->access = attr->qp_access_flags;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		settings->responder_reads = attr->max_dest_rd_atomic;
	if (mask & IB_QP_PORT)
		settings->port_num = attr->port_num;
	if (mask & IB_QP_ALT_PATH)
		settings->alt_port_num = attr->alt_port_num;
	if (mask & IB_QP_PKEY_INDEX)
		settings->pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		settings->qkey = attr->qkey;
}

/**
 * mthca_qp_command() - have the chip make any transition but those to RESET and
 *	to ERR
 * @qp: the QP, which is not changed
 * @settings: its settings, with this change applied
 * @attr: the change, already checked
 * @mask: which attributes of it count
 * @from: the state that the chip has the QP in
 * @to: the new state
 *
 * Return: 0 or a negative error.
 */
int mthca_qp_command(struct mthca_qp *qp, const struct mthca_qp_settings *settings,
		     const struct ib_qp_attr *attr, int mask, enum ib_qp_state from,
		     enum ib_qp_state to)
{
	bool notify = mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify;
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	struct mthca_hw_qp_context qpc;

	mthca_qp_encode(qp, settings, attr, mask, to, &qpc);
	if (from == IB_QPS_RTS && to == IB_QPS_SQD)
		return mthca_cmd_rts2sqd_qp(dev, qp->qpn, &qpc, notify);
	return mthca_transitions[from][to](dev, qp->qpn, &qpc);
}

static int mthca_qp_transition(struct mthca_dev *dev, struct mthca_qp *qp,
			       const struct ib_qp_attr *attr, int mask, enum ib_qp_state from,
			       enum ib_qp_state to)
{
	struct mthca_qp_settings settings;
	int err;

	if (mthca_qp_lost(qp))
		return mthca_refuse(dev, -EIO, "a reset has cut QP %#x off", qp->qpn);
	mthca_qp_note_migration(qp);
	settings = qp->settings;
	mthca_settings_update(&settings, attr, mask);
	if (mask & IB_QP_AV && mthca_av_check(dev, &attr->ah_attr, settings.port_num))
		return -EINVAL;
	if (mask & IB_QP_ALT_PATH && mthca_av_check(dev, &attr->alt_ah_attr, attr->alt_port_num))
		return -EINVAL;

	err = mthca_qp_command(qp, &settings, attr, mask, from, to);
	if (err)
		return err;

	if (from == IB_QPS_RESET)
		mthca_qp_set_epoch(qp, dev->epoch);
	qp->settings = settings;
	mthca_qp_set_state(qp, to);
	if (qp->ib.qp_type == IB_QPT_SMI && to == IB_QPS_RTR)
		mthca_port_open(mthca_port(dev, settings.port_num));
	return 0;
}

/**
 * mthca_modify_qp() - change a QP's state or its attributes
 * @ibqp: the QP
 * @attr: the new values
 * @mask: which of them count
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * Return: 0, or a negative error if the QP is unchanged.
 */
int mthca_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibqp->device);
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	enum ib_qp_state from, to;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return mthca_refuse(dev, -EOPNOTSUPP, "unknown bits in QP mask %#x", mask);
	if (mthca_qp_check_ranges(dev, attr, mask))
		return -EINVAL;

	/* ib_mad asks for this after each MAD that has failed, and logs every refusal. */
	if (mthca_failed(dev) && ibqp->qp_type == IB_QPT_GSI && mask & IB_QP_CUR_STATE &&
	    attr->cur_qp_state == IB_QPS_SQE)
		return 0;

	guard(mthca_no_replay)(dev);
	if (mthca_context_check(mthca_pd_context(ibqp->pd)))
		return -EIO;

	guard(mutex)(&qp->lock);
	from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	if (!mthca_qp_may_be_in(qp, from))
		return mthca_refuse(dev, -EINVAL, "QP %#x is in state %u, not %u", qp->qpn,
				    qp->state, from);
	to = mask & IB_QP_STATE ? attr->qp_state : from;
	if ((u32)to > IB_QPS_ERR || !ib_modify_qp_is_ok(from, to, ibqp->qp_type, mask))
		return mthca_refuse(dev, -EINVAL, "QP %#x cannot go from state %u to %u with mask %#x",
				    qp->qpn, from, to, mask);

	if (to == IB_QPS_ERR)
		return mthca_qp_to_error(dev, qp);
	if (to != IB_QPS_RESET)
		return mthca_qp_transition(dev, qp, attr, mask, from, to);
	mthca_qp_to_reset(qp);
	return 0;
}

/**
 * mthca_query_qp() - ask the chip about a QP
 * @ibqp: the QP
 * @attr: gets all attributes
 * @mask: is ignored
 * @init: gets the capacities, and how sends are signalled
 *
 * This also brings the state that we know up to date.
 *
 * Return: 0 or a negative error.
 */
int mthca_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init)
{
	struct mthca_dev *dev = to_mthca(ibqp->device);
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	struct mthca_hw_qp_context qpc;
	int err;

	memset(attr, 0, sizeof(*attr));
	guard(mthca_no_replay)(dev);
	if (mthca_context_check(mthca_pd_context(ibqp->pd)))
		return -EIO;

	guard(mutex)(&qp->lock);
	if (mthca_qp_lost(qp) && !mthca_qp_survives(qp)) {
		attr->qp_state = IB_QPS_ERR;
	} else if (qp->state != IB_QPS_RESET) {
		err = mthca_cmd_query_qp(dev, qp->qpn, &qpc);
		if (err)
			return err;
		err = mthca_qp_decode(qp, &qpc, attr);
		if (err)
			return err;
		mthca_qp_set_state(qp, attr->qp_state);
	}

	attr->cur_qp_state = attr->qp_state;
	mthca_qp_get_cap(qp, &attr->cap);
	init->cap = attr->cap;
	init->sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR;
	return 0;
}
