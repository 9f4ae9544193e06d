// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The one order in which a card comes up, comes up again after a reset and,
 * backwards, goes down.
 *
 * An "up" allocates and installs, and undoes its own work if it fails. A "replay"
 * only installs what is there already, and if it fails the chip is reset. A "down"
 * cannot fail: if the chip will not let go of something, mthca_cmd_or_reset() has
 * it reset.
 */

#include "base/cmd_channel.h"
#include "base/fatal.h"
#include "base/params.h"
#include "base/pci.h"
#include "base/reset.h"
#include "cmd.h"
#include "datapath/sw_flush.h"
#include "device/health.h"
#include "device/ibdev.h"
#include "device/proof.h"
#include "device/stages.h"
#include "event/irq.h"
#include "event/overflow.h"
#include "fw/hca.h"
#include "mem/fast_mr.h"
#include "mem/icm.h"
#include "mem/table_write.h"
#include "mr.h"
#include "qp.h"
#include "verbs/ah.h"
#include "verbs/mcast.h"
#include "verbs/qp_replay.h"
#include "verbs/srq.h"
#include "verbs/trap.h"
#include "verbs/ucontext.h"

#define TAVOR	BIT(0)
#define MEMFREE	BIT(1)
#define BOTH	(TAVOR | MEMFREE)

struct mthca_stage {
	const char *name;
	unsigned int families;
	int (*up)(struct mthca_dev *dev);
	void (*down)(struct mthca_dev *dev);
	int (*replay)(struct mthca_dev *dev);
};

static void mthca_bus_enable(struct mthca_dev *dev)
{
	if (mthca_params.tune_pci)
		mthca_pci_tune(dev->pdev);
	pci_set_master(dev->pdev);
}

static int mthca_bus_up(struct mthca_dev *dev)
{
	/* A boot ROM or a crashed kernel may have left the chip running. */
	int err = mthca_reset(dev->card);

	if (!err)
		mthca_bus_enable(dev);
	return err;
}

static void mthca_bus_down(struct mthca_dev *dev)
{
	pci_clear_master(dev->pdev);
}

/* The watch starts only after the reset, since a halt would reset the chip once more. */
static int mthca_bus_replay(struct mthca_dev *dev)
{
	int err;

	/* This waits for the end of the halt's own reset. */
	flush_delayed_work(&dev->fatal->watch);
	err = dev->fatal->chip_was_reset ? 0 : mthca_reset(dev->card);
	if (err)
		return err;
	mthca_bus_enable(dev);
	mthca_cmd_use_polling(dev);
	mthca_health_restart(dev);
	return 0;
}

/* For a stage that allocates nothing, and so is simply done again */
#define ALWAYS(step)	.up = (step), .replay = (step)

static const struct mthca_stage mthca_stages[] = {
	{ "chip reset", BOTH, mthca_bus_up, mthca_bus_down, mthca_bus_replay },

	/* The chip can fail from the first command on, so all that a halt needs comes first. */
	{ "command channel", BOTH, mthca_cmd_init, mthca_cmd_cleanup },
	{ "EQ table", BOTH, mthca_eq_table_init, mthca_eq_table_cleanup },
	{ "user contexts", BOTH, mthca_ucontexts_init, mthca_ucontexts_cleanup },
	{ "software flush", BOTH, mthca_sw_flush_init, mthca_sw_flush_cleanup },
	{ "health watch", BOTH, mthca_health_start, mthca_fatal_cleanup },

	/* Firmware, and then the HCA */
	{ "firmware start", TAVOR, ALWAYS(mthca_cmd_sys_en), .down = mthca_cmd_sys_dis },
	{ "firmware query", BOTH, ALWAYS(mthca_query_firmware) },
	{ "memory query", TAVOR, ALWAYS(mthca_query_ddr) },
	{ "card memory", MEMFREE, ALWAYS(mthca_card_memory_enable),
	  .down = mthca_card_memory_disable },
	{ "firmware area", MEMFREE, mthca_firmware_area_init, mthca_firmware_area_cleanup,
	  mthca_firmware_area_replay },
	{ "firmware start", MEMFREE, ALWAYS(mthca_cmd_run_fw) },
	{ "limits", BOTH, ALWAYS(mthca_query_limits) },
	{ "table layout", BOTH, mthca_profile_plan },
	{ "context memory", MEMFREE, mthca_icm_init, mthca_icm_cleanup, mthca_icm_replay },
	{ "HCA start", BOTH, ALWAYS(mthca_hca_open), .down = mthca_hca_close },
	{ "adapter query", BOTH, ALWAYS(mthca_query_adapter) },

	/* What objects are made from */
	{ "memory of objects", MEMFREE, .replay = mthca_icm_replay_objects },
	{ "table maps", TAVOR, mthca_table_maps_init, mthca_table_maps_cleanup,
	  mthca_table_maps_enable },
	{ "numbers", BOTH, mthca_resources_init, mthca_resources_cleanup },
	{ "doorbell page", BOTH, mthca_uar_init, mthca_uar_cleanup },
	{ "doorbell records", MEMFREE, mthca_db_recs_init, mthca_db_recs_cleanup,
	  mthca_db_recs_replay },
	{ "address vectors", TAVOR, mthca_av_table_init, mthca_av_table_cleanup,
	  mthca_av_table_replay },
	{ "multicast table", BOTH, mthca_mgm_table_init, mthca_mgm_table_cleanup },
	{ "key syncs", BOTH, mthca_key_syncs_init, mthca_key_syncs_cleanup },
	{ "fast registration", BOTH, mthca_fast_mrs_init, mthca_fast_mrs_cleanup },

	/* Events, after all that one can refer to */
	{ "port table", BOTH, mthca_ports_init, mthca_ports_cleanup },
	{ "EQ repair", BOTH, mthca_overflow_init, mthca_overflow_cleanup },
	{ "command slots", BOTH, mthca_cmd_add_slots },
	{ "interrupts", BOTH, mthca_irq_init, mthca_irq_cleanup, mthca_irq_replay },

	{ "special QPs", BOTH, ALWAYS(mthca_special_qps_init), .down = mthca_special_qps_cleanup },
	{ "proofs", BOTH, mthca_prove_card },
	{ "ports", BOTH, mthca_ports_query, .replay = mthca_ports_requery },

	/* Here consumers make their objects. After a reset, we do that for them. */
	{ "registration", BOTH, mthca_ibdev_register, mthca_ibdev_unregister },
	{ "regions", BOTH, .replay = mthca_mrs_replay },
	{ "fast regions", BOTH, .replay = mthca_fast_mrs_replay },
	{ "CQs", BOTH, .replay = mthca_cqs_replay },
	{ "SRQs", BOTH, .replay = mthca_srqs_replay },
	{ "QPs", BOTH, .replay = mthca_qps_replay },
	{ "multicast groups", BOTH, .replay = mthca_mgm_table_replay },
	{ "port capabilities", BOTH, .replay = mthca_ports_replay_capabilities },

	{ "doorbells of processes", BOTH, .down = mthca_revoke_user_doorbells },
	{ "trap agents", BOTH, mthca_traps_check },
};

static bool mthca_stage_applies(const struct mthca_stage *stage, const struct mthca_dev *dev)
{
	return stage->families & (dev->memfree ? MEMFREE : TAVOR);
}

/* Returns the stage that it has undone. */
static const struct mthca_stage *mthca_undo_stage(struct mthca_dev *dev)
{
	const struct mthca_stage *stage = &mthca_stages[--dev->stages_done];

	if (stage->down && mthca_stage_applies(stage, dev))
		stage->down(dev);
	return stage;
}

/**
 * mthca_stages_unregister() - undo the last stages of a device, down to its
 *	registration
 * @dev: a device that has been through all stages
 *
 * Only this part of a teardown waits for others.
 */
void mthca_stages_unregister(struct mthca_dev *dev)
{
	while (mthca_undo_stage(dev)->up != mthca_ibdev_register)
		;
}

/**
 * mthca_stages_down() - undo all stages that a device has been through
 * @dev: the device
 */
void mthca_stages_down(struct mthca_dev *dev)
{
	while (dev->stages_done)
		mthca_undo_stage(dev);
}

/**
 * mthca_stages_up() - take a new device through all stages
 * @dev: the device
 *
 * Return: 0, or a negative error after everything has been undone.
 */
int mthca_stages_up(struct mthca_dev *dev)
{
	for (; dev->stages_done < ARRAY_SIZE(mthca_stages); dev->stages_done++) {
		const struct mthca_stage *stage = &mthca_stages[dev->stages_done];
		int err;

		if (!stage->up || !mthca_stage_applies(stage, dev))
			continue;
		err = stage->up(dev);
		if (err) {
			mthca_err(dev, "Bring-up failed at stage \"%s\": %pe\n", stage->name,
				  ERR_PTR(err));
			mthca_stages_down(dev);
			return err;
		}
	}
	return 0;
}

static int mthca_replay_stage(struct mthca_dev *dev, const struct mthca_stage *stage)
{
	int err;

	if (!stage->replay || !mthca_stage_applies(stage, dev))
		return 0;
	err = stage->replay(dev);
	if (!err)
		return 0;

	mthca_err(dev, "Bring-up failed at stage \"%s\": %pe\n", stage->name, ERR_PTR(err));
	/* The chip has only a part of the objects, which no verb may get to see. */
	mthca_retire_chip(dev);
	mthca_wait_halted(dev);
	/* Our caller may be the PCI core, which must not get the chip back in its quiet second. */
	flush_delayed_work(&dev->fatal->watch);
	return err;
}

/**
 * mthca_stages_replay() - start a halted chip, and give it all that the kernel's
 *	consumers have
 * @dev: the device
 *
 * Verbs that sleep wait meanwhile. This waits for no consumer and for no I/O.
 *
 * Return: 0; or a negative error with the chip halted again, which is -ESTALE if
 * the card is not as it was.
 */
int mthca_stages_replay(struct mthca_dev *dev)
{
	unsigned int noio;
	int err = 0;

	down_write(&dev->replay_lock);
	noio = memalloc_noio_save();
	for (int i = 0; !err && i < ARRAY_SIZE(mthca_stages); i++)
		err = mthca_replay_stage(dev, &mthca_stages[i]);
	memalloc_noio_restore(noio);
	up_write(&dev->replay_lock);
	return err;
}
