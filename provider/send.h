/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The steps of a send, which ibv_post_send() and the ibv_wr_*() calls share.
 *
 * Send WQEs form a chain. A WQE holds neither its own opcode nor its own size:
 * those are in the link at the start of the WQE before it. So we first build the
 * WQEs of a batch, which leaves nothing behind if a request is refused. Then
 * mthca_submit_sends() links them, and rings a doorbell with a copy of the first link.
 */
#ifndef MTHCA_SEND_H
#define MTHCA_SEND_H

#include "ah.h"
#include "qp.h"

/* What lies between a send WQE's header and its data */
enum mthca_wqe_kind {
	MTHCA_WQE_INVALID,
	MTHCA_WQE_SEND,			/* nothing */
	MTHCA_WQE_RDMA,			/* the remote address */
	MTHCA_WQE_UD,			/* the address vector and the remote QP */
	MTHCA_WQE_ATOMIC,		/* the remote address and the operands */
};

/* How a QP posts one of libibverbs's opcodes */
struct mthca_send_op {
	u8 opcode;			/* enum mthca_wqe_opcode */
	u8 kind;			/* enum mthca_wqe_kind */
	bool immediate;			/* the WQE's header holds immediate data */
} __aligned(4);

/* These bits all lie in the word's last byte. htobe32() is no constant. */
#if BYTE_ORDER == BIG_ENDIAN
#define MTHCA_CONTROL(bits)	((__force __be32)(MTHCA_WQE_ONE | (bits)))
#else
#define MTHCA_CONTROL(bits)	((__force __be32)((MTHCA_WQE_ONE | (bits)) << 24))
#endif

static __always_inline __be32 mthca_wqe_control(unsigned int flags)
{
	static const __be32 controls[] = {
		[0] = MTHCA_CONTROL(0),
		[IBV_SEND_SIGNALED] = MTHCA_CONTROL(MTHCA_WQE_SIGNALLED),
		[IBV_SEND_SOLICITED] = MTHCA_CONTROL(MTHCA_WQE_SOLICITED),
		[IBV_SEND_SIGNALED | IBV_SEND_SOLICITED] =
			MTHCA_CONTROL(MTHCA_WQE_SIGNALLED | MTHCA_WQE_SOLICITED),
	};

	return controls[flags & (IBV_SEND_SIGNALED | IBV_SEND_SOLICITED)];
}

#define MTHCA_RARE_FLAGS	(IBV_SEND_FENCE | IBV_SEND_IP_CSUM)

/* Applies MTHCA_RARE_FLAGS to a send that has its control word and size, or gives EOPNOTSUPP. */
static __always_inline int mthca_add_rare_flags(const struct mthca_qp *qp, struct mthca_slot *slot,
						unsigned int flags)
{
	if (flags & IBV_SEND_FENCE)
		slot->nds |= MTHCA_LINK_FENCE;
	if (!(flags & IBV_SEND_IP_CSUM))
		return 0;
	slot->wqe->control |= htobe32(MTHCA_WQE_CHECKSUMS);
	return qp->checksums ? 0 : EOPNOTSUPP;
}

static __always_inline void mthca_set_raddr_seg(struct mthca_hw_raddr_seg *seg, u64 address,
						u32 rkey)
{
	seg->address = htobe64(address);
	seg->rkey = htobe32(rkey);
	seg->reserved = 0;
}

/* No other segment ever lies here on a UD QP, so its reserved words stay zero. */
static __always_inline void mthca_set_ud_seg(struct mthca_hw_ud_seg *seg, struct ibv_ah *ah,
					     u32 qpn, u32 qkey)
{
	seg->av = to_mthca_ah(ah)->av;
	seg->qpn = htobe32(qpn);
	seg->qkey = htobe32(qkey);
}

static __always_inline void mthca_set_atomic_segs(struct mthca_hw_raddr_seg *seg, u64 address,
						  u32 rkey, u64 swap_or_add, u64 compare)
{
	struct mthca_hw_atomic_seg *operands = (void *)(seg + 1);

	mthca_set_raddr_seg(seg, address, rkey);
	operands->swap_or_add = htobe64(swap_or_add);
	operands->compare = htobe64(compare);
}

/* The size of a WQE up to its data, in units of MTHCA_DS_SIZE */
static __always_inline u32 mthca_fixed_nds(enum mthca_wqe_kind kind)
{
	size_t size = sizeof(struct mthca_hw_wqe);

	if (kind == MTHCA_WQE_UD)
		size += sizeof(struct mthca_hw_ud_seg);
	if (kind == MTHCA_WQE_RDMA || kind == MTHCA_WQE_ATOMIC)
		size += sizeof(struct mthca_hw_raddr_seg);
	if (kind == MTHCA_WQE_ATOMIC)
		size += sizeof(struct mthca_hw_atomic_seg);
	return size >> MTHCA_DS_SHIFT;
}

/* Reads and atomics bring data in, so theirs cannot be inline. */
static inline bool mthca_may_be_inline(const struct mthca_slot *slot)
{
	return (slot->nda & MTHCA_LINK_OPCODE) < MTHCA_OP_READ;
}

/* Appends to the @total bytes that @seg has. Returns false if there is no room. */
static __always_inline bool mthca_add_inline_data(const struct mthca_qp *qp,
						  struct mthca_hw_inline_seg *seg, u32 *total,
						  const void *data, size_t length)
{
	if (unlikely(length > qp->max_inline - *total))
		return false;
	memcpy(seg->data + *total, data, length);
	*total += length;
	return true;
}

/* Returns the segment's size in units of MTHCA_DS_SIZE. */
static __always_inline u32 mthca_end_inline_seg(struct mthca_hw_inline_seg *seg, u32 total)
{
	seg->length = htobe32(MTHCA_DATA_INLINE | total);
	return DIV_ROUND_UP(sizeof(*seg) + total, MTHCA_DS_SIZE);
}

/*
 * Appends the WQE after @last to the chain, and returns its slot. A chip that is
 * working on the queue may run it from then on, without waiting for the doorbell.
 */
static __always_inline struct mthca_slot *mthca_link_send(const struct mthca_slot *last,
							  bool has_doorbell, bool memfree)
{
	struct mthca_slot *slot = last->next;
	struct mthca_hw_wqe *link = last->wqe;
	/* Tavor mode marks the WQEs that have a doorbell. Mem-free wants the bit in all. */
	u32 nds = slot->nds | (has_doorbell || memfree ? MTHCA_LINK_DOORBELL : 0);
	u32 nda = slot->nda;

	if (!memfree) {
		slot->wqe->nda = 0;
		slot->wqe->nds = 0;
	}
	link->nda = htobe32(nda);
	/* The size makes the link valid, so it must follow the WQE and the address. */
	mthca_write_barrier();
	WRITE_ONCE(link->nds, htobe32(nds));
	return slot;
}

/* Posts the next @count sends that have been built, which one doorbell can take. */
static __always_inline void mthca_ring_for_sends(struct mthca_qp *qp, u32 count, bool memfree)
{
	struct mthca_wq *sq = &qp->sq;
	u32 before = sq->head, high, nds;
	struct mthca_slot *last;

	mthca_wq_set_head(sq, before + count);
	high = sq->last->next->nda;
	nds = sq->last->next->nds;
	last = mthca_link_send(sq->last, true, memfree);
	for (u32 i = 1; i < count; i++)
		last = mthca_link_send(last, false, memfree);
	sq->last = last;

	if (memfree) {
		mthca_db_rec_set_posted(&sq->db_rec, before + count);
		high = FIELD_PREP(MTHCA_DB_SEND_COUNT, count) |
		       FIELD_PREP(MTHCA_DB_SEND_COUNTER, before) | (high & MTHCA_LINK_OPCODE);
	}
	if (unlikely(nds & MTHCA_LINK_FENCE)) {
		nds &= MTHCA_LINK_NDS;
		high |= MTHCA_DB_SEND_FENCE;
	}
	mthca_ring_db(mthca_qp_context(qp), MTHCA_DOORBELL_SEND, high,
		      FIELD_PREP(MTHCA_DB_QUEUE, qp->ibv.qp.qp_num) | nds);
}

/* Posts the sends that have been built, with which the queue's head becomes @head. */
static __always_inline void mthca_submit_sends(struct mthca_qp *qp, u32 head, bool memfree)
{
	u32 count = head - qp->sq.head;

	if (likely(count == 1)) {
		mthca_ring_for_sends(qp, 1, memfree);
		return;
	}
	while (count) {
		u32 part = memfree ? min_t(u32, count, MTHCA_DB_MAX_SENDS) : count;

		mthca_ring_for_sends(qp, part, memfree);
		count -= part;
	}
}

/* send.c */
const struct mthca_send_op *mthca_send_ops(enum ibv_qp_type type);
int mthca_tavor_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
int mthca_memfree_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr,
			    struct ibv_send_wr **bad_wr);

/* send_ex.c */
u64 mthca_send_ops_flags(enum ibv_qp_type type);
int mthca_builder_init(struct mthca_qp *qp, bool memfree);

#endif
