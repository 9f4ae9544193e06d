// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Watching the chip, and halting it once it has failed.
 *
 * Whoever notices a failure calls mthca_fail(), which cuts the chip off from
 * the bus and wakes the watch. The watch makes sure that nobody touches the
 * chip any more, resets it, and only then lets callers go on to free memory
 * that the chip knew of. Recovery is the card's business.
 */

#include "cq.h"
#include "devlink.h"
#include "user.h"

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

	return type < ARRAY_SIZE(names) && names[type] ? names[type] :
							 "unknown error";
}

static void mthca_log_error_buffer(struct mthca_dev *dev)
{
	char prefix[64];

	snprintf(prefix, sizeof(prefix), MTHCA_NAME " %s: error buffer: ",
		 pci_name(dev->pdev));
	print_hex_dump(KERN_ERR, prefix, DUMP_PREFIX_OFFSET, 32, sizeof(u32),
		       dev->failure.words, dev->failure.word_count * sizeof(u32),
		       false);
}

static void mthca_read_error_buffer(struct mthca_dev *dev, u32 *words, u32 count)
{
	for (u32 i = 0; i < count; i++)
		words[i] = ioread32be(dev->regs + dev->fw.error_buffer +
				      i * sizeof(u32));
}

/* What the buffer holds before INIT_HCA and after CLOSE_HCA is not known. */
static void mthca_health_check(struct mthca_dev *dev)
{
	u32 *words = dev->failure.words;
	u32 count;

	/* Pairs with mthca_hca_open(). */
	if (!smp_load_acquire(&dev->hca_running))
		return;
	count = dev->fw.error_words;
	mthca_read_error_buffer(dev, words, count);
	if (!memchr_inv(words, 0, count * sizeof(u32)))
		return;

	/* The failure may have come after the first words, which name it. */
	mthca_read_error_buffer(dev, words, count);
	if (!READ_ONCE(dev->hca_running))
		return;
	if (!memchr_inv(words, 0xff, count * sizeof(u32))) {
		mthca_fail(dev, "The card has vanished from the bus");
		return;
	}
	dev->failure.word_count = count;
	mthca_fail(dev, "Catastrophic error detected: %s",
		   mthca_error_name(words[0]));
	mthca_log_error_buffer(dev);
}

static void mthca_halt(struct mthca_dev *dev)
{
	struct ib_event event = { .event = IB_EVENT_DEVICE_FATAL };
	bool recover = !READ_ONCE(mthca_params.catas_reset_disable);
	struct mthca_reset reset;

	mthca_dispatch(dev, &event);

	/* For a second after a reset, any access can bring the host down. */
	mthca_cmd_abort_all(dev);
	mthca_irq_disconnect(dev);
	mthca_user_revoke_doorbells(dev);
	synchronize_rcu_expedited();
	mthca_devlink_halted(dev);

	dev->reset_after_failure = recover &&
				   !mthca_reset_begin(dev->card, &reset);

	/* Pairs with mthca_poll_rest(): every CQE has been written by now. */
	smp_store_release(&dev->halted, true);
	complete_all(&dev->halt_done);
	mthca_flush_kick(dev);

	if (dev->reset_after_failure)
		mthca_reset_finish(dev->card, &reset);
	if (recover)
		queue_delayed_work(system_long_wq, &dev->card->recovery, 0);
	else
		mthca_err(dev, "No reset, as catas_reset_disable is set. Unbind and bind the card to use it again\n");
}

static void mthca_health_watch(struct work_struct *work)
{
	struct mthca_dev *dev = container_of(to_delayed_work(work),
					     struct mthca_dev, health);

	if (dev->halted)
		return;

	mthca_health_check(dev);
	if (mthca_failed(dev)) {
		mthca_halt(dev);
		return;
	}
	mthca_irq_rescue(dev, false);
	queue_delayed_work(dev->card->health_queue, &dev->health,
			   MTHCA_HEALTH_PERIOD);
}

/* Also sets up all that a halt touches, since one may come at any time. */
int mthca_health_up(struct mthca_dev *dev)
{
	mutex_init(&dev->cmd.posting);
	mutex_init(&dev->events.lock);
	mutex_init(&dev->context_lock);
	INIT_LIST_HEAD(&dev->contexts);
	init_completion(&dev->halt_done);
	mthca_flush_init(dev);
	INIT_WORK(&dev->events.repair, mthca_overflow_repair);
	INIT_DELAYED_WORK(&dev->health, mthca_health_watch);
	queue_delayed_work(dev->card->health_queue, &dev->health,
			   MTHCA_HEALTH_PERIOD);
	return 0;
}

void mthca_health_down(struct mthca_dev *dev)
{
	cancel_delayed_work_sync(&dev->health);
	cancel_work_sync(&dev->flusher);
	cancel_work_sync(&dev->events.repair);
}

/* Before a teardown: finds a failure now, rather than by a time-out. */
void mthca_health_settle(struct mthca_dev *dev)
{
	if (!mthca_failed(dev) && pci_channel_offline(dev->pdev))
		mthca_fail(dev, "The card is cut off from the bus");

	mod_delayed_work(dev->card->health_queue, &dev->health, 0);
	flush_delayed_work(&dev->health);
	if (!mthca_failed(dev))
		return;

	mthca_wait_halted(dev);
	flush_delayed_work(&dev->health);
	if (!dev->reset_after_failure && mthca_pci_reachable(dev->pdev))
		mthca_reset(dev->card);
}
