// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Interrupt handlers, and the path from a completion event to its consumer.
 *
 * Objects are looked up without a lock or a reference: whoever destroys one
 * withdraws it from its table and then waits in mthca_events_sync().
 */

#include "cq.h"
#include "trace.h"

static __always_inline void mthca_tavor_eq_doorbell(struct mthca_eq *eq,
						    u32 command, u32 parameter)
{
	mthca_doorbell(&eq->dev->uar, MTHCA_DOORBELL_EQ,
		       FIELD_PREP(MTHCA_DB_COMMAND, command) | eq->number,
		       parameter);
}

static __always_inline void
mthca_completion_event(struct mthca_eq *eq, u32 number, bool memfree)
{
	struct mthca_cq *cq = mthca_cq_find(eq->dev, number);

	/* Until this, the chip ignores the arm that the consumer is about to make. */
	if (!memfree)
		mthca_tavor_eq_doorbell(eq, MTHCA_TAVOR_EQ_DISARM_CQ, number);

	/* Events outlive their CQ as a matter of course. */
	if (unlikely(!cq || cq->eq != eq))
		return;

	WRITE_ONCE(cq->events, cq->events + 1);
	WRITE_ONCE(cq->armed, false);
	if (likely(cq->ib.comp_handler))
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

/* Acts as if @eq, which is stopped, had brought an event for the CQ. */
void mthca_completion_event_lost(struct mthca_eq *eq, u32 number)
{
	mthca_handler_context_enter();
	if (!mthca_failed(eq->dev))
		mthca_completion_event(eq, number, eq->dev->memfree);
	mthca_handler_context_exit();
}

static __always_inline void mthca_eq_consumed(struct mthca_eq *eq, bool memfree)
{
	struct mthca_dev *dev = eq->dev;

	/* Reading the entries precedes their reuse; the write orders the marks. */
	dma_rmb();
	if (memfree)
		mthca_write_register(dev->regs + dev->fw.eq_consumers +
				     eq->number * MTHCA_EQ_CONSUMER_STRIDE,
				     eq->consumer);
	else
		mthca_tavor_eq_doorbell(eq, MTHCA_TAVOR_EQ_SET_CONSUMER,
					eq->consumer & eq->mask);
}

/*
 * Handles all that waits, but stops after a ringful, so that a flood starves
 * nobody: arming over the rest interrupts again. Returns whether there was any.
 */
static __always_inline bool mthca_eq_drain(struct mthca_eq *eq, bool memfree)
{
	struct mthca_hw_eqe *eqe = mthca_eq_peek(eq);
	u32 left = eq->mask + 1;

	if (!eqe)
		return false;
	do {
		/* The owner bit vouches for the rest only once it is seen. */
		dma_rmb();
		trace_mthca_event(eq, eqe);
		if (likely(eqe->type == MTHCA_EVENT_COMPLETION))
			mthca_completion_event(eq, be32_get_bits(eqe->object, MTHCA_NUMBER),
					       memfree);
		else
			mthca_async_event(eq, eqe);

		eqe->owner = MTHCA_ENTRY_CHIP_OWNED;
		WRITE_ONCE(eq->consumer, eq->consumer + 1);
		if (unlikely(left % MTHCA_EQ_BATCH == 1))
			mthca_eq_consumed(eq, memfree);
	} while (--left && (eqe = mthca_eq_peek(eq)));

	mthca_eq_consumed(eq, memfree);
	return true;
}

static __always_inline void mthca_memfree_eq_arm(struct mthca_dev *dev, u32 eqs)
{
	mthca_write_register(dev->regs + dev->fw.eq_arm + MTHCA_REG_LOW_HALF, eqs);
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
		mthca_memfree_eq_arm(eq->dev, BIT(eq->number));
	else
		mthca_tavor_eq_doorbell(eq, MTHCA_TAVOR_EQ_ARM, 0);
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

/* The line is a latch, to be lowered before looking for its cause. */
static void mthca_lower_pin(struct mthca_dev *dev)
{
	mthca_write_register(dev->events.pin_clear, dev->events.pin_mask);
}

static irqreturn_t mthca_tavor_intx(int irq, void *data)
{
	struct mthca_eq *eqs = data;
	struct mthca_dev *dev = eqs->dev;
	u32 fired;

	if (mthca_failed(dev))
		return IRQ_NONE;

	mthca_lower_pin(dev);
	fired = ioread32be(dev->regs + MTHCA_REG_TAVOR_CAUSE + MTHCA_REG_LOW_HALF);
	if (!fired || PCI_POSSIBLE_ERROR(fired))
		return IRQ_NONE;
	mthca_write_register(dev->regs + MTHCA_REG_TAVOR_CAUSE_CLEAR +
			     MTHCA_REG_LOW_HALF, fired);

	for (struct mthca_eq *eq = eqs; eq < eqs + MTHCA_BASIC_EQS; eq++) {
		if (!(fired & BIT(eq->number)) || mthca_eq_stopped(eq))
			continue;
		WRITE_ONCE(eq->interrupted, true);
		mthca_eq_drain(eq, false);
		mthca_tavor_eq_doorbell(eq, MTHCA_TAVOR_EQ_ARM, 0);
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

	mthca_lower_pin(dev);
	for (struct mthca_eq *eq = eqs; eq < eqs + MTHCA_BASIC_EQS; eq++) {
		if (mthca_eq_stopped(eq))
			continue;
		to_arm |= BIT(eq->number);
		if (mthca_eq_drain(eq, true)) {
			WRITE_ONCE(eq->interrupted, true);
			ours = true;
		}
	}
	mthca_memfree_eq_arm(dev, to_arm);
	return IRQ_RETVAL(ours);
}

/* Its argument is the vector's EQ or, for the INTx line, the first EQ. */
irq_handler_t mthca_event_handler(struct mthca_dev *dev)
{
	if (dev->events.msix)
		return dev->memfree ? mthca_memfree_msix : mthca_tavor_msix;
	return dev->memfree ? mthca_memfree_intx : mthca_tavor_intx;
}
