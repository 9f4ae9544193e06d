/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The send queue of an RC QP that can post fast registrations. */

#ifndef MTHCA_DATAPATH_SEND_FASTREG_H
#define MTHCA_DATAPATH_SEND_FASTREG_H

#include "datapath/send.h"
#include "mem/fast_mr.h"

/* Regions that are made one after another fall into different buckets. */
#define MTHCA_KEY_BUCKETS	128

/**
 * struct mthca_fastreg_wr - what is kept of a request until it completes
 * @link: its WQE
 * @change: what it does to a key, if it is a registration or an invalidation
 * @opcode: the request's
 * @signalled: the consumer wants its completion
 * @awaited: a later change of a key may be waiting for its completion
 * @after: the serial number of the request that must complete before @change
 * @sync_seq: the invalidation that must be synced before the chip gets the WQE
 */
struct mthca_fastreg_wr {
	struct mthca_link link;
	struct mthca_key_change change;
	enum ib_wr_opcode opcode;
	bool signalled;
	bool awaited;
	u64 after;
	u64 sync_seq;
};

/**
 * struct mthca_fastreg_sq - the progress of the requests in a send queue
 * @qp: whose queue it is; that queue's lock guards the rest
 * @waiter: its tasklet asks for SYNC_TPT, and moves the requests on
 * @applied: counts, like the queue's head, the requests whose change is made
 * @applied_index: the WQE of the next one
 * @linked: counts the requests that the chip has been given
 * @linked_index: the WQE of the next one
 * @sync_seq: the newest invalidation that a request here waits for
 * @serial: the serial number of the newest request. These never wrap.
 * @last_read: that of the newest RDMA read or atomic, which a fence waits for
 * @last_use: that of the newest request that names an lkey of each bucket
 * @wrs: the request in each WQE
 */
struct mthca_fastreg_sq {
	struct mthca_qp *qp;
	struct mthca_sync_waiter waiter;
	u32 applied;
	u32 applied_index;
	u32 linked;
	u32 linked_index;
	u64 sync_seq;
	u64 serial;
	u64 last_read;
	u64 last_use[MTHCA_KEY_BUCKETS];
	struct mthca_fastreg_wr wrs[];
};

static inline bool mthca_changes_key(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_REG_MR || opcode == IB_WR_LOCAL_INV;
}

int mthca_fastreg_sq_create(struct mthca_qp *qp);
void mthca_fastreg_sq_rewind(struct mthca_qp *qp);
void mthca_fastreg_sq_destroy(struct mthca_qp *qp);
void mthca_fastreg_sq_wake(struct mthca_qp *qp);
bool mthca_fastreg_sq_retire(struct mthca_qp *qp, u32 index, u32 count, enum ib_wc_opcode opcode,
			     struct ib_wc *wc);
int mthca_fastreg_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr);

#endif
