/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Starting and stopping the card's memory, and the HCA. */

#ifndef MTHCA_FW_HCA_H
#define MTHCA_FW_HCA_H

#include "dev.h"

int mthca_card_memory_enable(struct mthca_dev *dev);
void mthca_card_memory_disable(struct mthca_dev *dev);
int mthca_hca_open(struct mthca_dev *dev);
void mthca_hca_close(struct mthca_dev *dev);

#endif
