/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The chip's own memory, its tables, and regions (references 03 and 06). */
#ifndef MODEL_MEMORY_H
#define MODEL_MEMORY_H

#include "base/containers.h"
#include "rules.h"

struct command;

/* tables.c */

enum table_name {
	TABLE_QP,
	TABLE_EXTENDED_QP,
	TABLE_SRQ,
	TABLE_CQ,
	TABLE_EQ,
	TABLE_MULTICAST,
	TABLE_MPT,
	TABLE_UAR_SCRATCH,
	TABLE_UAR_CONTEXT,
	TABLE_MTT,
	TABLE_RDB,
	TABLE_NONE,
};

#define CONTEXT_BYTES		64	/* of an EQ, a CQ or an MPT entry */
#define QP_CONTEXT_BYTES	256
#define SMALL_CONTEXT_BYTES	32	/* of an SRQ, an RDB entry or a UAR's scratch */
#define MTT_ENTRY_BYTES		8

struct table {
	u64 base;
	u64 size;
	u64 entry_bytes;
	u64 reserved;
};

const char *table_title(enum table_name name);
u64 table_entries(const struct card *card, enum table_name name);
u32 table_index(const struct card *card, enum table_name name, u32 number);
u64 table_address(const struct card *card, enum table_name name, u64 index);
enum table_name table_at(const struct card *card, u64 address);
bool table_backed(const struct card *card, enum table_name name, u64 index);
u64 table_resident_bytes(const struct card *card, enum table_name name);
bool table_copy(struct card *card, u64 address, void *data, size_t bytes, enum direction direction);
void pd_check(struct card *card, u32 pd, const char *user);

/* ddr.c */

u64 ddr_base(const struct card *card);
u64 ddr_size(const struct card *card);
u8 *ddr_at(const struct card *card, u64 address, u64 bytes);
void ddr_erase(struct card *card);
void ddr_access(struct card *card, u64 offset, void *data, u32 bytes, enum direction direction);

/* pages.c: host pages lent to a mem-free chip */

#define MAX_LENT_PAGES BIT(21)

struct block {
	u64 icm;
	u64 bus;
	u64 pages;
};

struct page {
	u64 bus;
	bool clean;		/* was zero when it was lent */
};

bool block_read(struct card *card, const struct command *command, u32 entry, struct block *block);
struct page page_borrow(struct card *card, u64 bus, bool must_be_zero);
void page_return(struct card *card, const struct page *page, bool private);
void pages_check_unmap(struct card *card, u64 address, u64 size);
bool area_extend(struct card *card, const struct command *command, struct fifo *area);
void area_return(struct card *card, struct fifo *area);

/* icm.c */

struct icm {
	u64 size;
	struct fifo firmware;	/* of struct page */
	struct fifo auxiliary;
	struct map pages;	/* by ICM page number */
	struct map lent;	/* how often each bus page is lent */
};

bool icm_mapped(const struct card *card, u64 address, u64 bytes);
bool icm_holds(struct card *card, u64 address, u64 bytes, const char *what);
bool icm_copy(struct card *card, u64 address, void *data, size_t bytes, enum direction direction);
void icm_classify(struct card *card);
void icm_forget(struct card *card);

/* records.c */

enum db_rec_type {
	RECORD_CQ_CONSUMER = 1,
	RECORD_CQ_ARM = 2,
	RECORD_SEND = 3,
	RECORD_RECEIVE = 4,
	RECORD_SRQ = 5,
};

struct db_rec {
	enum db_rec_type type;
	u32 queue;
	u32 uar;
	bool claimed;
	u64 address;		/* in ICM */
};

struct db_rec_value {
	u32 counter;
	u32 label;
};

bool db_rec_claim(struct card *card, struct db_rec *db_rec, u32 index);
void db_rec_release(struct card *card, struct db_rec *db_rec);
bool db_rec_read(struct card *card, const struct db_rec *db_rec, struct db_rec_value *value);
bool db_rec_labelled(const struct db_rec *db_rec, const struct db_rec_value *value);
bool db_rec_page_in_use(const struct card *card, u64 page);

/* mpt.c, region.c, translation.c */

enum right {
	LOCAL_READ = BIT(10),
	LOCAL_WRITE = BIT(11),
	REMOTE_READ = BIT(12),
	REMOTE_WRITE = BIT(13),
	REMOTE_ATOMIC = BIT(14),
};

/* An MPT entry, decoded. */
struct region {
	bool valid;
	bool physical;
	bool window;
	u8 page_bits;
	u32 rights;
	u32 key;		/* in table form */
	u32 key_copy;
	u32 pd;
	u64 start;
	u64 length;
	u64 mtt;
};

/* One use of a key. */
struct access {
	u32 key;		/* in wire form */
	u32 pd;
	enum right right;
	u64 address;
};

struct regions {
	struct map cache;	/* lists of struct cached_key, by MPT index */
	size_t cached;
	struct map checked;	/* a digest of the entry last checked, by MPT index */
	struct map mtt_users;	/* 1 + the MPT index last seen using each MTT address */
	struct map ring_keys;	/* how many of the kernel's queues lie under each wire key */
};

u32 key_to_table(const struct card *card, u32 wire);
u32 key_to_wire(const struct card *card, u32 key);
bool mtt_address_relative(const struct card *card);
struct region region_decode(const struct card *card, const u8 *entry);
struct region region_fetch(struct card *card, u32 index);
u64 region_pages(const struct region *region);
u64 region_digest(const struct region *region);
u64 region_fetch_page(struct card *card, const struct region *region, u64 page);
bool region_unchanged(struct card *card, u32 index, const struct region *region);
bool region_check(struct card *card, u32 index, const struct region *region);
bool region_check_direct(struct card *card, u32 index, const struct region *region);
bool mtt_in_use(struct card *card, u64 address);
bool mtt_available(const struct card *card, u64 address, u64 entries);
void regions_count(struct card *card, u64 *regions, u64 *mtt_entries);
void ring_key_count(struct card *card, u32 key, u32 uar, int difference);

bool access_in_pd(struct card *card, const struct access *access);
bool access_allowed(struct card *card, const struct access *access, u64 bytes);
bool access_copy(struct card *card, const struct access *access, void *data, size_t bytes,
		 enum direction direction);
bool cache_needs(const struct card *card, u64 address, u64 bytes);
void cache_forget_entry(struct card *card, u32 index);
void cache_forget_all(struct card *card);

#endif
