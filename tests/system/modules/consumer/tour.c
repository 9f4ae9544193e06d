// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A tour of the kernel's verbs for the comparison of two drivers. Each step
 * is marked in the model's transcript, and has ended before the next begins.
 */

#include <rdma/ib_cache.h>

#include "verbs.h"

#define TOUR_ENTRIES	3

static __printf(2, 3) void mark_step(struct run *run, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(run->step, sizeof(run->step), format, args);
	va_end(args);
	ask_model(run, "transcript mark kernel.%s", run->step);
}

static void tour_request(struct run *run, struct qp *qp, enum ib_wr_opcode opcode, int flags)
{
	bool consumes = opcode == IB_WR_SEND || opcode == IB_WR_SEND_WITH_IMM ||
			opcode == IB_WR_RDMA_WRITE_WITH_IMM;
	struct send send;

	mark_step(run, "%s.opcode-%d-flags-%d", service_name(qp->ib->qp_type), opcode, flags);
	if (consumes)
		post_receives(run, qp, 1, 1);
	build_send(run, qp, &send, opcode, 1);
	send.wr.send_flags |= flags;
	post(run, qp, &send);
	expect(run, qp->send_cq, qp, 1, IB_WC_SUCCESS);
	if (consumes)
		expect(run, qp->recv_cq, qp, 1, IB_WC_SUCCESS);
}

/* Lists of requests with several entries, of which only the last is signalled */
static void tour_lists(struct run *run, struct qp *qp)
{
	struct receive *receives = build_receives(run, 1, TOUR_ENTRIES);
	struct send *sends = build_sends(run, qp, IB_WR_SEND, 1, TOUR_ENTRIES);
	struct ib_sge gather[TOUR_ENTRIES], scatter[TOUR_ENTRIES];

	mark_step(run, "%s.lists", service_name(qp->ib->qp_type));
	for (int i = 0; i < TOUR_ENTRIES; i++) {
		gather[i] = entry_at(run, run->memory->source, 8 + i);
		scatter[i] = entry_at(run, run->memory->landing + 256 * i, 200 + i);
		sends[i].wr.sg_list = gather;
		sends[i].wr.num_sge = TOUR_ENTRIES - i;
		sends[i].wr.send_flags = i == TOUR_ENTRIES - 1 ? IB_SEND_SIGNALED : 0;
		receives[i].wr.sg_list = scatter;
		receives[i].wr.num_sge = TOUR_ENTRIES - i;
	}
	must(run, try_receives(qp, receives, NULL));
	post(run, qp, sends);
	expect(run, qp->send_cq, qp, TOUR_ENTRIES, IB_WC_SUCCESS);
	expect_many(run, qp->recv_cq, qp, 1, TOUR_ENTRIES, IB_WC_SUCCESS);
}

static void tour_arming(struct run *run, struct qp *qp, enum ib_cq_notify_flags flags)
{
	int events = atomic_read(&qp->recv_cq->events);

	mark_step(run, "%s.arm-%d", service_name(qp->ib->qp_type), flags);
	must(run, ib_req_notify_cq(qp->recv_cq->ib, flags));
	tour_request(run, qp, IB_WR_SEND, IB_SEND_SOLICITED);
	await(run, atomic_read(&qp->recv_cq->events) > events, "completion event");
}

static void tour_service(struct run *run, enum ib_qp_type type)
{
	const char *name = service_name(type);
	unsigned long mark = mark_holdings(run);
	struct qp *qp;

	mark_step(run, "%s.create", name);
	qp = make_loop(run, .type = type, .entries = TOUR_ENTRIES);
	tour_request(run, qp, IB_WR_SEND, 0);
	tour_request(run, qp, IB_WR_SEND_WITH_IMM, 0);
	if (type != IB_QPT_UD) {
		tour_request(run, qp, IB_WR_RDMA_WRITE, 0);
		tour_request(run, qp, IB_WR_RDMA_WRITE_WITH_IMM, IB_SEND_SOLICITED);
	}
	if (type == IB_QPT_RC) {
		tour_request(run, qp, IB_WR_RDMA_READ, 0);
		tour_request(run, qp, IB_WR_ATOMIC_CMP_AND_SWP, 0);
		tour_request(run, qp, IB_WR_ATOMIC_FETCH_AND_ADD, 0);
		tour_request(run, qp, IB_WR_SEND, IB_SEND_FENCE);
	}
	tour_lists(run, qp);
	tour_arming(run, qp, IB_CQ_NEXT_COMP);
	tour_arming(run, qp, IB_CQ_SOLICITED | IB_CQ_REPORT_MISSED_EVENTS);

	mark_step(run, "%s.flush", name);
	pause_sends(run, qp);
	post_receives(run, qp, 1, 2);
	post_sends(run, qp, IB_WR_SEND, 1, 2);
	ask_model(run, "objects");
	move_qp(run, qp, IB_QPS_ERR);
	expect_many(run, qp->send_cq, qp, 1, 2, IB_WC_WR_FLUSH_ERR);
	expect_many(run, qp->recv_cq, qp, 1, 2, IB_WC_WR_FLUSH_ERR);
	mark_step(run, "%s.destroy", name);
	release_since(run, mark);
}

static void tour_srq(struct run *run)
{
	unsigned long mark = mark_holdings(run);
	struct ib_srq_attr attr = { .srq_limit = 2 };
	struct srq *srq;
	struct qp *qp;

	mark_step(run, "srq.create");
	srq = make_srq(run, 15, TOUR_ENTRIES);
	qp = make_loop(run, .srq = srq, .entries = TOUR_ENTRIES);
	mark_step(run, "srq.limit");
	must(run, ib_modify_srq(srq->ib, &attr, IB_SRQ_LIMIT));
	must(run, ib_query_srq(srq->ib, &attr));
	post_receives(run, qp, 1, 2);
	post_sends(run, qp, IB_WR_SEND, 1, 2);
	expect_many(run, qp->send_cq, qp, 1, 2, IB_WC_SUCCESS);
	expect_many(run, qp->recv_cq, qp, 1, 2, IB_WC_SUCCESS);
	await(run, atomic_read(&srq->limit_events), "limit event");
	mark_step(run, "srq.destroy");
	release_since(run, mark);
}

static void tour_cqs(struct run *run)
{
	unsigned long mark = mark_holdings(run);
	struct cq *cq;

	mark_step(run, "cq.large");
	cq = make_cq(run, 4000);
	must(run, ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP));
	mark_step(run, "cq.resize");
	must(run, ib_resize_cq(cq->ib, 500));
	mark_step(run, "cq.destroy");
	release_since(run, mark);
}

static void tour_global_route(struct run *run)
{
	struct rdma_ah_attr address = address_of(run->lid);
	unsigned long mark = mark_holdings(run);
	union ib_gid gid;
	struct send send;
	struct qp *qp;

	mark_step(run, "grh");
	qp = make_loop(run, .type = IB_QPT_UD);
	must(run, rdma_query_gid(run->device, PORT, 0, &gid));
	rdma_ah_set_grh(&address, &gid, 0x54321, 0, 17, 0x28);
	rdma_ah_set_sl(&address, 3);
	rdma_ah_set_static_rate(&address, IB_RATE_2_5_GBPS);
	build_send(run, qp, &send, IB_WR_SEND, 1);
	send.ud.ah = make_ah(run, run->pd, &address, RDMA_CREATE_AH_SLEEPABLE);
	post(run, qp, &send);
	expect(run, qp->send_cq, qp, 1, IB_WC_SUCCESS);
	release_since(run, mark);
}

static void marked_tour(struct run *run)
{
	struct ib_port_modify set = { .set_port_cap_mask = IB_PORT_DEVICE_MGMT_SUP };
	struct ib_port_modify clear = { .clr_port_cap_mask = IB_PORT_DEVICE_MGMT_SUP };

	for_each_service(type)
		tour_service(run, type);
	tour_srq(run);
	tour_cqs(run);
	tour_global_route(run);
	mark_step(run, "capabilities");
	must(run, ib_modify_port(run->device, PORT, 0, &set));
	must(run, ib_modify_port(run->device, PORT, IB_PORT_RESET_QKEY_CNTR, &clear));
	mark_step(run, "management");
	management_qps(run);
}

const struct scenario tour_scenarios[] = {
	SCENARIO(marked_tour),
	{}
};
