// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The software reset, and what it saves and restores: chapter 01, section 5. */

#include "base/reset.h"
#include "fixture.h"

/* The header as it must be restored: the command register last */
#define HEADER(f)	f "00 " f "08 " f "0C " f "10 " f "14 " f "18 " f "1C " f "20 " \
			f "24 " f "28 " f "2C " f "30 " f "34 " f "38 " f "3C " f "04"

static u32 setting(bool bridge, u32 offset)
{
	return 0xa5000000 | bridge << 16 | offset << 8 | 0x5a;
}

/*
 * Resets, and tells all that followed: C and B are the card and the bridge,
 * with an offset; small letters are reads. Checks the values on the way.
 */
static const char *reset(struct kunit *test)
{
	static char text[256];
	bool begun = false;
	size_t used = 0;

	for (u32 i = 0; i < 2 * 64; i++)
		fake->config[i / 64][i % 64] = setting(i / 64, i % 64 * 4);
	KUNIT_ASSERT_EQ(test, mthca_reset(&fake->card), 0);

	for (unsigned int i = 0; i < fake->access_count; i++) {
		const struct fake_access *access = &fake->accesses[i];
		bool bridge = access->space == FAKE_BRIDGE;
		u32 mask = access->offset >= FAKE_PCIE && pci_is_pcie(&fake->pdev) ? 0xffff : ~0;

		KUNIT_EXPECT_TRUE(test, access->offset != 0x58 && access->offset != 0x5c);
		if (access->space == FAKE_REGS) {
			begun = true;
			used += scnprintf(text + used, sizeof(text) - used, "%X=%X",
					  access->offset, access->value);
		} else if (access->space == FAKE_SLEEP) {
			used += scnprintf(text + used, sizeof(text) - used, " %ums", access->value);
		} else if (begun || access->write) {
			used += scnprintf(text + used, sizeof(text) - used, " %c%02X",
					  "cbCB"[bridge + 2 * access->write], access->offset);
			if (access->write)
				KUNIT_EXPECT_EQ(test, access->value,
						setting(bridge, access->offset) & mask);
		}
	}
	return text;
}

static void the_bridge_comes_back_first_and_decoding_last(struct kunit *test)
{
	fake->slow_return = 2;
	KUNIT_EXPECT_STREQ(test, reset(test), fake->type->chip.pcix ?
			   "F0010=1 1000ms b00 b00 b00 B78 B7C " HEADER("B") " C70 " HEADER("C") :
			   "F0010=1 1000ms c00 c00 c00 C68 C70 " HEADER("C"));
}

static void a_bridge_of_another_kind_is_left_alone(struct kunit *test)
{
	fake->bridge.device = 0x5a47;
	KUNIT_EXPECT_STREQ(test, reset(test), "F0010=1 1000ms c00 C70 " HEADER("C"));
}

static void a_tavor_may_sit_on_the_root_bus(struct kunit *test)
{
	fake->bus.parent = NULL;
	KUNIT_EXPECT_STREQ(test, reset(test), "F0010=1 1000ms c00 C70 " HEADER("C"));
}

static void an_absent_card_is_not_reset(struct kunit *test)
{
	fake->absent_reads = 1;
	KUNIT_EXPECT_EQ(test, mthca_reset(&fake->card), -ENODEV);
	KUNIT_EXPECT_EQ(test, fake->access_count, 0);
	EXPECT_PRINTED(test, "does not answer");
}

static struct kunit_case reset_cases[] = {
	ON_CARDS(the_bridge_comes_back_first_and_decoding_last),
	ON_TAVOR(a_bridge_of_another_kind_is_left_alone),
	ON_TAVOR(a_tavor_may_sit_on_the_root_bus),
	ON_FAMILIES(an_absent_card_is_not_reset),
	{}
};

FIXTURE_SUITE(reset, fixture_plug);
