// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Module parameters, and the corrections that need no card. */

#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "base/params.h"

struct mthca_params mthca_params = {
	.sizes = MTHCA_DEFAULT_SIZES,
	.msi_x = 1,
	.cmd_timeout = 60,
	.recovery_window = 30,
	.storage_completions = 16,
	.recover_in_place = true,
	.large_pages = true,
};

#define MTHCA_PARAM(name, type, mode, text)				\
	module_param_named(name, mthca_params.name, type, mode);	\
	MODULE_PARM_DESC(name, text)
#define MTHCA_SIZE_PARAM(name, text)					\
	module_param_named(name, mthca_params.sizes.name, int, 0444);	\
	MODULE_PARM_DESC(name, text)

MTHCA_PARAM(debug_level, int, 0644,
	    "Above 0, log the cause of each refused request (default 0)");
MTHCA_PARAM(msi_x, int, 0444, "Try MSI-X before the INTx line (default 1)");
MTHCA_PARAM(tune_pci, int, 0444,
	    "Raise the size of the card's PCI reads to the limit (default 0)");
MTHCA_PARAM(fw_cmd_doorbell, int, 0644,
	    "Post firmware commands by doorbell where offered (default 0)");
MTHCA_PARAM(catas_reset_disable, int, 0644,
	    "Leave a failed card as it is, without a reset (default 0)");
MTHCA_PARAM(recovery_window, uint, 0644,
	    "Seconds a card must stay up for its failures to be forgotten (default 30)");
MTHCA_PARAM(recover_in_place, bool, 0644,
	    "Keep the RDMA device through a reset; N registers a new one (default Y)");
MTHCA_PARAM(comp_vectors, uint, 0444,
	    "Completion vectors per card; 0 means one per CPU (default 0)");
MTHCA_PARAM(storage_usecs, ushort, 0644,
	    "Microseconds that a storage completion may wait to share an interrupt (default 0)");
MTHCA_PARAM(storage_completions, ushort, 0644,
	    "How many completions storage_usecs aims to gather; 0 means no limit (default 16)");
MTHCA_PARAM(large_pages, bool, 0644,
	    "Use 2 MiB pages and packed translations, if the card proves them (default Y)");
MTHCA_PARAM(inline_headers, bool, 0644,
	    "Put the headers of management packets in the WQE; unconfirmed on cards (default N)");
MTHCA_PARAM(fast_reg, bool, 0444,
	    "Offer fast memory registration, done in software (default N)");

MTHCA_SIZE_PARAM(num_qp, "Queue pairs per card (default 65536)");
MTHCA_SIZE_PARAM(rdb_per_qp, "Incoming reads and atomics per QP (default 4)");
MTHCA_SIZE_PARAM(num_cq, "Completion queues per card (default 65536)");
MTHCA_SIZE_PARAM(num_mcg, "Multicast groups per card (default 8192)");
MTHCA_SIZE_PARAM(num_mpt, "Memory regions per card (default 131072)");
MTHCA_SIZE_PARAM(num_mtt, "Translation segments per card (default 1048576)");
MTHCA_SIZE_PARAM(num_udav,
		 "Address vectors in a Tavor-mode card's memory (default 32768)");
MTHCA_SIZE_PARAM(fmr_reserved_mtts,
		 "Segments that a 32-bit host maps in Tavor mode (default 262144)");
MTHCA_SIZE_PARAM(log_mtts_per_seg,
		 "Log2 of translation entries per segment, 1 to 5 (default 3)");

#define MTHCA_MAX_CMD_TIMEOUT	3600

static int mthca_set_timeout(const char *text, const struct kernel_param *param)
{
	int err = param_set_uint_minmax(text, param, 1, MTHCA_MAX_CMD_TIMEOUT);

	if (err)
		pr_err("cmd_timeout takes 1 to %d seconds\n",
		       MTHCA_MAX_CMD_TIMEOUT);
	return err;
}

module_param_call(cmd_timeout, mthca_set_timeout, param_get_uint,
		  &mthca_params.cmd_timeout, 0644);
MODULE_PARM_DESC(cmd_timeout,
		 "Seconds before silent firmware counts as failed (default 60)");

static void mthca_correct_param(const char *name, int *value, int right, const char *rule)
{
	if (*value == right)
		return;
	pr_warn("%s=%d must be %s; using %d\n", name, *value, rule, right);
	*value = right;
}

static void mthca_correct_size(const char *name, int *value, int default_value)
{
	int right = *value > 0 ? roundup_pow_of_two(min(*value, SZ_1G)) : default_value;

	mthca_correct_param(name, value, right, "a power of two up to 2^30");
}

/**
 * mthca_params_correct() - replace each size that no card could take, with a
 *	warning
 * @sizes: the sizes
 */
void mthca_params_correct(struct mthca_sizes *sizes)
{
	static const struct mthca_sizes defaults = MTHCA_DEFAULT_SIZES;

#define CORRECT(name) mthca_correct_size(#name, &sizes->name, defaults.name)
	CORRECT(num_qp);
	CORRECT(rdb_per_qp);
	CORRECT(num_cq);
	CORRECT(num_mcg);
	CORRECT(num_mpt);
	CORRECT(num_mtt);
	CORRECT(num_udav);
	CORRECT(fmr_reserved_mtts);
#undef CORRECT

	if (sizes->fmr_reserved_mtts >= sizes->num_mtt)
		mthca_correct_param("fmr_reserved_mtts", &sizes->fmr_reserved_mtts,
				    sizes->num_mtt / 2, "below num_mtt");

	if (sizes->log_mtts_per_seg < 1 ||
	    sizes->log_mtts_per_seg > MTHCA_MAX_SEGMENT_SHIFT)
		mthca_correct_param("log_mtts_per_seg", &sizes->log_mtts_per_seg,
				    defaults.log_mtts_per_seg, "1 to 5");
}
