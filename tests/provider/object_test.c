// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making and destroying objects. */

#include <sys/mman.h>
#include <unistd.h>

#include "fake.h"

/* Returns whether all could be made. */
static bool make_and_destroy_one_of_each(struct ibv_pd *pd)
{
	struct ibv_cq_init_attr_ex cq_attr = {
		.cqe = 3, .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD, .parent_domain = pd,
	};
	struct ibv_cq *cq = ibv_cq_ex_to_cq(fake.ops.create_cq_ex(pd->context, &cq_attr));
	struct ibv_qp_init_attr_ex qp_attr = {
		.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .pd = pd, .cap = { 2, 2 },
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
	};
	struct ibv_srq *srq = !cq || fake.ops.resize_cq(cq, 7) ? NULL :
			      fake.ops.create_srq(pd, &(struct ibv_srq_init_attr){ .attr = { 3 } });
	struct ibv_qp *qp = srq ? fake.ops.create_qp_ex(pd->context, &qp_attr) : NULL;
	struct ibv_ah *ah = qp ? fake.ops.create_ah(pd, &(struct ibv_ah_attr){ .port_num = 1 }) : NULL;
	struct ibv_mr *mr = ah ? fake.ops.reg_mr(pd, &pd, 8, 0, 0) : NULL;

	expect(mr || errno == ENOMEM);
	expect(!mr || !fake.ops.dereg_mr(verbs_get_mr(mr)));
	expect(!ah || !fake.ops.destroy_ah(ah));
	expect(!qp || !fake.ops.destroy_qp(qp));
	expect(!srq || !fake.ops.destroy_srq(srq));
	expect(!cq || !fake.ops.destroy_cq(cq));
	return mr;
}

static bool open_use_and_close(void)
{
	struct ibv_context *context = fake_open();
	struct ibv_pd *pd = context ? fake.ops.alloc_pd(context) : NULL;
	bool whole = pd && make_and_destroy_one_of_each(pd);

	expect(pd || errno == ENOMEM);
	expect(!pd || !fake.ops.dealloc_pd(pd));
	if (context)
		fake.ops.free_context(context);
	return whole;
}

/* The sanitizer sees memory that is left, and the fake all else. */
static void each_step_can_fail_and_leaves_nothing(void)
{
	int objects = fake.objects, step = 0;

	do {
		fake.steps_to_fault = ++step;
		errno = 0;
		expect(open_use_and_close() == (fake.steps_to_fault > 0));
		expect(fake.objects == objects);
	} while (!fake.steps_to_fault);
	expect(step > 25);
	fake.steps_to_fault = 0;
}

struct allocator {
	unsigned int kinds;
	int held;
};

static void *allocate(struct ibv_pd *pd, void *context, size_t size, size_t alignment,
		      uint64_t type)
{
	struct allocator *allocator = context;

	expect(type >> 32 == RDMA_DRIVER_MTHCA);
	allocator->kinds |= BIT((u8)type);
	if ((u8)type == MTHCA_QUEUE_SRQ)
		return IBV_ALLOCATOR_USE_DEFAULT;
	allocator->held++;
	return memset(aligned_alloc(alignment, size), 0, size);
}

static void release(struct ibv_pd *pd, void *context, void *memory, uint64_t type)
{
	((struct allocator *)context)->held--;
	free(memory);
}

static void a_parent_domain_gives_the_memory_and_spares_the_locks(void)
{
	struct allocator allocator = {};
	struct ibv_parent_domain_init_attr attr = {
		.pd = fake.pd, .td = fake.ops.alloc_td(fake.context, &(struct ibv_td_init_attr){}),
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			     IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
		.alloc = allocate, .free = release, .pd_context = &allocator,
	};
	struct ibv_pd *parent = fake.ops.alloc_parent_domain(fake.context, &attr);
	struct ibv_cq_init_attr_ex cq_attr = {
		.cqe = 3, .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD, .parent_domain = parent,
	};
	struct ibv_cq *cq;

	expect(make_and_destroy_one_of_each(parent));
	expect(allocator.kinds == 0xe && !allocator.held);
	cq = ibv_cq_ex_to_cq(fake.ops.create_cq_ex(fake.context, &cq_attr));
	expect(!to_mthca_cq(cq)->lock.needed && fake.ops.dealloc_pd(fake.pd) == EBUSY);
	expect(!fake.ops.destroy_cq(cq) && !fake.ops.dealloc_pd(parent));
	expect(!fake.ops.dealloc_td(attr.td));
}

/* The fake's table has three pages. */
static void the_groups_of_doorbell_records_never_share_a_page(void)
{
	struct mthca_db_recs *recs = &to_mthca_context(fake.context)->db_recs;
	struct mthca_db_rec rec = {}, tenth = {};
	u32 count = 0;

	expect(!mthca_db_rec_alloc(recs, &rec, MTHCA_DB_REC_RQ) && rec.index == BY_FAMILY(0, 1535));
	if (!fake.memfree)
		return;
	for (rec.hw = NULL; !mthca_db_rec_alloc(recs, &rec, MTHCA_DB_REC_SQ); rec.hw = NULL) {
		expect(rec.index == count);
		if (++count == 10)
			tenth = rec;
	}
	expect(count == 1024);
	mthca_db_rec_label(&tenth, 0x406);
	mthca_db_rec_free(recs, &tenth);
	expect(!mthca_db_rec_alloc(recs, &rec, MTHCA_DB_REC_CQ_ARM) && rec.index == 9);
	expect(words_are(rec.hw, "00000000 00000000"));
}

static bool rate_word_is(enum ibv_rate rate, const char *expected)
{
	const struct mthca_ah *ah = to_mthca_ah(make_ah(rate));
	const struct mthca_hw_av *av = (void *)(uintptr_t)be64toh(ah->av_pointer.address);

	return words_are(&BY_FAMILY(av, &ah->av)->gid_rate, expected);
}

static void static_rates_become_the_chips_codes(void)
{
	expect(rate_word_is(IBV_RATE_MAX, "00003000") && !fake.port_queries);
	expect(rate_word_is(IBV_RATE_20_GBPS, "00003000"));
	expect(rate_word_is(IBV_RATE_10_GBPS, BY_FAMILY("00003200", "00003300")));
	expect(rate_word_is(IBV_RATE_5_GBPS, BY_FAMILY("00003300", "00003100")));
	expect(fake.port_queries == 1);
	fake.ops.async_event(fake.context,
			     &(struct ibv_async_event){ .event_type = IBV_EVENT_PORT_ACTIVE });
	expect(rate_word_is(IBV_RATE_2_5_GBPS, BY_FAMILY("00003100", "00003200")));
	expect(fake.port_queries == 2);
}

static void address_vectors_fill_their_pages_and_give_them_back(void)
{
	int objects = fake.objects, per_page = getpagesize() / 32, count = 2 * per_page;
	struct ibv_ah **ahs = calloc(count, sizeof(*ahs));
	struct ibv_ah_attr attr = { .port_num = 2 };

	for (int i = 0; i < count; i++)
		ahs[i] = fake.ops.create_ah(fake.pd, &attr);
	expect(!fake.ops.destroy_ah(ahs[3]));
	ahs[3] = fake.ops.create_ah(fake.pd, &attr);
	/* A page counts as a mapping and as a region. */
	expect(fake.objects == objects + BY_FAMILY(4, 0));
	for (int i = 0; i < count; i++)
		expect(!fake.ops.destroy_ah(ahs[i]));
	expect(fake.objects == objects);
	free(ahs);
}

/* A child may keep the file open, and the kernel would then set the flag after our close. */
static void nothing_reuses_the_memory_of_the_lost_flag(void)
{
	struct ibv_context *context = fake_open();
	uintptr_t flag = (uintptr_t)to_mthca_context(context)->lost;

	fake.ops.free_context(context);
	expect(msync((void *)align_down(flag, getpagesize()), 1, MS_ASYNC) && errno == ENOMEM);
}

static void *reset_qp(void *qp)
{
	fake.ops.modify_qp(qp, &(struct ibv_qp_attr){ IBV_QPS_RESET }, IBV_QP_STATE);
	return NULL;
}

/* A post that read the head before the rewind, and again after it, would ring for stale WQEs. */
static void a_reset_waits_for_posts_and_lets_them_poll(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	struct mthca_wq *sq = &to_mthca_qp(qp)->sq;
	struct mthca_lock *cq_lock = &sq->cq->lock;
	pthread_t other;

	expect(!post_sends(qp, 1, 1));
	mthca_lock(cq_lock);
	expect(!pthread_create(&other, NULL, reset_qp, qp));
	while (READ_ONCE(sq->open))
		sched_yield();
	mthca_lock(&sq->lock);
	mthca_unlock(cq_lock);
	for (int i = 0; i < 20; i++) {
		usleep(1000);
		expect(polled(qp->send_cq, "") && sq->head == 1);
	}
	mthca_unlock(&sq->lock);
	pthread_join(other, NULL);
	expect(!sq->head);
}

static void a_qp_can_be_made_in_the_middle_of_a_poll(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	struct ibv_cq_ex *cq = (void *)qp->recv_cq;

	expect(!post_recvs(qp, 1, 1));
	add_cqe(qp->recv_cq, qp->qp_num, 0, RECEIVED);
	expect(!ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}));
	expect(make_qp_on(IBV_QPT_RC, 4, qp->recv_cq, NULL));
	expect(cq->wr_id == 1 && ibv_wc_read_qp_num(cq) == qp->qp_num);
	ibv_end_poll(cq);
}

static void *poll_and_allocate(struct ibv_pd *pd, void *context, size_t size, size_t alignment,
			       uint64_t type)
{
	struct ibv_cq **cq = context;

	expect(!*cq || polled(*cq, ""));
	return IBV_ALLOCATOR_USE_DEFAULT;
}

static void a_cq_can_be_polled_while_its_new_ring_is_allocated(void)
{
	struct ibv_cq *cq = NULL;
	struct ibv_parent_domain_init_attr attr = {
		.pd = fake.pd, .alloc = poll_and_allocate, .free = release, .pd_context = &cq,
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			     IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
	};
	struct ibv_cq_init_attr_ex cq_attr = {
		.cqe = 3, .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD,
		.parent_domain = fake.ops.alloc_parent_domain(fake.context, &attr),
	};

	cq = ibv_cq_ex_to_cq(fake.ops.create_cq_ex(fake.context, &cq_attr));
	expect(!fake.ops.resize_cq(cq, 7) && to_mthca_cq(cq)->mask == 7);
	expect(!fake.ops.destroy_cq(cq) && !fake.ops.dealloc_pd(cq_attr.parent_domain));
}

static struct ibv_cq *flushing_cq;
static pthread_t flusher;

static void *poll_the_flush(void *unused)
{
	expect(polled(flushing_cq, "1:5"));
	return NULL;
}

static void lose_the_context_and_poll(void)
{
	*to_mthca_context(fake.context)->lost = 1;
	expect(!pthread_create(&flusher, NULL, poll_the_flush, NULL));
	usleep(20000);
	expect(pthread_tryjoin_np(flusher, NULL) == EBUSY);
}

/* It looks into the rings of all the SRQ's CQs, and a resize frees one. */
static void the_flush_of_an_srq_waits_for_a_resize(void)
{
	struct ibv_srq *srq = make_srq(3);
	struct ibv_qp *resized = make_qp_on(IBV_QPT_RC, 4, make_cq(3), srq);

	flushing_cq = make_qp_on(IBV_QPT_RC, 4, make_cq(3), srq)->recv_cq;
	expect(!post_recvs(resized, 1, 1));
	fake.during_resize = lose_the_context_and_poll;
	expect(!fake.ops.resize_cq(resized->recv_cq, 7));
	fake.during_resize = NULL;
	pthread_join(flusher, NULL);
}

const struct test_case object_cases[] = {
	CASE(each_step_can_fail_and_leaves_nothing),
	CASE(a_parent_domain_gives_the_memory_and_spares_the_locks),
	CASE(the_groups_of_doorbell_records_never_share_a_page),
	CASE(static_rates_become_the_chips_codes),
	CASE(address_vectors_fill_their_pages_and_give_them_back),
	CASE(nothing_reuses_the_memory_of_the_lost_flag),
	CASE(a_reset_waits_for_posts_and_lets_them_poll),
	CASE(a_qp_can_be_made_in_the_middle_of_a_poll),
	CASE(a_cq_can_be_polled_while_its_new_ring_is_allocated),
	CASE(the_flush_of_an_srq_waits_for_a_resize),
	{}
};
