// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Multicast groups. An entry of the chip's table, an MGM, lists the QPs of one
 * group. The first half of the table is a hash table. Groups with the same hash
 * form a chain, whose further entries come from the spare second half.
 *
 * The chip follows the chains while we change them, so each single write must
 * leave them whole.
 */

#include "base/fatal.h"
#include "cmd.h"
#include "hw/management.h"
#include "qp.h"
#include "verbs/mcast.h"
#include "verbs/pd.h"
#include "verbs/ucontext.h"

#define MTHCA_NO_MGM		U32_MAX
#define MTHCA_KERNEL_MGMS	128	/* spare entries that processes cannot have */

/* The third and fourth byte of an MGID that stands for an IP group */
#define MTHCA_IPV4_SIGNATURE	0x401b
#define MTHCA_IPV6_SIGNATURE	0x601b

struct mthca_mgm_table {
	struct mutex lock;		/* guards the chip's table, and all memberships */
	struct mthca_pool spare;
};

/*
 * ib_core keeps a QP until each attach has had its detach. So we keep our own
 * list, and whether a detach succeeds does not depend on what firmware says.
 */
struct mthca_membership {
	struct list_head node;
	union ib_gid mgid;
	u32 attaches;			/* a process can make one for each LID */
};

/* Where a search has ended: at the group if it was @found, or else at the chain's end */
struct mthca_mgm_cursor {
	struct mthca_hw_mgm mgm;
	u32 index;
	u32 previous;			/* MTHCA_NO_MGM at the start of a chain */
	bool found;
};

static u32 mthca_mgm_buckets(struct mthca_dev *dev)
{
	return mthca_table(dev, MTHCA_TABLE_MGM)->count / 2;
}

static u32 mthca_mgm_next(const struct mthca_hw_mgm *mgm)
{
	return be32_get_bits(mgm->next, MTHCA_MGM_NEXT);
}

static int mthca_mgm_table_corrupt(struct mthca_dev *dev, u32 index)
{
	mthca_warn_ratelimited(dev, "Firmware's multicast table leads astray, to entry %u\n",
			       index);
	return -EIO;
}

static bool mthca_mgm_is_used_spare(struct mthca_dev *dev, u32 index)
{
	const struct mthca_pool *spare = &dev->mgm_table->spare;

	return index < spare->size && test_bit(index, spare->used);
}

static int mthca_mgm_search(struct mthca_dev *dev, const union ib_gid *mgid,
			    struct mthca_mgm_cursor *at)
{
	int err = mthca_cmd_mgid_hash(dev, mgid, &at->index);
	u32 next = 0;

	lockdep_assert_held(&dev->mgm_table->lock);
	if (err)
		return err;
	if (at->index >= mthca_mgm_buckets(dev))
		return mthca_mgm_table_corrupt(dev, at->index);
	at->previous = MTHCA_NO_MGM;

	/* There are as many spare entries as buckets, so a longer chain is a loop. */
	for (u32 length = 0; length <= mthca_mgm_buckets(dev); length++) {
		err = mthca_cmd_read_mgm(dev, at->index, &at->mgm);
		if (err)
			return err;
		at->found = !memcmp(at->mgm.mgid, mgid, sizeof(*mgid));
		next = mthca_mgm_next(&at->mgm);
		if (next && !mthca_mgm_is_used_spare(dev, next))
			break;
		if (at->found || !next)
			return 0;
		at->previous = at->index;
		at->index = next;
	}
	return mthca_mgm_table_corrupt(dev, next);
}

static __be32 mthca_mgm_member(const struct mthca_qp *qp)
{
	return cpu_to_be32(MTHCA_MGM_MEMBER_VALID | qp->qpn);
}

/* The list has no gaps. Returns the place of @member, or else the end of the list. */
static u32 mthca_mgm_find_member(const struct mthca_hw_mgm *mgm, __be32 member)
{
	u32 i = 0;

	while (i < MTHCA_MGM_MEMBERS && mgm->members[i] != member &&
	       mgm->members[i] & cpu_to_be32(MTHCA_MGM_MEMBER_VALID))
		i++;
	return i;
}

/* Adds a group with one member after the end of a chain, or in a bucket that is empty. */
static int mthca_mgm_create(struct mthca_dev *dev, struct mthca_mgm_cursor *end,
			    const union ib_gid *mgid, const struct mthca_qp *qp)
{
	struct mthca_hw_mgm mgm = { .members = { mthca_mgm_member(qp) } };
	int index, err;

	memcpy(mgm.mgid, mgid, sizeof(mgm.mgid));
	if (!memchr_inv(end->mgm.mgid, 0, sizeof(mgm.mgid)))
		return mthca_cmd_write_mgm(dev, end->index, &mgm);

	index = mthca_pool_get(&dev->mgm_table->spare, qp->user_key);
	if (index < 0)
		return mthca_refuse(dev, index, "no multicast entry is free; raise num_mcg");

	end->mgm.next = be32_encode_bits(index, MTHCA_MGM_NEXT);
	err = mthca_cmd_write_mgm(dev, index, &mgm);
	if (!err)
		err = mthca_cmd_write_mgm(dev, end->index, &end->mgm);
	if (err)
		mthca_pool_put(&dev->mgm_table->spare, index);
	return err;
}

/* Takes a group out of its chain. */
static int mthca_mgm_remove(struct mthca_dev *dev, struct mthca_mgm_cursor *at)
{
	struct mthca_hw_mgm *mgm = &at->mgm;
	u32 next = mthca_mgm_next(mgm), freed;
	int err;

	if (at->previous != MTHCA_NO_MGM) {
		/* It is in a spare entry, which the one before it now skips. */
		freed = at->index;
		err = mthca_cmd_read_mgm(dev, at->previous, mgm);
		mgm->next = be32_encode_bits(next, MTHCA_MGM_NEXT);
		if (!err)
			err = mthca_cmd_write_mgm(dev, at->previous, mgm);
	} else if (next) {
		/* It is in the bucket, into which the next group moves. */
		freed = next;
		err = mthca_cmd_read_mgm(dev, next, mgm);
		if (!err)
			err = mthca_cmd_write_mgm(dev, at->index, mgm);
	} else {
		memset(mgm, 0, sizeof(*mgm));
		return mthca_cmd_write_mgm(dev, at->index, mgm);
	}
	if (!err)
		mthca_pool_put(&dev->mgm_table->spare, freed);
	return err;
}

/* IPoIB joins its groups again after each link flap, so processes must leave it room. */
static u32 mthca_mgm_max_members(struct mthca_dev *dev, const union ib_gid *mgid,
				 const struct mthca_qp *qp)
{
	u16 signature = mgid->raw[2] << 8 | mgid->raw[3];

	if (qp->user_key &&
	    (signature == MTHCA_IPV4_SIGNATURE || signature == MTHCA_IPV6_SIGNATURE))
		return MTHCA_MGM_MEMBERS - dev->limits.ports;
	return MTHCA_MGM_MEMBERS;
}

static int mthca_membership_install(struct mthca_dev *dev, const struct mthca_qp *qp,
				    const union ib_gid *mgid)
{
	struct mthca_mgm_cursor at;
	int err = mthca_mgm_search(dev, mgid, &at);
	u32 place;

	if (err)
		return err;
	if (!at.found)
		return mthca_mgm_create(dev, &at, mgid, qp);

	place = mthca_mgm_find_member(&at.mgm, mthca_mgm_member(qp));
	if (place >= mthca_mgm_max_members(dev, mgid, qp))
		return mthca_refuse(dev, -ENOMEM, "group %pI6c has its %u members", mgid, place);
	at.mgm.members[place] = mthca_mgm_member(qp);
	return mthca_cmd_write_mgm(dev, at.index, &at.mgm);
}

static int mthca_membership_uninstall(struct mthca_dev *dev, const struct mthca_qp *qp,
				      const union ib_gid *mgid)
{
	__be32 member = mthca_mgm_member(qp);
	struct mthca_mgm_cursor at;
	__be32 *members = at.mgm.members;
	int err = mthca_mgm_search(dev, mgid, &at);
	u32 place, last;

	if (err)
		return err;
	place = mthca_mgm_find_member(&at.mgm, member);
	if (!at.found || place == MTHCA_MGM_MEMBERS || members[place] != member)
		return mthca_mgm_table_corrupt(dev, at.index);

	last = mthca_mgm_find_member(&at.mgm, 0) - 1;
	if (!last)
		return mthca_mgm_remove(dev, &at);
	members[place] = members[last];
	members[last] = 0;
	return mthca_cmd_write_mgm(dev, at.index, &at.mgm);
}

static struct mthca_membership *mthca_membership_find(struct mthca_qp *qp,
						      const union ib_gid *mgid)
{
	struct mthca_membership *membership;

	list_for_each_entry(membership, &qp->memberships, node)
		if (!memcmp(&membership->mgid, mgid, sizeof(*mgid)))
			return membership;
	return NULL;
}

/**
 * mthca_attach_mcast() - let a UD QP receive a group's packets
 * @ibqp: the QP
 * @mgid: the group
 * @lid: is ignored, since the chip goes by the MGID alone
 *
 * Return: 0 or a negative error.
 */
int mthca_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 lid)
{
	struct mthca_dev *dev = to_mthca(ibqp->device);
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	struct mthca_membership *membership;
	int err;

	guard(mthca_no_replay)(dev);
	if (mthca_context_check(mthca_pd_context(ibqp->pd)))
		return -EIO;

	guard(mutex)(&dev->mgm_table->lock);
	membership = mthca_membership_find(qp, mgid);
	if (!membership) {
		membership = kzalloc(sizeof(*membership), GFP_KERNEL);
		if (!membership)
			return -ENOMEM;
		err = mthca_membership_install(dev, qp, mgid);
		if (err) {
			kfree(membership);
			return err;
		}
		membership->mgid = *mgid;
		list_add(&membership->node, &qp->memberships);
	}
	membership->attaches++;
	return 0;
}

/**
 * mthca_detach_mcast() - undo mthca_attach_mcast()
 * @ibqp: the QP
 * @mgid: the group
 * @lid: is ignored
 *
 * Return: 0, or -EINVAL if the QP is not in that group.
 */
int mthca_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 lid)
{
	struct mthca_dev *dev = to_mthca(ibqp->device);
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	struct mthca_membership *membership;

	guard(mthca_no_replay)(dev);
	guard(mutex)(&dev->mgm_table->lock);
	membership = mthca_membership_find(qp, mgid);
	if (!membership)
		return mthca_refuse(dev, -EINVAL, "QP %#x is not in group %pI6c", ibqp->qp_num,
				    mgid);
	if (--membership->attaches)
		return 0;
	list_del(&membership->node);
	kfree(membership);
	if (mthca_context_lost(mthca_pd_context(ibqp->pd)))
		return 0;

	/* Leaving a group is part of destroying a QP, which must not fail. */
	if (mthca_membership_uninstall(dev, qp, mgid)) {
		mthca_fail(dev, "Firmware keeps QP %#x in a multicast group", ibqp->qp_num);
		mthca_wait_halted(dev);
	}
	return 0;
}

/**
 * mthca_max_user_groups() - tell how many groups processes can have, if all
 *	buckets are used
 * @dev: the device
 *
 * Return: that number.
 */
u32 mthca_max_user_groups(struct mthca_dev *dev)
{
	return mthca_mgm_buckets(dev) + mthca_pool_user_share(&dev->mgm_table->spare);
}

/**
 * mthca_mgm_table_init() - get ready to keep multicast groups
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_mgm_table_init(struct mthca_dev *dev)
{
	struct mthca_mgm_table *table = kzalloc(sizeof(*table), GFP_KERNEL);

	if (!table)
		return -ENOMEM;
	if (mthca_pool_init(&table->spare, mthca_mgm_buckets(dev), 2 * mthca_mgm_buckets(dev))) {
		kfree(table);
		return -ENOMEM;
	}
	mthca_pool_reserve(&table->spare, MTHCA_KERNEL_MGMS);
	mutex_init(&table->lock);
	dev->mgm_table = table;
	return 0;
}

/**
 * mthca_mgm_table_replay() - put the kernel's QPs back into their groups
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_mgm_table_replay(struct mthca_dev *dev)
{
	struct mthca_membership *membership;
	struct mthca_qp *qp;

	guard(mutex)(&dev->mgm_table->lock);
	mthca_pool_put_run(&dev->mgm_table->spare, mthca_mgm_buckets(dev), mthca_mgm_buckets(dev));

	for (u32 index = 0; (qp = mthca_registry_next(&dev->res->qps, &index)); ) {
		if (qp->user_key)
			continue;
		list_for_each_entry(membership, &qp->memberships, node) {
			int err = mthca_membership_install(dev, qp, &membership->mgid);

			if (err)
				return err;
		}
	}
	return 0;
}

/**
 * mthca_mgm_table_cleanup() - undo mthca_mgm_table_init()
 * @dev: the device
 */
void mthca_mgm_table_cleanup(struct mthca_dev *dev)
{
	mthca_pool_cleanup(&dev->mgm_table->spare);
	kfree(dev->mgm_table);
}
