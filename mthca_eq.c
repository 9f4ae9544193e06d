// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Event queues: their sizes, their lifetime, and which CQ uses which.
 *
 * The three basic EQs are all that a card needs. The first has room for an
 * event of every CQ, so further completion EQs can be small: a CQ that finds
 * its vector's EQ full takes another.
 */

#include "dev.h"

#define MTHCA_COMMAND_SLOTS	256
#define MTHCA_FURTHER_SLOTS	4096

static u32 mthca_objects(struct mthca_dev *dev, enum mthca_area_id id)
{
	return mthca_area(dev, id)->count - mthca_area(dev, id)->reserved;
}

static u32 mthca_eq_slots(struct mthca_dev *dev, unsigned int index)
{
	u32 events = mthca_objects(dev, MTHCA_AREA_CQ);

	if (index == MTHCA_EQ_COMMAND)
		return MTHCA_COMMAND_SLOTS;
	if (index >= MTHCA_BASIC_EQS)
		return MTHCA_FURTHER_SLOTS;
	/* Every QP can fail at once, and one on an SRQ reports that twice. */
	if (index == MTHCA_EQ_ASYNC)
		events = 2 * mthca_objects(dev, MTHCA_AREA_QP) +
			 mthca_objects(dev, MTHCA_AREA_SRQ);
	return min_t(u32, roundup_pow_of_two(events + MTHCA_EQ_BATCH + 1),
		     MTHCA_EQ_MAX_SLOTS);
}

static unsigned int mthca_eq_index(const struct mthca_eq *eq)
{
	return eq - eq->dev->events.eqs;
}

/* The types of event that MAP_EQ sends to @eq. Completions follow their CQ. */
static u64 mthca_eq_types(const struct mthca_eq *eq)
{
	if (mthca_eq_index(eq) == MTHCA_EQ_COMMAND)
		return MTHCA_EVENTS_COMMAND;
	if (mthca_eq_index(eq) != MTHCA_EQ_ASYNC)
		return 0;
	return MTHCA_EVENTS_ASYNC |
	       (eq->dev->limits.flags & MTHCA_CAN_SRQ ? MTHCA_EVENTS_SRQ : 0);
}

static int mthca_eq_map(struct mthca_eq *eq)
{
	if (!mthca_eq_types(eq))
		return 0;
	return mthca_run(eq->dev, MAP_EQ, .modifier = eq->number,
			 .value = mthca_eq_types(eq));
}

/* Whether firmware takes this is unknown, and HW2SW_EQ follows anyway. */
static void mthca_eq_unmap(struct mthca_eq *eq)
{
	if (mthca_eq_types(eq))
		mthca_run(eq->dev, MAP_EQ, .value = mthca_eq_types(eq),
			  .modifier = eq->number | MTHCA_MAP_EQ_UNMAP,
			  .may_be_refused = true);
}

static int mthca_eq_activate(struct mthca_eq *eq)
{
	struct mthca_dev *dev = eq->dev;
	u32 size = FIELD_PREP(MTHCA_EQC_LOG_SIZE, ilog2(eq->mask + 1));
	u32 armed = dev->memfree ? MTHCA_EQC_MEMFREE_ARMED :
				   MTHCA_EQC_TAVOR_ARMED;
	u8 interrupt = dev->events.msix ? MTHCA_EQC_MESSAGE | mthca_eq_index(eq) :
					  dev->adapter.inta_pin;
	struct mthca_hw_eq_context context = {
		.flags = cpu_to_be32(MTHCA_EQC_CHIP_OWNED | MTHCA_EQC_TRANSLATE |
				     FIELD_PREP(MTHCA_EQC_STATE, armed)),
		.interrupt = cpu_to_be32(interrupt),
		.lkey = cpu_to_be32(eq->ring.mkey.key),
	};

	if (dev->memfree) {
		context.size_uar = cpu_to_be32(size);
		context.memfree_pd = cpu_to_be32(dev->pd);
	} else {
		context.size_uar = cpu_to_be32(size | dev->uar.index);
		context.tavor_pd = cpu_to_be32(dev->pd);
	}
	return mthca_run(dev, SW2HW_EQ, .modifier = eq->number, MTHCA_IN(&context));
}

static void mthca_eq_deactivate(struct mthca_eq *eq)
{
	mthca_release(eq->dev, HW2SW_EQ, .modifier = eq->number,
		      .out_size = sizeof(struct mthca_hw_eq_context));
}

/* Makes an armed EQ for vector @index. */
int mthca_eq_create(struct mthca_dev *dev, unsigned int index)
{
	struct mthca_eq *eq = &dev->events.eqs[index];
	int err;

	eq->dev = dev;
	eq->number = dev->limits.eq.reserved + index;
	eq->mask = mthca_eq_slots(dev, index) - 1;
	eq->stuck_at = ULONG_MAX;
	atomic_set(&eq->room, eq->mask - MTHCA_EQ_BATCH);

	err = mthca_ring_create_entries(dev, &eq->ring, eq->mask + 1);
	if (err)
		return err;
	err = mthca_eq_activate(eq);
	if (err)
		mthca_ring_destroy(dev, &eq->ring);
	return err;
}

/* Starts a stopped EQ anew, empty. */
int mthca_eq_reinstall(struct mthca_eq *eq)
{
	mthca_eq_unmap(eq);
	mthca_eq_deactivate(eq);
	mthca_ring_clear_entries(&eq->ring, eq->mask + 1);
	/* The difference of the two counts the completion events. */
	eq->other_events -= eq->consumer;
	eq->consumer = 0;
	return mthca_eq_activate(eq) ?: mthca_eq_map(eq);
}

/* Derived, so that the interrupt handler need not count them. */
unsigned long mthca_completion_events(const struct mthca_events *events)
{
	unsigned long total = 0;

	for (unsigned int i = 0; i < events->count; i++)
		total += READ_ONCE(events->eqs[i].consumer) -
			 READ_ONCE(events->eqs[i].other_events);
	return total;
}

/* Also takes EQs that were made only in part, or destroyed already. */
void mthca_eqs_destroy(struct mthca_dev *dev)
{
	struct mthca_events *events = &dev->events;
	unsigned int made = 0;

	if (!events->eqs)
		return;
	atomic_long_add(mthca_completion_events(events),
			&dev->card->counters[MTHCA_COUNT_COMPLETION_EVENTS]);

	while (made < events->capacity && events->eqs[made].ring.buf.block_count)
		mthca_eq_unmap(&events->eqs[made++]);
	for (unsigned int i = 0; i < made; i++) {
		mthca_eq_deactivate(&events->eqs[i]);
		mthca_ring_destroy(dev, &events->eqs[i].ring);
	}
	kfree(events->eqs);
	events->eqs = NULL;
}

/* Makes the three basic EQs, and sends each its events. */
int mthca_eqs_create(struct mthca_dev *dev)
{
	struct mthca_events *events = &dev->events;
	int err = 0;

	events->eqs = kcalloc(events->capacity, sizeof(*events->eqs), GFP_KERNEL);
	if (!events->eqs)
		return -ENOMEM;
	events->async = &events->eqs[MTHCA_EQ_ASYNC];
	events->count = MTHCA_BASIC_EQS;

	for (unsigned int i = 0; !err && i < MTHCA_BASIC_EQS; i++)
		err = mthca_eq_create(dev, i);
	for (unsigned int i = 0; !err && i < MTHCA_BASIC_EQS; i++)
		err = mthca_eq_map(&events->eqs[i]);
	if (err)
		mthca_eqs_destroy(dev);
	return err;
}

/* The EQ of @vector or, if that is full, the next that has room for a CQ */
struct mthca_eq *mthca_eq_get(struct mthca_dev *dev, unsigned int vector)
{
	unsigned int vectors = mthca_comp_vectors(&dev->events);

	for (vector %= vectors; vector && vector < vectors; vector++) {
		struct mthca_eq *eq = &dev->events.eqs[mthca_comp_eq_index(vector)];

		if (atomic_dec_if_positive(&eq->room) >= 0)
			return eq;
	}
	return &dev->events.eqs[MTHCA_EQ_COMPLETION];
}

void mthca_eq_put(struct mthca_eq *eq)
{
	if (mthca_eq_index(eq) >= MTHCA_BASIC_EQS)
		atomic_inc(&eq->room);
}

/*
 * Waits for handlers that may have found an object before its withdrawal. That
 * means all of them: which EQ the chip picks for an error is partly a guess.
 */
void mthca_events_sync(struct mthca_dev *dev)
{
	struct mthca_events *events = &dev->events;

	guard(mutex)(&events->lock);
	for (unsigned int i = 0; i < events->handlers; i++)
		synchronize_irq(events->eqs[i].irq);
}
