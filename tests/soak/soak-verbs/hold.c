// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A process that will not let go. It ignores all events and keeps ringing its doorbells, which
 * the model reports should they reach a chip that has been reset. Meanwhile it opens the card
 * again and again, and ends when a new context works and the old one does not.
 */

#include <fcntl.h>
#include <pthread.h>
#include <sys/param.h>

#include "soak.h"

#define RING_US			100000
#define LONGEST_ATTEMPT_US	2000000

static void ring(struct loop *loop)
{
	struct ibv_wc wc[DEPTH];

	ibv_poll_cq(loop->cq, DEPTH, wc);
	post_copy(loop, loop->mr, 2 * PAGE_BYTES);
	ibv_req_notify_cq(loop->cq, true);
}

static void *keep_ringing(void *loop)
{
	for (;;) {
		ring(loop);
		usleep(RING_US);
	}
	return NULL;
}

static bool is_disassociated(struct ibv_context *context)
{
	struct ibv_pd *pd = ibv_alloc_pd(context);

	if (pd)
		destroyed(ibv_dealloc_pd(pd));
	return !pd;
}

/*
 * A context that opens must work, unless its card has failed since. Once is forgiven: if cards
 * swap names between listing and opening, the library takes one for the other's family.
 */
static bool reopen(void)
{
	static bool forgiven;
	struct ibv_context *context = open_card();
	struct ibv_cq *cq;

	if (!context)
		return false;
	cq = ibv_create_cq(context, 1, NULL, NULL, 0);
	if (cq) {
		destroyed(ibv_destroy_cq(cq));
		forgiven = false;
	} else if (!is_disassociated(context)) {
		if (forgiven)
			errx(1, "new contexts of a working card cannot make a CQ");
		forgiven = true;
	}
	destroyed(ibv_close_device(context));
	return cq;
}

static bool was_told(struct ibv_context *context)
{
	struct ibv_async_event event;

	fcntl(context->async_fd, F_SETFL, O_NONBLOCK);
	while (!ibv_get_async_event(context, &event)) {
		ibv_ack_async_event(&event);
		if (event.event_type == IBV_EVENT_DEVICE_FATAL)
			return true;
	}
	return false;
}

void hold(unsigned int pause_ms)
{
	static struct loop loop;
	pthread_t ringer;
	bool replaced = false;

	make_loop(&loop);
	copy_and_compare(&loop, loop.mr, BUFFER_BYTES / 2);
	if (pthread_create(&ringer, NULL, keep_ringing, &loop))
		errx(1, "cannot start a thread");
	puts("flowing");

	/* Pausing for longer than an attempt takes leaves a slow guest time to recover. */
	for (long taken = 0; !replaced;) {
		long started;

		usleep(1000L * pause_ms + 2 * taken);
		started = microseconds();
		replaced = is_disassociated(loop.context);
		replaced &= reopen();
		taken = MIN(microseconds() - started, LONGEST_ATTEMPT_US);
	}

	ring(&loop);
	if (!was_told(loop.context))
		errx(1, "the device went without a device-fatal event");
}
