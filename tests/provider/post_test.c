// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting. The first cases are the golden vectors of the hardware reference, chapters 08 and 09. */

#include "fake.h"

static struct ibv_qp_ex *extended(struct ibv_qp *qp)
{
	return &to_mthca_qp(qp)->ibv.qp_ex;
}

static void expect_golden_batch(struct ibv_qp *qp)
{
	expect(words_are(wqe_at(qp, 0x100), "00000148 000000C3"));
	expect(words_are(wqe_at(qp, 0x140), BY_FAMILY("0000018B 00000002 00000001 00000000",
						      "0000018B 00000082 00000001 00000000")));
	expect(words_are(wqe_at(qp, 0x150), "00007F00 11223000 00BEEF00 00000000"));
	expect(words_are(wqe_at(qp, 0x160), "00001000 " DATA_WORDS));
	expect(words_are(wqe_at(qp, 0x180), BY_FAMILY("00000000 00000000 00000009 01020304",
						      "000001C0 00000000 00000009 01020304")));
	expect(words_are(wqe_at(qp, 0x190), "80000005 68656C6C 6F000000 00000000"));
	expect(!fake.memfree || words_are(to_mthca_qp(qp)->sq.db_rec.hw, "00000003 00040660"));
	expect(rung(BY_FAMILY("10:00000168 00040603", "10:02000128 00040603")));
}

static struct ibv_qp *after_golden_send(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);

	expect(!post_sends(qp, 1, 7));
	expect(words_are(wqe_at(qp, 0x1c0), "0000010A 00000082"));
	expect(words_are(wqe_at(qp, 0x100), BY_FAMILY("00000000 00000000 0000000B 00000000",
						      "00000140 00000000 0000000B 00000000")));
	expect(words_are(wqe_at(qp, 0x110), "00000020 " DATA_WORDS));
	expect(rung(BY_FAMILY("10:0000010A 00040602", "10:0100000A 00040602")));
	return qp;
}

static void golden_sends(void)
{
	struct ibv_qp *qp = after_golden_send();
	struct ibv_send_wr hello = {
		.sg_list = &(struct ibv_sge){ (uintptr_t)"hello", 5 }, .num_sge = 1,
		.opcode = IBV_WR_SEND_WITH_IMM, .imm_data = htobe32(0x01020304),
		.send_flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE,
	};
	struct ibv_send_wr write = {
		.next = &hello, .sg_list = DATA(4096), .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_FENCE, .wr.rdma = { 0x7f0011223000, 0xbeef00 },
	}, *bad;

	expect(!fake.ops.post_send(qp, &write, &bad));
	expect_golden_batch(qp);
}

static void golden_sends_by_the_extended_calls(void)
{
	struct ibv_qp_ex *qp = extended(after_golden_send());

	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_FENCE;
	ibv_wr_rdma_write(qp, 0xbeef00, 0x7f0011223000);
	ibv_wr_set_sge(qp, 0x2a00, 0x123456000, 4096);
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send_imm(qp, htobe32(0x01020304));
	ibv_wr_set_inline_data(qp, (char []){ "hello" }, 5);
	expect(rung(""));
	expect(!ibv_wr_complete(qp));
	expect_golden_batch(&qp->qp_base);
}

static void golden_datagram(void)
{
	struct ibv_ah *ah = make_ah(IBV_RATE_MAX);
	struct ibv_send_wr send = {
		.sg_list = DATA(256), .num_sge = 1, .opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED, .wr.ud = { ah, 0x48, 0x11111111 },
	}, *bad;
	const struct mthca_hw_av_pointer *pointer;
	struct ibv_qp *qp;

	fake.next_qpn = 0x407;
	qp = make_qp(IBV_QPT_UD, 4);
	expect(!fake.ops.post_send(qp, &send, &bad));
	pointer = wqe_at(qp, 0x110);
	expect(fake.memfree || words_are(pointer, "00000000 00002B00"));
	expect(words_are(BY_FAMILY((void *)(uintptr_t)be64toh(pointer->address), (void *)pointer),
			 "01000007 00000005 00003000 00000000 00000000 00000000 00000000 00000002"));
	expect(words_are(wqe_at(qp, 0x130), "00000048 11111111 00000000 00000000"));
	expect(words_are(wqe_at(qp, 0x140), "00000100 " DATA_WORDS));
	expect(rung(BY_FAMILY("10:0000010A 00040705", "10:0100000A 00040705")));
}

static void golden_receives(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 4);
	struct ibv_srq *srq = make_srq(3);
	void *shared = to_mthca_srq(srq)->qbuf.start;

	expect(!post_recvs(qp, 1, 0));
	expect(words_are(wqe_at(qp, 0xc0), BY_FAMILY("00000001 00000082", "00000000 00000004")));
	expect(words_are(wqe_at(qp, 0), BY_FAMILY("00000041 00000080 00000008 00000000",
						  "00000040 00000004 00000000 00000000")));
	expect(words_are(wqe_at(qp, 0x10), "00000800 " DATA_WORDS));
	expect(!fake.memfree || words_are(wqe_at(qp, 0x20), "00000000 00000100 00000000 00000000"));
	expect(!fake.memfree || words_are(to_mthca_qp(qp)->rq.db_rec.hw, "00000001 00040680"));
	expect(rung(BY_FAMILY("18:00000002 00040601", "")));

	expect(!post_recvs(make_qp_on(IBV_QPT_RC, 4, qp->send_cq, srq), 1, 0));
	expect(words_are(shared, "00000041 00000000 00000000"));
	expect(words_are(shared + 0x10, "00000800 " DATA_WORDS " 00000000 00000100"));
	expect(BY_FAMILY(words_are(shared + 0xc4, "00000080"),
			 words_are(to_mthca_srq(srq)->db_rec.hw, "00000001 000052A0")));
	expect(rung(BY_FAMILY("18:00000000 00005201", "")));
}

static void long_lists_take_several_doorbells(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 1024);

	expect(!post_sends(qp, 511, 0));
	expect(rung(BY_FAMILY("10:0001000A 00040602",
			      "10:FF00000A 00040602 10:FF00FF0A 00040602 10:0101FE0A 00040602")));
	expect(!post_recvs(qp, 513, 0));
	expect(rung(BY_FAMILY("18:00000002 00040600 18:00004002 00040600 18:00008002 00040601", "")));
	expect(!post_recvs(make_qp_on(IBV_QPT_RC, 1, qp->send_cq, make_srq(600)), 512, 0));
	expect(rung(BY_FAMILY("18:00000000 00005200 18:00004000 00005200", "")));
}

static void two_gib_are_written_as_zero(void)
{
	struct ibv_qp_ex *qp = extended(make_qp(IBV_QPT_RC, 4));

	ibv_wr_start(qp);
	ibv_wr_send(qp);
	ibv_wr_set_sge(qp, 0x2a00, 0x123456000, 1U << 31);
	expect(!ibv_wr_complete(qp));
	expect(words_are(wqe_at(&qp->qp_base, 0x110), "00000000 " DATA_WORDS));
	expect(rung(BY_FAMILY("10:0000010A 00040602", "10:0100000A 00040602")));
}

static void an_aborted_or_empty_batch_posts_nothing(void)
{
	struct ibv_qp_ex *qp = extended(make_qp(IBV_QPT_RC, 4));

	ibv_wr_start(qp);
	for (int i = 0; i < 9; i++) {
		ibv_wr_atomic_fetch_add(qp, 1, 8, 1);
		ibv_wr_set_sge_list(qp, 1, DATA(8));
	}
	ibv_wr_abort(qp);
	ibv_wr_start(qp);
	expect(!ibv_wr_complete(qp));
	expect(rung("") && words_are(wqe_at(&qp->qp_base, 0x1c4), "00000000"));

	expect(!post_sends(&qp->qp_base, 4, 0));
	expect(rung(BY_FAMILY("10:0000010A 00040602", "10:0400000A 00040602")));
}

static void bad_wr_is_the_request_that_was_refused(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_UD, 4);
	struct ibv_send_wr nowhere = { .opcode = IBV_WR_SEND }, *bad_send = NULL;
	struct ibv_recv_wr second = { .num_sge = -1 }, first = { .next = &second }, *bad_recv = NULL;

	expect(fake.ops.post_send(qp, &nowhere, &bad_send) == EINVAL && bad_send == &nowhere);
	expect(fake.ops.post_recv(qp, &first, &bad_recv) == EINVAL && bad_recv == &second);
	expect(rung(BY_FAMILY("18:00000001 00040601", "")));
	bad_recv = NULL;
	expect(fake.ops.post_srq_recv(make_srq(3), &first, &bad_recv) == EINVAL &&
	       bad_recv == &second);
}

static void *post_many(void *qp)
{
	for (int i = 0; i < 500; i++)
		expect(!post_sends(qp, 1, 0));
	return NULL;
}

static void threads_share_a_queue(void)
{
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, 1024);
	struct mthca_wq *sq = &to_mthca_qp(qp)->sq;
	pthread_t other;

	expect(sq->lock.needed && to_mthca_cq(qp->send_cq)->lock.needed);
	expect(!pthread_create(&other, NULL, post_many, qp));
	post_many(qp);
	pthread_join(other, NULL);
	expect(sq->head == 1000 && sq->last == &sq->slots[999]);
}

const struct test_case post_cases[] = {
	CASE(golden_sends),
	CASE(golden_sends_by_the_extended_calls),
	CASE(golden_datagram),
	CASE(golden_receives),
	CASE(long_lists_take_several_doorbells),
	CASE(two_gib_are_written_as_zero),
	CASE(an_aborted_or_empty_batch_posts_nothing),
	CASE(bad_wr_is_the_request_that_was_refused),
	CASE(threads_share_a_queue),
	{}
};
