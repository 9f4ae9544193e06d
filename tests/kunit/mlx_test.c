// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Packets that software builds for QP0 and QP1: chapter 08, section 7. */

#include "datapath/sw_flush.h"
#include "fixture.h"

/* No receive slots, so that the first send slot is at 0 */
static struct test_qp *make_special(struct kunit *test, enum ib_qp_type type)
{
	return make_qp_from(test, &(struct ib_qp_init_attr){
		.qp_type = type, .sq_sig_type = IB_SIGNAL_REQ_WR,
		.cap = { .max_send_wr = 1, .max_send_sge = 2 },
	});
}

static struct ib_ud_wr *make_mad(struct kunit *test, struct rdma_ah_attr *route)
{
	struct {
		struct ib_ud_wr ud;
		struct ib_sge sge;
	} *mad = kunit_kzalloc(test, sizeof(*mad), GFP_KERNEL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mad);
	mad->sge = (struct ib_sge)DATA(256);
	mad->ud.wr = (struct ib_send_wr){ .opcode = IB_WR_SEND, .sg_list = &mad->sge,
					  .num_sge = 1 };
	mad->ud.ah = make_ah(test, route);
	return &mad->ud;
}

static void send_and_retire(struct kunit *test, struct test_qp *qp, struct ib_ud_wr *mad)
{
	KUNIT_ASSERT_EQ(test, ib_post_send(qp->ib, &mad->wr, NULL), 0);
	complete_send(qp, 0);
	KUNIT_ASSERT_STREQ(test, drain(qp->cq), "0");
}

/* Finds @size bytes of headers, either way, and checks the segments after them. */
static const __be32 *headers(struct kunit *test, struct test_qp *qp, u32 size,
			     u32 payload, u32 opcode)
{
	const __be32 *segment = wqe(qp, 0x10), *found = segment + 1;
	u32 units = DIV_ROUND_UP(4 + size, 16);

	if (mthca_params.inline_headers) {
		EXPECT_WORDS(test, segment, "%08X", 0x80000000 | size);
	} else {
		EXPECT_WORDS(test, segment, "%08X %08X 00000000", size, qp->lkey);
		found = wqe(qp, fake_get(segment, 0x0c));
		units = 1;
	}
	EXPECT_WORDS(test, segment + 4 * units, "%08X " DATA_WORDS " %08X 00000000",
		     payload, 0x80000004 + -payload % 4);
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "......%02X %08X", opcode,
			 qp->qpn << 8 | (units + 3));
	return found;
}

static void golden_vector_e(struct kunit *test)
{
	struct test_qp *qp = make_special(test, IB_QPT_SMI);
	struct ib_ud_wr *mad = make_mad(test, &(struct rdma_ah_attr){ .ib.dlid = 0xffff });

	mad->wr.send_flags = IB_SEND_SIGNALED;
	send_and_retire(test, qp, mad);
	EXPECT_WORDS(test, wqe(qp, 0x08), "00030008 FFFF0000");
	EXPECT_WORDS(test, wqe(qp, 0x10), "8000001C F002FFFF 0048FFFF 6400FFFF");
	EXPECT_WORDS(test, wqe(qp, 0x20), "00000000 00000000 00000000 00000000");
	EXPECT_WORDS(test, wqe(qp, 0x30), "00000100 " DATA_WORDS);
	EXPECT_WORDS(test, wqe(qp, 0x40), "80000004 00000000 00000000 00000000");
	EXPECT_DOORBELLS(test, SEND_DOORBELL, "%s 00040005", BY_FAMILY("0000000A", "0100000A"));
}

/* Solicited goes into the packet and not the WQE; a fence goes nowhere. */
static void check_every_set_of_flags(struct kunit *test, enum ib_qp_type type)
{
	const unsigned int all = IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED;
	struct rdma_ah_attr route = { .sl = 3, .ib.dlid = 0x1234, .ib.src_path_bits = 2 };
	struct test_qp *qp = make_special(test, type);
	struct ib_ud_wr *mad = make_mad(test, &route);
	bool qp0 = type == IB_QPT_SMI;
	u32 psn = 0;

	mad->remote_qpn = 0x48;
	mad->remote_qkey = 0x11111111;
	mad->pkey_index = 2;
	for (int round = 0; round < 2; round++) {
		mthca_params.inline_headers = round;
		for (unsigned int flags = 0; flags <= all; flags++) {
			const __be32 *packet;

			mad->wr.send_flags = flags;
			send_and_retire(test, qp, mad);
			EXPECT_WORDS(test, wqe(qp, 0x08), "000%c030%c 12340000",
				     qp0 ? '2' : '0', flags & IB_SEND_SIGNALED ? '8' : '0');
			packet = headers(test, qp, 28, 256, 0x0a);
			EXPECT_WORDS(test, packet, "%c0321234 00480002", qp0 ? 'F' : '0');
			EXPECT_WORDS(test, packet + 2, "64%c0%s 00000048 %08X 11111111 %08X",
				     flags & IB_SEND_SOLICITED ? '8' : '0', qp0 ? "FFFF" : "8002",
				     psn++, !qp0);
		}
	}
}

static void qp0_with_every_set_of_flags(struct kunit *test)
{
	check_every_set_of_flags(test, IB_QPT_SMI);
}

static void qp1_with_every_set_of_flags(struct kunit *test)
{
	check_every_set_of_flags(test, IB_QPT_GSI);
}

static void a_global_route_adds_its_header(struct kunit *test)
{
	static const struct ib_gid_attr source = { .gid.raw = { 0xfe, 0x80, [15] = 0x01 } };
	struct test_qp *qp = make_special(test, IB_QPT_GSI);
	struct ib_ud_wr *mad = make_mad(test, &(struct rdma_ah_attr){
		.ah_flags = IB_AH_GRH, .sl = 3, .ib.dlid = 0x1234,
		.grh = { .dgid.raw = { 0xff, 0x12, [15] = 0x02 }, .flow_label = 0xabcde,
			 .traffic_class = 0x5a, .hop_limit = 0x40 },
	});

	mad->ah->sgid_attr = &source;
	mad->remote_qpn = 1;
	mad->remote_qkey = 0x80000000;
	for (int round = 0; round < 4; round++) {
		bool solicited = round & 2;
		const __be32 *packet;

		mthca_params.inline_headers = round & 1;
		mad->wr.send_flags = solicited ? IB_SEND_SOLICITED : 0;
		send_and_retire(test, qp, mad);
		packet = headers(test, qp, 68, 256, 0x0a);
		EXPECT_WORDS(test, packet, "00331234 00520000 65AABCDE 01181B40");
		EXPECT_WORDS(test, packet + 4, "FE800000 00000000 00000000 00000001");
		EXPECT_WORDS(test, packet + 8, "FF120000 00000000 00000000 00000002");
		EXPECT_WORDS(test, packet + 12, "%s 00000001 ........ 80010000 00000001",
			     solicited ? "6480FFFF" : "6400FFFF");
	}
}

static void immediate_data_and_padding_count_in_the_length(struct kunit *test)
{
	struct test_qp *qp = make_special(test, IB_QPT_GSI);
	struct ib_ud_wr *mad = make_mad(test, &(struct rdma_ah_attr){ .ib.dlid = 5 });

	mad->wr.opcode = IB_WR_SEND_WITH_IMM;
	mad->wr.ex.imm_data = cpu_to_be32(0x01020304);
	mad->wr.sg_list->length = 253;
	send_and_retire(test, qp, mad);
	EXPECT_WORDS(test, headers(test, qp, 32, 253, 0x0b),
		     "00020005 00490000 6530FFFF 00000000 ........ 00000000 00000001 01020304");
}

static void impossible_packets_are_refused(struct kunit *test)
{
	struct test_qp *qp = make_special(test, IB_QPT_GSI);
	struct ib_ud_wr *mad = make_mad(test, &(struct rdma_ah_attr){ .ib.dlid = 5 });

	mad->pkey_index = 64;
	KUNIT_EXPECT_EQ(test, ib_post_send(qp->ib, &mad->wr, NULL), -EINVAL);
	mad->pkey_index = 0;
	mad->wr.sg_list->length = 2049;
	KUNIT_EXPECT_EQ(test, ib_post_send(qp->ib, &mad->wr, NULL), -EINVAL);
	EXPECT_NO_DOORBELL(test, SEND_DOORBELL);

	mad->wr.sg_list->length = 2048;
	send_and_retire(test, qp, mad);
	EXPECT_WORDS(test, headers(test, qp, 28, 2048, 0x0a), "00020005 02080000");
}

static enum ib_wc_status fate(struct kunit *test, struct test_qp *qp, struct ib_ud_wr *mad)
{
	struct ib_wc wc;

	KUNIT_ASSERT_EQ(test, ib_post_send(qp->ib, &mad->wr, NULL), 0);
	KUNIT_ASSERT_EQ(test, ib_poll_cq(qp->cq->ib, 1, &wc), 1);
	return wc.status;
}

static void after_a_halt_mads_fail_only_until_the_removal(struct kunit *test)
{
	struct test_qp *qp = make_special(test, IB_QPT_GSI);
	struct ib_ud_wr *mad = make_mad(test, &(struct rdma_ah_attr){ .ib.dlid = 5 });
	struct test_qp *connection = make_qp(test, IB_QPT_RC, 1, NULL);

	mad->wr.send_flags = IB_SEND_SIGNALED;
	fixture_halt();
	KUNIT_EXPECT_EQ(test, fate(test, qp, mad), IB_WC_GENERAL_ERR);
	the_dev()->sw_flush->unregistering = true;
	KUNIT_EXPECT_EQ(test, fate(test, qp, mad), IB_WC_SUCCESS);
	destroy(connection->ib);
	KUNIT_EXPECT_EQ(test, fate(test, qp, mad), IB_WC_WR_FLUSH_ERR);
}

static struct kunit_case mlx_cases[] = {
	ON_FAMILIES(golden_vector_e),
	ON_FAMILIES(qp0_with_every_set_of_flags),
	ON_FAMILIES(qp1_with_every_set_of_flags),
	ON_FAMILIES(a_global_route_adds_its_header),
	ON_FAMILIES(immediate_data_and_padding_count_in_the_length),
	ON_FAMILIES(impossible_packets_are_refused),
	ON_FAMILIES(after_a_halt_mads_fail_only_until_the_removal),
	{}
};

FIXTURE_SUITE(mlx, fixture_plug_and_start);
