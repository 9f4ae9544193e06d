/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Polling a kernel CQ. */

#ifndef MTHCA_DATAPATH_POLL_H
#define MTHCA_DATAPATH_POLL_H

#include <rdma/ib_verbs.h>

int mthca_tavor_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);
int mthca_memfree_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);

#endif
