// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The queues, each connected to itself. */

#include "bench.h"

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

	return !store_object(*qp, ib_create_qp(bench->pd, &init)) &&
	       !bring_up(*qp, connection_to(bench->self.ib.dlid, (*qp)->qp_num));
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
	bench->self = address_of(port.lid);

	if (store_object(bench->pd, ib_alloc_pd(device, IB_PD_UNSAFE_GLOBAL_RKEY)) ||
	    store_object(bench->send_cq, ib_create_cq(device, NULL, NULL, NULL, &cq)) ||
	    store_object(bench->recv_cq, ib_create_cq(device, take_notice, NULL, NULL, &cq)) ||
	    store_object(bench->srq, ib_create_srq(bench->pd, &srq)) ||
	    store_object(bench->ah, rdma_create_ah(bench->pd, &bench->self, 0)) ||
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
