/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What firmware reports about the card, checked and in the host's byte order. */

#ifndef MTHCA_FW_QUERY_H
#define MTHCA_FW_QUERY_H

#include <rdma/ib_verbs.h>

#include "hw/commands.h"

struct mthca_dev;

#define MTHCA_MAX_PORTS		2
#define MTHCA_MAX_PKEYS		128
#define MTHCA_MAX_GIDS		32
#define MTHCA_MAX_COMMANDS	16
#define MTHCA_BOARD_ID_SIZE	64

/* Registers are given as offsets into their BAR. */
struct mthca_firmware {
	u64 version;
	u32 max_commands;
	u32 error_buffer;
	u32 error_words;
	u32 pin_clear;			/* the register that lowers the INTx line */

	bool has_doorbells;		/* for commands */
	u32 doorbell_page;
	u16 doorbells[MTHCA_HCR_DOORBELL_WORDS];	/* within that page */

	/* Tavor mode: the card's memory, up to firmware's own part of it */
	u64 ddr_start;
	u64 ddr_end;

	/* Mem-free */
	bool has_card_memory;
	u32 pages;			/* that firmware needs to run in */
	u32 eq_arm;
	u32 eq_cons_indexes;
};

struct mthca_table_limits {
	u32 max;
	u32 reserved;
	u32 entry_size;
};

struct mthca_limits {
	struct mthca_table_limits qp, cq, srq, eq, mpt, uar;
	struct mthca_table_limits mtt;	/* in segments in Tavor mode, else in entries */
	u32 qp_extension_size;
	u32 reserved_pds;
	u32 max_avs;
	u32 max_rdbs;
	u32 max_mgms;
	u64 max_icm;

	u32 flags;			/* MTHCA_CAN_* */
	u32 page_sizes;
	u32 max_wqes;
	u32 max_srq_wqes;
	u32 max_cqes;
	u32 max_wqe_size;
	u32 max_sge;
	u32 max_srq_sge;
	u32 max_requester_reads;
	u32 max_responder_reads;

	u16 rates;			/* bit n is set if static rate code n works */
	u16 pkeys;
	u16 gids;
	u8 ports;
	u8 mtu;
	u8 widths;
	u8 vls;
	u8 ack_delay;
};

struct mthca_adapter {
	u32 revision;
	u8 inta_pin;
	char board_id[MTHCA_BOARD_ID_SIZE];
};

void mthca_version_text(u64 version, char text[IB_FW_VERSION_NAME_MAX]);
int mthca_query_firmware(struct mthca_dev *dev);
int mthca_query_ddr(struct mthca_dev *dev);
int mthca_query_limits(struct mthca_dev *dev);
int mthca_query_adapter(struct mthca_dev *dev);

#endif
