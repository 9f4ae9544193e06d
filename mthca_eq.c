// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/**
 * DOC: Event queues
 *
 * An event queue (EQ) is a ring in host memory. The chip writes an entry to it
 * when an armed CQ gets a completion, when a QP or a port changes, or when a
 * command ends. If the EQ is armed, the chip then interrupts. event/ has the
 * interrupt handlers; this file has the EQs' sizes and their lifetime, and
 * decides which CQ uses which.
 *
 * Every card has three EQs, as under the stock driver: for completions, for
 * asynchronous events and for commands. Each further CPU gets another one for
 * completions, once device/proof.c has seen that work. The first EQ has room for
 * an event of every CQ, so the further ones can be small: a CQ whose EQ is
 * taken by too many others moves on to the next.
 */

#include "cmd.h"
#include "eq.h"
#include "hw/query.h"
#include "mem/doorbell.h"
#include "mem/resources.h"

#define MTHCA_COMMAND_EQ_ENTRIES	256
#define MTHCA_FURTHER_EQ_ENTRIES	4096

static unsigned int mthca_eq_index(const struct mthca_eq *eq)
{
	return eq - eq->dev->eq_table->eqs;
}

static u32 mthca_max_objects(struct mthca_dev *dev, enum mthca_table_id id)
{
	return mthca_table(dev, id)->count - mthca_table(dev, id)->reserved;
}

static u32 mthca_eq_entries(struct mthca_dev *dev, unsigned int index)
{
	u32 events;

	switch (index) {
	case MTHCA_EQ_COMPLETION:
		events = mthca_max_objects(dev, MTHCA_TABLE_CQ);
		break;
	case MTHCA_EQ_ASYNC:
		/* All QPs can fail at once, and one on an SRQ reports that twice. */
		events = 2 * mthca_max_objects(dev, MTHCA_TABLE_QP) +
			 mthca_max_objects(dev, MTHCA_TABLE_SRQ);
		break;
	case MTHCA_EQ_COMMAND:
		return MTHCA_COMMAND_EQ_ENTRIES;
	default:
		return MTHCA_FURTHER_EQ_ENTRIES;
	}
	/* Handled events keep their entries until the chip is told of them. */
	return min_t(u32, roundup_pow_of_two(events + MTHCA_EQ_BATCH + 1), MTHCA_EQ_MAX_ENTRIES);
}

/* Completions need no mapping: they go to the EQ that their CQ's context names. */
static int mthca_eq_map_events(struct mthca_eq *eq, bool map)
{
	struct mthca_dev *dev = eq->dev;
	u64 types = MTHCA_EVENTS_ASYNC;

	if (mthca_eq_index(eq) == MTHCA_EQ_COMMAND)
		types = MTHCA_EVENTS_COMMAND;
	else if (mthca_eq_index(eq) != MTHCA_EQ_ASYNC)
		return 0;
	else if (dev->limits.flags & MTHCA_CAN_SRQ)
		types |= MTHCA_EVENTS_SRQ;
	return mthca_cmd_map_eq(dev, eq->eqn, types, map);
}

/* The EQ starts out armed. */
static int mthca_eq_sw2hw(struct mthca_eq *eq)
{
	struct mthca_dev *dev = eq->dev;
	u32 log_size = FIELD_PREP(MTHCA_EQC_LOG_SIZE, ilog2(eq->mask + 1));
	u32 armed = dev->memfree ? MTHCA_EQC_MEMFREE_ARMED : MTHCA_EQC_TAVOR_ARMED;
	u8 interrupt = dev->eq_table->msix ? MTHCA_EQC_MESSAGE | mthca_eq_index(eq) :
					     dev->adapter.inta_pin;
	struct mthca_hw_eq_context eqc = {
		.flags = cpu_to_be32(MTHCA_EQC_CHIP_OWNED | MTHCA_EQC_TRANSLATE |
				     FIELD_PREP(MTHCA_EQC_STATE, armed)),
		.interrupt = cpu_to_be32(interrupt),
		.lkey = cpu_to_be32(eq->qbuf.lkey),
	};

	if (dev->memfree) {
		eqc.size_uar = cpu_to_be32(log_size);
		eqc.memfree_pdn = cpu_to_be32(eq->qbuf.pdn);
	} else {
		eqc.size_uar = cpu_to_be32(log_size | dev->uar->index);
		eqc.tavor_pdn = cpu_to_be32(eq->qbuf.pdn);
	}
	return mthca_cmd_sw2hw_eq(dev, eq->eqn, &eqc);
}

static int mthca_eq_alloc(struct mthca_dev *dev, struct mthca_eq *eq)
{
	eq->dev = dev;
	eq->eqn = dev->limits.eq.reserved + mthca_eq_index(eq);
	eq->mask = mthca_eq_entries(dev, mthca_eq_index(eq)) - 1;
	eq->last_seen_index = ULONG_MAX;
	atomic_set(&eq->cq_room, eq->mask - MTHCA_EQ_BATCH);
	return mthca_queue_buf_alloc_entries(dev, &eq->qbuf, eq->mask + 1);
}

static int mthca_eq_install(struct mthca_eq *eq)
{
	int err = mthca_queue_buf_install(eq->dev, &eq->qbuf);

	if (err)
		return err;
	err = mthca_eq_sw2hw(eq);
	if (err)
		mthca_queue_buf_uninstall(eq->dev, &eq->qbuf);
	return err;
}

static void mthca_eq_rewind(struct mthca_eq *eq)
{
	mthca_queue_buf_clear_entries(&eq->qbuf);
	/* Keeps the difference of the two, for mthca_eq_completion_events(). */
	eq->other_events -= eq->cons_index;
	eq->cons_index = 0;
	eq->last_seen_index = ULONG_MAX;
}

static void mthca_eq_uninstall(struct mthca_eq *eq)
{
	mthca_cmd_hw2sw_eq(eq->dev, eq->eqn);
	mthca_queue_buf_uninstall(eq->dev, &eq->qbuf);
}

/**
 * mthca_eq_create() - make an armed EQ
 * @dev: the device
 * @index: its place in the table, which is also its MSI-X vector
 *
 * mthca_eqs_destroy() destroys it along with the others.
 *
 * Return: 0 or a negative error.
 */
int mthca_eq_create(struct mthca_dev *dev, unsigned int index)
{
	struct mthca_eq *eq = &dev->eq_table->eqs[index];
	int err = mthca_eq_alloc(dev, eq);

	if (err)
		return err;
	err = mthca_eq_install(eq);
	if (err)
		mthca_queue_buf_free(dev, &eq->qbuf);
	return err;
}

/**
 * mthca_eq_reinstall() - take an EQ back from the chip, and start it again
 *	empty
 * @eq: the EQ, which handlers are leaving alone
 *
 * Return: 0 or a negative error.
 */
int mthca_eq_reinstall(struct mthca_eq *eq)
{
	int err;

	mthca_eq_map_events(eq, false);
	mthca_cmd_hw2sw_eq(eq->dev, eq->eqn);
	mthca_eq_rewind(eq);

	err = mthca_eq_sw2hw(eq);
	if (err)
		return err;
	return mthca_eq_map_events(eq, true);
}

/**
 * mthca_eqs_create() - make the three basic EQs, and send each its events
 * @dev: the device
 * @msix: whether they will interrupt by MSI-X
 * @vectors: how many interrupts the card has been given
 *
 * Return: 0 or a negative error.
 */
int mthca_eqs_create(struct mthca_dev *dev, bool msix, unsigned int vectors)
{
	struct mthca_eq_table *table = dev->eq_table;
	int err = 0;

	table->msix = msix;
	table->capacity = max_t(unsigned int, vectors, MTHCA_BASIC_EQS);
	table->count = MTHCA_BASIC_EQS;
	table->eqs = kcalloc(table->capacity, sizeof(*table->eqs), GFP_KERNEL);
	if (!table->eqs)
		return -ENOMEM;

	for (unsigned int i = 0; !err && i < MTHCA_BASIC_EQS; i++)
		err = mthca_eq_create(dev, i);
	for (unsigned int i = 0; !err && i < MTHCA_BASIC_EQS; i++)
		err = mthca_eq_map_events(&table->eqs[i], true);
	if (err)
		mthca_eqs_destroy(dev);
	return err;
}

/* One more than are in use, if the last one's vector has not proved itself */
static unsigned int mthca_eqs_made(const struct mthca_eq_table *table)
{
	unsigned int made = 0;

	while (made < table->capacity && table->eqs[made].qbuf.buf.block_count)
		made++;
	return made;
}

/**
 * mthca_eqs_replay() - install all EQs again, empty and armed
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_eqs_replay(struct mthca_dev *dev)
{
	struct mthca_eq_table *table = dev->eq_table;
	int err = 0;

	for (unsigned int i = 0; !err && i < mthca_eqs_made(table); i++) {
		struct mthca_eq *eq = &table->eqs[i];

		mthca_eq_rewind(eq);
		eq->interrupted = false;
		eq->overflowed = false;
		eq->stopped = false;
		err = mthca_eq_install(eq);
	}
	for (unsigned int i = 0; !err && i < MTHCA_BASIC_EQS; i++)
		err = mthca_eq_map_events(&table->eqs[i], true);
	return err;
}

/**
 * mthca_eqs_destroy() - destroy all EQs that there are, once they have no
 *	handlers
 * @dev: the device
 */
void mthca_eqs_destroy(struct mthca_dev *dev)
{
	struct mthca_eq_table *table = dev->eq_table;
	unsigned int made;

	if (!table->eqs)
		return;
	atomic_long_add(mthca_eq_completion_events(dev),
			&dev->card->counters[MTHCA_COUNT_COMPLETION_EVENTS]);

	made = mthca_eqs_made(table);
	for (unsigned int i = 0; i < made; i++)
		mthca_eq_map_events(&table->eqs[i], false);
	for (unsigned int i = 0; i < made; i++) {
		mthca_eq_uninstall(&table->eqs[i]);
		mthca_queue_buf_free(dev, &table->eqs[i].qbuf);
	}
	kfree(table->eqs);
	table->eqs = NULL;
}

/**
 * mthca_eq_completion_events() - count the completion events of the present EQs
 * @dev: the device
 *
 * They are all events but the others, so the interrupt handler need not count
 * them.
 *
 * Return: the count.
 */
unsigned long mthca_eq_completion_events(struct mthca_dev *dev)
{
	const struct mthca_eq_table *table = dev->eq_table;
	unsigned long total = 0;

	for (unsigned int i = 0; i < table->count; i++)
		total += READ_ONCE(table->eqs[i].cons_index) -
			 READ_ONCE(table->eqs[i].other_events);
	return total;
}

/**
 * mthca_eq_get() - choose the EQ for a new CQ
 * @dev: the device
 * @vector: the completion vector that the consumer has asked for
 *
 * Return: that vector's EQ or, if it has no room for another CQ, the next that
 * has.
 */
struct mthca_eq *mthca_eq_get(struct mthca_dev *dev, unsigned int vector)
{
	const struct mthca_eq_table *table = dev->eq_table;
	unsigned int vectors = mthca_comp_vectors(table);

	for (vector %= vectors; vector && vector < vectors; vector++)
		if (atomic_dec_if_positive(&mthca_comp_eq(table, vector)->cq_room) >= 0)
			return mthca_comp_eq(table, vector);
	return mthca_comp_eq(table, 0);
}

/**
 * mthca_eq_put() - undo mthca_eq_get()
 * @eq: the EQ
 */
void mthca_eq_put(struct mthca_eq *eq)
{
	if (mthca_eq_index(eq) >= MTHCA_BASIC_EQS)
		atomic_inc(&eq->cq_room);
}

/**
 * mthca_eq_sync_handlers() - wait until no handler can still be using an object
 * @dev: the device
 *
 * The caller has removed that object from its registry. This waits for the
 * handlers of all EQs, since it is not certain which EQ the chip picks for an
 * error.
 */
void mthca_eq_sync_handlers(struct mthca_dev *dev)
{
	struct mthca_eq_table *table = dev->eq_table;

	guard(mutex)(&table->lock);
	for (unsigned int i = 0; i < table->connected; i++)
		synchronize_irq(table->eqs[i].irq);
}

/**
 * mthca_eq_set_consumers() - say whether there may be CQs and QPs to deliver
 *	events to
 * @dev: the device
 * @has_consumers: true before the device is registered, false after it has gone
 */
void mthca_eq_set_consumers(struct mthca_dev *dev, bool has_consumers)
{
	guard(mutex)(&dev->eq_table->lock);
	dev->eq_table->has_consumers = has_consumers;
}

/**
 * mthca_eq_table_init() - make the table, still without EQs
 * @dev: the device
 *
 * Return: 0 or a negative error.
 */
int mthca_eq_table_init(struct mthca_dev *dev)
{
	dev->eq_table = kzalloc(sizeof(*dev->eq_table), GFP_KERNEL);
	if (!dev->eq_table)
		return -ENOMEM;
	mutex_init(&dev->eq_table->lock);
	mutex_init(&dev->eq_table->repair_lock);
	return 0;
}

/**
 * mthca_eq_table_cleanup() - free the table
 * @dev: the device
 */
void mthca_eq_table_cleanup(struct mthca_dev *dev)
{
	kfree(dev->eq_table);
}
