/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Installing the kernel's QPs again after a reset. */

#ifndef MTHCA_VERBS_QP_REPLAY_H
#define MTHCA_VERBS_QP_REPLAY_H

#include "dev.h"

int mthca_qps_replay(struct mthca_dev *dev);

#endif
