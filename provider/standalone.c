// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The interface between libibverbs and its providers is private, and has changed
 * without a change of its number. So we serve only the release that we were built for.
 * The library has no call that tells its release, but its file's name ends with that.
 */

#include <dlfcn.h>

#include "context.h"
#include "standalone.h"

bool mthca_libibverbs_fits(void)
{
	Dl_info library = { .dli_fname = "" };
	char *path;
	bool fits;

	dladdr(verbs_set_ops, &library);
	path = realpath(library.dli_fname, NULL);
	fits = path && strstr(basename(path), "." MTHCA_RDMA_CORE_MAJOR ".");
	if (!fits)
		fprintf(stderr, "infinihost: built for rdma-core %s, but the program has %s; leaving the cards to libmthca\n",
			MTHCA_RDMA_CORE_MAJOR, path ?: "an unknown libibverbs");
	free(path);
	return fits;
}
