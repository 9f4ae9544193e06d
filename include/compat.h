/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* All that differs between kernel versions; Kbuild.flags probes for it. */
#ifndef MTHCA_COMPAT_H
#define MTHCA_COMPAT_H

#include <net/devlink.h>
#include <rdma/ib_umem.h>

#include "cq.h"
#include "mr.h"

/* Can go with 6.1. */
#ifndef PCI_IRQ_INTX
#define PCI_IRQ_INTX PCI_IRQ_LEGACY
#endif

/* Can go with 6.1. */
static inline int mthca_create_cq_op(struct ib_cq *cq,
				     const struct ib_cq_init_attr *attr,
#ifdef MTHCA_HAVE_CREATE_CQ_BUNDLE
				     struct uverbs_attr_bundle *bundle)
{
	struct ib_udata *udata = bundle ? &bundle->driver_udata : NULL;

#else
				     struct ib_udata *udata)
{
#endif
	return mthca_create_cq(cq, attr, udata);
}

/* Can go with 6.1. */
static inline int mthca_info_put_driver(struct devlink_info_req *request)
{
#ifdef MTHCA_HAVE_INFO_DRIVER_NAME
	return devlink_info_driver_name_put(request, MTHCA_NAME);
#else
	return 0;
#endif
}

/* The rest can go with 6.12. */
#ifdef MTHCA_HAVE_GRACE_PERIOD_IN_OPS
#define mthca_reporter_create devlink_health_reporter_create
#else
#define mthca_reporter_create(devlink, ops, data) \
	devlink_health_reporter_create(devlink, ops, 0, data)
#endif

#ifndef MTHCA_HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifdef MTHCA_HAVE_ZAP_SPECIAL
#define zap_vma_ptes zap_special_vma_range
#endif

#ifdef MTHCA_HAVE_DMA_HANDLES
static inline struct ib_mr *mthca_reg_user_mr_op(struct ib_pd *pd, u64 start,
						 u64 length, u64 iova, int access,
						 struct ib_dmah *handle,
						 struct ib_udata *udata)
{
	if (handle)
		return ERR_PTR(-EOPNOTSUPP);
	return mthca_reg_user_mr(pd, start, length, iova, access, udata);
}
#else
#define mthca_reg_user_mr_op mthca_reg_user_mr
#endif

#ifdef MTHCA_HAVE_RESIZE_USER_CQ
static inline int mthca_resize_cq_op(struct ib_cq *cq, unsigned int capacity,
				     struct ib_udata *udata)
{
	return mthca_resize_cq(cq, capacity, udata);
}
#else
#define mthca_resize_cq_op mthca_resize_cq
#define resize_user_cq resize_cq
#endif

#endif
