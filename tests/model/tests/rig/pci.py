# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The card as a PCI function (chapter 01)."""

import os

from .vfio import (BAR0, BAR2, BAR4, CONFIG, INTX, IRQ_EVENTFD, IRQ_NONE, IRQ_TRIGGER, IRQ_UNMASK,
                   MSIX, Client)
from .words import WORD, pack

BAR_ADDRESSES = {BAR0: 0xFE000000, BAR2: 0x800000000, BAR4: 0xC10000000}
COMMAND, DECODE, BUS_MASTER = 0x04, 2, 4
MSIX_CAPABILITY = 0x11
ECR, CLEAR_ECR = 0x80700, 0x80708
RESET, CHIP_ID, CLEAR_INTERRUPT, SEMAPHORE = 0xF0010, 0xF0014, 0xF00D8, 0xF03FC
VECTORS = 3


class Function(Client):
    def __init__(self, connection):
        super().__init__(connection)
        self.eventfds = []
        self.configure()

    def config(self, offset):
        return int.from_bytes(self.read(CONFIG, offset, 4), "little")

    def set_config(self, offset, value, size=4):
        self.write(CONFIG, offset, value.to_bytes(size, "little"))

    def register(self, offset):
        return int.from_bytes(self.read(BAR0, offset, 4))

    def set_register(self, offset, value):
        self.write(BAR0, offset, pack(value))

    def capabilities(self):
        found, offset = {}, self.config(0x34) & 0xFF
        while offset:
            header = self.config(offset)
            found[header & 0xFF] = offset
            offset = header >> 8 & 0xFF
        return found

    def place_bars(self):
        for bar, address in BAR_ADDRESSES.items():
            self.set_config(0x10 + 4 * bar, address & WORD)
            self.set_config(0x14 + 4 * bar, address >> 32)

    def configure(self):
        self.place_bars()
        self.set_config(COMMAND, DECODE | BUS_MASTER, 2)

    def reset(self):
        self.set_register(RESET, 1)
        self.configure()

    def enable_interrupts(self, kind):
        self.close()
        count = VECTORS if kind == MSIX else 1
        self.eventfds = [os.eventfd(0, os.EFD_NONBLOCK) for _ in range(count)]
        if kind == MSIX:
            self.set_config(self.capabilities()[MSIX_CAPABILITY] + 2, 0x8000, 2)
        for vector, eventfd in enumerate(self.eventfds):
            self.set_irqs(kind, IRQ_EVENTFD | IRQ_TRIGGER, vector, fds=[eventfd])

    def unmask_pin(self):
        self.set_irqs(INTX, IRQ_NONE | IRQ_UNMASK)

    def interrupts(self, vector=0):
        """How many have arrived since the last call."""
        try:
            return os.eventfd_read(self.eventfds[vector])
        except BlockingIOError:
            return 0

    def close(self):
        while self.eventfds:
            os.close(self.eventfds.pop())
