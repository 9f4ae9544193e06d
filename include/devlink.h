/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the card's life tells devlink, on kernels that have it. */
#ifndef MTHCA_DEVLINK_H
#define MTHCA_DEVLINK_H

#include "dev.h"

#ifdef CONFIG_NET_DEVLINK
int mthca_devlink_init(struct mthca_card *card);
void mthca_devlink_started(struct mthca_dev *dev, int error);
void mthca_devlink_halted(struct mthca_dev *dev);
#else
static inline int mthca_devlink_init(struct mthca_card *card) { return 0; }
static inline void mthca_devlink_started(struct mthca_dev *dev, int error) { }
static inline void mthca_devlink_halted(struct mthca_dev *dev) { }
#endif

#endif
