/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Shared receive queues. */

#ifndef MTHCA_VERBS_SRQ_H
#define MTHCA_VERBS_SRQ_H

#include "datapath/work_queue.h"
#include "mem/queue_buf.h"

/* A WQE's srq_index has this while it is posted, and its own index while it is free. */
#define MTHCA_SRQ_POSTED	U32_MAX

union mthca_srq_entry {
	u64 wr_id;			/* while the WQE is posted */
	struct mthca_hw_wqe *next_free;	/* while it is free */
};

/**
 * struct mthca_srq - a shared receive queue
 * @ib: ib_core's part
 * @srqn: its number in the chip
 * @epoch: in which it was last installed
 * @limit: the one that is armed, or 0
 * @size: how many WQEs there are
 * @qbuf: the WQEs
 * @db_rec: tells a mem-free chip @posted
 * @user_key: where a process keeps the WQEs; NULL for an SRQ of the kernel
 * @cmd_lock: allows one command at a time
 * @lock: guards the rest, and the WQEs
 * @entries: what we keep for each WQE
 * @first_free: the WQE that the next request goes into
 * @last_free: the end of the free list. It is never posted, since its link must
 *	name the WQE that is freed next.
 * @last_posted: in Tavor mode, the WQE whose link must announce the next one
 * @posted: on a mem-free card, counts the requests
 *
 * Several QPs take WQEs from an SRQ, so those complete in any order. Hence the
 * free WQEs are a list and not a ring. The chip follows it through their links.
 */
struct mthca_srq {
	struct ib_srq ib;
	u32 srqn;
	u32 epoch;
	u32 limit;
	struct mthca_wq_size size;
	struct mthca_queue_buf qbuf;
	struct mthca_db_rec db_rec;
	struct mthca_queue_key *user_key;
	struct mutex cmd_lock; /* see above */

	spinlock_t lock; /* see above */
	union mthca_srq_entry *entries;
	struct mthca_hw_wqe *first_free;
	struct mthca_hw_wqe *last_free;
	struct mthca_hw_wqe *last_posted;
	u32 posted;
};

static inline struct mthca_srq *to_mthca_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct mthca_srq, ib);
}

static __always_inline void mthca_srq_append_free(struct mthca_srq *srq, struct mthca_hw_wqe *wqe,
						  u32 index, u32 address)
{
	struct mthca_hw_wqe *last = srq->last_free;

	wqe->srq_index = index;
	srq->entries[last->srq_index].next_free = wqe;
	last->nda = cpu_to_be32(address | MTHCA_LINK_RECV_VALID);
	srq->last_free = wqe;
}

/* Frees the WQE at @address and gives its id. Returns false if no posted WQE is there. */
static __always_inline bool mthca_srq_retire(struct mthca_srq *srq, u32 address, u64 *wr_id)
{
	struct mthca_hw_wqe *wqe;
	bool posted = false;
	u32 index;

	spin_lock(&srq->lock);
	index = address >> srq->size.wqe_shift;
	if (likely(index < srq->size.wqe_cnt)) {
		address = index << srq->size.wqe_shift;
		wqe = mthca_queue_buf_at(&srq->qbuf, address);
		posted = wqe->srq_index == MTHCA_SRQ_POSTED;
	}
	if (likely(posted)) {
		*wr_id = srq->entries[index].wr_id;
		mthca_srq_append_free(srq, wqe, index, address);
	}
	spin_unlock(&srq->lock);
	return posted;
}

int mthca_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata);
int mthca_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		     struct ib_udata *udata);
int mthca_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);
int mthca_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);
int mthca_srqs_replay(struct mthca_dev *dev);

#endif
