/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What firmware reports, checked and in host order. */
#ifndef MTHCA_FW_H
#define MTHCA_FW_H

#include <rdma/ib_verbs.h>

#include "card.h"
#include "hw/commands.h"
#include "hw/query.h"

/* Registers are given as offsets into their BAR. */
struct mthca_firmware {
	u64 version;
	u32 max_commands;
	u32 error_buffer;
	u32 error_words;
	u32 pin_clear;
	bool has_doorbells;
	u32 doorbell_page;
	u16 doorbells[MTHCA_HCR_DOORBELL_WORDS];	/* within that page */
	/* Tavor mode: the card's memory, up to firmware's own part of it */
	u64 ddr_start;
	u64 ddr_end;
	/* Mem-free */
	u32 pages;
	u32 eq_arm;
	u32 eq_consumers;
};

struct mthca_supply {
	u32 max;
	u32 reserved;
	u32 entry_size;
};

struct mthca_limits {
	struct mthca_supply qp, cq, srq, eq, mpt, uar;
	struct mthca_supply mtt;	/* Tavor: segments; mem-free: entries */
	u32 qp_extension_size;
	u32 reserved_pds;
	u32 max_avs;
	u32 max_rdbs;
	u32 max_groups;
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

	u16 rates;			/* bit n: rate code n works */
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

int mthca_tavor_start(struct mthca_dev *dev);
void mthca_tavor_stop(struct mthca_dev *dev);
int mthca_card_memory_up(struct mthca_dev *dev);
void mthca_card_memory_down(struct mthca_dev *dev);
int mthca_memfree_start(struct mthca_dev *dev);
void mthca_memfree_stop(struct mthca_dev *dev);
int mthca_hca_open(struct mthca_dev *dev);
void mthca_hca_close(struct mthca_dev *dev);

#endif
