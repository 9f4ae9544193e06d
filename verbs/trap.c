// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Firmware cannot send packets. It hands its traps to the host, which sends them on. */

#include "verbs/trap.h"

static void mthca_trap_free(struct ib_mad_send_buf *message)
{
	struct ib_ah *ah = message->ah;

	ib_free_send_mad(message);
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static void mthca_trap_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	mthca_trap_free(wc->send_buf);
}

/**
 * mthca_trap_forward() - send a trap to the subnet manager
 * @port: the port
 * @trap: firmware's trap
 *
 * One that cannot be sent is dropped. Firmware repeats a trap until it is
 * answered.
 */
void mthca_trap_forward(struct mthca_port *port, const struct ib_mad *trap)
{
	int qpn = trap->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED;
	struct rdma_ah_attr manager = { .type = RDMA_AH_ATTR_TYPE_IB };
	struct ib_mad_send_buf *message;
	struct ib_mad_agent *agent;
	struct ib_ah *ah;

	/* Firmware raises none of these, and ib_mad could hand one back to us under our lock. */
	if (trap->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return;

	guard(mutex)(&port->lock);
	agent = port->trap_agents[qpn];
	if (!agent || !port->subnet.sm_lid)
		return;

	rdma_ah_set_port_num(&manager, port->num);
	rdma_ah_set_dlid(&manager, port->subnet.sm_lid);
	rdma_ah_set_sl(&manager, port->subnet.sm_sl);
	ah = rdma_create_ah(agent->qp->pd, &manager, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ah))
		return;

	message = ib_create_send_mad(agent, qpn, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA,
				     GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(message)) {
		rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
		return;
	}
	message->ah = ah;
	memcpy(message->mad, trap, sizeof(*trap));
	if (ib_post_send_mad(message, NULL))
		mthca_trap_free(message);
}

/* Returns the agent that was there. */
static struct ib_mad_agent *mthca_trap_set_agent(struct mthca_port *port, enum ib_qp_type type,
						 struct ib_mad_agent *agent)
{
	guard(mutex)(&port->lock);
	swap(port->trap_agents[type], agent);
	return agent;
}

static void mthca_traps_remove(struct ib_device *ibdev, void *data)
{
	struct mthca_dev *dev = to_mthca(ibdev);
	struct ib_mad_agent *agent;

	for (u32 port_num = 1; port_num <= dev->limits.ports; port_num++) {
		for (int type = IB_QPT_SMI; type <= IB_QPT_GSI; type++) {
			agent = mthca_trap_set_agent(mthca_port(dev, port_num), type, NULL);
			if (agent)
				ib_unregister_mad_agent(agent);
		}
	}
}

static int mthca_traps_register(struct mthca_dev *dev)
{
	struct ib_mad_agent *agent;

	for (u32 port_num = 1; port_num <= dev->limits.ports; port_num++) {
		for (int type = IB_QPT_SMI; type <= IB_QPT_GSI; type++) {
			agent = ib_register_mad_agent(&dev->ib, port_num, type, NULL, 0,
						      mthca_trap_sent, NULL, NULL, 0);
			if (IS_ERR(agent)) {
				mthca_traps_remove(&dev->ib, NULL);
				return PTR_ERR(agent);
			}
			mthca_trap_set_agent(mthca_port(dev, port_num), type, agent);
		}
	}
	return 0;
}

static int mthca_traps_add(struct ib_device *ibdev)
{
	struct mthca_ports *ports;
	struct mthca_dev *dev;

	if (ibdev->ops.driver_id != RDMA_DRIVER_MTHCA)
		return -EOPNOTSUPP;
	dev = to_mthca(ibdev);
	ports = dev->ports;
	ports->trap_error = mthca_traps_register(dev);

	/* A move to another namespace has closed the ports while ib_core took no events. */
	for (int i = 0; ports->had_trap_agents && i < dev->limits.ports; i++)
		mthca_port_event(&ports->port[i], IB_EVENT_PORT_ERR);
	ports->had_trap_agents = true;
	return ports->trap_error;
}

/*
 * Our agents must come and go with ib_mad. ib_core removes and adds all clients,
 * ib_mad among them, when it moves a device to another network namespace. So the
 * agents belong to a client too.
 */
struct ib_client mthca_trap_client = {
	.name = MTHCA_NAME,
	.add = mthca_traps_add,
	.remove = mthca_traps_remove,
};

/**
 * mthca_traps_check() - see whether a newly registered device has its trap
 *	agents
 * @dev: the device
 *
 * If ib_mad could not start a port, this is the only place where that shows.
 *
 * Return: 0 or a negative error.
 */
int mthca_traps_check(struct mthca_dev *dev)
{
	return dev->ports->trap_error;
}
