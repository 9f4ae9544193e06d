// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each wait for a work item, and for the halt that one of them carries out. */

#include "base/fatal.h"
#include "cmd.h"
#include "device/health.h"
#include "device/stages.h"
#include "event/overflow.h"
#include "fixture.h"
#include "mem/key_sync.h"
#include "qp.h"

static void *doomed;
static union ib_gid group = { .raw = { 0xff, 0x12 } };

#define EXPECT_WAITS(test, action) do {			\
	KUNIT_EXPECT_TRUE(test, fake_waits(action));	\
	fake_let_go();					\
} while (0)

static void destroy_it(void)
{
	destroy(doomed);
}

static void destroying_a_cq_waits_for_its_work(struct kunit *test)
{
	doomed = make_cq(test, 3)->ib;
	fake_hold_work(fake->card.work_queue, &to_mthca_cq(doomed)->sw_event);
	EXPECT_WAITS(test, destroy_it);
}

static void destroying_a_qp_waits_for_its_work(struct kunit *test)
{
	doomed = make_qp(test, IB_QPT_RC, 1, NULL)->ib;
	fake_hold_work(fake->card.work_queue, &to_mthca_qp(doomed)->work);
	EXPECT_WAITS(test, destroy_it);
}

static void stop_card(void)
{
	mthca_card_stop(&fake->card);
}

static void the_eqs_outlast_a_repair(struct kunit *test)
{
	fake_hold_work(fake->card.work_queue, &the_dev()->overflow->repair);
	KUNIT_EXPECT_TRUE(test, fake_waits(stop_card));
	KUNIT_EXPECT_TRUE(test, !fake_find(CMD_HW2SW_EQ));
	fake_let_go();
}

static void finish_teardown(void)
{
	mthca_stages_down(the_dev());
	ib_dealloc_device(&the_dev()->ib);
	fake->card.dev = NULL;
}

/* The work begins when ib_core has let go of the device. */
static void check_teardown(struct kunit *test, struct workqueue_struct *queue,
			   struct work_struct *work)
{
	mthca_stages_unregister(the_dev());
	fake_hold_work(queue, work);
	EXPECT_WAITS(test, finish_teardown);
}

static void a_teardown_waits_for_a_late_repair(struct kunit *test)
{
	check_teardown(test, fake->card.work_queue, &the_dev()->overflow->repair);
}

static void a_teardown_waits_for_a_sync_of_keys(struct kunit *test)
{
	check_teardown(test, fake->card.work_queue, &the_dev()->key_syncs->retry);
}

static struct work_struct *stop_the_watch(void)
{
	cancel_delayed_work_sync(&the_dev()->fatal->watch);
	return &the_dev()->fatal->watch.work;
}

static void a_teardown_waits_for_the_watch(struct kunit *test)
{
	check_teardown(test, fake->card.health_queue, stop_the_watch());
}

static void an_unbind_waits_for_the_replacement(struct kunit *test)
{
	stop_card();
	fake_hold_work(system_freezable_wq, &fake->card.replacement.work);
	EXPECT_WAITS(test, fixture_unbind);
}

static void an_unbind_ends_a_recovery_that_is_due(struct kunit *test)
{
	stop_card();
	queue_delayed_work(fake->card.recovery_queue, &fake->card.recovery, 600 * HZ);
	fixture_unbind();
	KUNIT_EXPECT_FALSE(test, cancel_delayed_work_sync(&fake->card.recovery));
}

static void do_nothing(struct work_struct *work)
{
}

static void check_unbind(struct kunit *test, struct workqueue_struct *queue)
{
	static struct work_struct work;

	INIT_WORK(&work, do_nothing);
	stop_card();
	fake_hold_work(queue, &work);
	EXPECT_WAITS(test, fixture_unbind);
	flush_work(&work);
}

static void an_unbind_waits_for_the_work_queue(struct kunit *test)
{
	check_unbind(test, fake->card.work_queue);
}

static void an_unbind_waits_for_the_health_queue(struct kunit *test)
{
	check_unbind(test, fake->card.health_queue);
}

static void an_unbind_waits_for_the_recovery_queue(struct kunit *test)
{
	check_unbind(test, fake->card.recovery_queue);
}

static void hold_the_watch(void)
{
	fake_hold_work(fake->card.health_queue, stop_the_watch());
}

static void send_a_command(void)
{
	mthca_cmd_nop(the_dev(), false);
}

/* Its caller will free what the chip may still be using. */
static void a_command_to_a_failed_chip_waits_for_the_halt(struct kunit *test)
{
	hold_the_watch();
	mthca_fail(the_dev(), "A test wants it so");
	EXPECT_WAITS(test, send_a_command);
}

static void refuse(u16 opcode)
{
	fake->replies.refused = opcode;
	fake->replies.status = 0x03;
}

static void a_refused_release_waits_for_the_halt(struct kunit *test)
{
	doomed = make_cq(test, 3)->ib;
	hold_the_watch();
	/* This is the last command of a destruction, so no later one waits in its place. */
	refuse(CMD_HW2SW_MPT);
	EXPECT_WAITS(test, destroy_it);
}

static void leave_the_group(void)
{
	the_dev()->ib.ops.detach_mcast(doomed, &group, 0xc000);
}

static void a_refused_detach_waits_for_the_halt(struct kunit *test)
{
	doomed = make_qp(test, IB_QPT_UD, 1, NULL)->ib;
	KUNIT_ASSERT_EQ(test, the_dev()->ib.ops.attach_mcast(doomed, &group, 0xc000), 0);
	hold_the_watch();
	refuse(CMD_READ_MGM);
	EXPECT_WAITS(test, leave_the_group);
}

static void settle(void)
{
	mthca_health_settle(the_dev());
}

static void settling_waits_for_the_watch(struct kunit *test)
{
	hold_the_watch();
	EXPECT_WAITS(test, settle);
}

static work_func_t real_watch;
static void (*next_watch)(void);

static void replaced_watch(struct work_struct *work)
{
	typeof(next_watch) instead = next_watch;

	next_watch = NULL;
	if (instead)
		instead();
	else
		real_watch(work);
}

/* The watch's next run finds nothing wrong, and then this happens. */
static void at_the_next_watch(void (*function)(void))
{
	struct work_struct *watch = stop_the_watch();

	real_watch = watch->func;
	next_watch = function;
	watch->func = replaced_watch;
}

/* As if another CPU were in mthca_fail(), and had not woken the watch yet */
static void begin_to_fail(void)
{
	WRITE_ONCE(the_dev()->state, MTHCA_FAILED);
	fake_note_hold();
}

static void finish_failing(void)
{
	mthca_wake_watch(the_dev());
	fake_let_go();
}

static void settling_waits_for_a_halt_that_has_not_begun(struct kunit *test)
{
	fake->card.state = MTHCA_CARD_STOPPED;
	at_the_next_watch(begin_to_fail);
	KUNIT_EXPECT_TRUE(test, fake_waits(settle));
	finish_failing();
}

static void retire_chip(void)
{
	mthca_retire_chip(the_dev());
}

static void settling_waits_for_the_quiet_second(struct kunit *test)
{
	fake->card.state = MTHCA_CARD_STOPPED;
	fake->at_sleep = fake_hold_thread;
	at_the_next_watch(retire_chip);
	EXPECT_WAITS(test, settle);
}

static void replay(void)
{
	mthca_stages_replay(the_dev());
}

static void a_replay_waits_for_the_quiet_second(struct kunit *test)
{
	fake->card.state = MTHCA_CARD_STOPPED;
	fake->at_sleep = fake_hold_thread;
	mthca_retire_chip(the_dev());
	mthca_wait_halted(the_dev());
	fixture_forget();
	KUNIT_EXPECT_TRUE(test, fake_waits(replay));
	KUNIT_EXPECT_EQ(test, fake->command_count, 0);
	fake_let_go();
}

static void a_failed_replay_waits_for_the_quiet_second(struct kunit *test)
{
	mthca_card_halt(&fake->card, NULL);
	refuse(CMD_QUERY_FW);
	fake->at_sleep = fake_hold_thread;
	EXPECT_WAITS(test, replay);
}

static void fail_meanwhile(void)
{
	fake->at_print = NULL;
	cancel_delayed_work(&the_dev()->fatal->watch);
	begin_to_fail();
}

static void a_failed_replay_waits_for_a_halt_that_has_not_begun(struct kunit *test)
{
	mthca_card_halt(&fake->card, NULL);
	fake->replies.firmware[0x04 / 4] ^= cpu_to_be32(1);
	fake->at_print = fail_meanwhile;
	KUNIT_EXPECT_TRUE(test, fake_waits(replay));
	finish_failing();
}

static struct kunit_case wait_work_cases[] = {
	ON_SINAI(destroying_a_cq_waits_for_its_work),
	ON_SINAI(destroying_a_qp_waits_for_its_work),
	ON_SINAI(the_eqs_outlast_a_repair),
	ON_SINAI(a_teardown_waits_for_a_late_repair),
	ON_SINAI(a_teardown_waits_for_a_sync_of_keys),
	ON_SINAI(a_teardown_waits_for_the_watch),
	ON_SINAI(an_unbind_waits_for_the_replacement),
	ON_SINAI(an_unbind_ends_a_recovery_that_is_due),
	ON_SINAI(an_unbind_waits_for_the_work_queue),
	ON_SINAI(an_unbind_waits_for_the_health_queue),
	ON_SINAI(an_unbind_waits_for_the_recovery_queue),
	ON_SINAI(a_command_to_a_failed_chip_waits_for_the_halt),
	ON_SINAI(a_refused_release_waits_for_the_halt),
	ON_SINAI(a_refused_detach_waits_for_the_halt),
	ON_SINAI(settling_waits_for_the_watch),
	ON_SINAI(settling_waits_for_a_halt_that_has_not_begun),
	ON_SINAI(settling_waits_for_the_quiet_second),
	ON_SINAI(a_replay_waits_for_the_quiet_second),
	ON_SINAI(a_failed_replay_waits_for_the_quiet_second),
	ON_SINAI(a_failed_replay_waits_for_a_halt_that_has_not_begun),
	{}
};

FIXTURE_SUITE(wait_work, fixture_plug_and_start);
