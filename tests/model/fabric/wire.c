// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Carries packets over cables and loopback, and hands them to their QPs. */
#include "switch.h"

static STAILQ_HEAD(, packet) in_flight = STAILQ_HEAD_INITIALIZER(in_flight);

/* Hands a packet to a port without its crossing a link. */
void wire_inject(struct port *port, struct packet *packet)
{
	packet->destination = port;
	STAILQ_INSERT_TAIL(&in_flight, packet, link);
}

static u32 words_of(const struct packet *packet)
{
	return (LRH_BYTES + packet->global * GRH_BYTES + packet_transport_bytes(packet)) / 4;
}

static bool is_mad(const struct packet *packet)
{
	return packet->service == SERVICE_UD &&
	       (packet->destination_qp < 2 || packet->source_qp < 2);
}

/* Takes the packet over. */
void wire_cross_link(struct port *port, struct packet *packet)
{
	bool smp = packet->vl == MANAGEMENT_VL;
	struct port *peer = port->peer;

	if (port->state < (smp ? PORT_INIT : PORT_ACTIVE)) {
		port->set.counters[PORT_TRANSMIT_DISCARDS]++;
	} else {
		port->set.counters[PORT_TRANSMIT_PACKETS]++;
		port->set.counters[PORT_TRANSMIT_WORDS] += words_of(packet);
		if ((smp || peer->state >= PORT_ARMED) &&
		    (is_mad(packet) || !fault_loses_packet(port->card))) {
			peer->set.counters[PORT_RECEIVE_PACKETS]++;
			peer->set.counters[PORT_RECEIVE_WORDS] += words_of(packet);
			wire_inject(peer, packet);
			return;
		}
	}
	port->card->count.packets.lost++;
	packet_free(packet);
}

/* Takes the packet over. */
void wire_send(struct port *port, struct packet *packet)
{
	struct counters *count = &port->card->count;

	trace(port->card, "port %u sends opcode 0x%02x, PSN 0x%06x, %u bytes to LID %u, QP 0x%x",
	      port->number, packet_opcode(packet), packet->psn, packet->length, packet->dlid,
	      packet->destination_qp);
	if (packet->global)
		put_bits(packet->grh, 4, 31, 16, packet_transport_bytes(packet));
	count->packets.total++;
	count->packets.solicited += packet->solicited;
	count->packets.grh += packet->global;
	if (port_owns_lid(port, packet->dlid)) {
		count->packets.loopback++;
		wire_inject(port, packet);
		return;
	}
	if (lid_is_multicast(packet->dlid)) {
		count->packets.multicast++;
		wire_inject(port, memcpy(packet_new(), packet, sizeof(*packet)));
	}
	wire_cross_link(port, packet);
}

static bool addressed_to(const struct port *port, const struct packet *packet)
{
	if (packet->vl == MANAGEMENT_VL)
		return packet->dlid == PERMISSIVE_LID || port_owns_lid(port, packet->dlid);
	if (lid_is_multicast(packet->dlid))
		return packet->global && packet->destination_qp == MULTICAST_QP;
	return port_owns_lid(port, packet->dlid) &&
	       (!packet->global || port_owns_gid(port, packet->grh + GRH_DGID));
}

/* QP0 and VL15 go only with each other, and the special QPs answer only to 0 and 1. */
static struct qp *destination_of(struct port *port, const struct packet *packet)
{
	u32 number = packet->destination_qp;
	struct qp *qp;

	if ((number == 0) != (packet->vl == MANAGEMENT_VL))
		return NULL;
	if (number < 2)
		return qp_special(port, number);
	qp = qp_find(port->card, number);
	return qp && qp->service != SERVICE_MLX ? qp : NULL;
}

static void receive(struct port *port, const struct packet *packet)
{
	struct card *card = port->card;
	struct qp *qp;

	if (!card_working(card) || !addressed_to(port, packet)) {
		card->count.packets.dropped++;
		return;
	}
	card->count.packets.received++;
	if (packet->vl != MANAGEMENT_VL && lid_is_multicast(packet->dlid)) {
		multicast_deliver(port, packet);
		return;
	}
	qp = destination_of(port, packet);
	if (!qp)
		card->count.packets.dropped++;
	else if (qp_is_datagram(qp))
		datagram_receive(qp, port, packet);
	else
		connected_receive(qp, port, packet);
}

bool wire_busy(void)
{
	return !STAILQ_EMPTY(&in_flight);
}

void wire_deliver(void)
{
	while (wire_busy()) {
		struct packet *packet = STAILQ_FIRST(&in_flight);

		STAILQ_REMOVE_HEAD(&in_flight, link);
		if (switch_of(packet->destination->card))
			switch_receive(packet->destination, packet);
		else
			receive(packet->destination, packet);
		packet_free(packet);
	}
}
