// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating and destroying when the firmware or the machine's memory lets the driver down. */

#include <linux/sched/mm.h>
#include <linux/shrinker.h>
#include <linux/swap.h>

#include "verbs.h"

/* Five objects: an SRQ, two CQs, a QP and, for UD, a handle. The QP has work outstanding. */
static void make_family(struct run *run, enum ib_qp_type type, u32 depth)
{
	struct qp *qp = make_loop(run, .type = type, .depth = depth,
				  .srq = make_srq(run, depth, 1));

	post_receives(run, qp, 0, 2);
	post_sends(run, qp, IB_WR_SEND, 0, 1);
}

static void destroy_on_silent_firmware(struct run *run)
{
	unsigned long mark = mark_holdings(run);

	for (u32 objects = 0; repeating(run, objects); objects += 5)
		make_family(run, IB_QPT_UD, 4);
	expect_device_failure(run);
	ask_model(run, "fault command never count=all");
	release_since(run, mark);
	await_removal(run);

	/* The next probe waits until this scenario has let go of the device. */
	ask_model(run, "fault clear");
}

/* The variant names the command that the firmware refuses. */
static void destroy_refused(struct run *run)
{
	unsigned long mark = mark_holdings(run);

	make_family(run, IB_QPT_UD, 4);
	expect_device_failure(run);
	ask_model(run, "fault command fail opcode=%s", run->options->variant);
	release_since(run, mark);

	step(run, "the queues' memory has been freed");
	ask_model(run, "objects");
	require_equal(run, model_answer(run, "running"), 0);
	await_removal(run);
}

/* The variant is the offset of the word that the firmware gives as zero in the group's entry. */
static void leave_forgotten_group(struct run *run)
{
	union ib_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };
	u16 lid = be16_to_cpu(IB_MULTICAST_LID_BASE);
	unsigned long mark = mark_holdings(run);
	struct qp *qp = make_loop(run, .type = IB_QPT_UD, .depth = 4);

	must(run, ib_attach_mcast(qp->ib, &group, lid));
	expect_device_failure(run);
	ask_model(run, "fault command corrupt opcode=READ_MGM offset=%s value=0",
		  run->options->variant);
	must(run, ib_detach_mcast(qp->ib, &group, lid));
	release_since(run, mark);
	await_removal(run);
}

#ifdef CONFIG_FAULT_INJECTION
/* The test sets the allocators to fail every request of a marked task. */
static void destroy_without_memory(struct run *run)
{
	struct rdma_ah_attr address = address_of(run->lid);
	void *probe;

	for_each_service(type)
		make_family(run, type, 600);
	make_ah(run, run->pd, &address, 0);

	/* The mark stays while the thread, at its end, destroys these and its PD and regions. */
	current->make_it_fail = 1;
	probe = kmalloc(1, GFP_KERNEL | __GFP_NOWARN);
	kfree(probe);
	require(run, !probe, "slab allocations do not fail");
	probe = (void *)__get_free_page(GFP_KERNEL | __GFP_NOWARN);
	free_page((unsigned long)probe);
	require(run, !probe, "page allocations do not fail");
}
#endif

/* Linux 6.1 has another interface for shrinkers. */
#ifdef SHRINKER_ALLOCATED
/* Takes all free memory, and gives it back only to tasks that reclaim it themselves. */
struct hog {
	spinlock_t lock;
	struct list_head pages;
	struct task_struct *task;
	u32 reclaims;
	u32 reclaims_with_io;
};

static unsigned long give_back(struct hog *hog, unsigned long wanted)
{
	unsigned long freed = 0;

	spin_lock(&hog->lock);
	while (freed < wanted && !list_empty(&hog->pages)) {
		struct page *page = list_first_entry(&hog->pages, struct page, lru);
		unsigned int order = compound_order(page);

		list_del(&page->lru);
		__free_pages(page, order);
		freed += 1UL << order;
	}
	spin_unlock(&hog->lock);
	return freed;
}

static unsigned long count_hogged(struct shrinker *shrinker, struct shrink_control *control)
{
	struct hog *hog = shrinker->private_data;

	if (current == hog->task) {
		hog->reclaims++;
		hog->reclaims_with_io += !!(control->gfp_mask & (__GFP_IO | __GFP_FS));
	}
	return current_is_kswapd() ? 0 : 4 * shrinker->batch;
}

static unsigned long scan_hogged(struct shrinker *shrinker, struct shrink_control *control)
{
	return give_back(shrinker->private_data, control->nr_to_scan) ?: SHRINK_STOP;
}

static void take_free_memory(struct hog *hog)
{
	const gfp_t flags = __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC;
	struct page *page;

	for (int order = 8; order >= 0; order -= 4) {
		while ((page = alloc_pages(flags, order))) {
			spin_lock(&hog->lock);
			list_add_tail(&page->lru, &hog->pages);
			spin_unlock(&hog->lock);
			cond_resched();
		}
	}
}

static int end_hogging(void *object)
{
	struct shrinker *shrinker = object;
	struct hog *hog = shrinker->private_data;

	shrinker_free(shrinker);
	while (give_back(hog, 1024))
		cond_resched();
	return 0;
}

static void create_without_io(struct run *run)
{
	struct hog *hog = allocate(run, sizeof(*hog));
	struct shrinker *shrinker = shrinker_alloc(0, KBUILD_MODNAME);
	unsigned int scope;

	require(run, shrinker, "no memory for a shrinker");
	spin_lock_init(&hog->lock);
	INIT_LIST_HEAD(&hog->pages);
	hog->task = current;
	shrinker->count_objects = count_hogged;
	shrinker->scan_objects = scan_hogged;
	shrinker->private_data = hog;
	shrinker->seeks = 0;
	shrinker->batch = 128;
	hold(run, shrinker, end_hogging);
	shrinker_register(shrinker);

	scope = memalloc_noio_save();
	for (u32 round = 0; repeating(run, round); round++) {
		unsigned long mark = mark_holdings(run);

		step(run, "round %u", round);
		take_free_memory(hog);
		exchange(run, make_loop(run, .type = IB_QPT_RC + round % 3, .depth = 1024), 2);
		take_free_memory(hog);
		release_since(run, mark);
	}
	memalloc_noio_restore(scope);
	require_equal(run, hog->reclaims_with_io, 0);
	note(run, "reclaims", hog->reclaims);
}
#endif

const struct scenario teardown_scenarios[] = {
	SCENARIO(destroy_on_silent_firmware),
	SCENARIO(destroy_refused),
	SCENARIO(leave_forgotten_group),
#ifdef CONFIG_FAULT_INJECTION
	SCENARIO(destroy_without_memory),
#endif
#ifdef SHRINKER_ALLOCATED
	SCENARIO(create_without_io),
#endif
	{}
};
