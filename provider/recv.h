/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Posting receives. */
#ifndef MTHCA_RECV_H
#define MTHCA_RECV_H

#include <infiniband/verbs.h>

int mthca_tavor_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);
int mthca_memfree_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr,
			    struct ibv_recv_wr **bad_wr);
int mthca_tavor_post_srq(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr,
			 struct ibv_recv_wr **bad_wr);
int mthca_memfree_post_srq(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr,
			   struct ibv_recv_wr **bad_wr);

#endif
