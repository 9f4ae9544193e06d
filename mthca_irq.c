// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Setting interrupts up, and standing in for those that get lost.
 *
 * Some hosts accept MSI-X and never deliver it, and no vector past the third
 * has been seen to work on these chips. So each must prove itself, and we
 * fall back to those below the first that fails, or to the INTx line.
 */

#include <linux/iopoll.h>

#include "compat.h"

#define MTHCA_PINS		64
#define MTHCA_PROOF_POLL_US	(10 * USEC_PER_MSEC)
#define MTHCA_PROOF_TIMEOUT_US	USEC_PER_SEC

static unsigned int mthca_irq_count(const struct mthca_events *events)
{
	return events->msix ? events->count : 1;
}

static void mthca_irq_name(struct mthca_dev *dev, unsigned int index)
{
	static const char * const roles[] = {
		[MTHCA_EQ_COMPLETION] = "-comp",
		[MTHCA_EQ_ASYNC] = "-async",
		[MTHCA_EQ_COMMAND] = "-cmd",
	};
	struct mthca_eq *eq = &dev->events.eqs[index];

	if (index >= MTHCA_BASIC_EQS)
		snprintf(eq->name, sizeof(eq->name), MTHCA_NAME "-comp%u@pci:%s",
			 index - MTHCA_BASIC_EQS + 1, pci_name(dev->pdev));
	else
		snprintf(eq->name, sizeof(eq->name), MTHCA_NAME "%s@pci:%s",
			 dev->events.msix ? roles[index] : "",
			 pci_name(dev->pdev));
}

static void mthca_irq_spread(struct mthca_dev *dev)
{
	unsigned int vectors = mthca_comp_vectors(&dev->events);
	int node = dev_to_node(&dev->pdev->dev);

	for (unsigned int i = 0; vectors > 1 && i < vectors; i++)
		irq_set_affinity_and_hint(dev->events.eqs[mthca_comp_eq_index(i)].irq,
					  cpumask_of(cpumask_local_spread(i, node)));
}

/* On return no handler runs. A halt does this before the teardown does. */
void mthca_irq_disconnect(struct mthca_dev *dev)
{
	struct mthca_events *events = &dev->events;

	guard(mutex)(&events->lock);
	while (events->handlers) {
		struct mthca_eq *eq = &events->eqs[--events->handlers];

		irq_update_affinity_hint(eq->irq, NULL);
		free_irq(eq->irq, eq);
	}
	if (events->allocated)
		pci_free_irq_vectors(dev->pdev);
	events->allocated = false;
}

static int mthca_irq_request(struct mthca_dev *dev, unsigned int index)
{
	struct mthca_eq *eq = &dev->events.eqs[index];

	eq->irq = pci_irq_vector(dev->pdev, index);
	mthca_irq_name(dev, index);
	return request_irq(eq->irq, mthca_event_handler(dev),
			   dev->events.msix ? 0 : IRQF_SHARED, eq->name, eq);
}

/* Gets up to @wanted MSI-X vectors or, for 0, the INTx line. */
static int mthca_irq_allocate(struct mthca_dev *dev, unsigned int wanted)
{
	struct mthca_events *events = &dev->events;
	int got;

	guard(mutex)(&events->lock);
	if (mthca_failed(dev))
		return -EIO;

	got = wanted ? pci_alloc_irq_vectors(dev->pdev, MTHCA_BASIC_EQS, wanted,
					     PCI_IRQ_MSIX) :
		       pci_alloc_irq_vectors(dev->pdev, 1, 1, PCI_IRQ_INTX);
	if (got < 0)
		return got;

	events->msix = wanted;
	events->count = max(got, MTHCA_BASIC_EQS);
	events->allocated = true;
	return 0;
}

static int mthca_irq_connect(struct mthca_dev *dev)
{
	struct mthca_events *events = &dev->events;

	guard(mutex)(&events->lock);
	if (mthca_failed(dev))
		return -EIO;

	for (; events->handlers < mthca_irq_count(events); events->handlers++) {
		int err = mthca_irq_request(dev, events->handlers);

		if (err)
			return err;
	}
	mthca_irq_spread(dev);
	return 0;
}

static void mthca_irq_stand_in(struct mthca_dev *dev, struct mthca_eq *eq)
{
	struct mthca_eq *handled = dev->events.msix ? eq : dev->events.eqs;
	bool interrupted;

	disable_irq(handled->irq);
	interrupted = eq->interrupted;

	/* Handlers expect interrupts off, and raise softirqs that must run. */
	local_bh_disable();
	local_irq_disable();
	mthca_event_handler(dev)(handled->irq, handled);
	local_irq_enable();
	local_bh_enable();

	WRITE_ONCE(eq->interrupted, interrupted);
	enable_irq(handled->irq);
	mthca_count(dev, MTHCA_COUNT_LOST_INTERRUPTS);
}

/* Serves each EQ whose first event has waited since the last call, or @at_once. */
void mthca_irq_rescue(struct mthca_dev *dev, bool at_once)
{
	struct mthca_events *events = &dev->events;

	guard(mutex)(&events->lock);
	for (unsigned int i = 0; events->handlers && i < events->count; i++) {
		struct mthca_eq *eq = &events->eqs[i];
		unsigned long consumer = READ_ONCE(eq->consumer);

		if (!mthca_eq_peek(eq))
			continue;
		if (at_once || eq->stuck_at == consumer)
			mthca_irq_stand_in(dev, eq);
		eq->stuck_at = consumer;
	}
}

/* The lock keeps out mthca_irq_stand_in(), which sets the flag in passing. */
static bool mthca_irq_arrived(struct mthca_eq *eq)
{
	guard(mutex)(&eq->dev->events.lock);
	return READ_ONCE(eq->interrupted);
}

/*
 * Has a NOP answered through @eq, which already gets the command events. If
 * the interrupt is lost, mthca_irq_rescue() brings the answer instead.
 */
static int mthca_irq_prove(struct mthca_eq *eq)
{
	bool arrived;
	int err;

	mthca_cmd_use_events(eq->dev, true);
	err = mthca_run(eq->dev, NOP, .modifier = MTHCA_NOP_AT_ONCE);
	mthca_cmd_use_events(eq->dev, false);

	/* A busy host may just be late with it. */
	return err ?: read_poll_timeout(mthca_irq_arrived, arrived, arrived,
					MTHCA_PROOF_POLL_US,
					MTHCA_PROOF_TIMEOUT_US, false, eq);
}

/* Leaves the command EQ mapped. On -ETIMEDOUT, *@silent is the culprit. */
static int mthca_irq_prove_all(struct mthca_dev *dev, unsigned int *silent)
{
	struct mthca_events *events = &dev->events;
	unsigned int count = mthca_irq_count(events);

	for (unsigned int i = 0; i < count; i++) {
		/* The command EQ comes last, and alone stands for the INTx line. */
		unsigned int index = i + 1 == count ? MTHCA_EQ_COMMAND :
				     i < MTHCA_EQ_COMMAND ? i : i + 1;
		struct mthca_eq *eq = &events->eqs[index];
		int err = mthca_eq_map(eq, MTHCA_EVENTS_COMMAND);

		if (err)
			return err;
		err = mthca_irq_prove(eq);
		if (err || index != MTHCA_EQ_COMMAND)
			mthca_eq_unmap(eq, MTHCA_EVENTS_COMMAND);
		if (err) {
			*silent = index;
			return err;
		}
	}
	return 0;
}

static void mthca_irq_dismantle(struct mthca_dev *dev)
{
	mthca_irq_disconnect(dev);
	mthca_eqs_destroy(dev);
}

/* Builds on the vectors just allocated, and frees those too if it fails. */
static int mthca_irq_try(struct mthca_dev *dev, unsigned int *silent)
{
	int err = mthca_eqs_create(dev);

	if (err) {
		mthca_irq_disconnect(dev);
		return err;
	}
	err = mthca_irq_connect(dev) ?: mthca_irq_prove_all(dev, silent);
	if (err)
		mthca_irq_dismantle(dev);
	return err;
}

static int mthca_irq_use_line(struct mthca_dev *dev)
{
	u8 pin = dev->adapter.inta_pin;
	unsigned int silent;
	int err = pin < MTHCA_PINS ? mthca_irq_allocate(dev, 0) : -ENODEV;

	if (err) {
		mthca_err(dev, "The card has neither working MSI-X nor an INTx line; check msi_x and the platform's interrupt routing\n");
		return err;
	}

	dev->events.pin_clear = dev->regs + dev->fw.pin_clear +
				(pin < 32 ? MTHCA_REG_LOW_HALF : 0);
	dev->events.pin_mask = BIT(pin % 32);

	err = mthca_irq_try(dev, &silent);
	if (err == -ETIMEDOUT)
		mthca_err(dev, "No interrupt arrives on IRQ %u; check the platform's interrupt routing\n",
			  dev->pdev->irq);
	return err;
}

static int mthca_irq_choose(struct mthca_dev *dev)
{
	const struct mthca_area *eqs = mthca_area(dev, MTHCA_AREA_EQ);
	unsigned int wanted = mthca_params.comp_vectors ?: num_online_cpus();

	wanted = min(wanted, eqs->count) + MTHCA_BASIC_EQS - 1;
	wanted = min(wanted, eqs->count - eqs->reserved);

	while (mthca_params.msi_x && wanted >= MTHCA_BASIC_EQS &&
	       !mthca_irq_allocate(dev, wanted)) {
		int err = mthca_irq_try(dev, &wanted);

		if (err != -ETIMEDOUT)
			return err;
		mthca_warn(dev, "MSI-X vector %u delivers nothing; falling back to %s\n",
			   wanted, wanted < MTHCA_BASIC_EQS ? "the INTx line" :
							      "those below it");
	}
	return mthca_failed(dev) ? -EIO : mthca_irq_use_line(dev);
}

static u64 mthca_async_types(struct mthca_dev *dev)
{
	return MTHCA_EVENTS_ASYNC |
	       (dev->limits.flags & MTHCA_CAN_SRQ ? MTHCA_EVENTS_SRQ : 0);
}

static void mthca_irq_retire(struct mthca_dev *dev)
{
	struct mthca_events *events = &dev->events;

	mthca_eq_unmap(&events->eqs[MTHCA_EQ_COMMAND], MTHCA_EVENTS_COMMAND);
	mthca_irq_dismantle(dev);
}

int mthca_irq_up(struct mthca_dev *dev)
{
	int err = mthca_irq_choose(dev);

	if (err)
		return err;
	err = mthca_eq_map(dev->events.async, mthca_async_types(dev));
	if (err) {
		mthca_irq_retire(dev);
		return err;
	}
	mthca_cmd_use_events(dev, true);
	return 0;
}

void mthca_irq_down(struct mthca_dev *dev)
{
	mthca_cmd_use_events(dev, false);
	mthca_eq_unmap(dev->events.async, mthca_async_types(dev));
	mthca_irq_retire(dev);
}
