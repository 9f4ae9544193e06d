// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Counts the instructions of the fast verbs of any driver. Under QEMU's -icount
 * the cycle counter counts instructions, so each figure is exact. Writing the
 * name of a step to the parameter "run" takes it on every device.
 */

#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/module.h>

#include "bench.h"

MODULE_DESCRIPTION("Instruction counts of posting, polling, arming and interrupts");
MODULE_LICENSE("Dual BSD/GPL");

static LIST_HEAD(benches);
static DEFINE_MUTEX(benches_lock);
static struct ib_client bench_client;

void add_cost(struct cost *cost, u64 instructions)
{
	cost->instructions += instructions;
	cost->calls++;
}

void expect(struct bench *bench, bool truth, const char *what)
{
	if (truth)
		return;
	pr_err("failed: %s\n", what);
	bench->failed = true;
}

/* Prints the total and the number of calls, and starts @cost afresh. */
void report(struct bench *bench, const char *verb, const char *shape,
	    struct cost *cost)
{
	if (!bench->failed)
		pr_info("%s %s %s %llu %u\n", dev_name(&bench->device->dev), verb,
			shape, cost->instructions, cost->calls);
	*cost = (struct cost){};
}

static int take_step(struct bench *bench, const char *step)
{
	if (sysfs_streq(step, "idle"))
		run_idle(bench);
	else if (sysfs_streq(step, "interrupts"))
		run_interrupts(bench);
	else if (sysfs_streq(step, "cycle"))
		run_cycles(bench);
	else if (sysfs_streq(step, "polled"))
		for (int round = 0; round < ROUNDS; round++)
			send_one(bench);
	else if (!run_messages(bench, step))
		return -EINVAL;
	return bench->failed ? -EIO : 0;
}

static int run(const char *step, const struct kernel_param *param)
{
	struct bench *bench;
	int err = 0;

	mutex_lock(&benches_lock);
	list_for_each_entry(bench, &benches, node)
		err = err ?: take_step(bench, step);
	mutex_unlock(&benches_lock);
	return err;
}
module_param_call(run, run, NULL, NULL, 0200);

static int bench_add(struct ib_device *device)
{
	struct bench *bench = kzalloc(sizeof(*bench), GFP_KERNEL);

	if (!bench)
		return -ENOMEM;
	bench->device = device;
	if (!set_up(bench)) {
		expect(bench, false, "queues can be made");
		tear_down(bench);
		kfree(bench);
		return -EIO;
	}

	ib_set_client_data(device, &bench_client, bench);
	mutex_lock(&benches_lock);
	list_add_tail(&bench->node, &benches);
	mutex_unlock(&benches_lock);
	return 0;
}

static void bench_remove(struct ib_device *device, void *data)
{
	struct bench *bench = data;

	mutex_lock(&benches_lock);
	list_del(&bench->node);
	mutex_unlock(&benches_lock);
	tear_down(bench);
	kfree(bench);
}

static struct ib_client bench_client = {
	.name = KBUILD_MODNAME,
	.add = bench_add,
	.remove = bench_remove,
};

static int __init bench_init(void)
{
	return ib_register_client(&bench_client);
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	ib_unregister_client(&bench_client);
}
module_exit(bench_exit);
