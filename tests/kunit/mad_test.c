// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which MADs reach firmware and in what form (chapter 10), and the ports' events and tables. */

#include <rdma/ib_smi.h>

#include "fixture.h"
#include "verbs/trap.h"

#define PASSED_ON	IB_MAD_RESULT_SUCCESS
#define ANSWERED	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)
#define CONSUMED	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED)

#define EVENT(name)	BIT(IB_EVENT_##name)

static struct ib_smp request, response, answer;
static __be32 asked[0x80];
static struct ib_qp qp1 = { .qp_num = 1 };

static void answer_mad(const struct fake_command *told)
{
	if (told->opcode != CMD_MAD_IFC)
		return;
	memcpy(asked, fake_host_memory(told->in), sizeof(asked));
	memcpy(fake_host_memory(told->out), &answer, sizeof(answer));
}

static int set_up(struct kunit *test)
{
	int err = fixture_plug_and_start(test);

	memset(&request, 0, sizeof(request));
	memset(&answer, 0, sizeof(answer));
	if (!err)
		fake->replies.during = answer_mad;
	return err;
}

static int process_from(const struct ib_wc *wc, const struct ib_grh *grh, int flags)
{
	fixture_forget();
	return ops()->process_mad(&the_dev()->ib, flags, 1, wc, grh, (void *)&request,
				  (void *)&response, NULL, NULL);
}

static int process(u8 class, u8 method, u16 attribute)
{
	request.mgmt_class = class;
	request.method = method;
	request.attr_id = cpu_to_be16(attribute);
	return process_from(&(struct ib_wc){ .qp = &qp1, .slid = 5 }, NULL, 0);
}

static void only_firmwares_own_mads_reach_it(struct kunit *test)
{
	/* Class, method, attribute, the result, and that if firmware drops the MAD */
	static const u16 rows[][5] = {
		{ 0x01, 0x01, 0x0015, ANSWERED, CONSUMED }, { 0x81, 0x02, 0x0017, ANSWERED, CONSUMED },
		{ 0x01, 0x07, 0x0002, CONSUMED, CONSUMED }, { 0x04, 0x01, 0x0012, ANSWERED, PASSED_ON },
		{ 0x09, 0x02, 0x0050, ANSWERED, PASSED_ON }, { 0x0a, 0x01, 0x0050, ANSWERED, PASSED_ON },
		{ 0x01, 0x01, 0x0020, PASSED_ON }, { 0x81, 0x01, 0xff10, PASSED_ON },
		{ 0x01, 0x05, 0x0002, PASSED_ON }, { 0x81, 0x81, 0x0015, PASSED_ON },
		{ 0x04, 0x07, 0x0012, PASSED_ON }, { 0x03, 0x01, 0x0035, PASSED_ON },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		const u16 *row = rows[i];

		fake->replies.refused = 0;
		KUNIT_EXPECT_EQ_MSG(test, process(row[0], row[1], row[2]), row[3], "row %d", i);
		KUNIT_EXPECT_EQ_MSG(test, fake->command_count, !!row[4], "row %d", i);
		if (row[3] == ANSWERED)
			KUNIT_EXPECT_EQ(test, be16_to_cpu(response.status), row[0] == 0x81 ? 0x8000 : 0);
		if (!row[4])
			continue;
		fake->replies.refused = CMD_MAD_IFC;
		fake->replies.status = 0x30;
		KUNIT_EXPECT_EQ_MSG(test, process(row[0], row[1], row[2]), row[4], "row %d", i);
		fake->replies.status = 0x01;
		KUNIT_EXPECT_EQ(test, process(row[0], row[1], row[2]), IB_MAD_RESULT_FAILURE);
	}

	request.mgmt_class = 0x01;
	request.method = 0x05;
	KUNIT_EXPECT_EQ(test, process_from(&(struct ib_wc){}, NULL, 0), CONSUMED);
	KUNIT_EXPECT_EQ(test, process_from(NULL, NULL, 0), PASSED_ON);
}

static void firmware_learns_how_a_mad_came(struct kunit *test)
{
	struct ib_wc wc = { .qp = &qp1, .src_qp = 0x48, .slid = 0x1234, .sl = 3,
			    .dlid_path_bits = 2, .pkey_index = 7 };
	const struct ib_grh grh = { .version_tclass_flow = cpu_to_be32(0x6abcdef0) };

	request.mgmt_class = 0x04;
	request.method = 0x01;
	process_from(&wc, &grh, 0);
	KUNIT_EXPECT_EQ(test, command(test, CMD_MAD_IFC)->op_mod, 4);
	KUNIT_EXPECT_EQ(test, command(test, CMD_MAD_IFC)->in_mod, 0x12340001);
	EXPECT_WORDS(test, asked + 0x100 / 4, "00000001 00000000 00000048 30021234 00000007");
	EXPECT_WORDS(test, asked + 0x140 / 4, "00000000");

	wc.wc_flags = IB_WC_GRH;
	process_from(&wc, &grh, IB_MAD_IGNORE_MKEY);
	KUNIT_EXPECT_EQ(test, command(test, CMD_MAD_IFC)->op_mod, 5);
	EXPECT_WORDS(test, asked + 0x10c / 4, "30821234");
	EXPECT_WORDS(test, asked + 0x140 / 4, "6ABCDEF0");

	process_from(&wc, NULL, IB_MAD_IGNORE_BKEY);
	KUNIT_EXPECT_EQ(test, command(test, CMD_MAD_IFC)->op_mod, 6);
	process_from(NULL, NULL, 0);
	KUNIT_EXPECT_EQ(test, command(test, CMD_MAD_IFC)->op_mod, 3);
	KUNIT_EXPECT_EQ(test, command(test, CMD_MAD_IFC)->in_mod, 1);
}

static unsigned long events_of_set(u16 attribute)
{
	process(0x01, 0x02, attribute);
	return fake->port_events[0] | fake->port_events[1];
}

static void what_a_subnet_manager_sets_is_announced(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, events_of_set(0x0015), 0);
	answer.data[17] = 9;
	KUNIT_EXPECT_EQ(test, events_of_set(0x0015), EVENT(LID_CHANGE));
	answer.data[8] = 0xfe;
	KUNIT_EXPECT_EQ(test, events_of_set(0x0015), EVENT(GID_CHANGE));
	answer.data[19] = 1;
	KUNIT_EXPECT_EQ(test, events_of_set(0x0015), EVENT(SM_CHANGE));
	answer.data[36] = 2;
	KUNIT_EXPECT_EQ(test, events_of_set(0x0015), EVENT(SM_CHANGE));
	KUNIT_EXPECT_EQ(test, events_of_set(0x0016), EVENT(PKEY_CHANGE));
	KUNIT_EXPECT_EQ(test, events_of_set(0x0014), EVENT(GID_CHANGE));
	KUNIT_EXPECT_EQ(test, events_of_set(0x0017), 0);

	request.data[51] = 0x80;
	for (u32 port = 0; port <= 3; port++) {
		request.attr_mod = cpu_to_be32(port);
		events_of_set(0x0015);
		KUNIT_EXPECT_TRUE(test, fake->port_events[port == 2] & EVENT(CLIENT_REREGISTER));
		KUNIT_EXPECT_EQ(test, fake->port_events[port != 2], 0);
	}
	answer.status = cpu_to_be16(0x1c);
	KUNIT_EXPECT_EQ(test, events_of_set(0x0015), 0);
}

static int pkey_at(u16 index)
{
	u16 pkey;

	fixture_forget();
	return ops()->query_pkey(&the_dev()->ib, 1, index, &pkey) ?: pkey;
}

static void a_block_is_kept_until_it_may_have_changed(struct kunit *test)
{
	union ib_gid gid;

	answer.data[2] = 0x80;
	KUNIT_EXPECT_EQ(test, pkey_at(33), 0x8000);
	EXPECT_WORDS(test, asked + 4, "00160000 00000001");
	answer.data[2] = 0x90;
	KUNIT_EXPECT_EQ(test, pkey_at(33), 0x8000);
	KUNIT_EXPECT_EQ(test, fake->command_count, 0);
	events_of_set(0x0014);
	KUNIT_EXPECT_EQ(test, pkey_at(33), 0x9000);

	/* With a bad status, only the first block is believed, and neither is kept. */
	answer.status = cpu_to_be16(0x1c);
	events_of_set(0x0016);
	KUNIT_EXPECT_EQ(test, pkey_at(33), 0);
	KUNIT_EXPECT_EQ(test, pkey_at(1), 0x9000);
	answer.status = 0;
	KUNIT_EXPECT_EQ(test, pkey_at(33), 0x9000);

	KUNIT_EXPECT_EQ(test, pkey_at(64), -EINVAL);
	KUNIT_EXPECT_EQ(test, ops()->query_gid(&the_dev()->ib, 1, 32, &gid), -EINVAL);
	KUNIT_EXPECT_EQ(test, ops()->query_gid(&the_dev()->ib, 1, -1, &gid), -EINVAL);
	KUNIT_EXPECT_EQ(test, ops()->query_gid(&the_dev()->ib, 1, 24, &gid), 0);
	EXPECT_WORDS(test, asked + 4, "00140000 00000003");
	EXPECT_WORDS(test, &gid, "00000000 00000000 00009000 00000000");
}

static void the_description_is_the_hosts(struct kunit *test)
{
	struct ib_device_modify change = { .node_desc = "a host" };
	struct ib_device *ibdev = &the_dev()->ib;

	KUNIT_EXPECT_EQ(test, ops()->modify_device(ibdev, IB_DEVICE_MODIFY_SYS_IMAGE_GUID, &change),
			-EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, ops()->modify_device(ibdev, 0, &change), 0);
	process(0x01, 0x01, 0x0010);
	KUNIT_EXPECT_STREQ(test, (char *)response.data, "");
	KUNIT_EXPECT_EQ(test, ops()->modify_device(ibdev, IB_DEVICE_MODIFY_NODE_DESC, &change), 0);
	process(0x01, 0x01, 0x0010);
	KUNIT_EXPECT_STREQ(test, (char *)response.data, "a host");
	answer.status = cpu_to_be16(0x0c);
	process(0x01, 0x01, 0x0010);
	KUNIT_EXPECT_STREQ(test, (char *)response.data, "");
}

static void a_port_takes_a_mask_and_clears_its_counter(struct kunit *test)
{
	struct ib_port_modify change = { .set_port_cap_mask = 0x02, .clr_port_cap_mask = 0x40 };

	answer.data[23] = 0x60;
	KUNIT_EXPECT_EQ(test, ops()->modify_port(&the_dev()->ib, 2, 0, &change), 0);
	EXPECT_WORDS(test, command(test, CMD_SET_IB)->mailbox, "00000000 00000022");
	KUNIT_EXPECT_EQ(test, command(test, CMD_SET_IB)->in_mod, 2);
	ops()->modify_port(&the_dev()->ib, 2, IB_PORT_RESET_QKEY_CNTR, &change);
	EXPECT_WORDS(test, command(test, CMD_SET_IB)->mailbox, "00000001 00000022");
}

static void link_event(u32 port, u8 subtype)
{
	fixture_forget();
	fake_put(fake_add_event(ASYNC_EQ, 0x09, 0, port << 28), 0, 0x090000 | subtype);
	fake_fire(ASYNC_EQ);
}

static void old_tables_last_until_the_link_is_back(struct kunit *test)
{
	answer.data[0] = 0xff;
	KUNIT_EXPECT_EQ(test, pkey_at(0), 0xff00);
	answer.data[0] = 0;
	mthca_card_halt(&fake->card, NULL);
	KUNIT_EXPECT_EQ(test, fake->port_events[0], EVENT(PORT_ERR));
	KUNIT_EXPECT_EQ(test, fake->port_events[1], EVENT(PORT_ERR));
	fixture_replay(test);

	link_event(1, 1);
	KUNIT_EXPECT_EQ(test, fake->port_events[0], EVENT(PORT_ERR));
	KUNIT_EXPECT_EQ(test, pkey_at(0), 0xff00);
	link_event(1, 4);
	KUNIT_EXPECT_EQ(test, fake->port_events[0],
			EVENT(PORT_ACTIVE) | EVENT(PKEY_CHANGE) | EVENT(GID_CHANGE));
	KUNIT_EXPECT_EQ(test, pkey_at(0), 0);
	link_event(1, 4);
	KUNIT_EXPECT_EQ(test, fake->port_events[0], EVENT(PORT_ACTIVE));
	link_event(3, 4);
	KUNIT_EXPECT_EQ(test, counter(MTHCA_COUNT_BAD_ENTRIES), 1);
}

static void an_overflow_makes_up_the_state_of_each_port(struct kunit *test)
{
	for (u8 state = IB_PORT_ARMED; state <= IB_PORT_ACTIVE; state++) {
		fixture_forget();
		answer.data[32] = state;
		fake_add_event(ASYNC_EQ, 0x0f, 0, 0);
		fake_fire(ASYNC_EQ);
		flush_workqueue(fake->card.work_queue);
		for (int port = 0; port < 2; port++)
			KUNIT_EXPECT_EQ(test, fake->port_events[port],
					state == IB_PORT_ACTIVE ? EVENT(PORT_ACTIVE) : EVENT(PORT_ERR));
	}
}

static void trap_agents_are_registered_all_or_none(struct kunit *test)
{
	int before = fake->registrations;

	for (unsigned int step = 1; step <= 2 * the_dev()->limits.ports; step++) {
		fake_fail_step(step);
		KUNIT_EXPECT_EQ(test, mthca_trap_client.add(&the_dev()->ib), -EBUSY);
		KUNIT_EXPECT_EQ(test, mthca_traps_check(the_dev()), -EBUSY);
		KUNIT_EXPECT_EQ(test, fake->registrations, before);
	}
	fake_fail_step(0);
	KUNIT_EXPECT_EQ(test, mthca_trap_client.add(&the_dev()->ib), 0);
	KUNIT_EXPECT_EQ(test, fake->registrations, before + 2 * the_dev()->limits.ports);
	mthca_trap_client.remove(&the_dev()->ib, NULL);
	KUNIT_EXPECT_EQ(test, fake->registrations, before);
}

static void a_port_shows_its_violations(struct kunit *test)
{
	struct ib_port_attr attr = {};

	answer.data[47] = 7;
	answer.data[49] = 9;
	KUNIT_ASSERT_EQ(test, ops()->query_port(&the_dev()->ib, 1, &attr), 0);
	KUNIT_EXPECT_EQ(test, attr.bad_pkey_cntr, 7);
	KUNIT_EXPECT_EQ(test, attr.qkey_viol_cntr, 9);
}

static struct kunit_case mad_cases[] = {
	ON_TAVOR(only_firmwares_own_mads_reach_it),
	ON_TAVOR(firmware_learns_how_a_mad_came),
	ON_TAVOR(what_a_subnet_manager_sets_is_announced),
	ON_TAVOR(a_block_is_kept_until_it_may_have_changed),
	ON_TAVOR(the_description_is_the_hosts),
	ON_TAVOR(a_port_takes_a_mask_and_clears_its_counter),
	ON_TAVOR(old_tables_last_until_the_link_is_back),
	ON_TAVOR(an_overflow_makes_up_the_state_of_each_port),
	ON_TAVOR(trap_agents_are_registered_all_or_none),
	ON_SINAI(a_port_shows_its_violations),
	{}
};

FIXTURE_SUITE(mad, set_up);
