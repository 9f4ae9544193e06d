/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How every test program opens a device and sets up QPs, with any driver and provider. */
#ifndef HARNESS_PROGRAM_H
#define HARNESS_PROGRAM_H

#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <string.h>

#define PORT		1

/* Yields @value, or ends the program if that is 0 or NULL. */
#define need(value) ({							\
	__auto_type needed = (value);					\
									\
	if (!needed)							\
		err(1, "%s:%d: %s", __func__, __LINE__, #value);	\
	needed;								\
})

/* Opens the first device that @matches takes for @name. Returns NULL and sets errno if it fails. */
static inline struct ibv_context *open_matching(bool (*matches)(const char *, const char *),
						const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	int error = ENODEV;

	if (!devices)
		return NULL;
	for (struct ibv_device **device = devices; *device && !context; device++) {
		if (matches(ibv_get_device_name(*device), name)) {
			context = ibv_open_device(*device);
			error = errno;
		}
	}
	ibv_free_device_list(devices);
	errno = context ? 0 : error;
	return context;
}

static inline bool is_called(const char *device, const char *name)
{
	return !strcmp(device, name);
}

static inline struct ibv_context *open_named(const char *name)
{
	return open_matching(is_called, name);
}

static inline bool served_by_our_provider(const struct ibv_context *context)
{
	Dl_info library;

	return dladdr(context->ops.poll_cq, &library) && strstr(library.dli_fname, "libinfinihost");
}

/* The attributes that a QP needs to enter @state from the state before it */
static inline int required_mask(enum ibv_qp_type type, enum ibv_qp_state state)
{
	bool rc = type == IBV_QPT_RC, connected = type != IBV_QPT_UD;

	switch (state) {
	case IBV_QPS_INIT:
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       (connected ? IBV_QP_ACCESS_FLAGS : IBV_QP_QKEY);
	case IBV_QPS_RTR:
		return (connected ? IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				    IBV_QP_RQ_PSN : 0) |
		       (rc ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
	case IBV_QPS_RTS:
		return IBV_QP_SQ_PSN | (rc ? IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
					     IBV_QP_MAX_QP_RD_ATOMIC : 0);
	default:
		return 0;
	}
}

/* Takes a QP from RESET to RTS as its own peer, on the port with @lid. Returns 0 or an errno. */
static inline int connect_to_self(struct ibv_qp *qp, uint16_t lid)
{
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
		.ah_attr = { .dlid = lid, .port_num = PORT },
		.path_mtu = IBV_MTU_2048,
		.dest_qp_num = qp->qp_num,
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.timeout = 20,
		.retry_cnt = 7,
	};
	int error = 0;

	for (attr.qp_state = IBV_QPS_INIT; !error && attr.qp_state <= IBV_QPS_RTS; attr.qp_state++)
		error = ibv_modify_qp(qp, &attr,
				      IBV_QP_STATE | required_mask(qp->qp_type, attr.qp_state));
	return error;
}

#endif
