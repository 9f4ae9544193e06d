/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The command channel to firmware. */
#ifndef MTHCA_CMD_H
#define MTHCA_CMD_H

#include <linux/completion.h>
#include <linux/mutex.h>
#include <linux/semaphore.h>

#include "hw/commands.h"

struct mthca_dev;

#define MTHCA_CMD_SLOTS		16

/**
 * struct mthca_cmd - one firmware command and its outcome
 * @opcode: what to do
 * @variant: the opcode modifier
 * @modifier: the input modifier, usually an object's number
 * @value: immediate input, where there is no @in
 * @in: copied to the input mailbox
 * @in_size: its size
 * @out: filled from the output mailbox; NULL to discard that
 * @out_size: its size, or 0 if the command has no output mailbox
 * @may_be_refused: a refusal is nothing for the log
 * @trial: silence for a second ends it with -ETIMEDOUT, and is no failure of
 *	the chip. Only for a command without mailboxes.
 * @result: immediate output
 * @status: what firmware answered
 */
struct mthca_cmd {
	enum mthca_opcode opcode;
	u8 variant;
	u32 modifier;
	u64 value;
	const void *in;
	size_t in_size;
	void *out;
	size_t out_size;
	bool may_be_refused;
	bool trial;
	u64 result;
	u8 status;
};

/* A slot owns its mailboxes, so that no command allocates memory. */
struct mthca_cmd_slot {
	void *mailboxes;
	dma_addr_t dma;
	struct completion done;
	u16 token;
	bool awaited;
	u8 status;
	u64 result;
};

struct mthca_cmd_channel {
	struct semaphore free_slots;
	struct mutex posting;		/* guards the command register */
	spinlock_t lock;		/* guards @busy and slots' answers */
	unsigned long busy;
	unsigned int slot_count;
	bool by_event;
	void __iomem *doorbell_page;	/* set if commands go by doorbell */
	struct mthca_cmd_slot slots[MTHCA_CMD_SLOTS];
};

int mthca_cmd_up(struct mthca_dev *dev);
void mthca_cmd_down(struct mthca_dev *dev);
int mthca_cmd_widen(struct mthca_dev *dev);
void mthca_cmd_use_events(struct mthca_dev *dev, bool by_event);

int mthca_cmd_run(struct mthca_dev *dev, struct mthca_cmd *cmd);
void mthca_cmd_release(struct mthca_dev *dev, struct mthca_cmd *cmd);
bool mthca_cmd_answer(struct mthca_dev *dev, u16 token, u8 status, u64 result);
void mthca_cmd_abort_all(struct mthca_dev *dev);

/* For commands whose only outcome of interest is the error code */
#define mthca_run(dev, name, ...)					\
	mthca_cmd_run(dev, &(struct mthca_cmd){				\
		.opcode = MTHCA_CMD_##name, __VA_ARGS__ })
#define mthca_release(dev, name, ...)					\
	mthca_cmd_release(dev, &(struct mthca_cmd){			\
		.opcode = MTHCA_CMD_##name, __VA_ARGS__ })

/* Initialisers for the mailboxes of a struct mthca_cmd */
#define MTHCA_IN(pointer)	.in = (pointer), .in_size = sizeof(*(pointer))
#define MTHCA_OUT(pointer)	.out = (pointer), .out_size = sizeof(*(pointer))

#endif
