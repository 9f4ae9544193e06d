// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The card's own memory, and the CPU's access to it through BAR 4. */
#include <err.h>
#include <sys/mman.h>

#include "card.h"

/* Far from any address that host memory gets. */
#define HIDDEN_BASE	0xfcc0000000ULL
#define LARGEST_DDR	(1024 * MIB)

u64 ddr_size(const struct card *card)
{
	return card->config.ddr == DDR_NONE ? 0 : card->config.ddr_mib * MIB;
}

u64 ddr_base(const struct card *card)
{
	return card->config.ddr == DDR_VISIBLE ? pci_bar_address(card, BAR_DDR) : HIDDEN_BASE;
}

/* Returns NULL unless the whole range of bus addresses is in DDR. */
u8 *ddr_at(const struct card *card, u64 address, u64 bytes)
{
	u64 base = ddr_base(card);

	/* A BAR that was never given an address claims none. */
	if (!base || !within(address, bytes, base, ddr_size(card)))
		return NULL;
	return card->ddr + (address - base);
}

void ddr_erase(struct card *card)
{
	card->ddr = mmap(card->ddr, LARGEST_DDR, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (card->ddr ? MAP_FIXED : 0),
			 -1, 0);
	if (card->ddr == MAP_FAILED)
		err(EXIT_FAILURE, "cannot reserve the memory of card %u", card->number);
}

static void check_mpt_write(struct card *card, u64 offset, u32 bytes)
{
	u32 index = offset / CONTEXT_BYTES;
	bool status_only = bytes == 1 && !(offset % CONTEXT_BYTES);

	if (index < card->hca.tables[TABLE_MPT].reserved)
		rule_broken(card, INIT_10, "reserved MPT entry %u was written", index);
	else if (!status_only && region_fetch(card, index).valid)
		rule_broken(card, MR_7,
			    "byte 0x%llx of MPT entry %u was written while it was valid",
			    offset % CONTEXT_BYTES, index);
}

static void check_write(struct card *card, u64 address, u32 bytes)
{
	enum table_name name = table_at(card, address);

	switch (name) {
	case TABLE_NONE:
		break;
	case TABLE_MPT:
		check_mpt_write(card, address - card->hca.tables[name].base, bytes);
		break;
	case TABLE_MTT:
		address -= address % MTT_ENTRY_BYTES;
		if (!mtt_available(card, address, 1))
			rule_broken(card, INIT_10, "reserved MTT entry 0x%llx was written",
				    address);
		else if (mtt_in_use(card, address))
			rule_broken(card, MR_7, "MTT entry 0x%llx was written under a valid region",
				    address);
		break;
	default:
		rule_broken(card, INIT_12, "the %s table was written at 0x%llx", table_title(name),
			    address);
	}
}

void ddr_access(struct card *card, u64 offset, void *data, u32 bytes, enum direction direction)
{
	card->count.mmio.ddr++;
	if (!memfree(card) && offset + bytes > ddr_size(card) - FIRMWARE_DDR_BYTES) {
		rule_broken(card, PCI_10, "the firmware's part of DDR was touched at 0x%llx",
			    offset);
		return;
	}
	if (direction == FROM_MEMORY) {
		memcpy(data, card->ddr + offset, bytes);
		return;
	}
	trace(card, "write of %u bytes to DDR + 0x%llx", bytes, offset);
	transcribe(card, "ddr", HEADER(table_at(card, ddr_base(card) + offset), bytes), NULL, 0);
	if (!memfree(card))
		check_write(card, ddr_base(card) + offset, bytes);
	memcpy(card->ddr + offset, data, bytes);
}
