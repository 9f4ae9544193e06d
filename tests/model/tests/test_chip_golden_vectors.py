# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The vectors of chapters 08 and 09, read from the reference itself, execute as it says."""

import pathlib
import re

import pytest

from rig.completions import Syndrome
from rig.management import GET, GRH, directed
from rig.queues import RC, SEND_DOORBELL, UD, Qp, Srq, connected
from rig.regions import ALL_RIGHTS, Region
from rig.requests import SEND, SEND_IMMEDIATE, Request, address_vector
from rig.words import PAGE, Words

REFERENCE = pathlib.Path(__file__).resolve().parents[3] / "Documentation" / "hardware"
TEXT = bytes(range(256)) * 16
MEM_FREE_COLUMN = 44


def listings(chapter):
    return re.findall(r"```\n(.*?)```", next(REFERENCE.glob(f"{chapter}-*")).read_text(), re.S)


def words_in(text):
    return bytes.fromhex("".join(re.findall(r"\b[0-9A-F]{8}\b", text)))


def play(name, qp, queue):
    """Stores one of the two-column vectors and rings its doorbell."""
    for line in listings("08")["ABCD".index(name)].splitlines():
        label = line[:6].strip(": ")
        words = words_in(line[MEM_FREE_COLUMN:] if qp.host.mem_free else line[:MEM_FREE_COLUMN])
        if not words:
            continue
        if label == "record":
            queue.record.write(0, words)
        elif label.startswith("UAR+"):
            qp.uar.ring(int(label[4:], 16), words)
        else:
            qp.buffer.write(int(label, 16), words)


@pytest.fixture
def data(host):
    Region(host, key=0x2A00).start()
    return host.memory.at(0x123456000, PAGE)


@pytest.fixture
def pair(host, peer):
    return connected(host, peer, RC, number=0x406, slots=4, stride=64)


def test_a_and_b_sends_and_a_write(pair, peer, data):
    near, far = pair
    data.write(0, TEXT)
    target = peer.buffer(PAGE)
    Region(peer, target, at=0x7F0011223000, rights=ALL_RIGHTS, key=0xBEEF00).start()
    first, second = far.receive(), far.receive()
    far.cq.arm(solicited=True)

    play("A", near, near.sq)
    sent = near.cq.poll()
    assert (sent.qp, sent.send, sent.opcode, sent.wqe) == (0x406, True, SEND, 0x100)
    assert (far.cq.poll().length, first.read(0, 33)) == (32, TEXT[:32] + b"\0")
    assert far.cq.events() == 1

    play("B", near, near.sq)
    sent, received = near.cq.poll(), far.cq.poll()
    assert (sent.opcode, sent.wqe) == (SEND_IMMEDIATE, 0x180)
    assert (received.length, received.immediate, second.read(0, 5)) == (5, 0x01020304, b"hello")
    assert bytes(target) == TEXT
    assert near.host.counter("wqe.fenced") == 1


def test_c_datagram(host, peer, data):
    """QP 0x48 is reserved on these cards, so the peer's port gets the packet and no QP takes it."""
    Region(host, host.buffer(bytes(32) + bytes(address_vector(5))), at=0xABC000, key=0x2B00).start()
    qp = Qp(host, UD, number=0x407, slots=4).connect()
    play("C", qp, qp.sq)
    sent = qp.cq.poll()
    assert (sent.syndrome, sent.qp, sent.wqe) == (Syndrome.OK, 0x407, 0x100)
    assert host.counter("bytes.ud") == 256
    assert (peer.counter("packets.received"), peer.counter("packets.dropped")) == (1, 1)


def test_d_receive(pair, peer, data):
    near, far = pair
    play("D", near, near.rq)
    far.execute(Request(SEND, peer.pointer(peer.buffer(TEXT[:2048]))))
    received = near.cq.poll()
    assert (received.send, received.wqe, received.length) == (False, 0, 2048)
    assert bytes(data) == TEXT[:2048] + bytes(2048)


def test_e_directed_route_packet(host, peer, data):
    data.write(0, directed(GET))
    landing = peer.port.qp0.receive(GRH + 256)
    wqe = Words.of(words_in(listings("08")[4]))
    qp0 = host.port.qp0
    qp0.uar.ring(SEND_DOORBELL, qp0.write_sends(Request(SEND, bytes(wqe)[8:], wqe[0], wqe[4])))
    assert qp0.cq.poll().syndrome == Syndrome.OK
    assert peer.port.qp0.cq.poll().length == GRH + 256
    assert landing.read(GRH, 256) == bytes(directed(GET))


def test_shared_receive(host, peer, data):
    """The number is put above the reserved ones."""
    *slot, tavor, mem_free = listings("09")[0].replace("(any)", "FFFFFFFF").splitlines()
    notice = Words.of(words_in(mem_free if host.mem_free else tavor)[-8:])
    notice[4, 31, 8] |= 0x40
    srq = Srq(host, slots=4, number=notice[4, 31, 8]).start()
    sender, receiver = connected(peer, host, srq=srq)
    srq.buffer.write(0, words_in("\n".join(slot)))
    if host.mem_free:
        srq.record.write(0, notice)
    else:
        srq.buffer.write(0xC4, words_in(tavor)[:4])
        srq.announce(notice)
    sender.execute(Request(SEND, peer.pointer(peer.buffer(TEXT[:2048]))))
    received = receiver.cq.poll()
    assert (received.qp, received.wqe, received.length) == (receiver.number, 0, 2048)
    assert data.read(0, 2048) == TEXT[:2048]
