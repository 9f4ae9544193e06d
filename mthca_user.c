// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A process's context, with its doorbell page and records; and PDs. */

#include <linux/delay.h>
#include <linux/sched/mm.h>
#include <rdma/mthca-abi.h>

#include "compat.h"

#define MTHCA_MMAP_PATIENCE	(HZ / 2)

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
	xa_init(&context->ring_keys);

	guard(mutex)(&dev->context_lock);
	list_add(&context->node, &dev->contexts);
	return 0;
}

static void mthca_user_unpin(struct mthca_dev *dev, struct mthca_user_page *records)
{
	dma_unmap_page(&dev->pdev->dev, records->dma, MTHCA_PAGE_SIZE, DMA_TO_DEVICE);
	unpin_user_page(records->page);
	records->page = NULL;
}

void mthca_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct mthca_ucontext *context = to_mthca_context(ibcontext);
	struct mthca_dev *dev = to_mthca(ibcontext->device);

	mutex_lock(&dev->context_lock);
	list_del(&context->node);
	mutex_unlock(&dev->context_lock);
	if (context->mapper)
		mmdrop(context->mapper);

	for (u32 i = 0; i < MTHCA_RECORD_PAGES; i++) {
		if (!context->record_pages[i].page)
			continue;
		mthca_icm_unmap(dev, mthca_record_page_address(dev, context->uar, i),
				MTHCA_PAGE_SIZE);
		mthca_user_unpin(dev, &context->record_pages[i]);
	}
	mthca_pool_put(&dev->uars, context->uar);
}

/* Has the context's last mmap() returned? It holds this lock from start to end. */
static bool mthca_mmap_ended(struct mthca_ucontext *context)
{
	if (!mmap_read_trylock(context->mapper))
		return false;
	mmap_read_unlock(context->mapper);
	return true;
}

/* Tells mthca_user_revoke_doorbells() where to look, and whom to wait for. */
static int mthca_mmap_announce(struct mthca_ucontext *context,
			       struct vm_area_struct *vma)
{
	struct mthca_dev *dev = to_mthca(context->ib.device);

	guard(mutex)(&dev->context_lock);
	if (mthca_failed(dev))
		return -EIO;
	if (context->mapper && context->mapper != vma->vm_mm &&
	    !mthca_mmap_ended(context))
		return mthca_refuse(dev, -EAGAIN, "another process is mapping this context");

	mmgrab(vma->vm_mm);
	if (context->mapper)
		mmdrop(context->mapper);
	context->mapper = vma->vm_mm;
	context->mapping = vma->vm_file->f_mapping;
	/* All contexts share a file. An offset each keeps revoking them linear. */
	vma->vm_pgoff = context->uar;
	return 0;
}

int mthca_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct mthca_ucontext *context = to_mthca_context(ibcontext);
	struct mthca_dev *dev = to_mthca(ibcontext->device);
	int err;

	if (vma->vm_end - vma->vm_start != PAGE_SIZE)
		return mthca_refuse(dev, -EINVAL, "a context maps exactly one page");
	err = mthca_mmap_announce(context, vma);
	if (err)
		return err;

	err = rdma_user_mmap_io(ibcontext, vma,
				PHYS_PFN(mthca_uar_address(dev, context->uar)),
				PAGE_SIZE, pgprot_noncached(vma->vm_page_prot), NULL);
	/* That allocates, and may have taken longer than a halt waits. */
	if (!err && mthca_failed(dev))
		zap_vma_ptes(vma, vma->vm_start, PAGE_SIZE);
	return err;
}

/*
 * Before a reset, or before the queues of processes are destroyed for them.
 * From then on ib_core lets a process's doorbells hit a dummy page.
 *
 * A page can be found only once its mmap() has ended. The wait for that is
 * bounded, since the process may be waiting for storage on this very card.
 */
void mthca_user_revoke_doorbells(struct mthca_dev *dev)
{
	unsigned long deadline = jiffies + MTHCA_MMAP_PATIENCE;
	struct mthca_ucontext *context;

	guard(mutex)(&dev->context_lock);
	list_for_each_entry(context, &dev->contexts, node) {
		if (!context->mapping)
			continue;
		while (!mthca_mmap_ended(context) && time_before(jiffies, deadline))
			usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
		unmap_mapping_range(context->mapping, (loff_t)context->uar << PAGE_SHIFT,
				    PAGE_SIZE, true);
	}
}

/* Not counted as locked memory, which programs have never had to allow for. */
static int mthca_user_map_records(struct mthca_ucontext *context, u32 number,
				  unsigned long address)
{
	struct mthca_user_page *records = &context->record_pages[number];
	struct mthca_dev *dev = to_mthca(context->ib.device);
	struct page *page;
	int err;

	err = pin_user_pages_fast(address & PAGE_MASK, 1, FOLL_WRITE | FOLL_LONGTERM, &page);
	if (err != 1)
		return err < 0 ? err : -EFAULT;
	records->dma = dma_map_page(&dev->pdev->dev, page, offset_in_page(address),
				    MTHCA_PAGE_SIZE, DMA_TO_DEVICE);
	if (dma_mapping_error(&dev->pdev->dev, records->dma)) {
		unpin_user_page(page);
		return -ENOMEM;
	}
	records->page = page;
	records->address = address;

	err = mthca_icm_map_page(dev, mthca_record_page_address(dev, context->uar, number),
				 records->dma);
	if (err)
		mthca_user_unpin(dev, records);
	return err;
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
	if (!context->record_pages[page].page)
		return mthca_user_map_records(context, page, page_address);
	if (context->record_pages[page].address != page_address)
		return mthca_refuse(dev, -EINVAL, "the page of doorbell record %u has moved",
				    index);
	return 0;
}

int mthca_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibpd->device);
	int number = mthca_pool_take(&dev->pds, udata, 1, 1);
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
