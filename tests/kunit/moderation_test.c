// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Interrupt moderation, on a clock that moves only when a case says so. */

#include "datapath/moderation.h"
#include "device/stages.h"
#include "fixture.h"

#define ASKING	(IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS)
#define DEPTH	64

static struct test_qp *qp;
static u32 received;

static int set_up(struct kunit *test)
{
	int err = fixture_plug_and_start(test);

	if (err)
		return err;
	qp = make_qp(test, IB_QPT_UD, DEPTH, make_cq(test, DEPTH));
	post_recvs(test, qp, DEPTH, 0);
	received = 0;
	return 0;
}

static void pass_us(u32 microseconds)
{
	fake_pass_time((u64)microseconds * NSEC_PER_USEC);
}

/* So many completions come in that time. The chip announces them, and they are polled. */
static void receive(u32 count, u32 microseconds)
{
	pass_us(microseconds);
	while (count--)
		complete_recv(qp, received++);
	fake_add_event(qp->cq->eq, 0x00, qp->cq->cqn, 0);
	fake_fire(qp->cq->eq);
	drain(qp->cq);
	fixture_forget();
}

static void expect_arm_doorbell(struct kunit *test)
{
	EXPECT_DOORBELLS(test, CQ_DOORBELL, "%X2%06X %08X", BY_FAMILY(0, (qp->cq->events + 1) % 4),
			 qp->cq->cqn, BY_FAMILY(0xffffffff, received));
}

static void expect_armed_after(struct kunit *test, u32 microseconds)
{
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(qp->cq->ib, ASKING), 0);
	if (microseconds) {
		pass_us(microseconds - 1);
		EXPECT_NO_DOORBELL(test, CQ_DOORBELL);
		pass_us(1);
	}
	expect_arm_doorbell(test);
	KUNIT_EXPECT_TRUE(test, !fake->timer);
}

static void moderate(struct kunit *test, u16 count, u16 period)
{
	KUNIT_ASSERT_EQ(test, rdma_set_cq_moderation(qp->cq->ib, count, period), 0);
}

/* Leaves an arm waiting for 300 microseconds. */
static void delay_an_arm(struct kunit *test)
{
	moderate(test, 16, 300);
	receive(1, 30);
	ib_req_notify_cq(qp->cq->ib, ASKING);
	KUNIT_ASSERT_TRUE(test, fake->timer != NULL);
}

static void moderation_is_off_by_default(struct kunit *test)
{
	for (int round = 0; round < 3; round++) {
		receive(10, 10);
		expect_armed_after(test, 0);
	}
}

static void an_arm_waits_for_the_count_or_the_period(struct kunit *test)
{
	static const struct {
		u16 count, period;
		u32 completions, microseconds, delay;
	} rows[] = {
		{ 16, 300, 1, 30, 300 },
		{ 16, 300, 10, 100, 160 },
		{ 0, 300, 10, 100, 300 },
		{ 16, 300, 1, 100, 300 },
		/* None of these would gather three. */
		{ 16, 300, 1, 101, 0 },
		{ 2, 300, 10, 100, 0 },
		{ 16, 300, 0, 10, 0 },
		{ 16, 0, 10, 10, 0 },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		moderate(test, rows[i].count, rows[i].period);
		/* The last row's wait is part of the time since its arm. */
		receive(0, 0);
		expect_armed_after(test, 0);
		receive(rows[i].completions, rows[i].microseconds);
		expect_armed_after(test, rows[i].delay);
	}
}

static void further_arms_do_not_prolong_the_wait(struct kunit *test)
{
	delay_an_arm(test);
	pass_us(200);
	complete_recv(qp, received++);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(qp->cq->ib, ASKING), 1);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "1");
	fixture_forget();
	expect_armed_after(test, 100);
}

static void a_solicited_arm_is_not_delayed(struct kunit *test)
{
	moderate(test, 16, 300);
	receive(1, 30);
	ib_req_notify_cq(qp->cq->ib, IB_CQ_SOLICITED);
	EXPECT_DOORBELLS(test, CQ_DOORBELL, ".%X...... ........", BY_FAMILY(3, 1));
	expect_armed_after(test, 0);
}

static void a_delayed_arm_outlives_the_moderation(struct kunit *test)
{
	delay_an_arm(test);
	moderate(test, 0, 0);
	expect_armed_after(test, 300);
	receive(10, 10);
	expect_armed_after(test, 0);
}

static void a_delayed_arm_outlives_a_reset(struct kunit *test)
{
	delay_an_arm(test);
	mthca_card_halt(&fake->card, NULL);
	fixture_forget();
	pass_us(300);
	KUNIT_EXPECT_EQ_MSG(test, fake->access_count, 0, "the halted chip was touched");

	KUNIT_ASSERT_EQ(test, mthca_stages_replay(the_dev()), 0);
	EXPECT_DOORBELLS(test, CQ_DOORBELL, "%X2%06X %08X", BY_FAMILY(0, 1), qp->cq->cqn,
			 BY_FAMILY(0xffffffff, 0));
}

static void a_delayed_arm_announces_what_software_flushes(struct kunit *test)
{
	delay_an_arm(test);
	fixture_halt();
	pass_us(300);
	flush_workqueue(fake->card.work_queue);
	KUNIT_EXPECT_EQ(test, qp->cq->events, 2);
}

static void destroying_a_cq_stops_its_timer(struct kunit *test)
{
	struct ib_cq *cq = qp->cq->ib;

	delay_an_arm(test);
	destroy(qp->ib);
	destroy(cq);
	KUNIT_EXPECT_TRUE(test, !fake->timer);
}

static void the_cq_of_a_process_is_refused(struct kunit *test)
{
	struct mthca_cq *cq = to_mthca_cq(qp->cq->ib);

	cq->context = ZERO_SIZE_PTR;
	KUNIT_EXPECT_EQ(test, rdma_set_cq_moderation(&cq->ib, 16, 300), -EOPNOTSUPP);
	cq->context = NULL;
	receive(10, 10);
	expect_armed_after(test, 0);
}

static void the_parameters_reach_only_storage(struct kunit *test)
{
	static struct ib_wc polled_by_core[1];
	static const struct {
		struct ib_wc *wc;
		enum ib_poll_context context;
		u16 period;
	} rows[] = {
		{ polled_by_core, IB_POLL_SOFTIRQ, 300 },
		{ polled_by_core, IB_POLL_WORKQUEUE, 300 },
		{ polled_by_core, IB_POLL_UNBOUND_WORKQUEUE, 0 },
		{ polled_by_core, IB_POLL_DIRECT, 0 },
		{ NULL, IB_POLL_SOFTIRQ, 0 },
	};
	struct ib_cq_init_attr attr = { .cqe = 1 };

	mthca_params.storage_usecs = 300;
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct mthca_cq *cq = kunit_kzalloc(test, sizeof(*cq), GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, cq);
		cq->ib.device = &the_dev()->ib;
		cq->ib.wc = rows[i].wc;
		cq->ib.poll_ctx = rows[i].context;
		KUNIT_ASSERT_EQ(test, mthca_create_cq(&cq->ib, &attr, NULL), 0);
		KUNIT_EXPECT_EQ_MSG(test, cq->moderation->period, rows[i].period, "row %d", i);
		mthca_destroy_cq(&cq->ib, NULL);
	}
}

static struct kunit_case moderation_cases[] = {
	ON_FAMILIES(moderation_is_off_by_default),
	ON_FAMILIES(an_arm_waits_for_the_count_or_the_period),
	ON_FAMILIES(further_arms_do_not_prolong_the_wait),
	ON_FAMILIES(a_solicited_arm_is_not_delayed),
	ON_FAMILIES(a_delayed_arm_outlives_the_moderation),
	ON_FAMILIES(a_delayed_arm_outlives_a_reset),
	ON_FAMILIES(a_delayed_arm_announces_what_software_flushes),
	ON_FAMILIES(destroying_a_cq_stops_its_timer),
	ON_SINAI(the_cq_of_a_process_is_refused),
	ON_SINAI(the_parameters_reach_only_storage),
	{}
};

FIXTURE_SUITE(moderation, set_up);
