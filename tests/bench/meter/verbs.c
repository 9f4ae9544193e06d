// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What a program pays to post and to poll, with whichever provider serves it. Each figure has
 * the call itself and its arguments, and is the median of ROUNDS. The messages go over loopback.
 */

#include <x86intrin.h>

#include "meter.h"

#define ROUNDS	65
#define LIST	16
#define DEPTH	64
#define BYTES	64
#define GRH	40

enum { POST_RECV, POST_SEND, POLL_RECV, POLL_SEND, POLL_EMPTY, FIGURES };

struct shape {
	const char *suffix;
	enum ibv_qp_type type;
	enum ibv_wr_opcode opcode;
	bool shared, extended;
	unsigned int figures;		/* has a bit for each that is printed */
};

static struct {
	struct ibv_qp *qp;
	struct ibv_qp_ex *qp_ex;
	struct ibv_cq *send_cq, *recv_cq;
	struct ibv_ah *ah;
	struct ibv_mr *mr;
	struct ibv_sge gather, scatter;
	struct ibv_send_wr sends[LIST], *bad_send;
	struct ibv_recv_wr recvs[LIST], *bad_recv;
	struct ibv_wc wcs[LIST];
	struct ibv_poll_cq_attr poll;
	long costs[FIGURES][ROUNDS];
} loop;

/* Each is a function of its own, so that no work moves across the readings of the counter. */
#define STEP(name)	static __attribute__((__noipa__)) int name(int count)

STEP(nothing)
{
	return count;
}

STEP(post_recv)
{
	return ibv_post_recv(loop.qp, loop.recvs, &loop.bad_recv);
}

STEP(post_srq_recv)
{
	return ibv_post_srq_recv(loop.qp->srq, loop.recvs, &loop.bad_recv);
}

STEP(post_send)
{
	return ibv_post_send(loop.qp, loop.sends, &loop.bad_send);
}

STEP(poll_sends)
{
	return ibv_poll_cq(loop.send_cq, count, loop.wcs);
}

STEP(poll_recvs)
{
	return ibv_poll_cq(loop.recv_cq, count, loop.wcs);
}

STEP(build_send)
{
	struct ibv_qp_ex *qp = loop.qp_ex;

	ibv_wr_start(qp);
	qp->wr_id = 0;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send(qp);
	ibv_wr_set_sge(qp, loop.gather.lkey, loop.gather.addr, loop.gather.length);
	return ibv_wr_complete(qp);
}

/* Takes the id and the status, which are all that most programs want of a send. */
static __always_inline int step_to_one(struct ibv_cq *classic)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)classic;

	if (ibv_start_poll(cq, &loop.poll))
		return 0;
	loop.wcs[0].wr_id = cq->wr_id;
	loop.wcs[0].status = cq->status;
	ibv_end_poll(cq);
	return 1;
}

STEP(step_to_send)
{
	return step_to_one(loop.send_cq);
}

STEP(step_to_recv)
{
	return step_to_one(loop.recv_cq);
}

static __attribute__((__noipa__)) long cost_of(int (*step)(int), int count, int expected)
{
	long start = __rdtsc();
	int result = step(count);
	long end = __rdtsc();

	if (result != expected)
		errx(1, "a verb returned %d, not %d", result, expected);
	return end - start;
}

static struct ibv_cq *make_cq(const struct shape *shape)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = DEPTH,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_SINGLE_THREADED,
	};

	return need(shape->extended ? ibv_cq_ex_to_cq(ibv_create_cq_ex(card.context, &attr)) :
				      ibv_create_cq(card.context, DEPTH, NULL, NULL, 0));
}

static void make_queues(const struct shape *shape)
{
	struct ibv_qp_init_attr_ex init = {
		.send_cq = make_cq(shape),
		.recv_cq = make_cq(shape),
		.cap = { DEPTH, DEPTH, 1, 1, 0 },
		.qp_type = shape->type,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = card.pd,
	};

	if (shape->shared)
		init.srq = need(ibv_create_srq(card.pd,
					       &(struct ibv_srq_init_attr){ .attr = { DEPTH, 1, 0 } }));
	if (shape->extended) {
		struct ibv_parent_domain_init_attr parent = {
			.pd = card.pd,
			.td = need(ibv_alloc_td(card.context, &(struct ibv_td_init_attr){})),
		};

		init.pd = need(ibv_alloc_parent_domain(card.context, &parent));
		init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		init.send_ops_flags = IBV_QP_EX_WITH_SEND;
	}
	loop.qp = need(ibv_create_qp_ex(card.context, &init));
	loop.qp_ex = shape->extended ? need(ibv_qp_to_qp_ex(loop.qp)) : NULL;
	loop.send_cq = init.send_cq;
	loop.recv_cq = init.recv_cq;
	need(!connect_to_self(loop.qp, card.lid));
}

static void fill_lists(const struct shape *shape, int count)
{
	for (int i = 0; i < count; i++) {
		struct ibv_send_wr *send = &loop.sends[i];
		bool last = i == count - 1;

		loop.recvs[i] = (struct ibv_recv_wr){ i, last ? NULL : &loop.recvs[i + 1],
						      &loop.scatter, 1 };
		*send = (struct ibv_send_wr){
			.wr_id = i, .next = last ? NULL : send + 1,
			.sg_list = &loop.gather, .num_sge = 1,
			.opcode = shape->opcode, .send_flags = IBV_SEND_SIGNALED,
		};
		if (shape->type == IBV_QPT_UD) {
			send->wr.ud.ah = loop.ah;
			send->wr.ud.remote_qpn = loop.qp->qp_num;
		} else {
			send->wr.rdma.remote_addr = loop.scatter.addr;
			send->wr.rdma.rkey = loop.mr->rkey;
		}
	}
}

static void check_completions(int count)
{
	for (int i = 0; i < count; i++)
		need(loop.wcs[i].status == IBV_WC_SUCCESS && loop.wcs[i].wr_id == (uint64_t)i);
	memset(loop.wcs, 0xff, sizeof(loop.wcs));
}

static void run_round(const struct shape *shape, int count, int round)
{
	int (*recvs)(int) = shape->extended ? step_to_recv : poll_recvs;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	loop.costs[POST_RECV][round] = cost_of(shape->shared ? post_srq_recv : post_recv, count, 0);
	loop.costs[POST_SEND][round] = cost_of(shape->extended ? build_send : post_send, count, 0);
	/* A firmware command ends only after the packets in flight have arrived. */
	need(!ibv_query_qp(loop.qp, &attr, IBV_QP_STATE, &init));
	need(!ibv_query_qp(loop.qp, &attr, IBV_QP_STATE, &init));
	loop.costs[POLL_SEND][round] = cost_of(shape->extended ? step_to_send : poll_sends, count,
					       count);
	check_completions(count);
	loop.costs[POLL_RECV][round] = cost_of(recvs, count, count);
	check_completions(count);
	loop.costs[POLL_EMPTY][round] = cost_of(recvs, count, 0);
}

static void measure_shape(const struct shape *shape, int count)
{
	static const char * const names[] = {
		"post_recv", "post_send", "poll_cq", "poll_cq, sends", "poll_cq, empty",
	};
	long idle[ROUNDS];

	fill_lists(shape, count);
	for (int round = 0; round < ROUNDS; round++) {
		run_round(shape, count, round);
		idle[round] = cost_of(nothing, 0, 0);
	}
	for (int figure = 0; figure < FIGURES; figure++)
		if (shape->figures & 1 << figure)
			printf("%ld %s%s, %d\n",
			       median(loop.costs[figure], ROUNDS) - median(idle, ROUNDS),
			       names[figure], shape->suffix, count);
}

void measure_verbs(void)
{
	static const struct shape shapes[] = {
		{ "", IBV_QPT_RC, IBV_WR_SEND, .figures = ~0 },
		{ ", RDMA write", IBV_QPT_RC, IBV_WR_RDMA_WRITE_WITH_IMM, .figures = 1 << POST_SEND },
		{ ", UD", IBV_QPT_UD, IBV_WR_SEND, .figures = 1 << POST_SEND | 1 << POLL_RECV },
		{ ", SRQ", IBV_QPT_RC, IBV_WR_SEND, .shared = true,
		  .figures = 1 << POST_RECV | 1 << POLL_RECV },
		{ ", extended", IBV_QPT_RC, IBV_WR_SEND, .extended = true, .figures = ~0 },
	};
	static char memory[2 * BYTES + GRH];
	bool ours = served_by_our_provider(card.context);

	printf("%d ours\n", ours);
	loop.mr = need(ibv_reg_mr(card.pd, memory, sizeof(memory),
				  IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
	loop.gather = (struct ibv_sge){ (uintptr_t)memory, BYTES, loop.mr->lkey };
	loop.scatter = (struct ibv_sge){ (uintptr_t)memory + BYTES, BYTES + GRH, loop.mr->lkey };
	loop.ah = need(ibv_create_ah(card.pd,
				     &(struct ibv_ah_attr){ .dlid = card.lid, .port_num = PORT }));

	for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (shapes[i].extended && !ours)
			continue;
		make_queues(&shapes[i]);
		measure_shape(&shapes[i], 1);
		if (!shapes[i].extended)
			measure_shape(&shapes[i], LIST);
	}
}
