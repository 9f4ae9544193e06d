/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Address handles. */
#ifndef MTHCA_AH_H
#define MTHCA_AH_H

#include "domain.h"
#include "hw/wqe.h"

struct mthca_ah {
	struct ibv_ah ibv;
	/* What a send's UD segment starts with */
	union {
		struct mthca_hw_av av;			/* mem-free */
		struct mthca_hw_av_pointer av_pointer;	/* Tavor mode; zeros follow */
	};
	struct mthca_av_page *page;			/* Tavor mode: where that points */
	u32 place;
};

static inline const struct mthca_ah *to_mthca_ah(struct ibv_ah *ibah)
{
	return container_of(ibah, struct mthca_ah, ibv);
}

struct ibv_ah *mthca_create_ah(struct ibv_pd *ibpd, struct ibv_ah_attr *attr);
int mthca_destroy_ah(struct ibv_ah *ibah);
void mthca_forget_port_rate(struct ibv_context *ibcontext, struct ibv_async_event *event);

#endif
