/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What is known of a card's state, for devlink to pass on. */

#ifndef MTHCA_DEVICE_REPORT_H
#define MTHCA_DEVICE_REPORT_H

#include "base/fatal.h"

/**
 * struct mthca_report - a card's state and its last failure
 * @lock: guards the rest
 * @listener: is queued after each change, if it is set
 * @firmware: its version
 * @board_id: from the card's flash
 * @failure: the last one
 * @down: the card is not running
 * @unreported: @listener has not yet passed @failure on
 */
struct mthca_report {
	struct mutex lock; /* see above */
	struct work_struct *listener;
	char firmware[IB_FW_VERSION_NAME_MAX];
	char board_id[MTHCA_BOARD_ID_SIZE];
	struct mthca_failure failure;
	bool down;
	bool unreported;
};

struct mthca_report *mthca_report_alloc(void);
void mthca_report_start(struct mthca_dev *dev, int error);
void mthca_report_failure(struct mthca_dev *dev);

#endif
