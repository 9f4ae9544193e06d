/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Queue pairs. */
#ifndef MTHCA_QP_H
#define MTHCA_QP_H

#include "queue_buf.h"
#include "wq.h"

/* The sends that have been built, and that the chip does not know yet */
struct mthca_send_batch {
	struct mthca_slot *newest;
	u32 head;			/* of the queue, once they are posted */
};

/* What the ibv_wr_*() calls keep from one to the next, under the send queue's lock */
struct mthca_builder {
	struct mthca_send_batch batch;
	struct mthca_hw_data_seg *data;	/* where the newest send's data goes */
	int error;			/* the first since ibv_wr_start() */
	struct mthca_slot spare;	/* takes the calls for a request that was refused */
};

/**
 * struct mthca_qp - a queue pair
 * @ibv: libibverbs's part
 * @lost: its context's flag
 * @sq: its send queue
 * @rq: its receive queue, which is never open if there is an SRQ
 * @srq: that SRQ, or NULL
 * @srq_node: in that SRQ's list
 * @datagram: it is a UD QP
 * @checksums: it can fill in IP checksums
 * @max_inline: how many bytes a send can carry in its WQE
 * @send_ops: what it can send, by the opcodes of libibverbs
 * @builder: for the extended interface
 * @qbuf: has both queues
 */
struct mthca_qp {
	struct verbs_qp ibv;
	const u32 *lost;
	struct mthca_wq sq, rq;
	struct mthca_srq *srq;
	struct list_node srq_node;
	bool datagram;
	bool checksums;
	u32 max_inline;
	const struct mthca_send_op *send_ops;
	struct mthca_builder builder;
	struct mthca_queue_buf qbuf;
};

static inline struct mthca_qp *to_mthca_qp(struct ibv_qp *ibqp)
{
	return container_of(ibqp, struct mthca_qp, ibv.qp);
}

static inline struct mthca_context *mthca_qp_context(const struct mthca_qp *qp)
{
	return to_mthca_context(qp->ibv.qp.context);
}

struct ibv_qp *mthca_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
struct ibv_qp *mthca_create_qp_ex(struct ibv_context *ibcontext, struct ibv_qp_init_attr_ex *attr);
int mthca_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask);
int mthca_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		   struct ibv_qp_init_attr *init);
int mthca_destroy_qp(struct ibv_qp *ibqp);

#endif
