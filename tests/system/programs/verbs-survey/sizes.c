// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The capacities that queues get, at the device's limits and for sizes drawn at random. */

#include <stdlib.h>

#include "survey.h"

/* Deeper queues only cost time, and the limits are tried apart. */
#define DEPTH_BITS	10
#define SGE_BITS	6
#define INLINE_BITS	10

/* From 0 to 2^bits - 1, with each magnitude as likely as any other. */
static unsigned int draw(unsigned int bits)
{
	unsigned int magnitude = 1 + random() % bits;

	return random() % (1U << magnitude);
}

static void print_cap(const struct ibv_qp_cap *cap)
{
	printf("%u/%u,%u/%u,%u", cap->max_send_wr, cap->max_send_sge, cap->max_recv_wr,
	       cap->max_recv_sge, cap->max_inline_data);
}

static void size_qp(struct card *card, const struct service *service, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct ibv_qp *qp;

	printf("size.%s.", service->name);
	print_cap(&cap);
	qp = create_qp(card, service->type, &cap);
	if (!qp) {
		report(refusal(qp), "");
		return;
	}
	need(!ibv_query_qp(qp, &attr, IBV_QP_CAP, &init));
	printf(": ");
	print_cap(&cap);
	printf(", queried ");
	print_cap(&attr.cap);
	printf("\n");
	need(!ibv_destroy_qp(qp));
}

static void size_cq(struct card *card, int entries, int resized)
{
	struct ibv_cq *cq = ibv_create_cq(card->context, entries, NULL, NULL, 0);
	int error;

	if (!cq) {
		report(refusal(cq), "size.cq.%d", entries);
		return;
	}
	printf("size.cq.%d: %d\n", entries, cq->cqe);
	error = ibv_resize_cq(cq, resized);
	printf("size.cq.%d.resize.%d: %d, errno %d\n", entries, resized, cq->cqe, error);
	need(!ibv_destroy_cq(cq));
}

static void size_srq(struct card *card, unsigned int requests, unsigned int sges)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = requests, .max_sge = sges } };
	struct ibv_srq *srq = ibv_create_srq(card->pd, &init);
	struct ibv_srq_attr attr;

	if (!srq) {
		report(refusal(srq), "size.srq.%u/%u", requests, sges);
		return;
	}
	need(!ibv_query_srq(srq, &attr));
	printf("size.srq.%u/%u: %u/%u, queried %u/%u\n", requests, sges, init.attr.max_wr,
	       init.attr.max_sge, attr.max_wr, attr.max_sge);
	need(!ibv_destroy_srq(srq));
}

static void size_at_limits(struct card *card, unsigned int excess)
{
	unsigned int depth = card->limits.max_qp_wr + excess, sges = card->limits.max_sge + excess;

	size_qp(card, services, (struct ibv_qp_cap){ depth, 1, 1, 1, 0 });
	size_qp(card, services, (struct ibv_qp_cap){ 1, depth, 1, 1, 0 });
	for (size_t i = 0; i < COUNT(services); i++) {
		size_qp(card, &services[i], (struct ibv_qp_cap){ 1, 1, sges, 1, 0 });
		size_qp(card, &services[i], (struct ibv_qp_cap){ 1, 1, 1, sges, 0 });
	}
	size_cq(card, card->limits.max_cqe + excess, 1);
	size_cq(card, 1, card->limits.max_cqe + excess);
	size_srq(card, 1, card->limits.max_srq_sge + excess);
}

void survey_sizes(struct card *card, unsigned int rounds)
{
	size_at_limits(card, 0);
	size_at_limits(card, 1);
	size_cq(card, 0, 1);
	size_srq(card, 0, 0);
	size_srq(card, card->limits.max_qp_wr + 1, 1);

	while (rounds--) {
		unsigned int depth = draw(DEPTH_BITS);

		size_cq(card, depth, draw(DEPTH_BITS));
		size_srq(card, depth, draw(SGE_BITS));
		for (size_t i = 0; i < COUNT(services); i++) {
			struct ibv_qp_cap cap;

			cap.max_send_wr = draw(DEPTH_BITS);
			cap.max_recv_wr = draw(DEPTH_BITS);
			cap.max_send_sge = draw(SGE_BITS);
			cap.max_recv_sge = draw(SGE_BITS);
			cap.max_inline_data = draw(INLINE_BITS);
			size_qp(card, &services[i], cap);
		}
	}
}
