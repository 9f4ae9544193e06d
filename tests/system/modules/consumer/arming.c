// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion events: a consumer that sleeps between them must never be left with work. */

#include <linux/delay.h>

#include "verbs.h"

#define STREAM_DEPTH	64
#define LONGEST_BURST	24

/*
 * A round starts with a burst of requests and ends when events alone have
 * brought in every completion, so that no later one can rescue a stranded one.
 */
struct stream {
	struct run *run;
	struct qp *qp;
	struct send burst[LONGEST_BURST];
	bool arm_first;
	spinlock_t lock;	/* guards all below, and the burst */
	struct rnd_state random;
	u32 posted;
	u32 polled;
	const char *trouble;
};

static void post_burst(struct stream *stream, u32 count)
{
	struct send *first = &stream->burst[LONGEST_BURST - count];

	if (stream->posted - stream->polled + count > STREAM_DEPTH)
		return;
	for (u32 i = 0; i < count; i++)
		first[i].wr.wr_id = stream->posted++;
	if (ib_post_send(stream->qp->ib, &first->wr, NULL))
		stream->trouble = "posting failed";
}

/* Called at each point of the loop, so that completions land at each. */
static void perhaps_post(struct stream *stream)
{
	if (!(prandom_u32_state(&stream->random) % 8))
		post_burst(stream, 1);
}

static void arm(struct stream *stream)
{
	perhaps_post(stream);
	if (ib_req_notify_cq(stream->qp->send_cq->ib, IB_CQ_NEXT_COMP))
		stream->trouble = "arming failed";
	perhaps_post(stream);
}

static void poll_until_empty(struct stream *stream)
{
	struct ib_wc wc;

	while (ib_poll_cq(stream->qp->send_cq->ib, 1, &wc) > 0) {
		if (wc.status != IB_WC_SUCCESS || wc.wr_id != stream->polled++)
			stream->trouble = "a completion failed or came out of order";
		perhaps_post(stream);
	}
}

static void answer_event(void *context)
{
	struct stream *stream = context;
	unsigned long flags;

	spin_lock_irqsave(&stream->lock, flags);
	if (stream->arm_first)
		arm(stream);
	poll_until_empty(stream);
	if (!stream->arm_first)
		arm(stream);
	spin_unlock_irqrestore(&stream->lock, flags);
}

static u32 outstanding(struct stream *stream)
{
	const char *trouble;
	u32 count;

	spin_lock_irq(&stream->lock);
	count = stream->posted - stream->polled;
	trouble = stream->trouble;
	spin_unlock_irq(&stream->lock);
	require(stream->run, !trouble, "%s", trouble);
	return count;
}

static void play_round(struct run *run, struct stream *stream, int *answered)
{
	struct cq *cq = stream->qp->send_cq;

	spin_lock_irq(&stream->lock);
	post_burst(stream, 1 + random_below(run, LONGEST_BURST));
	spin_unlock_irq(&stream->lock);

	for (;;) {
		await(run, !outstanding(stream) || atomic_read(&cq->events) != *answered,
		      "event: %u of %u completions are stranded", outstanding(stream),
		      stream->posted);
		if (!outstanding(stream))
			return;
		*answered = atomic_read(&cq->events);
		if (!cq->on_event)
			answer_event(stream);
	}
}

static u32 play_stream(struct run *run, bool arm_first, bool in_handler)
{
	struct stream *stream = allocate(run, sizeof(*stream));
	int answered = 0;
	struct cq *cq;

	step(run, "answering events in %s", in_handler ? "the handler" : "a thread");
	stream->run = run;
	stream->arm_first = arm_first;
	stream->qp = make_loop(run, .depth = STREAM_DEPTH);
	spin_lock_init(&stream->lock);
	prandom_seed_state(&stream->random, random_below(run, U32_MAX));
	for (int i = 0; i < LONGEST_BURST; i++) {
		build_send(run, stream->qp, &stream->burst[i], IB_WR_RDMA_WRITE, 0);
		stream->burst[i].wr.num_sge = 0;
		if (i)
			stream->burst[i - 1].wr.next = &stream->burst[i].wr;
	}

	cq = stream->qp->send_cq;
	cq->context = stream;
	cq->on_event = in_handler ? answer_event : NULL;
	if (!strcmp(run->options->variant, "moderated"))
		must(run, rdma_set_cq_moderation(cq->ib, STREAM_DEPTH, 5 * USEC_PER_MSEC));
	must(run, ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP));
	while (repeating(run, 2 * stream->polled))
		play_round(run, stream, &answered);

	/* A late event must not post to a QP that is being destroyed. */
	WRITE_ONCE(cq->on_event, NULL);
	settle(run);
	return stream->polled;
}

static void play_both_streams(struct run *run, bool arm_first)
{
	u32 completions = play_stream(run, arm_first, true);

	note(run, "completions", completions + play_stream(run, arm_first, false));
}

static void drain_then_arm(struct run *run)
{
	play_both_streams(run, false);
}

static void arm_then_poll(struct run *run)
{
	play_both_streams(run, true);
}

static void expect_entries_to_be_announced(struct run *run, struct cq *cq, int flags)
{
	int events = atomic_read(&cq->events);
	int missed = ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP | flags);

	require(run, missed >= 0, "arming gave %d", missed);
	require(run, flags || !missed, "arming reported a missed event unasked");
	settle(run);
	require(run, missed || atomic_read(&cq->events) != events,
		"arming neither raised an event nor reported a missed one");
}

static void arm_over_new_entries(struct run *run)
{
	for (int flags = 0; flags <= IB_CQ_REPORT_MISSED_EVENTS;
	     flags += IB_CQ_REPORT_MISSED_EVENTS) {
		struct qp *qp = make_loop(run);
		struct cq *cq = qp->send_cq;

		for (int round = 0; round < 6; round++) {
			step(run, "flags %#x, round %d", flags, round);
			post_sends(run, qp, IB_WR_RDMA_WRITE, 0, 3);
			expect(run, cq, qp, 0, IB_WC_SUCCESS);
			settle(run);
			expect_entries_to_be_announced(run, cq, flags);
			expect_many(run, cq, qp, 1, 2, IB_WC_SUCCESS);
			expect_empty(run, cq);
		}
	}
}

/* The chip need not announce an entry twice, so here only the driver can tell. */
static void arm_over_announced_entries(struct run *run)
{
	struct qp *qp = make_loop(run);
	struct cq *cq = qp->recv_cq;

	post_receives(run, qp, 0, 4);
	move_qp(run, qp, IB_QPS_ERR);
	settle(run);
	expect_entries_to_be_announced(run, cq, 0);

	for (int id = 0; id < 4; id++) {
		step(run, "%d of 4 flushed receives polled", id);
		expect_entries_to_be_announced(run, cq, IB_CQ_REPORT_MISSED_EVENTS);
		expect(run, cq, qp, id, IB_WC_WR_FLUSH_ERR);
	}
	step(run, "all polled");
	must(run, ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS));
}

/* An event that the chip never raised would put a mem-free CQ's sequence number out of step. */
static void armed_through_an_overflow(struct run *run)
{
	struct qp *qp = make_loop(run);
	struct cq *cq = qp->send_cq;

	must(run, ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP));
	ask_model(run, "fault overflow eq 1");
	msleep(MSEC_PER_SEC);

	for (int round = 0; round < 3; round++) {
		int events = atomic_read(&cq->events);

		step(run, "round %d", round);
		must(run, ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP));
		post_sends(run, qp, IB_WR_RDMA_WRITE, round, 1);
		await(run, atomic_read(&cq->events) != events, "event");
		expect(run, cq, qp, round, IB_WC_SUCCESS);
	}
}

static void poll_empty_cq(struct run *run)
{
	struct qp *qp = make_loop(run, .depth = 2);

	for (int polled = 0; polled <= 2 * qp->send_cq->ib->cqe; polled++) {
		step(run, "after %d completions", polled);
		expect_empty(run, qp->send_cq);
		post_sends(run, qp, IB_WR_RDMA_WRITE, polled, 1);
		settle(run);
		must(run, ib_poll_cq(qp->send_cq->ib, 0, NULL));
		expect(run, qp->send_cq, qp, polled, IB_WC_SUCCESS);
	}
}

const struct scenario arming_scenarios[] = {
	SCENARIO(drain_then_arm),
	SCENARIO(arm_then_poll),
	SCENARIO(arm_over_new_entries),
	SCENARIO(arm_over_announced_entries),
	SCENARIO(armed_through_an_overflow),
	SCENARIO(poll_empty_cq),
	{}
};
