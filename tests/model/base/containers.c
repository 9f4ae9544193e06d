// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A hash map with linear probing, and a queue in a ring. */
#include "base/containers.h"

#define FIRST_CAPACITY 8

static size_t home_of(const struct map *map, u64 key)
{
	return (key * 0x9e3779b97f4a7c15) >> (64 - __builtin_ctzl(map->capacity));
}

static size_t probe(const struct map *map, u64 key)
{
	size_t i = home_of(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return i;
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = MAX(FIRST_CAPACITY, 2 * old.capacity);
	map->slots = zalloc(map->capacity * sizeof(*map->slots));
	map_for_each(slot, &old)
		map->slots[probe(map, slot->key)] = *slot;
	free(old.slots);
}

/* Empties a slot, moving up the entries that were pushed past it. */
static void vacate(struct map *map, size_t gap)
{
	size_t mask = map->capacity - 1;

	for (size_t i = (gap + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - home_of(map, map->slots[i].key)) & mask) < ((i - gap) & mask))
			continue;
		map->slots[gap] = map->slots[i];
		gap = i;
	}
	map->slots[gap].value = 0;
	map->count--;
}

uintptr_t map_get(const struct map *map, u64 key)
{
	return map->count ? map->slots[probe(map, key)].value : 0;
}

void map_set(struct map *map, u64 key, uintptr_t value)
{
	struct map_slot *slot;

	if (!value) {
		if (map_get(map, key))
			vacate(map, probe(map, key));
		return;
	}
	if (2 * (map->count + 1) > map->capacity)
		grow(map);
	slot = &map->slots[probe(map, key)];
	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
}

void map_add(struct map *map, u64 key, int difference)
{
	map_set(map, key, map_get(map, key) + difference);
}

struct map_slot *map_next(const struct map *map, struct map_slot *slot)
{
	for (size_t i = slot ? slot - map->slots + 1 : 0; i < map->capacity; i++)
		if (map->slots[i].value)
			return &map->slots[i];
	return NULL;
}

void map_clear(struct map *map, void (*release)(void *))
{
	if (release)
		map_for_each(slot, map)
			release((void *)slot->value);
	free(map->slots);
	*map = (struct map){};
}

/* Returns the queued copy, which stays in place until the next push. */
void *fifo_push(struct fifo *fifo, const void *element, size_t size)
{
	if (fifo_count(fifo) == fifo->capacity) {
		struct fifo old = *fifo;

		fifo->element_size = size;
		fifo->capacity = MAX(FIRST_CAPACITY, 2 * old.capacity);
		fifo->elements = zalloc(fifo->capacity * size);
		for (u32 i = old.head; i != old.tail; i++)
			memcpy(fifo_at(fifo, i), fifo_at(&old, i), size);
		free(old.elements);
	}
	return memcpy(fifo_at(fifo, fifo->tail++), element, size);
}

void fifo_clear(struct fifo *fifo)
{
	free(fifo->elements);
	*fifo = (struct fifo){};
}
