# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The control socket: counters, objects, trace and faults."""

import pytest

from rig.commands import HCR, CommandFailed, hcr_words
from rig.completions import Cq, Syndrome
from rig.events import BAR0_MASK, Event
from rig.pci import CHIP_ID, SEMAPHORE
from rig.process import Refused, wait
from rig.queues import RTS, UC, Qp, Srq, connected
from rig.requests import NOP, SEND, Request, inline
from rig.rules import each, on
from rig.vfio import BAR2
from rig.words import WORD, pack

NOW = 0x1F


def counted(host):
    return {name: count for name, count in host.ask("counters").items()
            if count and not name.startswith("dma")}


def statuses(host, *commands):
    found = []
    for name in commands:
        host.firmware.post(name, NOW * (name == "NOP"))
        found.append(host.firmware.status())
    return found


def test_counters_count_a_command_exactly(host):
    host.ask("counters reset")
    host.firmware.post("NOP", NOW, token=0xBEEF)
    assert host.replies.expect() == [(Event.COMMAND, 0xBEEF, 0, 0)]
    host.pci.register(CHIP_ID)
    assert counted(host) == {
        "cmd.TOTAL": 1, "cmd.NOP": 1, "mmio.write": 7 + 2, "mmio.read": 1, "eqe": 1,
        "interrupt.TOTAL": 1, "interrupt.msix": 1, "interrupt.msix.2": 1,
        "doorbell.eq_consume": 1, "doorbell.eq_arm": 1}


def test_counters_count_a_message_exactly(host, peer):
    near, far = connected(host, peer, UC)
    far.receive()
    host.ask("counters reset")
    near.send(Request(SEND, inline(b"12345")))
    host.settle()
    assert counted(host) == {"mmio.write": 1, "doorbell.send": 1, "packets": 1, "messages.uc": 1,
                             "bytes.uc": 5, "wqe.send": 1, "wqe.inline": 1, "cqe": 1}


@on("sinai")
def test_a_command_through_the_doorbell(host):
    for index, word in enumerate(hcr_words("NOP", NOW, token=9) + [0]):
        host.pci.write(BAR2, 4 * (index % 4), pack(word))
    assert host.replies.expect() == [(Event.COMMAND, 9, 0, 0)]


def test_objects_are_counted_listed_and_described(host):
    before = host.ask("objects")
    qp = Qp(host, srq=Srq(host).start()).connect()
    after = host.ask("objects")
    assert [after[kind] - before[kind] for kind in ("qp", "cq", "srq", "eq", "mpt")] \
        == [1, 1, 1, 0, 3]
    assert host.ask("list qp") == {"qp": qp.number}
    assert host.ask(f"qp {qp.number}")["send_cq"] == qp.cq.number
    assert host.ask(f"cq {qp.cq.number:#x}")["entries"] == 64


def test_trace_logs_only_while_on(model, host):
    host.ask("trace on")
    host.run("SYNC_TPT")
    host.ask("trace off")
    traced = model.log()
    host.run("NOP", NOW)
    assert "SYNC_TPT" in traced and "INIT_HCA" not in traced
    assert model.log() == traced


@on("sinai")
def test_breaches_are_all_counted_but_not_all_logged(model, cold):
    for _ in range(50):
        cold.pci.register(0x1000)
    assert (cold.ask("violations"), model.ask("1 violations")) == ({"PCI-6": 50}, {})
    assert model.log().count("card0: rule PCI-6 broken") == 10
    cold.ask("violations clear")


@on("sinai")
def test_hardware_keys_are_fixed_while_a_client_is_connected(cold):
    with pytest.raises(Refused, match="connected"):
        cold.ask("set vendor=topspin")


@on("sinai")
@pytest.mark.parametrize("fault, expected", [
    ("fail", [1, 0, 0, 0]), ("fail status=8 nth=2 count=2", [0, 8, 8, 0]),
    ("fail opcode=SYNC_TPT nth=2", [0, 0, 0, 1]), ("fail count=all", [1, 1, 1, 1]),
    ("late delay=5", [0, 0, 0, 0])])
def test_which_commands_a_fault_strikes(host, fault, expected):
    host.ask(f"fault command {fault}")
    assert statuses(host, "NOP", "SYNC_TPT", "NOP", "SYNC_TPT") == expected
    assert host.counter("fault.fired") == max(1, sum(map(bool, expected)))


def test_a_failed_command_is_not_executed(host):
    cq = Cq(host)
    host.ask("fault command fail")
    with pytest.raises(CommandFailed):
        cq.start()
    assert host.ask("list cq") == {}
    cq.start()


def test_an_armed_fault_survives_a_reset(host):
    host.ask("fault command corrupt opcode=QUERY_DEV_LIM offset=0x10 value=0x1234")
    assert host.bring_up().limits[0x10] == 0x1234


@pytest.mark.parametrize("action, go", [("never", False), ("stuck", True)])
def test_an_unanswered_command(host, action, go):
    host.ask(f"fault command {action}")
    host.firmware.post("NOP", NOW, token=1)
    assert (host.replies.service(), bool(host.firmware.busy())) == ([], go)


def test_a_late_command_is_overtaken(host):
    host.ask("fault command late delay=60000")
    for token in (1, 2):
        host.firmware.submit("NOP", NOW, token=token)
    assert [event.number for event in host.replies.expect()] == [2]
    assert host.ask("objects")["commands"] == 1


@pytest.mark.parametrize("manner", ["answering", "silent"])
def test_a_catastrophic_error_lasts_until_reset(host, peer, manner):
    near, _ = connected(host, peer)
    buffer = host.fw[0x34] & BAR0_MASK
    host.ask(f"fault catastrophic {manner} type=5")
    near.send(Request(NOP))
    host.firmware.post("NOP", NOW)
    assert (host.pci.register(buffer) >> 24, near.cq.drain()) == (5, [])
    assert bool(host.firmware.busy()) == (manner == "silent")
    assert host.ask("objects")["failed"] == 1
    assert host.bring_up().pci.register(buffer) == 0
    assert host.ask("objects")["failed"] == 0


def test_a_vanished_card_reads_as_all_ones(host, peer):
    host.ask("fault vanish")
    assert (host.pci.config(0), host.pci.register(HCR + 0x18)) == (WORD, WORD)
    assert [event.type for event in peer.events.service()] == [Event.PORT]
    host.ask("fault clear")
    host.pci.configure()
    assert statuses(host.bring_up(), "NOP") == [0]


@on("sinai")
def test_the_flash_semaphore(cold):
    cold.ask("fault semaphore")
    assert cold.pci.register(SEMAPHORE) != 0
    cold.ask("fault clear")
    assert [bool(cold.pci.register(SEMAPHORE)) for _ in range(2)] == [False, True]
    cold.pci.set_register(SEMAPHORE, 0)
    cold.reset()


def test_swallowed_interrupts(host):
    host.ask("fault interrupts msix vector=2 count=2")
    seen = []
    for token in range(3):
        host.firmware.submit("NOP", NOW, token=token)
        host.replies.expect()
        seen.append(host.pci.interrupts(2))
    assert seen == [0, 0, 1]


def test_corrupt_and_extra_completions(host, peer):
    near, _ = connected(host, peer)
    host.ask("fault cqe qp=77 wqe=0x1240 syndrome=0x13")
    entry = near.execute(Request(NOP))
    assert (entry.qp, entry.wqe, entry.syndrome) == (77, 0x1240, Syndrome.REMOTE_ACCESS)
    assert near.execute(Request(NOP)).qp == near.number
    host.ask("fault cqe cq=all qp=78 send=1")
    assert [(entry.qp, entry.send) for entry in near.cq.drain()] == [(78, True)]
    assert host.port.qp0.cq.drain() == []


@on("sinai")
@each("event", {"path-migrated": ("path-migrated", Event.MIGRATED),
                "qp-fatal": ("qp-fatal", Event.QP_FATAL),
                "migration-failed": ("migration-failed", Event.MIGRATION_FAILED)})
def test_a_reported_event_leaves_the_qp_alone(host, peer, event):
    qp = Qp(host).connect()
    host.ask(f"fault event {event[0]} all")
    assert ([e[:2] for e in host.events.service()], qp.state()) == ([(event[1], qp.number)], RTS)


def test_injected_overflows(host):
    cq = Cq(host).start()
    host.ask(f"fault overflow cq {cq.number}")
    assert host.events.service() == [(Event.CQ_ERROR, cq.number, 0, 1)]
    host.ask(f"fault overflow eq {host.events.number}")
    assert [event.type for event in host.events.service()] == [Event.OVERFLOW]


def test_a_dropped_packet_is_sent_again(host, peer):
    near, far = connected(host, peer, changes={(0x28, 31, 27): 1})
    far.receive()
    host.ask("fault drop count=2")
    near.send(Request(SEND))
    wait(far.cq.drain)
    assert (host.counter("packets.lost"), host.counter("retry.timeout")) == (2, 2)
