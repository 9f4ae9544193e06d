// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What several QPs can share: receive queues and address handles. */

#include "verbs.h"

static struct ib_srq_attr query_srq(struct run *run, struct srq *srq)
{
	struct ib_srq_attr attr;

	must(run, ib_query_srq(srq->ib, &attr));
	return attr;
}

static void receive_from_srq(struct run *run, struct qp *qp)
{
	post_sends(run, qp, IB_WR_SEND, 0, 1);
	expect(run, qp->send_cq, qp, 0, IB_WC_SUCCESS);
	settle(run);
}

/* Polling three CQs in a random order shuffles the SRQ's list of free slots. */
static void srq_order(struct run *run)
{
	struct srq *srq = make_srq(run, 6, 1);
	struct qp *qps[3];
	u64 posted, taken = 0;

	for_each_service(type)
		qps[type - IB_QPT_RC] = make_loop(run, .type = type, .srq = srq);
	post_receives(run, qps[0], 0, srq->capacity);
	posted = srq->capacity;

	for (int round = 0; round < 12; round++, taken += ARRAY_SIZE(qps)) {
		u32 start = random_below(run, ARRAY_SIZE(qps));

		step(run, "round %d", round);
		for (int i = 0; i < ARRAY_SIZE(qps); i++)
			receive_from_srq(run, qps[i]);
		for (int i = ARRAY_SIZE(qps); i > 0; i--) {
			u32 n = (start + i) % ARRAY_SIZE(qps);
			struct ib_wc wc = expect(run, qps[n]->recv_cq, qps[n], taken + n,
						 IB_WC_SUCCESS);

			require_equal(run, wc.byte_len, payload_offset(qps[n]) + MESSAGE_SIZE);
			post_receives(run, qps[n], posted++, 1);
		}
	}
}

static void srq_limit(struct run *run)
{
	struct srq *srq = make_srq(run, 7, 2);
	struct qp *qp = make_loop(run, .srq = srq);
	struct ib_srq_attr attr = query_srq(run, srq);

	require_equal(run, attr.max_wr, srq->capacity);
	require(run, attr.max_sge >= 2, "the SRQ takes %u entries", attr.max_sge);

	for (int round = 0; round < 2; round++) {
		post_receives(run, qp, 0, 5);
		attr.srq_limit = 3;
		must(run, ib_modify_srq(srq->ib, &attr, IB_SRQ_LIMIT));
		for (int left = 4; left >= 0; left--) {
			step(run, "round %d, %d receives left", round, left);
			receive_from_srq(run, qp);
			if (left < 3)
				await(run, atomic_read(&srq->limit_events) > round, "limit event");
			require_equal(run, atomic_read(&srq->limit_events), round + (left < 3));
			require_equal(run, query_srq(run, srq).srq_limit, left < 3 ? 0 : 3);
		}
		expect_many(run, qp->recv_cq, qp, 0, 5, IB_WC_SUCCESS);
	}
}

static void srq_last_wqe(struct run *run)
{
	struct srq *srq = make_srq(run, 4, 1);
	struct qp *leaving = make_loop(run, .srq = srq), *staying = make_loop(run, .srq = srq);

	post_receives(run, leaving, 0, 2);
	receive_from_srq(run, leaving);
	move_qp(run, leaving, IB_QPS_ERR);
	await(run, atomic_read(&leaving->last_wqe_events), "last-WQE event");
	expect(run, leaving->recv_cq, leaving, 0, IB_WC_SUCCESS);
	expect_empty(run, leaving->recv_cq);

	receive_from_srq(run, staying);
	expect(run, staying->recv_cq, staying, 1, IB_WC_SUCCESS);
	require_equal(run, atomic_read(&leaving->last_wqe_events), 1);
	require_equal(run, atomic_read(&staying->last_wqe_events), 0);
}

static struct rdma_ah_attr random_address(struct run *run, bool global)
{
	struct rdma_ah_attr address = address_of(run->lid);
	union ib_gid gid;

	address.port_num = 1 + random_below(run, run->device->phys_port_cnt);
	address.sl = random_below(run, 16);
	address.ib.dlid = 1 + random_below(run, 0xbfff);
	address.ib.src_path_bits = random_below(run, 128);
	address.static_rate = IB_RATE_2_5_GBPS;
	prandom_bytes_state(&run->random, &gid, sizeof(gid));
	if (global)
		rdma_ah_set_grh(&address, &gid, random_below(run, BIT(20)), 0,
				random_below(run, 256), random_below(run, 256));
	return address;
}

static void expect_address(struct run *run, struct ib_ah *ah, const struct rdma_ah_attr *given)
{
	struct rdma_ah_attr found = {};

	must(run, rdma_query_ah(ah, &found));
	require_equal(run, found.type, given->type);
	require_equal(run, found.port_num, given->port_num);
	require_equal(run, found.sl, given->sl);
	require_equal(run, found.ib.dlid, given->ib.dlid);
	require_equal(run, found.ib.src_path_bits, given->ib.src_path_bits);
	require_equal(run, found.ah_flags, given->ah_flags);
	/* The rate of a port without a link is not defined. */
	if (given->port_num == PORT)
		require_equal(run, found.static_rate, given->static_rate);
	if (!given->ah_flags)
		return;
	require_equal(run, found.grh.sgid_index, given->grh.sgid_index);
	require_equal(run, found.grh.flow_label, given->grh.flow_label);
	require_equal(run, found.grh.hop_limit, given->grh.hop_limit);
	require_equal(run, found.grh.traffic_class, given->grh.traffic_class);
	require(run, !memcmp(&found.grh.dgid, &given->grh.dgid, sizeof(found.grh.dgid)),
		"the GID reads back wrong");
}

static void send_through_new_handle(struct run *run, struct qp *qp, u8 level)
{
	struct rdma_ah_attr address = address_of(run->lid);
	struct send send;
	struct ib_wc wc;

	address.sl = level;
	build_send(run, qp, &send, IB_WR_SEND, level);
	send.ud.ah = make_ah(run, run->pd, &address, 0);
	post_receives(run, qp, level, 1);
	post(run, qp, &send);
	expect(run, qp->send_cq, qp, level, IB_WC_SUCCESS);
	wc = expect(run, qp->recv_cq, qp, level, IB_WC_SUCCESS);
	require_equal(run, wc.sl, level);
}

/* Keeps every handle, so that enough rounds fill a table in card memory. */
static void address_handles(struct run *run)
{
	struct qp *qp = make_loop(run, .type = IB_QPT_UD);

	for (u32 round = 0; repeating(run, round); round++) {
		struct rdma_ah_attr address = random_address(run, round % 2);
		struct ib_ah *ah;

		step(run, "round %u", round);
		ah = make_ah(run, run->pd, &address, round % 3 ? 0 : RDMA_CREATE_AH_SLEEPABLE);
		send_through_new_handle(run, qp, round % 16);
		expect_address(run, ah, &address);
	}
}

const struct scenario sharing_scenarios[] = {
	SCENARIO(srq_order),
	SCENARIO(srq_limit),
	SCENARIO(srq_last_wqe),
	SCENARIO(address_handles),
	{}
};
