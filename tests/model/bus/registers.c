// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Accesses to the BARs, and the registers in BAR 0 (reference 01, section 4). */
#include "card.h"

#define MOVED_BY 0x1000

enum {
	ON_TAVOR = BIT(0),
	ON_MEMFREE = BIT(1),
	ON_BOTH = ON_TAVOR | ON_MEMFREE,
	WIDE = BIT(2),
};

struct reg {
	const char *name;
	u32 offset;
	u32 bytes;
	unsigned int flags;
	enum rule backwards;	/* broken by using it in the other direction */
	u32 (*read)(struct card *card, u32 offset);
	void (*write)(struct card *card, u32 offset, u32 value);
};

/* A 64-bit register has its high word first. */
static u64 widen(u32 offset, u32 value)
{
	return (u64)value << (offset ? 0 : 32);
}

static void write_eq_arm(struct card *card, u32 offset, u32 value)
{
	if (value)
		eq_arm_register(card, widen(offset, value));
}

static void write_eq_consumer(struct card *card, u32 offset, u32 value)
{
	if (offset % 8)
		rule_broken(card, PCI_6, "the unused word of an EQ's set-index entry was written");
	else
		eq_cons_index_register(card, offset / 8, value);
}

static u32 read_cause(struct card *card, u32 offset)
{
	return card->hca.event_cause >> (offset ? 0 : 32);
}

static void write_clear_cause(struct card *card, u32 offset, u32 value)
{
	card->hca.event_cause &= ~widen(offset, value);
	eqs_acknowledge(card, widen(offset, value), CAUSE_UNCLEARED);
}

static void write_clear_interrupt(struct card *card, u32 offset, u32 value)
{
	interrupt_clear(card, widen(offset, value));
}

static u32 read_error(struct card *card, u32 offset)
{
	if (card->health == HEALTHY)
		return card->config.leftover_error && card->state != FIRMWARE_RUNNING ? 0xb007 : 0;
	if (offset == 0)
		return card->error_type << 24;

	/* Type 0 shows only through the words after the first. */
	return offset == 4 ? 0xdead : 0;
}

static void write_reset(struct card *card, u32 offset, u32 value)
{
	if (value == 1)
		pci_software_reset(card);
	else
		rule_broken(card, PCI_6, "0x%08x was written to the reset register", value);
}

static u32 read_chip_id(struct card *card, u32 offset)
{
	return card->chip->silicon;
}

static u32 read_semaphore(struct card *card, u32 offset)
{
	if (card->semaphore_taken || card->faults.semaphore)
		return 1;
	card->semaphore_taken = true;
	return 0;
}

static void write_semaphore(struct card *card, u32 offset, u32 value)
{
	if (value)
		return;
	if (!card->semaphore_taken)
		rule_broken(card, PCI_11,
			    "the flash semaphore was freed without having been taken");
	card->semaphore_taken = false;
	card->faults.semaphore = false;
}

/* QEMU keeps the MSI-X table, so the chip's own is never used. */
static u32 read_nothing(struct card *card, u32 offset)
{
	return 0;
}

static void write_nothing(struct card *card, u32 offset, u32 value)
{
}

static const struct reg registers[] = {
	{ "the HCR", 0x80680, 4 * HCR_WORDS, ON_BOTH, PCI_6, hcr_read, hcr_write },
	{ "EQ arm", REGISTER_EQ_ARM, 8, ON_MEMFREE | WIDE, PCI_6, NULL, write_eq_arm },
	{ "EQ set-index", REGISTER_EQ_CONSUMER, 8 * MAX_EQS, ON_MEMFREE, PCI_6, NULL,
	  write_eq_consumer },
	{ "the ECR", 0x80700, 8, ON_TAVOR | WIDE, PCI_6, read_cause, NULL },
	{ "clear ECR", 0x80708, 8, ON_TAVOR | WIDE, PCI_6, NULL, write_clear_cause },
	{ "clear interrupt", REGISTER_CLEAR_INTERRUPT, 8, ON_BOTH | WIDE, EQ_14, NULL,
	  write_clear_interrupt },
	{ "the error buffer", REGISTER_ERROR_BUFFER, 4 * ERROR_BUFFER_WORDS, ON_BOTH, EQ_14,
	  read_error, NULL },
	{ "the MSI-X table", 0x82000, 0x208, ON_BOTH | WIDE, PCI_6, read_nothing,
	  write_nothing },
	{ "software reset", 0xf0010, 4, ON_BOTH, PCI_6, NULL, write_reset },
	{ "the chip ID", 0xf0014, 4, ON_BOTH, PCI_6, read_chip_id, NULL },
	{ "the flash semaphore", 0xf03fc, 4, ON_BOTH, PCI_6, read_semaphore,
	  write_semaphore },
};

u64 register_offset(const struct card *card, u32 usual)
{
	bool located = usual == REGISTER_EQ_ARM || usual == REGISTER_EQ_CONSUMER ||
		       usual == REGISTER_ERROR_BUFFER ||
		       (usual == REGISTER_CLEAR_INTERRUPT && memfree(card));

	return usual + (located && card->config.moved_registers ? MOVED_BY : 0);
}

static bool may_access(struct card *card, const struct reg *reg, u64 offset, u32 bytes, bool write)
{
	if (!(reg->flags & (memfree(card) ? ON_MEMFREE : ON_TAVOR))) {
		rule_broken(card, PCI_1, "%s belongs to the other family", reg->name);
		return false;
	}
	if (write ? !reg->write : !reg->read) {
		rule_broken(card, reg->backwards, "%s was %s", reg->name,
			    write ? "written" : "read");
		return false;
	}
	if (bytes == 4 && !(offset % 4))
		return true;
	if (bytes == 8 && !(offset % 8) && reg->flags & WIDE) {
		rule_bent(card, PCI_6, "%s was accessed 64 bits at a time", reg->name);
		return true;
	}
	rule_broken(card, write && reg->write == hcr_write ? CMD_1 : PCI_6,
		    "%s was accessed with %u bytes at its offset 0x%llx", reg->name, bytes, offset);
	return false;
}

/* Finds the register of a lawful access, and makes the offset relative to it. */
static const struct reg *decode(struct card *card, u64 *offset, u32 bytes, bool write)
{
	for (const struct reg *reg = registers; reg < registers + ARRAY_SIZE(registers); reg++) {
		u64 start = register_offset(card, reg->offset);

		if (within(*offset, 1, start, reg->bytes)) {
			*offset -= start;
			return may_access(card, reg, *offset, bytes, write) ? reg : NULL;
		}
		if (within(*offset, 1, reg->offset, reg->bytes)) {
			rule_broken(card, PCI_7, "%s is not at its usual place", reg->name);
			return NULL;
		}
	}
	rule_broken(card, PCI_6, "there is no register at BAR 0 + 0x%llx", *offset);
	return NULL;
}

void bar_read(struct card *card, enum bar bar, u64 offset, u8 *data, u32 bytes)
{
	const struct reg *reg;

	card->count.mmio.read++;
	memset(data, 0xff, bytes);
	if (!pci_decodes(card, bar, offset))
		return;
	if (bar == BAR_DDR) {
		ddr_access(card, offset, data, bytes, FROM_MEMORY);
		return;
	}
	if (bar == BAR_UARS) {
		rule_broken(card, PCI_10, "BAR 2 was read at 0x%llx", offset);
		return;
	}
	reg = decode(card, &offset, bytes, false);
	for (u32 i = 0; reg && i < bytes; i += 4) {
		put32(data, i, reg->read(card, offset + i));
		trace(card, "read %08x from %s + 0x%llx", get32(data, i), reg->name, offset + i);
	}
}

void bar_write(struct card *card, enum bar bar, u64 offset, u8 *data, u32 bytes)
{
	const struct reg *reg;

	card->count.mmio.write++;
	if (!pci_decodes(card, bar, offset))
		return;
	if (bar == BAR_DDR) {
		ddr_access(card, offset, data, bytes, TO_MEMORY);
		return;
	}
	if (bar == BAR_UARS) {
		uar_write(card, offset, data, bytes);
		return;
	}
	reg = decode(card, &offset, bytes, true);
	for (u32 i = 0; reg && i < bytes; i += 4) {
		trace(card, "write %08x to %s + 0x%llx", get32(data, i), reg->name, offset + i);
		if (reg->write != hcr_write)
			transcribe(card, "register", HEADER(reg->offset, offset + i), data + i, 4);
		reg->write(card, offset + i, get32(data, i));
	}
}
