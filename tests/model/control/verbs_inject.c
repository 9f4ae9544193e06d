// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The control requests that put false entries and events into live queues. */
#include "card.h"

static bool can_inject(struct call *call)
{
	return card_working(call->card) || refuse(call->out, "the card is not running");
}

static bool parse_target(struct call *call, u64 *target)
{
	return setting_parse(&(struct setting){ "the object", target, BIT(24) - 1, TAKES_ALL },
			    call->words[1], call->out);
}

static bool is_target(const struct cq *cq, u64 target)
{
	return target == ALL_OBJECTS ? !cq->management : target == cq->cqn;
}

static bool has_cq(struct call *call, u64 target)
{
	return target == ALL_OBJECTS || cq_find(call->card, target) ||
	       refuse(call->out, "there is no CQ %llu", target);
}

bool inject_cqe(struct call *call)
{
	struct cqe_fault fault = { UNSET, UNSET, UNSET, 1 };
	struct card *card = call->card;
	u64 target = UNSET, send = 0;
	const struct setting settings[] = {
		{ "qp", &fault.qp, UINT32_MAX, 0 },
		{ "wqe", &fault.wqe, UINT32_MAX, 0 },
		{ "syndrome", &fault.syndrome, UINT8_MAX, 0 },
		COUNT_SETTING(&fault.count),
		{ "cq", &target, BIT(24) - 1, TAKES_ALL },
		{ "send", &send, 1, 0 },
		{}
	};

	if (!call_settings(call, 0, settings))
		return false;
	if (target == UNSET) {
		card->faults.cqe = fault;
		return true;
	}
	if (!can_inject(call) || !has_cq(call, target))
		return false;
	rules_excuse(card, EXCUSE_MOST);
	map_for_each(slot, &card->hca.cqs) {
		const struct cq *cq = (void *)slot->value;
		struct completion completion = { .cq = cq->cqn };

		put_bits(completion.cqe, 0x1c, 31, 23, send ? WQE_SEND << 1 | 1 : SEND_ONLY << 1);
		fault_alter_cqe(&fault, completion.cqe);
		if (is_target(cq, target))
			cq_write(card, &completion);
	}
	return true;
}

bool inject_eqe(struct call *call)
{
	u64 type = UNSET, number = 0, subtype = 0, detail = 0, target = UNSET;
	const struct setting settings[] = {
		{ "type", &type, UINT8_MAX, 0 },
		{ "number", &number, UINT32_MAX, 0 },
		{ "subtype", &subtype, UINT8_MAX, 0 },
		{ "detail", &detail, UINT32_MAX, 0 },
		{ "eq", &target, MAX_EQS - 1, 0 },
		{}
	};
	struct card *card = call->card;
	struct eq *eq;

	if (!call_settings(call, 0, settings) || !can_inject(call))
		return false;
	if (type == UNSET)
		return refuse(call->out, "an EQE needs type=N");
	eq = target == UNSET ? eq_for_event(card, type) : eq_find(card, target);
	if (!eq)
		return refuse(call->out, "no EQ takes this event; name a live one with eq=N");
	rules_excuse(card, EXCUSE_MOST);
	eq_post(eq, &(struct eqe){ type, subtype, number, detail, 0 });
	return true;
}

static void raise_for_cqs(struct card *card, u64 target)
{
	struct eqe absent = { EVENT_CQ_ERROR, .number = target, .detail = CQ_ERROR_OVERRUN };

	if (target != ALL_OBJECTS && !cq_find(card, target))
		eq_post(eq_for_event(card, EVENT_CQ_ERROR), &absent);
	map_for_each(slot, &card->hca.cqs)
		if (is_target((void *)slot->value, target))
			cq_report_error((void *)slot->value, CQ_ERROR_OVERRUN);
}

static void raise_for_all(struct card *card, enum event type)
{
	if (type == EVENT_SRQ_ERROR || type == EVENT_SRQ_LIMIT) {
		map_for_each(slot, &card->hca.srqs)
			event_raise(card, type, slot->key);
		return;
	}
	map_for_each(slot, &card->hca.qps) {
		const struct qp *qp = (void *)slot->value;

		if (qp->service != SERVICE_MLX)
			event_raise(card, type, qp->qpn);
	}
}

bool inject_event(struct call *call)
{
	static const enum event types[] = {
		EVENT_PORT, EVENT_PORT, EVENT_PATH_MIGRATED, EVENT_ESTABLISHED, EVENT_DRAINED,
		EVENT_QP_FATAL, EVENT_MIGRATION_FAILED, EVENT_INVALID_REQUEST,
		EVENT_ACCESS_VIOLATION, EVENT_LAST_WQE, EVENT_CQ_ERROR, EVENT_SRQ_ERROR,
		EVENT_SRQ_LIMIT,
	};
	int which = call_choice(call,
				NAMES("port-down", "port-active", "path-migrated", "established",
				      "drained", "qp-fatal", "migration-failed", "invalid-request",
				      "access-violation", "last-wqe", "cq-error", "srq-error",
				      "srq-limit"));
	struct card *card = call->card;
	u64 target;

	if (which < 0 || !parse_target(call, &target) || !can_inject(call))
		return false;
	if (types[which] == EVENT_PORT) {
		if (target != ALL_OBJECTS && !call_port(call, 1))
			return false;
		for (u32 port = 1; port <= card->chip->ports; port++)
			if (target == ALL_OBJECTS || target == port)
				event_raise_port(card, which ? PORT_EVENT_ACTIVE : PORT_EVENT_DOWN,
						 port);
	} else if (types[which] == EVENT_CQ_ERROR) {
		raise_for_cqs(card, target);
	} else if (target == ALL_OBJECTS) {
		raise_for_all(card, types[which]);
	} else {
		event_raise(card, types[which], target);
	}
	return true;
}

bool inject_overflow(struct call *call)
{
	int of_eq = call_choice(call, NAMES("cq", "eq"));
	struct card *card = call->card;
	u64 target;

	if (of_eq < 0 || !parse_target(call, &target) || !can_inject(call))
		return false;
	if (of_eq) {
		if (!eq_find(card, target))
			return refuse(call->out, "there is no EQ %s", call->words[1]);
		rules_excuse(card, EXCUSE_MOST);
		eq_overflow(eq_find(card, target));
		return true;
	}
	map_for_each(slot, &card->hca.cqs)
		if (is_target((void *)slot->value, target))
			cq_fail((void *)slot->value, CQ_ERROR_OVERRUN);
	return has_cq(call, target);
}
