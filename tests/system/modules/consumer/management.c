// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Traffic on QP0 and QP1, which only ib_mad may own. */

#include <rdma/ib_pma.h>
#include <rdma/ib_smi.h>

#include "verbs.h"

#define ANSWER_TIMEOUT_MS	20000

struct query {
	struct ib_mad_agent *agent;
	struct ib_mad_send_buf *buffer;
	u32 port;
	u32 qp_number;
	bool trap;
	bool answered;
	bool ended;
	const char *trouble;
};

static void query_ended(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct query *query = agent->context;

	if (wc->send_buf != query->buffer)
		query->trouble = "the wrong send completed";
	else if (wc->status != IB_WC_SUCCESS)
		query->trouble = ib_wc_status_msg(wc->status);
	/* Publishes the other fields to send_query(). */
	smp_store_release(&query->ended, true);
}

static void query_answered(struct ib_mad_agent *agent, struct ib_mad_send_buf *buffer,
			   struct ib_mad_recv_wc *received)
{
	struct query *query = agent->context;
	const struct ib_wc *wc = received->wc;

	if (wc->qp != agent->qp || wc->qp->qp_num != query->qp_number ||
	    wc->qp->port != query->port)
		query->trouble = "the answer's completion names the wrong QP";
	else if (wc->src_qp != query->qp_number || wc->opcode != IB_WC_RECV ||
		 wc->byte_len != sizeof(struct ib_grh) + sizeof(struct ib_mad))
		query->trouble = "the answer's completion has a wrong field";
	else if (buffer != query->buffer)
		query->trouble = "the answer belongs to another request";
	query->answered = true;
	ib_free_recv_mad(received);
}

static int unregister_agent(void *object)
{
	struct query *query = object;

	/* Freeing the buffer first, as ib_mad wants, is safe only once the send has ended. */
	if (query->buffer) {
		ib_cancel_mad(query->buffer);
		wait_var_event_timeout(query, READ_ONCE(query->ended), HZ);
		ib_free_send_mad(query->buffer);
	}
	ib_unregister_mad_agent(query->agent);
	return 0;
}

/* On QP0, asks the neighbour who it is. On QP1, asks the port itself for its counters. */
static void build_query(struct query *query, u32 serial)
{
	struct ib_mad_hdr *header = query->buffer->mad;
	struct ib_pma_mad *pma = query->buffer->mad;
	struct ib_smp *smp = query->buffer->mad;

	header->base_version = IB_MGMT_BASE_VERSION;
	header->class_version = 1;
	header->method = IB_MGMT_METHOD_GET;
	header->tid = cpu_to_be64((u64)query->agent->hi_tid << 32 | serial);
	if (query->qp_number) {
		header->mgmt_class = IB_MGMT_CLASS_PERF_MGMT;
		header->attr_id = IB_PMA_PORT_COUNTERS;
		((struct ib_pma_portcounters *)pma->data)->port_select = query->port;
	} else {
		header->mgmt_class = IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
		header->attr_id = IB_SMP_ATTR_NODE_INFO;
		smp->hop_cnt = 1;
		smp->initial_path[1] = query->port;
		smp->dr_slid = IB_LID_PERMISSIVE;
		smp->dr_dlid = IB_LID_PERMISSIVE;
	}

	/* At the end of its route, and from LID 0 as firmware's own traps are */
	if (query->trap) {
		header->method = IB_MGMT_METHOD_TRAP;
		header->attr_id = IB_SMP_ATTR_NOTICE;
		smp->hop_cnt = 0;
		smp->hop_ptr = 1;
		smp->dr_slid = 0;
	}
}

static void send_query(struct run *run, struct query *query, struct ib_ah *ah, u32 serial,
		       bool active)
{
	struct ib_mad_send_buf *buffer;
	int error;

	step(run, "port %u, QP%u, query %u", query->port, query->qp_number, serial);
	buffer = must_make(run, ib_create_send_mad(query->agent, query->qp_number, 0, 0,
						   IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA, GFP_KERNEL,
						   IB_MGMT_BASE_VERSION));
	buffer->ah = ah;
	buffer->timeout_ms = active ? ANSWER_TIMEOUT_MS : 0;
	query->buffer = buffer;
	query->answered = false;
	query->ended = false;
	build_query(query, serial);

	error = ib_post_send_mad(buffer, NULL);
	/* Pairs with query_ended(). */
	await(run, error || smp_load_acquire(&query->ended), "end of the query");
	query->buffer = NULL;
	ib_free_send_mad(buffer);

	require_equal(run, error, 0);
	require(run, !query->trouble, "%s", query->trouble);
	require_equal(run, query->answered, active);
}

static void query_through(struct run *run, u32 port, const struct ib_port_attr *attr,
			  enum ib_qp_type type, bool trap)
{
	struct query *query = allocate(run, sizeof(*query));
	struct rdma_ah_attr address = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = port };
	bool active = attr->state == IB_PORT_ACTIVE;
	struct ib_ah *ah;

	query->port = port;
	query->trap = trap;
	query->qp_number = type == IB_QPT_GSI;
	query->agent = must_make(run, ib_register_mad_agent(run->device, port, type, NULL, 0,
							    query_ended, query_answered, query, 0));
	hold(run, query, unregister_agent);

	address.ib.dlid = query->qp_number && active ? attr->lid : be16_to_cpu(IB_LID_PERMISSIVE);
	ah = make_ah(run, query->agent->qp->pd, &address, RDMA_CREATE_AH_SLEEPABLE);
	for (u32 serial = 0; repeating(run, serial); serial++)
		send_query(run, query, ah, serial, active);
}

/* A port without a link can only send. */
static void management_qps(struct run *run)
{
	struct ib_port_attr attr;
	u32 port, active = 0;

	rdma_for_each_port(run->device, port) {
		must(run, ib_query_port(run->device, port, &attr));
		query_through(run, port, &attr, IB_QPT_SMI, false);
		query_through(run, port, &attr, IB_QPT_GSI, false);
		active += attr.state == IB_PORT_ACTIVE;
	}
	note(run, "active_ports", active);
}

static void directed_trap(struct run *run)
{
	query_through(run, PORT, &(struct ib_port_attr){}, IB_QPT_SMI, true);
}

const struct scenario management_scenarios[] = {
	SCENARIO(directed_trap),
	SCENARIO(management_qps),
	{}
};
