// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The keys under which processes keep their queues. The chip trusts a queue's
 * key and PD. Unchecked, or free to be reused, they could aim it at another
 * process's memory.
 */

#include <rdma/ib_umem.h>

#include "mr.h"

int mthca_ring_key_create(struct mthca_ucontext *context, struct mthca_mr *mr,
			  int access)
{
	struct mthca_dev *dev = to_mthca(context->ib.device);
	struct mthca_ring_key *ring = kmalloc(sizeof(*ring), GFP_KERNEL);
	int err;

	if (!ring)
		return -ENOMEM;
	*ring = (struct mthca_ring_key){
		.context = context,
		.key = mr->mkey.key,
		.pd = mr->pd,
		.length = mr->umem->length,
		.writable = access & IB_ACCESS_LOCAL_WRITE,
		.registered = true,
	};

	guard(mutex)(&context->lock);
	err = xa_insert(&context->ring_keys, mthca_key_index(dev, ring->key), ring,
			GFP_KERNEL);
	if (err)
		kfree(ring);
	else
		mr->ring_key = ring;
	return err;
}

static void mthca_ring_key_free_if_unused(struct mthca_ring_key *ring)
{
	struct mthca_dev *dev = to_mthca(ring->context->ib.device);

	lockdep_assert_held(&ring->context->lock);
	if (ring->registered || ring->queues)
		return;
	xa_erase(&ring->context->ring_keys, mthca_key_index(dev, ring->key));
	mthca_key_free(dev, ring->key);
	kfree(ring);
}

/* For a key that has been withdrawn from the chip */
void mthca_ring_key_deregister(struct mthca_ring_key *ring)
{
	guard(mutex)(&ring->context->lock);
	ring->registered = false;
	mthca_ring_key_free_if_unused(ring);
}

/* Checks where a process says that a queue is. Returns that key, held, or an error. */
struct mthca_ring_key *mthca_ring_key_hold(struct mthca_ucontext *context,
					   const struct mthca_user_ring *claim)
{
	struct mthca_dev *dev = to_mthca(context->ib.device);
	struct mthca_ring_key *ring;

	guard(mutex)(&context->lock);
	ring = xa_load(&context->ring_keys, mthca_key_index(dev, claim->lkey));
	if (!ring || !ring->registered || ring->key != claim->lkey ||
	    ring->pd != claim->pd || ring->length < claim->size ||
	    (claim->access & IB_ACCESS_LOCAL_WRITE && !ring->writable))
		return ERR_PTR(mthca_refuse(dev, -EINVAL,
					    "key %#x is not the caller's region in PD %u for a queue of %zu bytes",
					    claim->lkey, claim->pd, claim->size));
	ring->queues++;
	return ring;
}

/* Also takes NULL. */
void mthca_ring_key_unhold(struct mthca_ring_key *ring)
{
	if (!ring)
		return;
	guard(mutex)(&ring->context->lock);
	ring->queues--;
	mthca_ring_key_free_if_unused(ring);
}
