// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Counts and reports breaches of the rules. */
#include <stdarg.h>

#include "card.h"

#define LINES_PER_RULE	10
#define NAME_BYTES	24

/* Runs of consecutive numbers, in the order of enum rule. */
static const struct {
	const char *family;
	enum rule first;
	unsigned int number;
} runs[] = {
	{ "PCI", PCI_1, 1 }, { "CMD", CMD_1, 1 }, { "INIT", INIT_1, 1 }, { "EQ", EQ_1, 1 },
	{ "CQ", CQ_1, 1 }, { "CQ", CQ_13, 13 }, { "MR", MR_1, 1 }, { "QP", QP_1, 1 },
	{ "WQE", WQE_1, 1 }, { "WQE", WQE_5, 5 }, { "SRQ", SRQ_1, 1 }, { "AV", AV_1, 1 },
	{ "AV", AV_4, 4 }, { "MCG", MCG_1, 1 }, { "MAD", MAD_1, 1 }, { "PORT", PORT_1, 1 },
};

static const char *rule_name(enum rule rule, char *name)
{
	size_t i = ARRAY_SIZE(runs) - 1;

	while (runs[i].first > rule)
		i--;
	snprintf(name, NAME_BYTES, "%s-%u", runs[i].family, runs[i].number + rule - runs[i].first);
	return name;
}

static bool guards_the_host(enum rule rule)
{
	return rule <= PCI_11 || rule == INIT_8 || rule == MR_10 || rule == WQE_17;
}

static bool orders_teardown(enum rule rule)
{
	static const bool listed[RULE_COUNT] = {
		[CMD_5] = true, [CMD_11] = true, [INIT_1] = true, [INIT_9] = true,
		[INIT_14] = true, [EQ_13] = true, [CQ_2] = true, [CQ_14] = true, [MR_11] = true,
		[QP_2] = true, [SRQ_4] = true, [SRQ_10] = true, [MCG_2] = true, [PORT_1] = true,
	};

	return listed[rule];
}

static bool excused(const struct card *card, enum rule rule)
{
	if (card->rules.excuse == EXCUSE_MOST)
		return !guards_the_host(rule);
	return card->rules.excuse == EXCUSE_TEARDOWN && orders_teardown(rule);
}

void rule_report(struct card *card, enum rule rule, bool tolerated, const char *format, ...)
{
	char name[NAME_BYTES], cause[200];
	va_list arguments;

	tolerated |= excused(card, rule);
	if (tolerated)
		card->rules.tolerated[rule]++;
	else if (++card->rules.broken[rule] > LINES_PER_RULE)
		return;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	rule_name(rule, name);
	if (tolerated)
		trace(card, "tolerating %s: %s", name, cause);
	else
		card_log(card, "rule %s broken: %s", name, cause);
}

bool exception_allowed(const struct card *card)
{
	return card->config.exceptions;
}

bool process_untrusted(const struct card *card, u32 uar)
{
	return card->config.untrusted_processes && uar_of_process(card, uar);
}

bool library_allowed(const struct card *card, u32 uar)
{
	return exception_allowed(card) || uar_of_process(card, uar);
}

void rules_excuse(struct card *card, enum excuse excuse)
{
	card->rules.excuse = MAX(card->rules.excuse, excuse);
}

void rules_print(const u64 *counts, const char *prefix, bool zeros, FILE *out)
{
	char name[NAME_BYTES];

	for (enum rule rule = 0; rule < RULE_COUNT; rule++)
		if (zeros || counts[rule])
			fprintf(out, "%s%s %llu\n", prefix, rule_name(rule, name), counts[rule]);
}
