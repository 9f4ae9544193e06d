// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Writing completions, and the room there is for them (reference 05, section 4). */
#include "card.h"

struct cq *cq_find(const struct card *card, u32 cqn)
{
	struct cq *cq = map_find(&card->hca.cqs, table_index(card, TABLE_CQ, cqn));

	return cq && cq->cqn == cqn ? cq : NULL;
}

/* The translate bit and the error EQ, which the mem-free PRM calls reserved. */
bool cq_fields_obeyed(const struct card *card)
{
	return !memfree(card) || card->config.obey_reserved;
}

void cq_report_error(struct cq *cq, enum cq_error error)
{
	struct card *card = cq->card;

	eq_post(cq_fields_obeyed(card) ? eq_find(card, cq->error_eq) :
					 eq_for_event(card, EVENT_CQ_ERROR),
		&(struct eqe){ .type = EVENT_CQ_ERROR, .number = cq->cqn, .detail = error });
}

void cq_fail(struct cq *cq, enum cq_error error)
{
	if (cq->status)
		return;
	cq->status = error == CQ_ERROR_OVERRUN ? RING_OVERFLOW : RING_WRITE_FAILURE;
	cq_report_error(cq, error);
}

void cq_advance_cons_index(struct cq *cq, u32 cons_index)
{
	if (cons_index - cq->cons_index <= cq->prod_index - cq->cons_index)
		cq->cons_index = cons_index;
	else
		queue_broke(cq, CQ_4,
			    "the consumer of CQ 0x%x went from %u to %u; the producer is %u",
			    cq->cqn, cq->cons_index, cons_index, cq->prod_index);
}

void cq_refresh_cons_index(struct cq *cq)
{
	struct db_rec_value value;

	if (!db_rec_read(cq->card, &cq->ci_db_rec, &value))
		return;
	if (db_rec_labelled(&cq->ci_db_rec, &value))
		cq_advance_cons_index(cq, value.counter);
	else
		queue_broke(cq, CQ_6, "the consumer record of CQ 0x%x is labelled 0x%08x",
			    cq->cqn, value.label);
}

bool cq_holds_entry_of(struct cq *cq, u32 qp)
{
	u32 unconsumed = MIN(cq->prod_index - cq->cons_index, ring_size(&cq->ring));
	u8 cqe[ENTRY_BYTES];

	for (u32 position = cq->prod_index - unconsumed; position != cq->prod_index; position++)
		if (ring_peek(cq->card, &cq->ring, position, cqe) &&
		    get_bits(cqe, 0x00, 23, 0) == qp)
			return true;
	return false;
}

static bool has_room(struct cq *cq)
{
	if (cq->ignore_overrun)
		return true;
	cq_refresh_cons_index(cq);
	if (cq->prod_index - cq->cons_index >= ring_size(&cq->ring) - 1) {
		queue_broke(cq, CQ_4, "CQ 0x%x overran its %u entries", cq->cqn,
			    ring_size(&cq->ring) - 1);
		return false;
	}
	if (ring_unreturned(cq->card, &cq->ring, cq->prod_index, 1))
		queue_broke(cq, CQ_3, "slot %u of CQ 0x%x was consumed without its owner bit",
			    cq->prod_index % ring_size(&cq->ring), cq->cqn);
	return true;
}

static bool append(struct cq *cq, u8 *cqe)
{
	if (cq->status)
		return false;
	if (!has_room(cq)) {
		cq_fail(cq, CQ_ERROR_OVERRUN);
		return false;
	}
	if (!ring_write(cq->card, &cq->ring, cq->prod_index, cqe)) {
		rule_report(cq->card, CQ_2, uar_of_process(cq->card, cq->uar),
			    "the ring of CQ 0x%x cannot be written", cq->cqn);
		cq_fail(cq, CQ_ERROR_ACCESS);
		return false;
	}
	cq->prod_index++;
	return true;
}

void cq_write(struct card *card, struct completion *completion)
{
	struct cq *cq = cq_find(card, completion->cq);
	u8 *cqe = completion->cqe;
	bool error = get_bits(cqe, 0x1c, 31, 24) >= CQE_RECEIVE_ERROR;
	struct qp *qp;

	if (!card_working(card))
		return;
	trace(card, "CQ 0x%x entry: QP 0x%x, WQE 0x%x, opcode 0x%02x, word 0x10 %08x, %u bytes",
	      completion->cq, get32(cqe, 0x00), get32(cqe, 0x18), get_bits(cqe, 0x1c, 31, 24),
	      get32(cqe, 0x10), get32(cqe, 0x14));
	if (cq && append(cq, cqe)) {
		card->count.cqe.total++;
		card->count.cqe.error += error;
		cq_notify(cq, completion->solicited || error);
		return;
	}
	qp = qp_find(card, completion->qp);
	if (qp)
		engine_doom(qp);
}
