// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating and destroying QPs, CQs and regions: among few, among many, and at a chunk's edge. */

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "meter.h"

#define ROUNDS		41
#define FEW		1000
#define MANY		10000
#define REGION_SIZE	(64 * KIB)
/* A prime, so that the rounds replace objects from all over the population */
#define STRIDE		2477

struct kind {
	const char *name;
	const char *in_model;	/* what the model has one more of */
	void *(*create)(long slot);
	int (*destroy)(void *object);
};

struct population {
	const struct kind *kind;
	int count;
	void *objects[MANY];
};

static void *create_qp(long slot)
{
	return make_loop(QUEUE_DEPTH);
}

static void *create_idle_qp(long slot)
{
	return make_qp(1);
}

static int destroy_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

static void *create_cq(long slot)
{
	return ibv_create_cq(card.context, CQ_ENTRIES, NULL, NULL, 0);
}

static int destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

/* One page over and over: what a region costs depends on how many of its pages are neighbours. */
static char *map_scattered(void)
{
	char *memory = map_pages(REGION_SIZE, MADV_NOHUGEPAGE);
	int file = memfd_create("page", 0);

	need(file >= 0 && !ftruncate(file, PAGE));
	for (char *page = memory; page < memory + REGION_SIZE; page += PAGE)
		need(mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == page);
	return memory;
}

static void *create_mr(long slot)
{
	static char *memory;

	if (!memory)
		memory = map_scattered();
	return ibv_reg_mr(card.pd, memory, REGION_SIZE, IBV_ACCESS_LOCAL_WRITE);
}

static int destroy_mr(void *mr)
{
	return ibv_dereg_mr(mr);
}

/* An object in the kernel is known by its slot, as a place in this. */
static char kernel_slots[KERNEL_OBJECTS_SLOTS];

static void *create_in_kernel(int request, long slot)
{
	return ioctl(module_file(), request, slot) ? NULL : &kernel_slots[slot];
}

static void *create_kernel_qp(long slot)
{
	return create_in_kernel(KERNEL_OBJECTS_CREATE_QP, slot);
}

static void *create_kernel_cq(long slot)
{
	return create_in_kernel(KERNEL_OBJECTS_CREATE_CQ, slot);
}

static void *create_kernel_mr(long slot)
{
	return create_in_kernel(KERNEL_OBJECTS_CREATE_MR, slot);
}

static int destroy_in_kernel(void *slot)
{
	return ioctl(module_file(), KERNEL_OBJECTS_DESTROY, (char *)slot - kernel_slots);
}

static const struct kind qp = { "QP", "qp", create_qp, destroy_qp };
static const struct kind cq = { "CQ", "cq", create_cq, destroy_cq };
static const struct kind mr = { "MR", "mpt", create_mr, destroy_mr };
static const struct kind kernel_qp = { "Kernel QP", "qp", create_kernel_qp, destroy_in_kernel };
static const struct kind kernel_cq = { "Kernel CQ", "cq", create_kernel_cq, destroy_in_kernel };
static const struct kind kernel_mr = { "Kernel MR", "mpt", create_kernel_mr, destroy_in_kernel };
/* Quick to make in numbers: the chip knows only of its ring. */
static const struct kind idle_qp = { "QP", "mpt", create_idle_qp, destroy_qp };

static void resize(struct population *all, int count)
{
	const struct kind *kind = all->kind;
	long expected = model_count("objects", kind->in_model) + count - all->count;

	for (; all->count < count; all->count++)
		all->objects[all->count] = need(kind->create(all->count));
	while (all->count > count)
		need(!kind->destroy(all->objects[--all->count]));

	if (model_count("objects", kind->in_model) != expected)
		errx(1, "the chip does not have the %d objects of kind %s", count, kind->name);
}

static void replace(struct population *all, int slot)
{
	need(!all->kind->destroy(all->objects[slot]));
	all->objects[slot] = need(all->kind->create(slot));
}

struct cost {
	long instructions;
	double commands;
};

/*
 * Destroys one object and creates another. The model, unlike a card, can answer
 * a command before its caller has gone to sleep; such rounds do not count.
 * The least of the others is free of timer ticks.
 */
static struct cost cost_of_replacing(struct population *all)
{
	long commands = model_count("counters", "cmd.TOTAL");
	long costs[ROUNDS], sleeps[ROUNDS], least = LONG_MAX;

	model_set("command-delay=1");
	counting_start();
	for (int round = 0; round < ROUNDS; round++) {
		long slept = sleeps_so_far(), start = instructions();

		replace(all, round * STRIDE % all->count);
		costs[round] = instructions() - start;
		sleeps[round] = sleeps_so_far() - slept;
	}
	counting_stop();
	model_set("command-delay=0");
	commands = model_count("counters", "cmd.TOTAL") - commands;

	for (int round = 0; round < ROUNDS; round++)
		if (sleeps[round] >= commands / ROUNDS && costs[round] < least)
			least = costs[round];
	if (least == LONG_MAX)
		errx(1, "no round slept for each of its commands; the host is too busy");
	return (struct cost){ least, (double)commands / ROUNDS };
}

/* Context memory comes in chunks far larger than this population's share. */
static long memory_but_contexts(void)
{
	return kernel_memory() - model_count("objects", "icm") * PAGE;
}

/* Goes up, down and up again, since the kernel's threads come and go meanwhile. */
static long bytes_per_object(struct population *all)
{
	long steps[3], before, after;

	resize(all, 1);
	after = memory_but_contexts();
	for (int step = 0; step < 3; step++) {
		resize(all, step % 2 ? 1 : KERNEL_OBJECTS_SLOTS);
		before = after;
		after = memory_but_contexts();
		steps[step] = labs(after - before);
	}
	return median(steps, 3) / (KERNEL_OBJECTS_SLOTS - 1);
}

static void measure_kind(const struct kind *kind)
{
	static struct population all;
	struct cost cost;

	all.kind = kind;
	printf("%ld %s, bytes\n", bytes_per_object(&all), kind->name);
	cost = cost_of_replacing(&all);
	printf("%ld %s, instructions\n", cost.instructions, kind->name);
	printf("%.1f %s, commands\n", cost.commands, kind->name);
	resize(&all, 0);
}

void measure_objects(void)
{
	static const struct kind *kinds[] = { &qp, &cq, &mr, &kernel_qp, &kernel_cq, &kernel_mr };

	lend_card_to_kernel();
	/* The first reading fills caches. */
	kernel_memory();
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		measure_kind(kinds[i]);
}

static long mapping_commands(void)
{
	return model_count("counters", "cmd.MAP_ICM") + model_count("counters", "cmd.UNMAP_ICM");
}

/* Adds QPs until one needs a new chunk of context memory, and keeps replacing that one. */
void measure_edges(void)
{
	static struct population all = { .kind = &idle_qp };
	long pages = model_count("objects", "icm"), before, commands;

	do {
		need(all.count < MANY);
		all.objects[all.count] = create_idle_qp(all.count);
		all.count++;
		before = pages;
		pages = model_count("objects", "icm");
		/* A single page holds doorbell records. */
	} while (all.count == 1 || pages - before <= 2);

	commands = mapping_commands();
	for (int round = 0; round < ROUNDS; round++)
		replace(&all, all.count - 1);
	printf("%.1f QP at a chunk's edge, mapping commands\n",
	       (double)(mapping_commands() - commands) / ROUNDS);
}

void measure_growth(void)
{
	static struct population qps, mrs = { .kind = &mr };
	long empty;

	kernel_memory();
	empty = kernel_memory();
	for (int count = FEW; count <= MANY; count *= MANY / FEW) {
		qps.kind = &idle_qp;
		resize(&qps, count);
		resize(&mrs, count);
		printf("%ld %d QP and MR, bytes\n", (kernel_memory() - empty) / count, count);

		qps.kind = &qp;
		printf("%ld %d QP, instructions\n", cost_of_replacing(&qps).instructions, count);
		printf("%ld %d MR, instructions\n", cost_of_replacing(&mrs).instructions, count);
	}
}
