// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A command's way from posting to its answer, with the faults that may strike it. */
#include "card.h"

#define MAX_OUTSTANDING	1024
#define MAX_SHUFFLE	(2 * MILLISECOND)
#define QP_MAILBOX_BYTES 0x200

static const char *name_of(const struct command *command)
{
	return command->kind ? command->kind->name : "an unknown command";
}

static void discard(struct command *command)
{
	struct commands *commands = &command->card->commands;

	timer_stop(&command->timer);
	TAILQ_REMOVE(&commands->outstanding, command, link);
	commands->count--;
	free(command);
}

void commands_discard(struct card *card)
{
	struct commands *commands = &card->commands;

	while (!TAILQ_EMPTY(&commands->outstanding))
		discard(TAILQ_FIRST(&commands->outstanding));
	memset(commands->hcr, 0, sizeof(commands->hcr));
	commands->rung_words = 0;
	commands->last_by_event = false;
}

bool command_outstanding(const struct card *card, enum opcode opcode)
{
	for_each_command(command, card)
		if (command->opcode == opcode)
			return true;
	return false;
}

/* Called at a reset, which is how a driver shows that it has given up. */
void commands_check_patience(struct card *card)
{
	for_each_command(oldest, card) {
		u64 waited_ms = (now() - oldest->posted) / MILLISECOND;

		if (oldest->opcode == OP_NOP)
			continue;
		if (card->health == HEALTHY && waited_ms < card->config.patience_ms)
			rule_broken(card, CMD_10, "%s was given up after %llu ms", name_of(oldest),
				    waited_ms);
		return;
	}
}

static void corrupt(struct card *card, struct command *command)
{
	const struct command_fault *fault = &command->fault;
	u32 value = fault->value == UNSET ? card_random(card, BIT(32)) : fault->value;
	u32 offset = fault->offset;

	if (fault->offset == UNSET)
		offset = 4 * card_random(card, command->output_bytes / 4);
	if (!command->output_bytes)
		command->result = value;
	else if (offset + 4 <= command->output_bytes)
		put32(command->out, offset, value);
	rules_excuse(card, EXCUSE_MOST);
}

static enum status run(struct card *card, struct command *command)
{
	enum status status;

	if (command->refusal)
		return command->refusal;
	if (command->fault.action == ACTION_FAIL) {
		if (command->kind->flags & RELEASES)
			rules_excuse(card, EXCUSE_TEARDOWN);
		return command->fault.status;
	}
	status = command_check_state(card, command);
	if (status)
		return status;
	if ((command->input_bytes || command->output_bytes) && !pci_bus_master(card))
		return STATUS_INTERNAL;

	command_check_mailbox_kept(card, command);
	mailbox_check_reserved(card, command);
	status = command->kind->run(card, command);
	if (command->fault.action == ACTION_CORRUPT)
		corrupt(card, command);
	if (status || !command->output_bytes ||
	    dma_copy(card, command->output, command->out, command->output_bytes, TO_MEMORY))
		return status;
	rule_broken(card, CMD_7, "the output mailbox of %s is not mapped", name_of(command));
	return STATUS_INTERNAL;
}

static void execute(struct timer *timer)
{
	struct command *command = container_of(timer, struct command, timer);
	struct card *card = command->card;
	enum status status;

	if (card->health == FAILED_SILENT || card->faults.vanished)
		return;
	status = run(card, command);
	trace(card, "command %s, op %u, modifier 0x%x, input 0x%llx: status 0x%02x",
	      name_of(command), command->op_mod, command->in_mod, command->input, status);
	card->count.cmd.failed += status != STATUS_OK;
	if (command->by_event)
		eq_post(eq_for_event(card, EVENT_COMMAND), &(struct eqe){
			.type = EVENT_COMMAND,
			.number = command->token,
			.detail = status,
			.result = command->result,
		});
	else
		hcr_finish(card, status, command->result);
	discard(command);
}

static struct command *decode(struct card *card, const u32 *words)
{
	struct command *command = zalloc(sizeof(*command));

	command->card = card;
	command->input = (u64)words[0] << 32 | words[1];
	command->in_mod = words[2];
	command->output = (u64)words[3] << 32 | words[4];
	command->token = bits(words[5], 31, 16);
	command->by_event = bits(words[6], 22, 22);
	command->op_mod = bits(words[6], 15, 12);
	command->opcode = bits(words[6], 11, 0);
	command->kind = command_kind_of(command->opcode);
	command->posted = card->vfio.last_read;
	if (bits(words[5], 15, 0) || bits(words[6], 31, 24) || bits(words[6], 21, 16))
		rule_broken(card, CMD_8, "%s has reserved bits set in the HCR", name_of(command));
	return command;
}

static void schedule(struct card *card, struct command *command)
{
	u64 delay = card->config.command_delay_ms * MILLISECOND;

	if (card->config.shuffle_commands && command->by_event)
		delay += card_random(card, MAX_SHUFFLE);
	switch (command->fault.action) {
	case ACTION_LATE:
		delay += command->fault.delay_ms * MILLISECOND;
		break;
	case ACTION_NEVER:
	case ACTION_STUCK:
		rules_excuse(card, EXCUSE_TEARDOWN);
		return;
	case ACTION_CATASTROPHIC:
		fault_catastrophe(card, FAILED_ANSWERING, 0);
		break;
	case ACTION_CATASTROPHIC_SILENT:
		fault_catastrophe(card, FAILED_SILENT, 0);
		break;
	case ACTION_VANISH:
		fault_vanish(card);
		break;
	default:
		break;
	}
	timer_start(&command->timer, delay, execute);
}

/* A mailbox that comes with a QP command is noted even where the reference calls it unused. */
static void transcribe_command(struct card *card, const struct command *command, const u32 *words)
{
	const struct command_kind *kind = command_kind_of(bits(words[6], 11, 0));
	const u8 *body = command->in;
	u32 bytes = command->input_bytes;
	u8 unused[QP_MAILBOX_BYTES];
	char name[32];

	if (!card->transcript.on)
		return;
	if (!bytes && kind && kind->subject == ABOUT_QP && command->input &&
	    dma_copy(card, command->input, unused, sizeof(unused), FROM_MEMORY)) {
		body = unused;
		bytes = sizeof(unused);
	}
	snprintf(name, sizeof(name), "command.%s", kind ? kind->name : "unknown");
	transcribe(card, name, (struct line_header){ words, HCR_WORDS }, body, bytes);
}

/* Takes the seven words of the HCR. Returns whether firmware has taken the command. */
bool command_post(struct card *card, const u32 *words)
{
	struct command *command;

	if (card->commands.count == MAX_OUTSTANDING)
		return false;
	command = decode(card, words);
	card->count.cmd.total++;
	card->count.cmd.polled += !command->by_event;
	if (command->kind)
		card->count.cmd.by_kind[command->kind - command_kinds]++;

	command->refusal = command_admit(card, command);
	transcribe_command(card, command, words);
	command->fault = fault_for_command(card, command->opcode);
	TAILQ_INSERT_TAIL(&card->commands.outstanding, command, link);
	card->commands.count++;
	schedule(card, command);
	return command->fault.action != ACTION_STUCK && card->health != FAILED_SILENT;
}
