// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Starting and stopping firmware, and the HCA on top of it. */

#include "dev.h"
#include "hw/setup.h"

int mthca_tavor_start(struct mthca_dev *dev)
{
	struct mthca_cmd cmd = { .opcode = MTHCA_CMD_SYS_EN };
	int err = mthca_cmd_run(dev, &cmd);

	if (cmd.status == MTHCA_STATUS_DDR)
		mthca_err(dev, "The card's memory in socket %u fails with syndrome %u; reseat or replace it\n",
			  (u32)FIELD_GET(MTHCA_DIMM_SOCKET, cmd.result),
			  (u32)FIELD_GET(MTHCA_DIMM_SYNDROME, cmd.result));
	return err;
}

void mthca_tavor_stop(struct mthca_dev *dev)
{
	mthca_run(dev, SYS_DIS);
}

int mthca_card_memory_up(struct mthca_dev *dev)
{
	struct mthca_cmd cmd = {
		.opcode = MTHCA_CMD_ENABLE_LAM,
		.out_size = sizeof(struct mthca_hw_ddr),
	};
	int err = mthca_cmd_run(dev, &cmd);

	dev->has_card_memory = !err;
	return cmd.status == MTHCA_STATUS_NO_CARD_MEMORY ? 0 : err;
}

/* SYS_DIS is what cards have been sent here. None is known to have seen DISABLE_LAM. */
void mthca_card_memory_down(struct mthca_dev *dev)
{
	if (dev->has_card_memory)
		mthca_run(dev, SYS_DIS, .may_be_refused = true);
}

void mthca_memfree_stop(struct mthca_dev *dev)
{
	mthca_icm_recall(dev, &dev->icm.firmware, MTHCA_CMD_UNMAP_FA);
}

int mthca_memfree_start(struct mthca_dev *dev)
{
	int err = mthca_icm_lend(dev, &dev->icm.firmware, dev->fw.pages,
				 MTHCA_CMD_MAP_FA, MTHCA_CMD_UNMAP_FA);

	if (err)
		return err;
	err = mthca_run(dev, RUN_FW);
	if (err)
		mthca_memfree_stop(dev);
	return err;
}

static u32 mthca_log_count(const struct mthca_area *area)
{
	return area->count ? ilog2(area->count) : 0;
}

static __be64 mthca_base_and_count(const struct mthca_area *area)
{
	return cpu_to_be64(area->base | mthca_log_count(area));
}

static void mthca_encode_tables(struct mthca_dev *dev,
				struct mthca_hw_init_hca *hw)
{
	const struct mthca_area *areas = dev->layout.areas;
	const struct mthca_area *groups = &areas[MTHCA_AREA_GROUP];

	hw->qp = mthca_base_and_count(&areas[MTHCA_AREA_QP]);
	hw->ee = mthca_base_and_count(&areas[MTHCA_AREA_EE]);
	hw->srq = mthca_base_and_count(&areas[MTHCA_AREA_SRQ]);
	hw->cq = mthca_base_and_count(&areas[MTHCA_AREA_CQ]);
	hw->eq = mthca_base_and_count(&areas[MTHCA_AREA_EQ]);

	hw->qp_extension = cpu_to_be64(areas[MTHCA_AREA_QP_EXTENSION].base);
	hw->ee_extension = cpu_to_be64(areas[MTHCA_AREA_EE_EXTENSION].base);
	hw->mpt = cpu_to_be64(areas[MTHCA_AREA_MPT].base);
	hw->mtt = cpu_to_be64(areas[MTHCA_AREA_MTT].base);
	hw->uar_scratch = cpu_to_be64(areas[MTHCA_AREA_UAR_SCRATCH].base);
	hw->uar_context = cpu_to_be64(areas[MTHCA_AREA_UAR_CONTEXT].base);
	hw->rdb = cpu_to_be64(areas[MTHCA_AREA_RDB].base);

	hw->mcast = cpu_to_be64(groups->base);
	hw->mcast_log_entry = cpu_to_be32(ilog2(groups->entry_size));
	hw->mcast_buckets = cpu_to_be32(groups->count / 2);
	hw->mcast_log_count = cpu_to_be32(mthca_log_count(groups));
}

static void mthca_encode_init_hca(struct mthca_dev *dev,
				  struct mthca_hw_init_hca *hw)
{
	const struct mthca_area *mpts = mthca_area(dev, MTHCA_AREA_MPT);
	u32 translation = FIELD_PREP(MTHCA_HCA_LOG_MPTS, mthca_log_count(mpts));
	u32 uar = FIELD_PREP(MTHCA_HCA_UAR_PAGE_ORDER,
			     PAGE_SHIFT - MTHCA_PAGE_SHIFT);
	u32 flags = MTHCA_HCA_CHECK_AV_PORT;

	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		flags |= MTHCA_HCA_BIG_ENDIAN_HOST;
	if (dev->limits.flags & MTHCA_CAN_CHECKSUM)
		flags |= MTHCA_HCA_CHECKSUM;

	if (dev->memfree)
		uar |= FIELD_PREP(MTHCA_HCA_LOG_UARS,
				  ilog2(dev->limits.uar.max)) |
		       FIELD_PREP(MTHCA_HCA_UAR_CONTEXT_ORDER,
				  ilog2(MTHCA_RECORD_PAGES));
	else
		translation |= FIELD_PREP(MTHCA_HCA_MTT_SEGMENT_ORDER,
					  dev->layout.segment_shift -
					  MTHCA_TAVOR_MIN_SEGMENT_SHIFT);

	memset(hw, 0, sizeof(*hw));
	hw->flags = cpu_to_be32(flags);
	hw->translation = cpu_to_be32(translation);
	hw->uar = cpu_to_be32(uar);
	if (dev->layout.fast_keys)
		hw->tuning = cpu_to_be32(MTHCA_HCA_FAST_KEYS);
	mthca_encode_tables(dev, hw);
}

int mthca_hca_open(struct mthca_dev *dev)
{
	struct mthca_hw_init_hca hw;
	int err;

	mthca_encode_init_hca(dev, &hw);
	err = mthca_run(dev, INIT_HCA, MTHCA_IN(&hw));
	/* Pairs with mthca_health_check(), which reads what QUERY_FW reported. */
	smp_store_release(&dev->hca_running, !err);
	return err;
}

void mthca_hca_close(struct mthca_dev *dev)
{
	WRITE_ONCE(dev->hca_running, false);
	mthca_release(dev, CLOSE_HCA);
}
