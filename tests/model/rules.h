/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The rules of the reference that the model checks, and how a breach is reported. */
#ifndef MODEL_RULES_H
#define MODEL_RULES_H

#include "base/base.h"

enum rule {
	PCI_1, PCI_2, PCI_3, PCI_4, PCI_5, PCI_6, PCI_7, PCI_8, PCI_9, PCI_10, PCI_11,
	CMD_1, CMD_2, CMD_3, CMD_4, CMD_5, CMD_6, CMD_7, CMD_8, CMD_9, CMD_10, CMD_11, CMD_12,
	CMD_13, CMD_14,
	INIT_1, INIT_2, INIT_3, INIT_4, INIT_5, INIT_6, INIT_7, INIT_8, INIT_9, INIT_10, INIT_11,
	INIT_12, INIT_13, INIT_14,
	EQ_1, EQ_2, EQ_3, EQ_4, EQ_5, EQ_6, EQ_7, EQ_8, EQ_9, EQ_10, EQ_11, EQ_12, EQ_13, EQ_14,
	CQ_1, CQ_2, CQ_3, CQ_4, CQ_5, CQ_6, CQ_7, CQ_8, CQ_9, CQ_13, CQ_14,
	MR_1, MR_2, MR_3, MR_4, MR_5, MR_6, MR_7, MR_8, MR_9, MR_10, MR_11, MR_12, MR_13, MR_14,
	QP_1, QP_2, QP_3, QP_4, QP_5, QP_6, QP_7, QP_8, QP_9, QP_10, QP_11, QP_12,
	WQE_1, WQE_2, WQE_3, WQE_5, WQE_6, WQE_7, WQE_8, WQE_9, WQE_10, WQE_11, WQE_12, WQE_13,
	WQE_14, WQE_15, WQE_16, WQE_17, WQE_18,
	SRQ_1, SRQ_2, SRQ_3, SRQ_4, SRQ_5, SRQ_6, SRQ_7, SRQ_8, SRQ_9, SRQ_10, SRQ_11,
	AV_1, AV_2, AV_4,
	MCG_1, MCG_2, MCG_3,
	MAD_1, MAD_2, MAD_3, MAD_4,
	PORT_1,
	RULE_COUNT
};

/* What an injected fault has made it impossible to expect of a driver, until the next reset. */
enum excuse {
	EXCUSE_NOTHING,
	EXCUSE_TEARDOWN,
	EXCUSE_MOST,
};

struct rules {
	u64 broken[RULE_COUNT];
	u64 tolerated[RULE_COUNT];
	enum excuse excuse;
};

__printf(4, 5)
void rule_report(struct card *card, enum rule rule, bool tolerated, const char *format, ...);
bool exception_allowed(const struct card *card);
bool process_untrusted(const struct card *card, u32 uar);
bool library_allowed(const struct card *card, u32 uar);
void rules_excuse(struct card *card, enum excuse excuse);
void rules_print(const u64 *counts, const char *prefix, bool zeros, FILE *out);

/* A breach that no driver may commit. */
#define rule_broken(card, rule, ...) rule_report(card, rule, false, __VA_ARGS__)

/* A breach that the reference lists as an exception for existing drivers. */
#define rule_bent(card, rule, ...) rule_report(card, rule, exception_allowed(card), __VA_ARGS__)

/* The same two, for a CQ, QP or SRQ that may be a process's and out of the kernel's hands. */
#define queue_broke(queue, rule, ...) \
	rule_report((queue)->card, rule, process_untrusted((queue)->card, (queue)->uar), \
		    __VA_ARGS__)
#define queue_bent(queue, rule, ...) \
	rule_report((queue)->card, rule, library_allowed((queue)->card, (queue)->uar), __VA_ARGS__)

#endif
