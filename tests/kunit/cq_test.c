// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating, purging and resizing CQs (chapter 05), and standing in for a halted chip. */

#include "cq.h"
#include "fixture.h"

static void the_context_describes_an_empty_ring(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 8);
	const __be32 *context = command(test, CMD_SW2HW_CQ)->mailbox;

	KUNIT_EXPECT_EQ(test, cq->ib->cqe, 15);
	EXPECT_WORDS(test, context, "00040000 00000000 00000000 04000002 00000002 00000001 %s",
		     BY_FAMILY("00000000", "00000004"));
	EXPECT_WORDS(test, context + 8, "00000000 00000000 00000000 00000000 00000080 %s 00000000",
		     BY_FAMILY("00000000", "00007FFF"));
	EXPECT_WORDS(test, fake_mpt(cq->lkey), "F0020D00 ........ ........ %08X",
		     fake_get(context, 0x18));
	for (u32 slot = 0; slot < 16; slot++)
		EXPECT_WORDS(test, cqe(cq, slot) + 7, "00000080");
	if (memfree()) {
		EXPECT_WORDS(test, cq->ci_db_rec, "00000000 00008020");
		EXPECT_WORDS(test, cq->arm_db_rec, "00000000 00008040");
	}
}

/* Moves an empty CQ of @qp on to @position, using its send queue. */
static void advance(struct kunit *test, struct test_qp *qp, u32 position)
{
	while (qp->cq->producer < position) {
		post_sends(test, qp, 1, 0);
		complete_send(qp, qp->cq->producer % qp->cap.max_send_wr);
		KUNIT_ASSERT_STREQ(test, drain(qp->cq), "0");
	}
	fixture_forget();
}

/* Bit i of @victims gives entry i of five to the QP that goes. Returns @stays' next id. */
static u32 check_purge(struct kunit *test, struct test_qp *stays, struct test_qp *goes,
		       u32 victims, u32 id)
{
	struct test_cq *cq = stays->cq;
	char wanted[32] = {}, *end = wanted;
	u32 removed = 0;

	for (u32 i = 0; i < 5; i++) {
		if (victims & BIT(i)) {
			complete_recv(goes, removed++);
		} else {
			post_recvs(test, stays, 1, id);
			end += sprintf(end, " %u", id);
			complete_recv(stays, id++ % 8);
		}
	}

	fixture_forget();
	move_qp(test, goes, IB_QPS_RESET);
	if (memfree())
		EXPECT_WORDS(test, cq->ci_db_rec, "%08X", cq->producer - 5 + removed);
	else if (removed)
		EXPECT_DOORBELLS(test, CQ_DOORBELL, "01%06X %08X", cq->cqn, removed - 1);
	EXPECT_NO_DOORBELL(test, CQ_DOORBELL);

	/* Anything left over would now pass for the completion of these. */
	move_qp(test, goes, IB_QPS_INIT);
	post_recvs(test, goes, 5, 900);
	KUNIT_EXPECT_STREQ_MSG(test, drain(cq), &wanted[1], "victims %#x", victims);
	for (u32 slot = 0; slot < cq->slots; slot++)
		EXPECT_WORDS(test, cqe(cq, slot) + 7, "......80");
	return id;
}

static void a_reset_purges_the_qp_across_the_wrap(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 7);
	struct test_qp *stays = make_qp(test, IB_QPT_RC, 8, cq);
	struct test_qp *goes = make_qp(test, IB_QPT_RC, 8, cq);
	u32 id = 0;

	/* Five entries a round start at each of the eight slots in turn. */
	post_recvs(test, goes, 5, 900);
	for (u32 victims = 0; victims < 32; victims++)
		id = check_purge(test, stays, goes, victims, id);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 0);
}

static void destroying_a_qp_purges_both_of_its_cqs(struct kunit *test)
{
	struct test_cq *sends = make_cq(test, 3), *recvs = make_cq(test, 3);
	struct test_qp *stays = make_qp(test, IB_QPT_RC, 4, sends);
	struct test_qp *goes = make_qp_from(test, &(struct ib_qp_init_attr){
		.qp_type = IB_QPT_RC, .send_cq = sends->ib, .recv_cq = recvs->ib,
		.cap = { 4, 4, 1, 1 },
	});

	advance(test, stays, 3);
	post_sends(test, goes, 2, 90);
	post_recvs(test, goes, 1, 92);
	post_recvs(test, stays, 1, 7);
	complete_send(goes, 0);
	complete_recv(stays, 0);
	add_cqe(sends, goes->qpn, send_slot(goes, 1), CQE_SEND_ERROR);
	add_cqe(recvs, goes->qpn, 0, CQE_RECEIVED(0x04));
	destroy(goes->ib);

	KUNIT_EXPECT_EQ(test, command(test, CMD_2RST)->op_mod, 3);
	EXPECT_WORDS(test, cqe(recvs, 0) + 7, "......80");
	KUNIT_EXPECT_STREQ(test, drain(sends), "7");
	KUNIT_EXPECT_STREQ(test, drain(recvs), "");
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 0);
}

static void the_top_byte_of_the_qp_word_means_nothing(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	post_recvs(test, qp, 2, 0);
	add_cqe(qp->cq, 0xa5000000 | qp->qpn, recv_slot(qp, 0), CQE_RECEIVED(0x04));
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "0");

	add_cqe(qp->cq, 0xa5000000 | qp->qpn, recv_slot(qp, 1), CQE_RECEIVED(0x04));
	move_qp(test, qp, IB_QPS_RESET);
	EXPECT_WORDS(test, cqe(qp->cq, 1) + 7, "......80");
}

static void a_reset_qp_starts_again_at_slot_0(struct kunit *test)
{
	struct test_qp *qp = make_golden_qp(test, IB_QPT_RC);

	post_sends(test, qp, 3, 0);
	post_recvs(test, qp, 3, 0);
	move_qp(test, qp, IB_QPS_RESET);
	if (memfree()) {
		EXPECT_WORDS(test, qp->send_db_rec, "00000000 00040660");
		EXPECT_WORDS(test, qp->recv_db_rec, "00000000 00040680");
	}

	ready_qp(test, qp);
	post_sends(test, qp, 4, 10);
	post_recvs(test, qp, 4, 20);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s 00040602", BY_FAMILY("0000010A", "0400000A"));
	EXPECT_DOORBELLS(test, RECV_DOORBELL, "%s", BY_FAMILY("00000002 00040604", ""));
	complete_send(qp, 0);
	complete_recv(qp, 0);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "10 20");
}

static struct {
	struct test_qp *qp;
	bool poll;
	char polled[16];
	int missed;
} resizing;

/* The chip goes over to the new ring, and at once completes receive 3 there. */
static void switch_rings(const struct fake_command *told)
{
	struct test_cq *cq = resizing.qp->cq;

	if (told->opcode != CMD_RESIZE_CQ)
		return;
	if (!memfree())
		cq->producer %= cq->slots;
	cq->slots = BIT(fake_get(told->mailbox, 0x0c) >> 24);
	cq->lkey = fake_get(told->mailbox, 0x1c);
	complete_recv(resizing.qp, 3);
	if (resizing.poll)
		strscpy(resizing.polled, drain(cq), sizeof(resizing.polled));
}

static void check_resize(struct kunit *test, int from, int to, u32 start, bool poll)
{
	struct test_cq *cq = make_cq(test, from);
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 8, cq);

	advance(test, qp, start);
	post_recvs(test, qp, 8, 0);
	for (u32 slot = 0; slot < 3; slot++)
		complete_recv(qp, slot);

	resizing.qp = qp;
	resizing.poll = poll;
	fake->replies.during = switch_rings;
	KUNIT_ASSERT_EQ(test, mthca_resize_cq(cq->ib, to, NULL), 0);
	KUNIT_EXPECT_EQ(test, command(test, CMD_RESIZE_CQ)->op_mod, 1);
	KUNIT_EXPECT_EQ(test, cq->ib->cqe, to);
	KUNIT_EXPECT_EQ(test, cq->slots, to + 1);

	complete_recv(qp, 4);
	if (poll)
		KUNIT_EXPECT_STREQ(test, &resizing.polled[0], "0 1 2 3");
	KUNIT_EXPECT_STREQ_MSG(test, drain(cq), poll ? "4" : "0 1 2 3 4",
			       "from %d to %d at %u", from, to, start);
	if (memfree())
		EXPECT_WORDS(test, cq->ci_db_rec, "%08X", start + 5);
	destroy(qp->ib);
	destroy(cq->ib);
}

static void a_resize_keeps_entries_across_the_wrap(struct kunit *test)
{
	for (u32 start = 0; start < 8; start += 3) {
		check_resize(test, 3, 15, start, false);
		check_resize(test, 15, 7, 11 + start, false);
	}
}

static void a_poll_follows_a_resize_that_is_under_way(struct kunit *test)
{
	for (u32 start = 0; start < 8; start += 3)
		check_resize(test, 3, 15, start, true);
}

static void switch_rings_and_arm(const struct fake_command *told)
{
	switch_rings(told);
	if (told->opcode == CMD_RESIZE_CQ)
		resizing.missed = ib_req_notify_cq(resizing.qp->cq->ib,
						   IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS);
}

static void an_arm_follows_a_resize_that_is_under_way(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 8, make_cq(test, 3));

	post_recvs(test, qp, 8, 0);
	ib_req_notify_cq(qp->cq->ib, IB_CQ_NEXT_COMP);
	resizing.qp = qp;
	resizing.poll = false;
	resizing.missed = 0;
	fake->replies.during = switch_rings_and_arm;
	KUNIT_ASSERT_EQ(test, mthca_resize_cq(qp->cq->ib, 15, NULL), 0);
	KUNIT_EXPECT_EQ(test, resizing.missed, 1);
}

static void a_refused_resize_changes_nothing(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);
	struct ib_cq *cq = qp->cq->ib;

	post_recvs(test, qp, 4, 0);
	complete_recv(qp, 0);
	complete_recv(qp, 1);
	fake->replies.refused = CMD_RESIZE_CQ;
	fake->replies.status = 0x40;
	KUNIT_EXPECT_EQ(test, mthca_resize_cq(cq, 8, NULL), 0);
	KUNIT_EXPECT_EQ(test, mthca_resize_cq(cq, 0, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, mthca_resize_cq(cq, 131072, NULL), -EINVAL);
	KUNIT_EXPECT_TRUE(test, !fake_find(CMD_RESIZE_CQ));
	KUNIT_EXPECT_EQ(test, mthca_resize_cq(cq, 1, NULL), -EINVAL);

	KUNIT_EXPECT_EQ(test, cq->cqe, 15);
	complete_recv(qp, 2);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "0 1 2");
}

static void after_a_halt_software_flushes_each_request_once(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 3, NULL);
	struct test_cq *cq = qp->cq;

	advance(test, qp, 2);
	post_sends(test, qp, 3, 1);
	post_recvs(test, qp, 2, 11);
	complete_recv(qp, 0);
	ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP);
	fixture_halt();
	fixture_forget();
	KUNIT_EXPECT_EQ(test, cq->events, 1);
	KUNIT_EXPECT_STREQ(test, drain(cq), "11 1!5 2!5 3!5 12!5");

	/* What ib_drain_qp() does */
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP |
					       IB_CQ_REPORT_MISSED_EVENTS), 0);
	move_qp(test, qp, IB_QPS_ERR);
	flush_workqueue(fake->card.work_queue);
	KUNIT_EXPECT_EQ(test, cq->events, 1);
	post_sends(test, qp, 1, 4);
	post_recvs(test, qp, 1, 13);
	flush_workqueue(fake->card.work_queue);
	KUNIT_EXPECT_EQ(test, cq->events, 2);
	KUNIT_EXPECT_STREQ(test, drain(cq), "4!5 13!5");
	KUNIT_EXPECT_EQ_MSG(test, fake->access_count, 0, "the halted chip was touched");
}

static struct kunit_case cq_cases[] = {
	ON_FAMILIES(the_context_describes_an_empty_ring),
	ON_FAMILIES(a_reset_purges_the_qp_across_the_wrap),
	ON_FAMILIES(destroying_a_qp_purges_both_of_its_cqs),
	ON_FAMILIES(the_top_byte_of_the_qp_word_means_nothing),
	ON_FAMILIES(a_reset_qp_starts_again_at_slot_0),
	ON_FAMILIES(a_resize_keeps_entries_across_the_wrap),
	ON_FAMILIES(a_poll_follows_a_resize_that_is_under_way),
	ON_FAMILIES(an_arm_follows_a_resize_that_is_under_way),
	ON_FAMILIES(a_refused_resize_changes_nothing),
	ON_FAMILIES(after_a_halt_software_flushes_each_request_once),
	{}
};

FIXTURE_SUITE(cq, fixture_plug_and_start);
