// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The attributes that only a switch has, and the port that it means by the others. */
#include <infiniband/mad.h>

#include "switch.h"

#define NO_ROUTE		0xff
#define LIDS_PER_BLOCK		SMP_DATA_BYTES
#define GROUPS_PER_BLOCK	(SMP_DATA_BYTES / 2)

void switch_agent_init(struct ib_switch *sw)
{
	mad_set_field(sw->info, 0, IB_SW_LINEAR_FDB_CAP_F, SWITCH_UNICAST_LIDS);
	mad_set_field(sw->info, 0, IB_SW_MCAST_FDB_CAP_F, SWITCH_MULTICAST_LIDS);
	memset(sw->unicast, NO_ROUTE, sizeof(sw->unicast));
}

static u16 switch_info(struct ib_switch *sw, struct mad_call *call)
{
	static const enum MAD_FIELDS stored[] = {
		IB_SW_LINEAR_FDB_TOP_F, IB_SW_DEF_PORT_F, IB_SW_DEF_MCAST_PRIM_F,
		IB_SW_DEF_MCAST_NOT_PRIM_F, IB_SW_LIFE_TIME_F,
	};

	if (call->set) {
		if (mad_get_field(call->data, 0, IB_SW_LINEAR_FDB_TOP_F) >= SWITCH_UNICAST_LIDS)
			return IB_MAD_STS_INV_ATTR_VALUE;
		for (size_t i = 0; i < ARRAY_SIZE(stored); i++)
			mad_set_field(sw->info, 0, stored[i], mad_get_field(call->data, 0, stored[i]));
		/* Writing a one clears it. */
		if (mad_get_field(call->data, 0, IB_SW_STATE_CHANGE_F))
			mad_set_field(sw->info, 0, IB_SW_STATE_CHANGE_F, false);
	}
	memcpy(call->data, sw->info, SMP_DATA_BYTES);
	return IB_MAD_STS_OK;
}

static u16 unicast_table(struct ib_switch *sw, struct mad_call *call)
{
	if (call->in_mod >= SWITCH_UNICAST_LIDS / LIDS_PER_BLOCK)
		return IB_MAD_STS_INV_ATTR_VALUE;
	return sma_stored(call, sw->unicast + call->in_mod * LIDS_PER_BLOCK);
}

/* The modifier's top bits choose 16 ports, and this switch has only the first. */
static u16 multicast_table(struct ib_switch *sw, struct mad_call *call)
{
	if (call->in_mod >= SWITCH_MULTICAST_LIDS / GROUPS_PER_BLOCK)
		return IB_MAD_STS_INV_ATTR_VALUE;
	return sma_stored_halves(call, sw->multicast + call->in_mod * GROUPS_PER_BLOCK);
}

static u16 answer_for_port(struct mad_call *call, u32 number)
{
	call->port = port_find(call->port->card, number);
	return call->port ? sma_answer(call) : IB_MAD_STS_INV_ATTR_VALUE;
}

u16 switch_sma_answer(struct mad_call *call)
{
	struct ib_switch *sw = switch_of(call->port->card);

	switch (mad_get_field(call->mad, 0, IB_MAD_ATTRID_F)) {
	case IB_ATTR_SWITCH_INFO:
		return switch_info(sw, call);
	case IB_ATTR_LINEARFORWTBL:
		return unicast_table(sw, call);
	case IB_ATTR_MULTICASTFORWTBL:
		return multicast_table(sw, call);
	case IB_ATTR_NODE_INFO:
	case IB_ATTR_PORT_INFO:
		return sma_answer(call);
	case IB_ATTR_PKEY_TBL:
		return answer_for_port(call, bits(call->in_mod, 31, 16));
	case IB_ATTR_SLVL_TABLE:
	case IB_ATTR_VL_ARBITRATION:
		return answer_for_port(call, bits(call->in_mod, 7, 0));
	default:
		return answer_for_port(call, 0);
	}
}
