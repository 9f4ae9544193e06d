/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Events other than completions. */

#ifndef MTHCA_EVENT_ASYNC_H
#define MTHCA_EVENT_ASYNC_H

#include "eq.h"

void mthca_async_event(struct mthca_eq *eq, const struct mthca_hw_eqe *eqe);

#endif
