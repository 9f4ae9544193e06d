// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Event queues: their sizes, their lifetime, and which CQ uses which.
 *
 * A CQ has at most one event outstanding. So a completion EQ cannot overflow
 * if it serves no more CQs than it has room for, and all of them together
 * need no more slots than there can be CQs, however many vectors there are.
 */

#include "dev.h"

#define MTHCA_ASYNC_SLOTS	4096
#define MTHCA_COMMAND_SLOTS	128
#define MTHCA_MIN_SLOTS		128
#define MTHCA_MIN_BATCH		16

/* Handled events take up slots until the end of their batch. */
static u32 mthca_eq_batch(u32 slots)
{
	return max_t(u32, slots / 1024, MTHCA_MIN_BATCH);
}

static u32 mthca_eq_room(u32 slots)
{
	return slots - 1 - mthca_eq_batch(slots);
}

/* Doubles one EQ after the other until all CQs fit, or none can grow. */
static void mthca_eqs_size(struct mthca_events *events, u32 cqs)
{
	unsigned int vectors = mthca_comp_vectors(events);
	u32 room = 0;

	events->eqs[MTHCA_EQ_ASYNC].mask = MTHCA_ASYNC_SLOTS - 1;
	events->eqs[MTHCA_EQ_COMMAND].mask = MTHCA_COMMAND_SLOTS - 1;

	for (u32 slots = MTHCA_MIN_SLOTS; slots <= MTHCA_EQ_MAX_SLOTS; slots *= 2) {
		for (unsigned int i = 0; i < vectors; i++) {
			struct mthca_eq *eq = &events->eqs[mthca_comp_eq_index(i)];

			if (eq->mask && room >= cqs)
				return;
			room += mthca_eq_room(slots) - atomic_read(&eq->room);
			atomic_set(&eq->room, mthca_eq_room(slots));
			eq->mask = slots - 1;
		}
	}
}

static void mthca_eq_encode(const struct mthca_eq *eq, u8 interrupt,
			    struct mthca_hw_eq_context *context)
{
	struct mthca_dev *dev = eq->dev;
	u32 size = FIELD_PREP(MTHCA_EQC_LOG_SIZE, ilog2(eq->mask + 1));
	u32 armed = dev->memfree ? MTHCA_EQC_MEMFREE_ARMED :
				   MTHCA_EQC_TAVOR_ARMED;

	*context = (struct mthca_hw_eq_context){
		.flags = cpu_to_be32(MTHCA_EQC_CHIP_OWNED | MTHCA_EQC_TRANSLATE |
				     FIELD_PREP(MTHCA_EQC_STATE, armed)),
		.interrupt = cpu_to_be32(interrupt),
		.lkey = cpu_to_be32(eq->ring.mkey.key),
	};
	if (dev->memfree) {
		context->size_uar = cpu_to_be32(size);
		context->memfree_pd = cpu_to_be32(dev->pd);
	} else {
		context->size_uar = cpu_to_be32(size | dev->uar.index);
		context->tavor_pd = cpu_to_be32(dev->pd);
	}
}

static int mthca_eq_create(struct mthca_dev *dev, unsigned int index)
{
	struct mthca_eq *eq = &dev->events.eqs[index];
	struct mthca_hw_eq_context context;
	int err;

	eq->dev = dev;
	eq->number = dev->limits.eq.reserved + index;
	eq->batch = mthca_eq_batch(eq->mask + 1);
	eq->stuck_at = ULONG_MAX;

	err = mthca_ring_create_entries(dev, &eq->ring, eq->mask + 1);
	if (err)
		return err;

	mthca_eq_encode(eq, dev->events.msix ? MTHCA_EQC_MESSAGE | index :
					       dev->adapter.inta_pin, &context);
	err = mthca_run(dev, SW2HW_EQ, .modifier = eq->number,
			MTHCA_IN(&context));
	if (err)
		mthca_ring_destroy(dev, &eq->ring);
	return err;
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

void mthca_eqs_destroy(struct mthca_dev *dev)
{
	struct mthca_events *events = &dev->events;

	atomic_long_add(mthca_completion_events(events),
			&dev->card->counters[MTHCA_COUNT_COMPLETION_EVENTS]);

	for (unsigned int i = 0; i < events->count; i++) {
		struct mthca_eq *eq = &events->eqs[i];

		if (!eq->ring.buf.block_count)
			break;
		mthca_release(dev, HW2SW_EQ, .modifier = eq->number,
			      .out_size = sizeof(struct mthca_hw_eq_context));
		mthca_ring_destroy(dev, &eq->ring);
	}
	kfree(events->eqs);
}

/* Makes an armed EQ for each of dev->events.count vectors. */
int mthca_eqs_create(struct mthca_dev *dev)
{
	const struct mthca_area *cqs = mthca_area(dev, MTHCA_AREA_CQ);
	struct mthca_events *events = &dev->events;
	int err = 0;

	events->eqs = kcalloc(events->count, sizeof(*events->eqs), GFP_KERNEL);
	if (!events->eqs)
		return -ENOMEM;
	events->async = &events->eqs[MTHCA_EQ_ASYNC];
	mthca_eqs_size(events, cqs->count - cqs->reserved);

	events->max_cqs = 0;
	for (unsigned int i = 0; !err && i < events->count; i++) {
		events->max_cqs += atomic_read(&events->eqs[i].room);
		err = mthca_eq_create(dev, i);
	}
	events->max_cqs = min(events->max_cqs, cqs->count - cqs->reserved);
	if (err)
		mthca_eqs_destroy(dev);
	return err;
}

int mthca_eq_map(struct mthca_eq *eq, u64 types)
{
	return mthca_run(eq->dev, MAP_EQ, .modifier = eq->number, .value = types);
}

void mthca_eq_unmap(struct mthca_eq *eq, u64 types)
{
	mthca_release(eq->dev, MAP_EQ, .value = types,
		      .modifier = eq->number | MTHCA_MAP_EQ_UNMAP);
}

/* The EQ of @vector or, if that is full, the next that has room for a CQ */
struct mthca_eq *mthca_eq_get(struct mthca_dev *dev, unsigned int vector)
{
	unsigned int vectors = mthca_comp_vectors(&dev->events);

	for (unsigned int i = 0; i < vectors; i++) {
		unsigned int index = mthca_comp_eq_index((vector + i) % vectors);

		if (atomic_dec_if_positive(&dev->events.eqs[index].room) >= 0)
			return &dev->events.eqs[index];
	}
	return NULL;
}

void mthca_eq_put(struct mthca_eq *eq)
{
	atomic_inc(&eq->room);
}

/* Waits for handlers that may have found an object before its withdrawal. */
void mthca_eq_sync(struct mthca_eq *eq)
{
	struct mthca_events *events = &eq->dev->events;

	guard(mutex)(&events->lock);
	if (events->handlers)
		synchronize_irq(events->msix ? eq->irq : events->eqs->irq);
}
