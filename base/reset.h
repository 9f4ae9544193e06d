/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The chip's software reset. */

#ifndef MTHCA_BASE_RESET_H
#define MTHCA_BASE_RESET_H

#include "main.h"

#define MTHCA_CONFIG_HEADER_WORDS	16

/* The part of a function's configuration space that a reset wipes */
struct mthca_config {
	u32 header[MTHCA_CONFIG_HEADER_WORDS];
	u32 pcix[2];
	u16 device_control;
	u16 link_control;
};

struct mthca_reset {
	struct pci_dev *bridge;		/* a Tavor's own, or NULL */
	struct mthca_config bridge_config;
	struct mthca_config config;
	bool locked, bridge_locked;	/* by us, against programs such as lspci */
};

int mthca_reset_begin(struct mthca_card *card, struct mthca_reset *reset);
int mthca_reset_finish(struct mthca_card *card, struct mthca_reset *reset);
int mthca_reset(struct mthca_card *card);

#endif
