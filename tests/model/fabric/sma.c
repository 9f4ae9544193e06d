// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The firmware's subnet management agent (reference 10, section 8). */
#include <infiniband/mad.h>

#include "card.h"

#define ATTR_LED_INFO	0x31
#define GUIDS_PER_BLOCK	(SMP_DATA_BYTES / 8)
#define PKEYS_PER_BLOCK	(SMP_DATA_BYTES / 2)

static u16 node_description(struct mad_call *call)
{
	memset(call->data, 0, SMP_DATA_BYTES);
	snprintf((char *)call->data, SMP_DATA_BYTES, "%s", call->port->card->chip->description);
	return IB_MAD_STS_OK;
}

static u16 node_info(struct mad_call *call)
{
	const struct card *card = call->port->card;
	u8 *data = call->data;

	memset(data, 0, SMP_DATA_BYTES);
	mad_set_field(data, 0, IB_NODE_BASE_VERS_F, 1);
	mad_set_field(data, 0, IB_NODE_CLASS_VERS_F, 1);
	mad_set_field(data, 0, IB_NODE_TYPE_F, card->chip->is_switch ? IB_NODE_SWITCH : IB_NODE_CA);
	mad_set_field(data, 0, IB_NODE_NPORTS_F, card->chip->ports);
	mad_set_field64(data, 0, IB_NODE_SYSTEM_GUID_F, card->system_guid);
	mad_set_field64(data, 0, IB_NODE_GUID_F, card->node_guid);
	mad_set_field64(data, 0, IB_NODE_PORT_GUID_F, call->port->set.guids[0]);
	mad_set_field(data, 0, IB_NODE_PARTITION_CAP_F, PORT_PKEYS);
	mad_set_field(data, 0, IB_NODE_DEVID_F, card->chip->device);
	mad_set_field(data, 0, IB_NODE_REVISION_F, card->chip->node_revision);
	mad_set_field(data, 0, IB_NODE_LOCAL_PORT_F, call->port->number);
	mad_set_field(data, 0, IB_NODE_VENDORID_F, card->config.oui);
	return IB_MAD_STS_OK;
}

static bool withheld(const struct mad_call *call, u32 block)
{
	return block && !call->port->set.open && call->port->card->config.closed_tables_refused;
}

static u16 guid_info(struct mad_call *call)
{
	u64 *guids = call->port->set.guids;

	if (call->in_mod >= PORT_GIDS / GUIDS_PER_BLOCK || withheld(call, call->in_mod))
		return IB_MAD_STS_INV_ATTR_VALUE;
	for (u32 i = 0; i < GUIDS_PER_BLOCK; i++) {
		u32 index = call->in_mod * GUIDS_PER_BLOCK + i;

		if (call->set && index)
			guids[index] = get64(call->data, 8 * i);
		put64(call->data, 8 * i, guids[index]);
	}
	return IB_MAD_STS_OK;
}

/* An attribute that a Set replaces whole */
u16 sma_stored(struct mad_call *call, u8 *kept)
{
	if (call->set)
		memcpy(kept, call->data, SMP_DATA_BYTES);
	memcpy(call->data, kept, SMP_DATA_BYTES);
	return IB_MAD_STS_OK;
}

/* The same, for a block of 16-bit entries */
u16 sma_stored_halves(struct mad_call *call, u16 *kept)
{
	for (u32 i = 0; i < SMP_DATA_BYTES / 2; i += 2) {
		if (call->set) {
			kept[i] = get_bits(call->data, 2 * i, 31, 16);
			kept[i + 1] = get_bits(call->data, 2 * i, 15, 0);
		}
		put32(call->data, 2 * i, (u32)kept[i] << 16 | kept[i + 1]);
	}
	return IB_MAD_STS_OK;
}

static u16 pkey_table(struct mad_call *call)
{
	u32 block = bits(call->in_mod, 15, 0);

	if (block >= PORT_PKEYS / PKEYS_PER_BLOCK || withheld(call, block))
		return IB_MAD_STS_INV_ATTR_VALUE;
	return sma_stored_halves(call, call->port->set.pkeys + block * PKEYS_PER_BLOCK);
}

static u16 vl_arbitration(struct mad_call *call)
{
	u32 block = bits(call->in_mod, 31, 16);

	if (block != 1 && block != 3)
		return IB_MAD_STS_INV_ATTR_VALUE;
	return sma_stored(call, call->port->set.arbitration[block / 2]);
}

u16 sma_answer(struct mad_call *call)
{
	switch (mad_get_field(call->mad, 0, IB_MAD_ATTRID_F)) {
	case IB_ATTR_NODE_DESC:
		return call->set ? IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED : node_description(call);
	case IB_ATTR_NODE_INFO:
		return call->set ? IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED : node_info(call);
	case IB_ATTR_GUID_INFO:
		return guid_info(call);
	case IB_ATTR_PORT_INFO:
		return port_info_answer(call);
	case IB_ATTR_PKEY_TBL:
		return pkey_table(call);
	case IB_ATTR_SLVL_TABLE:
		return sma_stored(call, call->port->set.sl_to_vl);
	case IB_ATTR_VL_ARBITRATION:
		return vl_arbitration(call);
	case ATTR_LED_INFO:
		return sma_stored(call, call->port->set.led);
	default:
		return IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED;
	}
}
