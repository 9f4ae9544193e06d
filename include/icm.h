/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Host memory behind a mem-free chip's tables. In Tavor mode, all no-ops. */
#ifndef MTHCA_ICM_H
#define MTHCA_ICM_H

#include "buf.h"
#include "hw/commands.h"
#include "layout.h"

struct mthca_icm_chunk {
	struct mthca_buf buf;
	u32 users;
};

struct mthca_icm_table {
	struct mutex lock;		/* guards the chunks and @idle */
	struct mthca_icm_chunk **chunks;
	u32 chunk_count;
	u8 chunk_shift;
	int idle;			/* unused but still mapped, or -1 */
};

struct mthca_icm {
	struct mthca_buf firmware;
	struct mthca_buf auxiliary;
	struct mthca_icm_table tables[MTHCA_BACKED_AREAS];
};

int mthca_icm_lend(struct mthca_dev *dev, struct mthca_buf *buf, u64 pages,
		   enum mthca_opcode map, enum mthca_opcode unmap);
void mthca_icm_recall(struct mthca_dev *dev, struct mthca_buf *buf,
		      enum mthca_opcode unmap);
int mthca_icm_map_page(struct mthca_dev *dev, u64 address, dma_addr_t dma);
void mthca_icm_unmap(struct mthca_dev *dev, u64 address, size_t size);

int mthca_icm_up(struct mthca_dev *dev);
void mthca_icm_down(struct mthca_dev *dev);
int mthca_icm_get(struct mthca_dev *dev, enum mthca_area_id area, u32 first,
		  u32 count);
void mthca_icm_put(struct mthca_dev *dev, enum mthca_area_id area, u32 first,
		   u32 count);
void *mthca_icm_at(struct mthca_dev *dev, enum mthca_area_id area, u64 offset);

#endif
