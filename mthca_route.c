// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Routes, as address vectors and QP paths hold them, and their static rates. */

#include "ah.h"

/* Rates are in units of 2.5 Gb/s. Mem-free codes are shares of the port's. */
static const u8 mthca_tavor_rates[MTHCA_RATE_CODES] = { 0, 1, 4, 2 };
static const u8 mthca_memfree_divisors[MTHCA_RATE_CODES] = { 1, 4, 8, 2 };

static u8 mthca_rate_code(struct mthca_dev *dev, enum ib_rate wanted, u32 port)
{
	int full = READ_ONCE(mthca_port(dev, port)->rate);
	int rate = ib_rate_to_mult(wanted);
	u8 code = MTHCA_RATE_FULL;

	if (rate <= 0 || rate >= full)
		return MTHCA_RATE_FULL;

	if (dev->memfree) {
		/* The largest share that is no faster; failing that, an eighth */
		code = full <= 2 * rate ? 3 : full <= 4 * rate ? 1 : 2;
	} else {
		for (u8 i = 0; i < MTHCA_RATE_CODES; i++)
			if (mthca_tavor_rates[i] == rate)
				code = i;
	}
	return dev->limits.rates & BIT(code) ? code : MTHCA_RATE_FALLBACK;
}

static enum ib_rate mthca_rate_of(struct mthca_dev *dev, u8 code, u32 port)
{
	int full = READ_ONCE(mthca_port(dev, port)->rate);

	if (code == MTHCA_RATE_FULL || code >= MTHCA_RATE_CODES)
		return mult_to_ib_rate(full);
	if (!dev->memfree)
		return mult_to_ib_rate(mthca_tavor_rates[code]);
	/* Firmware with a single lower rate means the lowest by it. */
	if (dev->limits.rates == GENMASK(MTHCA_RATE_FALLBACK, 0))
		return IB_RATE_2_5_GBPS;
	return mult_to_ib_rate(full / mthca_memfree_divisors[code]);
}

int mthca_route_check(struct mthca_dev *dev, const struct rdma_ah_attr *attr,
		      u32 port)
{
	if (!port || port > dev->limits.ports)
		return mthca_refuse(dev, -EINVAL, "there is no port %u", port);
	if (rdma_ah_get_ah_flags(attr) & IB_AH_GRH &&
	    rdma_ah_read_grh(attr)->sgid_index >= dev->limits.gids)
		return mthca_refuse(dev, -EINVAL, "a port has only %u GIDs",
				    dev->limits.gids);
	return 0;
}

/* @first_gid is where the port's GIDs start, as this kind of route counts. */
void mthca_route_encode(struct mthca_dev *dev, struct mthca_hw_route *route,
			const struct rdma_ah_attr *attr, u32 port,
			u32 first_gid)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	u8 rate = mthca_rate_code(dev, rdma_ah_get_static_rate(attr), port);

	*route = (struct mthca_hw_route){
		.local = be32_encode_bits(rdma_ah_get_path_bits(attr),
					  MTHCA_ROUTE_PATH_BITS) |
			 be32_encode_bits(rdma_ah_get_dlid(attr), MTHCA_ROUTE_DLID),
		.global = be32_encode_bits(rate, MTHCA_ROUTE_RATE),
		.flow = be32_encode_bits(rdma_ah_get_sl(attr), MTHCA_ROUTE_SL),
	};
	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		return;

	route->local |= cpu_to_be32(MTHCA_ROUTE_GRH);
	route->global |= be32_encode_bits(first_gid + grh->sgid_index,
					  MTHCA_ROUTE_GID_INDEX) |
			 be32_encode_bits(grh->hop_limit, MTHCA_ROUTE_HOP_LIMIT);
	route->flow |= be32_encode_bits(grh->traffic_class, MTHCA_ROUTE_CLASS) |
		       be32_encode_bits(grh->flow_label, MTHCA_ROUTE_FLOW_LABEL);
	memcpy(route->dgid, &grh->dgid, sizeof(route->dgid));
}

/* A path that was never loaded has no port, and leaves @attr empty. */
void mthca_route_decode(struct mthca_dev *dev, struct rdma_ah_attr *attr,
			const struct mthca_hw_route *route, u32 port)
{
	u8 rate = be32_get_bits(route->global, MTHCA_ROUTE_RATE);
	union ib_gid dgid;

	memset(attr, 0, sizeof(*attr));
	if (!port || port > dev->limits.ports)
		return;

	attr->type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_port_num(attr, port);
	rdma_ah_set_dlid(attr, be32_get_bits(route->local, MTHCA_ROUTE_DLID));
	rdma_ah_set_path_bits(attr, be32_get_bits(route->local,
						  MTHCA_ROUTE_PATH_BITS));
	rdma_ah_set_sl(attr, be32_get_bits(route->flow, MTHCA_ROUTE_SL));
	rdma_ah_set_static_rate(attr, mthca_rate_of(dev, rate, port));
	if (!(route->local & cpu_to_be32(MTHCA_ROUTE_GRH)))
		return;

	memcpy(&dgid, route->dgid, sizeof(dgid));
	rdma_ah_set_grh(attr, &dgid,
			be32_get_bits(route->flow, MTHCA_ROUTE_FLOW_LABEL),
			be32_get_bits(route->global, MTHCA_ROUTE_GID_INDEX) &
			(dev->limits.gids - 1),
			be32_get_bits(route->global, MTHCA_ROUTE_HOP_LIMIT),
			be32_get_bits(route->flow, MTHCA_ROUTE_CLASS));
}
