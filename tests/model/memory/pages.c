// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Host pages that the driver lends to a mem-free chip (reference 02, section 8). */
#include "card.h"

#define BLOCK_BYTES	16

/* An unmapping larger than this is the machine changing its memory map, not the driver's doing. */
#define LARGEST_DRIVER_UNMAP (64 * MIB)

static u64 pages_lent(const struct card *card)
{
	return card->icm.pages.count + fifo_count(&card->icm.firmware) +
	       fifo_count(&card->icm.auxiliary);
}

/* Decodes one entry of a page list. Returns false if the chip cannot take it. */
bool block_read(struct card *card, const struct command *command, u32 entry, struct block *block)
{
	const u8 *in = command->in + entry * BLOCK_BYTES;
	const char *name = command->kind->name;
	u64 bytes;

	block->icm = get64(in, 0x00) & ~(PAGE_BYTES - 1);
	block->bus = get64(in, 0x08) & ~(PAGE_BYTES - 1);
	block->pages = BIT(get_bits(in, 0x0c, 5, 0));
	if (block->pages > MAX_LENT_PAGES - pages_lent(card)) {
		rule_broken(card, CMD_12, "%s has a block of %llu pages", name, block->pages);
		return false;
	}
	bytes = block->pages * PAGE_BYTES;
	if (block->bus % bytes) {
		rule_broken(card, CMD_12, "%s has 0x%llx bytes at bus address 0x%llx", name, bytes,
			    block->bus);
		return false;
	}
	if (command->opcode == OP_MAP_ICM && block->icm % bytes)
		rule_bent(card, CMD_12, "MAP_ICM has 0x%llx bytes at ICM address 0x%llx", bytes,
			  block->icm);
	if (dma_mapped(card, block->bus, bytes, FROM_MEMORY))
		return true;
	rule_broken(card, INIT_8, "%s gives 0x%llx, which is not DMA-mapped", name, block->bus);
	return false;
}

struct page page_borrow(struct card *card, u64 bus, bool must_be_zero)
{
	u8 content[PAGE_BYTES];
	struct page page = { .bus = bus };

	map_add(&card->icm.lent, bus, 1);
	if (!must_be_zero)
		return page;
	page.clean = dma_copy(card, bus, content, PAGE_BYTES, FROM_MEMORY) &&
		     all_zero(content, PAGE_BYTES);
	if (!page.clean)
		rule_bent(card, INIT_5, "the page at 0x%llx is not zero", bus);
	return page;
}

/* The model keeps its contexts elsewhere, so a private page can only have been the CPU's work. */
void page_return(struct card *card, const struct page *page, bool private)
{
	u8 content[PAGE_BYTES];

	map_add(&card->icm.lent, page->bus, -1);
	if (private && page->clean && dma_copy(card, page->bus, content, PAGE_BYTES, FROM_MEMORY) &&
	    !all_zero(content, PAGE_BYTES))
		rule_broken(card, INIT_12, "the chip's page at 0x%llx was written", page->bus);
}

/* A chip that cannot reach the bus any more has no use for its pages. */
void pages_check_unmap(struct card *card, u64 address, u64 size)
{
	if (size > LARGEST_DRIVER_UNMAP || !pci_bus_master(card) || card->faults.vanished)
		return;
	for (u64 offset = 0; offset < size; offset += PAGE_BYTES) {
		if (!map_get(&card->icm.lent, address + offset))
			continue;
		rule_broken(card, INIT_8, "the page at 0x%llx was unmapped while lent to the chip",
			    address + offset);
		return;
	}
}

/* Adds a command's pages to the firmware area or the auxiliary area. */
bool area_extend(struct card *card, const struct command *command, struct fifo *area)
{
	for (u32 entry = 0; entry < command->in_mod; entry++) {
		struct block block;

		if (!block_read(card, command, entry, &block))
			return false;
		for (u64 i = 0; i < block.pages; i++) {
			struct page page = page_borrow(card, block.bus + i * PAGE_BYTES, true);

			fifo_push(area, &page, sizeof(page));
		}
	}
	return true;
}

void area_return(struct card *card, struct fifo *area)
{
	for (; fifo_count(area); area->head++)
		page_return(card, fifo_first(area), true);
}
