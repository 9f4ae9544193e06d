/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The keys of the regions in which processes keep their queues. */

#ifndef MTHCA_VERBS_QUEUE_KEY_H
#define MTHCA_VERBS_QUEUE_KEY_H

#include "mem/mpt.h"
#include "verbs/ucontext.h"

/* It outlives its region for as long as a queue names it, so that no other region gets it. */
struct mthca_queue_key {
	struct mthca_ucontext *context;
	u32 key;
	u32 pdn;
	u64 length;
	bool writable;

	/* These two are under the context's lock. */
	bool registered;
	u32 queues;
};

struct mthca_queue_key *mthca_queue_key_create(struct mthca_ucontext *context, u32 key,
					       const struct mthca_region *region);
void mthca_queue_key_deregister(struct mthca_queue_key *queue_key);
int mthca_queue_key_get(struct mthca_ucontext *context, u32 lkey, u32 pdn, size_t size,
			bool chip_writes, struct mthca_queue_key **held);
void mthca_queue_key_put(struct mthca_queue_key *queue_key);

#endif
