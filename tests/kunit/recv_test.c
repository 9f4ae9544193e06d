// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Receive queues and shared ones: hardware reference, chapters 08 and 09. */

#include "fixture.h"

#define TERMINATOR	"00000000 00000100 00000000 00000000"

static void golden_vector_d(struct kunit *test)
{
	struct test_qp *qp = make_golden_qp(test, IB_QPT_RC);
	struct ib_sge sge = DATA(2048);
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };

	KUNIT_ASSERT_EQ(test, ib_post_recv(qp->ib, &wr, NULL), 0);
	EXPECT_WORDS(test, wqe(qp, 0x0c0), BY_FAMILY("00000001 00000082", "00000000 00000004"));
	EXPECT_WORDS(test, wqe(qp, 0x000), "%s 00000000 00000000 00000800 " DATA_WORDS,
		     BY_FAMILY("00000041 00000080", "00000040 00000004"));
	EXPECT_DOORBELLS(test, RECV_DOORBELL, "%s", BY_FAMILY("00000002 00040601", ""));
	if (memfree()) {
		EXPECT_WORDS(test, wqe(qp, 0x020), TERMINATOR);
		EXPECT_WORDS(test, qp->recv_db_rec, "00000001 00040680");
	}
}

static void a_short_list_ends_where_a_full_one_was(struct kunit *test)
{
	struct ib_sge full[] = { DATA(1), DATA(0x80000000), DATA(3) };
	struct ib_sge sparse[] = { DATA(0), DATA(4), DATA(0) };
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);
	struct ib_recv_wr wr = { .sg_list = full, .num_sge = 3 };

	KUNIT_ASSERT_EQ(test, ib_post_recv(qp->ib, &wr, NULL), 0);
	EXPECT_WORDS(test, wqe(qp, 0x10), "00000001 %s 00000000 %s 00000003 %s",
		     DATA_WORDS, DATA_WORDS, DATA_WORDS);
	/* No terminator has spilled into the send slot that follows. */
	EXPECT_WORDS(test, wqe(qp, 0x44), "00000000");
	EXPECT_DOORBELLS(test, RECV_DOORBELL, "%s", BY_FAMILY("00000004 ......01", ""));
	complete_recv(qp, 0);
	KUNIT_ASSERT_STREQ(test, drain(qp->cq), "0");

	wr.sg_list = sparse;
	KUNIT_ASSERT_EQ(test, ib_post_recv(qp->ib, &wr, NULL), 0);
	EXPECT_WORDS(test, wqe(qp, 0x10), "00000004 " DATA_WORDS "%s",
		     BY_FAMILY("", " " TERMINATOR));
	EXPECT_DOORBELLS(test, RECV_DOORBELL, "%s", BY_FAMILY("00000002 ......01", ""));
}

static void bad_and_surplus_requests_leave_the_queue_intact(struct kunit *test)
{
	struct ib_sge sges[] = { DATA(1), DATA(0x80000001), DATA(3), DATA(4) };
	struct test_qp *qp = make_golden_qp(test, IB_QPT_RC);
	struct ib_recv_wr *list = recv_list(5, 0);
	static const int bad_counts[] = { 2, 4, -1 };
	const struct ib_recv_wr *rest = list;

	list[1].sg_list = sges;
	for (int i = 0; i < ARRAY_SIZE(bad_counts); i++) {
		list[1].num_sge = bad_counts[i];
		KUNIT_EXPECT_EQ(test, ib_post_recv(qp->ib, rest, &rest), -EINVAL);
		KUNIT_ASSERT_TRUE(test, rest == &list[1]);
	}
	EXPECT_WORDS(test, wqe(qp, 0), BY_FAMILY("00000041 00000080", "00000040 00000004"));

	list[1].num_sge = 1;
	KUNIT_EXPECT_EQ(test, ib_post_recv(qp->ib, rest, &rest), -ENOMEM);
	KUNIT_EXPECT_TRUE(test, rest == &list[4]);
	EXPECT_DOORBELLS(test, RECV_DOORBELL, "%s",
			 BY_FAMILY("00000002 00040601 00000042 00040603", ""));
	if (memfree())
		EXPECT_WORDS(test, qp->recv_db_rec, "00000004");

	for (u32 slot = 0; slot < 4; slot++)
		complete_recv(qp, slot);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "0 1 2 3");
}

/* A count of 256 is written as 0. On an SRQ the size, a question mark here, is 0. */
static const struct long_list {
	u32 count;
	const char *doorbells;
} long_lists[] = {
	{ 254, "0000000? ......FE" },
	{ 255, "0000000? ......FF" },
	{ 256, "0000000? ......00" },
	{ 257, "0000000? ......00 0000400? ......01" },
	{ 513, "0000000? ......00 0000400? ......00 0000800? ......01" },
};

static void expect_announced(struct kunit *test, const struct long_list *list,
			     char size, const __be32 *record)
{
	char doorbells[64];

	strscpy(doorbells, BY_FAMILY(list->doorbells, ""), sizeof(doorbells));
	strreplace(doorbells, '?', size);
	EXPECT_DOORBELLS(test, RECV_DOORBELL, "%s", doorbells);
	if (memfree())
		EXPECT_WORDS(test, record, "%08X", list->count);
}

static void long_lists_are_split_among_doorbells(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(long_lists); i++) {
		struct test_qp *qp = make_qp(test, IB_QPT_RC, 600, NULL);
		struct test_srq *srq = make_srq(test, 600, 1);
		u32 count = long_lists[i].count;

		post_recvs(test, qp, count, 0);
		expect_announced(test, &long_lists[i], '2', qp->recv_db_rec);
		for (u32 slot = 1; !memfree() && slot < count; slot++)
			EXPECT_WORDS(test, wqe(qp, recv_slot(qp, slot - 1)), "%08X 00000082",
				     recv_slot(qp, slot) | 1);

		KUNIT_ASSERT_EQ(test, ib_post_srq_recv(srq->ib, recv_list(count, 0), NULL), 0);
		expect_announced(test, &long_lists[i], '0', srq->db_rec);
	}
}

static void rings_of_any_size_wrap(struct kunit *test)
{
	for (u32 asked = 1; asked <= 7; asked += 2) {
		struct test_qp *qp = make_qp(test, IB_QPT_RC, asked, NULL);
		u32 depth = qp->cap.max_recv_wr;

		for (u32 count = 0; count <= 3 * depth; count++) {
			u32 address = recv_slot(qp, count % depth);
			struct ib_wc wc;

			post_recvs(test, qp, 1, count);
			EXPECT_WORDS(test, wqe(qp, recv_slot(qp, (count + depth - 1) % depth)),
				     "%08X %s", address + !memfree(),
				     BY_FAMILY("00000082", "00000004"));
			if (memfree())
				EXPECT_WORDS(test, qp->recv_db_rec, "%08X", count + 1);
			else
				EXPECT_DOORBELLS(test, RECV_DOORBELL, "%08X ......01", address | 2);
			complete_recv(qp, count % depth);
			KUNIT_ASSERT_EQ(test, ib_poll_cq(qp->cq->ib, 1, &wc), 1);
			KUNIT_EXPECT_EQ(test, wc.wr_id, count);
		}
	}
}

static struct test_qp *make_qp_on(struct kunit *test, struct test_srq *srq)
{
	return make_qp_from(test, &(struct ib_qp_init_attr){
		.qp_type = IB_QPT_RC, .srq = srq->ib,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1 },
	});
}

static int post_shared(struct test_srq *srq, u32 count, u64 first_id)
{
	return ib_post_srq_recv(srq->ib, recv_list(count, first_id), NULL);
}

static void no_receive_in_reset_or_beside_an_srq(struct kunit *test)
{
	struct test_qp *shared = make_qp_on(test, make_srq(test, 3, 1));
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	move_qp(test, qp, IB_QPS_RESET);
	KUNIT_EXPECT_EQ(test, ib_post_recv(qp->ib, recv_list(1, 0), NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_post_recv(shared->ib, recv_list(1, 0), NULL), -EINVAL);
	EXPECT_NO_DOORBELL(test, RECV_DOORBELL);
	move_qp(test, qp, IB_QPS_INIT);
	post_recvs(test, qp, 1, 0);
}

/* Both queues have slots for three entries, and use the same one again and again. */
static void a_list_is_terminated_whatever_came_before(struct kunit *test)
{
	static const int counts[] = { 1, 2, 2, 1, 2, 3, 2, 0, 1, 3 };
	struct ib_sge sges[] = { DATA(1), DATA(2), DATA(3) };
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);
	struct test_srq *srq = make_srq(test, 1, 3);
	struct test_qp *shared = make_qp_on(test, srq);

	for (int i = 0; i < 2 * ARRAY_SIZE(counts); i++) {
		struct ib_recv_wr wr = { .sg_list = sges, .num_sge = counts[i / 2] };
		u32 end = 0x10 + 0x10 * wr.num_sge;

		KUNIT_ASSERT_EQ(test, ib_post_recv(qp->ib, &wr, NULL), 0);
		KUNIT_ASSERT_EQ(test, ib_post_srq_recv(srq->ib, &wr, NULL), 0);
		if (wr.num_sge)
			EXPECT_WORDS(test, wqe(qp, end - 0x10), "%08X " DATA_WORDS, wr.num_sge);
		if (wr.num_sge < 3 && memfree())
			EXPECT_WORDS(test, wqe(qp, end), TERMINATOR);
		if (wr.num_sge < 3)
			EXPECT_WORDS(test, fake_region(srq->lkey, i % 2 * 0x40 + end), TERMINATOR);

		complete_recv(qp, 0);
		complete_recv(shared, i % 2);
		KUNIT_ASSERT_STREQ(test, drain(qp->cq), "0");
		KUNIT_ASSERT_STREQ(test, drain(shared->cq), "0");
		fixture_forget();
	}
}

/* The reference's SRQ 0x12 is firmware's on these cards; the first free one is 0x40. */
static void golden_srq(struct kunit *test)
{
	struct test_srq *srq = make_srq(test, 3, 1);
	struct ib_sge sge = DATA(2048);
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };
	const __be32 *context = command(test, CMD_SW2HW_SRQ)->mailbox;

	if (memfree())
		EXPECT_WORDS(test, context, "02000040 ........ 00007FFF 40000002 %s",
			     "00000000 00000000 01000007 00000000 00000000");
	else
		EXPECT_WORDS(test, context,
			     "00000000 00000004 00000007 ........ 00000002 00000000");

	KUNIT_ASSERT_EQ(test, ib_post_srq_recv(srq->ib, &wr, NULL), 0);
	EXPECT_WORDS(test, fake_region(srq->lkey, 0x00), "00000041 00000000 00000000");
	EXPECT_WORDS(test, fake_region(srq->lkey, 0x10), "00000800 " DATA_WORDS " " TERMINATOR);
	EXPECT_WORDS(test, fake_region(srq->lkey, 0xc0), "00000000 %s",
		     BY_FAMILY("00000080", "00000000"));
	EXPECT_DOORBELLS(test, RECV_DOORBELL, "%s", BY_FAMILY("00000000 00004001", ""));
	if (memfree())
		EXPECT_WORDS(test, srq->db_rec, "00000001 000040A0");
}

static void srq_slots_return_in_the_order_of_completion(struct kunit *test)
{
	struct test_srq *srq = make_srq(test, 3, 1);
	struct test_qp *qp = make_qp_on(test, srq);

	KUNIT_EXPECT_EQ(test, post_shared(srq, 4, 10), -ENOMEM);
	complete_recv(qp, 2);
	complete_recv(qp, 0);
	/* Neither a second report of a slot nor one of the spare frees anything. */
	complete_recv(qp, 0);
	complete_recv(qp, 3);
	complete_recv(qp, 4);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "12 10");

	KUNIT_EXPECT_EQ(test, post_shared(srq, 3, 20), -ENOMEM);
	EXPECT_WORDS(test, fake_region(srq->lkey, 0xc0), "00000081");
	EXPECT_WORDS(test, fake_region(srq->lkey, 0x80), "00000001");
	EXPECT_DOORBELLS(test, RECV_DOORBELL, "%s",
			 BY_FAMILY("00000000 00004003 000000C0 00004002", ""));
	if (memfree())
		EXPECT_WORDS(test, srq->db_rec, "00000005");

	complete_recv(qp, 3);
	complete_recv(qp, 1);
	/* Each has a CQE of its own, whatever the count of doorbells says. */
	fake_put(add_cqe(qp->cq, qp->qpn, 0x80, CQE_RECV_ERROR), 0x10, 0x05000009);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "20 11 21!5");
}

static void purged_completions_return_their_srq_slots(struct kunit *test)
{
	struct test_srq *srq = make_srq(test, 3, 1);
	struct test_qp *qp = make_qp_on(test, srq);

	KUNIT_ASSERT_EQ(test, post_shared(srq, 3, 0), 0);
	complete_recv(qp, 0);
	add_cqe(qp->cq, qp->qpn, 0x40, CQE_RECV_ERROR);
	add_cqe(qp->cq, qp->qpn, 0x80, CQE_SEND_ERROR);
	fixture_forget();
	destroy(qp->ib);

	KUNIT_EXPECT_TRUE(test, command(test, CMD_2ERR) < command(test, CMD_2RST));
	KUNIT_EXPECT_EQ(test, post_shared(srq, 2, 0), 0);
	KUNIT_EXPECT_EQ(test, post_shared(srq, 1, 0), -ENOMEM);
}

static struct {
	struct ib_qp *qp;
	unsigned int flushes;
} failing;

static void post_behind_the_flush(const struct fake_command *command)
{
	if (command->opcode == CMD_2ERR && !failing.flushes++)
		WARN_ON(ib_post_recv(failing.qp, recv_list(1, 0), NULL));
}

/* In Tavor mode its doorbell tells the chip. */
static void a_receive_that_races_the_move_to_err_is_flushed_too(struct kunit *test)
{
	struct test_qp *qp = make_golden_qp(test, IB_QPT_RC);

	failing.qp = qp->ib;
	failing.flushes = 0;
	fake->replies.during = post_behind_the_flush;
	move_qp(test, qp, IB_QPS_ERR);
	flush_workqueue(fake->card.work_queue);
	KUNIT_EXPECT_EQ(test, failing.flushes, BY_FAMILY(1, 2));
}

static struct kunit_case recv_cases[] = {
	ON_FAMILIES(golden_vector_d),
	ON_FAMILIES(a_short_list_ends_where_a_full_one_was),
	ON_FAMILIES(bad_and_surplus_requests_leave_the_queue_intact),
	ON_FAMILIES(long_lists_are_split_among_doorbells),
	ON_FAMILIES(rings_of_any_size_wrap),
	ON_FAMILIES(no_receive_in_reset_or_beside_an_srq),
	ON_FAMILIES(a_list_is_terminated_whatever_came_before),
	ON_FAMILIES(golden_srq),
	ON_FAMILIES(srq_slots_return_in_the_order_of_completion),
	ON_FAMILIES(purged_completions_return_their_srq_slots),
	ON_FAMILIES(a_receive_that_races_the_move_to_err_is_flushed_too),
	{}
};

FIXTURE_SUITE(recv, fixture_plug_and_start);
