// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands on event queues (reference 04, sections 2 and 3). */
#include "card.h"

#define LEAST_LOG_SIZE	2
#define LAST_EQ_OF_LINUX 3
#define MEMFREE_STATES	8	/* added to Tavor's numbers */

static u32 state_offset(const struct card *card)
{
	return memfree(card) ? MEMFREE_STATES : 0;
}

static struct eq decode(struct card *card, u32 number, const u8 *context)
{
	u32 pd = get_bits(context, memfree(card) ? 0x18 : 0x10, 23, 0);
	struct eq eq = {
		.card = card,
		.eqn = number,
		.ring = ring_decode(card, context, pd, !get_bit(context, 0x00, 18)),
		.uar = memfree(card) ? NO_UAR : get_bits(context, 0x0c, 23, 0),
		.interrupt = get_bits(context, 0x14, 7, 0),
		.ignore_overrun = get_bit(context, 0x00, 17),
		.state = get_bits(context, 0x00, 11, 8) - state_offset(card),
	};

	memcpy(eq.context, context, CONTEXT_BYTES);
	return eq;
}

static bool check_context(struct card *card, struct eq *eq)
{
	if (eq->state < EQ_ARMED || eq->state > EQ_ALWAYS_ARMED || get64(eq->context, 0x28) ||
	    !ring_well_formed(&eq->ring, LEAST_LOG_SIZE)) {
		rule_broken(card, EQ_2,
			    "EQ %u has state %u, log size %u, start 0x%llx, indices 0x%llx",
			    eq->eqn, get_bits(eq->context, 0x00, 11, 8), eq->ring.log_size,
			    eq->ring.start.address, get64(eq->context, 0x28));
		return false;
	}
	if (!ring_covered(card, &eq->ring)) {
		rule_broken(card, EQ_3, "key 0x%08x does not cover the ring of EQ %u for PD %u",
			    eq->ring.start.key, eq->eqn, eq->ring.start.pd);
		return false;
	}
	if (ring_unreturned(card, &eq->ring, 0, ring_size(&eq->ring)))
		rule_broken(card, EQ_4, "new EQ %u has slots without their owner bit", eq->eqn);
	if (eq->state != EQ_FIRED)
		eq_check_interrupt(eq);
	return memfree(card) || uar_claim(card, eq->uar, "an EQ");
}

static void count_ring_key(struct eq *eq, int difference)
{
	if (!eq->ring.untranslated)
		ring_key_count(eq->card, eq->ring.start.key, NO_UAR, difference);
}

COMMAND(sw2hw_eq)
{
	u32 number = command->in_mod;
	struct eq wanted = decode(card, number, command->in), *eq;

	if (number >= table_entries(card, TABLE_EQ) || eq_find(card, number) ||
	    !table_backed(card, TABLE_EQ, number)) {
		rule_broken(card, EQ_1, "SW2HW_EQ names EQ %u, which is not free", number);
		return eq_find(card, number) ? STATUS_BAD_OWNER : STATUS_BAD_INDEX;
	}
	if (card->config.three_eqs && number > LAST_EQ_OF_LINUX)
		return STATUS_BEYOND_LIMITS;
	if (!check_context(card, &wanted))
		return STATUS_BAD_PARAMETER;
	eq = zalloc(sizeof(*eq));
	*eq = wanted;
	TAILQ_INIT(&eq->fired);
	count_ring_key(eq, 1);
	card->hca.eqs[number] = eq;
	return STATUS_OK;
}

static enum status not_owned(struct card *card, const struct command *command, enum rule rule)
{
	u32 number = bits(command->in_mod, 30, 0);

	rule_broken(card, rule, "%s names EQ %u, which is not the hardware's", command->kind->name,
		    number);
	return number < table_entries(card, TABLE_EQ) ? STATUS_BAD_OWNER : STATUS_BAD_INDEX;
}

COMMAND(query_eq)
{
	const struct eq *eq = eq_find(card, command->in_mod);
	u8 *out = command->out;
	u32 mask;

	if (!eq)
		return not_owned(card, command, EQ_9);
	mask = memfree(card) ? UINT32_MAX : ring_size(&eq->ring) - 1;
	memcpy(out, eq->context, CONTEXT_BYTES);
	put_bits(out, 0x00, 31, 28, eq->status);
	put_bits(out, 0x00, 27, 24, command->opcode != OP_HW2SW_EQ);
	put_bits(out, 0x00, 11, 8, eq->state + state_offset(card));
	if (!memfree(card))
		put32(out, 0x18, eq->lost);
	put32(out, 0x28, eq->cons_index & mask);
	put32(out, 0x2c, eq->prod_index & mask);
	return STATUS_OK;
}

void eq_free(struct eq *eq)
{
	while (!TAILQ_EMPTY(&eq->fired))
		cq_forget_event(TAILQ_FIRST(&eq->fired));
	count_ring_key(eq, -1);
	eq->card->hca.eqs[eq->eqn] = NULL;
	free(eq);
}

static void check_unused(struct card *card, const struct eq *eq)
{
	bool mapped = false;

	for (int type = 0; type < EVENT_TYPES; type++) {
		if (eq_for_event(card, type) != eq)
			continue;
		card->hca.event_eqs[type] = 0;
		mapped = true;
	}
	if (mapped && !card->config.unmap_refused)
		rule_bent(card, EQ_13, "EQ %u was taken back with events still mapped", eq->eqn);
	map_for_each(slot, &card->hca.cqs) {
		const struct cq *cq = (void *)slot->value;

		if (cq->completion_eq != eq->eqn && cq->error_eq != eq->eqn)
			continue;
		rule_broken(card, EQ_13, "EQ %u was taken back while CQ 0x%x names it", eq->eqn,
			    cq->cqn);
		return;
	}
}

COMMAND(hw2sw_eq)
{
	enum status status = cmd_query_eq(card, command);
	struct eq *eq = eq_find(card, command->in_mod);

	if (status)
		return status;
	check_unused(card, eq);
	card->hca.event_cause &= ~BIT(eq->eqn);
	eq_free(eq);
	return STATUS_OK;
}

COMMAND(map_eq)
{
	const struct eq *eq = eq_find(card, bits(command->in_mod, 30, 0));
	bool unmap = bits(command->in_mod, 31, 31);

	if (!eq)
		return not_owned(card, command, EQ_12);
	if (unmap && card->config.unmap_refused)
		return STATUS_BAD_PARAMETER;
	for (int type = 0; type < EVENT_TYPES; type++) {
		if (!(command->input & BIT(type)))
			continue;
		if (!unmap)
			card->hca.event_eqs[type] = eq->eqn + 1;
		else if (eq_for_event(card, type) == eq)
			card->hca.event_eqs[type] = 0;
	}
	return STATUS_OK;
}
