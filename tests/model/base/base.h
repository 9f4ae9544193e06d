/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Types, and access to the chip's big-endian words by the offsets and bits of the reference. */
#ifndef MODEL_BASE_H
#define MODEL_BASE_H

#include <endian.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define BIT(n)			(1ULL << (n))
#define GENMASK(high, low)	((~0ULL >> (63 - (high))) & (~0ULL << (low)))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define __printf(string, first)	__attribute((format(printf, string, first)))
#define NAMES(...)		((const char *const[]){ __VA_ARGS__, NULL })

#define KIB		1024ULL
#define MIB		(1024 * KIB)
#define PAGE_BITS	12
#define PAGE_BYTES	BIT(PAGE_BITS)

struct card;

enum direction {
	FROM_MEMORY,
	TO_MEMORY,
};

static inline u32 bits(u64 value, int high, int low)
{
	return (value & GENMASK(high, low)) >> low;
}

static inline u32 get32(const u8 *layout, size_t offset)
{
	u32 word;

	memcpy(&word, layout + offset, sizeof(word));
	return be32toh(word);
}

static inline void put32(u8 *layout, size_t offset, u32 value)
{
	u32 word = htobe32(value);

	memcpy(layout + offset, &word, sizeof(word));
}

static inline u64 get64(const u8 *layout, size_t offset)
{
	return (u64)get32(layout, offset) << 32 | get32(layout, offset + 4);
}

static inline void put64(u8 *layout, size_t offset, u64 value)
{
	put32(layout, offset, value >> 32);
	put32(layout, offset + 4, value);
}

static inline u32 get_bits(const u8 *layout, size_t offset, int high, int low)
{
	return bits(get32(layout, offset), high, low);
}

static inline bool get_bit(const u8 *layout, size_t offset, int bit)
{
	return get_bits(layout, offset, bit, bit);
}

static inline void put_bits(u8 *layout, size_t offset, int high, int low, u32 value)
{
	u32 mask = GENMASK(high, low);

	put32(layout, offset, (get32(layout, offset) & ~mask) | (value << low & mask));
}

static inline void put_bit(u8 *layout, size_t offset, int bit, bool value)
{
	put_bits(layout, offset, bit, bit, value);
}

/* Compares free-running counters. */
static inline bool before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

/* Whether [start, start + length) lies in [base, base + size); no sum can overflow. */
static inline bool within(u64 start, u64 length, u64 base, u64 size)
{
	return start >= base && length <= size && start - base <= size - length;
}

static inline bool overlap(u64 a, u64 a_size, u64 b, u64 b_size)
{
	return a_size && b_size && (a - b < b_size || b - a < a_size);
}

void *zalloc(size_t bytes);
bool all_zero(const u8 *data, size_t bytes);
u64 digest(const u8 *data, size_t bytes);
bool parse_number(const char *text, u64 limit, u64 *value);
int find_name(const char *const *names, const char *name);
int listen_on(const char *path);
bool send_all(int socket, const void *data, size_t bytes, int patience_seconds);
__printf(2, 3) bool refuse(FILE *out, const char *format, ...);
bool refuse_choice(FILE *out, const char *what, const char *given, const char *const *choices);

#endif
