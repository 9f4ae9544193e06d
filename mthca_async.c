// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Events other than completions. Their numbers are checked, not believed. */

#include "qp.h"

static void mthca_stray_event(struct mthca_eq *eq,
			      const struct mthca_hw_eqe *eqe)
{
	mthca_count(eq->dev, MTHCA_COUNT_BAD_ENTRIES);
	mthca_complain(eq->dev, "Dropped an event that makes no sense: type %#04x for %#x on EQ %u\n",
		       eqe->type, be32_to_cpu(eqe->object), eq->number);
}

static void mthca_qp_event(struct mthca_dev *dev, u32 number,
			   enum ib_event_type type)
{
	struct mthca_qp *qp = mthca_qp_find(dev, number);
	struct ib_event event = { .device = &dev->ib, .event = type };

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

static void mthca_srq_event(struct mthca_dev *dev, u32 number,
			    enum ib_event_type type)
{
	struct mthca_srq *srq = mthca_table_find(&dev->srqs, number);
	struct ib_event event = { .device = &dev->ib, .event = type };

	if (!srq || srq->number != number || !srq->ib.event_handler)
		return;
	event.element.srq = &srq->ib;
	srq->ib.event_handler(&event, srq->ib.srq_context);
}

static void mthca_cq_event(struct mthca_dev *dev, u32 number, u8 syndrome)
{
	struct ib_event event = { .device = &dev->ib, .event = IB_EVENT_CQ_ERR };
	struct mthca_cq *cq = mthca_cq_find(dev, number);

	if (!cq)
		return;
	mthca_complain(dev, "CQ %#x has failed: %s\n", number,
		       syndrome == MTHCA_EQE_CQ_OVERRUN ?
		       "it overran; its owner must poll sooner or make it larger" :
		       "the chip cannot write to it");

	event.element.cq = &cq->ib;
	if (cq->ib.event_handler)
		cq->ib.event_handler(&event, cq->ib.cq_context);
}

static bool mthca_link_event(struct mthca_dev *dev,
			     const struct mthca_hw_eqe *eqe)
{
	u32 port = be32_get_bits(eqe->detail, MTHCA_EQE_PORT);

	if (!port || port > dev->limits.ports)
		return false;
	mthca_link_changed(dev, port, eqe->subtype == MTHCA_EQE_PORT_ACTIVE);
	return true;
}

/* Zero, which marks the gaps, is an event that no QP has. */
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

static bool mthca_object_event(struct mthca_dev *dev,
			       const struct mthca_hw_eqe *eqe)
{
	u32 number = be32_get_bits(eqe->object, MTHCA_NUMBER);
	u8 type = eqe->type;

	mthca_count(dev, MTHCA_COUNT_ASYNC_EVENTS);
	switch (type) {
	case MTHCA_EVENT_CQ_FAILED:
		mthca_cq_event(dev, number,
			       be32_get_bits(eqe->detail, MTHCA_EQE_STATUS));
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
		mthca_complain(dev, "Corrected an error in the card's memory; replace the card if this keeps happening\n");
		return true;
	case MTHCA_EVENT_CHIP_FAILED:
		/* The health watch reads the error buffer, and acts on that. */
		mod_delayed_work(dev->card->health_queue, &dev->health, 0);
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

	/* No process can fill this one, and the repair itself takes commands. */
	if (eq == &dev->events.eqs[MTHCA_EQ_COMMAND]) {
		mthca_fail(dev, "Event queue %u has overflowed", eq->number);
		return;
	}
	WRITE_ONCE(eq->overflowed, true);
	queue_work(dev->card->work_queue, &dev->events.repair);
}

void mthca_async_event(struct mthca_eq *eq, const struct mthca_hw_eqe *eqe)
{
	struct mthca_dev *dev = eq->dev;
	bool known = true;

	eq->other_events++;
	if (eqe->type == MTHCA_EVENT_COMMAND)
		known = mthca_cmd_answer(dev,
					 be32_get_bits(eqe->object, MTHCA_EQE_TOKEN),
					 be32_get_bits(eqe->detail, MTHCA_EQE_STATUS),
					 (u64)be32_to_cpu(eqe->result[0]) << 32 |
					 be32_to_cpu(eqe->result[1]));
	else if (eqe->type == MTHCA_EVENT_OVERFLOW)
		mthca_overflow_event(eq);
	else
		known = mthca_object_event(dev, eqe);

	if (!known)
		mthca_stray_event(eq, eqe);
}
