// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The private address space of a mem-free chip (reference 03, section 4). */
#include "card.h"

#define PAGES_PER_AUXILIARY	512
#define OVERHANG_ALIGNMENT	(2 * MIB)

struct icm_page {
	struct page page;
	bool private;		/* known to hold nothing that the CPU may write */
};

static struct icm_page *page_at(const struct card *card, u64 address)
{
	return map_find(&card->icm.pages, address >> PAGE_BITS);
}

/* DDR needs no mapping, so in Tavor mode this is always true. */
bool icm_mapped(const struct card *card, u64 address, u64 bytes)
{
	u64 end = address + bytes;

	if (!memfree(card))
		return true;
	for (; address < end; address = (address | (PAGE_BYTES - 1)) + 1)
		if (!page_at(card, address))
			return false;
	return true;
}

bool icm_holds(struct card *card, u64 address, u64 bytes, const char *what)
{
	bool nearly = within(address, bytes, 0, roundup(card->icm.size + 1, OVERHANG_ALIGNMENT));

	if (within(address, bytes, 0, card->icm.size))
		return true;
	rule_report(card, INIT_4, nearly && exception_allowed(card),
		    "%s at 0x%llx ends beyond the ICM size of 0x%llx", what, address,
		    card->icm.size);
	return nearly && exception_allowed(card);
}

bool icm_copy(struct card *card, u64 address, void *data, size_t bytes, enum direction direction)
{
	const struct icm_page *found = page_at(card, address);
	u64 offset = address % PAGE_BYTES;

	if (!found || offset + bytes > PAGE_BYTES || !pci_bus_master(card))
		return false;
	if (dma_copy(card, found->page.bus + offset, data, bytes, direction))
		return true;
	rule_broken(card, INIT_8, "the page behind ICM address 0x%llx is not DMA-mapped", address);
	return false;
}

void icm_forget(struct card *card)
{
	struct icm *icm = &card->icm;

	fifo_clear(&icm->firmware);
	fifo_clear(&icm->auxiliary);
	map_clear(&icm->pages, free);
	map_clear(&icm->lent, NULL);
	icm->size = 0;
}

static u64 auxiliary_needed(const struct card *card)
{
	return howmany(card->icm.size / PAGE_BYTES, PAGES_PER_AUXILIARY) + 2;
}

COMMAND(set_icm_size)
{
	if (command->input > MAX_ICM_BYTES) {
		rule_broken(card, INIT_4, "an ICM size of 0x%llx is too large", command->input);
		return STATUS_BEYOND_LIMITS;
	}
	card->icm.size = roundup(command->input, PAGE_BYTES);
	command->result = auxiliary_needed(card);
	return STATUS_OK;
}

COMMAND(map_icm_aux)
{
	return area_extend(card, command, &card->icm.auxiliary) ? STATUS_OK : STATUS_BAD_PARAMETER;
}

COMMAND(unmap_icm_aux)
{
	if (card->icm.pages.count)
		rule_broken(card, INIT_9, "UNMAP_ICM_AUX came with %zu ICM pages still mapped",
			    card->icm.pages.count);
	area_return(card, &card->icm.auxiliary);
	return STATUS_OK;
}

static bool holds_only_contexts(const struct card *card, u64 address)
{
	const struct table *tables = card->hca.tables;

	for (enum table_name name = TABLE_MPT; name <= TABLE_MTT; name++)
		if (name != TABLE_UAR_SCRATCH &&
		    overlap(address, PAGE_BYTES, tables[name].base, tables[name].size))
			return false;
	return card->state == FIRMWARE_RUNNING;
}

/* Pages mapped before INIT_HCA get their purpose only now. */
void icm_classify(struct card *card)
{
	map_for_each(slot, &card->icm.pages)
		((struct icm_page *)slot->value)->private =
			holds_only_contexts(card, slot->key << PAGE_BITS);
}

static void map_page(struct card *card, u64 address, u64 bus)
{
	bool records = table_at(card, address) == TABLE_UAR_CONTEXT;
	struct icm_page *found = page_at(card, address);

	if (found) {
		rule_report(card, INIT_6, records && exception_allowed(card),
			    "ICM address 0x%llx is mapped twice", address);
		page_return(card, &found->page, false);
	} else {
		found = zalloc(sizeof(*found));
		map_put(&card->icm.pages, address >> PAGE_BITS, found);
	}
	found->page = page_borrow(card, bus, !records);
	found->private = holds_only_contexts(card, address);
}

COMMAND(map_icm)
{
	u32 auxiliary = fifo_count(&card->icm.auxiliary);

	if (auxiliary < auxiliary_needed(card)) {
		rule_broken(card, INIT_2, "MAP_ICM came with %u of %llu auxiliary pages", auxiliary,
			    auxiliary_needed(card));
		return STATUS_BAD_SYSTEM_STATE;
	}
	for (u32 entry = 0; entry < command->in_mod; entry++) {
		struct block block;

		if (!block_read(card, command, entry, &block) ||
		    !icm_holds(card, block.icm, block.pages * PAGE_BYTES, "a mapping"))
			return STATUS_BAD_PARAMETER;
		for (u64 i = 0; i < block.pages; i++)
			map_page(card, block.icm + i * PAGE_BYTES, block.bus + i * PAGE_BYTES);
	}
	return STATUS_OK;
}

static bool entry_in_use(struct card *card, enum table_name name, u64 index)
{
	struct hca *hca = &card->hca;

	switch (name) {
	case TABLE_QP:
	case TABLE_EXTENDED_QP:
		return map_get(&hca->qps, index);
	case TABLE_SRQ:
		return map_get(&hca->srqs, index);
	case TABLE_CQ:
		return map_get(&hca->cqs, index);
	case TABLE_MPT:
		return region_fetch(card, index).valid;
	case TABLE_MTT:
		return mtt_in_use(card, table_address(card, name, index));
	case TABLE_RDB:
		return map_get(&hca->rdb_users, table_address(card, name, index));
	default:
		return false;
	}
}

static enum rule rule_keeping(enum table_name name)
{
	if (name == TABLE_MPT || name == TABLE_MTT)
		return MR_6;
	return name == TABLE_QP || name == TABLE_EXTENDED_QP || name == TABLE_RDB ? QP_2 : INIT_6;
}

/* Reports a page that the running chip still needs, and returns false for it. */
static bool check_unneeded(struct card *card, u64 page)
{
	if (db_rec_page_in_use(card, page)) {
		rule_broken(card, INIT_6, "ICM page 0x%llx holds the record of a live queue", page);
		return false;
	}
	for (enum table_name name = 0; name < TABLE_NONE; name++) {
		const struct table *table = &card->hca.tables[name];
		u64 end = MIN(page + PAGE_BYTES, table->base + table->size);

		if (overlap(page, PAGE_BYTES, table->base, table_resident_bytes(card, name))) {
			rule_broken(card, INIT_6, "ICM page 0x%llx holds the firmware's %s entries",
				    page, table_title(name));
			return false;
		}
		for (u64 at = MAX(page, table->base); at < end; at += table->entry_bytes) {
			if (!entry_in_use(card, name, (at - table->base) / table->entry_bytes))
				continue;
			rule_broken(card, rule_keeping(name),
				    "ICM page 0x%llx holds a live %s entry", page,
				    table_title(name));
			return false;
		}
	}
	return true;
}

COMMAND(unmap_icm)
{
	u64 start = command->input, pages = command->in_mod, missing = 0;
	bool fair = true;

	if (start % PAGE_BYTES || !within(start, pages * PAGE_BYTES, 0, MAX_ICM_BYTES) ||
	    pages > MAX_LENT_PAGES) {
		rule_broken(card, INIT_7, "UNMAP_ICM names %llu pages at 0x%llx", pages, start);
		return STATUS_BAD_PARAMETER;
	}
	for (u64 i = 0; i < pages && fair; i++)
		fair = !page_at(card, start + i * PAGE_BYTES) ||
		       check_unneeded(card, start + i * PAGE_BYTES);
	if (fair && cache_needs(card, start, pages * PAGE_BYTES))
		rule_broken(card, MR_6, "ICM from 0x%llx is behind a key that is still cached",
			    start);

	for (u64 i = 0; i < pages; i++) {
		struct icm_page *found = page_at(card, start + i * PAGE_BYTES);

		if (!found) {
			missing++;
			continue;
		}
		page_return(card, &found->page, found->private);
		map_put(&card->icm.pages, (start >> PAGE_BITS) + i, NULL);
		free(found);
	}
	if (missing)
		rule_bent(card, INIT_7, "%llu of %llu pages from 0x%llx were not mapped", missing,
			  pages, start);
	return STATUS_OK;
}
