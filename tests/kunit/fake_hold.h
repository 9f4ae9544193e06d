/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Holding the other side of a race at its critical place; see fake_hold.c. */
#ifndef FAKE_HOLD_H
#define FAKE_HOLD_H

#include <linux/types.h>

struct work_struct;

/* Who cannot sleep. A handler is known by its IRQ, which is added to the last. */
enum fake_party { FAKE_RCU_READER, FAKE_TIMER, FAKE_TASKLET, FAKE_HANDLER };

void fake_hold(unsigned int party, void (*rest)(void));
bool fake_is_held(void);
void fake_wait_for(unsigned int party);

void fake_hold_thread(void);
void fake_hold_work(struct workqueue_struct *queue, struct work_struct *work);
void fake_note_hold(void);
bool fake_waits(void (*action)(void));
void fake_let_go(void);
void fake_hold_init(void);

#endif
