// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each wait for one that cannot sleep: a handler, an RCU reader, a timer or a tasklet. */

#include "cq.h"
#include "device/stages.h"
#include "eq.h"
#include "event/irq.h"
#include "fixture.h"

static struct test_cq *cq;

/* How things stood when the other side went on */
static struct {
	u16 opcode;
	bool commanded, reset, lockless;
	unsigned int events;
} then;

static void look_around(void)
{
	then.commanded = fake_find(then.opcode);
	then.reset = false;
	for (unsigned int i = 0; i < fake->access_count; i++)
		if (fake->accesses[i].space == FAKE_REGS && fake->accesses[i].offset == FAKE_RESET)
			then.reset = true;
	then.events = cq->events;
}

/* The driver must wait for @party before it resets the chip or sends @opcode. */
static void hold_before(unsigned int party, void (*rest)(void), u16 opcode)
{
	fixture_forget();
	then = (typeof(then)){ opcode };
	fake_hold(party, rest);
}

static void expect_waited(struct kunit *test)
{
	KUNIT_EXPECT_FALSE_MSG(test, fake_is_held(), "the driver has not waited");
	KUNIT_EXPECT_FALSE_MSG(test, then.commanded || then.reset, "it has waited too late");
}

static struct {
	u8 type;
	u32 number;
	unsigned int delivered;
} next_event;

static void count_event(struct ib_event *event, void *context)
{
	next_event.delivered++;
}

/* A wait is of no use while the next handler can still find the object. */
static void handle_one_more(void)
{
	look_around();
	fake_add_event(ASYNC_EQ, next_event.type, next_event.number, 0);
	fake_fire(ASYNC_EQ);
}

static void check_destroy(struct kunit *test, void *object, unsigned int irq, u16 opcode, u8 type,
			  u32 number)
{
	next_event = (typeof(next_event)){ type, number };
	hold_before(FAKE_HANDLER + irq, handle_one_more, opcode);
	destroy(object);
	expect_waited(test);
	KUNIT_EXPECT_EQ_MSG(test, next_event.delivered, 0, "it has waited too early");
}

static void destroying_a_cq_waits_for_every_handler(struct kunit *test)
{
	for (unsigned int irq = 0; irq < MTHCA_BASIC_EQS; irq++) {
		struct test_cq *doomed = make_cq(test, 3);

		doomed->ib->event_handler = count_event;
		check_destroy(test, doomed->ib, irq, CMD_HW2SW_CQ, 0x04, doomed->cqn);
	}
}

static void destroying_a_qp_waits_for_every_handler(struct kunit *test)
{
	for (unsigned int irq = 0; irq < MTHCA_BASIC_EQS; irq++) {
		struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, cq);

		qp->ib->event_handler = count_event;
		check_destroy(test, qp->ib, irq, CMD_HW2SW_MPT, 0x03, qp->qpn);
	}
}

static void destroying_an_srq_waits_for_every_handler(struct kunit *test)
{
	for (unsigned int irq = 0; irq < MTHCA_BASIC_EQS; irq++) {
		struct test_srq *srq = make_srq(test, 1, 1);

		srq->ib->event_handler = count_event;
		check_destroy(test, srq->ib, irq, CMD_HW2SW_SRQ, 0x14, srq->srqn);
	}
}

static void interrupt_once_more(void)
{
	fake_add_event(cq->eq, 0x00, cq->cqn, 0);
	fake_fire(cq->eq);
	look_around();
}

static void a_repair_waits_for_the_handler(struct kunit *test)
{
	hold_before(FAKE_HANDLER + MTHCA_EQ_COMPLETION, interrupt_once_more, CMD_HW2SW_EQ);
	overflow_completion_eq();
	expect_waited(test);
	KUNIT_EXPECT_EQ_MSG(test, then.events, 0, "it has waited too early");
}

static void a_search_for_lost_events_waits_for_the_handler(struct kunit *test)
{
	fake_add_event(cq->eq, 0x00, cq->cqn, 0);
	hold_before(FAKE_HANDLER + MTHCA_EQ_COMPLETION, look_around, 0);
	mthca_irq_poll_now(the_dev());
	expect_waited(test);
	KUNIT_EXPECT_EQ(test, then.events, 0);
	KUNIT_EXPECT_EQ(test, cq->events, 1);
}

static void an_event_from_software_waits_for_the_handler(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, cq);

	mthca_card_halt(&fake->card, NULL);
	KUNIT_ASSERT_EQ(test, mthca_stages_replay(the_dev()), 0);
	post_recvs(test, qp, 1, 7);
	flush_workqueue(fake->card.work_queue);

	hold_before(FAKE_HANDLER + MTHCA_EQ_COMPLETION, look_around, 0);
	ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP);
	flush_workqueue(fake->card.work_queue);
	expect_waited(test);
	KUNIT_EXPECT_EQ(test, then.events, 0);
	KUNIT_EXPECT_EQ(test, cq->events, 1);
}

static void a_reset_waits_for_every_handler(struct kunit *test)
{
	for (unsigned int irq = 0; irq < MTHCA_BASIC_EQS; irq++) {
		hold_before(FAKE_HANDLER + irq, look_around, 0);
		KUNIT_ASSERT_TRUE(test, mthca_card_halt(&fake->card, NULL));
		expect_waited(test);
		KUNIT_ASSERT_EQ(test, mthca_stages_replay(the_dev()), 0);
	}
}

static void arm_once_more(void)
{
	look_around();
	ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP);
}

static void a_reset_waits_for_doorbells(struct kunit *test)
{
	hold_before(FAKE_RCU_READER, arm_once_more, 0);
	KUNIT_ASSERT_TRUE(test, mthca_card_halt(&fake->card, NULL));
	expect_waited(test);
	EXPECT_NO_DOORBELL(test, CQ_DOORBELL);
}

/* An arm has found the CQ's epoch dead, and its mark is not visible yet. */
static void leave_the_mark(void)
{
	fixture_forget();
	to_mthca_cq(cq->ib)->armed = true;
}

static void a_replay_waits_for_an_arm_that_the_chip_has_missed(struct kunit *test)
{
	mthca_card_halt(&fake->card, NULL);
	hold_before(FAKE_RCU_READER, leave_the_mark, 0);
	KUNIT_ASSERT_EQ(test, mthca_stages_replay(the_dev()), 0);
	expect_waited(test);
	EXPECT_DOORBELLS(test, CQ_DOORBELL, "12%06X 00000000", cq->cqn);
}

static void see_whether_arms_take_the_lock(void)
{
	look_around();
	then.lockless = to_mthca_cq(cq->ib)->lockless_epoch != MTHCA_NO_EPOCH;
}

static void a_resize_waits_for_an_arm_without_the_lock(struct kunit *test)
{
	ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP);
	hold_before(FAKE_RCU_READER, see_whether_arms_take_the_lock, CMD_RESIZE_CQ);
	KUNIT_ASSERT_EQ(test, mthca_resize_cq(cq->ib, 15, NULL), 0);
	expect_waited(test);
	KUNIT_EXPECT_FALSE_MSG(test, then.lockless, "it has waited too early");
}

static void reach_the_chip(void)
{
	fake->replies.fired_cqn = 0;
}

static void a_repair_waits_for_an_arm_on_its_way(struct kunit *test)
{
	ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP);
	fake->replies.fired_cqn = cq->cqn;
	hold_before(FAKE_RCU_READER, reach_the_chip, 0);
	overflow_completion_eq();
	expect_waited(test);
	KUNIT_EXPECT_EQ(test, cq->events, 0);
}

static void destroying_a_cq_waits_for_its_timer(struct kunit *test)
{
	hold_before(FAKE_TIMER, look_around, CMD_HW2SW_CQ);
	destroy(cq->ib);
	expect_waited(test);
}

static void destroying_a_qp_waits_for_its_tasklet(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, cq);

	hold_before(FAKE_TASKLET, look_around, 0);
	destroy(qp->ib);
	expect_waited(test);
}

static void a_fast_region_outlives_those_who_have_found_it(struct kunit *test)
{
	make_fast_mr(test);
	hold_before(FAKE_RCU_READER, look_around, 0);
	destroy_all();
	expect_waited(test);
}

static int set_up(struct kunit *test)
{
	int err = fixture_start_with_fast_reg(test);

	if (!err)
		cq = make_cq(test, 3);
	return err;
}

static struct kunit_case wait_atomic_cases[] = {
	ON_SINAI(destroying_a_cq_waits_for_every_handler),
	ON_SINAI(destroying_a_qp_waits_for_every_handler),
	ON_SINAI(destroying_an_srq_waits_for_every_handler),
	ON_SINAI(a_repair_waits_for_the_handler),
	ON_SINAI(a_search_for_lost_events_waits_for_the_handler),
	ON_SINAI(an_event_from_software_waits_for_the_handler),
	ON_SINAI(a_reset_waits_for_every_handler),
	ON_SINAI(a_reset_waits_for_doorbells),
	ON_SINAI(a_replay_waits_for_an_arm_that_the_chip_has_missed),
	ON_SINAI(a_resize_waits_for_an_arm_without_the_lock),
	ON_SINAI(a_repair_waits_for_an_arm_on_its_way),
	ON_SINAI(destroying_a_cq_waits_for_its_timer),
	ON_SINAI(destroying_a_qp_waits_for_its_tasklet),
	ON_SINAI(a_fast_region_outlives_those_who_have_found_it),
	{}
};

FIXTURE_SUITE(wait_atomic, set_up);
