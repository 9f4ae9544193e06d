// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What an RC responder sends back. Reads are served a turn later, so only a fence keeps a later
 * write from overtaking one, and acknowledgements queue behind them.
 */
#include "card.h"

/* Converts between a value and its image in the host's memory. */
u64 atomic_swab(const struct card *card, u64 value)
{
	return card->hca.big_endian_host ? htobe64(value) : htole64(value);
}

static struct reply read_reply(const struct qp *qp, const struct packet *packet)
{
	return (struct reply){
		.psn = packet->psn,
		.source = { packet->rkey, qp->pd, REMOTE_READ, packet->remote_address },
		.remaining = packet->total_length,
	};
}

static void enqueue(struct qp *qp, const struct reply *reply)
{
	struct responder *responder = &qp->responder;

	/* The reply acknowledges all that came before it. */
	if (!reply->duplicate)
		responder->answer_due = false;
	fifo_push(&responder->replies, reply, sizeof(*reply));
	engine_schedule(qp);
}

static struct outcome accept_atomic(struct qp *qp, const struct packet *packet)
{
	struct access target = { packet->rkey, qp->pd, REMOTE_ATOMIC, packet->remote_address };
	struct reply reply = { .atomic = true, .psn = packet->psn };
	struct fifo *history = &qp->responder.atomics;
	struct card *card = qp->card;
	u64 image;

	if (target.address % sizeof(u64))
		return INVALID_REQUEST;
	if (!access_copy(card, &target, &image, sizeof(image), FROM_MEMORY))
		return ACCESS_VIOLATION;
	reply.value = atomic_swab(card, image);
	if (packet->operation == FETCH_ADD || reply.value == packet->compare) {
		image = atomic_swab(card, packet->operand +
				    (packet->operation == FETCH_ADD ? reply.value : 0));
		if (!access_copy(card, &target, &image, sizeof(image), TO_MEMORY))
			return ACCESS_VIOLATION;
	}
	history->head += fifo_count(history) == MAX_DEPTH;
	fifo_push(history, &reply, sizeof(reply));
	enqueue(qp, &reply);
	return ACCEPTED;
}

static u32 depth_in_use(const struct fifo *replies)
{
	u32 used = 0;

	for (u32 position = replies->head; position != replies->tail; position++)
		used += !((const struct reply *)fifo_at(replies, position))->duplicate;
	return used;
}

struct outcome reply_accept(struct qp *qp, const struct packet *packet)
{
	bool read = packet->operation == READ_REQUEST;
	struct reply reply = read_reply(qp, packet);

	if (!(qp->may_serve & (read ? REMOTE_READ : REMOTE_ATOMIC)) ||
	    depth_in_use(&qp->responder.replies) >= qp->responder_depth)
		return INVALID_REQUEST;
	rdb_claim(qp);
	if (!read)
		return accept_atomic(qp, packet);
	if (reply.remaining && !access_allowed(qp->card, &reply.source, reply.remaining))
		return ACCESS_VIOLATION;
	enqueue(qp, &reply);
	return ACCEPTED;
}

static u32 age_of(const struct qp *qp, u32 psn)
{
	return (qp->responder.expected_psn - psn) & PSN_MASK;
}

/* The requester has gone back, and will ask again for everything after this request too. */
void reply_repeat(struct qp *qp, const struct packet *packet)
{
	struct responder *responder = &qp->responder;
	const struct fifo *history = &responder->atomics;
	struct reply reply = read_reply(qp, packet);
	const struct reply *last;
	bool known = packet->operation == READ_REQUEST && qp->may_serve & REMOTE_READ;

	while ((last = fifo_last(&responder->replies)) &&
	       age_of(qp, last->psn + packets_for(qp, last->remaining)) < age_of(qp, packet->psn))
		responder->replies.tail--;
	for (u32 position = history->tail; !known && position != history->head;) {
		reply = *(const struct reply *)fifo_at(history, --position);
		known = reply.psn == packet->psn;
	}
	reply.duplicate = true;
	if (known)
		enqueue(qp, &reply);
}

bool responder_failing(const struct qp *qp)
{
	return qp->responder.answer_due && qp->responder.answer.verdict > NAK_SEQUENCE;
}

static void send_answer(struct qp *qp)
{
	struct responder *responder = &qp->responder;
	struct packet *packet = connected_packet(qp, ACKNOWLEDGE, responder->answer_psn);
	struct outcome answer = responder->answer;

	responder->answer_due = false;
	packet->verdict = answer.verdict;
	wire_send(qp_port(qp), packet);
	if (answer.syndrome)
		receive_fail(qp, answer.syndrome);
	else if (answer.verdict > NAK_SEQUENCE)
		qp_fail(qp, answer.event);
}

/* A NAK other than RNR or sequence also fails the QP, once it has been sent. */
void responder_answer(struct qp *qp, u32 psn, struct outcome answer)
{
	struct responder *responder = &qp->responder;

	responder->answer_due = true;
	responder->answer_psn = psn;
	responder->answer = answer;
	if (!fifo_count(&responder->replies))
		send_answer(qp);
}

static enum operation operation_for(const struct reply *reply, bool last)
{
	if (reply->atomic)
		return ATOMIC_ACKNOWLEDGE;
	if (reply->begun)
		return last ? READ_RESPONSE_LAST : READ_RESPONSE_MIDDLE;
	return last ? READ_RESPONSE_ONLY : READ_RESPONSE_FIRST;
}

static void send_reply_packet(struct qp *qp)
{
	struct fifo *replies = &qp->responder.replies;
	struct reply *reply = fifo_first(replies);
	bool last = reply->remaining <= qp->mtu;
	struct packet *packet = connected_packet(qp, operation_for(reply, last), reply->psn);

	packet->verdict = ACK;
	packet->operand = reply->value;
	packet->length = MIN(reply->remaining, qp->mtu);
	if (packet->length &&
	    !access_copy(qp->card, &reply->source, packet->payload, packet->length, FROM_MEMORY)) {
		packet_free(packet);
		replies->head = replies->tail;
		responder_answer(qp, reply->psn, ACCESS_VIOLATION);
		return;
	}
	reply->begun = true;
	reply->psn++;
	reply->source.address += packet->length;
	reply->remaining -= packet->length;
	replies->head += last;
	wire_send(qp_port(qp), packet);
}

/* Takes one turn. Returns whether there is more to do at once. */
bool responder_run(struct qp *qp)
{
	struct responder *responder = &qp->responder;

	if (qp->state == QP_ERR)
		return false;
	for (int sent = 0; sent < TURN_PACKETS && fifo_count(&responder->replies); sent++)
		send_reply_packet(qp);
	if (fifo_count(&responder->replies))
		return true;
	if (responder->answer_due)
		send_answer(qp);
	return false;
}
