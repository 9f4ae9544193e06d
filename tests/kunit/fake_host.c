// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the driver takes from the kernel and from processes. It is counted, and it can fail. */

#include <rdma/ib_umem.h>

#include "fake.h"

/* What memory holds that the driver has not asked to have zeroed */
#define FAKE_GARBAGE	0xa5

/* Whatever can fail asks this first; see fake_fail_step(). */
bool fake_fails(enum fake_step step)
{
	if (atomic_dec_if_positive(&fake->steps_to_fault))
		return false;
	fake->fault = step;
	return true;
}

/* Makes the step with this number, from 1 and from now, fail. 0 makes none fail. */
void fake_fail_step(unsigned int number)
{
	fake->fault = FAKE_NO_STEP;
	atomic_set(&fake->steps_to_fault, number);
}

void *fake_alloc(size_t size, gfp_t gfp)
{
	void *memory;

	if (fake_fails(FAKE_ALLOCATION))
		return NULL;
	memory = kvmalloc(size, gfp);
	if (memory && !(gfp & __GFP_ZERO))
		memset(memory, FAKE_GARBAGE, size);
	if (memory)
		atomic_inc(&fake->allocations);
	return memory;
}

void fake_free(const void *memory)
{
	if (memory)
		atomic_dec(&fake->allocations);
	kvfree(memory);
}

void fake_note_free(void)
{
	atomic_dec(&fake->allocations);
}

int fake_add_action(struct device *device, void (*action)(void *), void *data)
{
	if (fake->action_count == ARRAY_SIZE(fake->actions) || fake_fails(FAKE_CALL))
		return -ENOMEM;
	fake->actions[fake->action_count++] = (struct fake_action){ action, data };
	return 0;
}

/* Stands for any call that another must undo */
int fake_register(void)
{
	if (fake_fails(FAKE_CALL))
		return -EBUSY;
	fake->registrations++;
	return 0;
}

void fake_unregister(void)
{
	fake->registrations--;
}

bool fake_bounces(void)
{
	return fake->bounces;
}

int fake_register_device(struct ib_device *ibdev, const char *name)
{
	if (fake_fails(FAKE_CALL))
		return -ENOMEM;
	strscpy(ibdev->name, name, sizeof(ibdev->name));
	fake->registering = to_mthca(ibdev);
	if (fake->at_registration)
		fake->at_registration();
	return 0;
}

void fake_dispatch_event(const struct ib_event *event)
{
	if (event->event != IB_EVENT_DEVICE_FATAL)
		set_bit(event->event, &fake->port_events[event->element.port_num - 1]);
}

/* A pause never ends by itself, however slow the machine is; see fixture_skip_pause(). */
void fake_mod_delayed_work(struct workqueue_struct *queue, struct delayed_work *work,
			   unsigned long delay)
{
	if (delay) {
		fake->paused = work;
		fake->pause = delay;
	}
	mod_delayed_work(queue, work, delay ? 3600 * HZ : 0);
}

/* Every page is a piece of its own, and lies at FAKE_USER_DMA plus twice its offset. */
struct ib_umem *fake_umem_get(struct ib_device *ibdev, unsigned long start, size_t length,
			      int access)
{
	size_t pages = PFN_UP(offset_in_page(start) + length);
	struct ib_umem *umem = fake_alloc(sizeof(*umem) + pages * sizeof(struct scatterlist),
					  GFP_KERNEL | __GFP_ZERO);
	struct scatterlist *pieces = (void *)(umem + 1);

	if (!umem)
		return ERR_PTR(-ENOMEM);
	umem->address = start;
	umem->owning_mm = current->mm;
	umem->length = length;
	umem->sgt_append.sgt = (struct sg_table){ pieces, pages, pages };
	sg_init_table(pieces, pages);
	for (size_t i = 0; i < pages; i++) {
		sg_dma_address(&pieces[i]) = FAKE_USER_DMA + 2 * i * PAGE_SIZE;
		sg_dma_len(&pieces[i]) = PAGE_SIZE;
	}
	return umem;
}

/* A process's addresses are the kernel's own. */
int fake_copy(void *to, const void *from, size_t size)
{
	if (fake_fails(FAKE_CALL))
		return -EFAULT;
	memcpy(to, from, size);
	return 0;
}

int fake_pin(unsigned long address, int count, unsigned int flags, struct page **page)
{
	if (fake_fails(FAKE_CALL))
		return -EFAULT;
	*page = virt_to_page((void *)address);
	atomic_inc(&fake->pins);
	return count;
}

void fake_unpin(struct page *page)
{
	atomic_dec(&fake->pins);
}
