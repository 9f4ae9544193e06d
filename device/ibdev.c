// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What ib_core sees: the device's attributes, its operations, its sysfs files. */

#include <rdma/mthca-abi.h>

#include "base/fatal.h"
#include "compat.h"
#include "datapath/arm.h"
#include "datapath/moderation.h"
#include "datapath/poll.h"
#include "datapath/recv.h"
#include "datapath/send_fastreg.h"
#include "device/ibdev.h"
#include "eq.h"
#include "event/overflow.h"
#include "hw/management.h"
#include "hw/query.h"
#include "mr.h"
#include "verbs/ah.h"
#include "verbs/mad.h"
#include "verbs/mcast.h"
#include "verbs/pd.h"
#include "verbs/port.h"
#include "verbs/qp_modify.h"
#include "verbs/srq.h"
#include "verbs/ucontext.h"

static u64 mthca_capabilities(const struct mthca_dev *dev)
{
	static const struct {
		u32 flag;
		u64 capability;
	} optional[] = {
		{ MTHCA_CAN_COUNT_BAD_PKEYS, IB_DEVICE_BAD_PKEY_CNTR },
		{ MTHCA_CAN_COUNT_BAD_QKEYS, IB_DEVICE_BAD_QKEY_CNTR },
		{ MTHCA_CAN_MIGRATE, IB_DEVICE_AUTO_PATH_MIG },
		{ MTHCA_CAN_RAW_MULTICAST, IB_DEVICE_RAW_MULTI },
		{ MTHCA_CAN_CHECK_AV_PORT, IB_DEVICE_UD_AV_PORT_ENFORCE },
		{ MTHCA_CAN_CHECKSUM, IB_DEVICE_UD_IP_CSUM },
	};
	u64 capabilities = IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_PORT_ACTIVE_EVENT |
			   IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_CHANGE_PHY_PORT;

	for (int i = 0; i < ARRAY_SIZE(optional); i++)
		if (dev->limits.flags & optional[i].flag)
			capabilities |= optional[i].capability;
	if (dev->fast_mrs)
		capabilities |= IB_DEVICE_MEM_MGT_EXTENSIONS;
	return capabilities;
}

/* The numbers of objects are what a process can have, beside the kernel's reserve. */
static int mthca_query_device(struct ib_device *ibdev,
			      struct ib_device_attr *attr,
			      struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca(ibdev);
	const struct mthca_limits *limits = &dev->limits;
	const struct mthca_node *node = &dev->ports->node;
	u32 groups = mthca_max_user_groups(dev);
	u32 qps = mthca_pool_user_share(&dev->res->qps.pool);

	if (udata && (udata->inlen || udata->outlen))
		return mthca_refuse(dev, -EINVAL, "a device query takes no driver data");

	*attr = (struct ib_device_attr){
		.fw_ver = dev->fw.version,
		.sys_image_guid = node->system_guid,
		.vendor_id = node->vendor,
		.vendor_part_id = node->device,
		.hw_ver = node->revision,
		.device_cap_flags = mthca_capabilities(dev),
		.atomic_cap = limits->flags & MTHCA_CAN_ATOMICS ? IB_ATOMIC_HCA :
								  IB_ATOMIC_NONE,
		.max_pkeys = limits->pkeys,
		.local_ca_ack_delay = limits->ack_delay,

		.max_pd = mthca_pool_user_share(&dev->res->pds),
		.max_mr = mthca_pool_user_share(&dev->res->mpts),
		.max_mr_size = U64_MAX,
		.page_size_cap = limits->page_sizes,
		.max_fast_reg_page_list_len = dev->fast_mrs ? MTHCA_FAST_MR_PAGES : 0,

		.max_cq = mthca_pool_user_share(&dev->res->cqs.pool),
		.max_cqe = limits->max_cqes,
		.max_srq = mthca_pool_user_share(&dev->res->srqs.pool),
		.max_srq_wr = limits->max_srq_wqes,
		.max_srq_sge = limits->max_srq_sge,

		.max_qp = qps,
		.max_qp_wr = limits->max_wqes,
		.max_send_sge = limits->max_sge,
		.max_recv_sge = limits->max_sge,
		.max_sge_rd = limits->max_sge,
		.max_qp_init_rd_atom = limits->max_requester_reads,
		.max_qp_rd_atom = dev->profile.rdb_per_qp,
		.max_res_rd_atom = dev->profile.rdb_per_qp * qps,

		.max_mcast_grp = groups,
		.max_mcast_qp_attach = MTHCA_MGM_MEMBERS,
		.max_total_mcast_qp_attach = groups * MTHCA_MGM_MEMBERS,
	};
	return 0;
}

static int mthca_modify_device(struct ib_device *ibdev, int mask,
			       struct ib_device_modify *change)
{
	if (mask & ~IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;

	guard(mutex)(&to_mthca(ibdev)->ports->node_desc_lock);
	if (mask)
		memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	return 0;
}

static int mthca_port_immutable(struct ib_device *ibdev, u32 port_num,
				struct ib_port_immutable *port)
{
	const struct mthca_limits *limits = &to_mthca(ibdev)->limits;

	*port = (struct ib_port_immutable){
		.core_cap_flags = RDMA_CORE_PORT_IBA_IB,
		.max_mad_size = IB_MGMT_MAD_SIZE,
		.gid_tbl_len = limits->gids,
		.pkey_tbl_len = limits->pkeys,
	};
	return 0;
}

static void mthca_firmware_string(struct ib_device *ibdev, char *text)
{
	mthca_version_text(to_mthca(ibdev)->fw.version, text);
}

/* ib_core lets a device go while processes have it open only if this operation exists. */
static void mthca_disassociate(struct ib_ucontext *context)
{
}

#define MTHCA_SYSFS(name, format, value)				\
static ssize_t name##_show(struct device *device,			\
			   struct device_attribute *attr, char *text)	\
{									\
	struct mthca_dev *dev =						\
		rdma_device_to_drv_device(device, struct mthca_dev, ib); \
									\
	return sysfs_emit(text, format "\n", value);			\
}									\
static DEVICE_ATTR_RO(name)

MTHCA_SYSFS(hca_type, "%s", dev->card->chip->type);
MTHCA_SYSFS(board_id, "%s", dev->adapter.board_id);
MTHCA_SYSFS(hw_rev, "%x",
	    dev->memfree ? dev->ports->node.revision : dev->adapter.revision);

static struct attribute *mthca_attributes[] = {
	&dev_attr_hca_type.attr,
	&dev_attr_board_id.attr,
	&dev_attr_hw_rev.attr,
	NULL
};

static const struct attribute_group mthca_group = { .attrs = mthca_attributes };

/* These three verbs have other arguments from one kernel to the next. */
static int mthca_create_cq_op(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			      struct mthca_create_cq_attrs *attrs)
{
	return mthca_create_cq(ibcq, attr, mthca_create_cq_udata(attrs));
}

static int mthca_resize_cq_op(struct ib_cq *ibcq, mthca_resize_cq_size_t capacity,
			      struct ib_udata *udata)
{
	return mthca_resize_cq(ibcq, capacity, udata);
}

/* In kernels after 6.12 this verb has one more argument, for a feature that the chip lacks. */
#ifdef MTHCA_HAVE_DMA_HANDLES
static struct ib_mr *mthca_reg_user_mr_op(struct ib_pd *pd, u64 start, u64 length, u64 iova,
					  int access, struct ib_dmah *dmah, struct ib_udata *udata)
{
	if (dmah)
		return ERR_PTR(-EOPNOTSUPP);
	return mthca_reg_user_mr(pd, start, length, iova, access, udata);
}
#else
#define mthca_reg_user_mr_op mthca_reg_user_mr
#endif

static const struct ib_device_ops mthca_common_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_MTHCA,
	.uverbs_abi_ver = MTHCA_UVERBS_ABI_VERSION,

	.device_group = &mthca_group,
	.query_device = mthca_query_device,
	.modify_device = mthca_modify_device,
	.get_dev_fw_str = mthca_firmware_string,

	.get_port_immutable = mthca_port_immutable,
	.query_port = mthca_query_port,
	.modify_port = mthca_modify_port,
	.query_pkey = mthca_query_pkey,
	.query_gid = mthca_query_gid,
	.process_mad = mthca_process_mad,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, mthca_ucontext, ib),
	.alloc_ucontext = mthca_alloc_ucontext,
	.mmap = mthca_mmap,
	.disassociate_ucontext = mthca_disassociate,
	.dealloc_ucontext = mthca_dealloc_ucontext,

	INIT_RDMA_OBJ_SIZE(ib_pd, mthca_pd, ib),
	.alloc_pd = mthca_alloc_pd,
	.dealloc_pd = mthca_dealloc_pd,

	.get_dma_mr = mthca_get_dma_mr,
	.reg_user_mr = mthca_reg_user_mr_op,
	.rereg_user_mr = mthca_rereg_user_mr,
	.dereg_mr = mthca_dereg_mr,

	INIT_RDMA_OBJ_SIZE(ib_cq, mthca_cq, ib),
	.create_cq = mthca_create_cq_op,
	.modify_cq = mthca_modify_cq,
	.resize_user_cq = mthca_resize_cq_op,
	.destroy_cq = mthca_destroy_cq,

	INIT_RDMA_OBJ_SIZE(ib_qp, mthca_qp, ib),
	.create_qp = mthca_create_qp,
	.modify_qp = mthca_modify_qp,
	.query_qp = mthca_query_qp,
	.attach_mcast = mthca_attach_mcast,
	.detach_mcast = mthca_detach_mcast,
	.destroy_qp = mthca_destroy_qp,

	INIT_RDMA_OBJ_SIZE(ib_ah, mthca_ah, ib),
	.create_ah = mthca_create_ah,
	.query_ah = mthca_query_ah,
	.destroy_ah = mthca_destroy_ah,
};

static const struct ib_device_ops mthca_srq_ops = {
	INIT_RDMA_OBJ_SIZE(ib_srq, mthca_srq, ib),
	.create_srq = mthca_create_srq,
	.modify_srq = mthca_modify_srq,
	.query_srq = mthca_query_srq,
	.destroy_srq = mthca_destroy_srq,
};

static const struct ib_device_ops mthca_tavor_ops = {
	.post_send = mthca_tavor_post_send,
	.post_recv = mthca_tavor_post_recv,
	.post_srq_recv = mthca_tavor_post_srq,
	.poll_cq = mthca_tavor_poll_cq,
	.req_notify_cq = mthca_tavor_arm_cq,
};

static const struct ib_device_ops mthca_memfree_ops = {
	.post_send = mthca_memfree_post_send,
	.post_recv = mthca_memfree_post_recv,
	.post_srq_recv = mthca_memfree_post_srq,
	.poll_cq = mthca_memfree_poll_cq,
	.req_notify_cq = mthca_memfree_arm_cq,
};

static const struct ib_device_ops mthca_fast_reg_ops = {
	.alloc_mr = mthca_alloc_mr,
	.map_mr_sg = mthca_map_mr_sg,
	.post_send = mthca_fastreg_post_send,
};

static void mthca_no_more_consumers(struct mthca_dev *dev)
{
	mthca_eq_set_consumers(dev, false);
	mthca_overflow_wait(dev);
}

/**
 * mthca_ibdev_register() - offer the device to ib_core and its consumers
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_ibdev_register(struct mthca_dev *dev)
{
	const char *name = dev->card->name;
	struct ib_device *ibdev = &dev->ib;
	int err;

	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = dev->ports->node.guid;
	ibdev->phys_port_cnt = dev->limits.ports;
	ibdev->num_comp_vectors = mthca_comp_vectors(dev->eq_table);
	ibdev->dev.parent = &dev->pdev->dev;

	/* The first table to name an operation wins. */
	ib_set_device_ops(ibdev, &mthca_common_ops);
	ib_set_device_ops(ibdev, &mthca_counter_ops);
	ib_set_device_ops(ibdev, &mthca_restrack_ops);
	if (dev->limits.flags & MTHCA_CAN_SRQ)
		ib_set_device_ops(ibdev, &mthca_srq_ops);
	if (dev->fast_mrs)
		ib_set_device_ops(ibdev, &mthca_fast_reg_ops);
	ib_set_device_ops(ibdev, dev->memfree ? &mthca_memfree_ops :
						&mthca_tavor_ops);

	mthca_eq_set_consumers(dev, true);
	/* A card keeps its name, unless that has been taken or would be read as a pattern. */
	err = -ENFILE;
	if (*name && !strchr(name, '%'))
		err = ib_register_device(ibdev, name, &dev->pdev->dev);
	if (err == -ENFILE)
		err = ib_register_device(ibdev, "mthca%d", &dev->pdev->dev);
	if (err)
		mthca_no_more_consumers(dev);
	return err;
}

/**
 * mthca_ibdev_unregister() - take the device from ib_core
 * @dev: the device
 *
 * This waits until the kernel's consumers have let go of it, and destroys the
 * objects of processes.
 */
void mthca_ibdev_unregister(struct mthca_dev *dev)
{
	WRITE_ONCE(dev->sw_flush->unregistering, true);
	mthca_abandon(dev);
	ib_unregister_device(&dev->ib);
	strscpy(dev->card->name, dev->ib.name, sizeof(dev->card->name));
	mthca_no_more_consumers(dev);
}
