/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The ring of a kernel CQ, and its entries. */

#ifndef MTHCA_DATAPATH_CQ_RING_H
#define MTHCA_DATAPATH_CQ_RING_H

#include "qp.h"

static inline struct mthca_hw_cqe *mthca_cqe_at(const struct mthca_cq_buf *buf, u32 index)
{
	return mthca_queue_buf_at(&buf->qbuf, (index & buf->mask) * MTHCA_ENTRY_SIZE);
}

/* Has the chip written this entry? A dma_rmb() must come before reading the rest of it. */
static inline bool mthca_cqe_valid(const struct mthca_hw_cqe *cqe)
{
	return !(READ_ONCE(cqe->owner) & MTHCA_ENTRY_CHIP_OWNED);
}

/* The word's top byte is not part of the number, and need not be zero. */
static inline u32 mthca_cqe_qpn(const struct mthca_hw_cqe *cqe)
{
	return be32_get_bits(cqe->qpn, MTHCA_NUMBER);
}

static inline bool mthca_cqe_is_send(const struct mthca_hw_cqe *cqe)
{
	if (cqe->opcode >= MTHCA_CQE_RECV_ERROR)
		return cqe->opcode == MTHCA_CQE_SEND_ERROR;
	return cqe->direction & MTHCA_CQE_SEND;
}

/* The WQE of @wq that an entry names. The chip may name one that does not exist. */
static inline u32 mthca_cqe_wqe_index(const struct mthca_hw_cqe *cqe, const struct mthca_wq *wq)
{
	return (be32_to_cpu(cqe->wqe_address) - wq->size.offset) >> wq->size.wqe_shift;
}

/* Is needed after any change to the ring or the consumer index, other than by a poll. */
static inline void mthca_cq_update_next_cqe(struct mthca_cq *cq)
{
	WRITE_ONCE(cq->next_cqe, mthca_cqe_at(&cq->buf, cq->cons_index));
	cq->page_mask = cq->buf.mask & (PAGE_SIZE / MTHCA_ENTRY_SIZE - 1);
}

/*
 * Must come before entries are handed back to the chip, and @next_cqe is set again
 * afterwards. An arm would otherwise take such an entry for the end of the ring.
 */
static inline void mthca_cq_begin_consuming(struct mthca_cq *cq)
{
	WRITE_ONCE(cq->next_cqe, NULL);
	/* Pairs with mthca_cq_surely_empty(). */
	smp_wmb();
}

/* Needs no lock. While another CPU is taking entries, the answer is no. */
static inline bool mthca_cq_surely_empty(const struct mthca_cq *cq)
{
	const struct mthca_hw_cqe *cqe = READ_ONCE(cq->next_cqe);

	if (unlikely(!cqe || mthca_cqe_valid(cqe)))
		return false;
	/* Pairs with mthca_cq_begin_consuming(). */
	smp_rmb();
	return likely(cqe == READ_ONCE(cq->next_cqe));
}

/* Tells a chip that knows the CQ that the consumer index has moved on by @count entries. */
static __always_inline void mthca_cq_report_cons_index(struct mthca_cq *cq, u32 count,
						       bool memfree)
{
	struct mthca_dev *dev = to_mthca(cq->ib.device);

	/* We must have read the entries, and marked them, before the chip writes them again. */
	dma_rmb();
	dma_wmb();
	if (memfree)
		WRITE_ONCE(cq->ci_db_rec.hw->counter, cpu_to_be32(cq->cons_index));
	else
		mthca_ring_db(dev, MTHCA_DOORBELL_CQ,
			      FIELD_PREP(MTHCA_DB_COMMAND, MTHCA_TAVOR_CQ_CONSUME) | cq->cqn,
			      count - 1);
}

void mthca_cq_switch_to_resize_buf(struct mthca_cq *cq);
void mthca_cq_follow_resize(struct mthca_cq *cq);
bool mthca_cq_pending(struct mthca_cq *cq);
void mthca_cq_purge(struct mthca_cq *cq, struct mthca_qp *qp);

#endif
