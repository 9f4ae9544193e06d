/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What driver.c lets the cases do to the driver's own bookkeeping. */

#ifndef MTHCA_TEST_DRIVER_H
#define MTHCA_TEST_DRIVER_H

struct ib_qp;
struct mthca_dev;
struct pci_driver;

extern struct pci_driver * const driver_pci;

extern int (*const driver_load)(void);
extern void (*const driver_unload)(void);
void driver_age_send_queue(struct ib_qp *ibqp, unsigned int requests);
void driver_settle_send_queue(struct ib_qp *ibqp);
void driver_invalidate_and_sync(struct mthca_dev *dev);
unsigned long driver_numbers_in_use(struct mthca_dev *dev);

#endif
