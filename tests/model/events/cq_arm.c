// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The notification state machine of a CQ (reference 05, sections 5 and 6). */
#include "card.h"

#define SEQUENCES	4
#define CHIPS_CONSUMER	UINT32_MAX
#define MAX_ARM_COUNT	0x7fff

enum tavor_doorbell {
	TAVOR_CONSUME = 1,
	TAVOR_ARM = 2,
	TAVOR_ARM_SOLICITED = 3,
	TAVOR_SET_CONSUMER = 4,
	TAVOR_ARM_COUNT = 5,
};

enum memfree_doorbell {
	MEMFREE_ARM_SOLICITED = 1,
	MEMFREE_ARM = 2,
	MEMFREE_ARM_COUNT = 3,
};

static void fire(struct cq *cq)
{
	struct eq *eq = eq_find(cq->card, cq->completion_eq);

	cq->state = CQ_FIRED;
	cq->notified = cq->prod_index;
	cq->fired_sequence = cq->armed_sequence;
	cq->ever_fired = true;
	if (eq && !memfree(cq->card)) {
		cq->awaits_disarm_on = eq;
		cq->event_position = eq->prod_index;
		cq->arm_ignored = false;
		TAILQ_INSERT_TAIL(&eq->fired, cq, fired_link);
		eq->disarms_due++;
	}
	eq_post(eq, &(struct eqe){ .type = EVENT_COMPLETION, .number = cq->cqn });
}

/* Called after each entry. */
void cq_notify(struct cq *cq, bool solicited)
{
	if (solicited)
		cq->solicited = cq->prod_index;
	if ((cq->state == CQ_ARMED && !before(cq->prod_index, cq->wanted)) ||
	    (cq->state == CQ_ARMED_SOLICITED && solicited))
		fire(cq);
}

/* Whether an entry that ends at this position deserves an event now. */
static bool is_news(const struct cq *cq, u32 end, u32 cons_index)
{
	bool unconsumed = cq->prod_index - end < cq->prod_index - cons_index;
	bool unannounced = cq->prod_index - end < cq->prod_index - cq->notified;

	return unconsumed && (unannounced || cq->card->config.lax_arming);
}

static void arm(struct cq *cq, bool solicited_only, u32 cons_index)
{
	if (cq->state == CQ_ARMED)
		return;
	cq->state = solicited_only ? CQ_ARMED_SOLICITED : CQ_ARMED;
	cq->wanted = cq->prod_index + 1;
	if (is_news(cq, solicited_only ? cq->solicited : cq->prod_index, cons_index))
		fire(cq);
}

static void arm_until(struct cq *cq, u32 prod_index)
{
	cq->state = CQ_ARMED;
	cq->wanted = prod_index;
	cq_notify(cq, false);
}

/* Turns a Tavor slot number into the latest free-running position that it can mean. */
static u32 unreduce(const struct cq *cq, u32 slot)
{
	return cq->prod_index - (cq->prod_index - slot) % ring_size(&cq->ring);
}

static void tavor_arm(struct cq *cq, u32 action, u32 parameter)
{
	if (cq->state == CQ_FIRED)
		cq->arm_ignored = true;
	else if (action == TAVOR_ARM_COUNT)
		arm_until(cq, cq->cons_index + MIN(MAX(parameter, 1), MAX_ARM_COUNT));
	else
		arm(cq, action == TAVOR_ARM_SOLICITED,
		    parameter == CHIPS_CONSUMER ? cq->cons_index : unreduce(cq, parameter + 1));
}

/* The record may be newer than the doorbell, which was posted. */
static void check_arm_record(struct cq *cq, u32 sequence, u32 action, u32 counter)
{
	struct db_rec_value value;

	if (!db_rec_read(cq->card, &cq->arm_db_rec, &value))
		return;
	if (!db_rec_labelled(&cq->arm_db_rec, &value))
		queue_broke(cq, CQ_6, "the arm record of CQ 0x%x is labelled 0x%08x", cq->cqn,
			    value.label);
	else if (!bits(value.label, 2, 0) || (bits(value.label, 4, 3) - sequence) % SEQUENCES > 1 ||
		 (action != MEMFREE_ARM_COUNT && before(value.counter, counter)))
		queue_bent(cq, CQ_7, "the arm record of CQ 0x%x, %08x %08x, lags its doorbell",
			   cq->cqn, value.counter, value.label);
}

static void memfree_arm(struct cq *cq, u32 action, u32 sequence, u32 counter)
{
	check_arm_record(cq, sequence, action, counter);
	if (sequence == cq->fired_sequence && cq->ever_fired)
		return;
	if (sequence != (cq->fired_sequence + 1U) % SEQUENCES) {
		queue_bent(cq, CQ_8, "CQ 0x%x was armed with sequence number %u after %u",
			   cq->cqn, sequence, cq->fired_sequence);
		return;
	}
	cq->armed_sequence = sequence;
	if (action == MEMFREE_ARM_COUNT)
		arm_until(cq, counter);
	else if (before(cq->prod_index, counter))
		queue_broke(cq, CQ_4, "CQ 0x%x was armed at %u; the producer is %u", cq->cqn,
			    counter, cq->prod_index);
	else
		arm(cq, action == MEMFREE_ARM_SOLICITED, counter);
}

static void ring_arm(struct cq *cq, u32 action, const struct doorbell *doorbell)
{
	struct card *card = cq->card;

	card->count.doorbell.cq_arm++;
	if (card->config.completions == WRITE_BEFORE_ARM)
		completions_release_cq(card, cq->cqn, 1);
	if (memfree(card))
		memfree_arm(cq, action, bits(doorbell->high, 29, 28), doorbell->low);
	else
		tavor_arm(cq, action, doorbell->low);
	if (card->config.completions == WRITE_AFTER_ARM)
		completions_release_cq(card, cq->cqn, 1);
}

void cq_doorbell(struct card *card, const struct doorbell *doorbell)
{
	u32 number = bits(doorbell->high, 23, 0), action = bits(doorbell->high, 31, 24);
	struct cq *cq = cq_find(card, number);

	if (memfree(card))
		action &= ~GENMASK(5, 4);
	if (!cq || cq->uar != doorbell->uar || !action ||
	    action > (memfree(card) ? MEMFREE_ARM_COUNT : TAVOR_ARM_COUNT)) {
		rule_report(card, CQ_5, process_untrusted(card, doorbell->uar),
			    "%s CQ 0x%x got command %u through UAR %u", cq ? "live" : "absent",
			    number, action, doorbell->uar);
		card->count.doorbell.dropped++;
	} else if (memfree(card) || (action != TAVOR_CONSUME && action != TAVOR_SET_CONSUMER)) {
		ring_arm(cq, action, doorbell);
	} else {
		card->count.doorbell.cq_consume++;
		cq_advance_cons_index(cq, action == TAVOR_CONSUME ? cq->cons_index + doorbell->low + 1 :
								  unreduce(cq, doorbell->low));
	}
}

void cq_forget_event(struct cq *cq)
{
	if (cq->awaits_disarm_on)
		TAILQ_REMOVE(&cq->awaits_disarm_on->fired, cq, fired_link);
	cq->awaits_disarm_on = NULL;
}

void cq_disarm(struct eq *eq, u32 number)
{
	struct cq *cq = cq_find(eq->card, number);

	eq->card->count.doorbell.cq_disarm++;
	if (eq->disarms_due)
		eq->disarms_due--;
	else
		rule_broken(eq->card, CQ_9, "CQ 0x%x was disarmed with no event to answer on EQ %u",
			    number, eq->eqn);
	if (cq && cq->state == CQ_FIRED && cq->completion_eq == eq->eqn) {
		cq_forget_event(cq);
		cq->state = CQ_DISARMED;
	}
}

/* Called as an EQ is armed, when the driver has finished with every event that it consumed. */
void cq_check_disarms(struct eq *eq)
{
	struct cq *cq;

	while ((cq = TAILQ_FIRST(&eq->fired)) && before(cq->event_position, eq->cons_index)) {
		if (cq->arm_ignored)
			rule_broken(eq->card, CQ_9, "CQ 0x%x was armed again without a disarm",
				    cq->cqn);
		else
			rule_broken(eq->card, EQ_11, "the event of CQ 0x%x got no disarm",
				    cq->cqn);
		cq_forget_event(cq);
	}
}
