// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the provider calls of libibverbs, and through that of the kernel. */

#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "fake.h"

#undef calloc
#undef ibv_query_port

static bool fails(void)
{
	if (!fake.steps_to_fault || --fake.steps_to_fault)
		return false;
	errno = ENOMEM;
	return true;
}

void *fake_calloc(size_t count, size_t size)
{
	return fails() ? NULL : calloc(count, size);
}

static int create(void)
{
	if (fails())
		return ENOMEM;
	fake.objects++;
	return 0;
}

static int destroy(void)
{
	expect(fake.objects-- > 0);
	return 0;
}

struct ibv_context *fake_open(void)
{
	static struct ibv_device device;
	struct verbs_context *context = mthca_alloc_context(&device, open("/dev/zero", O_RDWR), NULL);

	return context ? &context->context : NULL;
}

void *_verbs_init_and_alloc_context(struct ibv_device *device, int cmd_fd, size_t size,
				    struct verbs_context *offset, u32 driver_id)
{
	struct verbs_context *context = calloc(1, size);

	context->context.device = device;
	context->context.cmd_fd = cmd_fd;
	return context;
}

/* The provider's own PD goes with the file. */
void verbs_uninit_context(struct verbs_context *context)
{
	if (to_mthca_context(&context->context)->cq_pd)
		destroy();
	close(context->context.cmd_fd);
}

void verbs_set_ops(struct verbs_context *context, const struct verbs_context_ops *ops)
{
	for (size_t i = 0; i < sizeof(*ops) / sizeof(void *); i++)
		if (((void * const *)ops)[i])
			((void **)&fake.ops)[i] = ((void * const *)ops)[i];
}

void __verbs_log(struct verbs_context *context, u32 level, const char *format, ...)
{
}

int ibv_dontfork_range(void *base, size_t size)
{
	return create();
}

int ibv_dofork_range(void *base, size_t size)
{
	return destroy();
}

int ibv_rate_to_mult(enum ibv_rate rate)
{
	return rate == IBV_RATE_2_5_GBPS ? 1 : rate == IBV_RATE_5_GBPS ? 2 :
	       rate == IBV_RATE_10_GBPS ? 4 : rate == IBV_RATE_20_GBPS ? 8 : -1;
}

/* 4X DDR, which is 20 Gb/s */
int ibv_query_port(struct ibv_context *context, u8 port, struct _compat_ibv_port_attr *compat)
{
	struct ibv_port_attr *attr = (void *)compat;

	fake.port_queries++;
	attr->state = IBV_PORT_ACTIVE;
	attr->active_width = 2;
	attr->active_speed = 2;
	return 0;
}

int ibv_cmd_get_context(struct verbs_context *context, struct ibv_get_context *cmd, size_t cmd_size,
			struct ib_uverbs_get_context_resp *resp, size_t resp_size)
{
	container_of(resp, struct mthca_open_cmd_resp, ibv_resp)->reply =
		(struct mthca_open_reply){ 256, BY_FAMILY(0, 3 * MTHCA_PAGE_SIZE), 0xf };
	return fails() ? ENOMEM : 0;
}

int ibv_cmd_query_device_any(struct ibv_context *context,
			     const struct ibv_query_device_ex_input *input,
			     struct ibv_device_attr_ex *attr, size_t attr_size,
			     struct ib_uverbs_ex_query_device_resp *resp, size_t *resp_size)
{
	resp->base.fw_ver = 0;
	attr->orig_attr = (struct ibv_device_attr){
		.max_qp_wr = 1024, .max_sge = 27, .max_cqe = 2047, .phys_port_cnt = 2,
		.max_srq = 8, .max_srq_wr = 1023, .max_srq_sge = 27,
	};
	return fails() ? ENOMEM : 0;
}

int ibv_cmd_alloc_pd(struct ibv_context *context, struct ibv_pd *pd, struct ibv_alloc_pd *cmd,
		     size_t cmd_size, struct ib_uverbs_alloc_pd_resp *resp, size_t resp_size)
{
	pd->context = context;
	container_of(resp, struct mthca_alloc_pd_cmd_resp, ibv_resp)->pdn = 7;
	return create();
}

int ibv_cmd_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t hca_va, int access,
		   struct verbs_mr *mr, struct ibv_reg_mr *cmd, size_t cmd_size,
		   struct ib_uverbs_reg_mr_resp *resp, size_t resp_size)
{
	mr->ibv_mr.lkey = 0x2b00;
	return create();
}

int ibv_cmd_create_cq(struct ibv_context *context, int cqe, struct ibv_comp_channel *channel,
		      int vector, struct ibv_cq *cq, struct ibv_create_cq *cmd, size_t cmd_size,
		      struct ib_uverbs_create_cq_resp *resp, size_t resp_size)
{
	cq->context = context;
	container_of(resp, struct mthca_create_cq_cmd_resp, ibv_resp)->cqn = 0x83;
	return create();
}

int ibv_cmd_resize_cq(struct ibv_cq *cq, int cqe, struct ibv_resize_cq *cmd, size_t cmd_size,
		      struct ib_uverbs_resize_cq_resp *resp, size_t resp_size)
{
	if (fake.during_resize)
		fake.during_resize();
	return fails() ? ENOMEM : 0;
}

int ibv_cmd_create_srq(struct ibv_pd *pd, struct ibv_srq *srq, struct ibv_srq_init_attr *attr,
		       struct ibv_create_srq *cmd, size_t cmd_size,
		       struct ib_uverbs_create_srq_resp *resp, size_t resp_size)
{
	srq->context = pd->context;
	container_of(resp, struct mthca_create_srq_cmd_resp, ibv_resp)->srqn = 0x52;
	return create();
}

int ibv_cmd_create_qp_ex(struct ibv_context *context, struct verbs_qp *qp,
			 struct ibv_qp_init_attr_ex *attr, struct ibv_create_qp *cmd,
			 size_t cmd_size, struct ib_uverbs_create_qp_resp *resp, size_t resp_size)
{
	qp->qp = (struct ibv_qp){
		.context = context, .pd = attr->pd, .send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq, .srq = attr->srq, .qp_num = fake.next_qpn++,
	};
	attr->cap.max_inline_data = 28;
	return create();
}

int ibv_cmd_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		      struct ibv_modify_qp *cmd, size_t cmd_size)
{
	return 0;
}

int ibv_cmd_dealloc_pd(struct ibv_pd *pd)
{
	return destroy();
}

int ibv_cmd_dereg_mr(struct verbs_mr *mr)
{
	return destroy();
}

int ibv_cmd_destroy_cq(struct ibv_cq *cq)
{
	return destroy();
}

int ibv_cmd_destroy_srq(struct ibv_srq *srq)
{
	return destroy();
}

int ibv_cmd_destroy_qp(struct ibv_qp *qp)
{
	return destroy();
}
