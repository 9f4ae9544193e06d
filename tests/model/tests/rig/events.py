# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Event queues (chapter 04)."""

import collections
import enum

from .pci import CLEAR_ECR, CLEAR_INTERRUPT, ECR
from .process import wait
from .regions import PD, Owned, Region
from .words import Words, log2, pack

ASYNC_EVENTS, COMMAND_EVENTS = 0x1F43FE, 0x400
BAR0_MASK = 0xFFFFF
EQ_DOORBELL = 0x28
HARDWARE = 0x80

Eqe = collections.namedtuple("Eqe", "type number subtype detail", defaults=(0, 0))


class Event(enum.IntEnum):
    COMPLETION = 0x00
    MIGRATED = 0x01
    ESTABLISHED = 0x02
    DRAINED = 0x03
    CQ_ERROR = 0x04
    QP_FATAL = 0x05
    MIGRATION_FAILED = 0x07
    PORT = 0x09
    COMMAND = 0x0A
    OVERFLOW = 0x0F
    INVALID_REQUEST = 0x10
    ACCESS_VIOLATION = 0x11
    SRQ_ERROR = 0x12
    LAST_WQE = 0x13
    SRQ_LIMIT = 0x14


class Ring:
    """Entries of 32 bytes that the chip fills, in a region of their own."""

    def __init__(self, host, entries):
        self.entries = entries
        self.buffer = host.buffer((bytes(31) + bytes([HARDWARE])) * entries)
        self.region = Region(host, self.buffer).start()

    def slot(self, index):
        return self.buffer.part(32 * (index % self.entries), 32)

    def valid(self, index):
        return not self.slot(index)[0x1C] & HARDWARE

    def take(self, index):
        entry = Words.of(bytes(self.slot(index)))
        self.slot(index)[0x1C, 7, 7] = 1
        return entry


class Eq(Owned):
    KIND = "EQ"

    def __init__(self, host, signal=0x80, entries=128, mask=0):
        self.host = host
        self.mask = mask
        self.number = host.take("eq")
        self.ring = Ring(host, entries)
        self.consumer = 0
        self.context = Words(0x40)
        self.context.update({(0x00, 18, 18): 1, (0x00, 11, 8): 9 if host.mem_free else 1,
                             (0x0C, 28, 24): log2(entries), 0x14: signal,
                             0x1C: self.ring.region.key})
        self.context.update({0x18: PD} if host.mem_free else
                            {(0x0C, 23, 0): host.uar.number, 0x10: PD})

    def start(self):
        super().start()
        if self.mask:
            self.host.run("MAP_EQ", self.number, self.mask)
        return self

    def stop(self):
        if self.mask:
            self.host.run("MAP_EQ", 1 << 31 | self.number, self.mask)
        return super().stop()

    def provoke(self):
        """Has the chip write one entry here."""
        self.host.run("MAP_EQ", self.number, 1 << Event.PORT)
        self.host.ask("fault event port-active 1")

    def doorbell(self, command, parameter=0):
        self.host.uar.ring(EQ_DOORBELL, pack(command << 24 | self.number, parameter))

    def set_index(self, index):
        if self.host.mem_free:
            self.host.pci.set_register((self.host.fw[0x4C] & BAR0_MASK) + 8 * self.number, index)
        else:
            self.doorbell(4, index % self.ring.entries)

    def arm(self):
        if self.host.mem_free:
            self.host.pci.set_register((self.host.fw[0x44] & BAR0_MASK) + 4, 1 << self.number)
        else:
            self.doorbell(2)

    def drain(self, disarm=True):
        """Consumes what the chip has written, without telling it."""
        self.host.settle()
        found = []
        while self.ring.valid(self.consumer):
            entry = self.ring.take(self.consumer)
            self.consumer += 1
            found.append(Eqe(entry[0x00, 23, 16], entry[0x04], entry[0x00, 7, 0], entry[0x0C]))
            if found[-1].type == Event.COMPLETION and disarm and not self.host.mem_free:
                self.doorbell(3, found[-1].number)
        return found

    def service(self, disarm=True):
        found = self.drain(disarm)
        self.set_index(self.consumer)
        self.arm()
        return found

    def expect(self):
        """Waits for an entry, then services the queue."""
        wait(lambda: self.ring.valid(self.consumer), "an event")
        return self.service()


def clear_pin(host):
    register = host.fw[0x24] & BAR0_MASK if host.mem_free else CLEAR_INTERRUPT
    host.pci.set_register(register + (4 if host.pin < 32 else 0), 1 << host.pin % 32)


def clear_causes(host):
    causes = host.pci.register(ECR + 4)
    host.pci.set_register(CLEAR_ECR + 4, causes)
    return causes
