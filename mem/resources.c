// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The device's supplies of numbers, and the share of each that the kernel keeps. */

#include "base/fatal.h"
#include "base/params.h"
#include "mem/icm.h"
#include "mem/resources.h"

#define MTHCA_PDS	32768

/* So that no process can keep IPoIB or storage from making a connection */
static void mthca_resources_reserve(struct mthca_resources *res)
{
	/* With fast registration, each command of a storage client has a region. */
	u32 regions = mthca_params.fast_reg ? 32768 : 4096;

	mthca_pool_reserve(&res->qps.pool, 1024);
	mthca_pool_reserve(&res->cqs.pool, 1024);
	mthca_pool_reserve(&res->srqs.pool, 32);
	mthca_pool_reserve(&res->pds, 256);
	mthca_pool_reserve(&res->mpts, regions);
	mthca_pool_reserve(&res->mtts, 4 * regions);
}

static void mthca_resources_free(struct mthca_resources *res)
{
	mthca_registry_cleanup(&res->srqs);
	mthca_registry_cleanup(&res->cqs);
	mthca_registry_cleanup(&res->qps);
	mthca_pool_cleanup(&res->mtts);
	mthca_pool_cleanup(&res->mpts);
	mthca_pool_cleanup(&res->pds);
	kfree(res);
}

/**
 * mthca_resources_init() - make the supplies, in the sizes of the profile
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_resources_init(struct mthca_dev *dev)
{
	const struct mthca_table *qp = mthca_table(dev, MTHCA_TABLE_QP);
	const struct mthca_table *cq = mthca_table(dev, MTHCA_TABLE_CQ);
	const struct mthca_table *srq = mthca_table(dev, MTHCA_TABLE_SRQ);
	const struct mthca_table *mpt = mthca_table(dev, MTHCA_TABLE_MPT);
	const struct mthca_table *mtt = mthca_table(dev, MTHCA_TABLE_MTT);
	u32 first_qpn = dev->profile.first_special_qpn + MTHCA_SPECIAL_QPS;
	struct mthca_resources *res = kzalloc(sizeof(*res), GFP_KERNEL);

	if (!res)
		return -ENOMEM;
	mutex_init(&res->kernel_mrs_lock);
	INIT_LIST_HEAD(&res->kernel_mrs);
	res->driver_pdn = dev->limits.reserved_pds;
	if (mthca_pool_init(&res->pds, res->driver_pdn + 1, MTHCA_PDS) ||
	    mthca_pool_init(&res->mpts, mpt->reserved, mpt->count) ||
	    mthca_pool_init(&res->mtts, mtt->reserved, mtt->count) ||
	    mthca_registry_init(&res->qps, first_qpn, qp->count, true) ||
	    mthca_registry_init(&res->cqs, cq->reserved, cq->count, true) ||
	    mthca_registry_init(&res->srqs, srq->reserved, srq->count, false)) {
		mthca_resources_free(res);
		return -ENOMEM;
	}

	/* After a reset, peers refuse a connection from a QP number that they still know. */
	res->qps.generation = dev->card->qpn_generation % res->qps.generations;
	mthca_resources_reserve(res);
	dev->res = res;
	return 0;
}

/**
 * mthca_resources_cleanup() - free the supplies
 * @dev: the device
 */
void mthca_resources_cleanup(struct mthca_dev *dev)
{
	dev->card->qpn_generation = dev->res->qps.generation + 1;
	mthca_resources_free(dev->res);
}

/**
 * mthca_number_alloc() - take the number for a new CQ or SRQ, with memory for
 *	its context
 * @dev: the device
 * @registry: that of the CQs, or of the SRQs
 * @table_id: the table of their contexts
 * @user: whether it is for a process
 *
 * Return: the number, or a negative error.
 */
int mthca_number_alloc(struct mthca_dev *dev, struct mthca_registry *registry,
		       enum mthca_table_id table_id, bool user)
{
	int number = mthca_registry_get(registry, user);
	int err;

	if (number < 0)
		return mthca_refuse(dev, number, "no %s is free",
				    table_id == MTHCA_TABLE_CQ ? "CQ (see num_cq)" : "SRQ");

	err = mthca_icm_get(dev, table_id, number & registry->mask, 1);
	if (err) {
		mthca_registry_put(registry, number);
		return err;
	}
	return number;
}

/**
 * mthca_number_free() - undo mthca_number_alloc()
 * @dev: the device
 * @registry: that of the CQs, or of the SRQs
 * @table_id: the table of their contexts
 * @number: the number
 */
void mthca_number_free(struct mthca_dev *dev, struct mthca_registry *registry,
		       enum mthca_table_id table_id, u32 number)
{
	mthca_icm_put(dev, table_id, number & registry->mask, 1);
	mthca_registry_put(registry, number);
}
