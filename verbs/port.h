/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The ports, and what firmware says of the node. */

#ifndef MTHCA_VERBS_PORT_H
#define MTHCA_VERBS_PORT_H

#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

#include "dev.h"

#define MTHCA_PKEYS_PER_BLOCK	(IB_SMP_DATA_SIZE / sizeof(__be16))
#define MTHCA_GUIDS_PER_BLOCK	(IB_SMP_DATA_SIZE / sizeof(__be64))
#define MTHCA_PKEY_BLOCKS	(MTHCA_MAX_PKEYS / MTHCA_PKEYS_PER_BLOCK)
#define MTHCA_GUID_BLOCKS	(MTHCA_MAX_GIDS / MTHCA_GUIDS_PER_BLOCK)

/* What the subnet manager has last set */
struct mthca_subnet {
	__be64 prefix;
	u16 lid;
	u16 sm_lid;
	u8 sm_sl;
};

union mthca_port_block {
	__be16 pkeys[MTHCA_PKEYS_PER_BLOCK];
	__be64 guids[MTHCA_GUIDS_PER_BLOCK];
};

/**
 * struct mthca_port - one port of the card
 * @dev: the device
 * @num: its number, from 1
 * @rate: of its link, in units of 2.5 Gb/s
 * @open: its link may come up; under the mutex of its QP0
 * @special_qps: bit n is set while it has its QPn
 * @old_tables: bit 0 is set while @blocks stand in for tables that a reset has wiped
 * @closed_info: its PortInfo when the chip has just been started
 * @lock: guards the rest
 * @capabilities: its capability mask, as consumers have set it
 * @subnet: what the subnet manager has last set
 * @trap_agents: send traps on QP0 and on QP1
 * @cached: a bit for each of @blocks that is up to date. It is cleared without the lock.
 * @blocks: the P_Key table, and then the GUID table
 */
struct mthca_port {
	struct mthca_dev *dev;
	u8 num;
	u8 rate;
	bool open;
	unsigned long special_qps;
	unsigned long old_tables;
	struct ib_port_info closed_info;

	struct mutex lock; /* see above */
	__be32 capabilities;
	struct mthca_subnet subnet;
	struct ib_mad_agent *trap_agents[2];
	unsigned long cached;
	union mthca_port_block blocks[MTHCA_PKEY_BLOCKS + MTHCA_GUID_BLOCKS];
};

struct mthca_node {
	__be64 guid;
	__be64 system_guid;
	u32 vendor;
	u32 revision;
	u16 device;
};

struct mthca_ports {
	struct mthca_port port[MTHCA_MAX_PORTS];
	struct mthca_node node;
	struct mutex node_desc_lock;	/* guards the node_desc of struct ib_device */
	int trap_error;			/* why the trap agents could not be registered */
	bool had_trap_agents;		/* so this is not their first registration */
};

static inline struct mthca_port *mthca_port(struct mthca_dev *dev, u32 port_num)
{
	return &dev->ports->port[port_num - 1];
}

static inline void mthca_port_forget_tables(struct mthca_port *port)
{
	WRITE_ONCE(port->cached, 0);
}

int mthca_ports_init(struct mthca_dev *dev);
void mthca_ports_cleanup(struct mthca_dev *dev);
int mthca_ports_query(struct mthca_dev *dev);
int mthca_ports_requery(struct mthca_dev *dev);
int mthca_ports_replay_capabilities(struct mthca_dev *dev);
int mthca_port_install(struct mthca_port *port);
void mthca_port_drop_old_tables(struct mthca_port *port);
void mthca_port_open(struct mthca_port *port);
void mthca_port_close(struct mthca_port *port);
void mthca_port_note_info(struct mthca_port *port, const struct ib_port_info *info);
void mthca_port_event(struct mthca_port *port, enum ib_event_type type);
void mthca_port_link_changed(struct mthca_port *port, bool active);
int mthca_query_port(struct ib_device *ibdev, u32 port_num, struct ib_port_attr *attr);
int mthca_modify_port(struct ib_device *ibdev, u32 port_num, int mask,
		      struct ib_port_modify *change);
int mthca_query_pkey(struct ib_device *ibdev, u32 port_num, u16 index, u16 *pkey);
int mthca_query_gid(struct ib_device *ibdev, u32 port_num, int index, union ib_gid *gid);

#endif
