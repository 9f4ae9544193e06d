// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Believing firmware, and not believing it: chapters 02 and 11, section 3. */

#include "fixture.h"

static struct ib_device_attr start_and_query(struct kunit *test)
{
	struct ib_device_attr attr;

	fixture_start(test);
	KUNIT_ASSERT_EQ(test, the_dev()->ib.ops.query_device(&the_dev()->ib, &attr, NULL), 0);
	return attr;
}

static void the_limits_of_real_cards(struct kunit *test)
{
	const u16 *version = fake->type->firmware;
	struct ib_device_attr attr;

	fake->replies.firmware[0] = cpu_to_be32(BY_FAMILY(0, 1284 << 16) | version[0]);
	attr = start_and_query(test);
	KUNIT_EXPECT_EQ(test, attr.fw_ver, (u64)version[0] << 32 | version[1] << 16 | version[2]);
	KUNIT_EXPECT_EQ(test, attr.device_cap_flags,
			0x1c76 | (fake->type->flags & BIT(7) ? IB_DEVICE_UD_IP_CSUM : 0));
	KUNIT_EXPECT_EQ(test, attr.page_size_cap, 0xfffff000);
	KUNIT_EXPECT_EQ(test, attr.max_qp_wr, BY_FAMILY(65535, 16384));
	KUNIT_EXPECT_EQ(test, attr.max_send_sge, BY_FAMILY(59, 27));
	KUNIT_EXPECT_EQ(test, attr.max_srq_sge, BY_FAMILY(31, 27));
	/* Less what firmware has, and then the kernel's reserve */
	KUNIT_EXPECT_EQ(test, attr.max_srq, 1024 - 64 - 32);
	KUNIT_EXPECT_EQ(test, attr.max_cqe, 131071);
	KUNIT_EXPECT_EQ(test, attr.max_cq, 256 - 128 - 32);
	KUNIT_EXPECT_EQ(test, attr.max_mr, 4096 - 16 - 1020);
	KUNIT_EXPECT_EQ(test, attr.max_pd, 32768 - BY_FAMILY(1, 5) - 256);
	KUNIT_EXPECT_EQ(test, attr.max_qp_init_rd_atom, 128);
	KUNIT_EXPECT_EQ(test, attr.atomic_cap, IB_ATOMIC_HCA);
	KUNIT_EXPECT_EQ(test, attr.max_pkeys, 64);
	KUNIT_EXPECT_EQ(test, attr.local_ca_ack_delay, 15);
	KUNIT_EXPECT_EQ(test, the_dev()->ib.phys_port_cnt, fake->type->chip.sinai ? 1 : 2);
}

static void huge_limits_are_cut_to_what_contexts_can_hold(struct kunit *test)
{
	__be32 *limits = fake->replies.limits;
	struct ib_device_attr attr;

	fake_put(fake->replies.firmware, 0x0c, 0xff);
	fake_put(limits, 0x10, 0xffff0a1f);
	fake_put(limits, 0x18, 0x00ff071f);
	fake_put(limits, 0x28, 0x003f003f);
	fake_put(limits, 0x3c, 0x0000000f);
	fake_put(limits, 0x50, 0x00ffffff);
	fake_put(limits, 0x54, 0x00ffffff);
	attr = start_and_query(test);
	KUNIT_EXPECT_EQ(test, attr.max_qp_wr, BY_FAMILY(65535, 32768));
	KUNIT_EXPECT_EQ(test, attr.max_srq_wr, BY_FAMILY(65535, 32767));
	KUNIT_EXPECT_EQ(test, attr.max_cqe, 131071);
	KUNIT_EXPECT_EQ(test, attr.max_send_sge, 59);
	KUNIT_EXPECT_EQ(test, attr.max_qp_init_rd_atom, 128);
	KUNIT_EXPECT_EQ(test, attr.max_pkeys, 128);
}

static void firmware_without_srqs(struct kunit *test)
{
	fake_put(fake->replies.limits, 0x44, 0x00370307);
	fake_put(fake->replies.limits, 0x8c, 0x00000020);
	KUNIT_EXPECT_EQ(test, start_and_query(test).max_srq, 0);
	KUNIT_EXPECT_TRUE(test, !the_dev()->ib.ops.create_srq);
	KUNIT_EXPECT_EQ(test, command(test, CMD_MAP_EQ)[-1].in, 0x343fe);
}

static void expect_refusal(struct kunit *test, int err, const char *cause)
{
	fixture_forget();
	KUNIT_EXPECT_EQ_MSG(test, mthca_card_start(&fake->card), err, "%s", cause);
	EXPECT_PRINTED(test, cause);
	fixture_stop();
	KUNIT_EXPECT_EQ(test, atomic_read(&fake->blocks), 0);
	fake_firmware_init();
}

static void absurd_replies_stop_the_bring_up(struct kunit *test)
{
	enum { TAVOR = 1, MEMFREE = 2, BOTH = 3 };
	__be32 *firmware = fake->replies.firmware, *limits = fake->replies.limits;
	const struct {
		int families;
		__be32 *reply;
		u32 offset, value;
		int err;
		const char *cause;
	} rows[] = {
		{ BOTH, firmware, 0x34, 0xc00ffff0, -EPROTO, "error buffer" },
		{ BOTH, firmware, 0x34, 0xc0082a51, -EPROTO, "error buffer" },
		{ MEMFREE, firmware, 0x4c, 0xc00ffff8, -EPROTO, "interrupt registers" },
		{ MEMFREE, firmware, 0x00, 0x00000005, -EPROTO, "asks for 0 pages" },
		{ TAVOR, firmware, 0x24, 0xe8000000, -EPROTO, "outside the card's memory" },
		{ TAVOR, firmware, 0x24, 0xe0000000, -EPROTO, "outside the card's memory" },
		{ BOTH, limits, 0x10, 0x0e0e0a0a, -EPROTO, "context table" },
		{ BOTH, limits, 0x1c, 0x00180506, -EPROTO, "context table" },
		{ BOTH, limits, 0x80, 0x01000000, -EPROTO, "context table" },
		{ BOTH, limits, 0x88, 0x00400030, -EPROTO, "context table" },
		{ MEMFREE, limits, 0x90, 0x00080020, -EPROTO, "context table" },
		{ BOTH, limits, 0x88, 0x00300040, -EPROTO, "context table" },
		{ BOTH, limits, 0x8c, 0x00300020, -EPROTO, "context table" },
		{ BOTH, limits, 0x84, 0x00300030, -EPROTO, "context table" },
		{ MEMFREE, limits, 0x90, 0x00080050, -EPROTO, "context table" },
		{ MEMFREE, firmware, 0x24, 0xc00ffffc, -EPROTO, "interrupt registers" },
		{ MEMFREE, firmware, 0x44, 0xc00ffffe, -EPROTO, "interrupt registers" },
		{ BOTH, limits, 0x34, 0x000f4380, -EPROTO, "number of ports" },
		{ BOTH, limits, 0x34, 0x000f4383, -EPROTO, "number of ports" },
		{ BOTH, limits, 0x50, 0x001c0040, -EPROTO, "without room for data" },
		{ BOTH, limits, 0x48, 0x10030014, -ENODEV, "smallest page" },
		{ BOTH, limits, 0x48, 0x1004000c, -ENODEV, "BAR 2" },
		{ MEMFREE, limits, 0xa0, 0x00000000, -ENOMEM, "room for" },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		if (!(rows[i].families & BY_FAMILY(TAVOR, MEMFREE)))
			continue;
		fake_put(limits, 0xa4, 0);
		fake_put(rows[i].reply, rows[i].offset, rows[i].value);
		expect_refusal(test, rows[i].err, rows[i].cause);
	}
	for (int ones = 0; ones < 2; ones++) {
		memset(limits, -ones, sizeof(fake->replies.limits));
		expect_refusal(test, -EPROTO, "flash image");
	}
}

static void any_refused_command_unwinds_the_bring_up(struct kunit *test)
{
	DECLARE_BITMAP(sent, 0x1000) = {};
	unsigned int opcode;

	fixture_start(test);
	KUNIT_ASSERT_LE(test, fake->command_count, ARRAY_SIZE(fake->commands));
	for (unsigned int i = 0; i < fake->command_count; i++)
		__set_bit(fake->commands[i].opcode, sent);
	KUNIT_EXPECT_TRUE(test, test_bit(CMD_INIT_HCA, sent));
	fixture_stop();

	for_each_set_bit(opcode, sent, 0x1000) {
		fake->replies.refused = opcode;
		fake->replies.status = 0x04;
		expect_refusal(test, -ENXIO, "Bring-up failed at stage");
	}
}

static void a_bad_memory_module_is_named(struct kunit *test)
{
	fake->replies.refused = CMD_SYS_EN;
	fake->replies.status = 0x07;
	fake->replies.result = 6 << 6 | 2 << 4 | 0xf;
	expect_refusal(test, -ENOMEM, "socket 2 fails with syndrome 6");
}

static void expect_board_id(struct kunit *test, const char *id)
{
	KUNIT_ASSERT_EQ(test, mthca_query_adapter(the_dev()), 0);
	KUNIT_EXPECT_STREQ(test, &the_dev()->adapter.board_id[0], id);
}

static void board_ids(struct kunit *test)
{
	u8 *reply = (u8 *)fake->replies.adapter;

	fixture_start(test);
	expect_board_id(test, "");
	memcpy(reply + 0xf0, "0_TM10B30002\0\0\0\x31", 16);
	expect_board_id(test, "MT_03B0120001");

	/* One of Topspin's two signatures is not enough. */
	fake_put(fake->replies.adapter, 0x20, 0x05ad0000);
	strscpy(reply + 0x40, "HCA.Cougar.A1", 64);
	memcpy(reply + 0xf0, "dcbahgfelkjiponm", 16);
	expect_board_id(test, "abcdefghijklmnop");
	fake_put(fake->replies.adapter, 0xfc, 0x000005ad);
	expect_board_id(test, "HCA.Cougar.A1");

	memset(reply + 0x40, 'x', 128);
	KUNIT_ASSERT_EQ(test, mthca_query_adapter(the_dev()), 0);
	KUNIT_EXPECT_EQ(test, strnlen(the_dev()->adapter.board_id, MTHCA_BOARD_ID_SIZE), 63);
}

static void old_firmware_is_named_once(struct kunit *test)
{
	static struct mthca_chip chip;

	chip = fake->type->chip;
	chip.newest_firmware = MTHCA_FW_VERSION(9, 8, 7);
	fake->card.chip = &chip;
	fixture_start(test);
	EXPECT_PRINTED(test, "update to 9.8.7");

	fixture_halt();
	fixture_forget();
	fixture_replay(test);
	KUNIT_EXPECT_FALSE(test, has_printed("update to"));
}

static void firmware_limits_the_table_of_avs(struct kunit *test)
{
	fake_put(fake->replies.limits, 0x24, 15);
	fixture_start(test);
	KUNIT_EXPECT_EQ(test, the_dev()->limits.max_avs, 32768);
}

static struct kunit_case query_cases[] = {
	ON_CARDS(the_limits_of_real_cards),
	ON_FAMILIES(huge_limits_are_cut_to_what_contexts_can_hold),
	ON_FAMILIES(firmware_without_srqs),
	ON_FAMILIES(absurd_replies_stop_the_bring_up),
	ON_FAMILIES(any_refused_command_unwinds_the_bring_up),
	ON_TAVOR(a_bad_memory_module_is_named),
	ON_SINAI(board_ids),
	ON_SINAI(old_firmware_is_named_once),
	ON_TAVOR(firmware_limits_the_table_of_avs),
	{}
};

FIXTURE_SUITE(query, fixture_plug);
