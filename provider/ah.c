// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Address handles, of which the kernel knows nothing. A mem-free chip gets the address
 * vector in each send. In Tavor mode a send points to it, in a registered page.
 */

#include <unistd.h>

#include <util/bitmap.h>

#include "ah.h"
#include "mr.h"
#include "queue_buf.h"

/* Every firmware gives a port this many. */
#define MTHCA_GIDS_PER_PORT	32
#define MTHCA_AVS_PER_PAGE	(getpagesize() / sizeof(struct mthca_hw_av))

struct mthca_av_page {
	struct list_node node;		/* in the PD's list, where those with room come first */
	struct mthca_pd *pd;
	struct mthca_hw_av *avs;
	struct verbs_mr mr;
	unsigned long *free;
};

/* In units of 2.5 Gb/s. Asking takes a firmware command, so an active port's is remembered. */
static int mthca_port_rate(struct mthca_context *context, u8 port)
{
	static const u8 lanes[] = { [1] = 1, [2] = 4, [4] = 8, [8] = 12 };
	int rate = READ_ONCE(context->port_rates[port - 1]);
	struct ibv_port_attr attr;

	if (rate || ibv_query_port(&context->ibv.context, port, &attr) ||
	    attr.active_width >= ARRAY_SIZE(lanes))
		return rate;
	rate = lanes[attr.active_width] * attr.active_speed;
	if (attr.state == IBV_PORT_ACTIVE)
		WRITE_ONCE(context->port_rates[port - 1], rate);
	return rate;
}

/* A link that comes up again may have another rate. */
void mthca_forget_port_rate(struct ibv_context *ibcontext, struct ibv_async_event *event)
{
	if (event->event_type != IBV_EVENT_PORT_ERR && event->event_type != IBV_EVENT_PORT_ACTIVE)
		return;
	for (int i = 0; i < MTHCA_MAX_PORTS; i++)
		WRITE_ONCE(to_mthca_context(ibcontext)->port_rates[i], 0);
}

static u8 mthca_static_rate(struct mthca_context *context, const struct ibv_ah_attr *attr)
{
	int wanted = ibv_rate_to_mult(attr->static_rate);

	if (wanted <= 0)
		return MTHCA_RATE_FULL;
	return mthca_rate_code(wanted, mthca_port_rate(context, attr->port_num), context->rates,
			       context->memfree);
}

static struct mthca_hw_av mthca_encode_av(struct mthca_pd *pd, const struct ibv_ah_attr *attr)
{
	u8 rate = mthca_static_rate(to_mthca_context(pd->ibv.context), attr);
	const struct ibv_global_route *grh = &attr->grh;
	struct mthca_hw_av av = {
		.port_pdn = htobe32(FIELD_PREP(MTHCA_AV_PORT, attr->port_num) | pd->pdn),
		.lids = htobe32(FIELD_PREP(MTHCA_AV_PATH_BITS, attr->src_path_bits) | attr->dlid),
		.gid_rate = htobe32(MTHCA_AV_MAX_MESSAGE | FIELD_PREP(MTHCA_AV_RATE, rate)),
		.sl_flow = htobe32(FIELD_PREP(MTHCA_AV_SL, attr->sl)),
		.dgid[3] = htobe32(MTHCA_AV_NO_DGID),
	};
	u32 gid = (attr->port_num - 1) * MTHCA_GIDS_PER_PORT + grh->sgid_index;

	if (!attr->is_global)
		return av;
	av.lids |= htobe32(MTHCA_AV_GRH);
	av.gid_rate |= htobe32(FIELD_PREP(MTHCA_AV_GID_INDEX, gid) | grh->hop_limit);
	av.sl_flow |= htobe32(FIELD_PREP(MTHCA_AV_CLASS, grh->traffic_class) |
			      FIELD_PREP(MTHCA_AV_FLOW_LABEL, grh->flow_label));
	memcpy(av.dgid, &grh->dgid, sizeof(av.dgid));
	return av;
}

static void mthca_free_av_page(struct mthca_av_page *page)
{
	mthca_unmap_pages(page->avs, getpagesize());
	free(page->free);
	free(page);
}

static int mthca_add_av_page(struct mthca_pd *pd)
{
	struct mthca_av_page *page = calloc(1, sizeof(*page));
	int err = ENOMEM;

	if (!page)
		return err;
	page->pd = pd;
	page->free = bitmap_alloc1(MTHCA_AVS_PER_PAGE);
	page->avs = mthca_map_pages(getpagesize());
	if (page->free && page->avs)
		err = mthca_register(&page->mr, &pd->ibv, page->avs, getpagesize(),
				     (uintptr_t)page->avs, 0);
	if (err)
		mthca_free_av_page(page);
	else
		list_add(&pd->av_pages, &page->node);
	return err;
}

/* Puts @av into a page of @pd, whose lock is held, and makes @ah point to it. */
static int mthca_store_av(struct mthca_pd *pd, struct mthca_ah *ah, struct mthca_hw_av av)
{
	struct mthca_av_page *page = list_top(&pd->av_pages, struct mthca_av_page, node);

	if (!page || bitmap_empty(page->free, MTHCA_AVS_PER_PAGE)) {
		int err = mthca_add_av_page(pd);

		if (err)
			return err;
		page = list_top(&pd->av_pages, struct mthca_av_page, node);
	}

	ah->page = page;
	ah->place = bitmap_find_first_bit(page->free, 0, MTHCA_AVS_PER_PAGE);
	bitmap_clear_bit(page->free, ah->place);
	if (bitmap_empty(page->free, MTHCA_AVS_PER_PAGE)) {
		list_del(&page->node);
		list_add_tail(&pd->av_pages, &page->node);
	}
	page->avs[ah->place] = av;
	ah->av_pointer.lkey = htobe32(page->mr.ibv_mr.lkey);
	ah->av_pointer.address = htobe64((uintptr_t)&page->avs[ah->place]);
	return 0;
}

static void mthca_release_av(struct mthca_av_page *page, u32 place)
{
	struct mthca_pd *pd = page->pd;

	pthread_mutex_lock(&pd->av_lock);
	bitmap_set_bit(page->free, place);
	list_del(&page->node);
	if (bitmap_full(page->free, MTHCA_AVS_PER_PAGE)) {
		ibv_cmd_dereg_mr(&page->mr);
		mthca_free_av_page(page);
	} else {
		list_add(&pd->av_pages, &page->node);
	}
	pthread_mutex_unlock(&pd->av_lock);
}

struct ibv_ah *mthca_create_ah(struct ibv_pd *ibpd, struct ibv_ah_attr *attr)
{
	struct mthca_context *context = to_mthca_context(ibpd->context);
	struct mthca_pd *pd = to_mthca_pd(ibpd)->base;
	struct mthca_hw_av av;
	struct mthca_ah *ah;
	int err = 0;

	if (!attr->port_num || attr->port_num > context->limits.phys_port_cnt ||
	    (attr->is_global && attr->grh.sgid_index >= MTHCA_GIDS_PER_PORT))
		return mthca_fail(EINVAL);
	ah = calloc(1, sizeof(*ah));
	if (!ah)
		return NULL;

	av = mthca_encode_av(pd, attr);
	if (context->memfree) {
		ah->av = av;
	} else {
		pthread_mutex_lock(&pd->av_lock);
		err = mthca_store_av(pd, ah, av);
		pthread_mutex_unlock(&pd->av_lock);
	}
	if (!err)
		return &ah->ibv;
	free(ah);
	return mthca_fail(err);
}

int mthca_destroy_ah(struct ibv_ah *ibah)
{
	struct mthca_ah *ah = container_of(ibah, struct mthca_ah, ibv);

	if (ah->page)
		mthca_release_av(ah->page, ah->place);
	free(ah);
	return 0;
}
