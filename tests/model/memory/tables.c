// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finds entries in the context tables (reference 03, section 3). */
#include "card.h"

const char *table_title(enum table_name name)
{
	static const char *const titles[] = {
		"QP", "extended QP", "SRQ", "CQ", "EQ", "multicast", "MPT", "UAR scratch",
		"UAR context", "MTT", "RDB",
	};

	return titles[name];
}

u64 table_entries(const struct card *card, enum table_name name)
{
	const struct table *table = &card->hca.tables[name];

	return table->size ? table->size / table->entry_bytes : 0;
}

/* The low bits of an object's number select its entry. */
u32 table_index(const struct card *card, enum table_name name, u32 number)
{
	return number & (table_entries(card, name) - 1);
}

u64 table_address(const struct card *card, enum table_name name, u64 index)
{
	return card->hca.tables[name].base + index * card->hca.tables[name].entry_bytes;
}

enum table_name table_at(const struct card *card, u64 address)
{
	enum table_name name = 0;

	while (name < TABLE_NONE &&
	       !within(address, 1, card->hca.tables[name].base, card->hca.tables[name].size))
		name++;
	return name;
}

bool table_backed(const struct card *card, enum table_name name, u64 index)
{
	return icm_mapped(card, table_address(card, name, index),
			  card->hca.tables[name].entry_bytes);
}

/* How much of a table's start the firmware needs for as long as it runs. */
u64 table_resident_bytes(const struct card *card, enum table_name name)
{
	const struct table *table = &card->hca.tables[name];

	if (name == TABLE_EQ || name == TABLE_MULTICAST)
		return table->size;
	return table->reserved * table->entry_bytes;
}

/* Reads or writes one entry, in DDR or in ICM. */
bool table_copy(struct card *card, u64 address, void *data, size_t bytes, enum direction direction)
{
	u8 *ddr;

	if (memfree(card))
		return icm_copy(card, address, data, bytes, direction);
	ddr = ddr_at(card, address, bytes);
	if (ddr && direction == TO_MEMORY)
		memcpy(ddr, data, bytes);
	else if (ddr)
		memcpy(data, ddr, bytes);
	return ddr;
}

void pd_check(struct card *card, u32 pd, const char *user)
{
	if (pd < card->chip->reserved_pds)
		rule_broken(card, INIT_10, "%s is in reserved PD %u", user, pd);
}
