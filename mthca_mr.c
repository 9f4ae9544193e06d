// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: Memory regions
 *
 * The chip reaches host memory only through a key, which stands for a region. The
 * kernel's regions cover all bus addresses, untranslated. A process's region is
 * a range of its address space, whose pages we pin and list in the translation
 * table. mem/ has the two tables, and the regions for fast registration.
 */

#include <linux/swiotlb.h>

#include "base/fatal.h"
#include "base/params.h"
#include "compat.h"
#include "mem/fast_mr.h"
#include "mem/resources.h"
#include "mr.h"
#include "verbs/pd.h"
#include "verbs/queue_key.h"

/* A region of the kernel also keeps what a replay needs. */
struct mthca_kernel_mr {
	struct mthca_mr mr;
	struct mthca_region region;
	struct list_head node;
};

static struct mthca_kernel_mr *to_kernel_mr(struct mthca_mr *mr)
{
	return container_of(mr, struct mthca_kernel_mr, mr);
}

static u64 mthca_region_pages(const struct mthca_region *region)
{
	u64 mask = BIT_ULL(region->page_shift) - 1;

	return ((region->start & mask) + region->length + mask) >> region->page_shift;
}

/*
 * This walks the pages itself. rdma_umem_for_each_dma_block() takes a call for each
 * page, which makes registering scattered pages 8 percent dearer (bench: regions).
 */
static int mthca_mr_write_pages(struct mthca_dev *dev, struct ib_umem *umem,
				const struct mthca_region *region)
{
	u64 page_size = BIT_ULL(region->page_shift), left = mthca_region_pages(region);
	struct mthca_mtt_writer writer;
	struct scatterlist *sg;
	int i, err;

	err = mthca_mtt_begin(dev, &region->mtt, left, &writer);
	if (err)
		return err;

	for_each_sgtable_dma_sg(&umem->sgt_append.sgt, sg, i) {
		u64 page = sg_dma_address(sg), end = page + sg_dma_len(sg);

		/* If a later piece starts within a large page, that page is written already. */
		page = i ? ALIGN(page, page_size) : ALIGN_DOWN(page, page_size);
		for (; page < end && left; page += page_size, left--)
			mthca_mtt_add(&writer, page);
	}
	return mthca_mtt_end(&writer);
}

static int mthca_mr_alloc(struct mthca_dev *dev, struct mthca_mr *mr, struct mthca_region *region,
			  struct ib_udata *udata)
{
	int err;

	if (mr->umem) {
		err = mthca_mtt_alloc(dev, &mr->mtt, mthca_region_pages(region), udata);
		if (err)
			return err;
		region->mtt = mr->mtt;
	}
	err = mthca_key_alloc(dev, udata, &mr->ib.lkey);
	if (err)
		goto free_mtt;

	/* Only a region that starts at address 0 can hold a queue. */
	if (udata && !region->start) {
		mr->queue_key = mthca_queue_key_create(mthca_udata_context(udata), mr->ib.lkey,
						       region);
		if (!mr->queue_key) {
			err = -ENOMEM;
			goto free_key;
		}
	}
	return 0;

free_key:
	mthca_key_free(dev, mr->ib.lkey);
free_mtt:
	mthca_mtt_free(dev, &mr->mtt);
	return err;
}

static void mthca_mr_free(struct mthca_dev *dev, struct mthca_mr *mr)
{
	if (mr->queue_key)
		mthca_queue_key_deregister(mr->queue_key);
	else
		mthca_key_free(dev, mr->ib.lkey);
	mthca_mtt_free(dev, &mr->mtt);
}

static int mthca_mr_install(struct mthca_dev *dev, struct mthca_mr *mr,
			    const struct mthca_region *region)
{
	if (mr->umem) {
		int err = mthca_mr_write_pages(dev, mr->umem, region);

		if (err)
			return err;
	}
	return mthca_key_install(dev, mr->ib.lkey, region);
}

static int mthca_mr_publish(struct mthca_dev *dev, struct mthca_mr *mr,
			    const struct mthca_region *region)
{
	struct mthca_ucontext *context = mthca_pd_context(mr->ib.pd);
	int err;

	guard(mthca_no_replay)(dev);
	err = mthca_context_check(context) ?: mthca_mr_install(dev, mr, region);
	if (err || context)
		return err;

	guard(mutex)(&dev->res->kernel_mrs_lock);
	to_kernel_mr(mr)->region = *region;
	list_add_tail(&to_kernel_mr(mr)->node, &dev->res->kernel_mrs);
	return 0;
}

static void mthca_mr_withdraw(struct mthca_dev *dev, struct mthca_mr *mr)
{
	struct mthca_ucontext *context = mthca_pd_context(mr->ib.pd);

	guard(mthca_no_replay)(dev);
	if (!mthca_context_lost(context) && !mr->uninstalled)
		mthca_key_uninstall(dev, mr->ib.lkey);
	if (context)
		return;

	guard(mutex)(&dev->res->kernel_mrs_lock);
	list_del(&to_kernel_mr(mr)->node);
}

/**
 * mthca_mrs_replay() - install the kernel's regions again, under their keys
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_mrs_replay(struct mthca_dev *dev)
{
	struct mthca_kernel_mr *kernel;

	list_for_each_entry(kernel, &dev->res->kernel_mrs, node) {
		int err = mthca_mr_install(dev, &kernel->mr, &kernel->region);

		if (err)
			return err;
	}
	return 0;
}

/* Without a @umem, the region is untranslated. */
static struct ib_mr *mthca_mr_create(struct ib_pd *pd, struct mthca_region *region,
				     struct ib_umem *umem, struct ib_udata *udata)
{
	size_t size = mthca_pd_context(pd) ? sizeof(struct mthca_mr) : sizeof(struct mthca_kernel_mr);
	struct mthca_mr *mr = kzalloc(size, GFP_KERNEL);
	struct mthca_dev *dev = to_mthca(pd->device);
	int err;

	if (!mr)
		return ERR_PTR(-ENOMEM);
	region->pdn = mthca_pdn(pd);
	mr->pdn = region->pdn;
	mr->access = region->access;
	mr->umem = umem;
	mr->ib.pd = pd;

	err = mthca_mr_alloc(dev, mr, region, udata);
	if (err)
		goto free_memory;
	err = mthca_mr_publish(dev, mr, region);
	if (err)
		goto free_entries;

	/* mthca_dereg_mr() goes by the type, which not every caller sets. */
	mr->ib.type = umem ? IB_MR_TYPE_USER : IB_MR_TYPE_DMA;
	mr->ib.device = pd->device;
	mr->ib.rkey = mr->ib.lkey;
	if (umem)
		mr->ib.page_size = BIT(region->page_shift);
	return &mr->ib;

free_entries:
	mthca_mr_free(dev, mr);
free_memory:
	kfree(mr);
	return ERR_PTR(err);
}

/**
 * mthca_get_dma_mr() - make a region of all bus addresses
 * @pd: the protection domain
 * @access: what its key allows
 *
 * Return: the region, or an error pointer.
 */
struct ib_mr *mthca_get_dma_mr(struct ib_pd *pd, int access)
{
	struct mthca_region region = { .length = U64_MAX, .access = access };

	return mthca_mr_create(pd, &region, NULL, NULL);
}

static u8 mthca_mr_page_shift(struct mthca_dev *dev, struct ib_umem *umem, u64 iova)
{
	if (!dev->proved.large_pages || !READ_ONCE(mthca_params.large_pages) ||
	    umem->length < MTHCA_LARGE_PAGE)
		return PAGE_SHIFT;

	/* This spares a walk through scattered pages, whose pieces are too small to fit. */
	if (ib_umem_num_pages(umem) < 2 * (umem->sgt_append.sgt.nents - 1UL))
		return PAGE_SHIFT;
	return __ffs(ib_umem_find_best_pgsz(umem, MTHCA_LARGE_PAGE | PAGE_SIZE, iova) ?: PAGE_SIZE);
}

/* Pins what @region is to open, from the process's address @start on, and sets its page size. */
static struct ib_umem *mthca_mr_pin(struct mthca_dev *dev, struct mthca_region *region, u64 start,
				    u64 iova)
{
	u64 length = region->length;
	struct ib_umem *umem;

	region->start = region->access & IB_ZERO_BASED ? 0 : iova;
	if (length > SIZE_MAX || start > ULONG_MAX || (length && iova + (length - 1) < iova))
		return ERR_PTR(mthca_refuse(dev, -EINVAL, "a region exceeds the address space"));
	if (offset_in_page(start ^ region->start))
		return ERR_PTR(mthca_refuse(dev, -EINVAL, "a region and its I/O address, which is 0 if it is zero-based, must start at the same offset in a page"));
	if (is_swiotlb_force_bounce(&dev->pdev->dev)) {
		mthca_warn_ratelimited(dev, "Processes cannot share memory with the card through bounce buffers; boot without swiotlb=force\n");
		return ERR_PTR(-EOPNOTSUPP);
	}

	umem = ib_umem_get_va(&dev->ib, start, length, region->access);
	if (!IS_ERR(umem))
		region->page_shift = mthca_mr_page_shift(dev, umem, region->start);
	return umem;
}

/**
 * mthca_reg_user_mr() - pin a range of a process's memory, and make it a region
 * @pd: the protection domain
 * @start: where the range starts in the process
 * @length: in bytes
 * @iova: the address that requests will give for its start
 * @access: what its key allows
 * @udata: has only a hint that means nothing on today's hosts
 *
 * Return: the region, or an error pointer.
 */
struct ib_mr *mthca_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				struct ib_udata *udata)
{
	struct mthca_region region = { .length = length, .access = access };
	struct ib_umem *umem = mthca_mr_pin(to_mthca(pd->device), &region, start, iova);
	struct ib_mr *ibmr;

	if (IS_ERR(umem))
		return ERR_CAST(umem);
	ibmr = mthca_mr_create(pd, &region, umem, udata);
	if (IS_ERR(ibmr))
		ib_umem_release(umem);
	return ibmr;
}

/* Makes the key of @mr open @region. Whatever @mr no longer needs is left in the other two. */
static int mthca_mr_reinstall(struct mthca_dev *dev, struct mthca_mr *mr,
			      struct mthca_region *region, struct ib_umem **umem)
{
	int err;

	guard(mthca_no_replay)(dev);
	err = mthca_context_check(mthca_pd_context(mr->ib.pd)) ?:
	      mthca_mr_write_pages(dev, *umem, region);
	if (err)
		return err;

	if (!mr->uninstalled)
		mthca_key_uninstall(dev, mr->ib.lkey);
	err = mthca_key_install(dev, mr->ib.lkey, region);
	mr->uninstalled = !!err;
	if (err)
		return err;

	mr->pdn = region->pdn;
	mr->access = region->access;
	mr->ib.page_size = BIT(region->page_shift);
	swap(mr->mtt, region->mtt);
	swap(mr->umem, *umem);
	return 0;
}

/**
 * mthca_rereg_user_mr() - change a process's region, and keep its key
 * @ibmr: the region
 * @changes: IB_MR_REREG_*, which say which of the other arguments count
 * @start: where the range starts in the process
 * @length: in bytes
 * @iova: the address that requests will give for its start
 * @access: what its key allows
 * @pd: the protection domain, old or new
 * @udata: the driver data of the process
 *
 * The chip sees only the commands of a deregistration and a registration. The
 * range is always pinned anew, since the old pages may not be writable.
 *
 * Return: NULL, or an error pointer.
 */
struct ib_mr *mthca_rereg_user_mr(struct ib_mr *ibmr, int changes, u64 start, u64 length, u64 iova,
				  int access, struct ib_pd *pd, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(pd->device);
	struct mthca_mr *mr = to_mthca_mr(ibmr);
	struct mthca_region region = {
		.length = length,
		.pdn = mthca_pdn(pd),
		.access = changes & IB_MR_REREG_ACCESS ? access : mr->access,
	};
	struct ib_umem *umem;
	int err;

	if (mr->queue_key)
		return ERR_PTR(mthca_refuse(dev, -EOPNOTSUPP, "a region at I/O address 0 may hold queues, and cannot change"));
	if (!(changes & IB_MR_REREG_TRANS)) {
		if (mr->umem->owning_mm != current->mm)
			return ERR_PTR(mthca_refuse(dev, -EINVAL, "the region is another process's"));
		start = mr->umem->address;
		region.length = mr->umem->length;
		iova = ibmr->iova;
	}

	umem = mthca_mr_pin(dev, &region, start, iova);
	if (IS_ERR(umem))
		return ERR_CAST(umem);
	err = mthca_mtt_alloc(dev, &region.mtt, mthca_region_pages(&region), udata);
	if (!err) {
		err = mthca_mr_reinstall(dev, mr, &region, &umem);
		mthca_mtt_free(dev, &region.mtt);
	}
	ib_umem_release(umem);
	return ERR_PTR(err);
}

/**
 * mthca_dereg_mr() - destroy a region of any kind
 * @ibmr: the region
 * @udata: the driver data of a process, or NULL for the kernel
 *
 * On return the chip no longer reaches its pages.
 *
 * Return: 0.
 */
int mthca_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibmr->device);
	struct mthca_mr *mr = to_mthca_mr(ibmr);

	if (ibmr->type == IB_MR_TYPE_MEM_REG) {
		mthca_free_fast_mr(ibmr);
		return 0;
	}

	mthca_mr_withdraw(dev, mr);
	mthca_mr_free(dev, mr);
	ib_umem_release(mr->umem);
	kfree(mr);
	return 0;
}
