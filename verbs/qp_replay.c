// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Installing the kernel's QPs again after a reset.
 *
 * A datagram QP has no state that a peer shares, so it is led through the same
 * transitions as the first time, and its consumer notices nothing. A connection
 * cannot be restored, because the chip has lost its sequence numbers.
 */

#include "datapath/resume.h"
#include "datapath/sw_flush.h"
#include "verbs/port.h"
#include "verbs/qp_modify.h"
#include "verbs/qp_replay.h"

/* The states on the way up, each with the attributes that ib_core demands for it */
static const struct {
	enum ib_qp_state state;
	int mask;
} mthca_replay_steps[] = {
	{ IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_QKEY | IB_QP_PORT },
	{ IB_QPS_RTR },
	{ IB_QPS_RTS, IB_QP_SQ_PSN },
	{ IB_QPS_SQD },
};

static int mthca_datagram_qp_install(struct mthca_dev *dev, struct mthca_qp *qp)
{
	struct mthca_port *port = mthca_port(dev, qp->settings.port_num);
	const struct ib_qp_attr attr = {
		.pkey_index = qp->settings.pkey_index,
		.qkey = qp->settings.qkey,
	};
	enum ib_qp_state from = IB_QPS_RESET;

	/* Nothing can put a QP into SQE, and its consumer would only take it out again. */
	if (qp->state == IB_QPS_SQE)
		WRITE_ONCE(qp->state, IB_QPS_RTS);

	for (int i = 0; from != qp->state; from = mthca_replay_steps[i++].state) {
		enum ib_qp_state to = mthca_replay_steps[i].state;
		int mask = mthca_replay_steps[i].mask;
		int err;

		if (mthca_is_special(qp->ib.qp_type))
			mask &= ~IB_QP_PORT;
		err = mthca_qp_command(qp, &qp->settings, &attr, mask, from, to);
		if (!err && qp->ib.qp_type == IB_QPT_SMI && to == IB_QPS_RTR && port->open)
			err = mthca_port_install(port);
		if (err)
			return err;
	}
	return 0;
}

static int mthca_qp_replay(struct mthca_dev *dev, struct mthca_qp *qp)
{
	/* Every QP gets its key back, since its consumer may take it through RESET. */
	int err = mthca_queue_buf_install(dev, &qp->qbuf);

	guard(mutex)(&qp->lock);
	if (err || qp->state == IB_QPS_RESET)
		return err;

	if (!mthca_qp_survives(qp)) {
		/* The halt has missed this if the QP was just leaving RESET. */
		queue_work(dev->card->work_queue, &qp->work);
		return 0;
	}

	err = mthca_datagram_qp_install(dev, qp) ?: mthca_sq_resume(&qp->sq);
	if (!err)
		mthca_rq_resume(&qp->rq);
	return err;
}

/**
 * mthca_qps_replay() - install the kernel's QPs again, and open the ports
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_qps_replay(struct mthca_dev *dev)
{
	struct mthca_qp *qp;

	/* QP0 has the lowest numbers, so as at probe a port opens before its other QPs start. */
	for (u32 index = 0; (qp = mthca_registry_next(&dev->res->qps, &index)); ) {
		int err = qp->user_key ? 0 : mthca_qp_replay(dev, qp);

		if (err)
			return err;
	}
	return 0;
}
