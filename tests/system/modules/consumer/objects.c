// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making and connecting the objects that scenarios use. */

#include "verbs.h"

const char *service_name(enum ib_qp_type type)
{
	return type == IB_QPT_RC ? "RC" : type == IB_QPT_UC ? "UC" : "UD";
}

static void count_completion_event(struct ib_cq *ib, void *context)
{
	struct cq *cq = context;

	/* Consumers take spinlocks here, which sleep on a real-time kernel. */
	WARN_ON_ONCE(IS_ENABLED(CONFIG_PREEMPT_RT) && irqs_disabled());
	if (cq->on_event)
		cq->on_event(cq->context);
	atomic_inc(&cq->events);
}

static int destroy_cq(void *object)
{
	struct cq *cq = object;

	return ib_destroy_cq_user(cq->ib, NULL);
}

struct cq *make_cq(struct run *run, u32 size)
{
	struct ib_cq_init_attr attr = { .cqe = size };
	struct cq *cq = allocate(run, sizeof(*cq));

	cq->ib = must_make(run, ib_create_cq(run->device, count_completion_event, NULL, cq, &attr));
	hold(run, cq, destroy_cq);
	require(run, cq->ib->cqe >= size, "a CQ for %u entries holds %d", size, cq->ib->cqe);
	return cq;
}

static int free_managed_cq(void *object)
{
	struct cq *cq = object;

	ib_free_cq(cq->ib);
	return 0;
}

/* A CQ that ib_core polls, on any of the device's vectors. */
struct cq *make_managed_cq(struct run *run, u32 size, enum ib_poll_context context)
{
	struct cq *cq = allocate(run, sizeof(*cq));

	cq->ib = must_make(run, ib_alloc_cq_any(run->device, NULL, size, context));
	hold(run, cq, free_managed_cq);
	return cq;
}

static void count_srq_event(struct ib_event *event, void *context)
{
	struct srq *srq = context;

	if (event->event == IB_EVENT_SRQ_LIMIT_REACHED && event->element.srq == srq->ib)
		atomic_inc(&srq->limit_events);
}

static int destroy_srq(void *object)
{
	struct srq *srq = object;

	return ib_destroy_srq_user(srq->ib, NULL);
}

struct srq *make_srq(struct run *run, u32 size, u32 entries)
{
	struct srq *srq = allocate(run, sizeof(*srq));
	struct ib_srq_init_attr attr = {
		.event_handler = count_srq_event,
		.srq_context = srq,
		.attr = { .max_wr = size, .max_sge = entries },
	};

	srq->ib = must_make(run, ib_create_srq(run->pd, &attr));
	hold(run, srq, destroy_srq);
	srq->capacity = attr.attr.max_wr;
	require(run, srq->capacity >= size, "an SRQ for %u holds %u", size, srq->capacity);
	return srq;
}

static int destroy_ah(void *ah)
{
	return rdma_destroy_ah_user(ah, 0, NULL);
}

struct ib_ah *make_ah(struct run *run, struct ib_pd *pd, struct rdma_ah_attr *address, u32 flags)
{
	bool atomic = !(flags & RDMA_CREATE_AH_SLEEPABLE);
	struct ib_ah *ah;

	if (atomic)
		local_irq_disable();
	ah = rdma_create_ah(pd, address, flags);
	if (atomic)
		local_irq_enable();
	hold(run, must_make(run, ah), destroy_ah);
	return ah;
}

static void count_qp_event(struct ib_event *event, void *context)
{
	struct qp *qp = context;

	if (event->event == IB_EVENT_QP_LAST_WQE_REACHED && event->element.qp == qp->ib)
		atomic_inc(&qp->last_wqe_events);
}

static int destroy_qp(void *object)
{
	struct qp *qp = object;
	int error = ib_destroy_qp(qp->ib);

	return qp->ah ? destroy_ah(qp->ah) ?: error : error;
}

struct qp *make_wished_qp(struct run *run, const struct qp_wish *wish)
{
	struct qp *qp = allocate(run, sizeof(*qp));
	u32 depth = wish->depth ?: 16, entries = wish->entries ?: 1;
	struct ib_qp_init_attr attr = {
		.event_handler = count_qp_event,
		.qp_context = qp,
		.qp_type = wish->type ?: IB_QPT_RC,
		.sq_sig_type = wish->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.srq = wish->srq ? wish->srq->ib : NULL,
		.cap.max_send_wr = depth,
		.cap.max_send_sge = entries,
		.cap.max_recv_wr = wish->srq ? 0 : depth,
		.cap.max_recv_sge = wish->srq ? 0 : entries,
		.cap.max_inline_data = wish->inline_size,
	};
	struct rdma_ah_attr address = address_of(run->lid);

	qp->send_cq = wish->send_cq ?: make_cq(run, 2 * depth);
	qp->recv_cq = wish->recv_cq ?: make_cq(run, wish->srq ? wish->srq->capacity : 2 * depth);
	attr.send_cq = qp->send_cq->ib;
	attr.recv_cq = qp->recv_cq->ib;
	qp->ib = must_make(run, ib_create_qp(run->pd, &attr));
	hold(run, qp, destroy_qp);
	qp->cap = attr.cap;
	qp->peer = qp->ib->qp_num;
	if (attr.qp_type == IB_QPT_UD)
		qp->ah = must_make(run, rdma_create_ah(run->pd, &address, 0));
	return qp;
}

/* Fills @attr for a transition, and returns the mask of what that transition demands. */
int describe_transition(struct run *run, struct qp *qp, enum ib_qp_state from,
			enum ib_qp_state to, struct ib_qp_attr *attr)
{
	*attr = connection_to(run->lid, qp->peer);
	attr->qp_state = to;
	return IB_QP_STATE | (to == from + 1 ? required_mask(qp->ib->qp_type, to) : 0);
}

/* For the transitions that take no attribute. */
void move_qp(struct run *run, struct qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	must(run, ib_modify_qp(qp->ib, &attr, IB_QP_STATE));
}

enum ib_qp_state qp_state(struct run *run, struct qp *qp)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	must(run, ib_query_qp(qp->ib, &attr, IB_QP_STATE, &init));
	return attr.qp_state;
}

/* Sends posted from now on stay outstanding, whatever the service. The queue must be idle. */
void pause_sends(struct run *run, struct qp *qp)
{
	move_qp(run, qp, IB_QPS_SQD);
	require_equal(run, qp_state(run, qp), IB_QPS_SQD);
}

static void connect_qp(struct run *run, struct qp *qp, struct qp *peer)
{
	qp->peer = peer->ib->qp_num;
	must(run, bring_up(qp->ib, connection_to(run->lid, qp->peer)));
}

/* Takes both from RESET to RTS. With no @peer, @qp is its own. */
struct qp *connect_qps(struct run *run, struct qp *qp, struct qp *peer)
{
	connect_qp(run, qp, peer ?: qp);
	if (peer)
		connect_qp(run, peer, qp);
	return qp;
}

/* With the model's poor hash, enough for a chain. */
#define GROUPS		3
#define GROUP_LID	0xc001

struct membership {
	struct ib_qp *qp;
	union ib_gid group;
};

static int leave_group(void *object)
{
	struct membership *membership = object;

	return ib_detach_mcast(membership->qp, &membership->group, GROUP_LID);
}

void join_groups(struct run *run, struct qp *qp)
{
	struct membership *memberships = allocate(run, GROUPS * sizeof(*memberships));

	for (int i = 0; i < GROUPS; i++) {
		memberships[i] = (struct membership){ qp->ib, { .raw = { 0xff, 0x12, [15] = i } } };
		must(run, ib_attach_mcast(qp->ib, &memberships[i].group, GROUP_LID));
		hold(run, &memberships[i], leave_group);
	}
}
