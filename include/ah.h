/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Address handles, routes and multicast groups. */
#ifndef MTHCA_AH_H
#define MTHCA_AH_H

#include "dev.h"
#include "hw/wqe.h"

struct mthca_ah {
	struct ib_ah ib;
	union {				/* what a UD send copies into its WQE */
		struct mthca_hw_av av;
		struct mthca_hw_av_pointer pointer;
	} wqe;
	struct mthca_hw_av av;
	/* Tavor mode: the copy that the chip reads is in one of two places. */
	struct mthca_hw_av *host_copy;
	int card_slot;
};

static inline struct mthca_ah *to_mthca_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct mthca_ah, ib);
}

int mthca_route_check(struct mthca_dev *dev, const struct rdma_ah_attr *attr,
		      u32 port);
void mthca_route_encode(struct mthca_dev *dev, struct mthca_hw_route *route,
			const struct rdma_ah_attr *attr, u32 port,
			u32 first_gid);
void mthca_route_decode(struct mthca_dev *dev, struct rdma_ah_attr *attr,
			const struct mthca_hw_route *route, u32 port);

int mthca_avs_up(struct mthca_dev *dev);
void mthca_avs_down(struct mthca_dev *dev);
int mthca_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		    struct ib_udata *udata);
int mthca_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int mthca_destroy_ah(struct ib_ah *ibah, u32 flags);

int mthca_attach_mcast(struct ib_qp *qp, union ib_gid *mgid, u16 lid);
int mthca_detach_mcast(struct ib_qp *qp, union ib_gid *mgid, u16 lid);

#endif
