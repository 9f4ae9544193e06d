// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands on completion queues (reference 05, sections 1 and 8). */
#include "card.h"

#define LEAST_LOG_SIZE	1
#define STATE_FIRED	0xa
#define NO_EQ		0xff

static void decode(struct cq *cq, const u8 *context)
{
	bool obeyed = cq_fields_obeyed(cq->card);

	memcpy(cq->context, context, CONTEXT_BYTES);
	cq->ring = ring_decode(cq->card, context, get_bits(context, 0x18, 23, 0),
			       obeyed && !get_bit(context, 0x00, 18));
	cq->uar = get_bits(context, 0x0c, 23, 0);
	cq->error_eq = obeyed ? get_bits(context, 0x10, 7, 0) : NO_EQ;
	cq->completion_eq = get_bits(context, 0x14, 7, 0);
	cq->ignore_overrun = get_bit(context, 0x00, 17);
	cq->ci_db_rec = (struct db_rec){ .type = RECORD_CQ_CONSUMER, cq->cqn, cq->uar };
	cq->arm_db_rec = (struct db_rec){ .type = RECORD_CQ_ARM, cq->cqn, cq->uar };
}

static enum status check_number(struct card *card, u32 number)
{
	u32 index = table_index(card, TABLE_CQ, number);
	bool reserved = index < card->hca.tables[TABLE_CQ].reserved;
	bool taken = map_get(&card->hca.cqs, index);

	if (!reserved && !taken && number < BIT(24) && table_backed(card, TABLE_CQ, index))
		return STATUS_OK;
	rule_broken(card, CQ_1, "the entry of CQ 0x%x is %s", number,
		    reserved ? "reserved" : taken ? "already the hardware's" : "not mapped");
	return reserved ? STATUS_RESERVED : taken ? STATUS_BAD_OWNER : STATUS_BAD_INDEX;
}

static bool check_fields(struct cq *cq)
{
	struct card *card = cq->card;
	u32 state = get_bits(cq->context, 0x00, 11, 8);

	if (!ring_well_formed(&cq->ring, LEAST_LOG_SIZE) || get64(cq->context, 0x28) ||
	    (state && state != STATE_FIRED)) {
		rule_broken(card, CQ_1,
			    "CQ 0x%x has state %u, log size %u, start 0x%llx, indices 0x%llx",
			    cq->cqn, state, cq->ring.log_size, cq->ring.start.address,
			    get64(cq->context, 0x28));
		return false;
	}
	if (state)
		rule_bent(card, CQ_1, "CQ 0x%x is created with a state", cq->cqn);
	if (memfree(card) && (!get_bit(cq->context, 0x00, 18) || !get32(cq->context, 0x10)))
		rule_bent(card, CQ_1, "CQ 0x%x lacks the translate bit or an error EQ", cq->cqn);
	if ((cq->completion_eq < MAX_EQS && !eq_find(card, cq->completion_eq)) ||
	    (cq->error_eq < MAX_EQS && !eq_find(card, cq->error_eq)))
		rule_broken(card, CQ_2, "CQ 0x%x names an EQ that is not the hardware's",
			    cq->cqn);
	pd_check(card, cq->ring.start.pd, "a CQ");
	return uar_claim(card, cq->uar, "a CQ");
}

/* A ring that fails these checks is accepted, and fails when it is first written. */
static void check_ring(struct cq *cq, const struct ring *ring)
{
	if (!ring_covered(cq->card, ring))
		rule_report(cq->card, CQ_2, uar_of_process(cq->card, cq->uar),
			    "key 0x%08x does not cover the ring of CQ 0x%x for PD %u",
			    ring->start.key, cq->cqn, ring->start.pd);
	else if (ring_unreturned(cq->card, ring, 0, ring_size(ring)))
		queue_broke(cq, CQ_3, "the new ring of CQ 0x%x has slots without their owner bit",
			    cq->cqn);
}

static bool claim_records(struct cq *cq)
{
	if (!memfree(cq->card) ||
	    (db_rec_claim(cq->card, &cq->ci_db_rec, get32(cq->context, 0x34)) &&
	     db_rec_claim(cq->card, &cq->arm_db_rec, get32(cq->context, 0x38))))
		return true;
	rule_broken(cq->card, CQ_6, "a record of CQ 0x%x is not in a mapped page", cq->cqn);
	db_rec_release(cq->card, &cq->ci_db_rec);
	return false;
}

static void count_ring_key(struct cq *cq, int difference)
{
	if (!cq->ring.untranslated)
		ring_key_count(cq->card, cq->ring.start.key, cq->uar, difference);
}

COMMAND(sw2hw_cq)
{
	enum status status = check_number(card, command->in_mod);
	struct cq *cq;

	if (status)
		return status;
	cq = zalloc(sizeof(*cq));
	cq->card = card;
	cq->cqn = command->in_mod;
	decode(cq, command->in);
	if (!check_fields(cq) || !claim_records(cq)) {
		free(cq);
		return STATUS_BAD_PARAMETER;
	}
	check_ring(cq, &cq->ring);
	count_ring_key(cq, 1);
	map_put(&card->hca.cqs, table_index(card, TABLE_CQ, cq->cqn), cq);
	return STATUS_OK;
}

static struct cq *subject_of(struct card *card, const struct command *command)
{
	struct cq *cq = cq_find(card, command->in_mod);

	if (!cq)
		rule_broken(card, command->opcode == OP_RESIZE_CQ ? CQ_13 : CQ_1,
			    "%s names CQ 0x%x, which is not the hardware's", command->kind->name,
			    command->in_mod);
	return cq;
}

COMMAND(query_cq)
{
	static const u8 states[2][4] = { { 0, 1, 4, STATE_FIRED }, { 0, 9, 6, STATE_FIRED } };
	struct cq *cq = subject_of(card, command);
	u8 *out = command->out;
	u32 mask;

	if (!cq)
		return STATUS_BAD_OWNER;
	mask = memfree(card) ? UINT32_MAX : ring_size(&cq->ring) - 1;
	memcpy(out, cq->context, CONTEXT_BYTES);
	put_bits(out, 0x00, 31, 28, cq->status);
	put_bits(out, 0x00, 11, 8, states[memfree(card)][cq->state]);
	put64(out, 0x04, cq->ring.start.address);
	put_bits(out, 0x0c, 28, 24, cq->ring.log_size);
	put32(out, 0x1c, cq->ring.start.key);
	put32(out, 0x20, cq->notified & mask);
	put32(out, 0x24, cq->solicited & mask);
	put32(out, 0x28, cq->cons_index & mask);
	put32(out, 0x2c, cq->prod_index & mask);
	put32(out, 0x30, cq->cqn);
	return STATUS_OK;
}

void cq_free(void *object)
{
	struct cq *cq = object;

	cq_forget_event(cq);
	count_ring_key(cq, -1);
	db_rec_release(cq->card, &cq->ci_db_rec);
	db_rec_release(cq->card, &cq->arm_db_rec);
	free(cq);
}

COMMAND(hw2sw_cq)
{
	enum status status = cmd_query_cq(card, command);
	struct cq *cq = cq_find(card, command->in_mod);

	if (status)
		return status;
	if (cq->qps)
		rule_broken(card, CQ_14, "CQ 0x%x was taken back while a QP names it", cq->cqn);
	map_put(&card->hca.cqs, table_index(card, TABLE_CQ, cq->cqn), NULL);
	cq_free(cq);
	return STATUS_OK;
}

/* Tavor's producer is reduced modulo the old size, and the other positions keep their distance. */
static void reduce_positions(struct cq *cq)
{
	u32 shift = cq->prod_index - cq->prod_index % ring_size(&cq->ring);

	cq->prod_index -= shift;
	cq->cons_index -= shift;
	cq->notified -= shift;
	cq->solicited -= shift;
	cq->wanted -= shift;
}

COMMAND(resize_cq)
{
	struct cq *cq = subject_of(card, command);
	struct ring ring;

	if (!cq)
		return STATUS_BAD_OWNER;
	ring = ring_decode(card, command->in, cq->ring.start.pd, cq->ring.untranslated);
	if (command->op_mod != 1 || !ring_well_formed(&ring, LEAST_LOG_SIZE)) {
		rule_broken(card, CQ_13, "RESIZE_CQ has opcode modifier %u and log size %u",
			    command->op_mod, ring.log_size);
		return STATUS_BAD_PARAMETER;
	}
	cq_refresh_cons_index(cq);
	if (cq->prod_index - cq->cons_index >= ring_size(&ring))
		return STATUS_TOO_SMALL;
	check_ring(cq, &ring);
	if (!memfree(card))
		reduce_positions(cq);
	count_ring_key(cq, -1);
	cq->ring = ring;
	count_ring_key(cq, 1);
	return STATUS_OK;
}
