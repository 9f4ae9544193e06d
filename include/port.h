/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Ports, and the management datagrams that govern them. */
#ifndef MTHCA_PORT_H
#define MTHCA_PORT_H

#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

struct mthca_dev;

#define MTHCA_MAX_PORTS		2
#define MTHCA_MAX_PKEYS		128
#define MTHCA_MAX_GIDS		32
#define MTHCA_PKEYS_PER_BLOCK	(IB_SMP_DATA_SIZE / sizeof(__be16))
#define MTHCA_GUIDS_PER_BLOCK	(IB_SMP_DATA_SIZE / sizeof(__be64))
#define MTHCA_PKEY_BLOCKS	(MTHCA_MAX_PKEYS / MTHCA_PKEYS_PER_BLOCK)
#define MTHCA_GUID_BLOCKS	(MTHCA_MAX_GIDS / MTHCA_GUIDS_PER_BLOCK)

/* What the subnet manager last set */
struct mthca_subnet {
	__be64 prefix;
	u16 lid;
	u16 sm_lid;
	u8 sm_sl;
};

struct mthca_port {
	struct mthca_dev *dev;
	u8 number;
	u8 rate;			/* in units of 2.5 Gb/s */
	bool open;			/* under QP0's mutex */
	unsigned long special_qps;	/* which of QP0 and QP1 exist */

	struct mutex lock;		/* guards the rest, and SET_IB */
	struct mthca_subnet subnet;
	struct ib_mad_agent *trap_agents[2];	/* on QP0 and QP1 */
	unsigned long cached;		/* a bit per block; cleared any time */
	union mthca_port_block {
		__be16 pkeys[MTHCA_PKEYS_PER_BLOCK];
		__be64 guids[MTHCA_GUIDS_PER_BLOCK];
	} blocks[MTHCA_PKEY_BLOCKS + MTHCA_GUID_BLOCKS];
};

struct mthca_node {
	__be64 guid;
	__be64 system_guid;
	u32 vendor;
	u32 revision;
	u16 device;
};

static inline void mthca_port_forget_tables(struct mthca_port *port)
{
	WRITE_ONCE(port->cached, 0);
}

int mthca_ports_up(struct mthca_dev *dev);
void mthca_port_open(struct mthca_port *port);
void mthca_port_close(struct mthca_port *port);
void mthca_port_note(struct mthca_port *port, const struct ib_port_info *info);
void mthca_port_event(struct mthca_port *port, enum ib_event_type type);

void mthca_link_changed(struct mthca_dev *dev, u32 number, bool active);
int mthca_query_port(struct ib_device *ibdev, u32 number,
		     struct ib_port_attr *attr);
int mthca_modify_port(struct ib_device *ibdev, u32 number, int mask,
		      struct ib_port_modify *change);
int mthca_query_pkey(struct ib_device *ibdev, u32 number, u16 index, u16 *pkey);
int mthca_query_gid(struct ib_device *ibdev, u32 number, int index,
		    union ib_gid *gid);

int mthca_process_mad(struct ib_device *ibdev, int flags, u32 number,
		      const struct ib_wc *wc, const struct ib_grh *grh,
		      const struct ib_mad *in, struct ib_mad *out,
		      size_t *out_size, u16 *out_pkey_index);

extern struct ib_client mthca_trap_client;
int mthca_traps_check(struct mthca_dev *dev);
void mthca_trap_forward(struct mthca_port *port, const struct ib_mad *trap);

#endif
