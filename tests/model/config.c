// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The keys that choose a card's hardware, firmware and behaviour. */
#include "card.h"

enum {
	HARDWARE = BIT(0),	/* the client has seen it, and would not notice a change */
	POWER_OF_TWO = BIT(1),
	DOTTED = BIT(2),
	READING = BIT(3),	/* its second value is the other reading of an unsettled fact */
};

struct key {
	const char *name;
	size_t offset;
	u64 initial;
	const char *const *words;	/* a value's name; NULL for a number */
	u64 least;
	u64 most;
	unsigned int flags;
};

#define KEY(text, member, value) \
	.name = text, .offset = offsetof(struct config, member), .initial = value
#define WORDS(...)		.words = NAMES(__VA_ARGS__)
#define SWITCH			WORDS("off", "on")
#define RANGE(low, high)	.least = low, .most = high

static const struct key keys[] = {
	{ KEY("vendor", vendor, 0), WORDS("mellanox", "topspin"), .flags = HARDWARE },
	{ KEY("ddr", ddr, 0), WORDS("none", "visible", "hidden"), .flags = HARDWARE },
	{ KEY("ddr-size", ddr_mib, 128), RANGE(32, 1024), HARDWARE | POWER_OF_TWO },
	{ KEY("bar0-size", bar0_kib, 1024), RANGE(4, 16384), HARDWARE | POWER_OF_TWO },
	{ KEY("uar-size", uar_mib, 8), RANGE(1, 128), HARDWARE | POWER_OF_TWO },
	{ KEY("msix", msix, 1), SWITCH, .flags = HARDWARE },
	{ KEY("msix-vectors", msix_vectors, MAX_VECTORS), RANGE(1, MAX_VECTORS), HARDWARE },

	{ KEY("rom", rom, 0), SWITCH, .flags = HARDWARE },

	{ KEY("firmware", firmware, 0), .flags = DOTTED },
	{ KEY("uar-area", uar_area_mib, 0), RANGE(0, 128), POWER_OF_TWO },
	{ KEY("srq", srq, 1), SWITCH },
	{ KEY("checksum", checksum, 0), SWITCH },
	{ KEY("command-doorbells", command_doorbells, 0), SWITCH },
	{ KEY("inta-pin", inta_pin, 16), RANGE(0, 63) },
	{ KEY("registers", moved_registers, 0), WORDS("usual", "moved") },
	{ KEY("rate-mask", rate_mask, 0), RANGE(0, 15) },
	{ KEY("hash", poor_hash, 0), WORDS("good", "poor") },

	{ KEY("speed", ddr_link, 0), WORDS("sdr", "ddr") },
	{ KEY("oui", oui, MELLANOX_OUI), RANGE(0, 0xffffff) },
	{ KEY("system-guid", system_guid, 0), RANGE(0, UINT64_MAX) },
	{ KEY("vendor-data", cisco_data, 0), WORDS("own", "cisco") },

	{ KEY("reserved-fields", obey_reserved, 0), WORDS("ignored", "obeyed"), .flags = READING },
	{ KEY("reserved-bits", set_reserved, 0), WORDS("zero", "set"), .flags = READING },
	{ KEY("error-buffer", leftover_error, 0), WORDS("clean", "leftover"), .flags = READING },
	{ KEY("closed-tables", closed_tables_refused, 0), WORDS("answered", "refused"),
	  .flags = READING },
	{ KEY("event-queues", three_eqs, 0), WORDS("all", "three"), .flags = READING },
	{ KEY("event-unmap", unmap_refused, 0), WORDS("works", "refused"), .flags = READING },
	{ KEY("port-undo", undo_refused, 0), WORDS("works", "grudging"), .flags = READING },
	{ KEY("page-sizes", small_pages, 0), WORDS("all", "small"), .flags = READING },
	{ KEY("mtt-runs", aligned_runs, 0), WORDS("any", "aligned"), .flags = READING },
	{ KEY("ring-start", ring_start_ignored, 0), WORDS("obeyed", "ignored"), .flags = READING },
	{ KEY("init-flush", no_flush_from_init, 0), WORDS("reported", "silent"), .flags = READING },
	{ KEY("mlx-inline", mlx_inline_refused, 0), WORDS("any", "crc"), .flags = READING },
	{ KEY("mtt-address", relative_mtt, 0), WORDS("absolute", "relative"), .flags = READING },
	{ KEY("unread-limits", unread_limits_zero, 0), WORDS("true", "zero"), .flags = READING },
	{ KEY("srq-events", srq_events_by_context, 0), WORDS("mapped", "context"),
	  .flags = READING },

	{ KEY("exceptions", exceptions, 0), SWITCH },
	{ KEY("processes", untrusted_processes, 0), WORDS("trusted", "untrusted") },
	{ KEY("arming", lax_arming, 0), WORDS("strict", "lax"), .flags = READING },
	{ KEY("flush", flush, 0), WORDS("all", "doorbell", "random") },
	{ KEY("obey", obey_link, 0), WORDS("doorbell", "link"), .flags = READING },
	{ KEY("send-from", send_from_record, 0), WORDS("doorbell", "record"), .flags = READING },
	{ KEY("error-receives", prompted_receives, 0), WORDS("polled", "prompted") },
	{ KEY("short-receive", survive_short_receive, 0), WORDS("error", "continue"),
	  .flags = READING },
	{ KEY("last-wqe-erratum", last_wqe_erratum, 0), SWITCH, .flags = READING },
	{ KEY("command-order", shuffle_commands, 0), WORDS("posted", "random"), .flags = READING },
	{ KEY("command-delay", command_delay_ms, 0), RANGE(0, UINT32_MAX) },
	{ KEY("completions", completions, 0),
	  WORDS("prompt", "held", "random", "before-arm", "after-arm") },
	{ KEY("completion-delay", completion_delay_us, 200), RANGE(0, UINT32_MAX) },
	{ KEY("working-vectors", working_vectors, MAX_VECTORS), RANGE(0, MAX_VECTORS) },
	{ KEY("loss", loss, 0), RANGE(0, 1000) },
	{ KEY("key-traps", key_traps, 0), SWITCH },
	{ KEY("slowdown", slowdown, 1), RANGE(1, 1000) },
	{ KEY("reset-time", reset_time_ms, 1000), RANGE(0, UINT32_MAX) },
	{ KEY("patience", patience_ms, 0), RANGE(0, UINT32_MAX) },
	{ KEY("seed", seed, 1), RANGE(0, UINT64_MAX) },
	{ KEY("trace", trace, 0), SWITCH },
};

static u64 *value_of(const struct config *config, const struct key *key)
{
	return (u64 *)((char *)config + key->offset);
}

void config_init(struct card *card)
{
	struct config *config = &card->config;
	const struct chip *chip = card->chip;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		*value_of(config, &keys[i]) = keys[i].initial;
	config->ddr = chip->memfree ? DDR_NONE : DDR_VISIBLE;
	config->firmware = chip->firmware;
	config->ddr_link = chip->ddr_link;
	config->command_doorbells = chip->memfree;
}

static bool parse_version(const char *text, u64 *version)
{
	char copy[32], *rest = copy;

	if (snprintf(copy, sizeof(copy), "%s", text) >= (int)sizeof(copy))
		return false;
	*version = 0;
	for (int i = 0; i < 3; i++) {
		u64 part;

		if (!rest || !parse_number(strsep(&rest, "."), UINT16_MAX, &part))
			return false;
		*version = *version << 16 | part;
	}
	return !rest;
}

static bool parse_value(const struct key *key, const char *text, u64 *value, FILE *out)
{
	bool power = key->flags & POWER_OF_TWO;

	if (key->words) {
		*value = find_name(key->words, text);
		return (s64)*value >= 0 || refuse_choice(out, key->name, text, key->words);
	}
	if (key->flags & DOTTED)
		return parse_version(text, value) ||
		       refuse(out, "%s must look like 3.5.0, not '%s'", key->name, text);
	if (parse_number(text, key->most, value) && *value >= key->least &&
	    (!power || !(*value & (*value - 1))))
		return true;
	return refuse(out, "%s must be a %s from %llu to %llu, not '%s'", key->name,
		      power ? "power of two" : "number", key->least, key->most, text);
}

/* This has no value of its own: it sets every key that chooses between two readings. */
static const struct key readings = { .name = "readings", WORDS("usual", "other") };

static const struct key *assign_readings(struct config *config, const char *text, FILE *out)
{
	u64 value;

	if (!parse_value(&readings, text, &value, out))
		return NULL;
	for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++)
		if (key->flags & READING)
			*value_of(config, key) = value;
	return &readings;
}

static const struct key *assign(struct card *card, struct config *config, char *text, FILE *out)
{
	const char *name = strsep(&text, "=");

	if (!strcasecmp(name, "readings"))
		return assign_readings(config, text ?: "", out);
	for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		if (strcasecmp(key->name, name))
			continue;
		if (!text)
			refuse(out, "%s needs a value, as in %s=VALUE", name, name);
		else if (key->flags & HARDWARE && vfio_connected(card))
			refuse(out, "%s cannot change while a client is connected", name);
		else if (parse_value(key, text, value_of(config, key), out))
			return key;
		return NULL;
	}
	refuse(out, "unknown key '%s'", name);
	return NULL;
}

static bool suits_chip(const struct chip *chip, const struct config *config, FILE *out)
{
	if (!chip->memfree && config->ddr == DDR_NONE)
		return refuse(out, "ddr=none is impossible on %s", chip->name);
	if (chip->sinai && config->ddr != DDR_NONE)
		return refuse(out, "ddr must be none on sinai");
	if (!chip->memfree && config->checksum)
		return refuse(out, "checksum=on needs a mem-free card");
	return true;
}

/* Applies all of the KEY=VALUE assignments, or none. */
bool config_set(struct card *card, int count, char **assignments, FILE *out)
{
	struct config config = card->config;
	bool reseed = false;

	for (int i = 0; i < count; i++) {
		const struct key *key = assign(card, &config, assignments[i], out);

		if (!key)
			return false;
		reseed |= key->offset == offsetof(struct config, seed);
	}
	if (!suits_chip(card->chip, &config, out))
		return false;
	card->config = config;
	if (card->state != FIRMWARE_RUNNING)
		card_read_flash(card);
	if (reseed)
		card_reseed(card);
	return true;
}

void config_print(const struct card *card, FILE *out)
{
	for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		u64 value = *value_of(&card->config, key);

		if (key->words)
			fprintf(out, "%s %s\n", key->name, key->words[value]);
		else if (key->flags & DOTTED)
			fprintf(out, "%s %u.%u.%u\n", key->name, bits(value, 47, 32),
				bits(value, 31, 16), bits(value, 15, 0));
		else
			fprintf(out, "%s %llu\n", key->name, value);
	}
}
