/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Management datagrams that arrive at a port. */

#ifndef MTHCA_VERBS_MAD_H
#define MTHCA_VERBS_MAD_H

#include <rdma/ib_mad.h>

int mthca_process_mad(struct ib_device *ibdev, int flags, u32 port_num, const struct ib_wc *wc,
		      const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		      size_t *out_size, u16 *out_pkey_index);

#endif
