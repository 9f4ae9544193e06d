// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A race that is left to luck is nearly always won by the right side. Here the other
 * side stays at the critical place for as long as the driver lets it, on one CPU too.
 *
 * One that cannot sleep is played by the case. It gives the rest of what that side
 * does as a function, which runs only when the driver waits for just that side.
 *
 * One that can sleep is the real thing, asleep at a gate. The call that must wait for
 * it runs in a thread of its own, and the case looks at what that has done so far.
 */

#include <linux/kthread.h>

#include "fake.h"

#define PATIENCE	(30 * HZ)
/* A thread that has slept through so many ticks waits for something else than the CPU. */
#define ASLEEP_TICKS	4

static struct {
	unsigned int party;
	void (*rest)(void);
} atomic_hold;

static struct {
	bool reached;
	struct completion gate;
	work_func_t work_function;
} hold;

static struct {
	struct task_struct *task;
	void (*action)(void);
	struct completion done;
} waiter;

void fake_hold_init(void)
{
	atomic_hold.rest = NULL;
	hold.reached = false;
	init_completion(&hold.gate);
	init_completion(&waiter.done);
}

void fake_hold(unsigned int party, void (*rest)(void))
{
	atomic_hold.party = party;
	atomic_hold.rest = rest;
}

bool fake_is_held(void)
{
	return atomic_hold.rest;
}

void fake_wait_for(unsigned int party)
{
	void (*rest)(void) = atomic_hold.party == party ? xchg(&atomic_hold.rest, NULL) : NULL;

	if (rest)
		rest();
}

/* For a side that the case holds by leaving its next step undone */
void fake_note_hold(void)
{
	WRITE_ONCE(hold.reached, true);
}

/* The caller sleeps until fake_let_go(). */
void fake_hold_thread(void)
{
	fake_note_hold();
	wait_for_completion_timeout(&hold.gate, PATIENCE);
}

static void held_work(struct work_struct *work)
{
	fake_hold_thread();
	/* A driver that has not waited may have freed the work. */
	if (completion_done(&waiter.done))
		return;
	/* Until now a flush has had to find this function, to see that the work is running. */
	work->func = hold.work_function;
	work->func(work);
}

/* Queues @work, and returns when it has begun to run but has done nothing yet. */
void fake_hold_work(struct workqueue_struct *queue, struct work_struct *work)
{
	unsigned long deadline = jiffies + PATIENCE;

	hold.work_function = work->func;
	work->func = held_work;
	queue_work(queue, work);
	while (!READ_ONCE(hold.reached) && time_before(jiffies, deadline))
		schedule_timeout_uninterruptible(1);
}

static int run_waiter(void *unused)
{
	waiter.action();
	kthread_complete_and_exit(&waiter.done, 0);
}

/* Starts @action. Returns true if it goes to sleep while the other side is held. */
bool fake_waits(void (*action)(void))
{
	unsigned long deadline = jiffies + PATIENCE, switches = 0;
	struct task_struct *task = kthread_create(run_waiter, NULL, "mthca_waiter");
	unsigned int asleep = 0;

	if (IS_ERR(task))
		return false;
	waiter.task = get_task_struct(task);
	waiter.action = action;
	wake_up_process(task);

	while (asleep < ASLEEP_TICKS && time_before(jiffies, deadline)) {
		schedule_timeout_uninterruptible(1);
		if (completion_done(&waiter.done))
			return false;
		if (READ_ONCE(hold.reached) && !task_is_running(task) && task->nvcsw == switches)
			asleep++;
		else
			asleep = 0;
		switches = task->nvcsw;
	}
	return asleep == ASLEEP_TICKS;
}

/* Opens the gate, and waits for the end of the action. */
void fake_let_go(void)
{
	complete_all(&hold.gate);
	if (waiter.task) {
		WARN_ON_ONCE(!wait_for_completion_timeout(&waiter.done, PATIENCE));
		complete_all(&waiter.done);
		put_task_struct(waiter.task);
		waiter.task = NULL;
	}
}
