// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Multicast groups. The chip's table starts with hash buckets, from which
 * chains lead into the spare entries in its second half. Packets arrive all
 * the while, so every single write leaves the chains whole.
 */

#include "ah.h"
#include "qp.h"

#define MTHCA_NO_ENTRY	U32_MAX

/* The third and fourth byte of an MGID that stands for an IP group */
#define MTHCA_IPV4_SIGNATURE	0x401b
#define MTHCA_IPV6_SIGNATURE	0x601b

/*
 * ib_core keeps a QP until each attach has had its detach, so whether a detach
 * succeeds must not depend on what the firmware says.
 */
struct mthca_membership {
	struct list_head link;
	union ib_gid mgid;
	u32 attaches;			/* a process can make one for each LID */
};

/* Where a search ended: at the group if @found, else at the chain's tail */
struct mthca_chain {
	struct mthca_hw_group entry;
	u32 index;
	u32 previous;			/* MTHCA_NO_ENTRY at the bucket */
	bool found;
};

static int mthca_group_read(struct mthca_dev *dev, u32 index,
			    struct mthca_hw_group *entry)
{
	return mthca_run(dev, READ_MGM, .modifier = index, MTHCA_OUT(entry));
}

static int mthca_group_write(struct mthca_dev *dev, u32 index,
			     const struct mthca_hw_group *entry)
{
	return mthca_run(dev, WRITE_MGM, .modifier = index, MTHCA_IN(entry));
}

static u32 mthca_group_next(const struct mthca_hw_group *entry)
{
	return be32_get_bits(entry->next, MTHCA_GROUP_NEXT);
}

static int mthca_chain_broken(struct mthca_dev *dev, u32 index)
{
	mthca_complain(dev, "Firmware's multicast table leads astray, to entry %u\n",
		       index);
	return -EIO;
}

static bool mthca_is_spare(struct mthca_dev *dev, u32 index)
{
	return index < dev->spare_groups.size &&
	       test_bit(index, dev->spare_groups.used);
}

static int mthca_chain_search(struct mthca_dev *dev, const union ib_gid *mgid,
			      struct mthca_chain *chain)
{
	struct mthca_cmd hash = { .opcode = MTHCA_CMD_MGID_HASH, MTHCA_IN(mgid) };
	u32 buckets = mthca_area(dev, MTHCA_AREA_GROUP)->count / 2;
	int err = mthca_cmd_run(dev, &hash);

	lockdep_assert_held(&dev->group_lock);
	if (err)
		return err;
	chain->previous = MTHCA_NO_ENTRY;
	chain->index = FIELD_GET(MTHCA_GROUP_HASH, hash.result);
	if (chain->index >= buckets)
		return mthca_chain_broken(dev, chain->index);

	/* There are as many spare entries as buckets, so no chain is longer. */
	for (u32 length = 0; length <= buckets; length++) {
		err = mthca_group_read(dev, chain->index, &chain->entry);
		if (err)
			return err;
		chain->found = !memcmp(chain->entry.mgid, mgid, sizeof(*mgid));
		if (!mthca_group_next(&chain->entry))
			return 0;
		if (!mthca_is_spare(dev, mthca_group_next(&chain->entry)))
			break;
		if (chain->found)
			return 0;
		chain->previous = chain->index;
		chain->index = mthca_group_next(&chain->entry);
	}
	return mthca_chain_broken(dev, mthca_group_next(&chain->entry));
}

/* Members are packed from the start; returns @member's place or the end. */
static u32 mthca_member_place(const struct mthca_hw_group *entry, __be32 member)
{
	u32 i = 0;

	while (i < MTHCA_GROUP_MEMBERS && entry->members[i] != member &&
	       entry->members[i] & cpu_to_be32(MTHCA_GROUP_MEMBER_VALID))
		i++;
	return i;
}

static __be32 mthca_member(struct ib_qp *qp)
{
	return cpu_to_be32(MTHCA_GROUP_MEMBER_VALID | to_mthca_qp(qp)->number);
}

static int mthca_group_found(struct mthca_dev *dev, struct mthca_chain *tail,
			     const union ib_gid *mgid, struct ib_qp *qp)
{
	struct mthca_hw_group entry = { .members = { mthca_member(qp) } };
	int index, err;

	memcpy(entry.mgid, mgid, sizeof(entry.mgid));
	if (!memchr_inv(tail->entry.mgid, 0, sizeof(entry.mgid)))
		return mthca_group_write(dev, tail->index, &entry);

	index = mthca_pool_take(&dev->spare_groups, to_mthca_qp(qp)->user_ring, 1, 1);
	if (index < 0)
		return mthca_refuse(dev, index, "no multicast entry is free; raise num_mcg");

	tail->entry.next = be32_encode_bits(index, MTHCA_GROUP_NEXT);
	err = mthca_group_write(dev, index, &entry) ?:
	      mthca_group_write(dev, tail->index, &tail->entry);
	if (err)
		mthca_pool_put(&dev->spare_groups, index);
	return err;
}

/* IPoIB joins its groups again after each link flap, so processes leave it room. */
static u32 mthca_group_places(struct mthca_dev *dev, const union ib_gid *mgid,
			      struct ib_qp *qp)
{
	u16 signature = mgid->raw[2] << 8 | mgid->raw[3];

	if (to_mthca_qp(qp)->user_ring &&
	    (signature == MTHCA_IPV4_SIGNATURE || signature == MTHCA_IPV6_SIGNATURE))
		return MTHCA_GROUP_MEMBERS - dev->limits.ports;
	return MTHCA_GROUP_MEMBERS;
}

static int mthca_group_join(struct mthca_dev *dev, const union ib_gid *mgid,
			    struct ib_qp *qp)
{
	__be32 member = mthca_member(qp);
	struct mthca_chain chain;
	int err = mthca_chain_search(dev, mgid, &chain);
	u32 place;

	if (err)
		return err;
	if (!chain.found)
		return mthca_group_found(dev, &chain, mgid, qp);

	place = mthca_member_place(&chain.entry, member);
	if (place >= mthca_group_places(dev, mgid, qp))
		return mthca_refuse(dev, -ENOMEM, "group %pI6c has its %u members",
				    mgid, place);
	chain.entry.members[place] = member;
	return mthca_group_write(dev, chain.index, &chain.entry);
}

static int mthca_group_dissolve(struct mthca_dev *dev, struct mthca_chain *chain)
{
	struct mthca_hw_group *entry = &chain->entry;
	u32 next = mthca_group_next(entry), spare;
	int err;

	if (chain->previous != MTHCA_NO_ENTRY) {
		/* A spare entry: its predecessor goes round it. */
		spare = chain->index;
		err = mthca_group_read(dev, chain->previous, entry);
		entry->next = be32_encode_bits(next, MTHCA_GROUP_NEXT);
		err = err ?: mthca_group_write(dev, chain->previous, entry);
	} else if (next) {
		/* A bucket: its successor moves up. */
		spare = next;
		err = mthca_group_read(dev, next, entry) ?:
		      mthca_group_write(dev, chain->index, entry);
	} else {
		memset(entry, 0, sizeof(*entry));
		return mthca_group_write(dev, chain->index, entry);
	}

	if (!err)
		mthca_pool_put(&dev->spare_groups, spare);
	return err;
}

static int mthca_group_leave(struct mthca_dev *dev, const union ib_gid *mgid,
			     __be32 member)
{
	struct mthca_chain chain;
	__be32 *members = chain.entry.members;
	int err = mthca_chain_search(dev, mgid, &chain);
	u32 place, last;

	if (err)
		return err;
	place = mthca_member_place(&chain.entry, member);
	if (!chain.found || place == MTHCA_GROUP_MEMBERS || members[place] != member)
		return mthca_chain_broken(dev, chain.index);

	last = mthca_member_place(&chain.entry, 0) - 1;
	if (!last)
		return mthca_group_dissolve(dev, &chain);
	members[place] = members[last];
	members[last] = 0;
	return mthca_group_write(dev, chain.index, &chain.entry);
}

static struct mthca_membership *mthca_membership_find(struct ib_qp *qp,
						      const union ib_gid *mgid)
{
	struct mthca_membership *membership;

	list_for_each_entry(membership, &to_mthca_qp(qp)->groups, link)
		if (!memcmp(&membership->mgid, mgid, sizeof(*mgid)))
			return membership;
	return NULL;
}

int mthca_attach_mcast(struct ib_qp *qp, union ib_gid *mgid, u16 lid)
{
	struct mthca_dev *dev = to_mthca(qp->device);
	struct mthca_membership *membership;
	int err;

	guard(mutex)(&dev->group_lock);
	membership = mthca_membership_find(qp, mgid);
	if (!membership) {
		membership = kzalloc(sizeof(*membership), GFP_KERNEL);
		if (!membership)
			return -ENOMEM;
		err = mthca_group_join(dev, mgid, qp);
		if (err) {
			kfree(membership);
			return err;
		}
		membership->mgid = *mgid;
		list_add(&membership->link, &to_mthca_qp(qp)->groups);
	}
	membership->attaches++;
	return 0;
}

int mthca_detach_mcast(struct ib_qp *qp, union ib_gid *mgid, u16 lid)
{
	struct mthca_dev *dev = to_mthca(qp->device);
	struct mthca_membership *membership;

	guard(mutex)(&dev->group_lock);
	membership = mthca_membership_find(qp, mgid);
	if (!membership)
		return mthca_refuse(dev, -EINVAL, "QP %#x is not in group %pI6c",
				    qp->qp_num, mgid);
	if (--membership->attaches)
		return 0;
	list_del(&membership->link);
	kfree(membership);

	/* Leaving is part of destroying a QP, which cannot be refused. */
	if (mthca_group_leave(dev, mgid, mthca_member(qp))) {
		mthca_fail(dev, "Firmware keeps QP %#x in a multicast group",
			   qp->qp_num);
		mthca_wait_halted(dev);
	}
	return 0;
}
