/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Arming a kernel CQ. */

#ifndef MTHCA_DATAPATH_ARM_H
#define MTHCA_DATAPATH_ARM_H

#include <rdma/ib_verbs.h>

enum hrtimer_restart mthca_arm_late(struct hrtimer *timer);
int mthca_tavor_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
int mthca_memfree_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);

#endif
