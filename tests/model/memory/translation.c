// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Access through keys. Every key and page is cached at its first use and honoured until SYNC_TPT
 * or HW2SW_MPT, whatever the tables say by then (reference 06, section 8).
 */
#include "card.h"

struct cached_key {
	struct cached_key *next;	/* of the same MPT entry */
	u32 index;
	struct region region;
	bool stale;
	struct map pages;
};

static void free_keys(void *first)
{
	for (struct cached_key *key = first, *next; key; key = next) {
		next = key->next;
		map_clear(&key->pages, NULL);
		free(key);
	}
}

void cache_forget_entry(struct card *card, u32 index)
{
	struct regions *regions = &card->hca.regions;
	struct cached_key *first = map_find(&regions->cache, index);

	for (struct cached_key *key = first; key; key = key->next)
		regions->cached--;
	free_keys(first);
	map_put(&regions->cache, index, NULL);
}

void cache_forget_all(struct card *card)
{
	map_clear(&card->hca.regions.cache, free_keys);
	card->hca.regions.cached = 0;
}

/* Whether a cached key's entry or run lies in a range of ICM. */
bool cache_needs(const struct card *card, u64 address, u64 bytes)
{
	map_for_each(slot, &card->hca.regions.cache) {
		for (struct cached_key *key = (void *)slot->value; key; key = key->next)
			if (within(table_address(card, TABLE_MPT, key->index), 1, address, bytes) ||
			    overlap(key->region.mtt, region_pages(&key->region) * MTT_ENTRY_BYTES,
				    address, bytes))
				return true;
	}
	return false;
}

static void report_stale(struct card *card, const struct cached_key *key, const struct region *held)
{
	u32 wire = key_to_wire(card, key->region.key);

	card->count.tpt.stale++;
	if (held->valid && held->key == key->region.key)
		rule_broken(card, MR_9, "key 0x%08x was given a new mapping without SYNC_TPT",
			    wire);
	else if (!command_outstanding(card, OP_SYNC_TPT))
		rule_broken(card, MR_10, "key 0x%08x still works: no SYNC_TPT followed its end",
			    wire);
}

static struct cached_key *look_up(struct card *card, u32 wire)
{
	u32 wanted = key_to_table(card, wire), index = table_index(card, TABLE_MPT, wanted);
	struct regions *regions = &card->hca.regions;
	struct cached_key *key, *first = map_find(&regions->cache, index);
	struct region region = region_fetch(card, index);

	for (key = first; key; key = key->next) {
		if (key->region.key != wanted)
			continue;
		/* The chip cannot read ICM now, which says nothing about the key. */
		if (memfree(card) && !pci_bus_master(card))
			return key;
		key->stale = region_digest(&region) != region_digest(&key->region);
		if (key->stale)
			report_stale(card, key, &region);
		return key;
	}
	if (region.valid && table_index(card, TABLE_MPT, region.key) != index)
		rule_broken(card, MR_8, "MPT entry %u holds key 0x%08x", index, region.key);
	if (!region.valid || region.key != wanted || index < card->hca.tables[TABLE_MPT].reserved ||
	    !region_check_direct(card, index, &region))
		return NULL;

	key = zalloc(sizeof(*key));
	*key = (struct cached_key){ .next = first, .index = index, .region = region };
	map_put(&regions->cache, index, key);
	regions->cached++;
	return key;
}

/* Returns the page's bus address plus 1, or 0. */
static u64 translate(struct card *card, struct cached_key *key, u64 page)
{
	u64 cached = map_get(&key->pages, page);
	u64 current = region_fetch_page(card, &key->region, page);

	if (!cached) {
		map_set(&key->pages, page, current);
		return current;
	}
	if (cached != current && !key->stale && region_unchanged(card, key->index, &key->region)) {
		card->count.tpt.stale++;
		rule_broken(card, MR_7, "page %llu of key 0x%08x changed, and the key did not",
			    page, key_to_wire(card, key->region.key));
	}
	return cached;
}

static struct cached_key *authorise(struct card *card, const struct access *access, u64 bytes)
{
	struct cached_key *key = look_up(card, access->key);
	const struct region *region = key ? &key->region : NULL;

	if (region && region->pd == access->pd && region->rights & access->right &&
	    !region->window && within(access->address, bytes, region->start, region->length))
		return key;
	trace(card, "key 0x%08x refuses 0x%llx bytes at 0x%llx to PD %u", access->key, bytes,
	      access->address, access->pd);
	return NULL;
}

/* Whether the key names a region of the PD, whatever its range and rights. */
bool access_in_pd(struct card *card, const struct access *access)
{
	struct cached_key *key = look_up(card, access->key);

	return key && key->region.pd == access->pd;
}

bool access_allowed(struct card *card, const struct access *access, u64 bytes)
{
	return authorise(card, access, bytes);
}

static bool copy_piece(struct card *card, const struct cached_key *key, u64 bus, u8 *data,
		       size_t bytes, enum direction direction)
{
	if (dma_copy(card, bus, data, bytes, direction))
		return true;
	if (pci_bus_master(card))
		rule_broken(card, key->region.physical ? WQE_17 : MR_10,
			    "key 0x%08x leads to 0x%llx, which is not DMA-mapped for %s",
			    key_to_wire(card, key->region.key), bus,
			    direction == TO_MEMORY ? "writing" : "reading");
	return false;
}

bool access_copy(struct card *card, const struct access *access, void *data, size_t bytes,
		 enum direction direction)
{
	struct cached_key *key = authorise(card, access, bytes);
	u64 page_bytes, position;

	if (!key)
		return false;
	if (key->region.physical)
		return copy_piece(card, key, access->address, data, bytes, direction);

	page_bytes = BIT(key->region.page_bits);
	position = access->address - key->region.start + key->region.start % page_bytes;
	for (size_t done = 0, piece; done < bytes; done += piece, position += piece) {
		u64 page = translate(card, key, position / page_bytes);

		piece = MIN(bytes - done, page_bytes - position % page_bytes);
		if (!page || !copy_piece(card, key, page - 1 + position % page_bytes,
					 (u8 *)data + done, piece, direction))
			return false;
	}
	return true;
}
