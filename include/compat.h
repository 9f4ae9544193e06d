/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* All that differs between kernel versions. Kbuild.flags probes for it. */

#ifndef MTHCA_COMPAT_H
#define MTHCA_COMPAT_H

#include <linux/pci.h>
#include <net/devlink.h>
#include <rdma/ib_umem.h>
#include <rdma/uverbs_ioctl.h>

/* These three can go when Linux 6.1 is no longer supported. */
#ifndef PCI_IRQ_INTX
#define PCI_IRQ_INTX PCI_IRQ_LEGACY
#endif

/* The last argument of the create_cq verb, and the driver data in it */
#ifdef MTHCA_HAVE_CREATE_CQ_BUNDLE
#define mthca_create_cq_attrs uverbs_attr_bundle
#define mthca_create_cq_udata(attrs) ((attrs) ? &(attrs)->driver_udata : NULL)
#else
#define mthca_create_cq_attrs ib_udata
#define mthca_create_cq_udata(attrs) (attrs)
#endif

#ifndef MTHCA_HAVE_INFO_DRIVER_NAME
#define devlink_info_driver_name_put(request, name) 0
#endif

/* The rest can go when Linux 6.12 is no longer supported. */
#ifdef MTHCA_HAVE_GRACE_PERIOD_IN_OPS
#define mthca_reporter_create devlink_health_reporter_create
#else
#define mthca_reporter_create(devlink, ops, data) \
	devlink_health_reporter_create(devlink, ops, 0, data)
#endif

#ifndef MTHCA_HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

/* Defines @op, the reg_user_mr verb of this kernel, which calls @function. */
#ifdef MTHCA_HAVE_DMA_HANDLES
#define MTHCA_DEFINE_REG_USER_MR(op, function)					\
static struct ib_mr *op(struct ib_pd *pd, u64 start, u64 length, u64 iova,	\
			int access, struct ib_dmah *dmah, struct ib_udata *udata) \
{										\
	return dmah ? ERR_PTR(-EOPNOTSUPP) :					\
		      function(pd, start, length, iova, access, udata);		\
}
#else
#define MTHCA_DEFINE_REG_USER_MR(op, function)					\
static struct ib_mr *op(struct ib_pd *pd, u64 start, u64 length, u64 iova,	\
			int access, struct ib_udata *udata)			\
{										\
	return function(pd, start, length, iova, access, udata);		\
}
#endif

/* The type of the size that the resize verb takes, and that verb's name */
#ifdef MTHCA_HAVE_RESIZE_USER_CQ
#define mthca_resize_cq_size_t unsigned int
#else
#define mthca_resize_cq_size_t int
#define resize_user_cq resize_cq
#endif

#endif
