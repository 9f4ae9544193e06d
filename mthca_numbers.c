// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The device's pools of numbers, and numbers with context memory behind them. */

#include "dev.h"

void mthca_numbers_down(struct mthca_dev *dev)
{
	dev->card->qp_generation = dev->qps.generation + 1;
	mthca_table_destroy(&dev->srqs);
	mthca_table_destroy(&dev->cqs);
	mthca_table_destroy(&dev->qps);
	mthca_pool_destroy(&dev->spare_groups);
	mthca_pool_destroy(&dev->mtts);
	mthca_pool_destroy(&dev->mpts);
	mthca_pool_destroy(&dev->pds);
}

/* So that no process can keep IPoIB or storage from making a connection */
static void mthca_numbers_reserve(struct mthca_dev *dev)
{
	/* Each command of a storage client has a region of its own. */
	u32 regions = mthca_params.fast_reg ? 32768 : 4096;

	mthca_pool_reserve(&dev->qps.pool, 1024);
	mthca_pool_reserve(&dev->cqs.pool, 1024);
	mthca_pool_reserve(&dev->srqs.pool, 32);
	mthca_pool_reserve(&dev->pds, 256);
	mthca_pool_reserve(&dev->mpts, regions);
	mthca_pool_reserve(&dev->mtts, 4 * regions);
	mthca_pool_reserve(&dev->spare_groups, 128);
}

int mthca_numbers_up(struct mthca_dev *dev)
{
	const struct mthca_area *qp = mthca_area(dev, MTHCA_AREA_QP);
	const struct mthca_area *cq = mthca_area(dev, MTHCA_AREA_CQ);
	const struct mthca_area *srq = mthca_area(dev, MTHCA_AREA_SRQ);
	const struct mthca_area *mpt = mthca_area(dev, MTHCA_AREA_MPT);
	const struct mthca_area *mtt = mthca_area(dev, MTHCA_AREA_MTT);
	u32 groups = mthca_area(dev, MTHCA_AREA_GROUP)->count;
	u32 first_qp = dev->layout.first_special_qp + MTHCA_SPECIAL_QPS;

	mutex_init(&dev->group_lock);
	dev->pd = dev->limits.reserved_pds;
	/* Peers still have the old QPs' connections, and refuse their numbers. */
	dev->qps.generation = dev->card->qp_generation;

	if (mthca_pool_init(&dev->pds, dev->pd + 1, MTHCA_PDS) ||
	    mthca_pool_init(&dev->mpts, mpt->reserved, mpt->count) ||
	    mthca_pool_init(&dev->mtts, mtt->reserved, mtt->count) ||
	    mthca_pool_init(&dev->spare_groups, groups / 2, groups) ||
	    mthca_table_init(&dev->qps, first_qp, qp->count, true) ||
	    mthca_table_init(&dev->cqs, cq->reserved, cq->count, true) ||
	    mthca_table_init(&dev->srqs, srq->reserved, srq->count, false)) {
		mthca_numbers_down(dev);
		return -ENOMEM;
	}

	dev->qps.generation %= dev->qps.generations;
	mthca_numbers_reserve(dev);
	return 0;
}

/* Returns the number for a new QP, CQ or SRQ, or a negative error. */
int mthca_number_get(struct mthca_dev *dev, struct mthca_table *table,
		     enum mthca_area_id area, bool user)
{
	int number = mthca_table_get(table, user);
	int err;

	if (number < 0)
		return mthca_refuse(dev, number, "no %s is free",
				    area == MTHCA_AREA_CQ ? "CQ (see num_cq)" : "SRQ");

	err = mthca_icm_get(dev, area, number & table->mask, 1);
	if (err) {
		mthca_table_put(table, number);
		return err;
	}
	return number;
}

void mthca_number_put(struct mthca_dev *dev, struct mthca_table *table,
		      enum mthca_area_id area, u32 number)
{
	mthca_icm_put(dev, area, number & table->mask, 1);
	mthca_table_put(table, number);
}
