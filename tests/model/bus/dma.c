// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Host memory. Behind an IOMMU the client sends thousands of small mappings of one file, so each
 * file is mapped once and the mappings are kept in a tree.
 */
#include <errno.h>
#include <linux/vfio.h>
#include <search.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "card.h"

struct backing {
	LIST_ENTRY(backing) link;
	dev_t device;
	ino_t inode;
	u8 *memory;
	u64 size;
	size_t users;
};

struct mapping {
	u64 first;
	u64 last;
	u8 *memory;
	u32 flags;
	struct backing *backing;
};

/* Ranges that overlap count as equal. */
static int compare(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return (a->first > b->last) - (a->last < b->first);
}

static struct mapping *find(struct dma *dma, u64 first, u64 last)
{
	struct mapping range = { .first = first, .last = last };
	struct mapping **node;

	if (dma->recent && !compare(&range, dma->recent))
		return dma->recent;
	node = tfind(&range, &dma->mappings, compare);
	dma->recent = node ? *node : NULL;
	return dma->recent;
}

static struct backing *backing_for(struct dma *dma, int fd, const struct stat *file)
{
	struct backing *backing;
	void *memory;

	for (backing = LIST_FIRST(&dma->backings); backing; backing = LIST_NEXT(backing, link))
		if (backing->device == file->st_dev && backing->inode == file->st_ino &&
		    backing->size == (u64)file->st_size)
			return backing;

	memory = mmap(NULL, file->st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return NULL;
	backing = zalloc(sizeof(*backing));
	backing->device = file->st_dev;
	backing->inode = file->st_ino;
	backing->memory = memory;
	backing->size = file->st_size;
	LIST_INSERT_HEAD(&dma->backings, backing, link);
	return backing;
}

int dma_map(struct card *card, u64 address, u64 size, int fd, u64 offset, u32 flags)
{
	struct dma *dma = &card->dma;
	struct backing *backing;
	struct mapping *mapping;
	struct stat file;

	if (!size || (address | size | offset) % PAGE_BYTES || size - 1 > ~address ||
	    fstat(fd, &file) || !within(offset, size, 0, file.st_size))
		return -EINVAL;
	if (find(dma, address, address + size - 1))
		return -EEXIST;
	backing = backing_for(dma, fd, &file);
	if (!backing)
		return -errno;

	mapping = zalloc(sizeof(*mapping));
	*mapping = (struct mapping){
		address, address + size - 1, backing->memory + offset, flags, backing
	};
	if (!tsearch(mapping, &dma->mappings, compare)) {
		free(mapping);
		return -ENOMEM;
	}
	backing->users++;
	dma->count++;
	return 0;
}

/* Removes every mapping that the range touches. */
void dma_unmap(struct card *card, u64 address, u64 size)
{
	u64 last = address + MIN(size - 1, ~address);
	struct dma *dma = &card->dma;
	struct mapping *mapping;

	while (size && (mapping = find(dma, address, last))) {
		struct backing *backing = mapping->backing;

		tdelete(mapping, &dma->mappings, compare);
		free(mapping);
		dma->recent = NULL;
		dma->count--;
		if (--backing->users)
			continue;
		munmap(backing->memory, backing->size);
		LIST_REMOVE(backing, link);
		free(backing);
	}
}

/* Returns the memory at a bus address, and cuts the length to what is contiguous there. */
static u8 *reach(struct card *card, u64 address, u64 *bytes, enum direction direction)
{
	u32 needed = direction == TO_MEMORY ? VFIO_DMA_MAP_FLAG_WRITE : VFIO_DMA_MAP_FLAG_READ;
	u8 *ddr = ddr_at(card, address, *bytes);
	struct mapping *mapping;

	if (ddr)
		return ddr;
	mapping = find(&card->dma, address, address);
	if (!mapping || !(mapping->flags & needed))
		return NULL;
	*bytes = MIN(*bytes - 1, mapping->last - address) + 1;
	return mapping->memory + (address - mapping->first);
}

bool dma_mapped(struct card *card, u64 address, u64 bytes, enum direction direction)
{
	for (u64 done = 0, piece; done < bytes; done += piece) {
		piece = bytes - done;
		if (!reach(card, address + done, &piece, direction))
			return false;
	}
	return true;
}

/* The guest changes links and records while they are read, so read them in one load. */
static void load(u8 *data, const u8 *memory, size_t bytes)
{
	if (bytes == sizeof(u64) && !((uintptr_t)memory % sizeof(u64))) {
		u64 value = __atomic_load_n((const u64 *)memory, __ATOMIC_ACQUIRE);

		memcpy(data, &value, bytes);
	} else {
		memcpy(data, memory, bytes);
	}
}

/* The guest polls the last byte of an entry or a message, so store that last, and once. */
static void store(u8 *memory, const u8 *data, size_t bytes)
{
	memcpy(memory, data, bytes - 1);
	__atomic_store_n(memory + bytes - 1, data[bytes - 1], __ATOMIC_RELEASE);
}

bool dma_copy(struct card *card, u64 address, void *data, size_t bytes, enum direction direction)
{
	if (!pci_bus_master(card))
		return false;
	card->count.dma.total++;
	for (u64 done = 0, piece; done < bytes; done += piece) {
		u8 *memory;

		piece = bytes - done;
		memory = reach(card, address + done, &piece, direction);
		if (!memory) {
			card->count.dma.refused++;
			return false;
		}
		if (direction == TO_MEMORY)
			store(memory, (u8 *)data + done, piece);
		else
			load((u8 *)data + done, memory, piece);
	}
	return true;
}
