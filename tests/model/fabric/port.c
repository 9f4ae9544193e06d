// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Ports, their links, and the commands that open and close them (reference 10, section 7). */
#include <infiniband/mad.h>

#include "switch.h"

#define INITIAL_CAPABILITIES	0x02500a68
#define FULL_MEMBER		0x8000
#define DEFAULT_PKEY		0xffff

struct port *port_find(struct card *card, u32 number)
{
	if (number > card->chip->ports)
		return NULL;
	if (switch_of(card))
		return &switch_of(card)->ports[number];
	return number ? &card->ports[number - 1] : NULL;
}

void port_set_state(struct port *port, enum port_state state)
{
	bool link_changes = port->state == PORT_DOWN || state == PORT_DOWN;

	if (port->state == state)
		return;
	trace(port->card, "port %u goes from state %d to %d", port->number, port->state, state);
	port->state = state;
	if (switch_of(port->card)) {
		if (link_changes)
			switch_link_changed(switch_of(port->card));
	} else if (state == PORT_DOWN || state == PORT_ACTIVE) {
		event_raise_port(port->card,
				 state == PORT_DOWN ? PORT_EVENT_DOWN : PORT_EVENT_ACTIVE,
				 port->number);
	}
}

static bool polling(const struct port *port)
{
	return port->set.open && !port->set.disabled && !port->card->faults.vanished;
}

static bool link_possible(const struct port *port)
{
	return port->peer && !port->pulled && polling(port) && polling(port->peer);
}

/* Takes the link down at both ends, and lets it train again if it can. */
void port_drop_link(struct port *port)
{
	if (port->state == PORT_DOWN)
		return;
	port_set_state(port, PORT_DOWN);
	port_set_state(port->peer, PORT_DOWN);
	port_retrain(port);
}

/* Brings the link into line with the cable and both ports. */
void port_retrain(struct port *port)
{
	if (link_possible(port) == (port->state != PORT_DOWN))
		return;
	if (port->state == PORT_DOWN) {
		port_set_state(port, PORT_INIT);
		port_set_state(port->peer, PORT_INIT);
		return;
	}
	port->set.counters[PORT_LINK_DOWNED] += polling(port);
	port->peer->set.counters[PORT_LINK_DOWNED] += polling(port->peer);
	port_drop_link(port);
}

enum physical_state port_physical_state(const struct port *port)
{
	if (!polling(port))
		return PHYSICAL_DISABLED;
	return port->state == PORT_DOWN ? PHYSICAL_POLLING : PHYSICAL_LINK_UP;
}

void port_reset(struct port *port)
{
	timer_stop(&port->trap_timer);
	timer_stop(&port->lease_timer);
	port->set = (struct port_settings){
		.capabilities = INITIAL_CAPABILITIES,
		.prefix = IB_DEFAULT_SUBN_PREFIX,
		.guids = { port->card->node_guid + port->number },
		.pkeys = { DEFAULT_PKEY },
	};
	port_info_reset(port);
	port_retrain(port);
}

bool port_owns_lid(const struct port *port, u16 lid)
{
	return port->set.lid && lid >> port->set.lmc == port->set.lid >> port->set.lmc;
}

bool port_owns_gid(const struct port *port, const u8 *gid)
{
	u64 prefix = get64(gid, 0), guid = get64(gid, 8);

	if (!guid || (prefix != port->set.prefix && prefix != IB_DEFAULT_SUBN_PREFIX))
		return false;
	for (int i = 0; i < PORT_GIDS; i++)
		if (port->set.guids[i] == guid)
			return true;
	return false;
}

u16 port_source_lid(const struct port *port, u8 path_bits)
{
	u16 mask = BIT(port->set.lmc) - 1;

	return (port->set.lid & ~mask) | (path_bits & mask);
}

bool pkeys_match(u16 a, u16 b)
{
	return a & ~FULL_MEMBER && !((a ^ b) & ~FULL_MEMBER) && (a | b) & FULL_MEMBER;
}

static bool within_limits(struct card *card, const u8 *in)
{
	u32 mtu = get_bits(in, 0x00, 15, 12), widths = get_bits(in, 0x00, 11, 8);
	u32 vls = get_bits(in, 0x00, 7, 4);
	u32 gids = get_bits(in, 0x04, 15, 0), pkeys = get_bits(in, 0x08, 15, 0);

	if (mtu && mtu <= MAX_MTU_CODE && widths && widths <= LINK_WIDTHS && vls &&
	    vls <= card->chip->data_vls && gids <= PORT_GIDS && pkeys <= PORT_PKEYS)
		return true;
	rule_broken(card, CMD_13, "INIT_IB asks for MTU %u, widths %u, %u VLs, %u GIDs, %u P_Keys",
		    mtu, widths, vls, gids, pkeys);
	return false;
}

COMMAND(init_ib)
{
	struct port *port = port_find(card, command->in_mod);
	const u8 *in = command->in;
	const struct qp *qp0;

	if (!port || port->set.open) {
		rule_report(card, INIT_14,
			    !port && command->in_mod == 2 && exception_allowed(card),
			    "port %u %s", command->in_mod,
			    port ? "is already open" : "does not exist");
		return port ? STATUS_BAD_OWNER : STATUS_BAD_PARAMETER;
	}
	if (!within_limits(card, in))
		return STATUS_BEYOND_LIMITS;
	qp0 = qp_special(port, 0);
	if (!qp0 || !qp_receives(qp0))
		rule_bent(card, PORT_1, "port %u was opened before its QP0 was in RTR",
			  port->number);

	if (get_bit(in, 0x00, 16))
		port->set.guids[0] = get64(in, 0x10);
	if (get_bit(in, 0x00, 17))
		card->node_guid = get64(in, 0x18);
	if (get_bit(in, 0x00, 18))
		card->system_guid = get64(in, 0x20);
	port->set.open = true;
	port->set.disabled = false;
	port_retrain(port);
	return STATUS_OK;
}

COMMAND(close_ib)
{
	struct port *port = port_find(card, command->in_mod);

	if (!port)
		return STATUS_BAD_PARAMETER;
	port->set.open = false;
	port_retrain(port);
	return card->config.undo_refused ? STATUS_BAD_OWNER : STATUS_OK;
}

COMMAND(set_ib)
{
	struct port *port = port_find(card, command->in_mod);
	u32 capabilities = get32(command->in, 0x04);

	if (!port)
		return STATUS_BAD_PARAMETER;
	if (get_bit(command->in, 0x00, 18))
		card->system_guid = get64(command->in, 0x08);
	if (get_bit(command->in, 0x00, 0))
		mad_set_field(port->set.info, 0, IB_PORT_QKEY_VIOL_F, 0);
	if (port->set.capabilities != capabilities) {
		port->set.capabilities = capabilities;
		trap_capabilities_changed(port);
	}
	return STATUS_OK;
}
