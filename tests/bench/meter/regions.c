// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Registering large regions, and as much memory as the card will take. */

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "meter.h"

#define SIZE		LARGE_REGION
#define ROUNDS		3
/* Odd, so that the samples fall on different parts of the huge pages */
#define SAMPLE_STEP	(1021 * PAGE)
#define PATIENCE_MS	60000

/* Not a power of two, as few regions are */
#define FILLER_SIZE	(160 * MIB)
#define ENOUGH		(64 * KIB * MIB)

/* Even pages first, so that small ones are not neighbours in physical memory */
static char *number_pages(char *memory)
{
	for (long first = 0; first <= PAGE; first += PAGE)
		for (long offset = first; offset < SIZE; offset += 2 * PAGE)
			*(long *)(memory + offset) = offset;
	return memory;
}

static void await_success(void)
{
	struct ibv_wc wc;

	for (int waited = 0; ibv_poll_cq(card.cq, 1, &wc) != 1; waited++) {
		need(waited < PATIENCE_MS);
		usleep(1000);
	}
	need(wc.status == IBV_WC_SUCCESS);
}

/* Has the chip copy the numbers of some pages out of the region. */
static void check_translation(struct ibv_mr *mr)
{
	static long copy;
	struct ibv_qp *qp = make_loop(1);
	struct ibv_mr *target = need(ibv_reg_mr(card.pd, &copy, sizeof(copy),
						IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));

	for (long offset = SIZE - PAGE; offset >= 0; offset -= SAMPLE_STEP) {
		struct ibv_sge from = { (uintptr_t)mr->addr + offset, sizeof(copy), mr->lkey };
		struct ibv_send_wr *bad, write = {
			.sg_list = &from,
			.num_sge = 1,
			.opcode = IBV_WR_RDMA_WRITE,
			.wr.rdma = { (uintptr_t)&copy, target->rkey },
		};

		need(!ibv_post_send(qp, &write, &bad));
		await_success();
		if (copy != offset)
			errx(1, "the chip finds the page of offset %#lx at %#lx", copy, offset);
	}
	need(!ibv_destroy_qp(qp) && !ibv_dereg_mr(target));
}

/* The part of a registration that is ib_core's, under any driver */
static long cost_of_pinning(char *memory)
{
	long costs[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		long start = instructions();

		need(!ioctl(module_file(), KERNEL_OBJECTS_PIN, memory));
		costs[round] = instructions() - start;
		need(!ioctl(module_file(), KERNEL_OBJECTS_PIN, 0));
	}
	return median(costs, ROUNDS);
}

static void measure_region(const char *pages, char *memory)
{
	long costs[ROUNDS], entries = model_count("objects", "mtt");
	struct ibv_mr *mr = NULL;

	number_pages(memory);
	counting_start();
	for (int round = 0; round < ROUNDS; round++) {
		long start;

		need(!mr || !ibv_dereg_mr(mr));
		start = instructions();
		mr = need(ibv_reg_mr(card.pd, memory, SIZE, IBV_ACCESS_LOCAL_WRITE));
		costs[round] = instructions() - start;
	}
	printf("%ld %s, of those in ib_umem_get()\n", cost_of_pinning(memory), pages);
	counting_stop();

	printf("%ld %s, instructions\n", median(costs, ROUNDS), pages);
	printf("%ld %s, entries\n", model_count("objects", "mtt") - entries, pages);
	check_translation(mr);
	need(!ibv_dereg_mr(mr) && !munmap(memory, SIZE));
}

static void reserve_huge_pages(long bytes)
{
	FILE *file = need(fopen("/proc/sys/vm/nr_hugepages", "w"));

	fprintf(file, "%ld\n", bytes / (2 * MIB));
	need(!fclose(file));
}

void measure_regions(void)
{
	char *reserved;

	lend_card_to_kernel();
	reserve_huge_pages(SIZE);
	reserved = mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	need(reserved != MAP_FAILED);
	measure_region("hugetlb pages", reserved);
	reserve_huge_pages(0);

	measure_region("Transparent huge pages", map_pages(SIZE, MADV_HUGEPAGE));
	measure_region("Scattered 4 KiB pages", map_pages(SIZE, MADV_NOHUGEPAGE));
}

/* The guest is small, so all the regions cover the same memory. */
static void fill_card(const char *pages, uint64_t iova)
{
	static struct ibv_mr *mrs[ENOUGH / FILLER_SIZE];
	long before = model_count("objects", "mpt"), count;
	char *memory = map_pages(FILLER_SIZE, MADV_HUGEPAGE);

	for (count = 0; count < ENOUGH / FILLER_SIZE; count++) {
		mrs[count] = ibv_reg_mr_iova(card.pd, memory, FILLER_SIZE, iova,
					     IBV_ACCESS_LOCAL_WRITE);
		if (!mrs[count]) {
			need(errno == ENOMEM);
			break;
		}
	}
	need(model_count("objects", "mpt") == before + count);
	printf("%.1f %s\n", (double)count * FILLER_SIZE / (KIB * MIB), pages);

	while (count--)
		need(!ibv_dereg_mr(mrs[count]));
	need(!munmap(memory, FILLER_SIZE));
}

void measure_capacity(void)
{
	fill_card("Huge pages", SIZE);
	/* At this address no larger translation fits, and pinning stays cheap. */
	fill_card("4 KiB pages", SIZE + PAGE);
}
