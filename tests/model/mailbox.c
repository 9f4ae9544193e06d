// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which bits of each input mailbox mean something. All others must be zero (CMD-8). */
#include "card.h"

#define WORD(offset)	[(offset) / 4]
#define ALL		0xffffffff
#define ADDRESS(offset)	WORD(offset) = ALL, ALL

static const u32 init_hca[] = {
	WORD(0x0c) = 0x00000001, WORD(0x14) = 0xffff0f3f,
	WORD(0x30) = ALL, 0xffffff9f, WORD(0x40) = ALL, 0xffffff9f, ADDRESS(0x48),
	WORD(0x50) = ALL, 0xffffffdf, ADDRESS(0x60), ADDRESS(0x70), WORD(0x80) = ALL, 0xffffffcf,
	ADDRESS(0x90), WORD(0xb0) = ALL, 0x20ffffff,
	ADDRESS(0xc0), WORD(0xd0) = 0x0000ffff, 0x0001ffff, 0x0700001f,
	ADDRESS(0xf0), WORD(0xf8) = 0x00071f3f, ADDRESS(0x100),
	WORD(0x128) = 0x003f0fff, ADDRESS(0x130), ADDRESS(0x138),
};

static const u32 init_ib[] = {
	0x0007fff0, 0x0000ffff, 0x0000ffff, ADDRESS(0x10), ADDRESS(0x18), ADDRESS(0x20),
};

static const u32 set_ib[] = { 0x00040001, ALL };
static const u32 set_ib_with_guid[] = { 0x00040001, ALL, ADDRESS(0x08) };

static const u32 mpt[] = {
	0xf002ff00, 0x0000001f, ALL, 0x10ffffff, ADDRESS(0x10), ADDRESS(0x18), ALL, ALL, ALL,
	ADDRESS(0x2c),
};

static const u32 eq[] = {
	0xff060f00, ADDRESS(0x04), 0x1fffffff, 0x00ffffff, 0x000000ff, ALL, ALL,
	WORD(0x28) = ALL, ALL,
};

static const u32 cq[] = {
	0xf0060f00, ADDRESS(0x04), 0x1fffffff, 0x000000ff, 0x000000ff, 0x00ffffff, ALL, ALL, ALL,
	ALL, ALL, 0x00ffffff, ALL, ALL,
};

static const u32 resize_cq[] = { ADDRESS(0x04), 0x1f000000, WORD(0x1c) = ALL };

#define PATH(offset) WORD(offset) = 0x0300007f, 0xe0ffffff, 0xf83f0fff, ALL, ALL, ALL, ALL, ALL

/* The context starts at offset 8. */
static const u32 qp[] = {
	0x0001ffff, WORD(0x08) = 0xf0071900, 0x0000000f, 0xff7f7f1f, 0x00ffffff, 0x00ffffff,
	0x00ffffff, PATH(0x28), PATH(0x48), WORD(0x68) = 0x00ffffff, 0x00ffffff, ALL, ALL,
	0xffe7e7f8, WORD(0x80) = 0x00ffffff, 0x00ffffff, 0xffffffc0, ALL, 0x00ffffff, 0x00ffffff,
	0x00e0e018, 0x1fffffff, 0xffffffe0, 0x00ffffff, 0xffffffc0, ALL, ALL, 0x01ffffff,
	0x00ffffff, ALL,
};

static const u32 tavor_srq[] = { ALL, ALL, 0xf0ffffff, ALL, 0x00ffffff, ALL };

static const u32 memfree_srq[] = {
	ALL, ALL, ALL, 0xe0ffffff, ALL, 0xffffffc0, ALL, ALL, 0x0000ffff,
};

struct layout {
	const u32 *meaningful;
	size_t words;
	u32 lenient_from;	/* existing drivers leave the rest undefined */
};

#define LAYOUT(array, from)	((struct layout){ array, ARRAY_SIZE(array), from })
#define STRICT			MAILBOX_BYTES

static struct layout layout_of(const struct card *card, const struct command *command)
{
	switch (command->kind->subject) {
	case ABOUT_MPT:
		return LAYOUT(mpt, STRICT);
	case ABOUT_EQ:
		return LAYOUT(eq, STRICT);
	case ABOUT_CQ:
		return command->opcode == OP_RESIZE_CQ ? LAYOUT(resize_cq, STRICT) :
							 LAYOUT(cq, STRICT);
	case ABOUT_QP:
		return LAYOUT(qp, STRICT);
	case ABOUT_SRQ:
		return memfree(card) ? LAYOUT(memfree_srq, STRICT) : LAYOUT(tavor_srq, STRICT);
	case ABOUT_PORT:
		if (command->kind->run == cmd_init_ib)
			return LAYOUT(init_ib, 0x38);
		return get_bit(command->in, 0x00, 18) ? LAYOUT(set_ib_with_guid, STRICT) :
							LAYOUT(set_ib, 0x08);
	default:
		return command->kind->run == cmd_init_hca ? LAYOUT(init_hca, STRICT) :
							    (struct layout){};
	}
}

void mailbox_check_reserved(struct card *card, const struct command *command)
{
	struct layout layout = layout_of(card, command);

	for (u32 offset = 0; layout.words && offset < command->input_bytes; offset += 4) {
		u32 meaningful = offset / 4 < layout.words ? layout.meaningful[offset / 4] : 0;
		u32 stray = get32(command->in, offset) & ~meaningful;

		if (!stray)
			continue;
		rule_report(card, CMD_8, offset >= layout.lenient_from && exception_allowed(card),
			    "%s sets reserved bits 0x%08x in word 0x%02x", command->kind->name,
			    stray, offset);
		return;
	}
}
