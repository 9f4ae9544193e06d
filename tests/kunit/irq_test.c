// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Interrupts that cannot be had or get lost, and events about the card itself. */

#include "base/fatal.h"
#include "eq.h"
#include "event/irq.h"
#include "fixture.h"

static void a_card_without_any_interrupt_is_refused(struct kunit *test)
{
	mthca_params.msi_x = 0;
	fake_put(fake->replies.adapter, 0x10, 64 << 24);
	KUNIT_EXPECT_EQ(test, mthca_card_start(&fake->card), -ENODEV);
	EXPECT_PRINTED(test, "neither working MSI-X nor an INTx line");
}

static void add_completion_event(struct test_cq *cq)
{
	ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP);
	fake_add_event(COMPLETION_EQ, 0x00, cq->cqn, 0);
}

static void the_line_serves_after_a_fall_back_and_a_replay(struct kunit *test)
{
	struct test_cq *cq;

	fixture_start(test);
	KUNIT_ASSERT_EQ(test, mthca_irq_fall_back(the_dev()), 0);
	cq = make_cq(test, 3);
	mthca_card_halt(&fake->card, NULL);
	fixture_replay(test);
	KUNIT_EXPECT_EQ(test, fake->eqs[COMPLETION_EQ].interrupt, 5);
	add_completion_event(cq);
	fake_fire(COMPLETION_EQ);
	KUNIT_EXPECT_EQ(test, cq->events, 1);
}

/* The health watch is stopped, since it would fetch the event. */
static struct test_cq *start_with_a_waiting_event(struct kunit *test)
{
	struct test_cq *cq;

	fixture_start(test);
	cancel_delayed_work_sync(&the_dev()->fatal->watch);
	cq = make_cq(test, 3);
	add_completion_event(cq);
	return cq;
}

static void an_event_is_fetched_when_it_has_waited_through_two_looks(struct kunit *test)
{
	struct test_cq *cq;

	for (mthca_params.msi_x = 0; mthca_params.msi_x < 2; mthca_params.msi_x++) {
		cq = start_with_a_waiting_event(test);
		fake_put(fake->regs, 0x80704, BIT(COMPLETION_EQ));
		mthca_irq_poll_stuck(the_dev());
		KUNIT_EXPECT_EQ(test, cq->events, 0);
		mthca_irq_poll_stuck(the_dev());
		KUNIT_EXPECT_EQ(test, cq->events, 1);
		fake_put(fake->regs, 0x80704, 0);
		KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_LOST_INTERRUPTS), 1 + mthca_params.msi_x);
		fixture_stop();
	}
}

static void a_failed_chip_and_a_stopped_eq_are_left_alone(struct kunit *test)
{
	struct test_cq *cq;

	for (mthca_params.msi_x = 0; mthca_params.msi_x < 2; mthca_params.msi_x++) {
		cq = start_with_a_waiting_event(test);

		the_dev()->eq_table->eqs[MTHCA_EQ_COMPLETION].stopped = true;
		fake_fire(COMPLETION_EQ);
		mthca_irq_poll_now(the_dev());
		the_dev()->eq_table->eqs[MTHCA_EQ_COMPLETION].stopped = false;
		the_dev()->state = MTHCA_FAILED;
		fixture_forget();
		fake_fire(COMPLETION_EQ);
		KUNIT_EXPECT_EQ(test, fake->access_count, 0);
		KUNIT_EXPECT_EQ(test, cq->events, 0);

		the_dev()->state = MTHCA_RUNNING;
		fake_fire(COMPLETION_EQ);
		KUNIT_EXPECT_EQ(test, cq->events, 1);
		fixture_stop();
	}
}

static void a_vector_that_is_dropped_gives_its_handler_back(struct kunit *test)
{
	mthca_params.comp_vectors = 2;
	fixture_start(test);
	KUNIT_ASSERT_EQ(test, mthca_irq_add_vector(the_dev()), 0);
	fixture_note_numbers();
	mthca_card_halt(&fake->card, NULL);
	fixture_replay(test);
	KUNIT_EXPECT_TRUE(test, fake->irqs[3].handler != NULL);
	mthca_irq_drop_vector(the_dev());
	KUNIT_EXPECT_TRUE(test, fake->irqs[2].handler && !fake->irqs[3].handler);
	KUNIT_EXPECT_EQ(test, mthca_comp_vectors(the_dev()->eq_table), 1);
}

static void raise_event(u32 eq, u8 type, u32 object, u32 detail)
{
	fixture_forget();
	fake_add_event(eq, type, object, detail);
	fake_fire(eq);
	flush_workqueue(fake->card.work_queue);
	flush_workqueue(fake->card.health_queue);
}

static void events_need_no_handler_and_no_object(struct kunit *test)
{
	struct test_srq *srq;
	struct test_qp *qp;

	fixture_start(test);
	qp = make_qp(test, IB_QPT_RC, 1, NULL);
	srq = make_srq(test, 1, 1);
	raise_event(ASYNC_EQ, 0x02, qp->qpn, 0);
	raise_event(ASYNC_EQ, 0x14, srq->srqn, 0);
	raise_event(ASYNC_EQ, 0x14, srq->srqn + BIT(20), 0);
	raise_event(ASYNC_EQ, 0x04, qp->cq->cqn, 1);
	EXPECT_PRINTED(test, "it overran");
	raise_event(ASYNC_EQ, 0x04, qp->cq->cqn, 2);
	EXPECT_PRINTED(test, "cannot write to it");
	raise_event(ASYNC_EQ, 0x0e, 0, 0);
	EXPECT_PRINTED(test, "Corrected an error");
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_ASYNC_EVENTS), 6);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 0);

	raise_event(ASYNC_EQ, 0x00, qp->cq->cqn, 0);
	KUNIT_EXPECT_EQ(test, qp->cq->events, 0);
}

static void expect_failure(struct kunit *test, u32 eq, u8 type, const char *cause)
{
	raise_event(eq, type, 0, 0);
	EXPECT_PRINTED(test, cause);
	KUNIT_EXPECT_TRUE(test, mthca_halted(the_dev()));
	fixture_stop();
	fake_firmware_init();
	fixture_start(test);
}

static void some_events_end_the_chip(struct kunit *test)
{
	fixture_start(test);
	cancel_delayed_work_sync(&the_dev()->fatal->watch);
	fake_put(fake->regs, FAKE_ERROR_BUFFER, 4 << 24);
	expect_failure(test, ASYNC_EQ, 0x08, "DDR data error");
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 0);
	expect_failure(test, COMMAND_EQ, 0x0f, "queue 3 has overflowed\n");

	fake->replies.refused = CMD_SW2HW_EQ;
	fake->replies.status = 0x01;
	expect_failure(test, COMPLETION_EQ, 0x0f, "overflowed for good");

	ib_req_notify_cq(make_cq(test, 3)->ib, IB_CQ_NEXT_COMP);
	fake->replies.refused = CMD_QUERY_CQ;
	fake->replies.status = 0x01;
	expect_failure(test, COMPLETION_EQ, 0x0f, "overflowed for good");
}

static void a_refused_trial_is_not_blamed_on_the_vector(struct kunit *test)
{
	fake->replies.refused = CMD_NOP;
	fake->replies.status = 0x01;
	KUNIT_EXPECT_NE(test, mthca_card_start(&fake->card), 0);
	EXPECT_PRINTED(test, "MSI-X could not be set up");
}

static struct mthca_dev *closing;

static void look_at_close(const struct fake_command *told)
{
	if (told->opcode == CMD_CLOSE_HCA && !closing->hca_running)
		closing = NULL;
}

/* Nobody knows what the error buffer holds from then on. */
static void the_watch_stops_reading_before_the_hca_is_closed(struct kunit *test)
{
	fixture_start(test);
	closing = the_dev();
	fake->replies.during = look_at_close;
	fixture_stop();
	KUNIT_EXPECT_NULL(test, closing);
}

static void sysfs_counts_completion_events_apart_from_others(struct kunit *test)
{
	struct rdma_hw_stats *stats;

	start_with_a_waiting_event(test);
	fake_fire(COMPLETION_EQ);
	raise_event(ASYNC_EQ, 0x0e, 0, 0);
	raise_event(ASYNC_EQ, 0x0e, 0, 0);

	stats = ops()->alloc_hw_port_stats(&the_dev()->ib, 1);
	KUNIT_ASSERT_NOT_NULL(test, stats);
	ops()->get_hw_stats(&the_dev()->ib, stats, 1, 0);
	KUNIT_EXPECT_EQ(test, stats->value[MTHCA_COUNT_COMPLETION_EVENTS], 1);
	KUNIT_EXPECT_EQ(test, stats->value[MTHCA_COUNT_ASYNC_EVENTS], 2);
	rdma_free_hw_stats_struct(stats);
}

static struct kunit_case irq_cases[] = {
	ON_SINAI(a_card_without_any_interrupt_is_refused),
	ON_FAMILIES(the_line_serves_after_a_fall_back_and_a_replay),
	ON_FAMILIES(an_event_is_fetched_when_it_has_waited_through_two_looks),
	ON_FAMILIES(a_failed_chip_and_a_stopped_eq_are_left_alone),
	ON_SINAI(a_vector_that_is_dropped_gives_its_handler_back),
	ON_SINAI(events_need_no_handler_and_no_object),
	ON_SINAI(some_events_end_the_chip),
	ON_SINAI(a_refused_trial_is_not_blamed_on_the_vector),
	ON_SINAI(the_watch_stops_reading_before_the_hca_is_closed),
	ON_SINAI(sysfs_counts_completion_events_apart_from_others),
	{}
};

FIXTURE_SUITE(irq, fixture_plug);
