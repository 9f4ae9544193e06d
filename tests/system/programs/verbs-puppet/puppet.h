/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef PUPPET_H
#define PUPPET_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/program.h"

/* Each verb takes its arguments from the current request, and returns 0 or an errno. */
struct verb {
	const char *name;
	int (*run)(void);
};

extern const struct verb object_verbs[], qp_verbs[], work_verbs[], cm_verbs[], raw_verbs[],
			 domain_verbs[];

/* A member that requests and answers call by its name in C. A table ends with an empty entry. */
struct field {
	const char *name;
	size_t offset, size;
};

#define FIELD(type, member) { #member, offsetof(type, member), sizeof(((type *)0)->member) }

/* Only a guard against hanging. */
#define PATIENCE_MS 60000

const char *request_begin(char *text);
void request_end(void);

/* Absent arguments read as 0, NULL or empty. */
uint64_t arg(const char *name);
void *arg_pointer(const char *name);
void *arg_object(const char *name);
size_t arg_bytes(const char *name, void *buffer, size_t size);
void arg_fields(const struct field *fields, void *structure);

/* Files a new object under the number given as "id". NULL stands for a failure with errno. */
int keep(void *object);
void keep_as(const char *name, void *object);

extern FILE *answer;

void say(const char *name, uint64_t value);
void say_bytes(const char *name, const void *bytes, size_t size);
void say_fields(const struct field *fields, const void *structure);
void end_record(void);

/* extended.c */
struct ibv_cq *create_extended_cq(void);
void forget_cq(struct ibv_cq *cq);
struct ibv_qp *create_extended_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init);
int post_send_as_made(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad);
int poll_one_as_made(struct ibv_cq *cq, struct ibv_wc *wc);

const char *card_entry(const char *class);
bool becomes_readable(int fd);
bool still_patient(unsigned int *attempts);

#endif
