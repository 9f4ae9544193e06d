// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The module as an ib_client: it lends devices to scenarios, and takes them back on removal. */

#include "run.h"

struct card {
	struct list_head link;
	struct ib_device *device;
	struct ib_event_handler handler;
	atomic_t fatal_events;
	ktime_t last_fatal_event;
	bool may_fail;
	bool leaving;
	refcount_t users;
	struct completion unused;
};

static LIST_HEAD(cards);
static DEFINE_MUTEX(cards_lock);
static struct ib_client client;

static void count_fatal_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct card *card = container_of(handler, struct card, handler);

	if (event->event != IB_EVENT_DEVICE_FATAL)
		return;
	card->last_fatal_event = ktime_get();
	atomic_inc_return_release(&card->fatal_events);
}

static int put_card(void *object)
{
	struct card *card = object;

	if (refcount_dec_and_test(&card->users))
		complete(&card->unused);
	return 0;
}

static int add_device(struct ib_device *device)
{
	struct card *card = kzalloc(sizeof(*card), GFP_KERNEL);

	if (!card)
		return -ENOMEM;
	card->device = device;
	refcount_set(&card->users, 1);
	init_completion(&card->unused);
	INIT_IB_EVENT_HANDLER(&card->handler, device, count_fatal_event);
	ib_register_event_handler(&card->handler);
	ib_set_client_data(device, &client, card);

	mutex_lock(&cards_lock);
	list_add(&card->link, &cards);
	mutex_unlock(&cards_lock);
	return 0;
}

static void remove_device(struct ib_device *device, void *data)
{
	struct card *card = data;

	mutex_lock(&cards_lock);
	list_del(&card->link);
	mutex_unlock(&cards_lock);

	WRITE_ONCE(card->leaving, true);
	put_card(card);
	wait_for_completion(&card->unused);
	ib_unregister_event_handler(&card->handler);
	kfree(card);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

int client_register(void)
{
	return ib_register_client(&client);
}

void client_unregister(void)
{
	ib_unregister_client(&client);
}

static struct card *get_card(const char *name)
{
	struct card *card, *found = NULL;

	mutex_lock(&cards_lock);
	list_for_each_entry(card, &cards, link) {
		if (!strcmp(dev_name(&card->device->dev), name)) {
			refcount_inc(&card->users);
			found = card;
			break;
		}
	}
	mutex_unlock(&cards_lock);
	return found;
}

/* Waits for the device, which shows in sysfs a moment before clients learn of it. */
void claim_device(struct run *run)
{
	const char *name = run->options->device;
	struct card *card;

	await(run, (card = get_card(name)), "device is called '%s'", name);
	hold(run, card, put_card);
	run->device = card->device;
	run->earlier_fatal_events = atomic_read(&card->fatal_events);
}

static struct card *card_of(struct run *run)
{
	return ib_get_client_data(run->device, &client);
}

/* From now on the scenario runs to its end, even while remove_device() waits for it. */
void expect_device_failure(struct run *run)
{
	WRITE_ONCE(card_of(run)->may_fail, true);
}

/* Those since the scenario began */
unsigned int fatal_events(struct run *run)
{
	return atomic_read_acquire(&card_of(run)->fatal_events) - run->earlier_fatal_events;
}

ktime_t last_fatal_event(struct run *run)
{
	return card_of(run)->last_fatal_event;
}

bool device_is_leaving(struct run *run)
{
	return READ_ONCE(card_of(run)->leaving);
}

/* Returns with remove_device() waiting for this scenario to end. */
void await_removal(struct run *run)
{
	await(run, device_is_leaving(run), "removal of the failed device");
	require_equal(run, fatal_events(run), 1);
}

bool device_left_unexpectedly(struct run *run)
{
	return run->device && device_is_leaving(run) && !READ_ONCE(card_of(run)->may_fail);
}
