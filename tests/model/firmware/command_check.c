// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The rules that hold for every command. */
#include "card.h"

#define TAVOR_MAILBOX_ALIGNMENT	512

static bool same_object(const struct command *a, const struct command *b)
{
	return b->kind && a->kind->subject > ABOUT_PORT && a->kind->subject == b->kind->subject &&
	       bits(a->in_mod, 23, 0) == bits(b->in_mod, 23, 0);
}

/* Returns false if the command's object is busy. */
static bool check_company(struct card *card, const struct command *command)
{
	const char *name = command->kind->name;
	bool object_free = true;

	if (!command->by_event && card->commands.count)
		rule_broken(card, CMD_5, "%s is polled while event commands are outstanding", name);
	if (card->commands.count >= BIT(card->chip->log_commands))
		rule_broken(card, CMD_4, "%s joins %u outstanding commands", name,
			    card->commands.count);
	for_each_command(other, card) {
		if (command->by_event && other->by_event && command->token == other->token)
			rule_broken(card, CMD_4, "%s reuses token 0x%04x", name, command->token);
		if (!same_object(command, other))
			continue;
		rule_broken(card, command->opcode == OP_RESIZE_CQ && other->opcode == OP_RESIZE_CQ ?
			    CQ_13 : CMD_11, "%s is posted while %s is outstanding on 0x%x", name,
			    other->kind->name, command->in_mod);
		object_free = false;
	}
	return object_free;
}

static void check_event(struct card *card, const struct command *command)
{
	const struct eq *eq = eq_for_event(card, EVENT_COMMAND);

	if (!command->by_event || (eq && eq_has_room(eq)))
		return;
	rule_broken(card, CMD_3, "%s asks for an event, but %s", command->kind->name,
		    eq ? "the command EQ is full" : "no EQ is mapped to command events");
}

static void check_unused(struct card *card, const struct command *command)
{
	const struct command_kind *kind = command->kind;
	bool unused_input = !command->input_bytes && !(kind->flags & IMMEDIATE_INPUT);
	bool unused_output = !command->output_bytes;

	/* The size of a multicast entry is not known before INIT_HCA. */
	if (kind->subject == ABOUT_GROUP && card->state != FIRMWARE_RUNNING)
		return;
	/* Linux gives every QP command a mailbox. */
	if (kind->subject != ABOUT_QP &&
	    ((unused_input && command->input) || (unused_output && command->output)))
		rule_report(card, CMD_8, exception_allowed(card) && command->opcode == OP_HW2SW_EQ,
			    "%s has a value in an unused parameter", kind->name);
	if (kind->subject == ABOUT_NOTHING && command->in_mod)
		rule_broken(card, CMD_8, "%s has input modifier 0x%x", kind->name,
			    command->in_mod);
}

static bool check_opcode(struct card *card, struct command *command)
{
	/* Linux sends this to a mem-free card that has memory, in place of DISABLE_LAM. */
	if (memfree(card) && command->opcode == OP_SYS_DIS) {
		if (!ddr_size(card))
			rule_broken(card, CMD_9, "SYS_DIS was sent to a card without memory");
		command->opcode = OP_DISABLE_LAM;
		command->kind = command_kind_of(OP_DISABLE_LAM);
	}
	if (!command->kind) {
		if (!command_is_undescribed(command->opcode))
			rule_broken(card, CMD_9, "opcode 0x%03x does not exist", command->opcode);
		return false;
	}
	if (command->kind->flags & (memfree(card) ? TAVOR_ONLY : MEMFREE_ONLY)) {
		rule_broken(card, CMD_9, "%s belongs to the other family", command->kind->name);
		return false;
	}
	if (command->op_mod && !(command->kind->op_mods & BIT(command->op_mod))) {
		rule_broken(card, CMD_9, "%s has no opcode modifier %u", command->kind->name,
			    command->op_mod);
		return false;
	}
	return true;
}

static bool check_mailbox(struct card *card, const struct command *command, u64 address, u32 bytes,
			  enum direction direction)
{
	const char *name = command->kind->name, *role = direction == TO_MEMORY ? "output" : "input";

	if (!bytes)
		return true;
	if (!address && command->opcode == OP_2RST_QP) {
		rule_broken(card, QP_10, "2RST_QP asks for output and gives no mailbox");
		return false;
	}
	if (address % (memfree(card) ? PAGE_BYTES : TAVOR_MAILBOX_ALIGNMENT))
		rule_broken(card, CMD_7, "the %s mailbox of %s is misaligned at 0x%llx", role, name,
			    address);
	if (dma_mapped(card, address, bytes, direction))
		return true;
	rule_broken(card, CMD_7, "the %s mailbox of %s at 0x%llx is not mapped", role, name,
		    address);
	return false;
}

static enum status open_mailboxes(struct card *card, struct command *command)
{
	if (!command_size_mailboxes(card, command)) {
		rule_broken(card, command->kind->flags & MEMFREE_ONLY ? CMD_12 : MR_12,
			    "%s has %u entries", command->kind->name, command->in_mod);
		return STATUS_BAD_PARAMETER;
	}
	check_unused(card, command);
	if (!pci_bus_master(card)) {
		bool needed = command->input_bytes || command->output_bytes;

		/* A CPU that is posting may not know yet that another has stopped a failed chip. */
		if (needed || card->state == FIRMWARE_RUNNING)
			rule_report(card, PCI_9, card->rules.excuse,
				    "%s came with bus mastering off", command->kind->name);
		return needed ? STATUS_INTERNAL : STATUS_OK;
	}
	if (!check_mailbox(card, command, command->input, command->input_bytes, FROM_MEMORY) ||
	    !check_mailbox(card, command, command->output, command->output_bytes, TO_MEMORY))
		return STATUS_INTERNAL;
	if (command->input_bytes)
		dma_copy(card, command->input, command->in, command->input_bytes, FROM_MEMORY);
	return STATUS_OK;
}

/* Checks a command as it is posted, and reads its input. */
enum status command_admit(struct card *card, struct command *command)
{
	if (!card->pci.was_reset)
		rule_broken(card, PCI_2, "a command was posted before any reset");
	card->pci.was_reset = true;
	if (!check_opcode(card, command))
		return STATUS_BAD_OPCODE;
	check_event(card, command);
	if (!check_company(card, command))
		return STATUS_BUSY;
	return open_mailboxes(card, command);
}

enum status command_check_state(struct card *card, const struct command *command)
{
	static const char *const states[] = { "not started", "not initialised", "running" };
	bool stops_firmware = command->opcode == OP_SYS_DIS || command->opcode == OP_UNMAP_FA ||
			      command->opcode == OP_UNMAP_ICM_AUX;
	unsigned int accepted = command->kind->flags;

	if (command->opcode == OP_QUERY_FW && !memfree(card))
		accepted &= ~IN_RESET;
	if (accepted & BIT(card->state))
		return STATUS_OK;
	rule_broken(card, stops_firmware && card->state == FIRMWARE_RUNNING ? INIT_9 : INIT_1,
		    "%s was sent while the chip was %s", command->kind->name, states[card->state]);
	return STATUS_BAD_SYSTEM_STATE;
}

void command_check_mailbox_kept(struct card *card, const struct command *command)
{
	u8 again[MAILBOX_BYTES];

	if (command->input_bytes &&
	    (!dma_copy(card, command->input, again, command->input_bytes, FROM_MEMORY) ||
	     memcmp(again, command->in, command->input_bytes)))
		rule_bent(card, CMD_7, "the input mailbox of %s changed while the chip owned it",
			  command->kind->name);
}
