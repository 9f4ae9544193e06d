// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The four cards of reference 03, section 6. */
#include "config.h"

#define VERSION(major, minor, subminor) ((u64)(major) << 32 | (minor) << 16 | (subminor))

#define TAVOR_MODE \
	.ports = 2, .data_vls = 8, .log_commands = 6, .log_pds = 24, .log_queue_size = 16, \
	.largest_wqe = 1008, .extended_qp_bytes = 32

#define MEMFREE_MODE \
	.memfree = true, .express = true, .node_revision = 0xa0, .log_commands = 4, \
	.log_pds = 23, .reserved_pds = 4, .log_queue_size = 14, .largest_wqe = 496

static const struct chip chips[] = {
	{
		TAVOR_MODE,
		.name = "tavor",
		.description = "MT23108 InfiniHost Mellanox Technologies",
		.board = "MT_0030000001",
		.device = 0x5a44,
		.silicon = 0x5a44,
		.pci_revision = 0xa1,
		.node_revision = 0xa1,
		.firmware = VERSION(3, 5, 0),
	}, {
		TAVOR_MODE,
		.name = "arbel-compat",
		.description = "MT25208 InfiniHostEx Mellanox Technologies",
		.board = "MT_00B0010001",
		.device = 0x6278,
		.silicon = 0x6278,
		.pci_revision = 0x20,
		.node_revision = 0x20,
		.express = true,
		.ddr_link = true,
		.firmware = VERSION(4, 8, 930),
	}, {
		MEMFREE_MODE,
		.name = "arbel",
		.description = "MT25218 InfiniHostEx Mellanox Technologies",
		.board = "MT_0370130002",
		.device = 0x6282,
		.silicon = 0x6278,
		.pci_revision = 0xa0,
		.ports = 2,
		.data_vls = 8,
		.extended_qp_bytes = 32,
		.firmware = VERSION(5, 3, 0),
	}, {
		MEMFREE_MODE,
		.name = "sinai",
		.description = "MT25204 InfiniHostLx Mellanox Technologies",
		.board = "MT_03B0120001",
		.device = 0x6274,
		.silicon = 0x6274,
		.pci_revision = 0x20,
		.sinai = true,
		.ddr_link = true,
		.ports = 1,
		.data_vls = 4,
		.extended_qp_bytes = 64,
		.firmware = VERSION(1, 2, 0),
	},
};

const struct chip *chip_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
		if (!strcasecmp(chips[i].name, name))
			return &chips[i];
	return NULL;
}
