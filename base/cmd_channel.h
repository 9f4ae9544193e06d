/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The channel that carries commands to firmware. mthca_cmd.c has the commands. */

#ifndef MTHCA_BASE_CMD_CHANNEL_H
#define MTHCA_BASE_CMD_CHANNEL_H

#include "dev.h"
#include "hw/commands.h"

/**
 * struct mthca_cmd - one firmware command and its outcome
 * @opcode: what to do
 * @name: the same, for the log and the trace
 * @op_mod: the opcode modifier
 * @in_mod: the input modifier, usually an object's number
 * @in_param: the immediate input, where there is no @in
 * @in: is copied to the input mailbox
 * @in_size: its size
 * @out: is filled from the output mailbox; NULL discards that
 * @out_size: its size, or 0 if the command has no output mailbox
 * @may_be_refused: a refusal is not worth a line in the log
 * @trial: silence for a second ends it with -ETIMEDOUT, and is no failure of
 *	the chip. Only for a command without mailboxes.
 * @done: for mthca_cmd_start(), gets the outcome
 * @out_param: the immediate output
 * @status: what firmware answered
 */
struct mthca_cmd {
	enum mthca_opcode opcode;
	const char *name;
	u8 op_mod;
	u32 in_mod;
	u64 in_param;
	const void *in;
	size_t in_size;
	void *out;
	size_t out_size;
	bool may_be_refused;
	bool trial;
	void (*done)(struct mthca_dev *dev, int err);

	u64 out_param;
	u8 status;
};

/* A pointer to a command, as in MTHCA_CMD(QUERY_QP, .in_mod = qpn, MTHCA_OUT(context)) */
#define MTHCA_CMD(command, ...) \
	(&(struct mthca_cmd){ .opcode = MTHCA_CMD_##command, .name = #command, __VA_ARGS__ })
#define MTHCA_IN(pointer)	.in = (pointer), .in_size = sizeof(*(pointer))
#define MTHCA_OUT(pointer)	.out = (pointer), .out_size = sizeof(*(pointer))

int mthca_cmd_init(struct mthca_dev *dev);
int mthca_cmd_add_slots(struct mthca_dev *dev);
void mthca_cmd_cleanup(struct mthca_dev *dev);
void mthca_cmd_use_events(struct mthca_dev *dev, void (*poll_eqs)(struct mthca_dev *dev));
void mthca_cmd_use_polling(struct mthca_dev *dev);
int mthca_cmd_exec(struct mthca_dev *dev, struct mthca_cmd *cmd);
void mthca_cmd_or_reset(struct mthca_dev *dev, struct mthca_cmd *cmd);
void mthca_cmd_start(struct mthca_dev *dev, const struct mthca_cmd *cmd);
void mthca_cmd_check_overdue(struct mthca_dev *dev);
bool mthca_cmd_complete(struct mthca_dev *dev, u16 token, u8 status, u64 out_param);
void mthca_cmd_abort_all(struct mthca_dev *dev);

#endif
