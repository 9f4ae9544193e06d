// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The states of a queue pair and the commands that change them (reference 07, section 4). */
#include "card.h"

#define NUMBER(command)		bits((command)->in_mod, 23, 0)
#define RESET_FROM_ANY_STATE	BIT(1)

/* Optional parameters that most transitions accept: both paths, rights, Q_Key, timer, migration. */
#define WHILE_SENDING (GENMASK(3, 0) | GENMASK(6, 5) | BIT(10) | BIT(13))

struct transition {
	enum opcode opcode;
	enum qp_state from;
	enum qp_state to;
	u32 required;
	u32 optional;
};

static const struct transition transitions[] = {
	{ OP_INIT2INIT_QP, QP_INIT, QP_INIT, 0, GENMASK(5, 1) | BIT(11) },
	{ OP_INIT2RTR_QP, QP_INIT, QP_RTR, AT_RTR, GENMASK(6, 0) | BIT(13) | BIT(16) },
	{ OP_RTR2RTS_QP, QP_RTR, QP_RTS, AT_RTS, WHILE_SENDING },
	{ OP_RTS2RTS_QP, QP_RTS, QP_RTS, 0, WHILE_SENDING },
	{ OP_SQERR2RTS_QP, QP_SQE, QP_RTS, 0, GENMASK(3, 1) | GENMASK(6, 5) },
	{ OP_RTS2SQD_QP, QP_RTS, QP_DRAINING, 0, 0 },
	{ OP_SQD2SQD_QP, QP_SQD, QP_SQD, 0, GENMASK(15, 0) },
	{ OP_SQD2RTS_QP, QP_SQD, QP_RTS, 0, GENMASK(16, 0) },
};

const char *qp_state_name(enum qp_state state)
{
	static const char *const names[] = {
		"RESET", "INIT", "RTR", "RTS", "SQE", "SQD", "ERR", "DRAINING",
	};

	return names[state];
}

static struct qp *occupant(const struct card *card, u32 number)
{
	return map_find(&card->hca.qps, table_index(card, TABLE_QP, number));
}

/* A QP in RESET does not exist. */
struct qp *qp_find(const struct card *card, u32 qpn)
{
	struct qp *qp = occupant(card, qpn);

	return qp && qp->qpn == qpn ? qp : NULL;
}

struct qp *qp_special(const struct port *port, u32 wire_number)
{
	u32 base = port->card->hca.special_qps[wire_number];

	return base ? qp_find(port->card, base + port->number - 1) : NULL;
}

/* Returns 0 or 1 for a special QP's number, otherwise -1. */
int qp_wire_number(const struct card *card, u32 number)
{
	for (int i = 0; i < 2; i++)
		if (card->hca.special_qps[i] && (number & ~1) == card->hca.special_qps[i])
			return i;
	return -1;
}

struct port *qp_port(const struct qp *qp)
{
	return &qp->card->ports[qp->path.port - 1];
}

/* Moves a QP to ERR, announcing the cause unless that is EVENT_NONE. */
void qp_fail(struct qp *qp, enum event event)
{
	struct card *card = qp->card;

	if (qp->state == QP_ERR)
		return;
	trace(card, "QP 0x%x goes from %s to ERR", qp->qpn, qp_state_name(qp->state));
	qp->state = QP_ERR;
	timer_stop(&qp->requester.timer);
	if (event != EVENT_NONE)
		event_raise(card, event, qp->qpn);
	send_flush(qp, FLUSHED);
	receive_flush(qp);
	if (qp->shared) {
		completions_release_cq(card, qp->receive_cq, FOREVER);
		event_raise(card, EVENT_LAST_WQE, qp->qpn);
	}
}

void qp_free(void *object)
{
	struct qp *qp = object;

	engine_cancel(qp);
	timer_stop(&qp->requester.timer);
	timer_stop(&qp->error_poll);
	qp_release(qp);
	queue_clear(&qp->sq);
	queue_clear(&qp->rq);
	fifo_clear(&qp->responder.replies);
	fifo_clear(&qp->responder.atomics);
	free(qp);
}

/* Finds a command's QP, which is NULL in RESET. */
static enum status look_up(struct card *card, const struct command *command, struct qp **qp)
{
	u32 number = NUMBER(command), flags = command->in_mod - number;
	const char *name = command->kind->name;

	*qp = occupant(card, number);
	if (table_index(card, TABLE_QP, number) < card->hca.tables[TABLE_QP].reserved) {
		rule_broken(card, QP_1, "%s names reserved QP 0x%x", name, number);
		return STATUS_RESERVED;
	}
	if (*qp && (*qp)->qpn != number) {
		rule_broken(card, QP_1, "%s names 0x%x for QP 0x%x", name, number, (*qp)->qpn);
		return STATUS_BAD_QP_STATE;
	}
	if (flags & ~(command->opcode == OP_RTS2SQD_QP ? BIT(31) : 0)) {
		rule_broken(card, CMD_8, "%s has input modifier 0x%08x", name, command->in_mod);
		return STATUS_BAD_PARAMETER;
	}
	return STATUS_OK;
}

static enum status wrong_state(struct card *card, const struct command *command,
			       const struct qp *qp, bool tolerated)
{
	rule_report(card, QP_1, tolerated, "%s was sent to QP 0x%x in %s", command->kind->name,
		    NUMBER(command), qp_state_name(qp ? qp->state : QP_RESET));
	return STATUS_BAD_QP_STATE;
}

COMMAND(rst2init_qp)
{
	struct qp *qp;
	enum status status = look_up(card, command, &qp);

	if (status)
		return status;
	if (qp)
		return wrong_state(card, command, qp, false);
	qp = zalloc(sizeof(*qp));
	qp->card = card;
	qp->qpn = NUMBER(command);
	if (!context_load(qp, command->in, AT_INIT) || !qp_acquire(qp, command->in)) {
		free(qp);
		return STATUS_BAD_PARAMETER;
	}
	qp->state = QP_INIT;
	qp->commanded = QP_INIT;
	map_put(&card->hca.qps, table_index(card, TABLE_QP, qp->qpn), qp);
	return STATUS_OK;
}

static void enter(struct qp *qp, const struct transition *transition, const struct command *command)
{
	qp->state = transition->to;
	qp->commanded = transition->to == QP_DRAINING ? QP_SQD : transition->to;
	if (transition->required == AT_RTR)
		qp->responder.expected_psn = get_bits(qp->context, 0x94, 23, 0);
	if (qp->service == SERVICE_RC && qp_receives(qp) && !exception_allowed(qp->card) &&
	    qp->may_serve & (REMOTE_READ | REMOTE_ATOMIC))
		rdb_claim(qp);
	if (transition->required == AT_RTS)
		requester_start(qp, get_bits(qp->context, 0x78, 23, 0));
	if (transition->to == QP_DRAINING) {
		qp->requester.report_drained = bits(command->in_mod, 31, 31);
		requester_check_drained(qp);
	}
	if (transition->to == QP_RTS && send_oldest(qp))
		engine_schedule(qp);
}

COMMAND(modify_qp)
{
	const struct transition *transition = transitions;
	struct qp *qp;
	enum status status = look_up(card, command, &qp);

	while (transition->opcode != command->opcode)
		transition++;
	if (status)
		return status;
	if (qp && qp->state == QP_DRAINING && transition->from == QP_SQD) {
		queue_bent(qp, QP_11, "%s came before QP 0x%x had drained", command->kind->name,
			   qp->qpn);
		return STATUS_BAD_QP_STATE;
	}

	/* The chip may have left the state by itself. */
	if (qp && qp->state != transition->from && qp->commanded == transition->from)
		return STATUS_BAD_QP_STATE;
	if (!qp || qp->state != transition->from)
		return wrong_state(card, command, qp,
				   transition->to == QP_RTS &&
				   library_allowed(card, qp ? qp->uar : NO_UAR));
	if (!context_load(qp, command->in,
			  transition->required | (get32(command->in, 0x00) & transition->optional)))
		return STATUS_BAD_PARAMETER;
	enter(qp, transition, command);
	return STATUS_OK;
}

COMMAND(error_qp)
{
	struct qp *qp;
	enum status status = look_up(card, command, &qp);

	if (status)
		return status;
	if (!qp)
		return wrong_state(card, command, qp, false);
	if (qp->state == QP_INIT && card->config.no_flush_from_init) {
		db_rec_release(card, &qp->rq.db_rec);
		queue_clear(&qp->rq);
	}
	qp->commanded = QP_ERR;
	if (qp->state == QP_ERR)
		receive_flush(qp);
	qp_fail(qp, EVENT_NONE);
	return STATUS_OK;
}

COMMAND(query_qp)
{
	struct qp *qp;
	enum status status = look_up(card, command, &qp);

	if (!status && qp)
		context_store(qp, command->out);
	return status;
}

COMMAND(reset_qp)
{
	enum status status = cmd_query_qp(card, command);
	struct qp *qp = qp_find(card, NUMBER(command));

	if (!(command->op_mod & RESET_FROM_ANY_STATE))
		rule_broken(card, QP_10, "2RST_QP lacks bit 1 of its opcode modifier");
	if (status || !qp)
		return status;
	if (!(command->op_mod & RESET_FROM_ANY_STATE))
		qp_fail(qp, EVENT_NONE);
	if (qp->shared && qp_receives(qp))
		rule_bent(card, SRQ_10, "QP 0x%x left its SRQ without passing through ERR",
			  qp->qpn);
	completions_release_cq(card, qp->send_cq, FOREVER);
	completions_release_cq(card, qp->receive_cq, FOREVER);
	map_put(&card->hca.qps, table_index(card, TABLE_QP, qp->qpn), NULL);
	qp_free(qp);
	return STATUS_OK;
}

static bool ordinary(const struct qp *qp)
{
	return qp && qp->service != SERVICE_MLX;
}

COMMAND(conf_special_qp)
{
	u32 *bases = card->hca.special_qps, base = command->in_mod;

	if (command->op_mod >= ARRAY_SIZE(card->hca.special_qps))
		return STATUS_BAD_OPCODE;
	if (base && (base % 2 || base >= BIT(24) || base == bases[!command->op_mod] ||
		     table_index(card, TABLE_QP, base) < card->hca.tables[TABLE_QP].reserved ||
		     ordinary(occupant(card, base)) || ordinary(occupant(card, base + 1)))) {
		rule_broken(card, MAD_1, "0x%x cannot be the first of a pair of special QPs", base);
		return STATUS_BAD_PARAMETER;
	}
	bases[command->op_mod] = base;
	return !base && card->config.undo_refused ? STATUS_BAD_PARAMETER : STATUS_OK;
}
