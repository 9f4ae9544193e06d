/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Firmware commands (reference 02). */
#ifndef MODEL_COMMAND_H
#define MODEL_COMMAND_H

#include "base/loop.h"
#include "control/fault.h"

#define HCR_WORDS	7
#define MAILBOX_BYTES	4096
#define MTT_HEADER	16	/* bytes before the entries of WRITE_MTT */

enum status {
	STATUS_OK = 0x00,
	STATUS_INTERNAL = 0x01,
	STATUS_BAD_OPCODE = 0x02,
	STATUS_BAD_PARAMETER = 0x03,
	STATUS_BAD_SYSTEM_STATE = 0x04,
	STATUS_RESERVED = 0x05,
	STATUS_BUSY = 0x06,
	STATUS_BEYOND_LIMITS = 0x08,
	STATUS_BAD_OWNER = 0x09,
	STATUS_BAD_INDEX = 0x0a,
	STATUS_BAD_QP_STATE = 0x10,
	STATUS_BAD_SEGMENT = 0x20,
	STATUS_NO_LAM = 0x22,
	STATUS_BAD_PACKET = 0x30,
	STATUS_TOO_SMALL = 0x40,
};

/* The opcodes that are named outside the table of commands. */
enum opcode {
	OP_SYS_DIS = 0x002,
	OP_QUERY_FW = 0x004,
	OP_HW2SW_MPT = 0x00f,
	OP_READ_MTT = 0x010,
	OP_WRITE_MTT = 0x011,
	OP_HW2SW_EQ = 0x014,
	OP_RST2INIT_QP = 0x019,
	OP_INIT2RTR_QP = 0x01a,
	OP_RTR2RTS_QP = 0x01b,
	OP_RTS2RTS_QP = 0x01c,
	OP_SQERR2RTS_QP = 0x01d,
	OP_2ERR_QP = 0x01e,
	OP_RTS2SQD_QP = 0x01f,
	OP_SQD2RTS_QP = 0x020,
	OP_2RST_QP = 0x021,
	OP_MAD_IFC = 0x024,
	OP_READ_MGM = 0x025,
	OP_WRITE_MGM = 0x026,
	OP_RESIZE_CQ = 0x02c,
	OP_INIT2INIT_QP = 0x02d,
	OP_SYNC_TPT = 0x02f,
	OP_NOP = 0x031,
	OP_SQD2SQD_QP = 0x038,
	OP_DISABLE_LAM = 0xff7,
	OP_MAP_ICM = 0xffa,
	OP_UNMAP_ICM_AUX = 0xffb,
	OP_MAP_ICM_AUX = 0xffc,
	OP_UNMAP_FA = 0xffe,
	OP_MAP_FA = 0xfff,
};

enum firmware_state {
	FIRMWARE_RESET,
	FIRMWARE_ENABLED,
	FIRMWARE_RUNNING,
};

/* What the input modifier is. */
enum subject {
	ABOUT_NOTHING,
	ABOUT_VALUE,
	ABOUT_PORT,
	ABOUT_MPT,
	ABOUT_EQ,
	ABOUT_CQ,
	ABOUT_QP,
	ABOUT_SRQ,
	ABOUT_GROUP,
};

enum command_flag {
	IN_RESET = BIT(FIRMWARE_RESET),
	IN_ENABLED = BIT(FIRMWARE_ENABLED),
	IN_RUNNING = BIT(FIRMWARE_RUNNING),
	TAVOR_ONLY = BIT(3),
	MEMFREE_ONLY = BIT(4),
	IMMEDIATE_INPUT = BIT(5),
	RELEASES = BIT(6),	/* a step of teardown */
};

struct command;

struct command_kind {
	const char *name;
	u16 opcode;
	enum status (*run)(struct card *card, struct command *command);
	unsigned int flags;
	enum subject subject;
	u16 input_bytes;	/* per entry, where the modifier counts entries */
	u16 output_bytes;
	u16 op_mods;		/* bit n allows opcode modifier n; 0 is always allowed */
};

struct command {
	TAILQ_ENTRY(command) link;
	struct card *card;
	const struct command_kind *kind;	/* NULL if unknown */
	u16 opcode;
	u8 op_mod;
	u16 token;
	bool by_event;
	u32 in_mod;
	u64 input;
	u64 output;
	u64 result;

	u64 posted;
	enum status refusal;	/* found on posting */
	struct command_fault fault;
	struct timer timer;
	u32 input_bytes;
	u32 output_bytes;
	u8 in[MAILBOX_BYTES];
	u8 out[MAILBOX_BYTES];
};

struct commands {
	u32 hcr[HCR_WORDS];
	bool last_by_event;
	u32 rung[HCR_WORDS];
	unsigned int rung_words;

	TAILQ_HEAD(, command) outstanding;
	unsigned int count;
};

#define for_each_command(each, card) \
	for (const struct command *each = TAILQ_FIRST(&(card)->commands.outstanding); each; \
	     each = TAILQ_NEXT(each, link))

/* hcr.c */
u32 hcr_read(struct card *card, u32 offset);
void hcr_write(struct card *card, u32 offset, u32 value);
void hcr_finish(struct card *card, enum status status, u64 result);
void command_doorbell(struct card *card, u32 offset, u32 value);
u32 command_doorbell_offset(unsigned int word);

/* command.c */
bool command_post(struct card *card, const u32 *words);
bool command_outstanding(const struct card *card, enum opcode opcode);
void commands_check_patience(struct card *card);
void commands_discard(struct card *card);

/* command_table.c */
extern const struct command_kind command_kinds[];
const struct command_kind *command_kind_of(u16 opcode);
bool command_is_undescribed(u16 opcode);
bool command_size_mailboxes(const struct card *card, struct command *command);

/* command_check.c */
enum status command_admit(struct card *card, struct command *command);
enum status command_check_state(struct card *card, const struct command *command);
void command_check_mailbox_kept(struct card *card, const struct command *command);

/* mailbox.c */
void mailbox_check_reserved(struct card *card, const struct command *command);

#define COMMAND(name) enum status cmd_##name(struct card *card, struct command *command)

/* query.c */
COMMAND(query_fw);
COMMAND(query_ddr);
COMMAND(query_dev_lim);
COMMAND(query_adapter);

/* firmware.c */
COMMAND(nop);
COMMAND(sys_en);
COMMAND(sys_dis);
COMMAND(enable_lam);
COMMAND(disable_lam);
COMMAND(map_fa);
COMMAND(run_fw);
COMMAND(unmap_fa);
COMMAND(mod_stat_cfg);
COMMAND(query_hca);
COMMAND(close_hca);

/* init_hca.c */
COMMAND(init_hca);

/* icm.c */
COMMAND(set_icm_size);
COMMAND(map_icm_aux);
COMMAND(unmap_icm_aux);
COMMAND(map_icm);
COMMAND(unmap_icm);

/* mpt.c */
COMMAND(sw2hw_mpt);
COMMAND(query_mpt);
COMMAND(hw2sw_mpt);
COMMAND(read_mtt);
COMMAND(write_mtt);
COMMAND(sync_tpt);

/* eq_context.c */
COMMAND(map_eq);
COMMAND(sw2hw_eq);
COMMAND(query_eq);
COMMAND(hw2sw_eq);

/* cq_context.c */
COMMAND(sw2hw_cq);
COMMAND(query_cq);
COMMAND(hw2sw_cq);
COMMAND(resize_cq);

/* qp.c */
COMMAND(rst2init_qp);
COMMAND(modify_qp);
COMMAND(error_qp);
COMMAND(reset_qp);
COMMAND(query_qp);
COMMAND(conf_special_qp);

/* srq_context.c */
COMMAND(sw2hw_srq);
COMMAND(query_srq);
COMMAND(hw2sw_srq);
COMMAND(arm_srq);

/* port.c, mad.c */
COMMAND(init_ib);
COMMAND(close_ib);
COMMAND(set_ib);
COMMAND(mad_ifc);

/* multicast.c */
COMMAND(read_mgm);
COMMAND(write_mgm);
COMMAND(mgid_hash);

#endif
