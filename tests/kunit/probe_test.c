// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Loading the module, and claiming a card on a platform that may be set up wrongly. */

#include "driver.h"
#include "fixture.h"

static void loading_can_fail_anywhere(struct kunit *test)
{
	unsigned int step = 0;
	int err;

	do {
		fake_fail_step(++step);
		err = driver_load();
		KUNIT_ASSERT_EQ(test, err < 0, !!fake->fault);
		KUNIT_ASSERT_EQ(test, fake->registrations, err ? 0 : 2);
	} while (err);
	driver_unload();
	KUNIT_EXPECT_EQ(test, fake->registrations, 0);
}

/* The sweep of the start takes over where this ends. */
static void claiming_can_fail_anywhere(struct kunit *test)
{
	for (unsigned int step = 1; !strstr(fake->printed, "Bring-up failed"); step++) {
		fixture_forget();
		fake_fail_step(step);
		KUNIT_ASSERT_LT_MSG(test, fixture_probe(), 0, "step %u", step);
		KUNIT_ASSERT_STREQ_MSG(test, fixture_leak(), "", "step %u", step);
	}
}

static void expect_no_probe(struct kunit *test, const char *message)
{
	fixture_forget();
	KUNIT_EXPECT_EQ(test, fixture_probe(), -ENODEV);
	EXPECT_PRINTED(test, message);
	KUNIT_EXPECT_EQ(test, fake->access_count, 0);
}

static void a_bar_that_is_missing_is_named(struct kunit *test)
{
	struct resource *bars = fake->pdev.resource;

	bars[2].flags = IORESOURCE_IO;
	expect_no_probe(test, "BAR 2 has no memory");
	bars[2] = (struct resource){ .flags = IORESOURCE_MEM };
	expect_no_probe(test, "BAR 2 has no memory");
	bars[0].flags = IORESOURCE_IO;
	expect_no_probe(test, "BAR 0 has");
	bars[0].flags = IORESOURCE_MEM;
	bars[0].end -= SZ_512K;
	expect_no_probe(test, "BAR 0 has 512 KiB");
}

static void an_id_from_sysfs_must_name_a_chip(struct kunit *test)
{
	struct pci_device_id id = { .driver_data = 4 };

	KUNIT_EXPECT_EQ(test, driver_pci->probe(&fake->pdev, &id), -ENODEV);
}

static void tune_pci_asks_for_the_largest_reads(struct kunit *test)
{
	for (mthca_params.tune_pci = 0; mthca_params.tune_pci < 3; mthca_params.tune_pci++) {
		fixture_forget();
		fake->bus_refuses_reads = mthca_params.tune_pci == 2;
		KUNIT_ASSERT_EQ(test, fixture_probe(), 0);
		KUNIT_EXPECT_EQ(test, fake->read_size, mthca_params.tune_pci ? 4096 : 0);
		KUNIT_EXPECT_EQ(test, !!strstr(fake->printed, "tune_pci has no effect"),
				fake->bus_refuses_reads);
		driver_pci->remove(&fake->pdev);
		fixture_unbind();
	}
}

static struct kunit_case probe_cases[] = {
	ON_SINAI(loading_can_fail_anywhere),
	ON_FAMILIES(claiming_can_fail_anywhere),
	ON_SINAI(a_bar_that_is_missing_is_named),
	ON_SINAI(an_id_from_sysfs_must_name_a_chip),
	ON_FAMILIES(tune_pci_asks_for_the_largest_reads),
	{}
};

FIXTURE_SUITE(probe, fixture_plug_for_probe);
