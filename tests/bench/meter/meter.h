/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef METER_H
#define METER_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/kernel_objects/request.h"
#include "harness/program.h"

#define KIB	1024L
#define MIB	(1024 * KIB)
#define PAGE	(4 * KIB)

/* gauges.c */
void counting_start(void);
void counting_stop(void);
long instructions(void);
void idle_until(long cycles);
long sleeps_so_far(void);
long median(long *values, int count);
long kernel_memory(void);
void model_set(const char *assignment);
long model_count(const char *verb, const char *name);
int module_file(void);

/* card.c */
extern struct card {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	const char *number;	/* as the model counts */
	uint16_t lid;
} card;

void open_card(const char *name, const char *number);
void lend_card_to_kernel(void);
struct ibv_qp *make_qp(int depth);
struct ibv_qp *make_loop(int depth);
char *map_pages(size_t size, int advice);

/* Each prints lines of a figure and its name. */
void measure_objects(void);
void measure_edges(void);
void measure_growth(void);
void measure_regions(void);
void measure_capacity(void);
void measure_verbs(void);
void measure_tcp(const char *address, int rounds);
void measure_reads(const char *disk, int rounds);
void measure_queued(const char *disk, int depth, int reads);
void measure_paced_datagrams(uint32_t qpn, long interval);
void measure_paced_reads(const char *disk, long interval);

/* Each block of a disk under test starts with its number, in decimal. */
static inline long block_number(const char *block)
{
	return block[PAGE - 1] == '\n' ? atol(block) : -1;
}

#endif
