// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The firmware's performance management agent (reference 10, section 8). */
#include <infiniband/mad.h>

#include "card.h"

static const struct {
	enum MAD_FIELDS field;
	int select_bit;
	u32 most;
} counters[PORT_COUNTERS] = {
	[PORT_LINK_DOWNED] = { IB_PC_LINK_DOWNED_F, 2, UINT8_MAX },
	[PORT_TRANSMIT_DISCARDS] = { IB_PC_XMT_DISCARDS_F, 6, UINT16_MAX },
	[PORT_VL15_DROPPED] = { IB_PC_VL15_DROPPED_F, 11, UINT16_MAX },
	[PORT_TRANSMIT_WORDS] = { IB_PC_XMT_BYTES_F, 12, UINT32_MAX },
	[PORT_RECEIVE_WORDS] = { IB_PC_RCV_BYTES_F, 13, UINT32_MAX },
	[PORT_TRANSMIT_PACKETS] = { IB_PC_XMT_PKTS_F, 14, UINT32_MAX },
	[PORT_RECEIVE_PACKETS] = { IB_PC_RCV_PKTS_F, 15, UINT32_MAX },
};

static u16 class_port_info(struct mad_call *call)
{
	memset(call->data, 0, IB_PC_DATA_SZ);
	mad_set_field(call->data, 0, IB_CPI_BASEVER_F, 1);
	mad_set_field(call->data, 0, IB_CPI_CLASSVER_F, 1);
	mad_set_field(call->data, 0, IB_CPI_RESP_TIME_VALUE_F, 18);
	return IB_MAD_STS_OK;
}

static u16 port_counters(struct mad_call *call)
{
	u8 *data = call->data;
	u32 selected = mad_get_field(data, 0, IB_PC_COUNTER_SELECT_F);
	struct port *port = port_find(call->port->card,
				      mad_get_field(data, 0, IB_PC_PORT_SELECT_F));

	if (!port)
		return IB_MAD_STS_INV_ATTR_VALUE;
	memset(data, 0, IB_PC_DATA_SZ);
	mad_set_field(data, 0, IB_PC_PORT_SELECT_F, port->number);
	mad_set_field(data, 0, IB_PC_COUNTER_SELECT_F, selected);
	for (int i = 0; i < PORT_COUNTERS; i++) {
		if (call->set && selected & BIT(counters[i].select_bit))
			port->set.counters[i] = 0;
		mad_set_field(data, 0, counters[i].field,
			      MIN(port->set.counters[i], counters[i].most));
	}
	return IB_MAD_STS_OK;
}

u16 pma_answer(struct mad_call *call)
{
	u32 attribute = mad_get_field(call->mad, 0, IB_MAD_ATTRID_F);

	if (attribute == CLASS_PORT_INFO && !call->set)
		return class_port_info(call);
	if (attribute == IB_GSI_PORT_COUNTERS)
		return port_counters(call);
	return IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED;
}
