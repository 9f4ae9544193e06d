// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The requests of the control socket. Documentation/testing/model.md describes them. */
#include "card.h"

#define MAX_WORDS 64

static bool verb_counters(struct call *call)
{
	struct card *card = call->card;

	if (!call->count) {
		counters_print(card, call->out);
		return true;
	}
	if (call_choice(call, NAMES("reset")) < 0)
		return false;
	card->count = (struct counters){};
	memset(card->rules.tolerated, 0, sizeof(card->rules.tolerated));
	return true;
}

static bool verb_violations(struct call *call)
{
	struct rules *rules = &call->card->rules;

	if (!call->count) {
		rules_print(rules->broken, "", false, call->out);
		return true;
	}
	if (call_choice(call, NAMES("clear")) < 0)
		return false;
	memset(rules->broken, 0, sizeof(rules->broken));
	return true;
}

static bool verb_rules(struct call *call)
{
	rules_print(call->card->rules.broken, "", true, call->out);
	return true;
}

static bool verb_set(struct call *call)
{
	if (!config_set(call->card, call->count, call->words, call->out))
		return false;
	completions_follow_mode(call->card);
	return true;
}

static bool verb_get(struct call *call)
{
	config_print(call->card, call->out);
	return true;
}

static bool verb_trace(struct call *call)
{
	int on = call_choice(call, NAMES("off", "on"));

	if (on >= 0)
		call->card->config.trace = on;
	return on >= 0;
}

static bool verb_cable(struct call *call)
{
	int pull = call_choice(call, NAMES("plug", "pull"));
	struct port *port = pull < 0 ? NULL : call_port(call, 1);

	if (!port)
		return false;
	if (!port->peer)
		return refuse(call->out, "port %u has no cable", port->number);
	port->pulled = pull;
	port->peer->pulled = pull;
	port_retrain(port);
	return true;
}

static bool verb_release(struct call *call)
{
	u64 count = 1;

	if (call->count && !strcasecmp(call->words[0], "all"))
		count = FOREVER;
	else if (call->count && !call_number(call, 0, UINT32_MAX, &count))
		return false;
	fprintf(call->out, "released %llu\n", completions_release(call->card, count));
	return true;
}

static const struct verb verbs[] = {
	{ "counters", verb_counters, 0, 1, "[reset]" },
	{ "objects", verb_objects, 0, 0, "" },
	{ "list", verb_list, 1, 1, "qp|cq|srq|eq" },
	{ "qp", verb_qp, 1, 1, "NUMBER" },
	{ "cq", verb_cq, 1, 1, "NUMBER" },
	{ "port", verb_port, 1, 1, "NUMBER" },
	{ "violations", verb_violations, 0, 1, "[clear]" },
	{ "rules", verb_rules, 0, 0, "" },
	{ "set", verb_set, 1, MAX_WORDS, "KEY=VALUE..." },
	{ "get", verb_get, 0, 0, "" },
	{ "trace", verb_trace, 1, 1, "on|off" },
	{ "transcript", verb_transcript, 1, 2, "start|stop|read|mark NAME" },
	{ "cable", verb_cable, 2, 2, "pull|plug PORT" },
	{ "release", verb_release, 0, 1, "[COUNT|all]" },
	{ "fault", verb_fault, 1, MAX_WORDS, "KIND [ARGUMENTS]" },
	{}
};

void verbs_serve(char *line, FILE *out)
{
	char *words[MAX_WORDS], *word, *rest;
	struct call call = { .words = words + 1, .count = -1, .out = out };
	u64 number;

	while ((word = strtok_r(call.count < 0 ? line : NULL, " \t\r", &rest))) {
		if (++call.count == MAX_WORDS) {
			refuse(out, "a request has at most %d words", MAX_WORDS);
			return;
		}
		words[call.count] = word;
	}
	if (call.count < 0 || !parse_number(words[0], card_count - 1, &number)) {
		refuse(out, "a request starts with a card's number, from 0 to %u", card_count - 1);
		return;
	}
	call.card = cards[number];
	if (verb_dispatch(verbs, &call))
		fputs("ok\n", out);
}
