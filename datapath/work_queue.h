/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The ring of a send or receive queue, and the parts that all WQEs are made of. */

#ifndef MTHCA_DATAPATH_WORK_QUEUE_H
#define MTHCA_DATAPATH_WORK_QUEUE_H

#include "hw/memory.h"
#include "hw/wqe.h"
#include "mem/doorbell.h"
#include "mem/queue_buf.h"
#include "verbs/wq_size.h"

/* The sends that have been linked since the last doorbell. The next one describes the first. */
struct mthca_send_batch {
	u32 count;
	u32 nda;			/* the first one's address and opcode */
	u32 nds;			/* its size, and whether it is fenced */
};

/**
 * struct mthca_wq - a QP's send queue or receive queue
 * @lock: is held while posting, and guards all down to @batch
 * @epoch: in which the chip was told of it; MTHCA_NO_EPOCH while its QP is in RESET
 * @open: the QP's state allows posting
 * @capacity: how many requests may be outstanding; 0 unless it is @open
 * @head: counts the requests that have been posted
 * @head_index: the WQE that the next request goes into
 * @head_wqe: where that is
 * @seek_index: the first index after it that lies in another page, or beyond the ring
 * @last_wqe: the one before that, whose link will describe it
 * @oldest_link: Tavor mode: the link that the last receive has overwritten. If the
 *	ring is full, only this has the size of the oldest receive.
 * @batch: the sends that the next doorbell is for; empty while @lock is free
 * @size: how many WQEs there are, and where
 * @stride: the distance from one WQE to the next
 * @qbuf: their memory
 * @db_rec: tells a mem-free chip @head
 * @wr_ids: the consumer's id of the request in each WQE
 * @tail: counts the requests that have completed
 * @tail_index: one more than the index of the WQE that completed last
 * @cq: where its requests complete
 * @qp: whose queue it is
 * @node: in that CQ's list
 *
 * Posting and polling share no lock. A poll holds the CQ's lock, which guards
 * @tail and @tail_index. The two sides meet only in @head and @tail.
 */
struct mthca_wq {
	spinlock_t lock; /* see above */
	u32 epoch;
	bool open;
	u32 capacity;
	u32 head;
	u32 head_index;
	struct mthca_hw_wqe *head_wqe;
	u32 seek_index;
	struct mthca_hw_wqe *last_wqe;
	__be32 oldest_link;
	struct mthca_send_batch batch;

	struct mthca_wq_size size;
	unsigned long stride;
	const struct mthca_queue_buf *qbuf;
	struct mthca_db_rec db_rec;
	u64 *wr_ids;

	u32 tail ____cacheline_aligned_in_smp;
	u32 tail_index;
	struct mthca_cq *cq;
	struct mthca_qp *qp;
	struct list_head node;
};

/* In Tavor mode the number of WQEs need not be a power of two. */
static inline u32 mthca_wq_next_index(const struct mthca_wq *wq, u32 index)
{
	return index + 1 == wq->size.wqe_cnt ? 0 : index + 1;
}

/* Returns 0 if a request can be posted, or else the error for it. */
static inline int mthca_wq_check_room(const struct mthca_wq *wq)
{
	/* Pairs with mthca_wq_retire(), which has finished with the WQEs before the tail. */
	u32 tail = smp_load_acquire(&wq->tail);

	if (likely(wq->head - tail < wq->capacity))
		return 0;
	return wq->open ? -ENOMEM : -EINVAL;
}

static inline struct mthca_hw_wqe *mthca_wqe_at(const struct mthca_wq *wq, u32 index)
{
	return mthca_queue_buf_at(wq->qbuf, mthca_wqe_address(&wq->size, index));
}

/* Moves the head to WQE @index, or to the first if the ring ends there. */
static inline void mthca_wq_seek(struct mthca_wq *wq, u32 index)
{
	u32 left_in_page;

	if (index == wq->size.wqe_cnt)
		index = 0;
	wq->head_index = index;
	wq->head_wqe = mthca_wqe_at(wq, index);
	left_in_page = (PAGE_SIZE - offset_in_page(wq->head_wqe)) >> wq->size.wqe_shift;
	wq->seek_index = min(wq->size.wqe_cnt, index + left_in_page);
}

/* Starts counting anew, with requests in the first @posted WQEs. Needs both sides' locks. */
static inline void mthca_wq_restart(struct mthca_wq *wq, u32 posted)
{
	wq->head = posted;
	wq->head_index = 0;
	wq->tail = 0;
	wq->tail_index = 0;
	if (!wq->size.wqe_cnt)
		return;
	mthca_wq_seek(wq, posted);
	wq->last_wqe = mthca_wqe_at(wq, (posted ?: wq->size.wqe_cnt) - 1);
}

/* Counts @wqe, which is at the head, as posted. The chip must hear of it only afterwards. */
static __always_inline void mthca_wq_push(struct mthca_wq *wq, struct mthca_hw_wqe *wqe, u64 wr_id)
{
	u32 index = wq->head_index;

	wq->wr_ids[index++] = wr_id;

	/* Within a page the next WQE needs no lookup. That saves 5 to 10 instructions. */
	if (likely(index != wq->seek_index)) {
		wq->head_index = index;
		wq->head_wqe = (void *)wqe + wq->stride;
	} else {
		mthca_wq_seek(wq, index);
	}

	/* Pairs with mthca_sw_flush_one(), which has no CQE to order it. */
	smp_store_release(&wq->head, wq->head + 1);
}

/*
 * A completion also ends the unsignalled requests before it. Returns how many
 * requests end with WQE @index, or 0 if that holds no outstanding request.
 */
static inline u32 mthca_wq_count_through(const struct mthca_wq *wq, u32 index)
{
	u32 earlier = index - wq->tail_index;

	if (unlikely(index < wq->tail_index))
		earlier += wq->size.wqe_cnt;
	else if (unlikely(index >= wq->size.wqe_cnt))
		return 0;
	if (unlikely(earlier >= READ_ONCE(wq->head) - wq->tail))
		return 0;
	return earlier + 1;
}

/* Ends @count requests, of which the last is in WQE @index. Returns that one's id. */
static inline u64 mthca_wq_retire(struct mthca_wq *wq, u32 index, u32 count)
{
	u64 wr_id = wq->wr_ids[index];
	u32 tail = wq->tail + count;

	wq->tail_index = index + 1;
	/* Pairs with mthca_wq_check_room(): the id is read before a post may replace it. */
	smp_store_release(&wq->tail, tail);
	return wr_id;
}

/* Tells a mem-free chip that @total requests have been posted by now. */
static inline void mthca_db_rec_set_posted(struct mthca_db_rec *db_rec, u32 total)
{
	/* The chip may act on the record at any time, so the WQEs must be there first. */
	dma_wmb();
	WRITE_ONCE(db_rec->hw->counter, cpu_to_be32(total & MTHCA_DB_REC_WQE_COUNT));
}

/* A WQE's size as links and doorbells give it: NDS, the next descriptor's size */
static inline u32 mthca_wqe_nds(const struct mthca_hw_wqe *wqe, const void *end)
{
	return (u32)(end - (const void *)wqe) >> MTHCA_DS_SHIFT;
}

/* Other lengths are for mthca_set_odd_data_segs(). */
static inline bool mthca_length_is_ordinary(u32 length)
{
	return likely(length && length < MTHCA_DATA_MAX);
}

static inline void mthca_set_data_seg(struct mthca_hw_data_seg *seg, const struct ib_sge *sge)
{
	seg->length = cpu_to_be32(sge->length);
	seg->lkey = cpu_to_be32(sge->lkey);
	seg->address = cpu_to_be64(sge->addr);
}

__cold int mthca_set_odd_data_segs(struct mthca_hw_data_seg *segs, const struct ib_sge *sges,
				   u32 count);

/* Returns how many segments it has written, or -EINVAL if an entry is longer than 2 GiB. */
static __always_inline int mthca_set_data_segs(struct mthca_hw_data_seg *segs,
					       const struct ib_sge *sges, u32 count)
{
	/* Most requests have one entry. Passing the loop by saves a send 17 instructions. */
	if (likely(count == 1) && mthca_length_is_ordinary(sges->length)) {
		mthca_set_data_seg(segs, sges);
		return 1;
	}

	for (long i = (long)count - 1; i >= 0; i--) {
		if (!mthca_length_is_ordinary(sges[i].length))
			return mthca_set_odd_data_segs(segs, sges, count);
		mthca_set_data_seg(&segs[i], &sges[i]);
	}
	return count;
}

/* Ends a scatter list that is shorter than the chip expects. */
static inline void mthca_set_terminator(struct mthca_hw_data_seg *seg)
{
	seg->length = 0;
	seg->lkey = cpu_to_be32(MTHCA_KEY_TERMINATOR);
	seg->address = 0;
}

/* For a new receive WQE, all of which the chip may read */
static inline void mthca_fill_with_terminators(struct mthca_hw_wqe *wqe, u32 wqe_shift)
{
	struct mthca_hw_data_seg *segs = (void *)wqe;

	for (u32 i = 1; i < BIT(wqe_shift - MTHCA_DS_SHIFT); i++)
		mthca_set_terminator(&segs[i]);
}

#endif
