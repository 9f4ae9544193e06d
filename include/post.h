/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The parts that all ways of posting work requests are made of. */
#ifndef MTHCA_POST_H
#define MTHCA_POST_H

#include "qp.h"

/*
 * Writes a pointer for each entry that is not empty, since the chip reads a
 * count of 0 as 2 GiB. Returns the end, or NULL if one is longer than that.
 */
static __always_inline struct mthca_hw_data *
mthca_put_pointers(struct mthca_hw_data *data, const struct ib_sge *sge,
		   u32 count)
{
	for (; count; count--, sge++) {
		u32 bytes = sge->length;

		if (unlikely((s32)bytes <= 0)) {
			if (!bytes)
				continue;
			if (bytes != MTHCA_DATA_MAX)
				return NULL;
			bytes = 0;
		}
		data->bytes = cpu_to_be32(bytes);
		data->lkey = cpu_to_be32(sge->lkey);
		data->address = cpu_to_be64(sge->addr);
		data++;
	}
	return data;
}

static __always_inline void mthca_put_terminator(struct mthca_hw_data *data)
{
	*data = (struct mthca_hw_data){
		.lkey = cpu_to_be32(MTHCA_KEY_TERMINATOR),
	};
}

/* For a zeroed receive slot whose size the chip takes from the context */
static inline void mthca_preset_terminators(struct mthca_hw_wqe *wqe, u32 shift)
{
	struct mthca_hw_data *data = (void *)wqe;

	for (u32 i = 1; i < BIT(shift - MTHCA_UNIT_SHIFT); i++)
		data[i].lkey = cpu_to_be32(MTHCA_KEY_TERMINATOR);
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

/* Makes the requests up to @head known to those who poll. */
static inline void mthca_wq_publish(struct mthca_wq *wq, u32 head)
{
	/* Pairs with mthca_flush_poll(), which has no CQE to order it. */
	smp_store_release(&wq->head, head);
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
	u32 high = first.address_opcode;

	if (mthca_failed(dev)) {
		mthca_flush_kick(dev);
		return;
	}

	if (memfree) {
		/* The chip may run from the record alone: entries go first. */
		dma_wmb();
		WRITE_ONCE(qp->sq.record.hw->counter,
			   cpu_to_be32((earlier + count) &
				       MTHCA_RECORD_WQE_COUNT));
		high = FIELD_PREP(MTHCA_DB_SEND_COUNT, count) |
		       FIELD_PREP(MTHCA_DB_SEND_COUNTER, earlier) |
		       (high & MTHCA_LINK_OPCODE);
	}
	if (first.units_fence & MTHCA_LINK_FENCE)
		high |= MTHCA_DB_SEND_FENCE;

	mthca_doorbell(&dev->uar, MTHCA_DOORBELL_SEND, high,
		       FIELD_PREP(MTHCA_DB_QUEUE, qp->number) |
		       (first.units_fence & MTHCA_LINK_UNITS));
}

int mthca_build_send(struct mthca_qp *qp, const struct ib_send_wr *wr,
		     struct mthca_link *link);
void *mthca_build_mlx(struct mthca_qp *qp, const struct ib_send_wr *wr,
		      struct mthca_hw_wqe *wqe);

#endif
