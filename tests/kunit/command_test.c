// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The command channel: hardware reference, chapter 02, sections 1 and 2. */

#include <linux/delay.h>
#include <linux/iopoll.h>

#include "base/cmd_channel.h"
#include "base/fatal.h"
#include "event/irq.h"
#include "fixture.h"

#define RESULT	0x8899aabbccddeeffULL

#define RUN(...)	mthca_cmd_exec(the_dev(), MTHCA_CMD(__VA_ARGS__))

static void use_events(bool by_event)
{
	if (by_event)
		mthca_cmd_use_events(the_dev(), mthca_irq_poll_now);
	else
		mthca_cmd_use_polling(the_dev());
}

static void start(struct kunit *test, bool by_event)
{
	fixture_start(test);
	use_events(by_event);
	fixture_forget();
}

/* ARM_SRQ takes its input as a value. */
static void run_sample(struct kunit *test)
{
	struct mthca_cmd cmd = { .opcode = MTHCA_CMD_ARM_SRQ, .name = "ARM_SRQ", .op_mod = 0xa,
				 .in_mod = 0x80abcdef, .in_param = 0x0011223344556677 };

	fixture_forget();
	fake->replies.result = RESULT;
	KUNIT_EXPECT_EQ(test, mthca_cmd_exec(the_dev(), &cmd), 0);
	KUNIT_EXPECT_EQ(test, cmd.out_param, RESULT);
}

/* The first @count writes go to one place, in order, starting over after @period. */
static void expect_posted(struct kunit *test, enum fake_space space, u32 first,
			  u32 period, u32 count, const char *ending)
{
	__be32 words[8];

	for (u32 i = 0; i < count; i++) {
		KUNIT_EXPECT_EQ(test, fake->accesses[i].space, space);
		KUNIT_EXPECT_EQ(test, fake->accesses[i].offset, first + 4 * (i % period));
		words[i] = cpu_to_be32(fake->accesses[i].value);
	}
	EXPECT_WORDS(test, words, "00112233 44556677 80ABCDEF 00000000 00000000 ....0000 %s",
		     ending);
}

static void the_register_is_written_in_order(struct kunit *test)
{
	start(test, false);
	run_sample(test);
	KUNIT_EXPECT_EQ(test, fake->access_count, 7);
	expect_posted(test, FAKE_REGS, FAKE_HCR, 7, 7, "0080A040");

	use_events(true);
	run_sample(test);
	expect_posted(test, FAKE_REGS, FAKE_HCR, 7, 7, "00C0A040");
}

static void doorbells_carry_event_commands_where_offered(struct kunit *test)
{
	mthca_params.fw_cmd_doorbell = 1;
	start(test, true);
	run_sample(test);
	if (memfree())
		expect_posted(test, FAKE_UAR, 0, 4, 8, "00C0A040 00000000");
	else
		expect_posted(test, FAKE_REGS, FAKE_HCR, 7, 7, "00C0A040");

	use_events(false);
	run_sample(test);
	expect_posted(test, FAKE_REGS, FAKE_HCR, 7, 7, "0080A040");
}

static void mailboxes_are_aligned_and_only_success_fills_them(struct kunit *test)
{
	__be32 in = cpu_to_be32(0x01020304), out[2] = {};

	start(test, true);
	KUNIT_EXPECT_EQ(test, RUN(SET_IB, MTHCA_IN(&in)), 0);
	EXPECT_WORDS(test, fake->commands[0].mailbox, "01020304");
	KUNIT_EXPECT_EQ(test, fake->commands[0].in & 0xfff, 0);
	KUNIT_EXPECT_EQ(test, fake->commands[0].out, 0);

	KUNIT_EXPECT_EQ(test, RUN(QUERY_DDR, MTHCA_OUT(&out[0])), 0);
	KUNIT_EXPECT_EQ(test, fake->commands[1].in, 0);
	KUNIT_EXPECT_EQ(test, fake->commands[1].out & 0xfff, 0);

	fake->replies.refused = CMD_QUERY_DDR;
	fake->replies.status = 0x02;
	KUNIT_EXPECT_EQ(test, RUN(QUERY_DDR, MTHCA_OUT(&out[1])), -EPERM);
	EXPECT_WORDS(test, out, "000000FC 00000000");
	EXPECT_PRINTED(test, "QUERY_DDR");
}

/* 0x40 is left at EINVAL, which rdma-core expects of a CQ shrunk below its content. */
static void every_status_has_its_error(struct kunit *test)
{
	static const u8 errors[256] = {
		[0x01] = EIO, [0x02] = EPERM, [0x04] = ENXIO, [0x05] = EBADF, [0x06] = EBUSY,
		[0x07] = ENOMEM, [0x08] = ENOMEM, [0x09] = EBADF, [0x0a] = EBADF,
		[0x0b] = EFAULT, [0x20] = EFAULT, [0x21] = EBUSY, [0x22] = EAGAIN,
		[0x30] = EBADMSG,
	};

	start(test, true);
	fake->replies.refused = CMD_NOP;
	for (int by_event = 0; by_event < 2; by_event++) {
		use_events(by_event);
		for (int status = 1; status < 256; status++) {
			fake->replies.status = status;
			KUNIT_EXPECT_EQ_MSG(test, RUN(NOP),
					    -(errors[status] ?: EINVAL), "status %#x", status);
		}
	}
}

static void answer(u16 token, u8 status)
{
	fake_add_event(fake->command_eq, 0x0a, token, status);
	fake_fire(fake->command_eq);
}

static int slow_outcome;

static void run_slow_command(struct work_struct *work)
{
	WRITE_ONCE(slow_outcome, RUN(SYNC_TPT));
}

static DECLARE_WORK(slow_command, run_slow_command);

static void answers_find_their_commands_by_token(struct kunit *test)
{
	const struct fake_command *slow;
	u16 used;

	mthca_params.fw_cmd_doorbell = 1;
	start(test, true);
	run_sample(test);
	used = fake->commands[0].token;

	slow_outcome = 1;
	fake->replies.ignored = CMD_SYNC_TPT;
	queue_work(system_unbound_wq, &slow_command);
	KUNIT_ASSERT_EQ(test, read_poll_timeout(fake_find, slow, slow, USEC_PER_MSEC,
						60 * USEC_PER_SEC, true, CMD_SYNC_TPT), 0);

	KUNIT_EXPECT_EQ(test, RUN(NOP), 0);
	KUNIT_EXPECT_NE(test, slow->token, command(test, CMD_NOP)->token);
	KUNIT_EXPECT_NE(test, slow->token, used);
	answer(used, 0x01);
	answer(slow->token, 0x06);
	answer(slow->token, 0x01);
	flush_work(&slow_command);
	KUNIT_EXPECT_EQ(test, slow_outcome, -EBUSY);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 2);
}

/* The caller may free memory at once, so the chip must be stopped by then. */
static void expect_failure(struct kunit *test, const char *cause)
{
	mthca_params.cmd_timeout = 1;
	fake->config[0][1] = PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER;
	KUNIT_EXPECT_EQ(test, RUN(NOP), -EIO);
	KUNIT_EXPECT_TRUE(test, mthca_halted(the_dev()));
	KUNIT_EXPECT_EQ(test, fake->config[0][1], PCI_COMMAND_MEMORY | PCI_COMMAND_INTX_DISABLE);
	EXPECT_PRINTED(test, cause);

	fixture_forget();
	KUNIT_EXPECT_EQ(test, RUN(QUERY_FW), -EIO);
	KUNIT_EXPECT_EQ(test, fake->access_count, 0);
}

static void a_polled_command_times_out(struct kunit *test)
{
	start(test, false);
	fake->replies.ignored = CMD_NOP;
	expect_failure(test, "no answer to NOP within 1 s");
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_COMMAND_TIMEOUTS), 1);
}

static void an_event_command_times_out(struct kunit *test)
{
	start(test, true);
	fake->replies.ignored = CMD_NOP;
	expect_failure(test, "no answer to NOP within 1 s");
}

static void an_answer_without_its_interrupt_is_no_time_out(struct kunit *test)
{
	start(test, true);
	/* As if the watch, which also stands in for interrupts, came too late */
	cancel_delayed_work_sync(&the_dev()->fatal->watch);
	mthca_params.cmd_timeout = 1;
	fake->replies.mute = true;
	KUNIT_EXPECT_EQ(test, RUN(NOP), 0);
	fake->replies.mute = false;
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_LOST_INTERRUPTS), 1);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_FAILURES), 0);
}

static void a_busy_register_is_left_alone(struct kunit *test)
{
	start(test, true);
	fake_put(fake->regs, FAKE_HCR + 0x18, 0x00800004);
	expect_failure(test, "no answer to NOP");
	EXPECT_WORDS(test, fake->regs + FAKE_HCR + 0x18, "00800004");
}

static void a_register_of_all_ones_means_no_card(struct kunit *test)
{
	start(test, true);
	fake_put(fake->regs, FAKE_HCR + 0x18, U32_MAX);
	expect_failure(test, "vanished");
}

static struct kunit_case command_cases[] = {
	ON_FAMILIES(the_register_is_written_in_order),
	ON_FAMILIES(doorbells_carry_event_commands_where_offered),
	ON_FAMILIES(mailboxes_are_aligned_and_only_success_fills_them),
	ON_TAVOR(every_status_has_its_error),
	ON_SINAI(answers_find_their_commands_by_token),
	ON_TAVOR(a_polled_command_times_out),
	ON_SINAI(an_event_command_times_out),
	ON_SINAI(an_answer_without_its_interrupt_is_no_time_out),
	ON_TAVOR(a_busy_register_is_left_alone),
	ON_FAMILIES(a_register_of_all_ones_means_no_card),
	{}
};

FIXTURE_SUITE(command, fixture_plug);
