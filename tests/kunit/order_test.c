// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each barrier between the driver and the chip. cpu_order_test.c has those between CPUs. */

#include "cq.h"
#include "fixture.h"

#define OWNER		31
#define WQE_BYTES	32

static const u8 zeros[32];

/* The driver sees the owner bit of the @nth entry that it will read, and not yet the rest. */
static void arrives_owner_first(void *entry, unsigned int nth)
{
	const u8 chip_owned = 0x80;
	u8 rubbish[OWNER];

	memset(rubbish, 0x55, sizeof(rubbish));
	fake_stale_until_barrier(entry, rubbish, OWNER, FAKE_LOADS_FROM_CHIP, nth);
	if (nth > 1)
		fake_stale_until_barrier(entry + OWNER, &chip_owned, 1, FAKE_LOADS_FROM_CHIP,
					 nth - 1);
}

static void *doorbell(u32 which)
{
	return memset(fake->uars + FAKE_KERNEL_UAR + which, 0, 8);
}

/* Posts the second send of a new QP, and watches these two places meanwhile. */
#define EXPECT_SEND_IN_ORDER(test, qp, ...) do {		\
	post_sends(test, qp, 1, 0);				\
	fake_watch(FAKE_STORES_FOR_CHIP, __VA_ARGS__);		\
	post_sends(test, qp, 1, 1);				\
	EXPECT_IN_ORDER(test);					\
} while (0)

static void a_link_follows_its_wqe(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	EXPECT_SEND_IN_ORDER(test, qp, wqe(qp, send_slot(qp, 1)), WQE_BYTES,
			     wqe(qp, send_slot(qp, 0) + 4), 4);
}

static void a_links_size_follows_its_address(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	EXPECT_SEND_IN_ORDER(test, qp, wqe(qp, send_slot(qp, 0)), 4,
			     wqe(qp, send_slot(qp, 0) + 4), 4);
}

static void the_send_record_follows_the_link(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	EXPECT_SEND_IN_ORDER(test, qp, wqe(qp, send_slot(qp, 0)), 8, qp->send_db_rec, 4);
}

static void the_send_doorbell_comes_last(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	EXPECT_SEND_IN_ORDER(test, qp, BY_FAMILY(wqe(qp, send_slot(qp, 0)), qp->send_db_rec), 8,
			     doorbell(SEND_DOORBELL), 8);
}

static void a_receive_is_announced_after_its_wqe(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	fake_watch(FAKE_STORES_FOR_CHIP, wqe(qp, recv_slot(qp, 0)), WQE_BYTES,
		   BY_FAMILY(doorbell(RECV_DOORBELL), qp->recv_db_rec), 8);
	post_recvs(test, qp, 1, 0);
	EXPECT_IN_ORDER(test);
}

static void a_shared_receive_is_announced_after_its_wqe(struct kunit *test)
{
	struct test_srq *srq = make_srq(test, 3, 1);

	fake_watch(FAKE_STORES_FOR_CHIP, fake_region(srq->lkey, 0), WQE_BYTES,
		   BY_FAMILY(doorbell(RECV_DOORBELL), srq->db_rec), 8);
	KUNIT_EXPECT_EQ(test, ib_post_srq_recv(srq->ib, recv_list(1, 0), NULL), 0);
	EXPECT_IN_ORDER(test);
}

/* A QP whose CQ holds the completions of the receives 1 and 2 */
static struct test_qp *qp_with_completions(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	post_recvs(test, qp, 2, 1);
	complete_recv(qp, 0);
	complete_recv(qp, 1);
	return qp;
}

static void an_arm_record_counts_only_with_its_index(struct kunit *test)
{
	struct test_cq *cq = qp_with_completions(test)->cq;

	drain(cq);
	fake_watch(FAKE_STORES_FOR_CHIP, cq->arm_db_rec, 4, cq->arm_db_rec + 1, 4);
	ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP);
	EXPECT_IN_ORDER(test);
}

static void a_poll_reads_each_entry_after_its_owner(struct kunit *test)
{
	struct test_cq *cq = qp_with_completions(test)->cq;

	arrives_owner_first(cqe(cq, 0), 1);
	arrives_owner_first(cqe(cq, 1), 2);
	KUNIT_EXPECT_STREQ(test, drain(cq), "1 2");
}

static void a_purge_reads_each_entry_after_its_owner(struct kunit *test)
{
	struct test_qp *qp = qp_with_completions(test);

	/* The first two are those of the handler that brings the answer to the reset. */
	fake_stale_until_barrier(cqe(qp->cq, 1), zeros, OWNER, FAKE_LOADS_FROM_CHIP, 3);
	move_qp(test, qp, IB_QPS_RESET);
	EXPECT_WORDS(test, cqe(qp->cq, 0) + 7, "......80");
	EXPECT_WORDS(test, cqe(qp->cq, 1) + 7, "......80");
}

/* A driver marks an entry after it has read it. So here the mark stands for the read. */
static void check_handing_back(struct kunit *test, enum fake_barrier kind)
{
	struct test_cq *cq = qp_with_completions(test)->cq;

	fake_watch(kind, (u8 *)cqe(cq, 1) + OWNER, 1,
		   BY_FAMILY(doorbell(CQ_DOORBELL), cq->ci_db_rec), 8);
	KUNIT_EXPECT_STREQ(test, drain(cq), "1 2");
	EXPECT_IN_ORDER(test);
}

static void the_chip_gets_a_cqe_back_after_it_was_read(struct kunit *test)
{
	check_handing_back(test, FAKE_LOADS_FROM_CHIP);
}

static void the_chip_gets_a_cqe_back_after_it_was_marked(struct kunit *test)
{
	check_handing_back(test, FAKE_STORES_FOR_CHIP);
}

static struct {
	struct test_qp *qp;
	char polled[16];
} resizing;

/* The old ring's last entry is at its end, so the chip starts the new one at 0. */
static void fill_both_rings_and_poll(const struct fake_command *told)
{
	const u8 empty[32] = { [OWNER] = 0x80 };
	struct test_cq *cq = resizing.qp->cq;
	__be32 *last = cqe(cq, 3);

	if (told->opcode != CMD_RESIZE_CQ)
		return;
	complete_recv(resizing.qp, 3);
	cq->producer = 0;
	cq->slots = 16;
	cq->lkey = fake_get(told->mailbox, 0x1c);
	for (u32 slot = 4; slot < 8; slot++)
		complete_recv(resizing.qp, slot);

	/* The first barrier comes before the driver has seen the new ring in use. */
	fake_stale_until_barrier(last, empty, sizeof(empty), FAKE_LOADS_FROM_CHIP, 2);
	strscpy(resizing.polled, drain(cq), sizeof(resizing.polled));
}

static void the_old_ring_is_read_after_the_new_one(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 8, make_cq(test, 3));

	post_recvs(test, qp, 8, 0);
	for (u32 slot = 0; slot < 3; slot++)
		complete_recv(qp, slot);
	KUNIT_ASSERT_STREQ(test, drain(qp->cq), "0 1 2");

	resizing.qp = qp;
	fake->replies.during = fill_both_rings_and_poll;
	KUNIT_ASSERT_EQ(test, mthca_resize_cq(qp->cq->ib, 15, NULL), 0);
	KUNIT_EXPECT_STREQ(test, &resizing.polled[0], "3 4 5 6 7");
}

static void a_handler_reads_each_event_after_its_owner(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 3);

	arrives_owner_first(fake_add_event(cq->eq, 0x00, cq->cqn, 0), 1);
	arrives_owner_first(fake_add_event(cq->eq, 0x00, cq->cqn, 0), 2);
	fake_fire(cq->eq);
	KUNIT_EXPECT_EQ(test, cq->events, 2);
}

static void the_chip_gets_an_eqe_back_after_it_was_read(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 3);
	u8 *eqe = (u8 *)fake_add_event(cq->eq, 0x00, cq->cqn, 0);

	fake_watch(FAKE_LOADS_FROM_CHIP, eqe + OWNER, 1,
		   memset(fake->regs + EQ_CONSUMER(cq->eq), 0, 4), 4);
	fake_fire(cq->eq);
	EXPECT_IN_ORDER(test);
}

/* The driver asks twice, and the handler of each answer has two barriers of its own. */
static void fire_late_when_asked(const struct fake_command *told)
{
	if (told->opcode != CMD_QUERY_CQ)
		return;
	fake->replies.during = NULL;
	fake_stale_until_barrier(fake_add_event(COMPLETION_EQ, 0x00, told->in_mod, 0), zeros, OWNER,
				 FAKE_LOADS_FROM_CHIP, 5);
}

static void a_repair_reads_each_event_after_its_owner(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 3);

	ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP);
	fake->replies.fired_cqn = cq->cqn;
	fake->replies.during = fire_late_when_asked;
	overflow_completion_eq();
	KUNIT_EXPECT_EQ(test, cq->events, 1);
}

static void a_key_becomes_valid_last(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);
	struct ib_mr *mr = make_fast_mr(test);
	struct ib_reg_wr request = { .wr.opcode = IB_WR_REG_MR, .mr = mr, .key = mr->rkey };
	const __be32 *installed = fake_mpt(mr->rkey - 1);
	u8 *status = (u8 *)fake_mpt(mr->rkey);

	*status = 0xf0;
	fake_watch(FAKE_STORES_FOR_CHIP, fake_table(fake_be64(installed + 0x2c / 4)), 16, status, 1);
	KUNIT_EXPECT_EQ(test, ib_post_send(qp->ib, &request.wr, NULL), 0);
	EXPECT_IN_ORDER(test);
}

static struct kunit_case order_cases[] = {
	ON_FAMILIES(a_link_follows_its_wqe),
	ON_FAMILIES(a_links_size_follows_its_address),
	ON_SINAI(the_send_record_follows_the_link),
	ON_FAMILIES(the_send_doorbell_comes_last),
	ON_FAMILIES(a_receive_is_announced_after_its_wqe),
	ON_FAMILIES(a_shared_receive_is_announced_after_its_wqe),
	ON_SINAI(an_arm_record_counts_only_with_its_index),
	ON_FAMILIES(a_poll_reads_each_entry_after_its_owner),
	ON_SINAI(a_purge_reads_each_entry_after_its_owner),
	ON_FAMILIES(the_chip_gets_a_cqe_back_after_it_was_read),
	ON_FAMILIES(the_chip_gets_a_cqe_back_after_it_was_marked),
	ON_TAVOR(the_old_ring_is_read_after_the_new_one),
	ON_FAMILIES(a_handler_reads_each_event_after_its_owner),
	ON_SINAI(the_chip_gets_an_eqe_back_after_it_was_read),
	ON_SINAI(a_repair_reads_each_event_after_its_owner),
	ON_FAMILIES(a_key_becomes_valid_last),
	{}
};

FIXTURE_SUITE(order, fixture_start_with_fast_reg);
