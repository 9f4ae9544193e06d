// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The control requests that arm or inject faults. */
#include "card.h"

#define ALL (UNSET - 1)

enum {
	TAKES_ALL = BIT(0),
	TAKES_COMMAND_NAME = BIT(1),
};

struct option {
	const char *name;
	u64 *value;
	u64 limit;
	unsigned int flags;
};

#define OPTIONS(...) ((const struct option[]){ __VA_ARGS__, {} })
#define COUNT_OPTION(place) { "count", place, UINT32_MAX, TAKES_ALL }

static bool parse_option(const struct option *option, const char *text, FILE *out)
{
	if (option->flags & TAKES_ALL && !strcasecmp(text, "all")) {
		*option->value = strcmp(option->name, "count") ? ALL : FOREVER;
		return true;
	}
	for (int i = 0; option->flags & TAKES_COMMAND_NAME && command_kinds[i].name; i++) {
		if (!strcasecmp(command_kinds[i].name, text)) {
			*option->value = command_kinds[i].opcode;
			return true;
		}
	}
	return parse_number(text, option->limit, option->value) ||
	       refuse(out, "%s must be %sa number from 0 to %llu, not '%s'", option->name,
		      option->flags & TAKES_COMMAND_NAME ? "a command's name or " : "",
		      option->limit, text);
}

/* Parses the NAME=VALUE words from the given one on. */
static bool parse_options(struct call *call, int first, const struct option *options)
{
	for (int i = first; i < call->count; i++) {
		char *text = call->words[i];
		const char *name = strsep(&text, "=");
		const struct option *option = options;

		while (option->name && strcasecmp(option->name, name))
			option++;
		if (!option->name || !text)
			return refuse(call->out, "'%s' is not a NAME=VALUE option of this fault",
				      name);
		if (!parse_option(option, text, call->out))
			return false;
	}
	return true;
}

static bool serve_catastrophic(struct call *call)
{
	int silent = call_choice(call, NAMES("answering", "silent"));
	u64 type = 0;

	if (silent < 0 || !parse_options(call, 1, OPTIONS({ "type", &type, UINT8_MAX, 0 })))
		return false;
	fault_catastrophe(call->card, silent ? FAILED_SILENT : FAILED_ANSWERING, type);
	return true;
}

static bool serve_command(struct call *call)
{
	int action = call_choice(call, NAMES("fail", "late", "never", "stuck", "corrupt",
					     "catastrophic", "catastrophic-silent", "vanish"));
	struct command_fault fault = {
		ACTION_FAIL + action, .opcode = UNSET, .nth = 1, .count = 1,
		.status = STATUS_INTERNAL, .delay_ms = 1000, .offset = UNSET, .value = UNSET,
	};
	const struct option options[] = {
		{ "opcode", &fault.opcode, 0xfff, TAKES_COMMAND_NAME },
		{ "nth", &fault.nth, UINT32_MAX, 0 },
		COUNT_OPTION(&fault.count),
		{ "status", &fault.status, UINT8_MAX, 0 },
		{ "delay", &fault.delay_ms, UINT32_MAX, 0 },
		{ "offset", &fault.offset, MAILBOX_BYTES - 4, 0 },
		{ "value", &fault.value, UINT32_MAX, 0 },
		{}
	};

	if (action < 0 || !parse_options(call, 1, options))
		return false;
	if (!fault.nth)
		return refuse(call->out, "nth counts from 1");
	for (int i = 0; i < MAX_COMMAND_FAULTS; i++) {
		if (!call->card->faults.commands[i].count) {
			call->card->faults.commands[i] = fault;
			return true;
		}
	}
	return refuse(call->out, "%d command faults are already armed", MAX_COMMAND_FAULTS);
}

static bool serve_interrupts(struct call *call)
{
	int kind = call_choice(call, NAMES("all", "msix", "intx"));
	struct interrupt_fault fault = { kind != 1, kind != 2, UNSET, FOREVER };

	if (kind < 0 || !parse_options(call, 1,
				       OPTIONS({ "vector", &fault.vector, MAX_VECTORS - 1, 0 },
					       COUNT_OPTION(&fault.count))))
		return false;
	call->card->faults.interrupts = fault;
	return true;
}

static bool serve_drop(struct call *call)
{
	u64 count = 1;

	if (!parse_options(call, 0, OPTIONS(COUNT_OPTION(&count))))
		return false;
	call->card->faults.drops = count;
	return true;
}

static bool serve_vanish(struct call *call)
{
	fault_vanish(call->card);
	return true;
}

static bool serve_semaphore(struct call *call)
{
	call->card->faults.semaphore = true;
	return true;
}

static bool serve_clear(struct call *call)
{
	faults_clear(call->card);
	return true;
}

static bool can_inject(struct call *call)
{
	return card_working(call->card) || refuse(call->out, "the card is not running");
}

static bool parse_target(struct call *call, u64 *target)
{
	return parse_option(&(struct option){ "the object", target, BIT(24) - 1, TAKES_ALL },
			    call->words[1], call->out);
}

static bool is_target(const struct cq *cq, u64 target)
{
	return target == ALL ? !cq->management : target == cq->number;
}

static bool has_cq(struct call *call, u64 target)
{
	return target == ALL || cq_find(call->card, target) ||
	       refuse(call->out, "there is no CQ %llu", target);
}

static bool serve_cqe(struct call *call)
{
	struct cqe_fault fault = { UNSET, UNSET, UNSET, 1 };
	struct card *card = call->card;
	u64 target = UNSET, send = 0;
	const struct option options[] = {
		{ "qp", &fault.qp, UINT32_MAX, 0 },
		{ "wqe", &fault.wqe, UINT32_MAX, 0 },
		{ "syndrome", &fault.syndrome, UINT8_MAX, 0 },
		COUNT_OPTION(&fault.count),
		{ "cq", &target, BIT(24) - 1, TAKES_ALL },
		{ "send", &send, 1, 0 },
		{}
	};

	if (!parse_options(call, 0, options))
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
		struct completion completion = { .cq = cq->number };

		put_bits(completion.cqe, 0x1c, 31, 23, send ? WQE_SEND << 1 | 1 : SEND_ONLY << 1);
		fault_alter_cqe(&fault, completion.cqe);
		if (is_target(cq, target))
			cq_write(card, &completion);
	}
	return true;
}

static bool serve_eqe(struct call *call)
{
	u64 type = UNSET, number = 0, subtype = 0, detail = 0, target = UNSET;
	const struct option options[] = {
		{ "type", &type, UINT8_MAX, 0 },
		{ "number", &number, UINT32_MAX, 0 },
		{ "subtype", &subtype, UINT8_MAX, 0 },
		{ "detail", &detail, UINT32_MAX, 0 },
		{ "eq", &target, MAX_EQS - 1, 0 },
		{}
	};
	struct card *card = call->card;
	struct eq *eq;

	if (!parse_options(call, 0, options) || !can_inject(call))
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

	if (target != ALL && !cq_find(card, target))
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
			event_raise(card, type, qp->number);
	}
}

static bool serve_event(struct call *call)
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
		if (target != ALL && !call_port(call, 1))
			return false;
		for (u32 port = 1; port <= card->chip->ports; port++)
			if (target == ALL || target == port)
				event_raise_port(card, which ? PORT_EVENT_ACTIVE : PORT_EVENT_DOWN,
						 port);
	} else if (types[which] == EVENT_CQ_ERROR) {
		raise_for_cqs(card, target);
	} else if (target == ALL) {
		raise_for_all(card, types[which]);
	} else {
		event_raise(card, types[which], target);
	}
	return true;
}

static bool serve_overflow(struct call *call)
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

bool verb_fault(struct call *call)
{
	static const struct verb faults[] = {
		{ "catastrophic", serve_catastrophic, 1, 2, "answering|silent [type=N]" },
		{ "command", serve_command, 1, 8, "ACTION [NAME=VALUE...]" },
		{ "interrupts", serve_interrupts, 1, 3, "all|msix|intx [vector=N] [count=N]" },
		{ "cqe", serve_cqe, 0, 6, "[NAME=VALUE...]" },
		{ "eqe", serve_eqe, 1, 5, "type=N [number=N] [subtype=N] [detail=N] [eq=N]" },
		{ "event", serve_event, 2, 2, "NAME NUMBER|all" },
		{ "overflow", serve_overflow, 2, 2, "cq|eq NUMBER" },
		{ "drop", serve_drop, 0, 1, "[count=N]" },
		{ "vanish", serve_vanish, 0, 0, "" },
		{ "semaphore", serve_semaphore, 0, 0, "" },
		{ "clear", serve_clear, 0, 0, "" },
		{}
	};

	return verb_dispatch(faults, call);
}
