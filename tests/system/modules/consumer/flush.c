// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* After an error every outstanding request completes, once and in order. */

#include "verbs.h"

/* Posts @list as several, of at most @longest requests, and so with as many doorbells. */
static void post_in_pieces(struct run *run, struct qp *qp, struct send *list, u32 count,
			   u32 longest)
{
	for (u32 start = 0, end; start < count; start = end) {
		end = start + 1 + random_below(run, longest);
		end = min(end, count);
		list[end - 1].wr.next = NULL;
		post(run, qp, &list[start]);
	}
}

static void fail_third_of_twenty(struct run *run, struct srq *srq, u32 longest)
{
	unsigned long mark = mark_holdings(run);
	struct qp *qp = make_qp(run, .srq = srq, .depth = 24), *peer = make_qp(run);
	struct send *list;

	step(run, "lists of up to %u%s", longest, srq ? ", SRQ" : "");
	connect_qps(run, qp, peer);
	post_sends(run, qp, IB_WR_RDMA_WRITE, 0, 20);
	expect_many(run, qp->send_cq, qp, 0, 20, IB_WC_SUCCESS);

	list = build_sends(run, qp, IB_WR_SEND, 0, 20);
	list[2].entry.lkey = BAD_KEY;
	for (int i = 2; i < 20; i += 2)
		list[i].wr.send_flags = 0;
	post_receives(run, peer, 0, 4);
	pause_sends(run, qp);
	post_in_pieces(run, qp, list, 20, longest);
	move_qp(run, qp, IB_QPS_RTS);

	expect_many(run, qp->send_cq, qp, 0, 2, IB_WC_SUCCESS);
	expect(run, qp->send_cq, qp, 2, IB_WC_LOC_PROT_ERR);
	expect_many(run, qp->send_cq, qp, 3, 17, IB_WC_WR_FLUSH_ERR);
	expect_empty(run, qp->send_cq);
	release_since(run, mark);
}

static void third_send_fails(struct run *run)
{
	struct srq *srq = make_srq(run, 4, 1);

	fail_third_of_twenty(run, srq, U16_MAX);
	fail_third_of_twenty(run, srq, 1);
	fail_third_of_twenty(run, srq, 5);
	fail_third_of_twenty(run, NULL, 5);
}

static void flush_full_rings(struct run *run)
{
	for_each_service(type) {
		struct qp *qp = make_loop(run, .type = type, .depth = 12);
		u32 sends = qp->cap.max_send_wr, receives = qp->cap.max_recv_wr;

		step(run, "%s", service_name(type));
		exchange(run, qp, 1 + random_below(run, 11));
		pause_sends(run, qp);
		post_in_pieces(run, qp, build_sends(run, qp, IB_WR_SEND, 0, sends), sends, 4);
		post_receives(run, qp, 0, 5);
		post_receives(run, qp, 5, receives - 5);
		move_qp(run, qp, IB_QPS_ERR);

		/* The slots that are free again are reused while the rest of the chain waits. */
		expect_many(run, qp->send_cq, qp, 0, 3, IB_WC_WR_FLUSH_ERR);
		post_sends(run, qp, IB_WR_SEND, sends, 3);
		expect_many(run, qp->send_cq, qp, 3, sends, IB_WC_WR_FLUSH_ERR);
		expect_many(run, qp->recv_cq, qp, 0, receives, IB_WC_WR_FLUSH_ERR);
		expect_empty(run, qp->send_cq);
		expect_empty(run, qp->recv_cq);

		step(run, "%s, after a reset", service_name(type));
		move_qp(run, qp, IB_QPS_RESET);
		exchange(run, connect_qps(run, qp, NULL), 12);
	}
}

static void flush_late_receives(struct run *run)
{
	struct qp *qp = make_loop(run, .depth = 4);

	post_receives(run, qp, 0, 4);
	move_qp(run, qp, IB_QPS_ERR);
	for (u64 id = 0; id < 6; id += 2) {
		expect_many(run, qp->recv_cq, qp, id, 2, IB_WC_WR_FLUSH_ERR);
		post_receives(run, qp, id + 4, 2);
	}
	expect_many(run, qp->recv_cq, qp, 6, 4, IB_WC_WR_FLUSH_ERR);
	expect_empty(run, qp->recv_cq);
}

/* Some firmware reports this one below the ring. */
static void last_receive_fails(struct run *run)
{
	struct qp *qp = make_qp(run, .depth = 4), *peer = make_qp(run);
	struct receive *list = build_receives(run, 0, 3);

	connect_qps(run, qp, peer);
	post_receives(run, qp, 0, 3);
	post_sends(run, peer, IB_WR_SEND, 0, 3);
	expect_many(run, qp->recv_cq, qp, 0, 3, IB_WC_SUCCESS);

	list[0].entry.length = MESSAGE_SIZE - 1;
	must(run, try_receives(qp, list, NULL));
	post_sends(run, peer, IB_WR_SEND, 3, 1);
	expect(run, qp->recv_cq, qp, 0, IB_WC_LOC_LEN_ERR);
	expect_many(run, qp->recv_cq, qp, 1, 2, IB_WC_WR_FLUSH_ERR);
	expect_many(run, peer->send_cq, peer, 0, 3, IB_WC_SUCCESS);
	expect(run, peer->send_cq, peer, 3, IB_WC_REM_INV_REQ_ERR);
	expect_empty(run, qp->recv_cq);
}

static void recover_from_send_error(struct run *run, struct qp *qp, struct qp *peer, int mask)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS, .cur_qp_state = IB_QPS_SQE };
	struct send *list = build_sends(run, qp, IB_WR_SEND, 0, 4);

	step(run, "%s, mask %#x", service_name(qp->ib->qp_type), mask);
	post_receives(run, peer, 0, 2);
	post_receives(run, qp, 0, 1);
	list[1].entry.lkey = BAD_KEY;
	post(run, qp, list);
	expect(run, qp->send_cq, qp, 0, IB_WC_SUCCESS);
	expect(run, qp->send_cq, qp, 1, IB_WC_LOC_PROT_ERR);
	post_sends(run, qp, IB_WR_SEND, 4, 1);
	expect_many(run, qp->send_cq, qp, 2, 3, IB_WC_WR_FLUSH_ERR);

	/* Receiving goes on in SQE. */
	post_sends(run, peer, IB_WR_SEND, 0, 1);
	expect(run, peer->send_cq, peer, 0, IB_WC_SUCCESS);
	expect(run, qp->recv_cq, qp, 0, IB_WC_SUCCESS);

	/* A consumer either tells the driver the state, as ib_mad does, or asks, as IPoIB does. */
	if (!(mask & IB_QP_CUR_STATE))
		require_equal(run, qp_state(run, qp), IB_QPS_SQE);
	must(run, ib_modify_qp(qp->ib, &attr, mask));
	require_equal(run, qp_state(run, qp), IB_QPS_RTS);
	post_sends(run, qp, IB_WR_SEND, 5, 1);
	expect(run, qp->send_cq, qp, 5, IB_WC_SUCCESS);
	expect_many(run, peer->recv_cq, peer, 0, 2, IB_WC_SUCCESS);
}

static void send_error_to_rts(struct run *run)
{
	for (enum ib_qp_type type = IB_QPT_UC; type <= IB_QPT_UD; type++) {
		struct qp *qp = make_qp(run, .type = type, .depth = 8);
		struct qp *peer = make_qp(run, .type = type);

		connect_qps(run, qp, peer);
		recover_from_send_error(run, qp, peer, IB_QP_STATE | IB_QP_CUR_STATE);
		recover_from_send_error(run, qp, peer, IB_QP_STATE);
	}
}

const struct scenario flush_scenarios[] = {
	SCENARIO(third_send_fails),
	SCENARIO(flush_full_rings),
	SCENARIO(flush_late_receives),
	SCENARIO(last_receive_fails),
	SCENARIO(send_error_to_rts),
	{}
};
