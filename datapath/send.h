/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Posting sends. send_fastreg.c shares the steps. */

#ifndef MTHCA_DATAPATH_SEND_H
#define MTHCA_DATAPATH_SEND_H

#include "datapath/sw_flush.h"
#include "qp.h"

/* What lies between a send WQE's header and its data */
enum mthca_wqe_kind {
	MTHCA_WQE_INVALID,
	MTHCA_WQE_SEND,			/* nothing */
	MTHCA_WQE_RDMA,			/* the remote address */
	MTHCA_WQE_UD,			/* the address vector and the remote QP */
	MTHCA_WQE_ATOMIC,		/* the remote address and the operands */
	MTHCA_WQE_MLX,			/* the packet's headers; see send_mlx.c */
	MTHCA_WQE_SEND_WITH_INV,	/* nothing; it goes out as a plain send */
	MTHCA_WQE_DRAIN,		/* nothing; it is only there to be flushed */
};

/* How a QP posts one of ib_core's opcodes */
struct mthca_send_op {
	u8 opcode;			/* enum mthca_wqe_opcode */
	u8 kind;			/* enum mthca_wqe_kind */
	bool immediate;			/* the WQE's header holds immediate data */
} __aligned(4);

/* A WQE that has been built, and the two words that will describe it to the chip */
struct mthca_link {
	struct mthca_hw_wqe *wqe;
	u32 nda;			/* its address, and its opcode */
	u32 nds;			/* its size, and whether it is fenced */
};

/*
 * Appends a WQE to the chain. A chip that is working on the queue may run it
 * from then on, without waiting for the doorbell.
 */
static __always_inline void mthca_link_send(struct mthca_wq *sq, const struct mthca_link *link,
					    bool memfree)
{
	struct mthca_hw_wqe *last = sq->last_wqe;
	u32 nds = link->nds;

	if (!memfree) {
		link->wqe->nda = 0;
		link->wqe->nds = 0;
	}
	/* Tavor mode marks the WQEs that have a doorbell. Mem-free wants the bit in all. */
	if (memfree || !sq->batch.count)
		nds |= MTHCA_LINK_DOORBELL;
	if (!sq->batch.count++) {
		sq->batch.nda = link->nda;
		sq->batch.nds = link->nds;
	}

	last->nda = cpu_to_be32(link->nda);
	/* The size makes the link valid, so it must follow the WQE and the address. */
	dma_wmb();
	WRITE_ONCE(last->nds, cpu_to_be32(nds));
	sq->last_wqe = link->wqe;
}

/* Rings for the batch, with which @total WQEs have been linked. */
static __always_inline void mthca_ring_sq_db(struct mthca_qp *qp, u32 total, bool memfree)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	struct mthca_send_batch *batch = &qp->sq.batch;
	u32 count = batch->count, high = batch->nda, nds = batch->nds;

	batch->count = 0;
	if (!mthca_epoch_live(dev, qp->sq.epoch)) {
		mthca_sw_flush_wake(qp->sq.cq);
		return;
	}

	if (memfree) {
		mthca_db_rec_set_posted(&qp->sq.db_rec, total);
		high = FIELD_PREP(MTHCA_DB_SEND_COUNT, count) |
		       FIELD_PREP(MTHCA_DB_SEND_COUNTER, total - count) |
		       (high & MTHCA_LINK_OPCODE);
	}
	if (unlikely(nds & MTHCA_LINK_FENCE)) {
		nds &= MTHCA_LINK_NDS;
		high |= MTHCA_DB_SEND_FENCE;
	}
	mthca_ring_db(dev, MTHCA_DOORBELL_SEND, high, FIELD_PREP(MTHCA_DB_QUEUE, qp->qpn) | nds);
}

const struct mthca_send_op *mthca_send_ops(enum ib_qp_type type);
int mthca_build_unlinked_send(struct mthca_qp *qp, const struct ib_send_wr *wr,
			      struct mthca_link *link);
int mthca_tavor_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr);
int mthca_memfree_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr);

#endif
