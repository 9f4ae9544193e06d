/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Event queues, their interrupts, and dispatching what arrives. */
#ifndef MTHCA_EQ_H
#define MTHCA_EQ_H

#include <linux/interrupt.h>

#include "hw/eq.h"
#include "layout.h"
#include "mkey.h"

/* EQ n interrupts by MSI-X vector n. Further completion EQs follow these. */
enum {
	MTHCA_EQ_COMPLETION,
	MTHCA_EQ_ASYNC,
	MTHCA_EQ_COMMAND,
	MTHCA_BASIC_EQS
};

/* Handled events take up their slots until the chip is told, at least this often. */
#define MTHCA_EQ_BATCH	64

struct mthca_eq {
	struct mthca_dev *dev;
	struct mthca_ring ring;
	unsigned long consumer;
	u32 mask;			/* slots - 1 */
	u32 number;
	bool interrupted;		/* its handler has run */
	bool overflowed;
	bool stopped;			/* handlers must leave it alone */
	unsigned int irq;
	atomic_t room;			/* for more CQs, in a further EQ */
	unsigned long stuck_at;		/* see mthca_irq_rescue() */
	unsigned long other_events;	/* than completions */
	char name[48];
} ____cacheline_aligned_in_smp;

struct mthca_events {
	/* Guards the interrupts, and is held by whoever stands in for them. */
	struct mutex lock;
	bool allocated;			/* the vectors are */
	unsigned int handlers;		/* how many are installed */
	bool consumers;			/* there may be some */

	bool msix;
	unsigned int capacity;		/* of @eqs: as many as there are vectors */
	unsigned int count;		/* EQs in use */
	struct mthca_eq *eqs;
	struct mthca_eq *async;
	void __iomem *pin_clear;
	u32 pin_mask;
	struct work_struct repair;
};

static inline unsigned int mthca_comp_vectors(const struct mthca_events *events)
{
	return events->count - MTHCA_BASIC_EQS + 1;
}

static inline unsigned int mthca_comp_eq_index(unsigned int vector)
{
	return vector ? vector + MTHCA_BASIC_EQS - 1 : MTHCA_EQ_COMPLETION;
}

/* The next event, or NULL */
static inline struct mthca_hw_eqe *mthca_eq_peek(struct mthca_eq *eq)
{
	u32 slot = eq->consumer & eq->mask;
	struct mthca_hw_eqe *eqe;

	eqe = mthca_buf_at(&eq->ring.buf, slot * MTHCA_ENTRY_SIZE);
	return READ_ONCE(eqe->owner) & MTHCA_ENTRY_CHIP_OWNED ? NULL : eqe;
}

/* For calling consumers' handlers as an interrupt would: a thread, on PREEMPT_RT. */
static inline void mthca_handler_context_enter(void)
{
	local_bh_disable();
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_disable();
}

/* Runs the softirqs that the handlers have raised. */
static inline void mthca_handler_context_exit(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_enable();
	local_bh_enable();
}

int mthca_eq_create(struct mthca_dev *dev, unsigned int index);
int mthca_eq_reinstall(struct mthca_eq *eq);
int mthca_eqs_create(struct mthca_dev *dev);
void mthca_eqs_destroy(struct mthca_dev *dev);
unsigned long mthca_completion_events(const struct mthca_events *events);
struct mthca_eq *mthca_eq_get(struct mthca_dev *dev, unsigned int vector);
void mthca_eq_put(struct mthca_eq *eq);
void mthca_events_sync(struct mthca_dev *dev);

irq_handler_t mthca_event_handler(struct mthca_dev *dev);
void mthca_completion_event_lost(struct mthca_eq *eq, u32 number);
void mthca_async_event(struct mthca_eq *eq, const struct mthca_hw_eqe *eqe);
void mthca_overflow_repair(struct work_struct *work);

int mthca_irq_up(struct mthca_dev *dev);
void mthca_irq_down(struct mthca_dev *dev);
int mthca_irq_fall_back(struct mthca_dev *dev);
int mthca_irq_add_vector(struct mthca_dev *dev);
void mthca_irq_drop_vector(struct mthca_dev *dev);
void mthca_irq_spread(struct mthca_dev *dev);
bool mthca_irq_arrives(struct mthca_eq *eq);
void mthca_irq_disconnect(struct mthca_dev *dev);
void mthca_irq_rescue(struct mthca_dev *dev, bool at_once);

#endif
