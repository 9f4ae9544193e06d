/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The parts that all ways of posting work requests are made of. */
#ifndef MTHCA_POST_H
#define MTHCA_POST_H

#include "qp.h"

/* An entry's key and length, in the order that makes them one load on most hosts */
static __always_inline u64 mthca_lkey_bytes(const struct ib_sge *sge)
{
	return (u64)sge->lkey << 32 | sge->length;
}

/* @address comes by reference so that its load follows the first store. */
static __always_inline void mthca_put_pointer(struct mthca_hw_data *data,
					      u64 lkey_bytes, const u64 *address)
{
	data->bytes_lkey = cpu_to_be64(rol64(lkey_bytes, 32));
	data->address = cpu_to_be64(*address);
}

static __always_inline bool mthca_put_if_ordinary(struct mthca_hw_data *data,
						  const struct ib_sge *sge)
{
	u64 lkey_bytes = mthca_lkey_bytes(sge);

	if (unlikely((s32)lkey_bytes <= 0))
		return false;
	mthca_put_pointer(data, lkey_bytes, &sge->addr);
	return true;
}

/*
 * Writes a pointer for each of @count entries, which are at least one. Gives up
 * at one that is empty or has 2 GiB or more; mthca_put_pointers() takes those.
 */
static __always_inline bool
mthca_put_ordinary(struct mthca_hw_data *data, const struct ib_sge *sge,
		   u32 count)
{
	if (!mthca_put_if_ordinary(data, sge))
		return false;
	while (--count)
		if (!mthca_put_if_ordinary(++data, ++sge))
			return false;
	return true;
}

/*
 * Writes a pointer for each entry that is not empty, since the chip reads a
 * count of 0 as 2 GiB. Returns the end, or NULL if one is longer than that.
 */
static __always_inline struct mthca_hw_data *
mthca_put_pointers(struct mthca_hw_data *data, const struct ib_sge *sge,
		   u32 count)
{
	for (; count; count--, sge++) {
		if (sge->length > MTHCA_DATA_MAX)
			return NULL;
		if (sge->length)
			mthca_put_pointer(data++, mthca_lkey_bytes(sge) &
					  ~(u64)MTHCA_DATA_MAX, &sge->addr);
	}
	return data;
}

static __always_inline void mthca_put_terminator(struct mthca_hw_data *data)
{
	*data = (struct mthca_hw_data){
		.bytes_lkey = cpu_to_be64(MTHCA_KEY_TERMINATOR),
	};
}

/* For a receive slot whose size the chip takes from the context */
static inline void mthca_preset_terminators(struct mthca_hw_wqe *wqe, u32 shift)
{
	struct mthca_hw_data *data = (void *)wqe;

	for (u32 i = 1; i < BIT(shift - MTHCA_UNIT_SHIFT); i++)
		mthca_put_terminator(&data[i]);
}

static inline u32 mthca_wqe_units(const struct mthca_hw_wqe *wqe,
				  const void *end)
{
	return (u32)(end - (const void *)wqe) >> MTHCA_UNIT_SHIFT;
}

/* Why a queue has no room */
static inline int mthca_wq_refusal(const struct mthca_wq *wq)
{
	return wq->open ? -ENOMEM : -EINVAL;
}

/**
 * mthca_post_list() - post a list of requests, a doorbell's worth at a time
 * @lock: the queue's
 * @wr: a variable with the first request
 * @bad_wr: gets the one that is refused
 * @batch: an expression that posts some and moves @wr past them, or else fails
 *
 * A batch ends before a bad request, which then fails as the next one's first.
 *
 * Return: 0, or the error of @batch.
 */
#define mthca_post_list(lock, wr, bad_wr, batch) ({			\
	unsigned long __flags;						\
	int __err = 0;							\
									\
	spin_lock_irqsave(lock, __flags);				\
	if (likely(wr)) {						\
		do {							\
			__err = (batch);				\
		} while (likely(!__err) && unlikely(wr));		\
	}								\
	if (unlikely(__err))						\
		*(bad_wr) = (wr);					\
	spin_unlock_irqrestore(lock, __flags);				\
	__err;								\
})

/* Makes the requests up to @head known to those who poll. */
static inline void mthca_wq_publish(struct mthca_wq *wq, u32 head)
{
	/* Pairs with mthca_flush_poll(), which has no CQE to order it. */
	smp_store_release(&wq->head, head);
}

/* Tells a mem-free chip that @total requests have been posted by now. */
static __always_inline void mthca_record_posts(struct mthca_record *record,
					       u32 total)
{
	/* The chip may run from the record alone, so the entries go first. */
	dma_wmb();
	WRITE_ONCE(record->hw->counter,
		   cpu_to_be32(total & MTHCA_RECORD_WQE_COUNT));
}

/* The two words of a link, which describe a send WQE to the chip */
struct mthca_link {
	u32 address_opcode;
	u32 units_fence;
};

/*
 * Appends @wqe to the chain. A Tavor-mode chip is told which entries have a
 * doorbell of their own; a mem-free one wants that bit in every link.
 */
static __always_inline void mthca_link_send(struct mthca_wq *sq,
					    struct mthca_hw_wqe *wqe,
					    struct mthca_link link, bool first,
					    bool memfree)
{
	struct mthca_hw_wqe *last = sq->last;

	if (!memfree) {
		wqe->next = 0;
		wqe->next_size = 0;
	}
	if (first || memfree)
		link.units_fence |= MTHCA_LINK_DOORBELL;

	last->next = cpu_to_be32(link.address_opcode);
	/* The size makes the link valid, so it follows the entry and address. */
	dma_wmb();
	WRITE_ONCE(last->next_size, cpu_to_be32(link.units_fence));
	sq->last = wqe;
}

/* Announces @count linked entries that follow the @earlier ones. */
static __always_inline void mthca_ring_send(struct mthca_qp *qp,
					    struct mthca_link first,
					    u32 earlier, u32 count,
					    bool memfree)
{
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	u32 high = first.address_opcode, units = first.units_fence;

	if (mthca_seems_failed(&dev->ib)) {
		mthca_flush_kick(dev);
		return;
	}

	if (memfree) {
		mthca_record_posts(&qp->sq.record, earlier + count);
		high = FIELD_PREP(MTHCA_DB_SEND_COUNT, count) |
		       FIELD_PREP(MTHCA_DB_SEND_COUNTER, earlier) |
		       (high & MTHCA_LINK_OPCODE);
	}
	if (unlikely(units & MTHCA_LINK_FENCE)) {
		units &= MTHCA_LINK_UNITS;
		high |= MTHCA_DB_SEND_FENCE;
	}

	mthca_doorbell(&dev->uar, MTHCA_DOORBELL_SEND, high,
		       FIELD_PREP(MTHCA_DB_QUEUE, qp->number) | units);
}

int mthca_build_send(struct mthca_qp *qp, const struct ib_send_wr *wr,
		     struct mthca_link *link);
void *mthca_build_mlx(struct mthca_qp *qp, const struct ib_send_wr *wr,
		      struct mthca_hw_wqe *wqe);

#endif
