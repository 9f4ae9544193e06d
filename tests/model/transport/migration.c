// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Automatic path migration (reference 07, section 6). */
#include "card.h"

/* Makes the alternate path the primary. Returns false if there is none. */
bool migrate(struct qp *qp)
{
	if (!qp->alternate.port)
		return false;
	context_take_alternate(qp);
	context_set_migration(qp, MIGRATION_MIGRATED);
	requester_reload_retries(qp);
	qp->card->count.migrations++;
	event_raise(qp->card, EVENT_PATH_MIGRATED, qp->qpn);
	return true;
}

static bool came_by(const struct path *path, const struct port *port, const struct packet *packet)
{
	return path->port == port->number && path->dlid == packet->slid &&
	       port_source_lid(port, path->path_bits) == packet->dlid &&
	       path->global == packet->global;
}

/* Follows the peer's migration state. Returns false if the packet is not for the current path. */
bool migration_admits(struct qp *qp, const struct port *port, const struct packet *packet)
{
	if (qp->migration == MIGRATION_REARM && !packet->migrated && qp->state != QP_RTR)
		context_set_migration(qp, MIGRATION_ARMED);
	if (qp->migration != MIGRATION_ARMED || !packet->migrated)
		return port->number == qp->path.port;
	if (came_by(&qp->alternate, port, packet))
		return migrate(qp);
	event_raise(qp->card, EVENT_MIGRATION_FAILED, qp->qpn);
	return false;
}
