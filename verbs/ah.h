/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The kernel's address handles. */

#ifndef MTHCA_VERBS_AH_H
#define MTHCA_VERBS_AH_H

#include "dev.h"
#include "hw/wqe.h"

struct mthca_ah {
	struct ib_ah ib;
	struct mthca_hw_av av;

	/* In Tavor mode a send points to a copy, in the card's table or else in host memory. */
	struct mthca_hw_av_pointer av_pointer;
	struct mthca_hw_av *host_copy;
	int table_index;
	struct list_head node;		/* among those in the card's table */
};

static inline struct mthca_ah *to_mthca_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct mthca_ah, ib);
}

int mthca_av_table_init(struct mthca_dev *dev);
int mthca_av_table_replay(struct mthca_dev *dev);
void mthca_av_table_cleanup(struct mthca_dev *dev);
int mthca_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata);
int mthca_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int mthca_destroy_ah(struct ib_ah *ibah, u32 flags);

#endif
