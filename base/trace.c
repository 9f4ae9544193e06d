// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The bodies of the tracepoints. */

#define CREATE_TRACE_POINTS
#include "base/trace.h"
