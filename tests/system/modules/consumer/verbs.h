/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Verbs for scenarios: each call either works or fails the scenario. */
#ifndef CONSUMER_VERBS_H
#define CONSUMER_VERBS_H

#include "harness/kernel.h"
#include "run.h"

/* The newest kernels resize only the CQs of processes. */
#ifdef NO_RESIZE
static inline int ib_resize_cq(struct ib_cq *cq, int size)
{
	return -EOPNOTSUPP;
}
#endif

#define MESSAGE_SIZE	24
#define BAD_KEY		0x7f7f7f7f
#define UNUSED_NUMBER	0xfffff0

struct cq {
	struct ib_cq *ib;
	atomic_t events;
	void (*on_event)(void *context);
	void *context;
};

struct srq {
	struct ib_srq *ib;
	u32 capacity;
	atomic_t limit_events;
};

struct qp {
	struct ib_qp *ib;
	struct cq *send_cq;
	struct cq *recv_cq;
	struct ib_qp_cap cap;
	u32 peer;
	struct ib_ah *ah;
	atomic_t last_wqe_events;
};

/* What is left out becomes RC, 16 requests of one entry, and two new CQs that hold them all. */
struct qp_wish {
	enum ib_qp_type type;
	struct cq *send_cq;
	struct cq *recv_cq;
	struct srq *srq;
	u32 depth;
	u32 entries;
	u32 inline_size;
	bool signal_all;
};

struct send {
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
	};
	struct ib_sge entry;
};

struct receive {
	struct ib_recv_wr wr;
	struct ib_sge entry;
};

/* setup.c */

u16 find_lid(struct run *run);
void set_up_verbs(struct run *run);

/* objects.c. All are held by the thread that makes them; release() destroys one. */

#define for_each_service(type) for (enum ib_qp_type type = IB_QPT_RC; type <= IB_QPT_UD; type++)

const char *service_name(enum ib_qp_type type);
struct cq *make_cq(struct run *run, u32 size);
struct cq *make_managed_cq(struct run *run, u32 size, enum ib_poll_context context);
struct srq *make_srq(struct run *run, u32 size, u32 entries);
struct ib_ah *make_ah(struct run *run, struct ib_pd *pd, struct rdma_ah_attr *address, u32 flags);
struct qp *make_wished_qp(struct run *run, const struct qp_wish *wish);
int describe_transition(struct run *run, struct qp *qp, enum ib_qp_state from,
			enum ib_qp_state to, struct ib_qp_attr *attr);
void move_qp(struct run *run, struct qp *qp, enum ib_qp_state state);
enum ib_qp_state qp_state(struct run *run, struct qp *qp);
void pause_sends(struct run *run, struct qp *qp);
struct qp *connect_qps(struct run *run, struct qp *qp, struct qp *peer);

#define make_qp(run, ...) make_wished_qp(run, &(struct qp_wish){ __VA_ARGS__ })
/* A QP in RTS that is its own peer. */
#define make_loop(run, ...) connect_qps(run, make_qp(run, __VA_ARGS__), NULL)

void join_groups(struct run *run, struct qp *qp);

/* requests.c. Ids count up from @first. */

struct ib_sge entry_at(struct run *run, const void *start, u32 size);
void build_send(struct run *run, struct qp *qp, struct send *send, enum ib_wr_opcode opcode,
		u64 id);
struct send *build_sends(struct run *run, struct qp *qp, enum ib_wr_opcode opcode, u64 first,
			 u32 count);
void build_receive(struct run *run, struct receive *receive, u64 id);
struct receive *build_receives(struct run *run, u64 first, u32 count);
int try_receives(struct qp *qp, struct receive *list, const struct ib_recv_wr **bad);
void post(struct run *run, struct qp *qp, struct send *list);
void post_sends(struct run *run, struct qp *qp, enum ib_wr_opcode opcode, u64 first, u32 count);
void post_receives(struct run *run, struct qp *qp, u64 first, u32 count);

void check_completion(struct run *run, const struct ib_wc *wc, struct qp *qp, u64 id,
		      enum ib_wc_status status);
struct ib_wc expect(struct run *run, struct cq *cq, struct qp *qp, u64 id,
		    enum ib_wc_status status);
void expect_many(struct run *run, struct cq *cq, struct qp *qp, u64 first, u32 count,
		 enum ib_wc_status status);
void expect_empty(struct run *run, struct cq *cq);
void expect_payload(struct run *run, struct qp *qp, const struct ib_wc *wc, const void *payload,
		    u32 size);
void exchange(struct run *run, struct qp *qp, u32 count);
void settle(struct run *run);

/* replay.c */

struct survivors *make_survivors(struct run *run);
bool is_replayed(struct run *run, struct survivors *survivors);
void check_survivors(struct run *run, struct survivors *survivors);

/* Datagrams leave room for a GRH before the payload. */
static inline u32 payload_offset(struct qp *qp)
{
	return qp->ib->qp_type == IB_QPT_UD ? sizeof(struct ib_grh) : 0;
}

#endif
