// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Events other than completions. Every number in them is checked before it is used. */

#include "base/cmd_channel.h"
#include "base/fatal.h"
#include "event/async.h"
#include "event/overflow.h"
#include "qp.h"
#include "verbs/port.h"
#include "verbs/srq.h"

/* The gaps in this table are zero, which is an event that no QP can have. */
static_assert(IB_EVENT_CQ_ERR == 0);
static const u8 mthca_qp_events[] = {
	[MTHCA_EVENT_MIGRATED] = IB_EVENT_PATH_MIG,
	[MTHCA_EVENT_ESTABLISHED] = IB_EVENT_COMM_EST,
	[MTHCA_EVENT_DRAINED] = IB_EVENT_SQ_DRAINED,
	[MTHCA_EVENT_QP_FAILED] = IB_EVENT_QP_FATAL,
	[MTHCA_EVENT_MIGRATION_FAILED] = IB_EVENT_PATH_MIG_ERR,
	[MTHCA_EVENT_BAD_REQUEST] = IB_EVENT_QP_REQ_ERR,
	[MTHCA_EVENT_BAD_ACCESS] = IB_EVENT_QP_ACCESS_ERR,
	[MTHCA_EVENT_LAST_WQE] = IB_EVENT_QP_LAST_WQE_REACHED,
};

static void mthca_qp_event(struct mthca_dev *dev, u32 qpn, enum ib_event_type type)
{
	struct ib_event event = { .device = &dev->ib, .event = type };
	struct mthca_qp *qp = mthca_qp_find(dev, qpn);

	if (!qp)
		return;
	if (type == IB_EVENT_PATH_MIG)
		WRITE_ONCE(qp->migrated, true);
	if (type == IB_EVENT_QP_LAST_WQE_REACHED)
		WRITE_ONCE(qp->last_wqe_reported, true);

	event.element.qp = &qp->ib;
	if (qp->ib.event_handler)
		qp->ib.event_handler(&event, qp->ib.qp_context);
}

static void mthca_srq_event(struct mthca_dev *dev, u32 srqn, enum ib_event_type type)
{
	struct mthca_srq *srq = mthca_registry_find(&dev->res->srqs, srqn);
	struct ib_event event = { .device = &dev->ib, .event = type };

	if (!srq || srq->srqn != srqn)
		return;
	if (type == IB_EVENT_SRQ_LIMIT_REACHED)
		WRITE_ONCE(srq->limit, 0);

	event.element.srq = &srq->ib;
	if (srq->ib.event_handler)
		srq->ib.event_handler(&event, srq->ib.srq_context);
}

static void mthca_cq_error_event(struct mthca_dev *dev, u32 cqn, u8 syndrome)
{
	struct ib_event event = { .device = &dev->ib, .event = IB_EVENT_CQ_ERR };
	struct mthca_cq *cq = mthca_cq_find(dev, cqn);

	if (!cq)
		return;
	mthca_warn_ratelimited(dev, "CQ %#x has failed: %s\n", cqn,
			       syndrome == MTHCA_EQE_CQ_OVERRUN ?
			       "it overran; its owner must poll sooner or make it larger" :
			       "the chip cannot write to it");
	event.element.cq = &cq->ib;
	if (cq->ib.event_handler)
		cq->ib.event_handler(&event, cq->ib.cq_context);
}

/* This and the next two return false if the event makes no sense. */
static bool mthca_link_event(struct mthca_dev *dev, const struct mthca_hw_eqe *eqe)
{
	u32 port_num = be32_get_bits(eqe->detail, MTHCA_EQE_PORT);

	if (!port_num || port_num > dev->limits.ports)
		return false;
	mthca_port_link_changed(mthca_port(dev, port_num), eqe->subtype == MTHCA_EQE_PORT_ACTIVE);
	return true;
}

static bool mthca_command_event(struct mthca_dev *dev, const struct mthca_hw_eqe *eqe)
{
	u64 out_param = (u64)be32_to_cpu(eqe->out_param[0]) << 32 | be32_to_cpu(eqe->out_param[1]);

	return mthca_cmd_complete(dev, be32_get_bits(eqe->object, MTHCA_EQE_TOKEN),
				  be32_get_bits(eqe->detail, MTHCA_EQE_STATUS), out_param);
}

static bool mthca_object_event(struct mthca_dev *dev, const struct mthca_hw_eqe *eqe)
{
	u32 number = be32_get_bits(eqe->object, MTHCA_NUMBER);
	u8 type = eqe->type;

	mthca_count(dev, MTHCA_COUNT_ASYNC_EVENTS);
	switch (type) {
	case MTHCA_EVENT_CQ_FAILED:
		mthca_cq_error_event(dev, number, be32_get_bits(eqe->detail, MTHCA_EQE_STATUS));
		return true;
	case MTHCA_EVENT_SRQ_LOW:
		mthca_srq_event(dev, number, IB_EVENT_SRQ_LIMIT_REACHED);
		return true;
	case MTHCA_EVENT_SRQ_FAILED:
		mthca_srq_event(dev, number, IB_EVENT_SRQ_ERR);
		return true;
	case MTHCA_EVENT_PORT:
		return mthca_link_event(dev, eqe);
	case MTHCA_EVENT_ECC:
		mthca_warn_ratelimited(dev, "Corrected an error in the card's memory; replace the card if this keeps happening\n");
		return true;
	case MTHCA_EVENT_CHIP_FAILED:
		/* The health watch reads the error buffer, and acts on what it finds there. */
		mthca_wake_watch(dev);
		return true;
	}

	if (type >= ARRAY_SIZE(mthca_qp_events) || !mthca_qp_events[type])
		return false;
	mthca_qp_event(dev, number, mthca_qp_events[type]);
	return true;
}

static void mthca_overflow_event(struct mthca_eq *eq)
{
	struct mthca_dev *dev = eq->dev;

	/* No process can fill the EQ for commands, and a repair needs it. */
	if (eq == &dev->eq_table->eqs[MTHCA_EQ_COMMAND]) {
		mthca_fail(dev, "Event queue %u has overflowed", eq->eqn);
		return;
	}
	WRITE_ONCE(eq->overflowed, true);
	queue_work(dev->card->work_queue, &dev->overflow->repair);
}

/**
 * mthca_async_event() - handle an event that is no completion
 * @eq: the EQ that it is in
 * @eqe: the event
 *
 * Context: an interrupt handler.
 */
void mthca_async_event(struct mthca_eq *eq, const struct mthca_hw_eqe *eqe)
{
	struct mthca_dev *dev = eq->dev;
	bool understood = true;

	eq->other_events++;
	if (eqe->type == MTHCA_EVENT_COMMAND)
		understood = mthca_command_event(dev, eqe);
	else if (eqe->type == MTHCA_EVENT_OVERFLOW)
		mthca_overflow_event(eq);
	else
		understood = mthca_object_event(dev, eqe);
	if (understood)
		return;

	mthca_count(dev, MTHCA_COUNT_BAD_ENTRIES);
	mthca_warn_ratelimited(dev, "Dropped an event that makes no sense: type %#04x for %#x on EQ %u\n",
			       eqe->type, be32_to_cpu(eqe->object), eq->eqn);
}
