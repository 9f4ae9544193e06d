// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Setting up a work queue, and starting it anew. */

#include "wq.h"

/* The queue has its sizes, and lies in @buffer. Returns 0 or ENOMEM. */
int mthca_wq_alloc_slots(struct mthca_wq *wq, void *buffer)
{
	if (!wq->wqe_cnt)
		return 0;
	wq->slots = calloc(wq->wqe_cnt, sizeof(*wq->slots));
	if (!wq->slots)
		return ENOMEM;

	for (u32 i = 0; i < wq->wqe_cnt; i++) {
		struct mthca_slot *slot = &wq->slots[i];

		slot->address = wq->offset + (i << wq->wqe_shift);
		slot->wqe = buffer + slot->address;
		slot->next = &wq->slots[(i + 1) % wq->wqe_cnt];
	}
	mthca_wq_rewind(wq);
	return 0;
}

void mthca_wq_set_open(struct mthca_wq *wq, bool open)
{
	mthca_lock(&wq->lock);
	wq->open = open;
	wq->capacity = open ? wq->wqe_cnt : 0;
	mthca_unlock(&wq->lock);
}

/* Empties a queue that the chip does not know. Needs its own lock and its CQ's. */
void mthca_wq_rewind(struct mthca_wq *wq)
{
	wq->head = 0;
	wq->tail = 0;
	for (u32 i = 0; i < wq->wqe_cnt; i++) {
		wq->slots[i].sequence = UINT32_MAX;
		wq->last = &wq->slots[i];
	}
	wq->retired = wq->last;
	if (wq->db_rec.hw)
		wq->db_rec.hw->counter = 0;
}

/* These two write what a zeroed ring needs before the first post. */
void mthca_format_sq(struct mthca_wq *sq, bool memfree)
{
	for (u32 i = 0; memfree && i < sq->wqe_cnt; i++)
		sq->slots[i].wqe->nda = htobe32(sq->slots[i].next->address);
}

/* @entries is the number that the program has asked for. */
void mthca_format_rq(struct mthca_wq *rq, u32 entries, bool memfree)
{
	for (u32 i = 0; i < rq->wqe_cnt; i++) {
		struct mthca_hw_wqe *wqe = rq->slots[i].wqe;
		u32 next = rq->slots[i].next->address;

		if (memfree) {
			wqe->nda = htobe32(next);
			wqe->nds = htobe32(mthca_recv_wqe_size(entries) >> MTHCA_DS_SHIFT);
			mthca_fill_with_terminators(wqe, rq->wqe_shift);
		} else {
			wqe->nda = htobe32(next | MTHCA_LINK_RECV_VALID);
			wqe->control = htobe32(MTHCA_WQE_SIGNALLED);
		}
	}
}
