/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sending firmware's traps to the subnet manager. */

#ifndef MTHCA_VERBS_TRAP_H
#define MTHCA_VERBS_TRAP_H

#include "verbs/port.h"

extern struct ib_client mthca_trap_client;

int mthca_traps_check(struct mthca_dev *dev);
void mthca_trap_forward(struct mthca_port *port, const struct ib_mad *trap);

#endif
