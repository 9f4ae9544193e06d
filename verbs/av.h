/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Address vectors: the chip's form of an address, for an address handle or a QP's path. */

#ifndef MTHCA_VERBS_AV_H
#define MTHCA_VERBS_AV_H

#include "dev.h"
#include "hw/av.h"

int mthca_av_check(struct mthca_dev *dev, const struct rdma_ah_attr *attr, u32 port_num);
void mthca_av_encode(struct mthca_dev *dev, struct mthca_hw_av *av, const struct rdma_ah_attr *attr,
		     u32 port_num, u32 first_gid);
void mthca_av_decode(struct mthca_dev *dev, struct rdma_ah_attr *attr,
		     const struct mthca_hw_av *av);

#endif
