// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Configuration space, and what a software reset does to it (reference 01). */
#include <linux/pci_regs.h>

#include "card.h"

#define WINDOW_START	0x58
#define WINDOW_BYTES	8
#define BARS_BYTES	24
#define MSIX_TABLE	0x82000
#define MSIX_PENDING	0x82200
#define POWER_CAP	0x40
#define EXPRESS_CAP	0x60
#define PCIX_CAP	0x70

static u32 msix_cap(const struct card *card)
{
	return card->chip->express ? 0x84 : 0x40;
}

static u32 msi_cap(const struct card *card)
{
	return card->chip->express ? 0x90 : 0x60;
}

static u64 get(const struct card *card, u32 offset, size_t bytes)
{
	u64 value = 0;

	memcpy(&value, card->pci.space + offset, bytes);
	return le64toh(value);
}

static void define(struct card *card, u32 offset, size_t bytes, u64 value, u64 writable)
{
	value = htole64(value);
	writable = htole64(writable);
	memcpy(card->pci.space + offset, &value, bytes);
	memcpy(card->pci.writable + offset, &writable, bytes);
}

u16 pci_vendor(const struct card *card)
{
	return card->config.vendor == VENDOR_TOPSPIN ? 0x1867 : 0x15b3;
}

u64 pci_bar_size(const struct card *card, u32 bar)
{
	switch (bar) {
	case BAR_REGISTERS:
		return card->config.bar0_kib * KIB;
	case BAR_UARS:
		return card->config.uar_mib * MIB;
	case BAR_DDR:
		return card->config.ddr == DDR_VISIBLE ? ddr_size(card) : 0;
	default:
		return 0;
	}
}

u64 pci_bar_address(const struct card *card, enum bar bar)
{
	return get(card, PCI_BASE_ADDRESS_0 + 4 * bar, 8) & ~0xfULL;
}

bool pci_bus_master(const struct card *card)
{
	return get(card, PCI_COMMAND, 2) & PCI_COMMAND_MASTER;
}

u32 pci_msix_vectors(const struct card *card)
{
	bool table_fits = pci_bar_size(card, BAR_REGISTERS) > MSIX_PENDING;

	return card->config.msix && table_fits ? card->config.msix_vectors : 0;
}

u32 pci_enabled_messages(const struct card *card)
{
	u32 msi = get(card, msi_cap(card) + PCI_MSI_FLAGS, 2);

	if (get(card, msix_cap(card) + PCI_MSIX_FLAGS, 2) & PCI_MSIX_FLAGS_ENABLE)
		return pci_msix_vectors(card);
	return msi & PCI_MSI_FLAGS_ENABLE ? MIN(BIT(bits(msi, 6, 4)), MAX_VECTORS) : 0;
}

bool pci_intx_enabled(const struct card *card)
{
	return !(get(card, PCI_COMMAND, 2) & PCI_COMMAND_INTX_DISABLE) &&
	       !pci_enabled_messages(card);
}

static void define_bar(struct card *card, enum bar bar, u32 kind)
{
	u64 size = pci_bar_size(card, bar);

	if (size)
		define(card, PCI_BASE_ADDRESS_0 + 4 * bar, 8, PCI_BASE_ADDRESS_MEM_TYPE_64 | kind,
		       -size);
}

static void link_capability(struct card *card, u32 offset, u8 id)
{
	u8 *next = &card->pci.space[PCI_CAPABILITY_LIST];

	while (*next)
		next = &card->pci.space[*next + PCI_CAP_LIST_NEXT];
	*next = offset;
	card->pci.space[offset] = id;
}

static void define_msix(struct card *card)
{
	u32 cap = msix_cap(card);

	if (!pci_msix_vectors(card))
		return;
	link_capability(card, cap, PCI_CAP_ID_MSIX);
	define(card, cap + PCI_MSIX_FLAGS, 2, pci_msix_vectors(card) - 1,
	       PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL);
	define(card, cap + PCI_MSIX_TABLE, 4, MSIX_TABLE, 0);
	define(card, cap + PCI_MSIX_PBA, 4, MSIX_PENDING, 0);
}

static void define_msi(struct card *card)
{
	u32 cap = msi_cap(card);

	link_capability(card, cap, PCI_CAP_ID_MSI);
	define(card, cap + PCI_MSI_FLAGS, 2, PCI_MSI_FLAGS_64BIT | 5 << 1,
	       PCI_MSI_FLAGS_ENABLE | PCI_MSI_FLAGS_QSIZE);
	define(card, cap + PCI_MSI_ADDRESS_LO, 8, 0, ~3ULL);
	define(card, cap + PCI_MSI_DATA_64, 2, 0, 0xffff);
}

/* The VPD is empty: every read is complete at once, and gives the end tag. */
static void define_vpd(struct card *card, u32 cap)
{
	link_capability(card, cap, PCI_CAP_ID_VPD);
	define(card, cap + PCI_VPD_ADDR, 2, PCI_VPD_ADDR_F, PCI_VPD_ADDR_MASK);
	define(card, cap + PCI_VPD_DATA, 4, 0x78, 0);
}

static void define_capabilities(struct card *card)
{
	u32 link = 8 << 4 | PCI_EXP_LNKCAP_SLS_2_5GB;

	if (!card->chip->express) {
		define_msix(card);
		define_vpd(card, 0x50);
		define_msi(card);
		link_capability(card, PCIX_CAP, PCI_CAP_ID_PCIX);
		define(card, PCIX_CAP + PCI_X_STATUS, 4,
		       PCI_X_STATUS_64BIT | PCI_X_STATUS_133MHZ | PCI_X_STATUS_MAX_READ | 1 << 23,
		       0);
		return;
	}
	link_capability(card, POWER_CAP, PCI_CAP_ID_PM);
	define(card, POWER_CAP + PCI_PM_PMC, 2, 2, 0);
	define_vpd(card, 0x48);
	define_msi(card);
	define_msix(card);
	link_capability(card, EXPRESS_CAP, PCI_CAP_ID_EXP);
	define(card, EXPRESS_CAP + PCI_EXP_FLAGS, 2, 1, 0);
	define(card, EXPRESS_CAP + PCI_EXP_DEVCAP, 4,
	       card->chip->sinai ? PCI_EXP_DEVCAP_EXT_TAG : 0, 0);
	define(card, EXPRESS_CAP + PCI_EXP_LNKCAP, 4, 8 << 24 | 1 << 10 | link, 0);
	define(card, EXPRESS_CAP + PCI_EXP_LNKSTA, 2, link, 0);
}

/*
 * What a software reset returns to its power-on value. The BARs and the message capabilities are
 * not among them: QEMU answers reads of those itself, so a guest could not see the loss.
 */
void pci_reset_controls(struct card *card)
{
	define(card, PCI_COMMAND, 2, 0,
	       PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INVALIDATE |
	       PCI_COMMAND_PARITY | PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE);
	define(card, PCI_CACHE_LINE_SIZE, 1, 0, 0xff);
	define(card, PCI_LATENCY_TIMER, 1, 0, card->chip->express ? 0 : 0xff);
	define(card, PCI_INTERRUPT_LINE, 1, 0, 0xff);
	if (card->chip->express) {
		define(card, POWER_CAP + PCI_PM_CTRL, 2, 0, PCI_PM_CTRL_STATE_MASK);
		define(card, EXPRESS_CAP + PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_READRQ_512B, 0x7fff);
		define(card, EXPRESS_CAP + PCI_EXP_LNKCTL, 2, 0, 0x00cb);
	} else {
		define(card, PCIX_CAP + PCI_X_CMD, 2, 0, 0x007f);
	}
}

void pci_power_on(struct card *card)
{
	u32 ids = card->chip->device << 16 | pci_vendor(card);

	card->pci = (struct pci){};
	define(card, PCI_VENDOR_ID, 4, ids, 0);
	define(card, PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0);
	define(card, PCI_CLASS_REVISION, 4, 0x0c0600 << 8 | card->chip->pci_revision, 0);
	define(card, PCI_SUBSYSTEM_VENDOR_ID, 4, ids, 0);
	define(card, PCI_INTERRUPT_PIN, 1, 1, 0);
	define_bar(card, BAR_REGISTERS, 0);
	define_bar(card, BAR_UARS, PCI_BASE_ADDRESS_MEM_PREFETCH);
	define_bar(card, BAR_DDR, PCI_BASE_ADDRESS_MEM_PREFETCH);
	if (card->config.rom)
		define(card, PCI_ROM_ADDRESS, 4, 0, -ROM_BYTES | PCI_ROM_ADDRESS_ENABLE);
	define_capabilities(card);
	pci_reset_controls(card);
}

void pci_software_reset(struct card *card)
{
	trace(card, "software reset");
	card->count.resets++;
	if (card->semaphore_taken)
		rule_broken(card, PCI_11,
			    "the chip was reset with the flash semaphore still taken");
	commands_check_patience(card);
	card_reset(card);
	pci_reset_controls(card);
	card->pci.was_reset = true;
	card->pci.restoring = true;

	/* The write may have waited in the socket, but it was made after the last read. */
	card->pci.quiet_until = card->vfio.last_read +
				card->config.reset_time_ms * MILLISECOND / 10 * 9;
}

static bool too_early(const struct card *card)
{
	return card->pci.restoring && card->config.reset_time_ms && now() < card->pci.quiet_until;
}

static bool config_answers(struct card *card, u32 offset, u32 bytes, bool write)
{
	/* QEMU reads the whole space when it attaches, and so do programs that survey a server. */
	bool survey = !write && (bytes > sizeof(u32) || card_working(card));

	if (card->faults.vanished)
		return false;
	if (too_early(card))
		rule_bent(card, PCI_3,
			  "configuration word 0x%02x was used too soon after the reset", offset);

	if (!survey && overlap(offset, bytes, WINDOW_START, WINDOW_BYTES))
		rule_broken(card, PCI_5, "configuration word 0x%02x was touched", offset);
	return true;
}

void pci_config_read(struct card *card, u32 offset, u8 *data, u32 bytes)
{
	u8 *status = &card->pci.space[PCI_STATUS];

	*status &= ~PCI_STATUS_INTERRUPT;
	if (card->interrupts.pin)
		*status |= PCI_STATUS_INTERRUPT;
	if (config_answers(card, offset, bytes, false))
		memcpy(data, card->pci.space + offset, bytes);
	else
		memset(data, 0xff, bytes);
}

static bool suspended(const struct card *card)
{
	return card->chip->express && get(card, POWER_CAP + PCI_PM_CTRL, 2);
}

void pci_config_write(struct card *card, u32 offset, const u8 *data, u32 bytes)
{
	bool decoding = get(card, PCI_COMMAND, 2) & PCI_COMMAND_MEMORY;
	bool was_suspended = suspended(card);
	struct pci *pci = &card->pci;

	if (!config_answers(card, offset, bytes, true))
		return;
	if (pci->restoring && decoding && overlap(offset, bytes, PCI_BASE_ADDRESS_0, BARS_BYTES))
		rule_bent(card, PCI_4, "a BAR was restored after the command register");
	for (u32 i = 0; i < bytes; i++)
		pci->space[offset + i] ^= (pci->space[offset + i] ^ data[i]) &
					  pci->writable[offset + i];
	trace(card, "configuration word 0x%02x = %08llx", offset & ~3, get(card, offset & ~3, 4));

	if (suspended(card) && !was_suspended)
		card_reset(card);
	if (was_suspended && !suspended(card))
		pci_reset_controls(card);
	intx_update(card);
}

/* Whether an access to a BAR reaches the chip. */
bool pci_decodes(struct card *card, enum bar bar, u64 offset)
{
	if (card->faults.vanished)
		return false;
	if (too_early(card)) {
		rule_broken(card, PCI_3, "BAR %d + 0x%llx was used too soon after the reset", bar,
			    offset);
		return false;
	}
	if (get(card, PCI_COMMAND, 2) & PCI_COMMAND_MEMORY) {
		card->pci.restoring = false;
		return !suspended(card);
	}
	if (card->pci.restoring)
		rule_broken(card, PCI_3, "BAR %d was used before configuration was restored", bar);
	return false;
}
