/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The parts that all WQEs are made of. */
#ifndef MTHCA_WQE_H
#define MTHCA_WQE_H

#include "context.h"
#include "hw/memory.h"
#include "hw/wqe.h"

/* log2 of the distance between WQEs that have @size bytes */
static inline u32 mthca_wqe_shift(u32 size)
{
	return ilog32(max_t(u32, size, MTHCA_MIN_STRIDE) - 1);
}

static inline u32 mthca_recv_wqe_size(u32 entries)
{
	return sizeof(struct mthca_hw_wqe) + entries * sizeof(struct mthca_hw_data_seg);
}

static inline u32 mthca_wqe_cnt(const struct mthca_context *context, u32 requests)
{
	return context->memfree && requests ? roundup_pow_of_two(requests) : requests;
}

/* To the chip, 0 means 2 GiB, and the top bit means inline data. */
static __always_inline bool mthca_length_is_ordinary(u32 length)
{
	return likely((int)length > 0);
}

static __always_inline void mthca_set_data_seg(struct mthca_hw_data_seg *seg, u32 lkey, u64 address,
					       u32 length)
{
	seg->length = htobe32(length);
	seg->lkey = htobe32(lkey);
	seg->address = htobe64(address);
}

/* Leaves empty entries out. Returns how many segments it has written, or -EINVAL. */
static __always_inline int mthca_set_data_segs(struct mthca_hw_data_seg *segs,
					       const struct ibv_sge *sges, u32 count)
{
	struct mthca_hw_data_seg *seg = segs;

	for (const struct ibv_sge *sge = sges; sge != sges + count; sge++) {
		if (mthca_length_is_ordinary(sge->length))
			mthca_set_data_seg(seg++, sge->lkey, sge->addr, sge->length);
		else if (sge->length == MTHCA_DATA_MAX)
			mthca_set_data_seg(seg++, sge->lkey, sge->addr, 0);
		else if (sge->length)
			return -EINVAL;
	}
	return seg - segs;
}

/* Ends a scatter list that is shorter than the chip expects. */
static __always_inline void mthca_set_terminator(struct mthca_hw_data_seg *seg)
{
	mthca_set_data_seg(seg, MTHCA_KEY_TERMINATOR, 0, 0);
}

/* For a new receive WQE, all of which the chip may read */
static inline void mthca_fill_with_terminators(struct mthca_hw_wqe *wqe, u32 wqe_shift)
{
	struct mthca_hw_data_seg *segs = (void *)wqe;

	for (u32 i = 1; i < BIT(wqe_shift - MTHCA_DS_SHIFT); i++)
		mthca_set_terminator(&segs[i]);
}

#endif
