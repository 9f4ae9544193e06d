/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What tells one card from another: the chip, and the keys of Documentation/testing/model.md. */
#ifndef MODEL_CONFIG_H
#define MODEL_CONFIG_H

#include "base/base.h"

/* Limits that all four chips share (reference 03, section 6). */
#define LOG_MAX_OBJECTS		24
#define LOG_RESERVED_QPS	10
#define LOG_RESERVED_CQS	7
#define LOG_SRQS		10
#define LOG_RESERVED_SRQS	6
#define LOG_EQS			6
#define LOG_RESERVED_MPTS	4
#define LOG_RESERVED_MTTS	4
#define LOG_MAX_MTTS		26
#define LOG_MAX_RING		17
#define LOG_MAX_GROUPS		13
#define LOG_GROUP_MEMBERS	8
#define LOG_GIDS		5
#define LOG_PKEYS		6
#define RESERVED_UARS		1
#define FIRMWARE_PAGES		1284
#define FIRMWARE_DDR_BYTES	(6 * MIB)
#define MAX_ICM_BYTES		(511 * KIB * MIB)
#define MAX_PORTS		2
#define MAX_VECTORS		32
#define MAX_MTU_CODE		4
#define MAX_MTU			2048
#define LINK_WIDTHS		3	/* 1X and 4X */
#define MELLANOX_OUI		0x0002c9
#define ROM_BYTES		MIB

struct chip {
	const char *name;
	const char *description;
	const char *board;
	u16 device;
	u16 silicon;		/* the chip ID register */
	u8 pci_revision;
	u8 node_revision;
	bool memfree;
	bool is_switch;
	bool express;
	bool sinai;
	bool ddr_link;		/* 5 Gb/s a lane, not 2.5 */
	u8 ports;
	u8 data_vls;
	u8 log_commands;
	u8 log_pds;
	u8 reserved_pds;
	u8 log_queue_size;
	u16 largest_wqe;
	u16 extended_qp_bytes;
	u64 firmware;		/* three parts of 16 bits */
};

enum { VENDOR_MELLANOX, VENDOR_TOPSPIN };
enum { DDR_NONE, DDR_VISIBLE, DDR_HIDDEN };
enum { FLUSH_ALL, FLUSH_DOORBELL, FLUSH_RANDOM };
enum { WRITE_PROMPT, WRITE_HELD, WRITE_RANDOM, WRITE_BEFORE_ARM, WRITE_AFTER_ARM };

struct config {
	u64 vendor;
	u64 ddr;
	u64 ddr_mib;
	u64 bar0_kib;
	u64 uar_mib;
	u64 msix;
	u64 msix_vectors;
	u64 rom;
	u64 firmware;
	u64 uar_area_mib;
	u64 srq;
	u64 checksum;
	u64 command_doorbells;
	u64 inta_pin;
	u64 moved_registers;
	u64 rate_mask;
	u64 poor_hash;
	u64 ddr_link;
	u64 oui;
	u64 system_guid;
	u64 cisco_data;

	/* The other readings of what no card has confirmed */
	u64 obey_reserved;
	u64 set_reserved;
	u64 leftover_error;
	u64 closed_tables_refused;
	u64 three_eqs;
	u64 unmap_refused;
	u64 undo_refused;
	u64 small_pages;
	u64 aligned_runs;
	u64 ring_start_ignored;
	u64 no_flush_from_init;
	u64 mlx_inline_refused;
	u64 relative_mtt;
	u64 unread_limits_zero;
	u64 srq_events_by_context;
	u64 exceptions;
	u64 untrusted_processes;
	u64 lax_arming;
	u64 flush;
	u64 obey_link;
	u64 send_from_record;
	u64 prompted_receives;
	u64 survive_short_receive;
	u64 last_wqe_erratum;
	u64 shuffle_commands;
	u64 command_delay_ms;
	u64 completions;
	u64 completion_delay_us;
	u64 working_vectors;
	u64 loss;
	u64 key_traps;
	u64 slowdown;
	u64 reset_time_ms;
	u64 patience_ms;
	u64 seed;
	u64 trace;
};

const struct chip *chip_find(const char *name);
void config_init(struct card *card);
bool config_set(struct card *card, int count, char **assignments, FILE *out);
void config_print(const struct card *card, FILE *out);

#endif
