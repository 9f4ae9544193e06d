// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* QPs, address handles and multicast groups. */

#include <rdma/rdma_cma.h>

#include "puppet.h"

static const struct field cap_fields[] = {
	FIELD(struct ibv_qp_cap, max_send_wr),
	FIELD(struct ibv_qp_cap, max_recv_wr),
	FIELD(struct ibv_qp_cap, max_send_sge),
	FIELD(struct ibv_qp_cap, max_recv_sge),
	FIELD(struct ibv_qp_cap, max_inline_data),
	{}
};

static const struct field qp_fields[] = {
	FIELD(struct ibv_qp_attr, qp_state),
	FIELD(struct ibv_qp_attr, cur_qp_state),
	FIELD(struct ibv_qp_attr, path_mtu),
	FIELD(struct ibv_qp_attr, path_mig_state),
	FIELD(struct ibv_qp_attr, qkey),
	FIELD(struct ibv_qp_attr, rq_psn),
	FIELD(struct ibv_qp_attr, sq_psn),
	FIELD(struct ibv_qp_attr, dest_qp_num),
	FIELD(struct ibv_qp_attr, qp_access_flags),
	FIELD(struct ibv_qp_attr, pkey_index),
	FIELD(struct ibv_qp_attr, alt_pkey_index),
	FIELD(struct ibv_qp_attr, en_sqd_async_notify),
	FIELD(struct ibv_qp_attr, sq_draining),
	FIELD(struct ibv_qp_attr, max_rd_atomic),
	FIELD(struct ibv_qp_attr, max_dest_rd_atomic),
	FIELD(struct ibv_qp_attr, min_rnr_timer),
	FIELD(struct ibv_qp_attr, port_num),
	FIELD(struct ibv_qp_attr, timeout),
	FIELD(struct ibv_qp_attr, retry_cnt),
	FIELD(struct ibv_qp_attr, rnr_retry),
	FIELD(struct ibv_qp_attr, alt_port_num),
	FIELD(struct ibv_qp_attr, alt_timeout),
	FIELD(struct ibv_qp_attr, ah_attr.dlid),
	FIELD(struct ibv_qp_attr, ah_attr.sl),
	FIELD(struct ibv_qp_attr, ah_attr.src_path_bits),
	FIELD(struct ibv_qp_attr, ah_attr.static_rate),
	FIELD(struct ibv_qp_attr, ah_attr.is_global),
	FIELD(struct ibv_qp_attr, ah_attr.port_num),
	FIELD(struct ibv_qp_attr, ah_attr.grh.dgid),
	FIELD(struct ibv_qp_attr, ah_attr.grh.flow_label),
	FIELD(struct ibv_qp_attr, ah_attr.grh.sgid_index),
	FIELD(struct ibv_qp_attr, ah_attr.grh.hop_limit),
	FIELD(struct ibv_qp_attr, ah_attr.grh.traffic_class),
	FIELD(struct ibv_qp_attr, alt_ah_attr.dlid),
	FIELD(struct ibv_qp_attr, alt_ah_attr.sl),
	FIELD(struct ibv_qp_attr, alt_ah_attr.src_path_bits),
	FIELD(struct ibv_qp_attr, alt_ah_attr.static_rate),
	FIELD(struct ibv_qp_attr, alt_ah_attr.is_global),
	FIELD(struct ibv_qp_attr, alt_ah_attr.port_num),
	FIELD(struct ibv_qp_attr, alt_ah_attr.grh.dgid),
	FIELD(struct ibv_qp_attr, alt_ah_attr.grh.flow_label),
	FIELD(struct ibv_qp_attr, alt_ah_attr.grh.sgid_index),
	FIELD(struct ibv_qp_attr, alt_ah_attr.grh.hop_limit),
	FIELD(struct ibv_qp_attr, alt_ah_attr.grh.traffic_class),
	{}
};

static int create_qp(void)
{
	struct ibv_qp_init_attr init = {
		.qp_context = arg_pointer("id"),
		.send_cq = arg_object("send_cq"),
		.recv_cq = arg_object("recv_cq"),
		.srq = arg_object("srq"),
		.qp_type = arg("qp_type"),
		.sq_sig_all = arg("sq_sig_all"),
	};
	struct rdma_cm_id *cm = arg_object("cm");
	struct ibv_pd *pd = arg_object("pd");
	bool extended = arg("extended");
	struct ibv_qp *qp;

	arg_fields(cap_fields, &init.cap);
	if (cm)
		qp = rdma_create_qp(cm, pd, &init) ? NULL : cm->qp;
	else if (extended)
		qp = create_extended_qp(pd, &init);
	else
		qp = ibv_create_qp(pd, &init);
	if (qp) {
		say("qp_num", qp->qp_num);
		say_fields(cap_fields, &init.cap);
	}
	return keep(qp);
}

static int modify_qp(void)
{
	struct ibv_qp_attr attr = {};

	arg_fields(qp_fields, &attr);
	return ibv_modify_qp(arg_object("qp"), &attr, arg("mask"));
}

static int query_qp(void)
{
	struct ibv_qp_init_attr init = {};
	struct ibv_qp_attr attr = {};
	int status = ibv_query_qp(arg_object("qp"), &attr, arg("mask"), &init);

	say_fields(qp_fields, &attr);
	say_fields(cap_fields, &init.cap);
	say("sq_sig_all", init.sq_sig_all);
	return status;
}

static int destroy_qp(void)
{
	return ibv_destroy_qp(arg_object("qp"));
}

static int create_ah(void)
{
	struct ibv_qp_attr attr = {};

	arg_fields(qp_fields, &attr);
	return keep(ibv_create_ah(arg_object("pd"), &attr.ah_attr));
}

static int destroy_ah(void)
{
	return ibv_destroy_ah(arg_object("ah"));
}

static int change_membership(int (*change)(struct ibv_qp *, const union ibv_gid *, uint16_t))
{
	union ibv_gid gid = {};

	arg_bytes("gid", &gid, sizeof(gid));
	return change(arg_object("qp"), &gid, arg("lid"));
}

static int attach_mcast(void)
{
	return change_membership(ibv_attach_mcast);
}

static int detach_mcast(void)
{
	return change_membership(ibv_detach_mcast);
}

const struct verb qp_verbs[] = {
	{ "create_qp", create_qp },
	{ "modify_qp", modify_qp },
	{ "query_qp", query_qp },
	{ "destroy_qp", destroy_qp },
	{ "create_ah", create_ah },
	{ "destroy_ah", destroy_ah },
	{ "attach_mcast", attach_mcast },
	{ "detach_mcast", detach_mcast },
	{}
};
