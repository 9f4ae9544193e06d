// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The health watch. Twice a second it reads the chip's error buffer, and looks for
 * events whose interrupt was lost and for commands that nobody else is timing.
 *
 * Whoever notices a failure calls mthca_fail(), which cuts the chip off from the
 * bus and wakes the watch. The watch then halts the chip: it makes sure that nobody
 * touches the chip any more, and resets it. Only after that may callers free memory
 * that the chip knew of. card.c does the rest of the recovery.
 */

#include "base/cmd_channel.h"
#include "base/fatal.h"
#include "base/params.h"
#include "base/pci.h"
#include "base/reset.h"
#include "cq.h"
#include "datapath/sw_flush.h"
#include "device/health.h"
#include "device/report.h"
#include "event/irq.h"
#include "verbs/ucontext.h"

#define MTHCA_HEALTH_PERIOD	(HZ / 2)

static const char *mthca_error_name(u32 first_word)
{
	static const char * const names[] = {
		[0] = "internal error",
		[3] = "uplink bus error",
		[4] = "DDR data error",
		[5] = "internal parity error",
	};
	u32 type = FIELD_GET(MTHCA_ERROR_TYPE, first_word);

	return type < ARRAY_SIZE(names) && names[type] ? names[type] : "unknown error";
}

static void mthca_log_error_buffer(struct mthca_dev *dev, const struct mthca_failure *failure)
{
	char prefix[64];

	snprintf(prefix, sizeof(prefix), MTHCA_NAME " %s: error buffer: ", pci_name(dev->pdev));
	print_hex_dump(KERN_ERR, prefix, DUMP_PREFIX_OFFSET, 32, sizeof(u32), failure->words,
		       failure->word_count * sizeof(u32), false);
}

static void mthca_read_error_buffer(struct mthca_dev *dev, u32 *words)
{
	for (u32 i = 0; i < dev->fw.error_words; i++)
		words[i] = ioread32be(dev->regs + dev->fw.error_buffer + i * sizeof(u32));
}

/* Nobody knows what the buffer holds before INIT_HCA and after CLOSE_HCA. */
static void mthca_health_check(struct mthca_dev *dev)
{
	struct mthca_failure *failure = &dev->fatal->failure;
	size_t size;

	/* Pairs with mthca_hca_open(). */
	if (!smp_load_acquire(&dev->hca_running))
		return;
	size = dev->fw.error_words * sizeof(u32);
	mthca_read_error_buffer(dev, failure->words);
	if (!memchr_inv(failure->words, 0, size))
		return;

	/* The chip may have failed after we had read the first word, which names the cause. */
	mthca_read_error_buffer(dev, failure->words);
	if (!READ_ONCE(dev->hca_running))
		return;
	if (!memchr_inv(failure->words, 0xff, size)) {
		mthca_fail(dev, "The card has vanished from the bus");
		return;
	}

	failure->word_count = dev->fw.error_words;
	mthca_fail(dev, "Catastrophic error detected: %s", mthca_error_name(failure->words[0]));
	mthca_log_error_buffer(dev, failure);
}

/* The first event is for processes, whose contexts end. To the kernel this is a link flap. */
static void mthca_announce_halt(struct mthca_dev *dev)
{
	struct ib_event event = { .event = IB_EVENT_DEVICE_FATAL };

	mthca_dispatch_event(dev, &event);
	event.event = IB_EVENT_PORT_ERR;
	for (u32 port_num = 1; port_num <= dev->limits.ports; port_num++) {
		event.element.port_num = port_num;
		mthca_dispatch_event(dev, &event);
	}
}

static void mthca_halt(struct mthca_dev *dev)
{
	struct mthca_fatal *fatal = dev->fatal;
	struct mthca_reset reset;
	bool failed, recover;

	/* We may have seen the state change before mthca_fail() has got this far. */
	WRITE_ONCE(dev->live_epoch, 0);
	mthca_announce_halt(dev);

	/*
	 * For a second after a reset, any access to the chip can bring the host down.
	 * So we first end all four ways to it: commands, interrupt handlers, the
	 * doorbells of processes, and the kernel's posts, polls and arms.
	 */
	mthca_cmd_abort_all(dev);
	mthca_irq_disconnect(dev);
	mthca_revoke_user_doorbells(dev);
	synchronize_rcu_expedited();

	failed = *fatal->failure.cause;
	if (failed)
		mthca_report_failure(dev);
	recover = !failed || !READ_ONCE(mthca_params.catas_reset_disable);
	if (!recover || !READ_ONCE(mthca_params.recover_in_place))
		WRITE_ONCE(dev->abandoned, true);
	WRITE_ONCE(dev->hca_running, false);
	/* A card that the platform has cut off gets its reset from there. */
	fatal->chip_was_reset = recover && !pci_channel_offline(dev->pdev) &&
				!mthca_reset_begin(dev->card, &reset);

	/* Consumers need not wait for the quiet second, and the recovery gets ready in it. */
	mthca_set_halted(dev);
	mthca_raise_lost_flags(dev);
	mthca_sw_flush_wake_all(dev);
	mthca_wake_user_cqs(dev);
	if (recover)
		queue_delayed_work(dev->card->recovery_queue, &dev->card->recovery, 0);
	else
		mthca_err(dev, "No reset, as catas_reset_disable is set. Unbind and bind the card to use it again\n");

	if (fatal->chip_was_reset && mthca_reset_finish(dev->card, &reset))
		fatal->chip_was_reset = false;
}

static void mthca_health_watch(struct work_struct *work)
{
	struct mthca_fatal *fatal = container_of(to_delayed_work(work), struct mthca_fatal, watch);
	struct mthca_dev *dev = fatal->dev;

	if (mthca_halted(dev))
		return;

	mthca_health_check(dev);
	if (!mthca_failed(dev))
		mthca_cmd_check_overdue(dev);
	if (mthca_failed(dev)) {
		mthca_halt(dev);
		return;
	}
	mthca_irq_poll_stuck(dev);
	queue_delayed_work(dev->card->health_queue, &fatal->watch, MTHCA_HEALTH_PERIOD);
}

/**
 * mthca_health_start() - start the watch, which mthca_fatal_cleanup() stops
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_health_start(struct mthca_dev *dev)
{
	int err = mthca_fatal_init(dev, mthca_health_watch);

	if (!err)
		queue_delayed_work(dev->card->health_queue, &dev->fatal->watch,
				   MTHCA_HEALTH_PERIOD);
	return err;
}

/**
 * mthca_health_restart() - begin a halted chip's next epoch, and watch it
 * @dev: the device
 *
 * Context: replay_lock is held for writing, and the reset has ended.
 */
void mthca_health_restart(struct mthca_dev *dev)
{
	dev->fatal->chip_was_reset = false;
	mthca_set_running(dev);
	queue_delayed_work(dev->card->health_queue, &dev->fatal->watch, MTHCA_HEALTH_PERIOD);
}

/**
 * mthca_health_settle() - see that the chip either works, or has been reset
 * @dev: the device
 *
 * This finds a failure at once, which a teardown would otherwise find only when
 * a command times out.
 */
void mthca_health_settle(struct mthca_dev *dev)
{
	struct mthca_fatal *fatal = dev->fatal;

	if (!mthca_failed(dev) && pci_channel_offline(dev->pdev))
		mthca_fail(dev, "The card is cut off from the bus");
	mthca_wake_watch(dev);
	flush_delayed_work(&fatal->watch);
	if (!mthca_failed(dev))
		return;

	mthca_wait_halted(dev);
	flush_delayed_work(&fatal->watch);
	if (!fatal->chip_was_reset && mthca_pci_reachable(dev->pdev))
		fatal->chip_was_reset = !mthca_reset(dev->card);
}
