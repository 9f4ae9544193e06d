// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The requester's side of reliability: responses, NAKs, timers and retries. */
#include "card.h"

#define SHORTEST_TIMER	MILLISECOND
#define ACK_TIMER_UNIT	4096	/* ns */
#define RNR_FOREVER	7

static u64 stretch(const struct qp *qp, u64 delay)
{
	return MAX(delay, SHORTEST_TIMER) * qp->card->config.slowdown;
}

/* The codes of the InfiniBand specification: 10 us, 20, 30, 40, 60, 80, 120 and so on. */
static u64 rnr_delay(u8 code)
{
	u64 tens = code == 1 ? 1 : (2 + code % 2) * BIT((code ?: 32) / 2 - 1);

	return tens * 10 * MICROSECOND;
}

/*
 * The QP acts on a time-out only at its next turn. A peer that is merely waiting for its own turn
 * gets that first, so a busy host never costs a retry.
 */
static void timer_expired(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct qp, requester.timer);

	qp->requester.timed_out = !qp->requester.backing_off;
	qp->requester.backing_off = false;
	engine_schedule(qp);
}

void requester_await_ack(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	if (qp->service == SERVICE_RC && qp->path.ack_timeout &&
	    !timer_running(&requester->timer) &&
	    requester->next_psn != requester->unacknowledged_psn)
		timer_start(&requester->timer,
			    stretch(qp, ACK_TIMER_UNIT * BIT(qp->path.ack_timeout)), timer_expired);
}

static void go_back(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	timer_stop(&requester->timer);
	requester->timed_out = false;
	requester->backing_off = false;
	requester->recovering = true;
	requester->next_psn = requester->unacknowledged_psn;
	requester->cursor = requester->unfinished;
	engine_schedule(qp);
}

static void retry(struct qp *qp, u64 *counter)
{
	if (qp->requester.retries) {
		qp->requester.retries--;
	} else if (qp->migration != MIGRATION_ARMED || !migrate(qp)) {
		send_fail(qp, RETRIES_EXCEEDED);
		return;
	}
	++*counter;
	go_back(qp);
}

void requester_time_out(struct qp *qp)
{
	qp->requester.timed_out = false;
	if (qp->state != QP_ERR && send_oldest(qp))
		retry(qp, &qp->card->count.retry.timeout);
}

static void back_off(struct qp *qp, u8 timer_code)
{
	struct requester *requester = &qp->requester;

	if (!requester->rnr_retries) {
		send_fail(qp, RNR_RETRIES_EXCEEDED);
		return;
	}
	if (qp->path.rnr_retry != RNR_FOREVER)
		requester->rnr_retries--;
	requester->retries = qp->retry_count;
	qp->card->count.retry.rnr++;
	go_back(qp);
	requester->backing_off = true;
	timer_start(&requester->timer, stretch(qp, rnr_delay(timer_code)), timer_expired);
}

static void advance(struct qp *qp, u32 psn)
{
	struct requester *requester = &qp->requester;

	if (psn == requester->unacknowledged_psn)
		return;
	requester->unacknowledged_psn = psn;
	if (before(requester->next_psn, psn))
		requester->next_psn = psn;
	requester->timed_out = false;
	requester->recovering = false;
	if (!requester->backing_off)
		timer_stop(&requester->timer);
	requester_reload_retries(qp);
}

/*
 * Completes the WQEs whose packets all lie before a PSN. Returns false if that PSN is past a read
 * or an atomic whose response is still missing.
 */
bool requester_acknowledge(struct qp *qp, u32 end)
{
	struct requester *requester = &qp->requester;
	struct wqe *wqe;

	while ((wqe = send_oldest(qp)) && wqe->started) {
		u32 wqe_end = wqe->psn + wqe->packets;

		if (!wqe_needs_reply(wqe))
			advance(qp, before(end, wqe_end) ? end : wqe_end);
		if (requester->unacknowledged_psn != wqe_end)
			break;
		requester->reads -= wqe_needs_reply(wqe);
		send_complete(qp);
	}
	if (before(requester->cursor, requester->unfinished))
		requester->cursor = requester->unfinished;
	requester_check_drained(qp);
	return requester->unacknowledged_psn == end;
}

static enum syndrome store_response(struct qp *qp, struct wqe *wqe, const struct packet *packet)
{
	u32 offset = (qp->requester.unacknowledged_psn - wqe->psn) * qp->mtu;
	bool atomic = packet->operation == ATOMIC_ACKNOWLEDGE;
	u64 old = atomic_swab(qp->card, packet->operand);
	struct request request;
	enum syndrome syndrome;

	if (atomic ? !wqe_is_atomic(wqe) :
	    wqe->opcode != WQE_READ || packet->length != MIN(qp->mtu, wqe->length - offset))
		return BAD_RESPONSE;
	syndrome = request_load(qp, wqe, &request);
	if (syndrome)
		return syndrome;
	if (atomic)
		return request_copy(qp, &request, 0, (u8 *)&old, sizeof(old), TO_MEMORY);
	return request_copy(qp, &request, offset, (u8 *)packet->payload, packet->length, TO_MEMORY);
}

static void take_response(struct qp *qp, const struct packet *packet, u32 psn)
{
	enum syndrome syndrome = store_response(qp, send_oldest(qp), packet);

	if (syndrome) {
		send_fail(qp, syndrome);
		return;
	}
	advance(qp, psn + 1);
	requester_acknowledge(qp, psn + 1);
}

static void take_nak(struct qp *qp, u8 verdict)
{
	switch (verdict) {
	case NAK_SEQUENCE:
		retry(qp, &qp->card->count.retry.sequence);
		break;
	case NAK_INVALID_REQUEST:
		send_fail(qp, REMOTE_INVALID_REQUEST);
		break;
	case NAK_ACCESS:
		send_fail(qp, REMOTE_ACCESS);
		break;
	case NAK_OPERATION:
		send_fail(qp, REMOTE_OPERATION);
		break;
	default:
		back_off(qp, verdict - NAK_RNR);
	}
}

void requester_receive(struct qp *qp, const struct packet *packet)
{
	struct requester *requester = &qp->requester;
	u32 distance = (packet->psn - requester->unacknowledged_psn) & PSN_MASK;
	u32 psn = requester->unacknowledged_psn + distance;
	bool plain = packet->operation == ACKNOWLEDGE;

	if (distance >= requester->fresh_psn - requester->unacknowledged_psn)
		return;
	if (!requester_acknowledge(qp, psn + (plain && packet->verdict == ACK))) {
		if (!requester->recovering)
			retry(qp, &qp->card->count.retry.sequence);
	} else if (!plain) {
		take_response(qp, packet, psn);
	} else if (packet->verdict != ACK) {
		take_nak(qp, packet->verdict);
	}
	if (requester->cursor != qp->sq.wqes.tail)
		engine_schedule(qp);
	requester_await_ack(qp);
}
