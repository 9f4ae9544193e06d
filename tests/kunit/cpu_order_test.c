// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each barrier between CPUs. These cases must look at the driver's own fields. */

#include "base/fatal.h"
#include "device/stages.h"
#include "driver.h"
#include "eq.h"
#include "fixture.h"
#include "mem/key_sync.h"
#include "qp.h"

#define WATCH(first, second) \
	fake_watch(FAKE_STORES_FOR_CPUS, &(first), sizeof(first), &(second), sizeof(second))
#define STALE_UNTIL_ACQUIRE(field, stale, flag) \
	fake_stale_until_acquire(&(field), &(typeof(field)){ stale }, sizeof(field), &(flag))

/* Stands for what a command does, or for what it needs to have been done */
static struct {
	u16 opcode;
	bool done, seen;
} effect;

static void take_effect(const struct fake_command *told)
{
	if (told->opcode == effect.opcode)
		effect.done = true;
}

static void note_command(u16 opcode)
{
	effect = (typeof(effect)){ opcode };
	fake->replies.during = take_effect;
}

static void see_effect(void)
{
	effect.seen = effect.done;
}

static void a_request_counts_after_its_id_is_stored(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);
	struct mthca_wq *rq = &to_mthca_qp(qp->ib)->rq;

	rq->wr_ids[0] = 0;
	WATCH(rq->wr_ids[0], rq->head);
	post_recvs(test, qp, 1, 7);
	EXPECT_IN_ORDER(test);
}

static void a_flush_reads_the_id_after_the_count(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);
	struct mthca_wq *rq = &to_mthca_qp(qp->ib)->rq;

	fixture_halt();
	post_recvs(test, qp, 1, 7);
	STALE_UNTIL_ACQUIRE(rq->wr_ids[0], 0, rq->head);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "7!5");
}

/* A poll sets the index after it has read the id, so that stands for the read. */
static void a_wqe_is_free_after_its_id_was_read(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);
	struct mthca_wq *rq = &to_mthca_qp(qp->ib)->rq;

	post_recvs(test, qp, 1, 7);
	complete_recv(qp, 0);
	WATCH(rq->tail_index, rq->tail);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "7");
	EXPECT_IN_ORDER(test);
}

/* Here a late store of the old id stands for the poll's late read of it. */
static void a_post_waits_for_the_poll_that_freed_its_wqe(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);
	struct mthca_wq *rq = &to_mthca_qp(qp->ib)->rq;

	post_recvs(test, qp, 1, 7);
	complete_recv(qp, 0);
	KUNIT_ASSERT_STREQ(test, drain(qp->cq), "7");
	STALE_UNTIL_ACQUIRE(rq->wr_ids[0], 0, rq->tail);
	post_recvs(test, qp, 1, 8);
	fake_catch_up();
	complete_recv(qp, 0);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "8");
}

/* The entry names no request, since ending one has a barrier of its own. */
static void an_entry_is_marked_after_the_arm_is_warned(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);

	complete_recv(qp, 0);
	WATCH(to_mthca_cq(qp->cq->ib)->next_cqe, cqe(qp->cq, 0)[7]);
	drain(qp->cq);
	KUNIT_EXPECT_STREQ(test, fake_second_follows_any(), "");
}

/* Another CPU has taken the first of two entries. */
static void an_arm_does_not_take_a_polled_entry_for_the_end(struct kunit *test)
{
	const int asking = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 2, NULL);
	struct mthca_cq *cq = to_mthca_cq(qp->cq->ib);
	struct mthca_hw_cqe *first = cq->next_cqe;
	struct ib_wc wc;

	KUNIT_ASSERT_EQ(test, ib_req_notify_cq(&cq->ib, asking), 0);
	post_recvs(test, qp, 2, 7);
	complete_recv(qp, 0);
	complete_recv(qp, 1);
	KUNIT_ASSERT_EQ(test, ib_poll_cq(&cq->ib, 1, &wc), 1);
	fake_stale_until_barrier(&cq->next_cqe, &first, sizeof(first), FAKE_LOADS_FROM_CPUS, 1);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(&cq->ib, asking), 1);
}

/* A halted chip gets no doorbell, whose barrier would do the work. */
static void arms_leave_the_lock_after_the_last_one_under_it(struct kunit *test)
{
	struct mthca_cq *cq = to_mthca_cq(make_cq(test, 3)->ib);

	fixture_halt();
	WATCH(cq->armed, cq->lockless_epoch);
	ib_req_notify_cq(&cq->ib, IB_CQ_NEXT_COMP);
	EXPECT_IN_ORDER(test);
}

/* A resize has changed the ring, and then let arms leave the lock again. */
static void an_arm_without_the_lock_sees_the_new_ring(struct kunit *test)
{
	const int asking = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 2, NULL);
	struct mthca_cq *cq = to_mthca_cq(qp->cq->ib);
	struct mthca_hw_cqe old_ring = { .owner = 0x80 };

	ib_req_notify_cq(&cq->ib, asking);
	post_recvs(test, qp, 1, 7);
	complete_recv(qp, 0);
	STALE_UNTIL_ACQUIRE(cq->next_cqe, &old_ring, cq->lockless_epoch);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(&cq->ib, asking), 1);
	fake_catch_up();
}

static void a_cq_is_live_after_the_chip_knows_it(struct kunit *test)
{
	struct mthca_cq *cq = to_mthca_cq(make_cq(test, 3)->ib);

	mthca_card_halt(&fake->card, NULL);
	note_command(CMD_SW2HW_CQ);
	WATCH(effect.done, cq->epoch);
	fixture_replay(test);
	EXPECT_IN_ORDER(test);
}

static void an_arm_follows_its_look_at_the_epoch(struct kunit *test)
{
	struct mthca_cq *cq = to_mthca_cq(make_cq(test, 3)->ib);

	effect = (typeof(effect)){ .done = true };
	STALE_UNTIL_ACQUIRE(effect.done, false, cq->epoch);
	fake->at_barrier = see_effect;
	ib_req_notify_cq(&cq->ib, IB_CQ_NEXT_COMP);
	fake->at_barrier = NULL;
	KUNIT_EXPECT_TRUE(test, effect.seen);
}

static void an_epoch_is_dead_after_the_halt(struct kunit *test)
{
	WATCH(the_dev()->abandoned, the_dev()->dead_epoch);
	fixture_halt();
	EXPECT_IN_ORDER(test);
}

static void a_flush_comes_after_the_chips_last_entry(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 2, NULL);

	post_recvs(test, qp, 2, 7);
	complete_recv(qp, 0);
	fixture_halt();
	STALE_UNTIL_ACQUIRE(cqe(qp->cq, 0)[7], cpu_to_be32(0x80), the_dev()->dead_epoch);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "7 8!5");
}

static void a_chip_can_fail_after_its_epoch_is_live(struct kunit *test)
{
	mthca_card_halt(&fake->card, NULL);
	WATCH(the_dev()->live_epoch, the_dev()->state);
	fixture_replay(test);
	EXPECT_IN_ORDER(test);
}

static void the_hca_counts_as_running_after_its_start(struct kunit *test)
{
	mthca_card_halt(&fake->card, NULL);
	note_command(CMD_INIT_HCA);
	WATCH(effect.done, the_dev()->hca_running);
	fixture_replay(test);
	EXPECT_IN_ORDER(test);
}

static void the_watch_sees_where_the_error_buffer_is(struct kunit *test)
{
	struct mthca_dev *dev = the_dev();

	cancel_delayed_work_sync(&dev->fatal->watch);
	fake_put(fake->regs, FAKE_ERROR_BUFFER, 0x05000000);
	STALE_UNTIL_ACQUIRE(dev->fw.error_words, 0, dev->hca_running);
	mthca_wake_watch(dev);
	flush_delayed_work(&dev->fatal->watch);
	fake_put(fake->regs, FAKE_ERROR_BUFFER, 0);
	EXPECT_PRINTED(test, "internal parity error");
}

static void watch_the_repair(const struct fake_command *told)
{
	struct mthca_eq *eq = &the_dev()->eq_table->eqs[MTHCA_EQ_COMPLETION];

	if (told->opcode == CMD_HW2SW_EQ)
		WATCH(eq->cons_index, eq->stopped);
}

static void an_eq_goes_on_after_its_repair(struct kunit *test)
{
	fake->replies.during = watch_the_repair;
	overflow_completion_eq();
	EXPECT_IN_ORDER(test);
}

static void a_handler_sees_the_repaired_eq(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 3);
	struct mthca_eq *eq = to_mthca_cq(cq->ib)->eq;

	overflow_completion_eq();
	STALE_UNTIL_ACQUIRE(eq->cons_index, 1, eq->stopped);
	fake_add_event(cq->eq, 0x00, cq->cqn, 0);
	fake_fire(cq->eq);
	KUNIT_EXPECT_EQ(test, cq->events, 1);
}

/* A leaf cannot be watched before it exists, so the number that was taken stands for it. */
static void a_registry_shows_only_what_is_complete(struct kunit *test)
{
	struct mthca_registry registry;
	int number, object = 0;

	KUNIT_ASSERT_EQ(test, mthca_registry_init(&registry, 0, 64, false), 0);
	WATCH(registry.pool.used[0], registry.leaves[0]);
	number = mthca_registry_get(&registry, false);
	EXPECT_IN_ORDER(test);

	if (number >= 0) {
		WATCH(object, registry.leaves[0][number]);
		object = 1;
		mthca_registry_set(&registry, number, &object);
		EXPECT_IN_ORDER(test);
		mthca_registry_set(&registry, number, NULL);
		mthca_registry_put(&registry, number);
	}
	mthca_registry_cleanup(&registry);
}

static void an_invalidation_counts_after_its_write(struct kunit *test)
{
	effect.done = false;
	WATCH(effect.done, the_dev()->key_syncs->seq);
	effect.done = true;
	driver_invalidate_and_sync(the_dev());
	EXPECT_IN_ORDER(test);
}

static void see_effect_at_command(const struct fake_command *told)
{
	see_effect();
}

static void a_sync_follows_the_writes_that_it_covers(struct kunit *test)
{
	effect = (typeof(effect)){ .done = true };
	STALE_UNTIL_ACQUIRE(effect.done, false, the_dev()->key_syncs->seq);
	fake->replies.during = see_effect_at_command;
	driver_invalidate_and_sync(the_dev());
	KUNIT_EXPECT_TRUE(test, effect.seen);
}

static void keys_count_as_dead_after_the_sync(struct kunit *test)
{
	note_command(CMD_SYNC_TPT);
	WATCH(effect.done, the_dev()->key_syncs->synced_seq);
	driver_invalidate_and_sync(the_dev());
	EXPECT_IN_ORDER(test);
}

static struct kunit_case cpu_order_cases[] = {
	ON_SINAI(a_request_counts_after_its_id_is_stored),
	ON_SINAI(a_flush_reads_the_id_after_the_count),
	ON_SINAI(a_wqe_is_free_after_its_id_was_read),
	ON_SINAI(a_post_waits_for_the_poll_that_freed_its_wqe),
	ON_SINAI(an_entry_is_marked_after_the_arm_is_warned),
	ON_SINAI(an_arm_does_not_take_a_polled_entry_for_the_end),
	ON_SINAI(arms_leave_the_lock_after_the_last_one_under_it),
	ON_SINAI(an_arm_without_the_lock_sees_the_new_ring),
	ON_SINAI(a_cq_is_live_after_the_chip_knows_it),
	ON_SINAI(an_arm_follows_its_look_at_the_epoch),
	ON_SINAI(an_epoch_is_dead_after_the_halt),
	ON_SINAI(a_flush_comes_after_the_chips_last_entry),
	ON_SINAI(a_chip_can_fail_after_its_epoch_is_live),
	ON_SINAI(the_hca_counts_as_running_after_its_start),
	ON_SINAI(the_watch_sees_where_the_error_buffer_is),
	ON_SINAI(an_eq_goes_on_after_its_repair),
	ON_SINAI(a_handler_sees_the_repaired_eq),
	ON_SINAI(a_registry_shows_only_what_is_complete),
	ON_SINAI(an_invalidation_counts_after_its_write),
	ON_SINAI(a_sync_follows_the_writes_that_it_covers),
	ON_SINAI(keys_count_as_dead_after_the_sync),
	{}
};

FIXTURE_SUITE(cpu_order, fixture_plug_and_start);
