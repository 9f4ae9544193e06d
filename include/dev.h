/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The RDMA device: everything that is made anew at each bring-up. */
#ifndef MTHCA_DEV_H
#define MTHCA_DEV_H

#include <linux/bitfield.h>
#include <linux/cleanup.h>
#include <rdma/ib_verbs.h>

#include "bus.h"
#include "card.h"
#include "cmd.h"
#include "db.h"
#include "ddr.h"
#include "eq.h"
#include "icm.h"
#include "port.h"

/* Invalidations of fast keys, counted so that one SYNC_TPT serves many */
struct mthca_key_sync {
	struct mutex lock;		/* one command at a time */
	atomic64_t requested;
	atomic64_t done;
};

/* What this very card has shown to work, beyond what the stock driver asks of it */
struct mthca_proved {
	bool large_pages;
	bool unaligned_runs;
};

struct mthca_dev {
	struct ib_device ib;

	/*
	 * Once @failed is set nothing may start to touch the chip. Those who
	 * cannot sleep test it and touch the chip within one RCU read-side
	 * section, which a held spinlock or an interrupt handler is too.
	 * @halted follows when the chip can no longer write to memory.
	 */
	bool failed;
	bool halted;
	bool memfree;
	bool fast_reg;
	struct mthca_uar uar;
	struct mthca_table qps;
	struct mthca_table cqs;
	struct mthca_table srqs;
	void __iomem *regs;

	struct mthca_card *card;
	struct pci_dev *pdev;
	unsigned int stages_done;

	struct mthca_firmware fw;
	struct mthca_limits limits;
	struct mthca_adapter adapter;
	struct mthca_node node;
	struct mthca_layout layout;
	struct mthca_proved proved;
	bool has_card_memory;
	bool hca_running;		/* the error buffer means something */
	struct mthca_cmd_channel cmd;
	struct mthca_icm icm;
	struct mthca_window windows[MTHCA_AREAS];
	struct mthca_events events;
	struct mthca_records records;
	struct mthca_pool uars, pds, mpts, mtts, avs, spare_groups;
	u32 pd;				/* for the kernel's EQs and CQs */
	atomic_t key_generation;
	struct dma_pool *host_avs;
	struct mutex group_lock;	/* guards the multicast table */
	struct mthca_port ports[MTHCA_MAX_PORTS];
	int trap_error;
	bool has_had_clients;
	struct mutex description_lock;	/* guards ib.node_desc */

	struct mutex context_lock;	/* guards @contexts and their maps */
	struct list_head contexts;

	struct xarray fast_mrs;		/* by first entry */
	struct mthca_key_sync key_sync;

	atomic_t failure_reported;
	struct mthca_failure failure;
	bool reset_after_failure;
	struct completion halt_done;
	struct delayed_work health;
	struct work_struct flusher;
	atomic_t kernel_rc_qps;
	bool unregistering;
};

static inline struct mthca_dev *to_mthca(struct ib_device *ibdev)
{
	return container_of(ibdev, struct mthca_dev, ib);
}

static inline bool mthca_failed(const struct mthca_dev *dev)
{
	return unlikely(READ_ONCE(dev->failed));
}

static inline struct mthca_area *mthca_area(struct mthca_dev *dev,
					    enum mthca_area_id id)
{
	return &dev->layout.areas[id];
}

static inline struct mthca_port *mthca_port(struct mthca_dev *dev, u32 number)
{
	return &dev->ports[number - 1];
}

static inline void mthca_count(struct mthca_dev *dev, enum mthca_counter what)
{
	atomic_long_inc(&dev->card->counters[what]);
}

/* ib_core may hear of events only while it knows the device. */
static inline void mthca_dispatch(struct mthca_dev *dev, struct ib_event *event)
{
	if (!ib_device_try_get(&dev->ib))
		return;
	event->device = &dev->ib;
	ib_dispatch_event(event);
	ib_device_put(&dev->ib);
}

#define mthca_err(mdev, ...)	dev_err(&(mdev)->pdev->dev, __VA_ARGS__)
#define mthca_warn(mdev, ...)	dev_warn(&(mdev)->pdev->dev, __VA_ARGS__)
#define mthca_info(mdev, ...)	dev_info(&(mdev)->pdev->dev, __VA_ARGS__)

/* For whatever a program, the wire or the chip can make happen at will */
#define mthca_complain(mdev, ...) \
	dev_warn_ratelimited(&(mdev)->pdev->dev, __VA_ARGS__)

/* Names the cause of a refusal, if the debug_level parameter asks for that. */
__printf(3, 4) __cold int mthca_refuse(struct mthca_dev *dev, int error,
				       const char *format, ...);

int mthca_numbers_up(struct mthca_dev *dev);
void mthca_numbers_down(struct mthca_dev *dev);
int mthca_number_get(struct mthca_dev *dev, struct mthca_table *table,
		     enum mthca_area_id area, bool user);
void mthca_number_put(struct mthca_dev *dev, struct mthca_table *table,
		      enum mthca_area_id area, u32 number);

int mthca_health_up(struct mthca_dev *dev);
void mthca_health_down(struct mthca_dev *dev);
void mthca_health_settle(struct mthca_dev *dev);

int mthca_verbs_up(struct mthca_dev *dev);
void mthca_verbs_down(struct mthca_dev *dev);

extern const struct ib_device_ops mthca_stats_ops;
extern const struct ib_device_ops mthca_resource_ops;

#endif
