// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating, resizing and destroying completion queues. */

#include <rdma/mthca-abi.h>

#include "cq.h"
#include "mr.h"

/* A ring holds one entry fewer than it has slots. */
static int mthca_cq_slots(struct mthca_dev *dev, unsigned int capacity)
{
	if (!capacity || capacity > dev->limits.max_cqes)
		return mthca_refuse(dev, -EINVAL, "a CQ holds 1 to %u entries, not %u",
				    dev->limits.max_cqes, capacity);
	return roundup_pow_of_two(capacity + 1);
}

static struct mthca_ring_key *mthca_cq_hold_ring(struct mthca_ucontext *context,
						 u32 lkey, u32 pd, u32 slots)
{
	return mthca_ring_key_hold(context, &(struct mthca_user_ring){
		.lkey = lkey,
		.pd = pd,
		.size = slots * MTHCA_ENTRY_SIZE,
		.access = IB_ACCESS_LOCAL_WRITE,
	});
}

static int mthca_cq_adopt(struct mthca_dev *dev, struct mthca_cq *cq,
			  struct ib_udata *udata)
{
	struct mthca_ucontext *context = mthca_udata_context(udata);
	struct mthca_create_cq request;
	struct mthca_ring_key *ring;
	int err;

	err = mthca_user_request(dev, udata, &request, sizeof(request)) ?:
	      mthca_user_record(context, &cq->consumer_record,
				request.set_db_index, request.set_db_page) ?:
	      mthca_user_record(context, &cq->arm_record,
				request.arm_db_index, request.arm_db_page) ?:
	      mthca_user_reply(udata, cq->number);
	if (err)
		return err;

	ring = mthca_cq_hold_ring(context, request.lkey, request.pdn,
				  cq->entries.mask + 1);
	if (IS_ERR(ring))
		return PTR_ERR(ring);
	cq->user_ring = ring;
	return 0;
}

static int mthca_cq_equip(struct mthca_dev *dev, struct mthca_cq *cq)
{
	int err;

	err = mthca_record_alloc(dev, &cq->consumer_record,
				 MTHCA_RECORD_CQ_CONSUMER, cq->number) ?:
	      mthca_record_alloc(dev, &cq->arm_record, MTHCA_RECORD_CQ_ARM,
				 cq->number) ?:
	      mthca_ring_create_entries(dev, &cq->entries.ring,
					cq->entries.mask + 1);
	if (!err)
		mthca_cq_prepare(cq);
	return err;
}

/* Undoes as much of mthca_cq_adopt() or mthca_cq_equip() as was done. */
static void mthca_cq_strip(struct mthca_dev *dev, struct mthca_cq *cq)
{
	mthca_ring_key_unhold(cq->user_ring);
	mthca_ring_destroy(dev, &cq->entries.ring);
	mthca_record_free(dev, &cq->arm_record);
	mthca_record_free(dev, &cq->consumer_record);
}

static int mthca_cq_activate(struct mthca_dev *dev, struct mthca_cq *cq)
{
	const struct mthca_ring_key *user = cq->user_ring;
	u32 size = FIELD_PREP(MTHCA_CQC_LOG_SIZE, ilog2(cq->entries.mask + 1));
	struct mthca_hw_cq_context context = {
		.flags = cpu_to_be32(MTHCA_CQC_TRANSLATE),
		.size_uar = cpu_to_be32(size | (user ? user->context->uar :
						       dev->uar.index)),
		.error_eq = cpu_to_be32(dev->events.async->number),
		.completion_eq = cpu_to_be32(cq->eq->number),
		.pd = cpu_to_be32(user ? user->pd : dev->pd),
		.lkey = cpu_to_be32(user ? user->key :
					   cq->entries.ring.mkey.key),
		.number = cpu_to_be32(cq->number),
		.consumer_record = cpu_to_be32(cq->consumer_record.index),
		.arm_record = cpu_to_be32(cq->arm_record.index),
	};

	return mthca_run(dev, SW2HW_CQ, .modifier = cq->number,
			 MTHCA_IN(&context));
}

/* For a CQ whose @eq is set. mthca_cq_undo() is the reverse. */
int mthca_cq_make(struct mthca_dev *dev, struct mthca_cq *cq, u32 slots,
		  struct ib_udata *udata)
{
	int number = mthca_number_get(dev, &dev->cqs, MTHCA_AREA_CQ, udata);
	int err;

	if (number < 0)
		return number;
	cq->number = number;
	cq->entries.mask = slots - 1;
	cq->ib.cqe = slots - 1;
	spin_lock_init(&cq->lock);
	mutex_init(&cq->resizing);
	INIT_LIST_HEAD(&cq->queues);

	err = udata ? mthca_cq_adopt(dev, cq, udata) : mthca_cq_equip(dev, cq);
	err = err ?: mthca_cq_activate(dev, cq);
	if (err) {
		mthca_cq_strip(dev, cq);
		mthca_number_put(dev, &dev->cqs, MTHCA_AREA_CQ, number);
		return err;
	}
	mthca_table_set(&dev->cqs, number, cq);
	return 0;
}

void mthca_cq_undo(struct mthca_dev *dev, struct mthca_cq *cq)
{
	/* First, since a handler may arm the CQ, which only a live one takes. */
	mthca_table_set(&dev->cqs, cq->number, NULL);
	mthca_events_sync(dev);

	mthca_release(dev, HW2SW_CQ, .modifier = cq->number,
		      .out_size = sizeof(struct mthca_hw_cq_context));
	mthca_cq_strip(dev, cq);
	mthca_number_put(dev, &dev->cqs, MTHCA_AREA_CQ, cq->number);
}

int mthca_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		    struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibcq->device);
	struct mthca_cq *cq = to_mthca_cq(ibcq);
	int slots, err;

	if (attr->flags)
		return mthca_refuse(dev, -EOPNOTSUPP, "a CQ takes no flags");
	slots = mthca_cq_slots(dev, attr->cqe);
	if (slots < 0)
		return slots;

	cq->eq = mthca_eq_get(dev, attr->comp_vector);
	err = mthca_cq_make(dev, cq, slots, udata);
	if (err)
		mthca_eq_put(cq->eq);
	return err;
}

int mthca_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct mthca_cq *cq = to_mthca_cq(ibcq);

	mthca_cq_undo(to_mthca(ibcq->device), cq);
	mthca_eq_put(cq->eq);
	return 0;
}

/* Has the chip go on in the ring at address @start under @lkey. */
int mthca_cq_switch_rings(struct mthca_dev *dev, struct mthca_cq *cq, u32 slots,
			  u32 lkey, u32 start)
{
	struct mthca_hw_cq_context context = {
		.start[1] = cpu_to_be32(start),
		.size_uar = be32_encode_bits(ilog2(slots), MTHCA_CQC_LOG_SIZE),
		.lkey = cpu_to_be32(lkey),
	};

	return mthca_run(dev, RESIZE_CQ, .modifier = cq->number,
			 .variant = MTHCA_RESIZE_CQ_IN_PLACE, MTHCA_IN(&context));
}

/* The library moves the entries itself. */
static int mthca_resize_user_cq(struct mthca_dev *dev, struct mthca_cq *cq,
				u32 slots, struct ib_udata *udata)
{
	struct mthca_resize_cq request;
	struct mthca_ring_key *ring;
	int err = mthca_user_request(dev, udata, &request, sizeof(request));

	if (err)
		return err;
	ring = mthca_cq_hold_ring(cq->user_ring->context, request.lkey,
				  cq->user_ring->pd, slots);
	if (IS_ERR(ring))
		return PTR_ERR(ring);

	err = mthca_cq_switch_rings(dev, cq, slots, request.lkey, 0);
	if (!err)
		swap(cq->user_ring, ring);
	mthca_ring_key_unhold(ring);
	return err;
}

static int mthca_resize_kernel_cq(struct mthca_dev *dev, struct mthca_cq *cq,
				  u32 slots)
{
	struct mthca_cq_ring spare = { .mask = slots - 1 };
	int err = mthca_ring_create_entries(dev, &spare.ring, slots);

	if (err)
		return err;

	spin_lock_irq(&cq->lock);
	cq->successor = &spare;
	spin_unlock_irq(&cq->lock);

	err = mthca_cq_switch_rings(dev, cq, slots, spare.ring.mkey.key, 0);

	/* Unless a poll has moved in already; either way the spare is unused. */
	spin_lock_irq(&cq->lock);
	if (!err && cq->successor)
		mthca_cq_move_in(cq);
	cq->successor = NULL;
	spin_unlock_irq(&cq->lock);

	mthca_ring_destroy(dev, &spare.ring);
	return err;
}

int mthca_resize_cq(struct ib_cq *ibcq, int capacity, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibcq->device);
	struct mthca_cq *cq = to_mthca_cq(ibcq);
	int slots = mthca_cq_slots(dev, capacity);
	int err;

	if (slots < 0)
		return slots;

	guard(mutex)(&cq->resizing);
	if (slots == ibcq->cqe + 1)
		return 0;
	err = udata ? mthca_resize_user_cq(dev, cq, slots, udata) :
		      mthca_resize_kernel_cq(dev, cq, slots);
	if (!err)
		ibcq->cqe = slots - 1;
	return err;
}
