/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A hash map and a queue. Both grow as needed, and are empty when zeroed. */
#ifndef MODEL_CONTAINERS_H
#define MODEL_CONTAINERS_H

#include <glib.h>

#include "base/base.h"

struct map_slot {
	u64 key;
	uintptr_t value;
	GHashTableIter place;
};

struct map {
	GHashTable *table;
	size_t count;
};

uintptr_t map_get(const struct map *map, u64 key);
void map_set(struct map *map, u64 key, uintptr_t value);
void map_add(struct map *map, u64 key, int difference);
bool map_next(const struct map *map, struct map_slot *slot);
void map_clear(struct map *map, void (*release)(void *));

static inline void *map_find(const struct map *map, u64 key)
{
	return (void *)map_get(map, key);
}

/* A NULL object removes the key. */
static inline void map_put(struct map *map, u64 key, void *object)
{
	map_set(map, key, (uintptr_t)object);
}

/* The loop's body must not add or remove keys. */
#define map_for_each(slot, map) \
	for (struct map_slot *slot = &(struct map_slot){}; map_next(map, slot);)

/* Head and tail run freely, so an element keeps its position while it is queued. */
struct fifo {
	u8 *elements;
	size_t element_size;
	u32 capacity;
	u32 head;
	u32 tail;
};

void *fifo_push(struct fifo *fifo, const void *element, size_t size);
void fifo_clear(struct fifo *fifo);

static inline u32 fifo_count(const struct fifo *fifo)
{
	return fifo->tail - fifo->head;
}

static inline void *fifo_at(const struct fifo *fifo, u32 position)
{
	return fifo->elements + (position & (fifo->capacity - 1)) * fifo->element_size;
}

static inline void *fifo_first(const struct fifo *fifo)
{
	return fifo_count(fifo) ? fifo_at(fifo, fifo->head) : NULL;
}

static inline void *fifo_last(const struct fifo *fifo)
{
	return fifo_count(fifo) ? fifo_at(fifo, fifo->tail - 1) : NULL;
}

#endif
