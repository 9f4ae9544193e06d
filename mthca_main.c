// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: The module
 *
 * ib_mthca drives the InfiniHost InfiniBand cards of Mellanox. This file is its PCI
 * driver, and each callback here starts, halts or stops a card.
 *
 * The rest lies in layers, and each file calls only those after it in Kbuild's list:
 * device/, event/, the QPs, CQs and regions, verbs/, datapath/, the EQs, fw/, mem/,
 * the commands, and base/. Documentation/design/README.md says where to start.
 */

#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/module.h>

#include "base/params.h"
#include "base/pci.h"
#include "device/card.h"
#include "device/devlink.h"
#include "verbs/trap.h"

MODULE_DESCRIPTION("Mellanox InfiniHost InfiniBand driver");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(MTHCA_VERSION);

enum {
	MTHCA_TAVOR,
	MTHCA_ARBEL_COMPAT,
	MTHCA_ARBEL,
	MTHCA_SINAI,
};

static const struct mthca_chip mthca_chips[] = {
	[MTHCA_TAVOR] = {
		.type = "MT23108",
		.newest_firmware = MTHCA_FW_VERSION(3, 5, 0),
		.pcix = true,
	},
	[MTHCA_ARBEL_COMPAT] = {
		.type = "MT25208 (MT23108 compat mode)",
		.newest_firmware = MTHCA_FW_VERSION(4, 8, 200),
	},
	[MTHCA_ARBEL] = {
		.type = "MT25208",
		.newest_firmware = MTHCA_FW_VERSION(5, 3, 0),
		.memfree = true,
	},
	[MTHCA_SINAI] = {
		.type = "MT25204",
		.newest_firmware = MTHCA_FW_VERSION(1, 2, 0),
		.memfree = true,
		.sinai = true,
	},
};

#define MTHCA_ID(vendor, device, chip) \
	{ PCI_VDEVICE(vendor, PCI_DEVICE_ID_MELLANOX_##device), (chip) }

static const struct pci_device_id mthca_ids[] = {
	MTHCA_ID(MELLANOX, TAVOR, MTHCA_TAVOR),
	MTHCA_ID(MELLANOX, ARBEL_COMPAT, MTHCA_ARBEL_COMPAT),
	MTHCA_ID(MELLANOX, ARBEL, MTHCA_ARBEL),
	MTHCA_ID(MELLANOX, SINAI, MTHCA_SINAI),
	MTHCA_ID(MELLANOX, SINAI_OLD, MTHCA_SINAI),
	MTHCA_ID(TOPSPIN, TAVOR, MTHCA_TAVOR),
	MTHCA_ID(TOPSPIN, ARBEL_COMPAT, MTHCA_ARBEL_COMPAT),
	MTHCA_ID(TOPSPIN, ARBEL, MTHCA_ARBEL),
	MTHCA_ID(TOPSPIN, SINAI, MTHCA_SINAI),
	MTHCA_ID(TOPSPIN, SINAI_OLD, MTHCA_SINAI),
	{}
};
MODULE_DEVICE_TABLE(pci, mthca_ids);

static int mthca_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct mthca_card *card;
	int err;

	/* IDs that were added through sysfs bring their own driver_data. */
	if (id->driver_data >= ARRAY_SIZE(mthca_chips))
		return -ENODEV;

	pr_info_once("Mellanox InfiniBand HCA driver v" MTHCA_VERSION "\n");
	pr_info("Initializing %s\n", pci_name(pdev));

	card = devm_kzalloc(&pdev->dev, sizeof(*card), GFP_KERNEL);
	if (!card)
		return -ENOMEM;
	card->pdev = pdev;
	card->chip = &mthca_chips[id->driver_data];
	pci_set_drvdata(pdev, card);

	err = mthca_pci_claim(card);
	if (err)
		return err;
	err = mthca_card_init(card);
	if (err)
		return err;
	err = mthca_devlink_init(card);
	if (err)
		return err;
	return mthca_card_start(card);
}

static void mthca_remove(struct pci_dev *pdev)
{
	mthca_card_stop(pci_get_drvdata(pdev));
}

static void mthca_pci_halt(struct pci_dev *pdev)
{
	mthca_card_halt(pci_get_drvdata(pdev), NULL);
}

static void mthca_pci_resume(struct pci_dev *pdev)
{
	/* The PCI core can restore a saved state only once, so we save it again. */
	pci_save_state(pdev);
	mthca_card_resume(pci_get_drvdata(pdev));
}

static void mthca_reset_done(struct pci_dev *pdev)
{
	mthca_card_forget_reset(pci_get_drvdata(pdev));
	mthca_pci_resume(pdev);
}

static int mthca_pm_suspend(struct device *device)
{
	mthca_pci_halt(to_pci_dev(device));
	return 0;
}

static int mthca_pm_resume(struct device *device)
{
	mthca_reset_done(to_pci_dev(device));
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(mthca_pm, mthca_pm_suspend, mthca_pm_resume);

/* Even an error that is not fatal has lost a transaction, which may have been a doorbell. */
static pci_ers_result_t mthca_error_detected(struct pci_dev *pdev,
					     pci_channel_state_t state)
{
	struct mthca_card *card = pci_get_drvdata(pdev);
	bool was_reset = mthca_card_halt(card, "The bus reports an error");

	if (state == pci_channel_io_perm_failure) {
		mthca_card_give_up(card);
		return PCI_ERS_RESULT_DISCONNECT;
	}
	if (state == pci_channel_io_normal && was_reset)
		return PCI_ERS_RESULT_CAN_RECOVER;
	return PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t mthca_slot_reset(struct pci_dev *pdev)
{
	pci_restore_state(pdev);
	mthca_card_forget_reset(pci_get_drvdata(pdev));
	return PCI_ERS_RESULT_RECOVERED;
}

static const struct pci_error_handlers mthca_error_handlers = {
	.error_detected = mthca_error_detected,
	.slot_reset = mthca_slot_reset,
	.resume = mthca_pci_resume,
	.reset_prepare = mthca_pci_halt,
	.reset_done = mthca_reset_done,
};

static struct pci_driver mthca_driver = {
	.name = MTHCA_NAME,
	.id_table = mthca_ids,
	.probe = mthca_probe,
	.remove = mthca_remove,
	.shutdown = mthca_pci_halt,
	.driver.pm = pm_sleep_ptr(&mthca_pm),
	.err_handler = &mthca_error_handlers,
};

static int __init mthca_module_init(void)
{
	int err;

	mthca_params_correct(&mthca_params.sizes);
	err = ib_register_client(&mthca_trap_client);
	if (err)
		return err;
	err = pci_register_driver(&mthca_driver);
	if (err)
		ib_unregister_client(&mthca_trap_client);
	return err;
}
module_init(mthca_module_init);

static void __exit mthca_module_exit(void)
{
	pci_unregister_driver(&mthca_driver);
	ib_unregister_client(&mthca_trap_client);
}
module_exit(mthca_module_exit);
