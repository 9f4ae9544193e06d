// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A QP's receive WQEs (reference 08, section 5). The head of the FIFO is the one that the next
 * or current message fills. With an SRQ the FIFO holds only a WQE that the QP has taken.
 */
#include "card.h"

#define FIRST_ERROR_POLL	MILLISECOND
#define SLOWEST_ERROR_POLL	(32 * MILLISECOND)

static void announce(struct qp *qp, u32 address, u32 nds)
{
	struct wqe wqe = { .address = address, .nds = nds };

	/* A WQE that cannot be read is reported when a message needs it. */
	queue_remember(qp->card, &qp->rq, &wqe, false);
	fifo_push(&qp->rq.wqes, &wqe, sizeof(wqe));
	qp->rq.announced++;
}

static void check_predecessor(struct qp *qp, u32 address, u32 nds)
{
	const struct wqe *last = fifo_last(&qp->rq.wqes);
	struct link link;

	if (qp->next_receive && qp->next_receive - 1 != address)
		queue_broke(qp, WQE_7,
			    "receive WQE 0x%x of QP 0x%x follows one that pointed to 0x%x", address,
			    qp->qpn, qp->next_receive - 1);
	else if (last && queue_read_link(qp->card, &qp->rq, last->address, &link) &&
		 (link.address != address || link.nds != nds))
		queue_bent(qp, WQE_5,
			   "QP 0x%x: receive 0x%x of size %u was linked as 0x%x of size %u",
			   qp->qpn, address, nds, link.address, link.nds);
}

static bool walk_tavor(struct qp *qp, const struct link *first, u32 count)
{
	struct link link = *first;

	check_predecessor(qp, link.address, link.nds);
	for (; count; count--) {
		u32 address = link.address;

		if (!link.nds) {
			queue_broke(qp, WQE_7,
				    "the doorbell of QP 0x%x counts %u receives too many",
				    qp->qpn, count);
			return false;
		}
		if (!queue_list(&qp->rq, address)) {
			queue_broke(qp, WQE_11,
				    "receive WQE 0x%x of QP 0x%x is already outstanding", address,
				    qp->qpn);
			return false;
		}
		announce(qp, address, link.nds);
		if (!queue_read_link(qp->card, &qp->rq, address, &link)) {
			qp_lose_wqe(qp, address);
			return false;
		}
		if (!(link.opcode & 1) || !link.doorbell)
			queue_broke(qp, WQE_7,
				    "receive WQE 0x%x of QP 0x%x lacks a fixed bit of its link",
				    address, qp->qpn);
		qp->next_receive = link.address + 1;
	}
	return true;
}

void receive_doorbell(struct card *card, const struct doorbell *doorbell)
{
	struct qp *qp = qp_for_doorbell(card, doorbell, false);
	struct link first = {
		.address = doorbell->high & WQE_ADDRESS,
		.nds = bits(doorbell->high, 5, 0),
	};

	card->count.doorbell.receive++;
	if (!qp)
		return;
	if (!walk_tavor(qp, &first, bits(doorbell->low, 7, 0) ?: 256))
		engine_doom(qp);
	if (qp->state == QP_ERR)
		receive_flush(qp);
}

static void read_record(struct qp *qp)
{
	struct work_queue *rq = &qp->rq;
	int fresh = queue_read_db_rec(qp->card, rq);

	if (fresh > 0 && fifo_count(&rq->wqes) + fresh > rq->slots) {
		queue_broke(qp, WQE_11, "QP 0x%x has %u receives outstanding in %u slots",
			    qp->qpn, fifo_count(&rq->wqes) + fresh, rq->slots);
		fresh = -1;
	}
	if (fresh < 0) {
		db_rec_release(qp->card, &rq->db_rec);
		engine_doom(qp);
	}
	while (fresh-- > 0)
		announce(qp, queue_slot(rq, rq->announced),
			 MIN(rq->stride, MAX_WQE_BYTES) / DS_BYTES);
}

/* Makes a WQE ready for a message that begins. */
bool receive_available(struct qp *qp)
{
	struct srq *srq = qp->shared ? srq_find(qp->card, qp->srq) : NULL;
	struct wqe wqe;

	read_record(qp);
	if (srq && !fifo_count(&qp->rq.wqes) && srq_take(srq, &wqe))
		fifo_push(&qp->rq.wqes, &wqe, sizeof(wqe));
	return fifo_count(&qp->rq.wqes);
}

/* Software may reuse the slot as soon as it sees the CQE, so let go of the WQE first. */
static struct wqe retire(struct qp *qp)
{
	struct wqe wqe = *(struct wqe *)fifo_first(&qp->rq.wqes);

	if (qp->shared)
		srq_retire(qp, &wqe);
	queue_pop(&qp->rq);
	return wqe;
}

void receive_complete(struct qp *qp, struct completion *completion, const struct packet *last,
		      u32 bytes)
{
	struct wqe wqe = retire(qp);

	if (packet_has_immediate(last))
		put32(completion->cqe, 0x10, last->immediate);
	put32(completion->cqe, 0x14, bytes);
	put32(completion->cqe, 0x1c, get32(completion->cqe, 0x1c) | packet_opcode(last) << 24);
	completion->solicited = last->solicited;
	completion_finish(qp, completion, qp->receive_cq, &wqe);
}

/* On a Tavor the one CQE may stand for further WQEs, if the QP is not to go on. */
static void fail_oldest(struct qp *qp, bool flushing, enum syndrome syndrome)
{
	struct card *card = qp->card;
	struct completion completion = {};
	struct wqe wqe = retire(qp);
	u32 further = flushing ? flush_extent(card, fifo_count(&qp->rq.wqes)) : 0;

	for (u32 i = 0; i < further; i++)
		retire(qp);
	if (memfree(card) && card->config.last_wqe_erratum && !qp->shared &&
	    wqe.address == queue_slot(&qp->rq, qp->rq.slots - 1))
		wqe.address = qp->rq.base - qp->rq.stride;
	completion_fail(&completion, false, syndrome,
			memfree(card) || qp->shared ? MEANINGLESS_COUNT : further);
	completion_finish(qp, &completion, qp->receive_cq, &wqe);
}

/* The current WQE cannot take its message. */
void receive_fail(struct qp *qp, enum syndrome syndrome)
{
	bool survives = syndrome == LOCAL_LENGTH && qp->service != SERVICE_RC &&
			qp->card->config.survive_short_receive;

	if (syndrome != UNREADABLE_WQE)
		fail_oldest(qp, !survives, syndrome);
	if (!survives)
		qp_fail(qp, syndrome == UNREADABLE_WQE ? EVENT_QP_FATAL : EVENT_NONE);
}

static void error_poll_due(struct timer *timer)
{
	receive_poll_in_error(container_of(timer, struct qp, error_poll));
}

void receive_flush(struct qp *qp)
{
	read_record(qp);
	qp->error_poll_interval = fifo_count(&qp->rq.wqes) ? 0 : 2 * qp->error_poll_interval;
	while (fifo_count(&qp->rq.wqes))
		fail_oldest(qp, true, FLUSHED);

	/* Nothing announces a mem-free receive, so look again, ever less often. */
	if (!qp->rq.db_rec.claimed)
		return;
	qp->error_poll_interval = MIN(MAX(qp->error_poll_interval, FIRST_ERROR_POLL),
				      SLOWEST_ERROR_POLL);
	timer_start(&qp->error_poll, qp->error_poll_interval, error_poll_due);
}

void receive_poll_in_error(struct qp *qp)
{
	if (qp->state == QP_ERR && !qp->card->config.prompted_receives && card_working(qp->card))
		receive_flush(qp);
}
