// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Table sizes and places (chapter 03), and the parameters behind them (chapter 11). */

#include "fixture.h"
#include "fw/hca.h"

#define SIZE(name)	offsetof(struct mthca_sizes, name)

static const struct mthca_sizes usual = MTHCA_DEFAULT_SIZES;

static int *size_at(size_t offset)
{
	return (void *)&mthca_params.sizes + offset;
}

/* A copy to plan on, since the running device lives by its own layout */
static struct mthca_dev *blank(struct kunit *test)
{
	struct mthca_dev *copy = kunit_kzalloc(test, sizeof(*copy), GFP_KERNEL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, copy);
	copy->card = the_dev()->card;
	copy->pdev = the_dev()->pdev;
	copy->memfree = the_dev()->memfree;
	copy->fw = the_dev()->fw;
	copy->limits = the_dev()->limits;
	mthca_params.sizes = usual;
	fixture_forget();
	return copy;
}

static void expect_sound(struct kunit *test, const struct mthca_profile *profile)
{
	u64 start = BY_FAMILY(FAKE_DDR, 0), room = BY_FAMILY(122 * SZ_1M, 511ULL * SZ_1G);
	const struct mthca_table *end = profile->tables + MTHCA_TABLES;

	KUNIT_EXPECT_LE(test, profile->size, room);
	for (const struct mthca_table *table = profile->tables; table < end; table++) {
		if (!table->size)
			continue;
		KUNIT_EXPECT_TRUE(test, IS_ALIGNED(table->base, table->size));
		KUNIT_EXPECT_GE(test, table->size, (u64)table->count * table->entry_size);
		KUNIT_EXPECT_LE(test, table->reserved, table->count);
		KUNIT_EXPECT_GE(test, table->base, start);
		KUNIT_EXPECT_LE(test, table->base + table->size, start + profile->size);
		for (const struct mthca_table *other = table + 1; other < end; other++)
			KUNIT_EXPECT_TRUE(test, other->base + other->size <= table->base ||
						table->base + table->size <= other->base);
	}
}

static void the_default_tables(struct kunit *test)
{
	static const u32 sizes[][2] = {
		{ MTHCA_TABLE_QP, SZ_16M }, { MTHCA_TABLE_RDB, SZ_8M }, { MTHCA_TABLE_CQ, SZ_4M },
		{ MTHCA_TABLE_MPT, SZ_8M }, { MTHCA_TABLE_MTT, SZ_64M }, { MTHCA_TABLE_MGM, SZ_2M },
	};
	struct mthca_dev *dev = blank(test);
	u32 uars = SZ_8M / PAGE_SIZE;

	KUNIT_ASSERT_EQ(test, mthca_profile_plan(dev), 0);
	KUNIT_EXPECT_STREQ(test, &fake->printed[0], "");
	expect_sound(test, &dev->profile);
	for (int i = 0; i < ARRAY_SIZE(sizes); i++)
		KUNIT_EXPECT_EQ(test, mthca_table(dev, sizes[i][0])->size, sizes[i][1]);
	KUNIT_EXPECT_EQ(test, mthca_table(dev, MTHCA_TABLE_QP_EXTENSION)->size,
			fake->type->chip.sinai ? SZ_4M : SZ_2M);
	KUNIT_EXPECT_EQ(test, mthca_table(dev, MTHCA_TABLE_UAR_CONTEXT)->size,
			BY_FAMILY(0, uars * SZ_256K));
	/* Beyond the round figure: SRQs, EQs and the UARs' scratch table */
	if (!memfree())
		KUNIT_EXPECT_EQ(test, dev->profile.size, 105 * SZ_1M + SZ_32K + SZ_2K + uars * 32);
}

static void any_size_gives_a_sound_layout_or_a_refusal(struct kunit *test)
{
	struct mthca_dev *dev = blank(test);

	for (size_t offset = SIZE(num_qp); offset <= SIZE(num_udav); offset += sizeof(int)) {
		for (int log = 0; log <= 30; log++) {
			int err;

			mthca_params.sizes = usual;
			*size_at(offset) = 1 << log;
			memset(&dev->profile, 0, sizeof(dev->profile));
			err = mthca_profile_plan(dev);
			if (memfree() || 1 << log <= *(int *)((void *)&usual + offset))
				KUNIT_EXPECT_EQ(test, err, 0);
			if (err)
				continue;
			expect_sound(test, &dev->profile);
			KUNIT_EXPECT_LE(test, mthca_table(dev, MTHCA_TABLE_RDB)->size, 32 << 24);
		}
	}
}

static void sizes_beyond_the_card_are_corrected(struct kunit *test)
{
	static const struct {
		size_t offset;
		int value;
		enum mthca_table_id table;
		u32 count;
		const char *message;
	} rows[] = {
		{ SIZE(num_qp), 1024, MTHCA_TABLE_QP, 2048, "num_qp=1024" },
		{ SIZE(num_cq), 128, MTHCA_TABLE_CQ, 256, "num_cq=128" },
		{ SIZE(num_mpt), 16, MTHCA_TABLE_MPT, 128, "num_mpt=16" },
		{ SIZE(num_mcg), 1, MTHCA_TABLE_MGM, 2, "num_mcg=1" },
		{ SIZE(num_mcg), 16384, MTHCA_TABLE_MGM, 8192, "num_mcg=16384" },
	};
	struct mthca_dev *dev;

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		dev = blank(test);
		*size_at(rows[i].offset) = rows[i].value;
		KUNIT_ASSERT_EQ(test, mthca_profile_plan(dev), 0);
		KUNIT_EXPECT_EQ(test, mthca_table(dev, rows[i].table)->count, rows[i].count);
		EXPECT_PRINTED(test, rows[i].message);
	}

	dev = blank(test);
	mthca_params.sizes.log_mtts_per_seg = 1;
	KUNIT_ASSERT_EQ(test, mthca_profile_plan(dev), 0);
	KUNIT_EXPECT_EQ(test, mthca_table(dev, MTHCA_TABLE_MTT)->entry_size, BY_FAMILY(64, 16));
}

static void tables_that_do_not_fit_name_the_parameter(struct kunit *test)
{
	struct mthca_dev *dev = blank(test);

	dev->limits.max_icm = SZ_64M;
	mthca_params.sizes.num_mtt *= 2;
	KUNIT_EXPECT_EQ(test, mthca_profile_plan(dev), -ENOMEM);
	EXPECT_PRINTED(test, "lower num_mtt");

	mthca_params.sizes.num_qp *= 16;
	KUNIT_EXPECT_EQ(test, mthca_profile_plan(dev), -ENOMEM);
	EXPECT_PRINTED(test, "lower num_qp");
}

static void fast_keys_need_a_sinai_and_a_spare_bit_23(struct kunit *test)
{
	struct mthca_dev *dev = blank(test);

	KUNIT_ASSERT_EQ(test, mthca_profile_plan(dev), 0);
	KUNIT_EXPECT_EQ(test, dev->profile.sinai_keys, fake->type->chip.sinai);
	if (!memfree())
		return;
	mthca_params.sizes.num_mpt = 1 << 24;
	KUNIT_ASSERT_EQ(test, mthca_profile_plan(dev), 0);
	KUNIT_EXPECT_FALSE(test, dev->profile.sinai_keys);
}

/* With the fixture's sizes */
static void init_hca_names_every_table(struct kunit *test)
{
	static const u32 tables[][3] = {		/* offset, table, log of its count */
		{ 0x30, MTHCA_TABLE_QP, 11 }, { 0x48, MTHCA_TABLE_SRQ, 10 },
		{ 0x50, MTHCA_TABLE_CQ, 8 }, { 0x60, MTHCA_TABLE_QP_EXTENSION },
		{ 0x80, MTHCA_TABLE_EQ, 5 }, { 0xc0, MTHCA_TABLE_MGM }, { 0xf0, MTHCA_TABLE_MPT },
		{ 0x100, MTHCA_TABLE_MTT }, { 0x130, MTHCA_TABLE_UAR_SCRATCH },
		{ 0x138, MTHCA_TABLE_UAR_CONTEXT },
	};
	const __be32 *mailbox;

	KUNIT_ASSERT_EQ(test, mthca_hca_open(the_dev()), 0);
	mailbox = command(test, CMD_INIT_HCA)->mailbox;
	for (int i = 0; i < ARRAY_SIZE(tables); i++)
		KUNIT_EXPECT_EQ(test, fake_be64(mailbox + tables[i][0] / 4),
				mthca_table(the_dev(), tables[i][1])->base | tables[i][2]);
	KUNIT_EXPECT_EQ(test, fake_be64(mailbox + 0x90 / 4),
			mthca_table(the_dev(), MTHCA_TABLE_RDB)->base);

	EXPECT_WORDS(test, mailbox + 0x0c / 4, "%08X 00000000 %08X", fake->type->chip.sinai,
		     (fake->type->flags & BIT(7) ? 0x39 : 0x01) |
		     (cpu_to_be32(1) == (__force __be32)1 ? 2 : 0));
	EXPECT_WORDS(test, mailbox + 0xd0 / 4, "00000008 00000008 00000004");
	EXPECT_WORDS(test, mailbox + 0xf8 / 4, "0000000C");
	EXPECT_WORDS(test, mailbox + 0x128 / 4, "000%c0%X%02X", BY_FAMILY('0', '6'),
		     BY_FAMILY(0, 23 - PAGE_SHIFT), PAGE_SHIFT - 12);
}

static void parameters_are_corrected_without_a_card(struct kunit *test)
{
	static const struct {
		size_t offset;
		int given, corrected;
	} rows[] = {
		{ SIZE(num_qp), 4096, 4096 }, { SIZE(num_qp), 4097, 8192 },
		{ SIZE(num_qp), 0, 65536 }, { SIZE(num_qp), INT_MIN, 65536 },
		{ SIZE(num_qp), INT_MAX, 1 << 30 }, { SIZE(rdb_per_qp), 3, 4 },
		{ SIZE(rdb_per_qp), -1, 4 }, { SIZE(num_cq), -1, 65536 },
		{ SIZE(num_mcg), 0, 8192 }, { SIZE(num_mpt), 0, 131072 },
		{ SIZE(num_mtt), 0, 1048576 }, { SIZE(num_udav), 0, 32768 },
		{ SIZE(fmr_reserved_mtts), 0, 262144 },
		{ SIZE(fmr_reserved_mtts), 600000, 524288 },
		{ SIZE(log_mtts_per_seg), 0, 3 }, { SIZE(log_mtts_per_seg), 1, 1 },
		{ SIZE(log_mtts_per_seg), 5, 5 }, { SIZE(log_mtts_per_seg), 6, 3 },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		fixture_forget();
		mthca_params.sizes = usual;
		*size_at(rows[i].offset) = rows[i].given;
		mthca_params_correct(&mthca_params.sizes);
		KUNIT_EXPECT_EQ(test, *size_at(rows[i].offset), rows[i].corrected);
		KUNIT_EXPECT_EQ(test, !fake->printed[0], rows[i].given == rows[i].corrected);
	}
}

static struct kunit_case profile_cases[] = {
	ON_CARDS(the_default_tables),
	ON_FAMILIES(any_size_gives_a_sound_layout_or_a_refusal),
	ON_FAMILIES(sizes_beyond_the_card_are_corrected),
	ON_FAMILIES(tables_that_do_not_fit_name_the_parameter),
	ON_CARDS(fast_keys_need_a_sinai_and_a_spare_bit_23),
	ON_CARDS(init_hca_names_every_table),
	ON_TAVOR(parameters_are_corrected_without_a_card),
	{}
};

FIXTURE_SUITE(profile, fixture_plug_and_start);
