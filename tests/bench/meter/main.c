// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Measures the calls that sleep, in a guest of the lab, on whichever driver is loaded. */

#include "meter.h"

#define USAGE									\
	"usage: meter memory\n"							\
	"       meter objects|edges|growth|regions|capacity|verbs DEVICE CARD\n" \
	"       meter queued DISK CARD DEPTH READS\n"				\
	"       meter datagrams DEVICE IPOIB_QPN MICROSECONDS\n"		\
	"       meter paced DISK MICROSECONDS\n"				\
	"       meter tcp ADDRESS ROUNDS count|plain\n"				\
	"       meter reads DISK ROUNDS count|plain"

static const struct {
	const char *name;
	void (*on_card)(void);
	void (*on_peer)(const char *peer, int rounds);
} measures[] = {
	{ "objects", .on_card = measure_objects },
	{ "edges", .on_card = measure_edges },
	{ "growth", .on_card = measure_growth },
	{ "regions", .on_card = measure_regions },
	{ "capacity", .on_card = measure_capacity },
	{ "verbs", .on_card = measure_verbs },
	{ "tcp", .on_peer = measure_tcp },
	{ "reads", .on_peer = measure_reads },
};

int main(int argc, char **argv)
{
	/* Now, so that the buffer is not allocated between two readings of memory */
	static char output[PAGE];

	setvbuf(stdout, output, _IOFBF, sizeof(output));
	if (argc == 2 && !strcmp(argv[1], "memory")) {
		printf("%ld bytes\n", kernel_memory());
		return 0;
	}

	if (argc == 6 && !strcmp(argv[1], "queued")) {
		card.number = argv[3];
		measure_queued(argv[2], atoi(argv[4]), atoi(argv[5]));
		return 0;
	}

	if (argc == 5 && !strcmp(argv[1], "datagrams")) {
		open_card(argv[2], NULL);
		measure_paced_datagrams(atol(argv[3]), atol(argv[4]) * 1000);
		return 0;
	}

	if (argc == 4 && !strcmp(argv[1], "paced")) {
		measure_paced_reads(argv[2], atol(argv[3]) * 1000);
		return 0;
	}

	for (size_t i = 0; argc > 1 && i < sizeof(measures) / sizeof(*measures); i++) {
		if (strcmp(argv[1], measures[i].name))
			continue;
		if (measures[i].on_card && argc == 4) {
			open_card(argv[2], argv[3]);
			measures[i].on_card();
			return 0;
		}
		if (measures[i].on_peer && argc == 5 && atoi(argv[3]) > 0) {
			if (!strcmp(argv[4], "count"))
				counting_start();
			measures[i].on_peer(argv[2], atoi(argv[3]));
			return 0;
		}
	}
	errx(2, USAGE);
}
