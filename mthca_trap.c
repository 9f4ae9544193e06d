// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sending firmware's traps to the subnet manager. Firmware repeats lost ones. */

#include "dev.h"

static void mthca_trap_free(struct ib_mad_send_buf *message)
{
	struct ib_ah *ah = message->ah;

	ib_free_send_mad(message);
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static void mthca_trap_sent(struct ib_mad_agent *agent,
			    struct ib_mad_send_wc *wc)
{
	mthca_trap_free(wc->send_buf);
}

void mthca_trap_forward(struct mthca_port *port, const struct ib_mad *trap)
{
	int qp = trap->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED;
	struct rdma_ah_attr route = { .type = RDMA_AH_ATTR_TYPE_IB };
	struct ib_mad_send_buf *message;
	struct ib_mad_agent *agent;
	struct ib_ah *ah;

	/* Firmware raises none of these, and ib_mad may hand one straight back to us. */
	if (trap->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return;

	guard(mutex)(&port->lock);
	agent = port->trap_agents[qp];
	if (!agent || !port->subnet.sm_lid)
		return;

	rdma_ah_set_port_num(&route, port->number);
	rdma_ah_set_dlid(&route, port->subnet.sm_lid);
	rdma_ah_set_sl(&route, port->subnet.sm_sl);
	ah = rdma_create_ah(agent->qp->pd, &route, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ah))
		return;

	message = ib_create_send_mad(agent, qp, 0, 0, IB_MGMT_MAD_HDR,
				     IB_MGMT_MAD_DATA, GFP_KERNEL,
				     IB_MGMT_BASE_VERSION);
	if (IS_ERR(message)) {
		rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
		return;
	}
	message->ah = ah;
	memcpy(message->mad, trap, sizeof(*trap));
	if (ib_post_send_mad(message, NULL))
		mthca_trap_free(message);
}

static struct ib_mad_agent *mthca_trap_swap_agent(struct mthca_port *port,
						  enum ib_qp_type type,
						  struct ib_mad_agent *agent)
{
	guard(mutex)(&port->lock);
	swap(port->trap_agents[type], agent);
	return agent;
}

static void mthca_traps_remove(struct ib_device *ibdev, void *data)
{
	struct mthca_dev *dev = to_mthca(ibdev);

	for (int i = 0; i < dev->limits.ports; i++) {
		for (int type = IB_QPT_SMI; type <= IB_QPT_GSI; type++) {
			struct ib_mad_agent *agent =
				mthca_trap_swap_agent(&dev->ports[i], type, NULL);

			if (agent)
				ib_unregister_mad_agent(agent);
		}
	}
}

static int mthca_traps_register(struct mthca_dev *dev)
{
	for (int i = 0; i < dev->limits.ports; i++) {
		for (int type = IB_QPT_SMI; type <= IB_QPT_GSI; type++) {
			struct ib_mad_agent *agent =
				ib_register_mad_agent(&dev->ib, i + 1, type, NULL, 0,
						      mthca_trap_sent, NULL, NULL, 0);

			if (IS_ERR(agent)) {
				mthca_traps_remove(&dev->ib, NULL);
				return PTR_ERR(agent);
			}
			mthca_trap_swap_agent(&dev->ports[i], type, agent);
		}
	}
	return 0;
}

static int mthca_traps_add(struct ib_device *ibdev)
{
	struct mthca_dev *dev;

	if (ibdev->ops.process_mad != mthca_process_mad)
		return -EOPNOTSUPP;
	dev = to_mthca(ibdev);
	dev->trap_error = mthca_traps_register(dev);

	/* A move closes the ports at a time when ib_core takes no events. */
	for (int i = 0; dev->has_had_clients && i < dev->limits.ports; i++)
		mthca_port_event(&dev->ports[i], IB_EVENT_PORT_ERR);
	dev->has_had_clients = true;
	return dev->trap_error;
}

/*
 * The agents must come and go with ib_mad, which ib_core also removes and adds
 * when it moves a device to another network namespace. Being a client does that.
 */
struct ib_client mthca_trap_client = {
	.name = MTHCA_NAME,
	.add = mthca_traps_add,
	.remove = mthca_traps_remove,
};

/* After registration: this is where it shows if ib_mad could not start a port. */
int mthca_traps_check(struct mthca_dev *dev)
{
	return dev->trap_error;
}
