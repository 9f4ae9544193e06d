// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* mthca-model: InfiniHost cards and their cables, served over vfio-user. */
#include <err.h>
#include <getopt.h>
#include <unistd.h>

#include "fabric/switch.h"

#define EXIT_USAGE	2
#define EXIT_BREACH	3
#define MAX_KEYS	64
#define DRAIN_ROUNDS	8
#define CABLE_FORM	"a cable must look like 0:1-1:1 or 0:1-switch:1"

static const char usage[] =
	"usage: mthca-model [--control PATH] --card TYPE,socket=PATH[,KEY=VALUE...]...\n"
	"                   [--cable CARD:PORT-CARD:PORT]... [--cable CARD:PORT-switch:PORT]...\n"
	"TYPE is tavor, arbel-compat, arbel or sinai. Documentation/testing/model.md has the keys.\n";

/* Each card's socket, then the control socket. */
static const char *paths[MAX_CARDS + 1];

static void add_card(char *text)
{
	const char *type = strsep(&text, ",");
	const struct chip *chip = chip_find(type);
	char *keys[MAX_KEYS], *key;
	struct card *card;
	int count = 0;

	if (!chip)
		errx(EXIT_USAGE, "card type '%s' is not tavor, arbel-compat, arbel or sinai", type);
	if (card_count == MAX_CARDS)
		errx(EXIT_USAGE, "more than %d cards", MAX_CARDS);
	card = card_create(chip);
	while ((key = strsep(&text, ","))) {
		key += strspn(key, " ");
		if (!strncasecmp(key, "socket=", strlen("socket=")))
			paths[card->number] = key + strlen("socket=");
		else if (count == MAX_KEYS)
			errx(EXIT_USAGE, "card %u has more than %d keys", card->number, MAX_KEYS);
		else
			keys[count++] = key;
	}
	if (!paths[card->number])
		errx(EXIT_USAGE, "card %u needs socket=PATH", card->number);
	if (!config_set(card, count, keys, stderr))
		exit(EXIT_USAGE);
}

static struct card *cable_node(const char *text)
{
	u64 card;

	if (!strcasecmp(text, "switch"))
		return &switch_get()->node;
	if (!parse_number(text, UINT32_MAX, &card))
		errx(EXIT_USAGE, CABLE_FORM);
	if (card >= card_count)
		errx(EXIT_USAGE, "a cable names card %llu, which does not exist", card);
	return cards[card];
}

static struct port *cable_end(char *text)
{
	const char *name = strsep(&text, ":"), *kind;
	struct card *node;
	struct port *port;
	u64 number;

	if (!text || !parse_number(text, UINT32_MAX, &number))
		errx(EXIT_USAGE, CABLE_FORM);
	node = cable_node(name);
	kind = switch_of(node) ? "the" : "card";
	port = number ? port_find(node, number) : NULL;
	if (!port)
		errx(EXIT_USAGE, "%s %s has no port %llu", kind, name, number);
	if (port->peer)
		errx(EXIT_USAGE, "port %llu of %s %s has two cables", number, kind, name);
	return port;
}

static void add_cable(char *text)
{
	struct port *a = cable_end(strsep(&text, "-"));
	struct port *b = cable_end(text);

	if (a == b)
		errx(EXIT_USAGE, "a cable needs two different ports");
	/* A packet could go round such a loop for ever. */
	if (switch_of(a->card) && switch_of(b->card))
		errx(EXIT_USAGE, "a cable cannot join the switch to itself");
	a->peer = b;
	b->peer = a;
}

static void parse_arguments(int argc, char **argv)
{
	static const struct option options[] = {
		{ "control", required_argument, NULL, 's' },
		{ "card", required_argument, NULL, 'c' },
		{ "cable", required_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	char *cables[MAX_CARDS];
	int option, cable_count = 0;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		switch (option) {
		case 's':
			paths[MAX_CARDS] = optarg;
			break;
		case 'c':
			add_card(optarg);
			break;
		case 'l':
			if (cable_count == MAX_CARDS)
				errx(EXIT_USAGE, "more than %d cables", MAX_CARDS);
			cables[cable_count++] = optarg;
			break;
		default:
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
		}
	}
	if (optind < argc)
		errx(EXIT_USAGE, "unexpected argument '%s'", argv[optind]);
	if (!card_count)
		errx(EXIT_USAGE, "at least one --card is needed; see --help");
	for (int i = 0; i < cable_count; i++)
		add_cable(cables[i]);
}

static void open_sockets(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		for (size_t j = 0; j < i; j++)
			if (paths[i] && paths[j] && !strcmp(paths[i], paths[j]))
				errx(EXIT_USAGE, "socket %s is named twice", paths[i]);
	for (unsigned int i = 0; i < card_count; i++)
		vfio_listen(cards[i], paths[i]);
	if (paths[MAX_CARDS])
		control_listen(paths[MAX_CARDS]);
}

static void serve(void)
{
	while (!loop_stopped()) {
		loop_poll(!engine_busy() && !control_waiting());

		/*
		 * Writes to a BAR are posted, and each card has its own socket. A send must not
		 * overtake the receive doorbell that its peer rang before it.
		 */
		for (int round = 0; round < DRAIN_ROUNDS && engine_busy(); round++)
			if (!loop_poll(false))
				break;
		engine_run();
		loop_expire_timers();
		control_serve();
	}
	cards_settle();
}

int main(int argc, char **argv)
{
	bool breached = false;

	loop_init();
	parse_arguments(argc, argv);
	open_sockets();
	puts("ready");
	fflush(stdout);
	serve();

	for (unsigned int i = 0; i < card_count; i++) {
		const struct rules *rules = &cards[i]->rules;

		vfio_disconnect(cards[i]);
		breached |= !all_zero((const u8 *)rules->broken, sizeof(rules->broken));
	}
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (paths[i])
			unlink(paths[i]);
	return breached ? EXIT_BREACH : EXIT_SUCCESS;
}
