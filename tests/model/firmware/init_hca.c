// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* INIT_HCA: its options, and where it may put the tables (references 02 and 03). */
#include "card.h"

#define MAX_LOG_GROUP_BYTES	11
#define MAX_UAR_PAGE_BITS	20
#define MAX_UAR_CONTEXT_BITS	27

static bool at_most(struct card *card, const char *what, u32 value, u32 limit)
{
	if (value > limit)
		rule_broken(card, CMD_13, "INIT_HCA asks for %s %u; the limit is %u", what, value,
			    limit);
	return value <= limit;
}

static bool within_limits(struct card *card, const u8 *in)
{
	u32 log_groups = get_bits(in, 0xd8, 4, 0), log_group_bytes = get_bits(in, 0xd0, 15, 0);
	u32 uar_page_bits = PAGE_BITS + get_bits(in, 0x128, 7, 0);
	u32 buckets = get_bits(in, 0xd4, 16, 0);

	if (!at_most(card, "log QPs", get_bits(in, 0x34, 4, 0), LOG_MAX_OBJECTS) ||
	    !at_most(card, "log CQs", get_bits(in, 0x54, 4, 0), LOG_MAX_OBJECTS) ||
	    !at_most(card, "log EQs", get_bits(in, 0x84, 3, 0), LOG_EQS) ||
	    !at_most(card, "log MPT entries", get_bits(in, 0xf8, 5, 0), LOG_MAX_OBJECTS) ||
	    !at_most(card, "log multicast entries", log_groups, LOG_MAX_GROUPS) ||
	    !at_most(card, "log multicast entry size", log_group_bytes, MAX_LOG_GROUP_BYTES) ||
	    !at_most(card, "hash size", buckets, BIT(log_groups)) ||
	    !at_most(card, "log UAR page size", uar_page_bits, MAX_UAR_PAGE_BITS) ||
	    !at_most(card, "key optimisation", get_bit(in, 0x0c, 0), card->chip->sinai) ||
	    !at_most(card, "checksum bits", get_bits(in, 0x14, 5, 3), 7 * card->config.checksum))
		return false;
	if (card->config.srq &&
	    !at_most(card, "log SRQs", get_bits(in, 0x4c, 4, 0), card->log_srqs))
		return false;
	if (memfree(card) &&
	    (!at_most(card, "UARs", BIT(get_bits(in, 0x128, 11, 8)),
		      uar_area(card) >> uar_page_bits) ||
	     !at_most(card, "log UAR context size", PAGE_BITS + get_bits(in, 0x128, 21, 16),
		      MAX_UAR_CONTEXT_BITS)))
		return false;
	if (log_group_bytes >= 6 && buckets && powerof2(buckets))
		return true;
	rule_broken(card, CMD_13, "INIT_HCA asks for %u multicast buckets of %llu bytes", buckets,
		    BIT(log_group_bytes));
	return false;
}

static void decode_options(struct card *card, const u8 *in)
{
	struct hca *hca = &card->hca;

	memcpy(hca->parameters, in, INIT_HCA_BYTES);
	hca->key_optimisation = get_bit(in, 0x0c, 0);
	hca->checksum = get_bit(in, 0x14, 3);
	hca->big_endian_host = get_bit(in, 0x14, 1);
	hca->check_av_port = get_bit(in, 0x14, 0);
	hca->hash_buckets = get_bits(in, 0xd4, 16, 0);
	hca->uar_page_bits = PAGE_BITS + get_bits(in, 0x128, 7, 0);
	if (memfree(card)) {
		hca->mtt_segment_bytes = MTT_ENTRY_BYTES;
		hca->uars = BIT(get_bits(in, 0x128, 11, 8));
	} else {
		hca->mtt_segment_bytes = 64 << get_bits(in, 0xf8, 18, 16);
		hca->uars = uar_area(card) >> hca->uar_page_bits;
	}
}

static struct table table_of(u64 base, u64 entries, u64 entry_bytes, u64 reserved)
{
	return (struct table){ base, entries * entry_bytes, entry_bytes, reserved };
}

/* A table whose log count replaces the low bits of its address. */
static struct table counted_table(u64 word, int count_bits, u64 entry_bytes, u64 reserved)
{
	return table_of(word & ~GENMASK(count_bits - 1, 0), BIT(bits(word, count_bits - 1, 0)),
			entry_bytes, reserved);
}

/* No size is given for the MTT and the RDB. They start at the least that they need. */
static void decode_tables(struct card *card, const u8 *in)
{
	struct hca *hca = &card->hca;
	struct table *tables = hca->tables;
	u64 reserved_mtts = (hca->mtt_segment_bytes << LOG_RESERVED_MTTS) / MTT_ENTRY_BYTES;

	tables[TABLE_QP] = counted_table(get64(in, 0x30), 5, QP_CONTEXT_BYTES,
					 BIT(LOG_RESERVED_QPS));
	tables[TABLE_EXTENDED_QP] = table_of(get64(in, 0x60), table_entries(card, TABLE_QP),
					     card->chip->extended_qp_bytes, BIT(LOG_RESERVED_QPS));
	if (card->config.srq)
		tables[TABLE_SRQ] = counted_table(get64(in, 0x48), 5, SMALL_CONTEXT_BYTES,
						  BIT(LOG_RESERVED_SRQS));
	tables[TABLE_CQ] = counted_table(get64(in, 0x50), 5, CONTEXT_BYTES, BIT(LOG_RESERVED_CQS));
	tables[TABLE_EQ] = counted_table(get64(in, 0x80), 4, CONTEXT_BYTES, 0);
	tables[TABLE_MULTICAST] = table_of(get64(in, 0xc0), BIT(get_bits(in, 0xd8, 4, 0)),
					   BIT(get_bits(in, 0xd0, 15, 0)), 0);
	tables[TABLE_MPT] = table_of(get64(in, 0xf0), BIT(get_bits(in, 0xf8, 5, 0)), CONTEXT_BYTES,
				     BIT(LOG_RESERVED_MPTS));
	tables[TABLE_UAR_SCRATCH] = table_of(get64(in, 0x130), hca->uars, SMALL_CONTEXT_BYTES, 0);
	tables[TABLE_MTT] = table_of(get64(in, 0x100), reserved_mtts, MTT_ENTRY_BYTES,
				     reserved_mtts);

	/* On Tavor only the high half of the RDB's address is known. */
	tables[TABLE_RDB] = table_of(get64(in, 0x90), memfree(card), SMALL_CONTEXT_BYTES, 0);
	if (memfree(card))
		tables[TABLE_UAR_CONTEXT] = table_of(get64(in, 0x138), hca->uars,
						     PAGE_BYTES << get_bits(in, 0x128, 21, 16), 0);
	else if (get32(in, 0x94) && !ddr_at(card, get64(in, 0x90), SMALL_CONTEXT_BYTES))
		rule_broken(card, CMD_14, "the RDB base 0x%llx is not in DDR", get64(in, 0x90));
}

static u64 alignment_of(const struct card *card, enum table_name name)
{
	const struct table *table = &card->hca.tables[name];

	switch (name) {
	case TABLE_EXTENDED_QP:
	case TABLE_EQ:
	case TABLE_MULTICAST:
	case TABLE_RDB:
		return table->entry_bytes;
	case TABLE_UAR_SCRATCH:
		return memfree(card) ? table->size : table->entry_bytes;
	default:
		return table->size;
	}
}

static u64 memory_end(const struct card *card)
{
	return memfree(card) ? card->icm.size :
			       ddr_base(card) + ddr_size(card) - FIRMWARE_DDR_BYTES;
}

static bool check_place(struct card *card, enum table_name name)
{
	const struct table *table = &card->hca.tables[name];
	const char *title = table_title(name);

	if (table->base % alignment_of(card, name) || table_entries(card, name) < table->reserved) {
		rule_broken(card, INIT_3, "the %s table of 0x%llx bytes at 0x%llx is %s", title,
			    table->size, table->base,
			    table->base % alignment_of(card, name) ? "misaligned" : "too small");
		return false;
	}
	for (enum table_name other = 0; other < name; other++) {
		if (!overlap(table->base, table->size, card->hca.tables[other].base,
			     card->hca.tables[other].size))
			continue;
		rule_broken(card, INIT_3, "the %s and %s tables overlap", title,
			    table_title(other));
		return false;
	}
	if (memfree(card))
		return icm_holds(card, table->base, table->size, title);
	if (within(table->base, table->size, ddr_base(card), memory_end(card) - ddr_base(card)))
		return true;
	rule_broken(card, INIT_4, "the %s table at 0x%llx is outside the free DDR", title,
		    table->base);
	return false;
}

/* Lets a table of unknown size reach up to whatever follows it. */
static void stretch(struct card *card, struct table *table)
{
	u64 end = MAX(memory_end(card), table->base + table->size);

	for (enum table_name other = 0; other < TABLE_NONE; other++)
		if (card->hca.tables[other].size && card->hca.tables[other].base > table->base)
			end = MIN(end, card->hca.tables[other].base);
	table->size = end - table->base;
}

static bool check_tables(struct card *card)
{
	struct table *tables = card->hca.tables;

	for (enum table_name name = 0; name < TABLE_NONE; name++)
		if (tables[name].size && !check_place(card, name))
			return false;
	for (enum table_name name = 0; name < TABLE_NONE; name++) {
		if (icm_mapped(card, tables[name].base, table_resident_bytes(card, name)))
			continue;
		rule_broken(card, INIT_6, "the firmware's part of the %s table is not mapped",
			    table_title(name));
		return false;
	}
	if (card->hca.key_optimisation && table_entries(card, TABLE_MPT) > BIT(23)) {
		rule_broken(card, MR_3, "the key optimisation allows at most 2^23 MPT entries");
		return false;
	}
	stretch(card, &tables[TABLE_MTT]);
	if (memfree(card))
		stretch(card, &tables[TABLE_RDB]);
	return true;
}

COMMAND(init_hca)
{
	if (!within_limits(card, command->in))
		return STATUS_BEYOND_LIMITS;
	decode_options(card, command->in);
	decode_tables(card, command->in);
	if (!check_tables(card)) {
		card_close_hca(card);
		return STATUS_BAD_PARAMETER;
	}
	card->state = FIRMWARE_RUNNING;
	icm_classify(card);
	return STATUS_OK;
}
