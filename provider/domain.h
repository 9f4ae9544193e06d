/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Protection domains, thread domains, and the parent domains that combine the two. */
#ifndef MTHCA_DOMAIN_H
#define MTHCA_DOMAIN_H

#include "context.h"

/**
 * struct mthca_pd - a protection domain, or a parent domain that stands for one
 * @ibv: libibverbs's part
 * @pdn: the protection domain's number in the chip
 * @base: the protection domain, which may be this one
 * @parent: what a parent domain was made with, or zeros
 * @users: counts the parent domains and the queues that refer to it
 * @av_lock: guards @av_pages
 * @av_pages: in Tavor mode, where the address vectors of a protection domain are
 */
struct mthca_pd {
	struct ibv_pd ibv;
	u32 pdn;
	struct mthca_pd *base;
	struct ibv_parent_domain_init_attr parent;
	atomic_uint users;
	pthread_mutex_t av_lock;
	struct list_head av_pages;
};

static inline struct mthca_pd *to_mthca_pd(struct ibv_pd *ibpd)
{
	return container_of(ibpd, struct mthca_pd, ibv);
}

/* With a thread domain, the program promises that one thread at a time uses a queue. */
static inline bool mthca_pd_needs_locks(struct ibv_pd *ibpd)
{
	return !to_mthca_pd(ibpd)->parent.td;
}

struct ibv_pd *mthca_alloc_pd(struct ibv_context *ibcontext);
struct ibv_pd *mthca_alloc_parent_domain(struct ibv_context *ibcontext,
					 struct ibv_parent_domain_init_attr *attr);
int mthca_dealloc_pd(struct ibv_pd *ibpd);
void mthca_free_pd(struct ibv_pd *ibpd);
struct ibv_td *mthca_alloc_td(struct ibv_context *ibcontext, struct ibv_td_init_attr *attr);
int mthca_dealloc_td(struct ibv_td *ibtd);

#endif
