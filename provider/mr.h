/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory regions. */
#ifndef MTHCA_MR_H
#define MTHCA_MR_H

#include "context.h"

int mthca_register(struct verbs_mr *mr, struct ibv_pd *pd, void *start, size_t length, u64 iova,
		   int access);
struct ibv_mr *mthca_reg_mr(struct ibv_pd *pd, void *start, size_t length, uint64_t iova,
			    int access);
int mthca_rereg_mr(struct verbs_mr *mr, int changes, struct ibv_pd *pd, void *start, size_t length,
		   int access);
int mthca_dereg_mr(struct verbs_mr *mr);

#endif
