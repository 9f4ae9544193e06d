/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The device's supplies of numbers. */

#ifndef MTHCA_MEM_RESOURCES_H
#define MTHCA_MEM_RESOURCES_H

#include "dev.h"
#include "mem/alloc.h"

struct mthca_resources {
	struct mthca_registry qps, cqs, srqs;
	struct mthca_pool pds;
	struct mthca_pool mpts;		/* entries */
	struct mthca_pool mtts;		/* segments */
	u32 driver_pdn;			/* the PD of the kernel's EQ and CQ rings */
	atomic_t key_generation;	/* gives each new key other high bits */
	struct mutex kernel_mrs_lock;	/* guards the list */
	struct list_head kernel_mrs;	/* the regions of mthca_mr.c that are replayed */
};

int mthca_resources_init(struct mthca_dev *dev);
void mthca_resources_cleanup(struct mthca_dev *dev);
int mthca_number_alloc(struct mthca_dev *dev, struct mthca_registry *registry,
		       enum mthca_table_id table_id, bool user);
void mthca_number_free(struct mthca_dev *dev, struct mthca_registry *registry,
		       enum mthca_table_id table_id, u32 number);

#endif
