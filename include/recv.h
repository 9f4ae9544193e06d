/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/**
 * DOC: Posting receives
 *
 * In Tavor mode a link gives the next entry's size and a doorbell counts the
 * new ones. A mem-free chip reads a counter in memory when a message arrives.
 * It scatters until it meets a terminator or the end of the slot, and so does
 * either chip in an SRQ. Slots start out full of terminators, so a list needs
 * one of its own only if it is shorter than the longest that the queue has had.
 *
 * A receive is so little work that saving registers for calls would be much of
 * it. So a post first tries one batch that is "brief": it calls nothing, and
 * stops at whatever is unusual. What that leaves is posted out of line.
 */
#ifndef MTHCA_RECV_H
#define MTHCA_RECV_H

#include "post.h"

/* For a list that has no odd entry, and is neither empty nor the longest yet */
static __always_inline bool
mthca_put_usual_scatter(struct mthca_hw_wqe *wqe, const struct ib_recv_wr *wr,
			const u32 *longest, bool terminate)
{
	struct mthca_hw_data *data = (void *)(wqe + 1);
	u32 count = wr->num_sge;

	if (unlikely(count != *longest)) {
		/* Read anew, which spares the other branch a register. */
		if (!count || count > READ_ONCE(*longest))
			return false;
		if (terminate)
			mthca_put_terminator(data + count);
	}
	return mthca_put_ordinary(data, wr->sg_list, count);
}

/* Returns the size of the WQE, or 0 if @wr is bad. */
static inline u32 mthca_put_scatter(struct mthca_hw_wqe *wqe,
				    const struct ib_recv_wr *wr, u32 max_sge,
				    u32 *longest, bool terminate)
{
	struct mthca_hw_data *data = (void *)(wqe + 1), *end;

	if ((u32)wr->num_sge > max_sge)
		return 0;
	*longest = max_t(u32, *longest, wr->num_sge);

	end = mthca_put_pointers(data, wr->sg_list, wr->num_sge);
	if (!end)
		return 0;
	if (terminate && end < data + *longest)
		mthca_put_terminator(end);
	return mthca_wqe_units(wqe, end);
}

static __always_inline void mthca_ring_recv(struct ib_device *ibdev, u32 first,
					    u32 queue, u32 count)
{
	mthca_doorbell(&to_mthca(ibdev)->uar, MTHCA_DOORBELL_RECV, first,
		       FIELD_PREP(MTHCA_DB_QUEUE, queue) |
		       (count & MTHCA_DB_RECV_COUNT));
}

#endif
