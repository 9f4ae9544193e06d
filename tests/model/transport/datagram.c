// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* UD sends, and the receives of UD, QP0 and QP1 (references 08 and 10). */
#include "card.h"

#define AV_BYTES		32
#define AV_MAX_MESSAGE		3
#define AV_NO_GRH_MARK		2
#define QKEY_FROM_CONTEXT	BIT(31)
#define GSI_QKEY		0x80010000

static bool fetch_av(struct qp *qp, const u8 *segment, u8 *av)
{
	struct access access = { get32(segment, 0x04), qp->pd, LOCAL_READ, get64(segment, 0x08) };

	if (memfree(qp->card)) {
		memcpy(av, segment, AV_BYTES);
		return true;
	}
	if (!(access.address % AV_BYTES) &&
	    access_copy(qp->card, &access, av, AV_BYTES, FROM_MEMORY))
		return true;
	queue_broke(qp, AV_2, "QP 0x%x cannot read an address vector at 0x%llx under key 0x%08x",
		    qp->qpn, access.address, access.key);
	return false;
}

/* libmthca writes foreign rate codes, which spill into bit 11. */
static void check_av(struct qp *qp, const u8 *av, const struct path *path)
{
	struct card *card = qp->card;
	bool stray = get32(av, 0x00) & GENMASK(31, 26) || get32(av, 0x04) & GENMASK(31, 24) ||
		     get32(av, 0x08) & (GENMASK(31, 22) | GENMASK(15, 14));

	if (get_bit(av, 0x08, 11) || !rate_supported(card, path->static_rate))
		queue_bent(qp, AV_4, "an address vector of QP 0x%x has static rate %u", qp->qpn,
			   get_bits(av, 0x08, 11, 8));
	if (get_bits(av, 0x08, 13, 12) != AV_MAX_MESSAGE ||
	    (path->global && path->gid_index / PORT_GIDS + 1 != path->port))
		queue_broke(qp, AV_1, "an address vector for port %u has 0x%08x in word 0x08",
			    path->port, get32(av, 0x08));
	else if (stray || (!path->global && get32(av, 0x1c) != AV_NO_GRH_MARK))
		queue_bent(qp, AV_1, "an address vector has stray bits: %08x %08x %08x ... %08x",
			   get32(av, 0x00), get32(av, 0x04), get32(av, 0x08), get32(av, 0x1c));
}

static enum syndrome read_av(struct qp *qp, const u8 *segment, struct path *path)
{
	u8 av[AV_BYTES];

	if (!fetch_av(qp, segment, av))
		return LOCAL_PROTECTION;
	transcribe(qp->card, "av", HEADER(qp->qpn), av, sizeof(av));
	path_decode(path, av);
	check_av(qp, av, path);

	/* A consumer can pair a sound handle with the wrong QP, so this is no breach. */
	if (get_bits(av, 0x00, 23, 0) != qp->pd ||
	    (qp->card->hca.check_av_port && path->port != qp->path.port))
		return LOCAL_OPERATION;
	return SYNDROME_NONE;
}

enum syndrome datagram_send(struct qp *qp, const struct wqe *wqe, const struct request *request)
{
	const u8 *segment = request->raw + DS_BYTES;
	u32 qkey = get32(segment, 0x24);
	struct port *port = qp_port(qp);
	struct packet *packet;
	struct path path;
	enum syndrome syndrome = read_av(qp, segment, &path);

	if (syndrome)
		return syndrome;
	packet = packet_new();
	packet->length = wqe->length;
	syndrome = request_copy(qp, request, 0, packet->payload, packet->length, FROM_MEMORY);
	if (syndrome) {
		packet_free(packet);
		return syndrome;
	}
	if (wqe->checksummed)
		checksum_fill(packet->payload, packet->length,
			      request->control & CONTROL_IP_CHECKSUM,
			      request->control & CONTROL_TRANSPORT_CHECKSUM);

	packet_address(packet, port, &path);
	packet->service = SERVICE_UD;
	packet->operation = SEND_ONLY + wqe_has_immediate(wqe);
	packet->solicited = request->control & CONTROL_SOLICITED;
	packet->pkey = port->set.pkeys[qp->path.pkey_index];
	packet->destination_qp = get_bits(segment, 0x20, 23, 0);
	packet->psn = wqe->psn & PSN_MASK;
	packet->qkey = qkey & QKEY_FROM_CONTEXT ? qp->qkey : qkey;
	packet->source_qp = qp->qpn;
	packet->immediate = request->immediate;
	wire_send(port, packet);
	return SYNDROME_NONE;
}

/* QP1 takes any P_Key of the port's, preferring the very same. Returns its index, or -1. */
static int find_pkey(const struct port *port, u16 pkey)
{
	int found = -1;

	for (int index = PORT_PKEYS - 1; index >= 0; index--)
		if (pkeys_match(pkey, port->set.pkeys[index]) &&
		    (found < 0 || port->set.pkeys[found] != pkey))
			found = index;
	return found;
}

static bool keys_admit(struct qp *qp, struct port *port, const struct packet *packet)
{
	bool gsi = qp->service == SERVICE_MLX;

	if (packet->vl == MANAGEMENT_VL)
		return true;
	if (gsi ? find_pkey(port, packet->pkey) < 0 :
		  !pkeys_match(packet->pkey, port->set.pkeys[qp->path.pkey_index])) {
		port_key_violated(port, BAD_PKEY, packet->slid);
		return false;
	}
	if (packet->qkey != (gsi ? GSI_QKEY : qp->qkey)) {
		port_key_violated(port, BAD_QKEY, packet->slid);
		return false;
	}
	return true;
}

static void describe(const struct qp *qp, const struct port *port, const struct packet *packet,
		     u8 *cqe)
{
	u16 sum;

	put_bits(cqe, 0x08, 23, 0, packet->source_qp);
	put_bits(cqe, 0x0c, 31, 28, packet->sl);
	put_bit(cqe, 0x0c, 23, packet->global);
	put_bits(cqe, 0x0c, 22, 16, packet->dlid & (BIT(port->set.lmc) - 1));
	put_bits(cqe, 0x0c, 15, 0, packet->slid);
	if (qp->service == SERVICE_MLX && packet->vl != MANAGEMENT_VL) {
		put_bits(cqe, 0x10, 31, 16, find_pkey(port, packet->pkey));
		put_bits(cqe, 0x1c, 31, 24, SEND_ONLY_IMMEDIATE);
	}
	if (qp->service == SERVICE_UD && qp->card->hca.checksum &&
	    checksum_verify(packet->payload, packet->length, &sum)) {
		put_bits(cqe, 0x04, 31, 24, sum >> 8);
		put_bits(cqe, 0x08, 31, 24, sum);
		put_bit(cqe, 0x0c, 24, true);
	}
}

void datagram_receive(struct qp *qp, struct port *port, const struct packet *packet)
{
	struct completion completion = {};
	enum syndrome syndrome;

	if (packet->service != SERVICE_UD || !qp_receives(qp) || qp->doomed ||
	    qp_port(qp) != port || !keys_admit(qp, port, packet) || !receive_available(qp)) {
		qp->card->count.packets.dropped++;
		port->set.counters[PORT_VL15_DROPPED] += packet->vl == MANAGEMENT_VL;
		return;
	}

	/* Without a GRH its place gets zeros, so that a buffer too short even for that fails. */
	syndrome = receive_scatter(qp, 0, packet->grh, GRH_BYTES) ?:
		   receive_scatter(qp, GRH_BYTES, packet->payload, packet->length);
	if (syndrome) {
		receive_fail(qp, syndrome);
		return;
	}
	describe(qp, port, packet, completion.cqe);
	receive_complete(qp, &completion, packet, GRH_BYTES + packet->length);
}
