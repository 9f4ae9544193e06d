# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What the services carry, and how they fail (chapters 07 to 09)."""

import random

import pytest

from rig.completions import Syndrome
from rig.events import Event
from rig.management import GRH, bucket_of, form_subnet, group, multicast_gid
from rig.queues import DRAINING, ERR, RTS, SQD, SQE, UC, UD, Qp, Srq, connected
from rig.requests import (ADD, NOP, ONE, QKEY, READ, SEND, SEND_IMMEDIATE, SWAP, WRITE,
                          WRITE_IMMEDIATE, Request, address_vector, atomic, datagram, inline,
                          remote)
from rig.rules import each, keys

TEXT = random.Random(1).randbytes(10000)
SHORT_TIMEOUT = {(0x28, 31, 27): 1}


@pytest.fixture
def pair(host, peer):
    return connected(host, peer)


def events(host):
    return [event[:2] for event in host.events.service() if event.type != Event.ESTABLISHED]


def send_datagram(qp, lid, number, qkey=QKEY, gid=None):
    segment = datagram(qp.host, address_vector(lid, gid), number, qkey)
    assert qp.execute(Request(SEND, segment + inline(b"datagram"))).syndrome == Syndrome.OK


def test_gather_and_scatter_across_packets(pair, host, peer):
    near, far = pair
    pieces = [peer.buffer(size) for size in (1, 5000, 5000)]
    far.post_receives(b"".join(map(peer.pointer, pieces)))
    near.execute(Request(SEND_IMMEDIATE, host.pointer(host.buffer(TEXT[:3001]))
                         + inline(TEXT[3001:3020]) + host.pointer(host.buffer(TEXT[3020:])),
                         immediate=0xCAFE))
    received = far.cq.poll()
    assert (received.opcode & 0x1F, received.length, received.immediate) == (3, 10000, 0xCAFE)
    assert b"".join(map(bytes, pieces)) == TEXT + b"\0"


def test_write_with_immediate_then_read_back(pair, host, peer):
    near, far = pair
    target, copy, untouched = peer.buffer(len(TEXT)), host.buffer(len(TEXT)), far.receive()
    where = remote(target.address, peer.key)
    near.send(Request(WRITE_IMMEDIATE, where + host.pointer(host.buffer(TEXT)), ONE, 7),
              Request(READ, where + host.pointer(copy)))
    read, written = near.cq.poll(), far.cq.poll()
    assert (read.opcode, read.length, bytes(copy)) == (READ, len(TEXT), TEXT)
    assert (written.opcode & 0x1F, written.length, written.immediate) == (9, len(TEXT), 7)
    assert set(bytes(untouched)) == {0}


@pytest.mark.parametrize("order", ["little", "big"])
def test_atomics_use_each_hosts_byte_order(host, attach, order):
    peer = attach(1).bring_up({(0x14, 1, 1): order == "big"})
    form_subnet(host, peer)
    near, _ = connected(host, peer)
    target, old = peer.buffer((5).to_bytes(8, order)), host.buffer(8)
    for opcode, operands, before, after in [(ADD, (1,), 5, 6), (SWAP, (9, 5), 6, 6),
                                            (SWAP, (9, 6), 6, 9)]:
        segments = remote(target.address, peer.key) + atomic(*operands) + host.pointer(old)
        assert near.execute(Request(opcode, segments)).length == 8
        assert (bytes(old), bytes(target)) == (before.to_bytes(8, "little"),
                                               after.to_bytes(8, order))


@each("flaw", {"not enabled": ({(0x90, 13, 13): 0}, 0), "misaligned": ({}, 4)})
def test_an_invalid_atomic(host, peer, flaw):
    far, near = connected(peer, host, changes=flaw[0])
    segments = remote(peer.buffer(16).address + flaw[1], peer.key) + atomic(1)
    assert near.execute(Request(ADD, segments + host.pointer(host.buffer(8)))).syndrome \
        == Syndrome.REMOTE_INVALID
    assert events(peer) == [(Event.INVALID_REQUEST, far.number)]


def test_a_qp_may_issue_only_what_its_context_allows(host, peer):
    near, _ = connected(host, peer, changes={(0x70, 14, 14): 0})
    assert near.execute(Request(WRITE, remote(0, 0))).syndrome == Syndrome.OPERATION


def test_only_signalled_sends_complete_unless_the_context_says_all(host, peer):
    for every_send in (0, 1):
        near, _ = connected(host, peer, changes={(0x70, 3, 3): every_send})
        near.send(Request(NOP, flags=ONE), Request(NOP))
        assert len(near.cq.drain()) == 1 + every_send


def test_a_receive_that_is_too_short(pair):
    near, far = pair
    far.receive(4)
    assert near.execute(Request(SEND, inline(b"12345"))).syndrome == Syndrome.REMOTE_INVALID
    assert (far.cq.poll().syndrome, far.state()) == (Syndrome.LENGTH, ERR)


@each("outcome", {"error": ("error", ERR), "continue": ("continue", RTS)})
def test_a_uc_receive_that_is_too_short(host, peer, outcome):
    peer.ask(f"set short-receive={outcome[0]}")
    near, far = connected(host, peer, UC)
    far.receive(4)
    assert near.execute(Request(SEND, inline(b"12345"))).syndrome == Syndrome.OK
    assert (far.cq.poll().syndrome, far.state()) == (Syndrome.LENGTH, outcome[1])


def test_a_send_waits_for_its_receive(pair):
    near, far = pair
    near.send(Request(SEND))
    assert near.cq.drain() == []
    far.receive()
    assert near.cq.poll().syndrome == Syndrome.OK
    assert near.host.counter("retry.rnr") > 0


def test_rnr_retries_run_out(host, peer):
    near, _ = connected(host, peer, changes={(0x24, 31, 29): 2})
    assert near.execute(Request(SEND)).syndrome == Syndrome.RNR_RETRIES
    assert host.counter("retry.rnr") == 2


def test_retries_run_out_on_a_pulled_cable(host, peer):
    near, _ = connected(host, peer, changes=SHORT_TIMEOUT)
    host.ask("cable pull 1")
    assert near.execute(Request(SEND)).syndrome == Syndrome.RETRIES
    assert host.counter("retry.timeout") == 7
    for side in (host, peer):
        assert side.events.service() == [(Event.PORT, 0, 1, 1 << 28)]


@keys(loss=50)
def test_rc_survives_loss(host, peer):
    near, _ = connected(host, peer, changes=SHORT_TIMEOUT)
    counter, old, copy = peer.buffer(8), host.buffer(8), host.buffer(len(TEXT))
    where = remote(peer.buffer(len(TEXT)).address, peer.key)
    for count in range(10):
        text = TEXT[count:] + TEXT[:count]
        near.send(Request(WRITE, where + host.pointer(host.buffer(text)), ONE),
                  Request(READ, where + host.pointer(copy), ONE),
                  Request(ADD, remote(counter.address, peer.key) + atomic(1) + host.pointer(old)))
        assert near.cq.poll().syndrome == Syndrome.OK
        assert (bytes(copy), bytes(old)) == (text, count.to_bytes(8, "little"))
    assert host.counter("packets.lost") > 0 and peer.counter("packets.lost") > 0


def test_a_send_error_stops_only_the_send_queue_of_a_uc_qp(host, peer):
    near, far = connected(host, peer, UC)
    near.execute(Request(SEND, host.pointer(host.buffer(8), key=0x333)))
    near.receive()
    far.execute(Request(SEND))
    assert (near.state(), near.cq.poll().syndrome) == (SQE, Syndrome.OK)
    assert near.move("SQERR2RTS_QP").execute(Request(SEND)).syndrome == Syndrome.OK


def test_draining_finishes_the_message_that_has_begun(pair, host):
    near, far = pair
    near.send(Request(SEND))
    host.settle()
    host.run("RTS2SQD_QP", 1 << 31 | near.number)
    near.send(Request(NOP))
    assert (near.state(), events(host)) == (DRAINING, [])
    far.receive()
    assert near.cq.poll().opcode == SEND
    assert (near.state(), events(host), near.cq.drain()) \
        == (SQD, [(Event.DRAINED, near.number)], [])
    assert near.move("SQD2RTS_QP").cq.poll().opcode == NOP


def test_the_first_packet_in_rtr_is_reported_once(host, peer):
    near, far = Qp(host), Qp(peer)
    near.connect(far.ready(near))
    for _ in range(2):
        near.execute(Request(WRITE, remote(0, 0)))
    assert [event[:2] for event in peer.events.service()] == [(Event.ESTABLISHED, far.number)]


def test_a_field_is_loaded_only_under_its_mask_bit(host):
    qp = Qp(host, UD).connect().changed({0xA8: 5, 0x64: 9})
    assert qp.move("RTS2RTS_QP").query()[8 + 0xA8] == QKEY
    context = qp.move("RTS2RTS_QP", 1 << 5).query()
    assert (context[8 + 0xA8], context[8 + 0x64]) == (5, 7)


def test_a_datagram_needs_the_right_lid_number_and_qkey(host, peer):
    near, far = Qp(host, UD).connect(), Qp(peer, UD).connect()
    landing = far.receive()
    send_datagram(near, peer.lid + 1, far.number)
    send_datagram(near, peer.lid, far.number ^ 0x10000)
    send_datagram(near, peer.lid, far.number, QKEY + 1)
    assert far.cq.drain() == []
    send_datagram(near, peer.lid, far.number, qkey=1 << 31)
    received = far.cq.poll()
    assert (received.length, landing.read(GRH, 8)) == (GRH + 8, b"datagram")
    assert (received.words[0x08, 23, 0], received.words[0x0C]) == (near.number, host.lid)


def test_multicast_reaches_members_on_both_sides(host, peer):
    gid = multicast_gid(1)
    sender, local, distant, outsider = (Qp(side, UD).connect() for side in (host, host, peer, peer))
    for qp in (local, distant):
        qp.host.run("WRITE_MGM", bucket_of(qp.host, gid), group(gid, [qp]))
    landings = [qp.receive() for qp in (local, distant, outsider)]
    send_datagram(sender, 0xC000, 0xFFFFFF, gid=gid)
    assert [len(qp.cq.drain()) for qp in (local, distant, outsider)] == [1, 1, 0]
    assert [landing.read(24, 24) for landing in landings[:2]] == 2 * [gid + b"datagram"]


def test_an_srq_follows_its_links_and_reports_its_limit_once(host, peer):
    srq = Srq(host, slots=4).start()
    sender, receiver = connected(peer, host, srq=srq)

    def deliver():
        sender.execute(Request(SEND))
        return receiver.cq.poll()
    for _ in range(3):
        srq.receive()
    host.run("ARM_SRQ", srq.number, 2)
    taken = [deliver()]
    assert events(host) == []
    taken += [deliver(), deliver()]
    assert events(host) == [(Event.SRQ_LIMIT, srq.number)]
    for entry in reversed(taken):
        srq.release(entry)
        srq.receive()
    assert [deliver().wqe for _ in range(3)] == [0xC0, 0x80, 0x40]


def test_a_doorbell_may_come_in_halves(pair, host):
    doorbell = pair[0].write_sends(Request(NOP))
    pair[0].uar.ring(0x10, doorbell.read(0, 4))
    assert pair[0].cq.drain() == []
    pair[0].uar.ring(0x14, doorbell.read(4, 4))
    assert (len(pair[0].cq.drain()), host.counter("doorbell.split")) == (1, 1)
