// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The multicast table and its hash chains (reference 10, section 3). */
#include "card.h"

#define MGID		0x10
#define MEMBERS		0x20
#define VALID		BIT(31)

struct chain {
	const u8 *entry;
	u32 index;
	u32 steps_left;
};

static u32 entry_bytes(const struct card *card)
{
	return card->hca.tables[TABLE_MULTICAST].entry_bytes;
}

/* An entry that was never written reads as zero. */
static const u8 *entry_at(const struct card *card, u32 index)
{
	static const u8 empty[MAILBOX_BYTES];

	return map_find(&card->hca.mgms, index) ?: (void *)empty;
}

static u32 next_of(const u8 *entry)
{
	return get_bits(entry, 0x00, 31, 6);
}

static bool unused(const u8 *entry)
{
	return all_zero(entry + MGID, GID_BYTES);
}

static u32 member_count(const struct card *card, const u8 *entry)
{
	u32 count = 0;

	while (MEMBERS + 4 * count < entry_bytes(card) && get32(entry, MEMBERS + 4 * count) & VALID)
		count++;
	return count;
}

static u32 member(const u8 *entry, u32 slot)
{
	return get_bits(entry, MEMBERS + 4 * slot, 23, 0);
}

static u32 bucket_of(const struct card *card, const u8 *mgid)
{
	u32 buckets = card->hca.hash_buckets;

	return (digest(mgid, GID_BYTES) >> 32) %
	       (card->config.poor_hash ? MIN(buckets, 2) : buckets);
}

static struct chain chain_from(const struct card *card, u32 bucket)
{
	return (struct chain){ entry_at(card, bucket), bucket,
			       table_entries(card, TABLE_MULTICAST) };
}

/* A walk that gets longer than the table has looped, and ends too. */
static void chain_advance(const struct card *card, struct chain *chain)
{
	chain->index = next_of(chain->entry);
	chain->entry = chain->index && chain->steps_left-- ? entry_at(card, chain->index) : NULL;
}

void multicast_deliver(struct port *port, const struct packet *packet)
{
	struct card *card = port->card;
	const u8 *mgid = packet->grh + GRH_DGID;
	struct chain chain = chain_from(card, bucket_of(card, mgid));

	while (chain.entry && memcmp(chain.entry + MGID, mgid, GID_BYTES))
		chain_advance(card, &chain);
	for (u32 slot = 0; chain.entry && slot < member_count(card, chain.entry); slot++) {
		struct qp *qp = qp_find(card, member(chain.entry, slot));

		if (qp && qp->service == SERVICE_UD && qp_port(qp) == port)
			datagram_receive(qp, port, packet);
	}
}

void multicast_count(const struct card *card, u64 *groups, u64 *members)
{
	*groups = 0;
	*members = 0;
	for (u32 bucket = 0; bucket < card->hca.hash_buckets; bucket++) {
		for (struct chain chain = chain_from(card, bucket); chain.entry;
		     chain_advance(card, &chain)) {
			*groups += !unused(chain.entry);
			*members += unused(chain.entry) ? 0 : member_count(card, chain.entry);
		}
	}
}

/* Notes the groups of a chain by MGID, and checks the chain if asked to. */
static void survey(struct card *card, u32 bucket, struct map *groups, bool check)
{
	for (struct chain chain = chain_from(card, bucket); chain.entry;
	     chain_advance(card, &chain)) {
		const u8 *entry = chain.entry;
		u64 name = digest(entry + MGID, GID_BYTES);
		u32 next = next_of(entry);
		bool repeated = map_get(groups, name);

		if (!unused(entry))
			map_put(groups, name, (void *)entry);
		if (!check)
			continue;
		if (repeated || (unused(entry) && (next || chain.index != bucket)) ||
		    (next &&
		     !within(next, 1, card->hca.hash_buckets,
			     table_entries(card, TABLE_MULTICAST) - card->hca.hash_buckets))) {
			rule_broken(card, MCG_2, "multicast entry %u breaks the chain of bucket %u",
				    chain.index, bucket);
			check = false;
		} else if (!unused(entry) && bucket_of(card, entry + MGID) != bucket) {
			rule_broken(card, MCG_1,
				    "the group in multicast entry %u belongs in bucket %u",
				    chain.index, bucket_of(card, entry + MGID));
			check = false;
		}
	}
}

static bool has_member(const u8 *entry, u32 count, u32 qp)
{
	for (u32 slot = 0; slot < count; slot++)
		if (member(entry, slot) == qp)
			return true;
	return false;
}

/* One command can detach one member; any more have been lost. */
static void check_losses(struct card *card, const struct map *old, const struct map *new)
{
	u32 lost = 0;

	map_for_each(group, old) {
		const u8 *was = (const u8 *)group->value, *is = map_find(new, group->key);

		for (u32 slot = 0; was != is && slot < member_count(card, was); slot++)
			lost += !is || !has_member(is, member_count(card, is), member(was, slot));
	}
	if (lost > 1)
		rule_broken(card, MCG_2, "one WRITE_MGM made %u members unreachable", lost);
}

static void check_members(struct card *card, u32 index, const u8 *entry)
{
	u32 count = member_count(card, entry), end = MEMBERS + 4 * count;

	if (!all_zero(entry + end, entry_bytes(card) - end))
		rule_broken(card, MCG_2, "the members of multicast entry %u are not packed", index);
	for (u32 slot = 1; slot < count; slot++)
		if (has_member(entry, slot, member(entry, slot)))
			rule_broken(card, MCG_3, "multicast entry %u has QP 0x%x twice", index,
				    member(entry, slot));
}

COMMAND(write_mgm)
{
	u32 index = command->in_mod, bucket;
	u8 *replaced = map_find(&card->hca.mgms, index);
	struct map old = {}, new = {};

	if (index >= table_entries(card, TABLE_MULTICAST)) {
		rule_broken(card, MCG_2, "multicast entry %u is beyond the table", index);
		return STATUS_BAD_INDEX;
	}

	/* An overflow entry that is linked at all is linked under the MGID that it held. */
	bucket = index < card->hca.hash_buckets ? index :
						  bucket_of(card, entry_at(card, index) + MGID);
	survey(card, bucket, &old, false);
	map_put(&card->hca.mgms, index,
		memcpy(zalloc(entry_bytes(card)), command->in, entry_bytes(card)));
	check_members(card, index, command->in);
	survey(card, bucket, &new, true);
	check_losses(card, &old, &new);
	map_clear(&old, NULL);
	map_clear(&new, NULL);
	free(replaced);
	return STATUS_OK;
}

COMMAND(read_mgm)
{
	if (command->in_mod >= table_entries(card, TABLE_MULTICAST))
		return STATUS_BAD_INDEX;
	memcpy(command->out, entry_at(card, command->in_mod), entry_bytes(card));
	return STATUS_OK;
}

COMMAND(mgid_hash)
{
	command->result = bucket_of(card, command->in);
	return STATUS_OK;
}
