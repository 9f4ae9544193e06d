// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a QP holds from RST2INIT_QP to 2RST_QP: queues, records, CQs, an SRQ, RDB entries. */
#include "card.h"

#define LEAST_STRIDE 64

static void lay_out_queues(struct qp *qp)
{
	const u8 *context = qp->context;

	qp->sq.window = (struct access){
		get32(context, 0x6c), qp->pd, LOCAL_READ, (u64)get32(context, 0x68) << 32
	};
	qp->rq.window = qp->sq.window;
	qp->sq.db_rec = (struct db_rec){ .type = RECORD_SEND, qp->qpn, qp->uar };
	qp->rq.db_rec = (struct db_rec){ .type = RECORD_RECEIVE, qp->qpn, qp->uar };
	if (!memfree(qp->card)) {
		qp->sq.slots = BIT(qp->card->chip->log_queue_size) - 1;
		qp->rq.slots = qp->sq.slots;
		return;
	}
	qp->rq.slots = BIT(get_bits(context, 0x08, 22, 19));
	qp->rq.stride = DS_BYTES << get_bits(context, 0x08, 18, 16);
	qp->rq.base = get32(context, 0xa0);
	qp->sq.slots = BIT(get_bits(context, 0x08, 14, 11));
	qp->sq.stride = DS_BYTES << get_bits(context, 0x08, 10, 8);
	qp->sq.base = get32(context, 0x80);
}

static bool claim_ring(struct qp *qp, struct work_queue *queue, u32 db_rec_index, const char *name)
{
	struct card *card = qp->card;
	struct db_rec_value value;

	if (queue->stride < LEAST_STRIDE || queue->base & ~WQE_ADDRESS ||
	    queue->slots > BIT(card->chip->log_queue_size)) {
		rule_broken(card, QP_6, "the %s queue of QP 0x%x has %u slots of %u bytes at 0x%x",
			    name, qp->qpn, queue->slots, queue->stride, queue->base);
		return false;
	}
	if (!db_rec_claim(card, &queue->db_rec, db_rec_index)) {
		rule_broken(card, QP_2, "the %s record of QP 0x%x is not in a mapped page", name,
			    qp->qpn);
		return false;
	}
	if (db_rec_read(card, &queue->db_rec, &value) && bits(value.counter, 15, 0))
		queue_broke(qp, QP_6, "the %s record of QP 0x%x starts at %u", name, qp->qpn,
			    value.counter);
	return true;
}

static bool claim_rings(struct qp *qp, const u8 *mailbox)
{
	if (!memfree(qp->card))
		return true;
	if (get32(mailbox + CONTEXT_OFFSET, 0xb4))
		rule_broken(qp->card, QP_6, "the WQE counters of QP 0x%x are not 0", qp->qpn);
	if (claim_ring(qp, &qp->sq, get32(qp->context, 0x84), "send") &&
	    (qp->shared || claim_ring(qp, &qp->rq, get32(qp->context, 0xa4), "receive")))
		return true;
	db_rec_release(qp->card, &qp->sq.db_rec);
	return false;
}

static bool check_partners(struct qp *qp)
{
	struct card *card = qp->card;
	u32 index = table_index(card, TABLE_QP, qp->qpn);
	const struct srq *srq = qp->shared ? srq_find(card, qp->srq) : NULL;

	if (!table_backed(card, TABLE_QP, index) || !table_backed(card, TABLE_EXTENDED_QP, index)) {
		rule_broken(card, QP_2, "the context of QP 0x%x is not in mapped ICM", qp->qpn);
		return false;
	}
	if (!cq_find(card, qp->send_cq) || !cq_find(card, qp->receive_cq) || (qp->shared && !srq)) {
		rule_broken(card, QP_2, "QP 0x%x names a CQ or SRQ that does not exist",
			    qp->qpn);
		return false;
	}

	/* libmthca removes a destroyed QP's entries only when the number is already free again. */
	if (cq_holds_entry_of(cq_find(card, qp->send_cq), qp->qpn) ||
	    cq_holds_entry_of(cq_find(card, qp->receive_cq), qp->qpn))
		rule_report(card, QP_10, uar_of_process(card, qp->uar),
			    "QP 0x%x starts again with old entries in its CQ", qp->qpn);
	if (!qp->shared && qp->srq)
		rule_broken(card, SRQ_4, "QP 0x%x names SRQ 0x%x without enabling it", qp->qpn,
			    qp->srq);
	if (srq && !memfree(card) && srq->queue.window.pd != qp->pd)
		rule_bent(card, SRQ_3, "QP 0x%x is not in the PD of SRQ 0x%x", qp->qpn, qp->srq);
	return true;
}

/* A partner can have gone, or gone and come again, but only by a breach that was reported. */
static void count_user(u32 *users, int difference)
{
	if (difference > 0 || *users)
		*users += difference;
}

static void count_uses(struct qp *qp, int difference)
{
	struct card *card = qp->card;
	struct cq *cqs[] = { cq_find(card, qp->send_cq), cq_find(card, qp->receive_cq) };
	struct srq *srq = qp->shared ? srq_find(card, qp->srq) : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(cqs); i++) {
		if (!cqs[i])
			continue;
		count_user(&cqs[i]->qps, difference);
		cqs[i]->management |= qp->service == SERVICE_MLX;
	}
	if (srq)
		count_user(&srq->qps, difference);
	ring_key_count(card, qp->sq.window.key, qp->uar, difference);
}

bool qp_acquire(struct qp *qp, const u8 *mailbox)
{
	lay_out_queues(qp);
	pd_check(qp->card, qp->pd, "a QP");
	if (!uar_claim(qp->card, qp->uar, "a QP") || !check_partners(qp) ||
	    !claim_rings(qp, mailbox))
		return false;
	if (!access_in_pd(qp->card, &qp->sq.window))
		queue_broke(qp, QP_5, "WQE key 0x%08x of QP 0x%x is no region of PD %u",
			    qp->sq.window.key, qp->qpn, qp->pd);
	count_uses(qp, 1);
	return true;
}

void qp_release(struct qp *qp)
{
	struct srq *srq = qp->shared ? srq_find(qp->card, qp->srq) : NULL;
	const struct wqe *taken = fifo_first(&qp->rq.wqes);

	if (srq && taken)
		map_set(&srq->queue.addresses, taken->address, false);
	count_uses(qp, -1);
	db_rec_release(qp->card, &qp->sq.db_rec);
	db_rec_release(qp->card, &qp->rq.db_rec);
	rdb_release(qp);
}

static bool rdb_placed(const struct card *card, u64 address)
{
	enum table_name table = table_at(card, address);

	if (memfree(card))
		return table == TABLE_RDB && icm_mapped(card, address, SMALL_CONTEXT_BYTES);

	/* The MTT's end is not known, so it may seem to hold the RDB. */
	return (table == TABLE_NONE || (table == TABLE_MTT && mtt_available(card, address, 1))) &&
	       within(address, SMALL_CONTEXT_BYTES, ddr_base(card),
		      ddr_size(card) - FIRMWARE_DDR_BYTES);
}

/* Called once the QP may serve reads or atomics, or at the latest when the first arrives. */
void rdb_claim(struct qp *qp)
{
	struct responder *responder = &qp->responder;
	struct card *card = qp->card;

	if (responder->rdb_checked)
		return;
	responder->rdb_checked = true;
	responder->rdb = (card->hca.tables[TABLE_RDB].base & GENMASK(63, 32)) |
			 get32(qp->context, 0x98);
	for (; responder->rdb_entries < qp->responder_depth; responder->rdb_entries++) {
		u64 address = responder->rdb + responder->rdb_entries * SMALL_CONTEXT_BYTES;
		bool shared = map_get(&card->hca.rdb_users, address);

		if (shared || !rdb_placed(card, address)) {
			rule_broken(card, QP_8, "RDB entry 0x%llx of QP 0x%x is %s", address,
				    qp->qpn, shared ? "shared" : "not in the mapped table");
			return;
		}
		map_set(&card->hca.rdb_users, address, true);
	}
}

void rdb_release(struct qp *qp)
{
	struct responder *responder = &qp->responder;

	for (u32 i = 0; i < responder->rdb_entries; i++)
		map_set(&qp->card->hca.rdb_users, responder->rdb + i * SMALL_CONTEXT_BYTES, false);
	responder->rdb_entries = 0;
	responder->rdb_checked = false;
}
