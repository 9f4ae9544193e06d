/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What differs between kernel versions. Kbuild.flags probes for it. */

#ifndef MTHCA_COMPAT_H
#define MTHCA_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/pci.h>
#include <net/devlink.h>
#include <rdma/ib_umem.h>
#include <rdma/uverbs_ioctl.h>

/* These four can go when Linux 6.1 is no longer supported. */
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
static inline int devlink_info_driver_name_put(struct devlink_info_req *request, const char *name)
{
	return 0;
}
#endif

#ifdef MTHCA_HAVE_RELOAD_FEATURE
#define mthca_devlink_allow_reload(devlink) devlink_set_features(devlink, DEVLINK_F_RELOAD)
#else
static inline void mthca_devlink_allow_reload(struct devlink *devlink)
{
}
#endif

/* The rest can go when Linux 6.12 is no longer supported. */
#ifdef MTHCA_HAVE_GRACE_PERIOD_IN_OPS
#define mthca_reporter_create devlink_health_reporter_create
#else
#define mthca_reporter_create(devlink, ops, data) \
	devlink_health_reporter_create(devlink, ops, 0, data)
#endif

#ifndef MTHCA_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef MTHCA_HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifndef MTHCA_HAVE_ZAP_SPECIAL
#define zap_special_vma_range zap_vma_ptes
#endif

/* The type of the size that the resize verb takes, and that verb's name */
#ifdef MTHCA_HAVE_RESIZE_USER_CQ
#define mthca_resize_cq_size_t unsigned int
#else
#define mthca_resize_cq_size_t int
#define resize_user_cq resize_cq
#endif

#endif
