// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What libibverbs would not do: commands of the user ABI as given, and SMPs. */

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include <infiniband/mad.h>

#include "puppet.h"

/* Opens the device's file as soon as it exists, under the descriptor "fd". */
static int open_uverbs(void)
{
	unsigned int attempts = 0;
	int wanted = arg("fd"), fd, status;
	char path[PATH_MAX];

	do {
		snprintf(path, sizeof(path), "/dev/infiniband/%s", card_entry("infiniband_verbs"));
		fd = open(path, O_RDWR);
	} while (fd < 0 && still_patient(&attempts));
	if (fd < 0)
		return errno;
	status = dup2(fd, wanted) < 0 ? errno : 0;
	close(fd);
	return status;
}

static int close_file(void)
{
	return close(arg("fd")) ? errno : 0;
}

static int map_doorbells(void)
{
	void *page = mmap(NULL, getpagesize(), PROT_WRITE, MAP_SHARED, arg("fd"), 0);

	say("address", (uintptr_t)page);
	return page == MAP_FAILED ? errno : 0;
}

static int write_command(void)
{
	uint8_t command[256];
	size_t size = arg_bytes("data", command, sizeof(command));

	return write(arg("fd"), command, size) < 0 ? errno : 0;
}

/* Gets an attribute of the local port, or sets it if there is "data". */
static int local_smp(void)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS };
	unsigned int attribute = arg("attribute"), modifier = arg("modifier");
	uint8_t data[IB_SMP_DATA_SIZE] = {}, *result;
	bool set = arg_bytes("data", data, sizeof(data));
	struct ibmad_port *port;
	ib_portid_t self = {};

	port = mad_rpc_open_port((char *)card_entry("infiniband"), arg("port"), classes, 2);
	if (!port)
		return errno;
	if (set)
		result = smp_set_via(data, &self, attribute, modifier, PATIENCE_MS, port);
	else
		result = smp_query_via(data, &self, attribute, modifier, PATIENCE_MS, port);
	mad_rpc_close_port(port);
	say_bytes("data", data, sizeof(data));
	return result ? 0 : EIO;
}

const struct verb raw_verbs[] = {
	{ "open_uverbs", open_uverbs },
	{ "close_file", close_file },
	{ "map_doorbells", map_doorbells },
	{ "write_command", write_command },
	{ "local_smp", local_smp },
	{}
};
