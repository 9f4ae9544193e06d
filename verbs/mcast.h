/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Multicast groups. */

#ifndef MTHCA_VERBS_MCAST_H
#define MTHCA_VERBS_MCAST_H

#include "dev.h"

int mthca_mgm_table_init(struct mthca_dev *dev);
int mthca_mgm_table_replay(struct mthca_dev *dev);
void mthca_mgm_table_cleanup(struct mthca_dev *dev);
u32 mthca_max_user_groups(struct mthca_dev *dev);
int mthca_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 lid);
int mthca_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 lid);

#endif
