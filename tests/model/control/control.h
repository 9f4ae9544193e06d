/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The control socket and its requests. */
#ifndef MODEL_CONTROL_H
#define MODEL_CONTROL_H

#include "control/fault.h"

/* A request on the control socket, less the words that have been understood. */
struct call {
	struct card *card;
	int count;
	char **words;
	FILE *out;
};

struct verb {
	const char *name;
	bool (*serve)(struct call *call);
	int least_words;
	int most_words;
	const char *usage;
};

#define ALL_OBJECTS (UNSET - 1)

enum setting_flag {
	TAKES_ALL = BIT(0),
	TAKES_COMMAND_NAME = BIT(1),
};

/* A NAME=VALUE word that a request accepts. */
struct setting {
	const char *name;
	u64 *value;
	u64 limit;
	unsigned int flags;
};

#define SETTINGS(...) ((const struct setting[]){ __VA_ARGS__, {} })
#define COUNT_SETTING(place) { "count", place, UINT32_MAX, TAKES_ALL }

/* control.c */
void control_listen(const char *path);
bool control_waiting(void);
void control_serve(void);

/* call.c */
bool verb_dispatch(const struct verb *verbs, struct call *call);
bool call_number(struct call *call, int word, u64 limit, u64 *value);
int call_choice(struct call *call, const char *const *choices);
struct port *call_port(struct call *call, int word);
bool call_settings(struct call *call, int first, const struct setting *settings);
bool setting_parse(const struct setting *setting, const char *text, FILE *out);

/* verbs.c, verbs_fault.c */
void verbs_serve(char *line, FILE *out);
bool verb_fault(struct call *call);

/* verbs_inject.c */
bool inject_cqe(struct call *call);
bool inject_eqe(struct call *call);
bool inject_event(struct call *call);
bool inject_overflow(struct call *call);

/* verbs_inspect.c */
bool verb_objects(struct call *call);
bool verb_list(struct call *call);
bool verb_qp(struct call *call);
bool verb_cq(struct call *call);
bool verb_port(struct call *call);

#endif
