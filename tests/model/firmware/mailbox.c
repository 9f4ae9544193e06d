// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which bits of each input mailbox mean something. All others must be zero (CMD-8). */
#include "card.h"

#define ALL 0xffffffff

/* The same bits of several consecutive words. */
struct run {
	u16 offset;
	u16 words;
	u32 mask;
};

static const struct run init_hca[] = {
	{ 0x0c, 1, 0x00000001 }, { 0x14, 1, 0xffff0f3f }, { 0x30, 1, ALL }, { 0x34, 1, 0xffffff9f },
	{ 0x40, 1, ALL }, { 0x44, 1, 0xffffff9f }, { 0x48, 3, ALL }, { 0x54, 1, 0xffffffdf },
	{ 0x60, 2, ALL }, { 0x70, 2, ALL }, { 0x80, 1, ALL }, { 0x84, 1, 0xffffffcf },
	{ 0x90, 2, ALL }, { 0xb0, 1, ALL }, { 0xb4, 1, 0x20ffffff }, { 0xc0, 2, ALL },
	{ 0xd0, 1, 0x0000ffff }, { 0xd4, 1, 0x0001ffff }, { 0xd8, 1, 0x0700001f }, { 0xf0, 2, ALL },
	{ 0xf8, 1, 0x00071f3f }, { 0x100, 2, ALL }, { 0x128, 1, 0x003f0fff }, { 0x130, 4, ALL }, {}
};

static const struct run init_ib[] = {
	{ 0x00, 1, 0x0007fff0 }, { 0x04, 2, 0x0000ffff }, { 0x10, 6, ALL }, {}
};

static const struct run set_ib[] = { { 0x00, 1, 0x00040001 }, { 0x04, 1, ALL }, {} };
static const struct run set_ib_with_guid[] = { { 0x00, 1, 0x00040001 }, { 0x04, 3, ALL }, {} };

static const struct run mpt[] = {
	{ 0x00, 1, 0xf002ff00 }, { 0x04, 1, 0x0000001f }, { 0x08, 1, ALL }, { 0x0c, 1, 0x10ffffff },
	{ 0x10, 9, ALL }, {}
};

static const struct run eq[] = {
	{ 0x00, 1, 0xff060f00 }, { 0x04, 2, ALL }, { 0x0c, 1, 0x1fffffff }, { 0x10, 1, 0x00ffffff },
	{ 0x14, 1, 0x000000ff }, { 0x18, 2, ALL }, { 0x28, 2, ALL }, {}
};

static const struct run cq[] = {
	{ 0x00, 1, 0xf0060f00 }, { 0x04, 2, ALL }, { 0x0c, 1, 0x1fffffff }, { 0x10, 2, 0x000000ff },
	{ 0x18, 1, 0x00ffffff }, { 0x1c, 5, ALL }, { 0x30, 1, 0x00ffffff }, { 0x34, 2, ALL }, {}
};

static const struct run resize_cq[] = {
	{ 0x04, 2, ALL }, { 0x0c, 1, 0x1f000000 }, { 0x1c, 1, ALL }, {}
};

/* These are offsets in the mailbox, 8 more than in the context. */
static const struct run qp[] = {
	{ 0x00, 1, 0x0001ffff }, { 0x08, 1, 0xf0071900 }, { 0x0c, 1, 0x0000000f },
	{ 0x10, 1, 0xff7f7f1f }, { 0x14, 3, 0x00ffffff },
	{ 0x28, 1, 0x0300007f }, { 0x2c, 1, 0xe0ffffff }, { 0x30, 1, 0xf83f0fff }, { 0x34, 5, ALL },
	{ 0x48, 1, 0x0300007f }, { 0x4c, 1, 0xe0ffffff }, { 0x50, 1, 0xf83f0fff }, { 0x54, 5, ALL },
	{ 0x68, 2, 0x00ffffff }, { 0x70, 2, ALL }, { 0x78, 1, 0xffe7e7f8 }, { 0x80, 2, 0x00ffffff },
	{ 0x88, 2, ALL }, { 0x90, 2, 0x00ffffff }, { 0x98, 1, 0x00e0e018 }, { 0x9c, 1, 0x1fffffff },
	{ 0xa0, 1, 0xffffffe0 }, { 0xa4, 1, 0x00ffffff }, { 0xa8, 3, ALL }, { 0xb4, 1, 0x01ffffff },
	{ 0xb8, 1, 0x00ffffff }, { 0xbc, 1, ALL }, {}
};

static const struct run tavor_srq[] = {
	{ 0x00, 2, ALL }, { 0x08, 1, 0xf0ffffff }, { 0x0c, 1, ALL }, { 0x10, 1, 0x00ffffff },
	{ 0x14, 1, ALL }, {}
};

static const struct run memfree_srq[] = {
	{ 0x00, 3, ALL }, { 0x0c, 1, 0xe0ffffff }, { 0x10, 1, ALL }, { 0x14, 1, 0xffffffc0 },
	{ 0x18, 2, ALL }, { 0x20, 1, 0x0000ffff }, {}
};

static const struct run *layout_of(const struct card *card, const struct command *command)
{
	switch (command->kind->subject) {
	case ABOUT_MPT:
		return mpt;
	case ABOUT_EQ:
		return eq;
	case ABOUT_CQ:
		return command->opcode == OP_RESIZE_CQ ? resize_cq : cq;
	case ABOUT_QP:
		return qp;
	case ABOUT_SRQ:
		return memfree(card) ? memfree_srq : tavor_srq;
	case ABOUT_PORT:
		if (command->kind->run == cmd_init_ib)
			return init_ib;
		return get_bit(command->in, 0x00, 18) ? set_ib_with_guid : set_ib;
	default:
		return command->kind->run == cmd_init_hca ? init_hca : NULL;
	}
}

static u32 meaningful_bits(const struct run *layout, u32 offset)
{
	while (layout->words && !within(offset, 4, layout->offset, 4 * layout->words))
		layout++;
	return layout->mask;
}

void mailbox_check_reserved(struct card *card, const struct command *command)
{
	const struct run *layout = layout_of(card, command);

	for (u32 offset = 0; layout && offset < command->input_bytes; offset += 4) {
		u32 stray = get32(command->in, offset) & ~meaningful_bits(layout, offset);
		bool listed = (layout == init_ib && offset >= 0x38) ||
			      (layout == set_ib && offset >= 0x08) ||
			      (layout == qp && (offset == 0x78 || offset == 0x9c));

		if (!stray)
			continue;
		rule_report(card, CMD_8, listed && exception_allowed(card),
			    "%s sets reserved bits 0x%08x in word 0x%02x", command->kind->name,
			    stray, offset);
		return;
	}
}
