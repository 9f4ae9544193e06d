/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Faults that a test injects, and the control socket through which it does so. */
#ifndef MODEL_FAULT_H
#define MODEL_FAULT_H

#include "base.h"

#define MAX_COMMAND_FAULTS	8
#define FOREVER			UINT64_MAX	/* as a count */
#define UNSET			UINT64_MAX	/* as an option's value */

enum command_action {
	ACTION_NONE,
	ACTION_FAIL,
	ACTION_LATE,
	ACTION_NEVER,
	ACTION_STUCK,
	ACTION_CORRUPT,
	ACTION_CATASTROPHIC,
	ACTION_CATASTROPHIC_SILENT,
	ACTION_VANISH,
};

struct command_fault {
	enum command_action action;
	u64 opcode;
	u64 nth;
	u64 count;
	u64 status;
	u64 delay_ms;
	u64 offset;
	u64 value;
};

struct interrupt_fault {
	bool intx;
	bool msix;
	u64 vector;
	u64 count;
};

struct cqe_fault {
	u64 qp;
	u64 wqe;
	u64 syndrome;
	u64 count;
};

struct faults {
	struct command_fault commands[MAX_COMMAND_FAULTS];
	struct interrupt_fault interrupts;
	struct cqe_fault cqe;
	u64 drops;
	bool semaphore;
	bool vanished;
};

enum health {
	HEALTHY,
	FAILED_ANSWERING,
	FAILED_SILENT,
};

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

/* fault.c */
struct command_fault fault_for_command(struct card *card, u16 opcode);
bool fault_swallows(struct card *card, bool message, u32 vector);
bool fault_loses_packet(struct card *card);
void fault_corrupt_cqe(struct card *card, u8 *cqe);
void fault_alter_cqe(const struct cqe_fault *fault, u8 *cqe);
void fault_catastrophe(struct card *card, enum health health, u8 type);
void fault_vanish(struct card *card);
void faults_clear(struct card *card);

/* control.c */
void control_listen(const char *path);
bool control_waiting(void);
void control_serve(void);

/* verbs.c, verbs_fault.c, verbs_inspect.c */
void verbs_serve(char *line, FILE *out);
bool verb_dispatch(const struct verb *verbs, struct call *call);
bool call_number(struct call *call, int word, u64 limit, u64 *value);
int call_choice(struct call *call, const char *const *choices);
struct port *call_port(struct call *call, int word);
bool verb_fault(struct call *call);
bool verb_objects(struct call *call);
bool verb_list(struct call *call);
bool verb_qp(struct call *call);
bool verb_cq(struct call *call);
bool verb_port(struct call *call);

#endif
