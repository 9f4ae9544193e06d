// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory regions: the kernel's untranslated ones, and those of processes. */

#include <linux/swiotlb.h>

#include "compat.h"
#include "fast_reg.h"

static struct ib_mr *mthca_mr_activate(struct ib_pd *pd, struct mthca_mr *mr,
				       struct mthca_region *region)
{
	int err;

	region->pd = mthca_pd_number(pd);
	err = mthca_mkey_create(to_mthca(pd->device), &mr->mkey, region);
	if (err)
		return ERR_PTR(err);
	mr->pd = region->pd;
	mr->ib.device = pd->device;
	mr->ib.pd = pd;
	mr->ib.type = mr->umem ? IB_MR_TYPE_USER : IB_MR_TYPE_DMA;
	mr->ib.lkey = mr->mkey.key;
	mr->ib.rkey = mr->mkey.key;
	return &mr->ib;
}

struct ib_mr *mthca_get_dma_mr(struct ib_pd *pd, int access)
{
	struct mthca_region region = { .length = U64_MAX, .access = access };
	struct mthca_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	struct ib_mr *ibmr;

	if (!mr)
		return ERR_PTR(-ENOMEM);
	ibmr = mthca_mr_activate(pd, mr, &region);
	if (IS_ERR(ibmr))
		kfree(mr);
	return ibmr;
}

/* Writes the address of each page of the region, however large those are. */
static int mthca_mr_translate(struct mthca_dev *dev, struct mthca_mr *mr,
			      const struct mthca_region *region)
{
	struct sg_table *table = &mr->umem->sgt_append.sgt;
	u64 size = BIT_ULL(region->page_shift);
	u64 left = ((region->start & (size - 1)) + region->length + size - 1) >>
		   region->page_shift;
	struct mthca_mtt_writer writer;
	struct scatterlist *sg;
	int i, err;

	err = mthca_mtt_begin(dev, &mr->mkey.mtt, left, &writer);
	if (err)
		return err;

	for_each_sgtable_dma_sg(table, sg, i) {
		u64 page = sg_dma_address(sg), end = page + sg_dma_len(sg);

		/* A later piece that starts within a page continues that page. */
		page = i ? ALIGN(page, size) : ALIGN_DOWN(page, size);
		for (; page < end && left; page += size, left--)
			mthca_mtt_add(&writer, page);
	}
	return mthca_mtt_end(&mr->mkey.mtt, &writer);
}

static u8 mthca_mr_page_shift(struct ib_umem *umem, u64 iova)
{
	const unsigned long sizes = GENMASK(MTHCA_MTT_MAX_PAGE_SHIFT, PAGE_SHIFT);

	/* With 32-bit longs, ib_core may answer with twice the size that fits. */
	if (!IS_ENABLED(CONFIG_64BIT) || !READ_ONCE(mthca_params.large_pages))
		return PAGE_SHIFT;
	/* Larger pages take at least two in every piece but the outer ones. */
	if (ib_umem_num_pages(umem) < 2 * (umem->sgt_append.sgt.nents - 1UL))
		return PAGE_SHIFT;
	return __ffs(ib_umem_find_best_pgsz(umem, sizes, iova) ?: PAGE_SIZE);
}

static struct ib_mr *mthca_mr_register(struct ib_pd *pd, struct mthca_mr *mr,
				       struct mthca_region *region)
{
	int err;

	region->page_shift = mthca_mr_page_shift(mr->umem, region->start);
	mr->ib.page_size = BIT(region->page_shift);
	err = mthca_mr_translate(to_mthca(pd->device), mr, region);
	return err ? ERR_PTR(err) : mthca_mr_activate(pd, mr, region);
}

static int mthca_mr_list(struct mthca_dev *dev, struct mthca_mr *mr)
{
	struct mthca_ucontext *context = mthca_mr_context(mr);
	int err;

	guard(mutex)(&context->lock);
	err = xa_insert(&context->regions, mthca_key_index(dev, mr->mkey.key), mr,
			GFP_KERNEL);
	mr->listed = !err;
	return err;
}

/* The driver data holds only a hint that means nothing on today's hosts. */
struct ib_mr *mthca_reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				u64 iova, int access, struct ib_udata *udata)
{
	struct mthca_region region = {
		.start = iova,
		.length = length,
		.access = access,
	};
	struct mthca_dev *dev = to_mthca(pd->device);
	struct ib_mr *ibmr;
	struct mthca_mr *mr;

	if (length > SIZE_MAX || start > ULONG_MAX ||
	    (length && iova + (length - 1) < iova))
		return ERR_PTR(mthca_refuse(dev, -EINVAL, "a region exceeds the address space"));
	if (offset_in_page(start ^ iova))
		return ERR_PTR(mthca_refuse(dev, -EINVAL, "a region and its I/O address must start at the same offset in a page"));
	if (is_swiotlb_force_bounce(&dev->pdev->dev)) {
		mthca_complain(dev, "Processes cannot share memory with the card through bounce buffers; boot without swiotlb=force\n");
		return ERR_PTR(-EOPNOTSUPP);
	}

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->umem = ib_umem_get_va(pd->device, start, length, access);
	ibmr = IS_ERR(mr->umem) ? ERR_CAST(mr->umem) :
				  mthca_mr_register(pd, mr, &region);
	if (IS_ERR(ibmr)) {
		if (!IS_ERR(mr->umem))
			ib_umem_release(mr->umem);
		kfree(mr);
		return ibmr;
	}

	/* Only a region that starts at 0 can hold a queue. */
	mr->writable = access & IB_ACCESS_LOCAL_WRITE;
	if (udata && !iova && mthca_mr_list(dev, mr)) {
		mthca_dereg_mr(ibmr, udata);
		return ERR_PTR(-ENOMEM);
	}
	return ibmr;
}

/**
 * mthca_mr_hold() - check where a process says that a queue is, and pin that
 * @context: the process's context
 * @ring: its claim
 *
 * The chip trusts a queue's key and PD. Unchecked, or free to be reused, they
 * could aim it at another process's memory.
 *
 * Return: the region, for mthca_mr_unhold(), or an error.
 */
struct mthca_mr *mthca_mr_hold(struct mthca_ucontext *context,
			       const struct mthca_user_ring *ring)
{
	struct mthca_dev *dev = to_mthca(context->ib.device);
	struct mthca_mr *mr;

	guard(mutex)(&context->lock);
	mr = xa_load(&context->regions, mthca_key_index(dev, ring->lkey));
	if (!mr || mr->mkey.key != ring->lkey || mr->pd != ring->pd ||
	    mr->umem->length < ring->size ||
	    (ring->access & IB_ACCESS_LOCAL_WRITE && !mr->writable))
		return ERR_PTR(mthca_refuse(dev, -EINVAL,
					    "key %#x is not the caller's region in PD %u for a queue of %zu bytes",
					    ring->lkey, ring->pd, ring->size));
	mr->queues++;
	return mr;
}

/* Also takes NULL. */
void mthca_mr_unhold(struct mthca_mr *mr)
{
	if (!mr)
		return;
	guard(mutex)(&mthca_mr_context(mr)->lock);
	mr->queues--;
}

static int mthca_mr_unlist(struct mthca_dev *dev, struct mthca_mr *mr)
{
	struct mthca_ucontext *context = mthca_mr_context(mr);

	guard(mutex)(&context->lock);
	if (mr->queues)
		return mthca_refuse(dev, -EBUSY, "region %#x still holds a queue",
				    mr->mkey.key);
	xa_erase(&context->regions, mthca_key_index(dev, mr->mkey.key));
	return 0;
}

int mthca_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibmr->device);
	struct mthca_mr *mr = to_mthca_mr(ibmr);

	if (ibmr->type == IB_MR_TYPE_MEM_REG) {
		mthca_free_fast_mr(ibmr);
		return 0;
	}
	/* When a process exits, ib_core tries again after the queues. */
	if (mr->listed && mthca_mr_unlist(dev, mr))
		return -EBUSY;

	mthca_mkey_destroy(dev, &mr->mkey);
	ib_umem_release(mr->umem);
	kfree(mr);
	return 0;
}
