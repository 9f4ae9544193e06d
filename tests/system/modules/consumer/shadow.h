/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the random verbs should have left in the driver and the chip. */
#ifndef CONSUMER_SHADOW_H
#define CONSUMER_SHADOW_H

#include "verbs.h"

#define WORLD_CQS	3
#define WORLD_SRQS	2
#define WORLD_QPS	6
#define DEEPEST		16
/* Completions are collected after each verb, so a CQ never holds more than one QP's. */
#define SMALLEST_CQ	(2 * DEEPEST)

/* Ids count up, and differ between the two queues of a QP. Those below @due must complete. */
struct shadow_queue {
	u32 posted;
	u32 due;
	u32 completed;
	enum ib_wc_status status;
};

struct shadow_srq {
	struct srq *real;
	u32 entries;
	struct shadow_queue receives;
};

struct shadow_qp {
	struct qp *real;
	struct shadow_srq *srq;
	enum ib_qp_state state;
	struct shadow_queue sends;
	struct shadow_queue receives;
};

/* A slot is empty while its real object is NULL. */
struct world {
	struct cq *cqs[WORLD_CQS];
	struct shadow_srq srqs[WORLD_SRQS];
	struct shadow_qp qps[WORLD_QPS];
	u32 refusals;
	u32 completions;
};

static inline struct shadow_queue *receives_of(struct shadow_qp *qp)
{
	return qp->srq ? &qp->srq->receives : &qp->receives;
}

/* shadow.c: valid verbs */
void shadow_make_qp(struct run *run, struct world *world, struct shadow_qp *qp);
void shadow_move(struct run *run, struct shadow_qp *qp, enum ib_qp_state to);
enum ib_qp_state random_next_state(struct run *run, enum ib_qp_state from);
void shadow_send(struct run *run, struct shadow_qp *qp);
void shadow_receive(struct run *run, struct shadow_qp *qp);
void shadow_collect(struct run *run, struct world *world, struct shadow_qp *qp);
u32 send_room(struct shadow_qp *qp);
u32 receive_room(struct shadow_qp *qp);

/* refusals.c: invalid ones */
void refuse_something(struct run *run, struct shadow_qp *qp);

#endif
