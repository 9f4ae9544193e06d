// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Memory keys. In the table's form a key's low bits are its index, and we
 * vary the others so that a stale key does not open the entry's next region.
 */

#include "dev.h"

static u32 mthca_key_in_table(struct mthca_dev *dev, u32 key)
{
	return dev->memfree ? ror32(key, MTHCA_KEY_ROTATION) : key;
}

u32 mthca_key_index(struct mthca_dev *dev, u32 key)
{
	return mthca_key_in_table(dev, key) &
	       (mthca_area(dev, MTHCA_AREA_MPT)->count - 1);
}

/* A fresh key for an entry, in the form that goes on the wire */
u32 mthca_key_make(struct mthca_dev *dev, u32 index)
{
	u32 step = mthca_area(dev, MTHCA_AREA_MPT)->count;
	u32 key = atomic_inc_return(&dev->key_generation) * step + index;

	if (!dev->memfree)
		return key == MTHCA_KEY_TERMINATOR ? key + step : key;

	if (dev->layout.fast_keys) {
		/* Firmware has not been given such a key with higher bits. */
		key &= MTHCA_FAST_KEY_COPY - 1;
		if (key & MTHCA_FAST_KEY_SOURCE)
			key |= MTHCA_FAST_KEY_COPY;
	}
	return rol32(key, MTHCA_KEY_ROTATION);
}

static u32 mthca_mpt_rights(u32 access)
{
	return MTHCA_MPT_LOCAL_READ |
	       (access & IB_ACCESS_LOCAL_WRITE ? MTHCA_MPT_LOCAL_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_READ ? MTHCA_MPT_REMOTE_READ : 0) |
	       (access & IB_ACCESS_REMOTE_WRITE ? MTHCA_MPT_REMOTE_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_ATOMIC ? MTHCA_MPT_REMOTE_ATOMIC : 0);
}

/* The entry comes out marked invalid, as SW2HW_MPT expects it. */
void mthca_mpt_encode(struct mthca_dev *dev, struct mthca_hw_mpt *mpt,
		      const struct mthca_mkey *mkey,
		      const struct mthca_region *region)
{
	u32 flags = MTHCA_MPT_INVALID | MTHCA_MPT_MEMORY_CYCLES | MTHCA_MPT_REGION |
		    mthca_mpt_rights(region->access);
	u32 page_order = 0;
	u64 mtt = 0;

	if (mkey->mtt.segments) {
		page_order = region->page_shift - MTHCA_PAGE_SHIFT;
		mtt = mthca_area(dev, MTHCA_AREA_MTT)->base +
		      mthca_mtt_offset(dev, &mkey->mtt);
	} else {
		flags |= MTHCA_MPT_PHYSICAL;
	}

	*mpt = (struct mthca_hw_mpt){
		.flags = cpu_to_be32(flags),
		.page_order = cpu_to_be32(page_order),
		.key = cpu_to_be32(mthca_key_in_table(dev, mkey->key)),
		.pd = cpu_to_be32(region->pd),
		.start = cpu_to_be64(region->start),
		.length = cpu_to_be64(region->length),
		.mtt_high = cpu_to_be32(upper_32_bits(mtt)),
		.mtt_low = cpu_to_be32(lower_32_bits(mtt)),
	};
}

/* Gives the chip entry @index, with context memory behind it, under a new key. */
int mthca_mkey_activate(struct mthca_dev *dev, struct mthca_mkey *mkey,
			const struct mthca_region *region, u32 index)
{
	struct mthca_hw_mpt mpt;
	int err = mthca_icm_get(dev, MTHCA_AREA_MPT, index, 1);

	if (err)
		return err;
	mkey->key = mthca_key_make(dev, index);
	mthca_mpt_encode(dev, &mpt, mkey, region);
	err = mthca_run(dev, SW2HW_MPT, .modifier = index, MTHCA_IN(&mpt));
	if (err)
		mthca_icm_put(dev, MTHCA_AREA_MPT, index, 1);
	return err;
}

/* The key takes over the run in @mkey, which is freed on failure too. */
int mthca_mkey_create(struct mthca_dev *dev, struct mthca_mkey *mkey,
		      const struct mthca_region *region)
{
	int index = mthca_pool_take(&dev->mpts, region->user, 1, 1);
	int err;

	if (index < 0) {
		mthca_mtt_free(dev, &mkey->mtt);
		return mthca_refuse(dev, index, "no key is free; raise num_mpt");
	}

	err = mthca_mkey_activate(dev, mkey, region, index);
	if (err) {
		mthca_pool_put(&dev->mpts, index);
		mthca_mtt_free(dev, &mkey->mtt);
	}
	return err;
}

/* On return the chip no longer reaches the region's pages. */
void mthca_key_withdraw(struct mthca_dev *dev, u32 key)
{
	mthca_release(dev, HW2SW_MPT, .modifier = mthca_key_index(dev, key),
		      .variant = MTHCA_HW2SW_MPT_NO_OUTPUT);
}

/* Lets another region have the entry of a withdrawn key. */
void mthca_key_free(struct mthca_dev *dev, u32 key)
{
	u32 index = mthca_key_index(dev, key);

	mthca_icm_put(dev, MTHCA_AREA_MPT, index, 1);
	mthca_pool_put(&dev->mpts, index);
}

void mthca_mkey_destroy(struct mthca_dev *dev, struct mthca_mkey *mkey)
{
	mthca_key_withdraw(dev, mkey->key);
	mthca_key_free(dev, mkey->key);
	mthca_mtt_free(dev, &mkey->mtt);
}
