// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Fast registration: when keys begin and cease to work, and in what order. */

#include "verbs.h"

#define TAGS		256
#define BATCH		32
#define FULL_ACCESS	(IB_ACCESS_LOCAL_WRITE | REMOTE_ACCESS)

/* A region with the requests that change it; both are signalled. */
struct region {
	struct ib_mr *mr;
	struct ib_reg_wr enable;
	struct ib_send_wr disable;
};

static int destroy_fast_region(void *object)
{
	struct region *region = object;

	return ib_dereg_mr(region->mr);
}

static struct region *make_region(struct run *run)
{
	struct region *region = allocate(run, sizeof(*region));

	region->mr = must_make(run, ib_alloc_mr(run->pd, IB_MR_TYPE_MEM_REG, 2));
	hold(run, region, destroy_fast_region);
	return region;
}

/*
 * Maps MESSAGE_SIZE bytes of an area under the region's tag plus @advance: the
 * last @head bytes of its second page, and then the start of its first.
 */
static void map_region(struct run *run, struct region *region, u8 *area, u32 head, u8 advance)
{
	struct ib_mr *mr = region->mr;
	struct scatterlist sg[2];

	sg_init_table(sg, ARRAY_SIZE(sg));
	sg_dma_address(&sg[0]) = entry_at(run, area + AREA_SIZE - head, 0).addr;
	sg_dma_len(&sg[0]) = head;
	sg_dma_address(&sg[1]) = entry_at(run, area, 0).addr;
	sg_dma_len(&sg[1]) = MESSAGE_SIZE - head;
	require_equal(run, ib_map_mr_sg(mr, sg, ARRAY_SIZE(sg), NULL, SZ_4K), ARRAY_SIZE(sg));
	ib_update_fast_reg_key(mr, mr->rkey + advance);

	region->enable = (struct ib_reg_wr){
		.wr = { .opcode = IB_WR_REG_MR, .send_flags = IB_SEND_SIGNALED },
		.mr = mr, .key = mr->rkey, .access = FULL_ACCESS,
	};
	region->disable = (struct ib_send_wr){
		.opcode = IB_WR_LOCAL_INV, .send_flags = IB_SEND_SIGNALED,
		.ex.invalidate_rkey = mr->rkey,
	};
}

static bool holds_message(const u8 *area, u32 head, const u8 *message)
{
	return !memcmp(area + AREA_SIZE - head, message, head) &&
	       !memcmp(area, message + head, MESSAGE_SIZE - head);
}

/* Posts a list as from an interrupt, with ids that count from 0. */
static void post_in_turn(struct run *run, struct qp *qp, struct ib_send_wr **list, u32 count)
{
	int error;

	for (u32 i = 0; i < count; i++) {
		list[i]->wr_id = i;
		list[i]->next = i + 1 < count ? list[i + 1] : NULL;
	}
	local_irq_disable();
	error = ib_post_send(qp->ib, list[0], NULL);
	local_irq_enable();
	require_equal(run, error, 0);
}

static void carry_out(struct run *run, struct qp *qp, struct ib_send_wr *wr,
		      enum ib_wc_opcode opcode)
{
	post_in_turn(run, qp, &wr, 1);
	require_equal(run, expect(run, qp->send_cq, qp, 0, IB_WC_SUCCESS).opcode, opcode);
}

static void build_access(struct run *run, struct qp *qp, struct send *send,
			 enum ib_wr_opcode opcode, const struct ib_mr *mr)
{
	build_send(run, qp, send, opcode, 0);
	if (opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
		send->atomic.remote_addr = mr->iova;
		send->atomic.rkey = mr->rkey;
		send->atomic.compare_add = 1;
	} else {
		send->rdma.remote_addr = mr->iova;
		send->rdma.rkey = mr->rkey;
	}
}

static void expect_refusal(struct run *run, struct qp *peer, struct send *send)
{
	struct memory *memory = run->memory;

	memset(memory->target, 'T', AREA_SIZE);
	memset(memory->landing, 'L', AREA_SIZE);
	post(run, peer, send);
	expect(run, peer->send_cq, peer, 0, IB_WC_REM_ACCESS_ERR);
	require(run, !memchr_inv(memory->target, 'T', AREA_SIZE), "the region has changed");
	require(run, !memchr_inv(memory->landing, 'L', AREA_SIZE), "the region has been read");
}

/* Each way in which a consumer can learn that a key is dead */

static void end_by_invalidation(struct run *run, struct qp *qp, struct region *region)
{
	carry_out(run, qp, &region->disable, IB_WC_LOCAL_INV);
}

static void end_before_a_later_request(struct run *run, struct qp *qp, struct region *region)
{
	struct send later;

	build_send(run, qp, &later, IB_WR_RDMA_WRITE, 0);
	region->disable.send_flags = 0;
	post_in_turn(run, qp, (struct ib_send_wr *[]){ &region->disable, &later.wr }, 2);
	expect(run, qp->send_cq, qp, 1, IB_WC_SUCCESS);
}

static void end_by_new_registration(struct run *run, struct qp *qp, struct region *region)
{
	map_region(run, region, run->memory->target, 8, 1);
	carry_out(run, qp, &region->enable.wr, IB_WC_REG_MR);
}

static void end_by_freeing(struct run *run, struct qp *qp, struct region *region)
{
	release(run, region);
}

static void use_dead_key(struct run *run, enum ib_wr_opcode opcode,
			 void (*end)(struct run *run, struct qp *qp, struct region *region))
{
	unsigned long mark = mark_holdings(run);
	struct qp *owner = make_qp(run), *peer = connect_qps(run, make_qp(run), owner);
	struct region *region = make_region(run);
	struct send send;

	step(run, "opcode %d after %ps", opcode, end);
	map_region(run, region, run->memory->target, 8, 1);
	carry_out(run, owner, &region->enable.wr, IB_WC_REG_MR);

	/* This use leaves the key in the chip's cache. */
	build_access(run, peer, &send, opcode, region->mr);
	post(run, peer, &send);
	expect(run, peer->send_cq, peer, 0, IB_WC_SUCCESS);

	end(run, owner, region);
	expect_refusal(run, peer, &send);
	release_since(run, mark);
}

static void dead_keys_open_nothing(struct run *run)
{
	const enum ib_wr_opcode opcodes[] = {
		IB_WR_RDMA_WRITE, IB_WR_RDMA_READ, IB_WR_ATOMIC_FETCH_AND_ADD,
	};

	for (int i = 0; i < ARRAY_SIZE(opcodes); i++)
		use_dead_key(run, opcodes[i], end_by_invalidation);
	use_dead_key(run, IB_WR_RDMA_WRITE, end_before_a_later_request);
	use_dead_key(run, IB_WR_RDMA_WRITE, end_by_new_registration);
	use_dead_key(run, IB_WR_RDMA_WRITE, end_by_freeing);
}

static void keys_open_only_what_was_asked(struct run *run)
{
	const struct { int offset, access; } writes[] = {
		{ -1, FULL_ACCESS }, { 1, FULL_ACCESS }, { 0, IB_ACCESS_REMOTE_READ },
	};
	struct region *region = make_region(run);
	struct send send;

	for (int i = 0; i < ARRAY_SIZE(writes); i++) {
		struct qp *owner = make_qp(run), *peer = connect_qps(run, make_qp(run), owner);

		step(run, "offset %d, access %#x", writes[i].offset, writes[i].access);
		map_region(run, region, run->memory->target, 5, 1);
		region->enable.access = writes[i].access;
		carry_out(run, owner, &region->enable.wr, IB_WC_REG_MR);
		build_access(run, peer, &send, IB_WR_RDMA_WRITE, region->mr);
		send.rdma.remote_addr += writes[i].offset;
		expect_refusal(run, peer, &send);
	}
}

/* The pages change in every round, so a translation that the chip had kept would show. */
static void tags_come_round(struct run *run)
{
	struct qp *owner = make_qp(run), *peer = connect_qps(run, make_qp(run), owner);
	struct region *region = make_region(run);
	struct send send;

	for (u32 round = 0, steps = 0; steps <= 2 * TAGS; round++) {
		u8 *area = round % 2 ? run->memory->target : run->memory->landing;
		u32 head = 1 + random_below(run, MESSAGE_SIZE - 1);
		u8 advance = !one_in(run, 16);

		step(run, "round %u", round);
		map_region(run, region, area, head, advance);
		steps += advance;
		carry_out(run, owner, &region->enable.wr, IB_WC_REG_MR);

		prandom_bytes_state(&run->random, run->memory->source, MESSAGE_SIZE);
		build_access(run, peer, &send, IB_WR_RDMA_WRITE, region->mr);
		carry_out(run, peer, &send.wr, IB_WC_RDMA_WRITE);
		require(run, holds_message(area, head, run->memory->source),
			"the write went elsewhere");
		if (one_in(run, 2))
			carry_out(run, owner, &region->disable, IB_WC_LOCAL_INV);
	}
}

static void key_changes_keep_their_order(struct run *run)
{
	struct qp *qp = make_loop(run);
	struct region *region = make_region(run);
	struct send send;
	struct ib_send_wr *list[] = { &region->enable.wr, &send.wr, &region->disable };

	map_region(run, region, run->memory->source, 7, 1);
	build_send(run, qp, &send, IB_WR_SEND, 0);
	send.wr.send_flags = 0;
	send.entry.addr = region->mr->iova;
	send.entry.lkey = region->mr->lkey;

	/* The send needs its key until there is a receive. */
	post_in_turn(run, qp, list, ARRAY_SIZE(list));
	require_equal(run, expect(run, qp->send_cq, qp, 0, IB_WC_SUCCESS).opcode, IB_WC_REG_MR);
	expect_empty(run, qp->send_cq);
	post_receives(run, qp, 0, 1);
	require_equal(run, expect(run, qp->send_cq, qp, 2, IB_WC_SUCCESS).opcode, IB_WC_LOCAL_INV);
	expect(run, qp->recv_cq, qp, 0, IB_WC_SUCCESS);
	require(run, holds_message(run->memory->source, 7, run->memory->landing),
		"the wrong bytes were sent");
}

static void fenced_invalidation_waits_for_a_read(struct run *run)
{
	struct qp *qp = make_loop(run);
	struct region *region = make_region(run);
	struct send stall, read;
	struct ib_send_wr *list[] = { &region->enable.wr, &stall.wr, &read.wr, &region->disable };

	map_region(run, region, run->memory->source, 7, 1);
	build_send(run, qp, &stall, IB_WR_SEND, 0);
	build_access(run, qp, &read, IB_WR_RDMA_READ, region->mr);
	region->disable.send_flags |= IB_SEND_FENCE;

	post_in_turn(run, qp, list, ARRAY_SIZE(list));
	expect(run, qp->send_cq, qp, 0, IB_WC_SUCCESS);
	expect_empty(run, qp->send_cq);
	post_receives(run, qp, 0, 1);
	expect_many(run, qp->send_cq, qp, 1, 3, IB_WC_SUCCESS);
	require(run, holds_message(run->memory->source, 7, run->memory->landing),
		"the wrong bytes were read");
}

/* Once behind a send that cannot finish, and once on a QP that is in error already */
static void key_changes_are_flushed(struct run *run)
{
	struct qp *qp = make_loop(run);
	struct region *region = make_region(run);
	struct send send;
	struct ib_send_wr *list[] = { &send.wr, &region->disable, &region->enable.wr };

	map_region(run, region, run->memory->target, 8, 1);
	carry_out(run, qp, &region->enable.wr, IB_WC_REG_MR);
	build_send(run, qp, &send, IB_WR_SEND, 0);
	send.entry.addr = region->mr->iova;
	send.entry.lkey = region->mr->lkey;
	region->disable.send_flags = 0;

	for (int round = 0; round < 2; round++) {
		post_in_turn(run, qp, list, ARRAY_SIZE(list));
		move_qp(run, qp, IB_QPS_ERR);
		expect_many(run, qp->send_cq, qp, 0, ARRAY_SIZE(list), IB_WC_WR_FLUSH_ERR);
		expect_empty(run, qp->send_cq);
	}

	qp = connect_qps(run, make_qp(run), make_qp(run));
	build_access(run, qp, &send, IB_WR_RDMA_WRITE, region->mr);
	expect_refusal(run, qp, &send);
}

static void many_keys_end_together(struct run *run)
{
	struct qp *qp = make_loop(run, .depth = BATCH);
	struct ib_send_wr *list[BATCH];

	for (int i = 0; i < BATCH; i++) {
		struct region *region = make_region(run);

		map_region(run, region, run->memory->target, 8, 1);
		carry_out(run, qp, &region->enable.wr, IB_WC_REG_MR);
		list[i] = &region->disable;
	}
	post_in_turn(run, qp, list, BATCH);
	expect_many(run, qp->send_cq, qp, 0, BATCH, IB_WC_SUCCESS);
}

static void regions_run_out(struct run *run)
{
	u32 made;

	for (made = 0; made < run->options->count; made++) {
		struct region *region = allocate(run, sizeof(*region));

		region->mr = ib_alloc_mr(run->pd, IB_MR_TYPE_MEM_REG,
					 run->device->attrs.max_fast_reg_page_list_len);
		if (PTR_ERR(region->mr) == -ENOMEM)
			break;
		must_make(run, region->mr);
		hold(run, region, destroy_fast_region);
	}
	note(run, "regions", made);
}

static void fast_registration_is_absent(struct run *run)
{
	struct qp *qp = make_loop(run);
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV };

	require_equal(run, run->device->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS, 0);
	require_equal(run, run->device->attrs.max_fast_reg_page_list_len, 0);
	require_equal(run, PTR_ERR(ib_alloc_mr(run->pd, IB_MR_TYPE_MEM_REG, 1)), -EOPNOTSUPP);
	require_equal(run, ib_post_send(qp->ib, &wr, NULL), -EINVAL);
}

const struct scenario registration_scenarios[] = {
	SCENARIO(dead_keys_open_nothing),
	SCENARIO(keys_open_only_what_was_asked),
	SCENARIO(tags_come_round),
	SCENARIO(key_changes_keep_their_order),
	SCENARIO(fenced_invalidation_waits_for_a_read),
	SCENARIO(key_changes_are_flushed),
	SCENARIO(many_keys_end_together),
	SCENARIO(regions_run_out),
	SCENARIO(fast_registration_is_absent),
	{}
};
