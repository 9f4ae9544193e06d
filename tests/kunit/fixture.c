// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Plugging a fake card in for each case, and comparing what the driver did to it. */

#include "base/fatal.h"
#include "device/stages.h"
#include "driver.h"
#include "fixture.h"

/* The first two stand for their families; only that Arbel has checksums. */
static const struct fake_type types[] = {
	{ "tavor", { .pcix = true }, 0x5a44, { 3, 5, 0 }, 6, 0x00370347, 0x000f4382, 32 },
	{ "arbel", { .memfree = true }, 0x6282, { 5, 3, 0 }, 4, 0x003703c7, 0x000f4382, 32 },
	{ "arbel-compat", {}, 0x6278, { 4, 8, 200 }, 6, 0x00370347, 0x000f4382, 32 },
	{ "sinai", { .memfree = true, .sinai = true }, 0x6274, { 1, 2, 0 }, 4,
	  0x00370347, 0x000f4341, 64 },
};

static const void *next_type(const struct fake_type *previous, char *name,
			     int first, int end)
{
	const struct fake_type *type = previous ? previous + 1 : &types[first];

	if (type == types + end)
		return NULL;
	strscpy(name, type->name, KUNIT_PARAM_DESC_SIZE);
	return type;
}

const void *fixture_cards(const void *previous, char *name)
{
	return next_type(previous, name, 0, ARRAY_SIZE(types));
}

const void *fixture_families(const void *previous, char *name)
{
	return next_type(previous, name, 0, 2);
}

const void *fixture_tavor(const void *previous, char *name)
{
	return next_type(previous, name, 0, 1);
}

const void *fixture_sinai(const void *previous, char *name)
{
	return next_type(previous, name, 3, 4);
}

static struct resource memory_bar(resource_size_t start, resource_size_t size)
{
	struct resource bar = DEFINE_RES_MEM(start, size);

	return bar;
}

static void describe_pci(const struct fake_type *type)
{
	struct pci_dev *pdev = &fake->pdev;

	pdev->dev.init_name = "fake";
	set_dev_node(&pdev->dev, NUMA_NO_NODE);
	pdev->vendor = 0x15b3;
	pdev->device = type->device;
	pdev->error_state = pci_channel_io_normal;
	pdev->pcie_cap = type->chip.pcix ? 0 : FAKE_PCIE;
	pdev->resource[0] = memory_bar(FAKE_BAR0, SZ_1M);
	pdev->resource[2] = memory_bar(FAKE_BAR2, SZ_8M);
	if (!type->chip.memfree)
		pdev->resource[4] = memory_bar(FAKE_BAR4, SZ_128M);

	pdev->bus = &fake->bus;
	fake->bus.parent = &fake->parent_bus;
	fake->bus.self = &fake->bridge;
	fake->bridge.hdr_type = PCI_HEADER_TYPE_BRIDGE;
	fake->bridge.vendor = type->chip.pcix ? 0x15b3 : 0x8086;
	fake->bridge.device = 0x5a46;
}

/* Small tables, for speed; and no recovery, unless a case starts it. */
static const struct mthca_params params = {
	.sizes = {
		.num_qp = 2048, .rdb_per_qp = 4, .num_cq = 256, .num_mcg = 16,
		.num_mpt = 4096, .num_mtt = 4096, .num_udav = 4,
		.fmr_reserved_mtts = 2048, .log_mtts_per_seg = 3,
	},
	.msi_x = 1,
	.comp_vectors = 1,
	.catas_reset_disable = 1,
	.recover_in_place = true,
	.cmd_timeout = 60,
	.large_pages = true,
	.inline_headers = true,
};

int fixture_plug(struct kunit *test)
{
	static u8 regs[SZ_1M] __aligned(8), uars[FAKE_UARS * PAGE_SIZE] __aligned(8);
	static u8 ddr[FAKE_DDR_BACKED] __aligned(8);
	const struct fake_type *type = test->param_value;

	fake = kunit_kzalloc(test, sizeof(*fake), GFP_KERNEL);
	if (!fake)
		return -ENOMEM;
	fake->regs = regs;
	fake->uars = uars;
	fake->ddr = ddr;
	memset(regs + FAKE_HCR, 0, 0x100);
	memset(regs + FAKE_ERROR_BUFFER, 0, 16 * 4);
	if (!type->chip.memfree)
		memset(ddr, 0, sizeof(ddr));

	fake->type = type;
	spin_lock_init(&fake->lock);
	describe_pci(type);
	fake_firmware_init();
	mthca_params = params;
	fake_hold_init();

	fake->card.pdev = &fake->pdev;
	fake->card.chip = &type->chip;
	fake->card.regs = fake_regs();
	return mthca_card_init(&fake->card);
}

/* What is in use now belongs to the card, and need not be given back before it stops. */
void fixture_note_numbers(void)
{
	fake->numbers = driver_numbers_in_use(the_dev());
}

void fixture_start(struct kunit *test)
{
	KUNIT_ASSERT_EQ_MSG(test, mthca_card_start(&fake->card), 0, "%s", fake->printed);
	fixture_note_numbers();
}

static int plug_and_start(struct kunit *test, bool fast_reg)
{
	int err = fixture_plug(test);

	if (err)
		return err;
	mthca_params.fast_reg = fast_reg;
	fixture_start(test);
	fixture_forget();
	return 0;
}

int fixture_plug_and_start(struct kunit *test)
{
	return plug_and_start(test, false);
}

int fixture_start_with_fast_reg(struct kunit *test)
{
	return plug_and_start(test, true);
}

void fixture_stop(void)
{
	destroy_all();
	if (the_dev() && fake->numbers)
		fake->numbers_left += driver_numbers_in_use(the_dev()) - fake->numbers;
	fake->numbers = 0;
	mthca_card_stop(&fake->card);
}

void fixture_unbind(void)
{
	while (fake->action_count) {
		const struct fake_action *action = &fake->actions[--fake->action_count];

		action->run(action->data);
	}
}

void fixture_halt(void)
{
	mthca_fail(the_dev(), "A test wants it so");
	mthca_wait_halted(the_dev());
	flush_workqueue(fake->card.health_queue);
	flush_workqueue(fake->card.work_queue);
}

void fixture_replay(struct kunit *test)
{
	KUNIT_ASSERT_EQ_MSG(test, mthca_stages_replay(the_dev()), 0, "%s", fake->printed);
	flush_workqueue(fake->card.work_queue);
}

/* Names something that a card has kept although it has stopped, or returns "". */
const char *fixture_leak(void)
{
	for (int irq = 0; irq < ARRAY_SIZE(fake->irqs); irq++)
		if (fake->irqs[irq].handler)
			return "an interrupt";
	/* The card's report lasts until the unbind. */
	if (atomic_read(&fake->allocations) != !!fake->action_count)
		return "memory";
	if (atomic_read(&fake->blocks))
		return "DMA memory";
	if (atomic_read(&fake->maps))
		return "a part of a BAR";
	if (fake->registrations || fake_devlink.priv || fake_devlink.reporter || fake_devlink.registered)
		return "a registration";
	if (atomic_read(&fake->pins))
		return "a pinned page";
	return fake->numbers_left ? "a number" : fake_object_left();
}

/* Every case ends by showing that the driver gives everything back. */
void fixture_unplug(struct kunit *test)
{
	if (!fake)
		return;
	fake_fail_step(0);
	fake_catch_up();
	fake_hold(FAKE_HANDLER, NULL);
	fake_let_go();
	if (fake->action_count) {
		fake_firmware_init();
		fixture_stop();
		fixture_unbind();
	}
	KUNIT_EXPECT_STREQ(test, fixture_leak(), "");
}

void fixture_forget(void)
{
	fake->access_count = 0;
	fake->command_count = 0;
	fake->printed[0] = '\0';
	memset(fake->port_events, 0, sizeof(fake->port_events));
}

const struct fake_command *command(struct kunit *test, u16 opcode)
{
	const struct fake_command *found = fake_find(opcode);

	KUNIT_ASSERT_TRUE_MSG(test, found != NULL, "opcode %#x was never sent", opcode);
	return found;
}

static char wanted[640], found[640];

static void add_word(size_t *used, u32 word)
{
	char *end = found + *used;

	if (*used + sizeof(" 01234567") > sizeof(found))
		return;
	if (*used)
		*end++ = ' ';
	for (int shift = 24; shift >= 0; shift -= 8)
		end = hex_byte_pack_upper(end, word >> shift);
	*end = '\0';
	*used = end - found;
}

static bool texts_match(void)
{
	size_t i = 0;

	while (found[i] && (wanted[i] == found[i] || wanted[i] == '.'))
		i++;
	return !found[i] && !wanted[i];
}

bool words_match(const void *memory, const char *format, ...)
{
	size_t length, used = 0;
	va_list args;

	va_start(args, format);
	length = vscnprintf(wanted, sizeof(wanted), format, args);
	va_end(args);

	strscpy(found, "no memory", sizeof(found));
	for (size_t i = 0; memory && i <= length / 9; i++)
		add_word(&used, fake_get(memory, 4 * i));
	return texts_match();
}

bool writes_match(enum fake_space space, u32 offset, const char *format, ...)
{
	unsigned int kept = 0;
	size_t used = 0;
	va_list args;

	va_start(args, format);
	vscnprintf(wanted, sizeof(wanted), format, args);
	va_end(args);

	found[0] = '\0';
	for (unsigned int i = 0; i < fake->access_count; i++) {
		const struct fake_access *access = &fake->accesses[i];

		if (access->space == space && access->offset - offset < 8)
			add_word(&used, access->value);
		else
			fake->accesses[kept++] = *access;
	}
	fake->access_count = kept;
	return texts_match();
}

bool has_printed(const char *text)
{
	return strstr(fake->printed, text);
}

const char *mismatch(void)
{
	static char text[sizeof(wanted) + sizeof(found) + 32];

	snprintf(text, sizeof(text), "wanted: %s\nfound:  %s", wanted, found);
	return text;
}
