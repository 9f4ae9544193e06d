// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Requests, most of them bad, about everything but sizes and QP states. */

#include <sys/mman.h>
#include <unistd.h>

#include "survey.h"

#define MULTICAST_LID 0xc123

static void try_region(struct card *card, const char *name, void *start, size_t length, int access)
{
	struct ibv_mr *mr = ibv_reg_mr(card->pd, start, length, access);

	report(refusal(mr), "mr.%s", name);
	need(!mr || !ibv_dereg_mr(mr));
}

static void survey_regions(struct card *card)
{
	size_t page = getpagesize();
	void *read_only = mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	static char buffer[64];

	need(read_only != MAP_FAILED);
	try_region(card, "one-byte", buffer, 1, IBV_ACCESS_LOCAL_WRITE);
	try_region(card, "empty", buffer, 0, IBV_ACCESS_LOCAL_WRITE);
	try_region(card, "empty-at-0", NULL, 0, IBV_ACCESS_LOCAL_WRITE);
	try_region(card, "unmapped", NULL, page, 0);
	try_region(card, "wrapping", buffer, -page, 0);
	try_region(card, "read-only", read_only, page, 0);
	try_region(card, "read-only-for-writing", read_only, page, IBV_ACCESS_LOCAL_WRITE);
	try_region(card, "remote-write-alone", buffer, 1, IBV_ACCESS_REMOTE_WRITE);
	try_region(card, "window-binding", buffer, 1, IBV_ACCESS_MW_BIND);
	try_region(card, "zero-based", buffer, 1, IBV_ACCESS_ZERO_BASED);
	try_region(card, "on-demand", buffer, 1, IBV_ACCESS_ON_DEMAND);
	try_region(card, "relaxed-ordering", buffer, 1, IBV_ACCESS_RELAXED_ORDERING);
	try_region(card, "unknown-access", buffer, 1, 1 << 15);
	report(refusal(ibv_alloc_mw(card->pd, IBV_MW_TYPE_1)), "mw.alloc");
}

static void survey_ports(struct card *card)
{
	int absent = card->limits.phys_port_cnt + 1;
	struct ibv_port_attr port;
	union ibv_gid gid;
	__be16 pkey;

	report(ibv_query_port(card->context, 0, &port), "port.0");
	report(ibv_query_port(card->context, absent, &port), "port.absent");
	need(!ibv_query_port(card->context, 1, &port));
	report(ibv_query_gid(card->context, 1, port.gid_tbl_len - 1, &gid) ? errno : 0, "gid.last");
	report(ibv_query_gid(card->context, 1, port.gid_tbl_len, &gid) ? errno : 0, "gid.beyond");
	report(ibv_query_pkey(card->context, 1, port.pkey_tbl_len, &pkey) ? errno : 0,
	       "pkey.beyond");
}

static void survey_completion_queue(struct card *card)
{
	struct ibv_context *context = card->context;
	struct ibv_qp *qp = qp_in_state(card, IBV_QPT_RC, IBV_QPS_INIT);
	struct ibv_qp_attr failed = { .qp_state = IBV_QPS_ERR };
	struct ibv_recv_wr receive = {}, *bad;

	report(refusal(ibv_create_cq(context, 1, NULL, NULL, context->num_comp_vectors)),
	       "cq.absent-vector");
	report(ibv_destroy_cq(card->cq), "cq.destroy-in-use");
	report(ibv_dealloc_pd(card->pd), "pd.destroy-in-use");

	/* One at a time: in Tavor mode, a single entry could stand for a whole list. */
	need(!ibv_modify_qp(qp, &failed, IBV_QP_STATE));
	for (int i = 0; i < 6; i++) {
		need(!ibv_post_recv(qp, &receive, &bad));
		need(!ibv_modify_qp(qp, &failed, IBV_QP_STATE));
	}
	report(ibv_resize_cq(card->cq, 1), "cq.shrink-below-content");
	need(!ibv_destroy_qp(qp));
}

static void survey_shared_queue(struct card *card)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 15, .max_sge = 1 } };
	struct ibv_srq *srq = ibv_create_srq(card->pd, &init);
	struct ibv_srq_attr attr = { .max_wr = 31 };

	need(srq);
	report(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR), "srq.resize");
	for (attr.srq_limit = 15; attr.srq_limit <= 17; attr.srq_limit++)
		report(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), "srq.limit-%u-of-15",
		       attr.srq_limit);
	need(!ibv_destroy_srq(srq));
}

static void survey_multicast(struct card *card)
{
	union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 } }, unicast = { .raw = { 0xfe } };
	struct ibv_qp *rc = qp_in_state(card, IBV_QPT_RC, IBV_QPS_INIT);
	struct ibv_qp *ud = qp_in_state(card, IBV_QPT_UD, IBV_QPS_INIT);
	int members = 0, error;

	report(ibv_attach_mcast(rc, &group, MULTICAST_LID), "multicast.rc");
	report(ibv_attach_mcast(ud, &unicast, MULTICAST_LID), "multicast.unicast-gid");
	report(ibv_attach_mcast(ud, &group, 1), "multicast.unicast-lid");
	report(ibv_detach_mcast(ud, &group, MULTICAST_LID), "multicast.detach-stranger");
	report(ibv_attach_mcast(ud, &group, MULTICAST_LID), "multicast.attach");
	report(ibv_attach_mcast(ud, &group, MULTICAST_LID), "multicast.attach-again");
	report(ibv_destroy_qp(ud), "multicast.destroy-member");
	do {
		error = ibv_attach_mcast(qp_in_state(card, IBV_QPT_UD, IBV_QPS_INIT), &group,
					 MULTICAST_LID);
	} while (++members <= card->limits.max_mcast_qp_attach && !error);
	report(error, "multicast.after-%d-members", members);
}

static void survey_other_services(struct card *card)
{
	struct ibv_qp_cap cap = { 1, 1, 1, 1, 0 };

	report(refusal(create_qp(card, IBV_QPT_RAW_PACKET, &cap)), "qp.raw-packet");
	report(refusal(create_qp(card, IBV_QPT_XRC_SEND, &cap)), "qp.xrc");
	report(refusal(create_qp(card, IBV_QPT_DRIVER, &cap)), "qp.driver");
}

void survey_requests(struct card *card)
{
	survey_regions(card);
	survey_ports(card);
	survey_completion_queue(card);
	survey_shared_queue(card);
	survey_multicast(card);
	survey_other_services(card);
}
