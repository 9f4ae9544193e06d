// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the kernel's objects are like between a halt and the replay, and after it. */

#include "datapath/resume.h"
#include "device/stages.h"
#include "fixture.h"
#include "verbs/port.h"
#include "verbs/qp_modify.h"

static void settle(void)
{
	flush_workqueue(fake->card.work_queue);
}

static void halt_chip(void)
{
	mthca_card_halt(&fake->card, NULL);
	settle();
	fixture_forget();
}

static void post_datagram(struct kunit *test, struct test_qp *qp, u64 id, int flags)
{
	struct ib_sge sge = DATA(32);
	struct ib_ud_wr ud = {
		.wr = { .wr_id = id, .opcode = IB_WR_SEND, .send_flags = flags,
			.sg_list = &sge, .num_sge = 1 },
		.ah = make_ah(test, &(struct rdma_ah_attr){ .ib.dlid = 5 }),
	};

	KUNIT_ASSERT_EQ(test, ib_post_send(qp->ib, &ud.wr, NULL), 0);
}

/* A receive whose entries are as long as its id */
static void post_marked_recv(struct kunit *test, struct test_qp *qp, u32 id, int entries)
{
	struct ib_sge sges[] = { DATA(id), DATA(id), DATA(id) };
	struct ib_recv_wr wr = { .wr_id = id, .sg_list = sges, .num_sge = entries };

	KUNIT_ASSERT_EQ(test, ib_post_recv(qp->ib, &wr, NULL), 0);
}

static void the_chip_is_told_the_same_as_the_first_time(struct kunit *test)
{
	static const u16 opcodes[] = {
		CMD_SW2HW_CQ, CMD_SW2HW_SRQ, CMD_RST2INIT, CMD_INIT2RTR, CMD_RTR2RTS,
	};
	struct fake_command *first = kunit_kcalloc(test, ARRAY_SIZE(opcodes), sizeof(*first),
						   GFP_KERNEL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, first);
	make_srq(test, 3, 1);
	make_qp(test, IB_QPT_UD, 4, NULL);
	for (int i = 0; i < ARRAY_SIZE(opcodes); i++)
		first[i] = *command(test, opcodes[i]);
	/* Nobody checks a datagram's sequence number, so that starts at 0 again. */
	fake_put(first[ARRAY_SIZE(opcodes) - 1].mailbox, 8 + 0x78, 0);

	halt_chip();
	fixture_replay(test);
	for (int i = 0; i < ARRAY_SIZE(opcodes); i++) {
		const struct fake_command *again = command(test, opcodes[i]);

		KUNIT_EXPECT_EQ(test, again->in_mod, first[i].in_mod);
		KUNIT_EXPECT_MEMEQ_MSG(test, again->mailbox, first[i].mailbox,
				       opcodes[i] == CMD_SW2HW_SRQ ? BY_FAMILY(0x20, 0x30) :
				       opcodes[i] == CMD_SW2HW_CQ ? 0x40 : 0xc0,
				       "opcode %#x", opcodes[i]);
	}
}

static void unpolled_completions_come_first_and_once(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 4, NULL);

	post_recvs(test, qp, 4, 1);
	complete_recv(qp, 0);
	complete_recv(qp, 1);
	halt_chip();
	fixture_replay(test);

	qp->cq->producer = 0;
	complete_recv(qp, 0);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "1 2 3");
	/* The chip must hear only of the entry that it has written since. */
	if (memfree())
		EXPECT_WORDS(test, qp->cq->ci_db_rec, "00000001");
	else
		EXPECT_DOORBELLS(test, CQ_DOORBELL, "01%06X 00000000", qp->cq->cqn);
	complete_recv(qp, 1);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "4");
}

static void a_qp_that_is_reset_loses_its_saved_completions(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 4, NULL);
	struct test_qp *other = make_qp(test, IB_QPT_UD, 4, qp->cq);

	post_recvs(test, qp, 1, 1);
	post_recvs(test, other, 1, 2);
	complete_recv(qp, 0);
	complete_recv(other, 0);
	halt_chip();
	fixture_replay(test);
	move_qp(test, qp, IB_QPS_RESET);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "2");
}

static void an_armed_cq_is_armed_again(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 3);

	make_cq(test, 3);
	fake_add_event(cq->eq, 0, cq->cqn, 0);
	fake_fire(cq->eq);
	halt_chip();
	ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP);
	KUNIT_EXPECT_EQ_MSG(test, fake->access_count, 0, "the halted chip was touched");

	fixture_replay(test);
	EXPECT_DOORBELLS(test, CQ_DOORBELL, BY_FAMILY("02%06X FFFFFFFF", "12%06X 00000000"),
			 cq->cqn);
}

/* The ring is full and has wrapped, and the oldest receive's size has no link left. */
static void receives_move_to_the_start_of_the_ring(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 4, NULL);

	post_recvs(test, qp, 3, 1);
	complete_recv(qp, 2);
	KUNIT_ASSERT_STREQ(test, drain(qp->cq), "3");
	post_marked_recv(test, qp, 4, 3);
	post_marked_recv(test, qp, 5, 1);
	post_marked_recv(test, qp, 6, 2);
	halt_chip();
	post_marked_recv(test, qp, 7, 1);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "");
	KUNIT_EXPECT_EQ_MSG(test, fake->access_count, 0, "the halted chip was touched");

	fixture_replay(test);
	if (memfree())
		EXPECT_WORDS(test, qp->recv_db_rec, "00000004");
	else
		EXPECT_DOORBELLS(test, RECV_DOORBELL, "00000004 %06X04", qp->qpn);
	qp->cq->producer = 0;
	for (u32 slot = 0; slot < 4; slot++) {
		static const u8 links[] = { 0x82, 0x83, 0x82, 0x80 };

		EXPECT_WORDS(test, wqe(qp, recv_slot(qp, slot)), "%08X %08X ........ ........ %08X",
			     recv_slot(qp, (slot + 1) % 4) | BY_FAMILY(1, 0),
			     BY_FAMILY(links[slot], 4),
			     4 + slot);
		complete_recv(qp, slot);
	}
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "4 5 6 7");
}

static void many_receives_take_several_doorbells(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 300, NULL);

	post_recvs(test, qp, 258, 0);
	halt_chip();
	fixture_replay(test);
	EXPECT_DOORBELLS(test, RECV_DOORBELL, "00000002 %06X00 %08X %06X02", qp->qpn,
			 recv_slot(qp, 256) | 2, qp->qpn);
}

static void datagrams_are_sent_and_lost(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 4, NULL);

	post_datagram(test, qp, 1, IB_SEND_SIGNALED);
	post_datagram(test, qp, 2, 0);
	ib_req_notify_cq(qp->cq->ib, IB_CQ_NEXT_COMP);
	halt_chip();
	KUNIT_EXPECT_EQ(test, qp->cq->events, 1);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "1");

	post_datagram(test, qp, 3, IB_SEND_SIGNALED);
	post_datagram(test, qp, 4, 0);
	fixture_replay(test);
	EXPECT_NO_DOORBELL(test, SEND_DOORBELL);

	post_datagram(test, qp, 5, IB_SEND_SIGNALED);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%08X %06X05",
			 BY_FAMILY(send_slot(qp, 0), 0x01000000) | 0x0a, qp->qpn);
	complete_send(qp, 0);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "3 5");
}

static void note_event(struct ib_event *event, void *context)
{
	unsigned int *seen = context;

	seen[event->event]++;
}

static void a_connection_ends_in_error_and_can_start_anew(struct kunit *test)
{
	struct test_qp *qp = make_qp_from(test, &(struct ib_qp_init_attr){
		.qp_type = IB_QPT_RC, .srq = make_srq(test, 3, 1)->ib,
		.cap = { .max_send_wr = 4, .max_send_sge = 2 },
	});
	static unsigned int seen[IB_EVENT_WQ_FATAL + 1];
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	memset(seen, 0, sizeof(seen));
	qp->ib->event_handler = note_event;
	qp->ib->qp_context = seen;
	post_sends(test, qp, 2, 1);
	halt_chip();
	fixture_replay(test);
	KUNIT_EXPECT_NULL(test, fake_find(CMD_RST2INIT));
	KUNIT_EXPECT_EQ(test, seen[IB_EVENT_QP_FATAL], 1);
	KUNIT_EXPECT_EQ(test, seen[IB_EVENT_QP_LAST_WQE_REACHED], 1);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "1!5 2!5");

	/* What ib_drain_qp() does. An arm that comes after the post must find it too. */
	fixture_forget();
	KUNIT_EXPECT_EQ(test, mthca_query_qp(qp->ib, &attr, IB_QP_STATE, &init), 0);
	KUNIT_EXPECT_EQ(test, attr.qp_state, IB_QPS_ERR);
	move_qp(test, qp, IB_QPS_ERR);
	post_sends(test, qp, 1, 3);
	settle();
	ib_req_notify_cq(qp->cq->ib, IB_CQ_NEXT_COMP);
	settle();
	KUNIT_EXPECT_EQ(test, qp->cq->events, 1);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "3!5");
	move_qp(test, qp, IB_QPS_RESET);
	KUNIT_EXPECT_EQ(test, fake->command_count, 0);
	EXPECT_NO_DOORBELL(test, SEND_DOORBELL);

	ready_qp(test, qp);
	post_sends(test, qp, 1, 4);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "");
	complete_send(qp, 0);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "4");
	KUNIT_EXPECT_TRUE(test, mthca_cq_plain(to_mthca_cq(qp->cq->ib)));
}

static void an_srq_gets_its_receives_and_its_limit_back(struct kunit *test)
{
	struct test_srq *srq = make_srq(test, 7, 1);
	struct test_qp *qp = make_qp_from(test, &(struct ib_qp_init_attr){
		.qp_type = IB_QPT_UD, .srq = srq->ib, .cap = { .max_send_wr = 1 },
	});
	struct ib_srq_attr limit = { .srq_limit = 2 };

	KUNIT_ASSERT_EQ(test, ib_post_srq_recv(srq->ib, recv_list(4, 1), NULL), 0);
	KUNIT_ASSERT_EQ(test, ib_modify_srq(srq->ib, &limit, IB_SRQ_LIMIT), 0);
	add_cqe(qp->cq, qp->qpn, 0x80, CQE_RECEIVED(0x04));
	add_cqe(qp->cq, qp->qpn, 0x00, CQE_RECEIVED(0x04));
	halt_chip();
	KUNIT_ASSERT_EQ(test, ib_post_srq_recv(srq->ib, recv_list(1, 5), NULL), 0);
	KUNIT_EXPECT_EQ_MSG(test, fake->access_count, 0, "the halted chip was touched");

	fixture_replay(test);
	KUNIT_EXPECT_EQ(test, command(test, CMD_ARM_SRQ)->in, 2);
	if (memfree())
		EXPECT_WORDS(test, srq->db_rec, "00000003");
	else
		EXPECT_DOORBELLS(test, RECV_DOORBELL, "00000000 %06X03", srq->srqn);

	KUNIT_ASSERT_EQ(test, ib_post_srq_recv(srq->ib, recv_list(1, 6), NULL), 0);
	qp->cq->producer = 0;
	for (u32 address = 0; address < 0x100; address += 0x40) {
		EXPECT_WORDS(test, fake_region(srq->lkey, address), "%08X %08X", address + 0x41,
			     memfree() || address == 0xc0 ? 0 : 0x80);
		EXPECT_WORDS(test, fake_region(srq->lkey, address + 0x10),
			     "00000020 " DATA_WORDS " 00000000 00000100");
		add_cqe(qp->cq, qp->qpn, address, CQE_RECEIVED(0x04));
	}
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "3 1 2 4 5 6");
}

static void address_vectors_return_to_their_places(struct kunit *test)
{
	void *table = fake_table(mthca_table(the_dev(), MTHCA_TABLE_AV)->base);

	make_ah(test, &(struct rdma_ah_attr){ .ib.dlid = 0x11 });
	halt_chip();
	memset(table, 0, 64);
	make_ah(test, &(struct rdma_ah_attr){ .ib.dlid = 0x22 });
	KUNIT_EXPECT_NULL_MSG(test, memchr_inv(table, 0, 64), "the halted chip was touched");

	fixture_replay(test);
	EXPECT_WORDS(test, table, "01000007 00000011");
	EXPECT_WORDS(test, table + 32, "01000007 00000022");
}

static void a_halted_port_is_down_and_takes_capabilities(struct kunit *test)
{
	struct ib_port_modify change = { .set_port_cap_mask = IB_PORT_SM };
	struct ib_device *ibdev = &the_dev()->ib;
	struct ib_port_attr attr;
	u16 pkey;

	mthca_port(the_dev(), 1)->blocks[0].pkeys[1] = cpu_to_be16(0x8011);
	halt_chip();
	KUNIT_ASSERT_EQ(test, mthca_modify_port(ibdev, 1, 0, &change), 0);
	KUNIT_ASSERT_EQ(test, mthca_query_port(ibdev, 1, &attr), 0);
	KUNIT_EXPECT_EQ(test, attr.state, IB_PORT_DOWN);
	KUNIT_EXPECT_EQ(test, attr.port_cap_flags, IB_PORT_SM);
	KUNIT_ASSERT_EQ(test, mthca_query_pkey(ibdev, 1, 1, &pkey), 0);
	KUNIT_EXPECT_EQ(test, pkey, 0x8011);

	fixture_replay(test);
	EXPECT_WORDS(test, command(test, CMD_SET_IB)->mailbox, "00000000 00000002");
	KUNIT_ASSERT_EQ(test, mthca_query_pkey(ibdev, 1, 1, &pkey), 0);
	KUNIT_EXPECT_EQ(test, pkey, 0x8011);

	mthca_port_link_changed(mthca_port(the_dev(), 1), true);
	KUNIT_ASSERT_EQ(test, mthca_query_pkey(ibdev, 1, 1, &pkey), 0);
	KUNIT_EXPECT_EQ(test, pkey, 0);
}

static void what_is_destroyed_meanwhile_is_not_replayed(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 4, NULL);

	halt_chip();
	destroy(qp->ib);
	destroy(qp->cq->ib);
	KUNIT_EXPECT_EQ(test, fake->command_count, 0);
	fixture_replay(test);
	KUNIT_EXPECT_NULL(test, fake_find(CMD_RST2INIT));
	KUNIT_EXPECT_NULL(test, fake_find(CMD_SW2HW_CQ));
}

static void a_replay_that_fails_anywhere_can_be_repeated(struct kunit *test)
{
	static const u16 opcodes[] = {
		CMD_QUERY_FW, CMD_INIT_HCA, CMD_SW2HW_MPT, CMD_SW2HW_EQ, CMD_NOP, CMD_MAD_IFC,
		CMD_SW2HW_CQ, CMD_RST2INIT, CMD_RTR2RTS, CMD_SET_IB,
	};
	struct ib_port_modify change = { .set_port_cap_mask = IB_PORT_SM };
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 4, NULL);

	KUNIT_ASSERT_EQ(test, mthca_modify_port(&the_dev()->ib, 1, 0, &change), 0);
	post_recvs(test, qp, 3, 1);
	complete_recv(qp, 0);
	halt_chip();
	fake->replies.status = 1;
	for (int i = 0; i < ARRAY_SIZE(opcodes); i++) {
		fake->replies.refused = opcodes[i];
		KUNIT_EXPECT_EQ_MSG(test, mthca_stages_replay(the_dev()), -EIO, "%#x", opcodes[i]);
		KUNIT_EXPECT_TRUE(test, mthca_halted(the_dev()));
	}

	fake->replies.refused = 0;
	fixture_replay(test);
	qp->cq->producer = 0;
	complete_recv(qp, 0);
	complete_recv(qp, 1);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "1 2 3");
}

static void a_card_that_answers_otherwise_is_not_replayed(struct kunit *test)
{
	__be32 *words[] = {
		&fake->replies.firmware[0x04 / 4], &fake->replies.limits[0x38 / 4],
		&fake->replies.adapter[0x20 / 4 + 0xd0 / 4],
	};
	struct mthca_limits limits = the_dev()->limits;

	halt_chip();
	for (int i = 0; i < ARRAY_SIZE(words); i++) {
		*words[i] ^= cpu_to_be32(1);
		KUNIT_EXPECT_EQ_MSG(test, mthca_stages_replay(the_dev()), -ESTALE, "reply %d", i);
		*words[i] ^= cpu_to_be32(1);
	}
	KUNIT_EXPECT_EQ(test, the_dev()->limits.gids, limits.gids);
}

static void an_idle_send_queue_resumes_without_memory(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 4, NULL);

	post_datagram(test, qp, 1, IB_SEND_SIGNALED);
	complete_send(qp, 0);
	KUNIT_ASSERT_STREQ(test, drain(qp->cq), "1");

	fake_fail_step(1);
	KUNIT_EXPECT_EQ(test, mthca_sq_resume(&to_mthca_qp(qp->ib)->sq), 0);
	fake_fail_step(0);
}

static struct kunit_case replay_cases[] = {
	ON_FAMILIES(the_chip_is_told_the_same_as_the_first_time),
	ON_FAMILIES(unpolled_completions_come_first_and_once),
	ON_FAMILIES(a_qp_that_is_reset_loses_its_saved_completions),
	ON_FAMILIES(an_armed_cq_is_armed_again),
	ON_FAMILIES(receives_move_to_the_start_of_the_ring),
	ON_TAVOR(many_receives_take_several_doorbells),
	ON_FAMILIES(datagrams_are_sent_and_lost),
	ON_FAMILIES(a_connection_ends_in_error_and_can_start_anew),
	ON_FAMILIES(an_srq_gets_its_receives_and_its_limit_back),
	ON_TAVOR(address_vectors_return_to_their_places),
	ON_FAMILIES(a_halted_port_is_down_and_takes_capabilities),
	ON_FAMILIES(what_is_destroyed_meanwhile_is_not_replayed),
	ON_FAMILIES(a_replay_that_fails_anywhere_can_be_repeated),
	ON_FAMILIES(a_card_that_answers_otherwise_is_not_replayed),
	ON_SINAI(an_idle_send_queue_resumes_without_memory),
	{}
};

FIXTURE_SUITE(replay, fixture_plug_and_start);
