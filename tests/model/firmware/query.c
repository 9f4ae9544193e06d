// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What firmware tells of itself and of the card (reference 02, sections 4 to 7). */
#include "card.h"

#define BOARD_ID	0xf0
#define BOARD_ID_BYTES	16

/* RC, UC, UD, both key counters, windows, migration, atomics, the port check, UD multicast. */
#define COMMON_FEATURES	0x00370307

static u64 register_address(const struct card *card, enum located_register usual)
{
	return pci_bar_address(card, BAR_REGISTERS) + register_offset(card, usual);
}

COMMAND(query_fw)
{
	u64 version = card->config.firmware;
	u8 *out = command->out;

	put_bits(out, 0x00, 15, 0, bits(version, 47, 32));
	put_bits(out, 0x04, 15, 0, bits(version, 31, 16));
	put_bits(out, 0x04, 31, 16, bits(version, 15, 0));
	put_bits(out, 0x08, 15, 0, 1);
	put_bits(out, 0x0c, 7, 0, card->chip->log_commands);
	put64(out, 0x30, register_address(card, REGISTER_ERROR_BUFFER));
	put32(out, 0x38, ERROR_BUFFER_WORDS);
	if (memfree(card)) {
		put_bits(out, 0x00, 31, 16, FIRMWARE_PAGES);
		put64(out, 0x20, register_address(card, REGISTER_CLEAR_INTERRUPT));
		put64(out, 0x40, register_address(card, REGISTER_EQ_ARM));
		put64(out, 0x48, register_address(card, REGISTER_EQ_CONSUMER));
	} else {
		put64(out, 0x20, ddr_base(card) + ddr_size(card) - FIRMWARE_DDR_BYTES);
		put64(out, 0x28, ddr_base(card) + ddr_size(card) - 1);
	}
	if (card->config.command_doorbells) {
		put_bit(out, 0x10, 0, true);
		for (int word = 0; word <= HCR_WORDS; word += 2)
			put32(out, 0x50 + 2 * word, command_doorbell_offset(word) << 16 |
						    command_doorbell_offset(word + 1));
		put64(out, 0x60, pci_bar_address(card, BAR_UARS));
	}
	return STATUS_OK;
}

COMMAND(query_ddr)
{
	put64(command->out, 0x00, ddr_base(card));
	put64(command->out, 0x08, ddr_base(card) + ddr_size(card) - 1);
	put_bit(command->out, 0x10, 4, card->config.ddr == DDR_HIDDEN);
	put_bits(command->out, 0x10, 1, 0, 3);
	put_bits(command->out, 0x40, 15, 0, card->config.ddr_mib);
	return STATUS_OK;
}

static void describe_objects(const struct card *card, u8 *out)
{
	const struct chip *chip = card->chip;

	put_bits(out, 0x10, 23, 16, chip->log_queue_size);
	put_bits(out, 0x10, 11, 8, LOG_RESERVED_QPS);
	put_bits(out, 0x10, 4, 0, LOG_MAX_OBJECTS);
	if (card->config.srq) {
		put_bits(out, 0x10, 31, 24, chip->log_queue_size);
		put_bits(out, 0x14, 31, 28, LOG_RESERVED_SRQS);
		put_bits(out, 0x14, 20, 16, card->log_srqs);
	}
	put_bits(out, 0x18, 23, 16, LOG_MAX_RING);
	put_bits(out, 0x18, 11, 8, LOG_RESERVED_CQS);
	put_bits(out, 0x18, 4, 0, LOG_MAX_OBJECTS);
	put_bits(out, 0x1c, 31, 24, chip->memfree ? LOG_MAX_RING : 0);
	put_bits(out, 0x1c, 21, 16, LOG_MAX_OBJECTS);
	put_bits(out, 0x1c, 2, 0, LOG_EQS);
	put_bits(out, 0x20, 31, 28, LOG_RESERVED_MTTS);
	put_bits(out, 0x20, 23, 16, 63);
	put_bits(out, 0x20, 11, 8, LOG_RESERVED_MPTS);
	put_bits(out, 0x20, 5, 0, LOG_MAX_MTTS);
	put_bits(out, 0x24, 5, 0, chip->memfree ? 0 : LOG_MAX_OBJECTS);
	put_bits(out, 0x28, 21, 16, __builtin_ctz(MAX_DEPTH));
	put_bits(out, 0x28, 5, 0, __builtin_ctz(MAX_DEPTH));
	put_bits(out, 0x2c, 5, 0, LOG_MAX_OBJECTS);
	put_bits(out, 0x60, 23, 16, LOG_GROUP_MEMBERS);
	put_bits(out, 0x60, 7, 0, LOG_MAX_GROUPS);
	put_bits(out, 0x64, 31, 28, chip->reserved_pds);
	put_bits(out, 0x64, 21, 16, chip->log_pds);
}

static void describe_sizes(const struct card *card, u8 *out)
{
	const struct chip *chip = card->chip;
	u32 wqe = (chip->largest_wqe / DS_BYTES - 3) << 16 | chip->largest_wqe;

	put_bits(out, 0x48, 31, 28, RESERVED_UARS);
	put_bits(out, 0x48, 21, 16, __builtin_ctzll(uar_area(card) / MIB));
	put_bits(out, 0x48, 7, 0, PAGE_BITS);
	put32(out, 0x50, wqe);
	put32(out, 0x80, QP_CONTEXT_BYTES << 16 | QP_CONTEXT_BYTES);
	put32(out, 0x84, SMALL_CONTEXT_BYTES << 16 | chip->extended_qp_bytes);
	put32(out, 0x88, CONTEXT_BYTES << 16 | CONTEXT_BYTES);
	put32(out, 0x8c, SMALL_CONTEXT_BYTES << 16 | SMALL_CONTEXT_BYTES);
	if (chip->memfree) {
		put32(out, 0x54, wqe);
		put32(out, 0x90, MTT_ENTRY_BYTES << 16 | CONTEXT_BYTES);
		put64(out, 0xa0, MAX_ICM_BYTES);
	}
}

/* The limits that Linux never acts on, and that no log of a real card shows. */
static void blank_unread_limits(u8 *out)
{
	put_bits(out, 0x1c, 31, 16, 0);
	put_bits(out, 0x20, 23, 16, 0);
	put_bits(out, 0x20, 5, 0, 0);
	put_bits(out, 0x24, 5, 0, 0);
	put_bits(out, 0x28, 5, 0, 0);
	put_bits(out, 0x2c, 5, 0, 0);
	put_bits(out, 0x60, 23, 16, 0);
	put_bits(out, 0x60, 7, 0, 0);
}

COMMAND(query_dev_lim)
{
	u8 *out = command->out;

	describe_objects(card, out);
	describe_sizes(card, out);
	put_bits(out, 0x34, 20, 16, 15);
	put_bits(out, 0x34, 15, 12, MAX_MTU_CODE);
	put_bits(out, 0x34, 11, 8, LINK_WIDTHS);
	put_bits(out, 0x34, 7, 4, card->chip->data_vls);
	put_bits(out, 0x34, 3, 0, card->chip->ports);
	put_bits(out, 0x38, 3, 0, LOG_GIDS);
	put_bits(out, 0x3c, 31, 16, card->config.rate_mask);
	put_bits(out, 0x3c, 3, 0, LOG_PKEYS);
	put32(out, 0x44, COMMON_FEATURES);
	put_bit(out, 0x44, 6, card->config.srq);
	put_bit(out, 0x44, 7, card->config.checksum);
	if (card->config.unread_limits_zero)
		blank_unread_limits(out);
	return STATUS_OK;
}

COMMAND(query_adapter)
{
	const char *board = card->chip->board;
	u8 *out = command->out;

	if (!memfree(card)) {
		put32(out, 0x00, pci_vendor(card));
		put32(out, 0x04, card->chip->device);
		put32(out, 0x08, card->chip->node_revision);
	}
	put_bits(out, 0x10, 31, 24, card->config.inta_pin);
	if (card->config.vendor == VENDOR_TOPSPIN || card->config.cisco_data) {
		put_bits(out, 0x20, 31, 16, 0x05ad);
		put_bits(out, 0xfc, 15, 0, 0x05ad);
		memcpy(out + 0x40, board, strlen(board));
		return STATUS_OK;
	}

	/* Each group of four characters is reversed. */
	for (size_t i = 0; i < BOARD_ID_BYTES && board[i]; i++)
		out[BOARD_ID + (i ^ 3)] = board[i];
	return STATUS_OK;
}
