// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating, arming and destroying shared receive queues. */

#include <rdma/mthca-abi.h>

#include "hw/qp.h"
#include "mr.h"
#include "srq.h"

/* The field is reserved, but this is the value that silicon has seen. */
#define MTHCA_SRQ_EQ	1

static int mthca_srq_adopt(struct mthca_dev *dev, struct mthca_srq *srq,
			   struct ib_udata *udata)
{
	struct mthca_ucontext *context = mthca_udata_context(udata);
	struct mthca_create_srq request;
	struct mthca_ring_key *ring;
	int err;

	err = mthca_user_request(dev, udata, &request, sizeof(request)) ?:
	      mthca_user_record(context, &srq->record, request.db_index,
				request.db_page) ?:
	      mthca_user_reply(udata, srq->number);
	if (err)
		return err;

	ring = mthca_ring_key_hold(context, &(struct mthca_user_ring){
		.lkey = request.lkey,
		.pd = mthca_pd_number(srq->ib.pd),
		.size = mthca_shape_end(&srq->shape),
	});
	if (IS_ERR(ring))
		return PTR_ERR(ring);
	srq->user_ring = ring;
	srq->ring.mkey.key = request.lkey;
	return 0;
}

static int mthca_srq_equip(struct mthca_dev *dev, struct mthca_srq *srq)
{
	int err;

	/* Posting counts on one entry being allowed. */
	srq->shape.max_sge = max(srq->shape.max_sge, 1U);
	srq->slots = kvmalloc_array(srq->shape.depth, sizeof(*srq->slots),
				    GFP_KERNEL);
	if (!srq->slots)
		return -ENOMEM;

	err = mthca_record_alloc(dev, &srq->record, MTHCA_RECORD_SRQ,
				 srq->number) ?:
	      mthca_ring_create(dev, &srq->ring, mthca_shape_end(&srq->shape),
				mthca_pd_number(srq->ib.pd), 0);
	if (!err)
		mthca_srq_format(srq);
	return err;
}

/* Frees all that an SRQ has, however far its creation got. */
static void mthca_srq_strip(struct mthca_dev *dev, struct mthca_srq *srq)
{
	mthca_ring_key_unhold(srq->user_ring);
	mthca_ring_destroy(dev, &srq->ring);
	mthca_record_free(dev, &srq->record);
	kvfree(srq->slots);
	mthca_number_put(dev, &dev->srqs, MTHCA_AREA_SRQ, srq->number);
}

static int mthca_srq_activate(struct mthca_dev *dev, struct mthca_srq *srq)
{
	u32 uar = srq->user_ring ? srq->user_ring->context->uar : dev->uar.index;
	u32 log_units = srq->shape.shift - MTHCA_UNIT_SHIFT;
	__be32 pd = cpu_to_be32(mthca_pd_number(srq->ib.pd));
	__be32 lkey = cpu_to_be32(srq->ring.mkey.key);
	union mthca_hw_srq_context context;

	memset(&context, 0, sizeof(context));
	if (dev->memfree) {
		context.memfree.size_number = cpu_to_be32(srq->number) |
			be32_encode_bits(ilog2(srq->shape.depth), MTHCA_SRQC_LOG_SLOTS);
		context.memfree.lkey = lkey;
		context.memfree.record = cpu_to_be32(srq->record.index);
		context.memfree.stride_uar = cpu_to_be32(uar) |
			be32_encode_bits(log_units, MTHCA_SRQC_STRIDE);
		context.memfree.eq_pd = pd |
			be32_encode_bits(MTHCA_SRQ_EQ, MTHCA_SRQC_EQ);
	} else {
		context.tavor.wqe_units = cpu_to_be32(BIT(log_units));
		context.tavor.pd = pd;
		context.tavor.lkey = lkey;
		context.tavor.uar = cpu_to_be32(uar);
	}
	return mthca_run(dev, SW2HW_SRQ, .modifier = srq->number,
			 MTHCA_IN(&context));
}

int mthca_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		     struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibsrq->device);
	struct mthca_srq *srq = to_mthca_srq(ibsrq);
	int number, err;

	if (init->srq_type != IB_SRQT_BASIC)
		return mthca_refuse(dev, -EOPNOTSUPP, "there are no SRQs of type %u",
				    init->srq_type);
	err = mthca_srq_shape(dev, &init->attr, udata, &srq->shape);
	if (err)
		return err;

	number = mthca_number_get(dev, &dev->srqs, MTHCA_AREA_SRQ, udata);
	if (number < 0)
		return number;
	srq->number = number;
	spin_lock_init(&srq->lock);
	mutex_init(&srq->commands);

	err = udata ? mthca_srq_adopt(dev, srq, udata) : mthca_srq_equip(dev, srq);
	err = err ?: mthca_srq_activate(dev, srq);
	if (err) {
		mthca_srq_strip(dev, srq);
		return err;
	}

	init->attr.max_wr = srq->shape.depth - 1;
	init->attr.max_sge = srq->shape.max_sge;
	mthca_table_set(&dev->srqs, number, srq);
	return 0;
}

int mthca_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibsrq->device);
	struct mthca_srq *srq = to_mthca_srq(ibsrq);

	mthca_table_set(&dev->srqs, srq->number, NULL);
	mthca_events_sync(dev);
	mthca_release(dev, HW2SW_SRQ, .modifier = srq->number,
		      .out_size = sizeof(union mthca_hw_srq_context));
	mthca_srq_strip(dev, srq);
	return 0;
}

int mthca_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		     enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibsrq->device);
	struct mthca_srq *srq = to_mthca_srq(ibsrq);

	if (mask & IB_SRQ_MAX_WR)
		return mthca_refuse(dev, -EINVAL, "an SRQ cannot be resized");
	if (!(mask & IB_SRQ_LIMIT))
		return 0;
	/* In Tavor mode programs may name one more than it holds, to the same effect. */
	if (attr->srq_limit >= srq->shape.depth + !dev->memfree)
		return mthca_refuse(dev, -EINVAL, "SRQ %#x holds %u requests, fewer than the limit",
				    srq->number, srq->shape.depth - 1);

	guard(mutex)(&srq->commands);
	return mthca_run(dev, ARM_SRQ, .modifier = srq->number,
			 .value = min(attr->srq_limit, srq->shape.depth - 1));
}

int mthca_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct mthca_dev *dev = to_mthca(ibsrq->device);
	struct mthca_srq *srq = to_mthca_srq(ibsrq);
	union mthca_hw_srq_context context;
	int err;

	guard(mutex)(&srq->commands);
	err = mthca_run(dev, QUERY_SRQ, .modifier = srq->number,
			MTHCA_OUT(&context));
	if (err)
		return err;

	attr->max_wr = srq->shape.depth - 1;
	attr->max_sge = srq->shape.max_sge;
	attr->srq_limit = be16_to_cpu(dev->memfree ? context.memfree.limit :
						     context.tavor.limit);
	return 0;
}
