/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What a scenario runs on: its thread, its checks and its clean-up.
 *
 * A check that fails does not return. It records the cause, releases all that
 * the thread holds, newest first, and ends the thread.
 */
#ifndef CONSUMER_RUN_H
#define CONSUMER_RUN_H

#include <linux/prandom.h>
#include <rdma/ib_verbs.h>

#define AREA_SIZE	8192

/* The words that may follow a scenario's name, as NAME=VALUE. */
struct options {
	char device[IB_DEVICE_NAME_MAX];
	char variant[32];
	u32 count;
	u32 seconds;	/* if not 0, a scenario that repeats ignores count */
	u32 seed;
	u32 patience;	/* seconds after which any wait gives up */
};

/* Coherent memory that the card may read and write, also remotely. */
struct memory {
	u8 source[AREA_SIZE];	/* random bytes, which sends and writes carry */
	u8 target[AREA_SIZE];	/* the remote end of RDMA and atomics */
	u8 landing[AREA_SIZE];	/* receives, reads and atomics fill this */
};

/* One thread of a scenario. Workers start with a copy of their parent's. */
struct run {
	struct session *session;
	const struct options *options;
	struct ib_device *device;
	struct ib_pd *pd;
	struct memory *memory;
	dma_addr_t memory_address;
	u32 rkey;
	u16 lid;
	struct qp *marker;
	unsigned int earlier_fatal_events;

	void (*body)(struct run *run);
	void *shared;
	unsigned int number;	/* counts a scenario's workers from 0 */
	unsigned int workers;
	unsigned long started;
	struct rnd_state random;
	struct list_head holdings;
	unsigned long next_serial;
	char step[96];
	struct completion ended;
};

struct scenario {
	const char *name;
	void (*body)(struct run *run);
};

#define SCENARIO(function) { #function, function }

extern const struct scenario registration_scenarios[];
extern const struct scenario arming_scenarios[], flag_scenarios[], transfer_scenarios[],
	limit_scenarios[], purge_scenarios[], flush_scenarios[], resize_scenarios[],
	management_scenarios[], sharing_scenarios[], drain_scenarios[], race_scenarios[],
	teardown_scenarios[], random_scenarios[], soak_scenarios[], tour_scenarios[],
	replay_scenarios[];

/* Checks */

__printf(4, 5) __noreturn
void fail_at(struct run *run, const char *file, int line, const char *format, ...);
void check_equal(struct run *run, const char *file, int line, const char *text, s64 actual,
		 s64 expected);

#define fail(run, ...) fail_at(run, __FILE__, __LINE__, __VA_ARGS__)
#define require(run, condition, ...) ((condition) ? (void)0 : fail(run, __VA_ARGS__))
#define require_equal(run, actual, expected) \
	check_equal(run, __FILE__, __LINE__, #actual, actual, expected)
#define must(run, call) check_equal(run, __FILE__, __LINE__, #call, call, 0)
#define must_make(run, call) ({							\
	typeof(call) made = (call);						\
										\
	check_equal(run, __FILE__, __LINE__, #call, PTR_ERR_OR_ZERO(made), 0);	\
	made;									\
})

/* Names what the thread is doing, for the verdict should a check fail. */
__printf(2, 3) void step(struct run *run, const char *format, ...);

/* Waiting and repeating */

bool doze(struct run *run, ktime_t since);
bool repeating(struct run *run, u32 done);

#define await(run, condition, ...) do {					\
	ktime_t since = ktime_get();					\
									\
	while (!(condition))						\
		require(run, doze(run, since), "no " __VA_ARGS__);	\
} while (0)

/* Holding things until the thread ends */

void hold(struct run *run, void *object, int (*destroy)(void *object));
void release(struct run *run, void *object);
void release_since(struct run *run, unsigned long mark);
void *allocate(struct run *run, size_t size);

static inline unsigned long mark_holdings(struct run *run)
{
	return run->next_serial;
}

/* Threads */

int launch(struct run *run);
struct run *start_worker(struct run *run, void (*body)(struct run *run), void *shared);
void join_worker(struct run *run, struct run *worker);

static inline u32 random_below(struct run *run, u32 limit)
{
	return reciprocal_scale(prandom_u32_state(&run->random), limit);
}

static inline bool one_in(struct run *run, u32 chances)
{
	return !random_below(run, chances);
}

/* session.c: the conversation with the test */

__printf(2, 3) void record_failure(struct session *session, const char *format, ...);
bool has_failed(struct session *session);
void note(struct run *run, const char *name, s64 value);
__printf(2, 3) void ask_model(struct run *run, const char *format, ...);
bool ask_model_unless_removed(struct run *run, const char *request);
u32 model_answer(struct run *run, const char *name);

/* client.c: the device's coming and going */

int client_register(void);
void client_unregister(void);
void claim_device(struct run *run);
void expect_device_failure(struct run *run);
unsigned int fatal_events(struct run *run);
ktime_t last_fatal_event(struct run *run);
bool device_is_leaving(struct run *run);
void await_removal(struct run *run);
bool device_left_unexpectedly(struct run *run);

#endif
