// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Building and posting work requests, and checking their completions. */

#include "verbs.h"

#define POLL_BATCH	5
#define UNTOUCHED	0xa5

struct ib_sge entry_at(struct run *run, const void *start, u32 size)
{
	return (struct ib_sge){
		.addr = run->memory_address + (start - (void *)run->memory),
		.length = size,
		.lkey = run->pd->local_dma_lkey,
	};
}

/* A signalled request for a short message. Its immediate data, if any, is its id. */
void build_send(struct run *run, struct qp *qp, struct send *send, enum ib_wr_opcode opcode,
		u64 id)
{
	u64 target = entry_at(run, run->memory->target, 0).addr;

	memset(send, 0, sizeof(*send));
	send->entry = entry_at(run, run->memory->source, MESSAGE_SIZE);
	send->wr.wr_id = id;
	send->wr.opcode = opcode;
	send->wr.send_flags = IB_SEND_SIGNALED;
	send->wr.ex.imm_data = cpu_to_be32(id);
	send->wr.sg_list = &send->entry;
	send->wr.num_sge = 1;

	if (qp->ah) {
		send->ud.ah = qp->ah;
		send->ud.remote_qpn = qp->peer;
		send->ud.remote_qkey = QKEY;
	} else if (opcode == IB_WR_ATOMIC_CMP_AND_SWP || opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
		send->entry = entry_at(run, run->memory->landing, sizeof(u64));
		send->atomic.remote_addr = target;
		send->atomic.rkey = run->rkey;
	} else {
		if (opcode == IB_WR_RDMA_READ)
			send->entry = entry_at(run, run->memory->landing, MESSAGE_SIZE);
		send->rdma.remote_addr = target;
		send->rdma.rkey = run->rkey;
	}
}

struct send *build_sends(struct run *run, struct qp *qp, enum ib_wr_opcode opcode, u64 first,
			 u32 count)
{
	struct send *list = allocate(run, count * sizeof(*list));

	for (u32 i = 0; i < count; i++) {
		build_send(run, qp, &list[i], opcode, first + i);
		list[i].wr.next = i + 1 < count ? &list[i + 1].wr : NULL;
	}
	return list;
}

void build_receive(struct run *run, struct receive *receive, u64 id)
{
	receive->entry = entry_at(run, run->memory->landing, AREA_SIZE);
	receive->wr = (struct ib_recv_wr){ .wr_id = id, .sg_list = &receive->entry, .num_sge = 1 };
}

struct receive *build_receives(struct run *run, u64 first, u32 count)
{
	struct receive *list = allocate(run, count * sizeof(*list));

	for (u32 i = 0; i < count; i++) {
		build_receive(run, &list[i], first + i);
		list[i].wr.next = i + 1 < count ? &list[i + 1].wr : NULL;
	}
	return list;
}

/* Posts to the QP's SRQ if it has one. */
int try_receives(struct qp *qp, struct receive *list, const struct ib_recv_wr **bad)
{
	if (qp->ib->srq)
		return ib_post_srq_recv(qp->ib->srq, &list->wr, bad);
	return ib_post_recv(qp->ib, &list->wr, bad);
}

void post(struct run *run, struct qp *qp, struct send *list)
{
	must(run, ib_post_send(qp->ib, &list->wr, NULL));
}

void post_sends(struct run *run, struct qp *qp, enum ib_wr_opcode opcode, u64 first, u32 count)
{
	unsigned long mark = mark_holdings(run);

	if (count)
		post(run, qp, build_sends(run, qp, opcode, first, count));
	release_since(run, mark);
}

void post_receives(struct run *run, struct qp *qp, u64 first, u32 count)
{
	unsigned long mark = mark_holdings(run);

	if (count)
		must(run, try_receives(qp, build_receives(run, first, count), NULL));
	release_since(run, mark);
}

void check_completion(struct run *run, const struct ib_wc *wc, struct qp *qp, u64 id,
		      enum ib_wc_status status)
{
	require(run, wc->wr_id == id && wc->status == status,
		"request %llu completed with '%s', where %llu was due with '%s'", wc->wr_id,
		ib_wc_status_msg(wc->status), id, ib_wc_status_msg(status));
	require(run, wc->qp == qp->ib, "the completion of request %llu names the wrong QP", id);
}

struct ib_wc expect(struct run *run, struct cq *cq, struct qp *qp, u64 id,
		    enum ib_wc_status status)
{
	struct ib_wc wc;
	int polled;

	await(run, (polled = ib_poll_cq(cq->ib, 1, &wc)), "completion of request %llu", id);
	require_equal(run, polled, 1);
	check_completion(run, &wc, qp, id, status);
	return wc;
}

/* Polls in batches of varying size, so that a poll can end anywhere in a chain of flushes. */
void expect_many(struct run *run, struct cq *cq, struct qp *qp, u64 first, u32 count,
		 enum ib_wc_status status)
{
	struct ib_wc wc[POLL_BATCH];
	int polled;

	for (u32 done = 0; done < count; done += polled) {
		int wanted = 1 + random_below(run, min_t(u32, POLL_BATCH, count - done));

		await(run, (polled = ib_poll_cq(cq->ib, wanted, wc)), "completion of request %llu",
		      first + done);
		require(run, polled > 0 && polled <= wanted, "a poll for %d gave %d", wanted,
			polled);
		for (int i = 0; i < polled; i++)
			check_completion(run, &wc[i], qp, first + done + i, status);
	}
}

void expect_empty(struct run *run, struct cq *cq)
{
	struct ib_wc wc[2];

	settle(run);
	memset(wc, UNTOUCHED, sizeof(wc));
	require(run, !ib_poll_cq(cq->ib, ARRAY_SIZE(wc), wc),
		"request %llu completed with '%s', where nothing was due", wc->wr_id,
		ib_wc_status_msg(wc->status));
	require(run, !memchr_inv(wc, UNTOUCHED, sizeof(wc)), "an empty poll wrote to the ib_wc");
}

/* Checks what a receive holds, and wipes it for the next. */
void expect_payload(struct run *run, struct qp *qp, const struct ib_wc *wc, const void *payload,
		    u32 size)
{
	u32 offset = payload_offset(qp);

	require_equal(run, wc->opcode, IB_WC_RECV);
	require_equal(run, wc->byte_len, offset + size);
	require(run, !memcmp(run->memory->landing + offset, payload, size),
		"receive %llu holds the wrong bytes", wc->wr_id);
	memset(run->memory->landing, 0, offset + size);
}

/* Sends messages round an idle loop with two CQs: shows that it works, and moves its rings on. */
void exchange(struct run *run, struct qp *qp, u32 count)
{
	const u64 first = 7000;

	post_receives(run, qp, first, count);
	post_sends(run, qp, IB_WR_SEND, first, count);
	expect_many(run, qp->send_cq, qp, first, count, IB_WC_SUCCESS);
	expect_many(run, qp->recv_cq, qp, first, count, IB_WC_SUCCESS);
}

/*
 * Waits for a request of its own to raise an event. What the chip had to do
 * before is done by then, and events that shared the vector have been handled.
 * That shows the absence of a completion or an event without a time-out.
 */
void settle(struct run *run)
{
	struct cq *cq = run->marker->send_cq;
	int events = atomic_read(&cq->events);
	struct send send;

	build_send(run, run->marker, &send, IB_WR_RDMA_WRITE, 0);
	send.wr.num_sge = 0;
	must(run, ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP));
	post(run, run->marker, &send);
	await(run, atomic_read(&cq->events) != events, "event for the marker");
	expect(run, cq, run->marker, 0, IB_WC_SUCCESS);
}
