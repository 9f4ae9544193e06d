// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the soak test has the kernel do while faults strike. */

#include <linux/delay.h>

#include "verbs.h"

#define BURST		4
#define BURST_PAUSE_MS	40

static void expect_done_or_flushed(struct run *run, struct cq *cq, struct qp *qp, u64 first)
{
	struct ib_wc wc;

	for (u64 id = first; id < first + BURST; id++) {
		await(run, ib_poll_cq(cq->ib, 1, &wc), "completion of request %llu", id);
		check_completion(run, &wc, qp, id, wc.status ? IB_WC_WR_FLUSH_ERR : IB_WC_SUCCESS);
	}
}

/* However the device is reset or removed, each request completes once and in order. */
static void traffic_until_reset(struct run *run)
{
	struct survivors *survivors = make_survivors(run);
	struct qp *qp = make_loop(run, .depth = BURST);
	bool replayed = false;

	exchange(run, qp, BURST);
	expect_device_failure(run);
	note(run, "working", 1);

	for (u64 id = 0; !replayed && !device_is_leaving(run) && !has_failed(run->session);
	     id += BURST) {
		must(run, ib_req_notify_cq(qp->recv_cq->ib, IB_CQ_NEXT_COMP));
		post_receives(run, qp, id, BURST);
		post_sends(run, qp, IB_WR_SEND, id, BURST);
		msleep(BURST_PAUSE_MS);
		expect_done_or_flushed(run, qp->send_cq, qp, id);
		expect_done_or_flushed(run, qp->recv_cq, qp, id);
		replayed = is_replayed(run, survivors);
	}
	if (replayed)
		check_survivors(run, survivors);
	note(run, "same_device", replayed);
	note(run, "fatal_events", fatal_events(run));
}

static void visit_states(struct run *run, struct qp *qp)
{
	static const enum ib_qp_state states[] = {
		IB_QPS_RTS, IB_QPS_SQD, IB_QPS_SQD, IB_QPS_RTS, IB_QPS_ERR, IB_QPS_RESET,
	};

	for (int i = 0; i < ARRAY_SIZE(states); i++)
		move_qp(run, qp, states[i]);
}

/* Every verb that enters the driver, once. The thread's end destroys what is left. */
static void tour(struct run *run)
{
	struct ib_srq_attr limit = { .srq_limit = 1 };
	struct ib_port_modify nothing = {};
	struct ib_port_attr port;
	struct qp *qp;
	struct srq *srq;

	hold(run, must_make(run, ib_alloc_pd(run->device, 0)), destroy_pd);
	must(run, ib_query_port(run->device, PORT, &port));
	must(run, ib_modify_port(run->device, PORT, 0, &nothing));

	srq = make_srq(run, BURST, 1);
	qp = make_loop(run, .type = IB_QPT_UD, .srq = srq, .depth = BURST);
	exchange(run, qp, BURST);
	must(run, ib_modify_srq(srq->ib, &limit, IB_SRQ_LIMIT));
	must(run, ib_query_srq(srq->ib, &limit));
	must(run, ib_resize_cq(qp->recv_cq->ib, 256));
	join_groups(run, qp);
	visit_states(run, run->marker);
}

#ifdef CONFIG_FAULT_INJECTION
static int end_starving(void *run)
{
	note(run, "struck", !current->fail_nth);
	current->fail_nth = 0;
	return 0;
}

/* The allocation with the number "count" fails. */
static void starved_tour(struct run *run)
{
	hold(run, run, end_starving);
	current->fail_nth = run->options->count;
	tour(run);
}
#endif

const struct scenario soak_scenarios[] = {
	SCENARIO(traffic_until_reset),
	SCENARIO(tour),
#ifdef CONFIG_FAULT_INJECTION
	SCENARIO(starved_tour),
#endif
	{}
};
