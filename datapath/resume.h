/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Going on with the kernel's CQs and datagram QPs after a reset. */

#ifndef MTHCA_DATAPATH_RESUME_H
#define MTHCA_DATAPATH_RESUME_H

#include "qp.h"

int mthca_cq_empty_ring(struct mthca_cq *cq);
int mthca_sq_resume(struct mthca_wq *sq);
void mthca_rq_resume(struct mthca_wq *rq);

#endif
