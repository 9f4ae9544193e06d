// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* For LD_PRELOAD. perftest calls ibv_wr_*() only on cards that are in a list of its own. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <infiniband/verbs.h>

#define CONNECT_IB	4113

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	typeof(ibv_query_device) *query = dlvsym(RTLD_NEXT, "ibv_query_device", "IBVERBS_1.1");
	int err = query(context, attr);

	attr->vendor_part_id = CONNECT_IB;
	return err;
}
