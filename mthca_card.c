// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Starting, stopping and recovering a card. Each start makes a new RDMA
 * device, so nothing of a failed one can outlive its teardown.
 */

#include "devlink.h"

/* The first retry comes at once, the others after 1, 2, 4 and 8 seconds. */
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
	mthca_devlink_started(dev, err);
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
	mthca_health_settle(dev);
	mthca_stages_down(dev);
	ib_dealloc_device(&dev->ib);
	card->dev = NULL;
}

static void mthca_card_retry(struct mthca_card *card)
{
	unsigned int failures = card->failures++;

	if (failures >= MTHCA_MAX_RETRIES) {
		dev_err(&card->pdev->dev,
			"Failed %u times in a row, so the card stays down. To try again, write %s to unbind and then to bind in /sys/bus/pci/drivers/%s\n",
			card->failures, pci_name(card->pdev), MTHCA_NAME);
		card->wanted = false;
		return;
	}
	mod_delayed_work(system_long_wq, &card->recovery,
			 failures ? HZ << (failures - 1) : 0);
}

static void mthca_card_recovered(struct mthca_card *card)
{
	mthca_count(card->dev, MTHCA_COUNT_RECOVERIES);
	dev_info(&card->pdev->dev, "The card is back in service\n");
}

static void mthca_card_recover(struct work_struct *work)
{
	struct mthca_card *card = container_of(to_delayed_work(work),
					       struct mthca_card, recovery);
	unsigned long uptime;

	guard(mutex)(&card->lock);
	if (!card->wanted || (card->dev && !mthca_failed(card->dev)))
		return;

	if (card->dev) {
		uptime = (jiffies - card->up_since) / HZ;
		if (uptime >= READ_ONCE(mthca_params.recovery_window))
			card->failures = 0;
		mthca_card_down(card);
		mthca_card_retry(card);
	} else if (mthca_card_up(card)) {
		mthca_card_retry(card);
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
}

int mthca_card_init(struct mthca_card *card)
{
	int err;

	mutex_init(&card->lock);
	INIT_DELAYED_WORK(&card->recovery, mthca_card_recover);
	err = devm_add_action(&card->pdev->dev, mthca_card_release, card);
	if (err)
		return err;

	/* Storage runs over this card, so reclaim may wait for either queue. */
	card->health_queue = alloc_ordered_workqueue("mthca_health",
						     WQ_MEM_RECLAIM);
	card->work_queue = alloc_workqueue("mthca", WQ_MEM_RECLAIM | WQ_UNBOUND,
					   0);
	return card->health_queue && card->work_queue ? 0 : -ENOMEM;
}

int mthca_card_start(struct mthca_card *card)
{
	int err;

	guard(mutex)(&card->lock);
	err = mthca_card_up(card);
	card->wanted = !err;
	return err;
}

/* One attempt at recovery, on request. -EAGAIN if the PCI core has stopped the card. */
int mthca_card_restart(struct mthca_card *card)
{
	int err;

	guard(mutex)(&card->lock);
	if (!card->wanted && card->failures <= MTHCA_MAX_RETRIES)
		return -EAGAIN;
	if (card->dev && !mthca_failed(card->dev))
		return 0;

	mthca_card_down(card);
	err = mthca_card_up(card);
	if (err)
		return err;
	card->wanted = true;
	card->failures = 0;
	mthca_card_recovered(card);
	return 0;
}

/* Starts the card for a caller who cannot pass an error on. */
void mthca_card_resume(struct mthca_card *card)
{
	guard(mutex)(&card->lock);
	card->wanted = true;
	card->failures = 0;
	if (!card->dev && mthca_card_up(card))
		mthca_card_retry(card);
}

/* With a @failure, the chip is not asked to take part in the teardown. */
void mthca_card_stop(struct mthca_card *card, const char *failure)
{
	guard(mutex)(&card->lock);
	card->wanted = false;
	card->failures = 0;
	if (card->dev && failure)
		mthca_fail(card->dev, "%s", failure);
	mthca_card_down(card);
}
