// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What only processes have: the lost flag, re-registration, and queues in their own memory. */

#include <rdma/uverbs_ioctl.h>

#include "tour.h"

enum { SW2HW_MPT = 0x0d, HW2SW_MPT = 0x0f };

static void destroy_ucontext(void *object)
{
	ops()->dealloc_ucontext(object);
}

/* @reply has four words. */
static int open_device(struct kunit *test, u64 flag, size_t inlen, u32 *reply, size_t outlen)
{
	struct ib_ucontext *context = keep(test, ops()->size_ib_ucontext, destroy_ucontext);
	struct ib_udata udata = {
		.inbuf = (void __force __user *)&flag, .inlen = inlen,
		.outbuf = (void __force __user *)reply, .outlen = outlen,
	};

	memset32(reply, 0xdead, 4);
	context->device = &the_dev()->ib;
	return keep_if_made(ops()->alloc_ucontext(context, &udata));
}

static void the_long_reply_is_only_for_who_asks_and_has_room(struct kunit *test)
{
	static const struct {
		size_t inlen, outlen;
		bool whole;
	} rows[] = { { 0, 8 }, { 0, 16 }, { 7, 16 }, { 8, 15 }, { 8, 16, true } };
	u32 reply[4];

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		KUNIT_ASSERT_EQ(test, open_device(test, 0, rows[i].inlen, reply, rows[i].outlen), 0);
		KUNIT_EXPECT_EQ(test, reply[1], BY_FAMILY(0, SZ_256K));
		KUNIT_EXPECT_EQ(test, reply[2], rows[i].whole ? the_dev()->limits.rates : 0xdead);
		KUNIT_EXPECT_EQ(test, reply[3], rows[i].whole ? 0 : 0xdead);
	}
	KUNIT_EXPECT_EQ(test, open_device(test, 0, 8, reply, 7), -EINVAL);
	KUNIT_EXPECT_EQ(test, atomic_read(&fake->pins), 0);
}

static void the_flag_is_a_whole_word_and_is_set_when_the_context_goes(struct kunit *test)
{
	u32 *words = kunit_kcalloc(test, 3, sizeof(u32), GFP_KERNEL), reply[4];
	unsigned long flag = (unsigned long)(words + 1);

	KUNIT_ASSERT_NOT_NULL(test, words);
	KUNIT_EXPECT_EQ(test, open_device(test, flag + 2, 8, reply, 16), -EINVAL);
	KUNIT_ASSERT_EQ(test, open_device(test, flag, 8, reply, 16), 0);
	KUNIT_EXPECT_EQ(test, words[1], 0);
	destroy_all();
	KUNIT_EXPECT_EQ(test, words[0] | words[2], 0);
	KUNIT_EXPECT_EQ(test, words[1], 1);
}

static void a_failed_card_keeps_no_flag(struct kunit *test)
{
	u32 *flag = kunit_kzalloc(test, sizeof(u32), GFP_KERNEL), reply[4];

	fixture_halt();
	KUNIT_EXPECT_EQ(test, open_device(test, (unsigned long)flag, 8, reply, 16), -EAGAIN);
	KUNIT_EXPECT_EQ(test, atomic_read(&fake->pins), 0);
}

/* Only the last tour's CQ has a flag to show, so an event on another would find it clear. */
static void a_halt_sets_the_flag_and_then_wakes_its_cqs_alone(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, tour_as_libmthca(test), 0);
	KUNIT_ASSERT_EQ(test, tour_as_process(test), 0);
	KUNIT_EXPECT_EQ(test, *tour_seen.lost_flag, 0);
	fixture_halt();
	KUNIT_EXPECT_EQ(test, tour_seen.events, 1);
	KUNIT_EXPECT_EQ(test, tour_seen.flag_at_event, 1);
}

static void reregistration_changes_only_what_is_named(struct kunit *test)
{
	static const struct {
		int changes;
		const char *rights, *start_and_length;
	} rows[] = {
		{ IB_MR_REREG_TRANS, "0D", "00000000 00007000 00000000 00003000" },
		{ IB_MR_REREG_ACCESS, "15", "00000000 00007000 00000000 00003000" },
		{ IB_MR_REREG_PD, "15", "00000000 00007000 00000000 00003000" },
	};

	KUNIT_ASSERT_EQ(test, tour_as_process(test), 0);
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		fixture_forget();
		KUNIT_ASSERT_EQ(test, tour_reregister(test, rows[i].changes, 0x7000 << i, 0x3000 << i,
						      i == 1 ? IB_ACCESS_REMOTE_READ : 0), 0);
		EXPECT_WORDS(test, command(test, SW2HW_MPT)->mailbox,
			     "F002%s00 ........ ........ ........ %s", rows[i].rights,
			     rows[i].start_and_length);
		KUNIT_EXPECT_EQ(test, command(test, HW2SW_MPT)->in_mod,
				command(test, SW2HW_MPT)->in_mod);
	}

	KUNIT_ASSERT_EQ(test, tour_register_queue_memory(test, PAGE_SIZE), 0);
	KUNIT_EXPECT_EQ(test, tour_reregister(test, IB_MR_REREG_ACCESS, 0, 0, 0), -EOPNOTSUPP);
}

static void a_cq_must_fit_its_region(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, tour_as_process(test), 0);
	KUNIT_ASSERT_EQ(test, tour_register_queue_memory(test, 4 * 32 - 1), 0);
	KUNIT_EXPECT_EQ(test, tour_make_cq(test), -EINVAL);
	KUNIT_ASSERT_EQ(test, tour_register_queue_memory(test, 4 * 32), 0);
	KUNIT_EXPECT_EQ(test, tour_make_cq(test), 0);
}

static struct kunit_case process_cases[] = {
	ON_FAMILIES(the_long_reply_is_only_for_who_asks_and_has_room),
	ON_SINAI(the_flag_is_a_whole_word_and_is_set_when_the_context_goes),
	ON_SINAI(a_failed_card_keeps_no_flag),
	ON_FAMILIES(a_halt_sets_the_flag_and_then_wakes_its_cqs_alone),
	ON_SINAI(reregistration_changes_only_what_is_named),
	ON_SINAI(a_cq_must_fit_its_region),
	{}
};

FIXTURE_SUITE(process, fixture_plug_and_start);
