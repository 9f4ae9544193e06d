// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * An RC QP that a test steers through debugfs, for machines that have no libibverbs. It works
 * with any driver. remote_qp/DEVICE/memory is the buffer; control takes one command for each
 * write, and reads as the last answer. tests/system/remote_qp.py is the other side.
 */
#include <linux/debugfs.h>
#include <linux/dma-mapping.h>
#include <linux/kfifo.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "harness/kernel.h"

#define MEMORY_SIZE	SZ_128K
#define QUEUE_DEPTH	8
#define MAX_ARGUMENTS	7
#define PATIENCE	(60 * HZ)

struct end {
	struct dentry *directory;
	struct debugfs_blob_wrapper memory;
	dma_addr_t address;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_mr *mr;
	struct ib_qp *qp;
	struct ib_cqe cqe;
	DECLARE_KFIFO(completions, struct ib_wc, 2 * QUEUE_DEPTH);
	wait_queue_head_t completed;
	struct mutex lock;	/* one command at a time */
	char answer[80];
};

static struct dentry *root;
static struct ib_client client;

/* Only an interrupt leads here, so a completion that raises none is missed. */
static void on_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct end *end = cq->cq_context;

	WARN_ON_ONCE(!kfifo_put(&end->completions, *wc));
	wake_up(&end->completed);
}

static void destroy(struct end *end)
{
	if (end->qp)
		ib_destroy_qp(end->qp);
	if (end->mr)
		destroy_dma_mr(end->mr);
	if (end->cq)
		ib_free_cq(end->cq);
	end->qp = NULL;
	end->mr = NULL;
	end->cq = NULL;
	kfifo_reset(&end->completions);
}

static int create_queues(struct end *end)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.cap = { .max_send_wr = QUEUE_DEPTH, .max_recv_wr = QUEUE_DEPTH,
			 .max_send_sge = 1, .max_recv_sge = 1 },
	};
	int err = store_object(end->cq, ib_alloc_cq(end->pd->device, end, 2 * QUEUE_DEPTH, 0,
						    IB_POLL_WORKQUEUE));

	attr.send_cq = end->cq;
	attr.recv_cq = end->cq;
	return err ?: store_object(end->qp, ib_create_qp(end->pd, &attr));
}

/* create REGION-ACCESS: starts afresh, and answers LID QPN ADDRESS RKEY. */
static int do_create(struct end *end, const u64 *arg)
{
	struct ib_port_attr port;
	int err;

	destroy(end);
	err = ib_query_port(end->pd->device, PORT, &port) ?:
	      store_object(end->mr, make_dma_mr(end->pd, arg[0])) ?:
	      create_queues(end);
	if (err)
		return err;
	snprintf(end->answer, sizeof(end->answer), "%u %u %llu %u\n",
		 port.lid, end->qp->qp_num, (u64)end->address, end->mr->rkey);
	return 0;
}

/* connect LID QPN QP-ACCESS RESPONDER-DEPTH */
static int do_connect(struct end *end, const u64 *arg)
{
	struct ib_qp_attr attr = connection_to(arg[0], arg[1]);

	attr.qp_access_flags = arg[2];
	attr.max_dest_rd_atomic = arg[3];
	attr.sq_psn = 0x123456;
	attr.rq_psn = 0x123456;
	return bring_up(end->qp, attr);
}

static int describe_buffer(struct end *end, u64 offset, u64 length, struct ib_sge *sge)
{
	if (offset > MEMORY_SIZE || length > MEMORY_SIZE - offset)
		return -ERANGE;
	*sge = (struct ib_sge){ end->address + offset, length, end->pd->local_dma_lkey };
	return 0;
}

/* receive OFFSET LENGTH */
static int do_receive(struct end *end, const u64 *arg)
{
	struct ib_sge sge;
	struct ib_recv_wr wr = { .wr_cqe = &end->cqe, .sg_list = &sge, .num_sge = 1 };

	return describe_buffer(end, arg[0], arg[1], &sge) ?: ib_post_recv(end->qp, &wr, NULL);
}

/* post OPCODE OFFSET LENGTH ADDRESS RKEY IMMEDIATE-OR-COMPARE-OR-ADD SWAP */
static int do_post(struct end *end, const u64 *arg)
{
	struct ib_sge sge;
	struct ib_send_wr wr = {
		.wr_cqe = &end->cqe,
		.opcode = arg[0],
		.sg_list = &sge,
		.num_sge = 1,
		.ex.imm_data = cpu_to_be32(arg[5]),
	};
	struct ib_rdma_wr rdma = { .wr = wr, .remote_addr = arg[3], .rkey = arg[4] };
	struct ib_atomic_wr atomic = {
		.wr = wr, .remote_addr = arg[3], .rkey = arg[4], .compare_add = arg[5], .swap = arg[6],
	};
	bool is_atomic = wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP ||
			 wr.opcode == IB_WR_ATOMIC_FETCH_AND_ADD;

	return describe_buffer(end, arg[1], arg[2], &sge) ?:
	       ib_post_send(end->qp, is_atomic ? &atomic.wr : &rdma.wr, NULL);
}

/* wait: answers STATUS OPCODE LENGTH IMMEDIATE, with -1 for no immediate data. */
static int do_wait(struct end *end, const u64 *arg)
{
	struct ib_wc wc;

	if (!wait_event_timeout(end->completed, kfifo_get(&end->completions, &wc), PATIENCE))
		return -ETIMEDOUT;
	snprintf(end->answer, sizeof(end->answer), "%u %u %u %lld\n", wc.status, wc.opcode,
		 wc.byte_len, wc.wc_flags & IB_WC_WITH_IMM ? be32_to_cpu(wc.ex.imm_data) : -1LL);
	return 0;
}

static const struct command {
	const char *name;
	int arguments;
	int (*run)(struct end *end, const u64 *arg);
} commands[] = {
	{ "create", 1, do_create },
	{ "connect", 4, do_connect },
	{ "receive", 2, do_receive },
	{ "post", 7, do_post },
	{ "wait", 0, do_wait },
};

static int run(struct end *end, char *line)
{
	const char *name = strsep(&line, " ");
	u64 arg[MAX_ARGUMENTS];
	int count = 0;

	while (line)
		if (count == MAX_ARGUMENTS || kstrtou64(strsep(&line, " "), 0, &arg[count++]))
			return -EINVAL;

	guard(mutex)(&end->lock);
	end->answer[0] = '\0';
	for (int i = 0; i < ARRAY_SIZE(commands); i++) {
		const struct command *command = &commands[i];

		if (!strcmp(name, command->name) && count == command->arguments)
			return end->qp || command->run == do_create ? command->run(end, arg) : -ENOENT;
	}
	return -EINVAL;
}

static ssize_t control_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	char line[200] = "";

	if (size >= sizeof(line))
		return -E2BIG;
	if (copy_from_user(line, text, size))
		return -EFAULT;
	return run(file->private_data, strim(line)) ?: size;
}

static ssize_t control_read(struct file *file, char __user *text, size_t size, loff_t *pos)
{
	struct end *end = file->private_data;

	guard(mutex)(&end->lock);
	return simple_read_from_buffer(text, size, pos, end->answer, strlen(end->answer));
}

static const struct file_operations control_operations = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = control_read,
	.write = control_write,
};

static int add_device(struct ib_device *device)
{
	struct end *end __free(kfree) = kzalloc(sizeof(*end), GFP_KERNEL);

	if (!end)
		return -ENOMEM;
	end->pd = ib_alloc_pd(device, 0);
	if (IS_ERR(end->pd))
		return PTR_ERR(end->pd);
	end->memory.size = MEMORY_SIZE;
	end->memory.data = dma_alloc_coherent(device->dma_device, MEMORY_SIZE, &end->address,
					      GFP_KERNEL);
	if (!end->memory.data) {
		ib_dealloc_pd(end->pd);
		return -ENOMEM;
	}
	end->cqe.done = on_completion;
	INIT_KFIFO(end->completions);
	init_waitqueue_head(&end->completed);
	mutex_init(&end->lock);

	end->directory = debugfs_create_dir(dev_name(&device->dev), root);
	debugfs_create_blob("memory", 0600, end->directory, &end->memory);
	debugfs_create_file("control", 0600, end->directory, end, &control_operations);
	ib_set_client_data(device, &client, no_free_ptr(end));
	return 0;
}

static void remove_device(struct ib_device *device, void *data)
{
	struct end *end = data;

	debugfs_remove(end->directory);
	destroy(end);
	dma_free_coherent(device->dma_device, MEMORY_SIZE, end->memory.data, end->address);
	ib_dealloc_pd(end->pd);
	kfree(end);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

static int __init remote_qp_init(void)
{
	int err;

	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	err = ib_register_client(&client);
	if (err)
		debugfs_remove(root);
	return err;
}
module_init(remote_qp_init);

static void __exit remote_qp_exit(void)
{
	ib_unregister_client(&client);
	debugfs_remove(root);
}
module_exit(remote_qp_exit);

MODULE_DESCRIPTION("An RC QP steered through debugfs, for tests");
MODULE_LICENSE("Dual BSD/GPL");
