/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The driver running on a fake card, objects made on it, and ways to look at both. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include "base/params.h"
#include "device/card.h"
#include "fake.h"

const void *fixture_cards(const void *previous, char *name);
const void *fixture_families(const void *previous, char *name);
const void *fixture_tavor(const void *previous, char *name);
const void *fixture_sinai(const void *previous, char *name);

/* A case runs on all four cards, on one of each family, or on one. */
#define ON_CARDS(function)	KUNIT_CASE_PARAM(function, fixture_cards)
#define ON_FAMILIES(function)	KUNIT_CASE_PARAM(function, fixture_families)
#define ON_TAVOR(function)	KUNIT_CASE_PARAM(function, fixture_tavor)
#define ON_SINAI(function)	KUNIT_CASE_PARAM(function, fixture_sinai)

int fixture_plug(struct kunit *test);
int fixture_plug_and_start(struct kunit *test);
int fixture_start_with_fast_reg(struct kunit *test);
void fixture_unplug(struct kunit *test);
void fixture_start(struct kunit *test);
void fixture_note_numbers(void);
void fixture_stop(void);
void fixture_unbind(void);
void fixture_halt(void);
void fixture_replay(struct kunit *test);
const char *fixture_leak(void);
void fixture_forget(void);

int fixture_plug_for_probe(struct kunit *test);
int fixture_plug_and_probe(struct kunit *test);
int fixture_probe(void);
void fixture_fail(void);
void fixture_run_due_work(void);
unsigned int fixture_skip_pause(void);

#define FIXTURE_SUITE(suite, set_up)					\
	static struct kunit_suite suite##_suite = {			\
		.name = "mthca_" #suite,				\
		.init = set_up,						\
		.exit = fixture_unplug,					\
		.test_cases = suite##_cases,				\
	};								\
	kunit_test_suite(suite##_suite)

static inline struct mthca_dev *the_dev(void)
{
	return fake->card.dev;
}

static inline bool fixture_card_runs(void)
{
	return the_dev() && !mthca_failed(the_dev());
}

static inline const struct ib_device_ops *ops(void)
{
	return &the_dev()->ib.ops;
}

static inline bool memfree(void)
{
	return fake->type->chip.memfree;
}

#define BY_FAMILY(tavor, mem_free)	(memfree() ? (mem_free) : (tavor))

static inline long counter(enum mthca_counter which)
{
	return atomic_long_read(&fake->card.counters[which]);
}

/*
 * Expectations are text, as in the hardware reference: big-endian words in
 * upper-case hexadecimal, with dots for digits that may be anything.
 */
__printf(2, 3) bool words_match(const void *memory, const char *format, ...);
__printf(3, 4) bool writes_match(enum fake_space space, u32 offset,
				 const char *format, ...);
const char *mismatch(void);

#define EXPECT_WORDS(test, memory, ...) \
	KUNIT_EXPECT_TRUE_MSG(test, words_match(memory, __VA_ARGS__), "%s", mismatch())

/* All that went to a pair of words since the last such check, or fixture_forget() */
#define EXPECT_WRITES(test, space, offset, ...)					\
	KUNIT_EXPECT_TRUE_MSG(test, writes_match(space, offset, __VA_ARGS__),	\
			      "%s", mismatch())
#define EXPECT_DOORBELLS(test, doorbell, ...) \
	EXPECT_WRITES(test, FAKE_UAR, FAKE_KERNEL_UAR + (doorbell), __VA_ARGS__)
#define EXPECT_NO_DOORBELL(test, doorbell) EXPECT_DOORBELLS(test, doorbell, "%s", "")

enum { SEND_DOORBELL = 0x10, RECV_DOORBELL = 0x18, CQ_DOORBELL = 0x20, EQ_DOORBELL = 0x28 };

enum { COMPLETION_EQ = 1, ASYNC_EQ, COMMAND_EQ };

#define EQ_CONSUMER(eq)	(0x72000 + 8 * (eq))

/* Ends a fake_watch(). */
#define EXPECT_IN_ORDER(test)	KUNIT_EXPECT_STREQ(test, fake_second_follows_all(), "")

bool has_printed(const char *text);

#define EXPECT_PRINTED(test, text) \
	KUNIT_EXPECT_TRUE_MSG(test, has_printed(text), "the driver printed: %s", fake->printed)

const struct fake_command *command(struct kunit *test, u16 opcode);

/* Objects, with what the chip was told about them. They go with the card. */
struct test_cq {
	struct ib_cq *ib;
	u32 cqn, lkey, slots, eq;
	u32 producer;
	__be32 *ci_db_rec, *arm_db_rec;
	unsigned int events;
};

struct test_qp {
	struct ib_qp *ib;
	struct ib_qp_cap cap;
	u32 qpn, lkey;
	u32 send_offset, send_stride, recv_stride;
	__be32 *send_db_rec, *recv_db_rec;
	struct test_cq *cq;
};

struct test_srq {
	struct ib_srq *ib;
	u32 srqn, lkey, capacity;
	__be32 *db_rec;
};

/* The data of the reference's golden vectors */
#define DATA(bytes)	{ .addr = 0x123456000, .length = (bytes), .lkey = 0x2a00 }
#define DATA_WORDS	"00002A00 00000001 23456000"

struct ib_pd *the_pd(struct kunit *test);
struct test_cq *make_cq(struct kunit *test, int capacity);
int try_qp(struct kunit *test, struct ib_qp_init_attr *init, struct test_qp **made);
struct test_qp *make_qp_from(struct kunit *test, struct ib_qp_init_attr *init);
struct test_qp *make_qp(struct kunit *test, enum ib_qp_type type, u32 depth,
			struct test_cq *cq);
struct test_qp *make_golden_qp(struct kunit *test, enum ib_qp_type type);
struct test_srq *make_srq(struct kunit *test, u32 requests, u32 entries);
struct ib_ah *make_ah(struct kunit *test, struct rdma_ah_attr *attr);
struct ib_mr *make_fast_mr(struct kunit *test);
void *keep(struct kunit *test, size_t size, void (*destroy)(void *));
int keep_if_made(int err);
void destroy(void *object);
void destroy_all(void);

/* For keep(). That of a region is given a place that points to it. */
void destroy_pd(void *object);
void destroy_cq(void *object);
void destroy_qp(void *object);
void destroy_srq(void *object);
void destroy_ah(void *object);
void destroy_mr(void *object);

int modify_qp(struct test_qp *qp, struct ib_qp_attr *attr, int mask);
void move_qp(struct kunit *test, struct test_qp *qp, enum ib_qp_state state);
void ready_qp(struct kunit *test, struct test_qp *qp);

#define LONGEST_LIST	513

struct ib_send_wr *send_list(u32 count, u64 first_id);
struct ib_recv_wr *recv_list(u32 count, u64 first_id);
void post_sends(struct kunit *test, struct test_qp *qp, u32 count, u64 first_id);
void post_recvs(struct kunit *test, struct test_qp *qp, u32 count, u64 first_id);

static inline __be32 *wqe(const struct test_qp *qp, u32 address)
{
	return fake_region(qp->lkey, address);
}

static inline u32 send_slot(const struct test_qp *qp, u32 slot)
{
	return qp->send_offset + slot * qp->send_stride;
}

static inline u32 recv_slot(const struct test_qp *qp, u32 slot)
{
	return slot * qp->recv_stride;
}

static inline __be32 *cqe(const struct test_cq *cq, u32 position)
{
	return fake_region(cq->lkey, position % cq->slots * 32);
}

/* The last word of a CQE */
#define CQE_SENT(opcode)	((u32)(opcode) << 24 | BIT(23))
#define CQE_RECEIVED(opcode)	((u32)(opcode) << 24)
#define CQE_SEND_ERROR		0xff000000
#define CQE_RECV_ERROR		0xfe000000

__be32 *add_cqe(struct test_cq *cq, u32 qp, u32 address, u32 last_word);
void complete_send(struct test_qp *qp, u32 slot);
void complete_recv(struct test_qp *qp, u32 slot);
void overflow_completion_eq(void);

/* Empties the CQ. Returns its ids in decimal, each failure's with "!" and its status. */
const char *drain(struct test_cq *cq);

#endif
