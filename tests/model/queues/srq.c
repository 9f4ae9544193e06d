// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The list of a shared receive queue (reference 09, sections 4 and 5). */
#include "card.h"

struct srq *srq_find(const struct card *card, u32 srqn)
{
	return map_find(&card->hca.srqs, srqn);
}

/* A mem-free context has a byte that Linux fills as if it named an EQ. */
static void report(struct srq *srq, enum event type)
{
	struct card *card = srq->card;

	if (memfree(card) && card->config.srq_events_by_context && card_working(card))
		eq_post(eq_find(card, get_bits(srq->context, 0x18, 31, 24)),
			&(struct eqe){ .type = type, .number = srq->srqn });
	else
		event_raise(card, type, srq->srqn);
}

static void fail(struct srq *srq)
{
	srq->failed = true;
	report(srq, EVENT_SRQ_ERROR);
	map_for_each(slot, &srq->card->hca.qps) {
		struct qp *qp = (void *)slot->value;

		if (qp->shared && qp->srq == srq->srqn)
			engine_doom(qp);
	}
}

static bool announce(struct srq *srq)
{
	struct work_queue *queue = &srq->queue;
	struct wqe wqe = {
		.address = srq->next,
		.nds = MIN(queue->stride, MAX_WQE_BYTES) / DS_BYTES,
	};
	struct link link;

	if (!queue_list(queue, wqe.address)) {
		queue_broke(srq, SRQ_6, "WQE 0x%x of SRQ 0x%x was posted with %zu outstanding",
			    wqe.address, srq->srqn, queue->addresses.count);
		return false;
	}
	if (!queue_remember(srq->card, queue, &wqe, false) ||
	    !queue_read_link(srq->card, queue, wqe.address, &link)) {
		rule_report(srq->card, WQE_1, uar_of_process(srq->card, srq->uar),
			    "WQE 0x%x of SRQ 0x%x is not in its region", wqe.address, srq->srqn);
		return false;
	}
	if (!(link.opcode & 1))
		queue_broke(srq, SRQ_5, "WQE 0x%x of SRQ 0x%x lacks bit 0", wqe.address,
			    srq->srqn);
	wqe.next_wqe = link.address;
	fifo_push(&queue->wqes, &wqe, sizeof(wqe));
	queue->announced++;
	srq->next = link.address;
	srq->next_known = true;
	return true;
}

static void announce_all(struct srq *srq, int count)
{
	while (count > 0 && announce(srq))
		count--;
	if (count)
		fail(srq);
}

void srq_doorbell(struct card *card, const struct doorbell *doorbell)
{
	u32 number = bits(doorbell->low, 31, 8), first = doorbell->high & WQE_ADDRESS;
	struct srq *srq = srq_find(card, number);

	card->count.doorbell.srq++;
	if (!srq || srq->uar != doorbell->uar)
		rule_report(card, SRQ_8, process_untrusted(card, doorbell->uar),
			    "%s SRQ 0x%x was rung through UAR %u", srq ? "live" : "absent", number,
			    doorbell->uar);
	if (!srq || srq->uar != doorbell->uar || srq->failed) {
		card->count.doorbell.dropped++;
		return;
	}
	if (srq->next_known && srq->next != first)
		queue_broke(srq, SRQ_5, "WQE 0x%x of SRQ 0x%x follows one that pointed to 0x%x",
			    first, number, srq->next);
	srq->next = first;
	announce_all(srq, bits(doorbell->low, 7, 0) ?: 256);
}

void srq_refresh(struct srq *srq)
{
	if (!srq->failed)
		announce_all(srq, queue_read_db_rec(srq->card, &srq->queue));
}

bool srq_take(struct srq *srq, struct wqe *wqe)
{
	struct fifo *posted = &srq->queue.wqes;

	srq_refresh(srq);
	if (srq->failed || !fifo_count(posted))
		return false;
	*wqe = *(struct wqe *)fifo_first(posted);
	posted->head++;
	if (fifo_count(posted) < srq->limit) {
		srq->limit = 0;
		report(srq, EVENT_SRQ_LIMIT);
	}
	return true;
}

/* A WQE that a QP took is about to complete. */
void srq_retire(struct qp *qp, const struct wqe *wqe)
{
	struct srq *srq = srq_find(qp->card, qp->srq);
	struct link link;

	if (!srq)
		return;
	map_set(&srq->queue.addresses, wqe->address, false);
	if (queue_read_link(qp->card, &srq->queue, wqe->address, &link) &&
	    link.address != wqe->next_wqe)
		queue_broke(srq, SRQ_5, "the link of posted WQE 0x%x of SRQ 0x%x changed",
			    wqe->address, srq->srqn);
}
