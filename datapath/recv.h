/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Posting receives. */

#ifndef MTHCA_DATAPATH_RECV_H
#define MTHCA_DATAPATH_RECV_H

#include <rdma/ib_verbs.h>

int mthca_tavor_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr);
int mthca_memfree_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr);
int mthca_tavor_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr);
int mthca_memfree_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			   const struct ib_recv_wr **bad_wr);

#endif
