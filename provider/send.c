// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* ibv_post_send(). send.h describes the steps. */

#include "send.h"

/* The chip has no opcode for those of libibverbs from here on. */
#define MTHCA_WR_OPCODES	(IBV_WR_ATOMIC_FETCH_AND_ADD + 1)

#define MTHCA_SENDS(kind)						\
	[IBV_WR_SEND] = { MTHCA_OP_SEND, kind },			\
	[IBV_WR_SEND_WITH_IMM] = { MTHCA_OP_SEND_IMM, kind, true }

#define MTHCA_WRITES							\
	[IBV_WR_RDMA_WRITE] = { MTHCA_OP_WRITE, MTHCA_WQE_RDMA },	\
	[IBV_WR_RDMA_WRITE_WITH_IMM] = { MTHCA_OP_WRITE_IMM, MTHCA_WQE_RDMA, true }

static const struct mthca_send_op mthca_ops_by_qp_type[][MTHCA_WR_OPCODES] = {
	[IBV_QPT_UD] = { MTHCA_SENDS(MTHCA_WQE_UD) },
	[IBV_QPT_UC] = { MTHCA_SENDS(MTHCA_WQE_SEND), MTHCA_WRITES },
	[IBV_QPT_RC] = {
		MTHCA_SENDS(MTHCA_WQE_SEND),
		MTHCA_WRITES,
		[IBV_WR_RDMA_READ] = { MTHCA_OP_READ, MTHCA_WQE_RDMA },
		[IBV_WR_ATOMIC_CMP_AND_SWP] = { MTHCA_OP_COMPARE_SWAP, MTHCA_WQE_ATOMIC },
		[IBV_WR_ATOMIC_FETCH_AND_ADD] = { MTHCA_OP_FETCH_ADD, MTHCA_WQE_ATOMIC },
	},
};

/* Returns a table that the opcodes of libibverbs index, or NULL if the chip has no such QPs. */
const struct mthca_send_op *mthca_send_ops(enum ibv_qp_type type)
{
	return type >= IBV_QPT_RC && type <= IBV_QPT_UD ? mthca_ops_by_qp_type[type] : NULL;
}

/* Returns the size of the data in units of MTHCA_DS_SIZE, or -EINVAL. */
static int mthca_set_inline_data(const struct mthca_qp *qp, struct mthca_hw_inline_seg *seg,
				 const struct ibv_send_wr *wr)
{
	u32 total = 0;

	for (int i = 0; i < wr->num_sge; i++)
		if (!mthca_add_inline_data(qp, seg, &total, (void *)(uintptr_t)wr->sg_list[i].addr,
					   wr->sg_list[i].length))
			return -EINVAL;
	return wr->num_sge ? mthca_end_inline_seg(seg, total) : 0;
}

/* Ends a WQE of this @kind with the request's data, and gives it its size. Returns 0 or EINVAL. */
static __always_inline int mthca_set_payload(const struct mthca_qp *qp, struct mthca_slot *slot,
					     const struct ibv_send_wr *wr, enum mthca_wqe_kind kind)
{
	struct mthca_hw_data_seg *segs = (void *)slot->wqe + mthca_fixed_nds(kind) * MTHCA_DS_SIZE;
	const struct ibv_sge *sge = wr->sg_list;
	int units = 1;

	if (unlikely(wr->send_flags & IBV_SEND_INLINE))
		units = mthca_may_be_inline(slot) && wr->num_sge >= 0 ?
			mthca_set_inline_data(qp, (void *)segs, wr) : -EINVAL;
	else if (likely(wr->num_sge == 1) && mthca_length_is_ordinary(sge->length))
		mthca_set_data_seg(segs, sge->lkey, sge->addr, sge->length);
	else if (kind != MTHCA_WQE_ATOMIC && (u32)wr->num_sge <= qp->sq.max_sge)
		units = mthca_set_data_segs(segs, sge, wr->num_sge);
	else
		units = -EINVAL;

	slot->nds = mthca_fixed_nds(kind) + units;
	return unlikely(units < 0) ? EINVAL : 0;
}

/* Writes all that follows the WQE's header. Returns 0 or EINVAL. */
static __always_inline int mthca_set_send_segs(const struct mthca_qp *qp, struct mthca_slot *slot,
					       const struct ibv_send_wr *wr, u8 kind)
{
	void *seg = slot->wqe + 1;

	if (kind == MTHCA_WQE_UD && likely(wr->wr.ud.ah)) {
		mthca_set_ud_seg(seg, wr->wr.ud.ah, wr->wr.ud.remote_qpn, wr->wr.ud.remote_qkey);
		return mthca_set_payload(qp, slot, wr, MTHCA_WQE_UD);
	}

	if (kind == MTHCA_WQE_SEND)
		return mthca_set_payload(qp, slot, wr, MTHCA_WQE_SEND);

	if (kind == MTHCA_WQE_RDMA) {
		mthca_set_raddr_seg(seg, wr->wr.rdma.remote_addr, wr->wr.rdma.rkey);
		return mthca_set_payload(qp, slot, wr, MTHCA_WQE_RDMA);
	}

	if (kind == MTHCA_WQE_ATOMIC) {
		bool swap = wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP;

		mthca_set_atomic_segs(seg, wr->wr.atomic.remote_addr, wr->wr.atomic.rkey,
				      swap ? wr->wr.atomic.swap : wr->wr.atomic.compare_add,
				      swap ? wr->wr.atomic.compare_add : 0);
		return mthca_set_payload(qp, slot, wr, MTHCA_WQE_ATOMIC);
	}
	return EINVAL;
}

/* Builds @wr in the next WQE, and adds that to @batch. Returns 0 or an errno. */
static __always_inline int mthca_build_send(const struct mthca_qp *qp,
					    struct mthca_send_batch *batch,
					    const struct ibv_send_wr *wr)
{
	const struct mthca_send_op *op;
	struct mthca_slot *slot;
	int err;

	if (!mthca_wq_has_room(&qp->sq, batch->head))
		return mthca_wq_no_room_error(&qp->sq);
	if (unlikely((u32)wr->opcode >= MTHCA_WR_OPCODES))
		return (u32)wr->opcode <= IBV_WR_ATOMIC_WRITE ? EOPNOTSUPP : EINVAL;
	op = &qp->send_ops[wr->opcode];

	slot = batch->newest->next;
	slot->wr_id = wr->wr_id;
	slot->nda = slot->address | op->opcode;
	slot->wqe->control = mthca_wqe_control(wr->send_flags);
	if (op->immediate)
		slot->wqe->immediate = wr->imm_data;
	err = mthca_set_send_segs(qp, slot, wr, op->kind);
	if (unlikely(wr->send_flags & MTHCA_RARE_FLAGS))
		err = err ?: mthca_add_rare_flags(qp, slot, wr->send_flags);
	if (unlikely(err))
		return err;

	slot->sequence = batch->head++;
	batch->newest = slot;
	return 0;
}

/* The requests before a refused one are posted all the same. */
static __always_inline int mthca_post_send(struct mthca_qp *qp, struct ibv_send_wr *wr,
					   struct ibv_send_wr **bad_wr, bool memfree)
{
	struct mthca_send_batch batch;
	int err = 0;

	if (mthca_is_lost(qp->lost)) {
		*bad_wr = wr;
		return EIO;
	}

	mthca_lock(&qp->sq.lock);
	batch = (struct mthca_send_batch){ qp->sq.last, qp->sq.head };
	for (; wr; wr = wr->next) {
		err = mthca_build_send(qp, &batch, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	mthca_submit_sends(qp, batch.head, memfree);
	mthca_unlock(&qp->sq.lock);
	return err;
}

int mthca_tavor_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	return mthca_post_send(to_mthca_qp(ibqp), wr, bad_wr, false);
}

int mthca_memfree_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr,
			    struct ibv_send_wr **bad_wr)
{
	return mthca_post_send(to_mthca_qp(ibqp), wr, bad_wr, true);
}
