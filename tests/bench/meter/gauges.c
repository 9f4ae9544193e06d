// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reading instructions, the kernel's memory and the model's counts. */

#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <x86intrin.h>

#include "meter.h"

#define INSTRUCTIONS_PER_SPIN	3
#define INSTRUCTIONS_PER_PAUSE	9

static pthread_t spinner;
static long spins, pauses;
static int spinning;

/*
 * The cycle counter counts instructions only while the CPU is busy. So this
 * takes the place of idling, with a loop whose length is known. What remains
 * is all the work: the caller's, the interrupts' and other threads'.
 */
static void *spin(void *unused)
{
	need(!sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}));
	asm volatile("1: incq %0; cmpl $0, %1; jne 1b" : "+m" (spins) : "m" (spinning));
	return unused;
}

/*
 * Takes the place of idling too, for a caller who does not use the spinner. Emulating
 * the pause takes long, so the guest's clock runs slowly beside the card and the peer.
 */
void idle_until(long cycles)
{
	asm volatile("1: incq %0; pause; pause; pause; rdtsc; shlq $32, %%rdx; orq %%rdx, %%rax;"
		     "cmpq %1, %%rax; jl 1b"
		     : "+m" (pauses) : "r" (cycles) : "rax", "rdx");
}

static long read_spins(void)
{
	return __atomic_load_n(&spins, __ATOMIC_RELAXED);
}

void counting_start(void)
{
	long before = read_spins();

	spinning = true;
	need(!pthread_create(&spinner, NULL, spin, NULL));
	while (read_spins() == before)
		usleep(100);
}

void counting_stop(void)
{
	__atomic_store_n(&spinning, false, __ATOMIC_RELAXED);
	pthread_join(spinner, NULL);
}

/* Differences hold between counting_start() and counting_stop(), or with idle_until(). */
long instructions(void)
{
	long before, cycles;

	/* The spinner may get a turn between the two readings. */
	do {
		before = read_spins();
		cycles = __rdtsc();
	} while (read_spins() != before);
	return cycles - before * INSTRUCTIONS_PER_SPIN - pauses * INSTRUCTIONS_PER_PAUSE;
}

long sleeps_so_far(void)
{
	struct rusage usage;

	need(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

static int ascending(const void *a, const void *b)
{
	const long *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

long median(long *values, int count)
{
	qsort(values, count, sizeof(*values), ascending);
	return values[count / 2];
}

int module_file(void)
{
	static int file = -1;

	if (file < 0)
		file = open("/dev/kernel_objects", O_RDWR);
	need(file >= 0);
	return file;
}

static void write_one(const char *path)
{
	int file = open(path, O_WRONLY);

	need(file >= 0 && write(file, "1", 1) == 1);
	close(file);
}

static long slab_bytes(void)
{
	long total = 0, objects, size;
	char line[256];
	glob_t caches;
	FILE *file;

	/* Otherwise the free objects in a CPU's own slabs count as in use. */
	need(!glob("/sys/kernel/slab/*", GLOB_NOSORT, NULL, &caches));
	for (size_t i = 0; i < caches.gl_pathc; i++) {
		snprintf(line, sizeof(line), "%s/shrink", caches.gl_pathv[i]);
		write_one(line);
	}
	globfree(&caches);

	file = need(fopen("/proc/slabinfo", "r"));
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%*s %ld %*d %ld", &objects, &size) == 2)
			total += objects * size;
	fclose(file);
	return total;
}

/* The bytes of all pages that are free, or slabs, or those of files and processes */
static long other_bytes(void)
{
	static const char * const kinds[] = {
		"nr_free_pages", "count:", "nr_slab_reclaimable", "nr_slab_unreclaimable",
		"nr_file_pages", "nr_anon_pages", "nr_page_table_pages",
	};
	char line[256], name[64];
	long total = 0, pages;
	FILE *file;

	write_one("/proc/sys/vm/stat_refresh");
	file = need(fopen("/proc/zoneinfo", "r"));
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%63s %ld", name, &pages) != 2)
			continue;
		for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
			if (!strcmp(name, kinds[i]))
				total += pages;
	}
	fclose(file);
	return total * PAGE;
}

/* In bytes: whole pages, and slabs by the object */
long kernel_memory(void)
{
	long slabs;

	need(!ioctl(module_file(), KERNEL_OBJECTS_SETTLE));
	slabs = slab_bytes();
	return sysconf(_SC_PHYS_PAGES) * PAGE - other_bytes() + slabs;
}

static FILE *ask_model(const char *verb, const char *argument)
{
	static FILE *model;

	if (!model)
		model = need(fopen("/dev/lab/model", "r+"));
	need(dprintf(fileno(model), "%s %s %s\n", card.number, verb, argument) > 0);
	return model;
}

void model_set(const char *assignment)
{
	char line[256];

	if (strcmp(need(fgets(line, sizeof(line), ask_model("set", assignment))), "ok\n"))
		errx(1, "the model answers '%s' with: %s", assignment, line);
}

/* One line of the model's answer to "counters" or "objects" */
long model_count(const char *verb, const char *name)
{
	FILE *model = ask_model(verb, "");
	char line[256], found[64];
	long count = -1, value;

	while (strcmp(need(fgets(line, sizeof(line), model)), "ok\n")) {
		if (sscanf(line, "%63s %ld", found, &value) != 2)
			errx(1, "the model answers '%s' with: %s", verb, line);
		if (!strcmp(found, name))
			count = value;
	}
	if (count < 0)
		errx(1, "the model's %s have no '%s'", verb, name);
	return count;
}
