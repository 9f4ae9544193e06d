// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reads the words of a control request, and says what is wrong with them. */
#include "card.h"

/* Consumes the first word, and calls the verb that it names. */
bool verb_dispatch(const struct verb *verbs, struct call *call)
{
	const char *name = call->count ? call->words[0] : "";

	for (const struct verb *verb = verbs; verb->name; verb++) {
		if (strcasecmp(verb->name, name))
			continue;
		call->words++;
		call->count--;
		if (call->count < verb->least_words || call->count > verb->most_words)
			return refuse(call->out, "usage: %s %s", verb->name, verb->usage);
		return verb->serve(call);
	}
	fprintf(call->out, "error: unknown verb '%s'; there are", name);
	for (const struct verb *verb = verbs; verb->name; verb++)
		fprintf(call->out, "%s %s", verb == verbs ? "" : ",", verb->name);
	fputc('\n', call->out);
	return false;
}

bool call_number(struct call *call, int word, u64 limit, u64 *value)
{
	return parse_number(call->words[word], limit, value) ||
	       refuse(call->out, "'%s' is not a number from 0 to %llu", call->words[word], limit);
}

/* Returns the index of the first word among the choices, or -1. */
int call_choice(struct call *call, const char *const *choices)
{
	int found = find_name(choices, call->words[0]);

	if (found < 0)
		refuse_choice(call->out, "argument", call->words[0], choices);
	return found;
}

struct port *call_port(struct call *call, int word)
{
	struct port *port = NULL;
	u64 number;

	if (parse_number(call->words[word], MAX_PORTS, &number))
		port = port_find(call->card, number);
	if (!port)
		refuse(call->out, "card %u has no port '%s'", call->card->number,
		       call->words[word]);
	return port;
}

bool setting_parse(const struct setting *setting, const char *text, FILE *out)
{
	if (setting->flags & TAKES_ALL && !strcasecmp(text, "all")) {
		*setting->value = strcmp(setting->name, "count") ? ALL_OBJECTS : FOREVER;
		return true;
	}
	for (int i = 0; setting->flags & TAKES_COMMAND_NAME && command_kinds[i].name; i++) {
		if (!strcasecmp(command_kinds[i].name, text)) {
			*setting->value = command_kinds[i].opcode;
			return true;
		}
	}
	return parse_number(text, setting->limit, setting->value) ||
	       refuse(out, "%s must be %sa number from 0 to %llu, not '%s'", setting->name,
		      setting->flags & TAKES_COMMAND_NAME ? "a command's name or " : "",
		      setting->limit, text);
}

/* Parses the NAME=VALUE words from the given one on. */
bool call_settings(struct call *call, int first, const struct setting *settings)
{
	for (int i = first; i < call->count; i++) {
		char *text = call->words[i];
		const char *name = strsep(&text, "=");
		const struct setting *setting = settings;

		while (setting->name && strcasecmp(setting->name, name))
			setting++;
		if (!setting->name || !text)
			return refuse(call->out, "'%s' is not a NAME=VALUE setting of this fault",
				      name);
		if (!setting_parse(setting, text, call->out))
			return false;
	}
	return true;
}
