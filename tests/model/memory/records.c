// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Doorbell records of the mem-free family (reference 03, section 5). */
#include "card.h"

#define RECORD_BYTES		8
#define RECORDS_PER_PAGE	(PAGE_BYTES / RECORD_BYTES)

enum group {
	LOW_GROUP,
	HIGH_GROUP,
	GROUPS,
};

/* How many live queues name each record of a page. */
struct record_page {
	u32 total[GROUPS];
	u32 users[GROUPS][RECORDS_PER_PAGE];
};

static enum group group_of(const struct record *record)
{
	return record->type == RECORD_CQ_ARM || record->type == RECORD_SEND ? LOW_GROUP :
									      HIGH_GROUP;
}

static struct record_page *page_of(const struct card *card, u64 address)
{
	return map_find(&card->hca.record_pages, address >> PAGE_BITS);
}

bool record_page_in_use(const struct card *card, u64 page)
{
	return page_of(card, page);
}

static bool group_occurs(const struct card *card, enum group group, u64 start, u64 end)
{
	while (start < end) {
		const struct record_page *page = page_of(card, start);
		u64 stop = MIN(end, (start | (PAGE_BYTES - 1)) + 1);

		for (; page && page->total[group] && start < stop; start += RECORD_BYTES)
			if (page->users[group][start % PAGE_BYTES / RECORD_BYTES])
				return true;
		start = stop;
	}
	return false;
}

static void check_order(struct card *card, const struct record *record, u32 index)
{
	u64 start = table_address(card, TABLE_UAR_CONTEXT, record->uar);
	u64 end = table_address(card, TABLE_UAR_CONTEXT, record->uar + 1);

	if (group_of(record) == LOW_GROUP ?
	    group_occurs(card, HIGH_GROUP, start, record->address + RECORD_BYTES) :
	    group_occurs(card, LOW_GROUP, record->address, end))
		rule_report(card, INIT_13, process_untrusted(card, record->uar),
			    "record %u of UAR %u, of type %d, lies in the other group", index,
			    record->uar, record->type);
}

static void count(struct card *card, const struct record *record, int difference)
{
	struct record_page *page = page_of(card, record->address) ?: zalloc(sizeof(*page));

	page->total[group_of(record)] += difference;
	page->users[group_of(record)][record->address % PAGE_BYTES / RECORD_BYTES] += difference;
	if (!page->total[LOW_GROUP] && !page->total[HIGH_GROUP]) {
		free(page);
		page = NULL;
	}
	map_put(&card->hca.record_pages, record->address >> PAGE_BITS, page);
}

/* Locates a record whose type, queue and UAR are set. Fails unless it is in a mapped page. */
bool record_claim(struct card *card, struct record *record, u32 index)
{
	u64 offset = (u64)index * RECORD_BYTES;

	record->address = table_address(card, TABLE_UAR_CONTEXT, record->uar) + offset;
	if (record->uar >= card->hca.uars ||
	    offset >= card->hca.tables[TABLE_UAR_CONTEXT].entry_bytes ||
	    !icm_mapped(card, record->address, RECORD_BYTES))
		return false;
	check_order(card, record, index);
	count(card, record, 1);
	record->claimed = true;
	return true;
}

void record_release(struct card *card, struct record *record)
{
	if (record->claimed)
		count(card, record, -1);
	record->claimed = false;
}

bool record_read(struct card *card, const struct record *record, struct record_value *value)
{
	u8 raw[RECORD_BYTES];

	if (!record->claimed || !icm_copy(card, record->address, raw, sizeof(raw), FROM_MEMORY))
		return false;
	transcribe(card, "record", HEADER(record->type, record->uar), raw, sizeof(raw));
	*value = (struct record_value){ get32(raw, 0), get32(raw, 4) };
	return true;
}

bool record_labelled(const struct record *record, const struct record_value *value)
{
	return bits(value->label, 31, 8) == record->queue &&
	       bits(value->label, 7, 5) == record->type;
}
