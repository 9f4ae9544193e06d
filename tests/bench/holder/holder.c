// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Opens a device many times over, says so, and waits to be killed. */

#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct ibv_device **device = ibv_get_device_list(NULL);

	if (argc != 3)
		errx(2, "usage: holder DEVICE CONTEXTS");
	while (device && *device && strcmp(ibv_get_device_name(*device), argv[1]))
		device++;
	if (!device || !*device)
		errx(1, "there is no device %s", argv[1]);

	for (int i = 0; i < atoi(argv[2]); i++) {
		struct ibv_context *context = ibv_open_device(*device);

		if (!context || !ibv_create_cq(context, 1, NULL, NULL, 0))
			err(1, "context %d", i);
	}
	puts("open");
	fflush(stdout);
	return pause();
}
