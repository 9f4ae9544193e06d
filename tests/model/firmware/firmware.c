// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Starting and stopping the firmware (reference 03, sections 1 and 2). */
#include "card.h"

COMMAND(nop)
{
	return STATUS_OK;
}

COMMAND(sys_en)
{
	card->state = FIRMWARE_ENABLED;
	return STATUS_OK;
}

COMMAND(sys_dis)
{
	card->state = FIRMWARE_RESET;
	return STATUS_OK;
}

COMMAND(enable_lam)
{
	return ddr_size(card) ? cmd_query_ddr(card, command) : STATUS_NO_LAM;
}

COMMAND(disable_lam)
{
	return ddr_size(card) ? STATUS_OK : STATUS_NO_LAM;
}

COMMAND(map_fa)
{
	return area_extend(card, command, &card->icm.firmware) ? STATUS_OK : STATUS_BAD_PARAMETER;
}

COMMAND(run_fw)
{
	u32 pages = fifo_count(&card->icm.firmware);

	if (pages < FIRMWARE_PAGES) {
		rule_broken(card, INIT_2, "RUN_FW came with %u of %d pages", pages, FIRMWARE_PAGES);
		return STATUS_BAD_SYSTEM_STATE;
	}
	card->state = FIRMWARE_ENABLED;
	return STATUS_OK;
}

COMMAND(unmap_fa)
{
	if (card->icm.pages.count || fifo_count(&card->icm.auxiliary))
		rule_broken(card, INIT_9, "UNMAP_FA came before the ICM was given back");
	area_return(card, &card->icm.firmware);
	icm_forget(card);
	card->state = FIRMWARE_RESET;
	return STATUS_OK;
}

COMMAND(mod_stat_cfg)
{
	u32 log_srqs = get_bits(command->in, 0x00, 4, 0);

	if (!get_bit(command->in, 0x00, 7))
		return STATUS_OK;
	if (log_srqs <= LOG_RESERVED_SRQS || log_srqs > LOG_MAX_OBJECTS)
		return STATUS_BAD_PARAMETER;
	card->log_srqs = log_srqs;
	return STATUS_OK;
}

COMMAND(query_hca)
{
	memcpy(command->out, card->hca.parameters, INIT_HCA_BYTES);
	put64(command->out, 0x120, pci_bar_address(card, BAR_UARS));
	return STATUS_OK;
}

COMMAND(close_hca)
{
	for (int i = 0; i < MAX_PORTS; i++)
		if (card->ports[i].set.open && !command->op_mod)
			rule_broken(card, PORT_1, "port %d is still open at CLOSE_HCA", i + 1);
	card_close_hca(card);
	ddr_erase(card);
	card->state = FIRMWARE_ENABLED;
	return STATUS_OK;
}
