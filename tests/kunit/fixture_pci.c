// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Binding the whole driver as the PCI core would, and letting its recovery run. */

#include "base/fatal.h"
#include "device/report.h"
#include "driver.h"
#include "fixture.h"

/* A card in its slot, with the module's own default for failures */
int fixture_plug_for_probe(struct kunit *test)
{
	int err = fixture_plug(test);

	if (err)
		return err;
	fixture_unbind();
	mthca_params.catas_reset_disable = 0;
	mthca_params.recovery_window = 30;
	return 0;
}

/* The PCI core's part too, which releases all if the probe fails */
int fixture_probe(void)
{
	const struct pci_device_id *id = driver_pci->id_table;
	int err;

	while (id->device != fake->pdev.device)
		id++;
	memset(&fake->card, 0, sizeof(fake->card));
	err = driver_pci->probe(&fake->pdev, id);
	if (err)
		fixture_unbind();
	return err;
}

int fixture_plug_and_probe(struct kunit *test)
{
	int err = fixture_plug_for_probe(test) ?: fixture_probe();

	if (err)
		return err;
	fixture_run_due_work();
	fixture_forget();
	return 0;
}

/* A step of a recovery queues the next, or another run of itself. */
void fixture_run_due_work(void)
{
	struct mthca_card *card = &fake->card;

	do {
		flush_workqueue(card->health_queue);
		flush_work(&card->recovery.work);
		flush_work(&card->replacement.work);
	} while ((work_pending(&card->recovery.work) && !timer_pending(&card->recovery.timer)) ||
		 (work_pending(&card->replacement.work) && !timer_pending(&card->replacement.timer)) ||
		 (work_busy(&card->recovery.work) | work_busy(&card->replacement.work)) &
		 WORK_BUSY_RUNNING);
	flush_work(card->report->listener);
}

/* Skips the pause before the next attempt. Returns how many seconds that was, or 0 if none. */
unsigned int fixture_skip_pause(void)
{
	unsigned int seconds = fake->pause / HZ;

	fake->pause = 0;
	flush_delayed_work(fake->paused ?: &fake->card.recovery);
	fixture_run_due_work();
	return seconds;
}

void fixture_fail(void)
{
	mthca_fail(the_dev(), "A test wants it so");
	fixture_run_due_work();
}
