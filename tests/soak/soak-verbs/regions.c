// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory regions in large numbers. */

#include <sys/mman.h>

#include "soak.h"

#define MOST_REGIONS	1024

/* Sizes are spread evenly over the powers of two, and the bytes around each must stay. */
void use_regions(unsigned int count)
{
	unsigned char *area = filled_buffer(BUFFER_BYTES + 2 * PAGE_BYTES);
	struct loop loop;

	make_loop(&loop);
	while (count--) {
		size_t size = 1 + random() % (BUFFER_BYTES >> random() % 16);
		unsigned char *start = area + 1 + random() % PAGE_BYTES;
		struct ibv_mr *mr = made(ibv_reg_mr(loop.pd, start, size, ALL_ACCESS));

		memset(start - 1, 0xa5, size + 2);
		copy_and_compare(&loop, mr, size);
		if (start[-1] != 0xa5 || start[size] != 0xa5)
			errx(1, "a write went beyond the %zu bytes at %p", size, start);
		destroyed(ibv_dereg_mr(mr));
	}
	destroy_loop(&loop);
}

/* No page is in two regions, which DMA debugging would report. */
static int register_until_refused(struct ibv_pd *pd, void *buffer, size_t size)
{
	static struct ibv_mr *regions[MOST_REGIONS];
	int count;

	for (count = 0; count < MOST_REGIONS; count++) {
		regions[count] = ibv_reg_mr(pd, buffer + count * size, size, ALL_ACCESS);
		if (!regions[count])
			break;
	}
	if (count == MOST_REGIONS || errno != ENOMEM)
		err(1, "after %d regions, not ENOMEM but", count);
	for (int i = 0; i < count; i++)
		destroyed(ibv_dereg_mr(regions[i]));
	return count;
}

void exhaust_regions(unsigned int pages)
{
	size_t size = (size_t)pages * PAGE_BYTES;
	void *buffer = mmap(NULL, MOST_REGIONS * size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct loop loop;

	if (buffer == MAP_FAILED)
		err(1, "mmap");
	make_loop(&loop);
	printf("first %d\n", register_until_refused(loop.pd, buffer, size));
	printf("second %d\n", register_until_refused(loop.pd, buffer, size));
	copy_and_compare(&loop, loop.mr, PAGE_BYTES);
	destroy_loop(&loop);
}
