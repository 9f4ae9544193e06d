/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory keys, and their entries in the memory protection table. */

#ifndef MTHCA_MEM_MPT_H
#define MTHCA_MEM_MPT_H

#include "mem/mtt.h"

/* What a key opens */
struct mthca_region {
	u64 start;
	u64 length;
	u32 pdn;
	u32 access;			/* IB_ACCESS_* */
	u8 page_shift;
	struct mthca_mtt mtt;		/* if empty, addresses are bus addresses */
};

u32 mthca_key_make(struct mthca_dev *dev, u32 index);
u32 mthca_key_index(struct mthca_dev *dev, u32 key);
int mthca_key_alloc(struct mthca_dev *dev, bool user, u32 *key);
void mthca_key_free(struct mthca_dev *dev, u32 key);
void mthca_mpt_encode(struct mthca_dev *dev, struct mthca_hw_mpt *mpt, u32 key,
		      const struct mthca_region *region);
int mthca_key_install(struct mthca_dev *dev, u32 key, const struct mthca_region *region);
void mthca_key_uninstall(struct mthca_dev *dev, u32 key);

#endif
