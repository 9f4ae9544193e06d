/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The ring of a QP's send queue or receive queue. */
#ifndef MTHCA_WQ_H
#define MTHCA_WQ_H

#include "lock.h"
#include "wqe.h"

/* What we keep for each WQE. The slots form a ring, so a post has nothing to calculate. */
struct mthca_slot {
	u64 wr_id;
	struct mthca_slot *next;
	struct mthca_hw_wqe *wqe;
	u32 sequence;			/* how many requests were posted before this one */
	u32 address;			/* of the WQE, for the chip */
	/* The link that will describe it, from the WQE before */
	u32 nda;			/* sends: its address and opcode */
	u32 nds;			/* its size, and whether it is fenced */
};

/**
 * struct mthca_wq - a send queue or receive queue
 * @lock: is held while posting, and guards all down to @db_rec
 * @open: the QP's state allows posting
 * @capacity: how many requests may be outstanding; 0 unless it is @open
 * @max_sge: how many entries a request may have
 * @head: counts the requests that have been posted
 * @last: the slot of the newest
 * @db_rec: tells a mem-free chip @head
 * @slots: one for each WQE
 * @wqe_cnt: their number
 * @wqe_shift: log2 of the distance from one WQE to the next
 * @offset: the address of the first
 * @tail: counts the requests that have completed
 * @retired: the slot of the newest of those
 * @cq: where its requests complete
 * @qp: whose queue it is
 * @node: in that CQ's list
 *
 * Posting and polling share no lock. A poll holds the CQ's, which guards @tail
 * and @retired. The two sides hand slots to each other by @head and @tail.
 */
struct mthca_wq {
	struct mthca_lock lock;
	bool open;
	u32 capacity;
	u32 max_sge;
	u32 head;
	struct mthca_slot *last;
	struct mthca_db_rec db_rec;

	struct mthca_slot *slots;
	u32 wqe_cnt;
	u32 wqe_shift;
	u32 offset;

	u32 tail;
	struct mthca_slot *retired;
	struct mthca_cq *cq;
	struct mthca_qp *qp;
	struct list_node node;
};

/* Can the request with this sequence number be posted? */
static __always_inline bool mthca_wq_has_room(const struct mthca_wq *wq, u32 sequence)
{
	/* Pairs with mthca_wq_retire(), which has finished with the slots before the tail. */
	return likely(sequence - mthca_load_acquire(&wq->tail) < wq->capacity);
}

static inline int mthca_wq_no_room_error(const struct mthca_wq *wq)
{
	return wq->open ? ENOMEM : EINVAL;
}

/* Counts requests as posted. The chip must hear of them only afterwards. */
static __always_inline void mthca_wq_set_head(struct mthca_wq *wq, u32 head)
{
	/* Pairs with mthca_wq_outstanding(), for a flush that has no CQE to order it. */
	mthca_store_release(&wq->head, head);
}

static __always_inline u32 mthca_wq_outstanding(const struct mthca_wq *wq)
{
	return mthca_load_acquire(&wq->head) - wq->tail;
}

/* Finds the outstanding request at @address, if there is one. The chip may name any. */
static __always_inline bool mthca_wq_find(const struct mthca_wq *wq, u32 address,
					  struct mthca_slot **slot)
{
	u32 index = (address - wq->offset) >> wq->wqe_shift, tail = wq->tail;

	if (unlikely(index >= wq->wqe_cnt))
		return false;
	*slot = &wq->slots[index];
	return likely(READ_ONCE((*slot)->sequence) - tail < READ_ONCE(wq->head) - tail);
}

/* Ends the request in @slot, and the unsignalled ones before it. Returns its id. */
static __always_inline u64 mthca_wq_retire(struct mthca_wq *wq, struct mthca_slot *slot)
{
	u64 wr_id = slot->wr_id;

	wq->retired = slot;
	/* Pairs with mthca_wq_has_room(): the id is read before a post may replace it. */
	mthca_store_release(&wq->tail, slot->sequence + 1);
	return wr_id;
}

static inline u32 mthca_wq_end(const struct mthca_wq *wq)
{
	return wq->offset + (wq->wqe_cnt << wq->wqe_shift);
}

int mthca_wq_alloc_slots(struct mthca_wq *wq, void *buffer);
void mthca_wq_set_open(struct mthca_wq *wq, bool open);
void mthca_wq_rewind(struct mthca_wq *wq);
void mthca_format_sq(struct mthca_wq *sq, bool memfree);
void mthca_format_rq(struct mthca_wq *rq, u32 entries, bool memfree);

#endif
