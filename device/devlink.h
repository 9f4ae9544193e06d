/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* "devlink dev info" and "devlink health", on kernels that have devlink. */

#ifndef MTHCA_DEVICE_DEVLINK_H
#define MTHCA_DEVICE_DEVLINK_H

#include "main.h"

#ifdef CONFIG_NET_DEVLINK
int mthca_devlink_init(struct mthca_card *card);
#else
static inline int mthca_devlink_init(struct mthca_card *card) { return 0; }
#endif

#endif
