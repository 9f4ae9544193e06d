// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Every management datagram (MAD) comes to the host, even those that firmware's
 * agents must answer. This passes those on to firmware.
 *
 * The chip's events say only that a port is active or down. So this also watches
 * what a subnet manager sets, and tells ib_core of it.
 */

#include "base/epoch.h"
#include "cmd.h"
#include "hw/management.h"
#include "verbs/mad.h"
#include "verbs/port.h"
#include "verbs/trap.h"

#define MTHCA_CLASS_VENDOR_1	0x09
#define MTHCA_CLASS_VENDOR_2	0x0a
#define MTHCA_REREGISTER	BIT(7)
#define MTHCA_ATTR_MOD_PORT	GENMASK(7, 0)

static bool mthca_is_smp(const struct ib_mad_hdr *header)
{
	return header->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static bool mthca_is_for_firmware(const struct ib_mad_hdr *header)
{
	bool get_or_set = header->method == IB_MGMT_METHOD_GET ||
			  header->method == IB_MGMT_METHOD_SET;

	if (!mthca_is_smp(header))
		return get_or_set && (header->mgmt_class == IB_MGMT_CLASS_PERF_MGMT ||
				      header->mgmt_class == MTHCA_CLASS_VENDOR_1 ||
				      header->mgmt_class == MTHCA_CLASS_VENDOR_2);

	/* These attributes belong to a subnet manager on this host. */
	if (header->attr_id == IB_SMP_ATTR_SM_INFO ||
	    (header->attr_id & IB_SMP_ATTR_VENDOR_MASK) == IB_SMP_ATTR_VENDOR_MASK)
		return false;
	return get_or_set || header->method == IB_MGMT_METHOD_TRAP_REPRESS;
}

static int mthca_ask_firmware(struct mthca_port *port, int flags, const struct ib_wc *wc,
			      const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out)
{
	struct mthca_hw_mad hw = { .mad = *in };
	u32 in_mod = port->num;
	u8 op_mod = 0;

	/* A MAD without a completion is the kernel's own. */
	if (!wc || flags & IB_MAD_IGNORE_MKEY)
		op_mod |= MTHCA_MAD_SKIP_MKEY;
	if (!wc || flags & IB_MAD_IGNORE_BKEY)
		op_mod |= MTHCA_MAD_SKIP_BKEY;

	if (wc) {
		u16 slid = ib_lid_cpu16(wc->slid);

		op_mod |= MTHCA_MAD_HAS_SOURCE;
		in_mod |= FIELD_PREP(MTHCA_MAD_IN_MOD_SLID, slid);
		hw.local_qpn = cpu_to_be32(wc->qp->qp_num);
		hw.source_qpn = cpu_to_be32(wc->src_qp);
		hw.source = be32_encode_bits(wc->sl, MTHCA_MAD_SL) |
			    be32_encode_bits(wc->dlid_path_bits, MTHCA_MAD_PATH_BITS) |
			    be32_encode_bits(slid, MTHCA_MAD_SLID);
		hw.pkey_index = cpu_to_be32(wc->pkey_index);
		if (grh && wc->wc_flags & IB_WC_GRH) {
			hw.source |= cpu_to_be32(MTHCA_MAD_GRH);
			hw.grh = *grh;
		}
	}
	return mthca_cmd_mad_ifc(port->dev, op_mod, in_mod, &hw, sizeof(hw), out);
}

static void mthca_note_port_info_set(struct mthca_port *port, const struct ib_port_info *request,
				     const struct ib_port_info *response)
{
	struct mthca_subnet old, *now = &port->subnet;

	guard(mutex)(&port->lock);
	old = *now;
	mthca_port_note_info(port, response);

	if (request->clientrereg_resv_subnetto & MTHCA_REREGISTER)
		mthca_port_event(port, IB_EVENT_CLIENT_REREGISTER);
	if (now->lid != old.lid)
		mthca_port_event(port, IB_EVENT_LID_CHANGE);
	if (now->prefix != old.prefix)
		mthca_port_event(port, IB_EVENT_GID_CHANGE);
	if (now->sm_lid != old.sm_lid || now->sm_sl != old.sm_sl)
		mthca_port_event(port, IB_EVENT_SM_CHANGE);
}

static void mthca_note_set(struct mthca_port *port, const struct ib_smp *request,
			   const struct ib_smp *response)
{
	u32 named_port = be32_get_bits(request->attr_mod, MTHCA_ATTR_MOD_PORT);
	struct mthca_dev *dev = port->dev;

	/* Even a Set that has failed may have changed some entries. */
	if (request->attr_id == IB_SMP_ATTR_PKEY_TABLE || request->attr_id == IB_SMP_ATTR_GUID_INFO)
		mthca_port_forget_tables(port);
	if (response->status & ~IB_SMP_DIRECTION)
		return;

	if (request->attr_id == IB_SMP_ATTR_PKEY_TABLE) {
		mthca_port_drop_old_tables(port);
		mthca_port_event(port, IB_EVENT_PKEY_CHANGE);
	} else if (request->attr_id == IB_SMP_ATTR_GUID_INFO) {
		mthca_port_event(port, IB_EVENT_GID_CHANGE);
	} else if (request->attr_id == IB_SMP_ATTR_PORT_INFO) {
		/* It may be about another port than the one that it came through. */
		if (named_port && named_port <= dev->limits.ports)
			port = mthca_port(dev, named_port);
		mthca_note_port_info_set(port, (const void *)request->data,
					 (const void *)response->data);
	}
}

static void mthca_complete_smp(struct mthca_port *port, const struct ib_smp *request,
			       struct ib_smp *response)
{
	struct mthca_dev *dev = port->dev;

	if (request->method == IB_MGMT_METHOD_SET)
		mthca_note_set(port, request, response);

	/* Firmware's description cannot be changed, so we answer with the host's. */
	if (request->attr_id == IB_SMP_ATTR_NODE_DESC && !response->status) {
		guard(mutex)(&dev->ports->node_desc_lock);
		memcpy(response->data, dev->ib.node_desc, sizeof(response->data));
	}
	if (request->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		response->status |= IB_SMP_DIRECTION;
}

/**
 * mthca_process_mad() - let firmware answer a MAD, if it is one of firmware's
 * @ibdev: the device
 * @flags: which keys need not be checked
 * @port_num: the port, from 1
 * @wc: how it arrived, or NULL for the kernel's own
 * @grh: its global route header, or NULL
 * @in: the MAD
 * @out: gets the answer
 * @out_size: is left alone
 * @out_pkey_index: is left alone
 *
 * Return: IB_MAD_RESULT_* bits, which tell ib_mad whether to send @out, to drop
 * the MAD, or to offer it to the host's agents.
 */
int mthca_process_mad(struct ib_device *ibdev, int flags, u32 port_num, const struct ib_wc *wc,
		      const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		      size_t *out_size, u16 *out_pkey_index)
{
	const int consumed = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	struct mthca_port *port = mthca_port(to_mthca(ibdev), port_num);
	const struct ib_mad_hdr *header = &in->mad_hdr;
	int err;

	guard(mthca_no_replay)(port->dev);
	/* Firmware's own traps come from LID 0, which no port can have. */
	if (header->method == IB_MGMT_METHOD_TRAP && wc && !wc->slid) {
		mthca_trap_forward(port, in);
		return consumed;
	}
	if (!mthca_is_for_firmware(header))
		return IB_MAD_RESULT_SUCCESS;

	err = mthca_ask_firmware(port, flags, wc, grh, in, out);
	/* An SMP with a wrong M_Key must get no answer. For other classes the host may have one. */
	if (err == -EBADMSG)
		return mthca_is_smp(header) ? consumed : IB_MAD_RESULT_SUCCESS;
	if (err)
		return IB_MAD_RESULT_FAILURE;
	if (header->method == IB_MGMT_METHOD_TRAP_REPRESS)
		return consumed;

	if (mthca_is_smp(header))
		mthca_complete_smp(port, (const void *)in, (void *)out);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}
