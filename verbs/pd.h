/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Protection domains. */

#ifndef MTHCA_VERBS_PD_H
#define MTHCA_VERBS_PD_H

#include <rdma/ib_verbs.h>

struct mthca_pd {
	struct ib_pd ib;
	u32 pdn;
	struct mthca_ucontext *context;	/* NULL for the kernel */
};

static inline u32 mthca_pdn(const struct ib_pd *pd)
{
	return container_of(pd, struct mthca_pd, ib)->pdn;
}

static inline struct mthca_ucontext *mthca_pd_context(const struct ib_pd *pd)
{
	return container_of(pd, struct mthca_pd, ib)->context;
}

int mthca_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int mthca_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);

#endif
