/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* All that differs between kernel versions. Kbuild probes for the features. */
#ifndef MTHCA_COMPAT_H
#define MTHCA_COMPAT_H

#include <linux/pci.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

/* Can go with 6.7. */
#ifndef PCI_IRQ_INTX
#define PCI_IRQ_INTX PCI_IRQ_LEGACY
#endif

/* Can go with 6.10, the last whose create_cq takes the driver data alone. */
#ifdef MTHCA_HAVE_CREATE_CQ_BUNDLE
#define MTHCA_COMPAT_CREATE_CQ						\
static int mthca_create_cq_op(struct ib_cq *cq,				\
			      const struct ib_cq_init_attr *attr,	\
			      struct uverbs_attr_bundle *bundle)	\
{									\
	return mthca_create_cq(cq, attr,				\
			       bundle ? &bundle->driver_udata : NULL);	\
}
#else
#define MTHCA_COMPAT_CREATE_CQ
#define mthca_create_cq_op mthca_create_cq
#endif

#define MTHCA_COMPAT_VERBS MTHCA_COMPAT_CREATE_CQ

#define MTHCA_COMPAT_OPS			\
	.create_cq = mthca_create_cq_op,	\
	.resize_cq = mthca_resize_cq,		\
	.reg_user_mr = mthca_reg_user_mr,

#endif
