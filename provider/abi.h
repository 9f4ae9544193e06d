/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The commands to the kernel that carry driver data. */
#ifndef MTHCA_ABI_H
#define MTHCA_ABI_H

#include <infiniband/kern-abi.h>
#include <kernel-abi/mthca-abi.h>
#include <rdma/mthca-abi.h>

#include "user_abi.h"

struct mthca_open_cmd {
	struct ibv_get_context ibv_cmd;
	struct mthca_open_request request;
};

struct mthca_open_cmd_resp {
	struct ib_uverbs_get_context_resp ibv_resp;
	struct mthca_open_reply reply;
};

DECLARE_DRV_CMD(mthca_alloc_pd_cmd, IB_USER_VERBS_CMD_ALLOC_PD, empty, mthca_alloc_pd_resp);
DECLARE_DRV_CMD(mthca_reg_mr_cmd, IB_USER_VERBS_CMD_REG_MR, mthca_reg_mr, empty);
DECLARE_DRV_CMD(mthca_create_cq_cmd, IB_USER_VERBS_CMD_CREATE_CQ, mthca_create_cq,
		mthca_create_cq_resp);
DECLARE_DRV_CMD(mthca_resize_cq_cmd, IB_USER_VERBS_CMD_RESIZE_CQ, mthca_resize_cq, empty);
DECLARE_DRV_CMD(mthca_create_srq_cmd, IB_USER_VERBS_CMD_CREATE_SRQ, mthca_create_srq,
		mthca_create_srq_resp);
DECLARE_DRV_CMD(mthca_create_qp_cmd, IB_USER_VERBS_CMD_CREATE_QP, mthca_create_qp, empty);

#endif
