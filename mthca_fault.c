// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reporting trouble, from any layer and any context. */

#include "dev.h"

/**
 * mthca_fail() - declare the chip failed
 * @dev: the device
 * @format: the cause, without a newline; only the first one is logged
 *
 * Stops the chip's DMA and wakes the health watch, which does the rest.
 */
void mthca_fail(struct mthca_dev *dev, const char *format, ...)
{
	va_list args;

	/* Configuration space, too, is out of bounds once the reset begins. */
	guard(rcu)();
	if (atomic_xchg(&dev->failure_reported, true))
		return;

	WRITE_ONCE(dev->failed, true);
	mthca_pci_silence(dev->pdev);
	mthca_count(dev, MTHCA_COUNT_FAILURES);

	va_start(args, format);
	vsnprintf(dev->failure.cause, sizeof(dev->failure.cause), format, args);
	va_end(args);
	mthca_err(dev, "%s\n", dev->failure.cause);

	mod_delayed_work(dev->card->health_queue, &dev->health, 0);
}

/* The halt waits for no consumer and no firmware, so this is short. */
void mthca_wait_halted(struct mthca_dev *dev)
{
	wait_for_completion(&dev->halt_done);
}

int mthca_refuse(struct mthca_dev *dev, int error, const char *format, ...)
{
	struct va_format cause = { .fmt = format };
	va_list args;

	if (READ_ONCE(mthca_params.debug_level) <= 0)
		return error;

	va_start(args, format);
	cause.va = &args;
	dev_info_ratelimited(&dev->pdev->dev, "Refused with %pe: %pV\n",
			     ERR_PTR(error), &cause);
	va_end(args);
	return error;
}
