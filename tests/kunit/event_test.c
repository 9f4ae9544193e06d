// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Arming, event queues and interrupts: hardware reference, chapters 04 and 05. */

#include "cq.h"
#include "event/irq.h"
#include "fixture.h"

static void notify(struct test_cq *cq)
{
	fake_add_event(cq->eq, 0x00, cq->cqn, 0);
	fake_fire(cq->eq);
}

static void expect_armed(struct kunit *test, struct test_cq *cq, bool solicited,
			 u32 sequence, u32 consumer)
{
	u32 command = solicited ? BY_FAMILY(3, 1) : 2;

	fixture_forget();
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(cq->ib, solicited ? IB_CQ_SOLICITED :
								   IB_CQ_NEXT_COMP), 0);
	EXPECT_DOORBELLS(test, CQ_DOORBELL, "%X%X%06X %08X", BY_FAMILY(0, sequence), command,
			 cq->cqn, BY_FAMILY(0xffffffff, consumer));
	if (memfree())
		EXPECT_WORDS(test, cq->arm_db_rec, "%08X %06X%02X", consumer, cq->cqn,
			     0x40 | sequence << 3 | command);
}

static void each_event_moves_the_sequence_number_on(struct kunit *test)
{
	static const u32 sequences[] = { 1, 2, 3, 0, 1, 2 };
	struct test_qp *qp;
	struct test_cq *cq;

	fixture_start(test);
	cq = make_cq(test, 3);
	qp = make_qp(test, IB_QPT_RC, 8, cq);
	post_recvs(test, qp, 8, 0);
	for (u32 i = 0; i < ARRAY_SIZE(sequences); i++) {
		expect_armed(test, cq, true, sequences[i], i);
		expect_armed(test, cq, false, sequences[i], i);
		complete_recv(qp, i);
		notify(cq);
		KUNIT_EXPECT_EQ(test, cq->events, i + 1);
		drain(cq);
	}
}

static void missed_events_are_reported_truthfully(struct kunit *test)
{
	const int asking = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct test_qp *qp;

	fixture_start(test);
	qp = make_qp(test, IB_QPT_RC, 4, NULL);
	post_recvs(test, qp, 2, 0);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(qp->cq->ib, asking), 0);
	complete_recv(qp, 0);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(qp->cq->ib, asking), 1);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(qp->cq->ib, IB_CQ_NEXT_COMP), 0);
	EXPECT_DOORBELLS(test, CQ_DOORBELL,
			 ".2000080 ........ .2000080 ........ .2000080 ........");
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "0");
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(qp->cq->ib, asking), 0);
}

static void an_arm_takes_no_lock(struct kunit *test)
{
	const int asking = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct mthca_cq *cq;
	int missed;

	fixture_start(test);
	cq = to_mthca_cq(make_cq(test, 3)->ib);
	ib_req_notify_cq(&cq->ib, asking);

	spin_lock_irq(&cq->lock);
	missed = cq->lockless_epoch == cq->epoch ? ib_req_notify_cq(&cq->ib, asking) : -EDEADLK;
	spin_unlock_irq(&cq->lock);
	KUNIT_EXPECT_EQ(test, missed, 0);
}

static void arm_again(struct ib_cq *cq, void *context)
{
	ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
}

/* Every write to a BAR since fixture_forget(), in order, as OFFSET=VALUE */
static const char *all_writes(void)
{
	static char text[256];
	size_t used = 0;

	memset(text, 0, sizeof(text));
	for (unsigned int i = 0; i < fake->access_count; i++) {
		const struct fake_access *write = &fake->accesses[i];

		used += scnprintf(text + used, sizeof(text) - used, " %lX=%X",
				  write->offset - (write->space == FAKE_UAR ? FAKE_KERNEL_UAR : 0),
				  write->value);
	}
	return text + 1;
}

/* Delivers one event to a consumer that arms again in its handler. */
static const char *serve_one_event(struct kunit *test)
{
	struct test_cq *cq;

	fixture_start(test);
	cq = make_cq(test, 3);
	cq->ib->comp_handler = arm_again;
	fixture_forget();
	notify(cq);
	return all_writes();
}

static void a_message_is_served_in_order(struct kunit *test)
{
	KUNIT_EXPECT_STREQ(test, serve_one_event(test), BY_FAMILY(
		"28=3000001 2C=80 20=2000080 24=FFFFFFFF 28=4000001 2C=1 28=2000001 2C=0",
		"20=22000080 24=0 72008=1 6174C=2"));
}

static void the_line_is_served_in_order(struct kunit *test)
{
	mthca_params.msi_x = 0;
	KUNIT_EXPECT_STREQ(test, serve_one_event(test), BY_FAMILY(
		"F00DC=20 8070C=2 28=3000001 2C=80 20=2000080 24=FFFFFFFF 28=4000001 2C=1 28=2000001 2C=0",
		"F00DC=20 20=22000080 24=0 72008=1 6174C=E"));
	KUNIT_EXPECT_EQ(test, fake->eqs[COMPLETION_EQ].interrupt, 5);
}

static void a_high_pin_and_an_interrupt_of_another_device(struct kunit *test)
{
	mthca_params.msi_x = 0;
	fake_put(fake->replies.adapter, 0x10, 39 << 24);
	fixture_start(test);
	fixture_forget();
	KUNIT_EXPECT_EQ(test, fake_interrupt(0), IRQ_NONE);
	KUNIT_EXPECT_STREQ(test, all_writes(), BY_FAMILY("F00D8=80", "F00D8=80 6174C=E"));
}

static void an_event_may_outlive_its_cq(struct kunit *test)
{
	struct test_cq *gone, *cq;

	fixture_start(test);
	gone = make_cq(test, 3);
	cq = make_cq(test, 3);
	destroy(gone->ib);
	notify(gone);
	fake_add_event(cq->eq, 0x00, cq->cqn + 0x100, 0);
	notify(cq);
	KUNIT_EXPECT_EQ(test, gone->events, 0);
	KUNIT_EXPECT_EQ(test, cq->events, 1);
}

/* Tavor mode wants a slot, and mem-free a count that runs on. */
static void the_consumer_index_across_the_wrap(struct kunit *test)
{
	struct fake_eq *eq = &fake->eqs[COMPLETION_EQ];
	struct test_cq *cq;

	fixture_start(test);
	cq = make_cq(test, 3);
	while (eq->producer < eq->slots + 3) {
		fixture_forget();
		notify(cq);
	}
	KUNIT_EXPECT_EQ(test, cq->events, eq->slots + 3);
	if (memfree())
		EXPECT_WRITES(test, FAKE_REGS, EQ_CONSUMER(COMPLETION_EQ), "%08X", eq->slots + 3);
	else
		EXPECT_DOORBELLS(test, EQ_DOORBELL,
				 "03000001 00000080 04000001 00000003 02000001 00000000");
}

static void note_event(struct ib_event *event, void *seen)
{
	*(int *)seen = event->event;
}

#define ENDLESS	100000

/* A CQ that has its next event before the last one's handler returns */
static void flood(struct ib_cq *ibcq, void *context)
{
	struct test_cq *cq = context;

	if (++cq->events < ENDLESS)
		fake_add_event(cq->eq, 0x00, cq->cqn, 0);
}

static void check_that_a_flood_starves_nothing(struct kunit *test)
{
	struct test_cq *flooded = make_cq(test, 3), *neighbour = make_cq(test, 3);
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, neighbour);
	int seen = -1;

	flooded->ib->comp_handler = flood;
	qp->ib->event_handler = note_event;
	qp->ib->qp_context = &seen;
	notify(flooded);
	KUNIT_EXPECT_EQ_MSG(test, flooded->events, fake->eqs[COMPLETION_EQ].slots,
			    "the handler keeps its CPU");

	/* What queues behind the flood is served, and so is what waits elsewhere. */
	notify(neighbour);
	KUNIT_EXPECT_EQ(test, neighbour->events, 1);
	fake_add_event(ASYNC_EQ, 0x03, qp->qpn, 0);
	fake_put(fake->regs, 0x80704, BIT(COMPLETION_EQ) | BIT(ASYNC_EQ));
	fake_interrupt(mthca_params.msi_x ? MTHCA_EQ_ASYNC : 0);
	KUNIT_EXPECT_EQ(test, seen, IB_EVENT_SQ_DRAINED);
	move_qp(test, qp, IB_QPS_ERR);

	/* Arming over the event that is left makes the chip interrupt again. */
	fixture_forget();
	fake_fire(COMPLETION_EQ);
	KUNIT_EXPECT_LE(test, flooded->events, 8 * fake->eqs[COMPLETION_EQ].slots);
	if (memfree()) {
		EXPECT_WORDS(test, fake->regs + EQ_CONSUMER(COMPLETION_EQ), "%08X",
			     fake->eqs[COMPLETION_EQ].producer - 1);
		KUNIT_EXPECT_TRUE(test, fake_get(fake->regs, 0x6174c) & BIT(COMPLETION_EQ));
	} else {
		EXPECT_WORDS(test, fake->uars + FAKE_KERNEL_UAR + EQ_DOORBELL, "02000001");
	}
	flooded->events = ENDLESS;
}

static void a_flood_of_messages_starves_nothing(struct kunit *test)
{
	fixture_start(test);
	check_that_a_flood_starves_nothing(test);
}

static void a_flood_on_the_line_starves_nothing(struct kunit *test)
{
	mthca_params.msi_x = 0;
	fixture_start(test);
	check_that_a_flood_starves_nothing(test);
}

static void asynchronous_events_reach_their_object(struct kunit *test)
{
	enum { NONE = -1, QP, CQ, SRQ };
	static const int rows[][3] = {
		{ 0x01, QP, IB_EVENT_PATH_MIG }, { 0x02, QP, IB_EVENT_COMM_EST },
		{ 0x03, QP, IB_EVENT_SQ_DRAINED }, { 0x04, CQ, IB_EVENT_CQ_ERR },
		{ 0x05, QP, IB_EVENT_QP_FATAL }, { 0x07, QP, IB_EVENT_PATH_MIG_ERR },
		{ 0x10, QP, IB_EVENT_QP_REQ_ERR }, { 0x11, QP, IB_EVENT_QP_ACCESS_ERR },
		{ 0x12, SRQ, IB_EVENT_SRQ_ERR }, { 0x13, QP, IB_EVENT_QP_LAST_WQE_REACHED },
		{ 0x14, SRQ, IB_EVENT_SRQ_LIMIT_REACHED },
		{ 0x06, QP, NONE }, { 0x09, QP, NONE }, { 0xff, QP, NONE },
	};
	struct test_srq *srq;
	struct test_qp *qp;
	int seen[3];

	fixture_start(test);
	qp = make_qp(test, IB_QPT_RC, 1, NULL);
	srq = make_srq(test, 1, 1);
	qp->ib->event_handler = note_event;
	qp->ib->qp_context = &seen[QP];
	qp->cq->ib->event_handler = note_event;
	qp->cq->ib->cq_context = &seen[CQ];
	srq->ib->event_handler = note_event;
	srq->ib->srq_context = &seen[SRQ];

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		u32 numbers[] = { qp->qpn, qp->cq->cqn, srq->srqn };

		memset(seen, NONE, sizeof(seen));
		fake_add_event(ASYNC_EQ, rows[i][0], numbers[rows[i][1]], 0);
		fake_fire(ASYNC_EQ);
		for (int object = QP; object <= SRQ; object++)
			KUNIT_EXPECT_EQ_MSG(test, seen[object],
					    object == rows[i][1] ? rows[i][2] : NONE,
					    "type %#x", rows[i][0]);
	}
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 3);
}

static void eq_contexts_and_mappings(struct kunit *test)
{
	const struct fake_command *told;

	fixture_start(test);
	told = command(test, CMD_SW2HW_EQ);
	KUNIT_EXPECT_EQ(test, told->in_mod, COMMAND_EQ);
	EXPECT_WORDS(test, told->mailbox, BY_FAMILY(
		"01040100 00000000 00000000 08000002 00000000 00000082 00000000",
		"01040900 00000000 00000000 08000000 00000000 00000082 00000004"));
	told = command(test, CMD_MAP_EQ);
	KUNIT_EXPECT_EQ(test, told->in_mod, COMMAND_EQ);
	KUNIT_EXPECT_EQ(test, told->in, 0x400);
	KUNIT_EXPECT_EQ(test, told[-1].in_mod, ASYNC_EQ);
	KUNIT_EXPECT_EQ(test, told[-1].in, 0x1f43fe);
}

/* Every QP can fail at once, and one on an SRQ reports that twice. */
static void eqs_have_room_for_an_event_of_every_object(struct kunit *test)
{
	mthca_params.sizes.num_qp = 4096;
	mthca_params.sizes.num_cq = 1024;
	fixture_start(test);
	KUNIT_EXPECT_GT(test, fake->eqs[COMPLETION_EQ].slots, 1024 - 128);
	KUNIT_EXPECT_GT(test, fake->eqs[ASYNC_EQ].slots, 2 * (4096 - 1024) + 960);
}

static void a_cq_leaves_a_full_vector_for_the_first(struct kunit *test)
{
	struct mthca_eq *further;
	u32 cqs = 0;

	mthca_params.comp_vectors = 2;
	fixture_start(test);
	KUNIT_ASSERT_EQ(test, mthca_irq_add_vector(the_dev()), 0);
	further = &the_dev()->eq_table->eqs[MTHCA_BASIC_EQS];
	while (mthca_eq_get(the_dev(), 1) == further)
		KUNIT_ASSERT_LT(test, ++cqs, fake->eqs[further->eqn].slots);
	KUNIT_EXPECT_GT(test, cqs, 4000);
	KUNIT_EXPECT_EQ(test, mthca_eq_get(the_dev(), 1)->eqn, COMPLETION_EQ);
	mthca_eq_put(further);
	KUNIT_EXPECT_PTR_EQ(test, mthca_eq_get(the_dev(), 1), further);
	fixture_note_numbers();
}

static void an_eq_that_overflows_is_installed_anew(struct kunit *test)
{
	struct test_cq *lost, *waiting, *idle;

	fixture_start(test);
	lost = make_cq(test, 3);
	waiting = make_cq(test, 3);
	idle = make_cq(test, 3);
	ib_req_notify_cq(lost->ib, IB_CQ_NEXT_COMP);
	ib_req_notify_cq(waiting->ib, IB_CQ_NEXT_COMP);
	fake->replies.fired_cqn = lost->cqn;
	fixture_forget();
	overflow_completion_eq();

	KUNIT_EXPECT_EQ(test, command(test, CMD_SW2HW_EQ)->in_mod, COMPLETION_EQ);
	KUNIT_EXPECT_EQ(test, lost->events, 1);
	/* Only a chip in Tavor mode does not mind an event too many. */
	KUNIT_EXPECT_EQ(test, waiting->events, !the_dev()->memfree);
	KUNIT_EXPECT_EQ(test, idle->events, 0);
	notify(idle);
	KUNIT_EXPECT_EQ(test, idle->events, 1);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_FAILURES), 0);
}

static void fire_when_asked(const struct fake_command *command)
{
	if (command->opcode != CMD_QUERY_CQ)
		return;
	fake->replies.during = NULL;
	fake_add_event(COMPLETION_EQ, 0x00, command->in_mod, 0);
}

static void an_event_that_comes_during_a_repair_is_not_made_up_too(struct kunit *test)
{
	struct test_cq *cq;

	fixture_start(test);
	cq = make_cq(test, 3);
	ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP);
	fake->replies.fired_cqn = cq->cqn;
	fake->replies.during = fire_when_asked;
	overflow_completion_eq();
	KUNIT_EXPECT_EQ(test, cq->events, 1);
}

static void each_eq_has_its_own_vector_up_to_the_last(struct kunit *test)
{
	mthca_params.comp_vectors = 30;
	fixture_start(test);
	while (the_dev()->eq_table->count < the_dev()->eq_table->capacity)
		KUNIT_ASSERT_EQ(test, mthca_irq_add_vector(the_dev()), 0);
	fixture_note_numbers();
	KUNIT_EXPECT_EQ(test, mthca_comp_vectors(the_dev()->eq_table), 29);
	for (u32 number = 1; number < 32; number++)
		KUNIT_EXPECT_EQ(test, fake->eqs[number].interrupt, 0x80 + number - 1);
}

static void vectors_have_their_cpus_again_after_a_reset(struct kunit *test)
{
	mthca_params.comp_vectors = 2;
	fixture_start(test);
	if (mthca_comp_vectors(the_dev()->eq_table) == 1)
		KUNIT_ASSERT_EQ(test, mthca_irq_add_vector(the_dev()), 0);
	fixture_note_numbers();
	fixture_halt();
	fixture_replay(test);
	for (int i = 0; i < 2; i++)
		KUNIT_EXPECT_TRUE(test, fake->irqs[mthca_comp_eq(the_dev()->eq_table, i)->irq].has_cpu);
}

static void a_reset_spares_an_overflowed_eq_its_repair(struct kunit *test)
{
	fixture_start(test);
	fixture_halt();
	the_dev()->eq_table->eqs[MTHCA_EQ_ASYNC].overflowed = true;
	fixture_replay(test);
	KUNIT_EXPECT_FALSE(test, the_dev()->eq_table->eqs[MTHCA_EQ_ASYNC].overflowed);
}

static struct kunit_case event_cases[] = {
	ON_FAMILIES(each_event_moves_the_sequence_number_on),
	ON_FAMILIES(missed_events_are_reported_truthfully),
	ON_FAMILIES(an_arm_takes_no_lock),
	ON_FAMILIES(a_message_is_served_in_order),
	ON_FAMILIES(the_line_is_served_in_order),
	ON_FAMILIES(a_high_pin_and_an_interrupt_of_another_device),
	ON_FAMILIES(an_event_may_outlive_its_cq),
	ON_FAMILIES(the_consumer_index_across_the_wrap),
	ON_FAMILIES(a_flood_of_messages_starves_nothing),
	ON_FAMILIES(a_flood_on_the_line_starves_nothing),
	ON_FAMILIES(asynchronous_events_reach_their_object),
	ON_FAMILIES(eq_contexts_and_mappings),
	ON_SINAI(eqs_have_room_for_an_event_of_every_object),
	ON_SINAI(a_cq_leaves_a_full_vector_for_the_first),
	ON_FAMILIES(an_eq_that_overflows_is_installed_anew),
	ON_FAMILIES(an_event_that_comes_during_a_repair_is_not_made_up_too),
	ON_SINAI(each_eq_has_its_own_vector_up_to_the_last),
	ON_SINAI(vectors_have_their_cpus_again_after_a_reset),
	ON_SINAI(a_reset_spares_an_overflowed_eq_its_repair),
	{}
};

FIXTURE_SUITE(event, fixture_plug);
