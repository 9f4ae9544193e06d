// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The control requests that show a card's objects. */
#include "card.h"

#define SHOW(name, value) fprintf(call->out, name " %lld\n", (s64)(value))

bool verb_objects(struct call *call)
{
	struct card *card = call->card;
	const struct hca *hca = &card->hca;
	u64 eqs = 0, regions, mtt_entries, groups, members;

	for (int i = 0; i < MAX_EQS; i++)
		eqs += !!hca->eqs[i];
	regions_count(card, &regions, &mtt_entries);
	multicast_count(card, &groups, &members);
	SHOW("qp", hca->qps.count);
	SHOW("cq", hca->cqs.count);
	SHOW("srq", hca->srqs.count);
	SHOW("eq", eqs);
	SHOW("mpt", regions);
	SHOW("mtt", mtt_entries);
	SHOW("group", groups);
	SHOW("member", members);
	SHOW("icm", card->icm.pages.count);
	SHOW("icm.firmware", fifo_count(&card->icm.firmware));
	SHOW("icm.aux", fifo_count(&card->icm.auxiliary));
	SHOW("dma", card->dma.count);
	SHOW("cached", hca->regions.cached);
	SHOW("held", fifo_count(&hca->waiting));
	SHOW("commands", card->commands.count);
	SHOW("running", card->state == FIRMWARE_RUNNING);
	SHOW("failed", card->health != HEALTHY);
	return true;
}

bool verb_list(struct call *call)
{
	const struct hca *hca = &call->card->hca;

	switch (call_choice(call, NAMES("qp", "cq", "srq", "eq"))) {
	case 0:
		map_for_each(slot, &hca->qps)
			SHOW("qp", ((struct qp *)slot->value)->qpn);
		return true;
	case 1:
		map_for_each(slot, &hca->cqs)
			SHOW("cq", ((struct cq *)slot->value)->cqn);
		return true;
	case 2:
		map_for_each(slot, &hca->srqs)
			SHOW("srq", slot->key);
		return true;
	case 3:
		for (int i = 0; i < MAX_EQS; i++)
			if (hca->eqs[i])
				SHOW("eq", i);
		return true;
	default:
		return false;
	}
}

/* Counts also those that a mem-free chip has had no reason to look for yet. */
static u32 receives_posted(const struct qp *qp)
{
	struct db_rec_value value;

	if (!db_rec_read(qp->card, &qp->rq.db_rec, &value))
		value.counter = qp->rq.announced;
	return fifo_count(&qp->rq.wqes) + (u16)(value.counter - qp->rq.announced);
}

static void show_qp(struct call *call, const struct qp *qp)
{
	static const char *const services[] = {
		"RC", "UC", [SERVICE_UD] = "UD", [SERVICE_MLX] = "MLX",
	};
	static const char *const migrations[] = {
		"armed", "rearm", [MIGRATION_MIGRATED] = "migrated",
	};

	fprintf(call->out, "state %s\nservice %s\nmigration %s\n", qp_state_name(qp->state),
		services[qp->service], migrations[qp->migration]);
	SHOW("port", qp->path.port);
	SHOW("pkey_index", qp->path.pkey_index);
	SHOW("dlid", qp->path.dlid);
	SHOW("sl", qp->path.sl);
	SHOW("grh", qp->path.global);
	SHOW("static_rate", qp->path.static_rate);
	SHOW("mtu", qp->mtu > 128 ? qp->mtu : 0);
	SHOW("remote_qp", qp->remote_qpn);
	SHOW("pd", qp->pd);
	SHOW("uar", qp->uar);
	SHOW("send_cq", qp->send_cq);
	SHOW("receive_cq", qp->receive_cq);
	SHOW("srq", qp->shared ? (s64)qp->srq : -1);
	SHOW("qkey", qp->qkey);
	SHOW("retry_count", qp->retry_count);
	SHOW("rnr_retry", qp->path.rnr_retry);
	SHOW("ack_timeout", qp->path.ack_timeout);
	SHOW("min_rnr_timer", qp->min_rnr_timer);
	SHOW("requester_depth", qp->requester_depth);
	SHOW("responder_depth", qp->responder_depth);
	SHOW("remote_read", !!(qp->may_serve & REMOTE_READ));
	SHOW("remote_write", !!(qp->may_serve & REMOTE_WRITE));
	SHOW("remote_atomic", !!(qp->may_serve & REMOTE_ATOMIC));
	SHOW("send_psn", qp->requester.fresh_psn & PSN_MASK);
	SHOW("receive_psn", qp->responder.expected_psn & PSN_MASK);
	SHOW("sends", qp->sq.wqes.tail - qp->requester.unfinished);
	SHOW("receives", receives_posted(qp));
}

bool verb_qp(struct call *call)
{
	const struct qp *qp;
	u64 number;

	if (!call_number(call, 0, BIT(24) - 1, &number))
		return false;
	qp = qp_find(call->card, number);
	if (!qp)
		return refuse(call->out, "QP %llu is in RESET", number);
	show_qp(call, qp);
	return true;
}

bool verb_cq(struct call *call)
{
	static const char *const states[] = { "disarmed", "armed", "armed-solicited", "fired" };
	struct db_rec_value value;
	const struct cq *cq;
	u64 number;

	if (!call_number(call, 0, BIT(24) - 1, &number))
		return false;
	cq = cq_find(call->card, number);
	if (!cq)
		return refuse(call->out, "there is no CQ %llu", number);
	if (!db_rec_read(call->card, &cq->ci_db_rec, &value))
		value.counter = cq->cons_index;
	fprintf(call->out, "state %s\n", states[cq->state]);
	SHOW("entries", ring_size(&cq->ring));
	SHOW("producer", cq->prod_index);
	SHOW("consumer", value.counter);
	SHOW("eq", cq->completion_eq);
	SHOW("uar", cq->uar);
	SHOW("failed", cq->status != RING_OK);
	return true;
}

bool verb_port(struct call *call)
{
	const struct port *port = call_port(call, 0);

	if (!port)
		return false;
	SHOW("state", port->state);
	SHOW("physical", port_physical_state(port));
	SHOW("lid", port->set.lid);
	SHOW("sm_lid", port->set.sm_lid);
	SHOW("capabilities", port->set.capabilities);
	return true;
}
