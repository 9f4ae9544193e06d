/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Faults that a test arms or injects. */
#ifndef MODEL_FAULT_H
#define MODEL_FAULT_H

#include "base/base.h"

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

struct command_fault fault_for_command(struct card *card, u16 opcode);
bool fault_swallows(struct card *card, bool message, u32 vector);
bool fault_loses_packet(struct card *card);
void fault_corrupt_cqe(struct card *card, u8 *cqe);
void fault_alter_cqe(const struct cqe_fault *fault, u8 *cqe);
void fault_catastrophe(struct card *card, enum health health, u8 type);
void fault_vanish(struct card *card);
void faults_clear(struct card *card);

#endif
