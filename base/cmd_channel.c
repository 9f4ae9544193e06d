// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The command channel. A command is seven words, written to the host command
 * register (HCR), and up to two mailboxes in host memory. Until interrupts
 * work, one command at a time is polled for. After that several can be under
 * way, and an event brings each one's answer along with its token. The caller
 * sleeps until then, or leaves a callback and lets it run in the background.
 *
 * Firmware that does not answer in time has failed. From then on commands
 * return -EIO, but not before the chip is halted, because their callers go on
 * to free memory that the chip may have been told of.
 */

#include <linux/dma-mapping.h>
#include <linux/iopoll.h>
#include <linux/semaphore.h>

#include "base/cmd_channel.h"
#include "base/fatal.h"
#include "base/params.h"
#include "base/trace.h"
#include "hw/regs.h"

#define MTHCA_POLL_US		50
#define MTHCA_POLLED_TOKEN	0xffff
#define MTHCA_MAILBOXES_SIZE	(2 * MTHCA_MAILBOX_SIZE)

/* A slot owns its two mailboxes, so that no command has to allocate memory. */
struct mthca_cmd_slot {
	void *mailboxes;
	dma_addr_t dma;
	struct completion done;
	u16 token;			/* its low bits are the slot's index */
	bool awaits_event;
	u8 status;
	u64 out_param;
	struct mthca_cmd background;	/* the command, if its .done is set */
	u64 start;			/* when that began, in nanoseconds */
};

struct mthca_cmd_channel {
	struct semaphore free_slots;
	/* Guards the register, and @slot_count. Unlike a mutex, it can be tried in any context. */
	struct semaphore hcr_lock;
	spinlock_t lock;		/* guards @busy, and the answers in the slots */
	unsigned long busy;		/* a bit for each slot */
	unsigned int slot_count;
	/* Set while answers come by event. Fetches events whose interrupt was lost. */
	void (*poll_eqs)(struct mthca_dev *dev);
	void __iomem *doorbell_page;	/* set if commands go by doorbell */
	struct mthca_cmd_slot slots[MTHCA_MAX_COMMANDS];
};

static const struct mthca_status_info {
	int error;
	bool expected;			/* happens in normal use, so it is not logged */
	const char *text;
} mthca_statuses[] = {
	[MTHCA_STATUS_INTERNAL] = { -EIO, false, "internal failure" },
	[MTHCA_STATUS_BAD_OPCODE] = { -EPERM, false, "not supported" },
	[MTHCA_STATUS_BAD_PARAMETER] = { -EINVAL, false, "bad parameter" },
	[MTHCA_STATUS_SYSTEM_STATE] = { -ENXIO, false, "wrong system state" },
	[MTHCA_STATUS_BAD_OBJECT] = { -EBADF, false, "no such object" },
	[MTHCA_STATUS_BUSY] = { -EBUSY, false, "object busy" },
	[MTHCA_STATUS_DDR] = { -ENOMEM, false, "error in the card's memory" },
	[MTHCA_STATUS_OVER_LIMIT] = { -ENOMEM, false, "beyond the limits" },
	[MTHCA_STATUS_OBJECT_STATE] = { -EBADF, false, "wrong object state" },
	[MTHCA_STATUS_BAD_INDEX] = { -EBADF, false, "index out of range" },
	[MTHCA_STATUS_BAD_FLASH] = { -EFAULT, false, "corrupt flash image" },
	[MTHCA_STATUS_QP_STATE] = { -EINVAL, true, "QP in another state" },
	[MTHCA_STATUS_BAD_SEGMENT] = { -EFAULT, false, "bad segment" },
	[MTHCA_STATUS_WINDOWS_BOUND] = { -EBUSY, false, "windows still bound" },
	[MTHCA_STATUS_NO_CARD_MEMORY] = { -EAGAIN, true, "no card memory" },
	[MTHCA_STATUS_MAD_DROPPED] = { -EBADMSG, true, "MAD discarded" },
	[MTHCA_STATUS_CQ_TOO_FULL] = { -EINVAL, true, "CQ holds too much" },
};

static int mthca_status_to_errno(struct mthca_dev *dev, const struct mthca_cmd *cmd)
{
	static const struct mthca_status_info unknown = { -EINVAL, false, "unknown status" };
	const struct mthca_status_info *info = &unknown;

	if (likely(cmd->status == MTHCA_STATUS_OK))
		return 0;
	if (cmd->status < ARRAY_SIZE(mthca_statuses) && mthca_statuses[cmd->status].text)
		info = &mthca_statuses[cmd->status];
	if (info->expected || cmd->may_be_refused)
		return mthca_refuse(dev, info->error, "%s: %s", cmd->name, info->text);

	mthca_count(dev, MTHCA_COUNT_COMMAND_ERRORS);
	mthca_warn_ratelimited(dev, "Firmware refused %s: %s (status %#04x)\n", cmd->name,
			       info->text, cmd->status);
	return info->error;
}

static void mthca_cmd_timed_out(struct mthca_dev *dev, const struct mthca_cmd *cmd)
{
	mthca_count(dev, MTHCA_COUNT_COMMAND_TIMEOUTS);
	mthca_fail(dev, "Firmware is silent: no answer to %s within %u s (cmd_timeout)",
		   cmd->name, mthca_params.cmd_timeout);
}

static void __iomem *mthca_hcr(struct mthca_dev *dev, unsigned int word)
{
	return dev->regs + MTHCA_REG_COMMAND + word * sizeof(u32);
}

/* Reads the register's last word into *@control, unless the chip has failed. */
static bool mthca_hcr_busy(struct mthca_dev *dev, u32 *control)
{
	if (mthca_failed(dev))
		return false;

	*control = ioread32be(mthca_hcr(dev, MTHCA_HCR_CONTROL));
	if (PCI_POSSIBLE_ERROR(*control)) {
		mthca_fail(dev, "The card has vanished from the bus");
		return false;
	}
	return *control & MTHCA_HCR_GO;
}

/* Waits until firmware has cleared the go bit, which gives the register back. */
static int mthca_hcr_wait(struct mthca_dev *dev, const struct mthca_cmd *cmd, u32 *control)
{
	u64 timeout_us = (u64)READ_ONCE(mthca_params.cmd_timeout) * USEC_PER_SEC;
	bool busy = mthca_hcr_busy(dev, control);

	if (busy && read_poll_timeout(mthca_hcr_busy, busy, !busy, MTHCA_POLL_US, timeout_us,
				      true, dev, control))
		mthca_cmd_timed_out(dev, cmd);
	return mthca_failed(dev) ? -EIO : 0;
}

static void mthca_cmd_encode(const struct mthca_cmd *cmd, const struct mthca_cmd_slot *slot,
			     bool by_event, u32 *words)
{
	u64 in = cmd->in ? slot->dma : cmd->in_param;
	u64 out = cmd->out_size ? slot->dma + MTHCA_MAILBOX_SIZE : 0;
	u16 token = by_event ? slot->token : MTHCA_POLLED_TOKEN;

	words[MTHCA_HCR_IN_HIGH] = upper_32_bits(in);
	words[MTHCA_HCR_IN_LOW] = lower_32_bits(in);
	words[MTHCA_HCR_IN_MOD] = cmd->in_mod;
	words[MTHCA_HCR_OUT_HIGH] = upper_32_bits(out);
	words[MTHCA_HCR_OUT_LOW] = lower_32_bits(out);
	words[MTHCA_HCR_TOKEN] = FIELD_PREP(MTHCA_HCR_TOKEN_VALUE, token);
	words[MTHCA_HCR_CONTROL] = MTHCA_HCR_GO | (by_event ? MTHCA_HCR_EVENT : 0) |
				   FIELD_PREP(MTHCA_HCR_OP_MOD, cmd->op_mod) |
				   FIELD_PREP(MTHCA_HCR_OPCODE, cmd->opcode);
}

/* Register writes keep their order, and come after the stores to the mailbox. */
static int mthca_cmd_post(struct mthca_dev *dev, const struct mthca_cmd *cmd,
			  const struct mthca_cmd_slot *slot)
{
	struct mthca_cmd_channel *channel = dev->cmd;
	u32 words[MTHCA_HCR_DOORBELL_WORDS] = {};
	bool by_event = channel->poll_eqs;
	u32 control;

	if (mthca_failed(dev))
		return -EIO;

	mthca_cmd_encode(cmd, slot, by_event, words);
	if (by_event && channel->doorbell_page) {
		for (int i = 0; i < MTHCA_HCR_DOORBELL_WORDS; i++)
			mthca_write_be32(channel->doorbell_page + dev->fw.doorbells[i], words[i]);
		return 0;
	}

	if (!cmd->done)
		mthca_hcr_wait(dev, cmd, &control);
	else if (mthca_hcr_busy(dev, &control))
		return -EBUSY;
	if (mthca_failed(dev))
		return -EIO;
	for (int i = 0; i < MTHCA_HCR_WORDS; i++)
		mthca_write_be32(mthca_hcr(dev, i), words[i]);
	return 0;
}

static int mthca_cmd_by_polling(struct mthca_dev *dev, struct mthca_cmd *cmd,
				struct mthca_cmd_slot *slot)
{
	u32 control;

	if (mthca_cmd_post(dev, cmd, slot) || mthca_hcr_wait(dev, cmd, &control))
		return -EIO;

	cmd->status = FIELD_GET(MTHCA_HCR_STATUS, control);
	if (!cmd->out_size) {
		cmd->out_param = (u64)ioread32be(mthca_hcr(dev, MTHCA_HCR_OUT_HIGH)) << 32;
		cmd->out_param |= ioread32be(mthca_hcr(dev, MTHCA_HCR_OUT_LOW));
	}
	return 0;
}

static int mthca_cmd_by_event(struct mthca_dev *dev, struct mthca_cmd *cmd,
			      struct mthca_cmd_slot *slot)
{
	unsigned long timeout = cmd->trial ? HZ : READ_ONCE(mthca_params.cmd_timeout) * HZ;
	int err;

	down(&dev->cmd->hcr_lock);
	err = mthca_cmd_post(dev, cmd, slot);
	up(&dev->cmd->hcr_lock);
	if (err)
		return err;

	if (!wait_for_completion_timeout(&slot->done, timeout)) {
		/* The answer may have come without its interrupt. */
		dev->cmd->poll_eqs(dev);
		if (!completion_done(&slot->done)) {
			if (cmd->trial)
				return -ETIMEDOUT;
			mthca_cmd_timed_out(dev, cmd);
		}
	}
	if (mthca_failed(dev))
		return -EIO;

	cmd->status = slot->status;
	cmd->out_param = slot->out_param;
	return 0;
}

/* The caller has counted @free_slots down. */
static struct mthca_cmd_slot *mthca_slot_get(struct mthca_cmd_channel *channel,
					     const struct mthca_cmd *cmd)
{
	struct mthca_cmd_slot *slot;
	unsigned long flags;
	unsigned int index;

	spin_lock_irqsave(&channel->lock, flags);
	index = ffz(channel->busy);
	__set_bit(index, &channel->busy);
	slot = &channel->slots[index];
	/* A late answer to the slot's last command must not match. */
	slot->token += MTHCA_MAX_COMMANDS;
	slot->awaits_event = channel->poll_eqs;
	reinit_completion(&slot->done);
	if (cmd->done) {
		slot->background = *cmd;
		slot->start = ktime_get_ns();
	}
	spin_unlock_irqrestore(&channel->lock, flags);
	return slot;
}

static void mthca_slot_put(struct mthca_cmd_channel *channel, struct mthca_cmd_slot *slot)
{
	unsigned long flags;

	spin_lock_irqsave(&channel->lock, flags);
	slot->awaits_event = false;
	slot->background.done = NULL;
	__clear_bit(slot - channel->slots, &channel->busy);
	spin_unlock_irqrestore(&channel->lock, flags);
	up(&channel->free_slots);
}

static void mthca_cmd_refused_for_good(struct mthca_dev *dev, const struct mthca_cmd *cmd)
{
	mthca_fail(dev, "Firmware holds on to a resource: %s failed", cmd->name);
}

/* @err is 0 if the slot has firmware's answer. */
static void mthca_cmd_end_background(struct mthca_dev *dev, struct mthca_cmd_slot *slot, int err)
{
	struct mthca_cmd cmd = slot->background;

	if (!err) {
		cmd.status = slot->status;
		trace_mthca_command(dev, cmd.name, cmd.in_mod, cmd.status, 0,
				    ktime_get_ns() - slot->start);
		err = mthca_status_to_errno(dev, &cmd);
		if (err)
			mthca_cmd_refused_for_good(dev, &cmd);
	}
	mthca_slot_put(dev->cmd, slot);
	cmd.done(dev, err);
}

/**
 * mthca_cmd_complete() - hand the answer that an event has brought to its
 *	command
 * @dev: the device
 * @token: names the command
 * @status: firmware's status
 * @out_param: the immediate output
 *
 * Context: any.
 *
 * Return: false if no command waits for that token.
 */
bool mthca_cmd_complete(struct mthca_dev *dev, u16 token, u8 status, u64 out_param)
{
	struct mthca_cmd_channel *channel = dev->cmd;
	struct mthca_cmd_slot *slot = &channel->slots[token % MTHCA_MAX_COMMANDS];
	bool awaited, background;
	unsigned long flags;

	spin_lock_irqsave(&channel->lock, flags);
	awaited = slot->awaits_event && slot->token == token;
	background = slot->background.done;
	if (awaited) {
		slot->awaits_event = false;
		slot->status = status;
		slot->out_param = out_param;
		complete(&slot->done);
	}
	spin_unlock_irqrestore(&channel->lock, flags);

	if (awaited && background)
		mthca_cmd_end_background(dev, slot, 0);
	return awaited;
}

/* Ends the slot's command, if it runs in the background and has had no answer. */
static void mthca_cmd_give_up(struct mthca_dev *dev, struct mthca_cmd_slot *slot, int err)
{
	unsigned long flags;
	bool unanswered;

	spin_lock_irqsave(&dev->cmd->lock, flags);
	unanswered = slot->background.done && slot->awaits_event;
	if (unanswered)
		slot->awaits_event = false;
	spin_unlock_irqrestore(&dev->cmd->lock, flags);

	if (unanswered)
		mthca_cmd_end_background(dev, slot, err);
}

/**
 * mthca_cmd_start() - as mthca_cmd_or_reset(), but in the background
 * @dev: the device
 * @cmd: a command without mailboxes, and with a callback
 *
 * The callback runs once, in any context and maybe before this returns. It gets 0,
 * -EBUSY if the command could not start without sleeping, or another error if the
 * chip has failed. The chip need not be halted by then.
 *
 * Context: any, while events bring the answers and no replay is under way.
 */
void mthca_cmd_start(struct mthca_dev *dev, const struct mthca_cmd *cmd)
{
	struct mthca_cmd_channel *channel = dev->cmd;
	struct mthca_cmd_slot *slot;
	int err;

	if (down_trylock(&channel->hcr_lock)) {
		cmd->done(dev, -EBUSY);
		return;
	}
	if (down_trylock(&channel->free_slots)) {
		cmd->done(dev, -EBUSY);
	} else {
		slot = mthca_slot_get(channel, cmd);
		err = mthca_cmd_post(dev, cmd, slot);
		if (err)
			mthca_cmd_give_up(dev, slot, err);
		else
			mthca_count(dev, MTHCA_COUNT_COMMANDS);
	}
	up(&channel->hcr_lock);
}

/* Copies a command to @cmd that has been running in the background for too long. */
static bool mthca_cmd_find_overdue(struct mthca_cmd_channel *channel, struct mthca_cmd *cmd)
{
	u64 timeout = (u64)READ_ONCE(mthca_params.cmd_timeout) * NSEC_PER_SEC;
	bool found = false;
	unsigned int index;

	spin_lock_irq(&channel->lock);
	for_each_set_bit(index, &channel->busy, MTHCA_MAX_COMMANDS) {
		const struct mthca_cmd_slot *slot = &channel->slots[index];

		if (slot->background.done && slot->awaits_event &&
		    ktime_get_ns() - slot->start > timeout) {
			*cmd = slot->background;
			found = true;
		}
	}
	spin_unlock_irq(&channel->lock);
	return found;
}

/**
 * mthca_cmd_check_overdue() - declare the chip failed if a command in the
 *	background has had no answer in time
 * @dev: the device
 */
void mthca_cmd_check_overdue(struct mthca_dev *dev)
{
	struct mthca_cmd cmd;

	if (!mthca_cmd_find_overdue(dev->cmd, &cmd))
		return;
	/* The answer may have come without its interrupt. */
	dev->cmd->poll_eqs(dev);
	if (mthca_cmd_find_overdue(dev->cmd, &cmd))
		mthca_cmd_timed_out(dev, &cmd);
}

/**
 * mthca_cmd_abort_all() - wake all who wait for a chip that has failed
 * @dev: the device
 *
 * On return nobody is writing a command to the chip, and nobody will.
 */
void mthca_cmd_abort_all(struct mthca_dev *dev)
{
	struct mthca_cmd_channel *channel = dev->cmd;

	down(&channel->hcr_lock);
	for (int i = 0; i < channel->slot_count; i++) {
		complete(&channel->slots[i].done);
		mthca_cmd_give_up(dev, &channel->slots[i], -EIO);
	}
	up(&channel->hcr_lock);
}

static int mthca_cmd_in_slot(struct mthca_dev *dev, struct mthca_cmd *cmd,
			     struct mthca_cmd_slot *slot)
{
	u64 start = trace_mthca_command_enabled() ? ktime_get_ns() : 0;
	int err;

	/* The chip may still be using these mailboxes for a command that timed out. */
	if (mthca_failed(dev))
		return -EIO;
	if (cmd->in)
		memcpy(slot->mailboxes, cmd->in, cmd->in_size);

	mthca_count(dev, MTHCA_COUNT_COMMANDS);
	if (dev->cmd->poll_eqs) {
		err = mthca_cmd_by_event(dev, cmd, slot);
	} else {
		down(&dev->cmd->hcr_lock);
		err = mthca_cmd_by_polling(dev, cmd, slot);
		up(&dev->cmd->hcr_lock);
	}
	if (start)
		trace_mthca_command(dev, cmd->name, cmd->in_mod, cmd->status, err,
				    ktime_get_ns() - start);

	if (!err && cmd->out && cmd->status == MTHCA_STATUS_OK)
		memcpy(cmd->out, slot->mailboxes + MTHCA_MAILBOX_SIZE, cmd->out_size);
	return err;
}

/**
 * mthca_cmd_exec() - have firmware run a command, and wait for the outcome
 * @dev: the device
 * @cmd: the command; its input and output may be the same memory
 *
 * Return: 0, the error that stands for firmware's status, or -EIO if the chip
 * has failed, in which case it has been halted too.
 */
int mthca_cmd_exec(struct mthca_dev *dev, struct mthca_cmd *cmd)
{
	struct mthca_cmd_slot *slot;
	int err;

	down(&dev->cmd->free_slots);
	slot = mthca_slot_get(dev->cmd, cmd);
	err = mthca_cmd_in_slot(dev, cmd, slot);
	/* While ib_core knows the device, each caller must keep clear of a replay. */
	lockdep_assert(!refcount_read(&dev->ib.refcount) || lockdep_is_held(&dev->replay_lock));
	mthca_slot_put(dev->cmd, slot);
	if (unlikely(err == -EIO))
		mthca_wait_halted(dev);
	if (err)
		return err;
	return mthca_status_to_errno(dev, cmd);
}

/**
 * mthca_cmd_or_reset() - run a command that takes memory back from the chip
 * @dev: the device
 * @cmd: the command
 *
 * The caller is about to free that memory, so this cannot fail: if firmware
 * refuses, the chip is declared failed and halted.
 */
void mthca_cmd_or_reset(struct mthca_dev *dev, struct mthca_cmd *cmd)
{
	if (likely(!mthca_cmd_exec(dev, cmd)))
		return;
	mthca_cmd_refused_for_good(dev, cmd);
	mthca_wait_halted(dev);
}

/**
 * mthca_cmd_use_events() - have events bring the answers from now on
 * @dev: the device
 * @poll_eqs: handles the events that wait, before a command is given up
 *
 * No command may be under way.
 */
void mthca_cmd_use_events(struct mthca_dev *dev, void (*poll_eqs)(struct mthca_dev *dev))
{
	dev->cmd->poll_eqs = poll_eqs;
}

/**
 * mthca_cmd_use_polling() - poll for the answers from now on
 * @dev: the device
 *
 * No command may be under way.
 */
void mthca_cmd_use_polling(struct mthca_dev *dev)
{
	dev->cmd->poll_eqs = NULL;
}

static int mthca_slot_add(struct mthca_dev *dev)
{
	struct mthca_cmd_channel *channel = dev->cmd;
	struct mthca_cmd_slot *slot = &channel->slots[channel->slot_count];

	slot->mailboxes = dma_alloc_coherent(&dev->pdev->dev, MTHCA_MAILBOXES_SIZE, &slot->dma,
					     GFP_KERNEL);
	if (!slot->mailboxes)
		return -ENOMEM;
	init_completion(&slot->done);
	slot->token = channel->slot_count;

	down(&channel->hcr_lock);
	channel->slot_count++;
	up(&channel->hcr_lock);
	return 0;
}

/**
 * mthca_cmd_init() - open the channel, for one polled command at a time
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_init(struct mthca_dev *dev)
{
	struct mthca_cmd_channel *channel = kzalloc(sizeof(*channel), GFP_KERNEL);
	int err;

	if (!channel)
		return -ENOMEM;
	sema_init(&channel->free_slots, 1);
	sema_init(&channel->hcr_lock, 1);
	spin_lock_init(&channel->lock);
	dev->cmd = channel;

	err = mthca_slot_add(dev);
	if (err)
		kfree(channel);
	return err;
}

/**
 * mthca_cmd_add_slots() - allow as many commands at once as firmware has
 *	offered
 * @dev: the device
 *
 * Also maps the command doorbells, if firmware has them and fw_cmd_doorbell
 * asks for them. mthca_cmd_cleanup() undoes this, also after an error.
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_add_slots(struct mthca_dev *dev)
{
	struct mthca_cmd_channel *channel = dev->cmd;

	while (channel->slot_count < dev->fw.max_commands) {
		if (mthca_slot_add(dev))
			return -ENOMEM;
		up(&channel->free_slots);
	}

	if (!READ_ONCE(mthca_params.fw_cmd_doorbell) || !dev->fw.has_doorbells)
		return 0;
	channel->doorbell_page = ioremap(pci_resource_start(dev->pdev, MTHCA_BAR_UAR) +
					 dev->fw.doorbell_page, PAGE_SIZE);
	return channel->doorbell_page ? 0 : -ENOMEM;
}

/**
 * mthca_cmd_cleanup() - close the channel
 * @dev: the device
 */
void mthca_cmd_cleanup(struct mthca_dev *dev)
{
	struct mthca_cmd_channel *channel = dev->cmd;

	if (channel->doorbell_page)
		iounmap(channel->doorbell_page);
	for (int i = 0; i < channel->slot_count; i++)
		dma_free_coherent(&dev->pdev->dev, MTHCA_MAILBOXES_SIZE,
				  channel->slots[i].mailboxes, channel->slots[i].dma);
	kfree(channel);
}
