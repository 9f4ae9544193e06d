// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A map on GLib's hash table, and a queue in a ring. */
#include "base/containers.h"

#define FIRST_CAPACITY 8

_Static_assert(sizeof(void *) == sizeof(u64), "a map keeps its keys as pointers");

uintptr_t map_get(const struct map *map, u64 key)
{
	return map->table ? (uintptr_t)g_hash_table_lookup(map->table, (void *)key) : 0;
}

/* A value of 0 removes the key. */
void map_set(struct map *map, u64 key, uintptr_t value)
{
	if (!map->table)
		map->table = g_hash_table_new(NULL, NULL);
	if (value)
		g_hash_table_insert(map->table, (void *)key, (void *)value);
	else
		g_hash_table_remove(map->table, (void *)key);
	map->count = g_hash_table_size(map->table);
}

void map_add(struct map *map, u64 key, int difference)
{
	map_set(map, key, map_get(map, key) + difference);
}

bool map_next(const struct map *map, struct map_slot *slot)
{
	void *key, *value;

	if (!map->table)
		return false;
	if (!slot->value)
		g_hash_table_iter_init(&slot->place, map->table);
	if (!g_hash_table_iter_next(&slot->place, &key, &value))
		return false;
	slot->key = (u64)key;
	slot->value = (uintptr_t)value;
	return true;
}

void map_clear(struct map *map, void (*release)(void *))
{
	if (release)
		map_for_each(slot, map)
			release((void *)slot->value);
	g_clear_pointer(&map->table, g_hash_table_destroy);
	map->count = 0;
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
