// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Event queues at work: entries, arming and the consumer index (reference 04). */
#include "card.h"

/* A correct driver can miss a step when the chip fires at a bad moment, but not for long. */
#define NEGLECT_LIMIT 64

enum eq_doorbell {
	EQ_CONSUME_ONE = 1,
	EQ_ARM = 2,
	EQ_DISARM_CQ = 3,
	EQ_SET_CONSUMER = 4,
	EQ_ALWAYS_ARM = 5,
};

struct eq *eq_find(const struct card *card, u32 eqn)
{
	return eqn < MAX_EQS ? card->hca.eqs[eqn] : NULL;
}

struct eq *eq_for_event(const struct card *card, u8 type)
{
	return type < EVENT_TYPES ? eq_find(card, card->hca.event_eqs[type] - 1) : NULL;
}

bool eq_has_room(const struct eq *eq)
{
	return eq->ignore_overrun || eq->prod_index - eq->cons_index < ring_size(&eq->ring) - 1;
}

void eq_fire(struct eq *eq)
{
	if (eq->state == EQ_FIRED)
		return;
	if (eq->state == EQ_ARMED)
		eq->state = EQ_FIRED;
	eq->card->hca.event_cause |= BIT(eq->eqn);
	interrupt_raise(eq->card, eq->interrupt);
}

static void set_reserved_bits(u8 *entry, u8 type)
{
	put_bits(entry, 0x00, 31, 24, 0xa5);
	put_bits(entry, 0x00, 15, 8, 0xa5);
	put_bits(entry, 0x04, 31, type == EVENT_COMMAND ? 16 : 24, 0xa5a5);
	put32(entry, 0x08, 0xa5a5a5a5);
	put_bits(entry, 0x0c, 27, 8, 0xa5a5a);
	put32(entry, 0x18, 0xa5a5a5a5);
}

static void write_entry(struct eq *eq, const struct eqe *eqe)
{
	struct card *card = eq->card;
	u8 entry[ENTRY_BYTES] = {};

	put32(entry, 0x00, eqe->type << 16 | eqe->subtype);
	put32(entry, 0x04, eqe->number);
	put32(entry, 0x0c, eqe->detail);
	put64(entry, 0x10, eqe->result);
	if (card->config.set_reserved)
		set_reserved_bits(entry, eqe->type);
	trace(card, "EQ %u entry %u: type 0x%02x.%u, number 0x%x, detail 0x%x", eq->eqn,
	      eq->prod_index, eqe->type, eqe->subtype, eqe->number, eqe->detail);
	if (!ring_write(card, &eq->ring, eq->prod_index, entry)) {
		rule_broken(card, EQ_3, "the ring of EQ %u cannot be written", eq->eqn);
		eq->status = RING_WRITE_FAILURE;
		return;
	}
	eq->prod_index++;
	card->count.eqe.total++;
	card->count.eqe.completion += eqe->type == EVENT_COMPLETION;
	eq_fire(eq);
}

/* The notice takes the slot that is otherwise always left free. */
void eq_overflow(struct eq *eq)
{
	if (eq->status)
		return;
	eq->status = RING_OVERFLOW;
	write_entry(eq, &(struct eqe){ .type = EVENT_EQ_OVERFLOW, .detail = 1 });
}

/* An event that has no EQ is dropped. */
void eq_post(struct eq *eq, const struct eqe *eqe)
{
	if (!eq || !pci_bus_master(eq->card) || eq->card->faults.vanished)
		return;
	if (!eq->status && !eq_has_room(eq)) {
		rule_broken(eq->card, EQ_6, "EQ %u overflowed its %u slots", eq->eqn,
			    ring_size(&eq->ring));
		eq_overflow(eq);
	}
	if (eq->status)
		eq->lost++;
	else
		write_entry(eq, eqe);
}

void event_raise(struct card *card, enum event type, u32 number)
{
	if (card_working(card))
		eq_post(eq_for_event(card, type), &(struct eqe){ .type = type, .number = number });
}

void event_raise_port(struct card *card, enum port_event subtype, u32 port)
{
	struct eqe eqe = { .type = EVENT_PORT, .subtype = subtype, .detail = port << 28 };

	if (card_working(card))
		eq_post(eq_for_event(card, EVENT_PORT), &eqe);
}

void eq_check_interrupt(struct eq *eq)
{
	if (!interrupt_usable(eq->card, eq->interrupt))
		rule_broken(eq->card, EQ_7,
			    "EQ %u is armed with interrupt 0x%02x, which leads nowhere", eq->eqn,
			    eq->interrupt);
}

void eqs_acknowledge(struct card *card, u64 eqs, enum neglect remedied)
{
	for (int i = 0; i < MAX_EQS; i++)
		if (eqs & BIT(i) && card->hca.eqs[i])
			card->hca.eqs[i]->neglected[remedied] = 0;
}

static void check_service(struct eq *eq)
{
	static const char *const undone[NEGLECTS] = {
		"setting its index", "clearing the pin", "clearing its ECR bit",
	};
	struct card *card = eq->card;
	bool by_pin = eq->interrupt < INTERRUPT_MESSAGE;
	bool neglected[NEGLECTS] = {
		[INDEX_UNMOVED] = eq->prod_index != eq->cons_index && !eq->status,
		[PIN_UNCLEARED] = by_pin && card->interrupts.pin,
		[CAUSE_UNCLEARED] = by_pin && !memfree(card) && !card->faults.interrupts.count &&
				    card->hca.event_cause & BIT(eq->eqn),
	};

	for (int i = 0; i < NEGLECTS; i++) {
		eq->neglected[i] = neglected[i] ? eq->neglected[i] + 1 : 0;
		if (eq->neglected[i] == NEGLECT_LIMIT)
			rule_broken(card, EQ_10, "EQ %u was armed %d times without %s", eq->eqn,
				    NEGLECT_LIMIT, undone[i]);
	}
}

static void arm(struct eq *eq, enum eq_state state)
{
	eq->card->count.doorbell.eq_arm++;
	eq_check_interrupt(eq);
	check_service(eq);
	cq_check_disarms(eq);
	if (eq->state == EQ_ARMED && state == EQ_ARMED)
		return;
	eq->state = state;
	if (eq->prod_index != eq->cons_index)
		eq_fire(eq);
}

static void consume(struct eq *eq, u32 count)
{
	struct card *card = eq->card;

	card->count.doorbell.eq_consume++;
	if (eq->status) {
		eq->cons_index = eq->prod_index;
		return;
	}
	if (count > eq->prod_index - eq->cons_index) {
		rule_broken(card, EQ_5, "the index of EQ %u moved by %d with %u entries written",
			    eq->eqn, count, eq->prod_index - eq->cons_index);
		return;
	}
	if (!eq->ignore_overrun && ring_unreturned(card, &eq->ring, eq->cons_index, count))
		rule_broken(card, EQ_4, "the index of EQ %u passed a slot without its owner bit",
			    eq->eqn);
	eq->cons_index += count;
	if (count)
		eq->neglected[INDEX_UNMOVED] = 0;
}

static struct eq *addressed(struct card *card, u32 number)
{
	struct eq *eq = eq_find(card, number);

	if (!eq) {
		rule_broken(card, EQ_9, "EQ %u was rung, and is not the hardware's", number);
		card->count.doorbell.dropped++;
	}
	return eq;
}

void eq_doorbell(struct card *card, const struct doorbell *doorbell)
{
	struct eq *eq = addressed(card, bits(doorbell->high, 23, 0));
	u32 action = bits(doorbell->high, 31, 24), parameter = doorbell->low;

	if (!eq)
		return;
	if (doorbell->uar != eq->uar || action < EQ_CONSUME_ONE || action > EQ_ALWAYS_ARM) {
		rule_broken(card, EQ_8, "EQ %u of UAR %u got command %u through UAR %u", eq->eqn,
			    eq->uar, action, doorbell->uar);
		card->count.doorbell.dropped++;
	} else if (action == EQ_ARM || action == EQ_ALWAYS_ARM) {
		arm(eq, action == EQ_ARM ? EQ_ARMED : EQ_ALWAYS_ARMED);
	} else if (action == EQ_DISARM_CQ) {
		cq_disarm(eq, bits(parameter, 23, 0));
	} else if (action == EQ_CONSUME_ONE) {
		consume(eq, 1);
	} else if (parameter < ring_size(&eq->ring)) {
		consume(eq, (parameter - eq->cons_index) % ring_size(&eq->ring));
	} else {
		rule_broken(card, EQ_5, "index %u is outside the ring of EQ %u", parameter,
			    eq->eqn);
	}
}

void eq_arm_register(struct card *card, u64 eqs)
{
	for (u32 number = 0; number < MAX_EQS; number++)
		if (eqs & BIT(number) && addressed(card, number))
			arm(card->hca.eqs[number], EQ_ARMED);
}

void eq_cons_index_register(struct card *card, u32 number, u32 cons_index)
{
	struct eq *eq = addressed(card, number);

	if (eq)
		consume(eq, cons_index - eq->cons_index);
}
