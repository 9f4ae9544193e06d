// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting and polling. Each message goes over loopback and is checked on arrival. */

#include <linux/delay.h>

#include "bench.h"

/* What one step sends, and to where */
struct shape {
	const char *name;
	enum { RC, SHARED, UD, MIXED } queue;
	enum ib_wr_opcode opcode;
	int entries;
	int count;
	bool sends_polled;		/* in the measured poll; else receives */
};

static const struct shape shapes[] = {
	{ "rc-1", RC, IB_WR_SEND, 1, 1 },
	{ "rc-16", RC, IB_WR_SEND, 1, LIST },
	{ "write-1", RC, IB_WR_RDMA_WRITE_WITH_IMM, 1, 1, true },
	{ "write-16", RC, IB_WR_RDMA_WRITE_WITH_IMM, 1, LIST, true },
	{ "gather-1", RC, IB_WR_SEND, ENTRIES, 1 },
	{ "gather-16", RC, IB_WR_SEND, ENTRIES, LIST },
	{ "ud-1", UD, IB_WR_SEND, 1, 1 },
	{ "ud-16", UD, IB_WR_SEND, 1, LIST },
	{ "srq-1", SHARED, IB_WR_SEND, 1, 1 },
	{ "srq-16", SHARED, IB_WR_SEND, 1, LIST },
	{ "mixed-16", MIXED, IB_WR_SEND, 1, LIST },
};

static void fill_lists(struct bench *bench, const struct shape *shape, int count)
{
	for (int i = 0; i < count; i++) {
		bool last = i == count - 1;

		bench->recvs[i] = (struct ib_recv_wr){
			.next = last ? NULL : &bench->recvs[i + 1],
			.wr_id = i,
			.sg_list = &bench->scatter,
			.num_sge = 1,
		};
		bench->sends[i].wr = (struct ib_send_wr){
			.next = last ? NULL : &bench->sends[i + 1].wr,
			.wr_id = i,
			.sg_list = bench->gather,
			.num_sge = shape->entries,
			.opcode = shape->opcode,
			.send_flags = IB_SEND_SIGNALED,
		};
		if (shape->queue == UD) {
			bench->sends[i].ud.ah = bench->ah;
			bench->sends[i].ud.remote_qpn = bench->ud->qp_num;
			bench->sends[i].ud.remote_qkey = QKEY;
		} else {
			bench->sends[i].rdma.remote_addr = bench->scatter.addr;
			bench->sends[i].rdma.rkey = bench->pd->unsafe_global_rkey;
		}
	}
}

static void post_both(struct bench *bench, struct ib_qp *qp)
{
	const struct ib_send_wr *bad_send;
	const struct ib_recv_wr *bad_recv;
	int err;

	if (qp->srq)
		err = measure(&bench->post_recv,
			      ib_post_srq_recv(qp->srq, bench->recvs, &bad_recv));
	else
		err = measure(&bench->post_recv,
			      ib_post_recv(qp, bench->recvs, &bad_recv));
	expect(bench, !err, "receives are accepted");

	err = measure(&bench->post_send,
		      ib_post_send(qp, &bench->sends[0].wr, &bad_send));
	expect(bench, !err, "sends are accepted");
}

/* Takes one entry at a time, so that the doorbells do not depend on timing. */
static void await(struct bench *bench, struct ib_cq *cq, int count)
{
	unsigned long deadline = jiffies + PATIENCE;
	int polled = 0;

	while (polled < count && time_before(jiffies, deadline)) {
		if (ib_poll_cq(cq, 1, &bench->wcs[polled]) == 1)
			polled++;
		else
			usleep_range(200, 400);
	}
	expect(bench, polled == count, "all requests complete");
}

/* A firmware command ends only after the packets in flight have arrived. */
static void settle(struct bench *bench)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	expect(bench, !ib_query_qp(bench->ud, &attr, IB_QP_STATE, &init),
	       "firmware answers");
}

static void check(struct bench *bench, const struct shape *shape, bool sends)
{
	u32 bytes = shape->entries * BYTES +
		    (shape->queue == UD ? sizeof(struct ib_grh) : 0);

	for (int i = 0; i < shape->count; i++)
		expect(bench, bench->wcs[i].status == IB_WC_SUCCESS &&
		       (sends || bench->wcs[i].byte_len == bytes) &&
		       bench->wcs[i].wr_id == (shape->queue == MIXED ? 0 : i),
		       "each message arrives whole and in order");
}

static void run_round(struct bench *bench, const struct shape *shape, int round)
{
	struct ib_cq *awaited = bench->send_cq, *measured = bench->recv_cq;
	int polled;

	if (shape->sends_polled)
		swap(awaited, measured);

	fill_lists(bench, shape, shape->queue == MIXED ? 1 : shape->count);
	if (shape->queue == MIXED)
		for (int i = 0; i < shape->count; i++)
			post_both(bench, bench->rc[(round * LIST + i) % QPS]);
	else
		post_both(bench, shape->queue == UD ? bench->ud :
			  shape->queue == SHARED ? bench->shared : bench->rc[0]);

	await(bench, awaited, shape->count);
	check(bench, shape, !shape->sends_polled);
	settle(bench);

	polled = measure(&bench->poll, ib_poll_cq(measured, shape->count, bench->wcs));
	expect(bench, polled == shape->count, "one poll finds all completions");
	check(bench, shape, shape->sends_polled);
}

/* Without a command, whose own doorbells would be counted too */
void send_one(struct bench *bench)
{
	fill_lists(bench, shapes, 1);
	post_both(bench, bench->rc[0]);
	await(bench, bench->send_cq, 1);
	await(bench, bench->recv_cq, 1);
	check(bench, shapes, false);
}

/* What ib_core and IPoIB do for a message in each direction */
void run_cycles(struct bench *bench)
{
	const int checked = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct ib_cq *cq = bench->recv_cq;
	struct cost cycle = {};

	bench->post_send = (struct cost){};
	bench->post_recv = (struct cost){};
	for (int round = 0; round < ROUNDS && !bench->failed; round++) {
		int found;

		fill_lists(bench, shapes, 1);
		post_both(bench, bench->rc[0]);
		settle(bench);
		found = measure(&cycle, ib_poll_cq(bench->send_cq, 1, bench->wcs));
		check(bench, shapes, true);
		found += measure(&cycle, ib_poll_cq(cq, 1, bench->wcs));
		check(bench, shapes, false);
		expect(bench, found == 2, "both completions are there");

		found = measure(&cycle, ib_poll_cq(cq, 1, bench->wcs));
		found += measure(&cycle, ib_req_notify_cq(cq, checked));
		expect(bench, !found, "nothing is left");
	}
	cycle.instructions += bench->post_send.instructions + bench->post_recv.instructions;
	cycle.calls = ROUNDS;
	report(bench, "cycle", "whole", &cycle);
}

/* Returns false if no shape has that name. */
bool run_messages(struct bench *bench, const char *name)
{
	const struct shape *shape = shapes;

	while (!sysfs_streq(shape->name, name))
		if (++shape == shapes + ARRAY_SIZE(shapes))
			return false;

	bench->post_send = (struct cost){};
	bench->post_recv = (struct cost){};
	for (int round = 0; round < ROUNDS && !bench->failed; round++)
		run_round(bench, shape, round);

	report(bench, "post_send", shape->name, &bench->post_send);
	report(bench, "post_recv", shape->name, &bench->post_recv);
	report(bench, "poll_cq", shape->name, &bench->poll);
	return true;
}
