// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Address vectors and static rates: hardware reference, chapter 10, sections 1 and 2. */

#include "fixture.h"

/* Sends through @ah, and returns the vector that the chip would read. */
static const __be32 *vector(struct kunit *test, struct test_qp *qp, struct ib_ah *ah)
{
	struct ib_ud_wr wr = { .wr.opcode = IB_WR_SEND, .ah = ah };
	const __be32 *segment = wqe(qp, send_slot(qp, 0) + 16);

	KUNIT_ASSERT_EQ(test, ib_post_send(qp->ib, &wr.wr, NULL), 0);
	complete_send(qp, 0);
	KUNIT_ASSERT_STREQ(test, drain(qp->cq), "0");
	if (memfree())
		return segment;
	return fake_table(fake_be64(segment + 2)) ?: fake_host_memory(fake_be64(segment + 2));
}

static struct rdma_ah_attr query(struct kunit *test, struct ib_ah *ah)
{
	struct rdma_ah_attr attr;

	KUNIT_ASSERT_EQ(test, ah->device->ops.query_ah(ah, &attr), 0);
	return attr;
}

/* In Tavor mode the card's table, with four slots here, runs out on the way. */
static void global_routes_on_the_second_port(struct kunit *test)
{
	struct test_qp *qp;

	fixture_start(test);
	qp = make_qp(test, IB_QPT_UD, 1, NULL);
	for (u8 index = 0; index < 6; index++) {
		struct ib_ah *ah = make_ah(test, &(struct rdma_ah_attr){
			.port_num = 2, .ah_flags = IB_AH_GRH, .sl = 9,
			.ib.dlid = 0xc001, .ib.src_path_bits = 0x15,
			.grh = { .dgid.raw = { 0xff, 0x12, [15] = 2 }, .sgid_index = index,
				 .flow_label = 0xabcde, .traffic_class = 0x5a, .hop_limit = 64 },
		});
		struct rdma_ah_attr attr = query(test, ah);

		EXPECT_WORDS(test, vector(test, qp, ah), "02000007 0095C001 002%X3040 95AABCDE %s",
			     index, "FF120000 00000000 00000000 00000002");
		KUNIT_EXPECT_EQ(test, attr.port_num, 2);
		KUNIT_EXPECT_EQ(test, attr.grh.sgid_index, index);
		KUNIT_EXPECT_EQ(test, attr.grh.flow_label, 0xabcde);
		KUNIT_EXPECT_EQ(test, attr.grh.traffic_class, 0x5a);
		KUNIT_EXPECT_EQ(test, attr.grh.hop_limit, 64);
		EXPECT_WORDS(test, attr.grh.dgid.raw, "FF120000 00000000 00000000 00000002");
	}
}

struct rate_row {
	u8 width, speed;		/* as PortInfo has them */
	enum ib_rate wanted;
	struct {
		u32 code;
		enum ib_rate read_back;
	} tavor, memfree;
};

#define GBPS(rate)	IB_RATE_##rate##_GBPS

static void check_rates(struct kunit *test, const struct rate_row *rows, size_t count)
{
	struct test_qp *qp = make_qp(test, IB_QPT_UD, 1, NULL);

	for (const struct rate_row *row = rows; row < rows + count; row++) {
		struct ib_device *ibdev = &the_dev()->ib;
		struct ib_port_attr port;
		struct ib_ah *ah;

		fake->replies.link_width = row->width;
		fake->replies.link_speed = row->speed;
		KUNIT_ASSERT_EQ(test, ibdev->ops.query_port(ibdev, 1, &port), 0);
		ah = make_ah(test, &(struct rdma_ah_attr){ .static_rate = row->wanted });
		EXPECT_WORDS(test, vector(test, qp, ah) + 2, "00003%X00",
			     BY_FAMILY(row->tavor.code, row->memfree.code));
		KUNIT_EXPECT_EQ_MSG(test, query(test, ah).static_rate,
				    BY_FAMILY(row->tavor.read_back, row->memfree.read_back),
				    "row %td", row - rows);
	}
}

static void rates_with_all_four_codes(struct kunit *test)
{
	static const struct rate_row rows[] = {
		{ 2, 1, IB_RATE_PORT_CURRENT, { 0, GBPS(10) }, { 0, GBPS(10) } },
		{ 2, 1, GBPS(2_5), { 1, GBPS(2_5) }, { 1, GBPS(2_5) } },
		{ 2, 1, GBPS(5), { 3, GBPS(5) }, { 3, GBPS(5) } },
		{ 2, 1, GBPS(10), { 0, GBPS(10) }, { 0, GBPS(10) } },
		{ 2, 1, GBPS(40), { 0, GBPS(10) }, { 0, GBPS(10) } },
		{ 2, 2, GBPS(2_5), { 1, GBPS(2_5) }, { 2, GBPS(2_5) } },
		{ 2, 2, GBPS(5), { 3, GBPS(5) }, { 1, GBPS(5) } },
		{ 2, 2, GBPS(10), { 2, GBPS(10) }, { 3, GBPS(10) } },
		{ 2, 2, 63, { 0, GBPS(20) }, { 0, GBPS(20) } },
		{ 1, 1, GBPS(2_5), { 0, GBPS(2_5) }, { 0, GBPS(2_5) } },
		{ 1, 2, GBPS(2_5), { 1, GBPS(2_5) }, { 3, GBPS(2_5) } },
	};

	/* A Sinai that reports no mask has them all. */
	if (!fake->type->chip.sinai)
		fake_put(fake->replies.limits, 0x3c, 0x000f0006);
	fixture_start(test);
	check_rates(test, rows, ARRAY_SIZE(rows));
}

static void rates_on_firmware_that_reports_no_mask(struct kunit *test)
{
	static const struct rate_row rows[] = {
		{ 2, 1, GBPS(5), { 1, GBPS(2_5) }, { 1, GBPS(2_5) } },
		{ 2, 2, GBPS(2_5), { 1, GBPS(2_5) }, { 1, GBPS(2_5) } },
		{ 2, 2, GBPS(10), { 1, GBPS(2_5) }, { 1, GBPS(2_5) } },
		{ 2, 2, GBPS(20), { 0, GBPS(20) }, { 0, GBPS(20) } },
	};

	fixture_start(test);
	check_rates(test, rows, ARRAY_SIZE(rows));
}

static struct kunit_case address_cases[] = {
	ON_FAMILIES(global_routes_on_the_second_port),
	ON_CARDS(rates_with_all_four_codes),
	ON_FAMILIES(rates_on_firmware_that_reports_no_mask),
	{}
};

FIXTURE_SUITE(address, fixture_plug);
