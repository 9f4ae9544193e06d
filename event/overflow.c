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
#include "cmd.h"
#include "cq.h"
#include "event/handlers.h"
#include "event/irq.h"
#include "event/overflow.h"
#include "verbs/port.h"

/* Returns 1 if the chip has raised an event for @cq's last arm, 0 if not, or an error. */
static int mthca_cq_has_fired(struct mthca_dev *dev, const struct mthca_cq *cq)
{
	struct mthca_hw_cq_context cqc;
	int err = mthca_cmd_query_cq(dev, cq->cqn, &cqc);

	return err ?: be32_get_bits(cqc.flags, MTHCA_CQC_STATE) == MTHCA_CQC_FIRED;
}

/* For an EQ that is new, and that handlers are leaving alone */
static bool mthca_eq_holds_event_of(const struct mthca_eq *eq, const struct mthca_cq *cq)
{
	for (u32 i = 0; i <= eq->mask; i++) {
		const struct mthca_hw_eqe *eqe;

		eqe = mthca_queue_buf_at(&eq->qbuf, i * MTHCA_ENTRY_SIZE);
		if (READ_ONCE(eqe->owner) & MTHCA_ENTRY_CHIP_OWNED)
			break;
		/* The rest of the entry must be read after its owner bit. */
		dma_rmb();
		if (eqe->type == MTHCA_EVENT_COMPLETION &&
		    be32_get_bits(eqe->object, MTHCA_NUMBER) == cq->cqn)
			return true;
	}
	return false;
}

/*
 * Returns 1 if an event must be made up for @cq, 0 if not, or an error.
 *
 * In Tavor mode an event too many is harmless. On a mem-free card each arm carries
 * the number of events so far, and one too many may silence the CQ for good. So
 * there we ask the chip, and leave out the CQs of processes, whose arms we cannot see.
 */
static int mthca_cq_needs_event(struct mthca_dev *dev, const struct mthca_cq *cq)
{
	int fired;

	if (mthca_epoch_dead(dev, cq->epoch))
		return 0;
	if (!dev->memfree)
		return cq->context || READ_ONCE(cq->armed);
	if (cq->context || !READ_ONCE(cq->armed))
		return 0;

	fired = mthca_cq_has_fired(dev, cq);
	if (fired > 0) {
		/* That may be about the arm before, if the last has not rung its doorbell yet. */
		synchronize_rcu();
		fired = mthca_cq_has_fired(dev, cq);
	}
	return fired > 0 ? !mthca_eq_holds_event_of(cq->eq, cq) : fired;
}

static int mthca_wake_cqs(struct mthca_eq *eq)
{
	struct mthca_dev *dev = eq->dev;
	struct mthca_cq *cq;

	guard(mutex)(&dev->eq_table->repair_lock);
	for (u32 index = 0; (cq = mthca_registry_next(&dev->res->cqs, &index)); ) {
		int needed = cq->eq == eq ? mthca_cq_needs_event(dev, cq) : 0;

		if (needed < 0)
			return needed;
		if (!needed)
			continue;
		/* With this lock, mthca_eq_sync_handlers() waits for us as for an interrupt. */
		scoped_guard(mutex, &dev->eq_table->lock)
			mthca_fake_completion_event(eq, cq->cqn);
	}
	return 0;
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
	if (mthca_eq_reinstall(eq) || mthca_wake_cqs(eq)) {
		mthca_fail(dev, "Event queue %u has overflowed for good", eq->eqn);
		return;
	}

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

	guard(mthca_no_replay)(dev);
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
