/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The card: what lasts from probe to remove, through every reset. */
#ifndef MTHCA_CARD_H
#define MTHCA_CARD_H

#include <linux/atomic.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/workqueue.h>

#include "params.h"

#define MTHCA_NAME		"ib_mthca"
#define MTHCA_VERSION		"2.0.0"

#define MTHCA_FW_VERSION(major, minor, subminor) \
	((u64)(major) << 32 | (u64)(minor) << 16 | (subminor))

#define MTHCA_BOARD_ID_SIZE	64
#define MTHCA_ERROR_WORDS	64

struct mthca_chip {
	const char *type;
	u64 newest_firmware;
	bool memfree;
	bool pcix;	/* sits behind a bridge of its own */
	bool sinai;
};

struct mthca_failure {
	char cause[128];
	u32 words[MTHCA_ERROR_WORDS];	/* of the error buffer */
	u32 word_count;
};

enum mthca_counter {
	MTHCA_COUNT_COMMANDS,
	MTHCA_COUNT_COMMAND_ERRORS,
	MTHCA_COUNT_COMMAND_TIMEOUTS,
	MTHCA_COUNT_KEY_SYNCS,
	MTHCA_COUNT_COMPLETION_EVENTS,
	MTHCA_COUNT_ASYNC_EVENTS,
	MTHCA_COUNT_LOST_INTERRUPTS,
	MTHCA_COUNT_BAD_ENTRIES,
	MTHCA_COUNT_FLUSH_ERRORS,
	MTHCA_COUNT_LOCAL_ERRORS,
	MTHCA_COUNT_REMOTE_ERRORS,
	MTHCA_COUNT_RETRY_ERRORS,
	MTHCA_COUNT_RNR_ERRORS,
	MTHCA_COUNT_FAILURES,
	MTHCA_COUNT_RECOVERIES,
	MTHCA_COUNTERS
};

struct mthca_card {
	struct pci_dev *pdev;
	const struct mthca_chip *chip;
	void __iomem *regs;
	struct mthca_devlink *devlink;

	struct mutex lock;		/* guards the rest of this group */
	struct mthca_dev *dev;		/* NULL while the card is down */
	bool wanted;			/* it should be up */
	unsigned int failures;		/* in a row */
	unsigned long up_since;
	u32 qp_generation;		/* with which the next device starts */
	struct delayed_work recovery;

	/* Separate, because work on the second may wait for the first. */
	struct workqueue_struct *health_queue;
	struct workqueue_struct *work_queue;

	atomic_long_t counters[MTHCA_COUNTERS];
};

int mthca_card_init(struct mthca_card *card);
int mthca_card_start(struct mthca_card *card);
int mthca_card_restart(struct mthca_card *card);
void mthca_card_resume(struct mthca_card *card);
void mthca_card_stop(struct mthca_card *card, const char *failure);

int mthca_stages_up(struct mthca_dev *dev);
void mthca_stages_down(struct mthca_dev *dev);

#endif
