/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The module's names, and the card: all that lasts from probe to remove. */

#ifndef MTHCA_MAIN_H
#define MTHCA_MAIN_H

#include <linux/atomic.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>

#define MTHCA_NAME		"ib_mthca"
#define MTHCA_VERSION		"2.0.0"

#define MTHCA_FW_VERSION(major, minor, subminor) \
	((u64)(major) << 32 | (u64)(minor) << 16 | (subminor))

/**
 * struct mthca_chip - what the PCI ID says about a card
 * @type: the name that sysfs shows
 * @newest_firmware: older firmware gets a warning
 * @memfree: its tables lie in host memory. Otherwise it works in Tavor mode,
 *	with its tables in memory on the card.
 * @pcix: it is a PCI-X chip, with a bridge of its own
 * @sinai: it has Sinai's faster keys, and knows all static rates
 */
struct mthca_chip {
	const char *type;
	u64 newest_firmware;
	bool memfree;
	bool pcix;
	bool sinai;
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
	MTHCA_COUNT_REPLAYS,
	MTHCA_COUNT_NEW_DEVICES,
	MTHCA_COUNTERS
};

/**
 * enum mthca_card_state - whether the driver tries to keep a card running
 * @MTHCA_CARD_STOPPED: the PCI core has not started it yet, or has stopped it.
 *	Only the PCI core may start it.
 * @MTHCA_CARD_IN_SERVICE: it runs, or its recovery is under way
 * @MTHCA_CARD_GIVEN_UP: it has failed too often. An administrator may start it.
 */
enum mthca_card_state {
	MTHCA_CARD_STOPPED,
	MTHCA_CARD_IN_SERVICE,
	MTHCA_CARD_GIVEN_UP,
};

/**
 * struct mthca_card - a PCI function that this driver is bound to
 * @pdev: that function
 * @chip: its kind
 * @regs: BAR 0
 * @removal_lock: is held while @dev is taken from ib_core, which may take for ever
 * @lock: guards all from @state to @name
 * @state: whether it should be running
 * @dev: the RDMA device, or NULL if there is none
 * @up: the chip has been started, so its next halt is a new failure to count
 * @up_since: when it was started, in jiffies
 * @failures: how often it has failed in a row
 * @failed_replays: how many replays have failed in a row
 * @qpn_generation: the high bits with which the next device's QP numbers start
 * @name: that of the last device, for the next one
 * @recovery: starts a halted chip again, for the same device
 * @replacement: removes a device that has been abandoned, and makes a new one
 * @recovery_queue: runs @recovery, for which reclaim may be waiting
 * @health_queue: runs the health watch, which never waits for a command
 * @work_queue: runs all other work, which may wait for the health watch
 * @report: the card's state and last failure, for devlink
 * @counters: shown by "rdma statistic"
 */
struct mthca_card {
	struct pci_dev *pdev;
	const struct mthca_chip *chip;
	void __iomem *regs;

	struct mutex removal_lock; /* see above */
	struct mutex lock; /* see above */
	enum mthca_card_state state;
	struct mthca_dev *dev;
	bool up;
	unsigned long up_since;
	unsigned int failures;
	unsigned int failed_replays;
	u32 qpn_generation;
	char name[IB_DEVICE_NAME_MAX];

	struct delayed_work recovery;
	struct delayed_work replacement;
	struct workqueue_struct *recovery_queue;
	struct workqueue_struct *health_queue;
	struct workqueue_struct *work_queue;
	struct mthca_report *report;
	atomic_long_t counters[MTHCA_COUNTERS];
};

#endif
