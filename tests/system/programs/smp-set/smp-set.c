// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Does by hand what a subnet manager does: changes one attribute of the port at the end of a
 * directed route, and prints a PortInfo as it then is. Exits with 1 if the port refuses.
 */

#include <endian.h>
#include <err.h>
#include <infiniband/mad.h>
#include <stdlib.h>
#include <string.h>

#define USAGE								\
	"usage: smp-set DEVICE PORT ROUTE portinfo FIELD=VALUE...\n"	\
	"       smp-set DEVICE PORT ROUTE pkeys|guids INDEX=VALUE...\n"	\
	"ROUTE and FIELD are written as for smpquery; INDEX is within the first block.\n" \
	"The variable M_KEY holds the port's management key, if it has one."

#define TIMEOUT_MS 20000

static void set_port_field(void *data, const char *name, uint64_t value)
{
	for (int field = IB_PORT_FIRST_F; field < IB_PORT_LAST_F; field++) {
		uint32_t word = value;

		if (strcmp(mad_field_name(field), name))
			continue;
		if (field == IB_PORT_MKEY_F || field == IB_PORT_GID_PREFIX_F)
			mad_encode_field(data, field, &value);
		else
			mad_encode_field(data, field, &word);
		return;
	}
	errx(2, "PortInfo has no field %s", name);
}

static void print_port(void *data)
{
	char text[4096];

	mad_dump_portinfo(text, sizeof(text), data, IB_SMP_DATA_SIZE);
	fputs(text, stdout);
}

static size_t table_index(const char *text, size_t entry_size)
{
	size_t index = strtoul(text, NULL, 0);

	if (index >= IB_SMP_DATA_SIZE / entry_size)
		errx(2, "entry %s is beyond the first block", text);
	return index;
}

static void set_pkey(void *data, const char *index, uint64_t value)
{
	((uint16_t *)data)[table_index(index, sizeof(uint16_t))] = htobe16(value);
}

static void set_guid(void *data, const char *index, uint64_t value)
{
	((uint64_t *)data)[table_index(index, sizeof(uint64_t))] = htobe64(value);
}

static const struct attribute {
	const char *name;
	unsigned int id;
	void (*set)(void *data, const char *name, uint64_t value);
} attributes[] = {
	{ "portinfo", IB_ATTR_PORT_INFO, set_port_field },
	{ "pkeys", IB_ATTR_PKEY_TBL, set_pkey },
	{ "guids", IB_ATTR_GUID_INFO, set_guid },
	{}
};

int main(int argc, char **argv)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS };
	const struct attribute *attribute = attributes;
	uint64_t data[IB_SMP_DATA_SIZE / sizeof(uint64_t)] = {};
	ib_portid_t target = {};
	struct ibmad_port *port;

	while (argc > 5 && attribute->name && strcmp(attribute->name, argv[4]))
		attribute++;
	if (argc <= 5 || !attribute->name || str2drpath(&target.drpath, argv[3], 0, 0) < 0)
		errx(2, USAGE);
	port = mad_rpc_open_port(argv[1], atoi(argv[2]), classes, 2);
	if (!port)
		errx(2, "cannot open port %s of %s", argv[2], argv[1]);
	smp_mkey_set(port, strtoull(getenv("M_KEY") ?: "0", NULL, 0));
	if (!smp_query_via(data, &target, attribute->id, 0, TIMEOUT_MS, port))
		errx(2, "cannot read %s", attribute->name);

	if (attribute->id == IB_ATTR_PORT_INFO) {
		/* In a Set, 0 leaves these as they are. */
		mad_set_field(data, 0, IB_PORT_STATE_F, 0);
		mad_set_field(data, 0, IB_PORT_PHYS_STATE_F, 0);
		mad_set_field(data, 0, IB_PORT_CLIENT_REREG_F, 0);
	}
	for (char **word = &argv[5]; *word; word++) {
		char *value = *word, *name = strsep(&value, "=");

		if (!value)
			errx(2, USAGE);
		attribute->set(data, name, strtoull(value, NULL, 0));
	}
	if (!smp_set_via(data, &target, attribute->id, 0, TIMEOUT_MS, port))
		errx(1, "the port refused the %s", attribute->name);
	if (attribute->id == IB_ATTR_PORT_INFO)
		print_port(data);
	return 0;
}
