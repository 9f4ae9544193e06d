// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A request's arguments, its answer, and the objects that requests name by number. */

#include <err.h>
#include <inttypes.h>

#include "puppet.h"

#define MAX_ARGUMENTS 128
#define MAX_OBJECTS 65536

static struct argument {
	const char *name, *value;
	bool used;
} arguments[MAX_ARGUMENTS];
static int argument_count;

static void *objects[MAX_OBJECTS];
static bool in_record;

/* Returns the verb. */
const char *request_begin(char *text)
{
	const char *verb = strtok(text, " ");
	char *word;

	if (!verb)
		errx(1, "empty request");
	for (argument_count = 0; (word = strtok(NULL, " ")); argument_count++) {
		const char *name = strsep(&word, "=");

		if (!word)
			errx(1, "%s: '%s' has no value", verb, name);
		if (argument_count == MAX_ARGUMENTS)
			errx(1, "%s: more than %d arguments", verb, MAX_ARGUMENTS);
		arguments[argument_count] = (struct argument){ name, word, false };
	}
	return verb;
}

/* A misspelt argument would otherwise leave a test checking something else. */
void request_end(void)
{
	for (int i = 0; i < argument_count; i++)
		if (!arguments[i].used)
			errx(1, "unknown argument '%s'", arguments[i].name);
}

static const char *value_of(const char *name)
{
	for (struct argument *a = arguments; a < arguments + argument_count; a++) {
		if (a->name[0] == name[0] && !strcmp(a->name, name)) {
			a->used = true;
			return a->value;
		}
	}
	return NULL;
}

uint64_t arg(const char *name)
{
	const char *value = value_of(name);

	return value ? strtoull(value, NULL, 0) : 0;
}

void *arg_pointer(const char *name)
{
	return (void *)(uintptr_t)arg(name);
}

static void **slot_of(const char *name)
{
	uint64_t id = arg(name);

	if (id >= MAX_OBJECTS)
		errx(1, "%s: object numbers end at %d", name, MAX_OBJECTS - 1);
	return &objects[id];
}

void *arg_object(const char *name)
{
	return *slot_of(name);
}

void keep_as(const char *name, void *object)
{
	*slot_of(name) = object;
}

int keep(void *object)
{
	keep_as("id", object);
	if (object)
		return 0;
	/* libmthca refuses some requests without setting errno. */
	return errno ?: -1;
}

static int digit_value(char digit)
{
	return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

size_t arg_bytes(const char *name, void *buffer, size_t size)
{
	const char *digits = (value_of(name) ?: "#") + 1;
	size_t count = strlen(digits) / 2;
	uint8_t *bytes = buffer;

	if (count > size)
		errx(1, "%s: more than %zu bytes", name, size);
	for (size_t i = 0; i < count; i++)
		bytes[i] = digit_value(digits[2 * i]) << 4 | digit_value(digits[2 * i + 1]);
	return count;
}

void arg_fields(const struct field *fields, void *structure)
{
	for (const struct field *field = fields; field->name; field++) {
		void *member = structure + field->offset;

		if (!value_of(field->name))
			continue;
		if (field->size == 1)
			*(uint8_t *)member = arg(field->name);
		else if (field->size == 2)
			*(uint16_t *)member = arg(field->name);
		else if (field->size == 4)
			*(uint32_t *)member = arg(field->name);
		else if (field->size == 8)
			*(uint64_t *)member = arg(field->name);
		else
			arg_bytes(field->name, member, field->size);
	}
}

void say(const char *name, uint64_t value)
{
	fprintf(answer, "%s=%" PRIu64 " ", name, value);
	in_record = true;
}

void say_bytes(const char *name, const void *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	fprintf(answer, "%s=#", name);
	for (const uint8_t *byte = bytes; size--; byte++) {
		putc_unlocked(digits[*byte >> 4], answer);
		putc_unlocked(digits[*byte & 15], answer);
	}
	fputc(' ', answer);
	in_record = true;
}

void say_fields(const struct field *fields, const void *structure)
{
	for (const struct field *field = fields; field->name; field++) {
		const void *member = structure + field->offset;

		if (field->size == 1)
			say(field->name, *(const uint8_t *)member);
		else if (field->size == 2)
			say(field->name, *(const uint16_t *)member);
		else if (field->size == 4)
			say(field->name, *(const uint32_t *)member);
		else if (field->size == 8)
			say(field->name, *(const uint64_t *)member);
		else
			say_bytes(field->name, member, field->size);
	}
}

/* Ends the line, unless nothing has been said on it. */
void end_record(void)
{
	if (in_record)
		fputc('\n', answer);
	in_record = false;
}
