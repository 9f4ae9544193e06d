// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The card under test, and what every measure needs on it. */

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "meter.h"

#define HUGE_PAGE	(2 * MIB)

struct card card;

void open_card(const char *name, const char *number)
{
	struct ibv_device **device = need(ibv_get_device_list(NULL));
	struct ibv_port_attr port;

	while (*device && strcmp(ibv_get_device_name(*device), name))
		device++;
	if (!*device)
		errx(1, "there is no device %s", name);

	card.number = number;
	card.context = need(ibv_open_device(*device));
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

struct ibv_qp *connect_to_self(struct ibv_qp *qp)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.ah_attr = { .port_num = 1, .dlid = card.lid },
		.path_mtu = IBV_MTU_2048,
		.dest_qp_num = qp->qp_num,
	};

	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++)
		need(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | masks[attr.qp_state]));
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
