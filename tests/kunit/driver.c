// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Kbuild puts shim.h and then the real driver in front of this file, all but its
 * proofs. Here is what stands in for those.
 */

#include "driver.h"

struct pci_driver * const driver_pci = &mthca_driver;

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

static unsigned long driver_pool_in_use(const struct mthca_pool *pool)
{
	return bitmap_weight(pool->used, pool->size);
}

static unsigned long driver_icm_in_use(const struct mthca_icm *icm)
{
	unsigned long sum = 0;

	for (int id = 0; id < MTHCA_ICM_TABLES; id++)
		for (u32 index = 0; index < icm->tables[id].chunk_count; index++)
			if (icm->tables[id].chunks[index])
				sum += icm->tables[id].chunks[index]->users;
	return sum;
}

/* A sum of all that objects hold besides memory. A stop would hide a leak of those. */
unsigned long driver_numbers_in_use(struct mthca_dev *dev)
{
	const struct mthca_resources *res = dev->res;
	const struct mthca_pool *pools[] = {
		&res->qps.pool, &res->cqs.pool, &res->srqs.pool, &res->pds, &res->mpts, &res->mtts,
		&dev->uar->others,
	};
	unsigned long sum = atomic_read(&dev->sw_flush->kernel_rc_qps) +
			    !list_empty(&res->kernel_mrs) + !list_empty(&dev->ucontexts->list);

	for (int i = 0; i < ARRAY_SIZE(pools); i++)
		sum += driver_pool_in_use(pools[i]);
	/* A chip that has failed is not told of a detach, and a replay frees all these. */
	if (!mthca_failed(dev))
		sum += driver_pool_in_use(&dev->mgm_table->spare);
	for (u32 port_num = 1; port_num <= dev->limits.ports; port_num++)
		sum += mthca_port(dev, port_num)->special_qps;
	for (unsigned int i = MTHCA_BASIC_EQS; i < dev->eq_table->count; i++)
		sum += dev->eq_table->eqs[i].mask - MTHCA_EQ_BATCH -
		       atomic_read(&dev->eq_table->eqs[i].cq_room);
	if (!dev->memfree)
		return sum + driver_pool_in_use(&dev->av_table->on_card) +
		       !list_empty(&dev->av_table->handles);
	return sum + driver_pool_in_use(&dev->db_recs->pools[MTHCA_DB_RECS_LOW]) +
	       driver_pool_in_use(&dev->db_recs->pools[MTHCA_DB_RECS_HIGH]) +
	       driver_icm_in_use(dev->icm);
}

/* The fake executes no request, so it could prove nothing. */
int mthca_prove_card(struct mthca_dev *dev)
{
	return 0;
}
