// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Domains. Only a protection domain means something to the kernel and the chip. */

#include "abi.h"
#include "domain.h"

struct mthca_td {
	struct ibv_td ibv;
	atomic_uint users;
};

static struct mthca_td *to_mthca_td(struct ibv_td *ibtd)
{
	return container_of(ibtd, struct mthca_td, ibv);
}

struct ibv_pd *mthca_alloc_pd(struct ibv_context *ibcontext)
{
	struct mthca_pd *pd = calloc(1, sizeof(*pd));
	struct mthca_alloc_pd_cmd_resp resp = {};
	struct ibv_alloc_pd cmd;
	int err;

	if (!pd)
		return NULL;
	err = ibv_cmd_alloc_pd(ibcontext, &pd->ibv, &cmd, sizeof(cmd), &resp.ibv_resp, sizeof(resp));
	if (err) {
		free(pd);
		return mthca_fail(err);
	}
	pd->pdn = resp.pdn;
	pd->base = pd;
	pthread_mutex_init(&pd->av_lock, NULL);
	list_head_init(&pd->av_pages);
	return &pd->ibv;
}

struct ibv_pd *mthca_alloc_parent_domain(struct ibv_context *ibcontext,
					 struct ibv_parent_domain_init_attr *attr)
{
	bool allocates = attr->comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS;
	struct mthca_pd *pd;

	if (!check_comp_mask(attr->comp_mask, IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
					      IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT))
		return mthca_fail(EOPNOTSUPP);
	if (!attr->pd || attr->pd->context != ibcontext ||
	    (allocates && (!attr->alloc || !attr->free)))
		return mthca_fail(EINVAL);
	pd = calloc(1, sizeof(*pd));
	if (!pd)
		return NULL;

	ibv_initialize_parent_domain(&pd->ibv, attr->pd);
	pd->base = to_mthca_pd(attr->pd)->base;
	pd->pdn = pd->base->pdn;
	atomic_fetch_add(&pd->base->users, 1);
	pd->parent.td = attr->td;
	if (attr->td)
		atomic_fetch_add(&to_mthca_td(attr->td)->users, 1);
	if (allocates) {
		pd->parent.alloc = attr->alloc;
		pd->parent.free = attr->free;
	}
	if (attr->comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT)
		pd->parent.pd_context = attr->pd_context;
	return &pd->ibv;
}

/* Frees the memory alone. @ibpd may be NULL. */
void mthca_free_pd(struct ibv_pd *ibpd)
{
	if (ibpd)
		free(to_mthca_pd(ibpd));
}

int mthca_dealloc_pd(struct ibv_pd *ibpd)
{
	struct mthca_pd *pd = to_mthca_pd(ibpd);
	int err = 0;

	if (atomic_load(&pd->users))
		return EBUSY;
	if (pd->parent.td)
		atomic_fetch_sub(&to_mthca_td(pd->parent.td)->users, 1);
	if (pd->base == pd)
		err = ibv_cmd_dealloc_pd(ibpd);
	else
		atomic_fetch_sub(&pd->base->users, 1);
	if (!err)
		free(pd);
	return err;
}

struct ibv_td *mthca_alloc_td(struct ibv_context *ibcontext, struct ibv_td_init_attr *attr)
{
	struct mthca_td *td;

	if (attr->comp_mask)
		return mthca_fail(EOPNOTSUPP);
	td = calloc(1, sizeof(*td));
	if (!td)
		return NULL;
	td->ibv.context = ibcontext;
	return &td->ibv;
}

int mthca_dealloc_td(struct ibv_td *ibtd)
{
	struct mthca_td *td = to_mthca_td(ibtd);

	if (atomic_load(&td->users))
		return EBUSY;
	free(td);
	return 0;
}
