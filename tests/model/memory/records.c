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
struct db_rec_page {
	u32 total[GROUPS];
	u32 users[GROUPS][RECORDS_PER_PAGE];
};

static enum group group_of(const struct db_rec *db_rec)
{
	return db_rec->type == RECORD_CQ_ARM || db_rec->type == RECORD_SEND ? LOW_GROUP :
									      HIGH_GROUP;
}

static struct db_rec_page *page_of(const struct card *card, u64 address)
{
	return map_find(&card->hca.db_rec_pages, address >> PAGE_BITS);
}

bool db_rec_page_in_use(const struct card *card, u64 page)
{
	return page_of(card, page);
}

static bool group_occurs(const struct card *card, enum group group, u64 start, u64 end)
{
	while (start < end) {
		const struct db_rec_page *page = page_of(card, start);
		u64 stop = MIN(end, (start | (PAGE_BYTES - 1)) + 1);

		for (; page && page->total[group] && start < stop; start += RECORD_BYTES)
			if (page->users[group][start % PAGE_BYTES / RECORD_BYTES])
				return true;
		start = stop;
	}
	return false;
}

static void check_order(struct card *card, const struct db_rec *db_rec, u32 index)
{
	u64 start = table_address(card, TABLE_UAR_CONTEXT, db_rec->uar);
	u64 end = table_address(card, TABLE_UAR_CONTEXT, db_rec->uar + 1);

	if (group_of(db_rec) == LOW_GROUP ?
	    group_occurs(card, HIGH_GROUP, start, db_rec->address + RECORD_BYTES) :
	    group_occurs(card, LOW_GROUP, db_rec->address, end))
		rule_report(card, INIT_13, process_untrusted(card, db_rec->uar),
			    "record %u of UAR %u, of type %d, lies in the other group", index,
			    db_rec->uar, db_rec->type);
}

static void count(struct card *card, const struct db_rec *db_rec, int difference)
{
	struct db_rec_page *page = page_of(card, db_rec->address) ?: zalloc(sizeof(*page));

	page->total[group_of(db_rec)] += difference;
	page->users[group_of(db_rec)][db_rec->address % PAGE_BYTES / RECORD_BYTES] += difference;
	if (!page->total[LOW_GROUP] && !page->total[HIGH_GROUP]) {
		free(page);
		page = NULL;
	}
	map_put(&card->hca.db_rec_pages, db_rec->address >> PAGE_BITS, page);
}

/* Locates a record whose type, queue and UAR are set. Fails unless it is in a mapped page. */
bool db_rec_claim(struct card *card, struct db_rec *db_rec, u32 index)
{
	u64 offset = (u64)index * RECORD_BYTES;

	db_rec->address = table_address(card, TABLE_UAR_CONTEXT, db_rec->uar) + offset;
	if (db_rec->uar >= card->hca.uars ||
	    offset >= card->hca.tables[TABLE_UAR_CONTEXT].entry_bytes ||
	    !icm_mapped(card, db_rec->address, RECORD_BYTES))
		return false;
	check_order(card, db_rec, index);
	count(card, db_rec, 1);
	db_rec->claimed = true;
	return true;
}

void db_rec_release(struct card *card, struct db_rec *db_rec)
{
	if (db_rec->claimed)
		count(card, db_rec, -1);
	db_rec->claimed = false;
}

bool db_rec_read(struct card *card, const struct db_rec *db_rec, struct db_rec_value *value)
{
	u8 raw[RECORD_BYTES];

	if (!db_rec->claimed || !icm_copy(card, db_rec->address, raw, sizeof(raw), FROM_MEMORY))
		return false;
	transcribe(card, "record", HEADER(db_rec->type, db_rec->uar), raw, sizeof(raw));
	*value = (struct db_rec_value){ get32(raw, 0), get32(raw, 4) };
	return true;
}

bool db_rec_labelled(const struct db_rec *db_rec, const struct db_rec_value *value)
{
	return bits(value->label, 31, 8) == db_rec->queue &&
	       bits(value->label, 7, 5) == db_rec->type;
}
