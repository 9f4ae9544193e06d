/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Trying on this card what the stock driver never asks of one. */

#ifndef MTHCA_DEVICE_PROOF_H
#define MTHCA_DEVICE_PROOF_H

#include "dev.h"

int mthca_prove_card(struct mthca_dev *dev);

#endif
