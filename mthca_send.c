// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Posting sends.
 *
 * A WQE holds neither its own opcode, size nor fence. Those are in the link
 * at the start of the WQE before it and, for the first of a batch, in the
 * doorbell too. A request is built in its free slot, and counts only once it
 * is linked; so one that turns out bad leaves nothing behind.
 */

#include "ah.h"
#include "post.h"
#include "trace.h"

#define MTHCA_SENDS(kind)						\
	[IB_WR_SEND] = { MTHCA_OP_SEND, kind },				\
	[IB_WR_SEND_WITH_IMM] = { MTHCA_OP_SEND_IMM, kind }
#define MTHCA_WRITES							\
	[IB_WR_RDMA_WRITE] = { MTHCA_OP_WRITE, MTHCA_KIND_REMOTE },	\
	[IB_WR_RDMA_WRITE_WITH_IMM] = { MTHCA_OP_WRITE_IMM, MTHCA_KIND_REMOTE }

static const struct mthca_send_op mthca_services_ops[][MTHCA_WR_OPCODES] = {
	[IB_QPT_SMI] = { MTHCA_SENDS(MTHCA_KIND_MLX) },
	[IB_QPT_GSI] = { MTHCA_SENDS(MTHCA_KIND_MLX) },
	[IB_QPT_UD] = { MTHCA_SENDS(MTHCA_KIND_DATAGRAM) },
	[IB_QPT_UC] = { MTHCA_SENDS(MTHCA_KIND_PLAIN), MTHCA_WRITES },
	[IB_QPT_RC] = {
		MTHCA_SENDS(MTHCA_KIND_PLAIN),
		MTHCA_WRITES,
		[IB_WR_RDMA_READ] = { MTHCA_OP_READ, MTHCA_KIND_REMOTE },
		[IB_WR_ATOMIC_CMP_AND_SWP] = {
			MTHCA_OP_COMPARE_SWAP, MTHCA_KIND_ATOMIC },
		[IB_WR_ATOMIC_FETCH_AND_ADD] = {
			MTHCA_OP_FETCH_ADD, MTHCA_KIND_ATOMIC },
		[IB_WR_SEND_WITH_INV] = {
			MTHCA_OP_SEND, MTHCA_KIND_NO_INVALIDATE },
	},
};

/* What a QP of @type can send, by ib_core's opcode; NULL if there are none. */
const struct mthca_send_op *mthca_send_ops(enum ib_qp_type type)
{
	return (u32)type < ARRAY_SIZE(mthca_services_ops) ?
	       mthca_services_ops[type] : NULL;
}

/* Each flag is tested by name: ib_core does not number them as the chip does. */
static __always_inline __be32 mthca_control(unsigned int flags)
{
	return cpu_to_be32(MTHCA_WQE_ONE) |
	       (flags & IB_SEND_SIGNALED ? cpu_to_be32(MTHCA_WQE_SIGNALLED) : 0) |
	       (flags & IB_SEND_SOLICITED ? cpu_to_be32(MTHCA_WQE_SOLICITED) : 0);
}

static __always_inline void *mthca_put_remote(struct mthca_hw_remote *segment,
					      u64 address, u32 rkey)
{
	segment->address = cpu_to_be64(address);
	segment->rkey = cpu_to_be32(rkey);
	segment->reserved = 0;
	return segment + 1;
}

static __always_inline void *mthca_put_datagram(const struct mthca_qp *qp,
						struct mthca_hw_wqe *wqe,
						const struct ib_ud_wr *wr)
{
	struct mthca_hw_datagram *segment = (void *)(wqe + 1);

	if (wr->wr.send_flags & IB_SEND_IP_CSUM)
		wqe->control |= qp->checksum_bits;
	segment->av = to_mthca_ah(wr->ah)->wqe.av;
	segment->qp = cpu_to_be32(wr->remote_qpn & MTHCA_NUMBER);
	segment->qkey = cpu_to_be32(wr->remote_qkey);
	segment->reserved = 0;
	return segment + 1;
}

/* With IB_SEND_INLINE, entries hold the kernel's own addresses. */
static noinline void *mthca_put_inline(const struct mthca_qp *qp,
				       const struct ib_send_wr *wr,
				       struct mthca_hw_inline *segment)
{
	u32 total = 0;

	if (wr->opcode == IB_WR_RDMA_READ)
		return NULL;

	for (int i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > qp->max_inline - total)
			return NULL;
		memcpy(segment->data + total, (void *)(uintptr_t)sge->addr,
		       sge->length);
		total += sge->length;
	}
	if (!total)
		return segment;

	segment->bytes = cpu_to_be32(MTHCA_DATA_INLINE | total);
	return (void *)segment + ALIGN(sizeof(*segment) + total, MTHCA_UNIT);
}

static __always_inline void *mthca_put_data(const struct mthca_qp *qp,
					    const struct ib_send_wr *wr,
					    void *segment)
{
	if (unlikely(wr->send_flags & IB_SEND_INLINE))
		return mthca_put_inline(qp, wr, segment);
	return mthca_put_pointers(segment, wr->sg_list, wr->num_sge);
}

static void *mthca_build_atomic(const struct ib_atomic_wr *wr,
				struct mthca_hw_wqe *wqe)
{
	bool swap = wr->wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP;
	struct mthca_hw_atomic *operands;

	if (wr->wr.num_sge != 1 || wr->wr.sg_list->length != sizeof(u64) ||
	    wr->wr.send_flags & IB_SEND_INLINE)
		return NULL;

	operands = mthca_put_remote((void *)(wqe + 1), wr->remote_addr, wr->rkey);
	operands->swap_or_add = cpu_to_be64(swap ? wr->swap : wr->compare_add);
	operands->compare = cpu_to_be64(swap ? wr->compare_add : 0);
	return mthca_put_pointers((void *)(operands + 1), wr->wr.sg_list, 1);
}

static noinline void *mthca_build_rare(struct mthca_qp *qp,
				       const struct ib_send_wr *wr,
				       struct mthca_hw_wqe *wqe, u8 kind)
{
	switch (kind) {
	case MTHCA_KIND_ATOMIC:
		return mthca_build_atomic(atomic_wr(wr), wqe);
	case MTHCA_KIND_MLX:
		return mthca_build_mlx(qp, wr, wqe);
	case MTHCA_KIND_NO_INVALIDATE:
		/*
		 * The chip cannot invalidate. A peer that gets a plain send
		 * does so itself; an empty one would have no other meaning.
		 */
		return wr->num_sge ? mthca_put_data(qp, wr, wqe + 1) : NULL;
	default:
		return NULL;
	}
}

/* Builds @wr in the next free slot. Returns that, or NULL if @wr is bad. */
static __always_inline struct mthca_hw_wqe *
mthca_build(struct mthca_qp *qp, const struct ib_send_wr *wr,
	    struct mthca_link *link)
{
	struct mthca_wq *sq = &qp->sq;
	u32 slot = sq->next, address = mthca_slot_address(&sq->shape, slot);
	struct mthca_hw_wqe *wqe = mthca_buf_at(&qp->ring.buf, address);
	const struct mthca_send_op *op;
	void *end = wqe + 1;

	if (unlikely((u32)wr->opcode >= MTHCA_WR_OPCODES ||
		     (u32)wr->num_sge > sq->shape.max_sge))
		return NULL;
	op = &qp->ops[wr->opcode];

	sq->wr_ids[slot] = wr->wr_id;
	link->address_opcode = address | op->opcode;
	wqe->control = mthca_control(wr->send_flags);
	wqe->immediate = wr->ex.imm_data;

	if (likely(op->kind == MTHCA_KIND_PLAIN))
		end = mthca_put_data(qp, wr, end);
	else if (op->kind == MTHCA_KIND_REMOTE)
		end = mthca_put_data(qp, wr,
				     mthca_put_remote(end, rdma_wr(wr)->remote_addr,
						      rdma_wr(wr)->rkey));
	else if (op->kind == MTHCA_KIND_DATAGRAM)
		end = mthca_put_data(qp, wr, mthca_put_datagram(qp, wqe, ud_wr(wr)));
	else
		end = mthca_build_rare(qp, wr, wqe, op->kind);
	if (unlikely(!end))
		return NULL;

	link->units_fence = mthca_wqe_units(wqe, end);
	if (unlikely(wr->send_flags & IB_SEND_FENCE) && op->kind != MTHCA_KIND_MLX)
		link->units_fence |= MTHCA_LINK_FENCE;

	sq->next = mthca_wq_after(sq, slot);
	trace_mthca_post_send(qp, wr, wqe);
	return wqe;
}

/* For a caller who links the entry later */
int mthca_build_send(struct mthca_qp *qp, const struct ib_send_wr *wr,
		     struct mthca_link *link)
{
	return mthca_build(qp, wr, link) ? 0 : -EINVAL;
}

/* Posts as much of *@list as one doorbell can carry, and moves on past that. */
static __always_inline int mthca_post_batch(struct mthca_qp *qp,
					    const struct ib_send_wr **list,
					    bool memfree)
{
	const struct ib_send_wr *wr = *list;
	struct mthca_wq *sq = &qp->sq;
	u32 room = mthca_wq_room(sq), count = 1, earlier;
	struct mthca_link first, link;
	struct mthca_hw_wqe *wqe;

	if (unlikely(!room))
		return mthca_wq_refusal(sq);

	wqe = mthca_build(qp, wr, &first);
	if (unlikely(!wqe))
		return -EINVAL;
	mthca_link_send(sq, wqe, first, true, memfree);

	wr = wr->next;
	if (wr) {
		if (memfree)
			room = min_t(u32, room, MTHCA_DB_MAX_SENDS);
		/* A bad request ends this batch, and fails as the next one's first. */
		for (; wr && count < room; wr = wr->next, count++) {
			wqe = mthca_build(qp, wr, &link);
			if (unlikely(!wqe))
				break;
			mthca_link_send(sq, wqe, link, false, memfree);
		}
	}

	earlier = sq->head;
	mthca_wq_publish(sq, earlier + count);
	mthca_ring_send(qp, first, earlier, count, memfree);
	*list = wr;
	return 0;
}

static __always_inline int mthca_post_send(struct ib_qp *ibqp,
					   const struct ib_send_wr *wr,
					   const struct ib_send_wr **bad_wr,
					   bool memfree)
{
	struct mthca_qp *qp = to_mthca_qp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->sq.lock, flags);
	while (wr) {
		err = mthca_post_batch(qp, &wr, memfree);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	return err;
}

int mthca_tavor_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr)
{
	return mthca_post_send(ibqp, wr, bad_wr, false);
}

int mthca_memfree_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr)
{
	return mthca_post_send(ibqp, wr, bad_wr, true);
}
