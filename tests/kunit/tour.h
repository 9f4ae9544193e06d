/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Calling every verb that sleeps, with the card's objects kept until destroy_all(). */
#ifndef TOUR_H
#define TOUR_H

#include "fixture.h"

/* These stop at the first verb that fails, and return its error. */
int tour_as_kernel(struct kunit *test);
int tour_as_process(struct kunit *test);
int tour_as_libmthca(struct kunit *test);

/* What processes have seen since the last tour began */
extern struct tour_seen {
	u32 *lost_flag;
	u32 events, flag_at_event;
} tour_seen;

int tour_register_queue_memory(struct kunit *test, size_t size);

/* Makes a CQ of four entries, in the last such memory. */
int tour_make_cq(struct kunit *test);

/* Changes the last region that a process has made, as ib_core would. */
int tour_reregister(struct kunit *test, int changes, u64 address, u64 length, int access);

/* Calls one verb once more, for the objects of the last tour. */
#define TOUR_VERBS	12
int tour_repeat(struct kunit *test, unsigned int verb);

#endif
