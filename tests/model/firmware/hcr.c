// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The two ways to post a command: the command register, and doorbells (reference 02). */
#include "card.h"

#define OUTPUT_WORD	3
#define CONTROL_WORD	6
#define GO		BIT(23)
#define BY_EVENT	BIT(22)

static bool busy(const struct card *card)
{
	return card->commands.hcr[CONTROL_WORD] & GO;
}

u32 hcr_read(struct card *card, u32 offset)
{
	u32 word = offset / 4;

	if (within(word, 1, OUTPUT_WORD, 2) && (busy(card) || card->commands.last_by_event))
		rule_broken(card, CMD_2, "the HCR's result was read %s",
			    busy(card) ? "while go was set" : "after an event command");
	return card->commands.hcr[word];
}

void hcr_write(struct card *card, u32 offset, u32 value)
{
	struct commands *commands = &card->commands;
	u32 word = offset / 4;

	if (busy(card)) {
		rule_broken(card, CMD_1, "HCR word 0x%02x was written while go was set", offset);
		return;
	}
	commands->hcr[word] = value;
	if (word != CONTROL_WORD)
		return;
	if (!(value & GO)) {
		rule_broken(card, CMD_1, "HCR word 0x18 was written without go");
		return;
	}
	commands->last_by_event = value & BY_EVENT;
	if (command_post(card, commands->hcr) && value & BY_EVENT)
		commands->hcr[CONTROL_WORD] &= ~GO;
}

/* Ends a polled command. */
void hcr_finish(struct card *card, enum status status, u64 result)
{
	u32 *hcr = card->commands.hcr;

	hcr[OUTPUT_WORD] = result >> 32;
	hcr[OUTPUT_WORD + 1] = result;
	hcr[CONTROL_WORD] = (u32)status << 24 | bits(hcr[CONTROL_WORD], 22, 0);
}

u32 command_doorbell_offset(unsigned int word)
{
	return word % 4 * 4;
}

void command_doorbell(struct card *card, u32 offset, u32 value)
{
	struct commands *commands = &card->commands;
	unsigned int word = commands->rung_words;

	commands->rung_words = 0;
	if (!card->config.command_doorbells) {
		rule_broken(card, CMD_6, "firmware does not offer command doorbells");
	} else if (offset != command_doorbell_offset(word)) {
		rule_broken(card, CMD_6, "word %u of a command went to offset 0x%x", word, offset);
	} else if (word < HCR_WORDS) {
		commands->rung[word] = value;
		commands->rung_words = word + 1;
	} else if (value || ~commands->rung[CONTROL_WORD] & (GO | BY_EVENT)) {
		rule_broken(card, CMD_6, "a command doorbell ends with %08x %08x",
			    commands->rung[CONTROL_WORD], value);
	} else {
		card->count.doorbell.command++;
		command_post(card, commands->rung);
	}
}
