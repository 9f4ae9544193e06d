/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * How every test module sets up verbs objects: the scenarios, the steered QP, the
 * benchmarks and KUnit. It uses ib_core alone, so it works with any driver.
 */
#ifndef HARNESS_KERNEL_H
#define HARNESS_KERNEL_H

#include <rdma/ib_verbs.h>

#define PORT		1
#define QKEY		0x1e57
#define REMOTE_ACCESS	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)
#define RETRY_FOR_EVER	7

/* Stores @object in @place and yields 0, or stores NULL and yields the error that it is. */
#define store_object(place, object) ({					\
	typeof(place) made = (object);					\
									\
	place = IS_ERR(made) ? NULL : made;				\
	PTR_ERR_OR_ZERO(made);						\
})

/* The attributes that a QP needs to enter @state from the state before it */
static inline int required_mask(enum ib_qp_type type, enum ib_qp_state state)
{
	bool rc = type == IB_QPT_RC, connected = rc || type == IB_QPT_UC;

	switch (state) {
	case IB_QPS_INIT:
		return IB_QP_PKEY_INDEX | (connected ? IB_QP_ACCESS_FLAGS : IB_QP_QKEY) |
		       (type > IB_QPT_GSI ? IB_QP_PORT : 0);
	case IB_QPS_RTR:
		return (connected ? IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN : 0) |
		       (rc ? IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER : 0);
	case IB_QPS_RTS:
		return IB_QP_SQ_PSN | (rc ? IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
					    IB_QP_MAX_QP_RD_ATOMIC : 0);
	default:
		return 0;
	}
}

static inline struct rdma_ah_attr address_of(u16 lid)
{
	return (struct rdma_ah_attr){
		.type = RDMA_AH_ATTR_TYPE_IB,
		.port_num = PORT,
		.ib.dlid = lid,
	};
}

/* All attributes of a QP whose peer is QP @qpn at @lid */
static inline struct ib_qp_attr connection_to(u16 lid, u32 qpn)
{
	return (struct ib_qp_attr){
		.port_num = PORT,
		.qkey = QKEY,
		.qp_access_flags = REMOTE_ACCESS,
		.ah_attr = address_of(lid),
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = qpn,
		.max_dest_rd_atomic = 4,
		.max_rd_atomic = 4,
		.min_rnr_timer = IB_RNR_TIMER_005_12,
		.timeout = 20,
		.retry_cnt = 7,
		.rnr_retry = RETRY_FOR_EVER,
	};
}

/* Takes a QP from RESET to RTS. */
static inline int bring_up(struct ib_qp *qp, struct ib_qp_attr attr)
{
	int err = 0;

	for (attr.qp_state = IB_QPS_INIT; !err && attr.qp_state <= IB_QPS_RTS; attr.qp_state++)
		err = ib_modify_qp(qp, &attr, IB_QP_STATE | required_mask(qp->qp_type, attr.qp_state));
	return err;
}

/* ib_core's own global key allows no atomics, so this asks the driver as ib_core would. */
static inline struct ib_mr *make_dma_mr(struct ib_pd *pd, int access)
{
	struct ib_mr *mr = pd->device->ops.get_dma_mr(pd, access);

	if (!IS_ERR(mr)) {
		mr->device = pd->device;
		mr->pd = pd;
		mr->type = IB_MR_TYPE_DMA;
		mr->uobject = NULL;
	}
	return mr;
}

static inline int destroy_dma_mr(void *object)
{
	struct ib_mr *mr = object;

	return mr->device->ops.dereg_mr(mr, NULL);
}

#endif
