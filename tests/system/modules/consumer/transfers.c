// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each kind of request moves the right bytes, and its completion tells the truth. */

#include "verbs.h"

#define ODD_SIZE	5003	/* several packets, and no multiple of a word */
#define IMMEDIATE	0x01020304

static struct ib_wc complete_send(struct run *run, struct qp *qp, struct send *send,
				  enum ib_wc_opcode opcode)
{
	struct ib_wc wc;

	post(run, qp, send);
	wc = expect(run, qp->send_cq, qp, send->wr.wr_id, IB_WC_SUCCESS);
	require_equal(run, wc.opcode, opcode);
	return wc;
}

static struct ib_wc deliver(struct run *run, struct qp *qp, struct send *send,
			    enum ib_wc_opcode opcode)
{
	post_receives(run, qp, 1, 1);
	complete_send(run, qp, send, opcode);
	return expect(run, qp->recv_cq, qp, 1, IB_WC_SUCCESS);
}

static void expect_written(struct run *run, const void *bytes, u32 size)
{
	u8 *target = run->memory->target;

	settle(run);
	require(run, !memcmp(target, bytes, size), "the write left the wrong bytes");
	require(run, !memchr_inv(target + size, 0, AREA_SIZE - size), "the write went too far");
	memset(target, 0, size);
}

static void rdma(struct run *run)
{
	struct memory *memory = run->memory;
	struct send send;
	struct ib_wc wc;
	struct qp *qp;

	for (enum ib_qp_type type = IB_QPT_UC; type >= IB_QPT_RC; type--) {
		step(run, "%s write", service_name(type));
		qp = make_loop(run, .type = type);
		build_send(run, qp, &send, IB_WR_RDMA_WRITE, 1);
		send.entry = entry_at(run, memory->source + 1, ODD_SIZE);
		complete_send(run, qp, &send, IB_WC_RDMA_WRITE);
		expect_written(run, memory->source + 1, ODD_SIZE);
	}

	step(run, "read");
	memcpy(memory->target, memory->source, AREA_SIZE);
	build_send(run, qp, &send, IB_WR_RDMA_READ, 2);
	send.entry = entry_at(run, memory->landing + 3, ODD_SIZE);
	wc = complete_send(run, qp, &send, IB_WC_RDMA_READ);
	require_equal(run, wc.byte_len, ODD_SIZE);
	require(run, !memcmp(memory->landing + 3, memory->source, ODD_SIZE), "wrong bytes read");

	step(run, "read with a bad key");
	send.rdma.rkey = BAD_KEY;
	connect_qps(run, (qp = make_qp(run)), make_qp(run));
	post(run, qp, &send);
	expect(run, qp->send_cq, qp, 2, IB_WC_REM_ACCESS_ERR);
}

static void expect_immediate(struct run *run, const struct ib_wc *wc)
{
	require(run, wc->wc_flags & IB_WC_WITH_IMM, "the immediate data is not flagged");
	require_equal(run, be32_to_cpu(wc->ex.imm_data), IMMEDIATE);
}

static void immediate_data(struct run *run)
{
	struct send send;
	struct ib_wc wc;

	for_each_service(type) {
		struct qp *qp = make_loop(run, .type = type);

		step(run, "%s send with immediate data", service_name(type));
		build_send(run, qp, &send, IB_WR_SEND_WITH_IMM, IMMEDIATE);
		wc = deliver(run, qp, &send, IB_WC_SEND);
		expect_immediate(run, &wc);
		expect_payload(run, qp, &wc, run->memory->source, MESSAGE_SIZE);

		step(run, "%s send without", service_name(type));
		build_send(run, qp, &send, IB_WR_SEND, IMMEDIATE);
		wc = deliver(run, qp, &send, IB_WC_SEND);
		require_equal(run, wc.wc_flags & (IB_WC_WITH_IMM | IB_WC_GRH), 0);
		if (type == IB_QPT_UD) {
			require_equal(run, wc.src_qp, qp->ib->qp_num);
			require_equal(run, wc.slid, run->lid);
			continue;
		}

		step(run, "%s write with immediate data", service_name(type));
		build_send(run, qp, &send, IB_WR_RDMA_WRITE_WITH_IMM, IMMEDIATE);
		wc = deliver(run, qp, &send, IB_WC_RDMA_WRITE);
		require_equal(run, wc.opcode, IB_WC_RECV_RDMA_WITH_IMM);
		require_equal(run, wc.byte_len, MESSAGE_SIZE);
		expect_immediate(run, &wc);
		expect_written(run, run->memory->source, MESSAGE_SIZE);
	}
}

static void apply_atomic(struct run *run, struct qp *qp, enum ib_wr_opcode opcode, u64 operand,
			 u64 swap, u64 result)
{
	u64 *word = (u64 *)run->memory->target, *old = (u64 *)run->memory->landing;
	bool adding = opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
	u64 before = *word;
	struct send send;
	struct ib_wc wc;

	step(run, "%s %#llx", adding ? "adding" : "comparing with", operand);
	build_send(run, qp, &send, opcode, 1);
	send.atomic.compare_add = operand;
	send.atomic.swap = swap;
	wc = complete_send(run, qp, &send, adding ? IB_WC_FETCH_ADD : IB_WC_COMP_SWAP);
	require_equal(run, wc.byte_len, sizeof(u64));
	require_equal(run, *old, before);
	require_equal(run, *word, result);
}

static void atomics(struct run *run)
{
	const u64 start = 0x01020304fffffffe, sum = 0x1102030500000001, swap = 0xa1a2a3a4a5a6a7a8;
	struct qp *qp = connect_qps(run, make_qp(run), make_qp(run));
	struct send send;

	*(u64 *)run->memory->target = start;
	apply_atomic(run, qp, IB_WR_ATOMIC_FETCH_AND_ADD, sum - start, swap, sum);
	apply_atomic(run, qp, IB_WR_ATOMIC_CMP_AND_SWP, start, swap, sum);
	apply_atomic(run, qp, IB_WR_ATOMIC_CMP_AND_SWP, sum, swap, swap);

	step(run, "misaligned");
	build_send(run, qp, &send, IB_WR_ATOMIC_FETCH_AND_ADD, 2);
	send.atomic.remote_addr += 4;
	post(run, qp, &send);
	expect(run, qp->send_cq, qp, 2, IB_WC_REM_INV_REQ_ERR);
}

/* Sends @size bytes from two pieces of ordinary memory, which change as soon as they may. */
static void send_inline(struct run *run, struct qp *qp, enum ib_wr_opcode opcode, u8 *bytes,
			u32 size)
{
	struct ib_sge pieces[] = {
		{ .addr = (uintptr_t)bytes, .length = size / 3, .lkey = BAD_KEY },
		{ .addr = (uintptr_t)bytes + size / 3, .length = size - size / 3, .lkey = BAD_KEY },
	};
	struct send send;
	struct ib_wc wc;

	step(run, "%s, opcode %d, %u bytes", service_name(qp->ib->qp_type), opcode, size);
	memcpy(bytes, run->memory->source, size);
	build_send(run, qp, &send, opcode, size);
	send.wr.send_flags |= IB_SEND_INLINE;
	send.wr.sg_list = pieces;
	send.wr.num_sge = ARRAY_SIZE(pieces);
	if (size > qp->cap.max_inline_data) {
		require_equal(run, ib_post_send(qp->ib, &send.wr, NULL), -EINVAL);
		return;
	}

	post(run, qp, &send);
	memset(bytes, 0, size);
	expect(run, qp->send_cq, qp, size, IB_WC_SUCCESS);
	if (opcode == IB_WR_RDMA_WRITE) {
		expect_written(run, run->memory->source, size);
	} else {
		wc = expect(run, qp->recv_cq, qp, 0, IB_WC_SUCCESS);
		expect_payload(run, qp, &wc, run->memory->source, size);
		post_receives(run, qp, 0, 1);
	}
}

static void inline_data(struct run *run)
{
	u8 *bytes = allocate(run, AREA_SIZE);
	int sent = 0;

	for_each_service(type) {
		struct qp *qp = make_loop(run, .type = type, .entries = 2, .inline_size = 200,
					  .depth = 4);
		u32 most = qp->cap.max_inline_data;
		const u32 sizes[] = { most + 1, most, 0, 1, 12, 13, 200 };

		require(run, most >= 200, "only %u inline bytes were granted", most);
		post_receives(run, qp, 0, 1);
		for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
			send_inline(run, qp, IB_WR_SEND, bytes, sizes[i]);
			if (type != IB_QPT_UD)
				send_inline(run, qp, IB_WR_RDMA_WRITE, bytes, sizes[i]);
			if (sizes[i] && sizes[i] <= most)
				sent += type == IB_QPT_UD ? 1 : 2;
		}
	}
	note(run, "inline", sent);
}

/* To the chip a count of 0 means 2 GiB, so the driver must leave such entries out. */
static void send_around_empty_entries(struct run *run, struct qp *qp, u32 size)
{
	struct memory *memory = run->memory;
	struct ib_sge gather[] = {
		entry_at(run, memory->target, 0), entry_at(run, memory->source, size / 2),
		{ .lkey = BAD_KEY }, entry_at(run, memory->source + size / 2, size / 2),
		entry_at(run, memory->target, 0),
	};
	struct ib_sge scatter[] = {
		entry_at(run, memory->target, 0), entry_at(run, memory->landing, 50),
		{ .lkey = BAD_KEY }, entry_at(run, memory->landing + 50, 500),
		entry_at(run, memory->target, 0),
	};
	struct receive receive = { .wr = { .sg_list = scatter, .num_sge = ARRAY_SIZE(scatter) } };
	struct send send;
	struct ib_wc wc;

	step(run, "%s%s, %u bytes", service_name(qp->ib->qp_type), qp->ib->srq ? ", SRQ" : "",
	     size);
	build_send(run, qp, &send, IB_WR_SEND, 0);
	send.wr.sg_list = gather;
	send.wr.num_sge = ARRAY_SIZE(gather);
	must(run, try_receives(qp, &receive, NULL));
	complete_send(run, qp, &send, IB_WC_SEND);
	wc = expect(run, qp->recv_cq, qp, 0, IB_WC_SUCCESS);
	expect_payload(run, qp, &wc, memory->source, size);
}

static void empty_entries(struct run *run)
{
	struct srq *srq = make_srq(run, 4, 5);

	for_each_service(type) {
		for (int shared = 0; shared < 2; shared++) {
			struct qp *qp = make_loop(run, .type = type, .entries = 5,
						  .srq = shared ? srq : NULL);

			send_around_empty_entries(run, qp, 200);
			send_around_empty_entries(run, qp, 0);
		}
	}
}

const struct scenario transfer_scenarios[] = {
	SCENARIO(rdma),
	SCENARIO(immediate_data),
	SCENARIO(atomics),
	SCENARIO(inline_data),
	SCENARIO(empty_entries),
	{}
};
