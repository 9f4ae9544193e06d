// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The multicast table (chapter 10). It has 8 buckets, and all groups have the same hash. */

#include "fixture.h"

#define MGM(index)	fake->objects.mgms[index]

static int attach(struct test_qp *qp, u8 group)
{
	return ops()->attach_mcast(qp->ib, &(union ib_gid){ .raw = { 0xff, [15] = group } }, 0);
}

static int detach(struct test_qp *qp, u8 group)
{
	return ops()->detach_mcast(qp->ib, &(union ib_gid){ .raw = { 0xff, [15] = group } }, 0);
}

/* The groups, as the chip would come to them */
static const char *chain(void)
{
	static char text[FAKE_MGMS + 1];
	u32 index = 0, length = 0;

	do {
		text[length++] = '0' + (u8)fake_get(MGM(index), 0x1c);
		index = (fake_get(MGM(index), 0) >> 6) % FAKE_MGMS;
	} while (index && length < FAKE_MGMS);
	text[length] = '\0';
	return text;
}

static void groups_leave_a_chain_at_any_place(struct kunit *test)
{
	static const char * const after[] = {
		"23456789", "2345678", "234678", "34678", "3467", "367", "67", "6", "0",
	};
	static const u8 order[] = { 1, 9, 5, 2, 8, 4, 3, 7, 6 };
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 1, NULL);

	for (u8 group = 1; group <= 9; group++)
		KUNIT_EXPECT_EQ(test, attach(qp, group), 0);
	KUNIT_EXPECT_EQ(test, attach(qp, 10), -ENOMEM);
	KUNIT_EXPECT_STREQ(test, chain(), "123456789");
	mthca_card_halt(&fake->card, NULL);
	fixture_replay(test);
	KUNIT_EXPECT_STREQ(test, chain(), "987654321");
	mthca_card_halt(&fake->card, NULL);
	for (u8 group = 1; group <= 9; group++)
		KUNIT_EXPECT_EQ(test, detach(qp, group), 0);
	fixture_replay(test);

	for (u8 group = 1; group <= 9; group++)
		KUNIT_EXPECT_EQ(test, attach(qp, group), 0);
	for (int i = 0; i < ARRAY_SIZE(order); i++) {
		KUNIT_EXPECT_EQ(test, detach(qp, order[i]), 0);
		KUNIT_EXPECT_STREQ(test, chain(), after[i]);
	}
}

static void members_have_no_gaps_and_count_their_attaches(struct kunit *test)
{
	struct test_qp *qps[57] = { make_qp(test, IB_QPT_UD, 1, NULL) };

	for (int i = 1; i < ARRAY_SIZE(qps); i++)
		qps[i] = make_qp(test, IB_QPT_UD, 1, qps[0]->cq);
	for (int i = 0; i < ARRAY_SIZE(qps); i++)
		KUNIT_EXPECT_EQ(test, attach(qps[i], 1), i < 56 ? 0 : -ENOMEM);
	KUNIT_EXPECT_EQ(test, detach(qps[56], 1), -EINVAL);

	KUNIT_EXPECT_EQ(test, attach(qps[0], 1) ?: detach(qps[0], 1), 0);
	EXPECT_WORDS(test, MGM(0) + 8, "80%06X 80%06X", qps[0]->qpn, qps[1]->qpn);
	KUNIT_EXPECT_EQ(test, detach(qps[0], 1), 0);
	EXPECT_WORDS(test, MGM(0) + 8, "80%06X 80%06X", qps[55]->qpn, qps[1]->qpn);
	EXPECT_WORDS(test, MGM(0) + 62, "80%06X 00000000", qps[54]->qpn);
	for (int i = 1; i < 56; i++)
		KUNIT_EXPECT_EQ(test, detach(qps[i], 1), 0);
}

static void expect_astray(struct kunit *test, struct test_qp *qp)
{
	fixture_forget();
	KUNIT_EXPECT_EQ(test, attach(qp, 3), -EIO);
	EXPECT_PRINTED(test, "leads astray");
}

static void a_table_that_leads_astray_is_not_followed(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 1, NULL);

	KUNIT_ASSERT_EQ(test, attach(qp, 1) ?: attach(qp, 2), 0);
	/* A loop, a spare entry that is free, and one beyond the table */
	for (u32 next = 8; next <= 16; next += 4) {
		fake_put(MGM(8), 0, next << 6);
		expect_astray(test, qp);
	}
	fake_put(MGM(8), 0, 0);
	fake->replies.result = 8;
	expect_astray(test, qp);
	fake->replies.result = 0;

	fake_put(MGM(8), 0x20, 0x80000001);
	KUNIT_EXPECT_EQ(test, detach(qp, 2), 0);
	EXPECT_PRINTED(test, "in a multicast group");
	KUNIT_EXPECT_TRUE(test, mthca_halted(the_dev()));
	KUNIT_EXPECT_EQ(test, detach(qp, 1), 0);
}

static struct kunit_case mcast_cases[] = {
	ON_SINAI(groups_leave_a_chain_at_any_place),
	ON_SINAI(members_have_no_gaps_and_count_their_attaches),
	ON_SINAI(a_table_that_leads_astray_is_not_followed),
	{}
};

FIXTURE_SUITE(mcast, fixture_plug_and_start);
