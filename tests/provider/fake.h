/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The provider on a fake kernel and chip, which execute nothing. The cases run on both families. */
#ifndef FAKE_H
#define FAKE_H

#include <err.h>

#include "abi.h"
#include "cq.h"
#include "send.h"
#include "srq.h"

extern struct fake {
	bool memfree;
	struct verbs_context_ops ops;
	struct ibv_context *context;
	struct ibv_pd *pd;
	u32 next_qpn;
	int objects;			/* that the kernel holds */
	int steps_to_fault;		/* the allocation or command that counts this down fails */
	int port_queries;
	void (*during_resize)(void);
	__be64 doorbell;		/* the last one */
	char doorbells[256];		/* all since they were last checked, as "OFFSET:WORD WORD" */
} fake;

#define BY_FAMILY(tavor, mem_free)	(fake.memfree ? (mem_free) : (tavor))

#define expect(condition) ({							\
	if (!(condition))							\
		errx(1, "%s:%d: %s, on %s", __func__, __LINE__, #condition,	\
		     BY_FAMILY("Tavor", "mem-free"));				\
})

struct test_case {
	const char *name;
	void (*run)(void);
};

#define CASE(function)	{ #function, function }

extern const struct test_case post_cases[], poll_cases[], object_cases[], order_cases[];

/* fake_kernel.c */
struct ibv_context *fake_open(void);

/* fake_order.c */
void fake_watch(enum fake_barrier kind, const void *first, size_t size, const void *second,
		size_t second_size);
bool fake_second_follows(void);
void fake_arrive_late(enum fake_barrier kind, void *place, const void *bytes, size_t size);

/* main.c. Words are big-endian, as the hardware reference writes them. */
bool words_are(const void *memory, const char *expected);
bool rung(const char *expected);
struct ibv_cq *make_cq(int capacity);
struct ibv_qp *make_qp_on(enum ibv_qp_type type, u32 depth, struct ibv_cq *cq, struct ibv_srq *srq);
struct ibv_qp *make_qp(enum ibv_qp_type type, u32 depth);
struct ibv_srq *make_srq(u32 depth);
struct ibv_ah *make_ah(enum ibv_rate rate);
void *wqe_at(struct ibv_qp *qp, u32 address);
int post_sends(struct ibv_qp *qp, int count, u64 first_id);
int post_recvs(struct ibv_qp *qp, int count, u64 first_id);
__be32 *add_cqe(struct ibv_cq *cq, u32 qpn, u32 address, u32 last_word);
bool polled(struct ibv_cq *cq, const char *expected);

/* The data of the reference's golden vectors */
#define DATA(bytes)	(&(struct ibv_sge){ 0x123456000, bytes, 0x2a00 })
#define DATA_WORDS	"00002A00 00000001 23456000"

/* The last word of a CQE */
#define SENT		0x0a800000
#define RECEIVED	0x04000000
#define SEND_ERROR	0xff000000
#define RECV_ERROR	0xfe000000

#endif
