// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs a send queue: starts WQEs in order and cuts them into packets (reference 07). */
#include "card.h"

#define WINDOW_PACKETS 256

struct packet *connected_packet(const struct qp *qp, enum operation kind, u32 psn)
{
	const struct port *port = qp_port(qp);
	struct packet *packet = packet_new();

	packet_address(packet, port, &qp->path);
	packet->service = qp->service;
	packet->operation = kind;
	packet->migrated = qp->migration == MIGRATION_MIGRATED;
	packet->pkey = port->set.pkeys[qp->path.pkey_index];
	packet->destination_qp = qp->remote_qpn;
	packet->psn = psn & PSN_MASK;
	return packet;
}

void requester_reload_retries(struct qp *qp)
{
	qp->requester.retries = qp->retry_count;
	qp->requester.rnr_retries = qp->path.rnr_retry;
}

void requester_start(struct qp *qp, u32 psn)
{
	struct requester *requester = &qp->requester;

	requester->unacknowledged_psn = psn;
	requester->next_psn = psn;
	requester->fresh_psn = psn;
	requester_reload_retries(qp);
}

void requester_check_drained(struct qp *qp)
{
	const struct wqe *oldest = send_oldest(qp);

	if (qp->state != QP_DRAINING || (oldest && oldest->started))
		return;
	qp->state = QP_SQD;
	if (qp->requester.report_drained)
		event_raise(qp->card, EVENT_DRAINED, qp->qpn);
}

static bool may_start(const struct qp *qp, const struct wqe *wqe)
{
	unsigned int reads = qp->requester.reads;

	return qp->state == QP_RTS && !(wqe->fence && reads) &&
	       !(wqe_needs_reply(wqe) && reads >= qp->requester_depth);
}

static void start(struct qp *qp, struct wqe *wqe, const struct request *request)
{
	struct requester *requester = &qp->requester;

	wqe->started = true;
	wqe->signalled = qp->signal_all || request->control & CONTROL_SIGNALLED;
	wqe->checksummed = qp->service == SERVICE_UD && qp->card->hca.checksum &&
			   request->control & CONTROL_CHECKSUMS;
	wqe->length = request->length;
	wqe->psn = requester->fresh_psn;
	if (wqe->opcode != WQE_NOP)
		wqe->packets = qp_is_datagram(qp) ? 1 : packets_for(qp, wqe->length);
	requester->fresh_psn += wqe->packets;
	requester->reads += wqe_needs_reply(wqe);
}

static enum operation operation_for(const struct wqe *wqe, u32 index)
{
	enum operation first = wqe_is_write(wqe) ? WRITE_FIRST : SEND_FIRST;

	if (wqe->opcode == WQE_READ)
		return READ_REQUEST;
	if (wqe_is_atomic(wqe))
		return wqe->opcode == WQE_FETCH_ADD ? FETCH_ADD : COMPARE_SWAP;
	if (index + 1 < wqe->packets)
		return first + (index ? SEND_MIDDLE : SEND_FIRST);
	return first + (index ? SEND_LAST : SEND_ONLY) + wqe_has_immediate(wqe);
}

/* A read that is repeated asks only for what is still missing. */
static enum syndrome send_connected(struct qp *qp, const struct wqe *wqe,
				    const struct request *request)
{
	struct requester *requester = &qp->requester;
	u32 index = requester->next_psn - wqe->psn, offset = index * qp->mtu;
	struct packet *packet = connected_packet(qp, operation_for(wqe, index),
						 requester->next_psn);
	bool last = wqe_needs_reply(wqe) || index + 1 == wqe->packets;
	enum syndrome syndrome = SYNDROME_NONE;

	if (wqe_is_write(wqe) || wqe_needs_reply(wqe)) {
		packet->remote_address = request->remote_address + offset;
		packet->rkey = request->rkey;
		packet->total_length = wqe->length - offset;
	}
	if (wqe_is_atomic(wqe)) {
		packet->operand = get64(request->raw, 0x20);
		packet->compare = get64(request->raw, 0x28);
	}
	if (!wqe_needs_reply(wqe)) {
		packet->immediate = request->immediate;
		packet->solicited = last && request->control & CONTROL_SOLICITED &&
				    wqe->opcode != WQE_WRITE;
		packet->length = MIN(qp->mtu, wqe->length - offset);
		syndrome = request_copy(qp, request, offset, packet->payload, packet->length,
					FROM_MEMORY);
	}
	if (syndrome) {
		packet_free(packet);
		return syndrome;
	}
	packet->ack_request = last || index % TURN_PACKETS == TURN_PACKETS - 1;
	requester->next_psn = last ? wqe->psn + wqe->packets : requester->next_psn + 1;
	wire_send(qp_port(qp), packet);
	return SYNDROME_NONE;
}

static enum syndrome send_packet(struct qp *qp, const struct wqe *wqe,
				 const struct request *request)
{
	if (!qp_is_datagram(qp))
		return send_connected(qp, wqe, request);
	qp->requester.next_psn++;
	return qp->service == SERVICE_UD ? datagram_send(qp, wqe, request) :
					   mlx_send(qp, wqe, request);
}

static bool window_open(const struct qp *qp)
{
	return qp->service != SERVICE_RC ||
	       qp->requester.next_psn - qp->requester.unacknowledged_psn < WINDOW_PACKETS;
}

static bool sent_in_full(const struct qp *qp, const struct wqe *wqe)
{
	return qp->requester.next_psn == wqe->psn + wqe->packets;
}

/* Sends what it may of one WQE. Returns whether the next one can follow. */
static bool transmit(struct qp *qp, struct wqe *wqe, int *budget)
{
	struct requester *requester = &qp->requester;
	struct request request;

	if (!wqe->syndrome)
		wqe->syndrome = request_load(qp, wqe, &request);
	if (!wqe->syndrome && !wqe->started)
		start(qp, wqe, &request);
	while (!wqe->syndrome && !sent_in_full(qp, wqe) && *budget > 0 && window_open(qp)) {
		wqe->syndrome = send_packet(qp, wqe, &request);
		--*budget;
	}

	/* A failure waits for the WQEs before it to complete. */
	if (wqe->syndrome && wqe == send_oldest(qp))
		send_fail(qp, wqe->syndrome);
	if (wqe->syndrome || !sent_in_full(qp, wqe))
		return false;
	requester->cursor++;
	requester_acknowledge(qp, qp->service == SERVICE_RC ? requester->unacknowledged_psn :
							      requester->next_psn);
	return true;
}

/* Takes one turn. Returns whether there is more to do at once. */
bool requester_run(struct qp *qp)
{
	struct requester *requester = &qp->requester;
	int budget = TURN_PACKETS;

	if (requester->timed_out)
		requester_time_out(qp);
	if (qp->state == QP_SQE || qp->state == QP_ERR)
		send_flush(qp, FLUSHED);
	while (requester->cursor != qp->sq.wqes.tail && !requester->backing_off && !qp->doomed &&
	       budget > 0 && window_open(qp)) {
		struct wqe *wqe = fifo_at(&qp->sq.wqes, requester->cursor);

		if ((!wqe->started && !may_start(qp, wqe)) || !transmit(qp, wqe, &budget))
			break;
	}
	requester_await_ack(qp);
	return budget <= 0;
}
