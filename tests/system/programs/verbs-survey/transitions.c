// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Every pair of QP states, what a query shows in each state, and attributes out of range. */

#include "survey.h"

static const char *const state_names[] = { "reset", "init", "rtr", "rts", "sqd", "sqe", "err" };

/* No two fields are alike, so that a query shows a mix-up. */
static const struct ibv_qp_attr usual = {
	.path_mtu = IBV_MTU_1024,
	.qkey = 0x11223344,
	.rq_psn = 0x123456,
	.sq_psn = 0x654321,
	.dest_qp_num = 0xabcd,
	.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
	.ah_attr = {
		.grh = { .dgid.raw = { 0xfe, 0x80, [15] = 9 }, .flow_label = 0x54321,
			 .hop_limit = 17, .traffic_class = 0x28 },
		.dlid = 0x77, .sl = 1, .static_rate = IBV_RATE_2_5_GBPS, .is_global = 1,
		.port_num = 1,
	},
	.alt_ah_attr = { .dlid = 0x78, .sl = 9, .port_num = 1 },
	.max_rd_atomic = 3,
	.max_dest_rd_atomic = 2,
	.min_rnr_timer = 12,
	.port_num = 1,
	.timeout = 14,
	.retry_cnt = 6,
	.rnr_retry = 5,
	.alt_port_num = 1,
	.alt_timeout = 15,
};

static int move(struct ibv_qp *qp, struct ibv_qp_attr attr, enum ibv_qp_state state, int mask)
{
	if (state == qp->state + 1)
		mask |= required_mask(qp->qp_type, state);
	attr.qp_state = state;
	return ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask);
}

static void bring_to(struct ibv_qp *qp, enum ibv_qp_state state)
{
	if (qp->state > state)
		need(!move(qp, usual, IBV_QPS_RESET, 0));
	while (qp->state != state) {
		bool direct = state == IBV_QPS_ERR && qp->state != IBV_QPS_RESET;

		need(!move(qp, usual, direct ? state : qp->state + 1, 0));
	}
}

struct ibv_qp *create_qp(struct card *card, enum ibv_qp_type type, struct ibv_qp_cap *cap)
{
	struct ibv_qp_init_attr init = {
		.send_cq = card->cq, .recv_cq = card->cq, .cap = *cap, .qp_type = type,
	};
	struct ibv_qp *qp = ibv_create_qp(card->pd, &init);

	*cap = init.cap;
	return qp;
}

struct ibv_qp *qp_in_state(struct card *card, enum ibv_qp_type type, enum ibv_qp_state state)
{
	struct ibv_qp *qp = create_qp(card, type, &(struct ibv_qp_cap){ 8, 8, 1, 1, 0 });

	need(qp);
	bring_to(qp, state);
	return qp;
}

/* A field counts only once a transition has set it. */
static void print_attributes(struct ibv_qp *qp, const char *service, const char *when, int set)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

#define SHOW(mask, field)								\
	do {										\
		if (set & (mask))							\
			printf("query.%s.%s." #field ": %#x\n", service, when, attr.field); \
	} while (0)

	need(!ibv_query_qp(qp, &attr, set, &init));
	printf("query.%s.%s.sq_sig_all: %d\n", service, when, init.sq_sig_all);
	SHOW(IBV_QP_STATE, qp_state);
	SHOW(IBV_QP_STATE, cur_qp_state);
	SHOW(IBV_QP_STATE, sq_draining);
	SHOW(IBV_QP_PORT, port_num);
	SHOW(IBV_QP_PKEY_INDEX, pkey_index);
	SHOW(IBV_QP_QKEY, qkey);
	SHOW(IBV_QP_ACCESS_FLAGS, qp_access_flags);
	SHOW(IBV_QP_PORT, path_mtu);
	SHOW(IBV_QP_DEST_QPN, dest_qp_num);
	SHOW(IBV_QP_RQ_PSN, rq_psn);
	SHOW(IBV_QP_SQ_PSN, sq_psn);
	SHOW(IBV_QP_AV, path_mig_state);
	SHOW(IBV_QP_AV, ah_attr.dlid);
	SHOW(IBV_QP_AV, ah_attr.sl);
	SHOW(IBV_QP_AV, ah_attr.static_rate);
	SHOW(IBV_QP_AV, ah_attr.port_num);
	SHOW(IBV_QP_AV, ah_attr.is_global);
	SHOW(IBV_QP_AV, ah_attr.grh.dgid.raw[15]);
	SHOW(IBV_QP_AV, ah_attr.grh.flow_label);
	SHOW(IBV_QP_AV, ah_attr.grh.hop_limit);
	SHOW(IBV_QP_AV, ah_attr.grh.traffic_class);
	SHOW(IBV_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic);
	SHOW(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic);
	SHOW(IBV_QP_MIN_RNR_TIMER, min_rnr_timer);
	SHOW(IBV_QP_TIMEOUT, timeout);
	SHOW(IBV_QP_RETRY_CNT, retry_cnt);
	SHOW(IBV_QP_RNR_RETRY, rnr_retry);
	SHOW(IBV_QP_ALT_PATH, alt_ah_attr.dlid);
	SHOW(IBV_QP_ALT_PATH, alt_ah_attr.sl);
	SHOW(IBV_QP_ALT_PATH, alt_port_num);
	SHOW(IBV_QP_ALT_PATH, alt_timeout);
#undef SHOW
}

static void survey_service(struct card *card, const struct service *service)
{
	struct ibv_qp *qp = qp_in_state(card, service->type, IBV_QPS_RESET);
	int set = IBV_QP_STATE;

	for (enum ibv_qp_state from = IBV_QPS_RESET; from <= IBV_QPS_ERR; from++) {
		/* Only a failed send leads there. */
		if (from == IBV_QPS_SQE)
			continue;
		set = from == IBV_QPS_ERR ? IBV_QP_STATE : set | required_mask(service->type, from);
		bring_to(qp, from);
		print_attributes(qp, service->name, state_names[from], set);
		if (from == IBV_QPS_RTS && service->type != IBV_QPT_UD) {
			need(!move(qp, usual, from, IBV_QP_ALT_PATH));
			print_attributes(qp, service->name, "alternate", set | IBV_QP_ALT_PATH);
		}
		for (enum ibv_qp_state to = IBV_QPS_RESET; to <= IBV_QPS_ERR; to++) {
			bring_to(qp, from);
			report(move(qp, usual, to, 0), "transition.%s.%s.%s", service->name,
			       state_names[from], state_names[to]);
		}
		bring_to(qp, IBV_QPS_RESET);
	}
	need(!ibv_destroy_qp(qp));
}

static void survey_attributes(struct card *card)
{
	struct ibv_qp *qp = qp_in_state(card, IBV_QPT_RC, IBV_QPS_RESET);

#define TRY(name, from, to, mask, field, value)						\
	do {										\
		struct ibv_qp_attr attr = usual;					\
											\
		attr.field = (value);							\
		bring_to(qp, IBV_QPS_RESET);						\
		bring_to(qp, IBV_QPS_##from);						\
		report(move(qp, attr, IBV_QPS_##to, mask), "modify." name);		\
	} while (0)

	TRY("port-0", RESET, INIT, 0, port_num, 0);
	TRY("port-3", RESET, INIT, 0, port_num, 3);
	TRY("pkey-index", RESET, INIT, 0, pkey_index, card->limits.max_pkeys);
	TRY("foreign-attribute", RESET, INIT, IBV_QP_QKEY, qkey, 1);
	TRY("mtu-0", INIT, RTR, 0, path_mtu, 0);
	TRY("mtu-4096", INIT, RTR, 0, path_mtu, IBV_MTU_4096);
	TRY("gid-index", INIT, RTR, 0, ah_attr.grh.sgid_index, 32);
	TRY("path-port", INIT, RTR, 0, ah_attr.port_num, 3);
	TRY("alternate-port", INIT, RTR, IBV_QP_ALT_PATH, alt_port_num, 3);
	TRY("alternate-pkey-index", INIT, RTR, IBV_QP_ALT_PATH, alt_pkey_index,
	    card->limits.max_pkeys);
	TRY("responder-depth", INIT, RTR, 0, max_dest_rd_atomic, card->limits.max_qp_rd_atom + 1);
	TRY("requester-depth", RTR, RTS, 0, max_rd_atomic, card->limits.max_qp_init_rd_atom + 1);
	TRY("range.min-rnr-timer", INIT, RTR, 0, min_rnr_timer, 32);
	TRY("range.timeout", RTR, RTS, 0, timeout, 32);
	TRY("range.retry-count", RTR, RTS, 0, retry_cnt, 8);
	TRY("range.rnr-retry", RTR, RTS, 0, rnr_retry, 8);
	TRY("capacities", RTS, RTS, IBV_QP_CAP, cap.max_send_wr, 16);
	TRY("rate-limit", RTS, RTS, IBV_QP_RATE_LIMIT, rate_limit, 1000);
	TRY("true-current-state", RTS, RTS, IBV_QP_CUR_STATE, cur_qp_state, IBV_QPS_RTS);
	TRY("false-current-state", INIT, RTS, IBV_QP_CUR_STATE, cur_qp_state, IBV_QPS_RTS);
	TRY("rearm-without-path", RTS, RTS, IBV_QP_PATH_MIG_STATE, path_mig_state, IBV_MIG_REARM);
#undef TRY
	need(!ibv_destroy_qp(qp));
}

void survey_transitions(struct card *card)
{
	for (size_t i = 0; i < COUNT(services); i++)
		survey_service(card, &services[i]);
	survey_attributes(card);
}
