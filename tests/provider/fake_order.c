// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Memory that is as weakly ordered as the provider's barriers allow. Another side may see
 * the stores between two barriers in any order, and what it writes may arrive only at one.
 */

#include "fake.h"

#define MOST_BYTES	64
#define MOST_BARRIERS	32

/* What a place held at each barrier */
struct history {
	const void *place;
	size_t size;
	u8 at[MOST_BARRIERS][MOST_BYTES];
};

static struct {
	enum fake_barrier kind;
	struct history first, second;
	int barriers;
} watch;

static struct {
	enum fake_barrier kind;
	void *place;
	size_t size;
	u8 bytes[MOST_BYTES];
} late;

/* Starts to record two places at each barrier of this kind. */
void fake_watch(enum fake_barrier kind, const void *first, size_t size, const void *second,
		size_t second_size)
{
	watch = (typeof(watch)){ kind, { first, size }, { second, second_size } };
}

/* How many barriers came before the place got its present content */
static int barriers_before(const struct history *history)
{
	int count = watch.barriers;

	while (count && !memcmp(history->at[count - 1], history->place, history->size))
		count--;
	return count;
}

/* Ends the watch. Was there a barrier between the last store to the first and to the second? */
bool fake_second_follows(void)
{
	bool follows = barriers_before(&watch.first) < barriers_before(&watch.second);

	watch.first.place = NULL;
	return follows;
}

/* @place gets @bytes at the next barrier of this kind. */
void fake_arrive_late(enum fake_barrier kind, void *place, const void *bytes, size_t size)
{
	late = (typeof(late)){ kind, place, size };
	memcpy(late.bytes, bytes, size);
}

void fake_barrier(enum fake_barrier kind)
{
	if (late.place && kind == late.kind) {
		memcpy(late.place, late.bytes, late.size);
		late.place = NULL;
	}
	if (watch.first.place && kind == watch.kind) {
		expect(watch.barriers < MOST_BARRIERS);
		memcpy(watch.first.at[watch.barriers], watch.first.place, watch.first.size);
		memcpy(watch.second.at[watch.barriers++], watch.second.place, watch.second.size);
	}
}

void fake_doorbell(void *address, __be64 value)
{
	size_t used = strlen(fake.doorbells);

	fake.doorbell = value;
	snprintf(fake.doorbells + used, sizeof(fake.doorbells) - used, "%s%02X:%08X %08X",
		 used ? " " : "", (u8)(uintptr_t)address, (u32)(be64toh(value) >> 32),
		 (u32)be64toh(value));
}
