// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * An emulated x86 keeps memory in order by itself, so no missing barrier would show.
 * Here the driver's barriers are all that does.
 *
 * Stores: the chip, or another CPU, may see any of the stores since the last
 * barrier, and miss the others. So a case watches two places, and each barrier takes
 * a picture of both. The second can be seen without the first exactly if it changes
 * after a picture in which the first was not ready.
 *
 * Loads: the driver may get the old contents of a place until its next barrier,
 * even if it has seen a later store. So a case puts those back until then.
 */

#include "fake.h"

#define MOST_BYTES	64
#define MOST_PICTURES	16

struct picture {
	u8 first[MOST_BYTES], second[MOST_BYTES];
};

static DEFINE_SPINLOCK(lock);

static struct {
	enum fake_barrier kind;
	const void *first, *second;
	size_t first_size, second_size;
	struct picture pictures[MOST_PICTURES];
	unsigned int count;
} watch;

static struct stale {
	void *at;			/* NULL once it has caught up */
	size_t size;
	u8 fresh[MOST_BYTES];
	enum fake_barrier kind;
	unsigned int barriers;
	const void *flag;
} stales[4];

static void take_picture(void)
{
	struct picture now = {};
	unsigned long flags;

	spin_lock_irqsave(&lock, flags);
	memcpy(now.first, watch.first, watch.first_size);
	memcpy(now.second, watch.second, watch.second_size);
	if ((!watch.count || memcmp(&now, &watch.pictures[watch.count - 1], sizeof(now))) &&
	    !WARN_ON_ONCE(watch.count == MOST_PICTURES))
		watch.pictures[watch.count++] = now;
	spin_unlock_irqrestore(&lock, flags);
}

static void catch_up(struct stale *stale)
{
	if (stale->at)
		memcpy(stale->at, stale->fresh, stale->size);
	stale->at = NULL;
}

void fake_barrier(unsigned int kinds)
{
	if (watch.kind & kinds)
		take_picture();
	for (int i = 0; i < ARRAY_SIZE(stales); i++)
		if (stales[i].kind & kinds && !--stales[i].barriers)
			catch_up(&stales[i]);
}

void fake_acquired(const void *flag)
{
	for (int i = 0; i < ARRAY_SIZE(stales); i++)
		if (stales[i].flag == flag)
			catch_up(&stales[i]);
}

/* From now on, only barriers of this @kind order the stores to the two places. */
void fake_watch(enum fake_barrier kind, const void *first, size_t first_size, const void *second,
		size_t second_size)
{
	watch = (typeof(watch)){
		.first = first, .first_size = min_t(size_t, first_size, MOST_BYTES),
		.second = second, .second_size = min_t(size_t, second_size, MOST_BYTES),
	};
	take_picture();
	watch.kind = kind;
}

#define DIFFER(place, i, j) \
	memcmp(watch.pictures[i].place, watch.pictures[j].place, MOST_BYTES)

static const char *judge(bool all)
{
	unsigned int last, before;

	take_picture();
	watch.kind = 0;
	last = watch.count - 1;

	/* The last barrier before the second place gets its final value */
	for (before = 0; before < last; before++)
		if (DIFFER(second, before, last) && !DIFFER(second, before + 1, last))
			break;
	if (before == last)
		return "the second place has not changed";
	if (!DIFFER(first, 0, last))
		return "the first place has not changed";
	if (all ? DIFFER(first, before, last) : !DIFFER(first, before, 0))
		return "the second place can be seen without the first";
	return "";
}

/* These end the watch, and return what is wrong. The second place must wait for all stores... */
const char *fake_second_follows_all(void)
{
	return judge(true);
}

/* ...or for one store to the first. */
const char *fake_second_follows_any(void)
{
	return judge(false);
}

static void make_stale(struct stale new, const void *contents)
{
	int i = 0;

	while (i < ARRAY_SIZE(stales) && stales[i].at)
		i++;
	if (WARN_ON_ONCE(i == ARRAY_SIZE(stales) || new.size > MOST_BYTES))
		return;
	memcpy(new.fresh, new.at, new.size);
	memcpy(new.at, contents, new.size);
	stales[i] = new;
}

/* The memory @at reads as @stale until the driver has passed so many @barriers of this @kind. */
void fake_stale_until_barrier(void *at, const void *stale, size_t size, enum fake_barrier kind,
			      unsigned int barriers)
{
	make_stale((struct stale){ at, size, .kind = kind, .barriers = barriers }, stale);
}

/* The same, until it has read @flag with acquire semantics */
void fake_stale_until_acquire(void *at, const void *stale, size_t size, const void *flag)
{
	make_stale((struct stale){ at, size, .flag = flag }, stale);
}

/* Every store arrives in the end. */
void fake_catch_up(void)
{
	watch.kind = 0;
	for (int i = 0; i < ARRAY_SIZE(stales); i++)
		catch_up(&stales[i]);
}
