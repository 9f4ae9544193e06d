/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef BENCH_H
#define BENCH_H

#include <linux/timex.h>

#include "harness/kernel.h"

#define LIST		16
#define QPS		64
#define DEPTH		64
#define ENTRIES		4
#define BYTES		64
#define PATIENCE	(60 * HZ)

/* Whole laps of each work queue, so that wrapping has its share in the mean */
#define ROUNDS		DEPTH

struct cost {
	u64 instructions;
	u32 calls;
};

struct bench {
	struct list_head node;
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *send_cq, *recv_cq;
	struct ib_srq *srq;
	struct ib_ah *ah;
	struct ib_qp *rc[QPS], *shared, *ud;
	struct rdma_ah_attr self;
	void *buffer;
	dma_addr_t dma;

	struct ib_sge gather[ENTRIES], scatter;
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_ud_wr ud;
	} sends[LIST];
	struct ib_recv_wr recvs[LIST];
	struct ib_wc wcs[LIST];
	struct cost post_send, post_recv, poll;
	bool failed;
};

/* Adds the instructions of @call to @cost, less those of reading the counter. */
#define measure(cost, call) ({						\
	cycles_t t0, t1, t2;						\
	int result;							\
									\
	local_irq_disable();						\
	t0 = get_cycles();						\
	t1 = get_cycles();						\
	result = (call);						\
	t2 = get_cycles();						\
	local_irq_enable();						\
	add_cost(cost, t2 - t1 - (t1 - t0));				\
	result;								\
})

void add_cost(struct cost *cost, u64 instructions);
void expect(struct bench *bench, bool truth, const char *what);
void report(struct bench *bench, const char *verb, const char *shape,
	    struct cost *cost);

bool set_up(struct bench *bench);
void tear_down(struct bench *bench);

bool run_messages(struct bench *bench, const char *shape);
void send_one(struct bench *bench);
void run_cycles(struct bench *bench);

void run_idle(struct bench *bench);
void run_interrupts(struct bench *bench);
void take_notice(struct ib_cq *cq, void *context);

#endif
