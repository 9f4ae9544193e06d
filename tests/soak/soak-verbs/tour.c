// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Every verb that enters the driver, once: for faults to strike, and for processes to die in. */

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "soak.h"

/* With the model's poor hash, enough for a chain. */
#define GROUPS	3

static int fail_nth;

static void visit_groups(struct ibv_qp *qp)
{
	union ibv_gid groups[GROUPS];

	for (int i = 0; i < GROUPS; i++) {
		groups[i] = (union ibv_gid){ .raw = { 0xff, 0x12, [15] = i } };
		done(ibv_attach_mcast(qp, &groups[i], 0xc001));
	}
	for (int i = 0; i < GROUPS; i++)
		destroyed(ibv_detach_mcast(qp, &groups[i], 0xc001));
}

static void visit_datagrams(struct loop *loop)
{
	struct ibv_srq_init_attr shared = { .attr = { .max_wr = DEPTH, .max_sge = 1 } };
	struct ibv_ah_attr address = { .dlid = loop->lid, .port_num = PORT };
	struct ibv_srq *srq = made(ibv_create_srq(loop->pd, &shared));
	struct ibv_ah *ah = made(ibv_create_ah(loop->pd, &address));
	struct ibv_qp *qp = make_qp(loop, IBV_QPT_UD, srq);

	done(ibv_modify_srq(srq, &shared.attr, IBV_SRQ_LIMIT));
	done(ibv_query_srq(srq, &shared.attr));
	visit_groups(qp);
	destroyed(ibv_destroy_qp(qp));
	destroyed(ibv_destroy_ah(ah));
	destroyed(ibv_destroy_srq(srq));
}

static void visit_all(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	struct ibv_device_attr device;
	struct ibv_qp_init_attr init;
	struct loop loop;

	make_loop(&loop);
	copy_and_compare(&loop, loop.mr, PAGE_BYTES);
	done(ibv_query_device(loop.context, &device));
	done(ibv_modify_qp(loop.qp, &attr, IBV_QP_STATE));
	done(ibv_query_qp(loop.qp, &attr, IBV_QP_STATE, &init));
	done(ibv_resize_cq(loop.cq, 16 * DEPTH));
	visit_datagrams(&loop);
	destroy_loop(&loop);
}

/* The kernel counts down to the allocation that fails. */
static void report_starving(void)
{
	char left;

	if (pread(fail_nth, &left, 1, 0) == 1 && left == '0')
		puts("struck 1");
}

void tour(unsigned int failing_allocation)
{
	if (failing_allocation) {
		fail_nth = open("/proc/self/fail-nth", O_RDWR);
		if (dprintf(fail_nth, "%u", failing_allocation) < 0)
			err(1, "fail-nth");
		atexit(report_starving);
	}
	visit_all();
}

static pid_t start_tours(bool for_ever)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child)
		return child;
	do
		visit_all();
	while (for_ever);
	exit(0);
}

static void expect_end(pid_t child, int expected)
{
	int status;

	if (waitpid(child, &status, 0) < 0 || status != expected)
		errx(1, "a process ended with status %#x, not %#x", status, expected);
}

/* Each dies at a random moment within the time that a tour takes. */
void kill_tours(unsigned int count)
{
	long started, length;

	/* This loads the library's provider, which would take up most of that time. */
	ibv_free_device_list(made(ibv_get_device_list(NULL)));
	started = microseconds();
	expect_end(start_tours(false), 0);
	length = microseconds() - started;

	while (count--) {
		pid_t child = start_tours(true);

		usleep(length * (random() % 1000) / 1000);
		kill(child, SIGKILL);
		expect_end(child, SIGKILL);
	}
}
