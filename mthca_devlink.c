// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * "devlink dev info" and "devlink health".
 *
 * Recovery never waits for devlink. The card's life leaves notes here, and a
 * work item passes them on: it alone takes devlink's lock, which a manual
 * recovery holds while it waits for the card.
 */

#include "compat.h"
#include "devlink.h"

struct mthca_devlink {
	struct mthca_card *card;
	struct devlink_health_reporter *reporter;
	struct work_struct messenger;
	bool recovery_due;		/* to be counted; under devlink's lock */

	struct mutex lock;		/* guards the notes */
	char firmware[IB_FW_VERSION_NAME_MAX];
	char board_id[MTHCA_BOARD_ID_SIZE];
	struct mthca_failure failure;	/* the last one */
	bool down;
	bool unreported;
};

static int mthca_devlink_info(struct devlink *devlink,
			      struct devlink_info_req *request,
			      struct netlink_ext_ack *extack)
{
	struct mthca_devlink *link = devlink_priv(devlink);

	guard(mutex)(&link->lock);
	return mthca_info_put_driver(request) ?:
	       devlink_info_version_fixed_put(request,
					      DEVLINK_INFO_VERSION_GENERIC_ASIC_ID,
					      link->card->chip->type) ?:
	       devlink_info_version_fixed_put(request,
					      DEVLINK_INFO_VERSION_GENERIC_BOARD_ID,
					      link->board_id) ?:
	       devlink_info_version_running_put(request,
						DEVLINK_INFO_VERSION_GENERIC_FW,
						link->firmware);
}

static const struct devlink_ops mthca_devlink_ops = {
	.info_get = mthca_devlink_info,
};

static int mthca_reporter_diagnose(struct devlink_health_reporter *reporter,
				   struct devlink_fmsg *message,
				   struct netlink_ext_ack *extack)
{
	struct mthca_devlink *link = devlink_health_reporter_priv(reporter);
	struct mthca_failure failure;

	/* Writing a message allocates, which a halt must not have to wait for. */
	mutex_lock(&link->lock);
	failure = link->failure;
	mutex_unlock(&link->lock);

	devlink_fmsg_string_pair_put(message, "card",
				     READ_ONCE(link->down) ? "down" : "up");
	devlink_fmsg_string_pair_put(message, "last_failure",
				     *failure.cause ? failure.cause : "none");
	devlink_fmsg_arr_pair_nest_start(message, "error_buffer");
	for (u32 i = 0; i < failure.word_count; i++) {
		char word[sizeof("01234567")];

		snprintf(word, sizeof(word), "%08x", failure.words[i]);
		devlink_fmsg_string_put(message, word);
	}
	devlink_fmsg_arr_pair_nest_end(message);
	return 0;
}

static int mthca_reporter_dump(struct devlink_health_reporter *reporter,
			       struct devlink_fmsg *message, void *context,
			       struct netlink_ext_ack *extack)
{
	return mthca_reporter_diagnose(reporter, message, extack);
}

static int mthca_reporter_recover(struct devlink_health_reporter *reporter,
				  void *context, struct netlink_ext_ack *extack)
{
	struct mthca_devlink *link = devlink_health_reporter_priv(reporter);
	int err;

	/* This answers our own report, and the card is seeing to it. */
	if (context)
		return -EINPROGRESS;

	err = mthca_card_restart(link->card);
	if (err == -EAGAIN)
		NL_SET_ERR_MSG_MOD(extack, "The PCI core has stopped the card");
	else if (err)
		NL_SET_ERR_MSG_MOD(extack, "The card did not come up; the kernel's log says why");
	else
		link->recovery_due = false;
	return err;
}

static int mthca_reporter_test(struct devlink_health_reporter *reporter,
			       struct netlink_ext_ack *extack)
{
	struct mthca_devlink *link = devlink_health_reporter_priv(reporter);
	struct mthca_card *card = link->card;

	guard(mutex)(&card->lock);
	if (!card->dev || mthca_failed(card->dev)) {
		NL_SET_ERR_MSG_MOD(extack, "The card is down already");
		return -ENETDOWN;
	}
	mthca_fail(card->dev, "A test of recovery was requested through devlink");
	return 0;
}

static const struct devlink_health_reporter_ops mthca_reporter_ops = {
	.name = "fw_fatal",
	.diagnose = mthca_reporter_diagnose,
	.dump = mthca_reporter_dump,
	.recover = mthca_reporter_recover,
	.test = mthca_reporter_test,
};

static void mthca_devlink_tell(struct work_struct *work)
{
	struct mthca_devlink *link = container_of(work, struct mthca_devlink,
						  messenger);
	struct devlink *devlink = priv_to_devlink(link);
	char cause[sizeof(link->failure.cause)];
	bool unreported, down;

	mutex_lock(&link->lock);
	strscpy(cause, link->failure.cause, sizeof(cause));
	unreported = link->unreported;
	link->unreported = false;
	mutex_unlock(&link->lock);

	if (unreported)
		devlink_health_report(link->reporter, cause, link);

	devl_lock(devlink);
	down = READ_ONCE(link->down);
	if (!down && (unreported || link->recovery_due))
		devlink_health_reporter_recovery_done(link->reporter);
	link->recovery_due = down;
	devlink_health_reporter_state_update(link->reporter,
					     down ? DEVLINK_HEALTH_REPORTER_STATE_ERROR :
						    DEVLINK_HEALTH_REPORTER_STATE_HEALTHY);
	devl_unlock(devlink);
}

static void mthca_note_state(struct mthca_devlink *link, bool down)
{
	lockdep_assert_held(&link->lock);
	WRITE_ONCE(link->down, down);
	link->unreported |= down;
	queue_work(system_long_wq, &link->messenger);
}

/* After each attempt to bring the card up */
void mthca_devlink_started(struct mthca_dev *dev, int error)
{
	struct mthca_devlink *link = dev->card->devlink;

	guard(mutex)(&link->lock);
	if (error && !link->down) {
		link->failure.word_count = 0;
		snprintf(link->failure.cause, sizeof(link->failure.cause),
			 "Bring-up failed: %pe", ERR_PTR(error));
		mthca_note_state(link, true);
	} else if (!error && !mthca_failed(dev)) {
		mthca_version_text(dev->fw.version, link->firmware);
		strscpy(link->board_id, dev->adapter.board_id, sizeof(link->board_id));
		mthca_note_state(link, false);
	}
}

/* Once the record of a failure is complete */
void mthca_devlink_halted(struct mthca_dev *dev)
{
	struct mthca_devlink *link = dev->card->devlink;

	guard(mutex)(&link->lock);
	link->failure = dev->failure;
	mthca_note_state(link, true);
}

/* The card has stopped for good, so no note can follow. */
static void mthca_devlink_release(void *data)
{
	struct mthca_devlink *link = data;
	struct devlink *devlink = priv_to_devlink(link);

	cancel_work_sync(&link->messenger);
	devlink_unregister(devlink);
	devlink_health_reporter_destroy(link->reporter);
	devlink_free(devlink);
}

int mthca_devlink_init(struct mthca_card *card)
{
	struct device *device = &card->pdev->dev;
	struct mthca_devlink *link;
	struct devlink *devlink;

	devlink = devlink_alloc(&mthca_devlink_ops, sizeof(*link), device);
	if (!devlink)
		return -ENOMEM;
	link = devlink_priv(devlink);
	link->card = card;
	mutex_init(&link->lock);
	INIT_WORK(&link->messenger, mthca_devlink_tell);

	link->reporter = mthca_reporter_create(devlink, &mthca_reporter_ops, link);
	if (IS_ERR(link->reporter)) {
		int err = PTR_ERR(link->reporter);

		devlink_free(devlink);
		return err;
	}
	card->devlink = link;
	devlink_register(devlink);
	return devm_add_action_or_reset(device, mthca_devlink_release, link);
}
