// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Incoming RC and UC packets: sequence, sends and RDMA writes (reference 07, section 6). */
#include "card.h"

#define HALF_PSN_SPACE BIT(23)

static bool is_response(const struct packet *packet)
{
	return packet->operation >= READ_RESPONSE_FIRST && packet->operation <= ATOMIC_ACKNOWLEDGE;
}

static bool wants_reply(const struct packet *packet)
{
	return packet->operation >= READ_REQUEST;
}

/* The operations of sends and writes run in parallel, so this gives a write's as a send's. */
static enum operation position_of(const struct packet *packet)
{
	return wants_reply(packet) ? SEND_ONLY : packet->operation % WRITE_FIRST;
}

static bool begins_message(const struct packet *packet)
{
	return position_of(packet) == SEND_FIRST || position_of(packet) >= SEND_ONLY;
}

static bool ends_message(const struct packet *packet)
{
	return position_of(packet) >= SEND_LAST;
}

static struct outcome not_ready(const struct qp *qp)
{
	return (struct outcome){ NAK_RNR + qp->min_rnr_timer, EVENT_NONE, SYNDROME_NONE };
}

static struct outcome accept_send(struct qp *qp, const struct packet *packet)
{
	struct responder *responder = &qp->responder;
	enum syndrome syndrome;

	if (begins_message(packet) && !receive_available(qp))
		return not_ready(qp);
	syndrome = receive_scatter(qp, responder->received, packet->payload, packet->length);
	if (syndrome)
		return (struct outcome){
			syndrome == LOCAL_LENGTH ? NAK_INVALID_REQUEST : NAK_OPERATION, EVENT_NONE,
			syndrome
		};
	responder->received += packet->length;
	if (ends_message(packet))
		receive_complete(qp, &(struct completion){}, packet, responder->received);
	return ACCEPTED;
}

static struct outcome accept_write(struct qp *qp, const struct packet *packet)
{
	struct responder *responder = &qp->responder;
	struct access target;
	u32 left;

	if (begins_message(packet)) {
		responder->target = (struct access){
			packet->rkey, qp->pd, REMOTE_WRITE, packet->remote_address
		};
		responder->write_length = packet->total_length;
		if (!(qp->may_serve & REMOTE_WRITE))
			return INVALID_REQUEST;
		if (packet->total_length &&
		    !access_allowed(qp->card, &responder->target, packet->total_length))
			return ACCESS_VIOLATION;
	}
	left = responder->write_length - responder->received;
	if (ends_message(packet) ? packet->length != left : packet->length >= left)
		return INVALID_REQUEST;
	if (packet_has_immediate(packet) && !receive_available(qp))
		return not_ready(qp);

	target = responder->target;
	target.address += responder->received;
	if (packet->length &&
	    !access_copy(qp->card, &target, (u8 *)packet->payload, packet->length, TO_MEMORY))
		return ACCESS_VIOLATION;
	responder->received += packet->length;
	if (packet_has_immediate(packet))
		receive_complete(qp, &(struct completion){}, packet, responder->received);
	return ACCEPTED;
}

static struct outcome accept(struct qp *qp, const struct packet *packet)
{
	struct responder *responder = &qp->responder;
	enum message_kind kind = packet->operation < WRITE_FIRST ? IN_SEND : IN_WRITE;
	struct outcome outcome;

	if (responder->message != (begins_message(packet) ? BETWEEN_MESSAGES : kind) ||
	    (ends_message(packet) ? packet->length > qp->mtu : packet->length != qp->mtu))
		return INVALID_REQUEST;
	if (begins_message(packet))
		responder->received = 0;
	if (wants_reply(packet))
		outcome = reply_accept(qp, packet);
	else
		outcome = kind == IN_SEND ? accept_send(qp, packet) : accept_write(qp, packet);
	if (outcome.verdict != ACK)
		return outcome;

	responder->message = ends_message(packet) ? BETWEEN_MESSAGES : kind;
	responder->messages += ends_message(packet);
	responder->expected_psn +=
		packet->operation == READ_REQUEST ? packets_for(qp, packet->total_length) : 1;
	return outcome;
}

static void receive_reliable(struct qp *qp, const struct packet *packet)
{
	struct responder *responder = &qp->responder;
	u32 ahead = (packet->psn - responder->expected_psn) & PSN_MASK;
	struct outcome outcome = { NAK_SEQUENCE, EVENT_NONE, SYNDROME_NONE };

	if (ahead >= HALF_PSN_SPACE) {
		if (wants_reply(packet))
			reply_repeat(qp, packet);
		else if (packet->ack_request)
			responder_answer(qp, responder->expected_psn - 1, ACCEPTED);
		return;
	}
	if (ahead && responder->awaiting_resend)
		return;
	if (!ahead)
		outcome = accept(qp, packet);
	responder->awaiting_resend = outcome.verdict != ACK;
	if (outcome.verdict != ACK)
		responder_answer(qp, responder->expected_psn, outcome);
	else if (packet->ack_request && !wants_reply(packet))
		responder_answer(qp, packet->psn, outcome);
}

/* UC drops a damaged message, and gives its WQE to the next one. */
static void receive_unreliable(struct qp *qp, const struct packet *packet)
{
	struct responder *responder = &qp->responder;
	struct outcome outcome;

	if (begins_message(packet) || packet->psn != (responder->expected_psn & PSN_MASK))
		responder->message = BETWEEN_MESSAGES;
	responder->expected_psn = packet->psn;
	outcome = accept(qp, packet);
	if (outcome.verdict == ACK)
		return;
	qp->card->count.packets.dropped++;
	responder->message = BETWEEN_MESSAGES;
	if (outcome.syndrome)
		receive_fail(qp, outcome.syndrome);
}

static bool admits(struct qp *qp, struct port *port, const struct packet *packet)
{
	if (packet->service != qp->service || !qp_receives(qp) || qp->doomed ||
	    !migration_admits(qp, port, packet))
		return false;
	if (pkeys_match(packet->pkey, port->set.pkeys[qp->path.pkey_index]))
		return true;
	port_key_violated(port, BAD_PKEY, packet->slid);
	return false;
}

void connected_receive(struct qp *qp, struct port *port, const struct packet *packet)
{
	if (!admits(qp, port, packet) || (!is_response(packet) && responder_failing(qp))) {
		qp->card->count.packets.dropped++;
		return;
	}
	if (is_response(packet)) {
		requester_receive(qp, packet);
		return;
	}
	if (qp->state == QP_RTR && !qp->responder.established) {
		qp->responder.established = true;
		event_raise(qp->card, EVENT_ESTABLISHED, qp->qpn);
	}
	if (qp->service == SERVICE_RC)
		receive_reliable(qp, packet);
	else
		receive_unreliable(qp, packet);
}
