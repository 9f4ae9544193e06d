/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Setting interrupts up, and finding events whose interrupt was lost. */

#ifndef MTHCA_EVENT_IRQ_H
#define MTHCA_EVENT_IRQ_H

#include "eq.h"

int mthca_irq_init(struct mthca_dev *dev);
int mthca_irq_replay(struct mthca_dev *dev);
void mthca_irq_cleanup(struct mthca_dev *dev);
void mthca_irq_disconnect(struct mthca_dev *dev);
int mthca_irq_fall_back(struct mthca_dev *dev);
int mthca_irq_add_vector(struct mthca_dev *dev);
void mthca_irq_drop_vector(struct mthca_dev *dev);
void mthca_irq_spread(struct mthca_dev *dev);
bool mthca_irq_arrives(struct mthca_eq *eq);
void mthca_irq_poll_now(struct mthca_dev *dev);
void mthca_irq_poll_stuck(struct mthca_dev *dev);

#endif
