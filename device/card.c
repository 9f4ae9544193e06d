// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: device/ - the life of a card
 *
 * Two structures stand for a card. struct mthca_card lasts from probe to remove.
 * struct mthca_dev is the RDMA device, and normally lasts as long.
 *
 * This file decides when a card is started and stopped. stages.c has the steps of
 * both. Among the last steps, proof.c tries out what the stock driver never asks of
 * a card, and ibdev.c registers the device with ib_core.
 *
 * While the card runs, health.c watches it. When the chip has failed, that halts
 * and resets it. This file then has the stages replayed, which puts the kernel's
 * objects back into the chip. A suspend or a reset from outside is the same halt
 * and the same replay. As a last resort the device is abandoned, and replaced by a
 * new one. That costs consumers all they have, and must wait for them.
 *
 * The rest is for administrators: counters.c and restrack.c serve the rdma tool,
 * and devlink.c passes on the card's state, which report.c keeps.
 */

#include "base/fatal.h"
#include "base/params.h"
#include "datapath/sw_flush.h"
#include "device/card.h"
#include "device/health.h"
#include "device/report.h"
#include "device/stages.h"

/* The first attempt comes at once, and the others after 1, 2, 4 and 8 seconds. */
#define MTHCA_MAX_RETRIES	5
/* After so many have failed in a row, the remaining attempts are with a new device. */
#define MTHCA_MAX_REPLAYS	3

static bool mthca_card_runs(const struct mthca_card *card)
{
	return card->dev && !card->dev->abandoned && !mthca_failed(card->dev);
}

static void mthca_card_note_start(struct mthca_card *card, struct mthca_dev *dev, int err)
{
	mthca_report_start(dev, err);
	card->up = !err;
	card->up_since = jiffies;
}

static int mthca_card_new_device(struct mthca_card *card)
{
	struct mthca_dev *dev = ib_alloc_device(mthca_dev, ib);
	int err;

	if (!dev)
		return -ENOMEM;
	dev->card = card;
	dev->pdev = card->pdev;
	dev->regs = card->regs;
	dev->memfree = card->chip->memfree;
	dev->epoch = 1;
	dev->live_epoch = 1;
	init_rwsem(&dev->replay_lock);

	err = mthca_stages_up(dev);
	mthca_card_note_start(card, dev, err);
	if (err) {
		ib_dealloc_device(&dev->ib);
		return err;
	}

	/* A consumer that could not set itself up is never asked again, so a replay will not do. */
	if (mthca_failed(dev))
		mthca_abandon(dev);
	card->dev = dev;
	return 0;
}

static int mthca_card_replay(struct mthca_card *card)
{
	struct mthca_dev *dev = card->dev;
	int err = mthca_stages_replay(dev);

	mthca_card_note_start(card, dev, err);
	if (err == -ESTALE)
		mthca_warn(dev, "The card or its firmware is not the one from before the reset\n");
	if (err == -ESTALE || (err && ++card->failed_replays >= MTHCA_MAX_REPLAYS))
		mthca_abandon(dev);
	return err;
}

/* Makes one attempt, for a card that has a halted device or none. */
static int mthca_card_bring_back(struct mthca_card *card)
{
	bool had_failed = READ_ONCE(card->report->down), in_place = card->dev;
	int err = in_place ? mthca_card_replay(card) : mthca_card_new_device(card);

	lockdep_assert_held(&card->lock);
	if (err)
		return err;

	card->failed_replays = 0;
	if (had_failed)
		mthca_count(card->dev, MTHCA_COUNT_RECOVERIES);
	mthca_count(card->dev, in_place ? MTHCA_COUNT_REPLAYS : MTHCA_COUNT_NEW_DEVICES);
	mthca_info(card->dev, "The card is back in service, as %s device\n",
		   in_place ? "the same" : "a new");
	return 0;
}

/* If the card's device has been abandoned, this takes it from ib_core and frees it. */
static void mthca_card_remove_device(struct mthca_card *card)
{
	struct mthca_dev *dev;

	guard(mutex)(&card->removal_lock);
	mutex_lock(&card->lock);
	dev = card->dev && card->dev->abandoned ? card->dev : NULL;
	if (dev)
		mthca_health_settle(dev);
	mutex_unlock(&card->lock);
	if (!dev)
		return;

	if (mthca_failed(dev))
		mthca_info(dev, "Removing %s, which waits for the kernel's consumers to let go of it, and for the calls that processes are making on it\n",
			   dev->ib.name);
	mthca_stages_unregister(dev);

	guard(mutex)(&card->lock);
	mthca_stages_down(dev);
	ib_dealloc_device(&dev->ib);
	card->dev = NULL;
}

static unsigned long mthca_card_retry_delay(const struct mthca_card *card)
{
	return card->failures > 1 ? HZ << (card->failures - 2) : 0;
}

/*
 * A replay waits for nobody, so its queue can run when memory is short. Removing a
 * device may wait for disks, so its queue stands still during a suspend.
 */
static void mthca_card_schedule(struct mthca_card *card)
{
	if (!card->dev)
		mod_delayed_work(system_freezable_wq, &card->replacement,
				 mthca_card_retry_delay(card));
	else if (card->dev->abandoned)
		mod_delayed_work(system_freezable_wq, &card->replacement, 0);
	else
		mod_delayed_work(card->recovery_queue, &card->recovery,
				 mthca_card_retry_delay(card));
}

static void mthca_card_retry(struct mthca_card *card)
{
	if (++card->failures > MTHCA_MAX_RETRIES) {
		dev_err(&card->pdev->dev,
			"Failed %u times in a row, so the card stays down. To try again, write %s to unbind and then to bind in /sys/bus/pci/drivers/%s\n",
			card->failures, pci_name(card->pdev), MTHCA_NAME);
		card->state = MTHCA_CARD_GIVEN_UP;
		if (card->dev)
			mthca_abandon(card->dev);
	}
	mthca_card_schedule(card);
}

/* Each halt queues this. Its first run counts the failure, and the later ones replay. */
static void mthca_card_recover(struct work_struct *work)
{
	struct mthca_card *card = container_of(to_delayed_work(work), struct mthca_card, recovery);

	guard(mutex)(&card->lock);
	if (card->state != MTHCA_CARD_IN_SERVICE || !card->dev || !mthca_halted(card->dev))
		return;

	if (card->up) {
		card->up = false;
		if ((jiffies - card->up_since) / HZ >= READ_ONCE(mthca_params.recovery_window))
			card->failures = 0;
		mthca_card_retry(card);
	} else if (!card->dev->abandoned && mthca_card_bring_back(card)) {
		mthca_card_retry(card);
	}
}

/* The first run removes the abandoned device, and the later ones try to make a new one. */
static void mthca_card_replace(struct work_struct *work)
{
	struct mthca_card *card = container_of(to_delayed_work(work), struct mthca_card,
					       replacement);
	bool had_device = READ_ONCE(card->dev);

	mthca_card_remove_device(card);

	guard(mutex)(&card->lock);
	if (card->state != MTHCA_CARD_IN_SERVICE || card->dev)
		return;
	if (had_device)
		mthca_card_schedule(card);
	else if (mthca_card_bring_back(card))
		mthca_card_retry(card);
}

static void mthca_card_release(void *data)
{
	struct mthca_card *card = data;

	cancel_delayed_work_sync(&card->replacement);
	cancel_delayed_work_sync(&card->recovery);
	if (card->recovery_queue)
		destroy_workqueue(card->recovery_queue);
	if (card->work_queue)
		destroy_workqueue(card->work_queue);
	if (card->health_queue)
		destroy_workqueue(card->health_queue);
	kfree(card->report);
}

/**
 * mthca_card_init() - get a card ready to be started
 * @card: the card
 *
 * All of this is undone when the driver is unbound.
 *
 * Return: 0 or a negative error.
 */
int mthca_card_init(struct mthca_card *card)
{
	int err;

	mutex_init(&card->removal_lock);
	mutex_init(&card->lock);
	INIT_DELAYED_WORK(&card->recovery, mthca_card_recover);
	INIT_DELAYED_WORK(&card->replacement, mthca_card_replace);
	err = devm_add_action(&card->pdev->dev, mthca_card_release, card);
	if (err)
		return err;

	/* Storage runs over this card, so reclaim may be waiting for any of these queues. */
	card->recovery_queue = alloc_ordered_workqueue("mthca_recovery", WQ_MEM_RECLAIM);
	card->health_queue = alloc_ordered_workqueue("mthca_health", WQ_MEM_RECLAIM);
	card->work_queue = alloc_workqueue("mthca", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	card->report = mthca_report_alloc();
	if (!card->recovery_queue || !card->health_queue || !card->work_queue || !card->report)
		return -ENOMEM;
	return 0;
}

/**
 * mthca_card_start() - start a card for the first time
 * @card: the card
 *
 * If that fails, it is not tried again.
 *
 * Return: 0 or a negative error.
 */
int mthca_card_start(struct mthca_card *card)
{
	int err;

	guard(mutex)(&card->lock);
	err = mthca_card_new_device(card);
	if (!err)
		card->state = MTHCA_CARD_IN_SERVICE;
	return err;
}

static void mthca_card_halt_chip(struct mthca_card *card, const char *failure)
{
	lockdep_assert_held(&card->lock);
	card->up = false;
	card->failures = 0;
	card->failed_replays = 0;
	if (!card->dev)
		return;

	if (failure) {
		mthca_fail(card->dev, "%s", failure);
	} else {
		/* A chip that works is not reset in the middle of a command: rule CMD-10. */
		down_write(&card->dev->replay_lock);
		mthca_retire_chip(card->dev);
		up_write(&card->dev->replay_lock);
	}
	mthca_health_settle(card->dev);
}

/* For a card that is halted or has no device. An administrator waits for the outcome. */
static int mthca_card_try_now(struct mthca_card *card)
{
	int err = mthca_card_bring_back(card);

	if (!err)
		card->state = MTHCA_CARD_IN_SERVICE;
	else if (card->state == MTHCA_CARD_IN_SERVICE)
		mthca_card_retry(card);
	return err;
}

/**
 * mthca_card_restart() - make one attempt to bring a failed card back
 * @card: the card
 *
 * This waits for the removal of a device that has been abandoned.
 *
 * Return: 0 if the card runs, -EAGAIN if the PCI core has stopped it, or
 * another negative error.
 */
int mthca_card_restart(struct mthca_card *card)
{
	mthca_card_remove_device(card);

	guard(mutex)(&card->lock);
	if (card->state == MTHCA_CARD_STOPPED)
		return -EAGAIN;
	if (mthca_card_runs(card))
		return 0;

	mthca_card_halt_chip(card, NULL);
	if (!card->dev || !card->dev->abandoned)
		return mthca_card_try_now(card);
	mthca_card_schedule(card);
	return -EBUSY;
}

/**
 * mthca_card_reload() - reset a card, whether or not it works, and bring it back
 * @card: the card
 *
 * The caller holds the PCI device's lock, which a shutdown needs. So if the
 * RDMA device must be replaced, this does not wait for that.
 *
 * Return: as for mthca_card_restart().
 */
int mthca_card_reload(struct mthca_card *card)
{
	guard(mutex)(&card->lock);
	if (card->state == MTHCA_CARD_STOPPED)
		return -EAGAIN;

	card->state = MTHCA_CARD_IN_SERVICE;
	mthca_card_halt_chip(card, NULL);
	if (!card->dev || !card->dev->abandoned)
		return mthca_card_try_now(card);
	mthca_card_schedule(card);
	return 0;
}

/**
 * mthca_card_halt() - stop the chip until mthca_card_resume(), and keep its
 *	device
 * @card: the card
 * @failure: NULL, or what has gone wrong
 *
 * This waits for no consumer and no process.
 *
 * Return: whether the chip has been reset.
 */
bool mthca_card_halt(struct mthca_card *card, const char *failure)
{
	guard(mutex)(&card->lock);
	card->state = MTHCA_CARD_STOPPED;
	mthca_card_halt_chip(card, failure);
	return card->dev && card->dev->fatal->chip_was_reset;
}

/**
 * mthca_card_forget_reset() - note that the platform has had a halted card, so
 *	that the chip must be reset again
 * @card: the card
 */
void mthca_card_forget_reset(struct mthca_card *card)
{
	guard(mutex)(&card->lock);
	if (card->dev)
		card->dev->fatal->chip_was_reset = false;
}

/**
 * mthca_card_resume() - bring a halted card back, and keep trying if that fails
 * @card: the card
 */
void mthca_card_resume(struct mthca_card *card)
{
	guard(mutex)(&card->lock);
	card->state = MTHCA_CARD_IN_SERVICE;
	if (mthca_card_runs(card))
		return;
	if (!card->dev || card->dev->abandoned)
		mthca_card_schedule(card);
	else if (!mthca_halted(card->dev) || mthca_card_bring_back(card))
		mthca_card_retry(card);
}

/**
 * mthca_card_give_up() - have the device of a halted card removed, without
 *	waiting for that
 * @card: the card
 */
void mthca_card_give_up(struct mthca_card *card)
{
	guard(mutex)(&card->lock);
	if (card->dev)
		mthca_abandon(card->dev);
	mthca_card_schedule(card);
}

/**
 * mthca_card_stop() - remove a card's RDMA device, and stop the chip in order
 * @card: the card
 */
void mthca_card_stop(struct mthca_card *card)
{
	mutex_lock(&card->lock);
	card->state = MTHCA_CARD_STOPPED;
	if (card->dev)
		mthca_abandon(card->dev);
	mutex_unlock(&card->lock);

	mthca_card_remove_device(card);
}
