// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The kernel's address handles; libmthca makes its own. None of this sleeps
 * unless the caller allows it.
 *
 * A mem-free send carries the address vector. In Tavor mode it carries a
 * pointer: to the card's memory if we can write there, else to the host's.
 */

#include <linux/dmapool.h>

#include "ah.h"
#include "user.h"

void mthca_avs_down(struct mthca_dev *dev)
{
	mthca_pool_destroy(&dev->avs);
	dma_pool_destroy(dev->host_avs);
}

int mthca_avs_up(struct mthca_dev *dev)
{
	size_t size = sizeof(struct mthca_hw_av);

	dev->host_avs = dma_pool_create("mthca_av", &dev->pdev->dev, size, size, 0);
	if (!dev->host_avs)
		return -ENOMEM;
	if (mthca_pool_init(&dev->avs, 0,
			    (u32)dev->windows[MTHCA_AREA_AV].size / size)) {
		dma_pool_destroy(dev->host_avs);
		return -ENOMEM;
	}
	return 0;
}

static int mthca_ah_place(struct mthca_dev *dev, struct mthca_ah *ah, gfp_t gfp)
{
	dma_addr_t dma;
	u64 address;

	ah->card_slot = mthca_pool_get(&dev->avs);
	if (ah->card_slot >= 0) {
		mthca_area_write(dev, MTHCA_AREA_AV, ah->card_slot * sizeof(ah->av),
				 &ah->av, sizeof(ah->av));
		address = mthca_area_address(mthca_area(dev, MTHCA_AREA_AV),
					     ah->card_slot);
	} else {
		ah->host_copy = dma_pool_alloc(dev->host_avs, gfp, &dma);
		if (!ah->host_copy)
			return -ENOMEM;
		*ah->host_copy = ah->av;
		address = dma;
	}

	ah->wqe.pointer.lkey = cpu_to_be32(ah->ib.pd->local_dma_lkey);
	ah->wqe.pointer.address = cpu_to_be64(address);
	return 0;
}

int mthca_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		    struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibah->device);
	const struct rdma_ah_attr *attr = init->ah_attr;
	struct mthca_ah *ah = to_mthca_ah(ibah);
	struct mthca_hw_route *route = &ah->av.route;
	u32 port = rdma_ah_get_port_num(attr);
	int err = mthca_route_check(dev, attr, port);

	if (err)
		return err;

	ah->av.port_pd = be32_encode_bits(port, MTHCA_ROUTE_PORT) |
			 cpu_to_be32(mthca_pd_number(ibah->pd));
	mthca_route_encode(dev, route, attr, port, (port - 1) * dev->limits.gids);
	route->global |= cpu_to_be32(MTHCA_AV_MAX_MESSAGE);
	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		route->dgid[3] = cpu_to_be32(MTHCA_AV_NO_DGID);

	if (!dev->memfree)
		return mthca_ah_place(dev, ah,
				      init->flags & RDMA_CREATE_AH_SLEEPABLE ?
				      GFP_KERNEL : GFP_ATOMIC);
	ah->wqe.av = ah->av;
	return 0;
}

int mthca_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	const struct mthca_hw_av *av = &to_mthca_ah(ibah)->av;

	mthca_route_decode(to_mthca(ibah->device), attr, &av->route,
			   be32_get_bits(av->port_pd, MTHCA_ROUTE_PORT));
	return 0;
}

int mthca_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct mthca_dev *dev = to_mthca(ibah->device);
	struct mthca_ah *ah = to_mthca_ah(ibah);

	if (ah->host_copy)
		dma_pool_free(dev->host_avs, ah->host_copy,
			      be64_to_cpu(ah->wqe.pointer.address));
	else if (!dev->memfree)
		mthca_pool_put(&dev->avs, ah->card_slot);
	return 0;
}
