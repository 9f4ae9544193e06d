# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Chapter 04's rules, broken one at a time."""

from rig.completions import Cq
from rig.events import BAR0_MASK, COMMAND_EVENTS, EQ_DOORBELL, Eq, clear_causes, clear_pin
from rig.host import EQS, MEM_FREE, PROCESS_UAR, TAVOR_MODE, Uar
from rig.pci import CLEAR_INTERRUPT
from rig.queues import Qp
from rig.regions import LOCAL_READ, PD, Region
from rig.rules import breaks, each, excepted
from rig.vfio import INTX
from rig.words import pack

PERSISTENTLY = range(70)


@breaks("EQ-1")
@each("number", {"in use": 1, "beyond the table": EQS})
def test_eq_that_is_not_free(host, number):
    eq = Eq(host)
    eq.number = number
    eq.start()


@breaks("EQ-2")
@each("changes", {"state": {(0x00, 11, 8): 5}, "too small": {(0x0C, 28, 24): 1},
                  "too large": {(0x0C, 28, 24): 18}, "start": {0x08: 16, (0x0C, 28, 24): 2},
                  "consumer": {0x28: 1}, "producer": {0x2C: 1}})
def test_bad_eq_context(host, changes):
    Eq(host).changed(changes).start()


@breaks("EQ-2")
def test_the_other_familys_eq_state(host):
    Eq(host).changed({(0x00, 11, 8): 1 if host.mem_free else 9}).start()


@breaks("EQ-3")
@each("flaw", {"read-only": {"rights": LOCAL_READ}, "other PD": {"pd": PD + 1},
               "elsewhere": {"at": 0x1000}})
def test_eq_ring_under_an_unfit_region(host, flaw):
    eq = Eq(host)
    eq.changed({0x1C: Region(host, eq.ring.buffer, **flaw).start().key}).start()


@breaks("EQ-4")
def test_new_eq_ring_with_a_slot_not_handed_over(host):
    eq = Eq(host)
    eq.ring.slot(-1)[0x1C] = 0
    eq.start()


@breaks("EQ-4")
def test_index_moved_past_a_slot_not_handed_back(host):
    host.events.provoke()
    host.events.set_index(1)


@breaks("EQ-5")
def test_eq_consumer_passes_the_producer(host):
    host.events.set_index(1)


@breaks("EQ-5", TAVOR_MODE)
def test_eq_index_not_reduced(host):
    host.events.doorbell(4, host.events.ring.entries)


@breaks("EQ-5", MEM_FREE)
def test_eq_index_reduced(host):
    eq = Eq(host, entries=4).start()
    for index in range(1, 5):
        eq.provoke()
        eq.drain()
        eq.set_index(index % 4)


@breaks("EQ-6")
def test_eq_overflows(host):
    eq = Eq(host, entries=4).start()
    for _ in range(4):
        cq = Cq(host).changed({0x14: eq.number}).start()
        cq.arm()
        qp = Qp(host, cq=cq).start()
        qp.receive()
        qp.fail()


@breaks("EQ-7")
@each("signal", {"other pin": 17, "message 32": 0x80 + 32})
def test_armed_eq_that_cannot_interrupt(host, signal):
    Eq(host, signal).start().provoke()


@breaks("EQ-7")
def test_message_without_msix(attach):
    Eq(attach(0).bring_up(interrupts=INTX), 0x80).start().provoke()


@breaks("EQ-8", TAVOR_MODE)
def test_eq_doorbell_on_another_page(host):
    Uar(host, PROCESS_UAR).ring(EQ_DOORBELL, pack(2 << 24 | host.events.number, 0))


@breaks("EQ-8", TAVOR_MODE)
@each("command", {"0": 0, "6": 6})
def test_undefined_eq_doorbell(host, command):
    host.events.doorbell(command)


@breaks("EQ-8", MEM_FREE)
def test_eq_doorbell_on_a_mem_free_card(host):
    host.events.doorbell(2)


@breaks("EQ-9")
def test_arming_an_eq_that_software_owns(host):
    Eq(host).arm()


@breaks("EQ-9")
def test_setting_the_index_of_an_eq_that_software_owns(host):
    Eq(host).set_index(0)


@breaks("EQ-10")
def test_arming_without_setting_the_index(host):
    host.events.provoke()
    host.events.drain()
    for _ in PERSISTENTLY:
        host.events.arm()


def serve_pin(host, *steps):
    for _ in PERSISTENTLY:
        host.events.provoke()
        for step in steps:
            step(host)
        host.events.service()


@breaks("EQ-10")
def test_pin_never_cleared(attach):
    host = attach(0).bring_up(interrupts=INTX)
    serve_pin(host, *[] if host.mem_free else [clear_causes])


@breaks("EQ-10", TAVOR_MODE)
def test_ecr_never_cleared(attach):
    serve_pin(attach(0).bring_up(interrupts=INTX), clear_pin)


@breaks("EQ-11", TAVOR_MODE)
def test_completion_event_without_a_disarm(host):
    qp = Qp(host).start()
    qp.cq.arm()
    qp.receive()
    qp.fail()
    assert len(host.completions.service(disarm=False)) == 1


@breaks("EQ-12")
def test_mapping_events_to_an_eq_that_software_owns(host):
    host.run("MAP_EQ", 9, COMMAND_EVENTS)


@excepted("EQ-13")
def test_eq_taken_back_while_types_are_mapped(host):
    host.query("HW2SW_EQ", host.events.number)


@breaks("EQ-13")
def test_eq_taken_back_while_a_cq_names_it(host):
    Cq(host).start()
    host.completions.stop()


@breaks("EQ-14")
def test_reading_clear_interrupt(host):
    host.pci.register(CLEAR_INTERRUPT + 4)


@breaks("EQ-14")
def test_writing_the_error_buffer(host):
    host.pci.set_register(host.fw[0x34] & BAR0_MASK, 0)
