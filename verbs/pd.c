// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Protection domains. To the chip a PD is only a number, which QPs and keys must share. */

#include "base/fatal.h"
#include "mem/resources.h"
#include "verbs/pd.h"
#include "verbs/ucontext.h"

/**
 * mthca_alloc_pd() - make a protection domain
 * @ibpd: the protection domain
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * Return: 0 or a negative error.
 */
int mthca_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibpd->device);
	struct mthca_pd *pd = container_of(ibpd, struct mthca_pd, ib);
	int pdn, err;

	pd->context = mthca_udata_context(udata);
	err = mthca_context_check(pd->context);
	if (err)
		return err;

	pdn = mthca_pool_get(&dev->res->pds, udata);
	if (pdn < 0)
		return mthca_refuse(dev, pdn, "no PD is free");
	pd->pdn = pdn;

	err = udata ? mthca_udata_put_number(udata, pdn) : 0;
	if (err)
		mthca_pool_put(&dev->res->pds, pdn);
	return err;
}

/**
 * mthca_dealloc_pd() - destroy a protection domain that nothing uses
 * @ibpd: the protection domain
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * Return: 0.
 */
int mthca_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	mthca_pool_put(&to_mthca(ibpd->device)->res->pds, mthca_pdn(ibpd));
	return 0;
}
