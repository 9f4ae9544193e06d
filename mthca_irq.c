// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Setting interrupts up, and standing in for those that get lost.
 *
 * The card starts with the three EQs and vectors that it has always had. Some
 * hosts accept MSI-X and never deliver it, so a command must be answered through
 * an interrupt, or we start again with the INTx line. Further vectors are added
 * by mthca_proof.c.
 */

#include <linux/iopoll.h>

#include "compat.h"

#define MTHCA_PINS		64
#define MTHCA_PROOF_POLL_US	USEC_PER_MSEC
#define MTHCA_PROOF_TIMEOUT_US	USEC_PER_SEC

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

void mthca_irq_spread(struct mthca_dev *dev)
{
	unsigned int vectors = mthca_comp_vectors(&dev->events);
	int node = dev_to_node(&dev->pdev->dev);

	guard(mutex)(&dev->events.lock);
	if (vectors == 1 || !dev->events.handlers)
		return;
	for (unsigned int i = 0; i < vectors; i++)
		irq_set_affinity_and_hint(dev->events.eqs[mthca_comp_eq_index(i)].irq,
					  cpumask_of(cpumask_local_spread(i, node)));
}

static void mthca_irq_free_last(struct mthca_events *events)
{
	struct mthca_eq *eq = &events->eqs[--events->handlers];

	lockdep_assert_held(&events->lock);
	irq_update_affinity_hint(eq->irq, NULL);
	free_irq(eq->irq, eq);
}

/* On return no handler runs. A halt does this before the teardown does. */
void mthca_irq_disconnect(struct mthca_dev *dev)
{
	struct mthca_events *events = &dev->events;

	guard(mutex)(&events->lock);
	while (events->handlers)
		mthca_irq_free_last(events);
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
	events->capacity = max(got, MTHCA_BASIC_EQS);
	events->allocated = true;
	return 0;
}

/* Installs handlers until each of the first @eqs EQs has one. */
static int mthca_irq_connect(struct mthca_dev *dev, unsigned int eqs)
{
	struct mthca_events *events = &dev->events;

	guard(mutex)(&events->lock);
	if (mthca_failed(dev))
		return -EIO;
	for (; events->handlers < (events->msix ? eqs : 1); events->handlers++) {
		int err = mthca_irq_request(dev, events->handlers);

		if (err)
			return err;
	}
	events->count = eqs;
	return 0;
}

static void mthca_irq_stand_in(struct mthca_dev *dev, struct mthca_eq *eq)
{
	struct mthca_eq *handled = dev->events.msix ? eq : dev->events.eqs;
	bool interrupted;

	disable_irq(handled->irq);
	interrupted = eq->interrupted;
	mthca_handler_context_enter();
	mthca_event_handler(dev)(handled->irq, handled);
	mthca_handler_context_exit();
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

		if (READ_ONCE(eq->stopped) || !mthca_eq_peek(eq))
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

/* Waits for the first interrupt of @eq, with which a busy host may be late. */
bool mthca_irq_arrives(struct mthca_eq *eq)
{
	bool arrived;

	return !read_poll_timeout(mthca_irq_arrived, arrived, arrived,
				  MTHCA_PROOF_POLL_US, MTHCA_PROOF_TIMEOUT_US, false, eq);
}

/* Also takes interrupts that are down already. */
void mthca_irq_down(struct mthca_dev *dev)
{
	flush_work(&dev->events.repair);
	mthca_cmd_use_events(dev, false);
	mthca_irq_disconnect(dev);
	mthca_eqs_destroy(dev);
}

/*
 * Builds on the vectors just allocated, and frees those too if it fails. If the
 * NOP's interrupt is lost, mthca_irq_rescue() brings the answer instead. The
 * INTx line is the last resort, so firmware gets its full time there.
 */
static int mthca_irq_try(struct mthca_dev *dev)
{
	int err = mthca_eqs_create(dev) ?: mthca_irq_connect(dev, MTHCA_BASIC_EQS);

	if (!err) {
		mthca_cmd_use_events(dev, true);
		err = mthca_run(dev, NOP, .modifier = MTHCA_NOP_AT_ONCE,
				.trial = dev->events.msix);
	}
	if (!err && !mthca_irq_arrives(&dev->events.eqs[MTHCA_EQ_COMMAND]))
		err = -ETIMEDOUT;
	if (err)
		mthca_irq_down(dev);
	return err;
}

static int mthca_irq_use_line(struct mthca_dev *dev)
{
	u8 pin = dev->adapter.inta_pin;
	int err;

	if (mthca_failed(dev))
		return -EIO;
	err = pin < MTHCA_PINS ? mthca_irq_allocate(dev, 0) : -ENODEV;
	if (err) {
		mthca_err(dev, "The card has neither working MSI-X nor an INTx line; check msi_x and the platform's interrupt routing\n");
		return err;
	}
	dev->events.pin_clear = dev->regs + dev->fw.pin_clear +
				(pin < 32 ? MTHCA_REG_LOW_HALF : 0);
	dev->events.pin_mask = BIT(pin % 32);

	err = mthca_irq_try(dev);
	if (err == -ETIMEDOUT)
		mthca_err(dev, "No interrupt arrives on IRQ %u; check the platform's interrupt routing\n",
			  dev->pdev->irq);
	return err;
}

int mthca_irq_up(struct mthca_dev *dev)
{
	const struct mthca_area *eqs = mthca_area(dev, MTHCA_AREA_EQ);
	unsigned int wanted = mthca_params.comp_vectors ?: num_online_cpus();
	int err;

	wanted = min(wanted, eqs->count) + MTHCA_BASIC_EQS - 1;
	wanted = min(wanted, eqs->count - eqs->reserved);
	if (!mthca_params.msi_x || mthca_irq_allocate(dev, wanted))
		return mthca_irq_use_line(dev);

	err = mthca_irq_try(dev);
	if (!err || mthca_failed(dev))
		return err;
	if (err == -ETIMEDOUT)
		mthca_warn(dev, "MSI-X vector %u delivers nothing; falling back to the INTx line\n",
			   MTHCA_EQ_COMMAND);
	else
		mthca_warn(dev, "MSI-X could not be set up (%pe); falling back to the INTx line\n",
			   ERR_PTR(err));
	return mthca_irq_use_line(dev);
}

/* From MSI-X to the INTx line. No CQ may exist. */
int mthca_irq_fall_back(struct mthca_dev *dev)
{
	mthca_irq_down(dev);
	return mthca_irq_use_line(dev);
}

/* Gives the next allocated vector a completion EQ and a handler. */
int mthca_irq_add_vector(struct mthca_dev *dev)
{
	unsigned int index = dev->events.count;

	return mthca_eq_create(dev, index) ?: mthca_irq_connect(dev, index + 1);
}

/* The last EQ stays with the chip until the others go, but no CQ will name it. */
void mthca_irq_drop_vector(struct mthca_dev *dev)
{
	struct mthca_events *events = &dev->events;

	guard(mutex)(&events->lock);
	if (events->handlers == events->count)
		mthca_irq_free_last(events);
	events->count--;
}
