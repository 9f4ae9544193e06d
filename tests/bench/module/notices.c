// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Arming, looking at an idle CQ, and the interrupt that ends the wait. */

#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/pci.h>

#include "bench.h"

/* Both drivers give their first completion EQ this MSI-X vector. */
#define COMPLETION_VECTOR	0

static struct {
	irq_handler_t handler;		/* the driver's */
	cycles_t notified;
	struct cost to_consumer, whole;
	struct completion served;
} interrupts;

void run_idle(struct bench *bench)
{
	const int checked = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct cost poll = {}, arm = {}, solicited = {}, missed = {};
	struct ib_cq *cq = bench->recv_cq;

	for (int round = 0; round < ROUNDS; round++) {
		int any = measure(&poll, ib_poll_cq(cq, LIST, bench->wcs));

		any |= measure(&solicited, ib_req_notify_cq(cq, IB_CQ_SOLICITED));
		any |= measure(&arm, ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
		any |= measure(&missed, ib_req_notify_cq(cq, checked));
		expect(bench, !any, "an idle CQ has nothing to report");
	}
	report(bench, "poll_cq", "empty", &poll);
	report(bench, "arm", "plain", &arm);
	report(bench, "arm", "solicited", &solicited);
	report(bench, "arm", "missed", &missed);
}

void take_notice(struct ib_cq *cq, void *context)
{
	interrupts.notified = get_cycles();
}

/* Stands in for the driver's handler, and calls it. */
static irqreturn_t time_handler(int irq, void *data)
{
	cycles_t t0, t1, t2;
	irqreturn_t result;

	interrupts.notified = 0;
	t0 = get_cycles();
	t1 = get_cycles();
	result = interrupts.handler(irq, data);
	t2 = get_cycles();

	if (interrupts.notified) {
		add_cost(&interrupts.to_consumer, interrupts.notified - t1 - (t1 - t0));
		add_cost(&interrupts.whole, t2 - t1 - (t1 - t0));
		complete(&interrupts.served);
	}
	return result;
}

void run_interrupts(struct bench *bench)
{
	struct pci_dev *pdev = to_pci_dev(bench->device->dev.parent);
	int irq = pci_irq_vector(pdev, COMPLETION_VECTOR);
	struct irqaction *action;

	expect(bench, pdev->msix_enabled, "the card uses MSI-X");
	if (bench->failed)
		return;

	init_completion(&interrupts.served);
	action = irq_data_to_desc(irq_get_irq_data(irq))->action;
	interrupts.handler = action->handler;
	WRITE_ONCE(action->handler, time_handler);

	for (int round = 0; round < ROUNDS && !bench->failed; round++) {
		ib_req_notify_cq(bench->recv_cq, IB_CQ_NEXT_COMP);
		send_one(bench);
		expect(bench, wait_for_completion_timeout(&interrupts.served, PATIENCE),
		       "an armed CQ raises an event");
	}

	WRITE_ONCE(action->handler, interrupts.handler);
	synchronize_irq(irq);
	report(bench, "interrupt", "consumer", &interrupts.to_consumer);
	report(bench, "interrupt", "whole", &interrupts.whole);
}
