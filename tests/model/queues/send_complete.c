// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completing and flushing send WQEs (references 05, section 7, and 08, section 6). */
#include "card.h"

/*
 * The send queue's FIFO starts with unsignalled WQEs that have finished. They stay outstanding,
 * since software cannot know that until a later one completes.
 */
struct wqe *send_oldest(const struct qp *qp)
{
	u32 position = qp->requester.unfinished;

	return position == qp->sq.wqes.tail ? NULL : fifo_at(&qp->sq.wqes, position);
}

static void report(struct qp *qp, struct completion *completion, const struct wqe *wqe)
{
	completion_finish(qp, completion, qp->send_cq, wqe);
	while (qp->sq.wqes.head != qp->requester.unfinished)
		queue_pop(&qp->sq);
}

static u64 *of_service(struct by_service *counters, enum service service)
{
	switch (service) {
	case SERVICE_RC:
		return &counters->rc;
	case SERVICE_UC:
		return &counters->uc;
	case SERVICE_UD:
		return &counters->ud;
	default:
		return &counters->mlx;
	}
}

static void count(struct counters *counters, enum service service, const struct wqe *wqe)
{
	*of_service(&counters->messages, service) += wqe->opcode != WQE_NOP;
	*of_service(&counters->bytes, service) += wqe->length;
	counters->wqe.send += wqe->opcode == WQE_SEND || wqe->opcode == WQE_SEND_IMMEDIATE;
	counters->wqe.write += wqe_is_write(wqe);
	counters->wqe.read += wqe->opcode == WQE_READ;
	counters->wqe.atomic += wqe_is_atomic(wqe);
	counters->wqe.nop += wqe->opcode == WQE_NOP;
	counters->wqe.inlined += wqe->inlined;
	counters->wqe.fenced += wqe->fence;
	counters->wqe.checksum += wqe->checksummed;
}

/* The oldest WQE has succeeded. */
void send_complete(struct qp *qp)
{
	const struct wqe *wqe = send_oldest(qp);
	struct completion completion = {};

	count(&qp->card->count, qp->service, wqe);
	qp->requester.unfinished++;
	if (!wqe->signalled)
		return;
	if (wqe_needs_reply(wqe))
		put32(completion.cqe, 0x14, wqe->length);
	put_bits(completion.cqe, 0x1c, 31, 24, wqe->opcode);
	put_bit(completion.cqe, 0x1c, 23, true);
	report(qp, &completion, wqe);
}

/* Passes the WQEs that a Tavor's error CQE covers beyond the first. Returns its doorbell count. */
static u32 cover_doorbells(struct qp *qp)
{
	const struct fifo *wqes = &qp->sq.wqes;
	u32 further = 0, left;

	for (u32 position = qp->requester.unfinished;
	     qp->card->config.flush != FLUSH_DOORBELL && position != wqes->tail; position++)
		further += ((const struct wqe *)fifo_at(wqes, position))->rung;
	further = flush_extent(qp->card, further);

	left = further;
	for (const struct wqe *wqe; (wqe = send_oldest(qp)) && (left || !wqe->rung);) {
		left -= wqe->rung;
		qp->requester.unfinished++;
	}
	return further;
}

/* Ends every unfinished WQE, the oldest with the given syndrome. */
void send_flush(struct qp *qp, enum syndrome syndrome)
{
	struct requester *requester = &qp->requester;
	const struct wqe *wqe;

	while ((wqe = send_oldest(qp))) {
		struct completion completion = {};

		requester->unfinished++;
		completion_fail(&completion, true, syndrome,
				memfree(qp->card) ? MEANINGLESS_COUNT : cover_doorbells(qp));
		report(qp, &completion, wqe);
		syndrome = FLUSHED;
	}
	requester->cursor = requester->unfinished;
	requester->next_psn = requester->fresh_psn;
	requester->unacknowledged_psn = requester->fresh_psn;
}

/* The oldest WQE has failed. */
void send_fail(struct qp *qp, enum syndrome syndrome)
{
	if (syndrome == UNREADABLE_WQE) {
		qp_fail(qp, EVENT_QP_FATAL);
		return;
	}
	send_flush(qp, syndrome);
	if (qp->service == SERVICE_RC)
		qp_fail(qp, EVENT_NONE);
	else
		qp->state = QP_SQE;
}
