// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The sizes of work queues. libmthca lays its queues out by the same formulas,
 * and then takes the capacities that we return for its own. One too many would
 * make it write past its buffer.
 */

#include "base/fatal.h"
#include "qp.h"

#define MTHCA_WQE_HEADER	((u32)sizeof(struct mthca_hw_wqe))
#define MTHCA_DATA_SEG		((u32)sizeof(struct mthca_hw_data_seg))
#define MTHCA_INLINE_HEADER	((u32)sizeof(struct mthca_hw_inline_seg))

/* What a send WQE needs besides its header and the caller's data */
static u32 mthca_send_overhead(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_UD:
		return sizeof(struct mthca_hw_ud_seg);
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		/* The packet's headers, a data segment for them, and its CRC */
		return MTHCA_MLX_HEADER_ROOM + MTHCA_DATA_SEG + MTHCA_DS_SIZE;
	default:
		return sizeof(struct mthca_hw_raddr_seg);
	}
}

static u32 mthca_wqe_shift(u32 wqe_size)
{
	return order_base_2(max_t(u32, wqe_size, MTHCA_MIN_STRIDE));
}

static u32 mthca_wqe_cnt(struct mthca_dev *dev, u32 requests)
{
	return dev->memfree && requests ? roundup_pow_of_two(requests) : requests;
}

/**
 * mthca_size_qp() - lay out the two queues of a QP
 * @dev: the device
 * @type: the QP's
 * @cap: what the consumer asks for
 * @size: gets the layout, which may hold more than that
 *
 * Return: 0, or -EINVAL if the card cannot do that much.
 */
int mthca_size_qp(struct mthca_dev *dev, enum ib_qp_type type, const struct ib_qp_cap *cap,
		  struct mthca_qp_size *size)
{
	u32 fixed = MTHCA_WQE_HEADER + mthca_send_overhead(type);
	struct mthca_wq_size *sq = &size->sq, *rq = &size->rq;
	const struct mthca_limits *limits = &dev->limits;
	u32 send_room, recv_room;
	u64 data;

	if (max(cap->max_send_wr, cap->max_recv_wr) > limits->max_wqes)
		return mthca_refuse(dev, -EINVAL, "a work queue holds at most %u requests",
				    limits->max_wqes);
	if (max(cap->max_send_sge, cap->max_recv_sge) > limits->max_sge)
		return mthca_refuse(dev, -EINVAL, "a request has at most %u entries",
				    limits->max_sge);
	data = max_t(u64, cap->max_send_sge * MTHCA_DATA_SEG,
		     ALIGN((u64)cap->max_inline_data + MTHCA_INLINE_HEADER, MTHCA_DS_SIZE));
	if (fixed + data > limits->max_wqe_size)
		return mthca_refuse(dev, -EINVAL, "a send needs %llu bytes, but a WQE has at most %u",
				    fixed + data, limits->max_wqe_size);

	rq->wqe_cnt = mthca_wqe_cnt(dev, cap->max_recv_wr);
	rq->wqe_shift = mthca_wqe_shift(MTHCA_WQE_HEADER + cap->max_recv_sge * MTHCA_DATA_SEG);
	rq->offset = 0;
	recv_room = min(limits->max_wqe_size, 1U << rq->wqe_shift) - MTHCA_WQE_HEADER;
	rq->max_sge = min(limits->max_sge, recv_room / MTHCA_DATA_SEG);

	sq->wqe_cnt = mthca_wqe_cnt(dev, cap->max_send_wr);
	sq->wqe_shift = mthca_wqe_shift(fixed + data);
	sq->offset = ALIGN(mthca_wq_end(rq), 1U << sq->wqe_shift);
	send_room = min(limits->max_wqe_size, 1U << sq->wqe_shift) - fixed;
	sq->max_sge = min(limits->max_sge, send_room / MTHCA_DATA_SEG);

	size->max_inline = mthca_is_special(type) ? 0 : send_room - MTHCA_INLINE_HEADER;
	return 0;
}

/**
 * mthca_qp_get_cap() - tell what a QP's queues hold
 * @qp: the QP
 * @cap: gets that
 */
void mthca_qp_get_cap(const struct mthca_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = qp->sq.size.wqe_cnt;
	cap->max_send_sge = qp->sq.size.max_sge;
	cap->max_recv_wr = qp->rq.size.wqe_cnt;
	cap->max_recv_sge = qp->rq.size.max_sge;
	cap->max_inline_data = qp->max_inline;
}

/**
 * mthca_size_srq() - lay out an SRQ
 * @dev: the device
 * @attr: what the consumer asks for
 * @user: whether it is for a process
 * @size: gets the layout. It has a WQE more than that, since the last free one
 *	is never posted.
 *
 * Return: 0, or -EINVAL if the card cannot do that much.
 */
int mthca_size_srq(struct mthca_dev *dev, const struct ib_srq_attr *attr, bool user,
		   struct mthca_wq_size *size)
{
	const struct mthca_limits *limits = &dev->limits;

	/* On a mem-free card the stock driver lets programs ask for one more. */
	if (attr->max_wr > limits->max_srq_wqes + (user && dev->memfree) ||
	    attr->max_sge > limits->max_srq_sge)
		return mthca_refuse(dev, -EINVAL, "an SRQ holds at most %u requests of %u entries",
				    limits->max_srq_wqes, limits->max_srq_sge);

	*size = (struct mthca_wq_size){
		.wqe_cnt = mthca_wqe_cnt(dev, attr->max_wr + 1),
		.max_sge = attr->max_sge,
		.wqe_shift = mthca_wqe_shift(MTHCA_WQE_HEADER + attr->max_sge * MTHCA_DATA_SEG),
	};
	return 0;
}
