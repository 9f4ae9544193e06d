// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Between ib_core's addresses and the chip's address vectors, with their static rates. */

#include "base/fatal.h"
#include "verbs/av.h"
#include "verbs/port.h"

/* What each rate code means: in units of 2.5 Gb/s, or as a divisor of the port's rate */
static const u8 mthca_tavor_rates[MTHCA_RATE_CODES] = { 0, 1, 4, 2 };
static const u8 mthca_memfree_divisors[MTHCA_RATE_CODES] = { 1, 4, 8, 2 };

static u8 mthca_rate_to_code(struct mthca_dev *dev, enum ib_rate wanted, u32 port_num)
{
	return mthca_rate_code(ib_rate_to_mult(wanted), READ_ONCE(mthca_port(dev, port_num)->rate),
			       dev->limits.rates, dev->memfree);
}

static enum ib_rate mthca_code_to_rate(struct mthca_dev *dev, u8 code, u32 port_num)
{
	int full = READ_ONCE(mthca_port(dev, port_num)->rate);

	if (code == MTHCA_RATE_FULL || code >= MTHCA_RATE_CODES)
		return mult_to_ib_rate(full);
	if (!dev->memfree)
		return mult_to_ib_rate(mthca_tavor_rates[code]);
	/* If firmware knows only one reduced rate, that is the lowest there is. */
	if (dev->limits.rates == GENMASK(MTHCA_RATE_FALLBACK, 0))
		return IB_RATE_2_5_GBPS;
	return mult_to_ib_rate(full / mthca_memfree_divisors[code]);
}

/**
 * mthca_av_check() - see whether an address can be encoded
 * @dev: the device
 * @attr: the address
 * @port_num: the port, from 1
 *
 * Return: 0 or -EINVAL.
 */
int mthca_av_check(struct mthca_dev *dev, const struct rdma_ah_attr *attr, u32 port_num)
{
	if (!port_num || port_num > dev->limits.ports)
		return mthca_refuse(dev, -EINVAL, "there is no port %u", port_num);
	if (rdma_ah_get_ah_flags(attr) & IB_AH_GRH &&
	    rdma_ah_read_grh(attr)->sgid_index >= dev->limits.gids)
		return mthca_refuse(dev, -EINVAL, "a port has only %u GIDs", dev->limits.gids);
	return 0;
}

/**
 * mthca_av_encode() - put an address in the chip's form
 * @dev: the device
 * @av: is zeroed, and gets all but its first word
 * @attr: the address, already checked
 * @port_num: the port, from 1
 * @first_gid: the index of the port's first GID. An address handle counts the
 *	GIDs of both ports, and a QP's path only those of its own.
 */
void mthca_av_encode(struct mthca_dev *dev, struct mthca_hw_av *av, const struct rdma_ah_attr *attr,
		     u32 port_num, u32 first_gid)
{
	u8 rate = mthca_rate_to_code(dev, rdma_ah_get_static_rate(attr), port_num);
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	av->lids = be32_encode_bits(rdma_ah_get_path_bits(attr), MTHCA_AV_PATH_BITS) |
		   be32_encode_bits(rdma_ah_get_dlid(attr), MTHCA_AV_DLID);
	av->gid_rate = be32_encode_bits(rate, MTHCA_AV_RATE);
	av->sl_flow = be32_encode_bits(rdma_ah_get_sl(attr), MTHCA_AV_SL);
	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		return;

	av->lids |= cpu_to_be32(MTHCA_AV_GRH);
	av->gid_rate |= be32_encode_bits(first_gid + grh->sgid_index, MTHCA_AV_GID_INDEX) |
			be32_encode_bits(grh->hop_limit, MTHCA_AV_HOP_LIMIT);
	av->sl_flow |= be32_encode_bits(grh->traffic_class, MTHCA_AV_CLASS) |
		       be32_encode_bits(grh->flow_label, MTHCA_AV_FLOW_LABEL);
	memcpy(av->dgid, &grh->dgid, sizeof(av->dgid));
}

/**
 * mthca_av_decode() - turn an address vector back into an address
 * @dev: the device
 * @attr: gets the address; or zeros, for a path that was never loaded
 * @av: the vector
 */
void mthca_av_decode(struct mthca_dev *dev, struct rdma_ah_attr *attr,
		     const struct mthca_hw_av *av)
{
	u32 port_num = be32_get_bits(av->port_pdn, MTHCA_AV_PORT);
	u8 rate = be32_get_bits(av->gid_rate, MTHCA_AV_RATE);
	union ib_gid dgid;

	memset(attr, 0, sizeof(*attr));
	if (!port_num || port_num > dev->limits.ports)
		return;

	attr->type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_port_num(attr, port_num);
	rdma_ah_set_dlid(attr, be32_get_bits(av->lids, MTHCA_AV_DLID));
	rdma_ah_set_path_bits(attr, be32_get_bits(av->lids, MTHCA_AV_PATH_BITS));
	rdma_ah_set_sl(attr, be32_get_bits(av->sl_flow, MTHCA_AV_SL));
	rdma_ah_set_static_rate(attr, mthca_code_to_rate(dev, rate, port_num));
	if (!(av->lids & cpu_to_be32(MTHCA_AV_GRH)))
		return;

	memcpy(&dgid, av->dgid, sizeof(dgid));
	rdma_ah_set_grh(attr, &dgid, be32_get_bits(av->sl_flow, MTHCA_AV_FLOW_LABEL),
			be32_get_bits(av->gid_rate, MTHCA_AV_GID_INDEX) & (dev->limits.gids - 1),
			be32_get_bits(av->gid_rate, MTHCA_AV_HOP_LIMIT),
			be32_get_bits(av->sl_flow, MTHCA_AV_CLASS));
}
