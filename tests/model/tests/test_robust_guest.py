# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The model survives any guest: after seeded abuse, the same process serves a good one.

MODEL_FUZZ_SEEDS=N runs N seeds of each kind.
"""

import os
import random

import pytest

from rig.commands import HCR, OPCODES, hcr_words
from rig.completions import Cq
from rig.events import Eq
from rig.life import live_a_life
from rig.management import (DIRECTED, GET, GRH, LID_ROUTED, PERFORMANCE, SET, SPECIAL, Port,
                            directed, group, mad, multicast_gid, smp_request)
from rig.queues import MLX, RC, UC, UD, Qp, Srq, connected
from rig.regions import ALL_RIGHTS, Region
from rig.requests import (ADD, READ, SEND, SWAP, WRITE, WRITE_IMMEDIATE, Request, address_vector,
                          atomic, datagram, inline, remote)
from rig.rules import on
from rig.vfio import BAR0, BAR2, BAR4, CONFIG, RAM, RAM_SIZE
from rig.words import PAGE, WORD, Words, pack

SEEDS = range(int(os.environ.get("MODEL_FUZZ_SEEDS", 3)))
REGISTERS = (HCR, 0x61748, 0x72000, 0x80700, 0x82000, 0x82A50, 0xF0010, 0xF00D8, 0xF03FC, 0xFFFF0)
BEHAVIOURS = ("arming=lax", "flush=random", "obey=link", "send-from=record", "completions=random",
              "short-receive=continue", "last-wqe-erratum=on", "processes=untrusted",
              "exceptions=on", "key-traps=on")

pytestmark = on("tavor", "arbel")


class Chaos(random.Random):
    def word(self):
        return self.choice((0, 1, WORD, 1 << 31, WORD >> 1, 1 << self.randrange(32),
                            self.getrandbits(8), self.getrandbits(16), self.getrandbits(32)))

    def damage(self, words, count=1):
        """Flips a bit of some words, or replaces them."""
        for _ in range(count):
            offset = 4 * self.randrange(words.size // 4)
            words[offset] = self.choice((self.word(), words[offset] ^ 1 << self.randrange(32)))
        return words

    def maybe_damage(self, words, odds=0.2):
        return self.damage(words) if self.random() < odds else words


@pytest.fixture(params=SEEDS)
def chaos(request, model, host, peer, attach):
    """Randomness, for hosts that take no notice of failing commands."""
    chance = Chaos(request.node.name)
    for side in (host, peer):
        side.ask("set " + " ".join(chance.sample(BEHAVIOURS, 3)))
        side.run = side.firmware.run = lambda *arguments, firmware=side.firmware, **others: (
            firmware.post(*arguments, **others), firmware.status())
    yield chance
    for side in (host, peer):
        side.pci.connection.close()
        side.ask("violations clear")
    live_a_life(attach(0), attach(1))


def workload(host, peer, chaos):
    """Yields a QP and a request of every kind, each with a receive waiting for it."""
    srq = Srq(peer).start()
    for service, shared in ((RC, None), (RC, srq), (UC, None), (UD, None), (UD, srq)):
        near, far = connected(host, peer, service, srq=shared)
        local = Region(host, host.buffer(2 * PAGE)).start()
        target = Region(peer, peer.buffer(2 * PAGE), rights=ALL_RIGHTS).start()
        data, where = local.segment(PAGE - 9, 1500) + inline(b"text"), remote(8, target.key)
        requests = [Request(SEND, data), Request(WRITE_IMMEDIATE, where + data)]
        if service == RC:
            requests += [Request(READ, where + local.segment(1, 5000)), Request(WRITE, where),
                         Request(chaos.choice((ADD, SWAP)),
                                 where + atomic(1) + local.segment(0, 8), fence=True)]
        if service == UD:
            requests = [Request(SEND, datagram(host, address_vector(peer.lid, gid), far.number)
                                + data) for gid in (None, multicast_gid(1))]
        for request in chaos.sample(requests, len(requests)):
            (shared or far).receive(2048)
            yield near, far, shared, request


def test_registers(host, peer, chaos):
    near, _ = connected(host, peer)
    near.send(Request(SEND))
    for _ in range(1500):
        region, offset = chaos.choice((
            (BAR0, chaos.choice(REGISTERS) + 4 * chaos.randrange(7)),
            (BAR0, chaos.randrange(1 << 20)), (BAR2, chaos.randrange(0x3040)),
            (BAR4, chaos.randrange(2 << 20))))
        size = chaos.choice((1, 2, 4, 4, 4, 8))
        host.pci.write(region, offset, pack(chaos.word(), chaos.word())[:size])
        if region == BAR0 and offset + size <= 1 << 20:
            host.pci.read(region, offset, size)


def test_configuration_space(host, chaos):
    for _ in range(1000):
        size = chaos.choice((1, 2, 4))
        offset = chaos.randrange(257 - size)
        host.pci.write(CONFIG, offset, pack(chaos.word())[:size])
        host.pci.read(CONFIG, offset, size)
        if chaos.random() < 0.1:
            host.firmware.post("QUERY_FW", output=host.firmware.outbox.address)


def test_doorbells(host, peer, chaos):
    srq = Srq(host).start()
    qps = [connected(host, peer, service)[0] for service in (RC, UC, UD)] + [host.port.qp0]
    for _ in range(600):
        qp = chaos.choice(qps)
        offset, words = chaos.choice((
            (0x10, (qp.sq.base | SEND, qp.number << 8 | 2)), (0x18, (2, qp.number << 8 | 1)),
            (0x10, (1 << 24 | chaos.randrange(9) << 8 | SEND, qp.number << 8 | 1)),
            (0x18, (0, srq.number << 8 | 1)),
            (0x20, (chaos.randrange(64) << 24 | qp.cq.number, chaos.word())),
            (0x28, (chaos.randrange(7) << 24 | chaos.randrange(4), chaos.word()))))
        host.uar.ring(offset, chaos.maybe_damage(Words.of(pack(*words)), 0.7))


def test_random_commands(host, peer, chaos):
    near, _ = connected(host, peer, srq=Srq(peer).start())
    near.send(Request(SEND))
    numbers = (0, 1, 2, 3, 0x40, 0x41, 510, SPECIAL, near.number, near.cq.number)
    names = [name for name in OPCODES if name not in ("CLOSE_HCA", "SYS_DIS", "UNMAP_FA")]
    for step in range(500):
        source = chaos.choice((Words(0x200), near.mailbox, near.cq.context, near.region.context,
                               host.hca_parameters(), host.events.context))
        host.firmware.inbox.write(0, chaos.damage(Words.of(bytes(source)), chaos.randrange(9)))
        addresses = (0, host.firmware.inbox.address, host.firmware.inbox.address,
                     RAM + RAM_SIZE - 16, 2**64 - PAGE, host.tables["mtt"], chaos.word())
        host.firmware.write(hcr_words(
            chaos.choice(names if step < 400 else list(OPCODES)),
            chaos.choice((*numbers, chaos.word())), chaos.choice(addresses),
            chaos.choice((host.firmware.outbox.address, chaos.choice(addresses))),
            chaos.choice((0, 0, 0, 1, 2, 3, 4)), chaos.choice((None, None, step))))
        host.ask("objects")


def damage_mailboxes(host, chaos, odds):
    post = host.firmware.post

    def post_damaged(name, modifier=0, source=0, **others):
        if not isinstance(source, int):
            contents = Words.of(bytes(source))
            chaos.maybe_damage(contents.part(0, min(contents.size, 0x140)), odds)
            source = contents
        post(name, modifier, source, **others)
    host.firmware.post = post_damaged


def test_damaged_contexts(host, peer, chaos):
    for side in (host, peer):
        damage_mailboxes(side, chaos, 0.3)
    for _ in range(3):
        host.completions = Eq(host).start()
        for near, far, _, request in workload(host, peer, chaos):
            near.cq.arm()
            near.send(request)
            peer.run("WRITE_MGM", chaos.randrange(64), group(multicast_gid(1), [far]))


def test_damaged_bring_up(host, peer, chaos):
    for _ in range(4):
        host.memory.used[False] = 4 * PAGE
        host.reset()
        host.start_firmware()
        host.back_tables()
        host.init_hca({offset: chaos.damage(host.hca_parameters().part(offset, 4))[0]
                       for offset in chaos.sample(range(0x30, 0x140, 4), 3)})
        host.start_events()
        Port(host)
        qp = Qp(host, srq=Srq(host).start()).connect()
        qp.send(Request(SEND))
        host.run("WRITE_MGM", 1, group(multicast_gid(1), [qp]))
        host.run("CLOSE_HCA")


def test_damaged_queues(host, peer, chaos):
    for _ in range(4):
        for near, far, srq, request in workload(host, peer, chaos):
            doorbell = near.write_sends(request)
            victims = [near.sq[near.sq.posted - 1], near.sq[near.sq.posted - 2].part(0, 8),
                       doorbell, (srq or far).buffer.part(0, 128)]
            if host.mem_free:
                victims += [near.sq.record, far.rq.record, near.cq.consumer_record]
            chaos.maybe_damage(chaos.choice(victims), 0.6)
            near.ring(doorbell)
            host.settle()
            if chaos.random() < 0.1:
                chaos.choice((near, far)).fail()


def test_damaged_translation_tables(host, peer, chaos):
    for _ in range(3):
        for near, far, _, request in workload(host, peer, chaos):
            side = chaos.choice((host, peer))
            region = chaos.choice([item for item in side.live if hasattr(item, "run")][-4:])
            side.write_table(chaos.choice((region.entry + 4 * chaos.randrange(13), region.run,
                                           region.run + 4)), pack(chaos.word()))
            side.run("SYNC_TPT")
            near.send(request)


def test_management_packets(host, peer, chaos):
    qp1 = Qp(host, MLX, SPECIAL + 2, slots=64).connect()
    for _ in range(300):
        request = mad(chaos.choice((GET, SET, SET, 7)), chaos.choice((1, 2, *range(0x10, 0x1A))),
                      chaos.choice((0, 1, chaos.word())),
                      chaos.choice((LID_ROUTED, DIRECTED, PERFORMANCE)))
        chaos.damage(request.part(0x40, 0x40), chaos.randrange(20))
        peer.query("MAD_IFC", chaos.choice((1, 1, 2, chaos.word())),
                   chaos.maybe_damage(request), op=chaos.randrange(8))
    for _ in range(60):
        send = smp_request(host, chaos.damage(directed(GET)), chaos.choice((0xFFFF, host.lid)))
        send.segments = bytes(chaos.maybe_damage(Words.of(send.segments), 0.7))
        qp = chaos.choice((host.port.qp0, qp1))
        qp.receive(GRH + 256)
        qp.send(send)
        qp.move("SQERR2RTS_QP")


def test_memory_comes_and_goes(host, peer, chaos):
    whole = {side: side.memory.at(RAM, RAM_SIZE) for side in (host, peer)}
    for near, far, _, request in workload(host, peer, chaos):
        side = chaos.choice((host, peer))
        near.send(request)
        side.memory.unmap(whole[side])
        hole = chaos.choice((near, far)).buffer.base + PAGE * chaos.randrange(-3, 6)
        pieces = [side.memory.at(RAM, hole),
                  side.memory.at(RAM + hole + PAGE, RAM_SIZE - hole - PAGE)]
        for piece in pieces:
            side.memory.map(piece, chaos.choice((1, 3, 3, 3)))
        near.cq.arm()
        near.send(request)
        host.settle()
        for piece in pieces:
            side.memory.unmap(piece)
        side.memory.map(whole[side])


def test_objects_vanish_under_traffic(host, peer, chaos):
    for _ in range(3):
        for near, far, srq, request in workload(host, peer, chaos):
            near.send(request, Request(SEND))
            victim = chaos.choice((near, far, near.cq, far.cq, near.region, far.cq.ring.region,
                                   srq or far, host.completions, None, None, None, None))
            if isinstance(victim, Qp):
                victim.host.run(chaos.choice(("2ERR_QP", "RTS2SQD_QP", "2RST_QP")), victim.number,
                                op=chaos.choice((0, 3)))
            elif victim:
                victim.host.query(f"HW2SW_{victim.KIND}", victim.number)
            elif chaos.random() < 0.5:
                host.run("RESIZE_CQ", near.cq.number, Cq.resize_request(near.cq.ring), op=1)
