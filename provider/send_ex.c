// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The ibv_wr_*() calls. A builder such as ibv_wr_send() starts the next WQE, and
 * setters fill in its address and its data. None of them returns an error: the first
 * one is kept, and ibv_wr_complete() then posts nothing. send.h describes the steps.
 */

#include "send.h"

static struct mthca_qp *from_qp_ex(struct ibv_qp_ex *ibqp)
{
	return container_of(ibqp, struct mthca_qp, ibv.qp_ex);
}

/*
 * Makes the batch look longer than any queue. The calls that follow then go to the spare
 * WQE, and none of them need look for an error.
 */
static __cold void mthca_refuse(struct mthca_qp *qp, int error)
{
	struct mthca_builder *builder = &qp->builder;

	builder->error = builder->error ?: error;
	builder->batch.head = qp->sq.head + INT32_MAX;
	builder->batch.newest = &builder->spare;
	builder->data = (void *)(builder->spare.wqe + 1);
}

static void mthca_wr_start(struct ibv_qp_ex *ibqp)
{
	struct mthca_qp *qp = from_qp_ex(ibqp);

	mthca_lock(&qp->sq.lock);
	qp->builder.batch = (struct mthca_send_batch){ qp->sq.last, qp->sq.head };
}

static void mthca_wr_abort(struct ibv_qp_ex *ibqp)
{
	struct mthca_qp *qp = from_qp_ex(ibqp);

	qp->builder.error = 0;
	mthca_unlock(&qp->sq.lock);
}

static noinline int mthca_complete_any_batch(struct mthca_qp *qp)
{
	const struct mthca_context *context = mthca_qp_context(qp);
	int err = mthca_is_lost(context->lost) ? EIO : qp->builder.error;

	if (!err && context->memfree)
		mthca_submit_sends(qp, qp->builder.batch.head, true);
	else if (!err)
		mthca_submit_sends(qp, qp->builder.batch.head, false);
	mthca_wr_abort(&qp->ibv.qp_ex);
	return err;
}

/* A batch of one send has this path to itself, which saves it 14 instructions. */
static __always_inline int mthca_wr_complete(struct ibv_qp_ex *ibqp, bool memfree)
{
	struct mthca_qp *qp = from_qp_ex(ibqp);

	if (qp->builder.batch.head != qp->sq.head + 1 || mthca_is_lost(qp->lost))
		return mthca_complete_any_batch(qp);
	mthca_ring_for_sends(qp, 1, memfree);
	mthca_unlock(&qp->sq.lock);
	return 0;
}

static int mthca_tavor_wr_complete(struct ibv_qp_ex *ibqp)
{
	return mthca_wr_complete(ibqp, false);
}

static int mthca_memfree_wr_complete(struct ibv_qp_ex *ibqp)
{
	return mthca_wr_complete(ibqp, true);
}

/* Starts a WQE that has no data yet, and returns it. */
static __always_inline struct mthca_hw_wqe *mthca_begin_wqe(struct ibv_qp_ex *ibqp, u8 opcode,
							    enum mthca_wqe_kind kind)
{
	struct mthca_qp *qp = from_qp_ex(ibqp);
	struct mthca_send_batch *batch = &qp->builder.batch;
	unsigned int flags = ibqp->wr_flags;
	u32 sequence = batch->head;
	struct mthca_hw_wqe *wqe;
	struct mthca_slot *slot;

	if (!mthca_wq_has_room(&qp->sq, sequence)) {
		mthca_refuse(qp, mthca_wq_no_room_error(&qp->sq));
		return qp->builder.spare.wqe;
	}
	slot = batch->newest->next;
	wqe = slot->wqe;
	batch->newest = slot;
	batch->head = sequence + 1;
	slot->sequence = sequence;
	slot->wr_id = ibqp->wr_id;
	slot->nda = slot->address | opcode;
	slot->nds = mthca_fixed_nds(kind);
	qp->builder.data = (void *)wqe + mthca_fixed_nds(kind) * MTHCA_DS_SIZE;
	wqe->control = mthca_wqe_control(flags);
	if (unlikely(flags & MTHCA_RARE_FLAGS) && mthca_add_rare_flags(qp, slot, flags))
		mthca_refuse(qp, EOPNOTSUPP);
	return wqe;
}

/* The same, for an opcode that not every type of QP has. Returns what follows the header. */
static __always_inline void *mthca_begin_remote_wqe(struct ibv_qp_ex *ibqp,
						    enum ibv_wr_opcode opcode,
						    enum mthca_wqe_kind kind)
{
	struct mthca_qp *qp = from_qp_ex(ibqp);

	if (unlikely(qp->send_ops[opcode].kind != kind))
		mthca_refuse(qp, EINVAL);
	return mthca_begin_wqe(ibqp, qp->send_ops[opcode].opcode, kind) + 1;
}

static void mthca_wr_send(struct ibv_qp_ex *ibqp)
{
	mthca_begin_wqe(ibqp, MTHCA_OP_SEND, MTHCA_WQE_SEND);
}

static void mthca_wr_send_imm(struct ibv_qp_ex *ibqp, __be32 immediate)
{
	mthca_begin_wqe(ibqp, MTHCA_OP_SEND_IMM, MTHCA_WQE_SEND)->immediate = immediate;
}

static void mthca_wr_ud_send(struct ibv_qp_ex *ibqp)
{
	mthca_begin_wqe(ibqp, MTHCA_OP_SEND, MTHCA_WQE_UD);
}

static void mthca_wr_ud_send_imm(struct ibv_qp_ex *ibqp, __be32 immediate)
{
	mthca_begin_wqe(ibqp, MTHCA_OP_SEND_IMM, MTHCA_WQE_UD)->immediate = immediate;
}

static void mthca_wr_write(struct ibv_qp_ex *ibqp, u32 rkey, uint64_t address)
{
	mthca_set_raddr_seg(mthca_begin_remote_wqe(ibqp, IBV_WR_RDMA_WRITE, MTHCA_WQE_RDMA),
			    address, rkey);
}

static void mthca_wr_write_imm(struct ibv_qp_ex *ibqp, u32 rkey, uint64_t address,
			       __be32 immediate)
{
	mthca_set_raddr_seg(mthca_begin_remote_wqe(ibqp, IBV_WR_RDMA_WRITE_WITH_IMM, MTHCA_WQE_RDMA),
			    address, rkey);
	from_qp_ex(ibqp)->builder.batch.newest->wqe->immediate = immediate;
}

static void mthca_wr_read(struct ibv_qp_ex *ibqp, u32 rkey, uint64_t address)
{
	mthca_set_raddr_seg(mthca_begin_remote_wqe(ibqp, IBV_WR_RDMA_READ, MTHCA_WQE_RDMA),
			    address, rkey);
}

static void mthca_wr_compare_swap(struct ibv_qp_ex *ibqp, u32 rkey, uint64_t address,
				  uint64_t compare, uint64_t swap)
{
	void *seg = mthca_begin_remote_wqe(ibqp, IBV_WR_ATOMIC_CMP_AND_SWP, MTHCA_WQE_ATOMIC);

	mthca_set_atomic_segs(seg, address, rkey, swap, compare);
}

static void mthca_wr_fetch_add(struct ibv_qp_ex *ibqp, u32 rkey, uint64_t address, uint64_t add)
{
	void *seg = mthca_begin_remote_wqe(ibqp, IBV_WR_ATOMIC_FETCH_AND_ADD, MTHCA_WQE_ATOMIC);

	mthca_set_atomic_segs(seg, address, rkey, add, 0);
}

static void mthca_wr_set_ud_addr(struct ibv_qp_ex *ibqp, struct ibv_ah *ah, u32 qpn, u32 qkey)
{
	struct mthca_qp *qp = from_qp_ex(ibqp);

	if (likely(qp->datagram && ah))
		mthca_set_ud_seg((void *)(qp->builder.batch.newest->wqe + 1), ah, qpn, qkey);
	else
		mthca_refuse(qp, EINVAL);
}

static void mthca_wr_set_sge_list(struct ibv_qp_ex *ibqp, size_t count, const struct ibv_sge *sges)
{
	struct mthca_qp *qp = from_qp_ex(ibqp);
	struct mthca_slot *slot = qp->builder.batch.newest;
	u32 opcode = slot->nda & MTHCA_LINK_OPCODE;
	bool atomic = opcode == MTHCA_OP_COMPARE_SWAP || opcode == MTHCA_OP_FETCH_ADD;
	int units = -EINVAL;

	if (likely(count <= (atomic ? 1 : qp->sq.max_sge)))
		units = mthca_set_data_segs(qp->builder.data, sges, count);
	if (unlikely(units < 0 || (atomic && !units)))
		mthca_refuse(qp, EINVAL);
	else
		slot->nds += units;
}

static __cold void mthca_set_odd_sge(struct ibv_qp_ex *ibqp, u32 lkey, u64 address, u32 length)
{
	mthca_wr_set_sge_list(ibqp, 1, &(struct ibv_sge){ address, length, lkey });
}

static void mthca_wr_set_sge(struct ibv_qp_ex *ibqp, u32 lkey, uint64_t address, u32 length)
{
	struct mthca_builder *builder = &from_qp_ex(ibqp)->builder;

	if (!mthca_length_is_ordinary(length)) {
		mthca_set_odd_sge(ibqp, lkey, address, length);
		return;
	}
	mthca_set_data_seg(builder->data, lkey, address, length);
	builder->batch.newest->nds++;
}

static void mthca_wr_set_inline_list(struct ibv_qp_ex *ibqp, size_t count,
				     const struct ibv_data_buf *pieces)
{
	struct mthca_qp *qp = from_qp_ex(ibqp);
	struct mthca_hw_inline_seg *seg = (void *)qp->builder.data;
	struct mthca_slot *slot = qp->builder.batch.newest;
	bool good = mthca_may_be_inline(slot);
	u32 total = 0;

	for (size_t i = 0; good && i < count; i++)
		good = mthca_add_inline_data(qp, seg, &total, pieces[i].addr, pieces[i].length);
	if (unlikely(!good))
		mthca_refuse(qp, EINVAL);
	else if (count)
		slot->nds += mthca_end_inline_seg(seg, total);
}

static void mthca_wr_set_inline(struct ibv_qp_ex *ibqp, void *data, size_t length)
{
	mthca_wr_set_inline_list(ibqp, 1, &(struct ibv_data_buf){ data, length });
}

/* The builders that a type of QP has, as ibv_create_qp_ex() names them */
u64 mthca_send_ops_flags(enum ibv_qp_type type)
{
	u64 flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;

	if (type != IBV_QPT_UD)
		flags |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
	if (type == IBV_QPT_RC)
		flags |= IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
			 IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
	return flags;
}

/* Returns 0 or ENOMEM. The builders that the chip lacks stay NULL: no QP can ask for them. */
int mthca_builder_init(struct mthca_qp *qp, bool memfree)
{
	struct ibv_qp_ex *ibqp = &qp->ibv.qp_ex;

	ibqp->wr_start = mthca_wr_start;
	ibqp->wr_abort = mthca_wr_abort;
	ibqp->wr_complete = memfree ? mthca_memfree_wr_complete : mthca_tavor_wr_complete;
	ibqp->wr_send = qp->datagram ? mthca_wr_ud_send : mthca_wr_send;
	ibqp->wr_send_imm = qp->datagram ? mthca_wr_ud_send_imm : mthca_wr_send_imm;
	ibqp->wr_rdma_write = mthca_wr_write;
	ibqp->wr_rdma_write_imm = mthca_wr_write_imm;
	ibqp->wr_rdma_read = mthca_wr_read;
	ibqp->wr_atomic_cmp_swp = mthca_wr_compare_swap;
	ibqp->wr_atomic_fetch_add = mthca_wr_fetch_add;
	ibqp->wr_set_ud_addr = mthca_wr_set_ud_addr;
	ibqp->wr_set_sge = mthca_wr_set_sge;
	ibqp->wr_set_sge_list = mthca_wr_set_sge_list;
	ibqp->wr_set_inline_data = mthca_wr_set_inline;
	ibqp->wr_set_inline_data_list = mthca_wr_set_inline_list;

	qp->builder.spare.wqe = malloc(BIT(qp->sq.wqe_shift));
	return qp->builder.spare.wqe ? 0 : ENOMEM;
}
