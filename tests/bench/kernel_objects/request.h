/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the meter and its kernel module agree on. */
#ifndef KERNEL_OBJECTS_REQUEST_H
#define KERNEL_OBJECTS_REQUEST_H

#define KERNEL_OBJECTS_SLOTS	256

/* The shape of a queue, in the kernel and in a process alike */
#define QUEUE_DEPTH		64
#define CQ_ENTRIES		255

#define LARGE_REGION		(256L << 20)

/* Each is an ioctl, whose argument is a slot unless stated. */
enum {
	KERNEL_OBJECTS_USE = 0x4b00,	/* takes the device's name */
	KERNEL_OBJECTS_SETTLE,		/* waits for memory that RCU will free */
	KERNEL_OBJECTS_PIN,		/* takes a LARGE_REGION's address, or 0 to unpin */
	KERNEL_OBJECTS_CREATE_QP,
	KERNEL_OBJECTS_CREATE_CQ,
	KERNEL_OBJECTS_CREATE_MR,
	KERNEL_OBJECTS_DESTROY,
};

#endif
