// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A scenario's threads: how they check, wait, hold things and end. */

#include <linux/delay.h>
#include <linux/kthread.h>

#include "run.h"

struct holding {
	struct list_head link;
	unsigned long serial;
	void *object;
	int (*destroy)(void *object);
};

static void let_go(struct run *run, struct holding *holding)
{
	int error = holding->destroy(holding->object);

	if (error)
		record_failure(run->session, "%ps gave %d [%s]", holding->destroy, error,
			       run->step);
	list_del(&holding->link);
	kfree(holding);
}

void hold(struct run *run, void *object, int (*destroy)(void *object))
{
	struct holding *holding = kmalloc(sizeof(*holding), GFP_KERNEL | __GFP_NOFAIL);

	holding->serial = run->next_serial++;
	holding->object = object;
	holding->destroy = destroy;
	list_add(&holding->link, &run->holdings);
}

/* Undoes every hold() of @object. */
void release(struct run *run, void *object)
{
	struct holding *holding, *older;

	list_for_each_entry_safe(holding, older, &run->holdings, link)
		if (holding->object == object)
			let_go(run, holding);
}

void release_since(struct run *run, unsigned long mark)
{
	struct holding *holding, *older;

	list_for_each_entry_safe(holding, older, &run->holdings, link) {
		if (holding->serial < mark)
			break;
		let_go(run, holding);
	}
}

static int free_allocation(void *memory)
{
	kvfree(memory);
	return 0;
}

void *allocate(struct run *run, size_t size)
{
	void *memory = kvzalloc(size, GFP_KERNEL);

	require(run, memory, "no memory for %zu bytes", size);
	hold(run, memory, free_allocation);
	return memory;
}

static __noreturn void end_thread(struct run *run)
{
	release_since(run, 0);
	kthread_complete_and_exit(&run->ended, 0);
}

void fail_at(struct run *run, const char *file, int line, const char *format, ...)
{
	char cause[200];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	record_failure(run->session, "%s:%d: %s [%s]", kbasename(file), line, cause, run->step);
	end_thread(run);
}

void check_equal(struct run *run, const char *file, int line, const char *text, s64 actual,
		 s64 expected)
{
	if (actual != expected)
		fail_at(run, file, line, "%s is %lld, not %lld", text, actual, expected);
}

void step(struct run *run, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(run->step, sizeof(run->step), format, args);
	va_end(args);
}

static void end_if_pointless(struct run *run)
{
	if (has_failed(run->session))
		end_thread(run);
	require(run, !device_left_unexpectedly(run), "the device was removed");
}

/* Sleeps the longer, the longer the wait has lasted. False once patience is used up. */
bool doze(struct run *run, ktime_t since)
{
	s64 waited = ktime_us_delta(ktime_get(), since);
	unsigned long nap = clamp_val(waited >> 2, 50, 20000);

	end_if_pointless(run);
	if (waited > (s64)run->options->patience * USEC_PER_SEC)
		return false;
	usleep_range(nap, 2 * nap);
	return true;
}

/* Whether a loop that has gone round @done times should go on. */
bool repeating(struct run *run, u32 done)
{
	end_if_pointless(run);
	cond_resched();
	if (run->options->seconds)
		return (jiffies - run->started) / HZ < run->options->seconds;
	return done < run->options->count;
}

static __noreturn int thread_main(void *argument)
{
	struct run *run = argument;

	run->body(run);
	end_thread(run);
}

int launch(struct run *run)
{
	INIT_LIST_HEAD(&run->holdings);
	init_completion(&run->ended);
	run->started = jiffies;
	return PTR_ERR_OR_ZERO(kthread_run(thread_main, run, "consumer"));
}

static int wait_for_worker(void *object)
{
	struct run *worker = object;

	wait_for_completion(&worker->ended);
	return 0;
}

/* A worker may use whatever @run held before, since it is waited for first. */
struct run *start_worker(struct run *run, void (*body)(struct run *run), void *shared)
{
	struct run *worker = allocate(run, sizeof(*worker));

	*worker = *run;
	worker->body = body;
	worker->shared = shared;
	worker->number = run->workers++;
	prandom_seed_state(&worker->random, prandom_u32_state(&run->random));
	step(worker, "%ps", body);
	must(run, launch(worker));
	hold(run, worker, wait_for_worker);
	return worker;
}

void join_worker(struct run *run, struct run *worker)
{
	/* Sleeping briefly, and often, keeps the hung-task detector quiet through a long soak. */
	while (!completion_done(&worker->ended))
		msleep(20);
	release(run, worker);
	end_if_pointless(run);
}
