// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The real driver, but for its module, its trap agents, its proofs and devlink. */

#include "shim.h"

#include "../../mthca_ah.c"
#include "../../mthca_arm.c"
#include "../../mthca_async.c"
#include "../../mthca_backlog.c"
#include "../../mthca_buf.c"
#include "../../mthca_card.c"
#include "../../mthca_cmd.c"
#include "../../mthca_cq.c"
#include "../../mthca_cqe.c"
#include "../../mthca_db.c"
#include "../../mthca_ddr.c"
#include "../../mthca_eq.c"
#include "../../mthca_event.c"
#include "../../mthca_fast_mr.c"
#include "../../mthca_fault.c"
#include "../../mthca_flush.c"
#include "../../mthca_geometry.c"
#include "../../mthca_hca.c"
#include "../../mthca_health.c"
#include "../../mthca_icm.c"
#include "../../mthca_irq.c"
#include "../../mthca_layout.c"
#include "../../mthca_mad.c"
#include "../../mthca_mcast.c"
#include "../../mthca_mkey.c"
#include "../../mthca_mlx.c"
#include "../../mthca_mr.c"
#include "../../mthca_mtt.c"
#include "../../mthca_numbers.c"
#include "../../mthca_overflow.c"
#include "../../mthca_params.c"
#include "../../mthca_pci.c"
#include "../../mthca_poll.c"
#include "../../mthca_pool.c"
#include "../../mthca_port.c"
#include "../../mthca_qp.c"
#include "../../mthca_qp_context.c"
#include "../../mthca_qp_state.c"
#include "../../mthca_query.c"
#include "../../mthca_recv.c"
#include "../../mthca_reset.c"
#include "../../mthca_resource.c"
#include "../../mthca_ring.c"
#include "../../mthca_ring_key.c"
#include "../../mthca_route.c"
#include "../../mthca_send.c"
#include "../../mthca_srq.c"
#include "../../mthca_srq_recv.c"
#include "../../mthca_stages.c"
#include "../../mthca_stats.c"
#include "../../mthca_user.c"
#include "../../mthca_verbs.c"
#include "../../mthca_wq.c"

#include "backlog.h"

/* As if an unused send queue had completed so many requests */
void driver_age_backlog(struct ib_qp *ibqp, unsigned int requests)
{
	struct mthca_qp *qp = to_mthca_qp(ibqp);

	qp->sq.head = requests;
	qp->sq.tail = requests;
	qp->backlog->applied = requests;
	qp->backlog->announced = requests;
	qp->backlog->posted = requests;
}

/* The fake executes no request, so it could prove nothing. */
int mthca_prove_card(struct mthca_dev *dev)
{
	return 0;
}

/* MAD agents exist only on a device that ib_core knows. */
int mthca_traps_check(struct mthca_dev *dev)
{
	return 0;
}

void mthca_trap_forward(struct mthca_port *port, const struct ib_mad *trap)
{
}

#ifdef CONFIG_NET_DEVLINK
void mthca_devlink_started(struct mthca_dev *dev, int error)
{
}

void mthca_devlink_halted(struct mthca_dev *dev)
{
}
#endif
