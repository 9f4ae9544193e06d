// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Kbuild puts shim.h and then the real driver in front of this file, all but its
 * module, its trap agents, its proofs and devlink. Here is what stands in for those.
 */

#include "driver.h"

/* As if an unused send queue had completed so many requests */
void driver_age_send_queue(struct ib_qp *ibqp, unsigned int requests)
{
	struct mthca_qp *qp = to_mthca_qp(ibqp);

	qp->sq.head = requests;
	qp->sq.tail = requests;
	qp->fastreg_sq->applied = requests;
	qp->fastreg_sq->linked = requests;
	qp->fastreg_sq->serial = requests;
}

/* Waits until the queue's tasklet, and any work item that it needs, have no more to do. */
void driver_settle_send_queue(struct ib_qp *ibqp)
{
	struct tasklet_struct *tasklet = &to_mthca_qp(ibqp)->fastreg_sq->waiter.tasklet;

	do {
		while (READ_ONCE(tasklet->state))
			schedule_timeout_uninterruptible(1);
		flush_workqueue(to_mthca(ibqp->device)->card->work_queue);
	} while (READ_ONCE(tasklet->state));
}

/* Counts an invalidation, and has it synced. A case's own copy of that would miss the shim. */
void driver_invalidate_and_sync(struct mthca_dev *dev)
{
	guard(mthca_no_replay)(dev);
	mthca_key_sync(dev, mthca_key_invalidated(dev));
}

/* The fake executes no request, so it could prove nothing. */
int mthca_prove_card(struct mthca_dev *dev)
{
	return 0;
}

/* MAD agents exist only on a device that ib_core knows. */
int mthca_traps_check(struct mthca_dev *dev)
{
	return 0;
}

void mthca_trap_forward(struct mthca_port *port, const struct ib_mad *trap)
{
}
