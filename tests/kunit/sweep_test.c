// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Each case does one thing again and again. In round N, its Nth step that can fail
 * does: an allocation, a mapping, a copy or a command. Nothing may stay behind.
 */

#include "device/stages.h"
#include "eq.h"
#include "mem/resources.h"
#include "tour.h"

/* Returns whether the round's fault has struck, and so whether another round is due. */
static bool end_round(struct kunit *test, unsigned int round, int err)
{
	enum fake_step fault = fake->fault;

	fake_fail_step(0);
	KUNIT_ASSERT_LE(test, err, 0);
	if (!fault) {
		KUNIT_EXPECT_EQ_MSG(test, err, 0, "%s", fake->printed);
		KUNIT_EXPECT_GT(test, round, 1);
	}
	fixture_stop();
	KUNIT_ASSERT_STREQ_MSG(test, fixture_leak(), "", "in round %u: %s", round, fake->printed);
	fixture_forget();
	return fault;
}

static void a_start_can_fail_anywhere(struct kunit *test)
{
	unsigned int round = 0;
	int err;

	mthca_params.fast_reg = true;
	mthca_params.fw_cmd_doorbell = 1;
	do {
		fake_fail_step(++round);
		err = mthca_card_start(&fake->card);
		/* Smaller blocks, or the INTx line, may do instead. */
		if (err)
			EXPECT_PRINTED(test, round > 1 ? "Bring-up failed at stage" : "");
		else if (fake->fault > FAKE_ALLOCATION)
			KUNIT_EXPECT_FALSE_MSG(test, the_dev()->eq_table->msix, "round %u", round);
	} while (end_round(test, round, err));
}

/* Only an allocation has a second way, and only a port may stay down without an error. */
static void expect_error_for_fault(struct kunit *test, unsigned int round, int err)
{
	if (fake->fault > FAKE_ALLOCATION && !strstr(fake->printed, "Port 1 stays down"))
		KUNIT_EXPECT_NE_MSG(test, err, 0, "in round %u: %s", round, fake->printed);
}

/* Leaves only numbers whose entries need a new chunk of ICM. */
static void crowd_the_first_chunks(void)
{
	struct mthca_resources *res = the_dev()->res;

	bitmap_set(res->cqs.pool.used, 0, 4096);
	bitmap_set(res->mpts.used, 0, 4096);
	bitmap_set(res->mtts.used, 0, 4095);
	the_dev()->proved.unaligned_runs = true;
	fixture_note_numbers();
}

static void sweep_tour(struct kunit *test, int (*tour)(struct kunit *test))
{
	unsigned int round = 0;
	int err;

	if (memfree()) {
		mthca_params.sizes.num_cq = 8192;
		mthca_params.sizes.num_mpt = 8192;
		mthca_params.sizes.num_mtt = 8192;
	}
	do {
		fixture_start(test);
		if (memfree())
			crowd_the_first_chunks();
		fixture_forget();
		fake_fail_step(++round);
		err = tour(test);
		expect_error_for_fault(test, round, err);
		/* A verb that fails costs no reset, unless firmware keeps the old ring of a CQ. */
		if (mthca_failed(the_dev()))
			EXPECT_PRINTED(test, "holds on to a resource: HW2SW_MPT");
	} while (end_round(test, round, err));
}

static void the_kernels_verbs_can_fail_anywhere(struct kunit *test)
{
	mthca_params.fast_reg = true;
	sweep_tour(test, tour_as_kernel);
}

static void the_verbs_of_a_process_can_fail_anywhere(struct kunit *test)
{
	sweep_tour(test, tour_as_process);
}

/* Only a reset then takes from firmware what it will not give back. */
static void destroying_needs_nothing_and_never_fails(struct kunit *test)
{
	unsigned int round = 0;

	mthca_params.fast_reg = true;
	mthca_params.catas_reset_disable = 0;
	do {
		fixture_start(test);
		KUNIT_ASSERT_EQ(test, tour_as_kernel(test), 0);
		fixture_forget();
		fake_fail_step(++round);
		fixture_stop();
		KUNIT_EXPECT_TRUE(test, !fake->fault || fake->fault == FAKE_COMMAND);
	} while (end_round(test, round, 0));
}

static void a_replay_can_fail_anywhere_and_be_repeated(struct kunit *test)
{
	unsigned int round = 0;
	int err;

	mthca_params.fast_reg = true;
	fixture_start(test);
	KUNIT_ASSERT_EQ(test, tour_as_kernel(test) ?: tour_as_process(test), 0);
	mthca_card_halt(&fake->card, NULL);
	do {
		fake_fail_step(++round);
		err = mthca_stages_replay(the_dev());
		KUNIT_ASSERT_EQ_MSG(test, err < 0, !!fake->fault, "round %u: %s", round, fake->printed);
		KUNIT_ASSERT_EQ(test, mthca_halted(the_dev()), !!fake->fault);
		fixture_forget();
	} while (err);
	end_round(test, round, err);
}

static struct kunit_case sweep_cases[] = {
	ON_FAMILIES(a_start_can_fail_anywhere),
	ON_FAMILIES(the_kernels_verbs_can_fail_anywhere),
	ON_FAMILIES(the_verbs_of_a_process_can_fail_anywhere),
	ON_FAMILIES(destroying_needs_nothing_and_never_fails),
	ON_FAMILIES(a_replay_can_fail_anywhere_and_be_repeated),
	{}
};

FIXTURE_SUITE(sweep, fixture_plug);
