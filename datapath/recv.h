/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Posting receives. */

#ifndef MTHCA_DATAPATH_RECV_H
#define MTHCA_DATAPATH_RECV_H

#include "mem/doorbell.h"

/* Tavor mode only: the receives that have been posted since the last doorbell */
struct mthca_recv_batch {
	u32 count;
	u32 first;			/* the first one's address and, for a QP, its size */
};

/* The count for a doorbell that takes as many of @waiting receives as it can: 0 if it is full. */
static __always_inline u32 mthca_recv_db_count(u32 waiting)
{
	return waiting < MTHCA_DB_MAX_RECVS ? waiting : 0;
}

/* @number is the QP's or the SRQ's. */
static __always_inline void mthca_ring_recv_db(struct mthca_dev *dev, u32 number,
					       struct mthca_recv_batch batch)
{
	mthca_ring_db(dev, MTHCA_DOORBELL_RECV, batch.first,
		      FIELD_PREP(MTHCA_DB_QUEUE, number) | batch.count);
}

int mthca_tavor_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr);
int mthca_memfree_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr);
int mthca_tavor_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr);
int mthca_memfree_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			   const struct ib_recv_wr **bad_wr);

#endif
