# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Completion queues (chapter 05)."""

import enum

from .events import Ring
from .process import wait
from .regions import PD, Owned
from .words import WORD, Words, log2, pack

CQ_DOORBELL = 0x20


class Syndrome(enum.IntEnum):
    OK = 0x00
    LENGTH = 0x01
    OPERATION = 0x02
    PROTECTION = 0x04
    FLUSHED = 0x05
    REMOTE_INVALID = 0x12
    REMOTE_ACCESS = 0x13
    REMOTE_OPERATION = 0x14
    RETRIES = 0x15
    RNR_RETRIES = 0x16


class Cqe:
    def __init__(self, words):
        self.words = words
        self.qp = words[0x00, 23, 0]
        self.opcode = words[0x1C, 31, 24]
        failed = self.opcode >= 0xFE
        self.send = self.opcode == 0xFF if failed else bool(words[0x1C, 23, 23])
        self.syndrome = words[0x10, 31, 24] if failed else Syndrome.OK
        self.doorbells = words[0x10, 15, 0]
        self.immediate = words[0x10]
        self.length = words[0x14]
        self.wqe = words[0x18] & ~0x3F

    def __repr__(self):
        return f"Cqe({bytes(self.words).hex(' ', 4)})"


class Cq(Owned):
    KIND = "CQ"

    def __init__(self, host, entries=64, number=None, uar=None):
        self.host = host
        self.uar = uar or host.uar
        self.number = 0x3300 | host.take("cq") if number is None else number
        self.ring = Ring(host, entries)
        self.consumer = 0
        self.sequence = 1
        self.context = Words(0x40, {
            (0x00, 18, 18): 1, 0x0C: log2(entries) << 24 | self.uar.number,
            0x10: host.events.number, 0x14: host.completions.number, 0x18: PD,
            0x1C: self.ring.region.key, 0x30: self.number})
        if host.mem_free:
            self.consumer_record = self.uar.record(1, self.number)
            self.arm_record = self.uar.record(2, self.number)
            self.context.update({0x34: self.consumer_record.index, 0x38: self.arm_record.index})

    def doorbell(self, command, parameter):
        self.uar.ring(CQ_DOORBELL, pack(command << 24 | self.number, parameter))

    def consume(self, count):
        self.consumer += count
        if self.host.mem_free:
            self.consumer_record[0] = self.consumer
        else:
            self.doorbell(1, count - 1)

    def poll(self):
        """Waits for the next entry."""
        wait(lambda: self.ring.valid(self.consumer), "a completion")
        entry = Cqe(self.ring.take(self.consumer))
        self.consume(1)
        return entry

    def drain(self):
        self.host.settle()
        found = []
        while self.ring.valid(self.consumer):
            found.append(self.poll())
        return found

    def arm(self, solicited=False):
        if not self.host.mem_free:
            self.doorbell(3 if solicited else 2, WORD)
            return
        command, sequence = 1 if solicited else 2, self.sequence % 4
        self.arm_record.update({0: self.consumer, (4, 4, 3): sequence, (4, 2, 0): command})
        self.doorbell(sequence << 4 | command, self.consumer)

    def events(self):
        """Services the completion EQ and returns how many events this CQ had."""
        found = self.host.completions.service()
        assert {event.number for event in found} <= {self.number}
        self.sequence += len(found)
        return len(found)

    @staticmethod
    def resize_request(ring):
        return Words(0x40, {(0x0C, 28, 24): log2(ring.entries), 0x1C: ring.region.key})

    def resize(self, entries):
        old, new = self.ring, Ring(self.host, entries)
        self.host.run("RESIZE_CQ", self.number, self.resize_request(new), op=1)
        kept = []
        while old.valid(self.consumer + len(kept)):
            kept.append(old.take(self.consumer + len(kept)))
        if not self.host.mem_free:
            self.consumer = ((self.consumer + len(kept)) % old.entries - len(kept)) % entries
        for index, entry in enumerate(kept, self.consumer):
            new.slot(index).write(0, entry)
        self.ring = new
        old.region.stop()
