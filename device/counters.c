// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The counters of "rdma statistic". They last through recoveries. */

#include "device/ibdev.h"
#include "eq.h"

static const struct rdma_stat_desc mthca_counter_names[MTHCA_COUNTERS] = {
	[MTHCA_COUNT_COMMANDS].name = "commands",
	[MTHCA_COUNT_COMMAND_ERRORS].name = "command_errors",
	[MTHCA_COUNT_COMMAND_TIMEOUTS].name = "command_timeouts",
	[MTHCA_COUNT_KEY_SYNCS].name = "key_syncs",
	[MTHCA_COUNT_COMPLETION_EVENTS].name = "completion_events",
	[MTHCA_COUNT_ASYNC_EVENTS].name = "async_events",
	[MTHCA_COUNT_LOST_INTERRUPTS].name = "lost_interrupts",
	[MTHCA_COUNT_BAD_ENTRIES].name = "bad_entries",
	[MTHCA_COUNT_FLUSH_ERRORS].name = "flush_errors",
	[MTHCA_COUNT_LOCAL_ERRORS].name = "local_errors",
	[MTHCA_COUNT_REMOTE_ERRORS].name = "remote_errors",
	[MTHCA_COUNT_RETRY_ERRORS].name = "retry_errors",
	[MTHCA_COUNT_RNR_ERRORS].name = "rnr_errors",
	[MTHCA_COUNT_FAILURES].name = "failures",
	[MTHCA_COUNT_RECOVERIES].name = "recoveries",
	[MTHCA_COUNT_REPLAYS].name = "replays",
	[MTHCA_COUNT_NEW_DEVICES].name = "new_devices",
};

/* The counters are the card's, but "rdma statistic" shows only ports'. */
static struct rdma_hw_stats *mthca_alloc_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(mthca_counter_names, MTHCA_COUNTERS, 0);
}

static int mthca_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
			   u32 port, int index)
{
	struct mthca_dev *dev = to_mthca(ibdev);

	for (int i = 0; i < MTHCA_COUNTERS; i++)
		stats->value[i] = atomic_long_read(&dev->card->counters[i]);
	stats->value[MTHCA_COUNT_COMPLETION_EVENTS] += mthca_eq_completion_events(dev);
	return MTHCA_COUNTERS;
}

const struct ib_device_ops mthca_counter_ops = {
	.alloc_hw_port_stats = mthca_alloc_stats,
	.get_hw_stats = mthca_get_stats,
};
