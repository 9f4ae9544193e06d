/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Interrupt moderation for the kernel's CQs. */

#ifndef MTHCA_DATAPATH_MODERATION_H
#define MTHCA_DATAPATH_MODERATION_H

#include "cq.h"

/**
 * struct mthca_moderation - the state of one CQ's moderation
 * @cq: the CQ, whose lock guards the rest
 * @period: the most microseconds that an arm is delayed; 0 if none is
 * @count: how many completions to gather meanwhile; 0 for no limit
 * @delaying: the consumer has armed the CQ, and @timer will pass that on
 * @last_cons_index: the CQ's consumer index at the last arm
 * @last_arm: its time in nanoseconds
 * @timer: arms the CQ
 */
struct mthca_moderation {
	struct mthca_cq *cq;
	u16 period;
	u16 count;
	bool delaying;
	u32 last_cons_index;
	u64 last_arm;
	struct hrtimer timer;
};

int mthca_moderation_init(struct mthca_cq *cq, enum hrtimer_restart (*arm)(struct hrtimer *));
void mthca_moderation_stop(struct mthca_cq *cq);
bool mthca_moderation_delay_arm(struct mthca_cq *cq, bool solicited);
int mthca_modify_cq(struct ib_cq *ibcq, u16 count, u16 period);

#endif
