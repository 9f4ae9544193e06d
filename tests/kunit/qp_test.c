// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* QP contexts and transitions: hardware reference, chapter 07. */

#include "fixture.h"
#include "qp.h"

/* The context starts 8 bytes into the mailbox. */
#define EXPECT_CONTEXT(test, opcode, offset, ...) \
	EXPECT_WORDS(test, command(test, opcode)->mailbox + 2 + (offset) / 4, __VA_ARGS__)

static u32 options(struct kunit *test, u16 opcode, u32 honoured)
{
	return fake_get(command(test, opcode)->mailbox, 0) & honoured;
}

static void an_rc_qp_on_its_way_to_rts(struct kunit *test)
{
	struct test_qp *qp = make_golden_qp(test, IB_QPT_RC);
	u64 rdbs = mthca_table(the_dev(), MTHCA_TABLE_RDB)->base;

	EXPECT_CONTEXT(test, CMD_RST2INIT, 0x00, ".0001900 00000000 ..%s 00000002 00000406",
		       BY_FAMILY("000000", "121200"));
	EXPECT_CONTEXT(test, CMD_RST2INIT, 0x20, "01000000");
	EXPECT_CONTEXT(test, CMD_RST2INIT, 0x60, "00000000 00000007 00000000 ........ .......0");
	EXPECT_CONTEXT(test, CMD_RST2INIT, 0x7c, "00000080 %s",
		       BY_FAMILY("00000000 00000000", "00000100 00000003"));
	EXPECT_CONTEXT(test, CMD_RST2INIT, 0x90, "00004008");
	EXPECT_CONTEXT(test, CMD_RST2INIT, 0x9c, "00000080 00000000 %s 00000000 00000000",
		       BY_FAMILY("00000000", "00007FFC"));
	EXPECT_WORDS(test, fake_mpt(qp->lkey), "F0020500 ........ ........ 00000007 %s %08lX",
		     "00000000 00000000 00000000", PAGE_SIZE);

	KUNIT_EXPECT_EQ(test, options(test, CMD_INIT2RTR, 0x1207f), 0x1004e);
	EXPECT_CONTEXT(test, CMD_INIT2RTR, 0x04, "%s ........ ........ 00ABCDEF",
		       BY_FAMILY("00000001 7F000000", "00000000 7F.....1"));
	EXPECT_CONTEXT(test, CMD_INIT2RTR, 0x24, ".0021234 ..000000 30000000");
	EXPECT_CONTEXT(test, CMD_INIT2RTR, 0x90, "0040C008 0C111111 %08X",
		       lower_32_bits(rdbs) + 0x406 * 128);

	KUNIT_EXPECT_EQ(test, options(test, CMD_RTR2RTS, 0x46f), 0);
	EXPECT_CONTEXT(test, CMD_RTR2RTS, 0x24, "A....... 70......");
	EXPECT_CONTEXT(test, CMD_RTR2RTS, 0x70, "A966E000 00000000 00222222");
}

static void each_service_type(struct kunit *test)
{
	static const struct {
		enum ib_qp_type type;
		u32 number, service, sizes, qkey;
	} rows[] = {
		{ IB_QPT_UC, 0x404, 1, 0x7f, 0 },
		{ IB_QPT_UD, 0x405, 3, 0x8b, 0x80010000 },
		{ IB_QPT_SMI, 0x400, 7, 0x8b, 0x80010000 },
		{ IB_QPT_GSI, 0x402, 7, 0x8b, 0x80010000 },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct test_qp *qp = make_qp(test, rows[i].type, 1, NULL);

		KUNIT_EXPECT_EQ(test, qp->qpn, rows[i].number);
		KUNIT_EXPECT_EQ(test, qp->ib->qp_num,
				rows[i].service == 7 ? rows[i].type : rows[i].number);
		EXPECT_CONTEXT(test, CMD_RST2INIT, 0x00, ".00%X1900", rows[i].service);
		EXPECT_CONTEXT(test, CMD_RST2INIT, 0xa8, "%08X", rows[i].qkey);
		EXPECT_CONTEXT(test, CMD_INIT2RTR, 0x08, "%02X.....0", rows[i].sizes);
	}
}

static void an_srq_and_signalling_of_all_sends(struct kunit *test)
{
	make_qp_from(test, &(struct ib_qp_init_attr){
		.qp_type = IB_QPT_RC, .sq_sig_type = IB_SIGNAL_ALL_WR,
		.srq = make_srq(test, 3, 1)->ib,
	});
	EXPECT_CONTEXT(test, CMD_RST2INIT, 0x70, ".......8");
	EXPECT_CONTEXT(test, CMD_RST2INIT, 0xac, "01000040");
	EXPECT_CONTEXT(test, CMD_INIT2RTR, 0x90, "......18");
}

static void remote_rights_can_change_in_rts(struct kunit *test)
{
	static const u32 rows[][2] = {
		{ 0, 0x0 }, { IB_ACCESS_REMOTE_READ, 0x8 }, { IB_ACCESS_REMOTE_WRITE, 0x4 },
		{ IB_ACCESS_REMOTE_ATOMIC, 0x2 },
	};
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct ib_qp_attr attr = { .qp_access_flags = rows[i][0] };

		KUNIT_ASSERT_EQ(test, modify_qp(qp, &attr, IB_QP_ACCESS_FLAGS), 0);
		KUNIT_EXPECT_EQ(test, options(test, CMD_RTS2RTS, 0x246f), 0xe);
		EXPECT_CONTEXT(test, CMD_RTS2RTS, 0x90, "....%X008", rows[i][1]);
	}
}

/* Unlike an address vector's, a path's GID index counts within its port. */
static void an_alternate_path(struct kunit *test)
{
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);
	struct ib_qp_attr attr = {
		.path_mig_state = IB_MIG_REARM,
		.alt_port_num = 2, .alt_pkey_index = 0x21, .alt_timeout = 18,
		.alt_ah_attr = {
			.type = RDMA_AH_ATTR_TYPE_IB, .ah_flags = IB_AH_GRH, .sl = 9,
			.ib.dlid = 0x4321, .ib.src_path_bits = 0x7f,
			.grh = { .dgid.raw = { 0xfe, 0x80, [15] = 2 }, .sgid_index = 3,
				 .flow_label = 0xabcde, .traffic_class = 0x5a, .hop_limit = 64 },
		},
	};

	KUNIT_ASSERT_EQ(test, modify_qp(qp, &attr, IB_QP_PATH_MIG_STATE | IB_QP_ALT_PATH), 0);
	KUNIT_EXPECT_EQ(test, options(test, CMD_RTS2RTS, 0x246f), 0x401);
	EXPECT_CONTEXT(test, CMD_RTS2RTS, 0x00, ".0000900");
	EXPECT_CONTEXT(test, CMD_RTS2RTS, 0x40, "02000021 00FF4321 90030040 95AABCDE %s",
		       "FE800000 00000000 00000000 00000002");
}

static void counts_and_timers_stop_at_the_largest(struct kunit *test)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS, .retry_cnt = 10, .rnr_retry = 20,
				   .timeout = 32, .min_rnr_timer = 200 };
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);

	move_qp(test, qp, IB_QPS_RESET);
	move_qp(test, qp, IB_QPS_INIT);
	move_qp(test, qp, IB_QPS_RTR);
	KUNIT_ASSERT_EQ(test, modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN | IB_QP_TIMEOUT |
					IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MIN_RNR_TIMER |
					IB_QP_MAX_QP_RD_ATOMIC), 0);
	EXPECT_CONTEXT(test, CMD_RTR2RTS, 0x24, "E0000000 F8000000");
	EXPECT_CONTEXT(test, CMD_RTR2RTS, 0x70, "A907....");
	EXPECT_CONTEXT(test, CMD_RTR2RTS, 0x94, "1F000000");
}

static void bad_attributes_never_reach_the_chip(struct kunit *test)
{
	static const struct {
		int mask;
		struct ib_qp_attr attr;
		const char *cause;
	} rows[] = {
		{ IB_QP_PORT, { .port_num = 0 }, "port_num" },
		{ IB_QP_PORT, { .port_num = 3 }, "port_num" },
		{ IB_QP_PKEY_INDEX, { .pkey_index = 64 }, "pkey_index" },
		{ IB_QP_PATH_MTU, { .path_mtu = IB_MTU_4096 }, "path_mtu" },
		{ IB_QP_MAX_QP_RD_ATOMIC, { .max_rd_atomic = 129 }, "max_rd_atomic" },
		{ IB_QP_MAX_DEST_RD_ATOMIC, { .max_dest_rd_atomic = 5 }, "max_dest_rd_atomic" },
		{ IB_QP_ALT_PATH, { .alt_port_num = 3 }, "alt_port_num" },
		{ IB_QP_STATE, { .qp_state = IB_QPS_INIT }, "from state 3 to 1" },
	};
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);

	mthca_params.debug_level = 1;
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct ib_qp_attr attr = rows[i].attr;

		fixture_forget();
		KUNIT_EXPECT_EQ(test, modify_qp(qp, &attr, rows[i].mask), -EINVAL);
		KUNIT_EXPECT_EQ(test, fake->command_count, 0);
		EXPECT_PRINTED(test, rows[i].cause);
	}
}

static int query(struct test_qp *qp, struct ib_qp_attr *attr)
{
	struct ib_qp_init_attr init;

	return qp->ib->device->ops.query_qp(qp->ib, attr, 0, &init);
}

static void a_query_decodes_the_context(struct kunit *test)
{
	static const u32 words[][2] = {
		{ 0x00, 0x30000900 }, { 0x08, 0x5f000000 }, { 0x14, 0x00abcdef },
		{ 0x20, 0x02000021 }, { 0x24, 0xa0024321 }, { 0x28, 0x70000000 },
		{ 0x2c, 0x90000000 }, { 0x70, 0xa966e000 }, { 0x78, 0x00222222 },
		{ 0x90, 0x0040a008 }, { 0x94, 0x0c111111 },
	};
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);
	struct ib_qp_attr attr;

	for (int i = 0; i < ARRAY_SIZE(words); i++)
		fake_put(fake->replies.qp, 8 + words[i][0], words[i][1]);
	KUNIT_ASSERT_EQ(test, query(qp, &attr), 0);
	KUNIT_EXPECT_EQ(test, attr.path_mig_state, IB_MIG_REARM);
	KUNIT_EXPECT_EQ(test, attr.path_mtu, IB_MTU_512);
	KUNIT_EXPECT_EQ(test, attr.dest_qp_num, 0xabcdef);
	KUNIT_EXPECT_EQ(test, attr.port_num, 2);
	KUNIT_EXPECT_EQ(test, attr.pkey_index, 0x21);
	KUNIT_EXPECT_EQ(test, attr.rnr_retry, 5);
	KUNIT_EXPECT_EQ(test, attr.ah_attr.ib.src_path_bits, 2);
	KUNIT_EXPECT_EQ(test, attr.ah_attr.ib.dlid, 0x4321);
	KUNIT_EXPECT_EQ(test, attr.timeout, 14);
	KUNIT_EXPECT_EQ(test, attr.ah_attr.sl, 9);
	KUNIT_EXPECT_EQ(test, attr.max_rd_atomic, 8);
	KUNIT_EXPECT_EQ(test, attr.retry_cnt, 6);
	KUNIT_EXPECT_EQ(test, attr.sq_psn, 0x222222);
	KUNIT_EXPECT_EQ(test, attr.max_dest_rd_atomic, 4);
	KUNIT_EXPECT_EQ(test, attr.qp_access_flags,
			IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC);
	KUNIT_EXPECT_EQ(test, attr.min_rnr_timer, 12);
	KUNIT_EXPECT_EQ(test, attr.rq_psn, 0x111111);
}

static void a_query_decodes_every_state(struct kunit *test)
{
	static const enum ib_qp_state states[16] = {
		[1] = IB_QPS_INIT, IB_QPS_RTR, IB_QPS_RTS, IB_QPS_SQE, IB_QPS_SQD, IB_QPS_ERR,
		IB_QPS_SQD,
	};
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);

	for (u32 code = 0; code < ARRAY_SIZE(states); code++) {
		struct ib_qp_attr attr;

		fake_put(fake->replies.qp, 8, code << 28 | 0x1900);
		KUNIT_EXPECT_EQ(test, query(qp, &attr), states[code] ? 0 : -EIO);
		KUNIT_EXPECT_EQ(test, attr.qp_state, states[code]);
		KUNIT_EXPECT_EQ(test, attr.sq_draining, code == 7);
	}
}

static void a_port_is_open_while_its_qp0_can_answer(struct kunit *test)
{
	struct ib_qp_init_attr init = { .qp_type = IB_QPT_SMI };
	struct test_qp *qp, *second;

	KUNIT_ASSERT_EQ(test, try_qp(test, &init, &qp), 0);
	KUNIT_EXPECT_EQ(test, try_qp(test, &init, &second), -EBUSY);
	move_qp(test, qp, IB_QPS_INIT);
	KUNIT_EXPECT_TRUE(test, !fake_find(CMD_INIT_IB));
	move_qp(test, qp, IB_QPS_RTR);
	EXPECT_WORDS(test, command(test, CMD_INIT_IB)->mailbox, "00004380 00000020 00000040");
	KUNIT_EXPECT_TRUE(test, !fake_find(CMD_CLOSE_IB));
	move_qp(test, qp, IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, command(test, CMD_CLOSE_IB)->in_mod, 1);
}

static void a_qp_on_an_srq_is_flushed_with_its_own_context(struct kunit *test)
{
	struct test_qp *qp = make_qp_from(test, &(struct ib_qp_init_attr){
		.qp_type = IB_QPT_UD, .srq = make_srq(test, 1, 1)->ib, .cap = { .max_send_wr = 1 },
	});

	move_qp(test, qp, IB_QPS_RESET);
	EXPECT_WORDS(test, command(test, CMD_2ERR)->mailbox + 0x18 / 4, "%08X", qp->qpn);
}

/* A new path names no port of its own, and its rate is a share of the port's that is in use. */
static void a_migration_changes_the_port(struct kunit *test)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS, .alt_port_num = 2 };
	struct test_qp *qp = make_qp(test, IB_QPT_RC, 1, NULL);

	KUNIT_ASSERT_EQ(test, modify_qp(qp, &attr, IB_QP_ALT_PATH), 0);
	fake_add_event(ASYNC_EQ, 0x01, qp->qpn, 0);
	fake_fire(ASYNC_EQ);
	move_qp(test, qp, IB_QPS_SQD);
	KUNIT_EXPECT_EQ(test, to_mthca_qp(qp->ib)->settings.port_num, 2);
}

static struct kunit_case qp_cases[] = {
	ON_FAMILIES(an_rc_qp_on_its_way_to_rts),
	ON_FAMILIES(each_service_type),
	ON_FAMILIES(an_srq_and_signalling_of_all_sends),
	ON_FAMILIES(remote_rights_can_change_in_rts),
	ON_FAMILIES(an_alternate_path),
	ON_FAMILIES(counts_and_timers_stop_at_the_largest),
	ON_FAMILIES(bad_attributes_never_reach_the_chip),
	ON_FAMILIES(a_query_decodes_the_context),
	ON_FAMILIES(a_query_decodes_every_state),
	ON_FAMILIES(a_port_is_open_while_its_qp0_can_answer),
	ON_FAMILIES(a_qp_on_an_srq_is_flushed_with_its_own_context),
	ON_TAVOR(a_migration_changes_the_port),
	{}
};

FIXTURE_SUITE(qp, fixture_plug_and_start);
