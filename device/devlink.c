// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * "devlink dev info", "devlink dev reload" and "devlink health".
 *
 * A recovery that an administrator asks for holds devlink's lock while it waits for
 * the card. So the card's own recovery must not take that lock. It only writes to
 * the record of report.c, and a work item here passes that on to devlink.
 */

#include "compat.h"
#include "device/card.h"
#include "device/devlink.h"
#include "device/report.h"

struct mthca_devlink {
	struct mthca_card *card;
	struct devlink_health_reporter *reporter;
	struct work_struct update;
	bool recovery_due;		/* devlink must count the next one; under its lock */
};

static int mthca_devlink_info(struct devlink *devlink, struct devlink_info_req *request,
			      struct netlink_ext_ack *extack)
{
	struct mthca_devlink *link = devlink_priv(devlink);
	struct mthca_report *report = link->card->report;
	int err;

	err = devlink_info_driver_name_put(request, MTHCA_NAME);
	if (err)
		return err;
	err = devlink_info_version_fixed_put(request, DEVLINK_INFO_VERSION_GENERIC_ASIC_ID,
					     link->card->chip->type);
	if (err)
		return err;

	guard(mutex)(&report->lock);
	err = devlink_info_version_fixed_put(request, DEVLINK_INFO_VERSION_GENERIC_BOARD_ID,
					     report->board_id);
	if (err)
		return err;
	return devlink_info_version_running_put(request, DEVLINK_INFO_VERSION_GENERIC_FW,
						report->firmware);
}

static int mthca_explain_restart(int err, struct netlink_ext_ack *extack)
{
	if (err == -EAGAIN)
		NL_SET_ERR_MSG_MOD(extack, "The PCI core has stopped the card");
	else if (err)
		NL_SET_ERR_MSG_MOD(extack, "The card did not come up; the kernel's log says why");
	return err;
}

/* The second half does all the work, so that the card is never left halted. */
static int mthca_reload_down(struct devlink *devlink, bool netns_change,
			     enum devlink_reload_action action, enum devlink_reload_limit limit,
			     struct netlink_ext_ack *extack)
{
	if (!netns_change)
		return 0;
	NL_SET_ERR_MSG_MOD(extack, "To move the device, use: rdma dev set NAME netns NAMESPACE");
	return -EOPNOTSUPP;
}

static int mthca_reload_up(struct devlink *devlink, enum devlink_reload_action action,
			   enum devlink_reload_limit limit, u32 *actions_performed,
			   struct netlink_ext_ack *extack)
{
	struct mthca_devlink *link = devlink_priv(devlink);

	*actions_performed = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT);
	return mthca_explain_restart(mthca_card_reload(link->card), extack);
}

static const struct devlink_ops mthca_devlink_ops = {
	.info_get = mthca_devlink_info,
	.reload_actions = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT),
	.reload_down = mthca_reload_down,
	.reload_up = mthca_reload_up,
};

static int mthca_reporter_diagnose(struct devlink_health_reporter *reporter,
				   struct devlink_fmsg *message, struct netlink_ext_ack *extack)
{
	struct mthca_devlink *link = devlink_health_reporter_priv(reporter);
	struct mthca_report *report = link->card->report;
	struct mthca_failure failure;

	/* Writing the message allocates memory, which a halt must not have to wait for. */
	mutex_lock(&report->lock);
	failure = report->failure;
	mutex_unlock(&report->lock);

	devlink_fmsg_string_pair_put(message, "card", READ_ONCE(report->down) ? "down" : "up");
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

static int mthca_reporter_recover(struct devlink_health_reporter *reporter, void *context,
				  struct netlink_ext_ack *extack)
{
	struct mthca_devlink *link = devlink_health_reporter_priv(reporter);
	int err;

	/* With a context, devlink is reacting to our own report. The card recovers by itself. */
	if (context)
		return -EINPROGRESS;

	err = mthca_explain_restart(mthca_card_restart(link->card), extack);
	if (!err)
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

static void mthca_devlink_update(struct work_struct *work)
{
	struct mthca_devlink *link = container_of(work, struct mthca_devlink, update);
	struct mthca_report *report = link->card->report;
	struct devlink *devlink = priv_to_devlink(link);
	char cause[sizeof(report->failure.cause)];
	bool unreported, down;

	mutex_lock(&report->lock);
	strscpy(cause, report->failure.cause, sizeof(cause));
	unreported = report->unreported;
	report->unreported = false;
	mutex_unlock(&report->lock);
	if (unreported)
		devlink_health_report(link->reporter, cause, link);

	devl_lock(devlink);
	down = READ_ONCE(report->down);
	if (!down && (unreported || link->recovery_due))
		devlink_health_reporter_recovery_done(link->reporter);
	link->recovery_due = down;
	devlink_health_reporter_state_update(link->reporter,
					     down ? DEVLINK_HEALTH_REPORTER_STATE_ERROR :
						    DEVLINK_HEALTH_REPORTER_STATE_HEALTHY);
	devl_unlock(devlink);
}

/* The card has stopped for good by now, so its record no longer changes. */
static void mthca_devlink_release(void *data)
{
	struct mthca_devlink *link = data;
	struct devlink *devlink = priv_to_devlink(link);

	cancel_work_sync(&link->update);
	devlink_unregister(devlink);
	devlink_health_reporter_destroy(link->reporter);
	devlink_free(devlink);
}

/**
 * mthca_devlink_init() - register a card with devlink, until the driver is
 *	unbound
 * @card: the card
 *
 * Return: 0 or a negative error.
 */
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
	INIT_WORK(&link->update, mthca_devlink_update);

	link->reporter = mthca_reporter_create(devlink, &mthca_reporter_ops, link);
	if (IS_ERR(link->reporter)) {
		int err = PTR_ERR(link->reporter);

		devlink_free(devlink);
		return err;
	}
	card->report->listener = &link->update;
	mthca_devlink_allow_reload(devlink);
	devlink_register(devlink);
	return devm_add_action_or_reset(device, mthca_devlink_release, link);
}
