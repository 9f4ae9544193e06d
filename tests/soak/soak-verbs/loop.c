// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Opening the card, and moving data through it. */

#include <limits.h>
#include <sys/mman.h>
#include <time.h>

#include "soak.h"

#define PATIENCE_SECONDS	120
#define POLL_US			200

const char *card;

void granted(const char *call, int error)
{
	if (error)
		errx(REFUSED, "%s: %s", call, strerror(abs(error)));
}

void *present(const char *call, void *object)
{
	if (!object)
		err(REFUSED, "%s", call);
	return object;
}

void gone(const char *call, int error)
{
	if (error)
		errx(1, "%s: %s", call, strerror(abs(error)));
}

long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static bool belongs_to(const char *device, const char *directory)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/infiniband/%s", directory, device);
	return !access(path, F_OK);
}

/* The device's name may change each time it is registered. */
struct ibv_context *open_card(void)
{
	return open_matching(belongs_to, card);
}

void *filled_buffer(size_t size)
{
	unsigned int *words = mmap(NULL, size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	unsigned int first = random();

	if (words == MAP_FAILED)
		err(1, "mmap");
	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = first + i;
	return words;
}

struct ibv_qp *make_qp(struct loop *loop, enum ibv_qp_type type, struct ibv_srq *srq)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = type,
		.send_cq = loop->cq,
		.recv_cq = loop->cq,
		.srq = srq,
		.sq_sig_all = true,
		.cap = { .max_send_wr = DEPTH, .max_send_sge = 1 },
	};
	struct ibv_qp *qp = made(ibv_create_qp(loop->pd, &attr));

	done(connect_to_self(qp, loop->lid));
	return qp;
}

void make_loop(struct loop *loop)
{
	struct ibv_port_attr port;

	loop->context = made(open_card());
	done(ibv_query_port(loop->context, PORT, &port));
	loop->lid = port.lid;
	loop->pd = made(ibv_alloc_pd(loop->context));
	loop->mr = made(ibv_reg_mr(loop->pd, filled_buffer(BUFFER_BYTES), BUFFER_BYTES,
				   ALL_ACCESS));
	loop->cq = made(ibv_create_cq(loop->context, DEPTH, NULL, NULL, 0));
	loop->qp = make_qp(loop, IBV_QPT_RC, NULL);
}

void destroy_loop(struct loop *loop)
{
	void *buffer = loop->mr->addr;

	destroyed(ibv_destroy_qp(loop->qp));
	destroyed(ibv_destroy_cq(loop->cq));
	destroyed(ibv_dereg_mr(loop->mr));
	destroyed(ibv_dealloc_pd(loop->pd));
	destroyed(ibv_close_device(loop->context));
	munmap(buffer, BUFFER_BYTES);
}

/* Writes the end of the loop's buffer to the start of a region. */
int post_copy(struct loop *loop, struct ibv_mr *to, size_t size)
{
	struct ibv_sge entry = {
		(uintptr_t)loop->mr->addr + BUFFER_BYTES - size, size, loop->mr->lkey,
	};
	struct ibv_send_wr *bad, request = {
		.opcode = IBV_WR_RDMA_WRITE,
		.sg_list = &entry,
		.num_sge = 1,
		.wr.rdma = { (uintptr_t)to->addr, to->rkey },
	};

	return ibv_post_send(loop->qp, &request, &bad);
}

void copy_and_compare(struct loop *loop, struct ibv_mr *to, size_t size)
{
	time_t deadline = time(NULL) + PATIENCE_SECONDS;
	struct ibv_wc wc;

	done(post_copy(loop, to, size));
	while (ibv_poll_cq(loop->cq, 1, &wc) != 1) {
		if (time(NULL) > deadline)
			errx(1, "a write of %zu bytes never completed", size);
		usleep(POLL_US);
	}
	if (wc.status)
		errx(1, "a write of %zu bytes failed: %s", size, ibv_wc_status_str(wc.status));
	if (memcmp(to->addr, loop->mr->addr + BUFFER_BYTES - size, size))
		errx(1, "a write of %zu bytes to %p left wrong data", size, to->addr);
}
