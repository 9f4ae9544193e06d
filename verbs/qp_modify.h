/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Moving a QP between states, and asking about it. */

#ifndef MTHCA_VERBS_QP_MODIFY_H
#define MTHCA_VERBS_QP_MODIFY_H

#include "qp.h"

int mthca_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int mthca_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init);
void mthca_qp_to_reset(struct mthca_qp *qp);
int mthca_qp_command(struct mthca_qp *qp, const struct mthca_qp_settings *settings,
		     const struct ib_qp_attr *attr, int mask, enum ib_qp_state from,
		     enum ib_qp_state to);
void mthca_qp_work(struct work_struct *work);

#endif
