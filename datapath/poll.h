/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Polling a kernel CQ. */

#ifndef MTHCA_DATAPATH_POLL_H
#define MTHCA_DATAPATH_POLL_H

#include "cq.h"

__cold int mthca_poll_cqes(struct mthca_cq *cq, int budget, struct ib_wc *wc);
int mthca_tavor_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);
int mthca_memfree_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);

#endif
