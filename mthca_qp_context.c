// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Between ib_core's QP attributes and the chip's QP context. Pure functions. */

#include "ah.h"
#include "qp.h"
#include "user.h"

#define MTHCA_LOG_MAX_MESSAGE		31
#define MTHCA_LOG_MAX_DATAGRAM		11
#define MTHCA_LOG_ACK_INTERVAL		10
#define MTHCA_LOG_FLIGHT_LIMIT		9
/* RC traffic is scheduled apart from the rest, and the kernel's from users'. */
#define MTHCA_SCHEDULE_KERNEL		1
#define MTHCA_SCHEDULE_USER		2

static const u8 mthca_hw_states[] = {
	[IB_QPS_RESET] = MTHCA_HW_RESET,
	[IB_QPS_INIT] = MTHCA_HW_INIT,
	[IB_QPS_RTR] = MTHCA_HW_RTR,
	[IB_QPS_RTS] = MTHCA_HW_RTS,
	[IB_QPS_SQD] = MTHCA_HW_DRAINED,
	[IB_QPS_SQE] = MTHCA_HW_SQE,
	[IB_QPS_ERR] = MTHCA_HW_ERR,
};

static const u8 mthca_hw_migrations[] = {
	[IB_MIG_MIGRATED] = MTHCA_MIGRATION_MIGRATED,
	[IB_MIG_REARM] = MTHCA_MIGRATION_REARM,
	[IB_MIG_ARMED] = MTHCA_MIGRATION_ARMED,
};

static const u8 mthca_services[] = {
	[IB_QPT_SMI] = MTHCA_SERVICE_MLX,
	[IB_QPT_GSI] = MTHCA_SERVICE_MLX,
	[IB_QPT_RC] = MTHCA_SERVICE_RC,
	[IB_QPT_UC] = MTHCA_SERVICE_UC,
	[IB_QPT_UD] = MTHCA_SERVICE_UD,
};

static u32 mthca_options(int mask)
{
	static const struct {
		int mask;
		u32 options;
	} loads[] = {
		{ IB_QP_ALT_PATH, MTHCA_LOAD_ALTERNATE },
		{ IB_QP_ACCESS_FLAGS, MTHCA_LOAD_REMOTE_RIGHTS },
		{ IB_QP_PKEY_INDEX, MTHCA_LOAD_PKEY_INDEX },
		{ IB_QP_QKEY, MTHCA_LOAD_QKEY },
		{ IB_QP_MIN_RNR_TIMER, MTHCA_LOAD_RNR_TIMER },
		{ IB_QP_AV, MTHCA_LOAD_PRIMARY },
		{ IB_QP_MAX_QP_RD_ATOMIC, MTHCA_LOAD_REQUESTER_READS },
		{ IB_QP_MAX_DEST_RD_ATOMIC,
		  MTHCA_LOAD_RESPONDER_READS | MTHCA_LOAD_REMOTE_RIGHTS },
		{ IB_QP_PATH_MIG_STATE, MTHCA_LOAD_MIGRATION },
		{ IB_QP_PORT, MTHCA_LOAD_PORT },
		{ IB_QP_RETRY_CNT, MTHCA_LOAD_RETRIES },
		{ IB_QP_TIMEOUT, MTHCA_LOAD_ACK_TIMEOUT },
		{ IB_QP_RNR_RETRY,
		  MTHCA_LOAD_RNR_RETRY | MTHCA_LOAD_ALTERNATE_RNR_RETRY },
	};
	u32 options = 0;

	for (int i = 0; i < ARRAY_SIZE(loads); i++)
		if (mask & loads[i].mask)
			options |= loads[i].options;
	return options;
}

/* An attribute that the mask does not name may hold anything. */
#define mthca_given(attr, mask, bit, name) \
	((mask) & IB_QP_##bit ? (attr)->name : 0)

/* Programs ask for more retries and longer timers than exist, and mean "the most". */
static __be32 mthca_saturate(u32 value, const u32 field)
{
	return cpu_to_be32(min(value, field >> __ffs(field)) << __ffs(field));
}

static void mthca_encode_queues(struct mthca_dev *dev, const struct mthca_qp *qp,
				struct mthca_hw_qp_context *context)
{
	const struct mthca_shape *sq = &qp->sq.shape, *rq = &qp->rq.shape;

	context->uar = cpu_to_be32(qp->uar);
	context->number = cpu_to_be32(qp->number);
	context->pd = cpu_to_be32(mthca_pd_number(qp->ib.pd));
	context->wqe_lkey = cpu_to_be32(qp->ring.mkey.key);
	context->send_cq = cpu_to_be32(qp->sq.cq->number);
	context->recv_cq = cpu_to_be32(qp->rq.cq->number);
	if (qp->srq)
		context->srq = cpu_to_be32(MTHCA_QPC_HAS_SRQ | qp->srq->number);
	if (!dev->memfree)
		return;

	context->sizes |=
		be32_encode_bits(order_base_2(rq->depth), MTHCA_QPC_RQ_LOG_DEPTH) |
		be32_encode_bits(rq->shift - MTHCA_UNIT_SHIFT, MTHCA_QPC_RQ_STRIDE) |
		be32_encode_bits(order_base_2(sq->depth), MTHCA_QPC_SQ_LOG_DEPTH) |
		be32_encode_bits(sq->shift - MTHCA_UNIT_SHIFT, MTHCA_QPC_SQ_STRIDE);
	context->sq_base = cpu_to_be32(sq->offset);
	context->sq_record = cpu_to_be32(qp->sq.record.index);
	context->rq_base = cpu_to_be32(rq->offset);
	context->rq_record = cpu_to_be32(qp->rq.record.index);
}

static void mthca_encode_paths(struct mthca_dev *dev, const struct mthca_qp *qp,
			       const struct mthca_qp_settings *settings,
			       const struct ib_qp_attr *attr, int mask,
			       struct mthca_hw_qp_context *context)
{
	struct mthca_hw_path *primary = &context->primary;
	struct mthca_hw_path *alternate = &context->alternate;
	__be32 rnr_retry = mthca_saturate(mthca_given(attr, mask, RNR_RETRY, rnr_retry),
					  MTHCA_PATH_RNR_RETRY);

	if (mask & IB_QP_PORT || mthca_is_special(qp->ib.qp_type))
		primary->port_pkey = be32_encode_bits(settings->port, MTHCA_ROUTE_PORT);
	primary->port_pkey |= be32_encode_bits(mthca_given(attr, mask, PKEY_INDEX, pkey_index),
					       MTHCA_PATH_PKEY_INDEX);
	if (mask & IB_QP_AV)
		mthca_route_encode(dev, &primary->route, &attr->ah_attr, settings->port, 0);
	primary->route.global |= mthca_saturate(mthca_given(attr, mask, TIMEOUT, timeout),
						MTHCA_PATH_ACK_TIMEOUT);

	if (mask & IB_QP_ALT_PATH) {
		alternate->port_pkey =
			be32_encode_bits(attr->alt_port_num, MTHCA_ROUTE_PORT) |
			be32_encode_bits(attr->alt_pkey_index, MTHCA_PATH_PKEY_INDEX);
		mthca_route_encode(dev, &alternate->route, &attr->alt_ah_attr,
				   attr->alt_port_num, 0);
		alternate->route.global |= mthca_saturate(attr->alt_timeout,
							  MTHCA_PATH_ACK_TIMEOUT);
	}
	primary->route.local |= rnr_retry;
	alternate->route.local |= rnr_retry;
}

/* A depth of 0 has no encoding: it withdraws reads and atomics instead. */
static void mthca_encode_requester(const struct mthca_qp *qp,
				   const struct ib_qp_attr *attr, int mask,
				   struct mthca_hw_qp_context *context)
{
	u8 reads = mthca_given(attr, mask, MAX_QP_RD_ATOMIC, max_rd_atomic);

	context->requester = cpu_to_be32(MTHCA_QPC_WRITE |
		FIELD_PREP(MTHCA_QPC_LOG_ACK_INTERVAL, MTHCA_LOG_ACK_INTERVAL) |
		FIELD_PREP(MTHCA_QPC_LOG_FLIGHT_LIMIT, MTHCA_LOG_FLIGHT_LIMIT) |
		FIELD_PREP(MTHCA_QPC_LOG_READS, order_base_2(reads)) |
		(reads ? MTHCA_QPC_READ | MTHCA_QPC_ATOMIC : 0) |
		(qp->signal_all ? MTHCA_QPC_SIGNAL_ALL : 0));
	context->requester |= mthca_saturate(mthca_given(attr, mask, RETRY_CNT, retry_cnt),
					     MTHCA_QPC_RETRIES);
	context->send_psn = cpu_to_be32(mthca_given(attr, mask, SQ_PSN, sq_psn) &
					MTHCA_QPC_PSN);
}

static void mthca_encode_responder(struct mthca_dev *dev,
				   const struct mthca_qp *qp,
				   const struct mthca_qp_settings *settings,
				   const struct ib_qp_attr *attr, int mask,
				   struct mthca_hw_qp_context *context)
{
	u8 reads = mthca_given(attr, mask, MAX_DEST_RD_ATOMIC, max_dest_rd_atomic);
	u32 access = 0;
	u64 rdb = mthca_area_address(mthca_area(dev, MTHCA_AREA_RDB),
				     qp->number & dev->qps.mask);

	if (mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC))
		access = settings->access;
	if (!settings->responder_reads)
		access &= IB_ACCESS_REMOTE_WRITE;

	context->responder = cpu_to_be32(MTHCA_QPC_SIGNAL_ALL |
		FIELD_PREP(MTHCA_QPC_LOG_READS, order_base_2(reads)) |
		(access & IB_ACCESS_REMOTE_READ ? MTHCA_QPC_READ : 0) |
		(access & IB_ACCESS_REMOTE_WRITE ? MTHCA_QPC_WRITE : 0) |
		(access & IB_ACCESS_REMOTE_ATOMIC ? MTHCA_QPC_ATOMIC : 0) |
		(qp->srq ? MTHCA_QPC_NO_CREDITS : 0));
	context->rnr_recv_psn =
		mthca_saturate(mthca_given(attr, mask, MIN_RNR_TIMER, min_rnr_timer),
			       MTHCA_QPC_RNR_TIMER) |
		cpu_to_be32(mthca_given(attr, mask, RQ_PSN, rq_psn) & MTHCA_QPC_PSN);
	context->rdb = cpu_to_be32(lower_32_bits(rdb));
	context->qkey = cpu_to_be32(mthca_given(attr, mask, QKEY, qkey));
}

static void mthca_encode_schedule(struct mthca_dev *dev,
				  const struct mthca_qp *qp,
				  struct mthca_hw_qp_context *context)
{
	u32 number = qp->user_ring ? MTHCA_SCHEDULE_USER : MTHCA_SCHEDULE_KERNEL;
	__be32 queue = be32_encode_bits(number, MTHCA_QPC_SCHEDULE);

	if (dev->memfree)
		context->sizes |= queue;
	else
		context->tavor_schedule = queue;
	context->options |= cpu_to_be32(MTHCA_LOAD_SCHEDULE);
}

/**
 * mthca_qp_encode() - fill the mailbox of a transition
 * @qp: the QP, still in its old state
 * @settings: its settings, with this change applied
 * @attr: the change, already checked
 * @mask: which attributes of it count
 * @to: the new state
 * @context: the mailbox
 *
 * A field that @mask does not name is zero, as it is on every card under Linux.
 */
void mthca_qp_encode(const struct mthca_qp *qp,
		     const struct mthca_qp_settings *settings,
		     const struct ib_qp_attr *attr, int mask,
		     enum ib_qp_state to, struct mthca_hw_qp_context *context)
{
	u32 migration = mthca_given(attr, mask, PATH_MIG_STATE, path_mig_state);
	struct mthca_dev *dev = to_mthca(qp->ib.device);

	memset(context, 0, sizeof(*context));
	context->options = cpu_to_be32(mthca_options(mask));
	context->flags = cpu_to_be32(MTHCA_QPC_WQE_EVENTS |
		FIELD_PREP(MTHCA_QPC_STATE, mthca_hw_states[to]) |
		FIELD_PREP(MTHCA_QPC_SERVICE, mthca_services[qp->ib.qp_type]) |
		FIELD_PREP(MTHCA_QPC_MIGRATION, mthca_hw_migrations[migration]));
	if (qp->datagram)
		context->sizes = be32_encode_bits(IB_MTU_2048, MTHCA_QPC_MTU) |
			be32_encode_bits(MTHCA_LOG_MAX_DATAGRAM, MTHCA_QPC_LOG_MAX_MESSAGE);
	else if (mask & IB_QP_PATH_MTU)
		context->sizes = be32_encode_bits(attr->path_mtu, MTHCA_QPC_MTU) |
			be32_encode_bits(MTHCA_LOG_MAX_MESSAGE, MTHCA_QPC_LOG_MAX_MESSAGE);
	context->remote_number =
		cpu_to_be32(mthca_given(attr, mask, DEST_QPN, dest_qp_num) &
			    MTHCA_NUMBER);

	mthca_encode_queues(dev, qp, context);
	mthca_encode_requester(qp, attr, mask, context);
	mthca_encode_responder(dev, qp, settings, attr, mask, context);
	mthca_encode_paths(dev, qp, settings, attr, mask, context);
	if (qp->ib.qp_type == IB_QPT_RC && to == IB_QPS_RTR)
		mthca_encode_schedule(dev, qp, context);
}

static int mthca_find(const u8 *table, size_t size, u8 value)
{
	const u8 *found = memchr(table, value, size);

	return found ? found - table : -1;
}

static void mthca_decode_paths(struct mthca_dev *dev,
			       const struct mthca_hw_qp_context *context,
			       struct ib_qp_attr *attr)
{
	const struct mthca_hw_path *alternate = &context->alternate;

	mthca_route_decode(dev, &attr->ah_attr, &context->primary.route,
			   attr->port_num);

	attr->alt_port_num = be32_get_bits(alternate->port_pkey, MTHCA_ROUTE_PORT);
	attr->alt_pkey_index = be32_get_bits(alternate->port_pkey,
					     MTHCA_PATH_PKEY_INDEX);
	attr->alt_timeout = be32_get_bits(alternate->route.global,
					  MTHCA_PATH_ACK_TIMEOUT);
	mthca_route_decode(dev, &attr->alt_ah_attr, &alternate->route,
			   attr->alt_port_num);
}

/* Fills a zeroed @attr with all but the capacities. */
int mthca_qp_decode(const struct mthca_qp *qp,
		    const struct mthca_hw_qp_context *context,
		    struct ib_qp_attr *attr)
{
	u8 hw_state = be32_get_bits(context->flags, MTHCA_QPC_STATE);
	const struct mthca_hw_path *path = &context->primary;
	struct mthca_dev *dev = to_mthca(qp->ib.device);
	u32 responder = be32_to_cpu(context->responder);
	int state, migration;

	attr->sq_draining = hw_state == MTHCA_HW_DRAINING;
	state = mthca_find(mthca_hw_states, sizeof(mthca_hw_states),
			   attr->sq_draining ? MTHCA_HW_DRAINED : hw_state);
	migration = mthca_find(mthca_hw_migrations, sizeof(mthca_hw_migrations),
			       be32_get_bits(context->flags, MTHCA_QPC_MIGRATION));
	if (state <= IB_QPS_RESET) {
		mthca_complain(dev, "Firmware reports an impossible state for QP %#x: %#x\n",
			       qp->number, be32_to_cpu(context->flags));
		return -EIO;
	}

	attr->qp_state = state;
	attr->path_mig_state = migration < 0 ? IB_MIG_MIGRATED : migration;
	attr->path_mtu = be32_get_bits(context->sizes, MTHCA_QPC_MTU);
	attr->qkey = be32_to_cpu(context->qkey);
	attr->dest_qp_num = be32_get_bits(context->remote_number, MTHCA_NUMBER);
	attr->sq_psn = be32_get_bits(context->send_psn, MTHCA_QPC_PSN);
	attr->rq_psn = be32_get_bits(context->rnr_recv_psn, MTHCA_QPC_PSN);
	attr->min_rnr_timer = be32_get_bits(context->rnr_recv_psn,
					    MTHCA_QPC_RNR_TIMER);
	attr->retry_cnt = be32_get_bits(context->requester, MTHCA_QPC_RETRIES);
	attr->max_rd_atomic = BIT(be32_get_bits(context->requester,
						MTHCA_QPC_LOG_READS));
	attr->max_dest_rd_atomic = BIT(FIELD_GET(MTHCA_QPC_LOG_READS, responder));
	attr->qp_access_flags =
		(responder & MTHCA_QPC_READ ? IB_ACCESS_REMOTE_READ : 0) |
		(responder & MTHCA_QPC_WRITE ? IB_ACCESS_REMOTE_WRITE : 0) |
		(responder & MTHCA_QPC_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0);

	attr->port_num = be32_get_bits(path->port_pkey, MTHCA_ROUTE_PORT);
	attr->pkey_index = be32_get_bits(path->port_pkey, MTHCA_PATH_PKEY_INDEX);
	attr->rnr_retry = be32_get_bits(path->route.local, MTHCA_PATH_RNR_RETRY);
	attr->timeout = be32_get_bits(path->route.global, MTHCA_PATH_ACK_TIMEOUT);
	if (!qp->datagram)
		mthca_decode_paths(dev, context, attr);
	return 0;
}
