// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* ib_drain_qp(), on a living chip and on a dead one. */

#include "verbs.h"

#define LOAD	64

struct request {
	struct ib_cqe cqe;
	struct ib_wc last;
	atomic_t completions;
};

/* A QP on a CQ that ib_core polls, with requests that cannot complete by themselves. */
struct load {
	struct qp *qp;
	u32 receive_count;
	struct request sends[LOAD];
	struct request receives[LOAD];
};

static void request_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct request *request = container_of(wc->wr_cqe, struct request, cqe);

	request->last = *wc;
	atomic_inc_return_release(&request->completions);
}

static struct ib_cqe *track(struct request *request)
{
	request->cqe.done = request_done;
	return &request->cqe;
}

static struct load *make_load(struct run *run, enum ib_qp_type type, enum ib_poll_context context,
			      struct srq *srq)
{
	struct load *load = allocate(run, sizeof(*load));
	struct cq *cq = make_managed_cq(run, 2 * LOAD + 2, context);
	struct receive receive;
	struct send send;

	load->qp = make_qp(run, .type = type, .send_cq = cq, .recv_cq = cq, .srq = srq,
			   .depth = LOAD + 1);
	load->receive_count = srq ? 0 : LOAD;

	/* The peer has no receives, and RC retries for ever. */
	connect_qps(run, load->qp, make_qp(run, .type = type));
	if (type != IB_QPT_RC)
		pause_sends(run, load->qp);

	for (int i = 0; i < LOAD; i++) {
		build_send(run, load->qp, &send, IB_WR_SEND, 0);
		send.wr.wr_cqe = track(&load->sends[i]);
		send.wr.send_flags = i % 2 ? IB_SEND_SIGNALED : 0;
		post(run, load->qp, &send);
	}
	for (int i = 0; i < load->receive_count; i++) {
		build_receive(run, &receive, 0);
		receive.wr.wr_cqe = track(&load->receives[i]);
		must(run, try_receives(load->qp, &receive, NULL));
	}
	return load;
}

static void expect_flushed_once(struct run *run, struct qp *qp, struct request *requests,
				u32 count, const char *kind)
{
	for (int i = 0; i < count; i++) {
		int completions = atomic_read_acquire(&requests[i].completions);

		require(run, completions == 1, "%s %d completed %d times", kind, i, completions);
		check_completion(run, &requests[i].last, qp, requests[i].last.wr_id,
				 IB_WC_WR_FLUSH_ERR);
	}
}

static void expect_drained(struct run *run, struct load *load)
{
	expect_flushed_once(run, load->qp, load->sends, LOAD, "send");
	expect_flushed_once(run, load->qp, load->receives, load->receive_count, "receive");
}

static void drain(struct run *run, struct load *load)
{
	ib_drain_qp(load->qp->ib);
	expect_drained(run, load);
	/* Without this event ib_drain_qp() returns too, but only after a minute. */
	if (load->qp->ib->srq)
		await(run, atomic_read(&load->qp->last_wqe_events), "last-WQE event");
}

static void drain_connected(struct run *run)
{
	static const enum ib_poll_context contexts[] = {
		IB_POLL_SOFTIRQ, IB_POLL_WORKQUEUE, IB_POLL_DIRECT,
	};

	for (int i = 0; i < ARRAY_SIZE(contexts); i++) {
		step(run, "polling context %d", contexts[i]);
		drain(run, make_load(run, IB_QPT_RC, contexts[i], NULL));
	}
	step(run, "UC");
	drain(run, make_load(run, IB_QPT_UC, IB_POLL_SOFTIRQ, NULL));
	step(run, "SRQ");
	drain(run, make_load(run, IB_QPT_RC, IB_POLL_SOFTIRQ, make_srq(run, 4, 1)));
}

/* ib_core drains with an RDMA write, which a UD QP takes at no other time. */
static void drain_datagrams(struct run *run)
{
	drain(run, make_load(run, IB_QPT_UD, IB_POLL_SOFTIRQ, NULL));
}

static bool last_ones_completed(struct load *load)
{
	return atomic_read(&load->sends[LOAD - 1].completions) &&
	       atomic_read(&load->receives[LOAD - 1].completions);
}

/* The variant is the model's fault, with colons for spaces. Each QP is drained at another time. */
static void drain_dead_chip(struct run *run)
{
	struct load *unaware = make_load(run, IB_QPT_RC, IB_POLL_SOFTIRQ, NULL);
	struct load *passive = make_load(run, IB_QPT_RC, IB_POLL_WORKQUEUE, NULL);
	struct load *sharing = make_load(run, IB_QPT_RC, IB_POLL_SOFTIRQ, make_srq(run, 4, 1));
	struct load *late = make_load(run, IB_QPT_RC, IB_POLL_DIRECT, NULL);
	char fault[sizeof(run->options->variant)];

	strscpy(fault, run->options->variant, sizeof(fault));
	strreplace(fault, ':', ' ');
	expect_device_failure(run);
	ask_model(run, "fault %s", fault);

	step(run, "draining before the driver need have noticed");
	drain(run, unaware);
	await(run, fatal_events(run), "device-fatal event");

	step(run, "waiting without draining");
	await(run, last_ones_completed(passive), "flush");
	expect_drained(run, passive);
	drain(run, passive);
	step(run, "draining with an SRQ");
	drain(run, sharing);

	step(run, "draining while the device is being removed");
	await_removal(run);
	drain(run, late);
	expect_drained(run, unaware);
	expect_drained(run, passive);
	ask_model(run, "fault clear");
}

const struct scenario drain_scenarios[] = {
	SCENARIO(drain_connected),
	SCENARIO(drain_datagrams),
	SCENARIO(drain_dead_chip),
	{}
};
