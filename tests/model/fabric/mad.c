// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* MAD_IFC, which hands a MAD to the firmware's agents (reference 10, section 5). */
#include <infiniband/mad.h>

#include "switch.h"

#define MELLANOX_CLASS_1 0x09
#define MELLANOX_CLASS_2 0x0a

enum {
	SKIP_MKEY = BIT(0),
	SKIP_BKEY = BIT(1),
	HAS_RECEIVE_INFO = BIT(2),
};

static void check_origin(struct card *card, const struct command *command)
{
	u32 slid = bits(command->in_mod, 31, 16);

	if (!(command->op_mod & HAS_RECEIVE_INFO)) {
		if (command->op_mod != (SKIP_MKEY | SKIP_BKEY))
			rule_broken(card, MAD_2,
				    "MAD_IFC asks for key checks without receive information");
	} else if (slid != get_bits(command->in, 0x10c, 15, 0)) {
		rule_broken(card, MAD_2, "MAD_IFC gives source LIDs %u and %u", slid,
			    get_bits(command->in, 0x10c, 15, 0));
	}
}

struct mad_call mad_call_for(struct port *port, u8 *mad)
{
	return (struct mad_call){
		.port = port,
		.mad = mad,
		.data = mad + IB_SMP_DATA_OFFS,
		.set = mad_get_field(mad, 0, IB_MAD_METHOD_F) == IB_MAD_METHOD_SET,
		.in_mod = mad_get_field(mad, 0, IB_MAD_ATTRMOD_F),
	};
}

bool mad_is_smp(u8 *mad)
{
	u32 class = mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F);

	return class == IB_SMI_CLASS || class == IB_SMI_DIRECT_CLASS;
}

static u16 answer(struct mad_call *call, u32 class, u32 method)
{
	if (mad_is_smp(call->mad) && method == IB_MAD_METHOD_TRAP_REPRESS) {
		trap_repress(call->port, call->mad);
		return IB_MAD_STS_OK;
	}
	if (mad_get_field(call->mad, 0, IB_MAD_BASEVER_F) != 1 ||
	    mad_get_field(call->mad, 0, IB_MAD_CLASSVER_F) != 1)
		return IB_MAD_STS_BAD_BASE_VER_OR_CLASS;
	if (method != IB_MAD_METHOD_GET && method != IB_MAD_METHOD_SET)
		return IB_MAD_STS_METHOD_NOT_SUPPORTED;
	if (mad_is_smp(call->mad))
		return switch_of(call->port->card) ? switch_sma_answer(call) : sma_answer(call);
	return class == IB_PERFORMANCE_CLASS ? pma_answer(call) :
					       IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED;
}

/* Turns the request into its response. */
void mad_make_response(struct mad_call *call)
{
	const struct port *port = call->port;
	u8 *mad = call->mad;
	u32 class = mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F);
	u32 method = mad_get_field(mad, 0, IB_MAD_METHOD_F);
	u16 status = answer(call, class, method);

	trace(port->card,
	      "MAD on port %u: class 0x%02x, method %u, attribute 0x%02x, modifier 0x%x: 0x%x",
	      port->number, class, method, mad_get_field(mad, 0, IB_MAD_ATTRID_F), call->in_mod,
	      status);
	mad_set_field(mad, 0, IB_MAD_METHOD_F, IB_MAD_METHOD_GET);
	mad_set_field(mad, 0, IB_MAD_RESPONSE_F, true);
	mad_set_field(mad, 0, IB_MAD_STATUS_F, status);
}

COMMAND(mad_ifc)
{
	u8 *mad = memcpy(command->out, command->in, MAD_BYTES);
	struct mad_call call = mad_call_for(port_find(card, bits(command->in_mod, 7, 0)), mad);
	u32 class = mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F);
	bool smp = mad_is_smp(mad);

	if (!call.port)
		return STATUS_BAD_PARAMETER;
	check_origin(card, command);
	if ((!smp && class != IB_PERFORMANCE_CLASS && class != MELLANOX_CLASS_1 &&
	     class != MELLANOX_CLASS_2) || mad_get_field(mad, 0, IB_MAD_RESPONSE_F))
		return STATUS_BAD_PACKET;
	if (smp && !(command->op_mod & SKIP_MKEY) &&
	    !mkey_admits(&call, bits(command->in_mod, 31, 16)))
		return STATUS_BAD_PACKET;
	mad_make_response(&call);
	return STATUS_OK;
}
