/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What driver.c lets the cases do to a backlog, whose structure is private. */
#ifndef MTHCA_TEST_BACKLOG_H
#define MTHCA_TEST_BACKLOG_H

struct ib_qp;

void driver_age_backlog(struct ib_qp *ibqp, unsigned int requests);

#endif
