/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completion queues. */
#ifndef MTHCA_CQ_H
#define MTHCA_CQ_H

#include "hw/cq.h"
#include "qp.h"

/* No word of a CQE has this value. */
#define MTHCA_NO_QPN	UINT64_MAX

/**
 * struct mthca_cq - a completion queue
 * @ibv: libibverbs's part
 * @lost: its context's flag
 * @lock: guards all down to @qbuf, but for @wqs
 * @cons_index: counts the entries that have been polled
 * @reported: in Tavor mode, @cons_index as last told to the chip
 * @mask: the number of entries, less one
 * @last_qpn_word: the first word of the entry that was polled last, or MTHCA_NO_QPN
 * @last_qp: the QP that it names
 * @current: the entry that the ibv_wc_read_*() calls are about
 * @flush: stands for the entry of a request that software has flushed
 * @wqs: the work queues that complete here, under the context's cqs_lock
 * @ci_db_rec: tells a mem-free chip @cons_index
 * @qbuf: has the entries
 * @cqn: its number in the chip
 * @events: counts the completion events that the program has read
 * @arm_db_rec: tells a mem-free chip of the last arm
 */
struct mthca_cq {
	struct verbs_cq ibv;
	const u32 *lost;
	struct mthca_lock lock;
	u32 cons_index;
	u32 reported;
	u32 mask;
	u64 last_qpn_word;
	struct mthca_qp *last_qp;
	const struct mthca_hw_cqe *current;
	struct mthca_hw_cqe flush;
	struct list_head wqs;
	struct mthca_db_rec ci_db_rec;
	struct mthca_queue_buf qbuf;

	u32 cqn;
	atomic_uint events;
	struct mthca_db_rec arm_db_rec;
};

static inline struct mthca_cq *to_mthca_cq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct mthca_cq, ibv.cq);
}

static inline struct mthca_context *mthca_cq_context(const struct mthca_cq *cq)
{
	return to_mthca_context(cq->ibv.cq.context);
}

static __always_inline struct mthca_hw_cqe *mthca_cqe_at(const struct mthca_cq *cq, u32 index)
{
	return (struct mthca_hw_cqe *)cq->qbuf.start + (index & cq->mask);
}

/* Has the chip written this entry? A read barrier must come before reading the rest of it. */
static __always_inline bool mthca_cqe_valid(const struct mthca_hw_cqe *cqe)
{
	return !(READ_ONCE(cqe->owner) & MTHCA_ENTRY_CHIP_OWNED);
}

/* The word's top byte is not part of the number, and need not be zero. */
static __always_inline u32 mthca_cqe_qpn(const struct mthca_hw_cqe *cqe)
{
	return be32toh(cqe->qpn) & MTHCA_NUMBER;
}

static inline bool mthca_cqe_is_send(const struct mthca_hw_cqe *cqe)
{
	if (cqe->opcode >= MTHCA_CQE_RECV_ERROR)
		return cqe->opcode == MTHCA_CQE_SEND_ERROR;
	return cqe->direction & MTHCA_CQE_SEND;
}

/* Marks the next entry as read. The chip leaves it alone until it is told the index. */
static __always_inline void mthca_cq_consume(struct mthca_cq *cq, struct mthca_hw_cqe *cqe)
{
	cq->cons_index++;
	cqe->owner = MTHCA_ENTRY_CHIP_OWNED;
}

static __always_inline void mthca_cq_report_cons_index(struct mthca_cq *cq, bool memfree)
{
	u32 count = cq->cons_index - cq->reported;

	if (!memfree && unlikely(!count))
		return;
	/* We must have read the entries, and marked them, before the chip writes them again. */
	mthca_read_barrier();
	if (memfree) {
		mthca_write_barrier();
		WRITE_ONCE(cq->ci_db_rec.hw->counter, htobe32(cq->cons_index));
	} else {
		cq->reported = cq->cons_index;
		mthca_ring_db(mthca_cq_context(cq), MTHCA_DOORBELL_CQ,
			      FIELD_PREP(MTHCA_DB_COMMAND, MTHCA_TAVOR_CQ_CONSUME) | cq->cqn,
			      count - 1);
	}
}

/* cq.c */
struct ibv_cq *mthca_create_cq(struct ibv_context *ibcontext, int capacity,
			       struct ibv_comp_channel *channel, int vector);
struct ibv_cq_ex *mthca_create_cq_ex(struct ibv_context *ibcontext,
				     struct ibv_cq_init_attr_ex *attr);
int mthca_resize_cq(struct ibv_cq *ibcq, int capacity);
int mthca_destroy_cq(struct ibv_cq *ibcq);
void mthca_cq_add_wq(struct mthca_cq *cq, struct mthca_wq *wq);
void mthca_cq_reset_wq(struct mthca_wq *wq);
void mthca_cq_remove_wq(struct mthca_wq *wq);

/* arm.c */
int mthca_tavor_arm_cq(struct ibv_cq *ibcq, int solicited);
int mthca_memfree_arm_cq(struct ibv_cq *ibcq, int solicited);
void mthca_cq_event(struct ibv_cq *ibcq);

#endif
