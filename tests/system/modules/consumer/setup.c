// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What every scenario starts with: an address, memory and its keys. */

#include <rdma/ib_smi.h>

#include "verbs.h"

#define SPARE_LID	9

static int destroy_pd(void *pd)
{
	return ib_dealloc_pd_user(pd, NULL);
}

static int free_memory(void *object)
{
	struct run *run = object;

	dma_free_coherent(run->device->dma_device, sizeof(*run->memory), run->memory,
			  run->memory_address);
	return 0;
}

static u32 make_remote_key(struct run *run)
{
	struct ib_mr *mr = must_make(run, make_dma_mr(run->pd, IB_ACCESS_LOCAL_WRITE | REMOTE_ACCESS));

	hold(run, mr, destroy_dma_mr);
	return mr->rkey;
}

static void access_port_info(struct run *run, u8 method, struct ib_smp *smp)
{
	struct ib_smp request = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = method,
		.attr_id = IB_SMP_ATTR_PORT_INFO,
		.attr_mod = cpu_to_be32(PORT),
	};
	size_t size = sizeof(*smp);
	u16 pkey_index = 0;

	memcpy(request.data, smp->data, sizeof(request.data));
	require_equal(run, run->device->ops.process_mad(run->device, IB_MAD_IGNORE_ALL, PORT, NULL,
							NULL, (struct ib_mad *)&request,
							(struct ib_mad *)smp, &size, &pkey_index),
		      IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY);
	require_equal(run, be16_to_cpu(smp->status), 0);
}

/* Loopback needs only a LID. Giving the port one spares a subnet manager after each reset. */
u16 find_lid(struct run *run)
{
	struct ib_smp *smp = allocate(run, sizeof(*smp));
	struct ib_port_info *info = (struct ib_port_info *)smp->data;

	access_port_info(run, IB_MGMT_METHOD_GET, smp);
	if (!info->lid) {
		info->lid = cpu_to_be16(SPARE_LID);
		info->sm_lid = info->lid;
		/* Zero leaves the link's states as they are. */
		info->linkspeed_portstate = 0;
		info->portphysstate_linkdown = 0;
		access_port_info(run, IB_MGMT_METHOD_SET, smp);
	}
	return be16_to_cpu(info->lid);
}

void set_up_verbs(struct run *run)
{
	run->lid = find_lid(run);

	run->memory = dma_alloc_coherent(run->device->dma_device, sizeof(*run->memory),
					 &run->memory_address, GFP_KERNEL);
	require(run, run->memory, "no coherent memory");
	hold(run, run, free_memory);
	prandom_bytes_state(&run->random, run->memory->source, AREA_SIZE);

	run->pd = must_make(run, ib_alloc_pd(run->device, 0));
	hold(run, run->pd, destroy_pd);
	run->rkey = make_remote_key(run);
	run->marker = make_loop(run, .depth = 1);
}
