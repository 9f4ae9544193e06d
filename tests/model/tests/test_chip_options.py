# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Partitions, loopback, QP1, path migration, checksum offload and other things a host may use."""

import pytest

from rig.completions import Syndrome
from rig.events import Event
from rig.host import PROCESS_UAR, Uar
from rig.management import (GET, GRH, NODE_INFO, PKEY_TABLE, SET, SPECIAL, ask_firmware,
                            form_subnet, mad)
from rig.queues import MLX, UC, UD, Qp, connected
from rig.requests import (NOP, ONE, READ, SEND, SIGNALLED, WRITE, Request, address_vector,
                          datagram, inline, remote)
from rig.rules import each, keys, on
from rig.words import pack

MANAGEMENT_QKEY = 0x80010000
PKEY_INDEX, MIGRATION = (0x20, 6, 0), (0x00, 12, 11)
ARMED, REARM, MIGRATED = 0, 1, 3

# An IPoIB header, then UDP over IPv4. The sums are filled in as given.
UDP_PACKET = "0800 0000 4500 0020 0001 0000 4011 {} 0a00 0001 0a00 0002 0400 0500 000c {} 7465 7374"


def set_pkeys(host, second):
    table = mad(SET, PKEY_TABLE)
    table[0x40] = 0xFFFF0000 | second
    ask_firmware(host, table)


@pytest.mark.parametrize("sent, held, delivered", [
    (0x8001, 0x8001, 1), (0x0001, 0x8001, 1), (0x0001, 0x0001, 0), (0x8001, 0x8002, 0)])
def test_partitions(host, peer, sent, held, delivered):
    set_pkeys(host, held)
    set_pkeys(peer, sent)
    near, far = (Qp(side, UC).changed({PKEY_INDEX: 1}) for side in (host, peer))
    near.connect(far).receive()
    far.connect(near).execute(Request(SEND))
    assert len(near.cq.drain()) == delivered


def test_qp1_takes_any_pkey_of_the_port_and_reports_its_index(host, peer):
    for side in (host, peer):
        set_pkeys(side, 0x8001)
    near, far = (Qp(side, MLX, SPECIAL + 2).changed({0xA8: MANAGEMENT_QKEY}).connect()
                 for side in (host, peer))
    far.receive(GRH + 256)
    headers = pack(0x00020000 | peer.lid, 72 << 16, 0x64008001, 1, 0, MANAGEMENT_QKEY, 1)
    packet = host.buffer(headers + bytes(mad(GET, NODE_INFO)) + bytes(4))
    near.execute(Request(SEND, host.pointer(packet), SIGNALLED, peer.lid << 16))
    received = far.cq.poll()
    assert (received.opcode & 0x1F, received.immediate >> 16) == (5, 1)
    assert (received.words[0x08, 23, 0], received.words[0x0C, 15, 0]) == (1, host.lid)


def test_packets_for_the_ports_own_lid_loop_back(host, peer):
    near, far = connected(host, host)
    far.receive()
    assert near.execute(Request(SEND)).syndrome == Syndrome.OK
    assert peer.counter("packets.received") == 0


@each("changes", {"PD": {(0x00, 23, 0): 8}, "port": {(0x00, 25, 24): 2}})
def test_an_address_vector_must_suit_the_qp(host, peer, changes):
    vector = address_vector(peer.lid)
    vector.update(changes)
    assert Qp(host, UD).connect().execute(Request(SEND, datagram(host, vector, 0x500))).syndrome \
        == Syndrome.OPERATION


@pytest.mark.parametrize("fence, copied", [(True, b"fetched!"), (False, bytes(8))])
def test_only_a_fence_waits_for_an_earlier_read(host, peer, fence, copied):
    near, _ = connected(host, peer)
    source, between, target = peer.buffer(b"fetched!"), host.buffer(8), peer.buffer(b"untouched")
    near.send(Request(READ, remote(source.address, peer.key) + host.pointer(between), ONE),
              Request(WRITE, remote(target.address, peer.key) + host.pointer(between), fence=fence))
    near.cq.poll()
    assert target.read(0, 8) == copied


@on("sinai")
def test_wqe_counters_wrap(host):
    qp = Qp(host, UC, slots=256, stride=64).connect()
    qp.send(*255 * [Request(NOP, flags=ONE)])
    qp.execute(Request(NOP))
    # The slots now describe NOPs all round, so only the signalled ones need rewriting.
    for before in range(qp.sq.posted, 0x10200, 255):
        qp.sq[before - 1][8] = ONE
        qp.sq.posted = before + 254
        doorbell = qp.write_sends(Request(NOP))
        doorbell[0, 31, 8] = 255 << 16 | before & 0xFFFF
        qp.ring(doorbell)
        assert qp.cq.poll().wqe == qp.sq.address(before + 254)


@on("sinai")
@pytest.mark.parametrize("source, completed", [("doorbell", 1), ("record", 2)])
def test_the_chip_may_run_ahead_to_the_record(host, source, completed):
    host.ask(f"set send-from={source}")
    qp = Qp(host, UC).connect()
    first, second = (qp.write_sends(Request(NOP)) for _ in range(2))
    qp.ring(first)
    assert len(qp.cq.drain()) == completed
    qp.ring(second)
    assert len(qp.cq.drain()) == 2 - completed


@keys(exceptions="on")
@pytest.mark.parametrize("obeyed, opcode", [("doorbell", SEND), ("link", NOP)])
def test_either_description_of_a_wqe_may_be_obeyed(host, obeyed, opcode):
    host.ask(f"set obey={obeyed}")
    qp = Qp(host, UC).connect()
    qp.execute(Request(NOP))
    doorbell = qp.write_sends(Request(NOP))
    doorbell[0, 4, 0] = SEND
    qp.ring(doorbell)
    assert qp.cq.poll().opcode == opcode


@keys(processes="untrusted")
def test_an_untrusted_process_is_excused_and_the_kernel_is_not(host):
    kernels, users = Qp(host).connect(), Qp(host, uar=Uar(host, PROCESS_UAR)).connect()
    users.execute(Request(0x1F))
    assert host.ask("violations") == {}
    kernels.execute(Request(0x1F))
    assert host.ask("violations") == {"WQE-2": 1}
    host.ask("violations clear")


def test_an_armed_qp_migrates_when_its_retries_run_out(host, peer):
    pair = connected(host, peer, changes={(0x28, 31, 27): 1})
    for qp in pair:
        qp.context.write(0x40, qp.context.read(0x20, 32))
        qp.changed({MIGRATION: REARM}).move("RTS2RTS_QP", 1 | 1 << 10 | 1 << 13)
    pair[0].execute(Request(WRITE, remote(0, 0)))
    assert [qp.query()[0x08, 12, 11] for qp in pair] == [ARMED, ARMED]
    host.ask("fault drop count=8")
    assert pair[0].execute(Request(WRITE, remote(0, 0))).syndrome == Syndrome.OK
    for qp in pair:
        assert qp.query()[0x08, 12, 11] == MIGRATED
        assert [event[:2] for event in qp.host.events.service()] == [(Event.MIGRATED, qp.number)]


@on("arbel")
@keys(checksum="on")
@pytest.mark.parametrize("flags, sums, good", [
    (0x30, ("66ca", "faf9"), True), (0x10, ("66ca", "beef"), False), (0, ("dead", "beef"), False)])
def test_checksum_offload(attach, flags, sums, good):
    host, peer = (attach(number).bring_up({(0x14, 5, 3): 7}) for number in (0, 1))
    form_subnet(host, peer)
    near, far = Qp(host, UD).connect(), Qp(peer, UD).connect()
    landing = far.receive()
    near.execute(Request(SEND, datagram(host, address_vector(peer.lid), far.number)
                         + inline(bytes.fromhex(UDP_PACKET.format("dead", "beef"))),
                         ONE | SIGNALLED | flags))
    entry = far.cq.poll().words
    assert landing.read(GRH, 36) == bytes.fromhex(UDP_PACKET.format(*sums))
    assert (entry[0x0C, 24, 24] and entry[0x04, 31, 24] == entry[0x08, 31, 24] == 0xFF) == good
