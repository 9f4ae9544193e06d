// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Memory keys, and their entries in the memory protection table (MPT).
 *
 * As the table holds a key, its low bits are the index of its entry. We vary
 * the other bits, so that a stale key does not open the entry's next region.
 * Work requests and packets carry the same key in Tavor mode, and on a mem-free
 * card that key rotated by a byte. The rest of the driver sees only that form.
 */

#include "base/fatal.h"
#include "cmd.h"
#include "hw/regs.h"
#include "mem/icm.h"
#include "mem/mpt.h"
#include "mem/resources.h"

static u32 mthca_key_in_table(struct mthca_dev *dev, u32 key)
{
	return dev->memfree ? ror32(key, MTHCA_KEY_ROTATION) : key;
}

/**
 * mthca_key_index() - find a key's entry
 * @dev: the device
 * @key: the key
 *
 * Return: the index of the entry.
 */
u32 mthca_key_index(struct mthca_dev *dev, u32 key)
{
	return mthca_key_in_table(dev, key) & (mthca_table(dev, MTHCA_TABLE_MPT)->count - 1);
}

/**
 * mthca_key_make() - make up a fresh key for an entry
 * @dev: the device
 * @index: the entry
 *
 * Return: the key.
 */
u32 mthca_key_make(struct mthca_dev *dev, u32 index)
{
	u32 step = mthca_table(dev, MTHCA_TABLE_MPT)->count;
	u32 key = atomic_inc_return(&dev->res->key_generation) * step + index;

	if (!dev->memfree)
		return key == MTHCA_KEY_TERMINATOR ? key + step : key;

	if (dev->profile.sinai_keys) {
		/* The stock driver never gives a Sinai such a key with higher bits. */
		key &= MTHCA_SINAI_KEY_COPY - 1;
		if (key & MTHCA_SINAI_KEY_SOURCE)
			key |= MTHCA_SINAI_KEY_COPY;
	}
	return rol32(key, MTHCA_KEY_ROTATION);
}

/**
 * mthca_key_alloc() - take an entry of the table, and make a key for it
 * @dev: the device
 * @user: whether it is for a process
 * @key: gets the key
 *
 * Return: 0 or a negative error.
 */
int mthca_key_alloc(struct mthca_dev *dev, bool user, u32 *key)
{
	int index = mthca_pool_get(&dev->res->mpts, user);
	int err;

	if (index < 0)
		return mthca_refuse(dev, index, "no key is free; raise num_mpt");

	err = mthca_icm_get(dev, MTHCA_TABLE_MPT, index, 1);
	if (err) {
		mthca_pool_put(&dev->res->mpts, index);
		return err;
	}
	*key = mthca_key_make(dev, index);
	return 0;
}

/**
 * mthca_key_free() - let another region have a key's entry
 * @dev: the device
 * @key: the key, which is not installed
 */
void mthca_key_free(struct mthca_dev *dev, u32 key)
{
	u32 index = mthca_key_index(dev, key);

	mthca_icm_put(dev, MTHCA_TABLE_MPT, index, 1);
	mthca_pool_put(&dev->res->mpts, index);
}

static u32 mthca_mpt_rights(u32 access)
{
	return MTHCA_MPT_LOCAL_READ |
	       (access & IB_ACCESS_LOCAL_WRITE ? MTHCA_MPT_LOCAL_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_READ ? MTHCA_MPT_REMOTE_READ : 0) |
	       (access & IB_ACCESS_REMOTE_WRITE ? MTHCA_MPT_REMOTE_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_ATOMIC ? MTHCA_MPT_REMOTE_ATOMIC : 0);
}

/**
 * mthca_mpt_encode() - describe a region as the chip wants it
 * @dev: the device
 * @mpt: gets the entry, marked invalid as SW2HW_MPT expects it
 * @key: the region's key
 * @region: the region
 */
void mthca_mpt_encode(struct mthca_dev *dev, struct mthca_hw_mpt *mpt, u32 key,
		      const struct mthca_region *region)
{
	u32 flags = MTHCA_MPT_INVALID | MTHCA_MPT_MEMORY_CYCLES | MTHCA_MPT_REGION |
		    mthca_mpt_rights(region->access);
	u32 page_order = 0;
	u64 mtt = 0;

	if (region->mtt.segments) {
		page_order = region->page_shift - MTHCA_PAGE_SHIFT;
		mtt = mthca_table(dev, MTHCA_TABLE_MTT)->base + mthca_mtt_offset(dev, &region->mtt);
	} else {
		flags |= MTHCA_MPT_PHYSICAL;
	}

	*mpt = (struct mthca_hw_mpt){
		.flags = cpu_to_be32(flags),
		.page_order = cpu_to_be32(page_order),
		.key = cpu_to_be32(mthca_key_in_table(dev, key)),
		.pdn = cpu_to_be32(region->pdn),
		.start = cpu_to_be64(region->start),
		.length = cpu_to_be64(region->length),
		.mtt_high = cpu_to_be32(upper_32_bits(mtt)),
		.mtt_low = cpu_to_be32(lower_32_bits(mtt)),
	};
}

/**
 * mthca_key_install() - make a key open a region
 * @dev: the device
 * @key: from mthca_key_alloc()
 * @region: the region, whose run is filled already
 *
 * Return: 0 or a negative error.
 */
int mthca_key_install(struct mthca_dev *dev, u32 key, const struct mthca_region *region)
{
	struct mthca_hw_mpt mpt;

	mthca_mpt_encode(dev, &mpt, key, region);
	return mthca_cmd_sw2hw_mpt(dev, mthca_key_index(dev, key), &mpt);
}

/**
 * mthca_key_uninstall() - make a key open nothing
 * @dev: the device
 * @key: the key
 *
 * On return the chip no longer reaches the region's pages.
 */
void mthca_key_uninstall(struct mthca_dev *dev, u32 key)
{
	mthca_cmd_hw2sw_mpt(dev, mthca_key_index(dev, key));
}
