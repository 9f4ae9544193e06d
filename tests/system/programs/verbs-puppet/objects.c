// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Contexts and their events, PDs, regions, CQs and SRQs. */

#include "puppet.h"

static const struct field device_fields[] = {
	FIELD(struct ibv_device_attr, max_qp),
	FIELD(struct ibv_device_attr, max_qp_wr),
	FIELD(struct ibv_device_attr, max_sge),
	FIELD(struct ibv_device_attr, max_cq),
	FIELD(struct ibv_device_attr, max_cqe),
	FIELD(struct ibv_device_attr, max_mr),
	FIELD(struct ibv_device_attr, max_mcast_grp),
	FIELD(struct ibv_device_attr, max_qp_rd_atom),
	FIELD(struct ibv_device_attr, max_qp_init_rd_atom),
	FIELD(struct ibv_device_attr, max_mcast_qp_attach),
	FIELD(struct ibv_device_attr, max_srq),
	FIELD(struct ibv_device_attr, max_srq_wr),
	FIELD(struct ibv_device_attr, max_srq_sge),
	FIELD(struct ibv_device_attr, max_pkeys),
	FIELD(struct ibv_device_attr, phys_port_cnt),
	{}
};

static const struct field port_fields[] = {
	FIELD(struct ibv_port_attr, state),
	FIELD(struct ibv_port_attr, lid),
	FIELD(struct ibv_port_attr, sm_lid),
	FIELD(struct ibv_port_attr, active_width),
	FIELD(struct ibv_port_attr, active_speed),
	FIELD(struct ibv_port_attr, gid_tbl_len),
	{}
};

static const struct field mr_fields[] = {
	FIELD(struct ibv_mr, handle),
	FIELD(struct ibv_mr, lkey),
	FIELD(struct ibv_mr, rkey),
	{}
};

static const struct field srq_fields[] = {
	FIELD(struct ibv_srq_attr, max_wr),
	FIELD(struct ibv_srq_attr, max_sge),
	FIELD(struct ibv_srq_attr, srq_limit),
	{}
};

static int open_device(void)
{
	keep_as("id", NULL);
	return keep(open_named(card_entry("infiniband")));
}

static int query_device(void)
{
	struct ibv_context *context = arg_object("context");
	struct ibv_device_attr attr = {};
	int status = ibv_query_device(context, &attr);

	say_fields(device_fields, &attr);
	say("num_comp_vectors", context->num_comp_vectors);
	say("cmd_fd", context->cmd_fd);
	return status;
}

static int query_port(void)
{
	struct ibv_context *context = arg_object("context");
	struct ibv_port_attr attr = {};
	union ibv_gid gid = {};
	int port = arg("port");
	int status = ibv_query_port(context, port, &attr);

	if (ibv_query_gid(context, port, 0, &gid))
		status = errno;
	say_fields(port_fields, &attr);
	say_bytes("gid", &gid, sizeof(gid));
	return status;
}

/* The object's number, which it was given as its context; or a port's number; or 0. */
static uintptr_t subject_of(const struct ibv_async_event *event)
{
	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		return (uintptr_t)event->element.cq->cq_context;
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		return (uintptr_t)event->element.srq->srq_context;
	case IBV_EVENT_QP_FATAL ... IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		return (uintptr_t)event->element.qp->qp_context;
	default:
		return event->element.port_num;
	}
}

static int get_async_event(void)
{
	struct ibv_context *context = arg_object("context");
	struct ibv_async_event event;

	if (!becomes_readable(context->async_fd) || ibv_get_async_event(context, &event))
		return errno;
	say("type", event.event_type);
	say("subject", subject_of(&event));
	ibv_ack_async_event(&event);
	return 0;
}

static int alloc_pd(void)
{
	struct ibv_pd *pd = ibv_alloc_pd(arg_object("context"));

	if (pd) {
		say("handle", pd->handle);
		say("ours", served_by_our_provider(pd->context));
	}
	return keep(pd);
}

static int dealloc_pd(void)
{
	return ibv_dealloc_pd(arg_object("pd"));
}

static int reg_mr(void)
{
	struct ibv_mr *mr = ibv_reg_mr_iova2(arg_object("pd"), arg_pointer("address"),
					     arg("length"), arg("iova"), arg("access"));

	if (mr)
		say_fields(mr_fields, mr);
	return keep(mr);
}

static int rereg_mr(void)
{
	struct ibv_mr *mr = arg_object("mr");
	int failed = ibv_rereg_mr(mr, arg("changes"), arg_object("pd"), arg_pointer("address"),
				  arg("length"), arg("access"));
	int status = failed ? errno : 0;

	say_fields(mr_fields, mr);
	return status;
}

static int dereg_mr(void)
{
	return ibv_dereg_mr(arg_object("mr"));
}

static int create_comp_channel(void)
{
	return keep(ibv_create_comp_channel(arg_object("context")));
}

static int get_cq_event(void)
{
	struct ibv_comp_channel *channel = arg_object("channel");
	struct ibv_cq *cq;
	void *id;

	if (!becomes_readable(channel->fd) || ibv_get_cq_event(channel, &cq, &id))
		return errno;
	say("cq", (uintptr_t)id);
	ibv_ack_cq_events(cq, 1);
	return 0;
}

static int create_cq(void)
{
	struct ibv_cq *cq = arg("extended") ? create_extended_cq() :
			    ibv_create_cq(arg_object("context"), arg("cqe"), arg_pointer("id"),
					  arg_object("channel"), arg("vector"));

	if (cq) {
		say("handle", cq->handle);
		say("cqe", cq->cqe);
	}
	return keep(cq);
}

static int resize_cq(void)
{
	struct ibv_cq *cq = arg_object("cq");
	int status = ibv_resize_cq(cq, arg("cqe"));

	say("cqe", cq->cqe);
	return status;
}

static int req_notify_cq(void)
{
	return ibv_req_notify_cq(arg_object("cq"), arg("solicited_only"));
}

static int destroy_cq(void)
{
	struct ibv_cq *cq = arg_object("cq");
	int status = ibv_destroy_cq(cq);

	if (!status)
		forget_cq(cq);
	return status;
}

static int create_srq(void)
{
	struct ibv_srq_init_attr init = { .srq_context = arg_pointer("id") };
	struct ibv_srq *srq;

	arg_fields(srq_fields, &init.attr);
	srq = ibv_create_srq(arg_object("pd"), &init);
	if (srq)
		say_fields(srq_fields, &init.attr);
	return keep(srq);
}

static int modify_srq(void)
{
	struct ibv_srq_attr attr = {};

	arg_fields(srq_fields, &attr);
	return ibv_modify_srq(arg_object("srq"), &attr, arg("mask"));
}

static int query_srq(void)
{
	struct ibv_srq_attr attr = {};
	int status = ibv_query_srq(arg_object("srq"), &attr);

	say_fields(srq_fields, &attr);
	return status;
}

static int destroy_srq(void)
{
	return ibv_destroy_srq(arg_object("srq"));
}

const struct verb object_verbs[] = {
	{ "open_device", open_device },
	{ "query_device", query_device },
	{ "query_port", query_port },
	{ "get_async_event", get_async_event },
	{ "alloc_pd", alloc_pd },
	{ "dealloc_pd", dealloc_pd },
	{ "reg_mr", reg_mr },
	{ "rereg_mr", rereg_mr },
	{ "dereg_mr", dereg_mr },
	{ "create_comp_channel", create_comp_channel },
	{ "get_cq_event", get_cq_event },
	{ "create_cq", create_cq },
	{ "resize_cq", resize_cq },
	{ "req_notify_cq", req_notify_cq },
	{ "destroy_cq", destroy_cq },
	{ "create_srq", create_srq },
	{ "modify_srq", modify_srq },
	{ "query_srq", query_srq },
	{ "destroy_srq", destroy_srq },
	{}
};
