// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The command channel. Until interrupts work, one command at a time is polled
 * for; after that several are in flight, and events bring their answers.
 *
 * Firmware that does not answer in time has failed. From then on commands
 * return -EIO, but not before the chip is halted: their callers go on to free
 * memory that the chip may have been told of.
 */

#include <linux/dma-mapping.h>
#include <linux/iopoll.h>

#include "dev.h"
#include "trace.h"

#define MTHCA_POLL_US		50
#define MTHCA_POLLED_TOKEN	0xffff
#define MTHCA_SLOT_BYTES	(2 * MTHCA_MAILBOX_SIZE)

struct mthca_status_info {
	int error;
	bool routine;			/* a caller's business, not the log's */
	const char *text;
};

static const struct mthca_status_info mthca_statuses[] = {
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

static const char *mthca_cmd_name(enum mthca_opcode opcode)
{
	static const struct {
		enum mthca_opcode opcode;
		const char *name;
	} names[] = {
#define NAME(command) { MTHCA_CMD_##command, #command }
		NAME(SYS_EN), NAME(SYS_DIS), NAME(QUERY_DEV_LIM),
		NAME(QUERY_FW), NAME(QUERY_DDR), NAME(QUERY_ADAPTER),
		NAME(INIT_HCA), NAME(CLOSE_HCA), NAME(INIT_IB), NAME(CLOSE_IB),
		NAME(SET_IB), NAME(SW2HW_MPT), NAME(HW2SW_MPT), NAME(WRITE_MTT),
		NAME(MAP_EQ), NAME(SW2HW_EQ), NAME(HW2SW_EQ), NAME(SW2HW_CQ),
		NAME(HW2SW_CQ), NAME(RST2INIT_QP), NAME(INIT2RTR_QP),
		NAME(RTR2RTS_QP), NAME(RTS2RTS_QP), NAME(SQERR2RTS_QP),
		NAME(2ERR_QP), NAME(RTS2SQD_QP), NAME(SQD2RTS_QP),
		NAME(2RST_QP), NAME(QUERY_QP), NAME(CONF_SPECIAL_QP),
		NAME(MAD_IFC), NAME(READ_MGM), NAME(WRITE_MGM), NAME(MGID_HASH),
		NAME(RESIZE_CQ), NAME(INIT2INIT_QP), NAME(SYNC_TPT), NAME(NOP),
		NAME(SW2HW_SRQ), NAME(HW2SW_SRQ), NAME(QUERY_SRQ),
		NAME(SQD2SQD_QP), NAME(ARM_SRQ), NAME(RUN_FW),
		NAME(ENABLE_LAM), NAME(UNMAP_ICM),
		NAME(MAP_ICM), NAME(UNMAP_ICM_AUX), NAME(MAP_ICM_AUX),
		NAME(SET_ICM_SIZE), NAME(UNMAP_FA), NAME(MAP_FA),
#undef NAME
	};

	for (int i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].opcode == opcode)
			return names[i].name;
	return "an unknown command";
}

static int mthca_cmd_verdict(struct mthca_dev *dev, const struct mthca_cmd *cmd)
{
	static const struct mthca_status_info unknown = {
		-EINVAL, false, "unknown status"
	};
	const struct mthca_status_info *info = &unknown;

	if (likely(cmd->status == MTHCA_STATUS_OK))
		return 0;
	if (cmd->status < ARRAY_SIZE(mthca_statuses) &&
	    mthca_statuses[cmd->status].text)
		info = &mthca_statuses[cmd->status];

	if (info->routine || cmd->may_be_refused)
		return mthca_refuse(dev, info->error, "%s: %s",
				    mthca_cmd_name(cmd->opcode), info->text);

	mthca_count(dev, MTHCA_COUNT_COMMAND_ERRORS);
	mthca_complain(dev, "Firmware refused %s: %s (status %#04x)\n",
		       mthca_cmd_name(cmd->opcode), info->text, cmd->status);
	return info->error;
}

static void __iomem *mthca_hcr(struct mthca_dev *dev, unsigned int word)
{
	return dev->regs + MTHCA_REG_COMMAND + word * sizeof(u32);
}

static void mthca_cmd_timed_out(struct mthca_dev *dev,
				const struct mthca_cmd *cmd)
{
	mthca_count(dev, MTHCA_COUNT_COMMAND_TIMEOUTS);
	mthca_fail(dev, "Firmware is silent: no answer to %s within %u s (cmd_timeout)",
		   mthca_cmd_name(cmd->opcode), mthca_params.cmd_timeout);
}

/* Is the command register ours, or is there no point in waiting for it? */
static bool mthca_hcr_settled(struct mthca_dev *dev, u32 *control)
{
	if (mthca_failed(dev))
		return true;
	*control = ioread32be(mthca_hcr(dev, MTHCA_HCR_CONTROL));
	if (PCI_POSSIBLE_ERROR(*control)) {
		mthca_fail(dev, "The card has vanished from the bus");
		return true;
	}
	return !(*control & MTHCA_HCR_GO);
}

static int mthca_hcr_wait(struct mthca_dev *dev, const struct mthca_cmd *cmd,
			  u32 *control)
{
	u64 timeout_us = (u64)READ_ONCE(mthca_params.cmd_timeout) * USEC_PER_SEC;
	bool settled = mthca_hcr_settled(dev, control);

	if (!settled &&
	    read_poll_timeout(mthca_hcr_settled, settled, settled,
			      MTHCA_POLL_US, timeout_us, true, dev, control))
		mthca_cmd_timed_out(dev, cmd);
	return mthca_failed(dev) ? -EIO : 0;
}

static void mthca_cmd_encode(const struct mthca_cmd *cmd,
			     const struct mthca_cmd_slot *slot, bool by_event,
			     u32 *words)
{
	u64 in = cmd->in ? slot->dma : cmd->value;
	u64 out = cmd->out_size ? slot->dma + MTHCA_MAILBOX_SIZE : 0;
	u16 token = by_event ? slot->token : MTHCA_POLLED_TOKEN;

	words[MTHCA_HCR_IN_HIGH] = upper_32_bits(in);
	words[MTHCA_HCR_IN_LOW] = lower_32_bits(in);
	words[MTHCA_HCR_MODIFIER] = cmd->modifier;
	words[MTHCA_HCR_OUT_HIGH] = upper_32_bits(out);
	words[MTHCA_HCR_OUT_LOW] = lower_32_bits(out);
	words[MTHCA_HCR_TOKEN] = FIELD_PREP(MTHCA_HCR_TOKEN_VALUE, token);
	words[MTHCA_HCR_CONTROL] = MTHCA_HCR_GO |
				   (by_event ? MTHCA_HCR_EVENT : 0) |
				   FIELD_PREP(MTHCA_HCR_VARIANT, cmd->variant) |
				   FIELD_PREP(MTHCA_HCR_OPCODE, cmd->opcode);
}

/* The writes keep their order, and follow the stores to the mailbox. */
static int mthca_cmd_post(struct mthca_dev *dev, const struct mthca_cmd *cmd,
			  const struct mthca_cmd_slot *slot)
{
	struct mthca_cmd_channel *channel = &dev->cmd;
	u32 words[MTHCA_HCR_DOORBELL_WORDS] = {};
	u32 control;

	lockdep_assert_held(&channel->posting);
	if (mthca_failed(dev))
		return -EIO;
	mthca_cmd_encode(cmd, slot, channel->by_event, words);

	if (channel->by_event && channel->doorbell_page) {
		for (int i = 0; i < MTHCA_HCR_DOORBELL_WORDS; i++)
			mthca_write_register(channel->doorbell_page +
					     dev->fw.doorbells[i], words[i]);
		return 0;
	}

	if (mthca_hcr_wait(dev, cmd, &control))
		return -EIO;
	for (int i = 0; i < MTHCA_HCR_WORDS; i++)
		mthca_write_register(mthca_hcr(dev, i), words[i]);
	return 0;
}

static int mthca_cmd_poll(struct mthca_dev *dev, struct mthca_cmd *cmd,
			  struct mthca_cmd_slot *slot)
{
	u32 control;

	guard(mutex)(&dev->cmd.posting);
	if (mthca_cmd_post(dev, cmd, slot) || mthca_hcr_wait(dev, cmd, &control))
		return -EIO;

	cmd->status = FIELD_GET(MTHCA_HCR_STATUS, control);
	if (!cmd->out_size) {
		cmd->result = ioread32be(mthca_hcr(dev, MTHCA_HCR_OUT_HIGH));
		cmd->result <<= 32;
		cmd->result |= ioread32be(mthca_hcr(dev, MTHCA_HCR_OUT_LOW));
	}
	return 0;
}

static int mthca_cmd_await(struct mthca_dev *dev, struct mthca_cmd *cmd,
			   struct mthca_cmd_slot *slot)
{
	unsigned long timeout = cmd->trial ? HZ : READ_ONCE(mthca_params.cmd_timeout) * HZ;
	int err;

	mutex_lock(&dev->cmd.posting);
	err = mthca_cmd_post(dev, cmd, slot);
	mutex_unlock(&dev->cmd.posting);
	if (err)
		return err;

	if (!wait_for_completion_timeout(&slot->done, timeout)) {
		/* A short time-out ends before the health watch would do this. */
		mthca_irq_rescue(dev, true);
		if (!completion_done(&slot->done)) {
			if (cmd->trial)
				return -ETIMEDOUT;
			mthca_cmd_timed_out(dev, cmd);
		}
	}
	if (mthca_failed(dev))
		return -EIO;

	cmd->status = slot->status;
	cmd->result = slot->result;
	return 0;
}

/* Takes the answer that an event brought. Returns false if none is due. */
bool mthca_cmd_answer(struct mthca_dev *dev, u16 token, u8 status, u64 result)
{
	struct mthca_cmd_slot *slot = &dev->cmd.slots[token % MTHCA_CMD_SLOTS];
	unsigned long flags;
	bool due;

	spin_lock_irqsave(&dev->cmd.lock, flags);
	due = slot->awaited && slot->token == token;
	if (due) {
		slot->awaited = false;
		slot->status = status;
		slot->result = result;
		complete(&slot->done);
	}
	spin_unlock_irqrestore(&dev->cmd.lock, flags);
	return due;
}

/* After a failure: wakes all who wait, and sees the last poster off. */
void mthca_cmd_abort_all(struct mthca_dev *dev)
{
	guard(mutex)(&dev->cmd.posting);
	for (int i = 0; i < dev->cmd.slot_count; i++)
		complete(&dev->cmd.slots[i].done);
}

static struct mthca_cmd_slot *mthca_slot_get(struct mthca_cmd_channel *channel)
{
	struct mthca_cmd_slot *slot;
	unsigned int index;

	down(&channel->free_slots);

	spin_lock_irq(&channel->lock);
	index = ffz(channel->busy);
	__set_bit(index, &channel->busy);
	slot = &channel->slots[index];
	slot->token += MTHCA_CMD_SLOTS;
	slot->awaited = channel->by_event;
	reinit_completion(&slot->done);
	spin_unlock_irq(&channel->lock);
	return slot;
}

static void mthca_slot_put(struct mthca_cmd_channel *channel,
			   struct mthca_cmd_slot *slot)
{
	spin_lock_irq(&channel->lock);
	slot->awaited = false;
	__clear_bit(slot - channel->slots, &channel->busy);
	spin_unlock_irq(&channel->lock);
	up(&channel->free_slots);
}

static int mthca_cmd_exchange(struct mthca_dev *dev, struct mthca_cmd *cmd,
			      struct mthca_cmd_slot *slot)
{
	void *output = slot->mailboxes + MTHCA_MAILBOX_SIZE;
	u64 start = trace_mthca_command_enabled() ? ktime_get_ns() : 0;
	int err;

	/* The mailboxes may still be those of a command that timed out. */
	if (mthca_failed(dev))
		return -EIO;
	if (cmd->in)
		memcpy(slot->mailboxes, cmd->in, cmd->in_size);

	mthca_count(dev, MTHCA_COUNT_COMMANDS);
	err = dev->cmd.by_event ? mthca_cmd_await(dev, cmd, slot) :
				  mthca_cmd_poll(dev, cmd, slot);
	if (start)
		trace_mthca_command(dev, mthca_cmd_name(cmd->opcode), cmd, err,
				    ktime_get_ns() - start);

	if (!err && cmd->out && cmd->status == MTHCA_STATUS_OK)
		memcpy(cmd->out, output, cmd->out_size);
	return err;
}

/**
 * mthca_cmd_run() - have firmware run a command, and wait for the outcome
 * @dev: the device
 * @cmd: the command; its input and output may be the same memory
 *
 * Return: 0, the error that stands for firmware's status, or -EIO if the chip
 * has failed, in which case it has been halted too.
 */
int mthca_cmd_run(struct mthca_dev *dev, struct mthca_cmd *cmd)
{
	struct mthca_cmd_slot *slot = mthca_slot_get(&dev->cmd);
	int err = mthca_cmd_exchange(dev, cmd, slot);

	mthca_slot_put(&dev->cmd, slot);
	if (unlikely(err == -EIO))
		mthca_wait_halted(dev);
	return err ?: mthca_cmd_verdict(dev, cmd);
}

/**
 * mthca_cmd_release() - run a command that takes something back from the chip
 * @dev: the device
 * @cmd: the command
 *
 * On return the chip has let go: either by the command, or by being halted.
 */
void mthca_cmd_release(struct mthca_dev *dev, struct mthca_cmd *cmd)
{
	if (likely(!mthca_cmd_run(dev, cmd)))
		return;
	mthca_fail(dev, "Firmware holds on to a resource: %s failed",
		   mthca_cmd_name(cmd->opcode));
	mthca_wait_halted(dev);
}

/* No command may be under way. */
void mthca_cmd_use_events(struct mthca_dev *dev, bool by_event)
{
	dev->cmd.by_event = by_event;
}

static int mthca_slot_add(struct mthca_dev *dev)
{
	struct mthca_cmd_channel *channel = &dev->cmd;
	struct mthca_cmd_slot *slot = &channel->slots[channel->slot_count];

	slot->mailboxes = dma_alloc_coherent(&dev->pdev->dev, MTHCA_SLOT_BYTES,
					     &slot->dma, GFP_KERNEL);
	if (!slot->mailboxes)
		return -ENOMEM;
	init_completion(&slot->done);
	slot->token = channel->slot_count;

	guard(mutex)(&channel->posting);
	channel->slot_count++;
	return 0;
}

int mthca_cmd_up(struct mthca_dev *dev)
{
	spin_lock_init(&dev->cmd.lock);
	sema_init(&dev->cmd.free_slots, 1);
	return mthca_slot_add(dev);
}

/* Adds what firmware has offered: more slots, and perhaps doorbells. */
int mthca_cmd_widen(struct mthca_dev *dev)
{
	struct mthca_cmd_channel *channel = &dev->cmd;

	while (channel->slot_count < dev->fw.max_commands) {
		if (mthca_slot_add(dev))
			return -ENOMEM;
		up(&channel->free_slots);
	}

	if (!READ_ONCE(mthca_params.fw_cmd_doorbell) || !dev->fw.has_doorbells)
		return 0;
	channel->doorbell_page =
		ioremap(pci_resource_start(dev->pdev, MTHCA_BAR_UAR) +
			dev->fw.doorbell_page, PAGE_SIZE);
	return channel->doorbell_page ? 0 : -ENOMEM;
}

void mthca_cmd_down(struct mthca_dev *dev)
{
	struct mthca_cmd_channel *channel = &dev->cmd;

	if (channel->doorbell_page)
		iounmap(channel->doorbell_page);
	for (int i = 0; i < channel->slot_count; i++)
		dma_free_coherent(&dev->pdev->dev, MTHCA_SLOT_BYTES,
				  channel->slots[i].mailboxes,
				  channel->slots[i].dma);
}
