// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Keys, the protection and translation tables (chapter 06), and pools of numbers. */

#include "fixture.h"
#include "mem/icm.h"
#include "mem/mpt.h"
#include "mem/resources.h"

static void a_key_leads_back_to_its_entry(struct kunit *test)
{
	struct mthca_dev *dev;

	fixture_start(test);
	dev = the_dev();
	KUNIT_EXPECT_EQ(test, mthca_key_index(dev, 0x00001077), BY_FAMILY(0x077, 0x010));

	/* Generations that fill the key, bit 23 included, and then run over */
	for (u32 generation = 1; generation; generation <<= 1) {
		atomic_set(&dev->res->key_generation, generation - 20);
		for (u32 index = 16; index < 4096; index += 101) {
			u32 key = mthca_key_make(dev, index);

			KUNIT_EXPECT_EQ(test, BY_FAMILY(key, key >> 8) & 0xfff, index);
			KUNIT_EXPECT_EQ(test, mthca_key_index(dev, key), index);
			KUNIT_EXPECT_NE(test, mthca_key_make(dev, index), key);
			if (fake->type->chip.sinai)
				KUNIT_EXPECT_EQ(test, key >> 31, key >> 11 & 1);
		}
	}
}

/* Firmware has never been given a fast key with a higher bit than the copied one. */
static void fast_keys_end_at_bit_23(struct kunit *test)
{
	fixture_start(test);
	atomic_set(&the_dev()->res->key_generation, 0x7fffe);
	for (int i = 0; i < 4; i++)
		KUNIT_EXPECT_EQ(test, mthca_key_make(the_dev(), 0x18) & 0x800fffff, 0x80001800);
}

static void no_key_is_the_terminator(struct kunit *test)
{
	fixture_start(test);
	atomic_set(&the_dev()->res->key_generation, (1 << 20) - 3);
	for (int i = 0; i < 6; i++) {
		u32 key = mthca_key_make(the_dev(), 0x100);

		KUNIT_EXPECT_NE(test, key, 0x100);
		KUNIT_EXPECT_EQ(test, key & 0xfff, 0x100);
	}
}

static void physical_regions_get_exactly_their_rights(struct kunit *test)
{
	static const u32 rows[][2] = {
		{ 0, 0x07 },
		{ IB_ACCESS_LOCAL_WRITE, 0x0f },
		{ IB_ACCESS_REMOTE_READ, 0x17 },
		{ IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE, 0x2f },
		{ IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_ATOMIC, 0x4f },
	};

	fixture_start(test);
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct ib_pd *pd = the_pd(test);
		struct ib_mr *mr = pd->device->ops.get_dma_mr(pd, rows[i][0]);
		u32 stored;

		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
		mr->device = pd->device;
		mr->type = IB_MR_TYPE_DMA;
		stored = BY_FAMILY(mr->lkey, mr->lkey >> 8 | mr->lkey << 24);
		KUNIT_EXPECT_EQ(test, mr->rkey, mr->lkey);
		EXPECT_WORDS(test, fake_mpt(mr->lkey), "F002%02X00 00000000 %08X 00000007 %s",
			     rows[i][1], stored,
			     "00000000 00000000 FFFFFFFF FFFFFFFF 00000000 00000000");

		KUNIT_EXPECT_EQ(test, pd->device->ops.dereg_mr(mr, NULL), 0);
		KUNIT_EXPECT_EQ(test, command(test, CMD_HW2SW_MPT)->in_mod, stored & 0xfff);
		KUNIT_EXPECT_EQ(test, command(test, CMD_HW2SW_MPT)->op_mod, 1);
	}
}

static void check_run(struct kunit *test, u32 pages)
{
	u64 table = mthca_table(the_dev(), MTHCA_TABLE_MTT)->base, offset;
	struct mthca_mtt_writer writer;
	struct mthca_mtt mtt;

	fixture_forget();
	KUNIT_ASSERT_EQ(test, mthca_mtt_alloc(the_dev(), &mtt, pages, false), 0);
	KUNIT_ASSERT_EQ(test, mthca_mtt_begin(the_dev(), &mtt, pages, &writer), 0);
	for (u64 page = 0; page < pages; page++)
		mthca_mtt_add(&writer, 0xabc00000000 + (page << 12));
	KUNIT_ASSERT_EQ(test, mthca_mtt_end(&writer), 0);

	offset = mthca_mtt_offset(the_dev(), &mtt);
	KUNIT_EXPECT_GE(test, offset, BY_FAMILY(16 * 64, 16 * 8));
	for (u32 page = 0; page < pages; page++)
		EXPECT_WORDS(test, fake_table(table + offset + 8 * page), "00000ABC %05X001", page);
	mthca_mtt_free(the_dev(), &mtt);
}

/* Runs around the small batch's size, and an odd one of more than two mailboxes */
static void check_translation(struct kunit *test)
{
	for (u32 pages = 7; pages <= 9; pages++)
		check_run(test, pages);
	check_run(test, 1021);
}

static void pages_are_written_without_a_command(struct kunit *test)
{
	fixture_start(test);
	check_translation(test);
	KUNIT_EXPECT_TRUE(test, !fake_find(CMD_WRITE_MTT));
}

static void hidden_memory_takes_pages_by_command_in_pairs(struct kunit *test)
{
	fake->pdev.resource[4] = (struct resource){};
	fixture_start(test);
	check_translation(test);
	KUNIT_EXPECT_EQ(test, fake->command_count, 3);
	KUNIT_EXPECT_EQ(test, fake->commands[0].in_mod, 510);
	KUNIT_EXPECT_EQ(test, fake->commands[2].in_mod, 2);
}

static void a_run_larger_than_the_table_is_refused(struct kunit *test)
{
	static const u64 sizes[] = { 4096 * 8, BIT_ULL(35) + 8, BIT_ULL(52) };
	struct mthca_mtt mtt;

	fixture_start(test);
	for (int i = 0; i < ARRAY_SIZE(sizes); i++)
		KUNIT_EXPECT_EQ(test, mthca_mtt_alloc(the_dev(), &mtt, sizes[i], false), -ENOMEM);
}

static void a_chunk_stays_mapped_while_its_only_entry_comes_and_goes(struct kunit *test)
{
	const u32 edge = SZ_256K / 256;

	mthca_params.sizes.num_qp = 4 * edge;
	fixture_start(test);
	for (int round = 0; round < 3; round++) {
		fixture_forget();
		KUNIT_ASSERT_EQ(test, mthca_icm_get(the_dev(), MTHCA_TABLE_QP, 2 * edge, 1), 0);
		mthca_icm_put(the_dev(), MTHCA_TABLE_QP, 2 * edge, 1);
		KUNIT_EXPECT_EQ(test, fake->command_count, round ? 0 : 1);
	}
}

static void a_pool_gives_the_lowest_run_that_fits(struct kunit *test)
{
	struct mthca_pool pool;

	KUNIT_ASSERT_EQ(test, mthca_pool_init(&pool, 3, 70), 0);
	KUNIT_EXPECT_EQ(test, mthca_pool_get(&pool, false), 3);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, false, 8, 8), 8);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, false, 5, 1), 16);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, false, 4, 1), 4);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, false, 50, 1), -ENOMEM);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, false, 49, 1), 21);
	KUNIT_EXPECT_EQ(test, mthca_pool_get(&pool, false), -ENOMEM);

	mthca_pool_put_run(&pool, 8, 8);
	mthca_pool_put(&pool, 3);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, false, 9, 1), -ENOMEM);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, false, 2, 1), 8);
	KUNIT_EXPECT_EQ(test, mthca_pool_get(&pool, false), 3);
	mthca_pool_cleanup(&pool);
}

static void processes_leave_the_kernel_its_reserve(struct kunit *test)
{
	struct mthca_pool pool;

	KUNIT_ASSERT_EQ(test, mthca_pool_init(&pool, 8, 72), 0);
	mthca_pool_reserve(&pool, 100);
	KUNIT_EXPECT_EQ(test, mthca_pool_user_share(&pool), 48);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, true, 48, 1), 24);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, true, 1, 1), -ENOMEM);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, false, 16, 1), 8);

	/* What the kernel frees stays its own, but it may borrow. */
	mthca_pool_put(&pool, 8);
	KUNIT_EXPECT_EQ(test, mthca_pool_get_run(&pool, true, 1, 1), -ENOMEM);
	mthca_pool_put(&pool, 30);
	KUNIT_EXPECT_EQ(test, mthca_pool_get(&pool, false), 8);
	KUNIT_EXPECT_EQ(test, mthca_pool_get(&pool, false), 30);
	mthca_pool_cleanup(&pool);
}

static void runs_are_aligned_until_the_card_has_proved_others(struct kunit *test)
{
	struct mthca_mtt runs[3];

	fixture_start(test);
	for (int i = 0; i < ARRAY_SIZE(runs); i++) {
		KUNIT_ASSERT_EQ(test, mthca_mtt_alloc(the_dev(), &runs[i], 3 * 8, false), 0);
		KUNIT_EXPECT_EQ(test, runs[i].first_segment % 4, 0);
	}
	for (int i = 0; i < ARRAY_SIZE(runs); i++)
		mthca_mtt_free(the_dev(), &runs[i]);
}

/* The host's memory is aligned as ever, but the bus sees it one page further on. */
static void blocks_are_aligned_on_the_bus(struct kunit *test)
{
	fake->bus_offset = PAGE_SIZE;
	fixture_start(test);
	KUNIT_EXPECT_NE(test, fake->icm[0].size, 0);
	for (int i = 0; i < ARRAY_SIZE(fake->icm); i++)
		if (fake->icm[i].size)
			KUNIT_EXPECT_TRUE(test, IS_ALIGNED(fake->icm[i].dma, fake->icm[i].size));
}

static void a_registry_fills_up_and_finds_each_object(struct kunit *test)
{
	static char objects[2048];
	struct mthca_registry table = {};

	KUNIT_ASSERT_EQ(test, mthca_registry_init(&table, 900, 2048, false), 0);
	KUNIT_EXPECT_TRUE(test, !mthca_registry_find(&table, 2047));
	for (int number = 900; number < 2048; number++) {
		KUNIT_ASSERT_EQ(test, mthca_registry_get(&table, false), number);
		mthca_registry_set(&table, number, &objects[number]);
	}
	KUNIT_EXPECT_EQ(test, mthca_registry_get(&table, false), -ENOMEM);
	for (int number = 0; number < 2048; number++)
		KUNIT_EXPECT_TRUE(test, mthca_registry_find(&table, 0xfff800 | number) ==
					(number < 900 ? NULL : &objects[number]));

	mthca_registry_put(&table, 999);
	KUNIT_EXPECT_EQ(test, mthca_registry_get(&table, false), 999);
	mthca_registry_cleanup(&table);
}

/* With one index free, only the high bits can tell its owners apart. */
static void numbers_vary_but_never_mean_multicast(struct kunit *test)
{
	struct mthca_registry table = {};
	int previous = -1;

	KUNIT_ASSERT_EQ(test, mthca_registry_init(&table, 0xffff, 0x10000, true), 0);
	for (int i = 0; i < 260; i++) {
		int number = mthca_registry_get(&table, false);

		KUNIT_EXPECT_EQ(test, number & 0xffff, 0xffff);
		KUNIT_EXPECT_LT(test, number, 0xffffff);
		KUNIT_EXPECT_NE(test, number, previous);
		mthca_registry_put(&table, number);
		previous = number;
	}
	mthca_registry_cleanup(&table);
}

static void a_start_without_memory_brings_no_old_qp_numbers_back(struct kunit *test)
{
	const u32 generation = 5;
	unsigned int step = 0;

	fixture_start(test);
	the_dev()->res->qps.generation = generation;
	fixture_stop();

	while (!strstr(fake->printed, "stage \"doorbell page\"")) {
		fixture_forget();
		fake_fail_step(++step);
		if (!mthca_card_start(&fake->card))
			fixture_stop();
	}
	fixture_start(test);
	KUNIT_EXPECT_GT(test, the_dev()->res->qps.generation, generation);
}

static struct kunit_case memory_cases[] = {
	ON_CARDS(a_key_leads_back_to_its_entry),
	ON_SINAI(fast_keys_end_at_bit_23),
	ON_TAVOR(no_key_is_the_terminator),
	ON_FAMILIES(physical_regions_get_exactly_their_rights),
	ON_FAMILIES(pages_are_written_without_a_command),
	ON_TAVOR(hidden_memory_takes_pages_by_command_in_pairs),
	ON_FAMILIES(a_run_larger_than_the_table_is_refused),
	ON_SINAI(a_chunk_stays_mapped_while_its_only_entry_comes_and_goes),
	ON_SINAI(a_pool_gives_the_lowest_run_that_fits),
	ON_SINAI(processes_leave_the_kernel_its_reserve),
	ON_FAMILIES(runs_are_aligned_until_the_card_has_proved_others),
	ON_SINAI(blocks_are_aligned_on_the_bus),
	ON_SINAI(a_registry_fills_up_and_finds_each_object),
	ON_SINAI(numbers_vary_but_never_mean_multicast),
	ON_TAVOR(a_start_without_memory_brings_no_old_qp_numbers_back),
	{}
};

FIXTURE_SUITE(memory, fixture_plug);
