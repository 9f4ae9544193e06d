/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The order in which a card comes up and goes down. */

#ifndef MTHCA_DEVICE_STAGES_H
#define MTHCA_DEVICE_STAGES_H

#include "dev.h"

int mthca_stages_up(struct mthca_dev *dev);
int mthca_stages_replay(struct mthca_dev *dev);
void mthca_stages_unregister(struct mthca_dev *dev);
void mthca_stages_down(struct mthca_dev *dev);

#endif
