// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Puts received data into the current receive WQE's buffers (reference 08, section 2). */
#include "card.h"

#define TAVOR_TERMINATOR_KEY 1

static enum syndrome fetch(struct qp *qp, const struct work_queue *queue, struct wqe *wqe, u8 *raw)
{
	u64 current;

	if (!queue_fetch(qp->card, queue, wqe->address, raw, wqe->nds * DS_BYTES)) {
		qp_lose_wqe(qp, wqe->address);
		return UNREADABLE_WQE;
	}
	current = wqe_digest(raw, wqe->nds, false);
	if (current != wqe->digest)
		queue_broke(qp, qp->shared ? SRQ_7 : WQE_3,
			    "receive WQE 0x%x of QP 0x%x changed after it was announced",
			    wqe->address, qp->qpn);
	wqe->digest = current;
	return SYNDROME_NONE;
}

/* Only a list that fills a fixed slot can have a terminator. */
static bool ends_list(struct qp *qp, const u8 *entry)
{
	u32 key = get32(entry, 0x04);

	if (get32(entry, 0x00) || (!qp->shared && !memfree(qp->card)))
		return false;
	if (key == TERMINATOR_KEY || (key == TAVOR_TERMINATOR_KEY && !memfree(qp->card)))
		return true;
	if (!all_zero(entry, DS_BYTES))
		return false;
	if (qp->shared)
		queue_broke(qp, SRQ_7, "a WQE of SRQ 0x%x has no terminator", qp->srq);
	else
		rule_report(qp->card, WQE_12,
			    exception_allowed(qp->card) || process_untrusted(qp->card, qp->uar),
			    "a receive WQE of QP 0x%x has no terminator", qp->qpn);
	return true;
}

/* An entry is looked at only when data reaches it. */
enum syndrome receive_scatter(struct qp *qp, u64 offset, const u8 *data, u32 bytes)
{
	const struct srq *srq = qp->shared ? srq_find(qp->card, qp->srq) : NULL;
	const struct work_queue *queue = srq ? &srq->queue : &qp->rq;
	struct wqe *wqe = fifo_first(&qp->rq.wqes);
	u8 raw[MAX_WQE_BYTES];
	enum syndrome syndrome = fetch(qp, queue, wqe, raw);

	if (syndrome)
		return syndrome;
	for (u32 unit = 1; unit < wqe->nds && bytes; unit++) {
		const u8 *entry = raw + unit * DS_BYTES;
		struct segment segment = segment_decode(entry);
		struct access access = {
			segment.key, queue->window.pd, LOCAL_WRITE, segment.address + offset
		};
		u32 piece;

		if (ends_list(qp, entry))
			break;
		if (get_bit(entry, 0x00, 31)) {
			queue_broke(qp, WQE_2, "a receive WQE of QP 0x%x has inline data",
				    qp->qpn);
			return LOCAL_OPERATION;
		}
		if (offset >= segment.length) {
			offset -= segment.length;
			continue;
		}
		piece = MIN(bytes, segment.length - offset);
		if ((segment.length == LONGEST_SEGMENT &&
		     !segment_allowed(qp, &segment, access.pd, LOCAL_WRITE)) ||
		    !access_copy(qp->card, &access, (u8 *)data, piece, TO_MEMORY))
			return LOCAL_PROTECTION;
		data += piece;
		bytes -= piece;
		offset = 0;
	}
	return bytes ? LOCAL_LENGTH : SYNDROME_NONE;
}
