// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Seeded random verbs, valid and invalid, checked against a shadow of what
 * they should do. No choice depends on timing, so a seed replays its verbs.
 */

#include "shadow.h"

static bool is_in_use(struct world *world, struct cq *cq, struct shadow_srq *srq)
{
	for (int i = 0; i < WORLD_QPS; i++) {
		struct qp *qp = world->qps[i].real;

		if (qp && (qp->send_cq == cq || qp->recv_cq == cq ||
			   (srq && world->qps[i].srq == srq)))
			return true;
	}
	return false;
}

static void change_cq(struct run *run, struct world *world, struct cq **cq)
{
	u32 size = SMALLEST_CQ + random_below(run, 300);

	if (!*cq || !is_in_use(world, *cq, NULL)) {
		release(run, *cq);
		*cq = make_cq(run, size);
	} else if (one_in(run, 2)) {
		must(run, ib_resize_cq((*cq)->ib, size));
	} else {
		must(run, ib_req_notify_cq((*cq)->ib,
					   one_in(run, 2) ? IB_CQ_SOLICITED : IB_CQ_NEXT_COMP));
	}
}

static void change_srq(struct run *run, struct world *world, struct shadow_srq *srq)
{
	struct ib_srq_attr attr = {};

	if (is_in_use(world, NULL, srq)) {
		attr.srq_limit = random_below(run, srq->real->capacity + 1);
		must(run, ib_modify_srq(srq->real->ib, &attr, IB_SRQ_LIMIT));
		return;
	}
	release(run, srq->real);
	*srq = (struct shadow_srq){
		.entries = 1 + random_below(run, run->device->attrs.max_srq_sge),
	};
	srq->real = make_srq(run, 1 + random_below(run, DEEPEST - 1), srq->entries);
}

/* Sometimes with completions that nobody has polled, unless they would empty an SRQ. */
static void discard_qp(struct run *run, struct shadow_qp *qp)
{
	if (!qp->srq && one_in(run, 2))
		shadow_send(run, qp);
	release(run, qp->real);
	qp->real = NULL;
}

static void use_qp(struct run *run, struct world *world, struct shadow_qp *qp)
{
	u32 percent = random_below(run, 100);

	if (percent < 4) {
		discard_qp(run, qp);
		return;
	}
	if (percent < 34) {
		refuse_something(run, qp);
		world->refusals++;
	} else if (percent < (qp->state < IB_QPS_RTS ? 85 : 50)) {
		shadow_move(run, qp, random_next_state(run, qp->state));
	} else if (one_in(run, 2)) {
		shadow_send(run, qp);
	} else {
		shadow_receive(run, qp);
	}
	shadow_collect(run, world, qp);
}

static void random_verb(struct run *run, struct world *world, u32 number)
{
	struct shadow_qp *qp = &world->qps[random_below(run, WORLD_QPS)];

	step(run, "seed %u, verb %u, %s in state %d", run->options->seed, number,
	     qp->real ? service_name(qp->real->ib->qp_type) : "no QP", qp->state);
	if (one_in(run, 16))
		change_cq(run, world, &world->cqs[random_below(run, WORLD_CQS)]);
	else if (one_in(run, 16))
		change_srq(run, world, &world->srqs[random_below(run, WORLD_SRQS)]);
	else if (qp->real)
		use_qp(run, world, qp);
	else
		shadow_make_qp(run, world, qp);
}

static void random_verbs(struct run *run)
{
	struct world *world = allocate(run, sizeof(*world));
	u32 verbs;

	for (int i = 0; i < WORLD_CQS; i++)
		change_cq(run, world, &world->cqs[i]);
	for (verbs = 0; repeating(run, verbs); verbs++)
		random_verb(run, world, verbs);
	for (int i = 0; i < WORLD_CQS; i++)
		expect_empty(run, world->cqs[i]);

	note(run, "verbs", verbs);
	note(run, "refusals", world->refusals);
	note(run, "completions", world->completions);
}

const struct scenario random_scenarios[] = {
	SCENARIO(random_verbs),
	{}
};
