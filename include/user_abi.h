/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What this driver and its provider add to <rdma/mthca-abi.h>, when a process opens
 * the device. libmthca sends no request and takes only the start of the reply. The
 * stock driver ignores the request and writes only that start.
 */
#ifndef MTHCA_USER_ABI_H
#define MTHCA_USER_ABI_H

#include <linux/types.h>

/**
 * struct mthca_open_request - the driver data for opening the device
 * @lost_flag: 0, or the address of an aligned __u32 of the process. The driver sets
 *	that to 1 once the chip has forgotten the context and will write nothing
 *	more for it. After a failure it then raises an event on each of its CQs.
 */
struct mthca_open_request {
	__aligned_u64 lost_flag;
};

/**
 * struct mthca_open_reply - the answer
 * @qp_tab_size: no two QPs have the same number modulo this power of two
 * @uarc_size: the bytes of doorbell records that a context has; 0 in Tavor mode
 * @rates: bit N is set if firmware knows the static rate code N
 * @reserved: 0
 */
struct mthca_open_reply {
	__u32 qp_tab_size;
	__u32 uarc_size;
	__u32 rates;
	__u32 reserved;
};

#endif
