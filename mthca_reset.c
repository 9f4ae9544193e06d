// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The chip's software reset, which also wipes its configuration space and
 * that of the bridge built into a Tavor. The order of restoring is the
 * chip's own (rules PCI-3 to PCI-5), hence no pci_restore_state().
 */

#include <linux/delay.h>
#include <linux/iopoll.h>

#include "bus.h"
#include "card.h"
#include "hw/regs.h"

#define MTHCA_RESET_QUIET_MS	1000
#define MTHCA_RESET_POLL_US	(100 * USEC_PER_MSEC)
#define MTHCA_RESET_TIMEOUT_US	(10 * USEC_PER_SEC)

/* The bridge has the next device ID but one. */
#define MTHCA_BRIDGE_ID_STEP	2
#define MTHCA_BRIDGE_SPLIT_CONTROL	8

static struct pci_dev *mthca_own_bridge(struct mthca_card *card)
{
	struct pci_dev *pdev = card->pdev;
	struct pci_dev *bridge = pci_upstream_bridge(pdev);

	if (card->chip->pcix && bridge && bridge->vendor == pdev->vendor &&
	    bridge->device == pdev->device + MTHCA_BRIDGE_ID_STEP)
		return bridge;
	return NULL;
}

/* Finds the words of the PCI-X capability that hold settings. */
static int mthca_pcix_words(struct pci_dev *pdev, int *first)
{
	*first = pci_find_capability(pdev, PCI_CAP_ID_PCIX);
	if (!*first)
		return 0;
	if (!pci_is_bridge(pdev))
		return 1;
	*first += MTHCA_BRIDGE_SPLIT_CONTROL;
	return 2;
}

static void mthca_save_config(struct pci_dev *pdev, struct mthca_config *config)
{
	int first, count = mthca_pcix_words(pdev, &first);

	for (int i = 0; i < MTHCA_CONFIG_HEADER_WORDS; i++)
		pci_read_config_dword(pdev, i * 4, &config->header[i]);
	for (int i = 0; i < count; i++)
		pci_read_config_dword(pdev, first + i * 4, &config->pcix[i]);
	if (pci_is_pcie(pdev)) {
		pcie_capability_read_word(pdev, PCI_EXP_DEVCTL,
					  &config->device_control);
		pcie_capability_read_word(pdev, PCI_EXP_LNKCTL,
					  &config->link_control);
	}
}

static void mthca_restore_config(struct pci_dev *pdev,
				 const struct mthca_config *config)
{
	int first, count = mthca_pcix_words(pdev, &first);

	for (int i = 0; i < count; i++)
		pci_write_config_dword(pdev, first + i * 4, config->pcix[i]);
	if (pci_is_pcie(pdev)) {
		pcie_capability_write_word(pdev, PCI_EXP_DEVCTL,
					   config->device_control);
		pcie_capability_write_word(pdev, PCI_EXP_LNKCTL,
					   config->link_control);
	}

	/* Decoding comes on last, when the BARs are back. */
	for (int i = 0; i < MTHCA_CONFIG_HEADER_WORDS; i++)
		if (i * 4 != PCI_COMMAND)
			pci_write_config_dword(pdev, i * 4, config->header[i]);
	pci_write_config_dword(pdev, PCI_COMMAND,
			       config->header[PCI_COMMAND / 4]);
}

/* On success the chip has stopped, and mthca_reset_finish() must follow. */
int mthca_reset_begin(struct mthca_card *card, struct mthca_reset *reset)
{
	if (!mthca_pci_reachable(card->pdev)) {
		dev_err(&card->pdev->dev,
			"Cannot reset the card, which does not answer on the bus; check that it is seated and has power\n");
		return -ENODEV;
	}

	reset->bridge = mthca_own_bridge(card);
	/*
	 * Whoever holds the lock already keeps programs off for us: the PCI core
	 * does around reset_prepare() and reset_done(), which wait for this reset.
	 */
	reset->locked = pci_cfg_access_trylock(card->pdev);
	reset->bridge_locked = reset->bridge && pci_cfg_access_trylock(reset->bridge);
	if (reset->bridge)
		mthca_save_config(reset->bridge, &reset->bridge_config);
	mthca_save_config(card->pdev, &reset->config);

	iowrite32be(1, card->regs + MTHCA_REG_RESET);
	return 0;
}

static bool mthca_answers(struct pci_dev *pdev)
{
	u32 id;

	return !pci_read_config_dword(pdev, PCI_VENDOR_ID, &id) &&
	       !PCI_POSSIBLE_ERROR(id);
}

static int mthca_reset_await(struct mthca_card *card, struct mthca_reset *reset)
{
	bool back;

	msleep(MTHCA_RESET_QUIET_MS);
	if (read_poll_timeout(mthca_answers, back, back, MTHCA_RESET_POLL_US,
			      MTHCA_RESET_TIMEOUT_US, false,
			      reset->bridge ?: card->pdev)) {
		dev_err(&card->pdev->dev,
			"The card did not come back from its reset; it may need a power cycle\n");
		return -ENODEV;
	}

	if (reset->bridge)
		mthca_restore_config(reset->bridge, &reset->bridge_config);
	mthca_restore_config(card->pdev, &reset->config);
	return 0;
}

int mthca_reset_finish(struct mthca_card *card, struct mthca_reset *reset)
{
	int err = mthca_reset_await(card, reset);

	if (reset->bridge_locked)
		pci_cfg_access_unlock(reset->bridge);
	if (reset->locked)
		pci_cfg_access_unlock(card->pdev);
	return err;
}

int mthca_reset(struct mthca_card *card)
{
	struct mthca_reset reset;

	return mthca_reset_begin(card, &reset) ?:
	       mthca_reset_finish(card, &reset);
}
