// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Fast registration in software: hardware reference, chapter 06, sections 7 and 8. */

#include "base/fatal.h"
#include "driver.h"
#include "fixture.h"
#include "mem/resources.h"

static struct test_qp *qp;
static struct ib_mr *mr;

/* How things stood when the chip was last asked to forget keys */
static struct {
	unsigned int count;
	u8 status;
	bool rung;
	bool from_tasklet;
} at_sync;

static void watch_syncs(const struct fake_command *told)
{
	if (told->opcode != CMD_SYNC_TPT)
		return;
	at_sync.count++;
	at_sync.from_tasklet = in_serving_softirq();
	at_sync.status = fake_get(fake_mpt(mr->rkey), 0) >> 24;
	at_sync.rung = !writes_match(FAKE_UAR, FAKE_KERNEL_UAR + SEND_DOORBELL, "%s", "");
}

static int set_up(struct kunit *test)
{
	int err = fixture_start_with_fast_reg(test);

	if (err)
		return err;
	mr = make_fast_mr(test);
	qp = make_qp(test, IB_QPT_RC, 4, NULL);
	memset(&at_sync, 0, sizeof(at_sync));
	fake->replies.during = watch_syncs;
	return 0;
}

static int post(const struct ib_send_wr *wr)
{
	int err = ib_post_send(qp->ib, wr, NULL);

	driver_settle_send_queue(qp->ib);
	return err;
}

static int post_register(u32 key, int access, unsigned int flags)
{
	struct ib_reg_wr request = {
		.wr = { .wr_id = 1, .opcode = IB_WR_REG_MR, .send_flags = flags },
		.mr = mr, .key = key, .access = access,
	};

	return post(&request.wr);
}

static int post_invalidate(u32 key, unsigned int flags)
{
	return post(&(struct ib_send_wr){ .wr_id = 2, .opcode = IB_WR_LOCAL_INV,
					  .send_flags = flags, .ex.invalidate_rkey = key });
}

static void register_quietly(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, post_register(mr->rkey, IB_ACCESS_REMOTE_READ, 0), 0);
	fixture_forget();
}

static void expect_completion(struct kunit *test, u32 slot, u64 id, enum ib_wc_opcode opcode)
{
	struct ib_wc wc;

	add_cqe(qp->cq, qp->qpn, send_slot(qp, slot), CQE_SENT(0x00));
	KUNIT_ASSERT_EQ(test, ib_poll_cq(qp->cq->ib, 1, &wc), 1);
	KUNIT_EXPECT_EQ(test, wc.wr_id, id);
	KUNIT_EXPECT_EQ(test, wc.opcode, opcode);
}

static void registering_writes_the_tables_and_posts_a_nop(struct kunit *test)
{
	u32 key = mr->rkey, stored = BY_FAMILY(key, ror32(key, 8));
	const __be32 *mpt = fake_mpt(key);

	fixture_forget();
	KUNIT_ASSERT_EQ(test, post_register(key, IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE,
					    IB_SEND_SIGNALED), 0);
	EXPECT_WORDS(test, mpt, "00022D00 00000001 %08X 00000007 %s %08X",
		     stored, "00000000 12341000 00000000 00002800", stored);
	EXPECT_WORDS(test, fake_table(fake_be64(mpt + 0x2c / 4)),
		     "00000000 12340001 00000000 12342001");
	EXPECT_WORDS(test, wqe(qp, 0x108), "00000009");
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s ......01", BY_FAMILY("00000100", "01000000"));
	KUNIT_EXPECT_EQ(test, fake->command_count, 0);
	expect_completion(test, 0, 1, IB_WC_REG_MR);
}

static void what_firmware_stored_in_an_entry_stays(struct kunit *test)
{
	register_quietly(test);
	KUNIT_EXPECT_EQ(test, fake_get(fake_mpt(mr->rkey), 0x3c), FAKE_FIRMWARES_WORD);
}

static void an_invalidation_is_reported_only_after_a_sync(struct kunit *test)
{
	register_quietly(test);
	KUNIT_ASSERT_EQ(test, post_invalidate(mr->rkey, IB_SEND_SIGNALED), 0);
	KUNIT_EXPECT_EQ(test, at_sync.count, 1);
	KUNIT_EXPECT_EQ(test, at_sync.status, 0xf0);
	KUNIT_EXPECT_FALSE(test, at_sync.rung);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s ......01", BY_FAMILY("00000140", "01000100"));
	expect_completion(test, 1, 2, IB_WC_LOCAL_INV);
}

static void what_follows_an_unsignalled_invalidation_waits_too(struct kunit *test)
{
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED };
	struct ib_send_wr invalidate = { .next = &send, .opcode = IB_WR_LOCAL_INV,
					 .ex.invalidate_rkey = mr->rkey };

	register_quietly(test);
	KUNIT_ASSERT_EQ(test, post(&invalidate), 0);
	KUNIT_EXPECT_EQ(test, at_sync.count, 1);
	KUNIT_EXPECT_FALSE(test, at_sync.rung);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s ......01", BY_FAMILY("00000140", "02000100"));
}

static void a_key_is_used_again_only_after_a_sync(struct kunit *test)
{
	register_quietly(test);
	KUNIT_ASSERT_EQ(test, post_register(mr->rkey, 0, 0), 0);
	KUNIT_EXPECT_EQ(test, at_sync.count, 1);
	KUNIT_EXPECT_EQ(test, at_sync.status, 0xf0);
	KUNIT_EXPECT_FALSE(test, at_sync.rung);
	EXPECT_WORDS(test, fake_mpt(mr->rkey), "000.0500");
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "........ ......01");
}

static void an_invalidation_waits_for_sends_that_use_the_key(struct kunit *test)
{
	struct ib_sge sge = { .addr = mr->iova, .length = 8, .lkey = mr->lkey };
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };

	register_quietly(test);
	KUNIT_ASSERT_EQ(test, post(&send), 0);
	KUNIT_ASSERT_EQ(test, post_invalidate(mr->rkey, IB_SEND_SIGNALED), 0);
	EXPECT_WORDS(test, fake_mpt(mr->rkey), "00......");
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "......%cA ......02", BY_FAMILY('4', '0'));

	/* The driver asks for this completion itself, and keeps it to itself. */
	EXPECT_WORDS(test, wqe(qp, 0x148), "00000009");
	complete_send(qp, 1);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "");
	driver_settle_send_queue(qp->ib);
	EXPECT_WORDS(test, fake_mpt(mr->rkey), "F0......");
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s ......01", BY_FAMILY("00000180", "01000200"));
	expect_completion(test, 2, 2, IB_WC_LOCAL_INV);
}

static void an_invalidation_passes_sends_that_use_another_key(struct kunit *test)
{
	struct ib_sge sge = { .length = 8, .lkey = mr->lkey + 0x100 };
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };

	register_quietly(test);
	KUNIT_ASSERT_EQ(test, post(&send), 0);
	KUNIT_ASSERT_EQ(test, post_invalidate(mr->rkey, IB_SEND_SIGNALED), 0);
	KUNIT_EXPECT_EQ(test, at_sync.count, 1);
	KUNIT_EXPECT_EQ(test, at_sync.status, 0xf0);
}

static void nothing_waits_where_the_request_count_wraps(struct kunit *test)
{
	driver_age_send_queue(qp->ib, U32_MAX);
	register_quietly(test);
	KUNIT_ASSERT_EQ(test, post_invalidate(mr->rkey, IB_SEND_SIGNALED), 0);
	KUNIT_EXPECT_EQ(test, at_sync.count, 1);
	expect_completion(test, 1, 2, IB_WC_LOCAL_INV);
}

static void bad_requests_change_nothing(struct kunit *test)
{
	__be32 before[16];

	memcpy(before, fake_mpt(mr->rkey), sizeof(before));
	KUNIT_EXPECT_EQ(test, post_register(mr->rkey ^ 0x100, 0, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, post_register(mr->rkey, IB_ACCESS_REMOTE_WRITE, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, post_invalidate(qp->lkey, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, post_invalidate(mr->rkey ^ BIT(30), 0), -EINVAL);
	mr->length = 0x3001;
	KUNIT_EXPECT_EQ(test, post_register(mr->rkey, 0, 0), -EINVAL);
	EXPECT_NO_DOORBELL(test, SEND_DOORBELL);
	KUNIT_EXPECT_EQ(test, memcmp(before, fake_mpt(mr->rkey), sizeof(before)), 0);
}

static void a_halt_flushes_all_but_unsignalled_key_changes(struct kunit *test)
{
	register_quietly(test);
	KUNIT_ASSERT_EQ(test, post(&(struct ib_send_wr){ .wr_id = 3, .opcode = IB_WR_SEND }), 0);
	KUNIT_ASSERT_EQ(test, post_invalidate(mr->rkey, IB_SEND_SIGNALED), 0);
	fixture_halt();
	KUNIT_ASSERT_EQ(test, post_invalidate(mr->rkey, 0), 0);

	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "3!5 2!5");
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(qp->cq->ib, IB_CQ_NEXT_COMP |
					       IB_CQ_REPORT_MISSED_EVENTS), 0);
}

static void a_sync_needs_no_thread(struct kunit *test)
{
	register_quietly(test);
	KUNIT_ASSERT_EQ(test, post_invalidate(mr->rkey, 0), 0);
	KUNIT_EXPECT_TRUE(test, at_sync.from_tasklet);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_KEY_SYNCS), 1);
}

/* Invalidates the region's key. Returns the token of the sync, which gets no answer. */
static u16 invalidate_in_vain(struct kunit *test)
{
	register_quietly(test);
	fake->replies.ignored = CMD_SYNC_TPT;
	KUNIT_ASSERT_EQ(test, post_invalidate(mr->rkey, IB_SEND_SIGNALED), 0);
	fake->replies.ignored = 0;
	EXPECT_NO_DOORBELL(test, SEND_DOORBELL);
	return command(test, CMD_SYNC_TPT)->token;
}

static void answer(u16 token, u8 status)
{
	fake_put(fake->regs, FAKE_HCR + 0x18, 0);
	fake_add_event(fake->command_eq, 0x0a, token, status);
	fake_fire(fake->command_eq);
	driver_settle_send_queue(qp->ib);
}

static void a_sync_covers_only_what_came_before_it(struct kunit *test)
{
	u16 token = invalidate_in_vain(test);

	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	KUNIT_ASSERT_EQ(test, post_register(mr->rkey, 0, 0), 0);
	KUNIT_ASSERT_EQ(test, post_invalidate(mr->rkey, IB_SEND_SIGNALED), 0);
	KUNIT_EXPECT_EQ(test, fake->command_count, 1);

	/* The first invalidation and the registration go to the chip, the second not yet. */
	fake->replies.ignored = CMD_SYNC_TPT;
	answer(token, 0);
	fake->replies.ignored = 0;
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s ......01", BY_FAMILY("00000140", "02000100"));
	KUNIT_EXPECT_EQ(test, fake->command_count, 2);
	answer(command(test, CMD_SYNC_TPT)->token, 0);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s ......01", BY_FAMILY("000001C0", "01000300"));
}

static void destroy_the_qp(void)
{
	destroy(qp->ib);
}

/* The answer would wake the QP's tasklet. */
static void destroying_a_qp_waits_for_its_sync(struct kunit *test)
{
	u16 token = invalidate_in_vain(test);

	fake_put(fake->regs, FAKE_HCR + 0x18, 0);
	fake_note_hold();
	KUNIT_EXPECT_TRUE(test, fake_waits(destroy_the_qp));
	fake_add_event(fake->command_eq, 0x0a, token, 0);
	fake_fire(fake->command_eq);
	fake_let_go();
}

static void a_sync_waits_for_a_busy_register(struct kunit *test)
{
	struct ib_send_wr invalidate = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = mr->rkey };

	register_quietly(test);
	fake_put(fake->regs, FAKE_HCR + 0x18, 0x00800004);
	/* The tasklet runs at the end of this. */
	local_bh_disable();
	KUNIT_EXPECT_EQ(test, ib_post_send(qp->ib, &invalidate, NULL), 0);
	local_bh_enable();
	msleep(20);
	KUNIT_EXPECT_EQ(test, fake->access_count, 0);

	fake_put(fake->regs, FAKE_HCR + 0x18, 0);
	driver_settle_send_queue(qp->ib);
	KUNIT_EXPECT_EQ(test, at_sync.count, 1);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "........ ......01");
}

static void expect_flushed_by_a_halt(struct kunit *test, const char *cause)
{
	KUNIT_ASSERT_TRUE(test, mthca_failed(the_dev()));
	EXPECT_PRINTED(test, cause);
	fixture_halt();
	driver_settle_send_queue(qp->ib);
	EXPECT_NO_DOORBELL(test, SEND_DOORBELL);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "2!5");
}

static void a_refused_sync_halts_the_chip(struct kunit *test)
{
	answer(invalidate_in_vain(test), 0x01);
	expect_flushed_by_a_halt(test, "SYNC_TPT failed");
}

static void watch_after(unsigned int seconds)
{
	fake_pass_time((u64)seconds * NSEC_PER_SEC);
	mthca_wake_watch(the_dev());
	flush_delayed_work(&the_dev()->fatal->watch);
}

static void an_unanswered_sync_halts_the_chip(struct kunit *test)
{
	invalidate_in_vain(test);
	watch_after(60);
	KUNIT_EXPECT_FALSE(test, mthca_failed(the_dev()));
	watch_after(1);
	expect_flushed_by_a_halt(test, "no answer to SYNC_TPT within 60 s");
}

static void an_answer_without_its_interrupt_ends_a_sync(struct kunit *test)
{
	u16 token = invalidate_in_vain(test);

	fake_put(fake->regs, FAKE_HCR + 0x18, 0);
	fake_add_event(fake->command_eq, 0x0a, token, 0);
	watch_after(61);
	driver_settle_send_queue(qp->ib);
	KUNIT_EXPECT_FALSE(test, mthca_failed(the_dev()));
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "........ ......01");
}

static void a_mapping_must_suit_the_region_and_the_chip(struct kunit *test)
{
	struct scatterlist sg;

	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = SZ_1M;
	sg_dma_len(&sg) = 5 * SZ_64K;
	KUNIT_EXPECT_EQ(test, ib_map_mr_sg(mr, &sg, 1, NULL, 3 * SZ_4K), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_map_mr_sg(mr, &sg, 1, NULL, SZ_2K), -EINVAL);
	KUNIT_EXPECT_EQ(test, post_register(mr->rkey, 0, 0), -EINVAL);

	ib_map_mr_sg(mr, &sg, 1, NULL, SZ_64K);
	KUNIT_EXPECT_LE(test, mr->length, 4 * SZ_64K);
	KUNIT_EXPECT_EQ(test, post_register(mr->rkey, 0, 0), 0);
	mr->iova++;
	mr->length = U64_MAX;
	KUNIT_EXPECT_EQ(test, post_register(mr->rkey, 0, 0), -EINVAL);
}

static void a_fenced_invalidation_waits_for_reads(struct kunit *test)
{
	struct ib_rdma_wr read = { .wr = { .wr_id = 7, .opcode = IB_WR_RDMA_READ } };

	register_quietly(test);
	KUNIT_ASSERT_EQ(test, post(&read.wr), 0);
	KUNIT_ASSERT_EQ(test, post_invalidate(mr->rkey, IB_SEND_FENCE), 0);
	KUNIT_EXPECT_EQ(test, at_sync.count, 0);
	add_cqe(qp->cq, qp->qpn, send_slot(qp, 1), CQE_SENT(0x10));
	drain(qp->cq);
	driver_settle_send_queue(qp->ib);
	KUNIT_EXPECT_EQ(test, at_sync.count, 1);
	EXPECT_WORDS(test, wqe(qp, send_slot(qp, 1)), "......80 000000C1");
}

static void fast_regions_share_the_kernels_reserve(struct kunit *test)
{
	struct mthca_pool *mpts = &the_dev()->res->mpts;
	u32 used = bitmap_weight(mpts->used, mpts->first_for_users);

	make_fast_mr(test);
	KUNIT_EXPECT_GT(test, bitmap_weight(mpts->used, mpts->first_for_users), used);
}

static struct kunit_case fast_reg_cases[] = {
	ON_FAMILIES(registering_writes_the_tables_and_posts_a_nop),
	ON_SINAI(what_firmware_stored_in_an_entry_stays),
	ON_FAMILIES(an_invalidation_is_reported_only_after_a_sync),
	ON_FAMILIES(what_follows_an_unsignalled_invalidation_waits_too),
	ON_FAMILIES(a_key_is_used_again_only_after_a_sync),
	ON_FAMILIES(an_invalidation_waits_for_sends_that_use_the_key),
	ON_FAMILIES(an_invalidation_passes_sends_that_use_another_key),
	ON_FAMILIES(nothing_waits_where_the_request_count_wraps),
	ON_FAMILIES(bad_requests_change_nothing),
	ON_FAMILIES(a_halt_flushes_all_but_unsignalled_key_changes),
	ON_SINAI(a_sync_needs_no_thread),
	ON_FAMILIES(a_sync_covers_only_what_came_before_it),
	ON_SINAI(destroying_a_qp_waits_for_its_sync),
	ON_SINAI(a_sync_waits_for_a_busy_register),
	ON_SINAI(a_refused_sync_halts_the_chip),
	ON_SINAI(an_unanswered_sync_halts_the_chip),
	ON_SINAI(an_answer_without_its_interrupt_ends_a_sync),
	ON_SINAI(a_mapping_must_suit_the_region_and_the_chip),
	ON_FAMILIES(a_fenced_invalidation_waits_for_reads),
	ON_SINAI(fast_regions_share_the_kernels_reserve),
	{}
};

FIXTURE_SUITE(fast_reg, set_up);
