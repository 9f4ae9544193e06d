/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Queue pairs. */

#ifndef MTHCA_QP_H
#define MTHCA_QP_H

#include "cq.h"
#include "datapath/work_queue.h"

/* What a transition must know of the earlier ones */
struct mthca_qp_settings {
	u32 access;
	u8 responder_reads;
	u8 port_num;
	u8 alt_port_num;		/* 0 while no alternate path is loaded */
	u16 pkey_index;
	u32 qkey;
};

/**
 * struct mthca_qp - a queue pair
 * @ib: ib_core's part
 * @qpn: its number in the chip. That of a QP0 or QP1 is not 0 or 1.
 * @state: its state as we last knew it. The chip enters SQE and ERR by itself.
 * @send_ops: what it can send, indexed by ib_core's opcode
 * @qbuf: the memory of both work queues, with the receive queue first
 * @srq: the SRQ that it receives from, or NULL
 * @max_inline: the most bytes that a send can carry in its WQE
 * @datagram: it is a UD QP, a QP0 or a QP1
 * @signal_all: every send gives a completion
 * @checksum_bits: what IB_SEND_IP_CSUM adds to a WQE, or 0 if the card cannot do that
 * @sq: the send queue
 * @rq: the receive queue
 * @psn: of the next packet of a QP0 or QP1; under the send queue's lock
 * @fastreg_sq: is set if it can post fast registrations
 * @lock: guards transitions and queries, and with them @settings
 * @settings: some attributes that earlier transitions have set
 * @uar: the doorbell page that may ring for it
 * @user_key: where a process keeps the queues; NULL for a QP of the kernel
 * @memberships: its multicast groups; under the lock of the MGM table
 * @work: does for a kernel QP what the chip will not; see mthca_qp_work()
 * @migrated: it has moved to its alternate path, which @settings does not know yet
 * @last_wqe_reported: its consumer has had IB_EVENT_QP_LAST_WQE_REACHED
 */
struct mthca_qp {
	struct ib_qp ib;
	u32 qpn;
	enum ib_qp_state state;
	const struct mthca_send_op *send_ops;
	struct mthca_queue_buf qbuf;
	struct mthca_srq *srq;
	u32 max_inline;
	bool datagram;
	bool signal_all;
	__be32 checksum_bits;
	struct mthca_wq sq;
	struct mthca_wq rq;
	u32 psn;
	struct mthca_fastreg_sq *fastreg_sq;

	struct mutex lock; /* see above */
	struct mthca_qp_settings settings;
	u32 uar;
	struct mthca_queue_key *user_key;
	struct list_head memberships;
	struct work_struct work;
	bool migrated;
	bool last_wqe_reported;
};

static inline struct mthca_qp *to_mthca_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct mthca_qp, ib);
}

static inline struct mthca_qp *mthca_qp_find(struct mthca_dev *dev, u32 qpn)
{
	struct mthca_qp *qp = mthca_registry_find(&dev->res->qps, qpn);

	return likely(qp && qp->qpn == qpn) ? qp : NULL;
}

/* Has a reset made the chip forget this QP? One in RESET was not known to it anyway. */
static inline bool mthca_qp_lost(const struct mthca_qp *qp)
{
	return mthca_epoch_dead(to_mthca(qp->ib.device), READ_ONCE(qp->sq.epoch));
}

/* QP0 and QP1, which carry management datagrams */
static inline bool mthca_is_special(enum ib_qp_type type)
{
	return type == IB_QPT_SMI || type == IB_QPT_GSI;
}

int mthca_special_qps_init(struct mthca_dev *dev);
void mthca_special_qps_cleanup(struct mthca_dev *dev);
int mthca_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
int mthca_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

#endif
