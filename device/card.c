// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: device/ - the life of a card
 *
 * Two structures stand for a card. struct mthca_card lasts from probe to remove.
 * struct mthca_dev is the RDMA device, and is made anew each time that the card is
 * started. So nothing that belonged to a failed chip outlives its teardown.
 *
 * This file decides when a card is started and stopped. stages.c has the steps of
 * both. Among the last steps, proof.c tries out what the stock driver never asks of
 * a card, and ibdev.c registers the device with ib_core.
 *
 * While the card runs, health.c watches it. When the chip has failed, that halts
 * and resets it, and then this file tears the old device down and starts a new one.
 *
 * The rest is for administrators: counters.c and restrack.c serve the rdma tool,
 * and devlink.c passes on the card's state, which report.c keeps.
 */

#include "base/fatal.h"
#include "base/params.h"
#include "device/card.h"
#include "device/health.h"
#include "device/report.h"
#include "device/stages.h"

/* The first retry comes at once, and the others after 1, 2, 4 and 8 seconds. */
#define MTHCA_MAX_RETRIES	5

static int mthca_card_up(struct mthca_card *card)
{
	struct mthca_dev *dev = ib_alloc_device(mthca_dev, ib);
	int err;

	if (!dev)
		return -ENOMEM;
	dev->card = card;
	dev->pdev = card->pdev;
	dev->regs = card->regs;
	dev->memfree = card->chip->memfree;

	err = mthca_stages_up(dev);
	mthca_report_start(dev, err);
	if (err) {
		ib_dealloc_device(&dev->ib);
		return err;
	}
	card->dev = dev;
	card->up_since = jiffies;
	return 0;
}

static void mthca_card_down(struct mthca_card *card)
{
	struct mthca_dev *dev = card->dev;

	if (!dev)
		return;
	mthca_health_prepare_teardown(dev);
	mthca_stages_down(dev);
	ib_dealloc_device(&dev->ib);
	card->dev = NULL;
}

static bool mthca_card_runs(const struct mthca_card *card)
{
	return card->dev && !mthca_failed(card->dev);
}

static void mthca_card_retry_later(struct mthca_card *card)
{
	unsigned int failures = card->failures++;

	if (failures >= MTHCA_MAX_RETRIES) {
		dev_err(&card->pdev->dev,
			"Failed %u times in a row, so the card stays down. To try again, write %s to unbind and then to bind in /sys/bus/pci/drivers/%s\n",
			card->failures, pci_name(card->pdev), MTHCA_NAME);
		card->state = MTHCA_CARD_GIVEN_UP;
		return;
	}
	mod_delayed_work(system_long_wq, &card->recovery, failures ? HZ << (failures - 1) : 0);
}

static void mthca_card_recovered(struct mthca_card *card)
{
	mthca_count(card->dev, MTHCA_COUNT_RECOVERIES);
	dev_info(&card->pdev->dev, "The card is back in service\n");
}

/* The first run after a failure removes the old device. The later ones try to start a new one. */
static void mthca_card_recover(struct work_struct *work)
{
	struct mthca_card *card = container_of(to_delayed_work(work), struct mthca_card, recovery);

	guard(mutex)(&card->lock);
	if (card->state != MTHCA_CARD_IN_SERVICE || mthca_card_runs(card))
		return;

	if (card->dev) {
		if ((jiffies - card->up_since) / HZ >= READ_ONCE(mthca_params.recovery_window))
			card->failures = 0;
		mthca_card_down(card);
		mthca_card_retry_later(card);
	} else if (mthca_card_up(card)) {
		mthca_card_retry_later(card);
	} else {
		mthca_card_recovered(card);
	}
}

static void mthca_card_release(void *data)
{
	struct mthca_card *card = data;

	cancel_delayed_work_sync(&card->recovery);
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

	mutex_init(&card->lock);
	INIT_DELAYED_WORK(&card->recovery, mthca_card_recover);
	err = devm_add_action(&card->pdev->dev, mthca_card_release, card);
	if (err)
		return err;

	/* Storage runs over this card, so reclaim may be waiting for either queue. */
	card->health_queue = alloc_ordered_workqueue("mthca_health", WQ_MEM_RECLAIM);
	card->work_queue = alloc_workqueue("mthca", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	card->report = mthca_report_alloc();
	return card->health_queue && card->work_queue && card->report ? 0 : -ENOMEM;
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
	err = mthca_card_up(card);
	if (!err)
		card->state = MTHCA_CARD_IN_SERVICE;
	return err;
}

/**
 * mthca_card_restart() - make one attempt at recovery, because an administrator
 *	asks for it
 * @card: the card
 *
 * Return: 0 if the card runs, -EAGAIN if the PCI core has stopped it, or
 * another negative error.
 */
int mthca_card_restart(struct mthca_card *card)
{
	int err;

	guard(mutex)(&card->lock);
	if (card->state == MTHCA_CARD_STOPPED)
		return -EAGAIN;
	if (mthca_card_runs(card))
		return 0;

	mthca_card_down(card);
	err = mthca_card_up(card);
	if (err)
		return err;
	card->state = MTHCA_CARD_IN_SERVICE;
	card->failures = 0;
	mthca_card_recovered(card);
	return 0;
}

/**
 * mthca_card_resume() - start a card that was stopped, and keep trying if that
 *	fails
 * @card: the card
 */
void mthca_card_resume(struct mthca_card *card)
{
	guard(mutex)(&card->lock);
	card->state = MTHCA_CARD_IN_SERVICE;
	card->failures = 0;
	if (!card->dev && mthca_card_up(card))
		mthca_card_retry_later(card);
}

/**
 * mthca_card_stop() - remove a card's RDMA device, and stop the chip
 * @card: the card
 * @failure: NULL, or why the chip cannot take part in that
 */
void mthca_card_stop(struct mthca_card *card, const char *failure)
{
	guard(mutex)(&card->lock);
	card->state = MTHCA_CARD_STOPPED;
	card->failures = 0;
	if (card->dev && failure)
		mthca_fail(card->dev, "%s", failure);
	mthca_card_down(card);
}
