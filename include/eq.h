/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Event queues. */

#ifndef MTHCA_EQ_H
#define MTHCA_EQ_H

#include <linux/interrupt.h>

#include "hw/eq.h"
#include "mem/queue_buf.h"

/* EQ n interrupts by MSI-X vector n. Further EQs for completions follow these. */
enum {
	MTHCA_EQ_COMPLETION,
	MTHCA_EQ_ASYNC,
	MTHCA_EQ_COMMAND,
};

/* A handler tells the chip how far it has read at least this often. */
#define MTHCA_EQ_BATCH	64

/**
 * struct mthca_eq - an event queue
 * @dev: the device
 * @qbuf: its entries
 * @cons_index: counts the events that have been handled
 * @mask: the number of entries, less one
 * @eqn: its number in the chip
 * @interrupted: an interrupt for it has arrived, at some time
 * @overflowed: the chip has dropped events, and event/overflow.c must repair it
 * @stopped: that repair is under way, so handlers must leave it alone
 * @irq: its interrupt
 * @cq_room: for a further EQ, how many more CQs may use it
 * @last_seen_index: @cons_index when the health watch last found an event waiting
 * @other_events: counts the events that were no completions
 * @name: that of its interrupt
 */
struct mthca_eq {
	struct mthca_dev *dev;
	struct mthca_queue_buf qbuf;
	unsigned long cons_index;
	u32 mask;
	u32 eqn;
	bool interrupted;
	bool overflowed;
	bool stopped;
	unsigned int irq;
	atomic_t cq_room;
	unsigned long last_seen_index;
	unsigned long other_events;
	char name[48];
} ____cacheline_aligned_in_smp;

/**
 * struct mthca_eq_table - a device's event queues
 * @lock: guards @connected, @count and @has_consumers. Whoever delivers events
 *	outside an interrupt holds it, so that mthca_eq_sync_handlers() waits for
 *	that too.
 * @repair_lock: keeps CQs from being destroyed while event/overflow.c asks the
 *	chip about them
 * @eqs: the EQs
 * @capacity: the length of @eqs, which is the number of MSI-X vectors or 3
 * @count: how many EQs are in use
 * @connected: how many EQs, from the first on, have an interrupt handler
 * @msix: whether the EQs interrupt by MSI-X, or all by the INTx line
 * @has_consumers: ib_core may know the device, so there may be CQs and QPs
 */
struct mthca_eq_table {
	struct mutex lock; /* see above */
	struct mutex repair_lock; /* see above */
	struct mthca_eq *eqs;
	unsigned int capacity;
	unsigned int count;
	unsigned int connected;
	bool msix;
	bool has_consumers;
};

static inline unsigned int mthca_comp_vectors(const struct mthca_eq_table *table)
{
	return table->count - MTHCA_BASIC_EQS + 1;
}

static inline struct mthca_eq *mthca_comp_eq(const struct mthca_eq_table *table,
					     unsigned int vector)
{
	return &table->eqs[vector ? vector + MTHCA_BASIC_EQS - 1 : MTHCA_EQ_COMPLETION];
}

/* The next event, or NULL */
static inline struct mthca_hw_eqe *mthca_eq_peek(struct mthca_eq *eq)
{
	u32 offset = (eq->cons_index & eq->mask) * MTHCA_ENTRY_SIZE;
	struct mthca_hw_eqe *eqe = mthca_queue_buf_at(&eq->qbuf, offset);

	return READ_ONCE(eqe->owner) & MTHCA_ENTRY_CHIP_OWNED ? NULL : eqe;
}

/*
 * Consumers expect their handlers to be called as from an interrupt: with
 * interrupts off, or on PREEMPT_RT from a thread with bottom halves off.
 */
static inline void mthca_handler_context_enter(void)
{
	local_bh_disable();
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_disable();
}

/* Also runs the softirqs that the handlers have raised. */
static inline void mthca_handler_context_exit(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_enable();
	local_bh_enable();
}

int mthca_eq_table_init(struct mthca_dev *dev);
void mthca_eq_table_cleanup(struct mthca_dev *dev);
void mthca_eq_set_consumers(struct mthca_dev *dev, bool has_consumers);
int mthca_eqs_create(struct mthca_dev *dev, bool msix, unsigned int vectors);
void mthca_eqs_destroy(struct mthca_dev *dev);
int mthca_eqs_replay(struct mthca_dev *dev);
int mthca_eq_create(struct mthca_dev *dev, unsigned int index);
int mthca_eq_reinstall(struct mthca_eq *eq);
unsigned long mthca_eq_completion_events(struct mthca_dev *dev);
struct mthca_eq *mthca_eq_get(struct mthca_dev *dev, unsigned int vector);
void mthca_eq_put(struct mthca_eq *eq);
void mthca_eq_sync_handlers(struct mthca_dev *dev);

#endif
