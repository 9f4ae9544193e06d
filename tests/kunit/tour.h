/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Calling every verb that sleeps, with the card's objects kept until destroy_all(). */
#ifndef TOUR_H
#define TOUR_H

#include "fixture.h"

/* Both stop at the first verb that fails, and return its error. */
int tour_as_kernel(struct kunit *test);
int tour_as_process(struct kunit *test);

/* Calls one verb once more, for the objects of the last tour. */
#define TOUR_VERBS	11
int tour_repeat(struct kunit *test, unsigned int verb);

#endif
