// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The card under test, and what every measure needs on it. */

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "meter.h"

#define HUGE_PAGE	(2 * MIB)

struct card card;

void open_card(const char *name, const char *number)
{
	struct ibv_port_attr port;

	card.number = number;
	card.context = need(open_named(name));
	card.pd = need(ibv_alloc_pd(card.context));
	card.cq = need(ibv_create_cq(card.context, CQ_ENTRIES, NULL, NULL, 0));
	need(!ibv_query_port(card.context, 1, &port));
	card.lid = port.lid ?: 1;
}

void lend_card_to_kernel(void)
{
	need(!ioctl(module_file(), KERNEL_OBJECTS_USE,
		    ibv_get_device_name(card.context->device)));
}

struct ibv_qp *make_qp(int depth)
{
	struct ibv_qp_init_attr init = {
		.send_cq = card.cq,
		.recv_cq = card.cq,
		.cap = { depth, depth, 1, 1, 0 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = true,
	};

	return need(ibv_create_qp(card.pd, &init));
}

struct ibv_qp *make_loop(int depth)
{
	struct ibv_qp *qp = make_qp(depth);

	need(!connect_to_self(qp, card.lid));
	return qp;
}

/* Untouched memory that starts on a huge page's boundary. @advice is for madvise(). */
char *map_pages(size_t size, int advice)
{
	char *start = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	need(start != MAP_FAILED);
	start += -(uintptr_t)start % HUGE_PAGE;
	need(!madvise(start, size, advice));
	return start;
}
