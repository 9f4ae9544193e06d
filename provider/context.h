/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a program has when it has opened a card. */
#ifndef MTHCA_CONTEXT_H
#define MTHCA_CONTEXT_H

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/driver.h>
#include <util/mmio.h>

#include "barrier.h"
#include "db_rec.h"

#define MTHCA_MAX_PORTS	2

/**
 * struct mthca_context - an open card
 * @ibv: libibverbs's part
 * @doorbells: the page of the chip that is this context's own
 * @lost: the flag that the kernel sets when the chip has forgotten the context
 * @memfree: the chip's family
 * @limits: the device's attributes
 * @rates: has a bit for each static rate code that works
 * @port_rates: in units of 2.5 Gb/s, or 0 where not known
 * @cq_pd: has the rings of all CQs
 * @cqs_lock: guards each CQ's list of work queues, and is held while a CQ changes rings.
 *	It comes after a CQ's own lock, and the usual poll does without it.
 * @db_recs: the doorbell records of a mem-free chip
 * @qps: by the low bits of their numbers. A QP may displace one that is being destroyed.
 * @qpn_mask: those bits
 */
struct mthca_context {
	struct verbs_context ibv;
	void *doorbells;
	u32 *lost;
	bool memfree;
	struct ibv_device_attr limits;
	u32 rates;
	int port_rates[MTHCA_MAX_PORTS];
	struct ibv_pd *cq_pd;
	pthread_mutex_t cqs_lock;
	struct mthca_db_recs db_recs;
	struct mthca_qp **qps;
	u32 qpn_mask;
};

static inline struct mthca_context *to_mthca_context(struct ibv_context *ibcontext)
{
	return container_of(ibcontext, struct mthca_context, ibv.context);
}

static __always_inline bool mthca_is_lost(const u32 *flag)
{
	return unlikely(READ_ONCE(*flag));
}

/* The chip sees earlier stores to memory first, and later doorbells of any thread afterwards. */
static __always_inline void mthca_ring_db(const struct mthca_context *context,
					  enum mthca_doorbell doorbell, u32 high, u32 low)
{
	mthca_write_barrier();
	mmio_write64_be(context->doorbells + doorbell, htobe64((u64)high << 32 | low));
	mthca_doorbell_barrier();
}

/* For the verbs that fail by returning NULL */
static inline void *mthca_fail(int error)
{
	errno = error;
	return NULL;
}

struct verbs_context *mthca_alloc_context(struct ibv_device *ibdev, int cmd_fd, void *unused);

#endif
