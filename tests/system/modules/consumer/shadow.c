// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Valid verbs on a QP that is its own peer, each with its effect on the shadow. */

#include "shadow.h"

#define FIRST_SEND_ID	BIT(30)

static void forget(struct shadow_queue *queue)
{
	queue->due = queue->posted;
	queue->completed = queue->posted;
}

void shadow_make_qp(struct run *run, struct world *world, struct shadow_qp *qp)
{
	struct shadow_srq *srq = &world->srqs[random_below(run, WORLD_SRQS)];
	struct qp_wish wish = {};

	*qp = (struct shadow_qp){ .srq = srq->real && one_in(run, 2) ? srq : NULL };
	wish.type = IB_QPT_RC + random_below(run, 3);
	wish.send_cq = world->cqs[random_below(run, WORLD_CQS)];
	wish.recv_cq = world->cqs[random_below(run, WORLD_CQS)];
	wish.srq = qp->srq ? srq->real : NULL;
	wish.depth = 1 + random_below(run, DEEPEST);
	wish.entries = 1 + random_below(run, run->device->attrs.max_send_sge);
	wish.inline_size = random_below(run, 128);
	qp->real = make_wished_qp(run, &wish);
	qp->sends.posted = FIRST_SEND_ID;
	forget(&qp->sends);
}

/* Mostly towards RTS, where the most can happen. */
enum ib_qp_state random_next_state(struct run *run, enum ib_qp_state from)
{
	if (from == IB_QPS_RESET)
		return one_in(run, 16) ? IB_QPS_RESET : IB_QPS_INIT;
	if (from == IB_QPS_ERR || one_in(run, 8))
		return one_in(run, 2) ? IB_QPS_RESET : IB_QPS_ERR;
	if (from == IB_QPS_INIT)
		return one_in(run, 8) ? IB_QPS_INIT : IB_QPS_RTR;
	return from != IB_QPS_RTR && one_in(run, 3) ? IB_QPS_SQD : IB_QPS_RTS;
}

static void follow_state(struct shadow_qp *qp)
{
	enum ib_wc_status status = qp->state == IB_QPS_ERR ? IB_WC_WR_FLUSH_ERR : IB_WC_SUCCESS;

	qp->sends.status = status;
	qp->receives.status = status;
	if (qp->state == IB_QPS_RTS || qp->state == IB_QPS_ERR)
		qp->sends.due = qp->sends.posted;
	if (qp->state == IB_QPS_ERR)
		qp->receives.due = qp->receives.posted;
}

void shadow_move(struct run *run, struct shadow_qp *qp, enum ib_qp_state to)
{
	struct ib_qp_attr attr;
	int mask = describe_transition(run, qp->real, qp->state, to, &attr);

	must(run, ib_modify_qp(qp->real->ib, &attr, mask));
	require_equal(run, qp_state(run, qp->real), to);
	qp->state = to;
	if (to == IB_QPS_RESET) {
		forget(&qp->sends);
		forget(&qp->receives);
	}
	follow_state(qp);
}

u32 send_room(struct shadow_qp *qp)
{
	return qp->real->cap.max_send_wr - (qp->sends.posted - qp->sends.completed);
}

u32 receive_room(struct shadow_qp *qp)
{
	struct shadow_queue *queue = receives_of(qp);
	u32 depth = qp->srq ? qp->srq->real->capacity : qp->real->cap.max_recv_wr;

	return depth - (queue->posted - queue->completed);
}

/* Turns a plain send into any request that the QP can carry out in its present state. */
static void vary_send(struct run *run, struct shadow_qp *qp, struct send *send)
{
	static const enum ib_wr_opcode one_sided[] = {
		IB_WR_RDMA_WRITE, IB_WR_RDMA_READ, IB_WR_ATOMIC_FETCH_AND_ADD,
		IB_WR_ATOMIC_CMP_AND_SWP,
	};
	struct shadow_queue *receives = receives_of(qp);
	enum ib_qp_type type = qp->real->ib->qp_type;
	struct ib_send_wr *next = send->wr.next;
	u64 id = send->wr.wr_id;

	if (qp->state == IB_QPS_RTS && receives->due != receives->posted && !one_in(run, 4)) {
		receives->due++;
		send->wr.opcode = one_in(run, 2) ? IB_WR_SEND : IB_WR_SEND_WITH_IMM;
		if (qp->real->cap.max_inline_data >= MESSAGE_SIZE && one_in(run, 2)) {
			send->wr.send_flags |= IB_SEND_INLINE;
			send->entry.addr = (uintptr_t)run->memory->source;
		}
	} else if (type == IB_QPT_UD) {
		send->ud.remote_qpn = UNUSED_NUMBER;
	} else {
		u32 choices = type == IB_QPT_RC ? ARRAY_SIZE(one_sided) : 1;

		build_send(run, qp->real, send, one_sided[random_below(run, choices)], id);
		send->wr.next = next;
	}
	if (type == IB_QPT_RC && one_in(run, 4))
		send->wr.send_flags |= IB_SEND_FENCE;
	if (one_in(run, 4))
		send->wr.send_flags |= IB_SEND_SOLICITED;
}

void shadow_send(struct run *run, struct shadow_qp *qp)
{
	struct send *list;
	u32 count;

	if (qp->state < IB_QPS_RTS || !send_room(qp))
		return;
	count = 1 + random_below(run, send_room(qp));
	list = build_sends(run, qp->real, IB_WR_SEND, qp->sends.posted, count);
	for (u32 i = 0; i < count; i++)
		vary_send(run, qp, &list[i]);
	post(run, qp->real, list);
	release(run, list);
	qp->sends.posted += count;
	follow_state(qp);
}

void shadow_receive(struct run *run, struct shadow_qp *qp)
{
	struct shadow_queue *queue = receives_of(qp);
	u32 count;

	if ((qp->state == IB_QPS_RESET && !qp->srq) || !receive_room(qp))
		return;
	count = 1 + random_below(run, receive_room(qp));
	post_receives(run, qp->real, queue->posted, count);
	queue->posted += count;
	follow_state(qp);
}

static bool is_next(const struct ib_wc *wc, const struct shadow_queue *queue)
{
	return queue->completed != queue->due && wc->wr_id == queue->completed &&
	       wc->status == queue->status;
}

static void collect_from(struct run *run, struct world *world, struct shadow_qp *qp, struct cq *cq)
{
	struct ib_wc wc;

	while (ib_poll_cq(cq->ib, 1, &wc) > 0) {
		bool is_receive = wc.wr_id < FIRST_SEND_ID;
		struct shadow_queue *queue = is_receive ? receives_of(qp) : &qp->sends;

		require(run, wc.qp == qp->real->ib && is_next(&wc, queue),
			"request %llu completed with '%s' out of turn", wc.wr_id,
			ib_wc_status_msg(wc.status));
		require(run, cq == (is_receive ? qp->real->recv_cq : qp->real->send_cq),
			"request %llu completed in the wrong CQ", wc.wr_id);
		queue->completed++;
		world->completions++;
	}
}

static u32 still_due(struct run *run, struct world *world, struct shadow_qp *qp)
{
	struct shadow_queue *receives = receives_of(qp);

	for (int i = 0; i < WORLD_CQS; i++)
		collect_from(run, world, qp, world->cqs[i]);
	return qp->sends.due - qp->sends.completed + receives->due - receives->completed;
}

/* Takes what the last verb, on @qp, made due. No other QP may have anything to say. */
void shadow_collect(struct run *run, struct world *world, struct shadow_qp *qp)
{
	await(run, !still_due(run, world, qp), "completion of %u requests",
	      still_due(run, world, qp));
}
