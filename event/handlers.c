// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: event/ - from an interrupt to a consumer's handler
 *
 * The chip writes an entry to an event queue (EQ) and interrupts. A handler in
 * this file then reads the EQ until it is empty, tells the chip how far it has
 * read, and arms the EQ for the next interrupt. A completion event names a CQ,
 * whose consumer is called at once, in the interrupt. async.c has all other events.
 *
 * With MSI-X each EQ has its own vector. Otherwise all share the INTx line. irq.c
 * sets either up, and finds events whose interrupt was lost. overflow.c repairs
 * an EQ that was too full.
 *
 * A handler finds a CQ or a QP by its number, with no lock and no reference. That
 * is safe because whoever destroys one first takes it out of its registry, and then
 * waits for the handlers in mthca_eq_sync_handlers().
 */

#include "base/trace.h"
#include "cq.h"
#include "event/async.h"
#include "event/handlers.h"

static __always_inline void mthca_tavor_ring_eq_db(struct mthca_eq *eq, u32 command, u32 parameter)
{
	mthca_ring_db(eq->dev, MTHCA_DOORBELL_EQ, FIELD_PREP(MTHCA_DB_COMMAND, command) | eq->eqn,
		      parameter);
}

static __always_inline void mthca_completion_event(struct mthca_eq *eq, u32 cqn, bool memfree)
{
	struct mthca_cq *cq = mthca_cq_find(eq->dev, cqn);

	/* Until it has this, a chip in Tavor mode ignores the consumer's next arm. */
	if (!memfree)
		mthca_tavor_ring_eq_db(eq, MTHCA_TAVOR_EQ_DISARM_CQ, cqn);

	/* It is normal for an event to arrive after its CQ has been destroyed. */
	if (unlikely(!cq || cq->eq != eq))
		return;
	WRITE_ONCE(cq->events, cq->events + 1);
	WRITE_ONCE(cq->armed, false);
	if (likely(cq->ib.comp_handler))
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

/**
 * mthca_fake_completion_event() - act as if a completion event had come
 * @eq: the CQ's EQ, which handlers are leaving alone
 * @cqn: the CQ's number
 *
 * Context: the lock of the EQ table is held.
 */
void mthca_fake_completion_event(struct mthca_eq *eq, u32 cqn)
{
	mthca_handler_context_enter();
	if (!mthca_failed(eq->dev))
		mthca_completion_event(eq, cqn, eq->dev->memfree);
	mthca_handler_context_exit();
}

static __always_inline void mthca_eq_report_cons_index(struct mthca_eq *eq, bool memfree)
{
	struct mthca_dev *dev = eq->dev;

	/* We must have read the entries before the chip writes them again. */
	dma_rmb();
	if (memfree)
		mthca_write_be32(dev->regs + dev->fw.eq_cons_indexes +
				 eq->eqn * MTHCA_EQ_CONS_INDEX_STRIDE, eq->cons_index);
	else
		mthca_tavor_ring_eq_db(eq, MTHCA_TAVOR_EQ_SET_CONS_INDEX,
				       eq->cons_index & eq->mask);
}

/*
 * Handles the events that wait, and returns whether there were any. It stops after
 * once round the ring, so that a flood cannot keep the CPU for ever. If events are
 * left, arming the EQ makes the chip interrupt again.
 */
static __always_inline bool mthca_eq_drain(struct mthca_eq *eq, bool memfree)
{
	struct mthca_hw_eqe *eqe = mthca_eq_peek(eq);
	u32 left = eq->mask + 1;

	if (!eqe)
		return false;
	do {
		/* The rest of the entry must be read after its owner bit. */
		dma_rmb();
		trace_mthca_event(eq, eqe);
		if (likely(eqe->type == MTHCA_EVENT_COMPLETION))
			mthca_completion_event(eq, be32_get_bits(eqe->object, MTHCA_NUMBER),
					       memfree);
		else
			mthca_async_event(eq, eqe);

		eqe->owner = MTHCA_ENTRY_CHIP_OWNED;
		WRITE_ONCE(eq->cons_index, eq->cons_index + 1);
		if (unlikely(left % MTHCA_EQ_BATCH == 1))
			mthca_eq_report_cons_index(eq, memfree);
	} while (--left && (eqe = mthca_eq_peek(eq)));

	mthca_eq_report_cons_index(eq, memfree);
	return true;
}

/* @eqs has a bit for each EQ's number. */
static __always_inline void mthca_memfree_arm_eqs(struct mthca_dev *dev, u32 eqs)
{
	mthca_write_be32(dev->regs + dev->fw.eq_arm + MTHCA_REG_LOW_HALF, eqs);
}

static bool mthca_eq_stopped(const struct mthca_eq *eq)
{
	/* Pairs with mthca_eq_repair(), which changes the EQ while it is stopped. */
	return unlikely(smp_load_acquire(&eq->stopped));
}

static __always_inline irqreturn_t mthca_msix(struct mthca_eq *eq, bool memfree)
{
	if (mthca_failed(eq->dev) || mthca_eq_stopped(eq))
		return IRQ_HANDLED;

	WRITE_ONCE(eq->interrupted, true);
	mthca_eq_drain(eq, memfree);
	if (memfree)
		mthca_memfree_arm_eqs(eq->dev, BIT(eq->eqn));
	else
		mthca_tavor_ring_eq_db(eq, MTHCA_TAVOR_EQ_ARM, 0);
	return IRQ_HANDLED;
}

static irqreturn_t mthca_tavor_msix(int irq, void *eq)
{
	return mthca_msix(eq, false);
}

static irqreturn_t mthca_memfree_msix(int irq, void *eq)
{
	return mthca_msix(eq, true);
}

/* This must come before we look for events, or the line would stay low for a new one. */
static void mthca_lower_intx(struct mthca_dev *dev)
{
	u8 pin = dev->adapter.inta_pin;

	mthca_write_be32(dev->regs + dev->fw.pin_clear + (pin < 32 ? MTHCA_REG_LOW_HALF : 0),
			 BIT(pin % 32));
}

static irqreturn_t mthca_tavor_intx(int irq, void *data)
{
	struct mthca_eq *eqs = data;
	struct mthca_dev *dev = eqs->dev;
	u32 fired;

	if (mthca_failed(dev))
		return IRQ_NONE;

	mthca_lower_intx(dev);
	fired = ioread32be(dev->regs + MTHCA_REG_TAVOR_CAUSE + MTHCA_REG_LOW_HALF);
	if (!fired || PCI_POSSIBLE_ERROR(fired))
		return IRQ_NONE;
	mthca_write_be32(dev->regs + MTHCA_REG_TAVOR_CAUSE_CLEAR + MTHCA_REG_LOW_HALF, fired);

	for (struct mthca_eq *eq = eqs; eq < eqs + MTHCA_BASIC_EQS; eq++) {
		if (!(fired & BIT(eq->eqn)) || mthca_eq_stopped(eq))
			continue;
		WRITE_ONCE(eq->interrupted, true);
		mthca_eq_drain(eq, false);
		mthca_tavor_ring_eq_db(eq, MTHCA_TAVOR_EQ_ARM, 0);
	}
	return IRQ_HANDLED;
}

static irqreturn_t mthca_memfree_intx(int irq, void *data)
{
	struct mthca_eq *eqs = data;
	struct mthca_dev *dev = eqs->dev;
	bool ours = false;
	u32 to_arm = 0;

	if (mthca_failed(dev))
		return IRQ_NONE;

	mthca_lower_intx(dev);
	for (struct mthca_eq *eq = eqs; eq < eqs + MTHCA_BASIC_EQS; eq++) {
		if (mthca_eq_stopped(eq))
			continue;
		to_arm |= BIT(eq->eqn);
		if (mthca_eq_drain(eq, true)) {
			WRITE_ONCE(eq->interrupted, true);
			ours = true;
		}
	}
	mthca_memfree_arm_eqs(dev, to_arm);
	return IRQ_RETVAL(ours);
}

/**
 * mthca_irq_handler() - choose the handler for a device's interrupts
 * @dev: the device
 *
 * Return: the handler. Its argument is the vector's EQ or, for the INTx line,
 * the first EQ.
 */
irq_handler_t mthca_irq_handler(struct mthca_dev *dev)
{
	if (dev->eq_table->msix)
		return dev->memfree ? mthca_memfree_msix : mthca_tavor_msix;
	return dev->memfree ? mthca_memfree_intx : mthca_tavor_intx;
}
