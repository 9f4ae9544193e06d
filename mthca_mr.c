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

	err = mthca_mtt_begin(dev, &mr->mkey.mtt, left, region->user, &writer);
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

static u8 mthca_mr_page_shift(struct mthca_dev *dev, struct ib_umem *umem, u64 iova)
{
	if (!dev->proved.large_pages || !READ_ONCE(mthca_params.large_pages) ||
	    umem->length < MTHCA_LARGE_PAGE)
		return PAGE_SHIFT;
	/* Large pages take at least two small ones in every piece but the outer ones. */
	if (ib_umem_num_pages(umem) < 2 * (umem->sgt_append.sgt.nents - 1UL))
		return PAGE_SHIFT;
	return __ffs(ib_umem_find_best_pgsz(umem, MTHCA_LARGE_PAGE | PAGE_SIZE, iova) ?:
		     PAGE_SIZE);
}

static struct ib_mr *mthca_mr_register(struct ib_pd *pd, struct mthca_mr *mr,
				       struct mthca_region *region)
{
	int err;

	region->page_shift = mthca_mr_page_shift(to_mthca(pd->device), mr->umem,
						 region->start);
	mr->ib.page_size = BIT(region->page_shift);
	err = mthca_mr_translate(to_mthca(pd->device), mr, region);
	return err ? ERR_PTR(err) : mthca_mr_activate(pd, mr, region);
}

/* The driver data holds only a hint that means nothing on today's hosts. */
struct ib_mr *mthca_reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				u64 iova, int access, struct ib_udata *udata)
{
	struct mthca_region region = {
		.start = access & IB_ZERO_BASED ? 0 : iova,
		.length = length,
		.access = access,
		.user = udata,
	};
	struct mthca_dev *dev = to_mthca(pd->device);
	struct ib_mr *ibmr;
	struct mthca_mr *mr;

	if (length > SIZE_MAX || start > ULONG_MAX ||
	    (length && iova + (length - 1) < iova))
		return ERR_PTR(mthca_refuse(dev, -EINVAL, "a region exceeds the address space"));
	if (offset_in_page(start ^ region.start))
		return ERR_PTR(mthca_refuse(dev, -EINVAL, "a region and its I/O address, which is 0 if it is zero-based, must start at the same offset in a page"));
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
	if (udata && !region.start &&
	    mthca_ring_key_create(mthca_udata_context(udata), mr, access)) {
		mthca_dereg_mr(ibmr, udata);
		return ERR_PTR(-ENOMEM);
	}
	return ibmr;
}

int mthca_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibmr->device);
	struct mthca_mr *mr = to_mthca_mr(ibmr);

	if (ibmr->type == IB_MR_TYPE_MEM_REG) {
		mthca_free_fast_mr(ibmr);
		return 0;
	}
	mthca_key_withdraw(dev, mr->mkey.key);
	if (mr->ring_key)
		mthca_ring_key_deregister(mr->ring_key);
	else
		mthca_key_free(dev, mr->mkey.key);
	mthca_mtt_free(dev, &mr->mkey.mtt);
	ib_umem_release(mr->umem);
	kfree(mr);
	return 0;
}
