/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Included before the driver's sources, to turn them from the kernel to the fake. */
#ifndef SHIM_H
#define SHIM_H

#include <linux/delay.h>
#include <linux/dmapool.h>
#include <linux/hrtimer.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/swiotlb.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_umem.h>
#include <rdma/uverbs_ioctl.h>

#include "fake_bus.h"

/* For calls that have no effect worth looking at */
static void ignore_all(int unused, ...)
{
}

#define ignore(...)				ignore_all(0, __VA_ARGS__)

#undef writel
#undef writeq
#undef ioread32be
#undef iowrite32be
#undef ioremap
#undef iounmap
#define writel(value, at)			fake_write(at, swab32(value))
#define writeq(value, at)			fake_write_pair(at, swab64(value))
#define iowrite32be(value, at)			fake_write(at, value)
#define ioread32be				fake_read
#define ioremap					fake_map
#define iounmap					fake_unmap

/* Each is the real thing too, since work items share this memory. */
#undef dma_wmb
#undef dma_rmb
#undef wmb
#undef smp_wmb
#undef smp_rmb
#undef smp_store_release
#undef smp_load_acquire
#define dma_wmb					fake_write_barrier
#define wmb					fake_write_barrier
#define dma_rmb()				fake_fence(FAKE_LOADS_FROM_CHIP | FAKE_LOADS_FROM_CPUS)
#define smp_wmb					order_stores
#define smp_rmb					order_loads
#define smp_store_release			store_release
#define smp_load_acquire			load_acquire
#define atomic64_set_release(at, value)		(order_stores(), atomic64_set(at, value))
#define atomic64_read_acquire(at)		fake_acquire(at, atomic64_read(at))
#define atomic64_inc_return(at)			(order_stores(), atomic64_inc_return(at))
#define order_stores()				fake_fence(FAKE_STORES_FOR_CPUS)
#define order_loads()				fake_fence(FAKE_LOADS_FROM_CPUS)
#define store_release(at, value)		({ order_stores(); WRITE_ONCE(*(at), value); })
#define load_acquire(at)			fake_acquire(at, READ_ONCE(*(at)))
#define fake_acquire(at, load) \
	({ __auto_type loaded = (load); fake_fence(0); fake_acquired(at); loaded; })

#undef kfree_rcu
#define synchronize_rcu()			wait_for(FAKE_RCU_READER, synchronize_rcu())
#define synchronize_rcu_expedited()		wait_for(FAKE_RCU_READER, synchronize_rcu_expedited())
#define kfree_rcu(at, head)			wait_for(FAKE_RCU_READER, kvfree_rcu(at, head))
#define tasklet_kill(tasklet)			wait_for(FAKE_TASKLET, tasklet_kill(tasklet))
#define wait_for(party, really)			({ fake_wait_for(party); really; })

#undef kvcalloc
#define kvcalloc				fake_kvcalloc

#define dma_alloc_coherent			fake_dma_alloc
#define dma_free_coherent			fake_dma_free
#define dma_pool_create(...)			((struct dma_pool *)ZERO_SIZE_PTR)
#define dma_pool_alloc(pool, gfp, dma)		fake_dma_alloc(pool, 1, dma, gfp)
#define dma_pool_free(pool, cpu, dma)		fake_dma_free(pool, 1, cpu, dma)
#define dma_pool_destroy			ignore

#define pci_read_config_dword			fake_config_read
#define pci_read_config_word			fake_config_read_word
#define pci_write_config_dword			fake_config_write
#define pci_write_config_word			fake_config_write_word
#define pcie_capability_read_word(pdev, at, to)	\
	fake_config_read_word(pdev, FAKE_PCIE + (at), to)
#define pcie_capability_write_word(pdev, at, value) \
	fake_config_write_word(pdev, FAKE_PCIE + (at), value)
#define pci_find_capability			fake_find_capability
#define pci_device_is_present			fake_present
#define pci_cfg_access_trylock(pdev)		(ignore(pdev), true)
#define pci_cfg_access_unlock			ignore
#define pci_set_master				ignore
#define pci_clear_master			ignore
#define msleep					fake_sleep

#define ktime_get_ns				fake_time
#define hrtimer_start(timer, when, mode)	(ignore(mode), fake_timer_start(timer, when))
#define hrtimer_cancel				fake_timer_cancel

#define pci_alloc_irq_vectors(pdev, min, max, flags) (ignore(pdev, min, flags), max)
#define pci_free_irq_vectors			ignore
#define pci_irq_vector(pdev, index)		(ignore(pdev), index)
#define request_irq(irq, handler, flags, name, data) \
	(ignore(flags, name), fake_set_handler(irq, handler, data))
#define free_irq(irq, data)			(fake_set_handler(irq, NULL, data), synchronize_irq(irq))
#define synchronize_irq(irq)			fake_wait_for(FAKE_HANDLER + (irq))
#define disable_irq				synchronize_irq
#define enable_irq				ignore
#define irq_set_affinity_and_hint		ignore
#define irq_update_affinity_hint		ignore

#undef devm_add_action
#define devm_add_action				fake_add_action
#define ib_register_device(...)			0
#define ib_unregister_device			ignore
#define ib_get_cached_pkey			fake_pkey

#undef pr_fmt
#undef pr_err
#undef pr_warn
#undef dev_err
#undef dev_warn
#undef dev_info
#undef dev_warn_ratelimited
#undef dev_info_ratelimited
#define pr_err					fake_print
#define pr_warn					fake_print
#define dev_err					fake_dev_print
#define dev_warn				fake_dev_print
#define dev_info				fake_dev_print
#define dev_warn_ratelimited			fake_dev_print
#define dev_info_ratelimited			fake_dev_print
#define fake_dev_print(dev, ...)		(ignore(dev), fake_print(__VA_ARGS__))

#endif
