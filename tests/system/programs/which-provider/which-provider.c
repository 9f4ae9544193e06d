// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Prints "new" or "stock", for the provider that serves the device which it is given. */

#include <stdio.h>

#include "harness/program.h"

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: which-provider DEVICE");
	puts(served_by_our_provider(need(open_named(argv[1]))) ? "new" : "stock");
	return 0;
}
