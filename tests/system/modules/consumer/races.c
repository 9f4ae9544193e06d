// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Verbs that run at the same time, on the same objects. ib_core serialises none of them. */

#include <linux/delay.h>

#include "verbs.h"

#define POSTERS		2
#define WINDOW		16
#define CHURN		4
#define CHURNER		POSTERS
#define SLOW_HANDLER_MS	100

/* A request's id is its poster and its serial number there. */
struct contest {
	struct cq *cq;
	struct qp *qp;
	bool over;
	atomic_t outstanding[POSTERS][WINDOW];
	atomic_t completions;
	atomic_t destroyed;	/* the churner's QPs with a lower serial number are gone */
};

static bool contest_goes_on(struct run *run, struct contest *contest)
{
	/* Dozing ends the thread if another has failed. */
	doze(run, ktime_get());
	return !READ_ONCE(contest->over);
}

static void poster(struct run *run)
{
	struct contest *contest = run->shared;
	atomic_t *outstanding = contest->outstanding[run->number];
	struct send send;

	for (u32 serial = 0; repeating(run, serial); serial++) {
		atomic_t *slot = &outstanding[serial % WINDOW];

		await(run, !atomic_read(slot), "completion of request %u", serial - WINDOW);
		atomic_set(slot, serial + 1);
		build_send(run, contest->qp, &send, IB_WR_RDMA_WRITE,
			   (u64)run->number << 32 | serial);
		post(run, contest->qp, &send);
	}
	for (int i = 0; i < WINDOW; i++)
		await(run, !atomic_read(&outstanding[i]), "completion of a last request");
}

static void poll_once(struct run *run, struct contest *contest)
{
	u32 destroyed = atomic_read_acquire(&contest->destroyed);
	struct ib_wc wc[4];
	int polled = ib_poll_cq(contest->cq->ib, 1 + random_below(run, ARRAY_SIZE(wc)), wc);

	require(run, polled >= 0, "polling gave %d", polled);
	for (int i = 0; i < polled; i++) {
		u32 owner = upper_32_bits(wc[i].wr_id), serial = lower_32_bits(wc[i].wr_id);

		require(run, owner <= CHURNER, "nobody posted request %#llx", wc[i].wr_id);
		if (owner == CHURNER) {
			require(run, serial >= destroyed, "a destroyed QP's request completed");
			continue;
		}
		check_completion(run, &wc[i], contest->qp, wc[i].wr_id, IB_WC_SUCCESS);
		require(run,
			atomic_xchg(&contest->outstanding[owner][serial % WINDOW], 0) == serial + 1,
			"request %#llx completed, but was not outstanding", wc[i].wr_id);
		atomic_inc(&contest->completions);
	}
}

static void poller(struct run *run)
{
	struct contest *contest = run->shared;

	while (contest_goes_on(run, contest)) {
		for (int i = 0; i < 8; i++)
			poll_once(run, contest);
		if (one_in(run, 2))
			must(run, ib_req_notify_cq(contest->cq->ib, IB_CQ_NEXT_COMP));
	}
}

/* Destroys QPs whose completions are in the CQ, or on their way to it. */
static void churner(struct run *run)
{
	struct contest *contest = run->shared;
	struct send send;

	for (u32 serial = 0; contest_goes_on(run, contest); serial++) {
		struct qp *qp = make_loop(run, .send_cq = contest->cq, .recv_cq = contest->cq);

		build_send(run, qp, &send, IB_WR_RDMA_WRITE, (u64)CHURNER << 32 | serial);
		for (int i = 0; i < CHURN; i++)
			post(run, qp, &send);
		if (one_in(run, 2))
			move_qp(run, qp, IB_QPS_ERR);
		release(run, qp);
		atomic_set_release(&contest->destroyed, serial + 1);
	}
}

static void resizer(struct run *run)
{
	struct contest *contest = run->shared;

	while (contest_goes_on(run, contest))
		must(run, ib_resize_cq(contest->cq->ib, (64 << random_below(run, 3)) - 1));
}

static void post_poll_arm_destroy(struct run *run)
{
	void (*const rivals[])(struct run *) = { poller, poller, churner, resizer };
	struct contest *contest = allocate(run, sizeof(*contest));
	struct run *workers[POSTERS + ARRAY_SIZE(rivals)];
	int events;

	contest->cq = make_cq(run, 63);
	contest->qp = make_loop(run, .send_cq = contest->cq, .recv_cq = contest->cq,
				.depth = POSTERS * WINDOW);
	for (int i = 0; i < ARRAY_SIZE(workers); i++)
		workers[i] = start_worker(run, i < POSTERS ? poster : rivals[i - POSTERS], contest);
	for (int i = 0; i < ARRAY_SIZE(workers); i++) {
		if (i == POSTERS)
			WRITE_ONCE(contest->over, true);
		join_worker(run, workers[i]);
	}

	step(run, "afterwards");
	expect_empty(run, contest->cq);
	events = atomic_read(&contest->cq->events);
	must(run, ib_req_notify_cq(contest->cq->ib, IB_CQ_NEXT_COMP));
	post_sends(run, contest->qp, IB_WR_RDMA_WRITE, 0, 1);
	await(run, atomic_read(&contest->cq->events) != events, "event");

	note(run, "completions", atomic_read(&contest->completions));
	note(run, "destroyed", atomic_read(&contest->destroyed));
}

#define BUILDERS	8

struct crossing {
	struct cq *cqs[2];
	atomic_t completions[BUILDERS];
};

/* A request's id is the address of its QP, with the builder's number in the low bits. */
static int poll_both(struct run *run, struct crossing *crossing)
{
	struct ib_wc wc;

	for (int i = 0; i < ARRAY_SIZE(crossing->cqs); i++) {
		while (ib_poll_cq(crossing->cqs[i]->ib, 1, &wc) > 0) {
			u32 builder = wc.wr_id & (BUILDERS - 1);
			bool is_receive = wc.opcode & IB_WC_RECV;

			require_equal(run, wc.status, IB_WC_SUCCESS);
			require(run, wc.wr_id - builder == (uintptr_t)wc.qp,
				"a completion names the wrong QP");
			require(run, i == (builder % 2 ^ is_receive),
				"a completion is in the wrong CQ");
			atomic_inc(&crossing->completions[builder]);
		}
	}
	return atomic_read(&crossing->completions[run->number]);
}

static void builder(struct run *run)
{
	struct crossing *crossing = run->shared;
	int side = run->number % 2;

	for (u32 round = 0; repeating(run, round); round++) {
		unsigned long mark = mark_holdings(run);
		struct qp *qp = make_loop(run, .send_cq = crossing->cqs[side],
					  .recv_cq = crossing->cqs[!side], .depth = 2);
		u64 id = (uintptr_t)qp->ib + run->number;
		int before = poll_both(run, crossing);

		post_receives(run, qp, id, 1);
		post_sends(run, qp, IB_WR_SEND, id, 1);
		if (round % 2)
			await(run, poll_both(run, crossing) >= before + 2, "completion");
		release_since(run, mark);
	}
}

static void build_over_crossed_cqs(struct run *run)
{
	struct crossing *crossing = allocate(run, sizeof(*crossing));
	struct run *workers[BUILDERS];

	for (int i = 0; i < ARRAY_SIZE(crossing->cqs); i++)
		crossing->cqs[i] = make_cq(run, BUILDERS);
	for (int i = 0; i < BUILDERS; i++)
		workers[i] = start_worker(run, builder, crossing);
	for (int i = 0; i < BUILDERS; i++)
		join_worker(run, workers[i]);
	for (int i = 0; i < ARRAY_SIZE(crossing->cqs); i++)
		expect_empty(run, crossing->cqs[i]);
}

enum kind { KIND_QP, KIND_SRQ, KIND_CQ, KINDS };

/* Outlives its object, so that a late handler is seen even without KASAN. */
struct witness {
	atomic_t events;
	bool destroyed;
	atomic_t *late_events;
};

static void witness_event(struct ib_event *event, void *context)
{
	struct witness *witness = context;

	/* The destroyer starts on seeing the count, and must wait for this slow handler. */
	if (atomic_inc_return(&witness->events) == 1)
		mdelay(SLOW_HANDLER_MS);
	if (READ_ONCE(witness->destroyed))
		atomic_inc(witness->late_events);
}

static int destroy_witnessed_qp(void *qp)
{
	return ib_destroy_qp(qp);
}

static int destroy_witnessed_srq(void *srq)
{
	return ib_destroy_srq_user(srq, NULL);
}

static int destroy_witnessed_cq(void *cq)
{
	return ib_destroy_cq_user(cq, NULL);
}

static void *make_witnessed(struct run *run, enum kind kind, struct witness *witness)
{
	struct ib_cq_init_attr cq = { .cqe = 1 };
	struct ib_srq_init_attr srq = {
		.event_handler = witness_event, .srq_context = witness, .attr = { 1, 1 },
	};
	struct ib_qp_init_attr qp = {
		.event_handler = witness_event, .qp_context = witness, .qp_type = IB_QPT_RC,
		.send_cq = run->marker->recv_cq->ib, .recv_cq = run->marker->recv_cq->ib,
		.cap = { 1, 1, 1, 1 },
	};
	struct qp wrapper = {};
	void *object;

	if (kind == KIND_CQ) {
		object = ib_create_cq(run->device, NULL, witness_event, witness, &cq);
		hold(run, must_make(run, object), destroy_witnessed_cq);
	} else if (kind == KIND_SRQ) {
		object = ib_create_srq(run->pd, &srq);
		hold(run, must_make(run, object), destroy_witnessed_srq);
	} else {
		object = ib_create_qp(run->pd, &qp);
		hold(run, must_make(run, object), destroy_witnessed_qp);
		wrapper.ib = object;
		connect_qps(run, &wrapper, NULL);
	}
	return object;
}

/* The test has the model report errors for all objects, over and over, while this runs. */
static void destroy_during_events(struct run *run)
{
	atomic_t *late_events = allocate(run, sizeof(*late_events));
	u32 round;

	/* The test sends the events to the last CPU, where this could not overtake a handler. */
	must(run, set_cpus_allowed_ptr(current, cpumask_of(0)));
	for (round = 0; repeating(run, round / KINDS); round++) {
		struct witness *witness = allocate(run, sizeof(*witness));
		void *object;

		step(run, "round %u, kind %u", round, round % KINDS);
		witness->late_events = late_events;
		object = make_witnessed(run, round % KINDS, witness);
		await(run, atomic_read(&witness->events), "error event");
		release(run, object);
		WRITE_ONCE(witness->destroyed, true);
	}
	settle(run);
	require_equal(run, atomic_read(late_events), 0);
}

const struct scenario race_scenarios[] = {
	SCENARIO(post_poll_arm_destroy),
	SCENARIO(build_over_crossed_cqs),
	SCENARIO(destroy_during_events),
	{}
};
