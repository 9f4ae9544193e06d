// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A data race on purpose, which shows that the lab's KCSAN watches the checkout's modules. */

#include <linux/module.h>
#include <linux/workqueue.h>

#define RACER_STEPS	200000

static unsigned long unguarded;

static void racer_count(struct work_struct *work)
{
	for (int i = 0; i < RACER_STEPS; i++) {
		unguarded++;
		barrier();
	}
}

static int __init racer_init(void)
{
	static DECLARE_WORK(first, racer_count);
	static DECLARE_WORK(second, racer_count);

	queue_work_on(0, system_long_wq, &first);
	queue_work_on(1, system_long_wq, &second);
	flush_work(&first);
	flush_work(&second);
	return 0;
}
module_init(racer_init);

MODULE_DESCRIPTION("A data race for KCSAN to find");
MODULE_LICENSE("Dual BSD/GPL");
