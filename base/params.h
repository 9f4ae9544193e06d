/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Module parameters. */
#ifndef MTHCA_BASE_PARAMS_H
#define MTHCA_BASE_PARAMS_H

#include <linux/types.h>

#define MTHCA_MAX_SEGMENT_SHIFT	5

/* How large the chip's tables should be; all are powers of two. */
struct mthca_sizes {
	int num_qp;
	int rdb_per_qp;
	int num_cq;
	int num_mcg;
	int num_mpt;
	int num_mtt;
	int num_udav;
	int fmr_reserved_mtts;
	int log_mtts_per_seg;
};

#define MTHCA_DEFAULT_SIZES {		\
	.num_qp = 65536,		\
	.rdb_per_qp = 4,		\
	.num_cq = 65536,		\
	.num_mcg = 8192,		\
	.num_mpt = 131072,		\
	.num_mtt = 1048576,		\
	.num_udav = 32768,		\
	.fmr_reserved_mtts = 262144,	\
	.log_mtts_per_seg = 3,		\
}

struct mthca_params {
	struct mthca_sizes sizes;
	int debug_level;
	int msi_x;
	int tune_pci;
	int fw_cmd_doorbell;
	int catas_reset_disable;
	unsigned int cmd_timeout;
	unsigned int recovery_window;
	unsigned int comp_vectors;
	unsigned short storage_usecs;
	unsigned short storage_completions;
	bool recover_in_place;
	bool large_pages;
	bool inline_headers;
	bool fast_reg;
};

extern struct mthca_params mthca_params;

void mthca_params_correct(struct mthca_sizes *sizes);

#endif
