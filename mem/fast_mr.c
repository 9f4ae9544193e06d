// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Regions for fast registration. The chips have no work request for that, so
 * the CPU writes the regions' entries in the chip's tables itself (hardware
 * reference, chapter 06). datapath/send_fastreg.c decides when.
 *
 * A consumer varies the low byte of a region's key, its tag. A mem-free chip
 * has one MPT entry for all tags. In Tavor mode the tag is part of the index,
 * so a region takes 256 entries.
 *
 * A key is dead, and its tag fit for use again, only once the chip has forgotten
 * it: see key_sync.c.
 */

#include "base/epoch.h"
#include "base/fatal.h"
#include "base/params.h"
#include "mem/fast_mr.h"
#include "mem/icm.h"
#include "mem/resources.h"
#include "mem/table_write.h"
#include "verbs/pd.h"

#define MTHCA_TAG	(MTHCA_TAGS - 1)

struct mthca_fast_mr {
	struct ib_mr ib;
	struct rcu_head rcu;
	struct mthca_mtt mtt;
	u32 pdn;
	u32 max_pages;
	u32 page_count;			/* from the last mthca_map_mr_sg() */
	__be64 *pages;

	spinlock_t lock;		/* guards the rest, and the table entries */
	u32 key;			/* with the tag that was registered last */
	bool valid;
	bool freed;
	u64 sync_seq;			/* of the last invalidation */
	DECLARE_BITMAP(cached_tags, MTHCA_TAGS);	/* those that the chip may remember */
};

static struct mthca_fast_mr *to_fast_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct mthca_fast_mr, ib);
}

static u32 mthca_entries_per_mr(const struct mthca_dev *dev)
{
	return dev->memfree ? 1 : MTHCA_TAGS;
}

static u32 mthca_first_entry(struct mthca_dev *dev, u32 key)
{
	return mthca_key_index(dev, key & ~MTHCA_TAG);
}

static bool mthca_key_is_of(const struct mthca_fast_mr *mr, u32 key)
{
	return !((READ_ONCE(mr->key) ^ key) & ~MTHCA_TAG);
}

/* The caller is in an RCU read-side section. */
static struct mthca_fast_mr *mthca_fast_mr_find(struct mthca_dev *dev, u32 key, u32 pdn)
{
	struct mthca_fast_mr *mr = xa_load(&dev->fast_mrs->regions, mthca_first_entry(dev, key));

	return mr && mr->pdn == pdn && mthca_key_is_of(mr, key) ? mr : NULL;
}

static void mthca_write_entry(struct mthca_dev *dev, u32 key, const void *from, size_t size)
{
	u64 offset = (u64)mthca_key_index(dev, key) * mthca_table(dev, MTHCA_TABLE_MPT)->entry_size;

	mthca_table_write(dev, MTHCA_TABLE_MPT, offset, from, size);
}

/* An entry's first byte says whether it is valid. */
static void mthca_write_status(struct mthca_dev *dev, u32 key, u8 status)
{
	mthca_write_entry(dev, key, &status, sizeof(status));
}

static void mthca_forget_synced_tags(struct mthca_dev *dev, struct mthca_fast_mr *mr)
{
	if (mthca_key_synced(dev, mr->sync_seq))
		bitmap_zero(mr->cached_tags, MTHCA_TAGS);
}

static void mthca_fast_mr_invalidate(struct mthca_dev *dev, struct mthca_fast_mr *mr)
{
	lockdep_assert_held(&mr->lock);
	if (!mr->valid)
		return;

	mthca_forget_synced_tags(dev, mr);
	mthca_write_status(dev, mr->key, MTHCA_MPT_STATUS_INVALID);
	mr->valid = false;
	__set_bit(mr->key & MTHCA_TAG, mr->cached_tags);
	mr->sync_seq = mthca_key_invalidated(dev);
}

/* The entry is invalid while it and its pages change, and is made valid last. */
static void mthca_fast_mr_register(struct mthca_dev *dev, struct mthca_fast_mr *mr,
				   const struct mthca_key_change *change)
{
	/*
	 * Firmware may store the end of an entry in a form of its own, so that stays.
	 * In Tavor mode it cannot, since firmware has seen only one entry of the 256.
	 */
	size_t size = dev->memfree ? offsetof(struct mthca_hw_mpt, windows) :
				     sizeof(struct mthca_hw_mpt);
	struct mthca_hw_mpt mpt;

	WRITE_ONCE(mr->key, change->key);
	mthca_mpt_encode(dev, &mpt, change->key, &change->region);
	mpt.key_again = mpt.key;
	mthca_write_entry(dev, change->key, &mpt, size);
	mthca_table_write(dev, MTHCA_TABLE_MTT, mthca_mtt_offset(dev, &mr->mtt), mr->pages,
			  mr->page_count * sizeof(*mr->pages));
	mthca_write_status(dev, change->key, MTHCA_MPT_STATUS_VALID);
	mr->valid = true;
}

static bool mthca_fast_mr_change(struct mthca_dev *dev, struct mthca_fast_mr *mr,
				 const struct mthca_key_change *change, bool in_use, u64 *sync_seq)
{
	if (mr->valid && in_use)
		return false;

	/* A registration, too, first invalidates a region that is valid. */
	if (mr->valid || change->invalidate) {
		mthca_fast_mr_invalidate(dev, mr);
		*sync_seq = mr->sync_seq;
	}
	if (change->invalidate || mr->freed)
		return true;

	mthca_forget_synced_tags(dev, mr);
	if (test_bit(change->key & MTHCA_TAG, mr->cached_tags)) {
		*sync_seq = mr->sync_seq;
		return false;
	}
	mthca_fast_mr_register(dev, mr, change);
	return true;
}

/**
 * mthca_key_apply() - carry out a prepared change, if it is time for that
 * @dev: the device
 * @change: the change
 * @in_use: earlier requests may still need the region as it is
 * @sync_seq: if there is an old key, gets what must be synced before that is
 *	dead
 *
 * Context: interrupts are off.
 *
 * Return: false if the caller must try again, once the earlier requests have
 * completed and *@sync_seq is synced.
 */
bool mthca_key_apply(struct mthca_dev *dev, const struct mthca_key_change *change, bool in_use,
		     u64 *sync_seq)
{
	struct mthca_fast_mr *mr;
	bool done = true;

	rcu_read_lock();
	mr = mthca_fast_mr_find(dev, change->key, change->region.pdn);
	if (mr) {
		spin_lock(&mr->lock);
		done = mthca_fast_mr_change(dev, mr, change, in_use, sync_seq);
		spin_unlock(&mr->lock);
	}
	rcu_read_unlock();
	return done;
}

/**
 * mthca_key_prepare_invalidate() - check an IB_WR_LOCAL_INV request
 * @pd: that of the QP
 * @key: the key to invalidate
 * @change: gets what mthca_key_apply() needs
 *
 * Return: 0 or -EINVAL.
 */
int mthca_key_prepare_invalidate(struct ib_pd *pd, u32 key, struct mthca_key_change *change)
{
	change->key = key;
	change->invalidate = true;
	change->region.pdn = mthca_pdn(pd);

	guard(rcu)();
	return mthca_fast_mr_find(to_mthca(pd->device), key, mthca_pdn(pd)) ? 0 : -EINVAL;
}

/**
 * mthca_key_prepare_register() - check an IB_WR_REG_MR request
 * @pd: that of the QP
 * @wr: the request
 * @change: gets what mthca_key_apply() needs
 *
 * Return: 0 or -EINVAL.
 */
int mthca_key_prepare_register(struct ib_pd *pd, const struct ib_reg_wr *wr,
			       struct mthca_key_change *change)
{
	struct mthca_fast_mr *mr = to_fast_mr(wr->mr);
	const struct ib_mr *ibmr = wr->mr;
	u64 span;

	if (ibmr->type != IB_MR_TYPE_MEM_REG || ibmr->pd != pd || !mr->page_count ||
	    !mthca_key_is_of(mr, wr->key))
		return -EINVAL;
	if (wr->access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC) &&
	    !(wr->access & IB_ACCESS_LOCAL_WRITE))
		return -EINVAL;

	/*
	 * Consumers adjust the address after mapping, so it is checked only now.
	 * The chip would read past the end of the run, whose length it does not know.
	 */
	span = (ibmr->iova & (ibmr->page_size - 1)) + ibmr->length;
	if (span < ibmr->length || span > (u64)mr->page_count * ibmr->page_size)
		return -EINVAL;

	change->key = wr->key;
	change->region = (struct mthca_region){
		.start = ibmr->iova,
		.length = ibmr->length,
		.pdn = mr->pdn,
		.access = wr->access,
		.page_shift = __ffs(ibmr->page_size),
		.mtt = mr->mtt,
	};
	return 0;
}

static int mthca_fast_mr_add_page(struct ib_mr *ibmr, u64 address)
{
	struct mthca_fast_mr *mr = to_fast_mr(ibmr);

	if (mr->page_count == mr->max_pages)
		return -ENOMEM;
	mr->pages[mr->page_count++] = cpu_to_be64(address | MTHCA_MTT_PRESENT);
	return 0;
}

/**
 * mthca_map_mr_sg() - note the pages of a region's next registration
 * @ibmr: the region
 * @sg: the pages
 * @count: the entries of @sg
 * @offset: into its first entry, or NULL
 *
 * The tables are not written yet, since the region's last key may still be
 * valid.
 *
 * Return: how many entries of @sg were taken, or a negative error.
 */
int mthca_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count, unsigned int *offset)
{
	to_fast_mr(ibmr)->page_count = 0;
	if (!is_power_of_2(ibmr->page_size) ||
	    !(ibmr->page_size & to_mthca(ibmr->device)->limits.page_sizes))
		return -EINVAL;
	return ib_sg_to_pages(ibmr, sg, count, offset, mthca_fast_mr_add_page);
}

/* Takes the region's run, and its entries in the MPT. */
static int mthca_fast_mr_alloc(struct mthca_dev *dev, struct mthca_fast_mr *mr)
{
	u32 entries = mthca_entries_per_mr(dev);
	int first, err;

	err = mthca_mtt_alloc(dev, &mr->mtt, mr->max_pages, false);
	if (err)
		return err;
	if (mthca_mtt_offset(dev, &mr->mtt) + mr->max_pages * sizeof(u64) >
	    mthca_table_writable_size(dev, MTHCA_TABLE_MTT)) {
		err = mthca_refuse(dev, -ENOMEM, "the mapped segments are used up; raise fmr_reserved_mtts");
		goto free_mtt;
	}

	first = mthca_pool_get_run(&dev->res->mpts, false, entries, entries);
	if (first < 0) {
		mthca_warn_ratelimited(dev, "No keys left for fast registration; use fewer or shorter queues, or raise num_mpt\n");
		err = first;
		goto free_mtt;
	}
	err = mthca_icm_get(dev, MTHCA_TABLE_MPT, first, 1);
	if (err)
		goto put_entries;
	mr->key = mthca_key_make(dev, first);
	return 0;

put_entries:
	mthca_pool_put_run(&dev->res->mpts, first, entries);
free_mtt:
	mthca_mtt_free(dev, &mr->mtt);
	return err;
}

static void mthca_fast_mr_free(struct mthca_dev *dev, struct mthca_fast_mr *mr)
{
	u32 first = mthca_first_entry(dev, mr->key);

	mthca_icm_put(dev, MTHCA_TABLE_MPT, first, 1);
	mthca_pool_put_run(&dev->res->mpts, first, mthca_entries_per_mr(dev));
	mthca_mtt_free(dev, &mr->mtt);
}

/* Firmware sees the region once, with a length of 0. From then on the CPU writes it. */
static int mthca_fast_mr_install(struct mthca_dev *dev, struct mthca_fast_mr *mr)
{
	struct mthca_region empty = { .pdn = mr->pdn, .page_shift = PAGE_SHIFT, .mtt = mr->mtt };
	int err = mthca_key_install(dev, mr->key, &empty);

	if (err)
		return err;
	spin_lock_irq(&mr->lock);
	mr->valid = true;
	mthca_fast_mr_invalidate(dev, mr);
	spin_unlock_irq(&mr->lock);
	return 0;
}

static void mthca_fast_mr_uninstall(struct mthca_dev *dev, struct mthca_fast_mr *mr)
{
	spin_lock_irq(&mr->lock);
	mthca_fast_mr_invalidate(dev, mr);
	mr->freed = true;
	spin_unlock_irq(&mr->lock);
	mthca_key_sync(dev, mr->sync_seq);
}

static int mthca_fast_mr_publish(struct mthca_dev *dev, struct mthca_fast_mr *mr)
{
	int err;

	guard(mthca_no_replay)(dev);
	err = mthca_fast_mr_install(dev, mr);
	if (err)
		return err;
	err = xa_err(xa_store(&dev->fast_mrs->regions, mthca_first_entry(dev, mr->key), mr,
			      GFP_KERNEL));
	if (err)
		mthca_fast_mr_uninstall(dev, mr);
	return err;
}

/**
 * mthca_alloc_mr() - make a region for fast registration
 * @pd: the protection domain
 * @type: only IB_MR_TYPE_MEM_REG exists
 * @max_pages: the most that a registration will have
 *
 * Return: the region, or an error pointer.
 */
struct ib_mr *mthca_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct mthca_dev *dev = to_mthca(pd->device);
	struct mthca_fast_mr *mr;
	int err = -ENOMEM;

	if (type != IB_MR_TYPE_MEM_REG || !max_pages || max_pages > MTHCA_FAST_MR_PAGES)
		return ERR_PTR(mthca_refuse(dev, -EINVAL, "a fast region is a plain list of 1 to %d pages",
					    MTHCA_FAST_MR_PAGES));

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&mr->lock);
	mr->pdn = mthca_pdn(pd);
	mr->max_pages = max_pages;
	mr->pages = kmalloc_array(max_pages, sizeof(*mr->pages), GFP_KERNEL);
	if (!mr->pages)
		goto free_memory;

	err = mthca_fast_mr_alloc(dev, mr);
	if (err)
		goto free_memory;
	err = mthca_fast_mr_publish(dev, mr);
	if (err)
		goto free_entries;

	mr->ib.lkey = mr->key;
	mr->ib.rkey = mr->key;
	return &mr->ib;

free_entries:
	mthca_fast_mr_free(dev, mr);
free_memory:
	kfree(mr->pages);
	kfree(mr);
	return ERR_PTR(err);
}

/**
 * mthca_free_fast_mr() - destroy a region of mthca_alloc_mr()
 * @ibmr: the region
 */
void mthca_free_fast_mr(struct ib_mr *ibmr)
{
	struct mthca_dev *dev = to_mthca(ibmr->device);
	struct mthca_fast_mr *mr = to_fast_mr(ibmr);

	/* Until the key is dead, a request that invalidates it must find the region and wait. */
	scoped_guard(mthca_no_replay, dev) {
		mthca_fast_mr_uninstall(dev, mr);
		xa_erase(&dev->fast_mrs->regions, mthca_first_entry(dev, mr->key));
	}
	mthca_fast_mr_free(dev, mr);
	kfree(mr->pages);
	kfree_rcu(mr, rcu);
}

/**
 * mthca_fast_mrs_init() - offer fast registration, if fast_reg asks for it and
 *	the card allows it
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_fast_mrs_init(struct mthca_dev *dev)
{
	const struct mthca_table *mpt = mthca_table(dev, MTHCA_TABLE_MPT);
	struct mthca_fast_mrs *mrs;

	if (!mthca_params.fast_reg)
		return 0;
	if (mthca_table_writable_size(dev, MTHCA_TABLE_MPT) < mpt->size) {
		mthca_warn(dev, "fast_reg has no effect: the card's memory is hidden, so its tables cannot be written\n");
		return 0;
	}

	mrs = kzalloc(sizeof(*mrs), GFP_KERNEL);
	if (!mrs)
		return -ENOMEM;
	xa_init(&mrs->regions);
	dev->fast_mrs = mrs;
	mthca_info(dev, "Fast registration in software, for up to %u regions. A peer cannot invalidate them: NVMe, NFS and iSER clients work only with servers on such a card, iSER leaves each key alive until its next use, and SMB Direct is safe only with vers=3.0\n",
		   (mpt->count - mpt->reserved) / mthca_entries_per_mr(dev));
	return 0;
}

/**
 * mthca_fast_mrs_replay() - install all regions again, each of them invalid
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_fast_mrs_replay(struct mthca_dev *dev)
{
	struct mthca_fast_mr *mr;
	unsigned long index;

	if (!dev->fast_mrs)
		return 0;
	xa_for_each(&dev->fast_mrs->regions, index, mr) {
		int err = mthca_fast_mr_install(dev, mr);

		if (err)
			return err;
	}
	return 0;
}

/**
 * mthca_fast_mrs_cleanup() - undo mthca_fast_mrs_init(), once all regions are
 *	gone
 * @dev: the device
 */
void mthca_fast_mrs_cleanup(struct mthca_dev *dev)
{
	if (dev->fast_mrs)
		xa_destroy(&dev->fast_mrs->regions);
	kfree(dev->fast_mrs);
}
