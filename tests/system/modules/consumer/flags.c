// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The solicited, signalled and fence flags, from the request to their effect. */

#include "verbs.h"

static const enum ib_wr_opcode soliciting_opcodes[] = {
	IB_WR_SEND, IB_WR_SEND_WITH_IMM, IB_WR_RDMA_WRITE_WITH_IMM,
};

static void send_with_flags(struct run *run, struct qp *qp, enum ib_wr_opcode opcode, int flags,
			    bool signal_all)
{
	int events = atomic_read(&qp->recv_cq->events);
	struct send send;

	step(run, "%s, opcode %d, flags %#x%s", service_name(qp->ib->qp_type), opcode, flags,
	     signal_all ? ", all signalled" : "");
	post_receives(run, qp, flags, 1);
	must(run, ib_req_notify_cq(qp->recv_cq->ib, IB_CQ_SOLICITED));
	build_send(run, qp, &send, opcode, flags);
	send.wr.send_flags = flags;
	post(run, qp, &send);

	expect(run, qp->recv_cq, qp, flags, IB_WC_SUCCESS);
	if (signal_all || flags & IB_SEND_SIGNALED)
		expect(run, qp->send_cq, qp, flags, IB_WC_SUCCESS);
	expect_empty(run, qp->send_cq);
	require_equal(run, atomic_read(&qp->recv_cq->events) - events,
		      !!(flags & IB_SEND_SOLICITED));
}

static void expect_error_to_wake(struct run *run, struct qp *qp)
{
	int events = atomic_read(&qp->recv_cq->events);

	step(run, "%s, a flushed receive", service_name(qp->ib->qp_type));
	post_receives(run, qp, 0, 1);
	must(run, ib_req_notify_cq(qp->recv_cq->ib, IB_CQ_SOLICITED));
	move_qp(run, qp, IB_QPS_ERR);
	await(run, atomic_read(&qp->recv_cq->events) != events, "event for an error");
	expect(run, qp->recv_cq, qp, 0, IB_WC_WR_FLUSH_ERR);
}

/* Returns the number of solicited messages. */
static int try_flags(struct run *run, enum ib_qp_type type, bool signal_all)
{
	/* A short ring, so that each slot is reused with other flags. */
	static const int choices[] = {
		IB_SEND_SOLICITED | IB_SEND_SIGNALED, 0, IB_SEND_SOLICITED, IB_SEND_SIGNALED,
		IB_SEND_SIGNALED,
	};
	struct qp *qp = make_loop(run, .type = type, .depth = 4, .signal_all = signal_all);
	int opcodes = type == IB_QPT_UD ? 2 : ARRAY_SIZE(soliciting_opcodes);
	int solicited = 0;

	for (int i = 0; i < opcodes; i++) {
		for (int j = 0; j < ARRAY_SIZE(choices); j++) {
			send_with_flags(run, qp, soliciting_opcodes[i], choices[j], signal_all);
			solicited += !!(choices[j] & IB_SEND_SOLICITED);
		}
	}
	expect_error_to_wake(run, qp);
	return solicited;
}

static void solicited_and_signalled(struct run *run)
{
	int solicited = 0;

	for_each_service(type) {
		solicited += try_flags(run, type, false);
		solicited += try_flags(run, type, true);
	}
	note(run, "solicited", solicited);
}

/* Sends on what a read has yet to fetch. The fence is in a link, or in the doorbell too. */
static void forward_read(struct run *run, struct qp *qp, bool one_list)
{
	struct memory *memory = run->memory;
	struct receive receive;
	struct send read, send;

	step(run, "in %s", one_list ? "one list" : "two lists");
	prandom_bytes_state(&run->random, memory->target, AREA_SIZE);
	build_receive(run, &receive, 0);
	build_send(run, qp, &read, IB_WR_RDMA_READ, 0);
	build_send(run, qp, &send, IB_WR_SEND, 1);
	read.entry = entry_at(run, memory->source, AREA_SIZE);
	read.wr.next = one_list ? &send.wr : NULL;
	send.entry = read.entry;
	send.wr.send_flags |= IB_SEND_FENCE;

	must(run, try_receives(qp, &receive, NULL));
	pause_sends(run, qp);
	post(run, qp, &read);
	if (!one_list)
		post(run, qp, &send);
	move_qp(run, qp, IB_QPS_RTS);

	expect_many(run, qp->send_cq, qp, 0, 2, IB_WC_SUCCESS);
	expect(run, qp->recv_cq, qp, 0, IB_WC_SUCCESS);
	require(run, !memcmp(memory->landing, memory->target, AREA_SIZE),
		"the send overtook the read");
}

static void fence(struct run *run)
{
	struct qp *qp = make_loop(run, .depth = 4);
	int fenced;

	for (fenced = 0; fenced < 4; fenced++) {
		forward_read(run, qp, fenced % 2);
		exchange(run, qp, 1);
	}
	note(run, "fenced", fenced);
}

const struct scenario flag_scenarios[] = {
	SCENARIO(solicited_and_signalled),
	SCENARIO(fence),
	{}
};
