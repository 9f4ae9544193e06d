// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Trying on this card what the stock driver never asks of one: further completion
 * vectors, large pages, and runs of translations that start anywhere.
 *
 * Each trial has the chip write one completion: the flush of a receive, which needs
 * no link. That shows whether a vector interrupts, and where a key leads. If the
 * chip does not behave as we think, nothing is harmed and the feature stays unused.
 */

#include <linux/iopoll.h>

#include "base/params.h"
#include "cmd.h"
#include "datapath/arm.h"
#include "datapath/cq_ring.h"
#include "datapath/recv.h"
#include "device/proof.h"
#include "event/irq.h"
#include "mem/mpt.h"
#include "verbs/pd.h"
#include "verbs/qp_modify.h"

#define MTHCA_TRIAL_CQES	2
#define MTHCA_TRIAL_POLL_US	USEC_PER_MSEC
#define MTHCA_TRIAL_TIMEOUT_US	(250 * USEC_PER_MSEC)

/* The ring that a trial puts into the region in question */
#define MTHCA_TARGET_CQES	4
#define MTHCA_TARGET_BYTES	(MTHCA_TARGET_CQES * MTHCA_ENTRY_SIZE)
/* Enough for a chip that takes two large pages for its smallest ones */
#define MTHCA_TARGET_MTTS	(2 * MTHCA_LARGE_PAGE / MTHCA_PAGE_SIZE)

/* ib_core does not know the device yet, so a trial has the memory of its objects itself. */
struct mthca_trial {
	struct mthca_pd pd;
	struct mthca_cq cq;
	struct mthca_qp qp;
};

static struct mthca_trial *mthca_trial_begin(struct mthca_dev *dev, struct mthca_eq *eq)
{
	struct mthca_trial *trial = kzalloc(sizeof(*trial), GFP_KERNEL);

	if (!trial)
		return NULL;
	trial->pd.pdn = dev->res->driver_pdn;
	trial->cq.ib.device = &dev->ib;
	trial->qp.ib.device = &dev->ib;
	trial->qp.ib.pd = &trial->pd.ib;
	trial->qp.ib.qp_type = IB_QPT_UC;
	if (!mthca_cq_create_on_eq(dev, &trial->cq, eq, MTHCA_TRIAL_CQES, NULL))
		return trial;
	kfree(trial);
	return NULL;
}

static void mthca_trial_end(struct mthca_dev *dev, struct mthca_trial *trial)
{
	mthca_cq_destroy_on_eq(dev, &trial->cq);
	kfree(trial);
}

static int mthca_flush_one_recv(struct mthca_dev *dev, struct ib_qp *qp)
{
	int mask = IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS;
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	const struct ib_recv_wr wr = {}, *bad_wr;
	int err;

	err = mthca_modify_qp(qp, &attr, mask, NULL);
	if (err)
		return err;
	if (dev->memfree)
		err = mthca_memfree_post_recv(qp, &wr, &bad_wr);
	else
		err = mthca_tavor_post_recv(qp, &wr, &bad_wr);
	if (err)
		return err;
	attr.qp_state = IB_QPS_ERR;
	return mthca_modify_qp(qp, &attr, IB_QP_STATE, NULL);
}

/* Has the chip write a completion to the trial's CQ. Does it arrive at @cqe? */
static bool mthca_trial_completes_at(struct mthca_dev *dev, struct mthca_trial *trial,
				     const struct mthca_hw_cqe *cqe)
{
	struct ib_qp_init_attr init = {
		.send_cq = &trial->cq.ib,
		.recv_cq = &trial->cq.ib,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_UC,
	};
	bool arrived = false;

	if (mthca_create_qp(&trial->qp.ib, &init, NULL))
		return false;
	if (!mthca_flush_one_recv(dev, &trial->qp.ib))
		read_poll_timeout(mthca_cqe_valid, arrived, arrived, MTHCA_TRIAL_POLL_US,
				  MTHCA_TRIAL_TIMEOUT_US, false, cqe);
	mthca_destroy_qp(&trial->qp.ib, NULL);
	return arrived;
}

enum mthca_vector_outcome {
	MTHCA_VECTOR_WORKS,
	MTHCA_VECTOR_LOST,		/* the event came, but no interrupt */
	MTHCA_VECTOR_UNTESTED,
};

static enum mthca_vector_outcome mthca_try_vector(struct mthca_dev *dev, unsigned int index)
{
	enum mthca_vector_outcome outcome = MTHCA_VECTOR_UNTESTED;
	struct mthca_eq *eq = &dev->eq_table->eqs[index];
	struct mthca_trial *trial = mthca_trial_begin(dev, eq);

	if (!trial)
		return outcome;
	if (dev->memfree)
		mthca_memfree_arm_cq(&trial->cq.ib, IB_CQ_NEXT_COMP);
	else
		mthca_tavor_arm_cq(&trial->cq.ib, IB_CQ_NEXT_COMP);

	if (mthca_trial_completes_at(dev, trial, trial->cq.next_cqe)) {
		if (mthca_irq_arrives(eq))
			outcome = MTHCA_VECTOR_WORKS;
		else if (mthca_eq_peek(eq) || READ_ONCE(eq->cons_index))
			outcome = MTHCA_VECTOR_LOST;
	}
	mthca_trial_end(dev, trial);
	return outcome;
}

static void mthca_prove_further_vectors(struct mthca_dev *dev)
{
	struct mthca_eq_table *table = dev->eq_table;

	while (table->count < table->capacity) {
		unsigned int index = table->count;

		if (!mthca_irq_add_vector(dev)) {
			if (mthca_try_vector(dev, index) == MTHCA_VECTOR_WORKS)
				continue;
			mthca_irq_drop_vector(dev);
		}
		mthca_warn(dev, "MSI-X vector %u delivers nothing; falling back to those below it\n",
			   index);
		break;
	}
	mthca_irq_spread(dev);
}

/* A command has shown that the third vector works. A host may still lose the others. */
static int mthca_prove_vectors(struct mthca_dev *dev)
{
	if (!dev->eq_table->msix)
		return 0;

	for (unsigned int index = 0; index < MTHCA_EQ_COMMAND; index++) {
		if (mthca_try_vector(dev, index) != MTHCA_VECTOR_LOST)
			continue;
		mthca_warn(dev, "MSI-X vector %u delivers nothing; falling back to the INTx line\n",
			   index);
		return mthca_irq_fall_back(dev);
	}
	mthca_prove_further_vectors(dev);
	return 0;
}

/**
 * struct mthca_target - a region whose last page the chip must find
 * @buf: two pages, of which the first is the right one
 * @page_shift: log2 of their size
 * @pages: how many pages the region has
 * @skipped: the region's run starts this many segments into an aligned run
 *
 * Each other entry that the chip could take for the right one names the second
 * page of @buf. Only the very first names the first, in case the chip assumes
 * larger pages than we mean. So a chip that goes wrong still writes within @buf.
 */
struct mthca_target {
	struct mthca_buf buf;
	u8 page_shift;
	u32 pages;
	u32 skipped;
};

static int mthca_target_fill_run(struct mthca_dev *dev, const struct mthca_target *target,
				 const struct mthca_mtt *run)
{
	u32 right = (target->skipped << dev->profile.segment_shift) + target->pages - 1;
	struct mthca_mtt_writer writer;
	int err;

	err = mthca_mtt_begin(dev, run, MTHCA_TARGET_MTTS, &writer);
	if (err)
		return err;
	for (u32 i = 0; i < MTHCA_TARGET_MTTS; i++) {
		size_t offset = !i || i == right ? 0 : BIT(target->page_shift);

		mthca_mtt_add(&writer, mthca_buf_dma(&target->buf, offset));
	}
	return mthca_mtt_end(&writer);
}

/* Moves a CQ to the very end of the region. Does its completion arrive in the right page? */
static bool mthca_target_is_hit(struct mthca_dev *dev, const struct mthca_target *target, u32 key)
{
	struct mthca_trial *trial = mthca_trial_begin(dev, dev->eq_table->eqs);
	u32 page_size = BIT(target->page_shift);
	void *cqe = mthca_buf_at(&target->buf, page_size - MTHCA_TARGET_BYTES);
	bool hit;

	if (!trial)
		return false;
	for (u32 offset = 0; offset < 2 * page_size; offset += PAGE_SIZE)
		memset(mthca_buf_at(&target->buf, offset), MTHCA_ENTRY_CHIP_OWNED, PAGE_SIZE);

	hit = !mthca_cmd_resize_cq(dev, trial->cq.cqn, MTHCA_TARGET_CQES, key,
				   target->pages * page_size - MTHCA_TARGET_BYTES) &&
	      mthca_trial_completes_at(dev, trial, cqe);
	mthca_trial_end(dev, trial);
	return hit;
}

static bool mthca_target_translates(struct mthca_dev *dev, const struct mthca_target *target)
{
	struct mthca_region region = {
		.length = (u64)target->pages << target->page_shift,
		.pdn = dev->res->driver_pdn,
		.access = IB_ACCESS_LOCAL_WRITE,
		.page_shift = target->page_shift,
	};
	struct mthca_mtt run;
	bool hit = false;
	u32 key;

	if (mthca_mtt_alloc(dev, &run, MTHCA_TARGET_MTTS, false))
		return false;
	region.mtt.first_segment = run.first_segment + target->skipped;
	region.mtt.segments = run.segments - target->skipped;
	if (mthca_target_fill_run(dev, target, &run) || mthca_key_alloc(dev, false, &key))
		goto free_run;

	if (!mthca_key_install(dev, key, &region)) {
		hit = mthca_target_is_hit(dev, target, key);
		mthca_key_uninstall(dev, key);
	}
	mthca_key_free(dev, key);
free_run:
	mthca_mtt_free(dev, &run);
	return hit;
}

static bool mthca_prove_translation(struct mthca_dev *dev, u8 page_shift, u32 pages, u32 skipped)
{
	struct mthca_target target = { {}, page_shift, pages, skipped };
	size_t size = 2 * BIT(page_shift);
	bool proved;

	if (mthca_buf_alloc(&dev->pdev->dev, &target.buf, size, size, GFP_KERNEL))
		return false;
	proved = target.buf.block_count == 1 && mthca_target_translates(dev, &target);
	mthca_buf_free(&dev->pdev->dev, &target.buf);
	return proved;
}

static void mthca_prove_translations(struct mthca_dev *dev)
{
	/* With 32-bit longs, ib_core may choose twice the page size that fits. */
	if (IS_ENABLED(CONFIG_64BIT)) {
		dev->proved.large_pages =
			mthca_prove_translation(dev, ilog2(MTHCA_LARGE_PAGE), 2, 0);
		if (!dev->proved.large_pages)
			mthca_info(dev, "Pages of 2 MiB could not be shown to work; regions use small ones\n");
	}

	/* To reach this run's last entry, the chip must add the index and carry; an OR fails. */
	dev->proved.unaligned_runs =
		mthca_prove_translation(dev, PAGE_SHIFT, MTHCA_TARGET_MTTS / 2, 1);
	if (!dev->proved.unaligned_runs)
		mthca_info(dev, "Packed translations could not be shown to work; regions use aligned ones\n");
}

/**
 * mthca_prove_card() - find out which of our improvements this card supports
 * @dev: the device
 *
 * Return: 0 whatever it supports, or a negative error if it has failed or is
 * left without interrupts.
 */
int mthca_prove_card(struct mthca_dev *dev)
{
	int err = mthca_prove_vectors(dev);

	if (err)
		return err;
	if (READ_ONCE(mthca_params.large_pages))
		mthca_prove_translations(dev);
	return mthca_failed(dev) ? -EIO : 0;
}
