// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Claiming the PCI function, and its bus settings. */

#include <linux/dma-mapping.h>

#include "base/pci.h"
#include "hw/commands.h"
#include "hw/regs.h"

#define MTHCA_LARGEST_READ	4096

static int mthca_check_bars(struct pci_dev *pdev)
{
	u64 size = pci_resource_len(pdev, MTHCA_BAR_REGS);

	if (!(pci_resource_flags(pdev, MTHCA_BAR_REGS) & IORESOURCE_MEM) ||
	    size != MTHCA_REGS_SIZE) {
		dev_err(&pdev->dev,
			"BAR 0 has %llu KiB of memory, not 1024; check the platform's PCI settings, or boot with pci=realloc\n",
			size / SZ_1K);
		return -ENODEV;
	}
	if (!(pci_resource_flags(pdev, MTHCA_BAR_UAR) & IORESOURCE_MEM) ||
	    !pci_resource_len(pdev, MTHCA_BAR_UAR)) {
		dev_err(&pdev->dev,
			"BAR 2 has no memory; check the platform's PCI settings, or boot with pci=realloc\n");
		return -ENODEV;
	}
	return 0;
}

static int mthca_reserve_bar(struct pci_dev *pdev, int bar, u64 offset, u64 size)
{
	resource_size_t start = pci_resource_start(pdev, bar) + offset;

	if (!size || devm_request_mem_region(&pdev->dev, start, size, MTHCA_NAME))
		return 0;
	dev_err(&pdev->dev, "BAR %d is in use by another driver; /proc/iomem names it\n", bar);
	return -EBUSY;
}

/* Of BAR 0 this takes only the command register, so that flash tools can map the rest. */
static int mthca_reserve_bars(struct pci_dev *pdev)
{
	int err;

	err = mthca_reserve_bar(pdev, MTHCA_BAR_REGS, MTHCA_REG_COMMAND,
				MTHCA_HCR_WORDS * sizeof(u32));
	if (err)
		return err;
	err = mthca_reserve_bar(pdev, MTHCA_BAR_UAR, 0, pci_resource_len(pdev, MTHCA_BAR_UAR));
	if (err)
		return err;
	return mthca_reserve_bar(pdev, MTHCA_BAR_DDR, 0, pci_resource_len(pdev, MTHCA_BAR_DDR));
}

static void mthca_pci_disable(void *pdev)
{
	pci_disable_device(pdev);
}

/* pcim_enable_device() would also take over the vectors, which we free at each reset. */
static int mthca_pci_enable(struct pci_dev *pdev)
{
	int err = pci_enable_device(pdev);

	if (err)
		return dev_err_probe(&pdev->dev, err,
				     "The platform cannot enable the card\n");
	return devm_add_action_or_reset(&pdev->dev, mthca_pci_disable, pdev);
}

/**
 * mthca_pci_claim() - enable the PCI function, and map its registers
 * @card: the card
 *
 * All of this is undone when the driver is unbound.
 *
 * Return: 0 or a negative error.
 */
int mthca_pci_claim(struct mthca_card *card)
{
	struct pci_dev *pdev = card->pdev;
	int err;

	err = mthca_check_bars(pdev);
	if (err)
		return err;
	err = mthca_pci_enable(pdev);
	if (err)
		return err;
	err = mthca_reserve_bars(pdev);
	if (err)
		return err;

	err = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (err)
		return dev_err_probe(&pdev->dev, err,
				     "The platform offers the card no DMA\n");
	dma_set_max_seg_size(&pdev->dev, SZ_1G);

	card->regs = devm_ioremap(&pdev->dev,
				  pci_resource_start(pdev, MTHCA_BAR_REGS),
				  MTHCA_REGS_SIZE);
	if (!card->regs)
		return -ENOMEM;

	/* mthca_slot_reset() restores this. */
	pci_save_state(pdev);
	return 0;
}

/**
 * mthca_pci_tune() - let the card read as much at once as the bus allows
 * @pdev: the PCI function
 */
void mthca_pci_tune(struct pci_dev *pdev)
{
	int err;

	if (pci_is_pcie(pdev))
		err = pcie_set_readrq(pdev, MTHCA_LARGEST_READ);
	else
		err = pcix_set_mmrbc(pdev, pcix_get_max_mmrbc(pdev));
	if (err)
		dev_warn(&pdev->dev,
			 "tune_pci has no effect: the bus refuses larger reads\n");
}

/**
 * mthca_pci_reachable() - see whether the card answers on the bus
 * @pdev: the PCI function
 *
 * Return: true if it does.
 */
bool mthca_pci_reachable(struct pci_dev *pdev)
{
	return !pci_channel_offline(pdev) && pci_device_is_present(pdev);
}

/**
 * mthca_pci_silence() - stop the card's DMA and its interrupts
 * @pdev: the PCI function
 *
 * Context: any.
 */
void mthca_pci_silence(struct pci_dev *pdev)
{
	u16 command;

	pci_read_config_word(pdev, PCI_COMMAND, &command);
	if (PCI_POSSIBLE_ERROR(command))
		return;
	command &= ~PCI_COMMAND_MASTER;
	command |= PCI_COMMAND_INTX_DISABLE;
	pci_write_config_word(pdev, PCI_COMMAND, command);
}
