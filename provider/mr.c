// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory regions, which are the kernel's work. */

#include "abi.h"
#include "mr.h"

/* The stock driver warns of a command without driver data, so this sends some. */
int mthca_register(struct verbs_mr *mr, struct ibv_pd *pd, void *start, size_t length, u64 iova,
		   int access)
{
	struct mthca_reg_mr_cmd cmd = {};
	struct ib_uverbs_reg_mr_resp resp;

	return ibv_cmd_reg_mr(pd, start, length, iova, access, mr, &cmd.ibv_cmd, sizeof(cmd), &resp,
			      sizeof(resp));
}

struct ibv_mr *mthca_reg_mr(struct ibv_pd *pd, void *start, size_t length, uint64_t iova,
			    int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	int err;

	if (!mr)
		return NULL;
	err = mthca_register(mr, pd, start, length, iova, access);
	if (err) {
		free(mr);
		return mthca_fail(err);
	}
	return &mr->ibv_mr;
}

int mthca_rereg_mr(struct verbs_mr *mr, int changes, struct ibv_pd *pd, void *start, size_t length,
		   int access)
{
	struct ib_uverbs_rereg_mr_resp resp;
	struct ibv_rereg_mr cmd;

	return ibv_cmd_rereg_mr(mr, changes, start, length, (uintptr_t)start, access, pd, &cmd,
				sizeof(cmd), &resp, sizeof(resp));
}

int mthca_dereg_mr(struct verbs_mr *mr)
{
	int err = ibv_cmd_dereg_mr(mr);

	if (!err)
		free(mr);
	return err;
}
