/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tables that the CPU writes itself, in the card's memory or in ICM. */
#ifndef MTHCA_DDR_H
#define MTHCA_DDR_H

#include "layout.h"

/* The part of a table that is mapped through BAR 4 */
struct mthca_window {
	void __iomem *base;
	u64 size;
};

int mthca_windows_up(struct mthca_dev *dev);
void mthca_windows_down(struct mthca_dev *dev);
bool mthca_area_writable(struct mthca_dev *dev, enum mthca_area_id area,
			 u64 end);
void mthca_area_write(struct mthca_dev *dev, enum mthca_area_id area,
		      u64 offset, const void *from, size_t size);

#endif
