// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends on QP0 and QP1, for which software builds the whole packet. */

#include <rdma/ib_cache.h>
#include <rdma/ib_pack.h>

#include "ah.h"
#include "post.h"

#define MTHCA_ICRC_BYTES	4
#define MTHCA_MANAGEMENT_VL	15
#define MTHCA_QKEY_FROM_QP	BIT(31)

#define MTHCA_LRH_VL		GENMASK(31, 28)
#define MTHCA_LRH_SL		GENMASK(23, 20)
#define MTHCA_LRH_NEXT		GENMASK(17, 16)
#define MTHCA_LRH_NEXT_BTH	2
#define MTHCA_LRH_NEXT_GRH	3
#define MTHCA_LRH_WORDS		GENMASK(26, 16)
#define MTHCA_GRH_VERSION	GENMASK(31, 28)
#define MTHCA_GRH_VERSION_IB	6
#define MTHCA_GRH_NEXT_BTH	0x1b
#define MTHCA_BTH_OPCODE	GENMASK(31, 24)
#define MTHCA_BTH_SOLICITED	BIT(23)
#define MTHCA_BTH_PAD		GENMASK(21, 20)

/* What the headers need to know, beyond the request itself */
struct mthca_packet {
	const struct mthca_hw_route *route;
	const union ib_gid *sgid;	/* NULL without a GRH */
	u32 payload;
	u32 pad;
	u16 pkey;
	u16 dlid;
	u8 sl;
	bool qp0;
	bool immediate;
};

/* Bytes from the BTH to the ICRC */
static u32 mthca_transport_bytes(const struct mthca_packet *packet)
{
	return IB_BTH_BYTES + IB_DETH_BYTES +
	       (packet->immediate ? sizeof(__be32) : 0) + packet->payload +
	       packet->pad + MTHCA_ICRC_BYTES;
}

static __be32 *mthca_put_lrh(__be32 *word, const struct mthca_packet *packet)
{
	u32 bytes = IB_LRH_BYTES + (packet->sgid ? IB_GRH_BYTES : 0) +
		    mthca_transport_bytes(packet);
	u32 slid = be32_get_bits(packet->route->local, MTHCA_ROUTE_PATH_BITS);

	if (packet->dlid == be16_to_cpu(IB_LID_PERMISSIVE))
		slid = packet->dlid;

	*word++ = cpu_to_be32(FIELD_PREP(MTHCA_LRH_VL,
					 packet->qp0 ? MTHCA_MANAGEMENT_VL : 0) |
			      FIELD_PREP(MTHCA_LRH_SL, packet->sl) |
			      FIELD_PREP(MTHCA_LRH_NEXT,
					 packet->sgid ? MTHCA_LRH_NEXT_GRH :
							MTHCA_LRH_NEXT_BTH) |
			      packet->dlid);
	*word++ = cpu_to_be32(FIELD_PREP(MTHCA_LRH_WORDS, bytes / 4) | slid);
	return word;
}

/* A route has the traffic class and the flow label where a GRH has them. */
static __be32 *mthca_put_grh(__be32 *word, const struct mthca_packet *packet)
{
	const struct mthca_hw_route *route = packet->route;
	struct ib_grh grh = {
		.version_tclass_flow =
			(route->flow & ~cpu_to_be32(MTHCA_ROUTE_SL)) |
			be32_encode_bits(MTHCA_GRH_VERSION_IB, MTHCA_GRH_VERSION),
		.paylen = cpu_to_be16(mthca_transport_bytes(packet)),
		.next_hdr = MTHCA_GRH_NEXT_BTH,
		.hop_limit = be32_get_bits(route->global, MTHCA_ROUTE_HOP_LIMIT),
		.sgid = *packet->sgid,
	};

	memcpy(&grh.dgid, route->dgid, sizeof(grh.dgid));
	memcpy(word, &grh, sizeof(grh));
	return word + sizeof(grh) / sizeof(*word);
}

/* Returns how many bytes it wrote. */
static u32 mthca_put_headers(struct mthca_qp *qp, __be32 *start,
			     const struct ib_ud_wr *wr,
			     const struct mthca_packet *packet)
{
	u8 opcode = packet->immediate ? IB_OPCODE_UD_SEND_ONLY_WITH_IMMEDIATE :
					IB_OPCODE_UD_SEND_ONLY;
	bool solicited = wr->wr.send_flags & IB_SEND_SOLICITED;
	__be32 *word = mthca_put_lrh(start, packet);

	if (packet->sgid)
		word = mthca_put_grh(word, packet);

	*word++ = cpu_to_be32(FIELD_PREP(MTHCA_BTH_OPCODE, opcode) |
			      (solicited ? MTHCA_BTH_SOLICITED : 0) |
			      FIELD_PREP(MTHCA_BTH_PAD, packet->pad) |
			      packet->pkey);
	*word++ = cpu_to_be32(wr->remote_qpn & MTHCA_NUMBER);
	*word++ = cpu_to_be32(qp->psn++ & MTHCA_QPC_PSN);

	*word++ = cpu_to_be32(wr->remote_qkey & MTHCA_QKEY_FROM_QP ?
			      READ_ONCE(qp->settings.qkey) : wr->remote_qkey);
	*word++ = cpu_to_be32(qp->ib.qp_num);
	if (packet->immediate)
		*word++ = wr->wr.ex.imm_data;
	return (word - start) * sizeof(*word);
}

static bool mthca_describe_packet(const struct mthca_qp *qp,
				  const struct ib_ud_wr *wr,
				  struct mthca_packet *packet)
{
	const struct mthca_hw_route *route = &to_mthca_ah(wr->ah)->av.route;
	bool qp0 = qp->ib.qp_type == IB_QPT_SMI;
	u64 payload = 0;

	for (int i = 0; i < wr->wr.num_sge; i++)
		payload += wr->wr.sg_list[i].length;

	*packet = (struct mthca_packet){
		.route = route,
		.payload = payload,
		.pad = -payload % 4,
		.dlid = be32_get_bits(route->local, MTHCA_ROUTE_DLID),
		.sl = be32_get_bits(route->flow, MTHCA_ROUTE_SL),
		.qp0 = qp0,
		.immediate = wr->wr.opcode == IB_WR_SEND_WITH_IMM,
	};
	if (route->local & cpu_to_be32(MTHCA_ROUTE_GRH)) {
		if (!wr->ah->sgid_attr)
			return false;
		packet->sgid = &wr->ah->sgid_attr->gid;
	}

	return payload <= ib_mtu_enum_to_int(IB_MTU_2048) &&
	       !ib_get_cached_pkey(qp->ib.device, qp->settings.port,
				   qp0 ? qp->settings.pkey_index : wr->pkey_index,
				   &packet->pkey);
}

/* Headers go inline, or in the slot's tail with a pointer to them. */
static void *mthca_attach_headers(struct mthca_qp *qp, struct mthca_hw_wqe *wqe,
				  const struct ib_ud_wr *wr,
				  const struct mthca_packet *packet)
{
	u32 tail = BIT(qp->sq.shape.shift) - MTHCA_MLX_HEADER_ROOM;
	struct mthca_hw_inline *segment = (void *)(wqe + 1);
	struct ib_sge sge = {
		.addr = mthca_wq_address(&qp->sq) + tail,
		.lkey = qp->ring.mkey.key,
	};

	if (READ_ONCE(mthca_params.inline_headers)) {
		u32 bytes = mthca_put_headers(qp, (void *)segment->data, wr, packet);

		segment->bytes = cpu_to_be32(MTHCA_DATA_INLINE | bytes);
		return (void *)segment + ALIGN(sizeof(*segment) + bytes, MTHCA_UNIT);
	}
	sge.length = mthca_put_headers(qp, (void *)wqe + tail, wr, packet);
	return mthca_put_pointers((void *)segment, &sge, 1);
}

/* Returns the end of the WQE, or NULL if the request is bad. */
void *mthca_build_mlx(struct mthca_qp *qp, const struct ib_send_wr *wr,
		      struct mthca_hw_wqe *wqe)
{
	struct mthca_hw_inline *trailer;
	struct mthca_packet packet;
	u32 control;

	if (wr->send_flags & IB_SEND_INLINE ||
	    !mthca_describe_packet(qp, ud_wr(wr), &packet))
		return NULL;

	control = FIELD_PREP(MTHCA_MLX_SL, packet.sl);
	if (packet.qp0)
		control |= MTHCA_MLX_VL15;
	if (packet.dlid == be16_to_cpu(IB_LID_PERMISSIVE))
		control |= MTHCA_MLX_KEEP_SLID;
	if (wr->send_flags & IB_SEND_SIGNALED)
		control |= MTHCA_WQE_SIGNALLED;
	wqe->control = cpu_to_be32(control);
	wqe->mlx_dlid = be32_encode_bits(packet.dlid, MTHCA_MLX_DLID);

	trailer = (void *)mthca_put_pointers(mthca_attach_headers(qp, wqe, ud_wr(wr),
								  &packet),
					     wr->sg_list, wr->num_sge);

	/* Padding, and zeros that the chip replaces with the ICRC */
	memset(trailer, 0, MTHCA_UNIT);
	trailer->bytes = cpu_to_be32(MTHCA_DATA_INLINE |
				     (packet.pad + MTHCA_ICRC_BYTES));
	return (void *)trailer + MTHCA_UNIT;
}
