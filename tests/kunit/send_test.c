// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Send WQEs, their links and their doorbells: hardware reference, chapter 08. */

#include "fixture.h"

union request {
	struct ib_send_wr wr;
	struct ib_rdma_wr rdma;
	struct ib_atomic_wr atomic;
	struct ib_ud_wr ud;
};

#define INLINE_DATA(text) { .addr = (uintptr_t)(text), .length = sizeof(text) - 1 }

static void post(struct kunit *test, struct test_qp *qp, const struct ib_send_wr *wr)
{
	KUNIT_ASSERT_EQ(test, ib_post_send(qp->ib, wr, NULL), 0);
}

static void golden_vectors_a_and_b(struct kunit *test)
{
	struct test_qp *qp = make_golden_qp(test, IB_QPT_RC);
	struct ib_sge page = DATA(4096), hello = INLINE_DATA("hello");
	struct ib_send_wr *a = send_list(1, 0);
	struct ib_send_wr second = {
		.opcode = IB_WR_SEND_WITH_IMM, .ex.imm_data = cpu_to_be32(0x01020304),
		.send_flags = IB_SEND_SIGNALED | IB_SEND_INLINE, .sg_list = &hello, .num_sge = 1,
	};
	struct ib_rdma_wr b = {
		.wr = { .next = &second, .opcode = IB_WR_RDMA_WRITE,
			.send_flags = IB_SEND_FENCE, .sg_list = &page, .num_sge = 1 },
		.remote_addr = 0x7f0011223000, .rkey = 0xbeef00,
	};

	a->send_flags = IB_SEND_SIGNALED | IB_SEND_SOLICITED;
	post(test, qp, a);
	EXPECT_WORDS(test, wqe(qp, 0x1c0), "0000010A 00000082");
	EXPECT_WORDS(test, wqe(qp, 0x100), "%s 00000000 0000000B ........ 00000020 " DATA_WORDS,
		     BY_FAMILY("00000000", "00000140"));
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s 00040602", BY_FAMILY("0000010A", "0100000A"));
	if (memfree())
		EXPECT_WORDS(test, qp->send_db_rec, "00000001 00040660");

	post(test, qp, &b.wr);
	EXPECT_WORDS(test, wqe(qp, 0x100), "00000148 000000C3");
	EXPECT_WORDS(test, wqe(qp, 0x140), "0000018B %s 00000001 ........",
		     BY_FAMILY("00000002", "00000082"));
	EXPECT_WORDS(test, wqe(qp, 0x150), "00007F00 11223000 00BEEF00 00000000");
	EXPECT_WORDS(test, wqe(qp, 0x160), "00001000 " DATA_WORDS);
	EXPECT_WORDS(test, wqe(qp, 0x180), "%s 00000000 00000009 01020304",
		     BY_FAMILY("00000000", "000001C0"));
	EXPECT_WORDS(test, wqe(qp, 0x190), "80000005 68656C6C 6F......");
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s 00040603", BY_FAMILY("00000168", "02000128"));
	if (memfree())
		EXPECT_WORDS(test, qp->send_db_rec, "00000003 00040660");
}

static void golden_vector_c(struct kunit *test)
{
	struct test_qp *qp = make_golden_qp(test, IB_QPT_UD);
	struct ib_sge sge = DATA(256);
	struct ib_ud_wr c = {
		.wr = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED,
			.sg_list = &sge, .num_sge = 1 },
		.ah = make_ah(test, &(struct rdma_ah_attr){ .ib.dlid = 5 }),
		.remote_qpn = 0x48, .remote_qkey = 0x11111111,
	};
	const __be32 *av = wqe(qp, 0x110);

	post(test, qp, &c.wr);
	EXPECT_WORDS(test, wqe(qp, 0x280), "0000010A 00000085");
	EXPECT_WORDS(test, wqe(qp, 0x100), "%s 00000000 00000009 ........",
		     BY_FAMILY("00000000", "00000180"));
	if (!memfree()) {
		EXPECT_WORDS(test, av, "00000000 00002B00 000000FC ........");
		EXPECT_WORDS(test, av + 4, "00000000 00000000 00000000 00000000");
		av = fake_table(fake_be64(av + 2));
	}
	EXPECT_WORDS(test, av, "01000007 00000005 00003000 00000000 %s",
		     "00000000 00000000 00000000 00000002");
	EXPECT_WORDS(test, wqe(qp, 0x130), "00000048 11111111 00000000 00000000");
	EXPECT_WORDS(test, wqe(qp, 0x140), "00000100 " DATA_WORDS);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s 00040705", BY_FAMILY("0000010A", "0100000A"));
	if (memfree())
		EXPECT_WORDS(test, qp->send_db_rec, "00000001 00040760");
}

#define REMOTE	"00007F00 11223000 00BEEF00 00000000"
#define ANY_AV	"........ ........ ........ ........ ........ ........ ........ ........"
#define UD	ANY_AV " 00ABCDEF 11111111 00000000 00000000"

static const struct operation {
	enum ib_qp_type type;
	enum ib_wr_opcode opcode;
	u32 chip_opcode;
	const char *segments;		/* between the header and the data */
} operations[] = {
	{ IB_QPT_RC, IB_WR_SEND, 0x0a },
	{ IB_QPT_RC, IB_WR_SEND_WITH_IMM, 0x0b },
	{ IB_QPT_RC, IB_WR_RDMA_WRITE, 0x08, REMOTE },
	{ IB_QPT_RC, IB_WR_RDMA_WRITE_WITH_IMM, 0x09, REMOTE },
	{ IB_QPT_RC, IB_WR_RDMA_READ, 0x10, REMOTE },
	{ IB_QPT_RC, IB_WR_ATOMIC_CMP_AND_SWP, 0x11,
	  REMOTE " 55555555 66666666 33333333 44444444" },
	{ IB_QPT_RC, IB_WR_ATOMIC_FETCH_AND_ADD, 0x12,
	  REMOTE " 33333333 44444444 00000000 00000000" },
	{ IB_QPT_UC, IB_WR_SEND, 0x0a },
	{ IB_QPT_UC, IB_WR_SEND_WITH_IMM, 0x0b },
	{ IB_QPT_UC, IB_WR_RDMA_WRITE, 0x08, REMOTE },
	{ IB_QPT_UC, IB_WR_RDMA_WRITE_WITH_IMM, 0x09, REMOTE },
	{ IB_QPT_UD, IB_WR_SEND, 0x0a, UD },
	{ IB_QPT_UD, IB_WR_SEND_WITH_IMM, 0x0b, UD },
};

static void fill(union request *request, enum ib_wr_opcode opcode, struct ib_ah *ah,
		 struct ib_sge *sge)
{
	memset(request, 0, sizeof(*request));
	if (ah)
		request->ud = (struct ib_ud_wr){ .ah = ah, .remote_qpn = 0xabcdef,
						 .remote_qkey = 0x11111111 };
	else if (opcode == IB_WR_ATOMIC_CMP_AND_SWP || opcode == IB_WR_ATOMIC_FETCH_AND_ADD)
		request->atomic = (struct ib_atomic_wr){
			.remote_addr = 0x7f0011223000, .rkey = 0xbeef00,
			.compare_add = 0x3333333344444444, .swap = 0x5555555566666666 };
	else
		request->rdma = (struct ib_rdma_wr){ .remote_addr = 0x7f0011223000,
						     .rkey = 0xbeef00 };
	request->wr = (struct ib_send_wr){ .opcode = opcode, .sg_list = sge, .num_sge = 1,
					   .ex.imm_data = cpu_to_be32(0x01020304) };
}

/* Posts one request as the QP's @count + 1st, checks all of it, and retires it. */
static void check_flags(struct kunit *test, struct test_qp *qp, struct ib_ah *ah,
			const struct operation *op, unsigned int flags, u32 count)
{
	struct ib_sge pointer = DATA(8), bytes = INLINE_DATA("12345678");
	u32 address = send_slot(qp, count % 4), fence = !!(flags & IB_SEND_FENCE);
	u32 skipped = op->segments ? (strlen(op->segments) + 1) / 36 : 0;
	bool checksum = flags & IB_SEND_IP_CSUM && ah && fake->type->flags & BIT(7);
	union request request;

	fill(&request, op->opcode, ah, flags & IB_SEND_INLINE ? &bytes : &pointer);
	request.wr.send_flags = flags;
	post(test, qp, &request.wr);

	EXPECT_WORDS(test, wqe(qp, send_slot(qp, (count + 3) % 4)), "%08X %08X",
		     address | op->chip_opcode, 0x80 | fence << 6 | (2 + skipped));
	EXPECT_WORDS(test, wqe(qp, address + 8), "%08X %s",
		     1 | (flags & IB_SEND_SOLICITED ? 2 : 0) |
		     (flags & IB_SEND_SIGNALED ? 8 : 0) | (checksum ? 0x30 : 0),
		     op->chip_opcode == 0x09 || op->chip_opcode == 0x0b ? "01020304" : "........");
	if (op->segments)
		EXPECT_WORDS(test, wqe(qp, address + 16), "%s", op->segments);
	EXPECT_WORDS(test, wqe(qp, address + 16 + 16 * skipped), "%s",
		     flags & IB_SEND_INLINE ? "80000008 31323334 35363738" :
					      "00000008 " DATA_WORDS);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%08X %08X",
			 BY_FAMILY(address, 1 << 24 | count << 8) | fence << 5 | op->chip_opcode,
			 qp->qpn << 8 | (2 + skipped));

	complete_send(qp, count % 4);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "0");
	fixture_forget();
}

static void every_opcode_with_every_set_of_flags(struct kunit *test)
{
	const unsigned int all = IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED |
				 IB_SEND_INLINE | IB_SEND_IP_CSUM;
	struct ib_ah *ah = make_ah(test, &(struct rdma_ah_attr){ .ib.dlid = 5 });
	struct test_qp *qp = NULL;
	u32 count = 0;

	for (int i = 0; i < ARRAY_SIZE(operations); i++) {
		const struct operation *op = &operations[i];

		if (!qp || qp->ib->qp_type != op->type) {
			qp = make_qp(test, op->type, 4, NULL);
			count = 0;
		}
		for (unsigned int flags = 0; flags <= all; flags++)
			if (!(flags & ~all) && !(flags & IB_SEND_INLINE && op->chip_opcode >= 0x10))
				check_flags(test, qp, op->type == IB_QPT_UD ? ah : NULL, op,
					    flags, count++);
	}
}

static void no_checksums_unless_firmware_offers_them(struct kunit *test)
{
	struct ib_ah *ah = make_ah(test, &(struct rdma_ah_attr){ .ib.dlid = 5 });

	check_flags(test, make_qp(test, IB_QPT_UD, 4, NULL), ah,
		    &operations[ARRAY_SIZE(operations) - 1], IB_SEND_IP_CSUM, 0);
}

static void empty_and_huge_entries(struct kunit *test)
{
	struct ib_sge sges[] = { DATA(0), DATA(0x80000000), DATA(0x7fffffff), DATA(0), DATA(0) };
	struct test_qp *qp = make_golden_qp(test, IB_QPT_RC);
	struct ib_send_wr *list = send_list(4, 0);

	for (int i = 0; i < 3; i++) {
		list[i].sg_list = &sges[i ? i + 1 : 0];
		list[i].num_sge = 2;
	}
	list[3].num_sge = 0;
	post(test, qp, list);

	EXPECT_WORDS(test, wqe(qp, 0x110), "00000000 " DATA_WORDS);
	EXPECT_WORDS(test, wqe(qp, 0x150), "7FFFFFFF " DATA_WORDS);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "......0A 00040602");
	EXPECT_WORDS(test, wqe(qp, 0x100), "0000014A 000000.2");
	EXPECT_WORDS(test, wqe(qp, 0x140), "0000018A 000000.1");
	EXPECT_WORDS(test, wqe(qp, 0x180), "000001CA 000000.1");
}

static void inline_data_is_gathered_up_to_the_limit(struct kunit *test)
{
	struct ib_sge sges[] = { INLINE_DATA("abc"), INLINE_DATA("defghijklmnopqrstuvwxyz01") };
	struct test_qp *qp = make_golden_qp(test, IB_QPT_RC);
	union request request;

	fill(&request, IB_WR_RDMA_WRITE, NULL, sges);
	request.wr.num_sge = 2;
	request.wr.send_flags = IB_SEND_INLINE;
	post(test, qp, &request.wr);
	EXPECT_WORDS(test, wqe(qp, 0x120), "8000001C 61626364 65666768 696A6B6C %s",
		     "6D6E6F70 71727374 75767778 797A3031");
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "......08 00040604");
}

static const struct bad_request {
	enum ib_qp_type type;
	enum ib_wr_opcode opcode;
	int entries;
	u32 length;
	unsigned int flags;
} bad_requests[] = {
	{ IB_QPT_RC, IB_WR_SEND, 3, 8 },
	{ IB_QPT_RC, IB_WR_SEND, -1, 8 },
	{ IB_QPT_RC, IB_WR_SEND, 1, 0x80000001 },
	{ IB_QPT_RC, IB_WR_SEND, 1, 29, IB_SEND_INLINE },
	{ IB_QPT_RC, IB_WR_SEND, 2, 0x80000000, IB_SEND_INLINE },
	{ IB_QPT_RC, IB_WR_RDMA_READ, 1, 8, IB_SEND_INLINE },
	{ IB_QPT_RC, IB_WR_ATOMIC_CMP_AND_SWP, 1, 8, IB_SEND_INLINE },
	{ IB_QPT_RC, IB_WR_ATOMIC_CMP_AND_SWP, 1, 4 },
	{ IB_QPT_RC, IB_WR_ATOMIC_FETCH_AND_ADD, 2, 8 },
	{ IB_QPT_RC, IB_WR_ATOMIC_FETCH_AND_ADD, 0, 8 },
	{ IB_QPT_RC, IB_WR_LSO, 1, 8 },
	{ IB_QPT_RC, IB_WR_LOCAL_INV, 0, 0 },
	{ IB_QPT_RC, IB_WR_REG_MR, 0, 0 },
	{ IB_QPT_RC, IB_WR_RESERVED1, 1, 8 },
	{ IB_QPT_UC, IB_WR_RDMA_READ, 1, 8 },
	{ IB_QPT_UC, IB_WR_ATOMIC_FETCH_AND_ADD, 1, 8 },
	{ IB_QPT_UD, IB_WR_RDMA_WRITE, 1, 8 },
	{ IB_QPT_UD, IB_WR_RDMA_WRITE, 0, 0 },
};

/* The request before the bad one goes out; the next takes the bad one's slot. */
static void a_bad_request_leaves_the_queue_intact(struct kunit *test)
{
	struct ib_ah *ah = make_ah(test, &(struct rdma_ah_attr){ .ib.dlid = 5 });
	static const char text[32];
	struct test_qp *qp = NULL;

	for (int i = 0; i < ARRAY_SIZE(bad_requests); i++) {
		const struct bad_request *row = &bad_requests[i];
		struct ib_sge sge = { .addr = (uintptr_t)text, .length = row->length };
		struct ib_sge sges[] = { sge, sge, sge }, data = DATA(8);
		u32 units = row->type == IB_QPT_UD ? 5 : 2;
		const struct ib_send_wr *culprit = NULL;
		union request good, bad;

		if (!qp || qp->ib->qp_type != row->type)
			qp = make_qp(test, row->type, 4, NULL);
		fill(&good, IB_WR_SEND, ah, &data);
		fill(&bad, row->opcode, NULL, sges);
		bad.wr.num_sge = row->entries;
		bad.wr.send_flags = row->flags;
		good.wr.next = &bad.wr;
		KUNIT_EXPECT_EQ_MSG(test, ib_post_send(qp->ib, &good.wr, &culprit), -EINVAL,
				    "row %d", i);
		KUNIT_EXPECT_TRUE(test, culprit == &bad.wr);
		if (!memfree())
			EXPECT_WORDS(test, wqe(qp, 0x104), "00000000");
		EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s ........",
				 BY_FAMILY("0000010A", "0100000A"));

		good.wr.next = NULL;
		good.wr.wr_id = 7;
		post(test, qp, &good.wr);
		EXPECT_WORDS(test, wqe(qp, 0x100), "%08X %08X", send_slot(qp, 1) | 0x0a,
			     0x80 | units);
		EXPECT_DOORBELLS(test, SEND_DOORBELL, "%08X ........",
				 BY_FAMILY(send_slot(qp, 1) | 0x0a, 0x0100010a));
		complete_send(qp, 1);
		KUNIT_EXPECT_STREQ(test, drain(qp->cq), "7");
		move_qp(test, qp, IB_QPS_RESET);
		ready_qp(test, qp);
	}
}

/* As ib_drain_sq() posts it */
static void a_datagram_qp_takes_an_empty_write_to_flush(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 4, NULL);
	struct ib_sge sge = DATA(8);
	union request request;

	move_qp(test, qp, IB_QPS_ERR);
	fill(&request, IB_WR_RDMA_WRITE, NULL, &sge);
	KUNIT_EXPECT_EQ(test, ib_post_send(qp->ib, &request.wr, NULL), -EINVAL);
	request.wr.num_sge = 0;
	post(test, qp, &request.wr);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "......0A ......01");
}

static void a_full_queue_refuses_the_rest(struct kunit *test)
{
	struct test_qp *qp = make_golden_qp(test, IB_QPT_RC);
	struct ib_send_wr *list = send_list(7, 0);
	const struct ib_send_wr *rest = NULL;

	KUNIT_EXPECT_EQ(test, ib_post_send(qp->ib, list, &rest), -ENOMEM);
	KUNIT_ASSERT_TRUE(test, rest == &list[4]);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s 00040602", BY_FAMILY("0000010A", "0400000A"));
	/* On mem-free the newest entry's link still describes the oldest. */
	EXPECT_WORDS(test, wqe(qp, 0x1c0), BY_FAMILY("........ 00000000", "0000010A 00000082"));

	complete_send(qp, 1);
	KUNIT_EXPECT_STREQ(test, drain(qp->cq), "1");
	KUNIT_EXPECT_EQ(test, ib_post_send(qp->ib, rest, &rest), -ENOMEM);
	KUNIT_EXPECT_TRUE(test, rest == &list[6]);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s 00040602", BY_FAMILY("0000010A", "0200040A"));
}

static struct {
	struct test_qp *qp;
	char polled[8];
} eager;

/*
 * A chip that is busy with the queue follows a new link without waiting for the doorbell.
 * Nothing orders what comes after the link's own barrier, so all must be ready by then.
 */
static void complete_once_linked(void)
{
	if (!fake_get(wqe(eager.qp, send_slot(eager.qp, 3)), 0))
		return;
	fake->at_barrier = NULL;
	complete_send(eager.qp, 0);

	/* This poll stands for another CPU's, which would not hold the send queue's lock. */
	lockdep_off();
	strscpy(eager.polled, drain(eager.qp->cq), sizeof(eager.polled));
	lockdep_on();
}

static void a_send_may_complete_as_soon_as_it_is_linked(struct kunit *test)
{
	eager.qp = make_qp(test, IB_QPT_RC, 4, NULL);
	eager.polled[0] = '\0';
	fake->at_barrier = complete_once_linked;
	post_sends(test, eager.qp, 2, 7);
	fake->at_barrier = NULL;
	KUNIT_EXPECT_STREQ(test, &eager.polled[0], "7");
}

static void nothing_is_sent_before_rts(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 4, NULL);

	for (enum ib_qp_state state = IB_QPS_RESET; state < IB_QPS_RTS; state++) {
		move_qp(test, qp, state);
		KUNIT_EXPECT_EQ(test, ib_post_send(qp->ib, send_list(1, 0), NULL), -EINVAL);
	}
	EXPECT_NO_DOORBELL(test, SEND_DOORBELL);
}

static void long_lists_are_split_among_doorbells(struct kunit *test)
{
	static const struct {
		u32 count;
		const char *memfree_doorbells;
	} rows[] = {
		{ 254, "FE00000A ......02" },
		{ 255, "FF00000A ......02" },
		{ 256, "FF00000A ......02 0100FF0A ......02" },
		{ 257, "FF00000A ......02 0200FF0A ......02" },
		{ 513, "FF00000A ......02 FF00FF0A ......02 0301FE0A ......02" },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct test_qp *qp = make_qp(test, IB_QPT_RC, 600, NULL);

		post_sends(test, qp, rows[i].count, 0);
		EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s",
				 BY_FAMILY("0000960A ......02", rows[i].memfree_doorbells));
		if (memfree())
			EXPECT_WORDS(test, qp->send_db_rec, "%08X", rows[i].count);
		for (u32 slot = 1; slot < rows[i].count; slot++)
			EXPECT_WORDS(test, wqe(qp, send_slot(qp, slot - 1)), "%08X %s",
				     send_slot(qp, slot) | 0x0a, BY_FAMILY("00000002", "00000082"));
	}
}

static void rings_of_any_size_wrap(struct kunit *test)
{
	for (u32 asked = 1; asked <= 7; asked += 2) {
		struct test_qp *qp = make_qp(test, IB_QPT_RC, asked, NULL);
		u32 depth = qp->cap.max_send_wr;

		for (u32 count = 0; count <= 3 * depth; count++) {
			u32 address = send_slot(qp, count % depth);
			struct ib_wc wc;

			post_sends(test, qp, 1, count);
			EXPECT_WORDS(test, wqe(qp, send_slot(qp, (count + depth - 1) % depth)),
				     "%08X 00000082", address | 0x0a);
			EXPECT_DOORBELLS(test, SEND_DOORBELL, "%08X ......02",
					 BY_FAMILY(address, 1 << 24 | count << 8) | 0x0a);
			complete_send(qp, count % depth);
			KUNIT_ASSERT_EQ(test, ib_poll_cq(qp->cq->ib, 1, &wc), 1);
			KUNIT_EXPECT_EQ(test, wc.wr_id, count);
		}
	}
}

static void the_memfree_counter_wraps_at_16_bits(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 256, NULL);
	struct ib_send_wr *list = send_list(255, 0);

	for (u32 count = 255; count <= 0xffff; count += 255) {
		post(test, qp, list);
		complete_send(qp, (count - 1) % 256);
		KUNIT_ASSERT_STREQ(test, drain(qp->cq), "254");
	}
	fixture_forget();
	post_sends(test, qp, 2, 0);
	post_sends(test, qp, 1, 0);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "02FFFF0A ......02 0100010A ......02");
	EXPECT_WORDS(test, qp->send_db_rec, "00000002");
}

static struct kunit_case send_cases[] = {
	ON_FAMILIES(golden_vectors_a_and_b),
	ON_FAMILIES(golden_vector_c),
	ON_FAMILIES(every_opcode_with_every_set_of_flags),
	ON_SINAI(no_checksums_unless_firmware_offers_them),
	ON_FAMILIES(empty_and_huge_entries),
	ON_FAMILIES(inline_data_is_gathered_up_to_the_limit),
	ON_FAMILIES(a_bad_request_leaves_the_queue_intact),
	ON_FAMILIES(a_datagram_qp_takes_an_empty_write_to_flush),
	ON_FAMILIES(a_full_queue_refuses_the_rest),
	ON_FAMILIES(a_send_may_complete_as_soon_as_it_is_linked),
	ON_FAMILIES(nothing_is_sent_before_rts),
	ON_FAMILIES(long_lists_are_split_among_doorbells),
	ON_FAMILIES(rings_of_any_size_wrap),
	ON_SINAI(the_memfree_counter_wraps_at_16_bits),
	{}
};

FIXTURE_SUITE(send, fixture_plug_and_start);
