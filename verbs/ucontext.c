// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A process that opens the device gets a doorbell page of its own, which it maps.
 * On a mem-free card it also keeps doorbell records, in pages that we pin and put
 * into ICM. With those two it posts, polls and arms without the kernel.
 *
 * We cannot see how far a process's queues have got, so a reset ends its context.
 * Its objects then exist in software only, and can just be destroyed. Until then
 * they keep their numbers, their keys and their doorbell page from anybody else.
 */

#include <linux/delay.h>
#include <linux/sched/mm.h>
#include <rdma/mthca-abi.h>

#include "base/fatal.h"
#include "cmd.h"
#include "compat.h"
#include "mem/icm.h"
#include "user_abi.h"
#include "verbs/ucontext.h"

/* How long a reset waits for calls of mmap() that are under way */
#define MTHCA_MMAP_WAIT	(HZ / 2)

struct mthca_ucontexts {
	struct mutex lock;		/* guards the list, and what each has mapped */
	struct list_head list;
};

static struct mthca_ucontext *to_mthca_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct mthca_ucontext, ib);
}

/**
 * mthca_udata_get() - read the driver data that a process has sent with a verb
 * @dev: the device
 * @udata: that data
 * @request: gets it
 * @size: how much there must be
 *
 * Return: 0 or a negative error.
 */
int mthca_udata_get(struct mthca_dev *dev, struct ib_udata *udata, void *request, size_t size)
{
	if (udata->inlen < size)
		return mthca_refuse(dev, -EINVAL, "%zu bytes of driver data, not %zu",
				    udata->inlen, size);
	return ib_copy_from_udata(request, udata, size);
}

/**
 * mthca_udata_put_number() - tell a process the number of its new PD, CQ or SRQ
 * @udata: gets the reply, whose padding is left alone
 * @number: that number
 *
 * Return: 0 or a negative error.
 */
int mthca_udata_put_number(struct ib_udata *udata, u32 number)
{
	if (udata->outlen < sizeof(number))
		return -EINVAL;
	return ib_copy_to_udata(udata, &number, sizeof(number));
}

/**
 * mthca_context_check() - refuse a verb of a process whose context a reset has
 *	ended
 * @context: the process's context, or NULL for the kernel
 *
 * Return: 0 or -EIO.
 */
int mthca_context_check(const struct mthca_ucontext *context)
{
	if (!mthca_context_lost(context))
		return 0;
	return mthca_refuse(to_mthca(context->ib.device), -EIO,
			    "the card has been reset since the process opened it");
}

/* libmthca takes only the part of the reply that the stock driver has too. */
static int mthca_reply_to_open(struct mthca_dev *dev, struct ib_udata *udata)
{
	struct mthca_open_reply reply = {
		.qp_tab_size = mthca_table(dev, MTHCA_TABLE_QP)->count,
		.uarc_size = dev->memfree ? MTHCA_UAR_CONTEXT_SIZE : 0,
		.rates = dev->limits.rates,
	};
	size_t size = sizeof(struct mthca_alloc_ucontext_resp);

	if (udata->outlen < size)
		return mthca_refuse(dev, -EINVAL, "no room for the context's reply");
	if (udata->inlen >= sizeof(struct mthca_open_request) && udata->outlen >= sizeof(reply))
		size = sizeof(reply);
	return ib_copy_to_udata(udata, &reply, size);
}

static int mthca_context_publish(struct mthca_dev *dev, struct mthca_ucontext *context)
{
	int uar;

	guard(mthca_no_replay)(dev);
	if (mthca_failed(dev))
		return mthca_refuse(dev, -EAGAIN, "the card has failed");
	uar = mthca_pool_get(&dev->uar->others, true);
	if (uar < 0)
		return mthca_refuse(dev, uar, "every doorbell page has a process");
	context->uar = uar;
	context->epoch = dev->epoch;
	mutex_init(&context->lock);
	xa_init(&context->queue_keys);

	guard(mutex)(&dev->ucontexts->lock);
	list_add(&context->node, &dev->ucontexts->list);
	return 0;
}

/**
 * mthca_alloc_ucontext() - give a process a doorbell page
 * @ibcontext: the process's context
 * @udata: as user_abi.h describes it
 *
 * Return: 0 or a negative error.
 */
int mthca_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct mthca_ucontext *context = to_mthca_context(ibcontext);
	struct mthca_dev *dev = to_mthca(ibcontext->device);
	struct mthca_open_request request = {};
	int err;

	if (udata->inlen >= sizeof(request) && ib_copy_from_udata(&request, udata, sizeof(request)))
		return -EFAULT;
	err = mthca_reply_to_open(dev, udata) ?:
	      mthca_lost_flag_pin(dev, &context->lost_flag, request.lost_flag);
	if (err)
		return err;

	err = mthca_context_publish(dev, context);
	if (err)
		mthca_lost_flag_unpin(&context->lost_flag);
	return err;
}

static int mthca_db_recs_install(struct mthca_dev *dev, struct mthca_ucontext *context, u32 page)
{
	guard(mthca_no_replay)(dev);
	return mthca_context_check(context) ?:
	       mthca_icm_map_page(dev, mthca_db_rec_page_address(dev, context->uar, page),
				  context->db_rec_pages[page].dma);
}

static void mthca_db_recs_uninstall(struct mthca_dev *dev, struct mthca_ucontext *context, u32 page)
{
	guard(mthca_no_replay)(dev);
	if (!mthca_context_lost(context))
		mthca_cmd_unmap_icm(dev, mthca_db_rec_page_address(dev, context->uar, page),
				    MTHCA_PAGE_SIZE);
}

static void mthca_unpin_db_recs(struct mthca_dev *dev, struct mthca_user_page *recs)
{
	dma_unmap_page(&dev->pdev->dev, recs->dma, MTHCA_PAGE_SIZE, DMA_TO_DEVICE);
	unpin_user_page(recs->page);
	recs->page = NULL;
}

/**
 * mthca_dealloc_ucontext() - take back the doorbell page and the records of a
 *	process that has no objects left
 * @ibcontext: the process's context
 */
void mthca_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct mthca_ucontext *context = to_mthca_context(ibcontext);
	struct mthca_dev *dev = to_mthca(ibcontext->device);

	mutex_lock(&dev->ucontexts->lock);
	list_del(&context->node);
	mutex_unlock(&dev->ucontexts->lock);
	if (context->mapper)
		mmdrop(context->mapper);
	/* When the device is removed, the process may still be polling. */
	mthca_lost_flag_raise(&context->lost_flag);
	mthca_lost_flag_unpin(&context->lost_flag);

	for (u32 i = 0; i < MTHCA_DB_REC_PAGES; i++) {
		if (!context->db_rec_pages[i].page)
			continue;
		mthca_db_recs_uninstall(dev, context, i);
		mthca_unpin_db_recs(dev, &context->db_rec_pages[i]);
	}
	mthca_pool_put(&dev->uar->others, context->uar);
}

/* Has the context's last mmap() returned? It holds its mm's lock from start to end. */
static bool mthca_mmap_ended(struct mthca_ucontext *context)
{
	if (!mmap_read_trylock(context->mapper))
		return false;
	mmap_read_unlock(context->mapper);
	return true;
}

/* Notes where mthca_revoke_user_doorbells() will find the page, and whom it must wait for. */
static int mthca_note_mmap(struct mthca_ucontext *context, struct vm_area_struct *vma)
{
	struct mthca_dev *dev = to_mthca(context->ib.device);

	guard(mutex)(&dev->ucontexts->lock);
	if (!mthca_epoch_live(dev, context->epoch))
		return -EIO;
	if (context->mapper && context->mapper != vma->vm_mm && !mthca_mmap_ended(context))
		return mthca_refuse(dev, -EAGAIN, "another process is mapping this context");

	mmgrab(vma->vm_mm);
	if (context->mapper)
		mmdrop(context->mapper);
	context->mapper = vma->vm_mm;
	context->mapping = vma->vm_file->f_mapping;
	/* All contexts map the same file. At one offset, revoking each would visit all. */
	vma->vm_pgoff = context->uar;
	return 0;
}

/**
 * mthca_mmap() - map a process's doorbell page
 * @ibcontext: the process's context
 * @vma: where; one page, at any offset
 *
 * Return: 0 or a negative error.
 */
int mthca_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct mthca_ucontext *context = to_mthca_context(ibcontext);
	struct mthca_dev *dev = to_mthca(ibcontext->device);
	int err;

	if (vma->vm_end - vma->vm_start != PAGE_SIZE)
		return mthca_refuse(dev, -EINVAL, "a context maps exactly one page");
	err = mthca_note_mmap(context, vma);
	if (err)
		return err;

	err = rdma_user_mmap_io(ibcontext, vma, PHYS_PFN(mthca_uar_address(dev, context->uar)),
				PAGE_SIZE, pgprot_noncached(vma->vm_page_prot), NULL);
	/* That call allocates memory, so it may have taken longer than a reset waits. */
	if (!err && !mthca_epoch_live(dev, context->epoch))
		zap_special_vma_range(vma, vma->vm_start, PAGE_SIZE);
	return err;
}

/**
 * mthca_revoke_user_doorbells() - unmap the doorbell pages of all processes
 * @dev: the device
 *
 * This must precede a reset, and the destruction of their queues when the
 * device is removed. From then on ib_core gives a process that rings a doorbell
 * a dummy page.
 *
 * A page can be found only once its mmap() has ended. The wait for that is
 * bounded, since the process may be waiting for storage on this very card.
 */
void mthca_revoke_user_doorbells(struct mthca_dev *dev)
{
	unsigned long deadline = jiffies + MTHCA_MMAP_WAIT;
	struct mthca_ucontext *context;

	guard(mutex)(&dev->ucontexts->lock);
	list_for_each_entry(context, &dev->ucontexts->list, node) {
		if (!context->mapping || mthca_context_lost(context))
			continue;
		while (!mthca_mmap_ended(context) && time_before(jiffies, deadline))
			usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
		unmap_mapping_range(context->mapping, (loff_t)context->uar << PAGE_SHIFT, PAGE_SIZE,
				    true);
	}
}

/**
 * mthca_raise_lost_flags() - tell the processes that have asked for it that their
 *	contexts have ended
 * @dev: a halted device
 */
void mthca_raise_lost_flags(struct mthca_dev *dev)
{
	struct mthca_ucontext *context;

	guard(mutex)(&dev->ucontexts->lock);
	list_for_each_entry(context, &dev->ucontexts->list, node)
		mthca_lost_flag_raise(&context->lost_flag);
}

/* The page does not count as locked memory, since it does not under the stock driver. */
static int mthca_map_db_recs(struct mthca_ucontext *context, u32 number, unsigned long address)
{
	struct mthca_user_page *recs = &context->db_rec_pages[number];
	struct mthca_dev *dev = to_mthca(context->ib.device);
	struct page *page;
	int err;

	err = pin_user_pages_fast(address & PAGE_MASK, 1, FOLL_WRITE | FOLL_LONGTERM, &page);
	if (err != 1)
		return err < 0 ? err : -EFAULT;

	recs->dma = dma_map_page(&dev->pdev->dev, page, offset_in_page(address), MTHCA_PAGE_SIZE,
				 DMA_TO_DEVICE);
	if (dma_mapping_error(&dev->pdev->dev, recs->dma)) {
		unpin_user_page(page);
		return -ENOMEM;
	}
	recs->page = page;
	recs->address = address;

	err = mthca_db_recs_install(dev, context, number);
	if (err)
		mthca_unpin_db_recs(dev, recs);
	return err;
}

/**
 * mthca_user_db_rec() - accept the doorbell record that a process has chosen
 *	for a queue
 * @context: the process's context
 * @db_rec: gets its index
 * @index: among the records of the process
 * @page_address: of the page that has it
 *
 * That page stays pinned until the context goes. In Tavor mode this does
 * nothing.
 *
 * Return: 0 or a negative error.
 */
int mthca_user_db_rec(struct mthca_ucontext *context, struct mthca_db_rec *db_rec, u32 index,
		      u64 page_address)
{
	struct mthca_dev *dev = to_mthca(context->ib.device);
	u32 page = index / MTHCA_DB_RECS_PER_PAGE;

	if (!dev->memfree)
		return 0;
	if (index >= MTHCA_DB_RECS || !IS_ALIGNED(page_address, MTHCA_PAGE_SIZE) ||
	    page_address > ULONG_MAX)
		return mthca_refuse(dev, -EINVAL, "there is no doorbell record %u in a page at %#llx",
				    index, page_address);
	db_rec->index = index;

	guard(mutex)(&context->lock);
	if (!context->db_rec_pages[page].page)
		return mthca_map_db_recs(context, page, page_address);
	if (context->db_rec_pages[page].address != page_address)
		return mthca_refuse(dev, -EINVAL, "the page of doorbell record %u has moved",
				    index);
	return 0;
}

/**
 * mthca_ucontexts_init() - make the empty list of contexts
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_ucontexts_init(struct mthca_dev *dev)
{
	dev->ucontexts = kzalloc(sizeof(*dev->ucontexts), GFP_KERNEL);
	if (!dev->ucontexts)
		return -ENOMEM;
	mutex_init(&dev->ucontexts->lock);
	INIT_LIST_HEAD(&dev->ucontexts->list);
	return 0;
}

/**
 * mthca_ucontexts_cleanup() - free that list, once it is empty
 * @dev: the device
 */
void mthca_ucontexts_cleanup(struct mthca_dev *dev)
{
	kfree(dev->ucontexts);
}
