// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Opens a device many times over, says so, and waits to be killed. */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/program.h"

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: holder DEVICE CONTEXTS");
	for (int i = 0; i < atoi(argv[2]); i++) {
		struct ibv_context *context = need(open_named(argv[1]));

		need(ibv_create_cq(context, 1, NULL, NULL, 0));
	}
	puts("open");
	fflush(stdout);
	return pause();
}
