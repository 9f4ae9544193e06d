// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The interrupt pin and the messages, signalled to the client through eventfds. */
#include <sys/eventfd.h>
#include <unistd.h>

#include "card.h"

void interrupts_init(struct card *card)
{
	card->interrupts = (struct interrupts){ .intx_fd = -1 };
	for (int i = 0; i < MAX_VECTORS; i++)
		card->interrupts.message_fds[i] = -1;
}

static void replace_fd(int *slot, int fd)
{
	if (*slot >= 0)
		close(*slot);
	*slot = fd;
}

/* The line is level-triggered: it masks itself on delivery, until the client unmasks it. */
void intx_update(struct card *card)
{
	struct interrupts *interrupts = &card->interrupts;

	if (!interrupts->pin || interrupts->masked || interrupts->intx_fd < 0 ||
	    !pci_intx_enabled(card))
		return;
	trace(card, "interrupt on INTx");
	interrupts->masked = true;
	card->count.interrupt.total++;
	card->count.interrupt.intx++;
	eventfd_write(interrupts->intx_fd, 1);
}

void intx_mask(struct card *card, bool masked)
{
	card->interrupts.masked = masked;
	intx_update(card);
}

void intx_connect(struct card *card, int fd)
{
	replace_fd(&card->interrupts.intx_fd, fd);
	if (fd < 0)
		watch_close(&card->interrupts.unmask);
	intx_mask(card, false);
}

static void unmask_signalled(struct watch *watch)
{
	eventfd_t count;

	if (eventfd_read(watch->fd, &count))
		watch_close(watch);
	else
		intx_mask(container_of(watch, struct card, interrupts.unmask), false);
}

/* Under KVM the end of an interrupt comes through an eventfd, not as a message. */
void intx_connect_unmask(struct card *card, int fd)
{
	watch_close(&card->interrupts.unmask);
	if (fd >= 0)
		watch_start(&card->interrupts.unmask, fd, unmask_signalled);
}

static void deliver_pending(struct card *card, u32 vector)
{
	struct interrupts *interrupts = &card->interrupts;

	if (!(interrupts->pending & BIT(vector)) || interrupts->message_fds[vector] < 0)
		return;
	trace(card, "interrupt on vector %u", vector);
	interrupts->pending &= ~BIT(vector);
	card->count.interrupt.total++;
	card->count.interrupt.msix++;
	card->count.interrupt.by_vector[vector]++;
	eventfd_write(interrupts->message_fds[vector], 1);
}

void message_connect(struct card *card, u32 vector, int fd)
{
	replace_fd(&card->interrupts.message_fds[vector], fd);
	deliver_pending(card, vector);
}

void interrupts_disconnect(struct card *card)
{
	intx_connect(card, -1);
	for (int i = 0; i < MAX_VECTORS; i++)
		message_connect(card, i, -1);
}

/* The number is an EQ context's: a pin, or INTERRUPT_MESSAGE plus a vector. */
bool interrupt_usable(const struct card *card, u8 number)
{
	if (number < INTERRUPT_MESSAGE)
		return number == card->config.inta_pin;
	return (u32)number - INTERRUPT_MESSAGE < pci_enabled_messages(card);
}

void interrupt_raise(struct card *card, u8 number)
{
	bool message = number >= INTERRUPT_MESSAGE;
	u32 vector = number - INTERRUPT_MESSAGE;

	if (!interrupt_usable(card, number) || (message && !pci_bus_master(card)))
		return;
	if ((message && vector >= card->config.working_vectors) ||
	    fault_swallows(card, message, vector)) {
		trace(card, "interrupt 0x%02x swallowed", number);
		card->count.interrupt.swallowed++;
	} else if (message) {
		card->interrupts.pending |= BIT(vector);
		deliver_pending(card, vector);
	} else {
		card->interrupts.pin = true;
		intx_update(card);
	}
}

void interrupt_clear(struct card *card, u64 pins)
{
	u64 inta = BIT(card->config.inta_pin);

	if (pins & ~inta)
		rule_broken(card, PCI_8, "0x%016llx was written to clear interrupt pin %llu", pins,
			    card->config.inta_pin);
	if (pins & inta) {
		card->interrupts.pin = false;
		eqs_acknowledge(card, UINT64_MAX, PIN_UNCLEARED);
	}
}
