// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Opening and closing a card, and the table of verbs. */

#include <sys/mman.h>
#include <unistd.h>

#include "abi.h"
#include "ah.h"
#include "cq.h"
#include "mr.h"
#include "poll.h"
#include "recv.h"
#include "send.h"
#include "srq.h"

static int mthca_query_device(struct ibv_context *ibcontext,
			      const struct ibv_query_device_ex_input *input,
			      struct ibv_device_attr_ex *attr, size_t size)
{
	struct ib_uverbs_ex_query_device_resp resp;
	size_t resp_size = sizeof(resp);
	int err = ibv_cmd_query_device_any(ibcontext, input, attr, size, &resp, &resp_size);

	if (!err)
		snprintf(attr->orig_attr.fw_ver, sizeof(attr->orig_attr.fw_ver), "%u.%u.%u",
			 (u16)(resp.base.fw_ver >> 32), (u16)(resp.base.fw_ver >> 16),
			 (u16)resp.base.fw_ver);
	return err;
}

static int mthca_query_port(struct ibv_context *ibcontext, u8 port, struct ibv_port_attr *attr)
{
	struct ibv_query_port cmd;

	return ibv_cmd_query_port(ibcontext, port, attr, &cmd, sizeof(cmd));
}

/* Also takes a context that has been set up only in part. */
static void mthca_free_context(struct ibv_context *ibcontext)
{
	struct mthca_context *context = to_mthca_context(ibcontext);

	/* Closing the file destroys whatever is left in the kernel, this PD too. */
	mthca_free_pd(context->cq_pd);
	if (context->doorbells)
		munmap(context->doorbells, getpagesize());
	verbs_uninit_context(&context->ibv);
	mthca_db_recs_cleanup(&context->db_recs);
	mthca_unmap_pages(context->lost, getpagesize());
	free(context->qps);
	free(context);
}

static const struct verbs_context_ops mthca_common_ops = {
	.query_device_ex = mthca_query_device,
	.query_port = mthca_query_port,
	.async_event = mthca_forget_port_rate,
	.free_context = mthca_free_context,

	.alloc_pd = mthca_alloc_pd,
	.alloc_parent_domain = mthca_alloc_parent_domain,
	.dealloc_pd = mthca_dealloc_pd,
	.alloc_td = mthca_alloc_td,
	.dealloc_td = mthca_dealloc_td,

	.reg_mr = mthca_reg_mr,
	.rereg_mr = mthca_rereg_mr,
	.dereg_mr = mthca_dereg_mr,

	.create_cq = mthca_create_cq,
	.create_cq_ex = mthca_create_cq_ex,
	.resize_cq = mthca_resize_cq,
	.cq_event = mthca_cq_event,
	.destroy_cq = mthca_destroy_cq,

	.create_srq = mthca_create_srq,
	.modify_srq = mthca_modify_srq,
	.query_srq = mthca_query_srq,
	.destroy_srq = mthca_destroy_srq,

	.create_qp = mthca_create_qp,
	.create_qp_ex = mthca_create_qp_ex,
	.modify_qp = mthca_modify_qp,
	.query_qp = mthca_query_qp,
	.attach_mcast = ibv_cmd_attach_mcast,
	.detach_mcast = ibv_cmd_detach_mcast,
	.destroy_qp = mthca_destroy_qp,

	.create_ah = mthca_create_ah,
	.destroy_ah = mthca_destroy_ah,
};

static const struct verbs_context_ops mthca_tavor_ops = {
	.post_send = mthca_tavor_post_send,
	.post_recv = mthca_tavor_post_recv,
	.post_srq_recv = mthca_tavor_post_srq,
	.poll_cq = mthca_tavor_poll_cq,
	.req_notify_cq = mthca_tavor_arm_cq,
};

static const struct verbs_context_ops mthca_memfree_ops = {
	.post_send = mthca_memfree_post_send,
	.post_recv = mthca_memfree_post_recv,
	.post_srq_recv = mthca_memfree_post_srq,
	.poll_cq = mthca_memfree_poll_cq,
	.req_notify_cq = mthca_memfree_arm_cq,
};

static int mthca_open(struct mthca_context *context)
{
	struct mthca_open_cmd cmd = {};
	struct mthca_open_cmd_resp resp = {};
	int err;

	/*
	 * The kernel may set the flag after we have freed it, since a child can keep the
	 * file open. So the flag must not lie in the heap, and gets a page of its own.
	 */
	context->lost = mthca_map_pages(getpagesize());
	if (!context->lost)
		return ENOMEM;
	cmd.request.lost_flag = (uintptr_t)context->lost;
	err = ibv_cmd_get_context(&context->ibv, &cmd.ibv_cmd, sizeof(cmd), &resp.ibv_resp,
				  sizeof(resp));
	if (err)
		return err;

	context->memfree = resp.reply.uarc_size;
	/* The stock driver does not tell. */
	context->rates = resp.reply.rates ?: BIT(MTHCA_RATE_FULL) | BIT(MTHCA_RATE_FALLBACK);
	context->qpn_mask = resp.reply.qp_tab_size - 1;
	/* Only the pages that are used of so large a table take memory. */
	context->qps = calloc(resp.reply.qp_tab_size, sizeof(*context->qps));
	if (!context->qps)
		return ENOMEM;
	return mthca_db_recs_init(&context->db_recs, resp.reply.uarc_size);
}

static int mthca_context_init(struct mthca_context *context)
{
	struct ibv_context *ibcontext = &context->ibv.context;
	struct ibv_device_attr_ex attr;
	void *doorbells;
	int err;

	pthread_mutex_init(&context->cqs_lock, NULL);
	err = mthca_open(context) ?:
	      mthca_query_device(ibcontext, NULL, &attr, sizeof(attr.orig_attr));
	if (err)
		return err;
	context->limits = attr.orig_attr;

	doorbells = mmap(NULL, getpagesize(), PROT_WRITE, MAP_SHARED, ibcontext->cmd_fd, 0);
	if (doorbells == MAP_FAILED)
		return errno;
	context->doorbells = doorbells;
	context->cq_pd = mthca_alloc_pd(ibcontext);
	return context->cq_pd ? 0 : errno;
}

struct verbs_context *mthca_alloc_context(struct ibv_device *ibdev, int cmd_fd, void *unused)
{
	struct mthca_context *context;
	int err;

	context = verbs_init_and_alloc_context(ibdev, cmd_fd, context, ibv, RDMA_DRIVER_MTHCA);
	if (!context)
		return NULL;
	err = mthca_context_init(context);
	if (err) {
		mthca_free_context(&context->ibv.context);
		return mthca_fail(err);
	}

	verbs_set_ops(&context->ibv, &mthca_common_ops);
	verbs_set_ops(&context->ibv, context->memfree ? &mthca_memfree_ops : &mthca_tavor_ops);
	return &context->ibv;
}
