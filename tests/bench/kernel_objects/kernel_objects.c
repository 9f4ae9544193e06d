// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creates and destroys objects as a consumer in the kernel does, at the meter's request. */

#include <linux/miscdevice.h>
#include <linux/module.h>
#include <rdma/ib_umem.h>

#include "harness/kernel.h"
#include "request.h"

MODULE_DESCRIPTION("Kernel verbs objects for the benchmarks");
MODULE_LICENSE("Dual BSD/GPL");

struct slot {
	struct ib_qp *qp;
	struct ib_cq *cq;
	struct ib_mr *mr;
};

struct session {
	struct mutex lock;	/* guards the rest */
	struct ib_device *device;
	struct ib_pd *pd;
	struct slot shared;	/* the CQ of all QPs */
	struct ib_umem *pinned;
	struct slot slots[KERNEL_OBJECTS_SLOTS];
};

/* The one kind that the kernel has under both drivers, as ib_alloc_pd() asks for it */
static int create_mr(struct session *session, struct slot *slot)
{
	return store_object(slot->mr, make_dma_mr(session->pd, 0));
}

static int create_cq(struct session *session, struct slot *slot)
{
	struct ib_cq_init_attr init = { .cqe = CQ_ENTRIES };

	return store_object(slot->cq, ib_create_cq(session->device, NULL, NULL, NULL, &init));
}

static int create_qp(struct session *session, struct slot *slot)
{
	struct ib_qp_init_attr init = {
		.send_cq = session->shared.cq,
		.recv_cq = session->shared.cq,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1 },
		.qp_type = IB_QPT_RC,
	};

	return store_object(slot->qp, ib_create_qp(session->pd, &init)) ?:
	       bring_up(slot->qp, connection_to(1, 0));
}

static void destroy(struct slot *slot)
{
	if (slot->qp)
		ib_destroy_qp(slot->qp);
	if (slot->cq)
		ib_destroy_cq(slot->cq);
	if (slot->mr)
		destroy_dma_mr(slot->mr);
	*slot = (struct slot){};
}

static int use_device(struct session *session, const char __user *text)
{
	char name[IB_DEVICE_NAME_MAX] = "";

	if (session->device)
		return -EBUSY;
	if (strncpy_from_user(name, text, sizeof(name) - 1) < 0)
		return -EFAULT;
	session->device = ib_device_get_by_name(name, RDMA_DRIVER_UNKNOWN);
	if (!session->device)
		return -ENODEV;
	return store_object(session->pd, ib_alloc_pd(session->device, 0)) ?:
	       create_cq(session, &session->shared);
}

static int pin(struct session *session, unsigned long address)
{
	ib_umem_release(session->pinned);
	session->pinned = NULL;
	if (!address)
		return 0;
	return store_object(session->pinned, ib_umem_get(session->device, address, LARGE_REGION,
							 IB_ACCESS_LOCAL_WRITE));
}

static long serve(struct file *file, unsigned int request, unsigned long argument)
{
	struct session *session = file->private_data;
	struct slot *slot;

	guard(mutex)(&session->lock);
	if (request == KERNEL_OBJECTS_USE)
		return use_device(session, (const char __user *)argument);
	if (request == KERNEL_OBJECTS_SETTLE) {
		kvfree_rcu_barrier();
		rcu_barrier();
		return 0;
	}
	if (!session->shared.cq)
		return -ENODEV;
	if (request == KERNEL_OBJECTS_PIN)
		return pin(session, argument);
	if (argument >= KERNEL_OBJECTS_SLOTS)
		return -EINVAL;

	slot = &session->slots[argument];
	if (request == KERNEL_OBJECTS_DESTROY) {
		destroy(slot);
		return 0;
	}
	if (slot->qp || slot->cq || slot->mr)
		return -EBUSY;

	switch (request) {
	case KERNEL_OBJECTS_CREATE_QP:
		return create_qp(session, slot);
	case KERNEL_OBJECTS_CREATE_CQ:
		return create_cq(session, slot);
	case KERNEL_OBJECTS_CREATE_MR:
		return create_mr(session, slot);
	}
	return -ENOTTY;
}

static int open_session(struct inode *inode, struct file *file)
{
	struct session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return -ENOMEM;
	mutex_init(&session->lock);
	file->private_data = session;
	return 0;
}

static int close_session(struct inode *inode, struct file *file)
{
	struct session *session = file->private_data;

	for (int i = 0; i < KERNEL_OBJECTS_SLOTS; i++)
		destroy(&session->slots[i]);
	destroy(&session->shared);
	ib_umem_release(session->pinned);
	if (session->pd)
		ib_dealloc_pd(session->pd);
	if (session->device)
		ib_device_put(session->device);
	kfree(session);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = open_session,
	.unlocked_ioctl = serve,
	.release = close_session,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &operations,
};
module_misc_device(device);
