/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Shared receive queues. */
#ifndef MTHCA_SRQ_H
#define MTHCA_SRQ_H

#include "qp.h"

struct mthca_srq_slot {
	u64 wr_id;
	struct mthca_srq_slot *next_free;	/* NULL while it holds a request */
	struct mthca_hw_wqe *wqe;
	u32 address;
};

/**
 * struct mthca_srq - a shared receive queue
 * @ibv: libibverbs's part
 * @lock: guards all down to @db_rec. Even a thread domain needs it, since whichever
 *	thread polls frees the WQEs.
 * @posted: counts the requests
 * @first_free: takes the next request
 * @last_free: is never posted, since the chip must know each WQE's successor
 * @last_posted: Tavor mode: the WQE whose link will announce the next
 * @qps: those that use it
 * @flushed: how many slots the flush after a failure has looked at
 * @db_rec: tells a mem-free chip @posted
 * @srqn: its number in the chip
 * @max_sge: how many entries a request may have
 * @slots: one for each WQE
 * @wqe_cnt: their number
 * @wqe_shift: log2 of the distance from one WQE to the next
 * @qbuf: has the WQEs
 */
struct mthca_srq {
	struct ibv_srq ibv;
	struct mthca_lock lock;
	u32 posted;
	struct mthca_srq_slot *first_free, *last_free;
	struct mthca_hw_wqe *last_posted;
	struct list_head qps;
	u32 flushed;
	struct mthca_db_rec db_rec;

	u32 srqn;
	u32 max_sge;
	struct mthca_srq_slot *slots;
	u32 wqe_cnt;
	u32 wqe_shift;
	struct mthca_queue_buf qbuf;
};

static inline struct mthca_srq *to_mthca_srq(struct ibv_srq *ibsrq)
{
	return container_of(ibsrq, struct mthca_srq, ibv);
}

/* Frees the WQE at @address, and gives its request's id. Returns false if it holds none. */
static __always_inline bool mthca_srq_retire(struct mthca_srq *srq, u32 address, uint64_t *wr_id)
{
	u32 index = address >> srq->wqe_shift;
	struct mthca_srq_slot *slot;
	bool posted;

	if (unlikely(index >= srq->wqe_cnt))
		return false;
	slot = &srq->slots[index];

	mthca_lock(&srq->lock);
	posted = !slot->next_free;
	if (likely(posted)) {
		*wr_id = slot->wr_id;
		srq->last_free->wqe->nda = htobe32(slot->address | MTHCA_LINK_RECV_VALID);
		srq->last_free->next_free = slot;
		srq->last_free = slot;
		slot->next_free = slot;
	}
	mthca_unlock(&srq->lock);
	return posted;
}

struct ibv_srq *mthca_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init);
int mthca_modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask);
int mthca_query_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr);
int mthca_destroy_srq(struct ibv_srq *ibsrq);
void mthca_srq_add_qp(struct mthca_srq *srq, struct mthca_qp *qp);
void mthca_srq_remove_qp(struct mthca_srq *srq, struct mthca_qp *qp);
bool mthca_srq_flush_one(struct mthca_srq *srq, uint64_t *wr_id);

#endif
