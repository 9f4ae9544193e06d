// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The shape of work queues. libmthca lays its queues out by the same formulas
 * and then adopts the capacities that we return, so one too many would make
 * it write past its buffer. Pure arithmetic.
 */

#include "geometry.h"
#include "hw/wqe.h"

#define MTHCA_HEADER	((u32)sizeof(struct mthca_hw_wqe))
#define MTHCA_POINTER	((u32)sizeof(struct mthca_hw_data))
#define MTHCA_COUNT	((u32)sizeof(struct mthca_hw_inline))

/* What a send slot needs besides its header and the caller's data */
static u32 mthca_send_overhead(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_UD:
		return sizeof(struct mthca_hw_datagram);
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		/* The packet's headers, a pointer to them, and its CRC */
		return MTHCA_MLX_HEADER_ROOM + MTHCA_POINTER + MTHCA_UNIT;
	default:
		return sizeof(struct mthca_hw_remote);
	}
}

static u32 mthca_stride_shift(u32 wqe_size)
{
	return order_base_2(max_t(u32, wqe_size, MTHCA_MIN_STRIDE));
}

static u32 mthca_depth(struct mthca_dev *dev, u32 requests)
{
	return dev->memfree && requests ? roundup_pow_of_two(requests) : requests;
}

static int mthca_check_caps(struct mthca_dev *dev, const struct ib_qp_cap *cap)
{
	const struct mthca_limits *limits = &dev->limits;

	if (max(cap->max_send_wr, cap->max_recv_wr) > limits->max_wqes)
		return mthca_refuse(dev, -EINVAL, "a work queue holds at most %u requests",
				    limits->max_wqes);
	if (max(cap->max_send_sge, cap->max_recv_sge) > limits->max_sge)
		return mthca_refuse(dev, -EINVAL, "a request has at most %u entries",
				    limits->max_sge);
	return 0;
}

int mthca_qp_shape(struct mthca_dev *dev, enum ib_qp_type type,
		   const struct ib_qp_cap *cap, struct mthca_qp_shape *shape)
{
	const struct mthca_limits *limits = &dev->limits;
	u32 fixed = MTHCA_HEADER + mthca_send_overhead(type);
	struct mthca_shape *sq = &shape->sq, *rq = &shape->rq;
	int err = mthca_check_caps(dev, cap);
	u32 send_room, recv_room;
	u64 data;

	if (err)
		return err;

	data = max_t(u64, cap->max_send_sge * MTHCA_POINTER,
		     ALIGN((u64)cap->max_inline_data + MTHCA_COUNT, MTHCA_UNIT));
	if (fixed + data > limits->max_wqe_size)
		return mthca_refuse(dev, -EINVAL, "a send needs %llu bytes, but a WQE has at most %u",
				    fixed + data, limits->max_wqe_size);

	rq->depth = mthca_depth(dev, cap->max_recv_wr);
	rq->shift = mthca_stride_shift(MTHCA_HEADER +
				       cap->max_recv_sge * MTHCA_POINTER);
	rq->offset = 0;
	recv_room = min(limits->max_wqe_size, 1U << rq->shift) - MTHCA_HEADER;
	rq->max_sge = min(limits->max_sge, recv_room / MTHCA_POINTER);

	sq->depth = mthca_depth(dev, cap->max_send_wr);
	sq->shift = mthca_stride_shift(fixed + data);
	sq->offset = ALIGN(mthca_shape_end(rq), 1U << sq->shift);
	send_room = min(limits->max_wqe_size, 1U << sq->shift) - fixed;
	sq->max_sge = min(limits->max_sge, send_room / MTHCA_POINTER);

	shape->max_inline = type == IB_QPT_SMI || type == IB_QPT_GSI ?
			    0 : send_room - MTHCA_COUNT;
	return 0;
}

/* One slot more than asked for, since the last free one is never posted */
int mthca_srq_shape(struct mthca_dev *dev, const struct ib_srq_attr *attr,
		    bool user, struct mthca_shape *shape)
{
	const struct mthca_limits *limits = &dev->limits;

	/* Mem-free cards have been advertised to programs with one more. */
	if (attr->max_wr > limits->max_srq_wqes + (user && dev->memfree) ||
	    attr->max_sge > limits->max_srq_sge)
		return mthca_refuse(dev, -EINVAL, "an SRQ holds at most %u requests of %u entries",
				    limits->max_srq_wqes, limits->max_srq_sge);

	*shape = (struct mthca_shape){
		.depth = mthca_depth(dev, attr->max_wr + 1),
		.max_sge = attr->max_sge,
		.shift = mthca_stride_shift(MTHCA_HEADER +
					    attr->max_sge * MTHCA_POINTER),
	};
	return 0;
}
