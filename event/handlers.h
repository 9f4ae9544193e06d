/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The interrupt handlers. */

#ifndef MTHCA_EVENT_HANDLERS_H
#define MTHCA_EVENT_HANDLERS_H

#include "eq.h"

irq_handler_t mthca_irq_handler(struct mthca_dev *dev);
void mthca_fake_completion_event(struct mthca_eq *eq, u32 cqn);

#endif
