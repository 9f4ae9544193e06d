// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Prints how a device answers good and bad requests, one "name: answer" a line. It judges
 * nothing: the differential test compares its output under two drivers.
 */

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "survey.h"

const struct service services[3] = {
	{ "rc", IBV_QPT_RC }, { "uc", IBV_QPT_UC }, { "ud", IBV_QPT_UD },
};

void report(int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	printf(": %s\n", error ? strerrorname_np(error) : "ok");
	errno = 0;
}

int refusal(const void *object)
{
	if (object)
		return 0;
	/* libmthca sets no errno when it refuses a size itself. */
	return errno ?: ERANGE;
}

int main(int argc, char **argv)
{
	struct card card;

	if (argc != 4)
		errx(2, "usage: verbs-survey DEVICE SEED ROUNDS");
	card.context = open_named(argv[1]);
	need(card.context && !ibv_query_device(card.context, &card.limits));
	card.pd = ibv_alloc_pd(card.context);
	card.cq = ibv_create_cq(card.context, 16, NULL, NULL, 0);
	need(card.pd && card.cq);
	srandom(atoi(argv[2]));

	survey_requests(&card);
	survey_transitions(&card);
	survey_sizes(&card, atoi(argv[3]));
	return 0;
}
