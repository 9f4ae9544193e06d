/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Declaring the chip failed, and naming the cause of a refusal. */

#ifndef MTHCA_BASE_FATAL_H
#define MTHCA_BASE_FATAL_H

#include "dev.h"

#define MTHCA_ERROR_WORDS	64

struct mthca_failure {
	char cause[128];
	u32 words[MTHCA_ERROR_WORDS];	/* of the chip's error buffer */
	u32 word_count;
};

struct mthca_fatal {
	struct mthca_dev *dev;
	struct delayed_work watch;	/* see device/health.c */
	struct mthca_failure failure;	/* has no cause if the chip was stopped on purpose */
	struct completion halted;
	bool chip_was_reset;		/* by the halt, and nobody has touched it since */
};

int mthca_fatal_init(struct mthca_dev *dev, work_func_t watch);
void mthca_fatal_cleanup(struct mthca_dev *dev);
void mthca_wake_watch(struct mthca_dev *dev);
__printf(2, 3) void mthca_fail(struct mthca_dev *dev, const char *format, ...);
void mthca_retire_chip(struct mthca_dev *dev);
void mthca_set_running(struct mthca_dev *dev);
void mthca_set_halted(struct mthca_dev *dev);
void mthca_wait_halted(struct mthca_dev *dev);
__printf(3, 4) __cold int mthca_refuse(struct mthca_dev *dev, int error, const char *format, ...);

#endif
