// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Repairing an EQ that has overflowed.
 *
 * An EQ has room for one event of each object. But while a handler is kept from
 * its CPU, a process can cause events without end, and that must not cost
 * everybody a reset. Nobody knows whether such an EQ starts to work again by
 * itself. So we install it anew, and make up the events that may have been lost.
 */

#include "base/fatal.h"
#include "cq.h"
#include "event/handlers.h"
#include "event/irq.h"
#include "event/overflow.h"
#include "verbs/port.h"

/* An event too many is harmless, while a consumer that misses one waits for ever. */
static void mthca_wake_cqs(struct mthca_eq *eq)
{
	struct mthca_dev *dev = eq->dev;
	struct mthca_cq *cq;

	/* With this lock, mthca_eq_sync_handlers() waits for us as for an interrupt. */
	guard(mutex)(&dev->eq_table->lock);
	for (u32 index = 0; (cq = mthca_registry_next(&dev->res->cqs, &index)); )
		if (cq->eq == eq && (cq->user_key || READ_ONCE(cq->armed)))
			mthca_fake_completion_event(eq, cq->cqn);
}

/* The lost events of QPs are not made up, since their completions tell the same. */
static void mthca_announce_ports(struct mthca_dev *dev)
{
	for (u32 port_num = 1; port_num <= dev->limits.ports; port_num++) {
		struct ib_port_attr attr;

		if (!mthca_query_port(&dev->ib, port_num, &attr))
			mthca_port_link_changed(mthca_port(dev, port_num),
						attr.state == IB_PORT_ACTIVE);
	}
}

static void mthca_eq_repair(struct mthca_eq *eq)
{
	struct mthca_dev *dev = eq->dev;

	mthca_warn_ratelimited(dev, "Event queue %u has overflowed, and is started anew; see that no real-time task starves its interrupt\n",
			       eq->eqn);
	WRITE_ONCE(eq->stopped, true);
	mthca_eq_sync_handlers(dev);
	WRITE_ONCE(eq->overflowed, false);
	if (mthca_eq_reinstall(eq)) {
		mthca_fail(dev, "Event queue %u has overflowed for good", eq->eqn);
		return;
	}
	mthca_wake_cqs(eq);

	/* Pairs with mthca_eq_stopped(). */
	smp_store_release(&eq->stopped, false);
	/* The handler has ignored any interrupt since the EQ was installed. */
	mthca_irq_poll_now(dev);
	if (eq == &dev->eq_table->eqs[MTHCA_EQ_ASYNC])
		mthca_announce_ports(dev);
}

static void mthca_overflow_work(struct work_struct *work)
{
	struct mthca_dev *dev = container_of(work, struct mthca_overflow, repair)->dev;
	struct mthca_eq_table *table = dev->eq_table;

	/* Without consumers, the EQs may be destroyed at any time. */
	scoped_guard(mutex, &table->lock)
		if (!table->has_consumers)
			return;

	for (unsigned int i = 0; i < table->count; i++)
		if (READ_ONCE(table->eqs[i].overflowed))
			mthca_eq_repair(&table->eqs[i]);
}

/**
 * mthca_overflow_init() - get ready to repair EQs
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_overflow_init(struct mthca_dev *dev)
{
	dev->overflow = kzalloc(sizeof(*dev->overflow), GFP_KERNEL);
	if (!dev->overflow)
		return -ENOMEM;
	dev->overflow->dev = dev;
	INIT_WORK(&dev->overflow->repair, mthca_overflow_work);
	return 0;
}

/**
 * mthca_overflow_wait() - wait for a repair that began while the device still
 *	had consumers
 * @dev: the device
 */
void mthca_overflow_wait(struct mthca_dev *dev)
{
	flush_work(&dev->overflow->repair);
}

/**
 * mthca_overflow_cleanup() - undo mthca_overflow_init()
 * @dev: the device
 */
void mthca_overflow_cleanup(struct mthca_dev *dev)
{
	cancel_work_sync(&dev->overflow->repair);
	kfree(dev->overflow);
}
