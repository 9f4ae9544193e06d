# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Chapter 09's rules, broken one at a time."""

import pytest

from rig.host import MEM_FREE, PROCESS_UAR, TAVOR_MODE, Uar
from rig.queues import RECEIVE_DOORBELL, Qp, Srq, connected
from rig.regions import LOCAL_READ, PD, Region
from rig.requests import SEND, Request, inline
from rig.rules import breaks, excepted, keys

LARGEST_TAVOR_SRQ = 0xFFFF


@pytest.fixture
def srq(host):
    return Srq(host, slots=4).start()


@pytest.fixture
def deliver(host, peer, srq):
    """Sends a message into the SRQ."""
    sender, _ = connected(peer, host, srq=srq)

    def send(size=1):
        sender.send(Request(SEND, inline(bytes(size))))
        host.settle()
    return send


@breaks("SRQ-1")
@keys(srq="off")
def test_srq_without_the_capability(host):
    Srq(host).start()


@breaks("SRQ-1")
def test_srq_number_in_use(host, srq):
    Srq(host, number=srq.number).start()


@breaks("SRQ-1", MEM_FREE)
def test_srq_record_not_zero_at_first(host):
    srq = Srq(host)
    srq.record[0] = 1
    srq.start()


@breaks("SRQ-2")
def test_srq_slots_too_small(host):
    Srq(host).changed({(0x0C, 31, 29): 1} if host.mem_free else {0x04: 2}).start()


@breaks("SRQ-3")
def test_srq_region_of_another_pd(host):
    srq = Srq(host)
    key = Region(host, srq.buffer, rights=LOCAL_READ, pd=PD + 1).start().key
    srq.changed({0x04 if host.mem_free else 0x0C: key}).start()


@excepted("SRQ-3", TAVOR_MODE)
def test_attached_qp_of_another_pd(host, srq):
    qp = Qp(host, srq=srq)
    key = Region(host, qp.buffer, rights=LOCAL_READ, pd=PD + 1).start().key
    qp.changed({0x64: PD + 1, 0x6C: key}).start()


@breaks("SRQ-4")
def test_srq_destroyed_before_its_qp(host, srq):
    Qp(host, srq=srq).start()
    srq.stop()


@breaks("SRQ-5")
def test_srq_link_without_bit_0(srq, deliver):
    srq.slots[0][0, 0, 0] = 0
    srq.receive()
    deliver()


@breaks("SRQ-5")
def test_srq_link_changed_after_posting(srq, deliver):
    srq.receive()
    srq.receive()
    deliver()
    srq.slots[1][0] = srq.slots.address(3) | 1
    deliver()


@breaks("SRQ-5", TAVOR_MODE)
def test_posting_another_slot_than_the_link_names(srq):
    srq.receive()
    srq.free.popleft()
    srq.receive()


@breaks("SRQ-6")
def test_slot_posted_again_before_its_completion(srq, deliver):
    srq.slots[0][0] = srq.slots.address(0) | 1
    srq.free.appendleft(0)
    srq.receive()
    srq.receive()
    deliver()


@breaks("SRQ-7")
def test_srq_list_without_a_terminator(host, srq, deliver):
    srq.announce(srq.write_receive(host.pointer(host.buffer(8)) + bytes(16)))
    deliver(9)


@breaks("SRQ-7")
def test_srq_wqe_changed_after_it_was_announced(host, srq, deliver):
    srq.receive()
    srq.receive()
    deliver()
    srq.slots[1].write(16, host.pointer(host.buffer(8)))
    deliver()


@breaks("SRQ-8", TAVOR_MODE)
def test_srq_doorbell_on_another_page(host, srq):
    Uar(host, PROCESS_UAR).ring(RECEIVE_DOORBELL, srq.write_receive(b""))


@breaks("SRQ-9", MEM_FREE)
def test_limit_above_the_capacity(host, srq):
    host.run("ARM_SRQ", srq.number, srq.slots.count)


@breaks("SRQ-9", TAVOR_MODE)
def test_limit_above_that_of_any_srq(host, srq):
    host.run("ARM_SRQ", srq.number, LARGEST_TAVOR_SRQ + 2)


@excepted("SRQ-9", TAVOR_MODE)
def test_limit_one_above_that_of_any_srq(host, srq):
    host.run("ARM_SRQ", srq.number, LARGEST_TAVOR_SRQ + 1)


@excepted("SRQ-10")
def test_attached_qp_sent_straight_to_reset(host, srq):
    host.run("2RST_QP", Qp(host, srq=srq).connect().number, op=3)


@excepted("SRQ-11", TAVOR_MODE)
def test_region_with_the_terminators_key(host):
    Region(host, key=0x100).start()
