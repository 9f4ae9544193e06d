// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands on the protection and translation tables (reference 06, section 5). */
#include "card.h"

static bool copy_entry(struct card *card, u32 index, u8 *entry, enum direction direction)
{
	return table_copy(card, table_address(card, TABLE_MPT, index), entry, CONTEXT_BYTES,
			  direction);
}

/* For an entry that reads as valid. iPXE starts the HCA twice on the same ICM. */
static bool left_from_earlier_start(struct card *card, u32 index)
{
	return memfree(card) && !map_get(&card->hca.regions.checked, index);
}

static enum status check_index(struct card *card, u32 index, u32 key)
{
	if (index >= table_entries(card, TABLE_MPT) || table_index(card, TABLE_MPT, key) != index) {
		rule_broken(card, MR_1, "SW2HW_MPT names entry %u for key 0x%08x", index, key);
		return STATUS_BAD_INDEX;
	}
	if (index < card->hca.tables[TABLE_MPT].reserved) {
		rule_broken(card, MR_1, "MPT entry %u is reserved", index);
		return STATUS_RESERVED;
	}
	if (!table_backed(card, TABLE_MPT, index)) {
		rule_broken(card, MR_6, "MPT entry %u is not in mapped ICM", index);
		return STATUS_BAD_PARAMETER;
	}
	if (region_fetch(card, index).valid) {
		bool tolerated = exception_allowed(card) && left_from_earlier_start(card, index);

		rule_report(card, MR_1, tolerated, "MPT entry %u is already the hardware's", index);
		return tolerated ? STATUS_OK : STATUS_BAD_OWNER;
	}
	return STATUS_OK;
}

static void check_mailbox(struct card *card, u32 index, const u8 *entry)
{
	if (get64(entry, 0x20))
		rule_broken(card, MR_2, "MPT entry %u has a region key or a window count", index);
	if (!get_bit(entry, 0x00, 17))
		rule_report(card, MR_2, memfree(card) && exception_allowed(card),
			    "MPT entry %u lacks bit 17", index);
	if (memfree(card) && get_bit(entry, 0x0c, 28))
		rule_bent(card, MR_2, "MPT entry %u sets a bit that mem-free reserves", index);
}

COMMAND(sw2hw_mpt)
{
	u32 index = command->in_mod;
	u8 *entry = command->in;
	enum status status = check_index(card, index, get32(entry, 0x08));
	struct region region;

	if (status)
		return status;
	check_mailbox(card, index, entry);
	put_bits(entry, 0x00, 31, 28, 0);
	put64(entry, 0x20, 0);
	if (mtt_address_relative(card) && !get_bit(entry, 0x00, 9))
		put64(entry, 0x2c, get64(entry, 0x2c) - card->hca.tables[TABLE_MTT].base);
	region = region_decode(card, entry);
	if (!region_check(card, index, &region))
		return STATUS_BAD_PARAMETER;
	put32(entry, 0x20, region.key);
	return copy_entry(card, index, entry, TO_MEMORY) ? STATUS_OK : STATUS_INTERNAL;
}

COMMAND(query_mpt)
{
	u32 index = command->in_mod;
	bool in_table = index < table_entries(card, TABLE_MPT);

	if (in_table && copy_entry(card, index, command->out, FROM_MEMORY) &&
	    region_decode(card, command->out).valid)
		return STATUS_OK;
	rule_broken(card, MR_11, "%s names entry %u, which is not the hardware's",
		    command->kind->name, index);
	return in_table ? STATUS_BAD_OWNER : STATUS_BAD_INDEX;
}

COMMAND(hw2sw_mpt)
{
	enum status status = cmd_query_mpt(card, command);
	u32 index = command->in_mod;
	u8 *entry = command->out;
	u32 key;

	if (status)
		return status;
	key = key_to_wire(card, get32(entry, 0x08));
	if (map_get(&card->hca.regions.ring_keys, key))
		rule_broken(card, MR_11, "key 0x%08x still covers the ring of a live queue", key);
	cache_forget_entry(card, index);
	put_bits(entry, 0x00, 31, 28, 0xf);
	return copy_entry(card, index, entry, TO_MEMORY) ? STATUS_OK : STATUS_INTERNAL;
}

static enum status copy_run(struct card *card, u64 address, u8 *entries, u32 count,
			    enum direction direction)
{
	if (!mtt_available(card, address, count)) {
		rule_broken(card, MR_12,
			    "%u entries at 0x%llx are not in the driver's part of the MTT", count,
			    address);
		return STATUS_BAD_SEGMENT;
	}
	for (u32 i = 0; i < count * MTT_ENTRY_BYTES; i += MTT_ENTRY_BYTES) {
		if (table_copy(card, address + i, entries + i, MTT_ENTRY_BYTES, direction))
			continue;
		rule_broken(card, INIT_6, "MTT entry 0x%llx is not in mapped ICM", address + i);
		return STATUS_BAD_SEGMENT;
	}
	return STATUS_OK;
}

COMMAND(read_mtt)
{
	return copy_run(card, command->input, command->out, command->in_mod, FROM_MEMORY);
}

COMMAND(write_mtt)
{
	u64 address = get64(command->in, 0x00);

	if (get64(command->in, 0x08))
		rule_broken(card, CMD_8, "WRITE_MTT sets reserved bits in word 0x08");
	for (u32 i = 0; i < command->in_mod; i++) {
		if (!mtt_in_use(card, address + i * MTT_ENTRY_BYTES))
			continue;
		rule_broken(card, MR_12, "WRITE_MTT overwrites entry 0x%llx of a valid region",
			    address + i * MTT_ENTRY_BYTES);
		break;
	}
	return copy_run(card, address, command->in + MTT_HEADER, command->in_mod, TO_MEMORY);
}

COMMAND(sync_tpt)
{
	cache_forget_all(card);
	return STATUS_OK;
}
