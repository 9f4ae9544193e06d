// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* How the switch forwards: by LID, by multicast group, and along directed routes. */
#include <infiniband/mad.h>

#include "switch.h"

#define SWITCH_GUID		0x0002c90200400000ULL
#define SWITCH_CAPABILITIES	0x00000848	/* traps, SL mapping, a system GUID */
#define INITIAL_PATH		128
#define RETURN_PATH		192
#define MAX_HOPS		63

static const struct chip switch_chip = {
	.name = "switch",
	.description = "Modelled switch",
	.device = 0xb924,
	.is_switch = true,
	.express = true,
	.ddr_link = true,
	.ports = SWITCH_PORTS,
	.data_vls = 8,
};

/* There is one, which exists from its first cable on. */
struct ib_switch *switch_get(void)
{
	static struct ib_switch sw;

	if (sw.node.chip)
		return &sw;
	sw.node.chip = &switch_chip;
	config_init(&sw.node);
	sw.node.node_guid = SWITCH_GUID;
	sw.node.system_guid = SWITCH_GUID;
	for (int number = 0; number <= SWITCH_PORTS; number++) {
		struct port *port = &sw.ports[number];

		*port = (struct port){ .card = &sw.node, .number = number, .state = PORT_DOWN };
		port_reset(port);
		port->set.capabilities = number ? 0 : SWITCH_CAPABILITIES;
		port->set.guids[0] = SWITCH_GUID;
		port->set.open = true;
	}
	sw.ports[0].state = PORT_ACTIVE;
	switch_agent_init(&sw);
	return &sw;
}

void switch_link_changed(struct ib_switch *sw)
{
	mad_set_field(sw->info, 0, IB_SW_STATE_CHANGE_F, true);
	trap_link_changed(&sw->ports[0]);
}

static void send_copy(struct ib_switch *sw, u32 number, const struct packet *packet)
{
	if (number >= 1 && number <= SWITCH_PORTS)
		wire_cross_link(&sw->ports[number], memcpy(packet_new(), packet, sizeof(*packet)));
}

/* The packet stays the caller's. */
void switch_send(struct ib_switch *sw, struct packet *packet)
{
	if (packet->dlid <= mad_get_field(sw->info, 0, IB_SW_LINEAR_FDB_TOP_F))
		send_copy(sw, sw->unicast[packet->dlid], packet);
}

static void send_from_own_lid(struct ib_switch *sw, struct packet *packet, u16 dlid)
{
	packet->dlid = dlid;
	packet->slid = sw->ports[0].set.lid;
	switch_send(sw, packet);
}

static void send_by_direction(struct ib_switch *sw, struct packet *packet, u8 number)
{
	packet->dlid = PERMISSIVE_LID;
	packet->slid = PERMISSIVE_LID;
	send_copy(sw, number, packet);
}

static void replicate(struct ib_switch *sw, const struct port *from, const struct packet *packet)
{
	u32 index = packet->dlid - FIRST_MULTICAST_LID;

	for (u32 number = 1; index < SWITCH_MULTICAST_LIDS && number <= SWITCH_PORTS; number++)
		if (number != from->number && sw->multicast[index] & BIT(number))
			send_copy(sw, number, packet);
}

/* Turns a request into its response. Returns false if there is none. */
static bool respond(struct ib_switch *sw, struct port *port, struct packet *packet)
{
	u8 *mad = packet->payload;
	struct mad_call call = mad_call_for(&sw->ports[0], mad);
	bool smp = packet->vl == MANAGEMENT_VL;

	if (mad_get_field(mad, 0, IB_MAD_RESPONSE_F) || smp != mad_is_smp(mad) ||
	    (smp && !mkey_admits(&call, packet->slid)))
		return false;
	if (smp && mad_get_field(mad, 0, IB_MAD_METHOD_F) == IB_MAD_METHOD_TRAP_REPRESS) {
		trap_repress(call.port, mad);
		return false;
	}
	call.port = port;
	mad_make_response(&call);
	packet->destination_qp = packet->source_qp;
	packet->source_qp = !smp;
	packet->global = false;
	return true;
}

/* The hop pointer counts down on the way back, and then a LID may lead on. */
static void steer_back(struct ib_switch *sw, struct packet *packet, u32 hop)
{
	u8 *mad = packet->payload;

	if (!hop)
		return;
	mad_set_field(mad, 0, IB_DRSMP_HOPPTR_F, hop - 1);
	if (hop > 1)
		send_by_direction(sw, packet, mad[RETURN_PATH + hop - 1]);
	else
		send_from_own_lid(sw, packet, mad_get_field(mad, 0, IB_DRSMP_DRSLID_F));
}

/* A directed route may begin and end with a part that is routed by LID: section 14.2.2. */
static void steer(struct ib_switch *sw, struct port *port, struct packet *packet)
{
	u8 *mad = packet->payload;
	u32 hop = mad_get_field(mad, 0, IB_DRSMP_HOPPTR_F);
	u32 hops = mad_get_field(mad, 0, IB_DRSMP_HOPCNT_F);
	u16 last_lid = mad_get_field(mad, 0, IB_DRSMP_DRDLID_F);

	if (hops > MAX_HOPS || hop > hops + 1)
		return;
	if (mad_get_field(mad, 0, IB_DRSMP_DIRECTION_F)) {
		steer_back(sw, packet, hop);
		return;
	}

	if (hop && hop <= hops)
		mad[RETURN_PATH + hop] = port->number;
	mad_set_field(mad, 0, IB_DRSMP_HOPPTR_F, MIN(hop, hops) + 1);
	if (hop < hops) {
		send_by_direction(sw, packet, mad[INITIAL_PATH + hop + 1]);
	} else if (last_lid != PERMISSIVE_LID && !port_owns_lid(&sw->ports[0], last_lid)) {
		send_from_own_lid(sw, packet, last_lid);
	} else if (respond(sw, port, packet)) {
		mad_set_field(mad, 0, IB_DRSMP_DIRECTION_F, true);
		if (hop > hops)
			send_from_own_lid(sw, packet, packet->slid);
		else
			steer_back(sw, packet, hops + 1);
	}
}

static void manage(struct ib_switch *sw, struct port *port, struct packet *packet)
{
	bool smp = packet->vl == MANAGEMENT_VL;

	if (packet->service != SERVICE_UD || packet->length != MAD_BYTES ||
	    packet->destination_qp != !smp)
		return;
	if (smp && mad_get_field(packet->payload, 0, IB_MAD_MGMTCLASS_F) == IB_SMI_DIRECT_CLASS)
		steer(sw, port, packet);
	else if (respond(sw, port, packet))
		send_from_own_lid(sw, packet, packet->slid);
}

/* The packet stays the caller's. */
void switch_receive(struct port *port, struct packet *packet)
{
	struct ib_switch *sw = switch_of(port->card);

	if (packet->dlid == PERMISSIVE_LID || port_owns_lid(&sw->ports[0], packet->dlid))
		manage(sw, port, packet);
	else if (lid_is_multicast(packet->dlid))
		replicate(sw, port, packet);
	else
		switch_send(sw, packet);
}
