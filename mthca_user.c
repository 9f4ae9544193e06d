// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A process's context, with its doorbell page and records; and PDs. */

#include <rdma/mthca-abi.h>

#include "compat.h"

int mthca_user_request(struct mthca_dev *dev, struct ib_udata *udata,
		       void *request, size_t size)
{
	if (udata->inlen < size)
		return mthca_refuse(dev, -EINVAL, "%zu bytes of driver data, not %zu",
				    udata->inlen, size);
	return ib_copy_from_udata(request, udata, size);
}

/* The replies for PDs, CQs and SRQs are a number and then padding. */
int mthca_user_reply(struct ib_udata *udata, u32 number)
{
	if (udata->outlen < sizeof(number))
		return -EINVAL;
	return ib_copy_to_udata(udata, &number, sizeof(number));
}

int mthca_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct mthca_ucontext *context = to_mthca_context(ibcontext);
	struct mthca_dev *dev = to_mthca(ibcontext->device);
	struct mthca_alloc_ucontext_resp reply = {
		.qp_tab_size = mthca_area(dev, MTHCA_AREA_QP)->count,
		.uarc_size = dev->memfree ? MTHCA_UAR_CONTEXT_SIZE : 0,
	};
	int uar;

	if (mthca_failed(dev))
		return mthca_refuse(dev, -EAGAIN, "the card has failed");
	if (udata->outlen < sizeof(reply))
		return mthca_refuse(dev, -EINVAL, "no room for the context's reply");
	if (ib_copy_to_udata(udata, &reply, sizeof(reply)))
		return -EFAULT;

	uar = mthca_pool_get(&dev->uars);
	if (uar < 0)
		return mthca_refuse(dev, uar, "every doorbell page has a process");
	context->uar = uar;
	mutex_init(&context->lock);
	xa_init(&context->regions);

	guard(mutex)(&dev->context_lock);
	list_add(&context->node, &dev->contexts);
	return 0;
}

void mthca_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct mthca_ucontext *context = to_mthca_context(ibcontext);
	struct mthca_dev *dev = to_mthca(ibcontext->device);

	mutex_lock(&dev->context_lock);
	list_del(&context->node);
	mutex_unlock(&dev->context_lock);

	for (u32 i = 0; i < MTHCA_RECORD_PAGES; i++) {
		if (!context->record_pages[i])
			continue;
		mthca_icm_unmap(dev, mthca_record_page_address(dev, context->uar, i),
				MTHCA_PAGE_SIZE);
		ib_umem_release(context->record_pages[i]);
	}
	mthca_pool_put(&dev->uars, context->uar);
}

int mthca_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct mthca_ucontext *context = to_mthca_context(ibcontext);
	struct mthca_dev *dev = to_mthca(ibcontext->device);

	if (vma->vm_end - vma->vm_start != PAGE_SIZE)
		return mthca_refuse(dev, -EINVAL, "a context maps exactly one page");

	guard(mutex)(&dev->context_lock);
	if (mthca_failed(dev))
		return -EIO;
	context->mapping = vma->vm_file->f_mapping;
	return rdma_user_mmap_io(ibcontext, vma,
				 PHYS_PFN(mthca_uar_address(dev, context->uar)),
				 PAGE_SIZE, pgprot_noncached(vma->vm_page_prot),
				 NULL);
}

/*
 * Before a reset, or before the queues of processes are destroyed for them.
 * ib_core does the same only after that, and from now on lets a process's
 * doorbells hit a dummy page.
 */
void mthca_user_revoke_doorbells(struct mthca_dev *dev)
{
	struct mthca_ucontext *context;

	guard(mutex)(&dev->context_lock);
	list_for_each_entry(context, &dev->contexts, node)
		if (context->mapping)
			unmap_mapping_range(context->mapping, 0, 0, true);
}

static int mthca_user_map_records(struct mthca_ucontext *context, u32 page,
				  u64 address)
{
	struct mthca_dev *dev = to_mthca(context->ib.device);
	struct ib_umem *umem;
	int err;

	umem = ib_umem_get_va(&dev->ib, address, MTHCA_PAGE_SIZE,
			      IB_ACCESS_LOCAL_WRITE);
	if (IS_ERR(umem))
		return PTR_ERR(umem);

	err = mthca_icm_map_page(dev,
				 mthca_record_page_address(dev, context->uar, page),
				 sg_dma_address(umem->sgt_append.sgt.sgl) +
				 ib_umem_offset(umem));
	if (err) {
		ib_umem_release(umem);
		return err;
	}
	context->record_pages[page] = umem;
	return 0;
}

/* Accepts a process's doorbell record. Its page stays until the context goes. */
int mthca_user_record(struct mthca_ucontext *context,
		      struct mthca_record *record, u32 index, u64 page_address)
{
	struct mthca_dev *dev = to_mthca(context->ib.device);
	u32 page = index / MTHCA_RECORDS_PER_PAGE;

	if (!dev->memfree)
		return 0;
	if (index >= MTHCA_RECORDS || !IS_ALIGNED(page_address, MTHCA_PAGE_SIZE) ||
	    page_address > ULONG_MAX)
		return mthca_refuse(dev, -EINVAL, "there is no doorbell record %u in a page at %#llx",
				    index, page_address);
	record->index = index;

	guard(mutex)(&context->lock);
	if (!context->record_pages[page])
		return mthca_user_map_records(context, page, page_address);
	if (context->record_pages[page]->address != page_address)
		return mthca_refuse(dev, -EINVAL, "the page of doorbell record %u has moved",
				    index);
	return 0;
}

int mthca_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibpd->device);
	int number = mthca_pool_get(&dev->pds);
	int err;

	if (number < 0)
		return mthca_refuse(dev, number, "no PD is free");
	container_of(ibpd, struct mthca_pd, ib)->number = number;

	err = udata ? mthca_user_reply(udata, number) : 0;
	if (err)
		mthca_pool_put(&dev->pds, number);
	return err;
}

int mthca_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	mthca_pool_put(&to_mthca(ibpd->device)->pds, mthca_pd_number(ibpd));
	return 0;
}
