// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Trying on this card what the stock driver never asks of one: further
 * completion vectors, large pages, and translation runs at any place.
 *
 * Each trial has the chip write one completion, the flush of a receive, which
 * needs no link. It shows whether a vector interrupts, and where a key leads.
 * If the chip does otherwise than we think, nothing is harmed and the feature
 * stays unused.
 */

#include <linux/iopoll.h>

#include "proof.h"
#include "qp.h"
#include "user.h"

#define MTHCA_TRIAL_SLOTS	2
#define MTHCA_TRIAL_POLL_US	USEC_PER_MSEC
#define MTHCA_TRIAL_TIMEOUT_US	(250 * USEC_PER_MSEC)

/* The ring that a trial puts under the key in question */
#define MTHCA_PROBE_SLOTS	4
#define MTHCA_PROBE_BYTES	(MTHCA_PROBE_SLOTS * MTHCA_ENTRY_SIZE)
/* Enough for a chip that takes two large pages for its smallest ones */
#define MTHCA_PROBE_ENTRIES	(2 * MTHCA_LARGE_PAGE / MTHCA_PAGE_SIZE)

/* ib_core does not know the device yet, so the trial holds its objects itself. */
struct mthca_trial {
	struct mthca_pd pd;
	struct mthca_cq cq;
	struct mthca_qp qp;
};

static void mthca_trial_end(struct mthca_dev *dev, struct mthca_trial *trial)
{
	mthca_cq_undo(dev, &trial->cq);
	kfree(trial);
}

static struct mthca_trial *mthca_trial_begin(struct mthca_dev *dev, struct mthca_eq *eq)
{
	struct mthca_trial *trial = kzalloc(sizeof(*trial), GFP_KERNEL);

	if (!trial)
		return NULL;
	trial->pd.number = dev->pd;
	trial->cq.ib.device = &dev->ib;
	trial->cq.eq = eq;
	trial->qp.ib.device = &dev->ib;
	trial->qp.ib.pd = &trial->pd.ib;
	trial->qp.ib.qp_type = IB_QPT_UC;

	if (!mthca_cq_make(dev, &trial->cq, MTHCA_TRIAL_SLOTS, NULL))
		return trial;
	kfree(trial);
	return NULL;
}

static int mthca_trial_flush(struct mthca_dev *dev, struct ib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	const struct ib_recv_wr wr = {}, *bad_wr;
	int err;

	err = mthca_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX |
			      IB_QP_ACCESS_FLAGS, NULL);
	if (err)
		return err;
	err = dev->memfree ? mthca_memfree_post_recv(qp, &wr, &bad_wr) :
			     mthca_tavor_post_recv(qp, &wr, &bad_wr);
	if (err)
		return err;
	attr.qp_state = IB_QPS_ERR;
	return mthca_modify_qp(qp, &attr, IB_QP_STATE, NULL);
}

/* Has the chip write a completion to the trial's CQ. Does it arrive at @cqe? */
static bool mthca_trial_completes(struct mthca_dev *dev, struct mthca_trial *trial,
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
	if (!mthca_trial_flush(dev, &trial->qp.ib))
		read_poll_timeout(mthca_cqe_valid, arrived, arrived, MTHCA_TRIAL_POLL_US,
				  MTHCA_TRIAL_TIMEOUT_US, false, cqe);
	mthca_destroy_qp(&trial->qp.ib, NULL);
	return arrived;
}

enum mthca_vector_outcome {
	MTHCA_VECTOR_WORKS,
	MTHCA_VECTOR_LOST,		/* the event came, without an interrupt */
	MTHCA_VECTOR_UNTESTED,
};

static enum mthca_vector_outcome mthca_try_vector(struct mthca_dev *dev, struct mthca_eq *eq)
{
	enum mthca_vector_outcome outcome = MTHCA_VECTOR_UNTESTED;
	struct mthca_trial *trial = mthca_trial_begin(dev, eq);

	if (!trial)
		return outcome;
	if (dev->memfree)
		mthca_memfree_arm_cq(&trial->cq.ib, IB_CQ_NEXT_COMP);
	else
		mthca_tavor_arm_cq(&trial->cq.ib, IB_CQ_NEXT_COMP);

	if (mthca_trial_completes(dev, trial, trial->cq.oldest)) {
		if (mthca_irq_arrives(eq))
			outcome = MTHCA_VECTOR_WORKS;
		else if (mthca_eq_peek(eq) || READ_ONCE(eq->consumer))
			outcome = MTHCA_VECTOR_LOST;
	}
	mthca_trial_end(dev, trial);
	return outcome;
}

static void mthca_prove_further_vectors(struct mthca_dev *dev)
{
	struct mthca_events *events = &dev->events;

	while (events->count < events->capacity) {
		unsigned int index = events->count;

		if (!mthca_irq_add_vector(dev)) {
			if (mthca_try_vector(dev, &events->eqs[index]) == MTHCA_VECTOR_WORKS)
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
	if (!dev->events.msix)
		return 0;
	for (unsigned int i = 0; i < MTHCA_EQ_COMMAND; i++) {
		if (mthca_try_vector(dev, &dev->events.eqs[i]) != MTHCA_VECTOR_LOST)
			continue;
		mthca_warn(dev, "MSI-X vector %u delivers nothing; falling back to the INTx line\n",
			   i);
		return mthca_irq_fall_back(dev);
	}
	mthca_prove_further_vectors(dev);
	return 0;
}

/**
 * struct mthca_probe - a region whose last page the chip must find
 * @buf: at least two pages, of which the first is the right one
 * @page_shift: log2 of their size
 * @pages: how many the region has
 * @skipped: segments of an aligned run that lie before the region's run
 *
 * Every other entry that the chip could take for the right one names the second
 * page of @buf. The very first names all of @buf, should it assume larger pages.
 */
struct mthca_probe {
	struct mthca_buf *buf;
	u8 page_shift;
	u32 pages;
	u32 skipped;
};

static int mthca_probe_fill_run(struct mthca_dev *dev, const struct mthca_probe *probe,
				struct mthca_mtt *run)
{
	u32 right = (probe->skipped << dev->layout.segment_shift) + probe->pages - 1;
	struct mthca_mtt_writer writer;
	int err;

	err = mthca_mtt_begin(dev, run, MTHCA_PROBE_ENTRIES, false, &writer);
	if (err)
		return err;
	for (u32 i = 0; i < MTHCA_PROBE_ENTRIES; i++) {
		size_t offset = !i || i == right ? 0 : BIT(probe->page_shift);

		mthca_mtt_add(&writer, mthca_buf_dma(probe->buf, offset));
	}
	return mthca_mtt_end(run, &writer);
}

/* Does a ring at the very end of the region under @key end up in the right place? */
static bool mthca_probe_key(struct mthca_dev *dev, const struct mthca_probe *probe, u32 key)
{
	struct mthca_trial *trial = mthca_trial_begin(dev, dev->events.eqs);
	u32 page_size = BIT(probe->page_shift);
	bool right;

	if (!trial)
		return false;
	for (u32 offset = 0; offset < 2 * page_size; offset += PAGE_SIZE)
		memset(mthca_buf_at(probe->buf, offset), MTHCA_ENTRY_CHIP_OWNED, PAGE_SIZE);

	right = !mthca_cq_switch_rings(dev, &trial->cq, MTHCA_PROBE_SLOTS, key,
				       probe->pages * page_size - MTHCA_PROBE_BYTES) &&
		mthca_trial_completes(dev, trial,
				      mthca_buf_at(probe->buf, page_size - MTHCA_PROBE_BYTES));
	mthca_trial_end(dev, trial);
	return right;
}

static bool mthca_probe_translates(struct mthca_dev *dev, const struct mthca_probe *probe)
{
	struct mthca_region region = {
		.length = (u64)probe->pages << probe->page_shift,
		.pd = dev->pd,
		.access = IB_ACCESS_LOCAL_WRITE,
		.page_shift = probe->page_shift,
	};
	struct mthca_mkey mkey;
	struct mthca_mtt run;
	bool right = false;
	int index;

	if (mthca_probe_fill_run(dev, probe, &run))
		return false;
	mkey.mtt.first_segment = run.first_segment + probe->skipped;
	mkey.mtt.segments = run.segments - probe->skipped;

	index = mthca_pool_get(&dev->mpts);
	if (index >= 0 && !mthca_mkey_activate(dev, &mkey, &region, index)) {
		right = mthca_probe_key(dev, probe, mkey.key);
		mthca_key_withdraw(dev, mkey.key);
		mthca_key_free(dev, mkey.key);
	} else if (index >= 0) {
		mthca_pool_put(&dev->mpts, index);
	}
	mthca_mtt_free(dev, &run);
	return right;
}

static bool mthca_prove_translation(struct mthca_dev *dev, u8 page_shift, u32 pages,
				    u32 skipped)
{
	struct mthca_buf buf;
	struct mthca_probe probe = { &buf, page_shift, pages, skipped };
	size_t size = 2 * BIT(page_shift);
	bool right;

	if (mthca_buf_alloc(&dev->pdev->dev, &buf, size, size, GFP_KERNEL))
		return false;
	right = buf.block_count == 1 && mthca_probe_translates(dev, &probe);
	mthca_buf_free(&dev->pdev->dev, &buf);
	return right;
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

	/* From this run's start to its last entry, every bit of the address carries. */
	dev->proved.unaligned_runs =
		mthca_prove_translation(dev, PAGE_SHIFT, MTHCA_PROBE_ENTRIES / 2, 1);
	if (!dev->proved.unaligned_runs)
		mthca_info(dev, "Packed translations could not be shown to work; regions use aligned ones\n");
}

int mthca_prove_card(struct mthca_dev *dev)
{
	int err = mthca_prove_vectors(dev);

	if (err)
		return err;
	if (READ_ONCE(mthca_params.large_pages))
		mthca_prove_translations(dev);
	return mthca_failed(dev) ? -EIO : 0;
}
