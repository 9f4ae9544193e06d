/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sends on QP0 and QP1. */

#ifndef MTHCA_DATAPATH_SEND_MLX_H
#define MTHCA_DATAPATH_SEND_MLX_H

#include "qp.h"

int mthca_set_mlx_segs(struct mthca_hw_wqe *wqe, struct mthca_qp *qp, const struct ib_ud_wr *wr);

#endif
