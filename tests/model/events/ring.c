// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Rings of 32-byte entries in host memory, as EQs and CQs both have them. */
#include "card.h"

#define OWNER_BYTE	(ENTRY_BYTES - 1)
#define HARDWARE_OWNED	0x80

/* Both contexts, and the mailbox of RESIZE_CQ, keep these fields in the same places. */
struct ring ring_decode(const struct card *card, const u8 *context, u32 pd, bool untranslated)
{
	u64 start = card->config.ring_start_ignored ? 0 : get64(context, 0x04);

	return (struct ring){
		.start = { get32(context, 0x1c), pd, LOCAL_WRITE, start },
		.untranslated = untranslated,
		.log_size = get_bits(context, 0x0c, 28, 24),
	};
}

bool ring_well_formed(const struct ring *ring, u8 least_log_size)
{
	return ring->log_size >= least_log_size && ring->log_size <= LOG_MAX_RING &&
	       !(ring->start.address % ENTRY_BYTES);
}

bool ring_covered(struct card *card, const struct ring *ring)
{
	u64 bytes = ring_size(ring) * ENTRY_BYTES;

	if (ring->untranslated)
		return dma_mapped(card, ring->start.address, bytes, TO_MEMORY);
	return access_allowed(card, &ring->start, bytes);
}

static bool ring_copy(struct card *card, const struct ring *ring, u32 position, u8 *entries,
		      u32 count, enum direction direction)
{
	struct access access = ring->start;

	access.address += position % ring_size(ring) * ENTRY_BYTES;
	if (ring->untranslated)
		return dma_copy(card, access.address, entries, count * ENTRY_BYTES, direction);
	return access_copy(card, &access, entries, count * ENTRY_BYTES, direction);
}

/* Counts the slots of a run that software has not handed back. */
u32 ring_unreturned(struct card *card, const struct ring *ring, u32 first, u32 count)
{
	u8 entries[PAGE_BYTES / ENTRY_BYTES][ENTRY_BYTES];
	u32 unreturned = 0;

	for (u32 batch; count; first += batch, count -= batch) {
		batch = MIN(count, ring_size(ring) - first % ring_size(ring));
		batch = MIN(batch, ARRAY_SIZE(entries));
		if (!ring_copy(card, ring, first, (u8 *)entries, batch, FROM_MEMORY))
			break;
		for (u32 i = 0; i < batch; i++)
			unreturned += !(entries[i][OWNER_BYTE] & HARDWARE_OWNED);
	}
	return unreturned;
}

/* Reads an entry, unless software has handed it back. */
bool ring_peek(struct card *card, const struct ring *ring, u32 position, u8 *entry)
{
	return ring_copy(card, ring, position, entry, 1, FROM_MEMORY) &&
	       !(entry[OWNER_BYTE] & HARDWARE_OWNED);
}

bool ring_write(struct card *card, const struct ring *ring, u32 position, u8 *entry)
{
	entry[OWNER_BYTE] = card->config.set_reserved ? (u8)~HARDWARE_OWNED : 0;
	return ring_copy(card, ring, position, entry, 1, TO_MEMORY);
}
