/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The one event loop that all cards share: descriptors and timers. */
#ifndef MODEL_LOOP_H
#define MODEL_LOOP_H

#include "base/base.h"

#define MICROSECOND	1000ULL
#define MILLISECOND	(1000 * MICROSECOND)
#define SECOND		(1000 * MILLISECOND)

struct watch {
	int fd;
	void (*readable)(struct watch *watch);
};

struct timer {
	TAILQ_ENTRY(timer) link;
	u64 due;
	void (*expired)(struct timer *timer);	/* NULL unless running */
};

u64 now(void);
void loop_init(void);
bool loop_stopped(void);
bool loop_poll(bool may_sleep);
bool loop_expire_timers(void);

void watch_start(struct watch *watch, int fd, void (*readable)(struct watch *watch));
void watch_close(struct watch *watch);

void timer_start(struct timer *timer, u64 delay, void (*expired)(struct timer *timer));
void timer_stop(struct timer *timer);

static inline bool watch_active(const struct watch *watch)
{
	return watch->readable;
}

static inline bool timer_running(const struct timer *timer)
{
	return timer->expired;
}

#endif
