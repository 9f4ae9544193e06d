// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Decoding CQEs: hardware reference, chapter 05, sections 2, 3 and 7. */

#include "fixture.h"

#define STALE	0x5a

/* Polls into stale memory, so that a field which the driver skips shows. */
static void poll_one(struct kunit *test, struct test_qp *qp, struct ib_wc *wc, u64 id)
{
	memset(wc, STALE, sizeof(*wc));
	KUNIT_ASSERT_EQ(test, ib_poll_cq(qp->cq->ib, 1, wc), 1);
	KUNIT_EXPECT_EQ(test, wc->wr_id, id);
	KUNIT_EXPECT_PTR_EQ(test, wc->qp, qp->ib);
}

/* Posts request @id on a QP with one slot each way, and returns its CQE to fill in. */
static __be32 *complete_next(struct kunit *test, struct test_qp *qp, bool send,
			     u32 last_word, u64 id)
{
	if (send)
		post_sends(test, qp, 1, id);
	else
		post_recvs(test, qp, 1, id);
	return add_cqe(qp->cq, qp->qpn, send ? send_slot(qp, 0) : 0, last_word);
}

static void an_empty_poll_touches_nothing(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);
	struct ib_wc wc[2];

	memset(wc, STALE, sizeof(wc));
	post_sends(test, qp, 1, 0);
	KUNIT_EXPECT_EQ(test, ib_poll_cq(qp->cq->ib, 2, wc), 0);
	complete_send(qp, 0);
	KUNIT_EXPECT_EQ(test, ib_poll_cq(qp->cq->ib, 0, wc), 0);
	KUNIT_EXPECT_TRUE(test, !memchr_inv(wc, STALE, sizeof(wc)));
	EXPECT_NO_DOORBELL(test, CQ_DOORBELL);

	KUNIT_EXPECT_EQ(test, ib_poll_cq(qp->cq->ib, 2, wc), 1);
	KUNIT_EXPECT_TRUE(test, !memchr_inv(&wc[1], STALE, sizeof(wc[1])));
}

static void every_opcode(struct kunit *test)
{
	static const struct {
		u32 last_word;
		enum ib_wc_opcode opcode;
		bool immediate;
		u32 bytes;		/* 0 where it means nothing */
	} rows[] = {
		{ CQE_SENT(0x08), IB_WC_RDMA_WRITE },
		{ CQE_SENT(0x09), IB_WC_RDMA_WRITE, true },
		{ CQE_SENT(0x0a), IB_WC_SEND },
		{ CQE_SENT(0x0b), IB_WC_SEND, true },
		{ CQE_SENT(0x10), IB_WC_RDMA_READ, false, 0x12345 },
		{ CQE_SENT(0x11), IB_WC_COMP_SWAP, false, 8 },
		{ CQE_SENT(0x12), IB_WC_FETCH_ADD, false, 8 },
		{ CQE_RECEIVED(0x02), IB_WC_RECV, false, 0x12345 },
		{ CQE_RECEIVED(0x03), IB_WC_RECV, true, 0x12345 },
		{ CQE_RECEIVED(0x04), IB_WC_RECV, false, 0x12345 },
		{ CQE_RECEIVED(0x05), IB_WC_RECV, true, 0x12345 },
		{ CQE_RECEIVED(0x09), IB_WC_RECV_RDMA_WITH_IMM, true, 0x12345 },
		{ CQE_RECEIVED(0x0b), IB_WC_RECV_RDMA_WITH_IMM, true, 0x12345 },
		{ CQE_RECEIVED(0x24), IB_WC_RECV, false, 0x12345 },
		{ CQE_RECEIVED(0x2b), IB_WC_RECV_RDMA_WITH_IMM, true, 0x12345 },
	};
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		bool send = rows[i].last_word & BIT(23);
		u64 id = 0xfedcba9876543200 + i;
		__be32 *entry = complete_next(test, qp, send, rows[i].last_word, id);
		struct ib_wc wc;

		fake_put(entry, 0x10, 0x01020304);
		fake_put(entry, 0x14, 0x12345);
		poll_one(test, qp, &wc, id);
		KUNIT_EXPECT_EQ(test, wc.status, IB_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, wc.opcode, rows[i].opcode);
		KUNIT_EXPECT_EQ(test, wc.wc_flags, rows[i].immediate ? IB_WC_WITH_IMM : 0);
		if (rows[i].bytes)
			KUNIT_EXPECT_EQ(test, wc.byte_len, rows[i].bytes);
		if (rows[i].immediate && !send)
			EXPECT_WORDS(test, &wc.ex.imm_data, "01020304");
	}
}

static void an_unknown_opcode_is_a_general_error(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);

	for (int send = 0; send < 2; send++) {
		struct ib_wc wc;

		complete_next(test, qp, send, send ? CQE_SENT(0x13) : CQE_RECEIVED(0x06), 7);
		poll_one(test, qp, &wc, 7);
		KUNIT_EXPECT_EQ(test, wc.status, IB_WC_GENERAL_ERR);
	}
}

static void every_syndrome(struct kunit *test)
{
	static const u8 statuses[256] = {
		[0x01] = IB_WC_LOC_LEN_ERR, IB_WC_LOC_QP_OP_ERR, IB_WC_LOC_EEC_OP_ERR,
		IB_WC_LOC_PROT_ERR, IB_WC_WR_FLUSH_ERR, IB_WC_MW_BIND_ERR,
		[0x10] = IB_WC_BAD_RESP_ERR, IB_WC_LOC_ACCESS_ERR, IB_WC_REM_INV_REQ_ERR,
		IB_WC_REM_ACCESS_ERR, IB_WC_REM_OP_ERR, IB_WC_RETRY_EXC_ERR,
		IB_WC_RNR_RETRY_EXC_ERR,
		[0x20] = IB_WC_LOC_RDD_VIOL_ERR, IB_WC_REM_INV_RD_REQ_ERR, IB_WC_REM_ABORT_ERR,
		IB_WC_INV_EECN_ERR, IB_WC_INV_EEC_STATE_ERR,
	};
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);

	/* The last round tries both queues with the send bit, which is not valid, wrong. */
	for (u32 i = 0; i < 256 + 4; i++) {
		u32 syndrome = i % 256, send = i % 2;
		u32 last_word = (send ? CQE_SEND_ERROR : CQE_RECV_ERROR) |
				(i < 256 ? send : !send) << 23;
		struct ib_wc wc;

		fake_put(complete_next(test, qp, send, last_word, i), 0x10,
			 syndrome << 24 | 0x7c << 16);
		poll_one(test, qp, &wc, i);
		KUNIT_EXPECT_EQ(test, wc.status, statuses[syndrome] ?: IB_WC_GENERAL_ERR);
		KUNIT_EXPECT_EQ(test, wc.vendor_err, 0x7c);
	}
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "");
}

static void datagram_fields(struct kunit *test)
{
	static const struct {
		enum ib_qp_type type;
		u8 opcode;
		u32 words[3];		/* 0x04 to 0x0c */
		int flags;
		u16 pkey_index;
	} rows[] = {
		{ IB_QPT_UD, 0x64, { 0, 0x00abcdef, 0x9055fedc }, 0 },
		{ IB_QPT_UD, 0x65, { 0, 0x00abcdef, 0x90d5fedc }, IB_WC_GRH | IB_WC_WITH_IMM },
		{ IB_QPT_UD, 0x64, { 0xff000000, 0xffabcdef, 0x9155fedc }, IB_WC_IP_CSUM_OK },
		{ IB_QPT_UD, 0x64, { 0xff000000, 0xffabcdef, 0x9055fedc }, 0 },
		{ IB_QPT_UD, 0x64, { 0xfe000000, 0xffabcdef, 0x9155fedc }, 0 },
		{ IB_QPT_UD, 0x64, { 0xff000000, 0xfeabcdef, 0x9155fedc }, 0 },
		{ IB_QPT_SMI, 0x64, { 0, 0x00abcdef, 0x9055fedc }, 0 },
		{ IB_QPT_GSI, 0x65, { 0, 0x00abcdef, 0x90d5fedc }, IB_WC_GRH, 0x21 },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct test_qp *qp;
		struct ib_wc wc;
		__be32 *entry;

		/* In Tavor mode the checksum is always 0. */
		if (rows[i].words[0] && !memfree())
			continue;
		qp = make_qp(test, rows[i].type, 1, NULL);
		entry = complete_next(test, qp, false, CQE_RECEIVED(rows[i].opcode), i);
		cpu_to_be32_array(entry + 1, rows[i].words, 3);
		fake_put(entry, 0x10, 0x00210000);
		poll_one(test, qp, &wc, i);
		KUNIT_EXPECT_EQ(test, wc.src_qp, 0xabcdef);
		KUNIT_EXPECT_EQ(test, wc.sl, 9);
		KUNIT_EXPECT_EQ(test, wc.dlid_path_bits, 0x55);
		KUNIT_EXPECT_EQ(test, wc.slid, 0xfedc);
		KUNIT_EXPECT_EQ(test, wc.wc_flags, rows[i].flags);
		KUNIT_EXPECT_EQ(test, wc.pkey_index, rows[i].pkey_index);
	}
}

static void the_chip_is_told_what_was_consumed(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 3);
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 16, cq);
	struct ib_wc wc[4];
	u32 total = 0;

	post_recvs(test, qp, 16, 0);
	for (int count = 1; count <= 3; count++) {
		for (int i = 0; i < count; i++)
			complete_recv(qp, total++);
		KUNIT_EXPECT_EQ(test, ib_poll_cq(cq->ib, 4, wc), count);
		if (memfree())
			EXPECT_WORDS(test, cq->ci_db_rec, "%08X %08X", total,
				     cq->cqn << 8 | 0x20);
		else
			EXPECT_DOORBELLS(test, CQ_DOORBELL, "01%06X %08X", cq->cqn, count - 1);
		for (u32 slot = 0; slot < 4; slot++)
			EXPECT_WORDS(test, cqe(cq, slot) + 7, "......80");
	}
	EXPECT_NO_DOORBELL(test, CQ_DOORBELL);
}

static void entries_for_no_outstanding_request_are_dropped(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);
	struct test_qp *other = make_qp(test, IB_QPT_RC, 4, NULL);
	const u32 strays[][3] = {
		{ 0x7ff, 0x100, CQE_SENT(0x0a) },
		{ qp->qpn + 0x800, 0x100, CQE_SENT(0x0a) },
		{ other->qpn, 0x100, CQE_SENT(0x0a) },
		{ other->qpn, 0x000, CQE_RECV_ERROR },
		{ qp->qpn, 0x140, CQE_SENT(0x0a) },
		{ qp->qpn, 0x200, CQE_SENT(0x0a) },
		{ qp->qpn, 0x0c0, CQE_SENT(0x0a) },
		{ qp->qpn, 0x0c0, CQE_SEND_ERROR },
		{ qp->qpn, 0x100, CQE_RECEIVED(0x04) },
		{ qp->qpn, 0x7fffffc0, CQE_RECV_ERROR },
	};

	post_sends(test, other, 1, 8);
	post_recvs(test, other, 1, 9);
	post_sends(test, qp, 1, 1);
	post_recvs(test, qp, 1, 2);
	for (int i = 0; i < ARRAY_SIZE(strays); i++)
		add_cqe(qp->cq, strays[i][0], strays[i][1], strays[i][2]);
	complete_send(qp, 0);
	complete_send(qp, 0);
	complete_recv(qp, 0);

	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "1 2");
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), ARRAY_SIZE(strays) + 1);
	EXPECT_PRINTED(test, "names no outstanding request: QP 0x7ff");
}

static void a_cq_forgets_the_qp_that_it_polled_last(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 7);
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, cq);
	u32 number = qp->qpn;

	post_recvs(test, qp, 2, 0);
	complete_recv(qp, 0);
	KUNIT_EXPECT_STREQ(test, drain(cq), "0");
	destroy(qp->ib);

	/* KASAN tells if this is looked for in the freed QP. */
	add_cqe(cq, number, 0x40, CQE_RECEIVED(0x04));
	KUNIT_EXPECT_STREQ(test, drain(cq), "");
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 1);
}

static void an_address_below_the_ring_means_its_last_slot(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	post_recvs(test, qp, 4, 0);
	complete_recv(qp, 2);
	fake_put(add_cqe(qp->cq, qp->qpn, -64, CQE_RECV_ERROR), 0x10, 0x01000000);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "2 3!1");
}

/* Seven requests in four doorbells, or seven receives, across the end of the ring */
static void flush_with_split(struct kunit *test, struct test_qp *qp, bool send, u32 split)
{
	static const u32 send_starts[] = { 0, 2, 3, 6, 7 }, recv_starts[] = { 0, 1, 2, 3, 4, 5, 6 };
	const u32 *starts = send ? send_starts : recv_starts;
	u32 units = send ? 4 : 7, first = split * 7 % 8;
	u32 last_word = send ? CQE_SEND_ERROR : CQE_RECV_ERROR;
	__be32 *entry = NULL;

	for (u32 i = 0; i < 4; i++)
		(send ? post_sends : post_recvs)(test, qp, send_starts[i + 1] - send_starts[i],
						 send_starts[i]);

	/* Bit i of @split gives unit i + 1 a CQE of its own. */
	for (u32 i = 0; i < units; i++) {
		u32 slot = (first + starts[i]) % 8;

		if (i && !(split & BIT(i - 1))) {
			be32_add_cpu(&entry[4], 1);
			continue;
		}
		entry = add_cqe(qp->cq, qp->qpn,
				send ? send_slot(qp, slot) : recv_slot(qp, slot), last_word);
		fake_put(entry, 0x10, i ? 0x05000000 : 0x04000000);
	}
	KUNIT_EXPECT_STREQ_MSG(test, drain(qp->cq), "0!4 1!5 2!5 3!5 4!5 5!5 6!5",
			       "split %#x", split);
	fixture_forget();
}

static void tavor_errors_expand_with_every_split(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 8, NULL);

	for (u32 split = 0; split < 8; split++)
		flush_with_split(test, qp, true, split);
	for (u32 split = 0; split < 64; split++)
		flush_with_split(test, qp, false, split);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 0);
}

/* The count runs on past the end of the chain, and mem-free must ignore it. */
static void an_error_stands_for_a_full_ring_only_on_tavor(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	post_sends(test, qp, 4, 0);
	post_recvs(test, qp, 4, 10);
	fake_put(add_cqe(qp->cq, qp->qpn, send_slot(qp, 1), CQE_SEND_ERROR), 0x10, 0x0400ffff);
	fake_put(add_cqe(qp->cq, qp->qpn, 0, CQE_RECV_ERROR), 0x10, 0x0500ffff);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq),
			   BY_FAMILY("1!4 2!5 3!5 10!5 11!5 12!5 13!5", "1!4 10!5"));
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 0);
}

static void tavor_keeps_an_error_until_it_is_used_up(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);
	struct ib_wc wc;

	post_sends(test, qp, 2, 0);
	post_sends(test, qp, 1, 2);
	fake_put(add_cqe(qp->cq, qp->qpn, send_slot(qp, 0), CQE_SEND_ERROR), 0x10, 0x15000000);
	poll_one(test, qp, &wc, 0);
	EXPECT_NO_DOORBELL(test, CQ_DOORBELL);
	poll_one(test, qp, &wc, 1);
	EXPECT_DOORBELLS(test, CQ_DOORBELL, "01%06X 00000000", qp->cq->cqn);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "");
}

static void a_new_cq_remembers_no_qp(struct kunit *test)
{
	struct test_cq *cq = make_cq(test, 3);

	add_cqe(cq, 0, 0, CQE_SENT(0x0a));
	KUNIT_EXPECT_STREQ(test, drain(cq), "");
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 1);
}

static struct kunit_case poll_cases[] = {
	ON_FAMILIES(an_empty_poll_touches_nothing),
	ON_FAMILIES(every_opcode),
	ON_FAMILIES(an_unknown_opcode_is_a_general_error),
	ON_FAMILIES(every_syndrome),
	ON_FAMILIES(datagram_fields),
	ON_FAMILIES(the_chip_is_told_what_was_consumed),
	ON_FAMILIES(entries_for_no_outstanding_request_are_dropped),
	ON_FAMILIES(a_cq_forgets_the_qp_that_it_polled_last),
	ON_FAMILIES(an_address_below_the_ring_means_its_last_slot),
	ON_TAVOR(tavor_errors_expand_with_every_split),
	ON_FAMILIES(an_error_stands_for_a_full_ring_only_on_tavor),
	ON_TAVOR(tavor_keeps_an_error_until_it_is_used_up),
	ON_SINAI(a_new_cq_remembers_no_qp),
	{}
};

FIXTURE_SUITE(poll, fixture_plug_and_start);
