// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The verbs as ib_core calls them for the kernel, and for a process. */

#include <rdma/ib_mad.h>
#include <rdma/mthca-abi.h>
#include <rdma/uverbs_ioctl.h>

#include "cq.h"
#include "mr.h"
#include "tests/harness/kernel.h"
#include "tour.h"
#include "verbs/pd.h"

/* Makes @place zeroed memory for a struct ib_@kind, which is kept if @create succeeds. */
#define CREATE(place, kind, create) ({					\
	place = keep(test, ops()->size_ib_##kind, destroy_##kind);	\
	place->device = &the_dev()->ib;					\
	keep_if_made(create);						\
})

/* The indexes of a process's doorbell records. Each lies in a page of its own. */
enum { CQ_ARM_REC = 0, SQ_REC = 512, CQ_CI_REC = 32767, RQ_REC = 32000, SRQ_REC = 31500 };

static struct {
	struct uverbs_attr_bundle bundle;	/* its context is NULL for the kernel */
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	struct ib_mr *mr;
	u32 queue_key;
	u64 db_page;
} tour;

struct tour_seen tour_seen;

static struct ib_udata *driver_data(const void *request, size_t size)
{
	static u64 reply;

	tour.bundle.driver_udata = (struct ib_udata){
		.inbuf = (const void __force __user *)request, .inlen = size,
		.outbuf = (void __force __user *)&reply, .outlen = sizeof(reply),
	};
	return tour.bundle.context ? &tour.bundle.driver_udata : NULL;
}

#define REQUEST(type, ...)	driver_data(&(struct type){ __VA_ARGS__ }, sizeof(struct type))

static int keep_region(struct kunit *test, struct ib_mr *mr, enum ib_mr_type type)
{
	if (IS_ERR(mr))
		return PTR_ERR(mr);
	mr->device = tour.pd->device;
	mr->pd = tour.pd;
	mr->type = type;
	*(struct ib_mr **)keep(test, sizeof(mr), destroy_mr) = mr;
	tour.mr = mr;
	if (to_mthca_mr(mr)->queue_key || !tour.bundle.context)
		tour.queue_key = mr->lkey;
	return 0;
}

int tour_register_queue_memory(struct kunit *test, size_t size)
{
	return keep_region(test, mthca_reg_user_mr(tour.pd, SZ_1M, size, 0, IB_ACCESS_LOCAL_WRITE,
						   driver_data(NULL, 0)), IB_MR_TYPE_USER);
}

static int make_pd_and_regions(struct kunit *test)
{
	int err = CREATE(tour.pd, pd, ops()->alloc_pd(tour.pd, driver_data(NULL, 0)));

	if (!err && !tour.bundle.context)
		err = keep_region(test, ops()->get_dma_mr(tour.pd, 0), IB_MR_TYPE_DMA);
	if (!err && !tour.bundle.context && ops()->alloc_mr)
		err = keep_region(test, ops()->alloc_mr(tour.pd, IB_MR_TYPE_MEM_REG, 4),
				  IB_MR_TYPE_MEM_REG);
	return err ?: tour_register_queue_memory(test, 40 * PAGE_SIZE);
}

int tour_reregister(struct kunit *test, int changes, u64 address, u64 length, int access)
{
	int err = PTR_ERR(ops()->rereg_user_mr(tour.mr, changes, address, length, address, access,
					       tour.pd, driver_data(NULL, 0)));

	if (!err && changes & IB_MR_REREG_TRANS)
		tour.mr->iova = address;
	return err;
}

/* This one cannot hold queues. */
static int make_changed_region(struct kunit *test)
{
	return keep_region(test, mthca_reg_user_mr(tour.pd, SZ_1M, PAGE_SIZE, SZ_1M,
						   IB_ACCESS_LOCAL_WRITE, driver_data(NULL, 0)),
			   IB_MR_TYPE_USER) ?:
	       tour_reregister(test, IB_MR_REREG_TRANS, SZ_2M, 9 * PAGE_SIZE, 0);
}

static void note_event(struct ib_cq *cq, void *context)
{
	tour_seen.events++;
	if (tour.bundle.context)
		tour_seen.flag_at_event = *tour_seen.lost_flag;
}

static int create_cq(void)
{
	tour.cq->comp_handler = note_event;
	return mthca_create_cq(tour.cq, &(struct ib_cq_init_attr){ .cqe = 3 },
			       REQUEST(mthca_create_cq, .lkey = tour.queue_key,
				       .pdn = mthca_pdn(tour.pd),
				       .arm_db_page = tour.db_page, .arm_db_index = CQ_ARM_REC,
				       .set_db_page = tour.db_page, .set_db_index = CQ_CI_REC));
}

int tour_make_cq(struct kunit *test)
{
	return CREATE(tour.cq, cq, create_cq());
}

static int make_resized_cq(struct kunit *test)
{
	return tour_make_cq(test) ?:
	       mthca_resize_cq(tour.cq, 7, REQUEST(mthca_resize_cq, .lkey = tour.queue_key));
}

static int create_srq(void)
{
	tour.srq->pd = tour.pd;
	return ops()->create_srq(tour.srq, &(struct ib_srq_init_attr){ .attr = { 3, 1 } },
				 REQUEST(mthca_create_srq, .lkey = tour.queue_key,
					 .db_page = tour.db_page, .db_index = SRQ_REC));
}

static int make_armed_srq(struct kunit *test)
{
	struct ib_srq_attr attr = { .srq_limit = 1 };

	return CREATE(tour.srq, srq, create_srq()) ?:
	       ops()->modify_srq(tour.srq, &attr, IB_SRQ_LIMIT, NULL) ?:
	       ops()->query_srq(tour.srq, &attr);
}

static int create_qp(struct ib_qp_init_attr *init)
{
	tour.qp->pd = tour.pd;
	tour.qp->qp_type = init->qp_type;
	tour.qp->srq = init->srq;
	return ops()->create_qp(tour.qp, init,
				REQUEST(mthca_create_qp, .lkey = tour.queue_key,
					.sq_db_page = tour.db_page, .sq_db_index = SQ_REC,
					.rq_db_page = tour.db_page, .rq_db_index = RQ_REC));
}

static int make_ready_qp(struct kunit *test, enum ib_qp_type type, struct ib_srq *srq)
{
	struct ib_qp_init_attr init = {
		.qp_type = type, .send_cq = tour.cq, .recv_cq = tour.cq, .srq = srq,
		.port_num = PORT, .cap = { 2, 2, 1, 1 },
	};
	struct ib_qp_attr attr = connection_to(1, 2);
	int err = CREATE(tour.qp, qp, create_qp(&init));

	for (attr.qp_state = IB_QPS_INIT; !err && attr.qp_state <= IB_QPS_RTS; attr.qp_state++)
		err = ops()->modify_qp(tour.qp, &attr,
				       IB_QP_STATE | required_mask(type, attr.qp_state), NULL);
	fake_put(fake->replies.qp, 8, 3 << 28);
	return err ?: ops()->query_qp(tour.qp, &attr, IB_QP_STATE, &init);
}

struct membership {
	struct ib_qp *qp;
	union ib_gid mgid;
};

static void leave(void *object)
{
	struct membership *membership = object;

	ops()->detach_mcast(membership->qp, &membership->mgid, 0xc000);
}

static int join(struct kunit *test, u8 group)
{
	struct membership *membership = keep(test, sizeof(*membership), leave);

	*membership = (struct membership){ tour.qp, { .raw = { 0xff, 0x12, [15] = group } } };
	return keep_if_made(ops()->attach_mcast(tour.qp, &membership->mgid, 0xc000));
}

/* The fake has one hash for all groups, so the second needs a spare entry. */
static int make_queues(struct kunit *test)
{
	struct ib_qp_attr error = { .qp_state = IB_QPS_ERR };

	return make_pd_and_regions(test) ?: make_resized_cq(test) ?: make_armed_srq(test) ?:
	       make_ready_qp(test, IB_QPT_RC, tour.srq) ?:
	       ops()->modify_qp(tour.qp, &error, IB_QP_STATE, NULL) ?:
	       make_ready_qp(test, IB_QPT_UD, NULL) ?: join(test, 1) ?: join(test, 2) ?:
	       make_ready_qp(test, IB_QPT_UD, NULL) ?: join(test, 2);
}

static int create_ah(struct ib_ah *ah)
{
	struct rdma_ah_attr attr = address_of(1);

	ah->pd = tour.pd;
	return ops()->create_ah(ah, &(struct rdma_ah_init_attr){ .ah_attr = &attr }, NULL);
}

int tour_as_kernel(struct kunit *test)
{
	struct ib_port_modify change = { .set_port_cap_mask = IB_PORT_SM };
	struct ib_device *ibdev = &the_dev()->ib;
	struct ib_port_attr attr;
	union ib_gid gid;
	struct ib_ah *ah;
	u16 pkey;
	int err;

	memset(&tour, 0, sizeof(tour));
	err = make_queues(test) ?: make_ready_qp(test, IB_QPT_SMI, NULL) ?:
	      make_ready_qp(test, IB_QPT_GSI, NULL);
	/* In Tavor mode the last of these finds the card's table full. */
	for (int i = 0; !err && i <= mthca_params.sizes.num_udav; i++)
		err = CREATE(ah, ah, create_ah(ah));
	return err ?: ops()->query_port(ibdev, PORT, &attr) ?:
	       ops()->modify_port(ibdev, PORT, 0, &change) ?:
	       ops()->query_pkey(ibdev, PORT, 0, &pkey) ?: ops()->query_gid(ibdev, PORT, 0, &gid);
}

static void destroy_ucontext(void *object)
{
	ops()->dealloc_ucontext(object);
}

static void free_db_page(void *object)
{
	free_page(*(unsigned long *)object);
}

static int tour_in_context(struct kunit *test, size_t request_size)
{
	unsigned long *page = keep(test, sizeof(*page), free_db_page);

	*page = get_zeroed_page(GFP_KERNEL);
	KUNIT_ASSERT_NE(test, *page, 0);
	memset(&tour, 0, sizeof(tour));
	tour.db_page = *page;
	tour_seen = (struct tour_seen){ .lost_flag = (u32 *)*page };
	return CREATE(tour.bundle.context, ucontext,
		      ops()->alloc_ucontext(tour.bundle.context,
					    driver_data(&tour.db_page, request_size))) ?:
	       make_queues(test) ?: make_changed_region(test);
}

/* Its lost flag is the first word of its page of doorbell records. */
int tour_as_process(struct kunit *test)
{
	return tour_in_context(test, sizeof(u64));
}

int tour_as_libmthca(struct kunit *test)
{
	return tour_in_context(test, 0);
}

static int call_verb(struct kunit *test, unsigned int verb)
{
	struct ib_qp_attr attr = {};

	switch (verb) {
	case 0:
		return make_pd_and_regions(test);
	case 1:
		return tour_register_queue_memory(test, 40 * PAGE_SIZE);
	case 2:
		return make_resized_cq(test);
	case 3:
		return mthca_resize_cq(tour.cq, 15, REQUEST(mthca_resize_cq, .lkey = tour.queue_key));
	case 4:
		return make_armed_srq(test);
	case 5:
		return ops()->modify_srq(tour.srq, &(struct ib_srq_attr){}, IB_SRQ_LIMIT, NULL);
	case 6:
		return ops()->query_srq(tour.srq, &(struct ib_srq_attr){});
	case 7:
		return make_ready_qp(test, IB_QPT_RC, NULL);
	case 8:
		return ops()->modify_qp(tour.qp, &attr, IB_QP_STATE, NULL);
	case 9:
		return ops()->query_qp(tour.qp, &attr, IB_QP_STATE, &(struct ib_qp_init_attr){});
	case 10:
		return tour_reregister(test, IB_MR_REREG_ACCESS, 0, 0, 0);
	default:
		return join(test, 3);
	}
}

int tour_repeat(struct kunit *test, unsigned int verb)
{
	typeof(tour) last = tour;
	int err = call_verb(test, verb);

	tour = last;
	return err;
}
