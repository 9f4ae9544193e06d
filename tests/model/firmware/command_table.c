// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands that the model's firmware knows (reference 02, section 3). */
#include "card.h"

#define STARTED		(IN_ENABLED | IN_RUNNING)
#define ANY_TIME	(IN_RESET | STARTED)
#define TEARDOWN	(IN_RUNNING | RELEASES)

#define MAX_BLOCKS	256
#define MAX_MTT_WRITE	510

/* Name, opcode, handler, flags, modifier, input bytes, output bytes, further opcode modifiers. */
#define KIND(title, code, handler, when, about, in, out, ops) \
	{ title, code, cmd_##handler, when, ABOUT_##about, in, out, ops }

const struct command_kind command_kinds[MAX_COMMAND_KINDS] = {
	KIND("SYS_EN", 0x001, sys_en, IN_RESET | TAVOR_ONLY, NOTHING, 0, 0, BIT(2) | BIT(3)),
	KIND("SYS_DIS", 0x002, sys_dis, IN_ENABLED | TAVOR_ONLY | RELEASES, NOTHING, 0, 0, 0),
	KIND("QUERY_DEV_LIM", 0x003, query_dev_lim, STARTED, NOTHING, 0, 0x100, 0),
	KIND("QUERY_FW", 0x004, query_fw, ANY_TIME, NOTHING, 0, 0x100, 0),
	KIND("QUERY_DDR", 0x005, query_ddr, STARTED | TAVOR_ONLY, NOTHING, 0, 0x100, 0),
	KIND("QUERY_ADAPTER", 0x006, query_adapter, STARTED, NOTHING, 0, 0x100, 0),
	KIND("INIT_HCA", 0x007, init_hca, IN_ENABLED, NOTHING, 0x200, 0, 0),
	KIND("CLOSE_HCA", 0x008, close_hca, TEARDOWN, NOTHING, 0, 0, BIT(1)),
	KIND("INIT_IB", 0x009, init_ib, IN_RUNNING, PORT, 0x100, 0, 0),
	KIND("CLOSE_IB", 0x00a, close_ib, TEARDOWN, PORT, 0, 0, 0),
	KIND("QUERY_HCA", 0x00b, query_hca, IN_RUNNING, NOTHING, 0, 0x200, 0),
	KIND("SET_IB", 0x00c, set_ib, IN_RUNNING, PORT, 0x40, 0, 0),
	KIND("SW2HW_MPT", 0x00d, sw2hw_mpt, IN_RUNNING, MPT, 0x40, 0, 0),
	KIND("QUERY_MPT", 0x00e, query_mpt, IN_RUNNING, MPT, 0, 0x40, 0),
	KIND("HW2SW_MPT", 0x00f, hw2sw_mpt, TEARDOWN, MPT, 0, 0x40, BIT(1)),
	KIND("READ_MTT", 0x010, read_mtt, IN_RUNNING | IMMEDIATE_INPUT, VALUE, 0, 8, 0),
	KIND("WRITE_MTT", 0x011, write_mtt, IN_RUNNING, VALUE, 8, 0, 0),
	KIND("MAP_EQ", 0x012, map_eq, TEARDOWN | IMMEDIATE_INPUT, EQ, 0, 0, 0),
	KIND("SW2HW_EQ", 0x013, sw2hw_eq, IN_RUNNING, EQ, 0x40, 0, 0),
	KIND("HW2SW_EQ", 0x014, hw2sw_eq, TEARDOWN, EQ, 0, 0x40, BIT(1)),
	KIND("QUERY_EQ", 0x015, query_eq, IN_RUNNING, EQ, 0, 0x40, 0),
	KIND("SW2HW_CQ", 0x016, sw2hw_cq, IN_RUNNING, CQ, 0x40, 0, 0),
	KIND("HW2SW_CQ", 0x017, hw2sw_cq, TEARDOWN, CQ, 0, 0x40, 0),
	KIND("QUERY_CQ", 0x018, query_cq, IN_RUNNING, CQ, 0, 0x40, 0),
	KIND("RST2INIT_QP", 0x019, rst2init_qp, IN_RUNNING, QP, 0x200, 0, 0),
	KIND("INIT2RTR_QP", 0x01a, modify_qp, IN_RUNNING, QP, 0x200, 0, 0),
	KIND("RTR2RTS_QP", 0x01b, modify_qp, IN_RUNNING, QP, 0x200, 0, 0),
	KIND("RTS2RTS_QP", 0x01c, modify_qp, IN_RUNNING, QP, 0x200, 0, 0),
	KIND("SQERR2RTS_QP", 0x01d, modify_qp, IN_RUNNING, QP, 0x200, 0, 0),
	KIND("2ERR_QP", 0x01e, error_qp, TEARDOWN, QP, 0, 0, 0),
	KIND("RTS2SQD_QP", 0x01f, modify_qp, IN_RUNNING, QP, 0, 0, 0),
	KIND("SQD2RTS_QP", 0x020, modify_qp, IN_RUNNING, QP, 0x200, 0, 0),
	KIND("2RST_QP", 0x021, reset_qp, TEARDOWN, QP, 0, 0x200, GENMASK(3, 1)),
	KIND("QUERY_QP", 0x022, query_qp, IN_RUNNING, QP, 0, 0x200, 0),
	KIND("CONF_SPECIAL_QP", 0x023, conf_special_qp, TEARDOWN, VALUE, 0, 0, GENMASK(3, 1)),
	KIND("MAD_IFC", 0x024, mad_ifc, IN_RUNNING, VALUE, 0x100, 0x100, GENMASK(7, 1)),
	KIND("READ_MGM", 0x025, read_mgm, TEARDOWN, GROUP, 0, 0, 0),
	KIND("WRITE_MGM", 0x026, write_mgm, TEARDOWN, GROUP, 0, 0, 0),
	KIND("MGID_HASH", 0x027, mgid_hash, IN_RUNNING, NOTHING, 16, 0, 0),
	KIND("RESIZE_CQ", 0x02c, resize_cq, IN_RUNNING, CQ, 0x40, 0, BIT(1)),
	KIND("INIT2INIT_QP", 0x02d, modify_qp, IN_RUNNING, QP, 0x200, 0, 0),
	KIND("SYNC_TPT", 0x02f, sync_tpt, TEARDOWN, NOTHING, 0, 0, 0),
	KIND("NOP", 0x031, nop, STARTED, VALUE, 0, 0, 0),
	KIND("MOD_STAT_CFG", 0x034, mod_stat_cfg, IN_ENABLED, NOTHING, 0x100, 0, 0),
	KIND("SW2HW_SRQ", 0x035, sw2hw_srq, IN_RUNNING, SRQ, 0x30, 0, 0),
	KIND("HW2SW_SRQ", 0x036, hw2sw_srq, TEARDOWN, SRQ, 0, 0x30, 0),
	KIND("QUERY_SRQ", 0x037, query_srq, IN_RUNNING, SRQ, 0, 0x30, 0),
	KIND("SQD2SQD_QP", 0x038, modify_qp, IN_RUNNING, QP, 0x200, 0, 0),
	KIND("ARM_SRQ", 0x040, arm_srq, IN_RUNNING | IMMEDIATE_INPUT, SRQ, 0, 0, 0),
	KIND("RUN_FW", 0xff6, run_fw, IN_RESET | MEMFREE_ONLY, NOTHING, 0, 0, 0),
	KIND("DISABLE_LAM", 0xff7, disable_lam, IN_RESET | MEMFREE_ONLY, NOTHING, 0, 0, 0),
	KIND("ENABLE_LAM", 0xff8, enable_lam, IN_RESET | MEMFREE_ONLY, NOTHING, 0, 0x100, BIT(1)),
	KIND("UNMAP_ICM", 0xff9, unmap_icm, STARTED | MEMFREE_ONLY | IMMEDIATE_INPUT | RELEASES,
	     VALUE, 0, 0, 0),
	KIND("MAP_ICM", 0xffa, map_icm, STARTED | MEMFREE_ONLY, VALUE, 16, 0, 0),
	KIND("UNMAP_ICM_AUX", 0xffb, unmap_icm_aux, IN_ENABLED | MEMFREE_ONLY | RELEASES, NOTHING,
	     0, 0, 0),
	KIND("MAP_ICM_AUX", 0xffc, map_icm_aux, IN_ENABLED | MEMFREE_ONLY, VALUE, 16, 0, 0),
	KIND("SET_ICM_SIZE", 0xffd, set_icm_size, IN_ENABLED | MEMFREE_ONLY | IMMEDIATE_INPUT,
	     NOTHING, 0, 0, 0),
	KIND("UNMAP_FA", 0xffe, unmap_fa, IN_RESET | IN_ENABLED | MEMFREE_ONLY | RELEASES, NOTHING,
	     0, 0, 0),
	KIND("MAP_FA", 0xfff, map_fa, IN_RESET | MEMFREE_ONLY, VALUE, 16, 0, 0),
};

const struct command_kind *command_kind_of(u16 opcode)
{
	for (const struct command_kind *kind = command_kinds; kind->name; kind++)
		if (kind->opcode == opcode)
			return kind;
	return NULL;
}

/* Returns false if the modifier counts entries, and counts none or too many. */
bool command_size_mailboxes(const struct card *card, struct command *command)
{
	u32 group_bytes = card->hca.tables[TABLE_MULTICAST].entry_bytes;
	u32 in = command->kind->input_bytes, out = command->kind->output_bytes;
	u32 entries = command->in_mod, most = 0;

	switch (command->opcode) {
	case OP_MAP_FA:
	case OP_MAP_ICM_AUX:
	case OP_MAP_ICM:
		most = MAX_BLOCKS;
		in *= entries;
		break;
	case OP_WRITE_MTT:
		most = MAX_MTT_WRITE;
		in = MTT_HEADER + in * entries;
		break;
	case OP_READ_MTT:
		most = MAILBOX_BYTES / MTT_ENTRY_BYTES;
		out *= entries;
		break;
	case OP_HW2SW_MPT:
	case OP_HW2SW_EQ:
	case OP_2RST_QP:
		out = command->op_mod & BIT(0) ? 0 : out;
		break;
	case OP_MAD_IFC:
		in = command->op_mod & BIT(2) ? 0x200 : in;
		break;
	case OP_READ_MGM:
		out = group_bytes;
		break;
	case OP_WRITE_MGM:
		in = group_bytes;
		break;
	}
	if (most && (!entries || entries > most))
		return false;
	if (command->kind->subject == ABOUT_SRQ && !memfree(card)) {
		in = MIN(in, SMALL_CONTEXT_BYTES);
		out = MIN(out, SMALL_CONTEXT_BYTES);
	}
	command->input_bytes = in;
	command->output_bytes = out;
	return true;
}

/* Commands that real firmware has, but of which too little is known to model them. */
bool command_is_undescribed(u16 opcode)
{
	static const u16 opcodes[] = { 0x28, 0x29, 0x2a, 0x2b, 0x2e, 0x30, 0x32, 0x33, 0x39 };

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++)
		if (opcodes[i] == opcode)
			return true;
	return false;
}
