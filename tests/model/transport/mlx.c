// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends on QP0 and QP1, where software builds the whole packet (reference 08, section 7). */
#include <infiniband/mad.h>

#include "card.h"

#define NEXT_IS_BTH	2
#define NEXT_IS_GRH	3
#define LONGEST_HEADERS	(LRH_BYTES + GRH_BYTES + BTH_BYTES + DETH_BYTES + sizeof(u32))

#define CONTROL_VL15		BIT(17)
#define CONTROL_KEEP_SLID	BIT(16)

/* The buffer is zeroed beyond the packet, so a short one can be parsed and then refused. */
static bool parse(struct packet *packet, const u8 *raw, u32 length)
{
	u32 next = get_bits(raw, 0, 17, 16), at = LRH_BYTES, opcode, padding;

	packet->sl = get_bits(raw, 0, 23, 20);
	packet->dlid = get_bits(raw, 0, 15, 0);
	packet->slid = get_bits(raw, 4, 15, 0);
	packet->global = next == NEXT_IS_GRH;
	if (packet->global) {
		memcpy(packet->grh, raw + at, GRH_BYTES);
		at += GRH_BYTES;
	}
	opcode = get_bits(raw, at, 31, 24);
	padding = get_bits(raw, at, 21, 20);
	packet->service = opcode >> 5;
	packet->operation = bits(opcode, 4, 0);
	packet->solicited = get_bit(raw, at, 23);
	packet->pkey = get_bits(raw, at, 15, 0);
	packet->destination_qp = get_bits(raw, at + 4, 23, 0);
	packet->psn = get_bits(raw, at + 8, 23, 0);
	at += BTH_BYTES;
	packet->qkey = get32(raw, at);
	packet->source_qp = get_bits(raw, at + 4, 23, 0);
	at += DETH_BYTES;
	if (packet_has_immediate(packet)) {
		packet->immediate = get32(raw, at);
		at += sizeof(u32);
	}
	packet->length = length - at - padding - CRC_BYTES;
	if (next < NEXT_IS_BTH || packet->length > MAX_MTU || packet->service != SERVICE_UD ||
	    (packet->operation != SEND_ONLY && packet->operation != SEND_ONLY_IMMEDIATE))
		return false;
	memcpy(packet->payload, raw + at, packet->length);
	return true;
}

static bool agrees_with_wqe(struct qp *qp, const struct request *request,
			    const struct packet *packet, const u8 *raw)
{
	bool smp = qp_wire_number(qp->card, qp->qpn) == 0;
	u32 length = request->length;

	if (get_bits(raw, 4, 26, 16) * sizeof(u32) != length ||
	    bits(request->immediate, 31, 16) != packet->dlid ||
	    !(request->control & CONTROL_VL15) == smp ||
	    (get_bits(raw, 0, 31, 28) == MANAGEMENT_VL) != smp ||
	    (packet->global &&
	     get_bits(packet->grh, 4, 31, 16) != length - LRH_BYTES - GRH_BYTES)) {
		queue_broke(qp, WQE_14, "an MLX WQE of %u bytes, %08x %08x, has the LRH %08x %08x",
			    length, request->control, request->immediate, get32(raw, 0),
			    get32(raw, 4));
		return false;
	}
	if (get32(raw, length - CRC_BYTES))
		rule_bent(qp->card, WQE_14, "an MLX packet does not end in a zero word");
	return true;
}

enum syndrome mlx_send(struct qp *qp, const struct wqe *wqe, const struct request *request)
{
	u8 raw[LONGEST_HEADERS + MAX_MTU + CRC_BYTES] = {};
	struct port *port = qp_port(qp);
	struct packet *packet;
	enum syndrome syndrome;

	if (request->length > sizeof(raw))
		return LOCAL_LENGTH;
	if (qp->card->config.mlx_inline_refused && request->count && request->segments[0].data)
		return LOCAL_OPERATION;
	syndrome = request_copy(qp, request, 0, raw, request->length, FROM_MEMORY);
	if (syndrome)
		return syndrome;

	packet = packet_new();
	if (!parse(packet, raw, request->length)) {
		queue_broke(qp, WQE_14, "an MLX WQE of %llu bytes holds no UD packet",
			    request->length);
		syndrome = LOCAL_OPERATION;
	}
	if (syndrome || !agrees_with_wqe(qp, request, packet, raw)) {
		packet_free(packet);
		return LOCAL_OPERATION;
	}
	transcribe(qp->card, "headers", HEADER(qp->qpn), raw,
		   request->length - packet->length - CRC_BYTES);
	if (!(request->control & CONTROL_KEEP_SLID))
		packet->slid = port_source_lid(port, packet->slid);
	if (request->control & CONTROL_VL15) {
		packet->vl = MANAGEMENT_VL;
		smp_check_outgoing(port, packet);
	}
	if (packet->length == MAD_BYTES &&
	    mad_get_field(packet->payload, 0, IB_MAD_METHOD_F) == IB_MAD_METHOD_TRAP)
		qp->card->count.packets.trap++;
	wire_send(port, packet);
	return SYNDROME_NONE;
}
