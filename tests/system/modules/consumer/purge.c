// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Entries of a CQ that must never reach its consumer: those of a dead QP, and forged ones. */

#include "verbs.h"

#define PAIRS		3
#define VICTIM_ID	500

/* Which of the victim's completions go to the CQ that it shares. */
enum sharing { SHARE_BOTH, SHARE_SENDS, SHARE_RECEIVES, SHARINGS };

struct neighbours {
	struct cq *cq;
	struct cq *other_cq;
	struct srq *srq;
	struct qp *survivor;
	struct qp *heir;	/* has the SRQ too */
};

static void interleave(struct run *run, struct neighbours *n, struct qp *victim)
{
	post_receives(run, victim, VICTIM_ID, PAIRS);
	for (int i = 0; i < PAIRS; i++) {
		post_sends(run, n->survivor, IB_WR_RDMA_WRITE, i, 1);
		settle(run);
		post_sends(run, victim, IB_WR_SEND, VICTIM_ID + i, 1);
		settle(run);
	}
}

/*
 * A poll may quietly drop the entries of a QP that it does not know. So before
 * any poll, this uses the room that they took in the SRQ and in the CQ.
 */
static void expect_room_to_be_free(struct run *run, struct neighbours *n)
{
	u32 capacity = n->cq->ib->cqe;

	exchange(run, n->heir, n->srq->capacity);
	post_sends(run, n->survivor, IB_WR_RDMA_WRITE, PAIRS, capacity - PAIRS);
	settle(run);
	expect_many(run, n->cq, n->survivor, 0, capacity, IB_WC_SUCCESS);

	post_sends(run, n->survivor, IB_WR_RDMA_WRITE, 0, capacity);
	expect_many(run, n->cq, n->survivor, 0, capacity, IB_WC_SUCCESS);
	expect_empty(run, n->cq);
	expect_empty(run, n->other_cq);
}

static void purge_at(struct run *run, u32 position, enum sharing sharing, bool destroy)
{
	unsigned long mark = mark_holdings(run);
	struct neighbours n;
	struct qp *victim;

	step(run, "from entry %u, sharing %d", position, sharing);
	n.cq = make_cq(run, 15);
	n.other_cq = make_cq(run, 15);
	n.srq = make_srq(run, PAIRS, 1);
	n.survivor = make_loop(run, .send_cq = n.cq, .recv_cq = n.cq);
	n.heir = make_loop(run, .srq = n.srq);
	victim = make_loop(run, .srq = n.srq,
			   .send_cq = sharing == SHARE_RECEIVES ? n.other_cq : n.cq,
			   .recv_cq = sharing == SHARE_SENDS ? n.other_cq : n.cq);

	post_sends(run, n.survivor, IB_WR_RDMA_WRITE, 0, position);
	expect_many(run, n.cq, n.survivor, 0, position, IB_WC_SUCCESS);
	interleave(run, &n, victim);
	if (destroy)
		release(run, victim);
	else
		move_qp(run, victim, IB_QPS_RESET);
	expect_room_to_be_free(run, &n);

	if (!destroy && sharing != SHARE_BOTH)
		exchange(run, connect_qps(run, victim, NULL), PAIRS);
	release_since(run, mark);
}

/* The ring has 16 entries, so from 11 on the victim's completions lie across its end. */
static void purge_everywhere(struct run *run, bool destroy)
{
	for (enum sharing sharing = 0; sharing < SHARINGS; sharing++) {
		purge_at(run, 11 + sharing, sharing, destroy);
		purge_at(run, 15 - sharing, sharing, destroy);
	}
	purge_at(run, 0, SHARE_BOTH, destroy);
}

static void purge_on_destroy(struct run *run)
{
	purge_everywhere(run, true);
}

static void purge_on_reset(struct run *run)
{
	purge_everywhere(run, false);
}

static void forge(struct run *run, struct cq *cq, u32 cq_number, u32 qp_number, u32 address,
		  const char *kind)
{
	step(run, "QP %#x, WQE %#x, %s", qp_number, address, kind);
	ask_model(run, "fault cqe cq=%u qp=%u wqe=%u %s", cq_number, qp_number, address, kind);
	expect_empty(run, cq);
}

static void forged_completions(struct run *run)
{
	static const char * const kinds[] = { "send=1", "send=0", "send=1 syndrome=5" };
	struct cq *cq = make_cq(run, 63);
	struct qp *own = make_loop(run, .send_cq = cq, .recv_cq = cq);
	struct qp *shared = make_loop(run, .send_cq = cq, .recv_cq = cq,
				      .srq = make_srq(run, 4, 1));
	u32 number;

	ask_model(run, "qp %u", own->ib->qp_num);
	number = model_answer(run, "send_cq");
	post_receives(run, own, 1, 1);
	post_receives(run, shared, 2, 1);

	forge(run, cq, number, UNUSED_NUMBER, 0, kinds[0]);
	forge(run, cq, number, own->ib->qp_num ^ BIT(23), 0, kinds[1]);
	forge(run, cq, number, run->marker->ib->qp_num, 0, kinds[1]);
	for (int i = 0; i < ARRAY_SIZE(kinds); i++)
		forge(run, cq, number, own->ib->qp_num, 0x7fffffc0, kinds[i]);
	/* Just past each receive ring, then below the send ring and below the SRQ. */
	forge(run, cq, number, own->ib->qp_num, 64 * own->cap.max_recv_wr, kinds[1]);
	forge(run, cq, number, shared->ib->qp_num, 64 * 8, kinds[1]);
	forge(run, cq, number, own->ib->qp_num, 0, kinds[0]);
	forge(run, cq, number, shared->ib->qp_num, 0xffffff00, "syndrome=5");

	step(run, "afterwards");
	for (u64 id = 1; id <= 2; id++) {
		struct qp *qp = id == 1 ? own : shared;

		post_sends(run, qp, IB_WR_SEND, id, 1);
		expect_many(run, cq, qp, id, 1, IB_WC_SUCCESS);
		expect_many(run, cq, qp, id, 1, IB_WC_SUCCESS);
	}
}

const struct scenario purge_scenarios[] = {
	SCENARIO(purge_on_destroy),
	SCENARIO(purge_on_reset),
	SCENARIO(forged_completions),
	{}
};
