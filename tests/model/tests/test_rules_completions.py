# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Chapter 05's rules, broken one at a time."""

from rig.completions import Cq
from rig.events import Ring
from rig.host import MEM_FREE, PROCESS_UAR, TAVOR_MODE, Uar
from rig.queues import Qp
from rig.regions import LOCAL_READ, PD, Region
from rig.rules import breaks, each, excepted, keys
from rig.words import PAGE


def complete(cq, count=1):
    """Has the chip write that many entries, each for a flushed receive."""
    qp = Qp(cq.host, cq=cq).start()
    for _ in range(count):
        qp.receive()
    qp.fail()


@breaks("CQ-1")
@each("changes", {"too small": {(0x0C, 28, 24): 0}, "too large": {(0x0C, 28, 24): 18},
                  "start": {0x08: 16, (0x0C, 28, 24): 2}, "state": {(0x00, 11, 8): 1},
                  "consumer": {0x28: 1}, "producer": {0x2C: 1}})
def test_bad_cq_context(host, changes):
    Cq(host).changed(changes).start()


@breaks("CQ-1")
def test_cq_entry_in_use_under_another_number(host):
    Cq(host, number=Cq(host).start().number + 0x10000).start()


@breaks("CQ-1", MEM_FREE)
def test_cq_entry_without_icm(host):
    host.unmap_icm(host.tables["cq"] + 2 * PAGE)
    Cq(host).start()


@excepted("CQ-1", MEM_FREE)
@each("changes", {"fired": {(0x00, 11, 8): 0xA}, "no translate bit": {(0x00, 18, 18): 0},
                  "no error EQ": {0x10: 0}})
def test_cq_context_as_existing_drivers_write_it(host, changes):
    Cq(host).changed(changes).start()


@breaks("CQ-2")
@each("flaw", {"read-only": {"rights": LOCAL_READ}, "other PD": {"pd": PD + 1},
               "elsewhere": {"at": 0x100}})
def test_cq_ring_under_an_unfit_region(host, flaw):
    cq = Cq(host)
    cq.changed({0x1C: Region(host, cq.ring.buffer, **flaw).start().key}).start()


@breaks("CQ-2")
def test_cq_names_an_eq_that_software_owns(host):
    Cq(host).changed({0x14: 9}).start()


@breaks("CQ-3")
def test_new_cq_ring_with_a_slot_not_handed_over(host):
    cq = Cq(host)
    cq.ring.slot(-1)[0x1C] = 0
    cq.start()


@breaks("CQ-3")
def test_resize_to_a_ring_not_handed_over(host):
    ring = Ring(host, 8)
    ring.slot(3)[0x1C] = 0
    host.run("RESIZE_CQ", Cq(host).start().number, Cq.resize_request(ring), op=1)


@breaks("CQ-3")
def test_slot_consumed_but_not_handed_back(host):
    cq = Cq(host, entries=2).start()
    for _ in range(3):
        complete(cq)
        host.settle()
        cq.consume(1)


@breaks("CQ-4")
def test_cq_consumer_passes_the_producer(host):
    cq = Cq(host).start()
    cq.consume(2)
    complete(cq)


@breaks("CQ-4")
@keys(flush="doorbell")
def test_cq_overruns(host):
    complete(Cq(host, entries=4).start(), 4)


@breaks("CQ-5")
def test_cq_doorbell_on_another_page(host):
    cq = Cq(host).start()
    cq.uar = Uar(host, PROCESS_UAR)
    cq.arm()


@breaks("CQ-5")
def test_cq_doorbell_with_only_the_index(host):
    cq = Cq(host).start()
    cq.number &= 0xFF
    cq.arm()


@breaks("CQ-5")
def test_undefined_cq_doorbell(host):
    Cq(host).start().doorbell(0x16 if host.mem_free else 6, 0)


@breaks("CQ-5")
def test_doorbell_for_a_destroyed_cq(host):
    cq = Cq(host).start()
    cq.stop()
    cq.arm()


@breaks("CQ-6", MEM_FREE)
def test_cq_record_in_an_unmapped_page(host):
    Cq(host).changed({0x34: 1024}).start()


@breaks("CQ-6", MEM_FREE)
@each("field", {"type": (4, 7, 5), "number": (4, 31, 8)})
def test_mislabelled_consumer_record(host, field):
    cq = Cq(host).start()
    cq.consumer_record[field] = 4
    complete(cq)


@breaks("CQ-6", MEM_FREE)
def test_mislabelled_arm_record(host):
    cq = Cq(host).start()
    cq.arm_record[4, 31, 8] = 4
    cq.arm()


@excepted("CQ-7", MEM_FREE)
def test_arm_doorbell_before_the_record(host):
    Cq(host).start().doorbell(0x12, 0)


@excepted("CQ-8", MEM_FREE)
def test_sequence_number_skipped(host):
    cq = Cq(host).start()
    cq.sequence = 2
    cq.arm()


@breaks("CQ-9", TAVOR_MODE)
def test_arm_lost_for_want_of_a_disarm(host):
    cq = Cq(host).start()
    cq.arm()
    complete(cq)
    assert len(host.completions.drain(disarm=False)) == 1
    cq.poll()
    cq.arm()
    host.completions.service()


@breaks("CQ-9", TAVOR_MODE)
def test_disarm_without_an_event(host):
    host.completions.doorbell(3, Cq(host).start().number)


@breaks("CQ-13")
def test_resize_with_the_older_modifier(host):
    host.run("RESIZE_CQ", Cq(host).start().number, Cq.resize_request(Ring(host, 8)), op=0)


@breaks("CQ-13")
def test_two_resizes_at_once(host):
    cq, request = Cq(host).start(), Cq.resize_request(Ring(host, 8))
    host.ask("set command-delay=60000")
    for token in range(2):
        host.firmware.submit("RESIZE_CQ", cq.number, request, op=1, token=token)


@breaks("CQ-14")
def test_cq_destroyed_before_its_qp(host):
    Qp(host).start().cq.stop()
