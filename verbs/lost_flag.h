/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The word of its own memory in which a process learns that its context has ended. */

#ifndef MTHCA_VERBS_LOST_FLAG_H
#define MTHCA_VERBS_LOST_FLAG_H

#include "dev.h"

struct mthca_lost_flag {
	struct page *page;		/* NULL if the process has named no word */
	u32 offset;
};

int mthca_lost_flag_pin(struct mthca_dev *dev, struct mthca_lost_flag *flag, u64 address);
void mthca_lost_flag_raise(const struct mthca_lost_flag *flag);
void mthca_lost_flag_unpin(struct mthca_lost_flag *flag);

#endif
