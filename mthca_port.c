// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Ports: opening and closing them, and their attributes and tables.
 *
 * All of that lives with firmware's subnet management agent, which we ask
 * with MADs of our own. P_Keys and GUIDs come in blocks, kept until a Set of
 * them or a port event, since ib_core reads them one by one.
 */

#include "dev.h"
#include "hw/address.h"
#include "hw/setup.h"

#define MTHCA_MAX_MESSAGE	0x80000000
#define MTHCA_HIGH_NIBBLE	GENMASK(7, 4)
#define MTHCA_LOW_NIBBLE	GENMASK(3, 0)
#define MTHCA_PORT_LMC		GENMASK(2, 0)
#define MTHCA_PORT_SUBNET_TIMEOUT	GENMASK(4, 0)

/* NodeInfo, as the InfiniBand specification lays it out */
struct mthca_node_info {
	u8 versions_type_ports[4];
	__be64 system_guid;
	__be64 node_guid;
	__be64 port_guid;
	__be16 partitions;
	__be16 device;
	__be32 revision;
	__be32 port_vendor;
} __packed;

/*
 * Returns 0, an error, or the bad status of the MAD. @data is filled then too:
 * which statuses real firmware gives has never mattered to Linux.
 */
static int mthca_port_get(struct mthca_port *port, __be16 attribute,
			  u32 modifier, void *data, size_t size)
{
	struct ib_smp smp = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = IB_MGMT_METHOD_GET,
		.attr_id = attribute,
		.attr_mod = cpu_to_be32(modifier),
	};
	int err = mthca_run(port->dev, MAD_IFC, .modifier = port->number,
			    .variant = MTHCA_MAD_SKIP_MKEY | MTHCA_MAD_SKIP_BKEY,
			    MTHCA_IN(&smp), MTHCA_OUT(&smp));

	if (err)
		return err;
	memcpy(data, smp.data, size);
	return be16_to_cpu(smp.status);
}

static int mthca_port_info(struct mthca_port *port, struct ib_port_info *info)
{
	int err = mthca_port_get(port, IB_SMP_ATTR_PORT_INFO, port->number, info,
				 sizeof(*info));

	return min(err, 0);
}

static void mthca_port_note_rate(struct mthca_port *port,
				 const struct ib_port_info *info)
{
	int lanes = ib_width_enum_to_int(info->link_width_active);

	WRITE_ONCE(port->rate, max(lanes, 1) *
		   FIELD_GET(MTHCA_HIGH_NIBBLE, info->linkspeedactive_enabled));
}

/* For the port's first PortInfo, and for the outcome of each Set */
void mthca_port_note(struct mthca_port *port, const struct ib_port_info *info)
{
	mthca_port_note_rate(port, info);
	port->subnet = (struct mthca_subnet){
		.prefix = info->gid_prefix,
		.lid = be16_to_cpu(info->lid),
		.sm_lid = be16_to_cpu(info->sm_lid),
		.sm_sl = info->neighbormtu_mastersmsl & MTHCA_LOW_NIBBLE,
	};
}

void mthca_port_event(struct mthca_port *port, enum ib_event_type type)
{
	struct ib_event event = { .event = type, .element.port_num = port->number };

	mthca_dispatch(port->dev, &event);
}

/* Works from the moment that interrupts do, which is before mthca_ports_up(). */
void mthca_link_changed(struct mthca_dev *dev, u32 number, bool active)
{
	struct ib_event event = {
		.event = active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
		.element.port_num = number,
	};

	mthca_port_forget_tables(mthca_port(dev, number));
	mthca_dispatch(dev, &event);
}

static int mthca_query_node(struct mthca_dev *dev)
{
	struct mthca_node_info info;
	int err;

	err = mthca_port_get(dev->ports, IB_SMP_ATTR_NODE_DESC, 0,
			     dev->ib.node_desc, sizeof(dev->ib.node_desc));
	if (err < 0)
		return err;
	err = mthca_port_get(dev->ports, IB_SMP_ATTR_NODE_INFO, 0, &info,
			     sizeof(info));
	if (err < 0)
		return err;

	dev->node = (struct mthca_node){
		.guid = info.node_guid,
		.system_guid = info.system_guid,
		.vendor = be32_get_bits(info.port_vendor, MTHCA_NUMBER),
		.device = be16_to_cpu(info.device),
		.revision = be32_to_cpu(info.revision),
	};
	return 0;
}

int mthca_ports_up(struct mthca_dev *dev)
{
	mutex_init(&dev->description_lock);

	for (u32 number = 1; number <= dev->limits.ports; number++) {
		struct mthca_port *port = mthca_port(dev, number);
		struct ib_port_info info;
		int err;

		port->dev = dev;
		port->number = number;
		mutex_init(&port->lock);
		err = mthca_port_info(port, &info);
		if (err)
			return err;
		mthca_port_note(port, &info);
	}
	return mthca_query_node(dev);
}

/* A port that firmware will not open is no reason to do without the other. */
void mthca_port_open(struct mthca_port *port)
{
	const struct mthca_limits *limits = &port->dev->limits;
	struct mthca_hw_init_ib hw = {
		.link = be32_encode_bits(limits->mtu, MTHCA_LINK_MTU) |
			be32_encode_bits(limits->widths, MTHCA_LINK_WIDTHS) |
			be32_encode_bits(limits->vls, MTHCA_LINK_VLS),
		.gids = cpu_to_be32(limits->gids),
		.pkeys = cpu_to_be32(limits->pkeys),
	};
	int err = mthca_run(port->dev, INIT_IB, .modifier = port->number,
			    MTHCA_IN(&hw));

	port->open = !err;
	mthca_port_forget_tables(port);
	if (err)
		mthca_complain(port->dev, "Port %u stays down\n", port->number);
}

void mthca_port_close(struct mthca_port *port)
{
	if (port->open)
		mthca_run(port->dev, CLOSE_IB, .modifier = port->number);
	port->open = false;
}

int mthca_query_port(struct ib_device *ibdev, u32 number,
		     struct ib_port_attr *attr)
{
	struct mthca_dev *dev = to_mthca(ibdev);
	struct ib_port_info info;
	int err = mthca_port_info(mthca_port(dev, number), &info);

	if (err)
		return err;
	mthca_port_note_rate(mthca_port(dev, number), &info);

#define HIGH(field)	FIELD_GET(MTHCA_HIGH_NIBBLE, info.field)
#define LOW(field)	FIELD_GET(MTHCA_LOW_NIBBLE, info.field)
	attr->state = LOW(linkspeed_portstate);
	attr->phys_state = HIGH(portphysstate_linkdown);
	attr->active_width = info.link_width_active;
	attr->active_speed = HIGH(linkspeedactive_enabled);
	attr->max_mtu = LOW(inittypereply_mtucap);
	attr->active_mtu = HIGH(neighbormtu_mastersmsl);
	attr->max_vl_num = HIGH(vlcap_inittype);
	attr->init_type_reply = HIGH(inittypereply_mtucap);
	attr->sm_sl = LOW(neighbormtu_mastersmsl);
#undef HIGH
#undef LOW
	attr->lid = be16_to_cpu(info.lid);
	attr->lmc = info.mkeyprot_resv_lmc & MTHCA_PORT_LMC;
	attr->sm_lid = be16_to_cpu(info.sm_lid);
	attr->subnet_timeout = info.clientrereg_resv_subnetto &
			       MTHCA_PORT_SUBNET_TIMEOUT;
	attr->port_cap_flags = be32_to_cpu(info.cap_mask);
	attr->bad_pkey_cntr = be16_to_cpu(info.pkey_violations);
	attr->qkey_viol_cntr = be16_to_cpu(info.qkey_violations);
	attr->gid_tbl_len = dev->limits.gids;
	attr->pkey_tbl_len = dev->limits.pkeys;
	attr->max_msg_sz = MTHCA_MAX_MESSAGE;
	return 0;
}

/* SET_IB replaces the whole mask, hence the lock around reading it. */
int mthca_modify_port(struct ib_device *ibdev, u32 number, int mask,
		      struct ib_port_modify *change)
{
	struct mthca_port *port = mthca_port(to_mthca(ibdev), number);
	struct mthca_hw_set_ib hw = {};
	struct ib_port_info info;
	int err;

	guard(mutex)(&port->lock);
	err = mthca_port_info(port, &info);
	if (err)
		return err;

	if (mask & IB_PORT_RESET_QKEY_CNTR)
		hw.flags = cpu_to_be32(MTHCA_SET_IB_CLEAR_BAD_QKEYS);
	hw.capabilities = (info.cap_mask | cpu_to_be32(change->set_port_cap_mask)) &
			  ~cpu_to_be32(change->clr_port_cap_mask);
	return mthca_run(port->dev, SET_IB, .modifier = number, MTHCA_IN(&hw));
}

/* Fills the port's block @slot, if need be, with block @block of a table. */
static int mthca_port_load(struct mthca_port *port, unsigned int slot,
			   __be16 attribute, u32 block)
{
	int err;

	lockdep_assert_held(&port->lock);
	/* Marked first, so that a change during the query is not missed. */
	if (test_and_set_bit(slot, &port->cached))
		return 0;
	err = mthca_port_get(port, attribute, block, &port->blocks[slot],
			     sizeof(port->blocks[slot]));
	if (err)
		clear_bit(slot, &port->cached);
	/* Only the first block is known to answer while the port is closed. */
	if (err > 0 && block)
		memset(&port->blocks[slot], 0, sizeof(port->blocks[slot]));
	return min(err, 0);
}

int mthca_query_pkey(struct ib_device *ibdev, u32 number, u16 index, u16 *pkey)
{
	struct mthca_port *port = mthca_port(to_mthca(ibdev), number);
	u32 block = index / MTHCA_PKEYS_PER_BLOCK;
	int err;

	if (index >= port->dev->limits.pkeys)
		return -EINVAL;

	guard(mutex)(&port->lock);
	err = mthca_port_load(port, block, IB_SMP_ATTR_PKEY_TABLE, block);
	if (!err)
		*pkey = be16_to_cpu(port->blocks[block]
				    .pkeys[index % MTHCA_PKEYS_PER_BLOCK]);
	return err;
}

int mthca_query_gid(struct ib_device *ibdev, u32 number, int index,
		    union ib_gid *gid)
{
	struct mthca_port *port = mthca_port(to_mthca(ibdev), number);
	u32 block = index / MTHCA_GUIDS_PER_BLOCK;
	u32 slot = MTHCA_PKEY_BLOCKS + block;
	int err;

	if (index < 0 || index >= port->dev->limits.gids)
		return -EINVAL;

	guard(mutex)(&port->lock);
	err = mthca_port_load(port, slot, IB_SMP_ATTR_GUID_INFO, block);
	if (err)
		return err;
	gid->global.subnet_prefix = port->subnet.prefix;
	gid->global.interface_id =
		port->blocks[slot].guids[index % MTHCA_GUIDS_PER_BLOCK];
	return 0;
}
