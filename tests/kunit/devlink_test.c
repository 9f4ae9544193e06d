// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What devlink is told, and what an administrator can do through it. */

#include "base/fatal.h"
#include "device/report.h"
#include "driver.h"
#include "fixture.h"

#define DEVLINK		((void *)&fake_devlink)

#define EXPECT_SAID(test, text)	KUNIT_EXPECT_STREQ(test, &fake_devlink.said[0], text)

#define EXPECT_HEALTH(test, is_healthy, report_count, recovery_count) do {	\
	KUNIT_EXPECT_EQ(test, fake_devlink.healthy, is_healthy);		\
	KUNIT_EXPECT_EQ(test, fake_devlink.reports, report_count);		\
	KUNIT_EXPECT_EQ(test, fake_devlink.recoveries, recovery_count);		\
} while (0)

#define EXPECT_REFUSAL(test, call, error, text) do {				\
	struct netlink_ext_ack ack = {};					\
										\
	KUNIT_EXPECT_EQ(test, call, error);					\
	KUNIT_EXPECT_TRUE(test, ack._msg && strstr(ack._msg, text));		\
} while (0)

static void the_versions_are_those_of_the_card(struct kunit *test)
{
	unsigned int step = 0;
	int err;

	do {
		fake_devlink.said[0] = '\0';
		fake_fail_step(++step);
		err = fake_devlink.ops->info_get(DEVLINK, NULL, NULL);
		KUNIT_ASSERT_EQ(test, err, fake->fault ? -EMSGSIZE : 0);
	} while (err);
	KUNIT_EXPECT_TRUE(test, strstr(fake_devlink.said, "asic.id=MT25204 board.id= fw=1.2.0 ") != NULL);
}

static void diagnose(void)
{
	fake_devlink.said[0] = '\0';
	fake_devlink.reporter->dump(DEVLINK, NULL, NULL, NULL);
}

static void each_failure_and_each_recovery_counts_once(struct kunit *test)
{
	EXPECT_HEALTH(test, true, 0, 0);
	diagnose();
	EXPECT_SAID(test, "card=up last_failure=none ");

	KUNIT_EXPECT_EQ(test, fake_devlink.reporter->test(DEVLINK, NULL), 0);
	fixture_run_due_work();
	EXPECT_HEALTH(test, true, 1, 1);
	EXPECT_SAID(test, "A test of recovery was requested through devlink");

	fake_put(fake->regs, FAKE_ERROR_BUFFER + 4, 0xabc);
	mthca_wake_watch(the_dev());
	fixture_run_due_work();
	EXPECT_HEALTH(test, false, 2, 1);
	EXPECT_REFUSAL(test, fake_devlink.reporter->test(DEVLINK, &ack), -ENETDOWN, "down already");
	diagnose();
	KUNIT_EXPECT_TRUE(test, str_has_prefix(fake_devlink.said,
					       "card=down last_failure=Catastrophic error detected: internal error 00000000 00000abc "));
	fixture_skip_pause();
	EXPECT_HEALTH(test, true, 2, 2);
}

/* devlink itself counts a recovery that it has asked for. */
static void an_administrators_recovery_is_not_counted_again(struct kunit *test)
{
	mthca_params.catas_reset_disable = 1;
	fixture_fail();
	fake->replies.refused = CMD_QUERY_FW;
	fake->replies.status = 0x01;
	EXPECT_REFUSAL(test, fake_devlink.reporter->recover(DEVLINK, NULL, &ack), -EIO,
		       "did not come up");
	fixture_run_due_work();
	EXPECT_REFUSAL(test, fake_devlink.reporter->test(DEVLINK, &ack), -ENETDOWN, "down already");
	EXPECT_HEALTH(test, false, 1, 0);

	fake->replies.refused = 0;
	fake_hold_work(system_long_wq, fake->card.report->listener);
	KUNIT_EXPECT_EQ(test, fake_devlink.reporter->recover(DEVLINK, NULL, NULL), 0);
	fake_let_go();
	fixture_run_due_work();
	EXPECT_HEALTH(test, true, 1, 0);
}

static int reload(bool to_other_namespace, struct netlink_ext_ack *ack)
{
	const struct devlink_ops *ops = fake_devlink.ops;
	u32 actions = 0;
	int err = ops->reload_down(DEVLINK, to_other_namespace, DEVLINK_RELOAD_ACTION_DRIVER_REINIT,
				   DEVLINK_RELOAD_LIMIT_UNSPEC, ack) ?:
		  ops->reload_up(DEVLINK, DEVLINK_RELOAD_ACTION_DRIVER_REINIT,
				 DEVLINK_RELOAD_LIMIT_UNSPEC, &actions, ack);

	return err ?: actions != BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT);
}

static void a_reload_says_why_it_cannot_be_done(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, reload(false, NULL), 0);
	EXPECT_REFUSAL(test, reload(true, &ack), -EOPNOTSUPP, "rdma dev set");
	driver_pci->shutdown(&fake->pdev);
	EXPECT_REFUSAL(test, reload(false, &ack), -EAGAIN, "The PCI core has stopped the card");
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_REPLAYS), 1);
}

static void an_unbind_waits_for_the_last_report(struct kunit *test)
{
	driver_pci->remove(&fake->pdev);
	fake_hold_work(system_long_wq, fake->card.report->listener);
	KUNIT_EXPECT_TRUE(test, fake_waits(fixture_unbind));
	KUNIT_EXPECT_TRUE(test, fake_devlink.registered);
	fake_let_go();
}

static struct kunit_case devlink_cases[] = {
	ON_SINAI(the_versions_are_those_of_the_card),
	ON_SINAI(each_failure_and_each_recovery_counts_once),
	ON_SINAI(an_administrators_recovery_is_not_counted_again),
	ON_SINAI(a_reload_says_why_it_cannot_be_done),
	ON_SINAI(an_unbind_waits_for_the_last_report),
	{}
};

FIXTURE_SUITE(devlink, fixture_plug_and_probe);
