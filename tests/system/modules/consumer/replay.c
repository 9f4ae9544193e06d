// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Objects that are made before a reset of the chip, and used after it. */

#include "verbs.h"

#define RING		8
#define UNPOLLED	2
#define FIRST_RECEIVE	100

struct survivors {
	struct qp *own;		/* UD, with its own receive queue */
	struct qp *sharing;	/* UD, on an SRQ */
	struct qp *paused;	/* UD, with sends that wait */
	struct qp *connected;
};

/* Leaves the ring wrapped and full, and some of its completions unpolled. */
static struct qp *make_loaded_datagram_qp(struct run *run, struct srq *srq)
{
	struct qp *qp = make_loop(run, .type = IB_QPT_UD, .depth = RING, .srq = srq);

	exchange(run, qp, RING - 3);
	post_receives(run, qp, FIRST_RECEIVE, RING);
	post_sends(run, qp, IB_WR_SEND, 0, UNPOLLED);
	expect_many(run, qp->send_cq, qp, 0, UNPOLLED, IB_WC_SUCCESS);
	return qp;
}

struct survivors *make_survivors(struct run *run)
{
	struct survivors *survivors = allocate(run, sizeof(*survivors));

	survivors->own = make_loaded_datagram_qp(run, NULL);
	survivors->sharing = make_loaded_datagram_qp(run, make_srq(run, RING, 1));
	join_groups(run, survivors->own);

	survivors->paused = make_loop(run, .type = IB_QPT_UD, .depth = RING);
	pause_sends(run, survivors->paused);
	post_sends(run, survivors->paused, IB_WR_SEND, 0, RING);

	survivors->connected = make_loop(run, .depth = RING);
	post_receives(run, survivors->connected, FIRST_RECEIVE, RING);
	settle(run);
	return survivors;
}

static bool answers(struct qp *qp)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	return !ib_query_qp(qp->ib, &attr, IB_QP_STATE, &init) && attr.qp_state == IB_QPS_RTS;
}

/* The model knows first if the chip has failed once more during the replay. */
bool is_replayed(struct run *run, struct survivors *survivors)
{
	if (!fatal_events(run) || !answers(survivors->own))
		return false;
	return ask_model_unless_removed(run, "objects") &&
	       model_answer(run, "running") && !model_answer(run, "failed") &&
	       answers(survivors->own);
}

static void check_datagram_qp(struct run *run, struct qp *qp)
{
	int events = atomic_read(&qp->recv_cq->events);
	unsigned int seen = 0;
	struct ib_wc wc;

	expect_many(run, qp->recv_cq, qp, FIRST_RECEIVE, UNPOLLED, IB_WC_SUCCESS);
	must(run, ib_req_notify_cq(qp->recv_cq->ib, IB_CQ_NEXT_COMP));
	for (int i = UNPOLLED; i < RING; i++) {
		post_sends(run, qp, IB_WR_SEND, i, 1);
		expect(run, qp->send_cq, qp, i, IB_WC_SUCCESS);
		await(run, ib_poll_cq(qp->recv_cq->ib, 1, &wc), "receive %d", i);
		/* An SRQ's requests may have changed their order. */
		check_completion(run, &wc, qp, qp->ib->srq ? wc.wr_id : FIRST_RECEIVE + i,
				 IB_WC_SUCCESS);
		expect_payload(run, qp, &wc, run->memory->source, MESSAGE_SIZE);
		seen |= BIT(wc.wr_id - FIRST_RECEIVE);
	}
	require_equal(run, seen, GENMASK(RING - 1, UNPOLLED));
	await(run, atomic_read(&qp->recv_cq->events) != events, "completion event");
	exchange(run, qp, RING);
}

/* It has been flushed, and after RESET it works again, with the remote key from before. */
static void check_connected_qp(struct run *run, struct qp *qp)
{
	require_equal(run, qp_state(run, qp), IB_QPS_ERR);
	expect_many(run, qp->recv_cq, qp, FIRST_RECEIVE, RING, IB_WC_WR_FLUSH_ERR);
	move_qp(run, qp, IB_QPS_RESET);
	connect_qps(run, qp, NULL);
	exchange(run, qp, RING);
	post_sends(run, qp, IB_WR_RDMA_WRITE, 0, 1);
	expect(run, qp->send_cq, qp, 0, IB_WC_SUCCESS);
}

void check_survivors(struct run *run, struct survivors *survivors)
{
	struct qp *paused = survivors->paused;

	require_equal(run, find_lid(run), run->lid);
	step(run, "a datagram QP");
	check_datagram_qp(run, survivors->own);
	step(run, "a datagram QP on an SRQ");
	check_datagram_qp(run, survivors->sharing);

	step(run, "a datagram QP in SQD");
	expect_many(run, paused->send_cq, paused, 0, RING, IB_WC_SUCCESS);
	require_equal(run, qp_state(run, paused), IB_QPS_SQD);
	move_qp(run, paused, IB_QPS_RTS);
	exchange(run, paused, RING);

	step(run, "a connected QP");
	check_connected_qp(run, survivors->connected);
}

/* The test resets the chip once it has the first figure, and only then answers for the model. */
static void outlive_reset(struct run *run)
{
	struct survivors *survivors = make_survivors(run);

	note(run, "working", 1);
	ask_model(run, "objects");
	await(run, is_replayed(run, survivors), "replay");
	check_survivors(run, survivors);
}

static bool link_is_up(struct run *run)
{
	struct ib_port_attr port;

	must(run, ib_query_port(run->device, PORT, &port));
	return port.state >= IB_PORT_INIT;
}

/* With "count" objects, of which half are datagram QPs and half their CQs */
static void time_recovery(struct run *run)
{
	for (u32 objects = 0; objects < run->options->count; objects += 2) {
		struct cq *cq = make_cq(run, 2);

		make_loop(run, .type = IB_QPT_UD, .depth = 1, .send_cq = cq, .recv_cq = cq);
	}
	await(run, link_is_up(run), "link");
	ask_model(run, "fault catastrophic silent");
	await(run, fatal_events(run), "device-fatal event");
	await(run, link_is_up(run), "link after the reset");
	note(run, "milliseconds", ktime_ms_delta(ktime_get(), last_fatal_event(run)));
}

const struct scenario replay_scenarios[] = {
	SCENARIO(outlive_reset),
	SCENARIO(time_recovery),
	{}
};
