// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Repairing an EQ that has overflowed.
 *
 * The EQs have room for all that can be outstanding. But while a handler is
 * kept from its CPU, a process can have events without end, so an overflow must
 * not cost everybody a reset. Nobody knows whether such an EQ works again by
 * itself. So it is installed anew, and what may have been lost is made up.
 */

#include "cq.h"

/* An event too many is harmless, while a CQ that misses one never fires again. */
static void mthca_wake_cqs(struct mthca_eq *eq)
{
	struct mthca_dev *dev = eq->dev;
	struct mthca_cq *cq;

	/* The lock makes mthca_events_sync() wait for us as for an interrupt. */
	guard(mutex)(&dev->events.lock);
	for (u32 index = 0; (cq = mthca_table_next(&dev->cqs, &index)); )
		if (cq->eq == eq && (cq->user_ring || READ_ONCE(cq->armed)))
			mthca_completion_event_lost(eq, cq->number);
}

/* Lost events of QPs are not made up: their completions tell the same. */
static void mthca_announce_ports(struct mthca_dev *dev)
{
	for (u32 port = 1; port <= dev->limits.ports; port++) {
		struct ib_port_attr attr;

		if (!mthca_query_port(&dev->ib, port, &attr))
			mthca_link_changed(dev, port, attr.state == IB_PORT_ACTIVE);
	}
}

static void mthca_eq_repair(struct mthca_eq *eq)
{
	struct mthca_dev *dev = eq->dev;

	mthca_complain(dev, "Event queue %u has overflowed, and is started anew; see that no real-time task starves its interrupt\n",
		       eq->number);
	WRITE_ONCE(eq->stopped, true);
	mthca_events_sync(dev);
	WRITE_ONCE(eq->overflowed, false);
	if (mthca_eq_reinstall(eq)) {
		mthca_fail(dev, "Event queue %u has overflowed for good", eq->number);
		return;
	}
	mthca_wake_cqs(eq);

	/* Pairs with mthca_eq_stopped(). */
	smp_store_release(&eq->stopped, false);
	mthca_irq_rescue(dev, true);
	if (eq == dev->events.async)
		mthca_announce_ports(dev);
}

void mthca_overflow_repair(struct work_struct *work)
{
	struct mthca_dev *dev = container_of(work, struct mthca_dev, events.repair);
	struct mthca_events *events = &dev->events;

	/* Without consumers, the EQs may be going. mthca_irq_down() waits for the rest. */
	scoped_guard(mutex, &events->lock)
		if (!events->consumers)
			return;

	for (unsigned int i = 0; i < events->count; i++)
		if (READ_ONCE(events->eqs[i].overflowed))
			mthca_eq_repair(&events->eqs[i]);
}
