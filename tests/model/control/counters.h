/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the model counts. A member's path is the counter's name. */
#ifndef MODEL_COUNTERS_H
#define MODEL_COUNTERS_H

#include "config.h"

#define MAX_COMMAND_KINDS 64

struct by_service {
	u64 rc, uc, ud, mlx;
};

struct counters {
	struct {
		u64 total, failed, polled;
		u64 by_kind[MAX_COMMAND_KINDS];
	} cmd;
	struct {
		u64 read, write, ddr;
	} mmio;
	struct {
		u64 send, receive, srq, cq_arm, cq_consume, cq_disarm, eq_arm, eq_consume, command;
		u64 split, dropped;
	} doorbell;
	struct {
		u64 total, intx, msix, swallowed;
		u64 by_vector[MAX_VECTORS];
	} interrupt;
	struct {
		u64 total, received, lost, dropped, solicited, grh, multicast, loopback, trap;
	} packets;
	struct by_service messages, bytes;
	struct {
		u64 send, write, read, atomic, nop, inlined, fenced, checksum;
	} wqe;
	struct {
		u64 timeout, rnr, sequence;
	} retry;
	struct {
		u64 total, error;
	} cqe;
	struct {
		u64 total, completion;
	} eqe;
	struct {
		u64 total, refused;
	} dma;
	struct {
		u64 stale;
	} tpt;
	struct {
		u64 fired;
	} fault;
	u64 migrations, traps, resets;
};

void counters_print(const struct card *card, FILE *out);

#endif
