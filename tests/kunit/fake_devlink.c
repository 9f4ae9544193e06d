// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A devlink that only takes notes. The real one needs a device that the kernel knows. */

#include "fake.h"

struct fake_devlink fake_devlink;

void *fake_devlink_alloc(const struct devlink_ops *ops, size_t size, struct device *device)
{
	if (fake_fails(FAKE_CALL))
		return NULL;
	fake_devlink = (struct fake_devlink){ .ops = ops, .priv = kzalloc(size, GFP_KERNEL) };
	return fake_devlink.priv ? &fake_devlink : NULL;
}

void fake_devlink_free(void *devlink)
{
	kfree(fake_devlink.priv);
	fake_devlink.priv = NULL;
}

void *fake_reporter_create(const struct devlink_health_reporter_ops *ops)
{
	if (fake_fails(FAKE_CALL))
		return ERR_PTR(-ENOMEM);
	fake_devlink.reporter = ops;
	return &fake_devlink;
}

/* Like the real one, this asks the driver to recover, and counts a success. */
void fake_devlink_report(void *reporter, const char *cause, void *context)
{
	strscpy(fake_devlink.said, cause, sizeof(fake_devlink.said));
	fake_devlink.reports++;
	if (!fake_devlink.reporter->recover(reporter, context, NULL))
		fake_devlink.recoveries++;
}

int fake_devlink_put(const char *name, const char *value)
{
	size_t used = strlen(fake_devlink.said);

	if (fake_fails(FAKE_CALL))
		return -EMSGSIZE;
	snprintf(fake_devlink.said + used, sizeof(fake_devlink.said) - used, "%s%s ", name, value);
	return 0;
}
