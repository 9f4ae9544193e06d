/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef SURVEY_H
#define SURVEY_H

#include <stdio.h>

#include "harness/program.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct card {
	struct ibv_context *context;
	struct ibv_device_attr limits;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
};

struct service {
	const char *name;
	enum ibv_qp_type type;
};

extern const struct service services[3];

/* Prints "NAME: ok" or "NAME: EINVAL". */
void report(int error, const char *format, ...);
/* The error of a verb that returns an object. */
int refusal(const void *object);

struct ibv_qp *create_qp(struct card *card, enum ibv_qp_type type, struct ibv_qp_cap *cap);
struct ibv_qp *qp_in_state(struct card *card, enum ibv_qp_type type, enum ibv_qp_state state);

void survey_requests(struct card *card);
void survey_transitions(struct card *card);
void survey_sizes(struct card *card, unsigned int rounds);

#endif
