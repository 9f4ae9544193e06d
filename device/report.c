// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A record of the card's state, which outlives its devices. Recovery only writes to
 * it, and devlink.c reads it later. So recovery never waits for devlink.
 */

#include "device/report.h"

static void mthca_report_set_down(struct mthca_report *report, bool down)
{
	lockdep_assert_held(&report->lock);
	WRITE_ONCE(report->down, down);
	report->unreported |= down;
	if (report->listener)
		queue_work(system_long_wq, report->listener);
}

/**
 * mthca_report_start() - note how an attempt to start the card has ended
 * @dev: the device
 * @error: 0, or why it has failed
 */
void mthca_report_start(struct mthca_dev *dev, int error)
{
	struct mthca_report *report = dev->card->report;

	guard(mutex)(&report->lock);
	if (error && !report->down) {
		report->failure.word_count = 0;
		snprintf(report->failure.cause, sizeof(report->failure.cause),
			 "Bring-up failed: %pe", ERR_PTR(error));
		mthca_report_set_down(report, true);
	} else if (!error && !mthca_failed(dev)) {
		mthca_version_text(dev->fw.version, report->firmware);
		strscpy(report->board_id, dev->adapter.board_id, sizeof(report->board_id));
		mthca_report_set_down(report, false);
	}
}

/**
 * mthca_report_failure() - note that the chip has failed, once the cause has
 *	been written down
 * @dev: the device
 */
void mthca_report_failure(struct mthca_dev *dev)
{
	struct mthca_report *report = dev->card->report;

	guard(mutex)(&report->lock);
	report->failure = dev->fatal->failure;
	mthca_report_set_down(report, true);
}

/**
 * mthca_report_alloc() - make an empty record
 *
 * Return: the record, for kfree(); or NULL.
 */
struct mthca_report *mthca_report_alloc(void)
{
	struct mthca_report *report = kzalloc(sizeof(*report), GFP_KERNEL);

	if (report)
		mutex_init(&report->lock);
	return report;
}
