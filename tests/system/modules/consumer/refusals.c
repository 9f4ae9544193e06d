// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Invalid verbs. Each must give the documented errno and change nothing. */

#include "shadow.h"

/* Just above @limit, or so far above that arithmetic on it overflows. */
static u32 beyond(struct run *run, u32 limit)
{
	return one_in(run, 2) ? limit + 1 : one_in(run, 2) ? S32_MAX : U32_MAX;
}

static void refuse_cq(struct run *run, struct shadow_qp *qp)
{
	struct ib_cq_init_attr attr = { .cqe = 1 };
	u32 size = beyond(run, run->device->attrs.max_cqe);
	int error = -EINVAL;
	struct ib_cq *cq;

	switch (random_below(run, 3)) {
	case 0:
		require_equal(run, ib_resize_cq(qp->real->send_cq->ib, one_in(run, 2) ? size : 0),
			      -EINVAL);
		return;
	case 1:
		attr.cqe = size;
		break;
	default:
		attr.flags = IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
		error = -EOPNOTSUPP;
	}
	cq = ib_create_cq(run->device, NULL, NULL, NULL, &attr);
	if (!IS_ERR(cq))
		ib_destroy_cq(cq);
	require_equal(run, PTR_ERR_OR_ZERO(cq), error);
}

static void refuse_srq(struct run *run, struct shadow_qp *qp)
{
	const struct ib_device_attr *limits = &run->device->attrs;
	struct ib_srq_init_attr init = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ib_srq *srq;

	if (qp->srq && one_in(run, 2)) {
		init.attr.srq_limit = beyond(run, qp->srq->real->capacity + 1);
		require_equal(run, ib_modify_srq(qp->srq->real->ib, &init.attr,
						 one_in(run, 2) ? IB_SRQ_LIMIT : IB_SRQ_MAX_WR),
			      -EINVAL);
		return;
	}
	if (one_in(run, 2))
		init.attr.max_wr = beyond(run, limits->max_srq_wr);
	else
		init.attr.max_sge = beyond(run, limits->max_srq_sge);
	srq = ib_create_srq(run->pd, &init);
	if (!IS_ERR(srq))
		ib_destroy_srq(srq);
	require_equal(run, PTR_ERR_OR_ZERO(srq), -EINVAL);
}

static void refuse_qp(struct run *run, struct shadow_qp *like)
{
	const struct ib_device_attr *limits = &run->device->attrs;
	struct ib_qp_init_attr attr = {
		.qp_type = like->real->ib->qp_type,
		.send_cq = like->real->ib->send_cq,
		.recv_cq = like->real->ib->recv_cq,
		.cap = { 1, 1, 1, 1 },
	};
	u32 choice = random_below(run, 8);
	struct ib_qp *qp;

	switch (choice) {
	case 0:
		attr.cap.max_send_wr = beyond(run, limits->max_qp_wr);
		break;
	case 1:
		attr.cap.max_recv_wr = beyond(run, limits->max_qp_wr);
		break;
	case 2:
		attr.cap.max_send_sge = beyond(run, limits->max_send_sge);
		break;
	case 3:
		attr.cap.max_recv_sge = beyond(run, limits->max_recv_sge);
		break;
	case 4:
		attr.cap.max_inline_data = beyond(run, 1024);
		break;
	case 5:
		attr.qp_type = IB_QPT_RAW_PACKET;
		break;
	case 6:
		attr.create_flags = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
		break;
	default:
		attr.qp_type = one_in(run, 2) ? IB_QPT_SMI : IB_QPT_GSI;
		attr.port_num = PORT;
	}
	qp = ib_create_qp(run->pd, &attr);
	if (!IS_ERR(qp))
		ib_destroy_qp(qp);
	require(run, PTR_ERR_OR_ZERO(qp) == (choice < 5 ? -EINVAL : choice < 7 ? -EOPNOTSUPP : -EBUSY),
		"bad QP %u gave %d", choice, PTR_ERR_OR_ZERO(qp));
}

/* Puts one attribute out of range, and returns its mask bit. */
static int spoil_attribute(struct run *run, struct shadow_qp *qp, struct ib_qp_attr *attr)
{
	const struct ib_device_attr *limits = &run->device->attrs;

	switch (random_below(run, 8)) {
	case 0:
		attr->port_num = one_in(run, 2) ? 0 : run->device->phys_port_cnt + 1;
		return IB_QP_PORT;
	case 1:
		attr->pkey_index = limits->max_pkeys;
		return IB_QP_PKEY_INDEX;
	case 2:
		attr->path_mtu = one_in(run, 2) ? 0 : IB_MTU_4096;
		return IB_QP_PATH_MTU;
	case 3:
		attr->max_dest_rd_atomic = limits->max_qp_rd_atom + 1;
		return IB_QP_MAX_DEST_RD_ATOMIC;
	case 4:
		attr->max_rd_atomic = limits->max_qp_init_rd_atom + 1;
		return IB_QP_MAX_QP_RD_ATOMIC;
	case 5:
		attr->cur_qp_state = qp->state == IB_QPS_RTS ? IB_QPS_SQD : IB_QPS_RTS;
		return IB_QP_CUR_STATE;
	case 6:
		attr->ah_attr.port_num = run->device->phys_port_cnt + 1;
		return IB_QP_AV;
	default:
		return IB_QP_CAP;
	}
}

static void refuse_transition(struct run *run, struct shadow_qp *qp)
{
	enum ib_qp_state to = one_in(run, 4) ? random_below(run, IB_QPS_ERR + 1) :
					       random_next_state(run, qp->state);
	struct ib_qp_attr attr;
	int mask = describe_transition(run, qp->real, qp->state, to, &attr);
	int error = -EINVAL, result;

	if (!ib_modify_qp_is_ok(qp->state, to, qp->real->ib->qp_type, mask)) {
		/* Illegal as it is. */
	} else if (mask != IB_QP_STATE && one_in(run, 4)) {
		mask &= ~BIT(__fls(mask));
	} else if (one_in(run, 16)) {
		mask |= IB_QP_RATE_LIMIT;
		error = -EOPNOTSUPP;
	} else {
		mask |= spoil_attribute(run, qp, &attr);
	}
	/* ib_core trusts the kernel's callers with the port, and indexes its own table by it. */
	if (mask & IB_QP_PORT && !rdma_is_port_valid(run->device, attr.port_num))
		result = run->device->ops.modify_qp(qp->real->ib, &attr, mask, NULL);
	else
		result = ib_modify_qp(qp->real->ib, &attr, mask);
	require(run, result == error, "going to state %d with mask %#x gave %d", to, mask, result);
}

/* Returns the errno that @send now deserves. */
static int spoil_send(struct run *run, struct shadow_qp *qp, struct send *send,
		      struct ib_sge *entries)
{
	static const enum ib_wr_opcode unknown[] = {
		IB_WR_LSO, IB_WR_RDMA_READ_WITH_INV, IB_WR_MASKED_ATOMIC_CMP_AND_SWP, 0x7fff, -1,
	};
	bool reliable = qp->real->ib->qp_type == IB_QPT_RC;

	if (qp->state < IB_QPS_RTS)
		return -EINVAL;
	if (!send_room(qp))
		return -ENOMEM;

	switch (random_below(run, 5)) {
	case 0:
		send->wr.opcode = unknown[random_below(run, ARRAY_SIZE(unknown))];
		break;
	case 1:
		send->wr.sg_list = entries;
		send->wr.num_sge = one_in(run, 4) ? -1 : qp->real->cap.max_send_sge + 1;
		break;
	case 2:
		send->entry.length = SZ_2G + 1;
		break;
	case 3:
		send->wr.send_flags |= IB_SEND_INLINE;
		send->entry.addr = (uintptr_t)run->memory->source;
		send->entry.length = qp->real->cap.max_inline_data + 1;
		break;
	default:
		/* An atomic has the wrong size here, and only RC can read. */
		send->wr.opcode = reliable ? IB_WR_ATOMIC_FETCH_AND_ADD : IB_WR_RDMA_READ;
	}
	return -EINVAL;
}

static struct ib_sge *many_entries(struct run *run)
{
	u32 count = run->device->attrs.max_send_sge + 1;
	struct ib_sge *entries = allocate(run, count * sizeof(*entries));

	for (u32 i = 0; i < count; i++)
		entries[i] = entry_at(run, run->memory->landing, 1);
	return entries;
}

static void refuse_send(struct run *run, struct shadow_qp *qp)
{
	const struct ib_send_wr *bad = NULL;
	struct send send;
	int error, result;

	build_send(run, qp->real, &send, IB_WR_SEND, U32_MAX);
	error = spoil_send(run, qp, &send, many_entries(run));
	result = ib_post_send(qp->real->ib, &send.wr, &bad);
	require(run, result == error, "opcode %d, flags %#x, %d entries of %u bytes gave %d",
		send.wr.opcode, send.wr.send_flags, send.wr.num_sge, send.entry.length, result);
	require(run, bad == &send.wr, "bad_wr is not the refused send");
}

static void refuse_receive(struct run *run, struct shadow_qp *qp)
{
	const struct ib_recv_wr *bad = NULL;
	struct receive receive;
	int error = -EINVAL;

	build_receive(run, &receive, U32_MAX);
	if (qp->srq ? one_in(run, 4) : qp->state == IB_QPS_RESET) {
		require_equal(run, ib_post_recv(qp->real->ib, &receive.wr, &bad), -EINVAL);
	} else {
		if (!receive_room(qp)) {
			error = -ENOMEM;
		} else if (one_in(run, 2)) {
			receive.entry.length = SZ_2G + 1;
		} else {
			receive.wr.sg_list = many_entries(run);
			receive.wr.num_sge = one_in(run, 4) ? -1 :
				1 + (qp->srq ? qp->srq->entries : qp->real->cap.max_recv_sge);
		}
		require_equal(run, try_receives(qp->real, &receive, &bad), error);
	}
	require(run, bad == &receive.wr, "bad_wr is not the refused receive");
}

struct snapshot {
	struct ib_qp_attr qp;
	struct ib_srq_attr srq;
	int cq_size;
};

static struct snapshot *take_snapshot(struct run *run, struct shadow_qp *qp)
{
	struct snapshot *snapshot = allocate(run, sizeof(*snapshot));
	struct ib_qp_init_attr init;

	must(run, ib_query_qp(qp->real->ib, &snapshot->qp, IB_QP_ATTR_STANDARD_BITS, &init));
	/* On UC the last packets may still be on their way when the send has completed. */
	if (qp->real->ib->qp_type == IB_QPT_UC)
		snapshot->qp.rq_psn = 0;
	if (qp->srq)
		must(run, ib_query_srq(qp->srq->real->ib, &snapshot->srq));
	snapshot->cq_size = qp->real->send_cq->ib->cqe;
	return snapshot;
}

/* A request that was taken after all would also complete, which the shadow would notice. */
void refuse_something(struct run *run, struct shadow_qp *qp)
{
	static void (*const refusals[])(struct run *run, struct shadow_qp *qp) = {
		refuse_cq, refuse_srq, refuse_qp, refuse_transition, refuse_transition,
		refuse_send, refuse_send, refuse_receive,
	};
	void (*refusal)(struct run *run, struct shadow_qp *qp) =
		refusals[random_below(run, ARRAY_SIZE(refusals))];
	unsigned long mark = mark_holdings(run);
	struct snapshot *before = take_snapshot(run, qp);

	refusal(run, qp);
	require(run, !memcmp(before, take_snapshot(run, qp), sizeof(*before)),
		"%ps changed what the queries give", refusal);
	release_since(run, mark);
}
