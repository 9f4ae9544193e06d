// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Between ib_core's QP attributes and the chip's QP context. Nothing here changes a QP. */

#include "verbs/av.h"
#include "verbs/pd.h"
#include "verbs/qp_context.h"
#include "verbs/srq.h"

#define MTHCA_LOG_MAX_MESSAGE		31
#define MTHCA_LOG_MAX_DATAGRAM		11
#define MTHCA_LOG_ACK_INTERVAL		10
#define MTHCA_LOG_FLIGHT_LIMIT		9

/* The chip schedules RC traffic apart from the rest, and the kernel's apart from that of users. */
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

/* The optional parameters: which fields of the context the chip is to take over */
static u32 mthca_optpar(int mask)
{
	static const struct {
		int mask;
		u32 optpar;
	} bits[] = {
		{ IB_QP_ALT_PATH, MTHCA_OPTPAR_ALTERNATE },
		{ IB_QP_ACCESS_FLAGS, MTHCA_OPTPAR_REMOTE_RIGHTS },
		{ IB_QP_PKEY_INDEX, MTHCA_OPTPAR_PKEY_INDEX },
		{ IB_QP_QKEY, MTHCA_OPTPAR_QKEY },
		{ IB_QP_MIN_RNR_TIMER, MTHCA_OPTPAR_RNR_TIMER },
		{ IB_QP_AV, MTHCA_OPTPAR_PRIMARY },
		{ IB_QP_MAX_QP_RD_ATOMIC, MTHCA_OPTPAR_REQUESTER_READS },
		{ IB_QP_MAX_DEST_RD_ATOMIC,
		  MTHCA_OPTPAR_RESPONDER_READS | MTHCA_OPTPAR_REMOTE_RIGHTS },
		{ IB_QP_PATH_MIG_STATE, MTHCA_OPTPAR_MIGRATION },
		{ IB_QP_PORT, MTHCA_OPTPAR_PORT },
		{ IB_QP_RETRY_CNT, MTHCA_OPTPAR_RETRIES },
		{ IB_QP_TIMEOUT, MTHCA_OPTPAR_ACK_TIMEOUT },
		{ IB_QP_RNR_RETRY, MTHCA_OPTPAR_RNR_RETRY | MTHCA_OPTPAR_ALTERNATE_RNR_RETRY },
	};
	u32 optpar = 0;

	for (int i = 0; i < ARRAY_SIZE(bits); i++)
		if (mask & bits[i].mask)
			optpar |= bits[i].optpar;
	return optpar;
}

/* An attribute, or 0 if the mask does not name it: then it may hold anything. */
#define mthca_given(attr, mask, bit, name) ((mask) & IB_QP_##bit ? (attr)->name : 0)

/* Programs ask for more retries and longer timers than exist, and mean "the most". */
static __be32 mthca_saturate(u32 value, const u32 field)
{
	return cpu_to_be32(min(value, field >> __ffs(field)) << __ffs(field));
}

static void mthca_encode_queues(struct mthca_dev *dev, const struct mthca_qp *qp,
				struct mthca_hw_qp_context *qpc)
{
	const struct mthca_wq_size *sq = &qp->sq.size, *rq = &qp->rq.size;

	qpc->uar = cpu_to_be32(qp->uar);
	qpc->qpn = cpu_to_be32(qp->qpn);
	qpc->pdn = cpu_to_be32(mthca_pdn(qp->ib.pd));
	qpc->wqe_lkey = cpu_to_be32(qp->qbuf.lkey);
	qpc->send_cqn = cpu_to_be32(qp->sq.cq->cqn);
	qpc->recv_cqn = cpu_to_be32(qp->rq.cq->cqn);
	if (qp->srq)
		qpc->srqn = cpu_to_be32(MTHCA_QPC_HAS_SRQ | qp->srq->srqn);
	if (!dev->memfree)
		return;

	qpc->sizes |= be32_encode_bits(order_base_2(rq->wqe_cnt), MTHCA_QPC_RQ_LOG_DEPTH) |
		      be32_encode_bits(rq->wqe_shift - MTHCA_DS_SHIFT, MTHCA_QPC_RQ_STRIDE) |
		      be32_encode_bits(order_base_2(sq->wqe_cnt), MTHCA_QPC_SQ_LOG_DEPTH) |
		      be32_encode_bits(sq->wqe_shift - MTHCA_DS_SHIFT, MTHCA_QPC_SQ_STRIDE);
	qpc->sq_base = cpu_to_be32(sq->offset);
	qpc->sq_db_rec = cpu_to_be32(qp->sq.db_rec.index);
	qpc->rq_base = cpu_to_be32(rq->offset);
	qpc->rq_db_rec = cpu_to_be32(qp->rq.db_rec.index);
}

static void mthca_encode_paths(struct mthca_dev *dev, const struct mthca_qp *qp, u32 port_num,
			       const struct ib_qp_attr *attr, int mask,
			       struct mthca_hw_qp_context *qpc)
{
	struct mthca_hw_av *primary = &qpc->primary, *alternate = &qpc->alternate;
	u8 rnr_retry = mthca_given(attr, mask, RNR_RETRY, rnr_retry);
	u16 pkey_index = mthca_given(attr, mask, PKEY_INDEX, pkey_index);
	u8 timeout = mthca_given(attr, mask, TIMEOUT, timeout);

	if (mask & IB_QP_PORT || mthca_is_special(qp->ib.qp_type))
		primary->port_pkey = be32_encode_bits(port_num, MTHCA_AV_PORT);
	primary->port_pkey |= be32_encode_bits(pkey_index, MTHCA_PATH_PKEY_INDEX);
	if (mask & IB_QP_AV)
		mthca_av_encode(dev, primary, &attr->ah_attr, port_num, 0);
	primary->gid_rate |= mthca_saturate(timeout, MTHCA_PATH_ACK_TIMEOUT);

	if (mask & IB_QP_ALT_PATH) {
		alternate->port_pkey =
			be32_encode_bits(attr->alt_port_num, MTHCA_AV_PORT) |
			be32_encode_bits(attr->alt_pkey_index, MTHCA_PATH_PKEY_INDEX);
		mthca_av_encode(dev, alternate, &attr->alt_ah_attr, attr->alt_port_num, 0);
		alternate->gid_rate |= mthca_saturate(attr->alt_timeout, MTHCA_PATH_ACK_TIMEOUT);
	}

	primary->lids |= mthca_saturate(rnr_retry, MTHCA_PATH_RNR_RETRY);
	alternate->lids |= mthca_saturate(rnr_retry, MTHCA_PATH_RNR_RETRY);
}

static void mthca_encode_requester(const struct mthca_qp *qp, const struct ib_qp_attr *attr,
				   int mask, struct mthca_hw_qp_context *qpc)
{
	u8 reads = mthca_given(attr, mask, MAX_QP_RD_ATOMIC, max_rd_atomic);
	u8 retries = mthca_given(attr, mask, RETRY_CNT, retry_cnt);
	u32 word = MTHCA_QPC_WRITE | FIELD_PREP(MTHCA_QPC_LOG_READS, order_base_2(reads)) |
		   FIELD_PREP(MTHCA_QPC_LOG_ACK_INTERVAL, MTHCA_LOG_ACK_INTERVAL) |
		   FIELD_PREP(MTHCA_QPC_LOG_FLIGHT_LIMIT, MTHCA_LOG_FLIGHT_LIMIT);

	/* The logarithm cannot say 0 reads. For that, reads and atomics are not allowed. */
	if (reads)
		word |= MTHCA_QPC_READ | MTHCA_QPC_ATOMIC;
	if (qp->signal_all)
		word |= MTHCA_QPC_SIGNAL_ALL;
	qpc->requester = cpu_to_be32(word) | mthca_saturate(retries, MTHCA_QPC_RETRIES);
	qpc->send_psn = cpu_to_be32(mthca_given(attr, mask, SQ_PSN, sq_psn) & MTHCA_QPC_PSN);
}

static u32 mthca_remote_rights(const struct mthca_qp_settings *settings)
{
	u32 access = settings->access;

	if (!settings->responder_reads)
		access &= IB_ACCESS_REMOTE_WRITE;
	return (access & IB_ACCESS_REMOTE_READ ? MTHCA_QPC_READ : 0) |
	       (access & IB_ACCESS_REMOTE_WRITE ? MTHCA_QPC_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_ATOMIC ? MTHCA_QPC_ATOMIC : 0);
}

static void mthca_encode_responder(struct mthca_dev *dev, const struct mthca_qp *qp,
				   const struct mthca_qp_settings *settings,
				   const struct ib_qp_attr *attr, int mask,
				   struct mthca_hw_qp_context *qpc)
{
	const struct mthca_table *rdbs = mthca_table(dev, MTHCA_TABLE_RDB);
	u8 reads = mthca_given(attr, mask, MAX_DEST_RD_ATOMIC, max_dest_rd_atomic);
	u8 rnr_timer = mthca_given(attr, mask, MIN_RNR_TIMER, min_rnr_timer);
	u32 word = MTHCA_QPC_SIGNAL_ALL | FIELD_PREP(MTHCA_QPC_LOG_READS, order_base_2(reads));

	if (mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC))
		word |= mthca_remote_rights(settings);
	if (qp->srq)
		word |= MTHCA_QPC_NO_CREDITS;
	qpc->responder = cpu_to_be32(word);
	qpc->rnr_recv_psn = mthca_saturate(rnr_timer, MTHCA_QPC_RNR_TIMER) |
			    cpu_to_be32(mthca_given(attr, mask, RQ_PSN, rq_psn) & MTHCA_QPC_PSN);
	qpc->rdb = cpu_to_be32(mthca_table_address(rdbs, qp->qpn & dev->res->qps.mask));
	qpc->qkey = cpu_to_be32(mthca_given(attr, mask, QKEY, qkey));
}

static void mthca_encode_schedule(struct mthca_dev *dev, const struct mthca_qp *qp,
				  struct mthca_hw_qp_context *qpc)
{
	u32 queue = qp->user_key ? MTHCA_SCHEDULE_USER : MTHCA_SCHEDULE_KERNEL;

	if (dev->memfree)
		qpc->sizes |= be32_encode_bits(queue, MTHCA_QPC_SCHEDULE);
	else
		qpc->tavor_schedule = be32_encode_bits(queue, MTHCA_QPC_SCHEDULE);
	qpc->optpar |= cpu_to_be32(MTHCA_OPTPAR_SCHEDULE);
}

/**
 * mthca_qp_encode() - fill the mailbox of a transition
 * @qp: the QP, still in its old state
 * @settings: its settings, with this change applied
 * @attr: the change, already checked
 * @mask: which attributes of it count
 * @to: the new state
 * @qpc: the mailbox
 *
 * A field that @mask does not name is zero, as it is under the stock driver.
 */
void mthca_qp_encode(const struct mthca_qp *qp, const struct mthca_qp_settings *settings,
		     const struct ib_qp_attr *attr, int mask, enum ib_qp_state to,
		     struct mthca_hw_qp_context *qpc)
{
	u32 migration = mthca_given(attr, mask, PATH_MIG_STATE, path_mig_state);
	u32 remote_qpn = mthca_given(attr, mask, DEST_QPN, dest_qp_num);
	struct mthca_dev *dev = to_mthca(qp->ib.device);

	memset(qpc, 0, sizeof(*qpc));
	qpc->optpar = cpu_to_be32(mthca_optpar(mask));
	qpc->flags = cpu_to_be32(MTHCA_QPC_WQE_EVENTS |
				 FIELD_PREP(MTHCA_QPC_STATE, mthca_hw_states[to]) |
				 FIELD_PREP(MTHCA_QPC_SERVICE, mthca_services[qp->ib.qp_type]) |
				 FIELD_PREP(MTHCA_QPC_MIGRATION, mthca_hw_migrations[migration]));
	if (qp->datagram)
		qpc->sizes = be32_encode_bits(IB_MTU_2048, MTHCA_QPC_MTU) |
			     be32_encode_bits(MTHCA_LOG_MAX_DATAGRAM, MTHCA_QPC_LOG_MAX_MESSAGE);
	else if (mask & IB_QP_PATH_MTU)
		qpc->sizes = be32_encode_bits(attr->path_mtu, MTHCA_QPC_MTU) |
			     be32_encode_bits(MTHCA_LOG_MAX_MESSAGE, MTHCA_QPC_LOG_MAX_MESSAGE);
	qpc->remote_qpn = cpu_to_be32(remote_qpn & MTHCA_NUMBER);

	mthca_encode_queues(dev, qp, qpc);
	mthca_encode_requester(qp, attr, mask, qpc);
	mthca_encode_responder(dev, qp, settings, attr, mask, qpc);
	mthca_encode_paths(dev, qp, settings->port_num, attr, mask, qpc);
	if (qp->ib.qp_type == IB_QPT_RC && to == IB_QPS_RTR)
		mthca_encode_schedule(dev, qp, qpc);
}

/* Reads one of the tables above backwards. Returns -1 if it does not have @value. */
static int mthca_index_of(const u8 *table, size_t size, u8 value)
{
	const u8 *found = memchr(table, value, size);

	return found ? found - table : -1;
}

static void mthca_decode_paths(const struct mthca_qp *qp, const struct mthca_hw_qp_context *qpc,
			       struct ib_qp_attr *attr)
{
	const struct mthca_hw_av *primary = &qpc->primary, *alternate = &qpc->alternate;
	struct mthca_dev *dev = to_mthca(qp->ib.device);

	attr->port_num = be32_get_bits(primary->port_pkey, MTHCA_AV_PORT);
	attr->pkey_index = be32_get_bits(primary->port_pkey, MTHCA_PATH_PKEY_INDEX);
	attr->rnr_retry = be32_get_bits(primary->lids, MTHCA_PATH_RNR_RETRY);
	attr->timeout = be32_get_bits(primary->gid_rate, MTHCA_PATH_ACK_TIMEOUT);
	if (qp->datagram)
		return;

	mthca_av_decode(dev, &attr->ah_attr, primary);
	attr->alt_port_num = be32_get_bits(alternate->port_pkey, MTHCA_AV_PORT);
	attr->alt_pkey_index = be32_get_bits(alternate->port_pkey, MTHCA_PATH_PKEY_INDEX);
	attr->alt_timeout = be32_get_bits(alternate->gid_rate, MTHCA_PATH_ACK_TIMEOUT);
	mthca_av_decode(dev, &attr->alt_ah_attr, alternate);
}

/**
 * mthca_qp_decode() - read the answer of QUERY_QP
 * @qp: the QP
 * @qpc: that answer
 * @attr: is zeroed, and gets all but the capacities
 *
 * Return: 0, or -EIO if the answer names no state that the QP can be in.
 */
int mthca_qp_decode(const struct mthca_qp *qp, const struct mthca_hw_qp_context *qpc,
		    struct ib_qp_attr *attr)
{
	u8 hw_state = be32_get_bits(qpc->flags, MTHCA_QPC_STATE);
	u32 responder = be32_to_cpu(qpc->responder);
	int state, migration;

	attr->sq_draining = hw_state == MTHCA_HW_DRAINING;
	state = mthca_index_of(mthca_hw_states, sizeof(mthca_hw_states),
			       attr->sq_draining ? MTHCA_HW_DRAINED : hw_state);
	migration = mthca_index_of(mthca_hw_migrations, sizeof(mthca_hw_migrations),
				   be32_get_bits(qpc->flags, MTHCA_QPC_MIGRATION));
	if (state <= IB_QPS_RESET) {
		mthca_warn_ratelimited(to_mthca(qp->ib.device), "Firmware reports an impossible state for QP %#x: %#x\n",
				       qp->qpn, be32_to_cpu(qpc->flags));
		return -EIO;
	}

	attr->qp_state = state;
	attr->path_mig_state = migration < 0 ? IB_MIG_MIGRATED : migration;
	attr->path_mtu = be32_get_bits(qpc->sizes, MTHCA_QPC_MTU);
	attr->qkey = be32_to_cpu(qpc->qkey);
	attr->dest_qp_num = be32_get_bits(qpc->remote_qpn, MTHCA_NUMBER);
	attr->sq_psn = be32_get_bits(qpc->send_psn, MTHCA_QPC_PSN);
	attr->rq_psn = be32_get_bits(qpc->rnr_recv_psn, MTHCA_QPC_PSN);
	attr->min_rnr_timer = be32_get_bits(qpc->rnr_recv_psn, MTHCA_QPC_RNR_TIMER);
	attr->retry_cnt = be32_get_bits(qpc->requester, MTHCA_QPC_RETRIES);
	attr->max_rd_atomic = BIT(be32_get_bits(qpc->requester, MTHCA_QPC_LOG_READS));
	attr->max_dest_rd_atomic = BIT(FIELD_GET(MTHCA_QPC_LOG_READS, responder));
	attr->qp_access_flags = (responder & MTHCA_QPC_READ ? IB_ACCESS_REMOTE_READ : 0) |
				(responder & MTHCA_QPC_WRITE ? IB_ACCESS_REMOTE_WRITE : 0) |
				(responder & MTHCA_QPC_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0);
	mthca_decode_paths(qp, qpc, attr);
	return 0;
}
