// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: datapath/ - posting, polling and arming
 *
 * This is the code that runs for each message of a kernel consumer such as IPoIB
 * or SRP. It never sleeps, issues no command and reads no register. A process
 * does the same work in libmthca or provider/, without the kernel.
 *
 * A post writes a work queue entry (WQE) into a ring in host memory, and tells
 * the chip by a doorbell: send.c and recv.c. When the chip has done the work, it
 * writes a completion queue entry (CQE), which poll.c turns into a struct ib_wc.
 * arm.c asks the chip for an interrupt at the next CQE, and moderation.c may delay that.
 *
 * The other files are for what is rare: errors (poll_error.c), management packets
 * (send_mlx.c), fast registration (send_fastreg.c), moving CQEs about (cq_ring.c),
 * completing the requests that a reset has cut off (sw_flush.c), and going on with
 * the other queues after it (resume.c).
 *
 * Each verb has one body, with a parameter "memfree". It is inlined into a
 * function for each family of chips, so that parameter costs nothing.
 *
 * Send WQEs form a chain. A WQE holds neither its own opcode nor its own size:
 * those are in the link at the start of the WQE before it. So a send takes three
 * steps. It is built in the next free WQE, which leaves nothing behind if the
 * request turns out to be bad. It is linked to the chain. And one doorbell is
 * rung for the whole list, with a copy of the first link.
 */

#include "base/trace.h"
#include "datapath/send.h"
#include "datapath/send_mlx.h"
#include "verbs/ah.h"

/* All opcodes of ib_core that a QP can take lie below this. */
#define MTHCA_WR_OPCODES	(IB_WR_REG_MR + 1)

#define MTHCA_SENDS(kind)						\
	[IB_WR_SEND] = { MTHCA_OP_SEND, kind },				\
	[IB_WR_SEND_WITH_IMM] = { MTHCA_OP_SEND_IMM, kind, true }

#define MTHCA_WRITES							\
	[IB_WR_RDMA_WRITE] = { MTHCA_OP_WRITE, MTHCA_WQE_RDMA },	\
	[IB_WR_RDMA_WRITE_WITH_IMM] = { MTHCA_OP_WRITE_IMM, MTHCA_WQE_RDMA, true }

/* ib_drain_sq() posts an empty write, even to a QP that cannot write. */
#define MTHCA_DRAIN							\
	[IB_WR_RDMA_WRITE] = { MTHCA_OP_SEND, MTHCA_WQE_DRAIN }

static const struct mthca_send_op mthca_ops_by_qp_type[][MTHCA_WR_OPCODES] = {
	[IB_QPT_SMI] = { MTHCA_SENDS(MTHCA_WQE_MLX), MTHCA_DRAIN },
	[IB_QPT_GSI] = { MTHCA_SENDS(MTHCA_WQE_MLX), MTHCA_DRAIN },
	[IB_QPT_UD] = { MTHCA_SENDS(MTHCA_WQE_UD), MTHCA_DRAIN },
	[IB_QPT_UC] = { MTHCA_SENDS(MTHCA_WQE_SEND), MTHCA_WRITES },
	[IB_QPT_RC] = {
		MTHCA_SENDS(MTHCA_WQE_SEND),
		MTHCA_WRITES,
		[IB_WR_RDMA_READ] = { MTHCA_OP_READ, MTHCA_WQE_RDMA },
		[IB_WR_ATOMIC_CMP_AND_SWP] = { MTHCA_OP_COMPARE_SWAP, MTHCA_WQE_ATOMIC },
		[IB_WR_ATOMIC_FETCH_AND_ADD] = { MTHCA_OP_FETCH_ADD, MTHCA_WQE_ATOMIC },
		[IB_WR_SEND_WITH_INV] = { MTHCA_OP_SEND, MTHCA_WQE_SEND_WITH_INV },
	},
};

/**
 * mthca_send_ops() - tell what a type of QP can send
 * @type: the type
 *
 * Return: a table that ib_core's opcodes index, or NULL if the chip has no such
 * QPs.
 */
const struct mthca_send_op *mthca_send_ops(enum ib_qp_type type)
{
	return (u32)type < ARRAY_SIZE(mthca_ops_by_qp_type) ? mthca_ops_by_qp_type[type] : NULL;
}

#define MTHCA_CONTROL(bits)	cpu_to_be32(MTHCA_WQE_ONE | (bits))

static __always_inline __be32 mthca_wqe_control(unsigned int send_flags)
{
	static const __be32 controls[] = {
		[0] = MTHCA_CONTROL(0),
		[IB_SEND_SIGNALED] = MTHCA_CONTROL(MTHCA_WQE_SIGNALLED),
		[IB_SEND_SOLICITED] = MTHCA_CONTROL(MTHCA_WQE_SOLICITED),
		[IB_SEND_SIGNALED | IB_SEND_SOLICITED] =
			MTHCA_CONTROL(MTHCA_WQE_SIGNALLED | MTHCA_WQE_SOLICITED),
	};

	return controls[send_flags & (IB_SEND_SIGNALED | IB_SEND_SOLICITED)];
}

/* This and the next two return the end of what they have written. */
static __always_inline void *mthca_set_raddr_seg(struct mthca_hw_raddr_seg *seg, u64 address,
						 u32 rkey)
{
	seg->address = cpu_to_be64(address);
	seg->rkey = cpu_to_be32(rkey);
	seg->reserved = 0;
	return seg + 1;
}

/* No other segment ever lies here on a UD QP, so its reserved words stay zero. */
static __always_inline void *mthca_set_ud_seg(struct mthca_hw_ud_seg *seg,
					      const struct ib_ud_wr *wr, bool memfree)
{
	const struct mthca_ah *ah = to_mthca_ah(wr->ah);

	if (memfree)
		seg->av = ah->av;
	else
		seg->av_pointer = ah->av_pointer;
	seg->qpn = cpu_to_be32(wr->remote_qpn & MTHCA_NUMBER);
	seg->qkey = cpu_to_be32(wr->remote_qkey);
	return seg + 1;
}

static void *mthca_set_atomic_segs(void *seg, const struct ib_atomic_wr *wr)
{
	bool swap = wr->wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP;
	struct mthca_hw_atomic_seg *operands;

	operands = mthca_set_raddr_seg(seg, wr->remote_addr, wr->rkey);
	operands->swap_or_add = cpu_to_be64(swap ? wr->swap : wr->compare_add);
	operands->compare = cpu_to_be64(swap ? wr->compare_add : 0);
	return operands + 1;
}

/*
 * With IB_SEND_INLINE, the entries hold the kernel's own addresses. Returns the
 * segment's size in units of MTHCA_DS_SIZE, or -EINVAL.
 */
static __cold int mthca_set_inline_seg(struct mthca_hw_inline_seg *seg, const struct mthca_qp *qp,
				       const struct ib_send_wr *wr)
{
	u32 total = 0;

	if (wr->opcode == IB_WR_RDMA_READ)
		return -EINVAL;

	for (int i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > qp->max_inline - total)
			return -EINVAL;
		memcpy(seg->data + total, (void *)(uintptr_t)sge->addr, sge->length);
		total += sge->length;
	}
	if (!total)
		return 0;
	seg->length = cpu_to_be32(MTHCA_DATA_INLINE | total);
	return DIV_ROUND_UP(sizeof(*seg) + total, MTHCA_DS_SIZE);
}

/* Ends @wqe with the request's data, from @seg on. Returns the WQE's NDS, or -EINVAL. */
static __always_inline int mthca_set_payload(const struct mthca_hw_wqe *wqe, void *seg,
					     const struct mthca_qp *qp, const struct ib_send_wr *wr)
{
	int units;

	if (unlikely(wr->send_flags & IB_SEND_INLINE))
		units = mthca_set_inline_seg(seg, qp, wr);
	else
		units = mthca_set_data_segs(seg, wr->sg_list, wr->num_sge);
	return unlikely(units < 0) ? units : mthca_wqe_nds(wqe, seg) + units;
}

/* mthca_set_send_segs() for the kinds of request that IPoIB and SRP do not post */
static __cold int mthca_set_other_segs(struct mthca_hw_wqe *wqe, struct mthca_qp *qp,
				       const struct ib_send_wr *wr, u8 kind)
{
	void *seg = wqe + 1;

	switch (kind) {
	case MTHCA_WQE_ATOMIC:
		if (wr->num_sge != 1 || wr->sg_list->length != sizeof(u64) ||
		    wr->send_flags & IB_SEND_INLINE)
			return -EINVAL;
		return mthca_set_payload(wqe, mthca_set_atomic_segs(seg, atomic_wr(wr)), qp, wr);
	case MTHCA_WQE_MLX:
		return mthca_set_mlx_segs(wqe, qp, ud_wr(wr));
	case MTHCA_WQE_SEND_WITH_INV:
		/*
		 * The chip cannot invalidate a peer's key, but a peer that gets a plain
		 * send does that itself. An empty send would tell it nothing at all.
		 */
		return wr->num_sge ? mthca_set_payload(wqe, seg, qp, wr) : -EINVAL;
	case MTHCA_WQE_DRAIN:
		/* It lacks the segments of its QP's type, which only a flush does not read. */
		if (wr->num_sge || READ_ONCE(qp->state) != IB_QPS_ERR)
			return -EINVAL;
		return mthca_wqe_nds(wqe, seg);
	default:
		return -EINVAL;
	}
}

/* Writes all that follows the WQE's header. Returns the WQE's NDS, or -EINVAL. */
static __always_inline int mthca_set_send_segs(struct mthca_hw_wqe *wqe, struct mthca_qp *qp,
					       const struct ib_send_wr *wr, u8 kind, bool memfree)
{
	void *seg = wqe + 1;

	if (kind == MTHCA_WQE_UD) {
		if (memfree && wr->send_flags & IB_SEND_IP_CSUM)
			wqe->control |= qp->checksum_bits;
		seg = mthca_set_ud_seg(seg, ud_wr(wr), memfree);
		return mthca_set_payload(wqe, seg, qp, wr);
	}

	if (kind == MTHCA_WQE_SEND)
		return mthca_set_payload(wqe, seg, qp, wr);

	if (kind == MTHCA_WQE_RDMA) {
		seg = mthca_set_raddr_seg(seg, rdma_wr(wr)->remote_addr, rdma_wr(wr)->rkey);
		return mthca_set_payload(wqe, seg, qp, wr);
	}

	return mthca_set_other_segs(wqe, qp, wr, kind);
}

/* Builds @wr in the WQE at the head, and counts it as posted. Returns 0 or -EINVAL. */
static __always_inline int mthca_build_send(struct mthca_qp *qp, const struct ib_send_wr *wr,
					    struct mthca_link *link, bool memfree)
{
	struct mthca_wq *sq = &qp->sq;
	struct mthca_hw_wqe *wqe = sq->head_wqe;
	const struct mthca_send_op *op;
	int nds;

	if (unlikely((u32)wr->opcode >= MTHCA_WR_OPCODES || (u32)wr->num_sge > sq->size.max_sge))
		return -EINVAL;
	op = &qp->send_ops[wr->opcode];

	wqe->control = mthca_wqe_control(wr->send_flags);
	if (op->immediate)
		wqe->immediate = wr->ex.imm_data;
	nds = mthca_set_send_segs(wqe, qp, wr, op->kind, memfree);
	if (unlikely(nds < 0))
		return nds;

	link->wqe = wqe;
	link->nda = mthca_wqe_address(&sq->size, sq->head_index) | op->opcode;
	link->nds = nds;
	if (unlikely(wr->send_flags & IB_SEND_FENCE) && !mthca_is_special(qp->ib.qp_type))
		link->nds |= MTHCA_LINK_FENCE;

	trace_mthca_post_send(qp, wr, wqe);
	mthca_wq_push(sq, wqe, wr->wr_id);
	return 0;
}

/**
 * mthca_build_unlinked_send() - build a request and count it as posted, for a
 *	caller who links it later
 * @qp: the QP
 * @wr: the request
 * @link: gets what mthca_link_send() needs
 *
 * Context: the send queue's lock is held, and the queue has room.
 *
 * Return: 0 or -EINVAL.
 */
int mthca_build_unlinked_send(struct mthca_qp *qp, const struct ib_send_wr *wr,
			      struct mthca_link *link)
{
	return mthca_build_send(qp, wr, link, to_mthca(qp->ib.device)->memfree);
}

static __always_inline int mthca_post_send(struct mthca_qp *qp, const struct ib_send_wr *wr,
					   const struct ib_send_wr **bad_wr, bool memfree)
{
	struct mthca_wq *sq = &qp->sq;
	struct mthca_link link;
	unsigned long flags;
	int err;

	if (unlikely(!wr))
		return 0;

	spin_lock_irqsave(&sq->lock, flags);
	do {
		err = mthca_wq_check_room(sq);
		if (likely(!err))
			err = mthca_build_send(qp, wr, &link, memfree);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}

		mthca_link_send(sq, &link, memfree);
		if (memfree && unlikely(sq->batch.count == MTHCA_DB_MAX_SENDS))
			mthca_ring_sq_db(qp, sq->head, memfree);
		wr = wr->next;
	} while (unlikely(wr));
	if (likely(sq->batch.count))
		mthca_ring_sq_db(qp, sq->head, memfree);
	spin_unlock_irqrestore(&sq->lock, flags);
	return err;
}

/**
 * mthca_tavor_post_send() - post sends on a card in Tavor mode
 * @ibqp: the QP
 * @wr: the first request of a list
 * @bad_wr: gets the request that was refused
 *
 * The requests before a refused one are posted all the same.
 *
 * Context: any.
 *
 * Return: 0, -ENOMEM if the queue is full, or -EINVAL.
 */
int mthca_tavor_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr)
{
	return mthca_post_send(to_mthca_qp(ibqp), wr, bad_wr, false);
}

/**
 * mthca_memfree_post_send() - post sends on a mem-free card
 * @ibqp: the QP
 * @wr: the first request of a list
 * @bad_wr: gets the request that was refused
 *
 * Return: as for mthca_tavor_post_send().
 */
int mthca_memfree_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr)
{
	return mthca_post_send(to_mthca_qp(ibqp), wr, bad_wr, true);
}
