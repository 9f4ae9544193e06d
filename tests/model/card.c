// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A card's life: power, reset, and whether it is fit to work. */
#include <stdarg.h>

#include "card.h"

#define FIRST_SERIAL	0x0200243470ULL
#define SETTLE_ROUNDS	256

struct card *cards[MAX_CARDS];
unsigned int card_count;

struct card *card_create(const struct chip *chip)
{
	struct card *card = zalloc(sizeof(*card));

	card->number = card_count;
	card->chip = chip;
	for (int i = 0; i < MAX_PORTS; i++)
		card->ports[i] = (struct port){ .card = card, .number = i + 1, .state = PORT_DOWN };
	TAILQ_INIT(&card->commands.outstanding);
	config_init(card);
	card_reseed(card);
	interrupts_init(card);
	card_power_on(card);
	cards[card_count++] = card;
	return card;
}

/* Gives the node and its ports the identity that the keys describe. */
void card_read_flash(struct card *card)
{
	card->node_guid = card->config.oui << 40 | (FIRST_SERIAL + 4 * card->number);
	card->system_guid = card->config.system_guid ?: card->node_guid + 3;
	for (int i = 0; i < MAX_PORTS; i++)
		port_reset(&card->ports[i]);
}

/* Discards every context, without a completion or an event. */
void card_close_hca(struct card *card)
{
	struct hca *hca = &card->hca;

	timer_stop(&hca->release_timer);
	fifo_clear(&hca->waiting);
	map_clear(&hca->qps, qp_free);
	map_clear(&hca->srqs, srq_free);
	map_clear(&hca->cqs, cq_free);
	for (int i = 0; i < MAX_EQS; i++)
		if (hca->eqs[i])
			eq_free(hca->eqs[i]);
	cache_forget_all(card);
	map_clear(&hca->regions.checked, NULL);
	map_clear(&hca->regions.mtt_users, NULL);
	map_clear(&hca->regions.ring_keys, NULL);
	map_clear(&hca->mgms, free);
	map_clear(&hca->rdb_users, NULL);
	map_clear(&hca->db_rec_pages, free);
	map_clear(&hca->half_doorbells, NULL);
	*hca = (struct hca){ .kernel_uar = NO_UAR, .uar_page_bits = PAGE_BITS };

	card_read_flash(card);
}

/* Resets all but configuration space. */
void card_reset(struct card *card)
{
	commands_discard(card);
	card_close_hca(card);
	icm_forget(card);
	ddr_erase(card);
	card->state = FIRMWARE_RESET;
	card->health = HEALTHY;
	card->semaphore_taken = false;
	card->log_srqs = LOG_SRQS;
	card->rules.excuse = EXCUSE_NOTHING;
	card->interrupts.pin = false;
	card->interrupts.pending = 0;
}

void card_power_on(struct card *card)
{
	card_reset(card);
	pci_power_on(card);
}

void card_power_off(struct card *card)
{
	card_power_on(card);
	faults_clear(card);
	interrupts_disconnect(card);
	dma_unmap(card, 0, UINT64_MAX);
}

/* Whether the card moves data. */
bool card_working(const struct card *card)
{
	return card->state == FIRMWARE_RUNNING && card->health == HEALTHY &&
	       !card->faults.vanished && pci_bus_master(card);
}

/* Once a doorbell is lost, driver and chip disagree through no fault of the driver's. */
bool card_takes_doorbell(struct card *card)
{
	if (card->health == HEALTHY && pci_bus_master(card))
		return true;
	card->count.doorbell.dropped++;
	rules_excuse(card, EXCUSE_MOST);
	return false;
}

void card_reseed(struct card *card)
{
	u8 seed[9] = { card->number };
	u64 state;

	put64(seed, 1, card->config.seed);
	state = digest(seed, sizeof(seed));
	memcpy(card->random, &state, sizeof(card->random));
}

/* Returns a number below the limit. */
u32 card_random(struct card *card, u64 limit)
{
	return erand48(card->random) * limit;
}

void card_log(const struct card *card, const char *format, ...)
{
	va_list arguments;
	char line[256];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	fprintf(stderr, "card%u: %s\n", card->number, line);
}

/* Does all that can be done without waiting, unless the guests keep the cards busy. */
void cards_settle(void)
{
	for (int round = 0; round < SETTLE_ROUNDS; round++) {
		bool active = loop_poll(false) || engine_busy();

		engine_run();
		if (!loop_expire_timers() && !active)
			break;
	}
	for (unsigned int i = 0; i < card_count; i++)
		map_for_each(slot, &cards[i]->hca.qps)
			receive_poll_in_error((struct qp *)slot->value);
}
