// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Verbs that ask for what the card cannot do, or for more than it has left. */

#include "cq.h"
#include "mem/doorbell.h"
#include "mem/resources.h"
#include "mr.h"
#include "tests/harness/kernel.h"
#include "tour.h"

/* With debug_level=1, a refusal names its cause. It sends no command. */
#define EXPECT_REFUSED(test, call, error, cause) do {		\
	fixture_forget();					\
	KUNIT_EXPECT_EQ(test, call, error);			\
	EXPECT_PRINTED(test, cause);				\
	KUNIT_EXPECT_EQ(test, fake->command_count, 0);		\
} while (0)

static int set_up(struct kunit *test)
{
	int err = fixture_start_with_fast_reg(test);

	mthca_params.debug_level = 1;
	return err;
}

static void a_qp_must_be_of_a_kind_that_the_chip_has(struct kunit *test)
{
	struct ib_cq *cq = make_cq(test, 3)->ib;
	struct ib_qp *qp = kunit_kzalloc(test, ops()->size_ib_qp, GFP_KERNEL);

#define CREATE(...) ops()->create_qp(qp, &(struct ib_qp_init_attr){ __VA_ARGS__ }, NULL)
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	qp->device = cq->device;
	EXPECT_REFUSED(test, CREATE(.create_flags = 1), -EOPNOTSUPP, "no flags");
	EXPECT_REFUSED(test, CREATE(.qp_type = IB_QPT_XRC_INI), -EOPNOTSUPP, "type 9");
	EXPECT_REFUSED(test, CREATE(.send_cq = cq), -EINVAL, "both of its CQs");
	EXPECT_REFUSED(test, CREATE(.recv_cq = cq), -EINVAL, "both of its CQs");
	EXPECT_REFUSED(test, CREATE(.send_cq = cq, .recv_cq = cq, .port_num = 3), -EINVAL, "port 3");
#undef CREATE
}

static void a_qp_must_be_in_the_state_that_is_claimed(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 1, NULL);
	const int claiming = IB_QP_STATE | IB_QP_CUR_STATE;
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS, .cur_qp_state = IB_QPS_RTR };

	EXPECT_REFUSED(test, modify_qp(qp, &attr, BIT(30)), -EOPNOTSUPP, "unknown bits");
	EXPECT_REFUSED(test, modify_qp(qp, &attr, claiming), -EINVAL, "in state 3, not 2");
	attr.cur_qp_state = IB_QPS_SQE;
	KUNIT_EXPECT_EQ(test, modify_qp(qp, &attr, claiming), 0);
	KUNIT_EXPECT_EQ(test, fake->commands[0].opcode, 0x1d);
	move_qp(test, qp, IB_QPS_SQD);
	KUNIT_EXPECT_EQ(test, modify_qp(qp, &attr, claiming), 0);
	move_qp(test, qp, IB_QPS_ERR);
	EXPECT_REFUSED(test, modify_qp(qp, &attr, claiming), -EINVAL, "in state 6, not 5");
	attr.qp_state = IB_QPS_ERR + 1;
	EXPECT_REFUSED(test, modify_qp(qp, &attr, IB_QP_STATE), -EINVAL, "from state 6 to 7");
}

static void a_reset_leaves_no_connection_to_modify(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);
	struct test_qp *gsi = make_qp(test, IB_QPT_GSI, 1, NULL);
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS, .cur_qp_state = IB_QPS_SQE };

	mthca_card_halt(&fake->card, NULL);
	KUNIT_EXPECT_EQ(test, modify_qp(gsi, &attr, IB_QP_STATE | IB_QP_CUR_STATE), 0);
	KUNIT_EXPECT_EQ(test, modify_qp(gsi, &attr, IB_QP_STATE), -EIO);
	attr.cur_qp_state = IB_QPS_RTS;
	KUNIT_EXPECT_EQ(test, modify_qp(gsi, &attr, IB_QP_STATE | IB_QP_CUR_STATE), -EIO);
	fixture_replay(test);
	KUNIT_EXPECT_LT(test, modify_qp(qp, &attr, IB_QP_STATE), 0);
}

static void an_address_must_be_one_of_the_cards(struct kunit *test)
{
	struct ib_ah *ah = kunit_kzalloc(test, ops()->size_ib_ah, GFP_KERNEL);
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);
	struct ib_qp_attr attr = { .alt_port_num = 1 };
	struct rdma_ah_init_attr init = { .ah_attr = &attr.alt_ah_attr };

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ah);
	ah->device = qp->ib->device;
	EXPECT_REFUSED(test, ops()->create_ah(ah, &init, NULL), -EINVAL, "no port 0");
	attr.alt_ah_attr.port_num = 3;
	EXPECT_REFUSED(test, ops()->create_ah(ah, &init, NULL), -EINVAL, "no port 3");
	attr.alt_ah_attr.ah_flags = IB_AH_GRH;
	attr.alt_ah_attr.grh.sgid_index = 32;
	EXPECT_REFUSED(test, modify_qp(qp, &attr, IB_QP_ALT_PATH), -EINVAL, "only 32 GIDs");
	move_qp(test, qp, IB_QPS_SQD);
	attr.ah_attr = attr.alt_ah_attr;
	EXPECT_REFUSED(test, modify_qp(qp, &attr, IB_QP_AV), -EINVAL, "only 32 GIDs");
}

static void cqs_and_srqs_have_their_limits(struct kunit *test)
{
	struct ib_srq *srq = make_srq(test, 3, 1)->ib;
	struct ib_cq *cq = make_cq(test, 3)->ib;
	u32 most = BY_FAMILY(4, 3);

#define MODIFY(limit, mask) \
	ops()->modify_srq(srq, &(struct ib_srq_attr){ .srq_limit = limit }, mask, NULL)
#define CREATE(...)	ops()->create_srq(srq, &(struct ib_srq_init_attr){ __VA_ARGS__ }, NULL)
	EXPECT_REFUSED(test, mthca_create_cq(cq, &(struct ib_cq_init_attr){ 1, .flags = 1 }, NULL),
		       -EOPNOTSUPP, "no flags");
	EXPECT_REFUSED(test, mthca_create_cq(cq, &(struct ib_cq_init_attr){}, NULL), -EINVAL,
		       "entries, not 0");
	EXPECT_REFUSED(test, CREATE(.srq_type = IB_SRQT_XRC), -EOPNOTSUPP, "no SRQs of type");
	EXPECT_REFUSED(test, CREATE(.attr.max_sge = 100), -EINVAL, "at most");
	EXPECT_REFUSED(test, MODIFY(1, IB_SRQ_MAX_WR), -EINVAL, "resized");
	EXPECT_REFUSED(test, MODIFY(most + 1, IB_SRQ_LIMIT), -EINVAL, "fewer than the limit");
	EXPECT_REFUSED(test, MODIFY(most + 1, 0), 0, "");
	KUNIT_EXPECT_EQ(test, MODIFY(most, IB_SRQ_LIMIT), 0);
	KUNIT_EXPECT_EQ(test, command(test, CMD_ARM_SRQ)->in, 3);
#undef MODIFY
#undef CREATE
}

static void a_region_must_fit_its_addresses(struct kunit *test)
{
	struct ib_pd *pd = the_pd(test);

#define REGISTER(...)	PTR_ERR_OR_ZERO(mthca_reg_user_mr(pd, __VA_ARGS__, NULL))
#define ALLOCATE(...)	PTR_ERR_OR_ZERO(ops()->alloc_mr(pd, __VA_ARGS__))
	EXPECT_REFUSED(test, REGISTER(PAGE_SIZE - 1, 2, U64_MAX, 0), -EINVAL, "address space");
	EXPECT_REFUSED(test, REGISTER(1, 1, 2, 0), -EINVAL, "same offset");
	EXPECT_REFUSED(test, REGISTER(1, 1, 1, IB_ZERO_BASED), -EINVAL, "same offset");
	EXPECT_REFUSED(test, ALLOCATE(IB_MR_TYPE_SG_GAPS, 1), -EINVAL, "plain list");
	EXPECT_REFUSED(test, ALLOCATE(IB_MR_TYPE_MEM_REG, 0), -EINVAL, "plain list");
	EXPECT_REFUSED(test, ALLOCATE(IB_MR_TYPE_MEM_REG, SZ_1M), -EINVAL, "plain list");
#undef REGISTER
#undef ALLOCATE
}

static void an_empty_list_posts_nothing(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UC, 1, NULL);
	struct test_srq *srq = make_srq(test, 1, 1);
	struct ib_recv_wr wide = { .num_sge = 9 };

	fixture_forget();
	KUNIT_EXPECT_EQ(test, ib_post_send(qp->ib, NULL, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_post_recv(qp->ib, NULL, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_post_srq_recv(srq->ib, NULL, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_post_srq_recv(srq->ib, &wide, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, fake->access_count, 0);
}

/* Leaves @pool from 0 to 3 numbers, so that one verb after another finds it empty. */
static void exhaust(struct kunit *test, int (*tour)(struct kunit *test), struct mthca_pool *pool,
		    const char *cause)
{
	unsigned long *used = kunit_kcalloc(test, BITS_TO_LONGS(pool->size), sizeof(long), GFP_KERNEL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, used);
	bitmap_copy(used, pool->used, pool->size);
	for (u32 left = 0; left < 4; left++) {
		int err;

		bitmap_fill(pool->used, pool->size);
		mthca_pool_put_run(pool, pool->size - left, left);
		fixture_forget();
		err = tour(test);
		if (err || !left) {
			KUNIT_EXPECT_EQ_MSG(test, err, -ENOMEM, "%s", cause);
			KUNIT_EXPECT_TRUE_MSG(test, left || strstr(fake->printed, cause), "%s", cause);
		}
		destroy_all();
		KUNIT_EXPECT_EQ(test, bitmap_weight(pool->used, pool->size), pool->size - left);
	}
	bitmap_copy(pool->used, used, pool->size);
	pool->lowest_free[false] = pool->first_for_users;
	pool->lowest_free[true] = pool->first_for_users;
}

static void each_table_can_run_out(struct kunit *test)
{
	int (* const tours[])(struct kunit *test) = { tour_as_process, tour_as_kernel };
	struct mthca_resources *res = the_dev()->res;

	exhaust(test, tour_as_process, &the_dev()->uar->others, "every doorbell page");
	for (int i = 0; i < ARRAY_SIZE(tours); i++) {
		exhaust(test, tours[i], &res->pds, "no PD is free");
		exhaust(test, tours[i], &res->cqs.pool, "num_cq");
		exhaust(test, tours[i], &res->srqs.pool, "no SRQ is free");
		exhaust(test, tours[i], &res->qps.pool, "raise num_qp");
		exhaust(test, tours[i], &res->mtts, "raise num_mtt");
		exhaust(test, tours[i], &res->mpts, "raise num_mpt");
	}
}

static void a_reset_ends_the_context_of_a_process(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, tour_as_process(test), 0);
	mthca_card_halt(&fake->card, NULL);
	fixture_replay(test);
	for (unsigned int verb = 0; verb < TOUR_VERBS; verb++) {
		fixture_forget();
		KUNIT_EXPECT_EQ_MSG(test, tour_repeat(test, verb), -EIO, "verb %u", verb);
		EXPECT_PRINTED(test, "has been reset since");
	}
	fixture_forget();
	destroy_all();
	KUNIT_EXPECT_TRUE(test, !fake_find(CMD_HW2SW_MPT) && !fake_find(CMD_2RST));

	mthca_card_halt(&fake->card, NULL);
	EXPECT_REFUSED(test, tour_as_process(test), -EAGAIN, "the card has failed");
}

static void a_refusal_that_is_the_callers_fault_is_no_command_error(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 7);

	fake->replies.refused = CMD_RESIZE_CQ;
	fake->replies.status = 0x40;
	KUNIT_EXPECT_EQ(test, ib_resize_cq(cq->ib, 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_COMMAND_ERRORS), 0);
}

static void bounce_buffers_cannot_be_shared(struct kunit *test)
{
	struct ib_pd *pd = the_pd(test);

	fake->bounces = true;
	EXPECT_REFUSED(test, PTR_ERR(mthca_reg_user_mr(pd, SZ_1M, 1, SZ_1M, 0, NULL)), -EOPNOTSUPP,
		       "boot without swiotlb=force");
}

static struct kunit_case refusal_cases[] = {
	ON_SINAI(a_qp_must_be_of_a_kind_that_the_chip_has),
	ON_SINAI(a_qp_must_be_in_the_state_that_is_claimed),
	ON_SINAI(a_reset_leaves_no_connection_to_modify),
	ON_TAVOR(an_address_must_be_one_of_the_cards),
	ON_FAMILIES(cqs_and_srqs_have_their_limits),
	ON_SINAI(a_region_must_fit_its_addresses),
	ON_FAMILIES(an_empty_list_posts_nothing),
	ON_FAMILIES(each_table_can_run_out),
	ON_FAMILIES(a_reset_ends_the_context_of_a_process),
	ON_SINAI(a_refusal_that_is_the_callers_fault_is_no_command_error),
	ON_SINAI(bounce_buffers_cannot_be_shared),
	{}
};

FIXTURE_SUITE(refusal, set_up);
