/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Flushing the kernel's queues in software, once the chip is halted. */

#ifndef MTHCA_DATAPATH_SW_FLUSH_H
#define MTHCA_DATAPATH_SW_FLUSH_H

#include "cq.h"

struct mthca_sw_flush {
	struct mthca_dev *dev;
	struct work_struct work;	/* raises the events that the chip would have */
	/* mthca_sw_flush_status() needs to know these two. */
	atomic_t kernel_rc_qps;
	bool unregistering;
};

int mthca_sw_flush_init(struct mthca_dev *dev);
void mthca_sw_flush_cleanup(struct mthca_dev *dev);
__cold void mthca_sw_flush_wake(struct mthca_dev *dev);
int mthca_sw_flush_poll(struct mthca_cq *cq, int budget, struct ib_wc *wc);

#endif
