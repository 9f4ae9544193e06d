// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Posting sends.
 *
 * A WQE holds neither its own opcode, size nor fence. Those are in the link
 * at the start of the WQE before it and, for the first of a batch, in the
 * doorbell too. A request is built in its free slot, and counts only once it
 * is linked; so one that turns out bad leaves nothing behind.
 *
 * Sends, writes and reads from plain pointers are built in line. Inline data,
 * fences, atomics, management packets and tracing go through mthca_finish().
 */

#include "ah.h"
#include "post.h"
#include "trace.h"

#define MTHCA_SENDS(kind)						\
	[IB_WR_SEND] = { MTHCA_OP_SEND, kind },				\
	[IB_WR_SEND_WITH_IMM] = { MTHCA_OP_SEND_IMM, kind }
#define MTHCA_DRAIN							\
	[IB_WR_RDMA_WRITE] = { MTHCA_OP_SEND, MTHCA_KIND_DRAIN }
#define MTHCA_WRITES							\
	[IB_WR_RDMA_WRITE] = { MTHCA_OP_WRITE, MTHCA_KIND_REMOTE },	\
	[IB_WR_RDMA_WRITE_WITH_IMM] = { MTHCA_OP_WRITE_IMM, MTHCA_KIND_REMOTE }

static const struct mthca_send_op mthca_services_ops[][MTHCA_WR_OPCODES] = {
	[IB_QPT_SMI] = { MTHCA_SENDS(MTHCA_KIND_MLX), MTHCA_DRAIN },
	[IB_QPT_GSI] = { MTHCA_SENDS(MTHCA_KIND_MLX), MTHCA_DRAIN },
	[IB_QPT_UD] = { MTHCA_SENDS(MTHCA_KIND_DATAGRAM), MTHCA_DRAIN },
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

#define MTHCA_CONTROL(bits)	cpu_to_be32(MTHCA_WQE_ONE | (bits))

/* By a table: ib_core does not number its flags as the chip does. */
static __always_inline __be32 mthca_control(unsigned int flags)
{
	static const __be32 controls[] = {
		[0] = MTHCA_CONTROL(0),
		[IB_SEND_SIGNALED] = MTHCA_CONTROL(MTHCA_WQE_SIGNALLED),
		[IB_SEND_SOLICITED] = MTHCA_CONTROL(MTHCA_WQE_SOLICITED),
		[IB_SEND_SIGNALED | IB_SEND_SOLICITED] =
			MTHCA_CONTROL(MTHCA_WQE_SIGNALLED | MTHCA_WQE_SOLICITED),
	};

	return controls[flags & (IB_SEND_SIGNALED | IB_SEND_SOLICITED)];
}

static __always_inline void *mthca_put_remote(struct mthca_hw_remote *segment,
					      u64 address, u32 rkey)
{
	segment->address = cpu_to_be64(address);
	segment->rkey = cpu_to_be32(rkey);
	segment->reserved = 0;
	return segment + 1;
}

/* A UD QP's slots hold no other segment here, so what is left out stays zero. */
static __always_inline void *mthca_put_datagram(const struct mthca_qp *qp,
						struct mthca_hw_wqe *wqe,
						const struct ib_ud_wr *wr,
						bool memfree)
{
	struct mthca_hw_datagram *segment = (void *)(wqe + 1);

	if (wr->wr.send_flags & IB_SEND_IP_CSUM && memfree)
		wqe->control |= qp->checksum_bits;
	memcpy(&segment->av, &to_mthca_ah(wr->ah)->wqe,
	       memfree ? sizeof(struct mthca_hw_av) :
			 offsetofend(struct mthca_hw_av_pointer, address));
	segment->qp = cpu_to_be32(wr->remote_qpn & MTHCA_NUMBER);
	segment->qkey = cpu_to_be32(wr->remote_qkey);
	return segment + 1;
}

/* With IB_SEND_INLINE, entries hold the kernel's own addresses. */
static void *mthca_put_inline(const struct mthca_qp *qp,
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

static void *mthca_put_data(const struct mthca_qp *qp,
			    const struct ib_send_wr *wr, void *segment)
{
	if (wr->send_flags & IB_SEND_INLINE)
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

/* Goes on at @data. Returns the end of the WQE, or NULL if @wr is bad. */
static void *mthca_build_rest(struct mthca_qp *qp, const struct ib_send_wr *wr,
			      void *data, enum mthca_wqe_kind kind)
{
	switch (kind) {
	case MTHCA_KIND_PLAIN:
	case MTHCA_KIND_REMOTE:
	case MTHCA_KIND_DATAGRAM:
		return mthca_put_data(qp, wr, data);
	case MTHCA_KIND_ATOMIC:
		return mthca_build_atomic(atomic_wr(wr), qp->sq.wqe);
	case MTHCA_KIND_MLX:
		return mthca_build_mlx(qp, wr, qp->sq.wqe);
	case MTHCA_KIND_NO_INVALIDATE:
		/*
		 * The chip cannot invalidate. A peer that gets a plain send
		 * does so itself; an empty one would have no other meaning.
		 */
		return wr->num_sge ? mthca_put_data(qp, wr, data) : NULL;
	case MTHCA_KIND_DRAIN:
		/* ib_drain_sq() writes on any QP. A flush reads no segment. */
		return !wr->num_sge && READ_ONCE(qp->state) == IB_QPS_ERR ?
		       data : NULL;
	default:
		return NULL;
	}
}

/* Finishes any WQE. Returns the second word of its link, or 0 if @wr is bad. */
static noinline u32 mthca_finish(struct mthca_qp *qp,
				 const struct ib_send_wr *wr, void *data)
{
	void *end;

	if ((u32)wr->num_sge > qp->sq.shape.max_sge)
		return 0;
	end = mthca_build_rest(qp, wr, data, qp->ops[wr->opcode].kind);
	if (!end)
		return 0;

	trace_mthca_post_send(qp, wr, qp->sq.wqe);
	if (wr->send_flags & IB_SEND_FENCE && !mthca_is_special(qp->ib.qp_type))
		return mthca_wqe_units(qp->sq.wqe, end) | MTHCA_LINK_FENCE;
	return mthca_wqe_units(qp->sq.wqe, end);
}

/* Adds what precedes the data of a common kind, or else returns false. */
static __always_inline bool mthca_put_segments(const struct mthca_qp *qp,
					       const struct ib_send_wr *wr,
					       struct mthca_hw_wqe *wqe, u8 kind,
					       void **data, bool memfree)
{
	*data = wqe + 1;
	if (likely(kind == MTHCA_KIND_PLAIN))
		return true;
	if (kind == MTHCA_KIND_DATAGRAM)
		*data = mthca_put_datagram(qp, wqe, ud_wr(wr), memfree);
	else if (likely(kind == MTHCA_KIND_REMOTE))
		*data = mthca_put_remote(*data, rdma_wr(wr)->remote_addr,
					 rdma_wr(wr)->rkey);
	else
		return false;
	return true;
}

/* Finishes a WQE that needs only some ordinary pointers, or else returns false. */
static __always_inline bool mthca_finish_usual(const struct mthca_qp *qp,
					       const struct ib_send_wr *wr,
					       const struct mthca_hw_wqe *wqe,
					       void *data, u32 *units)
{
	u32 count = wr->num_sge;

	if (unlikely(count - 1 >= qp->sq.shape.max_sge) ||
	    unlikely(wr->send_flags & (IB_SEND_INLINE | IB_SEND_FENCE)) ||
	    trace_mthca_post_send_enabled())
		return false;
	*units = mthca_wqe_units(wqe, data) + count;
	return mthca_put_ordinary(data, wr->sg_list, count);
}

/* Builds @wr in the next free slot. Returns false if it is bad. */
static __always_inline bool mthca_build(struct mthca_qp *qp,
					const struct ib_send_wr *wr,
					struct mthca_link *link, bool memfree)
{
	struct mthca_hw_wqe *wqe = qp->sq.wqe;
	const struct mthca_send_op *op;
	void *data;

	if (unlikely((u32)wr->opcode >= MTHCA_WR_OPCODES))
		return false;
	op = &qp->ops[wr->opcode];
	wqe->control = mthca_control(wr->send_flags);
	if (unlikely(wr->opcode == IB_WR_SEND_WITH_IMM || wr->opcode == IB_WR_RDMA_WRITE_WITH_IMM))
		wqe->immediate = wr->ex.imm_data;
	if (!mthca_put_segments(qp, wr, wqe, op->kind, &data, memfree) ||
	    !mthca_finish_usual(qp, wr, wqe, data, &link->units_fence)) {
		link->units_fence = mthca_finish(qp, wr, data);
		if (!link->units_fence)
			return false;
	}
	link->address_opcode = mthca_wq_address(&qp->sq) + op->opcode;
	return true;
}

/* For a caller who links the entry later */
int mthca_build_send(struct mthca_qp *qp, const struct ib_send_wr *wr,
		     struct mthca_link *link)
{
	if (!mthca_build(qp, wr, link, to_mthca(qp->ib.device)->memfree))
		return -EINVAL;
	mthca_wq_advance(&qp->sq, qp->sq.wqe, wr->wr_id);
	return 0;
}

static __always_inline bool mthca_add_send(struct mthca_qp *qp,
					   const struct ib_send_wr *wr,
					   struct mthca_link *link, bool first,
					   bool memfree)
{
	struct mthca_hw_wqe *wqe = qp->sq.wqe;

	if (!mthca_build(qp, wr, link, memfree))
		return false;
	/* Once linked it may complete, doorbell or not, so polls must know of it first. */
	mthca_wq_advance(&qp->sq, wqe, wr->wr_id);
	mthca_wq_publish(&qp->sq, qp->sq.head + 1);
	mthca_link_send(&qp->sq, wqe, *link, first, memfree);
	return true;
}

/* Posts as much of *@list as one doorbell can carry, and moves on past that. */
static __always_inline int mthca_send_batch(struct mthca_qp *qp,
					    const struct ib_send_wr **list,
					    bool memfree)
{
	struct mthca_wq *sq = &qp->sq;
	struct mthca_link first, link;
	u32 count = 1, earlier = sq->head;

	if (mthca_wq_full(sq))
		return mthca_wq_refusal(sq);
	if (!mthca_add_send(qp, *list, &first, true, memfree))
		return -EINVAL;

	for (*list = (*list)->next; unlikely(*list); *list = (*list)->next, count++)
		if (mthca_wq_full(sq) || (memfree && count == MTHCA_DB_MAX_SENDS) ||
		    !mthca_add_send(qp, *list, &link, false, memfree))
			break;

	mthca_ring_send(qp, first, earlier, count, memfree);
	return 0;
}

static __always_inline int mthca_post_send(struct ib_qp *ibqp,
					   const struct ib_send_wr *wr,
					   const struct ib_send_wr **bad_wr,
					   bool memfree)
{
	struct mthca_qp *qp = to_mthca_qp(ibqp);

	return mthca_post_list(&qp->sq.lock, wr, bad_wr,
			       mthca_send_batch(qp, &wr, memfree));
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
