/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completion queues. */
#ifndef MTHCA_CQ_H
#define MTHCA_CQ_H

#include "dev.h"
#include "hw/cq.h"

struct mthca_qp;

struct mthca_cq_ring {
	struct mthca_ring ring;
	u32 mask;			/* slots - 1 */
};

struct mthca_cq {
	struct ib_cq ib;
	u32 number;
	struct mthca_eq *eq;

	/* No lock guards these. */
	struct mthca_record arm_record;
	u32 events;			/* delivered so far */
	u64 tavor_arms[2];		/* doorbells: for any entry, solicited */
	bool armed;			/* for when software must notify */

	spinlock_t lock;		/* guards this group */
	u32 consumer;
	u32 adjoining;			/* entries in a page, less one */
	struct mthca_hw_cqe *oldest;	/* the entry at @consumer */
	struct mthca_qp *recent;	/* the last that a poll looked up */
	s64 recent_number;		/* -1 if there is none */
	struct mthca_cq_ring entries;
	struct mthca_cq_ring *successor; /* during a resize */
	struct mthca_record consumer_record;
	struct list_head queues;	/* kernel work queues that end here */

	struct mutex resizing;		/* guards a resize against all else */
	struct mthca_ring_key *user_ring;	/* NULL for the kernel's CQs */
};

/* mthca_failed() for a single look, within a lock or preempt_disable() */
static __always_inline bool mthca_seems_failed(struct ib_device *ibdev)
{
	/* Those keep the load in place, and this way it is part of the test. */
	return unlikely(data_race(to_mthca(ibdev)->failed));
}

static inline struct mthca_cq *to_mthca_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct mthca_cq, ib);
}

static inline struct mthca_cq *mthca_cq_find(struct mthca_dev *dev, u32 number)
{
	struct mthca_cq *cq = mthca_table_find(&dev->cqs, number);

	return likely(cq && cq->number == number) ? cq : NULL;
}

static inline struct mthca_hw_cqe *
mthca_cqe_at(const struct mthca_cq_ring *entries, u32 position)
{
	return mthca_buf_at(&entries->ring.buf,
			    (position & entries->mask) * MTHCA_ENTRY_SIZE);
}

/* For whoever has moved the consumer, other than by polling, or the ring */
static inline void mthca_cq_seek(struct mthca_cq *cq)
{
	cq->oldest = mthca_cqe_at(&cq->entries, cq->consumer);
	cq->adjoining = cq->entries.mask & (PAGE_SIZE / MTHCA_ENTRY_SIZE - 1);
}

static inline bool mthca_cqe_valid(const struct mthca_hw_cqe *cqe)
{
	return !(READ_ONCE(cqe->owner) & MTHCA_ENTRY_CHIP_OWNED);
}

/* Can a poll find anything outside the ring? */
static inline bool mthca_cq_unsettled(struct mthca_cq *cq)
{
	return unlikely(cq->successor) ||
	       unlikely(READ_ONCE(to_mthca(cq->ib.device)->halted));
}

/* The word's top byte is not part of the number, and need not be zero. */
static inline u32 mthca_cqe_qp(const struct mthca_hw_cqe *cqe)
{
	return be32_get_bits(cqe->qp, MTHCA_NUMBER);
}

static inline bool mthca_cqe_is_send(const struct mthca_hw_cqe *cqe)
{
	if (cqe->opcode >= MTHCA_CQE_RECV_ERROR)
		return cqe->opcode == MTHCA_CQE_SEND_ERROR;
	return cqe->direction & MTHCA_CQE_SEND;
}

/* Tells the chip that the consumer has moved on by @count entries. */
static __always_inline void mthca_cq_consumed(struct mthca_dev *dev,
					      struct mthca_cq *cq, u32 count,
					      bool memfree)
{
	/* Reading the entries, and then marking them, precede their reuse. */
	dma_rmb();
	dma_wmb();
	if (memfree)
		WRITE_ONCE(cq->consumer_record.hw->counter,
			   cpu_to_be32(cq->consumer));
	else if (!mthca_seems_failed(&dev->ib))
		mthca_doorbell(&dev->uar, MTHCA_DOORBELL_CQ,
			       FIELD_PREP(MTHCA_DB_COMMAND,
					  MTHCA_TAVOR_CQ_CONSUME) | cq->number,
			       count - 1);
}

int mthca_cq_make(struct mthca_dev *dev, struct mthca_cq *cq, u32 slots,
		  struct ib_udata *udata);
void mthca_cq_undo(struct mthca_dev *dev, struct mthca_cq *cq);
int mthca_cq_switch_rings(struct mthca_dev *dev, struct mthca_cq *cq, u32 slots,
			  u32 lkey, u32 start);
int mthca_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		    struct ib_udata *udata);
int mthca_resize_cq(struct ib_cq *ibcq, int capacity, struct ib_udata *udata);
int mthca_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);

void mthca_cq_prepare(struct mthca_cq *cq);
void mthca_cq_move_in(struct mthca_cq *cq);
void mthca_cq_follow_resize(struct mthca_cq *cq);
void mthca_cq_purge(struct mthca_cq *cq, struct mthca_qp *qp);

int mthca_tavor_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);
int mthca_memfree_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);
int mthca_fast_reg_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);
int mthca_tavor_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
int mthca_memfree_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);

void mthca_flush_init(struct mthca_dev *dev);
void mthca_flush_enable(struct mthca_dev *dev, bool consumers);
void mthca_flush_kick(struct mthca_dev *dev);
bool mthca_cq_pending(struct mthca_cq *cq);
struct ib_wc *mthca_flush_poll(struct mthca_cq *cq, struct ib_wc *wc,
			       const struct ib_wc *end);

#endif
