// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Counts the instructions of the fast verbs of any driver, at load. Under
 * QEMU's -icount the cycle counter counts instructions, so the least of a few
 * rounds is exact. Each message goes over loopback and is checked on arrival.
 */

#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/timex.h>
#include <rdma/ib_verbs.h>

MODULE_DESCRIPTION("Instruction counts of posting, polling and arming");
MODULE_LICENSE("Dual BSD/GPL");

#define ROUNDS		20
#define LIST		16
#define QPS		64
#define DEPTH		64
#define ENTRIES		4
#define BYTES		64
#define QKEY		0x11111111
#define PATIENCE_MS	60000

struct bench {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *send_cq, *recv_cq;
	struct ib_srq *srq;
	struct ib_ah *ah;
	struct ib_qp *rc[QPS], *shared, *ud;
	struct rdma_ah_attr self;
	void *buffer;
	u64 dma;

	struct ib_sge gather[ENTRIES], scatter;
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_ud_wr ud;
	} sends[LIST];
	struct ib_recv_wr recvs[LIST];
	struct ib_wc wcs[LIST];
	u64 post_send, post_recv, poll;	/* the least so far */
	bool failed;
};

/* What one row of rounds sends, and to where */
struct shape {
	const char *name;
	enum { RC, SHARED, UD, MIXED } queue;
	enum ib_wr_opcode opcode;
	int entries;
	int count;
};

static const struct shape shapes[] = {
	{ "rc-1", RC, IB_WR_SEND, 1, 1 },
	{ "rc-16", RC, IB_WR_SEND, 1, LIST },
	{ "write-1", RC, IB_WR_RDMA_WRITE_WITH_IMM, 1, 1 },
	{ "write-16", RC, IB_WR_RDMA_WRITE_WITH_IMM, 1, LIST },
	{ "gather-1", RC, IB_WR_SEND, ENTRIES, 1 },
	{ "gather-16", RC, IB_WR_SEND, ENTRIES, LIST },
	{ "ud-1", UD, IB_WR_SEND, 1, 1 },
	{ "ud-16", UD, IB_WR_SEND, 1, LIST },
	{ "srq-1", SHARED, IB_WR_SEND, 1, 1 },
	{ "srq-16", SHARED, IB_WR_SEND, 1, LIST },
	{ "mixed-16", MIXED, IB_WR_SEND, 1, LIST },
};

/* Lowers @least to the cost of @call, less that of reading the counter. */
#define measure(least, call) ({						\
	cycles_t t0, t1, t2;						\
	int result;							\
									\
	local_irq_disable();						\
	t0 = get_cycles();						\
	t1 = get_cycles();						\
	result = (call);						\
	t2 = get_cycles();						\
	local_irq_enable();						\
	least = min_t(u64, least, t2 - t1 - (t1 - t0));			\
	result;								\
})

static void expect(struct bench *bench, bool truth, const char *what)
{
	if (truth)
		return;
	pr_err("failed: %s\n", what);
	bench->failed = true;
}

static void report(struct bench *bench, const char *verb, const char *shape,
		   u64 instructions)
{
	if (!bench->failed)
		pr_info("%s %s %s %llu\n", dev_name(&bench->device->dev), verb,
			shape, instructions);
}

static void fill_lists(struct bench *bench, const struct shape *shape, int count)
{
	for (int i = 0; i < count; i++) {
		bool last = i == count - 1;

		bench->recvs[i] = (struct ib_recv_wr){
			.next = last ? NULL : &bench->recvs[i + 1],
			.wr_id = i,
			.sg_list = &bench->scatter,
			.num_sge = 1,
		};
		bench->sends[i].wr = (struct ib_send_wr){
			.next = last ? NULL : &bench->sends[i + 1].wr,
			.wr_id = i,
			.sg_list = bench->gather,
			.num_sge = shape->entries,
			.opcode = shape->opcode,
			.send_flags = IB_SEND_SIGNALED,
		};
		if (shape->queue == UD) {
			bench->sends[i].ud.ah = bench->ah;
			bench->sends[i].ud.remote_qpn = bench->ud->qp_num;
			bench->sends[i].ud.remote_qkey = QKEY;
		} else {
			bench->sends[i].rdma.remote_addr = bench->scatter.addr;
			bench->sends[i].rdma.rkey = bench->pd->unsafe_global_rkey;
		}
	}
}

static void await_sends(struct bench *bench, int count)
{
	struct ib_wc wc;

	for (int waited = 0; count && waited < PATIENCE_MS; ) {
		if (ib_poll_cq(bench->send_cq, 1, &wc) == 1) {
			expect(bench, wc.status == IB_WC_SUCCESS, "a send succeeds");
			count--;
		} else {
			msleep(20);
			waited += 20;
		}
	}
	expect(bench, !count, "all sends complete");
}

static void post_both(struct bench *bench, struct ib_qp *qp)
{
	const struct ib_send_wr *bad_send;
	const struct ib_recv_wr *bad_recv;
	int err;

	if (qp->srq)
		err = measure(bench->post_recv,
			      ib_post_srq_recv(qp->srq, bench->recvs, &bad_recv));
	else
		err = measure(bench->post_recv,
			      ib_post_recv(qp, bench->recvs, &bad_recv));
	expect(bench, !err, "receives are accepted");

	err = measure(bench->post_send,
		      ib_post_send(qp, &bench->sends[0].wr, &bad_send));
	expect(bench, !err, "sends are accepted");
}

static void run_round(struct bench *bench, const struct shape *shape, int round)
{
	u32 bytes = shape->entries * BYTES +
		    (shape->queue == UD ? sizeof(struct ib_grh) : 0);
	int polled;

	fill_lists(bench, shape, shape->queue == MIXED ? 1 : shape->count);
	if (shape->queue == MIXED)
		for (int i = 0; i < shape->count; i++)
			post_both(bench, bench->rc[(round * LIST + i) % QPS]);
	else
		post_both(bench, shape->queue == UD ? bench->ud :
			  shape->queue == SHARED ? bench->shared : bench->rc[0]);
	await_sends(bench, shape->count);
	/* A datagram's send may complete before its receive does. */
	msleep(20);

	polled = measure(bench->poll,
			 ib_poll_cq(bench->recv_cq, shape->count, bench->wcs));
	expect(bench, polled == shape->count, "all receives complete");
	for (int i = 0; i < polled; i++)
		expect(bench, bench->wcs[i].status == IB_WC_SUCCESS &&
		       bench->wcs[i].byte_len == bytes &&
		       bench->wcs[i].wr_id == (shape->queue == MIXED ? 0 : i),
		       "each message arrives whole and in order");
}

static void run_shape(struct bench *bench, const struct shape *shape)
{
	bench->post_send = U64_MAX;
	bench->post_recv = U64_MAX;
	bench->poll = U64_MAX;
	for (int round = 0; round < ROUNDS && !bench->failed; round++)
		run_round(bench, shape, round);

	report(bench, "post_send", shape->name, bench->post_send);
	report(bench, "post_recv", shape->name, bench->post_recv);
	report(bench, "poll_cq", shape->name, bench->poll);
}

static void run_idle(struct bench *bench)
{
	const int checked = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	u64 poll = U64_MAX, arm = U64_MAX, missed = U64_MAX;
	struct ib_cq *cq = bench->recv_cq;

	for (int round = 0; round < ROUNDS; round++) {
		int any = measure(poll, ib_poll_cq(cq, LIST, bench->wcs));

		any |= measure(arm, ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
		any |= measure(missed, ib_req_notify_cq(cq, checked));
		expect(bench, !any, "an idle CQ has nothing to report");
	}
	report(bench, "poll_cq", "empty", poll);
	report(bench, "arm", "plain", arm);
	report(bench, "arm", "missed", missed);
}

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

static bool set_up(struct bench *bench)
{
	struct ib_srq_init_attr srq = { .attr = { DEPTH, 1 } };
	struct ib_cq_init_attr cq = { .cqe = 4 * DEPTH };
	struct ib_device *device = bench->device;
	struct ib_port_attr port;

	if (ib_query_port(device, 1, &port))
		return false;
	bench->self.type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_port_num(&bench->self, 1);
	rdma_ah_set_dlid(&bench->self, port.lid);

	if (!keep(bench->pd, ib_alloc_pd(device, IB_PD_UNSAFE_GLOBAL_RKEY)) ||
	    !keep(bench->send_cq, ib_create_cq(device, NULL, NULL, NULL, &cq)) ||
	    !keep(bench->recv_cq, ib_create_cq(device, NULL, NULL, NULL, &cq)) ||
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

static void tear_down(struct bench *bench)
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
}

static int bench_device(struct ib_device *device)
{
	struct bench *bench = kzalloc(sizeof(*bench), GFP_KERNEL);
	dma_addr_t dma;

	if (!bench)
		return -ENOMEM;
	bench->device = device;
	bench->buffer = dma_alloc_coherent(device->dma_device, PAGE_SIZE, &dma,
					   GFP_KERNEL);
	bench->dma = dma;

	expect(bench, bench->buffer && set_up(bench), "queues can be made");
	for (int i = 0; i < ARRAY_SIZE(shapes); i++)
		run_shape(bench, &shapes[i]);
	if (!bench->failed)
		run_idle(bench);

	tear_down(bench);
	if (bench->buffer)
		dma_free_coherent(device->dma_device, PAGE_SIZE, bench->buffer, dma);
	kfree(bench);
	return -EOPNOTSUPP;
}

static struct ib_client bench_client = {
	.name = KBUILD_MODNAME,
	.add = bench_device,
};

static int __init bench_init(void)
{
	return ib_register_client(&bench_client);
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	ib_unregister_client(&bench_client);
}
module_exit(bench_exit);
