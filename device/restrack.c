// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The details of "rdma resource show -dd", by which a trace's numbers can be
 * matched with their owners.
 *
 * ib_core may ask while an object is in use or being destroyed. So these take
 * no lock, read only the object itself, and give a snapshot that may be torn.
 * Anyone may ask, so they show no key and no address.
 */

#include <net/netlink.h>
#include <rdma/restrack.h>

#include "device/ibdev.h"
#include "eq.h"
#include "mr.h"
#include "qp.h"
#include "verbs/queue_key.h"

struct mthca_detail {
	const char *name;
	u32 value;
	bool absent;
	bool hex;
};

static int mthca_put_details(struct sk_buff *message,
			     const struct mthca_detail *details, size_t count)
{
	struct nlattr *table = nla_nest_start_noflag(message, RDMA_NLDEV_ATTR_DRIVER);

	if (!table)
		return -EMSGSIZE;
	for (const struct mthca_detail *it = details; it < details + count; it++) {
		if (it->absent)
			continue;
		if (it->hex ? rdma_nl_put_driver_u32_hex(message, it->name, it->value) :
			      rdma_nl_put_driver_u32(message, it->name, it->value)) {
			nla_nest_cancel(message, table);
			return -EMSGSIZE;
		}
	}
	nla_nest_end(message, table);
	return 0;
}

/* A process keeps the positions in its queues to itself. */
static int mthca_qp_details(struct sk_buff *message, struct ib_qp *ibqp)
{
	const struct mthca_qp *qp = to_mthca_qp(ibqp);
	bool user = !rdma_is_kernel_res(&ibqp->res), shared = ibqp->srq;
	const struct mthca_detail details[] = {
		{ "hw_qp", qp->qpn, .hex = true },
		{ "uar", qp->uar },
		{ "max_inline", qp->max_inline },
		{ "sq_slots", qp->sq.size.wqe_cnt },
		{ "sq_slot_size", BIT(qp->sq.size.wqe_shift) },
		{ "sq_posted", READ_ONCE(qp->sq.head), .absent = user },
		{ "sq_retired", READ_ONCE(qp->sq.tail), .absent = user },
		{ "rq_slots", qp->rq.size.wqe_cnt, .absent = shared },
		{ "rq_slot_size", BIT(qp->rq.size.wqe_shift), .absent = shared },
		{ "rq_posted", READ_ONCE(qp->rq.head), .absent = user || shared },
		{ "rq_retired", READ_ONCE(qp->rq.tail), .absent = user || shared },
	};

	return mthca_put_details(message, details, ARRAY_SIZE(details));
}

static int mthca_cq_details(struct sk_buff *message, struct ib_cq *ibcq)
{
	const struct mthca_cq *cq = to_mthca_cq(ibcq);
	bool user = !rdma_is_kernel_res(&ibcq->res);
	const struct mthca_detail details[] = {
		{ "hw_cq", cq->cqn, .hex = true },
		{ "eq", cq->eq->eqn },
		{ "events", READ_ONCE(cq->events), .absent = user },
		{ "consumer", READ_ONCE(cq->cons_index), .absent = user },
	};

	return mthca_put_details(message, details, ARRAY_SIZE(details));
}

static int mthca_region_details(struct sk_buff *message, const struct mthca_mr *mr)
{
	const struct mthca_detail details[] = {
		{ "hw_pd", mr->pdn },
		{ "page_size", mr->ib.page_size, .absent = !mr->umem },
		{ "mtt_segments", mr->mtt.segments },
		{ "queues", mr->queue_key ? READ_ONCE(mr->queue_key->queues) : 0 },
	};

	return mthca_put_details(message, details, ARRAY_SIZE(details));
}

static int mthca_mr_details(struct sk_buff *message, struct ib_mr *ibmr)
{
	const struct mthca_detail fast = { "fast_reg", 1 };

	if (ibmr->type == IB_MR_TYPE_MEM_REG)
		return mthca_put_details(message, &fast, 1);
	return mthca_region_details(message, to_mthca_mr(ibmr));
}

const struct ib_device_ops mthca_restrack_ops = {
	.fill_res_qp_entry = mthca_qp_details,
	.fill_res_cq_entry = mthca_cq_details,
	.fill_res_mr_entry = mthca_mr_details,
};
