// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One compilation for the whole module: reading ib_verbs.h is most of what a file costs. */

#include "session.c"
#include "client.c"
#include "run.c"
#include "setup.c"
#include "objects.c"
#include "requests.c"

/* Scenarios */
#include "arming.c"
#include "drain.c"
#include "flags.c"
#include "flush.c"
#include "limits.c"
#include "management.c"
#include "purge.c"
#include "races.c"
#include "random.c"
#include "refusals.c"
#include "registration.c"
#include "resize.c"
#include "shadow.c"
#include "sharing.c"
#include "soak.c"
#include "teardown.c"
#include "tour.c"
#include "transfers.c"
