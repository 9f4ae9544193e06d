# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Chapter 08's rules, broken one at a time."""

import pytest

from rig.host import MEM_FREE, PROCESS_UAR, TAVOR_MODE, Uar
from rig.management import GET, directed, smp_request
from rig.queues import DBD, SEND_DOORBELL, UC, UD, Qp, Srq, connected
from rig.regions import Region
from rig.requests import (ADD, NOP, ONE, READ, SEND, SIGNALLED, WRITE, Request, address_vector,
                          atomic, datagram, inline, remote)
from rig.rules import breaks, each, excepted
from rig.words import PAGE

CHECKSUMS = 0x30
SOMEWHERE = remote(0, 0)


@pytest.fixture
def near(host, peer):
    """An RC QP in RTS, whose peer is near.far."""
    qp, qp_far = connected(host, peer)
    qp.far = qp_far
    return qp


def pause(qp):
    """In SQD, posted sends wait."""
    qp.host.run("RTS2SQD_QP", qp.number)


def data(host, size=8):
    return host.pointer(host.buffer(size))


def to_peer(host, peer):
    return datagram(host, address_vector(peer.lid), 0x500)


@breaks("WQE-1")
@each("opcode", {"write": WRITE, "read": READ, "atomic": ADD})
def test_size_short_of_the_opcodes_segments(near, opcode):
    near.send(Request(opcode))


@breaks("WQE-1", MEM_FREE)
def test_wqe_larger_than_its_slot(near):
    doorbell = near.write_sends(Request(NOP))
    doorbell[4, 5, 0] = near.sq[-1][4, 5, 0] = 9
    near.ring(doorbell)


@breaks("WQE-1", TAVOR_MODE)
def test_wqe_outside_its_region(near):
    doorbell = near.write_sends(Request(NOP))
    doorbell[0, 31, 6] = 0x1000
    near.ring(doorbell)


@breaks("WQE-1")
def test_inline_data_beyond_the_size(near):
    near.send(Request(SEND, inline(bytes(40))[:16]))


@breaks("WQE-2")
@each("request_for", {
    "unknown opcode": lambda host: Request(0x1F),
    "inline read": lambda host: Request(READ, SOMEWHERE + inline(bytes(8))),
    "short atomic": lambda host: Request(ADD, SOMEWHERE + atomic(1) + data(host, 4))})
def test_request_that_rc_cannot_carry(near, request_for):
    near.send(request_for(near.host))


@breaks("WQE-2")
def test_read_on_uc(host, peer):
    connected(host, peer, UC)[0].send(Request(READ, SOMEWHERE + data(host)))


@breaks("WQE-2")
def test_datagram_larger_than_the_mtu(host, peer):
    Qp(host, UD).connect().send(Request(SEND, to_peer(host, peer) + data(host, 2049)))


@breaks("WQE-2")
def test_inline_receive(near):
    near.post_receives(inline(bytes(8)))
    near.far.execute(Request(SEND, inline(b"x")))


@breaks("WQE-3")
def test_send_changed_after_its_doorbell(near):
    pause(near)
    near.send(Request(SEND, inline(b"early")))
    near.host.settle()
    near.sq[0].write(16, inline(b"later"))
    near.far.receive()
    near.move("SQD2RTS_QP").cq.poll()


@breaks("WQE-3")
def test_receive_changed_after_it_was_announced(near):
    near.receive()
    near.receive()
    near.far.execute(Request(SEND))
    near.rq[1].write(16, data(near.host))
    near.far.execute(Request(SEND))


@excepted("WQE-5")
@each("field", {"opcode": (0, 4, 0), "size": (4, 5, 0), "fence": (4, 6, 6)})
def test_link_disagrees_with_the_doorbell(near, field):
    pause(near)
    near.send(Request(NOP))
    doorbell = near.write_sends(Request(WRITE, SOMEWHERE))
    near.sq[0][field] ^= 1
    near.ring(doorbell)
    near.move("SQD2RTS_QP")


@breaks("WQE-6", TAVOR_MODE)
def test_doorbell_bit_missing(near):
    pause(near)
    near.send(Request(NOP))
    near.host.settle()
    doorbell = near.write_sends(Request(NOP))
    near.sq[0][4] &= ~DBD
    near.ring(doorbell)
    near.move("SQD2RTS_QP")


@breaks("WQE-7", TAVOR_MODE)
@each("field", {"bit 0": (0, 0, 0), "bit 7": (4, 7, 7)})
def test_receive_link_lacks_a_bit(near, field):
    doorbell = near.write_receives(data(near.host))
    near.rq[0][field] = 0
    near.announce(doorbell)


@breaks("WQE-7", TAVOR_MODE)
def test_receive_doorbell_counts_more_than_was_linked(near):
    doorbell = near.write_receives(data(near.host))
    doorbell[4, 7, 0] = 2
    near.announce(doorbell)


@breaks("WQE-8", MEM_FREE)
@each("changes", {"address": {(0, 31, 6): 0}, "bit 7": {(4, 7, 7): 0}})
def test_bad_mem_free_link(near, changes):
    doorbell = near.write_sends(Request(NOP), Request(NOP))
    near.sq[0].update(changes)
    near.ring(doorbell)


@breaks("WQE-8", MEM_FREE)
def test_link_cleared_while_its_wqe_is_outstanding(near):
    pause(near)
    near.send(Request(NOP))
    near.host.settle()
    near.sq[-1].write(0, bytes(8))
    near.move("SQD2RTS_QP")


@breaks("WQE-9", MEM_FREE)
@each("changes", {"count": {(0, 31, 24): 0}, "counter": {(0, 23, 8): 1}})
def test_bad_mem_free_doorbell(near, changes):
    doorbell = near.write_sends(Request(NOP))
    doorbell.update(changes)
    near.ring(doorbell)


@breaks("WQE-9", MEM_FREE)
def test_doorbell_before_the_record(near):
    doorbell = near.write_sends(Request(NOP))
    near.sq.record[0] = 0
    near.ring(doorbell)


@breaks("WQE-10", MEM_FREE)
@each("field", {"type": (4, 7, 5), "number": (4, 31, 8)})
def test_mislabelled_send_record(near, field):
    near.sq.record[field] = 2
    near.send(Request(NOP))


@breaks("WQE-10", MEM_FREE)
def test_receive_record_goes_backwards(near):
    near.receive()
    near.far.execute(Request(SEND))
    near.rq.record[0] = 0
    near.fail()


@breaks("WQE-11", MEM_FREE)
def test_more_sends_than_slots(near):
    pause(near)
    for _ in range(near.sq.count + 1):
        near.send(Request(NOP))
        near.host.settle()


@breaks("WQE-11")
def test_a_ringful_without_a_signal(near):
    for _ in range(near.sq.count + 1):
        near.send(Request(NOP, flags=ONE))
        near.host.settle()


@breaks("WQE-11")
def test_more_receives_than_slots(near):
    entry = data(near.host)
    for _ in range(near.rq.count + 1):
        near.post_receives(entry)
        near.host.settle()
    near.fail()


@excepted("WQE-12", MEM_FREE)
def test_receive_list_without_a_terminator(near):
    near.post_receives(data(near.host) + bytes(16))
    near.far.execute(Request(SEND, inline(bytes(9))))


@excepted("WQE-13")
def test_empty_data_pointer(near):
    near.send(Request(SEND, Region(near.host, near.host.buffer(PAGE)).start().segment(0, 0)))


@excepted("WQE-14")
def test_control_bit_0_clear(near):
    near.send(Request(NOP, flags=SIGNALLED))


@breaks("WQE-14")
@each("flaw", {"bit 0": ("flags", 1), "solicited": ("flags", 2), "fence": ("fence", True),
               "DLID": ("immediate", 1 << 16)})
def test_bad_mlx_control(host, peer, flaw):
    request = smp_request(host, directed(GET))
    setattr(request, flaw[0], getattr(request, flaw[0]) ^ flaw[1])
    host.port.qp0.execute(request)


@breaks("WQE-14")
def test_mlx_length_disagrees_with_the_packet(host, peer):
    host.port.qp0.execute(smp_request(host, bytes(directed(GET))[:252]))


@excepted("WQE-14")
def test_mlx_last_word_not_zero(host, peer):
    request = smp_request(host, directed(GET))
    request.segments = request.segments[:-16] + inline(b"ICRC")
    host.port.qp0.execute(request)


@breaks("WQE-15")
def test_send_doorbell_on_another_page(near):
    Uar(near.host, PROCESS_UAR).ring(SEND_DOORBELL, near.write_sends(Request(NOP)))


@breaks("WQE-15")
def test_second_half_of_a_doorbell_first(near):
    near.uar.ring(SEND_DOORBELL + 4, near.write_sends(Request(NOP)).read(4, 4))


@breaks("WQE-15")
def test_another_doorbell_between_the_halves(near):
    near.uar.ring(SEND_DOORBELL, near.write_sends(Request(NOP)).read(0, 4))
    near.cq.arm()


@excepted("WQE-16")
@each("step", {"RESET": lambda qp: qp, "INIT": Qp.start, "RTR": Qp.ready})
def test_send_before_rts(host, step):
    step(Qp(host)).send(Request(NOP))


@excepted("WQE-16", TAVOR_MODE)
def test_receive_in_reset(host):
    Qp(host).receive()


@excepted("WQE-16", TAVOR_MODE)
def test_receive_on_a_qp_with_an_srq(host):
    Qp(host, srq=Srq(host).start()).start().receive()


@breaks("WQE-17")
def test_data_unmapped_before_the_send(near):
    page = near.host.memory.allocate(loose=True)
    near.host.memory.unmap(page)
    near.execute(Request(SEND, near.host.pointer(page)))


@breaks("WQE-17")
def test_receive_buffer_unmapped_while_posted(near):
    page = near.host.memory.allocate(loose=True)
    near.post_receives(near.host.pointer(page))
    near.host.memory.unmap(page)
    near.far.execute(Request(SEND, inline(b"x")))


@breaks("WQE-18")
def test_checksums_that_were_not_enabled(host, peer):
    Qp(host, UD).connect().send(Request(SEND, to_peer(host, peer), ONE | CHECKSUMS))


@breaks("WQE-18", MEM_FREE)
def test_checksums_on_rc(attach):
    host = attach(0)
    host.ask("set checksum=on")
    host.bring_up({(0x14, 5, 3): 7})
    Qp(host).connect().send(Request(SEND, inline(b"x"), ONE | CHECKSUMS))
