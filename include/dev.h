/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The RDMA device, which lasts through resets of the chip. */

#ifndef MTHCA_DEV_H
#define MTHCA_DEV_H

#include <linux/bitfield.h>
#include <linux/cleanup.h>
#include <rdma/ib_verbs.h>

#include "fw/profile.h"
#include "fw/query.h"
#include "main.h"

/**
 * enum mthca_state - what may be done to the chip
 * @MTHCA_RUNNING: anything
 * @MTHCA_FAILED: nothing may begin to touch the chip, since it is about to be
 *	reset. It may still write to memory, so nothing that it knows of may be
 *	freed. Commands wait for the next state.
 * @MTHCA_HALTED: the chip can no longer reach memory. Commands return -EIO,
 *	objects can be destroyed, and software completes the kernel's requests.
 *
 * mthca_fail() takes the first step, and the health watch the second. A replay
 * leads back to the first state. Documentation/design/reset.md has the whole story.
 */
enum mthca_state {
	MTHCA_RUNNING,
	MTHCA_FAILED,
	MTHCA_HALTED,
};

struct mthca_dev {
	struct ib_device ib;
	u32 live_epoch;				/* @epoch while the chip runs, or else 0 */
	enum mthca_state state;
	bool memfree;
	struct mthca_card *card;
	struct pci_dev *pdev;
	void __iomem *regs;
	void __iomem *doorbells;		/* the kernel's UAR */

	/* See base/epoch.h. */
	u32 epoch;				/* counts the starts of the chip, from 1 */
	u32 dead_epoch;				/* the last one that has ended in a halt */
	struct rw_semaphore replay_lock;
	bool abandoned;				/* there will be no further replay */

	/* Each subsystem makes its own structure, in a stage of device/stages.c. */
	struct mthca_fatal *fatal;
	struct mthca_cmd_channel *cmd;
	struct mthca_icm *icm;
	struct mthca_table_maps *table_maps;	/* NULL on a mem-free card */
	struct mthca_resources *res;
	struct mthca_uar *uar;
	struct mthca_db_recs *db_recs;		/* NULL in Tavor mode */
	struct mthca_key_syncs *key_syncs;
	struct mthca_fast_mrs *fast_mrs;	/* NULL without fast registration */
	struct mthca_eq_table *eq_table;
	struct mthca_sw_flush *sw_flush;
	struct mthca_av_table *av_table;	/* NULL on a mem-free card */
	struct mthca_mgm_table *mgm_table;
	struct mthca_ports *ports;
	struct mthca_ucontexts *ucontexts;
	struct mthca_overflow *overflow;
	unsigned int stages_done;

	/* What bring-up has learned about the card, and does not change later */
	struct mthca_firmware fw;
	struct mthca_limits limits;
	struct mthca_adapter adapter;
	struct mthca_profile profile;

	/* What this card has shown to work, beyond what the stock driver asks of it */
	struct {
		bool large_pages;
		bool unaligned_runs;
	} proved;

	/* From INIT_HCA to CLOSE_HCA. Only then does the error buffer mean anything. */
	bool hca_running;
};

static inline struct mthca_dev *to_mthca(struct ib_device *ibdev)
{
	return container_of(ibdev, struct mthca_dev, ib);
}

/* True once the chip has failed, whether or not it is halted yet */
static inline bool mthca_failed(const struct mthca_dev *dev)
{
	return unlikely(READ_ONCE(dev->state) != MTHCA_RUNNING);
}

static inline bool mthca_halted(const struct mthca_dev *dev)
{
	return unlikely(READ_ONCE(dev->state) == MTHCA_HALTED);
}

/* Has the chip run for this device before? Then it must be as it was. */
static inline bool mthca_restarted(const struct mthca_dev *dev)
{
	return dev->epoch > 1;
}

static inline struct mthca_table *mthca_table(struct mthca_dev *dev, enum mthca_table_id id)
{
	return &dev->profile.tables[id];
}

static inline void mthca_count(struct mthca_dev *dev, enum mthca_counter counter)
{
	atomic_long_inc(&dev->card->counters[counter]);
}

/* Drops the event if ib_core does not know the device yet, or no longer does. */
static inline void mthca_dispatch_event(struct mthca_dev *dev, struct ib_event *event)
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

/* For whatever a program, the wire or the chip can cause as often as it likes */
#define mthca_warn_ratelimited(mdev, ...) \
	dev_warn_ratelimited(&(mdev)->pdev->dev, __VA_ARGS__)

#endif
