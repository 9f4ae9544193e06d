/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* CQEs that report no success. */

#ifndef MTHCA_DATAPATH_POLL_ERROR_H
#define MTHCA_DATAPATH_POLL_ERROR_H

#include "datapath/cq_ring.h"

/* What has come of a CQE */
enum mthca_poll_result {
	MTHCA_POLL_REPORT,		/* a completion for the consumer */
	MTHCA_POLL_SKIP,		/* nothing that the consumer is to see */
	MTHCA_POLL_REPORT_AND_KEEP,	/* a completion, and the CQE stands for more */
};

enum mthca_poll_result mthca_poll_error(struct mthca_cq *cq, struct mthca_qp *qp,
					struct mthca_hw_cqe *cqe, struct ib_wc *wc);
__cold void mthca_report_stray_cqe(struct mthca_cq *cq, const struct mthca_hw_cqe *cqe);

static inline enum mthca_poll_result mthca_poll_stray(struct mthca_cq *cq,
						      const struct mthca_hw_cqe *cqe)
{
	mthca_report_stray_cqe(cq, cqe);
	return MTHCA_POLL_SKIP;
}

#endif
