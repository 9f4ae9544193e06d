/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The host memory that a mem-free chip works in. */

#ifndef MTHCA_MEM_ICM_H
#define MTHCA_MEM_ICM_H

#include "dev.h"

int mthca_firmware_area_init(struct mthca_dev *dev);
int mthca_firmware_area_replay(struct mthca_dev *dev);
void mthca_firmware_area_cleanup(struct mthca_dev *dev);
int mthca_icm_init(struct mthca_dev *dev);
int mthca_icm_replay(struct mthca_dev *dev);
int mthca_icm_replay_objects(struct mthca_dev *dev);
void mthca_icm_cleanup(struct mthca_dev *dev);
int mthca_icm_get(struct mthca_dev *dev, enum mthca_table_id table_id, u32 first, u32 count);
void mthca_icm_put(struct mthca_dev *dev, enum mthca_table_id table_id, u32 first, u32 count);
void *mthca_icm_at(struct mthca_dev *dev, enum mthca_table_id table_id, u64 offset);
int mthca_icm_map_page(struct mthca_dev *dev, u64 icm_address, dma_addr_t dma);

#endif
