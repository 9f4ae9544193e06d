// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Traps. Firmware gives them to the host to send on (reference 10, section 6). */
#include <infiniband/mad.h>

#include "switch.h"

#define NOTICE_URGENT		1
#define NOTICE_SECURITY		2
#define NOTICE_INFORMATION	4
#define TRAP_LINK_STATE		128
#define TRAP_CAPABILITIES	144
#define TRAP_BAD_MKEY		256	/* P_Key and Q_Key follow */

static void deliver(struct timer *timer)
{
	struct port *port = container_of(timer, struct port, trap_timer);
	struct packet *packet = packet_new();

	packet->vl = MANAGEMENT_VL;
	packet->dlid = PERMISSIVE_LID;
	packet->service = SERVICE_UD;
	packet->operation = SEND_ONLY;
	packet->length = MAD_BYTES;
	memcpy(packet->payload, port->set.trap, MAD_BYTES);
	if (switch_of(port->card)) {
		packet->dlid = port->set.sm_lid;
		packet->slid = port->set.lid;
		switch_send(switch_of(port->card), packet);
		packet_free(packet);
	} else {
		wire_inject(port, packet);
	}
	port->set.trap_sm_lid = port->set.sm_lid;
	port->card->count.traps++;
	timer_start(&port->trap_timer, SECOND, deliver);
}

/* Starts a notice, which replaces any that has not been repressed yet. */
static u8 *raise_notice(struct port *port, u32 type, u32 number)
{
	u8 *mad = memset(port->set.trap, 0, MAD_BYTES), *data = mad + IB_SMP_DATA_OFFS;

	mad_set_field(mad, 0, IB_MAD_BASEVER_F, 1);
	mad_set_field(mad, 0, IB_MAD_MGMTCLASS_F, IB_SMI_CLASS);
	mad_set_field(mad, 0, IB_MAD_CLASSVER_F, 1);
	mad_set_field(mad, 0, IB_MAD_METHOD_F, IB_MAD_METHOD_TRAP);
	mad_set_field64(mad, 0, IB_MAD_TRID_F, ++port->set.traps_raised);
	mad_set_field(mad, 0, IB_MAD_ATTRID_F, NOTICE);
	mad_set_field64(mad, 0, IB_MAD_MKEY_F, port->set.mkey);
	mad_set_field(data, 0, IB_NOTICE_IS_GENERIC_F, true);
	mad_set_field(data, 0, IB_NOTICE_TYPE_F, type);
	mad_set_field(data, 0, IB_NOTICE_PRODUCER_F,
		      switch_of(port->card) ? IB_NODE_SWITCH : IB_NODE_CA);
	mad_set_field(data, 0, IB_NOTICE_TRAP_NUMBER_F, number);
	mad_set_field(data, 0, IB_NOTICE_ISSUER_LID_F, port->set.lid);
	timer_start(&port->trap_timer, 0, deliver);
	return data;
}

void trap_capabilities_changed(struct port *port)
{
	u8 *data;

	if (!port->set.sm_lid)
		return;
	data = raise_notice(port, NOTICE_INFORMATION, TRAP_CAPABILITIES);
	mad_set_field(data, 0, IB_NOTICE_DATA_144_LID_F, port->set.lid);
	mad_set_field(data, 0, IB_NOTICE_DATA_144_CAPMASK_F, port->set.capabilities);
}

/* For a switch's own port */
void trap_link_changed(struct port *port)
{
	if (port->set.sm_lid)
		mad_set_field(raise_notice(port, NOTICE_URGENT, TRAP_LINK_STATE), 0,
			      IB_NOTICE_DATA_LID_F, port->set.lid);
}

/* All three notices have the offender's LID where trap 144 has the port's. */
void trap_key_violated(struct port *port, enum key_violation violation, u16 slid)
{
	if (port->card->config.key_traps && port->set.sm_lid && !timer_running(&port->trap_timer))
		mad_set_field(raise_notice(port, NOTICE_SECURITY, TRAP_BAD_MKEY + violation), 0,
			      IB_NOTICE_DATA_144_LID_F, slid);
}

static bool concerns_trap(struct port *port, u8 *mad)
{
	return port->set.traps_raised && mad_get_field(mad, 0, IB_MAD_ATTRID_F) == NOTICE &&
	       mad_get_field64(mad, 0, IB_MAD_TRID_F) == port->set.traps_raised;
}

void trap_repress(struct port *port, u8 *mad)
{
	if (concerns_trap(port, mad))
		timer_stop(&port->trap_timer);
}

void smp_check_outgoing(struct port *port, struct packet *packet)
{
	const struct port_settings *set = &port->set;
	struct card *card = port->card;
	u8 *mad = packet->payload;
	bool response;

	if (packet->length != MAD_BYTES)
		return;
	response = mad_get_field(mad, 0, IB_MAD_RESPONSE_F);
	if (response && mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F) == IB_SMI_DIRECT_CLASS &&
	    !mad_get_field(mad, 0, IB_DRSMP_DIRECTION_F))
		rule_broken(card, MAD_3, "a directed-route response lacks the direction bit");
	if (!concerns_trap(port, mad))
		return;
	if (response)
		rule_broken(card, MAD_3, "a TrapRepress was answered");
	else if (mad_get_field(mad, 0, IB_MAD_METHOD_F) == IB_MAD_METHOD_TRAP &&
		 (memcmp(mad, set->trap, MAD_BYTES) ||
		  (packet->dlid != set->sm_lid && packet->dlid != set->trap_sm_lid)))
		rule_broken(card, MAD_4,
			    "a trap was altered, or sent to LID %u and not the SM's %u",
			    packet->dlid, set->sm_lid);
}
