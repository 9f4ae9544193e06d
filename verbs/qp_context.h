/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Between ib_core's QP attributes and the chip's QP context. */

#ifndef MTHCA_VERBS_QP_CONTEXT_H
#define MTHCA_VERBS_QP_CONTEXT_H

#include "hw/qp.h"
#include "qp.h"

void mthca_qp_encode(const struct mthca_qp *qp, const struct mthca_qp_settings *settings,
		     const struct ib_qp_attr *attr, int mask, enum ib_qp_state to,
		     struct mthca_hw_qp_context *qpc);
int mthca_qp_decode(const struct mthca_qp *qp, const struct mthca_hw_qp_context *qpc,
		    struct ib_qp_attr *attr);

#endif
