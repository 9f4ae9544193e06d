// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Sends on QP0 and QP1. These use the chip's "MLX" transport, for which software
 * builds the whole packet: the headers, the data, and room for the checksum.
 */

#include <rdma/ib_cache.h>
#include <rdma/ib_pack.h>

#include "base/params.h"
#include "datapath/send_mlx.h"
#include "hw/qp.h"
#include "verbs/ah.h"

#define MTHCA_ICRC_BYTES	4
#define MTHCA_MANAGEMENT_VL	15
#define MTHCA_QKEY_FROM_QP	BIT(31)

static void mthca_fill_lrh(struct ib_unpacked_lrh *lrh, const struct mthca_hw_av *av, bool qp0)
{
	lrh->virtual_lane = qp0 ? MTHCA_MANAGEMENT_VL : 0;
	lrh->service_level = be32_get_bits(av->sl_flow, MTHCA_AV_SL);
	lrh->destination_lid = cpu_to_be16(be32_get_bits(av->lids, MTHCA_AV_DLID));
	/* The chip adds the port's LID to the path bits. */
	lrh->source_lid = cpu_to_be16(be32_get_bits(av->lids, MTHCA_AV_PATH_BITS));
	if (lrh->destination_lid == IB_LID_PERMISSIVE)
		lrh->source_lid = IB_LID_PERMISSIVE;
}

static void mthca_fill_grh(struct ib_unpacked_grh *grh, const struct mthca_hw_av *av,
			   const struct ib_gid_attr *sgid)
{
	grh->traffic_class = be32_get_bits(av->sl_flow, MTHCA_AV_CLASS);
	grh->flow_label = av->sl_flow & cpu_to_be32(MTHCA_AV_FLOW_LABEL);
	grh->hop_limit = be32_get_bits(av->gid_rate, MTHCA_AV_HOP_LIMIT);
	grh->source_gid = sgid->gid;
	memcpy(&grh->destination_gid, av->dgid, sizeof(av->dgid));
}

static void mthca_fill_transport(struct ib_ud_header *header, struct mthca_qp *qp,
				 const struct ib_ud_wr *wr, u16 pkey)
{
	u32 qkey = wr->remote_qkey;

	if (qkey & MTHCA_QKEY_FROM_QP)
		qkey = READ_ONCE(qp->settings.qkey);

	header->bth.solicited_event = !!(wr->wr.send_flags & IB_SEND_SOLICITED);
	header->bth.pkey = cpu_to_be16(pkey);
	header->bth.destination_qpn = cpu_to_be32(wr->remote_qpn & MTHCA_NUMBER);
	header->bth.psn = cpu_to_be32(qp->psn++ & MTHCA_QPC_PSN);
	header->deth.qkey = cpu_to_be32(qkey);
	header->deth.source_qpn = cpu_to_be32(qp->ib.qp_num);
	header->immediate_data = wr->wr.ex.imm_data;
}

/* Returns 0, or -EINVAL if there can be no such packet. */
static int mthca_fill_header(struct ib_ud_header *header, struct mthca_qp *qp,
			     const struct ib_ud_wr *wr)
{
	const struct mthca_hw_av *av = &to_mthca_ah(wr->ah)->av;
	bool immediate = wr->wr.opcode == IB_WR_SEND_WITH_IMM;
	bool has_grh = av->lids & cpu_to_be32(MTHCA_AV_GRH);
	bool qp0 = qp->ib.qp_type == IB_QPT_SMI;
	u64 payload = 0;
	u16 pkey;

	for (int i = 0; i < wr->wr.num_sge; i++)
		payload += wr->wr.sg_list[i].length;
	if (payload > ib_mtu_enum_to_int(IB_MTU_2048) || (has_grh && !wr->ah->sgid_attr))
		return -EINVAL;
	if (ib_get_cached_pkey(qp->ib.device, qp->settings.port_num,
			       qp0 ? qp->settings.pkey_index : wr->pkey_index, &pkey))
		return -EINVAL;

	/* ib_ud_header_init() leaves immediate data out of the lengths. */
	if (immediate)
		payload += sizeof(header->immediate_data);
	ib_ud_header_init(payload, true, false, false, has_grh, 0, false, immediate, header);
	mthca_fill_lrh(&header->lrh, av, qp0);
	if (has_grh)
		mthca_fill_grh(&header->grh, av, wr->ah->sgid_attr);
	mthca_fill_transport(header, qp, wr, pkey);
	return 0;
}

/* The headers lie at the end of the WQE, where a data segment points. Or they are inline. */
static void *mthca_set_header_seg(struct mthca_hw_wqe *wqe, struct mthca_qp *qp,
				  struct ib_ud_header *header)
{
	u32 offset = BIT(qp->sq.size.wqe_shift) - MTHCA_MLX_HEADER_ROOM;
	struct mthca_hw_inline_seg *seg = (void *)(wqe + 1);
	struct ib_sge sge = {
		.addr = mthca_wqe_address(&qp->sq.size, qp->sq.head_index) + offset,
		.lkey = qp->qbuf.lkey,
	};

	if (READ_ONCE(mthca_params.inline_headers)) {
		u32 length = ib_ud_header_pack(header, seg->data);

		seg->length = cpu_to_be32(MTHCA_DATA_INLINE | length);
		return (void *)seg + ALIGN(sizeof(*seg) + length, MTHCA_DS_SIZE);
	}
	sge.length = ib_ud_header_pack(header, (void *)wqe + offset);
	mthca_set_data_seg((void *)seg, &sge);
	return (void *)seg + MTHCA_DS_SIZE;
}

/**
 * mthca_set_mlx_segs() - build the send of a QP0 or QP1
 * @wqe: the WQE at the head of the send queue
 * @qp: the QP
 * @wr: the request
 *
 * Return: the WQE's NDS, or -EINVAL.
 */
int mthca_set_mlx_segs(struct mthca_hw_wqe *wqe, struct mthca_qp *qp, const struct ib_ud_wr *wr)
{
	struct mthca_hw_inline_seg *trailer;
	struct mthca_hw_data_seg *segs;
	struct ib_ud_header header;
	u32 control;
	int count;

	if (wr->wr.send_flags & IB_SEND_INLINE || mthca_fill_header(&header, qp, wr))
		return -EINVAL;

	control = FIELD_PREP(MTHCA_MLX_SL, header.lrh.service_level);
	if (header.lrh.virtual_lane == MTHCA_MANAGEMENT_VL)
		control |= MTHCA_MLX_VL15;
	if (header.lrh.destination_lid == IB_LID_PERMISSIVE)
		control |= MTHCA_MLX_KEEP_SLID;
	if (wr->wr.send_flags & IB_SEND_SIGNALED)
		control |= MTHCA_WQE_SIGNALLED;
	wqe->control = cpu_to_be32(control);
	wqe->mlx_dlid = be32_encode_bits(be16_to_cpu(header.lrh.destination_lid), MTHCA_MLX_DLID);

	segs = mthca_set_header_seg(wqe, qp, &header);
	count = mthca_set_data_segs(segs, wr->wr.sg_list, wr->wr.num_sge);
	if (count < 0)
		return count;
	trailer = (void *)(segs + count);

	/* The padding, and then zeros that the chip replaces with the invariant CRC */
	memset(trailer, 0, MTHCA_DS_SIZE);
	trailer->length = cpu_to_be32(MTHCA_DATA_INLINE |
				      (header.bth.pad_count + MTHCA_ICRC_BYTES));
	return mthca_wqe_nds(wqe, trailer) + 1;
}
