/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef SOAK_H
#define SOAK_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/program.h"

#define DEPTH		16
#define PAGE_BYTES	4096
/* Beyond 128 KiB, mapping for an IOMMU has to allocate. */
#define BUFFER_BYTES	(64 * PAGE_BYTES)
#define ALL_ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)

/* A refusal ends the program with a status of its own. Destroying is never refused. */
#define REFUSED		3
#define made(call)	((typeof(call))present(#call, call))
#define done(call)	granted(#call, call)
#define destroyed(call)	gone(#call, call)

#define ONE_OF(array)	((array)[random() % (sizeof(array) / sizeof(*(array)))])

static inline bool one_in(int chances)
{
	return !(random() % chances);
}

/* An RC QP that is its own peer, with all that it needs */
struct loop {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint16_t lid;
};

/* loop.c */
extern const char *card;
void granted(const char *call, int error);
void *present(const char *call, void *object);
void gone(const char *call, int error);
long microseconds(void);
struct ibv_context *open_card(void);
void *filled_buffer(size_t size);
struct ibv_qp *make_qp(struct loop *loop, enum ibv_qp_type type, struct ibv_srq *srq);
void make_loop(struct loop *loop);
void destroy_loop(struct loop *loop);
int post_copy(struct loop *loop, struct ibv_mr *to, size_t size);
void copy_and_compare(struct loop *loop, struct ibv_mr *to, size_t size);

/* The commands */
void hold(unsigned int pause_ms);
void tour(unsigned int failing_allocation);
void kill_tours(unsigned int count);
void use_regions(unsigned int count);
void exhaust_regions(unsigned int pages);
void send_random_packets(unsigned int count);
void call_with_random_data(unsigned int count);

#endif
