// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the fake firmware has been given and has not yet had to give back. */

#include "fake.h"

static const struct {
	const char *name;
	u16 takes, gives_back;
	bool counted;			/* or else one command gives back all */
} kinds[FAKE_KINDS] = {
	{ "the card's memory", CMD_SYS_EN, CMD_SYS_DIS },
	{ "the firmware area", CMD_MAP_FA, CMD_UNMAP_FA },
	{ "the auxiliary area", CMD_MAP_ICM_AUX, CMD_UNMAP_ICM_AUX },
	{ "the HCA", CMD_INIT_HCA, CMD_CLOSE_HCA },
	{ "a port", CMD_INIT_IB, CMD_CLOSE_IB, true },
	{ "a region", CMD_SW2HW_MPT, CMD_HW2SW_MPT, true },
	{ "an EQ", CMD_SW2HW_EQ, CMD_HW2SW_EQ, true },
	{ "a CQ", CMD_SW2HW_CQ, CMD_HW2SW_CQ, true },
	{ "an SRQ", CMD_SW2HW_SRQ, CMD_HW2SW_SRQ, true },
	{ "a QP", CMD_RST2INIT, CMD_2RST, true },
};

/* @command has succeeded. */
void fake_count_objects(const struct fake_command *command)
{
	struct fake_objects *objects = &fake->objects;

	/* A fast region starts with no length, and the CPU invalidates it. */
	if (command->opcode == CMD_SW2HW_MPT && !fake_be64(command->mailbox + 0x18 / 4))
		return;
	if (command->opcode == CMD_MAP_EQ && command->in_mod & BIT(31))
		objects->events &= ~command->in;
	else if (command->opcode == CMD_MAP_EQ)
		objects->events |= command->in;
	if (command->opcode == CMD_CONF_SPECIAL_QP)
		objects->special_qpns[command->op_mod % 2] = command->in_mod;

	for (int i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (command->opcode == kinds[i].takes)
			objects->counts[i] = kinds[i].counted ? objects->counts[i] + 1 : 1;
		if (command->opcode == kinds[i].gives_back)
			objects->counts[i]--;
	}
}

/* These give back no memory, so it is enough that the driver has tried. */
void fake_count_refusal(const struct fake_command *command)
{
	if (command->opcode == CMD_CLOSE_IB || command->opcode == CMD_SYS_DIS ||
	    (command->opcode == CMD_CONF_SPECIAL_QP && !command->in_mod) ||
	    (command->opcode == CMD_MAP_EQ && command->in_mod & BIT(31)))
		fake_count_objects(command);
}

/* Names something that firmware still has, or has had to give back twice; or returns "". */
const char *fake_object_left(void)
{
	const struct fake_objects *objects = &fake->objects;

	for (int i = 0; i < ARRAY_SIZE(kinds); i++)
		if (objects->counts[i])
			return kinds[i].name;
	for (int i = 0; i < ARRAY_SIZE(fake->icm); i++)
		if (fake->icm[i].size)
			return "ICM";
	for (int i = 0; i < FAKE_MGMS / 2; i++)
		if (memchr_inv(objects->mgms[i], 0, sizeof(objects->mgms[i])))
			return "a multicast group";
	if (objects->special_qpns[0] || objects->special_qpns[1])
		return "the special QPs";
	return objects->events ? "a mapping of events" : "";
}
