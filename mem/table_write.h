/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Writing the chip's tables with the CPU, without a command. */

#ifndef MTHCA_MEM_TABLE_WRITE_H
#define MTHCA_MEM_TABLE_WRITE_H

#include "dev.h"

int mthca_table_maps_init(struct mthca_dev *dev);
int mthca_table_maps_enable(struct mthca_dev *dev);
void mthca_table_maps_cleanup(struct mthca_dev *dev);
u64 mthca_table_writable_size(struct mthca_dev *dev, enum mthca_table_id table_id);
void mthca_table_write(struct mthca_dev *dev, enum mthca_table_id table_id, u64 offset,
		       const void *from, size_t size);

#endif
