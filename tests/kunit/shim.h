/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Included before the driver's sources, to turn them from the kernel to the fake. */
#ifndef SHIM_H
#define SHIM_H

#include <linux/delay.h>
#include <linux/dmapool.h>
#include <linux/highmem.h>
#include <linux/hrtimer.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/swiotlb.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_umem.h>
#include <rdma/uverbs_ioctl.h>

#include "driver.h"
#include "fake_bus.h"
#include "fake_devlink.h"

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
#define kfree_rcu(at, head) \
	wait_for(FAKE_RCU_READER, fake_note_free(); kvfree_rcu(at, head))
#define tasklet_kill(tasklet)			wait_for(FAKE_TASKLET, tasklet_kill(tasklet))
#define wait_for(party, really)			({ fake_wait_for(party); really; })

#undef kmalloc
#undef kzalloc
#undef kcalloc
#undef kmalloc_array
#undef kvmalloc
#undef kvzalloc
#undef kvcalloc
#undef kvmalloc_array
#define kmalloc					fake_alloc
#define kzalloc(size, gfp)			fake_alloc(size, (gfp) | __GFP_ZERO)
#define kcalloc(count, size, gfp)		kzalloc(size_mul(count, size), gfp)
#define kmalloc_array(count, size, gfp)		kmalloc(size_mul(count, size), gfp)
#define kvmalloc				kmalloc
#define kvzalloc				kzalloc
#define kvcalloc				kcalloc
#define kvmalloc_array				kmalloc_array
#define kfree					fake_free
#define kvfree					fake_free

#define or_fail(call, failure)			(fake_fails(FAKE_CALL) ? (failure) : (call))
#define _ib_alloc_device(...)			or_fail(_ib_alloc_device(__VA_ARGS__), NULL)
#define xa_insert(...)				or_fail(xa_insert(__VA_ARGS__), -ENOMEM)
#define xa_store(...)				or_fail(xa_store(__VA_ARGS__), XA_ERROR(-ENOMEM))

#undef dma_map_page
#undef dma_unmap_page
#define ib_umem_get				fake_umem_get
#define ib_umem_release				fake_free
#define ib_copy_from_udata(to, udata, size)	fake_copy(to, (void *)(udata)->inbuf, size)
#define ib_copy_to_udata(udata, from, size)	fake_copy((void *)(udata)->outbuf, from, size)
#define is_swiotlb_force_bounce(...)		fake_bounces()
#define pin_user_pages_fast			fake_pin
#define unpin_user_page				fake_unpin
#define unpin_user_pages_dirty_lock(pages, ...)	fake_unpin(*(pages))
#define dma_map_page(dev, page, offset, ...)	(ignore(dev), fake_dma_map(page, offset))
#define dma_unmap_page(...)			(ignore(__VA_ARGS__), fake_dma_unmap())
#define dma_mapping_error(dev, dma)		(ignore(dev), (dma) == DMA_MAPPING_ERROR)

#define dma_alloc_coherent			fake_dma_alloc
#define dma_free_coherent			fake_dma_free
#define dma_pool_create(...)			kmalloc(1, GFP_KERNEL)
#define dma_pool_alloc(pool, gfp, dma)		fake_dma_alloc(pool, 1, dma, gfp)
#define dma_pool_free(pool, cpu, dma)		fake_dma_free(pool, 1, cpu, dma)
#define dma_pool_destroy			kfree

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

#define pci_alloc_irq_vectors(pdev, min, max, flags) \
	(ignore(pdev, min, flags), or_fail(max, -ENOSPC))
#define pci_free_irq_vectors			ignore
#define pci_irq_vector(pdev, index)		(ignore(pdev), index)
#define request_irq(irq, handler, flags, name, data) \
	(ignore(flags, name), fake_set_handler(irq, handler, data))
#define free_irq(irq, data)			(fake_set_handler(irq, NULL, data), synchronize_irq(irq))
#define synchronize_irq(irq)			fake_wait_for(FAKE_HANDLER + (irq))
#define disable_irq				synchronize_irq
#define enable_irq				ignore
#define irq_set_affinity_and_hint		fake_set_affinity
#define irq_update_affinity_hint		fake_set_affinity

#undef devm_add_action
#undef devm_add_action_or_reset
#undef devm_request_mem_region
#undef alloc_ordered_workqueue
#define devm_add_action				fake_add_action
#define devm_add_action_or_reset(dev, action, data) \
	(fake_add_action(dev, action, data) ? (action(data), -ENOMEM) : 0)
#define devm_kzalloc(...)			or_fail(fake_card(), NULL)
#define devm_ioremap(...)			or_fail(fake_regs(), NULL)
#define devm_request_mem_region(dev, start, ...) (ignore(dev, start), or_fail(true, false))
#define dma_set_mask_and_coherent(...)		or_fail(0, -EIO)
#define dma_set_max_seg_size			ignore
#define pci_enable_device(...)			fake_register()
#define pci_disable_device(...)			fake_unregister()
#define pci_save_state(...)			fake_save_state()
#define pci_restore_state			ignore
#define pcie_set_readrq				fake_set_read_size
#define pcix_set_mmrbc				fake_set_read_size
#define pcix_get_max_mmrbc(...)			4096
#define alloc_ordered_workqueue(name, flags) \
	or_fail(alloc_workqueue(name, WQ_UNBOUND | __WQ_ORDERED | (flags), 1), NULL)
#define mod_delayed_work			fake_mod_delayed_work

/* Nothing may make the kernel take this module for the driver. */
#undef module_init
#undef module_exit
#undef MODULE_DEVICE_TABLE
#undef MODULE_VERSION
#undef pci_register_driver
#undef __init
#undef __exit
#define module_init(function)			int (*const driver_load)(void) = function
#define module_exit(function)			void (*const driver_unload)(void) = function
#define MODULE_DEVICE_TABLE(...)
#define MODULE_VERSION(...)
#define __init
#define __exit
#define pci_register_driver(...)		fake_register()
#define pci_unregister_driver(...)		fake_unregister()
#define ib_register_client(...)			fake_register()
#define ib_unregister_client(...)		fake_unregister()

#ifndef CONFIG_NET_DEVLINK
#define CONFIG_NET_DEVLINK			1
#endif
#define devlink_alloc				fake_devlink_alloc
#define devlink_free				fake_devlink_free
#define devlink_priv(...)			fake_devlink.priv
#define priv_to_devlink(...)			((void *)&fake_devlink)
#define devlink_register(...)			(fake_devlink.registered = true)
#define devlink_unregister(...)			(fake_devlink.registered = false)
#define devlink_set_features			ignore
#define devl_lock				ignore
#define devl_unlock				ignore
#define devlink_health_reporter_create(devlink, ops, ...) \
	(ignore(devlink), fake_reporter_create(ops))
#define devlink_health_reporter_destroy(...)	(fake_devlink.reporter = NULL)
#define devlink_health_reporter_priv		devlink_priv
#define devlink_health_report			fake_devlink_report
#define devlink_health_reporter_recovery_done(...) (fake_devlink.recoveries++)
#define devlink_health_reporter_state_update(it, state) \
	(ignore(it), fake_devlink.healthy = (state) == DEVLINK_HEALTH_REPORTER_STATE_HEALTHY)
#define devlink_fmsg_string_pair_put(to, name, value) \
	(ignore(to), fake_devlink_put(name "=", value))
#define devlink_fmsg_string_put(to, value)	(ignore(to), fake_devlink_put("", value))
#define devlink_fmsg_arr_pair_nest_start	ignore
#define devlink_fmsg_arr_pair_nest_end		ignore
#define devlink_info_version_fixed_put		devlink_fmsg_string_pair_put
#define devlink_info_version_running_put	devlink_fmsg_string_pair_put
#ifdef MTHCA_HAVE_INFO_DRIVER_NAME
#define devlink_info_driver_name_put(to, name)	(ignore(to), fake_devlink_put("driver=", name))
#endif

#define ib_register_device(ibdev, name, ...)	fake_register_device(ibdev, name)
#define ib_unregister_device			ignore
#define ib_device_try_get(...)			true
#define ib_device_put				ignore
#define ib_register_mad_agent(ibdev, ...) \
	(ignore(__VA_ARGS__), ERR_PTR(fake_register()) ?: (void *)(ibdev))
#define ib_unregister_mad_agent(...)		fake_unregister()
#define ib_dispatch_event			fake_dispatch_event
#define ib_get_cached_pkey			fake_pkey

#undef pr_fmt
#undef pr_err
#undef pr_warn
#undef pr_info
#undef pr_info_once
#undef dev_err
#undef dev_warn
#undef dev_info
#undef dev_warn_ratelimited
#undef dev_info_ratelimited
#define pr_err					fake_print
#define pr_warn					fake_print
#define pr_info					fake_print
#define pr_info_once				fake_print
#define print_hex_dump				ignore
#define dev_err_probe(dev, err, ...)		(fake_dev_print(dev, __VA_ARGS__), err)
#define dev_err					fake_dev_print
#define dev_warn				fake_dev_print
#define dev_info				fake_dev_print
#define dev_warn_ratelimited			fake_dev_print
#define dev_info_ratelimited			fake_dev_print
#define fake_dev_print(dev, ...)		(ignore(dev), fake_print(__VA_ARGS__))

#endif
