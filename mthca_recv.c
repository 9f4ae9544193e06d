// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Posting receives, to a QP or to an SRQ.
 *
 * In Tavor mode a link gives the next entry's size and a doorbell counts the
 * new ones. A mem-free chip reads a counter in memory when a message arrives,
 * and scatters until it meets a terminator or the end of the slot.
 */

#include "post.h"
#include "trace.h"

static __always_inline struct mthca_hw_data *
mthca_put_scatter(struct mthca_hw_wqe *wqe, const struct mthca_shape *shape,
		  const struct ib_recv_wr *wr, bool terminate)
{
	struct mthca_hw_data *end;

	if (unlikely((u32)wr->num_sge > shape->max_sge))
		return NULL;
	end = mthca_put_pointers((void *)(wqe + 1), wr->sg_list, wr->num_sge);

	/* Slots are aligned to their size, so a full one ends on that too. */
	if (terminate && (uintptr_t)end & (BIT(shape->shift) - 1))
		mthca_put_terminator(end);
	return end;
}

static __always_inline void mthca_ring_recv(struct mthca_dev *dev, u32 first,
					    u32 queue, u32 count)
{
	if (!mthca_failed(dev))
		mthca_doorbell(&dev->uar, MTHCA_DOORBELL_RECV, first,
			       FIELD_PREP(MTHCA_DB_QUEUE, queue) |
			       (count & MTHCA_DB_RECV_COUNT));
}

static __always_inline void mthca_record_recvs(struct mthca_record *record,
					       u32 total)
{
	/* The counter is all that announces the entries, so it follows them. */
	dma_wmb();
	WRITE_ONCE(record->hw->counter,
		   cpu_to_be32(total & MTHCA_RECORD_WQE_COUNT));
}

/* Posts as much of *@list as one doorbell can carry, and moves on past that. */
static __always_inline int mthca_recv_batch(struct mthca_qp *qp,
					    const struct ib_recv_wr **list,
					    bool memfree)
{
	const struct ib_recv_wr *wr = *list;
	struct mthca_wq *rq = &qp->rq;
	u32 room = mthca_wq_room(rq), slot = rq->next, count = 0, first = 0;

	if (unlikely(!room))
		return mthca_wq_refusal(rq);
	if (!memfree)
		room = min_t(u32, room, MTHCA_DB_MAX_RECVS);

	do {
		/* The receive queue lies at the start of the region. */
		u32 address = slot << rq->shape.shift;
		struct mthca_hw_wqe *wqe = mthca_buf_at(&qp->ring.buf, address);
		void *end = mthca_put_scatter(wqe, &rq->shape, wr, memfree);

		if (unlikely(!end))
			break;
		if (!memfree) {
			u32 units = mthca_wqe_units(wqe, end);

			wqe->next_size = cpu_to_be32(MTHCA_LINK_DOORBELL);
			WRITE_ONCE(rq->last->next_size,
				   cpu_to_be32(MTHCA_LINK_DOORBELL | units));
			rq->last = wqe;
			if (!count)
				first = address | units;
		}
		rq->wr_ids[slot] = wr->wr_id;
		trace_mthca_post_recv(qp->ib.device, false, qp->number, wr);
		slot = mthca_wq_after(rq, slot);
		wr = wr->next;
	} while (++count < room && wr);

	/* A bad request ends this batch, and fails as the next one's first. */
	if (unlikely(!count))
		return -EINVAL;

	rq->next = slot;
	mthca_wq_publish(rq, rq->head + count);
	if (memfree)
		mthca_record_recvs(&rq->record, rq->head);
	else
		mthca_ring_recv(to_mthca(qp->ib.device), first, qp->number, count);
	*list = wr;
	return 0;
}

static __always_inline int mthca_post_recv(struct ib_qp *ibqp,
					   const struct ib_recv_wr *wr,
					   const struct ib_recv_wr **bad_wr,
					   bool memfree)
{
	struct mthca_dev *dev = to_mthca(ibqp->device);
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->rq.lock, flags);
	while (wr) {
		err = mthca_recv_batch(qp, &wr, memfree);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}

	/* Somebody has to see to it that these are flushed. */
	if (mthca_failed(dev))
		mthca_flush_kick(dev);
	else if (memfree && unlikely(READ_ONCE(qp->state) == IB_QPS_ERR))
		queue_work(dev->card->work_queue, &qp->prompter);
	spin_unlock_irqrestore(&qp->rq.lock, flags);
	return err;
}

int mthca_tavor_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	return mthca_post_recv(ibqp, wr, bad_wr, false);
}

int mthca_memfree_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr)
{
	return mthca_post_recv(ibqp, wr, bad_wr, true);
}

/* Chains all slots of a zeroed SRQ into the list of free ones. */
void mthca_srq_format(struct mthca_srq *srq)
{
	u32 stride = BIT(srq->shape.shift);

	srq->first_free = 0;
	srq->last_free = mthca_shape_end(&srq->shape) - stride;
	srq->last_posted = mthca_buf_at(&srq->ring.buf, srq->last_free);

	for (u32 address = 0; address <= srq->last_free; address += stride) {
		struct mthca_hw_wqe *wqe = mthca_buf_at(&srq->ring.buf, address);

		if (address != srq->last_free)
			wqe->next = cpu_to_be32((address + stride) |
						MTHCA_LINK_RECV_VALID);
		mthca_preset_terminators(wqe, srq->shape.shift);
	}
}

static __always_inline int mthca_srq_batch(struct mthca_srq *srq,
					   const struct ib_recv_wr **list,
					   bool memfree)
{
	u32 first = srq->first_free, address = first, count = 0;
	const struct ib_recv_wr *wr = *list;

	if (unlikely(address == srq->last_free))
		return -ENOMEM;

	do {
		struct mthca_hw_wqe *wqe = mthca_buf_at(&srq->ring.buf, address);

		if (unlikely(!mthca_put_scatter(wqe, &srq->shape, wr, true)))
			break;
		if (!memfree) {
			wqe->next_size = 0;
			WRITE_ONCE(srq->last_posted->next_size,
				   cpu_to_be32(MTHCA_LINK_DOORBELL));
			srq->last_posted = wqe;
		}
		wqe->srq_posted = true;
		srq->wr_ids[address >> srq->shape.shift] = wr->wr_id;
		trace_mthca_post_recv(srq->ib.device, true, srq->number, wr);

		address = be32_to_cpu(wqe->next) & MTHCA_LINK_ADDRESS;
		wr = wr->next;
		count++;
	} while (wr && address != srq->last_free &&
		 (memfree || count < MTHCA_DB_MAX_RECVS));

	if (unlikely(!count))
		return -EINVAL;

	srq->first_free = address;
	if (memfree) {
		srq->posted += count;
		mthca_record_recvs(&srq->record, srq->posted);
	} else {
		/* A size of 0 tells the chip that the number is an SRQ's. */
		mthca_ring_recv(to_mthca(srq->ib.device), first, srq->number, count);
	}
	*list = wr;
	return 0;
}

static __always_inline int mthca_post_srq(struct ib_srq *ibsrq,
					  const struct ib_recv_wr *wr,
					  const struct ib_recv_wr **bad_wr,
					  bool memfree)
{
	struct mthca_srq *srq = to_mthca_srq(ibsrq);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&srq->lock, flags);
	while (wr) {
		err = mthca_srq_batch(srq, &wr, memfree);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

int mthca_tavor_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	return mthca_post_srq(ibsrq, wr, bad_wr, false);
}

int mthca_memfree_post_srq(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			   const struct ib_recv_wr **bad_wr)
{
	return mthca_post_srq(ibsrq, wr, bad_wr, true);
}
