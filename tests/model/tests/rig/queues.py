# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Queue pairs and shared receive queues (chapters 07 to 09)."""

import collections

from .completions import Cq, Syndrome
from .regions import LOCAL_READ, PD, Owned, Region
from .requests import QKEY, TERMINATOR
from .words import WORD, Words, log2, pack

RC, UC, UD, MLX = 0, 1, 3, 7
RESET, INIT, RTR, RTS, SQE, SQD, ERR, DRAINING = range(8)
SEND_DOORBELL, RECEIVE_DOORBELL = 0x10, 0x18
DBD = 0x80
RECEIVE_STRIDE = 64
MINIMUM_RNR_TIMER = 1 << 6


class Slots:
    """The WQEs of one queue, and how many have been posted."""

    def __init__(self, buffer, base, count, stride):
        self.buffer, self.base, self.count, self.stride = buffer, base, count, stride
        self.posted = 0

    def address(self, index):
        return self.base + index % self.count * self.stride

    def __getitem__(self, index):
        return self.buffer.part(self.address(index), self.stride)


def scatter_list(wqe, segments):
    wqe.write(16, (segments + TERMINATOR)[:wqe.size - 16])


class Qp(Owned):
    """The context serves every transition, since each takes only its own fields."""

    KIND = "QP"

    def __init__(self, host, service=RC, number=None, cq=None, srq=None, slots=8, stride=128,
                 uar=None):
        self.host = host
        self.uar = uar or host.uar
        self.number = 0x550000 | host.take("qp") if number is None else number
        self.cq = cq or Cq(host, uar=uar).start()
        self.buffer = host.memory.allocate(slots * (RECEIVE_STRIDE + stride))
        self.region = Region(host, self.buffer, rights=LOCAL_READ).start()
        self.rq = Slots(self.buffer, 0, slots, RECEIVE_STRIDE)
        self.sq = Slots(self.buffer, slots * RECEIVE_STRIDE, slots, stride)
        self.mailbox = Words(0x200)
        self.context = self.mailbox.part(8, 0x1F8)
        self.describe(service, srq)
        self.link_slots()

    def describe(self, service, srq):
        rdb = self.host.tables["rdb"] + 128 * (self.number & 0x7FF)
        self.context.update({
            (0x00, 18, 16): service, (0x00, 12, 11): 3,
            (0x08, 31, 24): 4 << 5 | 11 if service in (UD, MLX) else 3 << 5 | 31,
            0x0C: self.uar.number, (0x20, 25, 24): 1, (0x24, 31, 29): 7, 0x64: PD,
            0x6C: self.region.key, (0x70, 31, 24): 0xAF, (0x70, 18, 16): 7, (0x70, 15, 13): 7,
            0x7C: self.cq.number, (0x90, 3, 3): 1, (0x94, 28, 24): 1, 0x9C: self.cq.number,
            0xA8: QKEY})
        if service == RC:
            self.context.update({(0x70, 23, 21): 2, (0x90, 23, 21): 2, (0x90, 15, 13): 7,
                                 0x98: rdb & WORD})
        if service == UC:
            self.context[0x90, 14, 14] = 1
        if srq:
            self.context.update({(0x90, 4, 4): 1, 0xAC: 1 << 24 | srq.number})
        if self.host.mem_free:
            self.sq.record = self.uar.record(3, self.number)
            self.rq.record = self.uar.record(4, self.number)
            self.context.update({
                (0x08, 22, 19): log2(self.rq.count), (0x08, 18, 16): log2(self.rq.stride // 16),
                (0x08, 14, 11): log2(self.sq.count), (0x08, 10, 8): log2(self.sq.stride // 16),
                0x80: self.sq.base, 0x84: self.sq.record.index, 0xA4: self.rq.record.index})

    def link_slots(self):
        for index in range(self.rq.count):
            if self.host.mem_free:
                self.sq[index][0] = self.sq.address(index + 1)
                self.rq[index].write(0, pack(self.rq.address(index + 1), 4, 0, 0) + 3 * TERMINATOR)
            else:
                self.rq[index][0] = self.rq.address(index + 1) | 1

    def move(self, command, mask=0):
        self.mailbox[0] = mask
        self.host.run(command, self.number, self.mailbox)
        return self

    def start(self):
        self.move("RST2INIT_QP")
        self.host.live.append(self)
        return self

    def ready(self, other=None):
        """Takes the QP to RTR, aimed at another if it is of a connected kind."""
        if other:
            self.context.update({0x14: other.number, (0x24, 15, 0): other.host.lid})
        return self.start().move("INIT2RTR_QP", MINIMUM_RNR_TIMER)

    def connect(self, other=None):
        return self.ready(other).move("RTR2RTS_QP")

    def fail(self):
        self.host.run("2ERR_QP", self.number)
        return self

    def stop(self):
        if self.context[0xAC]:
            self.fail()
        self.host.run("2RST_QP", self.number, op=3)
        self.host.live.remove(self)

    def state(self):
        return self.query()[0x08, 31, 28]

    def write_sends(self, *requests):
        """Does all of posting but the doorbell, which it returns."""
        sq, first, before = self.sq, requests[0], self.sq.posted
        for request in requests:
            wqe = sq[sq.posted]
            if not self.host.mem_free:
                wqe.write(0, bytes(8))
            wqe.write(8, pack(request.flags, request.immediate) + request.segments)
            own_doorbell = self.host.mem_free or sq.posted == before
            sq[sq.posted - 1].write(0, pack(
                sq.address(sq.posted) | request.opcode,
                DBD * own_doorbell | request.fence << 6 | request.units))
            sq.posted += 1
        if self.host.mem_free:
            sq.record[0] = sq.posted & 0xFFFF
            where = len(requests) << 24 | (before & 0xFFFF) << 8
        else:
            where = sq.address(before)
        return Words.of(pack(where | first.fence << 5 | first.opcode,
                             self.number << 8 | first.units))

    def ring(self, doorbell):
        self.uar.ring(SEND_DOORBELL, doorbell)

    def send(self, *requests):
        self.ring(self.write_sends(*requests))

    def execute(self, request):
        self.send(request)
        return self.cq.poll()

    def write_receives(self, *lists):
        """Writes the WQEs and returns what announce() needs."""
        rq = self.rq
        doorbell = Words.of(pack(rq.address(rq.posted) | 1 + len(lists[0]) // 16,
                                 self.number << 8 | len(lists) & 0xFF))
        for segments in lists:
            if self.host.mem_free:
                scatter_list(rq[rq.posted], segments)
            else:
                rq[rq.posted].write(4, pack(DBD, 0, 0) + segments)
                rq[rq.posted - 1][4] = DBD | 1 + len(segments) // 16
            rq.posted += 1
        return doorbell

    def announce(self, doorbell):
        if self.host.mem_free:
            self.rq.record[0] = self.rq.posted & 0xFFFF
        else:
            self.uar.ring(RECEIVE_DOORBELL, doorbell)

    def post_receives(self, *lists):
        self.announce(self.write_receives(*lists))

    def receive(self, size=256):
        """Posts a fresh buffer and returns it."""
        buffer = self.host.buffer(size)
        self.post_receives(self.host.pointer(buffer))
        return buffer

    def expand(self, cqe):
        """The (WQE, syndrome) pairs that a completion stands for."""
        covered, count = [(cqe.wqe, cqe.syndrome)], cqe.doorbells
        while cqe.syndrome and not self.host.mem_free:
            link = self.buffer.part(covered[-1][0], 8)
            if not link[4, 5, 0] or (link[4] & DBD and not count):
                break
            count -= link[4, 7, 7]
            covered.append((link[0] & ~0x3F, Syndrome.FLUSHED))
        return covered


class Srq(Owned):
    KIND = "SRQ"

    def __init__(self, host, slots=8, number=None):
        self.host = host
        self.number = host.take("srq") if number is None else number
        self.buffer = host.memory.allocate(slots * RECEIVE_STRIDE)
        self.region = Region(host, self.buffer, rights=LOCAL_READ).start()
        self.slots = Slots(self.buffer, 0, slots, RECEIVE_STRIDE)
        self.free = collections.deque(range(slots))
        self.last = slots - 1
        for index in range(slots):
            following = self.slots.address(index + 1) | 1 if index < self.last else 0
            self.slots[index].write(0, pack(following, 0, 0, 0) + 3 * TERMINATOR)
        if host.mem_free:
            self.record = host.uar.record(5, self.number)
            self.context = Words(0x30, {
                0x00: log2(slots) << 24 | self.number, 0x04: self.region.key,
                0x08: self.record.index, 0x0C: 2 << 29 | host.uar.number, 0x18: 1 << 24 | PD})
        else:
            self.context = Words(0x20, {0x04: RECEIVE_STRIDE // 16, 0x08: PD,
                                        0x0C: self.region.key, 0x10: host.uar.number})

    def write_receive(self, segments):
        index = self.free.popleft()
        self.slots[index][4] = 0
        scatter_list(self.slots[index], segments)
        if not self.host.mem_free:
            self.slots[self.last][4] = DBD
        self.last = index
        self.slots.posted += 1
        return Words.of(pack(self.slots.address(index), self.number << 8 | 1))

    def announce(self, doorbell):
        if self.host.mem_free:
            self.record[0] = self.slots.posted & 0xFFFF
        else:
            self.host.uar.ring(RECEIVE_DOORBELL, doorbell)

    def receive(self, size=256):
        buffer = self.host.buffer(size)
        self.announce(self.write_receive(self.host.pointer(buffer)))
        return buffer

    def release(self, cqe):
        self.slots[self.free[-1]][0] = cqe.wqe | 1
        self.free.append(cqe.wqe // RECEIVE_STRIDE)


def connected(host, peer, service=RC, changes=None, srq=None, **shape):
    """A QP on each host, both in RTS. The changes apply to the first, the SRQ to the second."""
    near, far = Qp(host, service, **shape).changed(changes or {}), Qp(peer, service, srq=srq)
    return near.connect(far), far.connect(near)
