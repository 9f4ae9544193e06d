// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Ports: opening and closing them, and their attributes and tables.
 *
 * Firmware's subnet management agent has all of that, so we ask it with MADs of
 * our own. ib_core reads P_Keys and GUIDs one by one, but they come in blocks. We
 * keep each block until the subnet manager sets that table or the link changes.
 *
 * Queries never wait for a chip that is being reset, and never fail because of it:
 * ib_core would drop the port's event. Meanwhile the port is down, with the tables
 * that it last had.
 */

#include "base/epoch.h"
#include "cmd.h"
#include "hw/management.h"
#include "hw/regs.h"
#include "hw/setup.h"
#include "verbs/port.h"

#define MTHCA_MAX_MESSAGE		0x80000000
#define MTHCA_HIGH_NIBBLE		GENMASK(7, 4)
#define MTHCA_LOW_NIBBLE		GENMASK(3, 0)
#define MTHCA_PORT_LMC			GENMASK(2, 0)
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
 * Returns 0, a negative error, or the MAD's bad status. In that last case @data is
 * filled too: the stock driver ignores the status, so we cannot know when real
 * firmware gives one.
 */
static int mthca_port_get_attr(struct mthca_port *port, __be16 attr_id, u32 attr_mod, void *data,
			       size_t size)
{
	struct ib_smp smp = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = IB_MGMT_METHOD_GET,
		.attr_id = attr_id,
		.attr_mod = cpu_to_be32(attr_mod),
	};
	int err = mthca_cmd_mad_ifc(port->dev, MTHCA_MAD_SKIP_MKEY | MTHCA_MAD_SKIP_BKEY, port->num,
				    &smp, sizeof(smp), (struct ib_mad *)&smp);

	if (err)
		return err;
	memcpy(data, smp.data, size);
	return be16_to_cpu(smp.status);
}

/* The same for a verb. It returns -ENETDOWN if the chip is away. */
static int mthca_port_try_attr(struct mthca_port *port, __be16 attr_id, u32 attr_mod, void *data,
			       size_t size)
{
	struct mthca_dev *dev = port->dev;
	int err;

	if (!down_read_trylock(&dev->replay_lock))
		return -ENETDOWN;
	err = mthca_port_get_attr(port, attr_id, attr_mod, data, size);
	if (err < 0 && mthca_failed(dev))
		err = -ENETDOWN;
	up_read(&dev->replay_lock);
	return err;
}

static int mthca_port_try_info(struct mthca_port *port, struct ib_port_info *info)
{
	int err = mthca_port_try_attr(port, IB_SMP_ATTR_PORT_INFO, port->num, info, sizeof(*info));

	if (err != -ENETDOWN)
		return min(err, 0);
	*info = port->closed_info;
	info->cap_mask = READ_ONCE(port->capabilities);
	u8p_replace_bits(&info->linkspeed_portstate, IB_PORT_DOWN, MTHCA_LOW_NIBBLE);
	return 0;
}

static int mthca_port_get_info(struct mthca_port *port, struct ib_port_info *info)
{
	int err = mthca_port_get_attr(port, IB_SMP_ATTR_PORT_INFO, port->num, info, sizeof(*info));

	return min(err, 0);
}

static void mthca_port_note_rate(struct mthca_port *port, const struct ib_port_info *info)
{
	int speed = FIELD_GET(MTHCA_HIGH_NIBBLE, info->linkspeedactive_enabled);
	int lanes = ib_width_enum_to_int(info->link_width_active);

	WRITE_ONCE(port->rate, max(lanes, 1) * speed);
}

/**
 * mthca_port_note_info() - remember what we need of a port's PortInfo
 * @port: the port
 * @info: the first one, or the answer to a Set
 */
void mthca_port_note_info(struct mthca_port *port, const struct ib_port_info *info)
{
	mthca_port_note_rate(port, info);
	port->subnet = (struct mthca_subnet){
		.prefix = info->gid_prefix,
		.lid = be16_to_cpu(info->lid),
		.sm_lid = be16_to_cpu(info->sm_lid),
		.sm_sl = info->neighbormtu_mastersmsl & MTHCA_LOW_NIBBLE,
	};
}

/**
 * mthca_port_event() - tell ib_core that a port has changed
 * @port: the port
 * @type: how
 *
 * Context: any.
 */
void mthca_port_event(struct mthca_port *port, enum ib_event_type type)
{
	struct ib_event event = { .event = type, .element.port_num = port->num };

	mthca_dispatch_event(port->dev, &event);
}

/**
 * mthca_port_drop_old_tables() - stop serving the tables from before a reset
 * @port: a port that the subnet manager has set up again
 *
 * Until then the chip has only its default P_Key. If IPoIB saw that, it would take
 * its child interfaces down, and ib_core would go on using the old indexes.
 *
 * Context: any.
 */
void mthca_port_drop_old_tables(struct mthca_port *port)
{
	if (!test_and_clear_bit(0, &port->old_tables))
		return;
	mthca_port_event(port, IB_EVENT_PKEY_CHANGE);
	mthca_port_event(port, IB_EVENT_GID_CHANGE);
}

/**
 * mthca_port_link_changed() - pass on that a port has become active, or has
 *	gone down
 * @port: the port
 * @active: which of the two
 *
 * Context: any.
 */
void mthca_port_link_changed(struct mthca_port *port, bool active)
{
	mthca_port_forget_tables(port);
	if (active)
		mthca_port_drop_old_tables(port);
	mthca_port_event(port, active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
}

/**
 * mthca_port_install() - have the chip bring a port's link up
 * @port: the port
 *
 * Return: 0 or a negative error.
 */
int mthca_port_install(struct mthca_port *port)
{
	const struct mthca_limits *limits = &port->dev->limits;
	struct mthca_hw_init_ib hw = {
		.link = be32_encode_bits(limits->mtu, MTHCA_LINK_MTU) |
			be32_encode_bits(limits->widths, MTHCA_LINK_WIDTHS) |
			be32_encode_bits(limits->vls, MTHCA_LINK_VLS),
		.gids = cpu_to_be32(limits->gids),
		.pkeys = cpu_to_be32(limits->pkeys),
	};

	return mthca_cmd_init_ib(port->dev, port->num, &hw);
}

/**
 * mthca_port_open() - let a port bring its link up, now and after each reset
 * @port: the port
 *
 * If firmware refuses, that is only logged, since the other port may still
 * work.
 */
void mthca_port_open(struct mthca_port *port)
{
	port->open = !mthca_port_install(port) || mthca_failed(port->dev);
	mthca_port_forget_tables(port);
	if (!port->open)
		mthca_warn_ratelimited(port->dev, "Port %u stays down\n", port->num);
}

/**
 * mthca_port_close() - take a port's link down, if it is open
 * @port: the port
 */
void mthca_port_close(struct mthca_port *port)
{
	if (port->open)
		mthca_cmd_close_ib(port->dev, port->num);
	port->open = false;
}

/**
 * mthca_query_port() - ask firmware for a port's attributes
 * @ibdev: the device
 * @port_num: the port, from 1
 * @attr: gets them
 *
 * Return: 0 or a negative error.
 */
int mthca_query_port(struct ib_device *ibdev, u32 port_num, struct ib_port_attr *attr)
{
	struct mthca_dev *dev = to_mthca(ibdev);
	struct mthca_port *port = mthca_port(dev, port_num);
	struct ib_port_info info;
	int err = mthca_port_try_info(port, &info);

	if (err)
		return err;
	mthca_port_note_rate(port, &info);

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
	attr->subnet_timeout = info.clientrereg_resv_subnetto & MTHCA_PORT_SUBNET_TIMEOUT;
	attr->port_cap_flags = be32_to_cpu(info.cap_mask);
	attr->bad_pkey_cntr = be16_to_cpu(info.pkey_violations);
	attr->qkey_viol_cntr = be16_to_cpu(info.qkey_violations);

	attr->gid_tbl_len = dev->limits.gids;
	attr->pkey_tbl_len = dev->limits.pkeys;
	attr->max_msg_sz = MTHCA_MAX_MESSAGE;
	return 0;
}

/**
 * mthca_modify_port() - change a port's capability mask
 * @ibdev: the device
 * @port_num: the port, from 1
 * @mask: may also ask to reset the count of bad Q_Keys
 * @change: the bits to set and to clear
 *
 * Return: 0 or a negative error.
 */
int mthca_modify_port(struct ib_device *ibdev, u32 port_num, int mask,
		      struct ib_port_modify *change)
{
	struct mthca_port *port = mthca_port(to_mthca(ibdev), port_num);
	struct mthca_hw_set_ib hw = {};
	struct ib_port_info info;
	int err;

	/* SET_IB replaces the whole mask, so nobody may change it after we have read it. */
	guard(mthca_no_replay)(port->dev);
	guard(mutex)(&port->lock);
	err = mthca_port_try_info(port, &info);
	if (err)
		return err;

	if (mask & IB_PORT_RESET_QKEY_CNTR)
		hw.flags = cpu_to_be32(MTHCA_SET_IB_CLEAR_BAD_QKEYS);
	hw.capabilities = (info.cap_mask | cpu_to_be32(change->set_port_cap_mask)) &
			  ~cpu_to_be32(change->clr_port_cap_mask);
	err = mthca_cmd_set_ib(port->dev, port_num, &hw);
	/* A chip that has failed gets the mask in the replay. */
	if (err && !mthca_failed(port->dev))
		return err;
	WRITE_ONCE(port->capabilities, hw.capabilities);
	return 0;
}

/* Brings port->blocks[@place] up to date, with block @block of the table @attr_id. */
static int mthca_port_cache_block(struct mthca_port *port, unsigned int place, __be16 attr_id,
				  u32 block)
{
	union mthca_port_block *copy = &port->blocks[place];
	int err;

	lockdep_assert_held(&port->lock);
	/* The bit is set first, so that a change during the query clears it again. */
	if (test_bit(0, &port->old_tables) || test_and_set_bit(place, &port->cached))
		return 0;

	err = mthca_port_try_attr(port, attr_id, block, copy, sizeof(*copy));
	if (err)
		clear_bit(place, &port->cached);
	if (err == -ENETDOWN)
		return 0;
	/* Only the first block is known to be readable while the port is closed. */
	if (err > 0 && block)
		memset(copy, 0, sizeof(*copy));
	return min(err, 0);
}

/**
 * mthca_query_pkey() - read an entry of a port's P_Key table
 * @ibdev: the device
 * @port_num: the port, from 1
 * @index: which one
 * @pkey: gets it
 *
 * Return: 0 or a negative error.
 */
int mthca_query_pkey(struct ib_device *ibdev, u32 port_num, u16 index, u16 *pkey)
{
	struct mthca_port *port = mthca_port(to_mthca(ibdev), port_num);
	u32 block = index / MTHCA_PKEYS_PER_BLOCK;
	int err;

	if (index >= port->dev->limits.pkeys)
		return -EINVAL;

	guard(mutex)(&port->lock);
	err = mthca_port_cache_block(port, block, IB_SMP_ATTR_PKEY_TABLE, block);
	if (!err)
		*pkey = be16_to_cpu(port->blocks[block].pkeys[index % MTHCA_PKEYS_PER_BLOCK]);
	return err;
}

/**
 * mthca_query_gid() - read an entry of a port's GID table
 * @ibdev: the device
 * @port_num: the port, from 1
 * @index: which one
 * @gid: gets it
 *
 * Return: 0 or a negative error.
 */
int mthca_query_gid(struct ib_device *ibdev, u32 port_num, int index, union ib_gid *gid)
{
	struct mthca_port *port = mthca_port(to_mthca(ibdev), port_num);
	u32 block = index / MTHCA_GUIDS_PER_BLOCK;
	u32 place = MTHCA_PKEY_BLOCKS + block;
	int err;

	if (index < 0 || index >= port->dev->limits.gids)
		return -EINVAL;

	guard(mutex)(&port->lock);
	err = mthca_port_cache_block(port, place, IB_SMP_ATTR_GUID_INFO, block);
	if (err)
		return err;
	gid->global.subnet_prefix = port->subnet.prefix;
	gid->global.interface_id = port->blocks[place].guids[index % MTHCA_GUIDS_PER_BLOCK];
	return 0;
}

static int mthca_query_node(struct mthca_dev *dev)
{
	struct mthca_port *port = mthca_port(dev, 1);
	struct mthca_node_info info;
	int err;

	err = mthca_port_get_attr(port, IB_SMP_ATTR_NODE_DESC, 0, dev->ib.node_desc,
				  sizeof(dev->ib.node_desc));
	if (err < 0)
		return err;
	err = mthca_port_get_attr(port, IB_SMP_ATTR_NODE_INFO, 0, &info, sizeof(info));
	if (err < 0)
		return err;

	dev->ports->node = (struct mthca_node){
		.guid = info.node_guid,
		.system_guid = info.system_guid,
		.vendor = be32_get_bits(info.port_vendor, MTHCA_NUMBER),
		.device = be16_to_cpu(info.device),
		.revision = be32_to_cpu(info.revision),
	};
	return 0;
}

/**
 * mthca_ports_query() - ask firmware about each port and about the node, for
 *	the first time
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_ports_query(struct mthca_dev *dev)
{
	for (u32 port_num = 1; port_num <= dev->limits.ports; port_num++) {
		struct mthca_port *port = mthca_port(dev, port_num);
		int err = mthca_port_get_info(port, &port->closed_info);

		if (err)
			return err;
		mthca_port_note_info(port, &port->closed_info);
		port->capabilities = port->closed_info.cap_mask;
	}
	return mthca_query_node(dev);
}

/**
 * mthca_ports_requery() - note that a reset has undone the subnet manager's
 *	work, and check that this is the same card
 * @dev: the device
 *
 * Return: 0, -ESTALE if it is another card, or another negative error.
 */
int mthca_ports_requery(struct mthca_dev *dev)
{
	struct mthca_node_info info;
	int err;

	for (u32 port_num = 1; port_num <= dev->limits.ports; port_num++) {
		struct mthca_port *port = mthca_port(dev, port_num);

		guard(mutex)(&port->lock);
		/* The prefix stays, since it is part of the old GIDs. */
		port->subnet = (struct mthca_subnet){ .prefix = port->subnet.prefix };
		set_bit(0, &port->old_tables);
		mthca_port_forget_tables(port);
	}

	err = mthca_port_get_attr(mthca_port(dev, 1), IB_SMP_ATTR_NODE_INFO, 0, &info, sizeof(info));
	if (err < 0)
		return err;
	return info.node_guid == dev->ports->node.guid ? 0 : -ESTALE;
}

/**
 * mthca_ports_replay_capabilities() - set the capability masks again
 * @dev: the device
 *
 * Consumers set their bits only once, a subnet manager's IsSM among them.
 *
 * Return: 0 or a negative error.
 */
int mthca_ports_replay_capabilities(struct mthca_dev *dev)
{
	for (u32 port_num = 1; port_num <= dev->limits.ports; port_num++) {
		const struct mthca_port *port = mthca_port(dev, port_num);
		struct mthca_hw_set_ib hw = { .capabilities = port->capabilities };
		int err;

		if (port->capabilities == port->closed_info.cap_mask)
			continue;
		err = mthca_cmd_set_ib(dev, port_num, &hw);
		if (err)
			return err;
	}
	return 0;
}

/**
 * mthca_ports_init() - make the ports' structures, before any event can name a
 *	port
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_ports_init(struct mthca_dev *dev)
{
	dev->ports = kzalloc(sizeof(*dev->ports), GFP_KERNEL);
	if (!dev->ports)
		return -ENOMEM;
	mutex_init(&dev->ports->node_desc_lock);

	for (u32 port_num = 1; port_num <= dev->limits.ports; port_num++) {
		struct mthca_port *port = mthca_port(dev, port_num);

		port->dev = dev;
		port->num = port_num;
		mutex_init(&port->lock);
	}
	return 0;
}

/**
 * mthca_ports_cleanup() - free the ports' structures
 * @dev: the device
 */
void mthca_ports_cleanup(struct mthca_dev *dev)
{
	kfree(dev->ports);
}
