// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Setting interrupts up, and finding events whose interrupt was lost.
 *
 * A card starts with three EQs and three vectors, as under the stock driver. Some
 * hosts accept MSI-X and never deliver it. So a command must be answered through
 * an interrupt, or else we start again with the INTx line. device/proof.c adds
 * further vectors later.
 */

#include <linux/iopoll.h>

#include "base/cmd_channel.h"
#include "base/params.h"
#include "cmd.h"
#include "compat.h"
#include "event/handlers.h"
#include "event/irq.h"

#define MTHCA_PINS			64
#define MTHCA_ARRIVAL_POLL_US		USEC_PER_MSEC
#define MTHCA_ARRIVAL_TIMEOUT_US	USEC_PER_SEC

/* The first three have the stock driver's names, which scripts look for. */
static void mthca_irq_name(struct mthca_dev *dev, unsigned int index)
{
	static const char * const roles[] = {
		[MTHCA_EQ_COMPLETION] = "-comp",
		[MTHCA_EQ_ASYNC] = "-async",
		[MTHCA_EQ_COMMAND] = "-cmd",
	};
	struct mthca_eq *eq = &dev->eq_table->eqs[index];

	if (index >= MTHCA_BASIC_EQS)
		snprintf(eq->name, sizeof(eq->name), MTHCA_NAME "-comp%u@pci:%s",
			 index - MTHCA_BASIC_EQS + 1, pci_name(dev->pdev));
	else
		snprintf(eq->name, sizeof(eq->name), MTHCA_NAME "%s@pci:%s",
			 dev->eq_table->msix ? roles[index] : "", pci_name(dev->pdev));
}

/**
 * mthca_irq_spread() - give each completion vector a CPU of its own, if there
 *	are several
 * @dev: the device
 */
void mthca_irq_spread(struct mthca_dev *dev)
{
	struct mthca_eq_table *table = dev->eq_table;
	unsigned int vectors = mthca_comp_vectors(table);
	int node = dev_to_node(&dev->pdev->dev);

	guard(mutex)(&table->lock);
	if (vectors == 1 || !table->connected)
		return;
	for (unsigned int i = 0; i < vectors; i++)
		irq_set_affinity_and_hint(mthca_comp_eq(table, i)->irq,
					  cpumask_of(cpumask_local_spread(i, node)));
}

static void mthca_irq_free_last(struct mthca_eq_table *table)
{
	struct mthca_eq *eq = &table->eqs[--table->connected];

	lockdep_assert_held(&table->lock);
	irq_update_affinity_hint(eq->irq, NULL);
	free_irq(eq->irq, eq);
}

/**
 * mthca_irq_disconnect() - remove the handlers and free the vectors, if there
 *	are any
 * @dev: the device
 *
 * On return no handler runs.
 */
void mthca_irq_disconnect(struct mthca_dev *dev)
{
	struct mthca_eq_table *table = dev->eq_table;

	guard(mutex)(&table->lock);
	while (table->connected)
		mthca_irq_free_last(table);
	pci_free_irq_vectors(dev->pdev);
}

/* Returns how many it got. The lock keeps a halt from resetting the chip meanwhile. */
static int mthca_irq_alloc_vectors(struct mthca_dev *dev, unsigned int least, unsigned int most,
				   unsigned int kind)
{
	guard(mutex)(&dev->eq_table->lock);
	if (mthca_failed(dev))
		return -EIO;
	return pci_alloc_irq_vectors(dev->pdev, least, most, kind);
}

/* Puts the first @count EQs to use, with a handler for each, or one for the INTx line. */
static int mthca_irq_connect(struct mthca_dev *dev, unsigned int count)
{
	struct mthca_eq_table *table = dev->eq_table;

	guard(mutex)(&table->lock);
	if (mthca_failed(dev))
		return -EIO;

	for (; table->connected < (table->msix ? count : 1); table->connected++) {
		struct mthca_eq *eq = &table->eqs[table->connected];
		int err;

		eq->irq = pci_irq_vector(dev->pdev, table->connected);
		mthca_irq_name(dev, table->connected);
		err = request_irq(eq->irq, mthca_irq_handler(dev), table->msix ? 0 : IRQF_SHARED,
				  eq->name, eq);
		if (err)
			return err;
	}
	table->count = count;
	return 0;
}

/* Runs the handler that an interrupt for @eq would have run. */
static void mthca_irq_run_handler(struct mthca_dev *dev, struct mthca_eq *eq)
{
	struct mthca_eq *owner = dev->eq_table->msix ? eq : dev->eq_table->eqs;
	bool interrupted;

	disable_irq(owner->irq);
	interrupted = eq->interrupted;
	mthca_handler_context_enter();
	mthca_irq_handler(dev)(owner->irq, owner);
	mthca_handler_context_exit();
	/* This was no real interrupt, so it must not count as proof of one. */
	WRITE_ONCE(eq->interrupted, interrupted);
	enable_irq(owner->irq);
	mthca_count(dev, MTHCA_COUNT_LOST_INTERRUPTS);
}

static void mthca_irq_poll(struct mthca_dev *dev, bool only_stuck)
{
	struct mthca_eq_table *table = dev->eq_table;

	guard(mutex)(&table->lock);
	for (unsigned int i = 0; table->connected && i < table->count; i++) {
		struct mthca_eq *eq = &table->eqs[i];
		unsigned long cons_index = READ_ONCE(eq->cons_index);

		if (READ_ONCE(eq->stopped) || !mthca_eq_peek(eq))
			continue;
		if (!only_stuck || eq->last_seen_index == cons_index)
			mthca_irq_run_handler(dev, eq);
		eq->last_seen_index = cons_index;
	}
}

/**
 * mthca_irq_poll_now() - handle all events that wait, without their interrupts
 * @dev: the device
 */
void mthca_irq_poll_now(struct mthca_dev *dev)
{
	mthca_irq_poll(dev, false);
}

/**
 * mthca_irq_poll_stuck() - handle the events that were waiting at the last call
 *	already
 * @dev: the device
 */
void mthca_irq_poll_stuck(struct mthca_dev *dev)
{
	mthca_irq_poll(dev, true);
}

/* The lock keeps out mthca_irq_run_handler(), which sets the flag for a moment. */
static bool mthca_irq_has_arrived(struct mthca_eq *eq)
{
	guard(mutex)(&eq->dev->eq_table->lock);
	return READ_ONCE(eq->interrupted);
}

/**
 * mthca_irq_arrives() - wait for an EQ's first interrupt, with which a busy
 *	host may be late
 * @eq: the EQ
 *
 * Return: false if none has come within a second.
 */
bool mthca_irq_arrives(struct mthca_eq *eq)
{
	bool arrived;

	return !read_poll_timeout(mthca_irq_has_arrived, arrived, arrived, MTHCA_ARRIVAL_POLL_US,
				  MTHCA_ARRIVAL_TIMEOUT_US, false, eq);
}

/**
 * mthca_irq_cleanup() - go back to polled commands, and destroy the EQs if
 *	there are any
 * @dev: the device
 */
void mthca_irq_cleanup(struct mthca_dev *dev)
{
	mthca_cmd_use_polling(dev);
	mthca_irq_disconnect(dev);
	mthca_eqs_destroy(dev);
}

/* The answer to a NOP also comes if its interrupt is lost, since we then poll for it. */
static int mthca_irq_test(struct mthca_dev *dev)
{
	int err;

	mthca_cmd_use_events(dev, mthca_irq_poll_now);
	/* After the INTx line there is nothing left to try, so there firmware has its full time. */
	err = mthca_cmd_nop(dev, dev->eq_table->msix);
	if (err)
		return err;
	return mthca_irq_arrives(&dev->eq_table->eqs[MTHCA_EQ_COMMAND]) ? 0 : -ETIMEDOUT;
}

/* Sets up the @vectors that have just been allocated. If that fails, it frees them too. */
static int mthca_irq_try(struct mthca_dev *dev, bool msix, unsigned int vectors)
{
	int err = mthca_eqs_create(dev, msix, vectors);

	if (!err)
		err = mthca_irq_connect(dev, MTHCA_BASIC_EQS);
	if (!err)
		err = mthca_irq_test(dev);
	if (err)
		mthca_irq_cleanup(dev);
	return err;
}

static int mthca_irq_use_intx(struct mthca_dev *dev)
{
	int err = -ENODEV;

	if (mthca_failed(dev))
		return -EIO;
	if (dev->adapter.inta_pin < MTHCA_PINS)
		err = mthca_irq_alloc_vectors(dev, 1, 1, PCI_IRQ_INTX);
	if (err < 0) {
		mthca_err(dev, "The card has neither working MSI-X nor an INTx line; check msi_x and the platform's interrupt routing\n");
		return err;
	}

	err = mthca_irq_try(dev, false, 1);
	if (err == -ETIMEDOUT)
		mthca_err(dev, "No interrupt arrives on IRQ %u; check the platform's interrupt routing\n",
			  dev->pdev->irq);
	return err;
}

static unsigned int mthca_irq_wanted_vectors(struct mthca_dev *dev)
{
	const struct mthca_table *eqs = mthca_table(dev, MTHCA_TABLE_EQ);
	unsigned int comp_vectors = mthca_params.comp_vectors ?: num_online_cpus();

	return min(min(comp_vectors, eqs->count) + MTHCA_BASIC_EQS - 1, eqs->count - eqs->reserved);
}

/**
 * mthca_irq_init() - make the three basic EQs, with interrupts that are shown
 *	to work
 * @dev: the device
 *
 * From then on events bring the answers to commands.
 *
 * Return: 0 or a negative error.
 */
int mthca_irq_init(struct mthca_dev *dev)
{
	int vectors = -ENODEV, err;

	if (mthca_params.msi_x)
		vectors = mthca_irq_alloc_vectors(dev, MTHCA_BASIC_EQS,
						  mthca_irq_wanted_vectors(dev), PCI_IRQ_MSIX);
	if (vectors < 0)
		return mthca_irq_use_intx(dev);

	err = mthca_irq_try(dev, true, vectors);
	if (!err || mthca_failed(dev))
		return err;
	if (err == -ETIMEDOUT)
		mthca_warn(dev, "MSI-X vector %u delivers nothing; falling back to the INTx line\n",
			   MTHCA_EQ_COMMAND);
	else
		mthca_warn(dev, "MSI-X could not be set up (%pe); falling back to the INTx line\n",
			   ERR_PTR(err));
	return mthca_irq_use_intx(dev);
}

/**
 * mthca_irq_replay() - give the EQs the same kind and number of interrupts as
 *	before a reset
 * @dev: the device
 *
 * Return: 0, or a negative error after which the chip must be halted.
 */
int mthca_irq_replay(struct mthca_dev *dev)
{
	struct mthca_eq_table *table = dev->eq_table;
	int err;

	if (table->msix)
		err = mthca_irq_alloc_vectors(dev, table->count, table->capacity, PCI_IRQ_MSIX);
	else
		err = mthca_irq_alloc_vectors(dev, 1, 1, PCI_IRQ_INTX);
	if (err < 0)
		return err;

	err = mthca_eqs_replay(dev) ?: mthca_irq_connect(dev, table->count) ?: mthca_irq_test(dev);
	if (!err)
		mthca_irq_spread(dev);
	return err;
}

/**
 * mthca_irq_fall_back() - change from MSI-X to the INTx line, while there is no
 *	CQ
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_irq_fall_back(struct mthca_dev *dev)
{
	mthca_irq_cleanup(dev);
	return mthca_irq_use_intx(dev);
}

/**
 * mthca_irq_add_vector() - give the next allocated vector a completion EQ and a
 *	handler
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_irq_add_vector(struct mthca_dev *dev)
{
	unsigned int index = dev->eq_table->count;
	int err = mthca_eq_create(dev, index);

	if (err)
		return err;
	return mthca_irq_connect(dev, index + 1);
}

/**
 * mthca_irq_drop_vector() - stop using the vector that was added last
 * @dev: the device
 *
 * Its EQ stays in the chip until the others go, but no CQ will name it.
 */
void mthca_irq_drop_vector(struct mthca_dev *dev)
{
	struct mthca_eq_table *table = dev->eq_table;

	guard(mutex)(&table->lock);
	if (table->connected == table->count)
		mthca_irq_free_last(table);
	table->count--;
}
