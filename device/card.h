/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Starting, stopping and recovering a card. */

#ifndef MTHCA_DEVICE_CARD_H
#define MTHCA_DEVICE_CARD_H

#include "main.h"

int mthca_card_init(struct mthca_card *card);
int mthca_card_start(struct mthca_card *card);
int mthca_card_restart(struct mthca_card *card);
int mthca_card_reload(struct mthca_card *card);
bool mthca_card_halt(struct mthca_card *card, const char *failure);
void mthca_card_forget_reset(struct mthca_card *card);
void mthca_card_resume(struct mthca_card *card);
void mthca_card_give_up(struct mthca_card *card);
void mthca_card_stop(struct mthca_card *card);

#endif
