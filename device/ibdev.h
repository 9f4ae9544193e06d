/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What ib_core sees of the device. */

#ifndef MTHCA_DEVICE_IBDEV_H
#define MTHCA_DEVICE_IBDEV_H

#include "dev.h"

extern const struct ib_device_ops mthca_counter_ops;
extern const struct ib_device_ops mthca_restrack_ops;

int mthca_ibdev_register(struct mthca_dev *dev);
void mthca_ibdev_unregister(struct mthca_dev *dev);

#endif
