/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Watching the chip, and halting it once it has failed. */

#ifndef MTHCA_DEVICE_HEALTH_H
#define MTHCA_DEVICE_HEALTH_H

#include "dev.h"

int mthca_health_start(struct mthca_dev *dev);
void mthca_health_restart(struct mthca_dev *dev);
void mthca_health_settle(struct mthca_dev *dev);

#endif
