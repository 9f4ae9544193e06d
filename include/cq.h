/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completion queues. */

#ifndef MTHCA_CQ_H
#define MTHCA_CQ_H

#include <linux/hrtimer.h>

#include "hw/cq.h"
#include "mem/doorbell.h"
#include "mem/queue_buf.h"
#include "mem/resources.h"

/* Larger than any QP's number */
#define MTHCA_NO_QPN	U32_MAX

struct mthca_cq_buf {
	struct mthca_queue_buf qbuf;
	u32 mask;			/* the number of entries, less one */
};

/**
 * struct mthca_cq - a completion queue
 * @ib: ib_core's part
 * @cqn: its number in the chip
 * @pdn: the PD of the entries' region
 * @eq: where its completion events go
 * @epoch: in which it was last installed
 * @plain_epoch: the same, once software has no completions to add to the chip's
 * @lockless_epoch: the same again, while it is neither moderated nor being resized
 *	either. Then an arm takes no lock.
 * @events: counts its completion events
 * @arm_db_rec: tells a mem-free chip of the last arm
 * @armed: its consumer waits for an event, which software must give if the chip
 *	cannot
 * @lock: guards all from @cons_index to @moderation
 * @cons_index: counts the entries that have been polled
 * @page_mask: the number of entries in one page of @buf, less one
 * @next_cqe: the entry at @cons_index, or NULL while entries are being taken. An arm
 *	reads it without the lock.
 * @last_qp: the QP of the entry that was polled last
 * @last_qpn: its number, or MTHCA_NO_QPN
 * @buf: the ring of entries
 * @resize_buf: during a resize, the ring that the chip is moving to
 * @ci_db_rec: tells a mem-free chip @cons_index
 * @backlog: completions from before a reset, which have not been polled yet
 * @wqs: the work queues that complete here
 * @moderation: delays its arms; NULL for a process's
 * @sw_event: raises the events for completions that come from software
 * @resize_lock: is held for the whole of a resize
 * @context: of the process that owns it; NULL for a CQ of the kernel
 * @user_key: where that process keeps the entries
 *
 * A process polls and arms its CQs itself, so most of this is unused for them.
 * On 64-bit Linux 6.12 it just fits 512 bytes, a size of the slab allocator.
 */
struct mthca_cq {
	struct ib_cq ib;
	u32 cqn;
	u32 pdn;
	struct mthca_eq *eq;
	u32 epoch;
	u32 plain_epoch;
	u32 lockless_epoch;

	u32 events;
	struct mthca_db_rec arm_db_rec;
	bool armed;

	spinlock_t lock; /* see above */
	u32 cons_index;
	u32 page_mask;
	struct mthca_hw_cqe *next_cqe;
	struct mthca_qp *last_qp;
	u32 last_qpn;
	struct mthca_cq_buf buf;
	struct mthca_cq_buf *resize_buf;
	struct mthca_db_rec ci_db_rec;
	struct list_head backlog;
	struct list_head wqs;
	struct mthca_moderation *moderation;

	struct work_struct sw_event;
	struct mutex resize_lock; /* see above */
	struct mthca_ucontext *context;
	struct mthca_queue_key *user_key;
};

static inline struct mthca_cq *to_mthca_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct mthca_cq, ib);
}

/* Does the chip know this CQ, and do all its completions come from there? */
static inline bool mthca_cq_plain(const struct mthca_cq *cq)
{
	return mthca_epoch_live(to_mthca(cq->ib.device), READ_ONCE(cq->plain_epoch));
}

/* Makes arms take the lock, until one of them finds that there is no more need. */
static inline void mthca_cq_forbid_lockless_arms(struct mthca_cq *cq)
{
	WRITE_ONCE(cq->lockless_epoch, MTHCA_NO_EPOCH);
}

static inline struct mthca_cq *mthca_cq_find(struct mthca_dev *dev, u32 cqn)
{
	struct mthca_cq *cq = mthca_registry_find(&dev->res->cqs, cqn);

	return likely(cq && cq->cqn == cqn) ? cq : NULL;
}

int mthca_cq_create_on_eq(struct mthca_dev *dev, struct mthca_cq *cq, struct mthca_eq *eq,
			  u32 cqe_cnt, struct ib_udata *udata);
void mthca_cq_destroy_on_eq(struct mthca_dev *dev, struct mthca_cq *cq);
int mthca_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		    struct ib_udata *udata);
int mthca_resize_cq(struct ib_cq *ibcq, int capacity, struct ib_udata *udata);
int mthca_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int mthca_cqs_replay(struct mthca_dev *dev);
void mthca_wake_user_cqs(struct mthca_dev *dev);

#endif
