// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Queues at their limits: long lists, full rings and the most entries. */

#include "verbs.h"

/* Around the counts that one doorbell can carry. */
static const u32 list_lengths[] = { 254, 255, 256, 257, 513 };
#define LONGEST_LIST	513

static void post_long_list(struct run *run, struct qp *qp, u32 length)
{
	step(run, "%u requests%s", length, qp->ib->srq ? ", SRQ" : "");
	post_receives(run, qp, 0, length);
	post_receives(run, qp, length, 1);
	post_sends(run, qp, IB_WR_SEND_WITH_IMM, 0, length);
	post_sends(run, qp, IB_WR_SEND_WITH_IMM, length, 1);

	expect_many(run, qp->send_cq, qp, 0, length + 1, IB_WC_SUCCESS);
	for (u32 id = 0; id <= length; id++) {
		struct ib_wc wc = expect(run, qp->recv_cq, qp, id, IB_WC_SUCCESS);

		require_equal(run, be32_to_cpu(wc.ex.imm_data), id);
	}
	expect_empty(run, qp->send_cq);
	expect_empty(run, qp->recv_cq);
}

static void long_lists(struct run *run)
{
	const u32 depth = LONGEST_LIST + 1;
	struct qp *own = make_loop(run, .depth = depth);
	struct qp *shared = make_loop(run, .depth = depth, .srq = make_srq(run, depth, 1));

	for (u32 round = 0; repeating(run, round); round++) {
		for (int i = 0; i < ARRAY_SIZE(list_lengths); i++) {
			post_long_list(run, own, list_lengths[i]);
			post_long_list(run, shared, list_lengths[i]);
		}
	}
}

static void expect_send_refused(struct run *run, struct qp *qp, struct send *list, u32 taken,
				int error)
{
	const struct ib_send_wr *bad = NULL;

	require_equal(run, ib_post_send(qp->ib, &list->wr, &bad), error);
	require(run, bad == &list[taken].wr, "bad_wr is not the first send that was not taken");
}

static void expect_receive_refused(struct run *run, struct qp *qp, struct receive *list,
				   u32 taken, int error)
{
	const struct ib_recv_wr *bad = NULL;

	require_equal(run, try_receives(qp, list, &bad), error);
	require(run, bad == &list[taken].wr, "bad_wr is not the first receive that was not taken");
}

static void full_send_queue(struct run *run)
{
	struct qp *qp = make_loop(run, .depth = 12);
	u32 depth = qp->cap.max_send_wr;
	struct send *list = build_sends(run, qp, IB_WR_RDMA_WRITE, 0, depth + 2);

	exchange(run, qp, 5);
	expect_send_refused(run, qp, list, depth, -ENOMEM);
	for (u32 tries = 0; repeating(run, tries); tries++)
		expect_send_refused(run, qp, &list[depth], 0, -ENOMEM);

	step(run, "after polling one");
	expect(run, qp->send_cq, qp, 0, IB_WC_SUCCESS);
	expect_send_refused(run, qp, &list[depth], 1, -ENOMEM);
	expect_many(run, qp->send_cq, qp, 1, depth, IB_WC_SUCCESS);
	expect_empty(run, qp->send_cq);
	exchange(run, qp, depth);
}

static void overfill_receives(struct run *run, struct qp *qp, u32 depth)
{
	struct receive *list = build_receives(run, 0, depth + 2);

	exchange(run, qp, 5);
	expect_receive_refused(run, qp, list, depth, -ENOMEM);
	for (u32 tries = 0; repeating(run, tries); tries++)
		expect_receive_refused(run, qp, &list[depth], 0, -ENOMEM);

	post_sends(run, qp, IB_WR_SEND, 0, depth);
	expect_many(run, qp->send_cq, qp, 0, depth, IB_WC_SUCCESS);
	expect_many(run, qp->recv_cq, qp, 0, depth, IB_WC_SUCCESS);
	exchange(run, qp, depth);
}

static void full_receive_queues(struct run *run)
{
	struct qp *qp = make_loop(run, .depth = 12);
	struct srq *srq = make_srq(run, 12, 1);

	overfill_receives(run, qp, qp->cap.max_recv_wr);
	step(run, "SRQ");
	overfill_receives(run, make_loop(run, .srq = srq), srq->capacity);
}

/* Entries of @size bytes that lie back to back from @start. */
static struct ib_sge *slice(struct run *run, u8 *start, u32 count, u32 size)
{
	struct ib_sge *entries = allocate(run, count * sizeof(*entries));

	for (u32 i = 0; i < count; i++)
		entries[i] = entry_at(run, start + i * size, size);
	return entries;
}

/* The second of three is refused. Posted again, it and the third follow the first. */
static void refuse_in_mid_list(struct run *run, struct qp *qp, u32 receive_entries)
{
	struct send *sends = build_sends(run, qp, IB_WR_SEND, 0, 3);
	struct receive *receives = build_receives(run, 0, 3);

	receives[1].wr.num_sge = receive_entries + 1;
	receives[1].wr.sg_list = slice(run, run->memory->landing, receive_entries + 1, 64);
	expect_receive_refused(run, qp, receives, 1, -EINVAL);
	post_receives(run, qp, 1, 2);

	sends[1].wr.num_sge = qp->cap.max_send_sge + 1;
	sends[1].wr.sg_list = slice(run, run->memory->source, sends[1].wr.num_sge, 1);
	expect_send_refused(run, qp, sends, 1, -EINVAL);
	expect(run, qp->send_cq, qp, 0, IB_WC_SUCCESS);
	expect_empty(run, qp->send_cq);
	post_sends(run, qp, IB_WR_SEND, 1, 2);

	expect_many(run, qp->send_cq, qp, 1, 2, IB_WC_SUCCESS);
	expect_many(run, qp->recv_cq, qp, 0, 3, IB_WC_SUCCESS);
}

static void too_many_entries(struct run *run)
{
	for_each_service(type) {
		struct qp *qp = make_loop(run, .type = type, .depth = 4);

		step(run, "%s", service_name(type));
		for (int round = 0; round < 4; round++)
			refuse_in_mid_list(run, qp, qp->cap.max_recv_sge);
	}
	step(run, "SRQ");
	refuse_in_mid_list(run, make_loop(run, .srq = make_srq(run, 4, 3)), 3);
}

static void use_all_entries(struct run *run, struct qp *qp, enum ib_wr_opcode opcode,
			    u32 scatter)
{
	u32 gather = run->device->attrs.max_send_sge, size = 19 * gather;
	u32 room = DIV_ROUND_UP(payload_offset(qp) + size, scatter);
	struct memory *memory = run->memory;
	struct receive receive = {
		.wr = { .sg_list = slice(run, memory->landing, scatter, room), .num_sge = scatter },
	};
	struct send send;
	struct ib_wc wc;

	step(run, "%s%s, opcode %d", service_name(qp->ib->qp_type), qp->ib->srq ? ", SRQ" : "",
	     opcode);
	memset(memory->target, 0, size);
	build_send(run, qp, &send, opcode, 0);
	send.wr.sg_list = slice(run, memory->source, gather, size / gather);
	send.wr.num_sge = gather;
	must(run, try_receives(qp, &receive, NULL));
	post(run, qp, &send);
	expect(run, qp->send_cq, qp, 0, IB_WC_SUCCESS);
	wc = expect(run, qp->recv_cq, qp, 0, IB_WC_SUCCESS);
	if (opcode == IB_WR_SEND)
		expect_payload(run, qp, &wc, memory->source, size);
	else
		require(run, !memcmp(memory->target, memory->source, size), "wrong bytes written");
}

static void expect_wider_qp_refused(struct run *run, struct qp *like, u32 gather, u32 scatter)
{
	struct ib_qp_init_attr attr = {
		.qp_type = like->ib->qp_type,
		.send_cq = like->ib->send_cq,
		.recv_cq = like->ib->recv_cq,
		.cap = { .max_send_wr = 1, .max_send_sge = gather,
			 .max_recv_wr = 1, .max_recv_sge = scatter },
	};
	struct ib_qp *qp = ib_create_qp(run->pd, &attr);

	if (!IS_ERR(qp))
		ib_destroy_qp(qp);
	require_equal(run, PTR_ERR_OR_ZERO(qp), -EINVAL);
}

static void advertised_entries(struct run *run)
{
	const struct ib_device_attr *limits = &run->device->attrs;
	u32 most = limits->max_send_sge;
	struct srq *srq = make_srq(run, 4, limits->max_srq_sge);

	require_equal(run, limits->max_recv_sge, most);
	for_each_service(type) {
		struct qp *qp = make_loop(run, .type = type, .entries = most, .depth = 4);

		use_all_entries(run, qp, IB_WR_SEND, most);
		if (type != IB_QPT_UD)
			use_all_entries(run, qp, IB_WR_RDMA_WRITE_WITH_IMM, most);
		require_equal(run, qp->cap.max_send_sge, most);
		expect_wider_qp_refused(run, qp, most + 1, 1);
		expect_wider_qp_refused(run, qp, 1, most + 1);

		qp = make_loop(run, .type = type, .entries = most, .srq = srq);
		use_all_entries(run, qp, IB_WR_SEND, limits->max_srq_sge);
		refuse_in_mid_list(run, qp, limits->max_srq_sge);
	}
	note(run, "entries", most);
}

const struct scenario limit_scenarios[] = {
	SCENARIO(long_lists),
	SCENARIO(full_send_queue),
	SCENARIO(full_receive_queues),
	SCENARIO(too_many_entries),
	SCENARIO(advertised_entries),
	{}
};
