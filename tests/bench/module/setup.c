// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The queues, each connected to itself. */

#include "bench.h"

static int connect_to_self(struct bench *bench, struct ib_qp *qp)
{
	const int connected[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
			       IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC |
			       IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
			       IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC,
	};
	const int datagram[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY,
		[IB_QPS_RTS] = IB_QP_SQ_PSN,
	};
	const int *masks = qp->qp_type == IB_QPT_UD ? datagram : connected;
	struct ib_qp_attr attr = {
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = IB_ACCESS_REMOTE_WRITE,
		.ah_attr = bench->self,
		.path_mtu = IB_MTU_2048,
		.dest_qp_num = qp->qp_num,
		.timeout = 20,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
	int err = 0;

	for (attr.qp_state = IB_QPS_INIT; !err && attr.qp_state <= IB_QPS_RTS;
	     attr.qp_state++)
		err = ib_modify_qp(qp, &attr, IB_QP_STATE | masks[attr.qp_state]);
	return err;
}

/* Stores @object in @place and is true, unless @object is an error. */
#define keep(place, object) ({						\
	typeof(place) made = (object);					\
									\
	place = IS_ERR(made) ? NULL : made;				\
	!!(place);							\
})

static bool make_qp(struct bench *bench, struct ib_qp **qp, enum ib_qp_type type,
		    struct ib_srq *srq)
{
	struct ib_qp_init_attr init = {
		.send_cq = bench->send_cq,
		.recv_cq = bench->recv_cq,
		.srq = srq,
		.cap = { DEPTH, DEPTH, ENTRIES, 1 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = type,
	};

	return keep(*qp, ib_create_qp(bench->pd, &init)) &&
	       !connect_to_self(bench, *qp);
}

bool set_up(struct bench *bench)
{
	struct ib_srq_init_attr srq = { .attr = { DEPTH, 1 } };
	struct ib_cq_init_attr cq = { .cqe = 4 * DEPTH };
	struct ib_device *device = bench->device;
	struct ib_port_attr port;

	bench->buffer = dma_alloc_coherent(device->dma_device, PAGE_SIZE,
					   &bench->dma, GFP_KERNEL);
	if (!bench->buffer || ib_query_port(device, 1, &port))
		return false;
	bench->self.type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_port_num(&bench->self, 1);
	rdma_ah_set_dlid(&bench->self, port.lid);

	if (!keep(bench->pd, ib_alloc_pd(device, IB_PD_UNSAFE_GLOBAL_RKEY)) ||
	    !keep(bench->send_cq, ib_create_cq(device, NULL, NULL, NULL, &cq)) ||
	    !keep(bench->recv_cq, ib_create_cq(device, take_notice, NULL, NULL, &cq)) ||
	    !keep(bench->srq, ib_create_srq(bench->pd, &srq)) ||
	    !keep(bench->ah, rdma_create_ah(bench->pd, &bench->self, 0)) ||
	    !make_qp(bench, &bench->ud, IB_QPT_UD, NULL) ||
	    !make_qp(bench, &bench->shared, IB_QPT_RC, bench->srq))
		return false;
	for (int i = 0; i < QPS; i++)
		if (!make_qp(bench, &bench->rc[i], IB_QPT_RC, NULL))
			return false;

	for (int i = 0; i < ENTRIES; i++)
		bench->gather[i] = (struct ib_sge){ bench->dma + i * BYTES, BYTES,
						    bench->pd->local_dma_lkey };
	bench->scatter = (struct ib_sge){ bench->dma + PAGE_SIZE / 2, PAGE_SIZE / 2,
					  bench->pd->local_dma_lkey };
	return true;
}

void tear_down(struct bench *bench)
{
	for (int i = 0; i < QPS && bench->rc[i]; i++)
		ib_destroy_qp(bench->rc[i]);
	if (bench->shared)
		ib_destroy_qp(bench->shared);
	if (bench->ud)
		ib_destroy_qp(bench->ud);
	if (bench->ah)
		rdma_destroy_ah(bench->ah, 0);
	if (bench->srq)
		ib_destroy_srq(bench->srq);
	if (bench->recv_cq)
		ib_destroy_cq(bench->recv_cq);
	if (bench->send_cq)
		ib_destroy_cq(bench->send_cq);
	if (bench->pd)
		ib_dealloc_pd(bench->pd);
	if (bench->buffer)
		dma_free_coherent(bench->device->dma_device, PAGE_SIZE,
				  bench->buffer, bench->dma);
}
