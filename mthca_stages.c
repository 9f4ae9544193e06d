// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The one order in which a card comes up and, backwards, goes down: at probe
 * and removal, at shutdown and suspend, and around every kind of reset.
 *
 * An "up" that fails undoes its own work. A "down" cannot fail: if the chip
 * will not let go of something, mthca_cmd_release() has it reset.
 */

#include "ah.h"
#include "fast_reg.h"
#include "proof.h"
#include "user.h"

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
	{ "health watch", BOTH, mthca_health_up, mthca_health_down },
	{ "command channel", BOTH, mthca_cmd_up, mthca_cmd_down },
	{ "firmware start", TAVOR, mthca_tavor_start, mthca_tavor_stop },
	{ "firmware query", BOTH, mthca_query_firmware },
	{ "memory query", TAVOR, mthca_query_ddr },
	{ "card memory", MEMFREE, mthca_card_memory_up, mthca_card_memory_down },
	{ "firmware start", MEMFREE, mthca_memfree_start, mthca_memfree_stop },
	{ "limits", BOTH, mthca_query_limits },
	{ "table layout", BOTH, mthca_layout_plan },
	{ "context memory", MEMFREE, mthca_icm_up, mthca_icm_down },
	{ "HCA start", BOTH, mthca_hca_open, mthca_hca_close },
	{ "adapter query", BOTH, mthca_query_adapter },
	{ "table windows", TAVOR, mthca_windows_up, mthca_windows_down },
	{ "numbers", BOTH, mthca_numbers_up, mthca_numbers_down },
	{ "doorbell page", BOTH, mthca_uar_up, mthca_uar_down },
	{ "doorbell records", MEMFREE, mthca_records_up, mthca_records_down },
	{ "address vectors", TAVOR, mthca_avs_up, mthca_avs_down },
	{ "fast registration", BOTH, mthca_fast_reg_up, mthca_fast_reg_down },
	{ "command slots", BOTH, mthca_cmd_widen },
	{ "interrupts", BOTH, mthca_irq_up, mthca_irq_down },
	{ "special QPs", BOTH, mthca_special_qps_up, mthca_special_qps_down },
	{ "proofs", BOTH, mthca_prove_card },
	{ "ports", BOTH, mthca_ports_up },
	{ "registration", BOTH, mthca_verbs_up, mthca_verbs_down },
	{ "doorbells of processes", BOTH, NULL, mthca_user_revoke_doorbells },
	{ "trap agents", BOTH, mthca_traps_check },
};

static bool mthca_stage_applies(const struct mthca_stage *stage,
				const struct mthca_dev *dev)
{
	return stage->families & (dev->memfree ? MEMFREE : TAVOR);
}

void mthca_stages_down(struct mthca_dev *dev)
{
	while (dev->stages_done) {
		const struct mthca_stage *stage =
			&mthca_stages[--dev->stages_done];

		if (stage->down && mthca_stage_applies(stage, dev))
			stage->down(dev);
	}
}

int mthca_stages_up(struct mthca_dev *dev)
{
	for (; dev->stages_done < ARRAY_SIZE(mthca_stages); dev->stages_done++) {
		const struct mthca_stage *stage = &mthca_stages[dev->stages_done];
		int err;

		if (!stage->up || !mthca_stage_applies(stage, dev))
			continue;
		err = stage->up(dev);
		if (err) {
			mthca_err(dev, "Bring-up failed at stage \"%s\": %pe\n",
				  stage->name, ERR_PTR(err));
			mthca_stages_down(dev);
			return err;
		}
	}
	return 0;
}
