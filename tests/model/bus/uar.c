// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The doorbell pages of BAR 2 (reference 03, section 5). */
#include "card.h"

enum {
	DOORBELL_SEND = 0x10,
	DOORBELL_RECEIVE = 0x18,
	DOORBELL_CQ = 0x20,
	DOORBELL_EQ = 0x28,
};

u64 uar_area(const struct card *card)
{
	return (card->config.uar_area_mib ?: card->config.uar_mib) * MIB;
}

bool uar_of_process(const struct card *card, u32 uar)
{
	return uar != NO_UAR && card->hca.kernel_uar != NO_UAR && uar != card->hca.kernel_uar;
}

/* Checks the UAR that a new context names. The first such context is taken to be the kernel's. */
bool uar_claim(struct card *card, u32 uar, const char *user)
{
	struct hca *hca = &card->hca;

	if (uar < RESERVED_UARS || uar >= hca->uars) {
		rule_broken(card, INIT_11, "%s names UAR %u, outside %d to %u", user, uar,
			    RESERVED_UARS, hca->uars - 1);
		return false;
	}
	if (hca->kernel_uar == NO_UAR)
		hca->kernel_uar = uar;
	if (uar == RESERVED_UARS && uar_of_process(card, uar))
		rule_broken(card, INIT_11, "%s of a process names the privileged UAR", user);
	return true;
}

static void ring(struct card *card, u32 place, const struct doorbell *doorbell)
{
	trace(card, "doorbell %08x %08x at UAR %u + 0x%x", doorbell->high, doorbell->low,
	      doorbell->uar, place);
	transcribe(card, "doorbell", HEADER(place, doorbell->uar, doorbell->high, doorbell->low),
		   NULL, 0);
	if (place != DOORBELL_EQ && !card_takes_doorbell(card))
		return;
	if (place == DOORBELL_SEND) {
		send_doorbell(card, doorbell);
	} else if (place == DOORBELL_CQ) {
		cq_doorbell(card, doorbell);
	} else if (memfree(card)) {
		rule_broken(card, place == DOORBELL_EQ ? EQ_8 : PCI_1,
			    "the doorbell at 0x%x exists only in Tavor mode", place);
		card->count.doorbell.dropped++;
	} else if (place == DOORBELL_EQ) {
		eq_doorbell(card, doorbell);
	} else if (bits(doorbell->high, 5, 0)) {
		receive_doorbell(card, doorbell);
	} else {
		srq_doorbell(card, doorbell);
	}
}

static void malformed(struct card *card, u32 uar, u32 place, const char *how)
{
	rule_report(card, WQE_15, process_untrusted(card, uar), "the write to UAR %u + 0x%x %s",
		    uar, place, how);
	card->count.doorbell.dropped++;
}

static void write_page(struct card *card, u32 uar, u32 place, const u8 *data, u32 bytes)
{
	struct map *halves = &card->hca.half_doorbells;
	u64 half = map_get(halves, uar);	/* its place << 32 | its value */
	bool second = bytes == 4 && place % 8;

	if ((bytes != 4 && bytes != 8) || place % bytes || place < DOORBELL_SEND ||
	    place >= DOORBELL_EQ + 8) {
		malformed(card, uar, place, "is no doorbell");
		return;
	}
	map_set(halves, uar, 0);
	if (second && half >> 32 == place - 4) {
		card->count.doorbell.split++;
		ring(card, place - 4, &(struct doorbell){ uar, half, get32(data, 0) });
		return;
	}
	if (second || half)
		malformed(card, uar, place, second ? "lacks its first half" : "splits a doorbell");
	if (bytes == 8)
		ring(card, place, &(struct doorbell){ uar, get32(data, 0), get32(data, 4) });
	else if (!second)
		map_set(halves, uar, (u64)place << 32 | get32(data, 0));
}

void uar_write(struct card *card, u64 offset, const u8 *data, u32 bytes)
{
	u8 page_bits = card->hca.uar_page_bits;
	u32 uar = offset >> page_bits;

	if (uar >= RESERVED_UARS)
		write_page(card, uar, offset % BIT(page_bits), data, bytes);
	else if (bytes == 4)
		command_doorbell(card, offset, get32(data, 0));
	else
		rule_broken(card, CMD_6, "%u bytes were written at once to the firmware's UAR",
			    bytes);
}
