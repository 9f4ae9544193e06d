/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The card as a PCI function: BARs, reset, and declaring it failed. */
#ifndef MTHCA_BUS_H
#define MTHCA_BUS_H

#include <linux/types.h>

struct mthca_card;
struct mthca_dev;
struct pci_dev;

#define MTHCA_CONFIG_HEADER_WORDS	16

/* Configuration that a reset wipes */
struct mthca_config {
	u32 header[MTHCA_CONFIG_HEADER_WORDS];
	u32 pcix[2];
	u16 device_control;
	u16 link_control;
};

struct mthca_reset {
	struct pci_dev *bridge;
	struct mthca_config bridge_config;
	struct mthca_config config;
	bool locked, bridge_locked;	/* by us, against programs such as lspci */
};

int mthca_pci_claim(struct mthca_card *card);
void mthca_pci_tune(struct pci_dev *pdev);
bool mthca_pci_reachable(struct pci_dev *pdev);
void mthca_pci_silence(struct pci_dev *pdev);

int mthca_reset_begin(struct mthca_card *card, struct mthca_reset *reset);
int mthca_reset_finish(struct mthca_card *card, struct mthca_reset *reset);
int mthca_reset(struct mthca_card *card);

__printf(2, 3) void mthca_fail(struct mthca_dev *dev, const char *format, ...);
void mthca_wait_halted(struct mthca_dev *dev);

#endif
