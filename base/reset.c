// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The chip's software reset, which also wipes its configuration space and
 * that of the bridge built into a Tavor. The order of restoring is the
 * chip's own (rules PCI-3 to PCI-5), hence no pci_restore_state().
 */

#include <linux/delay.h>
#include <linux/iopoll.h>

#include "base/pci.h"
#include "base/reset.h"
#include "hw/regs.h"

#define MTHCA_RESET_QUIET_MS	1000
#define MTHCA_RESET_POLL_US	(100 * USEC_PER_MSEC)
#define MTHCA_RESET_TIMEOUT_US	(10 * USEC_PER_SEC)

/* The bridge's device ID is that of its Tavor plus this. */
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

/**
 * mthca_reset_begin() - save what a reset wipes, and start the reset
 * @card: the card
 * @reset: gets what is to be restored
 *
 * Nothing may touch the chip from now until mthca_reset_finish() has returned.
 *
 * Return: 0 if the chip has stopped, or -ENODEV if it is not on the bus.
 */
int mthca_reset_begin(struct mthca_card *card, struct mthca_reset *reset)
{
	if (!mthca_pci_reachable(card->pdev)) {
		dev_err(&card->pdev->dev,
			"Cannot reset the card, which does not answer on the bus; check that it is seated and has power\n");
		return -ENODEV;
	}

	reset->bridge = mthca_own_bridge(card);
	/*
	 * If somebody has the lock already, programs are kept off as it is. Waiting
	 * would deadlock: the PCI core holds it while it waits for this reset.
	 */
	reset->locked = pci_cfg_access_trylock(card->pdev);
	reset->bridge_locked = reset->bridge && pci_cfg_access_trylock(reset->bridge);
	if (reset->bridge)
		mthca_save_config(reset->bridge, &reset->bridge_config);
	mthca_save_config(card->pdev, &reset->config);

	iowrite32be(1, card->regs + MTHCA_REG_RESET);
	return 0;
}

static bool mthca_pci_answers(struct pci_dev *pdev)
{
	u32 id;

	return !pci_read_config_dword(pdev, PCI_VENDOR_ID, &id) &&
	       !PCI_POSSIBLE_ERROR(id);
}

static int mthca_reset_await(struct mthca_card *card, struct mthca_reset *reset)
{
	bool back;

	msleep(MTHCA_RESET_QUIET_MS);
	if (read_poll_timeout(mthca_pci_answers, back, back, MTHCA_RESET_POLL_US,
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

/**
 * mthca_reset_finish() - wait for the chip to come back from its reset, and
 *	restore it
 * @card: the card
 * @reset: what is to be restored
 *
 * This takes at least a second.
 *
 * Return: 0 or -ENODEV.
 */
int mthca_reset_finish(struct mthca_card *card, struct mthca_reset *reset)
{
	int err = mthca_reset_await(card, reset);

	if (reset->bridge_locked)
		pci_cfg_access_unlock(reset->bridge);
	if (reset->locked)
		pci_cfg_access_unlock(card->pdev);
	return err;
}

/**
 * mthca_reset() - reset the chip, and wait for it
 * @card: the card
 *
 * Return: 0 or -ENODEV.
 */
int mthca_reset(struct mthca_card *card)
{
	struct mthca_reset reset;
	int err = mthca_reset_begin(card, &reset);

	if (err)
		return err;
	return mthca_reset_finish(card, &reset);
}
