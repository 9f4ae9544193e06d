// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* MPT entries as they stand in table memory, which is the authority (reference 06). */
#include "card.h"

#define STATUS_SOFTWARE	0xf
#define MAX_PAGE_BITS	31
#define PRESENT		BIT(0)

u32 key_to_table(const struct card *card, u32 wire)
{
	return memfree(card) ? wire >> 8 | wire << 24 : wire;
}

u32 key_to_wire(const struct card *card, u32 key)
{
	return memfree(card) ? key << 8 | key >> 24 : key;
}

/* Whether the table holds a run's offset, which SW2HW_MPT works out from its address. */
bool mtt_address_relative(const struct card *card)
{
	return memfree(card) && card->config.relative_mtt;
}

/* An entry that was never written is free, although its status is not 0xF. */
struct region region_decode(const struct card *card, const u8 *entry)
{
	struct region region = {
		.valid = get32(entry, 0x00) && get_bits(entry, 0x00, 31, 28) != STATUS_SOFTWARE,
		.rights = get32(entry, 0x00) & GENMASK(14, 10),
		.physical = get_bit(entry, 0x00, 9),
		.window = !get_bit(entry, 0x00, 8),
		.page_bits = PAGE_BITS + get_bits(entry, 0x04, 4, 0),
		.key = get32(entry, 0x08),
		.pd = get_bits(entry, 0x0c, 23, 0),
		.start = get64(entry, 0x10),
		.length = get64(entry, 0x18),
		.key_copy = get32(entry, 0x20),
		.mtt = get64(entry, 0x2c),
	};

	if (mtt_address_relative(card) && !region.physical)
		region.mtt += card->hca.tables[TABLE_MTT].base;
	if (card->config.small_pages)
		region.page_bits = MIN(region.page_bits, card->hca.uar_page_bits + 2);
	/* Without bit 17 the chip would use I/O cycles, which reach no memory. */
	if (card->config.obey_reserved && !get_bit(entry, 0x00, 17))
		region.rights = 0;
	return region;
}

/* The CPU may be rewriting the entry, so read until two readings agree. */
struct region region_fetch(struct card *card, u32 index)
{
	u64 address = table_address(card, TABLE_MPT, index);
	u8 entry[2][CONTEXT_BYTES];

	for (int reading = 0; reading < 16; reading++) {
		if (!table_copy(card, address, entry[reading % 2], CONTEXT_BYTES, FROM_MEMORY))
			break;
		if (reading && !memcmp(entry[0], entry[1], CONTEXT_BYTES))
			return region_decode(card, entry[0]);
	}
	return (struct region){};
}

u64 region_pages(const struct region *region)
{
	u64 page = BIT(region->page_bits), last = region->length - 1;

	if (region->physical || region->window || !region->length)
		return 0;
	return last / page + (last % page + region->start % page) / page + 1;
}

/* Equal for entries that mean the same. Never 0. */
u64 region_digest(const struct region *region)
{
	u64 fields[] = {
		(u64)region->key << 32 | region->pd, region->start, region->length, region->mtt,
		region->rights | region->page_bits << 3 | region->physical << 2 |
		region->window << 1 | region->valid,
	};

	return digest((const u8 *)fields, sizeof(fields)) | 1;
}

/* Whether a run lies in the MTT, past the reserved entries. */
bool mtt_available(const struct card *card, u64 address, u64 entries)
{
	const struct table *mtt = &card->hca.tables[TABLE_MTT];
	u64 reserved = table_resident_bytes(card, TABLE_MTT);

	return entries <= mtt->size && !(address % MTT_ENTRY_BYTES) &&
	       within(address, entries * MTT_ENTRY_BYTES, mtt->base + reserved,
		      mtt->size - reserved);
}

/* Returns the page's bus address plus 1, or 0 if the entry is not present or not aligned. */
u64 region_fetch_page(struct card *card, const struct region *region, u64 page)
{
	u64 offset = page * MTT_ENTRY_BYTES, entry;
	u8 raw[MTT_ENTRY_BYTES];

	/* For an aligned run, the two are the same. */
	offset = card->config.aligned_runs ? region->mtt | offset : region->mtt + offset;
	if (!table_copy(card, offset, raw, sizeof(raw), FROM_MEMORY))
		return 0;
	entry = get64(raw, 0) & ~GENMASK(PAGE_BITS - 1, 1);
	return entry % BIT(region->page_bits) == PRESENT ? entry : 0;
}

bool mtt_in_use(struct card *card, u64 address)
{
	u64 user = map_get(&card->hca.regions.mtt_users, address);
	struct region region;

	if (!user)
		return false;
	region = region_fetch(card, user - 1);
	return region.valid && (address - region.mtt) / MTT_ENTRY_BYTES < region_pages(&region);
}

/* Page entries are written with plain stores, so they are noted when a region takes them. */
static void transcribe_run(struct card *card, const struct region *region, u64 pages)
{
	u8 entry[MTT_ENTRY_BYTES];

	for (u64 page = 0; card->transcript.on && page < pages; page++)
		if (table_copy(card, region->mtt + page * MTT_ENTRY_BYTES, entry, sizeof(entry),
			       FROM_MEMORY))
			transcribe(card, "mtt", NO_HEADER, entry, sizeof(entry));
}

static bool check_run(struct card *card, u32 index, const struct region *region)
{
	u64 pages = region_pages(region);

	if (!pages)
		return true;
	if (!mtt_available(card, region->mtt, pages) || region->mtt % card->hca.mtt_segment_bytes) {
		rule_broken(card, MR_4, "MPT entry %u has a run of %llu entries at 0x%llx", index,
			    pages, region->mtt);
		return false;
	}
	if (!icm_mapped(card, region->mtt, pages * MTT_ENTRY_BYTES)) {
		rule_broken(card, MR_6, "the run of MPT entry %u is not in mapped ICM", index);
		return false;
	}
	transcribe_run(card, region, pages);
	for (u64 page = 0; page < pages; page++) {
		map_set(&card->hca.regions.mtt_users, region->mtt + page * MTT_ENTRY_BYTES,
			index + 1);
		if (region_fetch_page(card, region, page))
			continue;

		/* An entry that the CPU has since invalidated owes nothing. */
		if (region->key_copy && !region_unchanged(card, index, region))
			return false;
		rule_broken(card, MR_5, "page %llu of MPT entry %u is absent or misaligned", page,
			    index);
		break;
	}
	return true;
}

bool region_unchanged(struct card *card, u32 index, const struct region *region)
{
	struct region current = region_fetch(card, index);

	return region_digest(&current) == region_digest(region);
}

/* Checks an entry as it becomes valid. Returns false if the chip could not use it. */
bool region_check(struct card *card, u32 index, const struct region *region)
{
	if (region->page_bits > MAX_PAGE_BITS) {
		rule_broken(card, MR_2, "MPT entry %u has pages of 2^%u bytes", index,
			    region->page_bits);
		return false;
	}
	if (card->hca.key_optimisation && bits(region->key, 23, 23) != bits(region->key, 3, 3))
		rule_broken(card, MR_3, "bits 23 and 3 of key 0x%08x differ", region->key);
	if (region->rights & (REMOTE_WRITE | REMOTE_ATOMIC) && !(region->rights & LOCAL_WRITE))
		rule_broken(card, MR_14, "MPT entry %u grants remote but not local write", index);
	if (key_to_wire(card, region->key) == TERMINATOR_KEY)
		rule_bent(card, SRQ_11, "a region has the terminator's key");
	pd_check(card, region->pd, "a region");
	if (!check_run(card, index, region))
		return false;
	map_set(&card->hca.regions.checked, index, region_digest(region));
	return true;
}

/* The chip first sees an entry that the CPU wrote when its key is used. */
bool region_check_direct(struct card *card, u32 index, const struct region *region)
{
	if (map_get(&card->hca.regions.checked, index) == region_digest(region))
		return true;
	if (region->key_copy != region->key)
		rule_broken(card, MR_8, "MPT entry %u has keys 0x%08x and 0x%08x", index,
			    region->key, region->key_copy);
	return region_check(card, index, region);
}

void regions_count(struct card *card, u64 *regions, u64 *mtt_entries)
{
	u64 dma = card->count.dma.total;

	*regions = 0;
	*mtt_entries = 0;
	for (u64 index = 0; index < table_entries(card, TABLE_MPT); index++) {
		struct region region;

		if (!table_backed(card, TABLE_MPT, index))
			continue;
		region = region_fetch(card, index);
		*regions += region.valid;
		*mtt_entries += region.valid ? region_pages(&region) : 0;
	}

	/* Looking is not the chip's DMA. */
	card->count.dma.total = dma;
}

/* A process may deregister its own rings at any time, so only the kernel's are counted. */
void ring_key_count(struct card *card, u32 key, u32 uar, int difference)
{
	if (!uar_of_process(card, uar))
		map_add(&card->hca.regions.ring_keys, key, difference);
}
