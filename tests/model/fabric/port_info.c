// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The PortInfo attribute, with the M_Key and the violation counters (reference 10, section 8). */
#include <infiniband/mad.h>

#include "card.h"

#define WIDTH_1X	1
#define WIDTH_4X	2
#define ALL_WIDTHS	0xff
#define SPEED_SDR	1
#define SPEED_DDR	2
#define ALL_SPEEDS	0xf
#define MTU_512		2

/* Fields that a Set simply stores. */
static const enum MAD_FIELDS stored[] = {
	IB_PORT_MKEY_LEASE_F, IB_PORT_MKEY_PROT_BITS_F, IB_PORT_SMSL_F, IB_PORT_VL_HIGH_LIMIT_F,
	IB_PORT_VL_STALL_COUNT_F, IB_PORT_HOQ_LIFE_F, IB_PORT_PART_EN_INB_F, IB_PORT_PART_EN_OUTB_F,
	IB_PORT_FILTER_RAW_INB_F, IB_PORT_FILTER_RAW_OUTB_F, IB_PORT_MKEY_VIOL_F,
	IB_PORT_PKEY_VIOL_F, IB_PORT_QKEY_VIOL_F, IB_PORT_SUBN_TIMEOUT_F, IB_PORT_LOCAL_PHYS_ERR_F,
	IB_PORT_OVERRUN_ERR_F,
};

/* Fields for which 0 means no change. */
static const enum MAD_FIELDS kept_by_zero[] = {
	IB_PORT_LINK_WIDTH_ENABLED_F, IB_PORT_LINK_SPEED_ENABLED_F, IB_PORT_LINK_DOWN_DEF_F,
	IB_PORT_NEIGHBOR_MTU_F, IB_PORT_OPER_VLS_F,
};

static u32 speeds_of(const struct port *port)
{
	return SPEED_SDR | (port->card->config.ddr_link ? SPEED_DDR : 0);
}

void port_info_reset(struct port *port)
{
	const struct {
		enum MAD_FIELDS field;
		u32 value;
	} initial[] = {
		{ IB_PORT_LINK_WIDTH_SUPPORTED_F, LINK_WIDTHS },
		{ IB_PORT_LINK_WIDTH_ENABLED_F, LINK_WIDTHS },
		{ IB_PORT_LINK_SPEED_SUPPORTED_F, speeds_of(port) },
		{ IB_PORT_LINK_SPEED_ENABLED_F, speeds_of(port) },
		{ IB_PORT_LINK_DOWN_DEF_F, PHYSICAL_POLLING },
		{ IB_PORT_MTU_CAP_F, MAX_MTU_CODE },
		{ IB_PORT_NEIGHBOR_MTU_F, MTU_512 },
		{ IB_PORT_VL_CAP_F, __builtin_ctz(port->card->chip->data_vls) + 1 },
		{ IB_PORT_OPER_VLS_F, 1 },
		{ IB_PORT_VL_ARBITRATION_HIGH_CAP_F, 8 },
		{ IB_PORT_VL_ARBITRATION_LOW_CAP_F, 8 },
		{ IB_PORT_GUID_CAP_F, PORT_GIDS },
		{ IB_PORT_RESP_TIME_VAL_F, 16 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(initial); i++)
		mad_set_field(port->set.info, 0, initial[i].field, initial[i].value);
}

static bool valid_request(const struct port *port, u8 *data)
{
	u32 state = mad_get_field(data, 0, IB_PORT_STATE_F);
	u32 widths = mad_get_field(data, 0, IB_PORT_LINK_WIDTH_ENABLED_F);
	u32 speeds = mad_get_field(data, 0, IB_PORT_LINK_SPEED_ENABLED_F);

	return (state <= PORT_DOWN || (state >= PORT_ARMED && state <= PORT_ACTIVE &&
				       state == port->state + 1U)) &&
	       mad_get_field(data, 0, IB_PORT_PHYS_STATE_F) <= PHYSICAL_DISABLED &&
	       (widths <= LINK_WIDTHS || widths == ALL_WIDTHS) &&
	       (speeds <= speeds_of(port) || speeds == ALL_SPEEDS) &&
	       mad_get_field(data, 0, IB_PORT_NEIGHBOR_MTU_F) <= MAX_MTU_CODE &&
	       mad_get_field(data, 0, IB_PORT_LID_F) < 0xc000;
}

static void change_state(struct port *port, enum port_state state, enum physical_state physical)
{
	if (physical) {
		port->set.disabled = physical == PHYSICAL_DISABLED;
		port_drop_link(port);
		port_retrain(port);
	} else if (state == PORT_DOWN) {
		port_drop_link(port);
	} else if (state) {
		port_set_state(port, state);
	}
}

static void apply(struct port *port, u8 *data)
{
	struct port_settings *set = &port->set;

	if (mad_get_field(data, 0, IB_PORT_LINK_WIDTH_ENABLED_F) == ALL_WIDTHS)
		mad_set_field(data, 0, IB_PORT_LINK_WIDTH_ENABLED_F, LINK_WIDTHS);
	if (mad_get_field(data, 0, IB_PORT_LINK_SPEED_ENABLED_F) == ALL_SPEEDS)
		mad_set_field(data, 0, IB_PORT_LINK_SPEED_ENABLED_F, speeds_of(port));
	for (size_t i = 0; i < ARRAY_SIZE(stored); i++)
		mad_set_field(set->info, 0, stored[i], mad_get_field(data, 0, stored[i]));
	for (size_t i = 0; i < ARRAY_SIZE(kept_by_zero); i++) {
		u32 value = mad_get_field(data, 0, kept_by_zero[i]);

		if (value)
			mad_set_field(set->info, 0, kept_by_zero[i], value);
	}
	set->mkey = mad_get_field64(data, 0, IB_PORT_MKEY_F);
	set->prefix = mad_get_field64(data, 0, IB_PORT_GID_PREFIX_F);
	set->lid = mad_get_field(data, 0, IB_PORT_LID_F);
	set->lmc = mad_get_field(data, 0, IB_PORT_LMC_F);
	set->sm_lid = mad_get_field(data, 0, IB_PORT_SMLID_F);
	/* A switch's own port has no link. */
	if (port->number)
		change_state(port, mad_get_field(data, 0, IB_PORT_STATE_F),
			     mad_get_field(data, 0, IB_PORT_PHYS_STATE_F));
}

static void describe_link(const struct port *port, u8 *data)
{
	bool up = port->state != PORT_DOWN, tavor = !port->card->chip->express;
	bool ddr = up && speeds_of(port) & speeds_of(port->peer ?: port) & SPEED_DDR;

	mad_set_field(data, 0, IB_PORT_LINK_WIDTH_ACTIVE_F, !up && tavor ? WIDTH_1X : WIDTH_4X);
	mad_set_field(data, 0, IB_PORT_LINK_SPEED_ACTIVE_F, ddr ? SPEED_DDR : SPEED_SDR);
}

static void describe(const struct port *port, const struct mad_call *call)
{
	const struct port_settings *set = &port->set;
	u8 *data = call->data;

	memcpy(data, set->info, SMP_DATA_BYTES);
	describe_link(port, data);
	mad_set_field64(data, 0, IB_PORT_MKEY_F, call->hide_mkey ? 0 : set->mkey);
	mad_set_field64(data, 0, IB_PORT_GID_PREFIX_F, set->prefix);
	mad_set_field(data, 0, IB_PORT_LID_F, set->lid);
	mad_set_field(data, 0, IB_PORT_LMC_F, set->lmc);
	mad_set_field(data, 0, IB_PORT_SMLID_F, set->sm_lid);
	mad_set_field(data, 0, IB_PORT_CAPMASK_F, set->capabilities);
	mad_set_field(data, 0, IB_PORT_LOCAL_PORT_F, call->port->number);
	mad_set_field(data, 0, IB_PORT_STATE_F, port->state);
	mad_set_field(data, 0, IB_PORT_PHYS_STATE_F, port_physical_state(port));
}

u16 port_info_answer(struct mad_call *call)
{
	u32 number = bits(call->in_mod, 30, 0);
	struct card *card = call->port->card;
	struct port *port = number || card->chip->is_switch ? port_find(card, number) : call->port;
	bool valid;

	if (!port)
		return IB_MAD_STS_INV_ATTR_VALUE;
	valid = !call->set || valid_request(port, call->data);
	if (call->set && valid)
		apply(port, call->data);
	describe(port, call);
	return valid ? IB_MAD_STS_OK : IB_MAD_STS_INV_ATTR_VALUE;
}

void port_key_violated(struct port *port, enum key_violation violation, u16 slid)
{
	static const enum MAD_FIELDS counters[] = {
		IB_PORT_MKEY_VIOL_F, IB_PORT_PKEY_VIOL_F, IB_PORT_QKEY_VIOL_F,
	};
	u32 count = mad_get_field(port->set.info, 0, counters[violation]);

	mad_set_field(port->set.info, 0, counters[violation], MIN(count + 1, UINT16_MAX));
	trap_key_violated(port, violation, slid);
}

static void lease_expired(struct timer *timer)
{
	struct port *port = container_of(timer, struct port, lease_timer);

	mad_set_field(port->set.info, 0, IB_PORT_MKEY_PROT_BITS_F, 0);
}

bool mkey_admits(struct mad_call *call, u16 slid)
{
	struct port *port = call->port;
	u32 protection = mad_get_field(port->set.info, 0, IB_PORT_MKEY_PROT_BITS_F);
	u32 lease = mad_get_field(port->set.info, 0, IB_PORT_MKEY_LEASE_F);

	if (!port->set.mkey || port->set.mkey == mad_get_field64(call->mad, 0, IB_MAD_MKEY_F)) {
		timer_stop(&port->lease_timer);
		return true;
	}
	if (mad_get_field(call->mad, 0, IB_MAD_METHOD_F) == IB_MAD_METHOD_GET && protection < 2) {
		call->hide_mkey = protection;
		return true;
	}
	port_key_violated(port, BAD_MKEY, slid);
	if (lease && !timer_running(&port->lease_timer))
		timer_start(&port->lease_timer, lease * SECOND, lease_expired);
	return false;
}
