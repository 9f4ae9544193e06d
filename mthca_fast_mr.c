// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Regions for fast registration, which the chips lack: the CPU writes their
 * entries in the chip's tables instead (hardware reference, chapter 06).
 *
 * A consumer varies a key's low byte, its tag. A mem-free chip has one entry
 * for all tags. In Tavor mode the tag is part of the index, so a region takes
 * 256 entries.
 *
 * The chip caches entries by key and does not see our writes. So an
 * invalidation is certain, and its tag fit for use again, only after a
 * SYNC_TPT that began later. Each invalidation draws a ticket to tell when.
 */

#include "fast_reg.h"
#include "user.h"

#define MTHCA_TAG	(MTHCA_TAGS - 1)

struct mthca_fast_mr {
	struct ib_mr ib;
	struct rcu_head rcu;
	u32 pd;
	u32 max_pages;
	u32 page_count;			/* from the last mthca_map_mr_sg() */
	__be64 *pages;

	spinlock_t lock;		/* guards the rest, and the entries */
	struct mthca_mkey mkey;		/* with the tag last registered */
	bool valid;
	bool freed;
	u64 ticket;			/* of the last invalidation */
	DECLARE_BITMAP(cached_tags, MTHCA_TAGS);	/* until that is synced */
};

static struct mthca_fast_mr *to_fast_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct mthca_fast_mr, ib);
}

static u32 mthca_entries_per_mr(const struct mthca_dev *dev)
{
	return dev->memfree ? 1 : MTHCA_TAGS;
}

/* The first entry of the region that @key belongs to */
static u32 mthca_first_entry(struct mthca_dev *dev, u32 key)
{
	return mthca_key_index(dev, key & ~MTHCA_TAG);
}

/* The caller is in an RCU read-side section. */
static struct mthca_fast_mr *mthca_fast_mr_find(struct mthca_dev *dev, u32 key,
						u32 pd)
{
	struct mthca_fast_mr *mr = xa_load(&dev->fast_mrs,
					   mthca_first_entry(dev, key));

	if (!mr || mr->pd != pd || (READ_ONCE(mr->mkey.key) ^ key) & ~MTHCA_TAG)
		return NULL;
	return mr;
}

static u64 mthca_entry_offset(struct mthca_dev *dev, u32 key)
{
	return (u64)mthca_key_index(dev, key) *
	       mthca_area(dev, MTHCA_AREA_MPT)->entry_size;
}

static void mthca_set_status(struct mthca_dev *dev, u32 key, u8 status)
{
	mthca_area_write(dev, MTHCA_AREA_MPT, mthca_entry_offset(dev, key),
			 &status, sizeof(status));
}

static void mthca_forget_synced_tags(struct mthca_dev *dev,
				     struct mthca_fast_mr *mr)
{
	if (mthca_key_synced(dev, mr->ticket))
		bitmap_zero(mr->cached_tags, MTHCA_TAGS);
}

static void mthca_withdraw(struct mthca_dev *dev, struct mthca_fast_mr *mr)
{
	lockdep_assert_held(&mr->lock);
	if (!mr->valid)
		return;
	mthca_forget_synced_tags(dev, mr);
	mthca_set_status(dev, mr->mkey.key, MTHCA_MPT_STATUS_INVALID);
	mr->valid = false;
	__set_bit(mr->mkey.key & MTHCA_TAG, mr->cached_tags);
	/* A full barrier: whoever syncs this ticket does so after the write. */
	mr->ticket = atomic64_inc_return(&dev->key_sync.requested);
}

/* The entry is invalid while it and its pages change, and made valid last. */
static void mthca_install(struct mthca_dev *dev, struct mthca_fast_mr *mr,
			  const struct mthca_key_change *change)
{
	/*
	 * What firmware stored from the window count on stays, since its form is
	 * unknown. In Tavor mode firmware has seen only one entry of the 256.
	 */
	size_t size = dev->memfree ? offsetof(struct mthca_hw_mpt, windows) :
				     sizeof(struct mthca_hw_mpt);
	struct mthca_hw_mpt mpt;

	WRITE_ONCE(mr->mkey.key, change->key);
	mthca_mpt_encode(dev, &mpt, &mr->mkey, &change->region);
	mpt.key_again = mpt.key;

	mthca_area_write(dev, MTHCA_AREA_MPT, mthca_entry_offset(dev, change->key),
			 &mpt, size);
	mthca_area_write(dev, MTHCA_AREA_MTT, mthca_mtt_offset(dev, &mr->mkey.mtt),
			 mr->pages, mr->page_count * sizeof(*mr->pages));
	mthca_set_status(dev, change->key, MTHCA_MPT_STATUS_VALID);
	mr->valid = true;
}

/* A registration, too, first invalidates a region that is valid. */
static enum mthca_key_outcome
mthca_change_key(struct mthca_dev *dev, struct mthca_fast_mr *mr,
		 const struct mthca_key_change *change, bool in_use, u64 *ticket)
{
	if (mr->valid && in_use)
		return MTHCA_KEY_IN_USE;
	if (mr->valid || change->invalidate) {
		mthca_withdraw(dev, mr);
		*ticket = mr->ticket;
	}
	if (change->invalidate || mr->freed)
		return MTHCA_KEY_DONE;

	mthca_forget_synced_tags(dev, mr);
	if (test_bit(change->key & MTHCA_TAG, mr->cached_tags)) {
		*ticket = mr->ticket;
		return MTHCA_KEY_CACHED;
	}
	mthca_install(dev, mr, change);
	return MTHCA_KEY_DONE;
}

/**
 * mthca_key_apply() - carry out a prepared change, if it is time
 * @dev: the device
 * @change: the change
 * @in_use: earlier requests may still need the region as it is
 * @ticket: set, if there is an old key, to what must be synced to kill that
 *
 * Context: interrupts are off.
 * Return: MTHCA_KEY_DONE, or why the caller must try again later.
 */
enum mthca_key_outcome mthca_key_apply(struct mthca_dev *dev,
				       const struct mthca_key_change *change,
				       bool in_use, u64 *ticket)
{
	enum mthca_key_outcome outcome = MTHCA_KEY_DONE;
	struct mthca_fast_mr *mr;

	rcu_read_lock();
	mr = mthca_fast_mr_find(dev, change->key, change->region.pd);
	if (mr) {
		spin_lock(&mr->lock);
		outcome = mthca_change_key(dev, mr, change, in_use, ticket);
		spin_unlock(&mr->lock);
	}
	rcu_read_unlock();
	return outcome;
}

int mthca_key_prepare_invalidate(struct ib_pd *pd, u32 key,
				 struct mthca_key_change *change)
{
	change->key = key;
	change->invalidate = true;
	change->region.pd = mthca_pd_number(pd);

	guard(rcu)();
	return mthca_fast_mr_find(to_mthca(pd->device), key, change->region.pd) ?
	       0 : -EINVAL;
}

/* Consumers adjust the I/O address after mapping, so it is read only now. */
int mthca_key_prepare_register(struct ib_pd *pd, const struct ib_reg_wr *wr,
			       struct mthca_key_change *change)
{
	struct mthca_fast_mr *mr = to_fast_mr(wr->mr);
	const struct ib_mr *ibmr = wr->mr;
	u64 span;

	if (ibmr->type != IB_MR_TYPE_MEM_REG || ibmr->pd != pd || !mr->page_count ||
	    (READ_ONCE(mr->mkey.key) ^ wr->key) & ~MTHCA_TAG)
		return -EINVAL;
	if (wr->access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC) &&
	    !(wr->access & IB_ACCESS_LOCAL_WRITE))
		return -EINVAL;

	/* The chip does not know where a run of pages ends. */
	span = (ibmr->iova & (ibmr->page_size - 1)) + ibmr->length;
	if (span < ibmr->length || span > (u64)mr->page_count * ibmr->page_size)
		return -EINVAL;

	change->key = wr->key;
	change->region = (struct mthca_region){
		.start = ibmr->iova,
		.length = ibmr->length,
		.pd = mr->pd,
		.access = wr->access,
		.page_shift = __ffs(ibmr->page_size),
	};
	return 0;
}

/* On return the chip has forgotten the keys up to @ticket, or is halted. */
void mthca_key_sync(struct mthca_dev *dev, u64 ticket)
{
	struct mthca_key_sync *sync = &dev->key_sync;

	guard(mutex)(&sync->lock);
	if (mthca_key_synced(dev, ticket))
		return;

	ticket = atomic64_read_acquire(&sync->requested);
	mthca_release(dev, SYNC_TPT);
	mthca_count(dev, MTHCA_COUNT_KEY_SYNCS);
	atomic64_set_release(&sync->done, ticket);
}

static int mthca_note_page(struct ib_mr *ibmr, u64 address)
{
	struct mthca_fast_mr *mr = to_fast_mr(ibmr);

	if (mr->page_count == mr->max_pages)
		return -ENOMEM;
	mr->pages[mr->page_count++] = cpu_to_be64(address | MTHCA_MTT_PRESENT);
	return 0;
}

/* Only notes the pages: the region's last use may not be invalidated yet. */
int mthca_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count,
		    unsigned int *offset)
{
	to_fast_mr(ibmr)->page_count = 0;
	if (!is_power_of_2(ibmr->page_size) ||
	    !(ibmr->page_size & to_mthca(ibmr->device)->limits.page_sizes))
		return -EINVAL;
	return ib_sg_to_pages(ibmr, sg, count, offset, mthca_note_page);
}

/* Firmware sees the region once, empty; from then on it is the CPU's. */
static int mthca_fast_mr_reserve(struct mthca_dev *dev, struct mthca_fast_mr *mr)
{
	struct mthca_region empty = { .pd = mr->pd, .page_shift = PAGE_SHIFT };
	u32 entries = mthca_entries_per_mr(dev);
	int first = mthca_pool_take(&dev->mpts, false, entries, entries);
	int err;

	if (first < 0) {
		mthca_complain(dev, "No keys left for fast registration; use fewer or shorter queues, or raise num_mpt\n");
		return first;
	}
	err = mthca_mkey_activate(dev, &mr->mkey, &empty, first);
	if (err) {
		mthca_pool_put_run(&dev->mpts, first, entries);
		return err;
	}

	spin_lock_irq(&mr->lock);
	mr->valid = true;
	mthca_withdraw(dev, mr);
	spin_unlock_irq(&mr->lock);
	return 0;
}

static void mthca_fast_mr_unreserve(struct mthca_dev *dev,
				    struct mthca_fast_mr *mr)
{
	u32 first = mthca_first_entry(dev, mr->mkey.key);

	/* Until the key is dead, its invalidation must find the ticket. */
	mthca_key_sync(dev, mr->ticket);
	xa_erase(&dev->fast_mrs, first);

	mthca_icm_put(dev, MTHCA_AREA_MPT, first, 1);
	mthca_pool_put_run(&dev->mpts, first, mthca_entries_per_mr(dev));
}

static int mthca_fast_mr_equip(struct mthca_dev *dev, struct mthca_fast_mr *mr)
{
	struct mthca_mtt *mtt = &mr->mkey.mtt;
	int err = mthca_mtt_alloc(dev, mtt, mr->max_pages, false);

	if (err)
		return err;
	if (!mthca_area_writable(dev, MTHCA_AREA_MTT, mthca_mtt_offset(dev, mtt) +
				 mr->max_pages * sizeof(u64)))
		return mthca_refuse(dev, -ENOMEM, "the mapped segments are used up; raise fmr_reserved_mtts");

	err = mthca_fast_mr_reserve(dev, mr);
	if (err)
		return err;
	err = xa_err(xa_store(&dev->fast_mrs, mthca_first_entry(dev, mr->mkey.key),
			      mr, GFP_KERNEL));
	if (err)
		mthca_fast_mr_unreserve(dev, mr);
	return err;
}

struct ib_mr *mthca_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
			     u32 max_pages)
{
	struct mthca_dev *dev = to_mthca(pd->device);
	struct mthca_fast_mr *mr;
	int err = -ENOMEM;

	if (type != IB_MR_TYPE_MEM_REG || !max_pages ||
	    max_pages > MTHCA_FAST_MR_PAGES)
		return ERR_PTR(mthca_refuse(dev, -EINVAL, "a fast region is a plain list of 1 to %d pages",
					    MTHCA_FAST_MR_PAGES));

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&mr->lock);
	mr->pd = mthca_pd_number(pd);
	mr->max_pages = max_pages;
	mr->pages = kmalloc_array(max_pages, sizeof(*mr->pages), GFP_KERNEL);
	if (mr->pages)
		err = mthca_fast_mr_equip(dev, mr);
	if (err) {
		mthca_mtt_free(dev, &mr->mkey.mtt);
		kfree(mr->pages);
		kfree(mr);
		return ERR_PTR(err);
	}

	mr->ib.lkey = mr->mkey.key;
	mr->ib.rkey = mr->mkey.key;
	return &mr->ib;
}

void mthca_free_fast_mr(struct ib_mr *ibmr)
{
	struct mthca_dev *dev = to_mthca(ibmr->device);
	struct mthca_fast_mr *mr = to_fast_mr(ibmr);

	spin_lock_irq(&mr->lock);
	mthca_withdraw(dev, mr);
	mr->freed = true;
	spin_unlock_irq(&mr->lock);

	mthca_fast_mr_unreserve(dev, mr);
	mthca_mtt_free(dev, &mr->mkey.mtt);
	kfree(mr->pages);
	kfree_rcu(mr, rcu);
}

int mthca_fast_reg_up(struct mthca_dev *dev)
{
	const struct mthca_area *keys = mthca_area(dev, MTHCA_AREA_MPT);

	xa_init(&dev->fast_mrs);
	mutex_init(&dev->key_sync.lock);
	if (!mthca_params.fast_reg)
		return 0;

	dev->fast_reg = mthca_area_writable(dev, MTHCA_AREA_MPT, keys->size);
	if (dev->fast_reg)
		mthca_info(dev, "Fast registration in software, for up to %u regions. A peer cannot invalidate them: NVMe, NFS and iSER clients work only with servers on such a card, iSER leaves each key alive until its next use, and SMB Direct is safe only with vers=3.0\n",
			   (keys->count - keys->reserved) / mthca_entries_per_mr(dev));
	else
		mthca_warn(dev, "fast_reg has no effect: the card's memory is hidden, so its tables cannot be written\n");
	return 0;
}

void mthca_fast_reg_down(struct mthca_dev *dev)
{
	xa_destroy(&dev->fast_mrs);
}
