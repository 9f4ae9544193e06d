/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The memory and the bookkeeping of a kernel QP's two work queues. */

#ifndef MTHCA_VERBS_WQ_H
#define MTHCA_VERBS_WQ_H

#include "qp.h"

int mthca_wqs_alloc(struct mthca_qp *qp);
void mthca_wqs_free(struct mthca_qp *qp);
void mthca_wqs_rewind(struct mthca_qp *qp);

#endif
