/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Queue pairs and their two work queues. */
#ifndef MTHCA_QP_H
#define MTHCA_QP_H

#include "cq.h"
#include "hw/qp.h"
#include "srq.h"

/*
 * A ring of slots that one side fills, under @lock, and the other empties,
 * under the CQ's lock. They meet only in @head and @tail.
 */
struct mthca_wq {
	spinlock_t lock;		/* guards this group, and free slots */
	u32 capacity;			/* the depth if open, otherwise 0 */
	u32 head;			/* requests posted */
	u32 bias;			/* from @wqe to the chip's address of it */
	struct mthca_hw_wqe *wqe;	/* the slot to fill next */
	u64 *wr_id;			/* and the place for its id */
	struct mthca_hw_wqe *edge;	/* the end of the slots that adjoin it */
	struct mthca_hw_wqe *last;	/* its link will describe that slot */
	u32 longest;			/* scatter list so far; see recv.h */
	bool open;			/* the QP's state allows posting */

	unsigned long stride;		/* this group is constant */
	u32 end;			/* the address after the last slot */
	struct mthca_shape shape;
	struct mthca_record record;
	u64 *wr_ids;

	u32 tail ____cacheline_aligned_in_smp;	/* requests retired */
	u32 oldest;			/* slot after the last one retired */
	struct mthca_cq *cq;
	struct mthca_qp *qp;
	struct list_head node;		/* in the CQ's list */
};

/* What later transitions must repeat or combine */
struct mthca_qp_settings {
	u32 access;
	u8 responder_reads;
	u8 port;
	u8 alternate_port;		/* 0 while no such path is loaded */
	u16 pkey_index;
	u32 qkey;
};

/* Opcodes of ib_core that any QP here can take lie below this. */
#define MTHCA_WR_OPCODES	(IB_WR_REG_MR + 1)

/* What lies between a send WQE's header and its data */
enum mthca_wqe_kind {
	MTHCA_KIND_INVALID,
	MTHCA_KIND_PLAIN,
	MTHCA_KIND_REMOTE,
	MTHCA_KIND_DATAGRAM,
	MTHCA_KIND_ATOMIC,
	MTHCA_KIND_MLX,
	MTHCA_KIND_NO_INVALIDATE,
	MTHCA_KIND_DRAIN,
};

struct mthca_send_op {
	u8 opcode;
	u8 kind;
};

struct mthca_qp {
	struct ib_qp ib;
	u32 number;			/* the chip's; not 0 or 1 */
	enum ib_qp_state state;		/* as last known */
	const struct mthca_send_op *ops;
	struct mthca_ring ring;
	struct mthca_srq *srq;
	u32 max_inline;
	bool datagram;
	bool signal_all;
	__be32 checksum_bits;
	struct mthca_wq sq, rq;

	u32 psn;			/* QP0 and QP1; under the send lock */
	struct mthca_backlog *backlog;	/* only with fast registration */

	struct mutex lock;		/* guards transitions and queries */
	struct mthca_qp_settings settings;
	u32 uar;
	struct mthca_ring_key *user_ring;	/* NULL for the kernel's QPs */
	struct list_head groups;	/* under the device's group lock */
	struct work_struct prompter;
	bool migrated;			/* since @settings last took note */
	bool last_wqe_reported;
};

static inline struct mthca_qp *to_mthca_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct mthca_qp, ib);
}

static inline struct mthca_qp *mthca_qp_find(struct mthca_dev *dev, u32 number)
{
	struct mthca_qp *qp = mthca_table_find(&dev->qps, number);

	return likely(qp && qp->number == number) ? qp : NULL;
}

static inline bool mthca_is_special(enum ib_qp_type type)
{
	return type == IB_QPT_SMI || type == IB_QPT_GSI;
}

static inline struct mthca_hw_wqe *
mthca_wqe_at(const struct mthca_qp *qp, const struct mthca_wq *wq, u32 slot)
{
	return mthca_buf_at(&qp->ring.buf,
			    mthca_slot_address(&wq->shape, slot));
}

/* A Tavor-mode queue need not have a power of two of slots. */
static inline u32 mthca_wq_after(const struct mthca_wq *wq, u32 slot)
{
	return slot + 1 == wq->shape.depth ? 0 : slot + 1;
}

/* The count of requests at which posting stops. A closed queue may be past it. */
static inline u32 mthca_wq_limit(const struct mthca_wq *wq)
{
	/* Pairs with mthca_wq_retire(), which is done with the slots by now. */
	return smp_load_acquire(&wq->tail) + wq->capacity;
}

static inline bool mthca_wq_full(const struct mthca_wq *wq)
{
	u32 limit = mthca_wq_limit(wq);

	return unlikely((s32)(wq->head - limit) >= 0);
}

/* For a queue that is not full */
static inline u32 mthca_wq_room(const struct mthca_wq *wq)
{
	return mthca_wq_limit(wq) - wq->head;
}

/* The slot to fill next, by number and as the chip knows it */
static inline u32 mthca_wq_slot(const struct mthca_wq *wq)
{
	return wq->wr_id - wq->wr_ids;
}

static inline u32 mthca_wq_address(const struct mthca_wq *wq)
{
	return (uintptr_t)wq->wqe + wq->bias;
}

/* Finds the slot at @address, and how far its page carries the ring. */
static __always_inline void mthca_wq_seek(struct mthca_wq *wq, u32 address)
{
	void *wqe = mthca_buf_at(&wq->qp->ring.buf, address);

	wq->wqe = wqe;
	wq->bias = address - (uintptr_t)wqe;
	wq->edge = wqe + min_t(u32, PAGE_SIZE - offset_in_page(address),
			       wq->end - address);
}

/* Moves on from the slot just filled with the request @wr_id. */
static __always_inline void mthca_wq_advance(struct mthca_wq *wq,
					     struct mthca_hw_wqe *wqe, u64 wr_id)
{
	*wq->wr_id++ = wr_id;
	wq->wqe = (void *)wqe + wq->stride;
	if (unlikely(wq->wqe == wq->edge)) {
		u32 address = mthca_wq_address(wq);

		if (address == wq->end) {
			address = wq->shape.offset;
			wq->wr_id = wq->wr_ids;
		}
		mthca_wq_seek(wq, address);
	}
}

/* How many requests end with @slot, or 0 if that holds none. */
static inline u32 mthca_wq_span(const struct mthca_wq *wq, u32 slot)
{
	u32 earlier = slot - wq->oldest;

	if (unlikely(slot < wq->oldest))
		earlier += wq->shape.depth;
	else if (unlikely(slot >= wq->shape.depth))
		return 0;
	if (unlikely(earlier >= READ_ONCE(wq->head) - wq->tail))
		return 0;
	return earlier + 1;
}

/* Frees @span requests up to the one in @slot, and returns that one's id. */
static inline u64 mthca_wq_retire(struct mthca_wq *wq, u32 slot, u32 span)
{
	u64 wr_id = wq->wr_ids[slot];
	u32 tail = wq->tail + span;

	wq->oldest = slot + 1;
	/* The id is read before a poster, in mthca_wq_limit(), may reuse it. */
	smp_store_release(&wq->tail, tail);
	return wr_id;
}

int mthca_special_qps_up(struct mthca_dev *dev);
void mthca_special_qps_down(struct mthca_dev *dev);
int mthca_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		    struct ib_udata *udata);
int mthca_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
void mthca_qp_capacities(const struct mthca_qp *qp, struct ib_qp_cap *cap);

int mthca_wqs_create(struct mthca_qp *qp);
void mthca_wqs_destroy(struct mthca_qp *qp);
void mthca_wqs_format(struct mthca_qp *qp);
void mthca_wqs_rewind(struct mthca_qp *qp);

int mthca_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_udata *udata);
int mthca_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init);
void mthca_qp_reset(struct mthca_qp *qp);
void mthca_qp_prompt(struct work_struct *work);

void mthca_qp_encode(const struct mthca_qp *qp,
		     const struct mthca_qp_settings *settings,
		     const struct ib_qp_attr *attr, int mask,
		     enum ib_qp_state to, struct mthca_hw_qp_context *context);
int mthca_qp_decode(const struct mthca_qp *qp,
		    const struct mthca_hw_qp_context *context,
		    struct ib_qp_attr *attr);

const struct mthca_send_op *mthca_send_ops(enum ib_qp_type type);
int mthca_tavor_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr);
int mthca_memfree_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr);
int mthca_tavor_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr);
int mthca_memfree_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr);

#endif
