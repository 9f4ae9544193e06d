// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: Firmware commands
 *
 * Everything but posting, polling and arming is done by firmware, on command.
 * Each command has one function here, under the name that it has in chapter 02
 * of the hardware reference. base/cmd_channel.c carries them. All of them sleep.
 *
 * An object that the chip knows, such as a CQ, is described by a context. SW2HW
 * hands that context from software to hardware, and HW2SW takes it back.
 *
 * The functions that take something back return nothing. Their callers go on to
 * free memory, so if firmware refuses, mthca_cmd_or_reset() resets the chip.
 */

#include "base/cmd_channel.h"
#include "cmd.h"
#include "hw/cq.h"
#include "hw/management.h"
#include "hw/memory.h"
#include "hw/qp.h"
#include "hw/query.h"
#include "hw/regs.h"
#include "hw/setup.h"

#define MTHCA_BLOCKS(blocks, count) \
	.in_mod = (count), .in = (blocks), .in_size = (count) * sizeof(*(blocks))

/**
 * mthca_cmd_sys_en() - start the firmware of a card in Tavor mode, and test its
 *	memory
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_sys_en(struct mthca_dev *dev)
{
	struct mthca_cmd *cmd = MTHCA_CMD(SYS_EN);
	int err = mthca_cmd_exec(dev, cmd);

	if (cmd->status == MTHCA_STATUS_DDR)
		mthca_err(dev, "The card's memory in socket %u fails with syndrome %u; reseat or replace it\n",
			  (u32)FIELD_GET(MTHCA_DIMM_SOCKET, cmd->out_param),
			  (u32)FIELD_GET(MTHCA_DIMM_SYNDROME, cmd->out_param));
	return err;
}

/**
 * mthca_cmd_sys_dis() - switch the card's own memory off
 * @dev: the device
 *
 * It is not known whether a mem-free card accepts this, and the status does not
 * matter.
 */
void mthca_cmd_sys_dis(struct mthca_dev *dev)
{
	mthca_cmd_exec(dev, MTHCA_CMD(SYS_DIS, .may_be_refused = dev->memfree));
}

/**
 * mthca_cmd_enable_lam() - switch on the memory that a mem-free card may have
 *	all the same
 * @dev: the device
 *
 * Return: 0, -EAGAIN if it has none, or another negative error.
 */
int mthca_cmd_enable_lam(struct mthca_dev *dev)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(ENABLE_LAM, .out_size = sizeof(struct mthca_hw_ddr)));
}

/**
 * mthca_cmd_map_fa() - give mem-free firmware host memory to run in
 * @dev: the device
 * @blocks: that memory
 * @count: how many blocks there are
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_map_fa(struct mthca_dev *dev, const struct mthca_hw_block *blocks, u32 count)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(MAP_FA, MTHCA_BLOCKS(blocks, count)));
}

/**
 * mthca_cmd_unmap_fa() - stop mem-free firmware, and take its memory back
 * @dev: the device
 */
void mthca_cmd_unmap_fa(struct mthca_dev *dev)
{
	mthca_cmd_or_reset(dev, MTHCA_CMD(UNMAP_FA));
}

/**
 * mthca_cmd_run_fw() - start mem-free firmware in the memory that it has been
 *	given
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_run_fw(struct mthca_dev *dev)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(RUN_FW));
}

/**
 * mthca_cmd_query_fw() - ask for firmware's version, its needs, and where its
 *	registers are
 * @dev: the device
 * @reply: gets the answer
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_query_fw(struct mthca_dev *dev, struct mthca_hw_firmware *reply)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(QUERY_FW, MTHCA_OUT(reply)));
}

/**
 * mthca_cmd_query_ddr() - ask where the card's own memory lies
 * @dev: the device
 * @reply: gets the answer
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_query_ddr(struct mthca_dev *dev, struct mthca_hw_ddr *reply)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(QUERY_DDR, MTHCA_OUT(reply)));
}

/**
 * mthca_cmd_query_dev_lim() - ask for the card's limits and features
 * @dev: the device
 * @reply: gets the answer
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_query_dev_lim(struct mthca_dev *dev, struct mthca_hw_limits *reply)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(QUERY_DEV_LIM, MTHCA_OUT(reply)));
}

/**
 * mthca_cmd_query_adapter() - ask for the board's identity and its interrupt
 *	pin
 * @dev: the device
 * @reply: gets the answer
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_query_adapter(struct mthca_dev *dev, struct mthca_hw_adapter *reply)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(QUERY_ADAPTER, MTHCA_OUT(reply)));
}

/**
 * mthca_cmd_init_hca() - start the HCA
 * @dev: the device
 * @setup: where its tables lie, and its options
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_init_hca(struct mthca_dev *dev, const struct mthca_hw_init_hca *setup)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(INIT_HCA, MTHCA_IN(setup)));
}

/**
 * mthca_cmd_close_hca() - stop the HCA, and take its tables back
 * @dev: the device
 */
void mthca_cmd_close_hca(struct mthca_dev *dev)
{
	mthca_cmd_or_reset(dev, MTHCA_CMD(CLOSE_HCA));
}

/**
 * mthca_cmd_nop() - do nothing, to see whether an answer comes
 * @dev: the device
 * @trial: give up after a second, with -ETIMEDOUT, and do not blame the chip
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_nop(struct mthca_dev *dev, bool trial)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(NOP, .in_mod = MTHCA_NOP_AT_ONCE, .trial = trial));
}

/**
 * mthca_cmd_set_icm_size() - say how large the address space of the tables is
 * @dev: the device
 * @size: in bytes
 * @aux_pages: gets the number of pages that firmware needs to manage that much
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_set_icm_size(struct mthca_dev *dev, u64 size, u64 *aux_pages)
{
	struct mthca_cmd *cmd = MTHCA_CMD(SET_ICM_SIZE, .in_param = size);
	int err = mthca_cmd_exec(dev, cmd);

	*aux_pages = cmd->out_param;
	return err;
}

/**
 * mthca_cmd_map_icm_aux() - give firmware the pages that SET_ICM_SIZE asked for
 * @dev: the device
 * @blocks: that memory
 * @count: how many blocks there are
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_map_icm_aux(struct mthca_dev *dev, const struct mthca_hw_block *blocks, u32 count)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(MAP_ICM_AUX, MTHCA_BLOCKS(blocks, count)));
}

/**
 * mthca_cmd_unmap_icm_aux() - take back the pages of MAP_ICM_AUX
 * @dev: the device
 */
void mthca_cmd_unmap_icm_aux(struct mthca_dev *dev)
{
	mthca_cmd_or_reset(dev, MTHCA_CMD(UNMAP_ICM_AUX));
}

/**
 * mthca_cmd_map_icm() - put host memory behind a part of the tables
 * @dev: the device
 * @blocks: that memory, each block with its place in ICM
 * @count: how many blocks there are
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_map_icm(struct mthca_dev *dev, const struct mthca_hw_block *blocks, u32 count)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(MAP_ICM, MTHCA_BLOCKS(blocks, count)));
}

/**
 * mthca_cmd_unmap_icm() - take back the memory behind a part of the tables
 * @dev: the device
 * @icm_address: where that part starts
 * @size: its length in bytes
 */
void mthca_cmd_unmap_icm(struct mthca_dev *dev, u64 icm_address, size_t size)
{
	mthca_cmd_or_reset(dev, MTHCA_CMD(UNMAP_ICM, .in_param = icm_address,
					  .in_mod = size >> MTHCA_PAGE_SHIFT));
}

/**
 * mthca_cmd_sw2hw_mpt() - make a key valid
 * @dev: the device
 * @index: its place in the table
 * @mpt: the entry
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_sw2hw_mpt(struct mthca_dev *dev, u32 index, const struct mthca_hw_mpt *mpt)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(SW2HW_MPT, .in_mod = index, MTHCA_IN(mpt)));
}

/**
 * mthca_cmd_hw2sw_mpt() - make a key invalid
 * @dev: the device
 * @index: its place in the table
 */
void mthca_cmd_hw2sw_mpt(struct mthca_dev *dev, u32 index)
{
	mthca_cmd_or_reset(dev, MTHCA_CMD(HW2SW_MPT, .in_mod = index,
					  .op_mod = MTHCA_HW2SW_MPT_NO_OUTPUT));
}

/**
 * mthca_cmd_write_mtt() - write page addresses to the translation table
 * @dev: the device
 * @batch: the addresses, and where they go
 * @count: how many there are; an even number
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_write_mtt(struct mthca_dev *dev, const struct mthca_hw_write_mtt *batch, u32 count)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(WRITE_MTT, .in_mod = count, .in = batch,
					     .in_size = struct_size(batch, entries, count)));
}

/**
 * mthca_cmd_sync_tpt() - have the chip forget the keys and translations that it
 *	has cached
 * @dev: the device
 */
void mthca_cmd_sync_tpt(struct mthca_dev *dev)
{
	mthca_cmd_or_reset(dev, MTHCA_CMD(SYNC_TPT));
}

/**
 * mthca_cmd_start_sync_tpt() - the same, without waiting
 * @dev: the device
 * @done: gets the outcome, as mthca_cmd_start() describes
 */
void mthca_cmd_start_sync_tpt(struct mthca_dev *dev, void (*done)(struct mthca_dev *dev, int err))
{
	mthca_cmd_start(dev, MTHCA_CMD(SYNC_TPT, .done = done));
}

/**
 * mthca_cmd_sw2hw_eq() - give the chip an EQ
 * @dev: the device
 * @eqn: the EQ's number
 * @eqc: its context
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_sw2hw_eq(struct mthca_dev *dev, u32 eqn, const struct mthca_hw_eq_context *eqc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(SW2HW_EQ, .in_mod = eqn, MTHCA_IN(eqc)));
}

/**
 * mthca_cmd_hw2sw_eq() - take an EQ back
 * @dev: the device
 * @eqn: the EQ's number
 */
void mthca_cmd_hw2sw_eq(struct mthca_dev *dev, u32 eqn)
{
	mthca_cmd_or_reset(dev, MTHCA_CMD(HW2SW_EQ, .in_mod = eqn,
					  .out_size = sizeof(struct mthca_hw_eq_context)));
}

/**
 * mthca_cmd_map_eq() - send some types of event to an EQ, or stop doing so
 * @dev: the device
 * @eqn: the EQ's number
 * @types: a bit for each type
 * @map: false to stop, which firmware is not known to accept
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_map_eq(struct mthca_dev *dev, u32 eqn, u64 types, bool map)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(MAP_EQ, .in_param = types, .may_be_refused = !map,
					     .in_mod = map ? eqn : eqn | MTHCA_MAP_EQ_UNMAP));
}

/**
 * mthca_cmd_sw2hw_cq() - give the chip a CQ
 * @dev: the device
 * @cqn: the CQ's number
 * @cqc: its context
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_sw2hw_cq(struct mthca_dev *dev, u32 cqn, const struct mthca_hw_cq_context *cqc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(SW2HW_CQ, .in_mod = cqn, MTHCA_IN(cqc)));
}

/**
 * mthca_cmd_resize_cq() - have the chip write a CQ's further entries to another
 *	ring
 * @dev: the device
 * @cqn: the CQ's number
 * @cqe_cnt: the new ring's entries; a power of two
 * @lkey: the key of its region
 * @start: its address in that region
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_resize_cq(struct mthca_dev *dev, u32 cqn, u32 cqe_cnt, u32 lkey, u32 start)
{
	struct mthca_hw_cq_context cqc = {
		.start[1] = cpu_to_be32(start),
		.size_uar = be32_encode_bits(ilog2(cqe_cnt), MTHCA_CQC_LOG_SIZE),
		.lkey = cpu_to_be32(lkey),
	};

	return mthca_cmd_exec(dev, MTHCA_CMD(RESIZE_CQ, .in_mod = cqn, MTHCA_IN(&cqc),
					     .op_mod = MTHCA_RESIZE_CQ_IN_PLACE));
}

/**
 * mthca_cmd_query_cq() - read a CQ's context
 * @dev: the device
 * @cqn: the CQ's number
 * @reply: gets the answer
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_query_cq(struct mthca_dev *dev, u32 cqn, struct mthca_hw_cq_context *reply)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(QUERY_CQ, .in_mod = cqn, MTHCA_OUT(reply)));
}

/**
 * mthca_cmd_hw2sw_cq() - take a CQ back
 * @dev: the device
 * @cqn: the CQ's number
 */
void mthca_cmd_hw2sw_cq(struct mthca_dev *dev, u32 cqn)
{
	mthca_cmd_or_reset(dev, MTHCA_CMD(HW2SW_CQ, .in_mod = cqn,
					  .out_size = sizeof(struct mthca_hw_cq_context)));
}

/**
 * mthca_cmd_sw2hw_srq() - give the chip an SRQ
 * @dev: the device
 * @srqn: the SRQ's number
 * @srqc: its context
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_sw2hw_srq(struct mthca_dev *dev, u32 srqn, const union mthca_hw_srq_context *srqc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(SW2HW_SRQ, .in_mod = srqn, MTHCA_IN(srqc)));
}

/**
 * mthca_cmd_arm_srq() - ask for an event when an SRQ runs low
 * @dev: the device
 * @srqn: the SRQ's number
 * @limit: the event comes when fewer receives than this are left
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_arm_srq(struct mthca_dev *dev, u32 srqn, u32 limit)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(ARM_SRQ, .in_mod = srqn, .in_param = limit));
}

/**
 * mthca_cmd_query_srq() - read an SRQ's context
 * @dev: the device
 * @srqn: the SRQ's number
 * @reply: gets the answer
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_query_srq(struct mthca_dev *dev, u32 srqn, union mthca_hw_srq_context *reply)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(QUERY_SRQ, .in_mod = srqn, MTHCA_OUT(reply)));
}

/**
 * mthca_cmd_hw2sw_srq() - take an SRQ back
 * @dev: the device
 * @srqn: the SRQ's number
 */
void mthca_cmd_hw2sw_srq(struct mthca_dev *dev, u32 srqn)
{
	mthca_cmd_or_reset(dev, MTHCA_CMD(HW2SW_SRQ, .in_mod = srqn,
					  .out_size = sizeof(union mthca_hw_srq_context)));
}

/**
 * mthca_cmd_rst2init_qp() - give the chip a QP, in state INIT
 * @dev: the device
 * @qpn: the QP's number
 * @qpc: its context
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_rst2init_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(RST2INIT_QP, .in_mod = qpn, MTHCA_IN(qpc)));
}

/**
 * mthca_cmd_init2init_qp() - change a QP that is in INIT
 * @dev: the device
 * @qpn: the QP's number
 * @qpc: the changes
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_init2init_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(INIT2INIT_QP, .in_mod = qpn, MTHCA_IN(qpc)));
}

/**
 * mthca_cmd_init2rtr_qp() - make a QP ready to receive
 * @dev: the device
 * @qpn: the QP's number
 * @qpc: the changes
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_init2rtr_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(INIT2RTR_QP, .in_mod = qpn, MTHCA_IN(qpc)));
}

/**
 * mthca_cmd_rtr2rts_qp() - make a QP ready to send
 * @dev: the device
 * @qpn: the QP's number
 * @qpc: the changes
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_rtr2rts_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(RTR2RTS_QP, .in_mod = qpn, MTHCA_IN(qpc)));
}

/**
 * mthca_cmd_rts2rts_qp() - change a QP that is in RTS
 * @dev: the device
 * @qpn: the QP's number
 * @qpc: the changes
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_rts2rts_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(RTS2RTS_QP, .in_mod = qpn, MTHCA_IN(qpc)));
}

/**
 * mthca_cmd_rts2sqd_qp() - have a QP finish the sends that it has begun, and
 *	then pause
 * @dev: the device
 * @qpn: the QP's number
 * @qpc: its context
 * @notify: raise an event when it has paused
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_rts2sqd_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc,
			 bool notify)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(RTS2SQD_QP, MTHCA_IN(qpc),
					     .in_mod = notify ? qpn | MTHCA_RTS2SQD_NOTIFY : qpn));
}

/**
 * mthca_cmd_sqd2sqd_qp() - change a QP that has paused
 * @dev: the device
 * @qpn: the QP's number
 * @qpc: the changes
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_sqd2sqd_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(SQD2SQD_QP, .in_mod = qpn, MTHCA_IN(qpc)));
}

/**
 * mthca_cmd_sqd2rts_qp() - let a QP that has paused send again
 * @dev: the device
 * @qpn: the QP's number
 * @qpc: the changes
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_sqd2rts_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(SQD2RTS_QP, .in_mod = qpn, MTHCA_IN(qpc)));
}

/**
 * mthca_cmd_sqerr2rts_qp() - let an unreliable QP send again after a send has
 *	failed
 * @dev: the device
 * @qpn: the QP's number
 * @qpc: the changes
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_sqerr2rts_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(SQERR2RTS_QP, .in_mod = qpn, MTHCA_IN(qpc)));
}

/**
 * mthca_cmd_2err_qp() - move a QP to ERR, which flushes its queues
 * @dev: the device
 * @qpn: the QP's number
 * @qpc: its context
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_2err_qp(struct mthca_dev *dev, u32 qpn, const struct mthca_hw_qp_context *qpc)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(2ERR_QP, .in_mod = qpn, MTHCA_IN(qpc)));
}

/**
 * mthca_cmd_2rst_qp() - take a QP back, from any state
 * @dev: the device
 * @qpn: the QP's number
 */
void mthca_cmd_2rst_qp(struct mthca_dev *dev, u32 qpn)
{
	u8 op_mod = MTHCA_2RST_FROM_ANY_STATE | MTHCA_2RST_NO_OUTPUT;

	/* The stock driver names an output mailbox even so. */
	mthca_cmd_or_reset(dev, MTHCA_CMD(2RST_QP, .in_mod = qpn, .op_mod = op_mod,
					  .out_size = sizeof(struct mthca_hw_qp_context)));
}

/**
 * mthca_cmd_query_qp() - read a QP's context
 * @dev: the device
 * @qpn: the QP's number
 * @reply: gets the answer
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_query_qp(struct mthca_dev *dev, u32 qpn, struct mthca_hw_qp_context *reply)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(QUERY_QP, .in_mod = qpn, MTHCA_OUT(reply)));
}

/**
 * mthca_cmd_conf_special_qp() - say which QPs serve the ports as QP0, or as QP1
 * @dev: the device
 * @special: 0 or 1
 * @first_qpn: the QP of port 1, which that of port 2 follows; or 0 for none
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_conf_special_qp(struct mthca_dev *dev, u8 special, u32 first_qpn)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(CONF_SPECIAL_QP, .op_mod = special,
					     .in_mod = first_qpn));
}

/**
 * mthca_cmd_init_ib() - let a port bring its link up
 * @dev: the device
 * @port_num: the port, from 1
 * @setup: what the port may use
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_init_ib(struct mthca_dev *dev, u32 port_num, const struct mthca_hw_init_ib *setup)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(INIT_IB, .in_mod = port_num, MTHCA_IN(setup)));
}

/**
 * mthca_cmd_set_ib() - set a port's capability mask
 * @dev: the device
 * @port_num: the port, from 1
 * @change: the whole new mask
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_set_ib(struct mthca_dev *dev, u32 port_num, const struct mthca_hw_set_ib *change)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(SET_IB, .in_mod = port_num, MTHCA_IN(change)));
}

/**
 * mthca_cmd_close_ib() - take a port's link down
 * @dev: the device
 * @port_num: the port, from 1
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_close_ib(struct mthca_dev *dev, u32 port_num)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(CLOSE_IB, .in_mod = port_num));
}

/**
 * mthca_cmd_mad_ifc() - have one of firmware's agents answer a management
 *	datagram
 * @dev: the device
 * @op_mod: the checks to skip, and whether @request says how it arrived
 * @in_mod: the port, and perhaps the sender's LID
 * @request: the MAD, or a struct mthca_hw_mad that starts with it
 * @size: of @request
 * @reply: gets the answer
 *
 * Return: 0, -EBADMSG if firmware has discarded the MAD, or another negative
 * error.
 */
int mthca_cmd_mad_ifc(struct mthca_dev *dev, u8 op_mod, u32 in_mod, const void *request,
		      size_t size, struct ib_mad *reply)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(MAD_IFC, .op_mod = op_mod, .in_mod = in_mod,
					     .in = request, .in_size = size, MTHCA_OUT(reply)));
}

/**
 * mthca_cmd_mgid_hash() - ask where the chip looks for a multicast group
 * @dev: the device
 * @mgid: the group
 * @bucket: gets the index of the MGM entry at which its chain starts
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_mgid_hash(struct mthca_dev *dev, const union ib_gid *mgid, u32 *bucket)
{
	struct mthca_cmd *cmd = MTHCA_CMD(MGID_HASH, MTHCA_IN(mgid));
	int err = mthca_cmd_exec(dev, cmd);

	*bucket = FIELD_GET(MTHCA_MGM_HASH, cmd->out_param);
	return err;
}

/**
 * mthca_cmd_read_mgm() - read an entry of the multicast table
 * @dev: the device
 * @index: which one
 * @reply: gets the answer
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_read_mgm(struct mthca_dev *dev, u32 index, struct mthca_hw_mgm *reply)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(READ_MGM, .in_mod = index, MTHCA_OUT(reply)));
}

/**
 * mthca_cmd_write_mgm() - write an entry of the multicast table
 * @dev: the device
 * @index: which one
 * @mgm: its new content
 *
 * Return: 0 or a negative error.
 */
int mthca_cmd_write_mgm(struct mthca_dev *dev, u32 index, const struct mthca_hw_mgm *mgm)
{
	return mthca_cmd_exec(dev, MTHCA_CMD(WRITE_MGM, .in_mod = index, MTHCA_IN(mgm)));
}
