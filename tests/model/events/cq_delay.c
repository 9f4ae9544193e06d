// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Holds completions back, so that a test can choose the moment at which they land. */
#include "card.h"

static void release_due(struct timer *timer)
{
	completions_release(container_of(timer, struct card, hca.release_timer), 1);
}

/* Gives whatever is waiting the treatment that the current mode asks for. */
void completions_follow_mode(struct card *card)
{
	struct hca *hca = &card->hca;
	u64 delay = card->config.completion_delay_us;

	if (!fifo_count(&hca->waiting) || card->config.completions == WRITE_HELD) {
		timer_stop(&hca->release_timer);
	} else if (card->config.completions == WRITE_PROMPT) {
		completions_release(card, FOREVER);
	} else if (!timer_running(&hca->release_timer)) {
		if (card->config.completions == WRITE_RANDOM)
			delay = card_random(card, delay + 1);
		timer_start(&hca->release_timer, delay * MICROSECOND, release_due);
	}
}

void completion_submit(struct card *card, struct completion *completion, bool management)
{
	if (!management)
		fault_corrupt_cqe(card, completion->cqe);
	if (management || card->config.completions == WRITE_PROMPT) {
		cq_write(card, completion);
		return;
	}
	fifo_push(&card->hca.waiting, completion, sizeof(*completion));
	completions_follow_mode(card);
}

u64 completions_release(struct card *card, u64 count)
{
	struct fifo *waiting = &card->hca.waiting;
	u64 released = 0;

	for (; released < count && fifo_count(waiting); released++, waiting->head++)
		cq_write(card, fifo_first(waiting));
	completions_follow_mode(card);
	return released;
}

/* Releases the oldest of one CQ's completions, and leaves the others in their order. */
void completions_release_cq(struct card *card, u32 cq, u64 count)
{
	struct fifo *waiting = &card->hca.waiting;
	u32 kept = waiting->head;

	for (u32 position = waiting->head; position != waiting->tail; position++) {
		struct completion *completion = fifo_at(waiting, position);

		if (count && completion->cq == cq) {
			cq_write(card, completion);
			count--;
		} else {
			*(struct completion *)fifo_at(waiting, kept++) = *completion;
		}
	}
	waiting->tail = kept;
	completions_follow_mode(card);
}
