/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Repairing an EQ that has overflowed. */

#ifndef MTHCA_EVENT_OVERFLOW_H
#define MTHCA_EVENT_OVERFLOW_H

#include "dev.h"

struct mthca_overflow {
	struct mthca_dev *dev;
	struct work_struct repair;	/* of each EQ that is marked as overflowed */
};

int mthca_overflow_init(struct mthca_dev *dev);
void mthca_overflow_wait(struct mthca_dev *dev);
void mthca_overflow_cleanup(struct mthca_dev *dev);

#endif
