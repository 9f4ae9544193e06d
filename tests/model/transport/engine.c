// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gives the QPs that have work their turns, and delivers what they send in between. */
#include "card.h"

/* After this many turns the sockets get their share. */
#define TURNS_PER_RUN 32

static TAILQ_HEAD(, qp) scheduled = TAILQ_HEAD_INITIALIZER(scheduled);

void engine_schedule(struct qp *qp)
{
	if (!qp->scheduled)
		TAILQ_INSERT_TAIL(&scheduled, qp, link);
	qp->scheduled = true;
}

void engine_cancel(struct qp *qp)
{
	if (qp->scheduled)
		TAILQ_REMOVE(&scheduled, qp, link);
	qp->scheduled = false;
}

/* Fails a QP at its next turn, for a caller that the QP's own work may have called. */
void engine_doom(struct qp *qp)
{
	qp->doomed = true;
	engine_schedule(qp);
}

bool engine_busy(void)
{
	return !TAILQ_EMPTY(&scheduled) || wire_busy();
}

static void take_turn(struct qp *qp)
{
	bool more;

	if (!card_working(qp->card))
		return;
	if (qp->doomed)
		qp_fail(qp, EVENT_QP_FATAL);
	more = responder_run(qp);
	if (requester_run(qp) || more)
		engine_schedule(qp);
}

void engine_run(void)
{
	wire_deliver();
	for (int turn = 0; turn < TURNS_PER_RUN && !TAILQ_EMPTY(&scheduled); turn++) {
		struct qp *qp = TAILQ_FIRST(&scheduled);

		engine_cancel(qp);
		take_turn(qp);
		wire_deliver();
	}
}
