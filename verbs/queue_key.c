// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A process registers the memory of a queue itself, and then tells us the key. The
 * chip trusts the key and the PD in a queue's context. If we did not check them, or
 * let the key be used again, a process could aim the chip at another one's memory.
 */

#include "base/fatal.h"
#include "verbs/queue_key.h"

/**
 * mthca_queue_key_create() - note that a process may keep queues in a new
 *	region
 * @context: the process's context
 * @key: the region's key, which is freed through the result from now on
 * @region: the region
 *
 * Return: the note, or NULL without memory.
 */
struct mthca_queue_key *mthca_queue_key_create(struct mthca_ucontext *context, u32 key,
					       const struct mthca_region *region)
{
	struct mthca_queue_key *queue_key = kmalloc(sizeof(*queue_key), GFP_KERNEL);
	struct mthca_dev *dev = to_mthca(context->ib.device);

	if (!queue_key)
		return NULL;
	*queue_key = (struct mthca_queue_key){
		.context = context,
		.key = key,
		.pdn = region->pdn,
		.length = region->length,
		.writable = region->access & IB_ACCESS_LOCAL_WRITE,
		.registered = true,
	};

	guard(mutex)(&context->lock);
	if (!xa_insert(&context->queue_keys, mthca_key_index(dev, key), queue_key, GFP_KERNEL))
		return queue_key;
	kfree(queue_key);
	return NULL;
}

static void mthca_queue_key_free_if_unused(struct mthca_queue_key *queue_key)
{
	struct mthca_ucontext *context = queue_key->context;
	struct mthca_dev *dev = to_mthca(context->ib.device);

	lockdep_assert_held(&context->lock);
	if (queue_key->registered || queue_key->queues)
		return;
	xa_erase(&context->queue_keys, mthca_key_index(dev, queue_key->key));
	mthca_key_free(dev, queue_key->key);
	kfree(queue_key);
}

/**
 * mthca_queue_key_deregister() - free a key as soon as no queue names it
 * @queue_key: the key, which is no longer installed
 */
void mthca_queue_key_deregister(struct mthca_queue_key *queue_key)
{
	guard(mutex)(&queue_key->context->lock);
	queue_key->registered = false;
	mthca_queue_key_free_if_unused(queue_key);
}

/**
 * mthca_queue_key_get() - check where a process says that a queue is, and hold
 *	that key
 * @context: the process's context
 * @lkey: the key that it names
 * @pdn: the PD that the region must be in
 * @size: of the queue, in bytes
 * @chip_writes: the region must be writable
 * @held: gets what mthca_queue_key_put() needs
 *
 * Return: 0 or -EINVAL.
 */
int mthca_queue_key_get(struct mthca_ucontext *context, u32 lkey, u32 pdn, size_t size,
			bool chip_writes, struct mthca_queue_key **held)
{
	struct mthca_dev *dev = to_mthca(context->ib.device);
	struct mthca_queue_key *found;

	guard(mutex)(&context->lock);
	found = xa_load(&context->queue_keys, mthca_key_index(dev, lkey));
	if (!found || !found->registered || found->key != lkey || found->pdn != pdn ||
	    found->length < size || (chip_writes && !found->writable))
		return mthca_refuse(dev, -EINVAL, "key %#x is not the caller's region in PD %u for a queue of %zu bytes",
				    lkey, pdn, size);
	found->queues++;
	*held = found;
	return 0;
}

/**
 * mthca_queue_key_put() - undo mthca_queue_key_get()
 * @queue_key: the key, or NULL
 */
void mthca_queue_key_put(struct mthca_queue_key *queue_key)
{
	if (!queue_key)
		return;
	guard(mutex)(&queue_key->context->lock);
	queue_key->queues--;
	mthca_queue_key_free_if_unused(queue_key);
}
