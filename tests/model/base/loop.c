// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The event loop. It sleeps until a descriptor is readable or a timer is due. */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "base/loop.h"

#define MAX_WATCHES 512

static TAILQ_HEAD(timer_list, timer) timers = TAILQ_HEAD_INITIALIZER(timers);
static struct watch *watches[MAX_WATCHES];
static struct pollfd polled[MAX_WATCHES];
static int watch_count;
static bool stopped;

u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

void watch_start(struct watch *watch, int fd, void (*readable)(struct watch *watch))
{
	int i = 0;

	while (i < watch_count && watches[i])
		i++;
	if (i == MAX_WATCHES)
		errx(EXIT_FAILURE, "more than %d descriptors to watch", MAX_WATCHES);
	watch_count = MAX(watch_count, i + 1);
	*watch = (struct watch){ fd, readable };
	watches[i] = watch;
	polled[i] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

void watch_close(struct watch *watch)
{
	for (int i = 0; i < watch_count; i++) {
		if (watches[i] != watch)
			continue;
		close(watch->fd);
		*watch = (struct watch){};
		watches[i] = NULL;
		polled[i] = (struct pollfd){ .fd = -1 };
	}
}

void timer_stop(struct timer *timer)
{
	if (timer_running(timer))
		TAILQ_REMOVE(&timers, timer, link);
	timer->expired = NULL;
}

/* Timers that are due together expire in the order in which they were started. */
void timer_start(struct timer *timer, u64 delay, void (*expired)(struct timer *timer))
{
	struct timer *earlier;

	timer_stop(timer);
	timer->due = now() + delay;
	timer->expired = expired;
	earlier = TAILQ_LAST(&timers, timer_list);
	while (earlier && earlier->due > timer->due)
		earlier = TAILQ_PREV(earlier, timer_list, link);
	if (earlier)
		TAILQ_INSERT_AFTER(&timers, earlier, timer, link);
	else
		TAILQ_INSERT_HEAD(&timers, timer, link);
}

/* Returns whether any timer was due. */
bool loop_expire_timers(void)
{
	u64 start = now();
	struct timer *timer;
	bool any = false;

	while ((timer = TAILQ_FIRST(&timers)) && timer->due <= start) {
		void (*expired)(struct timer *timer) = timer->expired;

		timer_stop(timer);
		expired(timer);
		any = true;
	}
	return any;
}

/* Serves each readable descriptor once, and returns whether there was any. */
bool loop_poll(bool may_sleep)
{
	struct timer *first = TAILQ_FIRST(&timers);
	struct timespec limit = {};
	int ready;

	if (may_sleep && first) {
		u64 time = now();
		u64 left = first->due > time ? first->due - time : 0;

		limit = (struct timespec){ left / SECOND, left % SECOND };
	}
	ready = ppoll(polled, watch_count, may_sleep && !first ? NULL : &limit, NULL);
	if (ready < 0 && errno != EINTR)
		err(EXIT_FAILURE, "ppoll");
	for (int i = 0; ready > 0 && i < watch_count; i++)
		if (polled[i].revents)
			watches[i]->readable(watches[i]);
	return ready > 0;
}

bool loop_stopped(void)
{
	return stopped;
}

static void signalled(struct watch *watch)
{
	stopped = true;
	watch_close(watch);
}

void loop_init(void)
{
	static struct watch watch;
	sigset_t signals;
	int fd;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		err(EXIT_FAILURE, "signalfd");
	watch_start(&watch, fd, signalled);
}
