// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Holds a process up between the driver's mmap() and the rest of that system
 * call, until its device has failed. Load it on a guest with one card.
 */

#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

MODULE_DESCRIPTION("Delays the mapping of a doorbell page");
MODULE_LICENSE("Dual BSD/GPL");

/* The halt's next step, after it has told consumers, is to revoke doorbells. */
#define HEAD_START_MS	50

static bool waiting;
module_param(waiting, bool, 0444);

static DECLARE_COMPLETION(failed);
static struct ib_event_handler handler;
static int (*real_mmap)(struct ib_ucontext *context, struct vm_area_struct *vma);

static void note_failure(struct ib_event_handler *unused, struct ib_event *event)
{
	if (event->event == IB_EVENT_DEVICE_FATAL)
		complete(&failed);
}

static int slow_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	int err = real_mmap(context, vma);

	WRITE_ONCE(waiting, true);
	wait_for_completion_timeout(&failed, 100 * HZ);
	msleep(HEAD_START_MS);
	return err;
}

static int add_device(struct ib_device *device)
{
	real_mmap = device->ops.mmap;
	device->ops.mmap = slow_mmap;
	INIT_IB_EVENT_HANDLER(&handler, device, note_failure);
	ib_register_event_handler(&handler);
	return 0;
}

static void remove_device(struct ib_device *device, void *data)
{
	ib_unregister_event_handler(&handler);
	device->ops.mmap = real_mmap;
}

static struct ib_client client = {
	.name = "slow_mmap",
	.add = add_device,
	.remove = remove_device,
};

module_driver(client, ib_register_client, ib_unregister_client);
