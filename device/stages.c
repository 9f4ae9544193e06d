// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The one order in which a card comes up and, backwards, goes down: at probe and
 * removal, at shutdown and suspend, and around every kind of reset.
 *
 * An "up" that fails undoes its own work. A "down" cannot fail: if the chip will
 * not let go of something, mthca_cmd_or_reset() has it reset.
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
#include "qp.h"
#include "verbs/ah.h"
#include "verbs/mcast.h"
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
};

static int mthca_bus_up(struct mthca_dev *dev)
{
	/* A boot ROM or a crashed kernel may have left the chip running. */
	int err = mthca_reset(dev->card);

	if (err)
		return err;
	if (mthca_params.tune_pci)
		mthca_pci_tune(dev->pdev);
	pci_set_master(dev->pdev);
	return 0;
}

static void mthca_bus_down(struct mthca_dev *dev)
{
	pci_clear_master(dev->pdev);
}

static const struct mthca_stage mthca_stages[] = {
	{ "chip reset", BOTH, mthca_bus_up, mthca_bus_down },

	/* The chip can fail from the first command on, so all that a halt needs comes first. */
	{ "command channel", BOTH, mthca_cmd_init, mthca_cmd_cleanup },
	{ "EQ table", BOTH, mthca_eq_table_init, mthca_eq_table_cleanup },
	{ "user contexts", BOTH, mthca_ucontexts_init, mthca_ucontexts_cleanup },
	{ "software flush", BOTH, mthca_sw_flush_init, mthca_sw_flush_cleanup },
	{ "health watch", BOTH, mthca_health_start, mthca_fatal_cleanup },

	/* Firmware, and then the HCA */
	{ "firmware start", TAVOR, mthca_cmd_sys_en, mthca_cmd_sys_dis },
	{ "firmware query", BOTH, mthca_query_firmware },
	{ "memory query", TAVOR, mthca_query_ddr },
	{ "card memory", MEMFREE, mthca_card_memory_enable, mthca_card_memory_disable },
	{ "firmware area", MEMFREE, mthca_firmware_area_init, mthca_firmware_area_cleanup },
	{ "firmware start", MEMFREE, mthca_cmd_run_fw },
	{ "limits", BOTH, mthca_query_limits },
	{ "table layout", BOTH, mthca_profile_plan },
	{ "context memory", MEMFREE, mthca_icm_init, mthca_icm_cleanup },
	{ "HCA start", BOTH, mthca_hca_open, mthca_hca_close },
	{ "adapter query", BOTH, mthca_query_adapter },

	/* What objects are made from */
	{ "table maps", TAVOR, mthca_table_maps_init, mthca_table_maps_cleanup },
	{ "numbers", BOTH, mthca_resources_init, mthca_resources_cleanup },
	{ "doorbell page", BOTH, mthca_uar_init, mthca_uar_cleanup },
	{ "doorbell records", MEMFREE, mthca_db_recs_init, mthca_db_recs_cleanup },
	{ "address vectors", TAVOR, mthca_av_table_init, mthca_av_table_cleanup },
	{ "multicast groups", BOTH, mthca_mgm_table_init, mthca_mgm_table_cleanup },
	{ "fast registration", BOTH, mthca_fast_mrs_init, mthca_fast_mrs_cleanup },

	/* Events, after all that one can refer to */
	{ "port table", BOTH, mthca_ports_init, mthca_ports_cleanup },
	{ "EQ repair", BOTH, mthca_overflow_init, mthca_overflow_cleanup },
	{ "command slots", BOTH, mthca_cmd_add_slots },
	{ "interrupts", BOTH, mthca_irq_init, mthca_irq_cleanup },

	{ "special QPs", BOTH, mthca_special_qps_init, mthca_special_qps_cleanup },
	{ "proofs", BOTH, mthca_prove_card },
	{ "ports", BOTH, mthca_ports_query },
	{ "registration", BOTH, mthca_ibdev_register, mthca_ibdev_unregister },
	{ "doorbells of processes", BOTH, NULL, mthca_revoke_user_doorbells },
	{ "trap agents", BOTH, mthca_traps_check },
};

static bool mthca_stage_applies(const struct mthca_stage *stage, const struct mthca_dev *dev)
{
	return stage->families & (dev->memfree ? MEMFREE : TAVOR);
}

/**
 * mthca_stages_down() - undo all stages that a device has been through
 * @dev: the device
 */
void mthca_stages_down(struct mthca_dev *dev)
{
	while (dev->stages_done) {
		const struct mthca_stage *stage = &mthca_stages[--dev->stages_done];

		if (stage->down && mthca_stage_applies(stage, dev))
			stage->down(dev);
	}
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
