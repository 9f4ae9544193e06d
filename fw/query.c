// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Asking firmware about the card. No answer is used before it is checked. */

#include "base/fatal.h"
#include "cmd.h"
#include "hw/eq.h"
#include "hw/memory.h"
#include "hw/query.h"
#include "hw/regs.h"
#include "hw/wqe.h"

#define MTHCA_MAX_LOG_WQES	16
#define MTHCA_MAX_LOG_CQES	17
#define MTHCA_MAX_LOG_OBJECTS	24
#define MTHCA_MAX_LOG_TABLE	30
#define MTHCA_MAX_LOG_READS	7
#define MTHCA_MAX_LOG_UAR_MIB	10
#define MTHCA_MAX_FIRMWARE_ENTRY	1024

/* Two to the power of a field, but no more than the chip's contexts can express */
#define mthca_power(word, field, max_log) \
	(1U << min_t(u32, be32_get_bits(word, field), max_log))

static int mthca_bad_reply(struct mthca_dev *dev, const char *what)
{
	mthca_err(dev, "Firmware reports %s; its flash image may be damaged\n",
		  what);
	return -EPROTO;
}

/*
 * Finds a register's offset in BAR 0, or returns false if it lies outside. Firmware
 * gives bus addresses, which need not be the CPU's (rule PCI-7).
 */
static bool mthca_reg_offset(__be64 address, u32 size, u32 *offset)
{
	*offset = be64_to_cpu(address) & (MTHCA_REGS_SIZE - 1);
	return IS_ALIGNED(*offset, sizeof(u32)) &&
	       size <= MTHCA_REGS_SIZE - *offset;
}

/* Notes an answer the first time. After a reset, all that we have built relies on it. */
static int mthca_learn(struct mthca_dev *dev, void *known, const void *answer, size_t size)
{
	if (mthca_restarted(dev))
		return memcmp(known, answer, size) ? -ESTALE : 0;
	memcpy(known, answer, size);
	return 0;
}

static bool mthca_decode_doorbells(struct mthca_dev *dev, struct mthca_firmware *fw,
				   const struct mthca_hw_firmware *hw)
{
	u64 bar_mask = pci_resource_len(dev->pdev, MTHCA_BAR_UAR) - 1;
	u32 base = be64_to_cpu(hw->doorbell_base) & bar_mask;

	fw->doorbell_page = base & PAGE_MASK;
	for (int i = 0; i < MTHCA_HCR_DOORBELL_WORDS; i++) {
		u32 offset = offset_in_page(base) +
			     be16_to_cpu(hw->doorbell_offsets[i]);

		if (offset >= PAGE_SIZE || !IS_ALIGNED(offset, sizeof(u32)))
			return false;
		fw->doorbells[i] = offset;
	}
	return be32_to_cpu(hw->flags) & MTHCA_FW_COMMAND_DOORBELLS;
}

static int mthca_decode_firmware(struct mthca_dev *dev, struct mthca_firmware *fw,
				 const struct mthca_hw_firmware *hw)
{
	u32 words = min_t(u32, be32_to_cpu(hw->error_words), MTHCA_ERROR_WORDS);

	fw->version = MTHCA_FW_VERSION(be16_to_cpu(hw->major),
				       be16_to_cpu(hw->minor),
				       be16_to_cpu(hw->subminor));
	fw->max_commands = BIT(min_t(u8, hw->log_commands,
				     ilog2(MTHCA_MAX_COMMANDS)));
	fw->has_doorbells = mthca_decode_doorbells(dev, fw, hw);

	if (!mthca_reg_offset(hw->error_buffer, words * sizeof(u32), &fw->error_buffer))
		return mthca_bad_reply(dev, "an error buffer outside BAR 0");
	fw->error_words = words;

	if (!dev->memfree) {
		fw->ddr_end = be64_to_cpu(hw->tavor_start);
		fw->pin_clear = MTHCA_REG_TAVOR_PIN_CLEAR;
		return 0;
	}

	fw->pages = be16_to_cpu(hw->pages);
	if (!mthca_reg_offset(hw->pin_clear, sizeof(u64), &fw->pin_clear) ||
	    !mthca_reg_offset(hw->eq_arm, sizeof(u64), &fw->eq_arm) ||
	    !mthca_reg_offset(hw->eq_cons_indexes, MTHCA_MAX_EQS * MTHCA_EQ_CONS_INDEX_STRIDE,
			      &fw->eq_cons_indexes))
		return mthca_bad_reply(dev, "interrupt registers outside BAR 0");
	return 0;
}

/**
 * mthca_version_text() - write a firmware version as sysfs shows it
 * @version: the version
 * @text: gets the text
 */
void mthca_version_text(u64 version, char text[IB_FW_VERSION_NAME_MAX])
{
	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u.%u", (u16)(version >> 32),
		 (u16)(version >> 16), (u16)version);
}

/**
 * mthca_query_firmware() - learn firmware's version, its needs, and where its
 *	registers are
 * @dev: the device
 *
 * Return: 0, -ESTALE if the answer has changed, or another negative error.
 */
int mthca_query_firmware(struct mthca_dev *dev)
{
	char found[IB_FW_VERSION_NAME_MAX], newest[IB_FW_VERSION_NAME_MAX];
	struct mthca_hw_firmware hw;
	struct mthca_firmware fw;
	int err;

	err = mthca_cmd_query_fw(dev, &hw);
	if (err)
		return err;
	memcpy(&fw, &dev->fw, sizeof(fw));
	err = mthca_decode_firmware(dev, &fw, &hw) ?: mthca_learn(dev, &dev->fw, &fw, sizeof(fw));
	if (err || mthca_restarted(dev) || fw.version >= dev->card->chip->newest_firmware)
		return err;

	mthca_version_text(dev->fw.version, found);
	mthca_version_text(dev->card->chip->newest_firmware, newest);
	mthca_warn(dev, "Firmware %s is old; if the card misbehaves, update to %s\n",
		   found, newest);
	return 0;
}

/**
 * mthca_query_ddr() - learn which memory of a card in Tavor mode is free for
 *	tables
 * @dev: the device
 *
 * Return: 0, -ESTALE if the answer has changed, or another negative error.
 */
int mthca_query_ddr(struct mthca_dev *dev)
{
	struct mthca_hw_ddr hw;
	int err = mthca_cmd_query_ddr(dev, &hw);
	u64 start;

	if (err)
		return err;
	start = be64_to_cpu(hw.first);
	if (dev->fw.ddr_end <= start || dev->fw.ddr_end > be64_to_cpu(hw.last))
		return mthca_bad_reply(dev, "that it lies outside the card's memory");
	return mthca_learn(dev, &dev->fw.ddr_start, &start, sizeof(start));
}

static void mthca_decode_tables(struct mthca_limits *limits,
				const struct mthca_hw_limits *hw, bool memfree)
{
#define COUNT(word, field) \
	mthca_power(hw->word, MTHCA_LIM_##field, MTHCA_MAX_LOG_OBJECTS)
	limits->qp = (struct mthca_table_limits){ COUNT(qp, QP_LOG_MAX),
		COUNT(qp, QP_LOG_RESERVED), be16_to_cpu(hw->qp_entry) };
	limits->cq = (struct mthca_table_limits){ COUNT(cq, CQ_LOG_MAX),
		COUNT(cq, CQ_LOG_RESERVED), be16_to_cpu(hw->cq_entry) };
	limits->srq = (struct mthca_table_limits){ COUNT(srq, SRQ_LOG_MAX),
		COUNT(srq, SRQ_LOG_RESERVED), be16_to_cpu(hw->srq_entry) };
	limits->eq = (struct mthca_table_limits){ COUNT(eq_mpt, EQ_LOG_MAX),
		COUNT(eq_mpt, EQ_LOG_RESERVED), be16_to_cpu(hw->eq_entry) };
	limits->mpt = (struct mthca_table_limits){ COUNT(eq_mpt, MPT_LOG_MAX),
		COUNT(mtt, MTT_LOG_RESERVED_MPT),
		memfree ? be16_to_cpu(hw->mpt_entry) :
			  sizeof(struct mthca_hw_mpt) };
	limits->mtt.reserved = COUNT(mtt, MTT_LOG_RESERVED);
	limits->max_avs = COUNT(av, AV_LOG_MAX);
	limits->max_mgms = COUNT(mcast, MCAST_LOG_MAX);
#undef COUNT
	limits->mtt.max = mthca_power(hw->mtt, MTHCA_LIM_MTT_LOG_MAX,
				      MTHCA_MAX_LOG_TABLE);
	limits->max_rdbs = mthca_power(hw->rdb, MTHCA_LIM_RDB_LOG_MAX,
				       MTHCA_MAX_LOG_TABLE);

	limits->uar.max = mthca_power(hw->uar, MTHCA_LIM_UAR_LOG_MIB,
				      MTHCA_MAX_LOG_UAR_MIB) *
			  (SZ_1M >> PAGE_SHIFT);
	limits->uar.reserved = be32_get_bits(hw->uar, MTHCA_LIM_UAR_RESERVED);
	limits->uar.entry_size = be16_to_cpu(hw->uar_scratch_entry);
	limits->page_sizes = -mthca_power(hw->uar, MTHCA_LIM_UAR_LOG_MIN_PAGE,
					  MTHCA_MTT_MAX_PAGE_SHIFT);

	limits->qp_extension_size = be16_to_cpu(hw->qp_extension_entry);
	limits->reserved_pds = be32_get_bits(hw->pd, MTHCA_LIM_PD_RESERVED);
	limits->max_icm = be64_to_cpu(hw->max_icm);
}

static void mthca_decode_queues(struct mthca_limits *limits,
				const struct mthca_hw_limits *hw, bool memfree)
{
	__be32 recv = memfree ? hw->recv_wqe : hw->send_wqe;
	u32 size = min(be32_get_bits(hw->send_wqe, MTHCA_LIM_WQE_BYTES),
		       be32_get_bits(recv, MTHCA_LIM_WQE_BYTES));
	u32 sges = min(be32_get_bits(hw->send_wqe, MTHCA_LIM_WQE_SGES),
		       be32_get_bits(recv, MTHCA_LIM_WQE_SGES));
	u32 overhead = sizeof(struct mthca_hw_wqe) +
		       sizeof(struct mthca_hw_ud_seg);

	size = clamp_t(u32, size, overhead, MTHCA_MAX_WQE);
	limits->max_wqe_size = round_down(size, MTHCA_DS_SIZE);
	limits->max_sge = min_t(u32, sges, (size - overhead) / MTHCA_DS_SIZE);
	limits->max_srq_sge = limits->max_sge;
	if (!memfree)
		limits->max_srq_sge =
			min_t(u32, limits->max_sge,
			      rounddown_pow_of_two(size) / MTHCA_DS_SIZE - 1);

	/* A mem-free context has four bits for the logarithm. */
	limits->max_wqes = mthca_power(hw->qp, MTHCA_LIM_QP_LOG_DEPTH,
				       MTHCA_MAX_LOG_WQES - memfree) - !memfree;
	limits->max_srq_wqes = mthca_power(hw->qp, MTHCA_LIM_QP_LOG_SRQ_DEPTH,
					   MTHCA_MAX_LOG_WQES - memfree) - 1;
	limits->max_cqes = mthca_power(hw->cq, MTHCA_LIM_CQ_LOG_DEPTH,
				       MTHCA_MAX_LOG_CQES) - 1;
	limits->max_requester_reads =
		mthca_power(hw->reads, MTHCA_LIM_READS_LOG_REQUESTER,
			    MTHCA_MAX_LOG_READS);
	limits->max_responder_reads =
		mthca_power(hw->reads, MTHCA_LIM_READS_LOG_RESPONDER,
			    MTHCA_MAX_LOG_READS);
}

static void mthca_decode_ports(struct mthca_limits *limits,
			       const struct mthca_hw_limits *hw, bool sinai)
{
	limits->ports = be32_get_bits(hw->port, MTHCA_LIM_PORT_COUNT);
	limits->mtu = be32_get_bits(hw->port, MTHCA_LIM_PORT_MTU);
	limits->widths = be32_get_bits(hw->port, MTHCA_LIM_PORT_WIDTHS);
	limits->vls = be32_get_bits(hw->port, MTHCA_LIM_PORT_VLS);
	limits->ack_delay = be32_get_bits(hw->port, MTHCA_LIM_PORT_ACK_DELAY);
	limits->gids = mthca_power(hw->gid, MTHCA_LIM_GID_LOG_MAX,
				   ilog2(MTHCA_MAX_GIDS));
	limits->pkeys = mthca_power(hw->rate_pkey, MTHCA_LIM_PKEY_LOG_MAX,
				    ilog2(MTHCA_MAX_PKEYS));

	/* Old firmware does not say which rates it knows. */
	limits->rates = be32_get_bits(hw->rate_pkey, MTHCA_LIM_RATES) ?:
			sinai ? GENMASK(3, 0) : GENMASK(1, 0);
}

static bool mthca_entry_usable(u32 size)
{
	return is_power_of_2(size) && size <= MTHCA_MAX_FIRMWARE_ENTRY;
}

static bool mthca_table_usable(const struct mthca_table_limits *table, u32 needed)
{
	return mthca_entry_usable(table->entry_size) &&
	       table->reserved + needed <= table->max;
}

static int mthca_check_limits(struct mthca_dev *dev, const struct mthca_limits *limits)
{
	u64 bar_size = pci_resource_len(dev->pdev, MTHCA_BAR_UAR);
	u64 uar_area = (u64)limits->uar.max << PAGE_SHIFT;

	if (!mthca_table_usable(&limits->qp, 2 * MTHCA_SPECIAL_QPS) ||
	    !mthca_table_usable(&limits->cq, 1) ||
	    !mthca_table_usable(&limits->eq, MTHCA_BASIC_EQS) ||
	    !mthca_entry_usable(limits->mpt.entry_size) ||
	    !mthca_table_usable(&limits->uar, 2) ||
	    !mthca_entry_usable(limits->qp_extension_size) ||
	    limits->eq.reserved + MTHCA_BASIC_EQS > MTHCA_MAX_EQS ||
	    limits->mpt.entry_size < sizeof(struct mthca_hw_mpt) ||
	    (limits->flags & MTHCA_CAN_SRQ &&
	     !mthca_table_usable(&limits->srq, 1)))
		return mthca_bad_reply(dev, "an unusable context table");
	if (!limits->ports || limits->ports > MTHCA_MAX_PORTS)
		return mthca_bad_reply(dev, "an impossible number of ports");
	if (!limits->max_sge)
		return mthca_bad_reply(dev, "work requests without room for data");

	if (!(limits->page_sizes & PAGE_SIZE)) {
		mthca_err(dev, "The card's smallest page, %u bytes, exceeds the kernel's; use a kernel with larger pages\n",
			  -limits->page_sizes);
		return -ENODEV;
	}
	if (uar_area > bar_size) {
		mthca_err(dev, "BAR 2 has %llu KiB, but firmware needs %llu for doorbells; check the platform's PCI settings, or boot with pci=realloc\n",
			  bar_size / SZ_1K, uar_area / SZ_1K);
		return -ENODEV;
	}
	return 0;
}

/**
 * mthca_query_limits() - learn the card's limits and features
 * @dev: the device
 *
 * Return: 0, -ESTALE if the answer has changed, or another negative error.
 */
int mthca_query_limits(struct mthca_dev *dev)
{
	struct mthca_limits limits;
	struct mthca_hw_limits hw;
	int err = mthca_cmd_query_dev_lim(dev, &hw);

	if (err)
		return err;

	memset(&limits, 0, sizeof(limits));
	limits.flags = be32_to_cpu(hw.flags);
	if (!dev->memfree)
		limits.flags &= ~MTHCA_CAN_CHECKSUM;
	mthca_decode_tables(&limits, &hw, dev->memfree);
	mthca_decode_queues(&limits, &hw, dev->memfree);
	mthca_decode_ports(&limits, &hw, dev->card->chip->sinai);
	if (!(limits.flags & MTHCA_CAN_SRQ))
		limits.srq = (struct mthca_table_limits){};
	return mthca_check_limits(dev, &limits) ?:
	       mthca_learn(dev, &dev->limits, &limits, sizeof(limits));
}

static void mthca_decode_board_id(const struct mthca_hw_adapter *hw, char *id)
{
	const __be16 topspin = cpu_to_be16(MTHCA_TOPSPIN_SIGNATURE);
	u32 words[ARRAY_SIZE(hw->mellanox.reversed_board_id)];

	if (hw->topspin.signature == topspin &&
	    hw->topspin.end_signature == topspin) {
		memcpy(id, hw->topspin.board_id, MTHCA_BOARD_ID_SIZE - 1);
		return;
	}
	for (int i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = swab32(hw->mellanox.reversed_board_id[i]);
	memcpy(id, words, sizeof(words));
}

/**
 * mthca_query_adapter() - learn the board's identity and its interrupt pin
 * @dev: the device
 *
 * Return: 0, -ESTALE if the answer has changed, or another negative error.
 */
int mthca_query_adapter(struct mthca_dev *dev)
{
	struct mthca_adapter adapter;
	struct mthca_hw_adapter hw;
	int err = mthca_cmd_query_adapter(dev, &hw);

	if (err)
		return err;
	memset(&adapter, 0, sizeof(adapter));
	adapter.revision = be32_to_cpu(hw.tavor_revision);
	adapter.inta_pin = hw.inta_pin;
	mthca_decode_board_id(&hw, adapter.board_id);
	return mthca_learn(dev, &dev->adapter, &adapter, sizeof(adapter));
}
