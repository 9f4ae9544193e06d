/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The card as a PCI function. */

#ifndef MTHCA_BASE_PCI_H
#define MTHCA_BASE_PCI_H

#include "main.h"

int mthca_pci_claim(struct mthca_card *card);
void mthca_pci_tune(struct pci_dev *pdev);
bool mthca_pci_reachable(struct pci_dev *pdev);
void mthca_pci_silence(struct pci_dev *pdev);

#endif
