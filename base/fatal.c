// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: base/ - what every other layer stands on
 *
 * Nothing in this folder knows of queues, keys or verbs.
 *
 * cmd_channel.c carries commands to firmware and brings the answers back.
 * fatal.c lets any layer, in any context, declare that the chip has failed, and
 * epoch.h lets it tell which objects the chip has known since its last reset.
 * reset.c resets the chip, and pci.c claims its BARs. params.c has the module's
 * parameters, and trace.c its tracepoints.
 *
 * A lower layer never calls a higher one. Where it must be heard above, it is
 * given a callback or a work item: so mthca_fail() only wakes the health watch
 * of device/health.c, which halts the chip and starts the recovery.
 */

#include "base/fatal.h"
#include "base/params.h"
#include "base/pci.h"

/**
 * mthca_fatal_init() - get ready for a failure
 * @dev: the device
 * @watch: runs on the card's health queue whenever it is woken
 *
 * Return: 0 or a negative error.
 */
int mthca_fatal_init(struct mthca_dev *dev, work_func_t watch)
{
	struct mthca_fatal *fatal = kzalloc(sizeof(*fatal), GFP_KERNEL);

	if (!fatal)
		return -ENOMEM;
	fatal->dev = dev;
	INIT_DELAYED_WORK(&fatal->watch, watch);
	init_completion(&fatal->halted);
	dev->fatal = fatal;
	return 0;
}

/**
 * mthca_fatal_cleanup() - stop the watch, once nothing can fail any more
 * @dev: the device
 */
void mthca_fatal_cleanup(struct mthca_dev *dev)
{
	cancel_delayed_work_sync(&dev->fatal->watch);
	kfree(dev->fatal);
}

/**
 * mthca_wake_watch() - have the health watch look at the chip now
 * @dev: the device
 */
void mthca_wake_watch(struct mthca_dev *dev)
{
	mod_delayed_work(dev->card->health_queue, &dev->fatal->watch, 0);
}

/* Returns false if somebody else came first. The caller is in an RCU read-side section. */
static bool mthca_set_failed(struct mthca_dev *dev)
{
	if (cmpxchg(&dev->state, MTHCA_RUNNING, MTHCA_FAILED) != MTHCA_RUNNING)
		return false;
	WRITE_ONCE(dev->live_epoch, 0);
	mthca_pci_silence(dev->pdev);
	return true;
}

/**
 * mthca_fail() - declare the chip failed
 * @dev: the device
 * @format: the cause, as for printk() but without a newline
 * @...: its arguments
 *
 * Stops the chip's DMA and wakes the health watch, which does the rest. Only
 * the first cause is logged.
 *
 * Context: any.
 */
void mthca_fail(struct mthca_dev *dev, const char *format, ...)
{
	struct mthca_failure *failure = &dev->fatal->failure;
	va_list args;

	/* Makes the reset wait for our access to configuration space. */
	guard(rcu)();
	if (!mthca_set_failed(dev))
		return;
	mthca_count(dev, MTHCA_COUNT_FAILURES);

	va_start(args, format);
	vsnprintf(failure->cause, sizeof(failure->cause), format, args);
	va_end(args);
	mthca_err(dev, "%s\n", failure->cause);
	mthca_wake_watch(dev);
}

/**
 * mthca_retire_chip() - have a chip that works halted as if it had failed
 * @dev: the device
 *
 * This is for a suspend, a shutdown and the like. Taking the objects out of the
 * chip in order would mean waiting for their owners.
 */
void mthca_retire_chip(struct mthca_dev *dev)
{
	guard(rcu)();
	if (mthca_set_failed(dev))
		mthca_wake_watch(dev);
}

/**
 * mthca_set_running() - begin the next epoch of a halted chip
 * @dev: the device
 *
 * Context: replay_lock is held for writing, and the watch does not run.
 */
void mthca_set_running(struct mthca_dev *dev)
{
	lockdep_assert_held_write(&dev->replay_lock);
	dev->fatal->failure = (struct mthca_failure){};
	reinit_completion(&dev->fatal->halted);
	WRITE_ONCE(dev->live_epoch, ++dev->epoch);
	/* Pairs with mthca_set_failed(), which undoes the above. */
	smp_store_release(&dev->state, MTHCA_RUNNING);
}

/**
 * mthca_set_halted() - announce that the failed chip can no longer reach memory
 * @dev: the device
 */
void mthca_set_halted(struct mthca_dev *dev)
{
	/* Pairs with mthca_dead_epoch(). */
	smp_store_release(&dev->dead_epoch, dev->epoch);
	WRITE_ONCE(dev->state, MTHCA_HALTED);
	complete_all(&dev->fatal->halted);
}

/**
 * mthca_wait_halted() - wait until a failed chip can no longer reach memory
 * @dev: the device
 *
 * This is short: a halt waits neither for consumers nor for firmware. The
 * quiet second of the reset is still running on return.
 */
void mthca_wait_halted(struct mthca_dev *dev)
{
	wait_for_completion(&dev->fatal->halted);
}

/**
 * mthca_refuse() - log why a request is refused, if debug_level asks for that
 * @dev: the device
 * @error: the negative error that the caller will get
 * @format: the cause, as for printk() but without a newline
 * @...: its arguments
 *
 * Return: @error.
 */
int mthca_refuse(struct mthca_dev *dev, int error, const char *format, ...)
{
	struct va_format cause = { .fmt = format };
	va_list args;

	if (READ_ONCE(mthca_params.debug_level) <= 0)
		return error;

	va_start(args, format);
	cause.va = &args;
	dev_info_ratelimited(&dev->pdev->dev, "Refused with %pe: %pV\n", ERR_PTR(error), &cause);
	va_end(args);
	return error;
}
