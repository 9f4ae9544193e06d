// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Resizing a CQ keeps its entries, and their order. */

#include "verbs.h"

#define RESIZE_DEPTH	64

static void resize(struct run *run, struct cq *cq, u32 size)
{
	must(run, ib_resize_cq(cq->ib, size));
	require_equal(run, cq->ib->cqe, roundup_pow_of_two(size + 1) - 1);
}

static void pass_through(struct run *run, struct qp *qp, u32 count)
{
	while (count) {
		u32 batch = min_t(u32, count, qp->send_cq->ib->cqe);

		post_sends(run, qp, IB_WR_RDMA_WRITE, 0, batch);
		expect_many(run, qp->send_cq, qp, 0, batch, IB_WC_SUCCESS);
		count -= batch;
	}
}

static void resize_at(struct run *run, u32 from, u32 to, u32 position, u32 unpolled)
{
	unsigned long mark = mark_holdings(run);
	struct cq *cq = make_cq(run, from);
	struct qp *qp = make_loop(run, .send_cq = cq, .recv_cq = cq, .depth = RESIZE_DEPTH);

	step(run, "from %u to %u, with %u unpolled from entry %u", from, to, unpolled, position);
	pass_through(run, qp, position);
	post_sends(run, qp, IB_WR_RDMA_WRITE, 0, unpolled);
	settle(run);
	resize(run, cq, to);

	/* Filling the new ring shows that chip and driver agree on both of its ends. */
	post_sends(run, qp, IB_WR_RDMA_WRITE, unpolled, to - unpolled);
	settle(run);
	expect_many(run, cq, qp, 0, to, IB_WC_SUCCESS);
	pass_through(run, qp, to);
	expect_empty(run, cq);
	release_since(run, mark);
}

static void resize_across_the_wrap(struct run *run)
{
	static const struct { u8 from, to, position, unpolled; } cases[] = {
		{ 7, 31, 0, 0 }, { 7, 31, 13, 0 }, { 7, 31, 1, 4 }, { 7, 31, 5, 3 },
		{ 7, 31, 5, 7 }, { 7, 31, 15, 2 }, { 7, 15, 30, 7 },
		{ 31, 7, 21, 0 }, { 31, 7, 6, 5 }, { 31, 7, 29, 7 }, { 31, 7, 63, 2 },
		{ 15, 1, 15, 1 }, { 15, 15, 14, 9 },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++)
		resize_at(run, cases[i].from, cases[i].to, cases[i].position, cases[i].unpolled);
}

static void shrink_below_content(struct run *run)
{
	struct qp *qp = make_loop(run, .depth = 15);
	struct cq *cq = qp->send_cq;
	int size = cq->ib->cqe;

	post_sends(run, qp, IB_WR_RDMA_WRITE, 0, 8);
	settle(run);
	note(run, "errno", -ib_resize_cq(cq->ib, 7));
	require_equal(run, cq->ib->cqe, size);
	expect_many(run, cq, qp, 0, 8, IB_WC_SUCCESS);
	pass_through(run, qp, 15);
}

/* With the model delaying completions, they land before, during and after the command. */
static void resize_under_traffic(struct run *run)
{
	struct cq *cq = make_cq(run, 15);
	struct qp *qp = make_loop(run, .send_cq = cq, .recv_cq = cq);
	u32 posted = 0, polled = 0;

	for (u32 round = 0; repeating(run, round); round++) {
		u32 count = 15 - (posted - polled), size = (16 << random_below(run, 4)) - 1;

		step(run, "round %u, from %d to %u", round, cq->ib->cqe, size);
		post_sends(run, qp, IB_WR_RDMA_WRITE, posted, count);
		posted += count;
		resize(run, cq, size);

		count = 1 + random_below(run, 15);
		expect_many(run, cq, qp, polled, count, IB_WC_SUCCESS);
		polled += count;
	}
	expect_many(run, cq, qp, polled, posted - polled, IB_WC_SUCCESS);
	expect_empty(run, cq);
}

const struct scenario resize_scenarios[] = {
	SCENARIO(resize_across_the_wrap),
	SCENARIO(shrink_below_content),
	SCENARIO(resize_under_traffic),
	{}
};
