// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The processes of the soak test. The card's port needs a LID, but no subnet. */

#include "soak.h"

#define USAGE "usage: soak-verbs CARD-IN-SYSFS hold|tour|kill|regions|exhaust|packets|driver-data [NUMBER [SEED]]"

static const struct command {
	const char *name;
	void (*run)(unsigned int number);
} commands[] = {
	{ "hold", hold },
	{ "tour", tour },
	{ "kill", kill_tours },
	{ "regions", use_regions },
	{ "exhaust", exhaust_regions },
	{ "packets", send_random_packets },
	{ "driver-data", call_with_random_data },
	{}
};

int main(int argc, char **argv)
{
	const struct command *command = commands;

	while (argc > 2 && command->name && strcmp(command->name, argv[2]))
		command++;
	if (argc <= 2 || !command->name)
		errx(2, USAGE);

	/* Otherwise the library reports EIO for an object that went with its device. */
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 1);
	setlinebuf(stdout);
	card = argv[1];
	srandom(argc > 4 ? strtoul(argv[4], NULL, 0) : 1);
	command->run(argc > 3 ? strtoul(argv[3], NULL, 0) : 0);
	return 0;
}
