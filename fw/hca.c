// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: fw/ - learning what the card is, and starting it
 *
 * After a reset the chip runs only enough firmware to take commands. query.c
 * asks that firmware what it needs and what the card can do, and checks each
 * answer. From those limits and the module's parameters, profile.c works out the
 * size and the place of each table. This file hands that plan to the chip with
 * INIT_HCA, after which the card is a working host channel adapter (HCA).
 *
 * device/stages.c has the order of these steps.
 */

#include "cmd.h"
#include "fw/hca.h"
#include "hw/memory.h"
#include "hw/query.h"
#include "hw/regs.h"
#include "hw/setup.h"

/**
 * mthca_card_memory_enable() - switch on the memory of a mem-free card, if it
 *	has any
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_card_memory_enable(struct mthca_dev *dev)
{
	int err = mthca_cmd_enable_lam(dev);

	dev->fw.has_card_memory = !err;
	return err == -EAGAIN ? 0 : err;
}

/**
 * mthca_card_memory_disable() - undo mthca_card_memory_enable()
 * @dev: the device
 *
 * The stock driver sends SYS_DIS here. No card is known to have seen
 * DISABLE_LAM.
 */
void mthca_card_memory_disable(struct mthca_dev *dev)
{
	if (dev->fw.has_card_memory)
		mthca_cmd_sys_dis(dev);
}

static u32 mthca_log_count(const struct mthca_table *table)
{
	return table->count ? ilog2(table->count) : 0;
}

static __be64 mthca_base_and_count(const struct mthca_table *table)
{
	return cpu_to_be64(table->base | mthca_log_count(table));
}

static void mthca_encode_tables(struct mthca_dev *dev, struct mthca_hw_init_hca *hw)
{
	const struct mthca_table *tables = dev->profile.tables;
	const struct mthca_table *mgms = &tables[MTHCA_TABLE_MGM];

	hw->qp = mthca_base_and_count(&tables[MTHCA_TABLE_QP]);
	hw->ee = mthca_base_and_count(&tables[MTHCA_TABLE_EE]);
	hw->srq = mthca_base_and_count(&tables[MTHCA_TABLE_SRQ]);
	hw->cq = mthca_base_and_count(&tables[MTHCA_TABLE_CQ]);
	hw->eq = mthca_base_and_count(&tables[MTHCA_TABLE_EQ]);
	hw->qp_extension = cpu_to_be64(tables[MTHCA_TABLE_QP_EXTENSION].base);
	hw->ee_extension = cpu_to_be64(tables[MTHCA_TABLE_EE_EXTENSION].base);
	hw->mpt = cpu_to_be64(tables[MTHCA_TABLE_MPT].base);
	hw->mtt = cpu_to_be64(tables[MTHCA_TABLE_MTT].base);
	hw->uar_scratch = cpu_to_be64(tables[MTHCA_TABLE_UAR_SCRATCH].base);
	hw->uar_context = cpu_to_be64(tables[MTHCA_TABLE_UAR_CONTEXT].base);
	hw->rdb = cpu_to_be64(tables[MTHCA_TABLE_RDB].base);

	hw->mgm = cpu_to_be64(mgms->base);
	hw->mgm_log_entry = cpu_to_be32(ilog2(mgms->entry_size));
	hw->mgm_buckets = cpu_to_be32(mgms->count / 2);
	hw->mgm_log_count = cpu_to_be32(mthca_log_count(mgms));
}

static void mthca_encode_options(struct mthca_dev *dev, struct mthca_hw_init_hca *hw)
{
	const struct mthca_table *mpts = mthca_table(dev, MTHCA_TABLE_MPT);
	u32 translation = FIELD_PREP(MTHCA_HCA_LOG_MPTS, mthca_log_count(mpts));
	u32 uar = FIELD_PREP(MTHCA_HCA_UAR_PAGE_ORDER, PAGE_SHIFT - MTHCA_PAGE_SHIFT);
	u32 flags = MTHCA_HCA_CHECK_AV_PORT;

	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		flags |= MTHCA_HCA_BIG_ENDIAN_HOST;
	if (dev->limits.flags & MTHCA_CAN_CHECKSUM)
		flags |= MTHCA_HCA_CHECKSUM;

	if (dev->memfree) {
		uar |= FIELD_PREP(MTHCA_HCA_LOG_UARS, ilog2(dev->limits.uar.max));
		uar |= FIELD_PREP(MTHCA_HCA_UAR_CONTEXT_ORDER,
				  ilog2(MTHCA_UAR_CONTEXT_SIZE / MTHCA_PAGE_SIZE));
	} else {
		u32 order = dev->profile.segment_shift - MTHCA_TAVOR_MIN_SEGMENT_SHIFT;

		translation |= FIELD_PREP(MTHCA_HCA_MTT_SEGMENT_ORDER, order);
	}

	hw->flags = cpu_to_be32(flags);
	hw->translation = cpu_to_be32(translation);
	hw->uar = cpu_to_be32(uar);
	if (dev->profile.sinai_keys)
		hw->tuning = cpu_to_be32(MTHCA_HCA_SINAI_KEYS);
}

/**
 * mthca_hca_open() - tell the chip where its tables lie, and start it
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_hca_open(struct mthca_dev *dev)
{
	struct mthca_hw_init_hca hw = {};
	int err;

	mthca_encode_options(dev, &hw);
	mthca_encode_tables(dev, &hw);
	err = mthca_cmd_init_hca(dev, &hw);
	/* Pairs with mthca_health_check(), which goes on to read what QUERY_FW reported. */
	smp_store_release(&dev->hca_running, !err);
	return err;
}

/**
 * mthca_hca_close() - stop the chip, after which it no longer uses its tables
 * @dev: the device
 */
void mthca_hca_close(struct mthca_dev *dev)
{
	WRITE_ONCE(dev->hca_running, false);
	mthca_cmd_close_hca(dev);
}
