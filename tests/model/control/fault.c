// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Lets armed faults strike. */
#include "card.h"

/* Uses up one of a fault's strikes. */
static bool strike(struct card *card, u64 *count)
{
	if (!*count)
		return false;
	if (*count != FOREVER)
		--*count;
	card->count.fault.fired++;
	return true;
}

struct command_fault fault_for_command(struct card *card, u16 opcode)
{
	struct command_fault struck = {};

	for (int i = 0; i < MAX_COMMAND_FAULTS; i++) {
		struct command_fault *fault = &card->faults.commands[i];

		if (!fault->count || (fault->opcode != UNSET && fault->opcode != opcode))
			continue;
		if (fault->nth > 1)
			fault->nth--;
		else if (!struck.action && strike(card, &fault->count))
			struck = *fault;
	}
	return struck;
}

bool fault_swallows(struct card *card, bool message, u32 vector)
{
	struct interrupt_fault *fault = &card->faults.interrupts;
	bool matches = message ? fault->msix : fault->intx;

	if (fault->vector != UNSET)
		matches &= message && fault->vector == vector;
	return matches && strike(card, &fault->count);
}

bool fault_loses_packet(struct card *card)
{
	return strike(card, &card->faults.drops) ||
	       (card->config.loss && card_random(card, 1000) < card->config.loss);
}

void fault_alter_cqe(const struct cqe_fault *fault, u8 *cqe)
{
	if (fault->qp != UNSET)
		put32(cqe, 0x00, fault->qp);
	if (fault->wqe != UNSET)
		put32(cqe, 0x18, fault->wqe);
	if (fault->syndrome != UNSET) {
		bool send = get_bit(cqe, 0x1c, 23) || get_bits(cqe, 0x1c, 31, 24) == CQE_SEND_ERROR;

		put32(cqe, 0x10, fault->syndrome << 24);
		put_bits(cqe, 0x1c, 31, 24, send ? CQE_SEND_ERROR : CQE_RECEIVE_ERROR);
	}
}

void fault_corrupt_cqe(struct card *card, u8 *cqe)
{
	struct cqe_fault *fault = &card->faults.cqe;

	if (!strike(card, &fault->count))
		return;
	rules_excuse(card, EXCUSE_MOST);
	if (fault->qp == UNSET && fault->wqe == UNSET && fault->syndrome == UNSET)
		put32(cqe, 4 * card_random(card, ENTRY_BYTES / 4), card_random(card, BIT(32)));
	else
		fault_alter_cqe(fault, cqe);
}

/* A Tavor fires the EQ of this event without writing an entry (reference 04, section 8). */
void fault_catastrophe(struct card *card, enum health health, u8 type)
{
	struct eq *eq = eq_for_event(card, EVENT_CATASTROPHIC);

	card->health = health;
	card->error_type = type;
	rules_excuse(card, EXCUSE_MOST);
	if (eq && !memfree(card))
		eq_fire(eq);
}

void fault_vanish(struct card *card)
{
	card->faults.vanished = true;
	card->interrupts.pin = false;
	rules_excuse(card, EXCUSE_MOST);
	for (int i = 0; i < MAX_PORTS; i++)
		port_retrain(&card->ports[i]);
}

void faults_clear(struct card *card)
{
	if (card->faults.vanished) {
		card_reset(card);
		pci_reset_controls(card);

		/* The driver need not have noticed that its card was away. */
		rules_excuse(card, EXCUSE_MOST);
	}
	card->faults = (struct faults){};
}
