// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands on shared receive queues (reference 09, sections 2 and 3). */
#include "card.h"

#define LEAST_STRIDE	64
#define STATE_FAILED	1
#define STATE_SOFTWARE	0xf

/* The queue's "slots" are how many WQEs may be outstanding. */
static void decode_tavor(struct srq *srq, const u8 *context)
{
	srq->uar = get_bits(context, 0x10, 23, 0);
	srq->limit = get_bits(context, 0x14, 31, 16);
	srq->queue.window = (struct access){
		get32(context, 0x0c), get_bits(context, 0x08, 23, 0), LOCAL_READ,
		(u64)get32(context, 0x00) << 32
	};
	srq->queue.stride = get_bits(context, 0x04, 5, 0) * DS_BYTES;
	srq->queue.slots = BIT(srq->card->chip->log_queue_size) - 1;
}

static void decode_memfree(struct srq *srq, const u8 *context)
{
	srq->uar = get_bits(context, 0x0c, 23, 0);
	srq->limit = get_bits(context, 0x1c, 31, 16);
	srq->next = get32(context, 0x14) & WQE_ADDRESS;
	srq->queue.window = (struct access){
		get32(context, 0x04), get_bits(context, 0x18, 23, 0), LOCAL_READ,
		(u64)get32(context, 0x10) << 32
	};
	srq->queue.stride = DS_BYTES << get_bits(context, 0x0c, 31, 29);
	srq->queue.slots = BIT(get_bits(context, 0x00, 27, 24)) - 1;
	srq->queue.db_rec = (struct db_rec){ .type = RECORD_SRQ, srq->srqn, srq->uar };
}

static enum status check_number(struct card *card, u32 number)
{
	if (number >= table_entries(card, TABLE_SRQ) || !table_backed(card, TABLE_SRQ, number)) {
		rule_broken(card, SRQ_1, "SRQ 0x%x has no mapped entry in the table", number);
		return card->config.srq ? STATUS_BAD_INDEX : STATUS_BAD_OPCODE;
	}
	if (number < card->hca.tables[TABLE_SRQ].reserved || srq_find(card, number)) {
		rule_broken(card, SRQ_1, "SRQ 0x%x is reserved or already the hardware's", number);
		return srq_find(card, number) ? STATUS_BAD_OWNER : STATUS_RESERVED;
	}
	return STATUS_OK;
}

static bool check_fields(struct srq *srq)
{
	struct work_queue *queue = &srq->queue;
	struct card *card = srq->card;

	if (queue->stride < LEAST_STRIDE) {
		rule_broken(card, SRQ_2, "SRQ 0x%x has slots of %u bytes", srq->srqn,
			    queue->stride);
		return false;
	}
	if (queue->slots >= BIT(card->chip->log_queue_size))
		queue_bent(srq, SRQ_2, "SRQ 0x%x holds %u WQEs", srq->srqn, queue->slots);
	if (!access_in_pd(card, &queue->window))
		queue_broke(srq, SRQ_3, "WQE key 0x%08x of SRQ 0x%x is no region of PD %u",
			    queue->window.key, srq->srqn, queue->window.pd);
	pd_check(card, queue->window.pd, "an SRQ");
	return uar_claim(card, srq->uar, "an SRQ");
}

static bool claim_record(struct srq *srq)
{
	struct db_rec *db_rec = &srq->queue.db_rec;
	struct db_rec_value value;

	if (!db_rec_claim(srq->card, db_rec, get32(srq->context, 0x08))) {
		rule_broken(srq->card, SRQ_1, "the record of SRQ 0x%x is not in a mapped page",
			    srq->srqn);
		return false;
	}
	if (db_rec_read(srq->card, db_rec, &value) && bits(value.counter, 15, 0))
		queue_broke(srq, SRQ_1, "the record of SRQ 0x%x starts at %u", srq->srqn,
			    value.counter);
	return true;
}

COMMAND(sw2hw_srq)
{
	enum status status = check_number(card, command->in_mod);
	struct srq *srq;

	if (status)
		return status;
	srq = zalloc(sizeof(*srq));
	srq->card = card;
	srq->srqn = command->in_mod;
	memcpy(srq->context, command->in, command->input_bytes);
	if (memfree(card))
		decode_memfree(srq, srq->context);
	else
		decode_tavor(srq, srq->context);
	if (!check_fields(srq) || (memfree(card) && !claim_record(srq))) {
		free(srq);
		return STATUS_BAD_PARAMETER;
	}
	ring_key_count(card, srq->queue.window.key, srq->uar, 1);
	map_put(&card->hca.srqs, srq->srqn, srq);
	return STATUS_OK;
}

static struct srq *subject_of(struct card *card, const struct command *command)
{
	struct srq *srq = srq_find(card, command->in_mod);

	if (!srq)
		rule_broken(card, SRQ_1, "%s names SRQ 0x%x, which is not the hardware's",
			    command->kind->name, command->in_mod);
	return srq;
}

static void store(const struct srq *srq, u8 *out, u32 state)
{
	bool tavor = !memfree(srq->card);

	memcpy(out, srq->context, sizeof(srq->context));
	put_bits(out, tavor ? 0x08 : 0x00, 31, 28, state);
	put32(out, tavor ? 0x14 : 0x1c, (u32)srq->limit << 16 | fifo_count(&srq->queue.wqes));
	if (!tavor)
		put_bits(out, 0x20, 15, 0, srq->queue.wqes.head);
}

COMMAND(query_srq)
{
	struct srq *srq = subject_of(card, command);

	if (!srq)
		return STATUS_BAD_OWNER;
	srq_refresh(srq);
	store(srq, command->out, srq->failed ? STATE_FAILED : 0);
	return STATUS_OK;
}

void srq_free(void *object)
{
	struct srq *srq = object;

	ring_key_count(srq->card, srq->queue.window.key, srq->uar, -1);
	db_rec_release(srq->card, &srq->queue.db_rec);
	queue_clear(&srq->queue);
	free(srq);
}

COMMAND(hw2sw_srq)
{
	struct srq *srq = subject_of(card, command);

	if (!srq)
		return STATUS_BAD_OWNER;
	if (srq->qps)
		rule_broken(card, SRQ_4, "SRQ 0x%x was taken back while a QP uses it", srq->srqn);
	store(srq, command->out, STATE_SOFTWARE);
	map_put(&card->hca.srqs, srq->srqn, NULL);
	srq_free(srq);
	return STATUS_OK;
}

COMMAND(arm_srq)
{
	struct srq *srq = subject_of(card, command);

	if (!srq)
		return STATUS_BAD_OWNER;
	if (command->input > srq->queue.slots) {
		bool one_more = command->input == srq->queue.slots + 1 && !memfree(card);

		rule_report(card, SRQ_9, one_more && exception_allowed(card),
			    "SRQ 0x%x was armed with a limit of %llu", srq->srqn, command->input);
		return STATUS_BAD_PARAMETER;
	}
	srq->limit = command->input;
	return STATUS_OK;
}
