/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the driver calls in place of devlink; see shim.h. */
#ifndef FAKE_DEVLINK_H
#define FAKE_DEVLINK_H

#include <net/devlink.h>

/* The devlink and its reporter are both just the address of this. */
struct fake_devlink {
	const struct devlink_ops *ops;
	const struct devlink_health_reporter_ops *reporter;	/* NULL unless there is one */
	void *priv;
	bool registered;
	bool healthy;
	unsigned int reports, recoveries;
	char said[512];			/* the last report or message */
};

extern struct fake_devlink fake_devlink;

void *fake_devlink_alloc(const struct devlink_ops *ops, size_t size, struct device *device);
void fake_devlink_free(void *devlink);
void *fake_reporter_create(const struct devlink_health_reporter_ops *ops);
void fake_devlink_report(void *reporter, const char *cause, void *context);
int fake_devlink_put(const char *name, const char *value);

#endif
