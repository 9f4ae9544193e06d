// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Random management packets, to the card's own port and over its cable. */

#include <infiniband/mad.h>
#include <infiniband/umad.h>

#include "soak.h"

#define PACKETS_PER_PROBE	16
#define PATIENCE_MS		60000
#define PERMISSIVE_LID		0xffff

/* Mostly one of the values that mean something, and sometimes any */
#define MOSTLY(...) ({							\
	static const unsigned int values[] = { __VA_ARGS__ };		\
									\
	one_in(16) ? (unsigned int)random() : ONE_OF(values);		\
})

static struct ibmad_port *prober;
static uint8_t port_infos[2][IB_SMP_DATA_SIZE];	/* of this port, and of the other */

static ib_portid_t route_of(int hops)
{
	return (ib_portid_t){ .drpath = { .cnt = hops, .p = { 0, PORT } } };
}

/* Both ports must still answer. That also keeps us from outrunning them. */
static void probe(void)
{
	for (int hops = 0; hops < 2; hops++) {
		ib_portid_t target = route_of(hops);

		need(smp_query_via(port_infos[hops], &target, IB_ATTR_PORT_INFO, 0, PATIENCE_MS,
				   prober));
	}
}

/* Gives each port a LID of its own, and takes it to @state if it is not that far yet. */
static void configure_ports(unsigned int state)
{
	probe();
	for (int hops = 0; hops < 2; hops++) {
		ib_portid_t target = route_of(hops);
		uint8_t *info = port_infos[hops];

		mad_set_field(info, 0, IB_PORT_LID_F, hops + 1);
		mad_set_field(info, 0, IB_PORT_LMC_F, 0);
		mad_set_field(info, 0, IB_PORT_PHYS_STATE_F, 0);
		mad_set_field(info, 0, IB_PORT_STATE_F,
			      mad_get_field(info, 0, IB_PORT_STATE_F) < state ? state : 0);
		need(smp_set_via(info, &target, IB_ATTR_PORT_INFO, 0, PATIENCE_MS, prober));
	}
}

static void choose_header(uint8_t *mad)
{
	mad_set_field(mad, 0, IB_MAD_BASEVER_F, MOSTLY(1));
	mad_set_field(mad, 0, IB_MAD_MGMTCLASS_F,
		      MOSTLY(0x01, 0x01, 0x81, 0x81, 0x81, 0x03, 0x04, 0x07, 0x09, 0x0a, 0x32));
	mad_set_field(mad, 0, IB_MAD_CLASSVER_F, MOSTLY(1, 1, 1, 2));
	mad_set_field(mad, 0, IB_MAD_METHOD_F, MOSTLY(1, 1, 2, 2, 2, 3, 5, 6, 7));
	mad_set_field(mad, 0, IB_MAD_RESPONSE_F, one_in(8));
	mad_set_field(mad, 0, IB_MAD_STATUS_F, MOSTLY(0));
	mad_set_field(mad, 0, IB_MAD_ATTRID_F,
		      MOSTLY(0x01, 0x02, 0x10, 0x11, 0x12, 0x14, 0x15, 0x15, 0x16, 0x17, 0x18, 0x20,
			     0x31, 0xff01));
	mad_set_field(mad, 0, IB_MAD_ATTRMOD_F, MOSTLY(0, 0, 0, 1, 2, 3, 0xff));
}

static void choose_route(uint8_t *mad, int hops)
{
	uint8_t path[IB_SUBNET_PATH_HOPS_MAX] = { 0, MOSTLY(PORT), random() };

	mad_set_field(mad, 0, IB_DRSMP_HOPCNT_F, one_in(16) ? random() : hops);
	mad_set_field(mad, 0, IB_DRSMP_HOPPTR_F, one_in(8) ? random() % 4 : MOSTLY(0));
	mad_set_field(mad, 0, IB_DRSMP_DRSLID_F, MOSTLY(PERMISSIVE_LID));
	mad_set_field(mad, 0, IB_DRSMP_DRDLID_F, MOSTLY(PERMISSIVE_LID));
	mad_set_array(mad, 0, IB_DRSMP_PATH_F, path);
}

/* Random bytes would be refused whole. But a port that is locked or off would end the round. */
static void choose_port_info(uint8_t *data, int hops)
{
	memcpy(data, port_infos[hops], IB_SMP_DATA_SIZE);
	data[random() % IB_SMP_DATA_SIZE] = random();
	mad_set_field64(data, 0, IB_PORT_MKEY_F, 0);
	mad_set_field(data, 0, IB_PORT_STATE_F, 0);
	mad_set_field(data, 0, IB_PORT_PHYS_STATE_F, 0);
	mad_set_field(data, 0, IB_PORT_CLIENT_REREG_F, one_in(4));
}

/* Returns the QP that it goes out on. */
static int choose_packet(void *umad, int hops)
{
	int lid = mad_get_field(port_infos[hops], 0, IB_PORT_LID_F), class, qpn;
	uint8_t *mad = umad_get_mad(umad);

	for (int i = 0; i < IB_MAD_SIZE; i++)
		mad[i] = random();
	choose_header(mad);
	class = mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F);
	if (class == IB_SMI_DIRECT_CLASS) {
		choose_route(mad, hops);
		lid = PERMISSIVE_LID;
	}
	if (mad_get_field(mad, 0, IB_MAD_ATTRID_F) == IB_ATTR_PORT_INFO)
		choose_port_info(mad + IB_SMP_DATA_OFFS, hops);
	/* Nor would QP1 get through without the default P_Key. */
	if (mad_get_field(mad, 0, IB_MAD_ATTRID_F) == IB_ATTR_PKEY_TBL)
		memset(mad + IB_SMP_DATA_OFFS, 0xff, 2);

	qpn = (class != IB_SMI_CLASS && class != IB_SMI_DIRECT_CLASS) ^ one_in(16);
	umad_set_addr(umad, one_in(16) ? (int)(random() & 0xffff) : lid, qpn, random() % 16,
		      qpn ? IB_DEFAULT_QP1_QKEY : 0);
	return qpn;
}

void send_random_packets(unsigned int count)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS }, agents[2], port;
	struct ibv_context *context = open_card();
	void *umad = need(umad_alloc(1, umad_size() + IB_MAD_SIZE));
	char *device = need(strdup(ibv_get_device_name(context->device)));
	unsigned int sent = 0;

	prober = need(mad_rpc_open_port(device, PORT, classes, 2));
	port = umad_open_port(device, PORT);
	agents[0] = umad_register(port, IB_SMI_CLASS, 1, 0, NULL);
	agents[1] = umad_register(port, IB_PERFORMANCE_CLASS, 1, 0, NULL);
	need(port >= 0 && agents[0] >= 0 && agents[1] >= 0);
	configure_ports(IBV_PORT_ARMED);
	configure_ports(IBV_PORT_ACTIVE);

	for (unsigned int i = 0; i < count; i++) {
		int qpn;

		if (!(i % PACKETS_PER_PROBE))
			probe();
		qpn = choose_packet(umad, one_in(2));
		sent += !umad_send(port, agents[qpn], umad, IB_MAD_SIZE, 0, 0);
	}
	probe();
	printf("sent %u\n", sent);
}
