// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* When a card is replayed, gets a new device, or stays down. */

#include "base/fatal.h"
#include "driver.h"
#include "fixture.h"

#define EXPECT_RETURNS(test, replays, new_devices) do {				\
	KUNIT_ASSERT_TRUE_MSG(test, fixture_card_runs(), "%s", fake->printed);	\
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_REPLAYS), replays);		\
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_NEW_DEVICES), new_devices);	\
} while (0)

static void refuse_to_start(bool refuse)
{
	fake->replies.refused = refuse ? CMD_QUERY_FW : 0;
	fake->replies.status = 0x01;
}

static void pauses_grow_until_the_card_stays_down(struct kunit *test)
{
	fixture_fail();
	EXPECT_RETURNS(test, 1, 0);
	EXPECT_PRINTED(test, "back in service, as the same device");
	for (unsigned int pause = 1; pause <= 8; pause *= 2) {
		fixture_fail();
		KUNIT_EXPECT_FALSE(test, fixture_card_runs());
		KUNIT_EXPECT_EQ(test, fixture_skip_pause(), pause);
	}
	EXPECT_RETURNS(test, 5, 0);

	fixture_forget();
	fixture_fail();
	EXPECT_PRINTED(test, "Failed 6 times in a row");
	KUNIT_EXPECT_EQ(test, fixture_skip_pause(), 0);
	KUNIT_EXPECT_TRUE(test, !the_dev());
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_FAILURES), 6);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_RECOVERIES), 5);

	refuse_to_start(true);
	KUNIT_EXPECT_EQ(test, mthca_card_restart(&fake->card), -EIO);
	KUNIT_EXPECT_EQ(test, fixture_skip_pause(), 0);
	refuse_to_start(false);
	KUNIT_EXPECT_EQ(test, mthca_card_restart(&fake->card), 0);
	fixture_fail();
	EXPECT_RETURNS(test, 6, 1);
}

static void failures_are_forgotten_after_the_window(struct kunit *test)
{
	mthca_params.recovery_window = 1000;
	fixture_fail();
	fake->card.up_since -= 900 * HZ;
	fixture_fail();
	KUNIT_EXPECT_EQ(test, fixture_skip_pause(), 1);
	fake->card.up_since -= 1000 * HZ;
	fixture_fail();
	EXPECT_RETURNS(test, 3, 0);
}

static void three_failed_replays_in_a_row_cost_the_device(struct kunit *test)
{
	for (int round = 1; round <= 2; round++) {
		fake->card.up_since -= 30 * HZ;
		refuse_to_start(true);
		fixture_fail();
		KUNIT_EXPECT_EQ(test, fixture_skip_pause(), 1);
		refuse_to_start(false);
		KUNIT_EXPECT_EQ(test, fixture_skip_pause(), 2);
		EXPECT_RETURNS(test, round, 0);
	}

	fake->card.up_since -= 30 * HZ;
	refuse_to_start(true);
	fixture_fail();
	fixture_skip_pause();
	fixture_skip_pause();
	KUNIT_EXPECT_TRUE(test, !the_dev());
	KUNIT_EXPECT_EQ(test, fixture_skip_pause(), 4);
	refuse_to_start(false);
	fixture_forget();
	KUNIT_EXPECT_EQ(test, fixture_skip_pause(), 8);
	EXPECT_RETURNS(test, 2, 1);
	EXPECT_PRINTED(test, "back in service, as a new device");
}

static void a_card_that_never_starts_again_stays_down(struct kunit *test)
{
	refuse_to_start(true);
	fixture_fail();
	for (int i = 0; i < 5; i++) {
		fixture_forget();
		fixture_skip_pause();
	}
	KUNIT_EXPECT_EQ(test, fake->card.state, MTHCA_CARD_GIVEN_UP);
	KUNIT_EXPECT_EQ(test, fake->command_count, 0);
}

static void other_firmware_gets_a_new_device(struct kunit *test)
{
	fake->replies.firmware[0x04 / 4] ^= cpu_to_be32(BIT(16));
	fixture_fail();
	EXPECT_PRINTED(test, "is not the one from before the reset");
	KUNIT_EXPECT_EQ(test, fixture_skip_pause(), 1);
	EXPECT_RETURNS(test, 0, 1);
}

static void fail_when_registered(void)
{
	fake->at_registration = NULL;
	mthca_fail(fake->registering, "A test wants it so");
}

static void a_failure_while_consumers_set_up_costs_the_device(struct kunit *test)
{
	driver_pci->remove(&fake->pdev);
	fixture_unbind();
	fake->at_registration = fail_when_registered;
	KUNIT_ASSERT_EQ(test, fixture_probe(), 0);
	fixture_run_due_work();
	EXPECT_RETURNS(test, 0, 1);
}

static void a_reload_is_no_failure(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, mthca_card_reload(&fake->card), 0);
	fixture_run_due_work();
	EXPECT_RETURNS(test, 1, 0);

	refuse_to_start(true);
	KUNIT_EXPECT_EQ(test, mthca_card_reload(&fake->card), -EIO);
	refuse_to_start(false);
	fixture_run_due_work();
	fixture_skip_pause();
	KUNIT_ASSERT_TRUE(test, fixture_card_runs());

	mthca_params.recover_in_place = false;
	KUNIT_EXPECT_EQ(test, mthca_card_reload(&fake->card), 0);
	fixture_run_due_work();
	EXPECT_RETURNS(test, 2, 1);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_FAILURES), 0);
}

static void a_restart_cuts_the_pause_short(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, mthca_card_restart(&fake->card), 0);
	EXPECT_RETURNS(test, 0, 0);
	fixture_fail();
	fixture_fail();
	KUNIT_EXPECT_EQ(test, mthca_card_restart(&fake->card), 0);
	fixture_skip_pause();
	EXPECT_RETURNS(test, 2, 0);

	mthca_params.catas_reset_disable = 1;
	fixture_fail();
	KUNIT_EXPECT_FALSE(test, fixture_card_runs());
	KUNIT_EXPECT_EQ(test, mthca_card_restart(&fake->card), 0);
	EXPECT_RETURNS(test, 2, 1);
}

static void let_the_watch_look(void)
{
	fake->card.up_since -= 30 * HZ;
	fixture_forget();
	mthca_wake_watch(the_dev());
	fixture_run_due_work();
}

static void the_error_buffer_names_the_cause(struct kunit *test)
{
	static const char * const causes[] = {
		"internal error", "unknown error", "unknown error", "uplink bus error",
		"DDR data error", "internal parity error", "unknown error",
	};

	let_the_watch_look();
	EXPECT_RETURNS(test, 0, 0);
	for (u32 type = 0; type < ARRAY_SIZE(causes); type++) {
		fake_put(fake->regs, FAKE_ERROR_BUFFER, type << 24);
		fake_put(fake->regs, FAKE_ERROR_BUFFER + 15 * 4, 1);
		let_the_watch_look();
		EXPECT_PRINTED(test, causes[type]);
		EXPECT_RETURNS(test, type + 1, 0);
	}
	memset(fake->regs + FAKE_ERROR_BUFFER, 0xff, 16 * 4);
	let_the_watch_look();
	EXPECT_PRINTED(test, "vanished from the bus");
}

static pci_ers_result_t report_bus_error(pci_channel_state_t state)
{
	pci_ers_result_t result;

	fake->pdev.error_state = state;
	result = driver_pci->err_handler->error_detected(&fake->pdev, state);
	fixture_run_due_work();
	return result;
}

#define EXPECT_ANSWER(test, call, answer) \
	KUNIT_EXPECT_EQ(test, (int __force)(call), (int __force)PCI_ERS_RESULT_##answer)

static void a_bus_error_ends_with_a_replay(struct kunit *test)
{
	const struct pci_error_handlers *handlers = driver_pci->err_handler;

	EXPECT_ANSWER(test, report_bus_error(pci_channel_io_normal), CAN_RECOVER);
	KUNIT_EXPECT_FALSE(test, fixture_card_runs());
	fixture_forget();
	handlers->resume(&fake->pdev);
	EXPECT_WRITES(test, FAKE_REGS, FAKE_RESET, "%s", "");
	EXPECT_RETURNS(test, 1, 0);

	fixture_forget();
	EXPECT_ANSWER(test, report_bus_error(pci_channel_io_frozen), NEED_RESET);
	EXPECT_WRITES(test, FAKE_REGS, FAKE_RESET, "%s", "");
	fake->pdev.error_state = pci_channel_io_normal;
	EXPECT_ANSWER(test, handlers->slot_reset(&fake->pdev), RECOVERED);
	handlers->resume(&fake->pdev);
	EXPECT_WRITES(test, FAKE_REGS, FAKE_RESET, "00000001");
	EXPECT_RETURNS(test, 2, 0);
	KUNIT_EXPECT_EQ(test, fake->saved_states, 3);
}

static void a_card_that_the_bus_has_lost_loses_its_device(struct kunit *test)
{
	for (int i = 0; i < 2; i++) {
		EXPECT_ANSWER(test, report_bus_error(pci_channel_io_perm_failure), DISCONNECT);
		KUNIT_EXPECT_TRUE(test, !the_dev());
	}
	KUNIT_EXPECT_EQ(test, mthca_card_restart(&fake->card), -EAGAIN);

	/* The platform's own reset has taken all from the chip. */
	fake_write(fake->card.regs + FAKE_RESET, 1);
	fake->pdev.error_state = pci_channel_io_normal;
	EXPECT_ANSWER(test, report_bus_error(pci_channel_io_normal), NEED_RESET);
	driver_pci->err_handler->reset_done(&fake->pdev);
	fixture_run_due_work();
	EXPECT_RETURNS(test, 0, 1);
}

static void a_card_that_does_not_wake_is_tried_again(struct kunit *test)
{
	const struct pci_error_handlers *handlers = driver_pci->err_handler;

	handlers->resume(&fake->pdev);
	EXPECT_RETURNS(test, 0, 0);

	handlers->reset_prepare(&fake->pdev);
	KUNIT_EXPECT_EQ(test, mthca_card_reload(&fake->card), -EAGAIN);
	refuse_to_start(true);
	fixture_forget();
	handlers->reset_done(&fake->pdev);
	fixture_run_due_work();
	refuse_to_start(false);
	fixture_skip_pause();
	EXPECT_RETURNS(test, 1, 0);

	mthca_params.recover_in_place = false;
	handlers->reset_prepare(&fake->pdev);
	handlers->reset_done(&fake->pdev);
	fixture_run_due_work();
	EXPECT_RETURNS(test, 1, 1);
}

static void a_new_device_has_the_old_name_unless_that_is_a_pattern(struct kunit *test)
{
	mthca_params.recover_in_place = false;
	strscpy(the_dev()->ib.name, "storage", IB_DEVICE_NAME_MAX);
	KUNIT_ASSERT_EQ(test, mthca_card_reload(&fake->card), 0);
	fixture_run_due_work();
	KUNIT_EXPECT_STREQ(test, the_dev()->ib.name, "storage");

	strscpy(the_dev()->ib.name, "100%s", IB_DEVICE_NAME_MAX);
	KUNIT_ASSERT_EQ(test, mthca_card_reload(&fake->card), 0);
	fixture_run_due_work();
	KUNIT_EXPECT_STREQ(test, the_dev()->ib.name, "mthca%d");
}

static struct kunit_case recovery_cases[] = {
	ON_SINAI(pauses_grow_until_the_card_stays_down),
	ON_SINAI(failures_are_forgotten_after_the_window),
	ON_FAMILIES(three_failed_replays_in_a_row_cost_the_device),
	ON_SINAI(a_card_that_never_starts_again_stays_down),
	ON_SINAI(other_firmware_gets_a_new_device),
	ON_SINAI(a_failure_while_consumers_set_up_costs_the_device),
	ON_SINAI(a_reload_is_no_failure),
	ON_SINAI(a_restart_cuts_the_pause_short),
	ON_SINAI(the_error_buffer_names_the_cause),
	ON_FAMILIES(a_bus_error_ends_with_a_replay),
	ON_SINAI(a_card_that_the_bus_has_lost_loses_its_device),
	ON_SINAI(a_card_that_does_not_wake_is_tried_again),
	ON_SINAI(a_new_device_has_the_old_name_unless_that_is_a_pattern),
	{}
};

FIXTURE_SUITE(recovery, fixture_plug_and_probe);
