// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The fake card's firmware, which finds memory as the chip does: by its tables. */

#include "fake.h"

#define GO	BIT(23)
#define EVENT	BIT(22)

static void describe_firmware(const struct fake_type *type, __be32 *reply)
{
	bool memfree = type->chip.memfree;

	/* Real firmware asks for 1284 pages, which take long to clear. */
	fake_put(reply, 0x00, (memfree ? 4 << 16 : 0) | type->firmware[0]);
	fake_put(reply, 0x04, type->firmware[2] << 16 | type->firmware[1]);
	fake_put(reply, 0x0c, type->log_commands);
	fake_put(reply, 0x10, memfree);
	/* Bus addresses, whose high words the CPU's lack */
	for (u32 offset = 0x20; offset <= 0x48; offset += 8)
		fake_put(reply, offset, 0xfc);
	fake_put(reply, 0x24, memfree ? 0xc00f00d8 : 0xe7a00000);
	fake_put(reply, 0x2c, 0xe7ffffff);
	fake_put(reply, 0x34, 0xc0082a50);
	fake_put(reply, 0x38, 16);
	fake_put(reply, 0x44, 0xc0061748);
	fake_put(reply, 0x4c, 0xc0072000);
	for (u32 offset = 0x50; offset <= 0x58; offset += 8) {
		fake_put(reply, offset, 0x00000004);
		fake_put(reply, offset + 4, 0x0008000c);
	}
	fake_put(reply, 0x64, 0xc0800000);
}

static void describe_limits(const struct fake_type *type, __be32 *reply)
{
	static const u32 words[][3] = {		/* offset, Tavor mode, mem-free */
		{ 0x10, 0x10100a18, 0x0e0e0a18 }, { 0x14, 0x600a0000, 0x600a0000 },
		{ 0x18, 0x00110718, 0x00110718 }, { 0x1c, 0x00180006, 0x11180006 },
		{ 0x20, 0x403f041a, 0x403f041a }, { 0x24, 0x00000018, 0x00000000 },
		{ 0x28, 0x00070007, 0x00070007 }, { 0x2c, 0x00000018, 0x00000018 },
		{ 0x38, 0x00000005, 0x00000005 }, { 0x3c, 0x00000006, 0x00000006 },
		{ 0x48, 0x1003000c, 0x1003000c }, { 0x50, 0x003c03f0, 0x001c01f0 },
		{ 0x54, 0x00000000, 0x001c01f0 }, { 0x60, 0x0008000d, 0x0008000d },
		{ 0x64, 0x00180000, 0x40170000 }, { 0x80, 0x01000100, 0x01000100 },
		{ 0x88, 0x00400040, 0x00400040 }, { 0x8c, 0x00200020, 0x00200020 },
		{ 0x90, 0x00000000, 0x00080040 }, { 0xa0, 0x00000000, 0x0000007f },
		{ 0xa4, 0x00000000, 0xc0000000 },
	};

	for (int i = 0; i < ARRAY_SIZE(words); i++)
		fake_put(reply, words[i][0], words[i][1 + type->chip.memfree]);
	fake_put(reply, 0x34, type->port_word);
	fake_put(reply, 0x44, type->flags);
	fake_put(reply, 0x84, 32 << 16 | type->qp_extension_size);
}

void fake_firmware_init(void)
{
	struct fake_replies *replies = &fake->replies;

	*replies = (struct fake_replies){ .link_width = 2, .link_speed = 1 };
	describe_firmware(fake->type, replies->firmware);
	describe_limits(fake->type, replies->limits);
	fake_put(replies->ddr, 0x00, 0xfc);
	fake_put(replies->ddr, 0x04, 0xe0000000);
	fake_put(replies->ddr, 0x08, 0xfc);
	fake_put(replies->ddr, 0x0c, 0xe7ffffff);
	fake_put(replies->adapter, 0x10, 5 << 24);
}

/* The byte at an address in the card's memory or in ICM; NULL if there is none */
void *fake_table(u64 address)
{
	if (!fake->type->chip.memfree)
		return address - FAKE_DDR < FAKE_DDR_BACKED ?
		       fake->ddr + (address - FAKE_DDR) : NULL;

	for (int i = 0; i < ARRAY_SIZE(fake->icm); i++)
		if (address - fake->icm[i].address < fake->icm[i].size)
			return fake->icm[i].cpu + (address - fake->icm[i].address);
	return NULL;
}

__be32 *fake_mpt(u32 key)
{
	u32 index = fake->type->chip.memfree ? key >> 8 : key;

	return fake_table(fake->mpt_base + (index & fake->mpt_mask) * 64);
}

/* The byte at @address of a region that starts at 0 */
void *fake_region(u32 key, u32 address)
{
	const __be32 *mpt = fake_mpt(key);
	u32 shift = 12 + fake_get(mpt, 0x04);
	u64 page = fake_be64(fake_table(fake_be64(mpt + 0x2c / 4) +
					(address >> shift) * 8));

	return fake_host_memory((page & ~1ULL) + (address & (BIT(shift) - 1)));
}

/* A doorbell record of the kernel's UAR; NULL in Tavor mode */
__be32 *fake_db_rec(u32 index)
{
	if (!fake->type->chip.memfree)
		return NULL;
	return fake_table(fake->db_rec_base + 2 * SZ_256K + index * 8);
}

__be32 *fake_add_event(u32 number, u8 type, u32 object, u32 detail)
{
	struct fake_eq *eq = &fake->eqs[number];
	__be32 *eqe = fake_region(eq->lkey, eq->producer++ % eq->slots * 32);

	memset(eqe, 0, 32);
	fake_put(eqe, 0x00, type << 16);
	fake_put(eqe, 0x04, object);
	fake_put(eqe, 0x0c, detail);
	return eqe;
}

irqreturn_t fake_fire(u32 number)
{
	u8 interrupt = fake->eqs[number].interrupt;
	irqreturn_t result;

	fake_put(fake->regs, 0x80704, BIT(number));
	result = fake_interrupt(interrupt & 0x80 ? interrupt & 0x3f : 0);
	fake_put(fake->regs, 0x80704, 0);
	return result;
}

/* The newest such command since fixture_forget(), or NULL */
const struct fake_command *fake_find(u16 opcode)
{
	unsigned int size = ARRAY_SIZE(fake->commands);

	for (unsigned int i = 1; i <= min(fake->command_count, size); i++) {
		const struct fake_command *command =
			&fake->commands[(fake->command_count - i) % size];

		if (command->opcode == opcode)
			return command;
	}
	return NULL;
}

static void map_icm(const __be32 *list, u32 count)
{
	for (int i = 0; count && i < ARRAY_SIZE(fake->icm); i++) {
		if (fake->icm[i].size)
			continue;
		fake->icm[i] = (struct fake_mapping){
			.address = fake_be64(list),
			.dma = fake_be64(list + 2) & ~0xfffULL,
			.size = 4096 << (fake_get(list, 0x0c) & 0x3f),
			.cpu = fake_host_memory(fake_be64(list + 2) & ~0xfffULL),
		};
		list += 4;
		count--;
	}
}

static void unmap_icm(u64 address, u64 pages)
{
	for (int i = 0; i < ARRAY_SIZE(fake->icm); i++)
		if (fake->icm[i].address - address < pages * 4096)
			fake->icm[i].size = 0;
}

static void take_input(struct fake_command *command)
{
	const __be32 *in = fake_host_memory(command->in);
	u32 number = command->in_mod;

	switch (command->opcode) {
	case CMD_INIT_HCA:
		fake->mpt_base = fake_be64(in + 0xf0 / 4);
		fake->mpt_mask = BIT(fake_get(in, 0xf8) & 0x3f) - 1;
		fake->db_rec_base = fake_be64(in + 0x138 / 4);
		break;
	case CMD_MAP_ICM:
		map_icm(in, number);
		break;
	case CMD_SW2HW_MPT:
		memcpy(fake_table(fake->mpt_base + number * 64), in, 64);
		/* Firmware may keep what it likes at the end of an entry. */
		fake_put(fake_table(fake->mpt_base + number * 64), 0x3c, FAKE_FIRMWARES_WORD);
		break;
	case CMD_WRITE_MTT:
		memcpy(fake_table(fake_be64(in)), in + 4, number * 8);
		break;
	case CMD_SW2HW_EQ:
		fake->eqs[number] = (struct fake_eq){
			.lkey = fake_get(in, 0x1c),
			.slots = BIT(fake_get(in, 0x0c) >> 24),
			.interrupt = fake_get(in, 0x14),
		};
		break;
	case CMD_WRITE_MGM:
		memcpy(fake->objects.mgms[number % FAKE_MGMS], in, 256);
		break;
	case CMD_INIT_IB:
	case CMD_SET_IB:
	case CMD_SW2HW_CQ:
	case CMD_RESIZE_CQ:
	case CMD_SW2HW_SRQ:
	case CMD_RST2INIT ... CMD_RTS2RTS:
	case CMD_2ERR:
		break;
	default:
		return;
	}
	memcpy(command->mailbox, in, sizeof(command->mailbox));
}

static void give_output(const struct fake_command *command, u8 *out)
{
	const struct fake_replies *replies = &fake->replies;

	switch (command->opcode) {
	case CMD_QUERY_FW:
		memcpy(out, replies->firmware, sizeof(replies->firmware));
		break;
	case CMD_QUERY_DDR:
		memcpy(out, replies->ddr, sizeof(replies->ddr));
		break;
	case CMD_QUERY_DEV_LIM:
		memcpy(out, replies->limits, sizeof(replies->limits));
		break;
	case CMD_QUERY_ADAPTER:
		memcpy(out, replies->adapter, sizeof(replies->adapter));
		break;
	case CMD_QUERY_CQ:
		fake_put((__be32 *)out, 0, command->in_mod == replies->fired_cqn ? 0xa00 : 0x900);
		break;
	case CMD_QUERY_QP:
		memcpy(out, replies->qp, sizeof(replies->qp));
		break;
	case CMD_READ_MGM:
		memcpy(out, fake->objects.mgms[command->in_mod % FAKE_MGMS], 256);
		break;
	case CMD_MAD_IFC:
		/* Every attribute reads as a PortInfo with only a rate. */
		memset(out, 0, 256);
		out[64 + 31] = replies->link_width;
		out[64 + 35] = replies->link_speed << 4;
		break;
	}
}

static u8 execute(struct fake_command *command, u64 *result)
{
	if (command->opcode == fake->replies.refused)
		return fake->replies.status;
	if (fake_fails(FAKE_COMMAND)) {
		fake_count_refusal(command);
		return 0x01;
	}

	switch (command->opcode) {
	case CMD_ENABLE_LAM:
		return 0x22;
	case CMD_SET_ICM_SIZE:
		*result = 2;
		break;
	case CMD_UNMAP_ICM:
		unmap_icm(command->in, command->in_mod);
		break;
	case CMD_MAP_EQ:
		if (command->in & BIT(0x0a) && !(command->in_mod & BIT(31)))
			fake->command_eq = command->in_mod;
		break;
	}
	take_input(command);
	fake_count_objects(command);
	give_output(command, fake_host_memory(command->out));
	return 0;
}

static void run(const u32 *words)
{
	struct fake_command *command =
		&fake->commands[fake->command_count++ % ARRAY_SIZE(fake->commands)];
	__be32 *hcr = fake->regs + FAKE_HCR, *answer = hcr + 3;
	u64 result = fake->replies.result;
	u8 status;

	*command = (struct fake_command){
		.in = (u64)words[0] << 32 | words[1],
		.in_mod = words[2],
		.out = (u64)words[3] << 32 | words[4],
		.token = words[5] >> 16,
		.by_event = words[6] & EVENT,
		.op_mod = words[6] >> 12 & 0xf,
		.opcode = words[6] & 0xfff,
	};
	if (command->opcode == fake->replies.ignored)
		return;
	status = execute(command, &result);
	if (fake->replies.during)
		fake->replies.during(command);

	fake_put(hcr, 0x18, command->by_event ? 0 : status << 24);
	if (command->by_event)
		answer = fake_add_event(fake->command_eq, 0x0a, command->token, status) + 4;
	fake_put(answer, 0, upper_32_bits(result));
	fake_put(answer, 4, lower_32_bits(result));
	if (command->by_event && !fake->replies.mute)
		fake_fire(fake->command_eq);
}

/* Commands run inside the write that completes them. */
void fake_firmware_written(enum fake_space space, u32 offset, u32 value)
{
	u32 words[7];

	if (space == FAKE_REGS && offset == FAKE_HCR + 0x18 && value & GO) {
		for (int i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = fake_get(fake->regs, FAKE_HCR + 4 * i);
		run(words);
	} else if (space == FAKE_UAR && offset < PAGE_SIZE) {
		fake->doorbell_words[fake->doorbell_count++ % 8] = value;
		if (fake->doorbell_count % 8 == 0)
			run(fake->doorbell_words);
	}
}
