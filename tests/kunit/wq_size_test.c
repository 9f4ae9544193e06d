// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The sizes of queues, which libmthca relies on: chapter 11, section 5. */

#include "fixture.h"
#include "verbs/wq_size.h"

static const char *size_text(enum ib_qp_type type, const struct ib_qp_cap *cap)
{
	struct mthca_qp_size size;
	static char text[80];
	int err = mthca_size_qp(the_dev(), type, cap, &size);

	if (err)
		return err == -EINVAL ? "refused" : "wrong error";
	snprintf(text, sizeof(text), "%ux%u/%u@%u %ux%u/%u@%u %u",
		 size.sq.wqe_cnt, 1 << size.sq.wqe_shift, size.sq.max_sge, size.sq.offset,
		 size.rq.wqe_cnt, 1 << size.rq.wqe_shift, size.rq.max_sge, size.rq.offset,
		 size.max_inline);
	return text;
}

static void worked_examples(struct kunit *test)
{
	/* Sends and then receives as SLOTSxSTRIDE/ENTRIES@OFFSET; inline bytes last */
	static const struct {
		enum ib_qp_type type;
		struct ib_qp_cap cap;	/* sends, receives, entries of each, inline */
		const char *tavor, *memfree;
	} rows[] = {
		{ IB_QPT_RC, { 100, 100, 1, 1 },
		  "100x64/2@6400 100x64/3@0 28", "128x64/2@8192 128x64/3@0 28" },
		{ IB_QPT_UD, { 100, 100, 1, 1 },
		  "100x128/4@6400 100x64/3@0 60", "128x128/4@8192 128x64/3@0 60" },
		{ IB_QPT_RC, { 3, 3, 3, 4 },
		  "3x128/6@384 3x128/7@0 92", "4x128/6@512 4x128/7@0 92" },
		{ IB_QPT_UC, { 5, 5, 0, 0, 29 },
		  "5x128/6@384 5x64/3@0 92", "8x128/6@512 8x64/3@0 92" },
		{ IB_QPT_RC, { 0, 0, 0, 0 }, "0x64/2@0 0x64/3@0 28", "0x64/2@0 0x64/3@0 28" },
		{ IB_QPT_RC, { 1, 1, 27, 27 },
		  "1x512/30@512 1x512/31@0 476", "1x512/27@512 1x512/27@0 460" },
		{ IB_QPT_RC, { 1, 1, 28, 1 }, "1x512/30@512 1x64/3@0 476", "refused" },
		{ IB_QPT_UD, { 1, 1, 59, 59 }, "1x1024/59@1024 1x1024/59@0 940", "refused" },
		{ IB_QPT_RC, { 1, 1, 1, 60 }, "refused", "refused" },
		{ IB_QPT_RC, { 1, 1, 1, 1, 461 }, "1x512/30@512 1x64/3@0 476", "refused" },
		{ IB_QPT_RC, { 1, 1, 1, 1, 972 }, "1x1024/59@1024 1x64/3@0 972", "refused" },
		{ IB_QPT_RC, { 1, 1, 1, 1, 973 }, "refused", "refused" },
		{ IB_QPT_RC, { 1, 1, 1, 1, U32_MAX }, "refused", "refused" },
		{ IB_QPT_RC, { 1, 1, 0x10000001, 1 }, "refused", "refused" },
		{ IB_QPT_RC, { 16384, 0 },
		  "16384x64/2@0 0x64/3@0 28", "16384x64/2@0 0x64/3@0 28" },
		{ IB_QPT_RC, { 16385, 0 }, "16385x64/2@0 0x64/3@0 28", "refused" },
		{ IB_QPT_RC, { 0, 65535 }, "0x64/2@4194240 65535x64/3@0 28", "refused" },
		{ IB_QPT_RC, { 0, 65536 }, "refused", "refused" },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++)
		KUNIT_EXPECT_STREQ_MSG(test, size_text(rows[i].type, &rows[i].cap),
				       BY_FAMILY(rows[i].tavor, rows[i].memfree), "row %d", i);
}

static void check_formulas(struct kunit *test, enum ib_qp_type type, u32 entries, u32 bytes)
{
	u32 largest = BY_FAMILY(1008, 496), most = BY_FAMILY(59, 27);
	u32 fixed = type == IB_QPT_UD ? 64 : 32;
	u32 size = fixed + 16 * max(entries, DIV_ROUND_UP(bytes + 4, 16));
	u32 send_stride = roundup_pow_of_two(max(size, 64U));
	u32 recv_stride = roundup_pow_of_two(max(16 + 16 * entries, 64U));
	u32 room = min(largest, send_stride) - fixed, depth = BY_FAMILY(3, 4);
	struct ib_qp_cap cap = { 3, 3, entries, entries, bytes };
	char wanted[80] = "refused";

	if (size <= largest && entries <= most)
		snprintf(wanted, sizeof(wanted), "%ux%u/%u@%u %ux%u/%u@0 %u",
			 depth, send_stride, min(most, room / 16),
			 ALIGN(depth * recv_stride, send_stride), depth, recv_stride,
			 min(most, min(largest, recv_stride) / 16 - 1), room - 4);
	KUNIT_EXPECT_STREQ(test, size_text(type, &cap), &wanted[0]);
}

static void every_number_of_entries_and_of_inline_units(struct kunit *test)
{
	for (enum ib_qp_type type = IB_QPT_RC; type <= IB_QPT_UD; type++) {
		for (u32 entries = 0; entries <= 64; entries++)
			check_formulas(test, type, entries, 0);
		/* With their count, 12 bytes fill a unit and 13 begin the next. */
		for (u32 bytes = 12; bytes <= 1024; bytes += 16) {
			check_formulas(test, type, 1, bytes);
			check_formulas(test, type, 1, bytes + 1);
		}
	}
}

static void shared_receive_queues(struct kunit *test)
{
	static const struct {
		struct ib_srq_attr attr;
		u32 stride, tavor_slots, memfree_slots;		/* 0 slots: refused */
	} rows[] = {
		{ { 3, 1 }, 64, 4, 4 },
		{ { 4, 3 }, 64, 5, 8 },
		{ { 100, 4 }, 128, 101, 128 },
		{ { 16383, 27 }, 512, 16384, 16384 },
		{ { 16384, 1 }, 64, 16385, 0 },
		{ { 65535, 1 }, 64, 65536, 0 },
		{ { 65536, 1 } },
		{ { U32_MAX, 1 } },
		{ { 1, 31 }, 512, 2, 0 },
		{ { 1, 32 } },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		u32 slots = BY_FAMILY(rows[i].tavor_slots, rows[i].memfree_slots);
		struct mthca_wq_size size;

		KUNIT_ASSERT_EQ_MSG(test, mthca_size_srq(the_dev(), &rows[i].attr, false, &size),
				    slots ? 0 : -EINVAL, "row %d", i);
		if (!slots)
			continue;
		KUNIT_EXPECT_EQ(test, size.wqe_cnt, slots);
		KUNIT_EXPECT_EQ(test, 1 << size.wqe_shift, rows[i].stride);
		KUNIT_EXPECT_EQ(test, size.max_sge, rows[i].attr.max_sge);
	}
}

static void completion_queues(struct kunit *test)
{
	static const int rows[][2] = { { 1, 2 }, { 2, 4 }, { 3, 4 }, { 4, 8 }, { 1280, 2048 },
				       { 8192, 16384 } };

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct test_cq *cq = make_cq(test, rows[i][0]);

		KUNIT_EXPECT_EQ(test, cq->slots, rows[i][1]);
		KUNIT_EXPECT_EQ(test, cq->ib->cqe, rows[i][1] - 1);
		EXPECT_WORDS(test, cqe(cq, cq->slots - 1) + 7, "00000080");
	}
}

static struct kunit_case wq_size_cases[] = {
	ON_FAMILIES(worked_examples),
	ON_FAMILIES(every_number_of_entries_and_of_inline_units),
	ON_FAMILIES(shared_receive_queues),
	ON_FAMILIES(completion_queues),
	{}
};

FIXTURE_SUITE(wq_size, fixture_plug_and_start);
