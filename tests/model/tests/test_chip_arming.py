# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""When CQs notify and EQs interrupt (chapters 04 and 05)."""

import pytest

from rig.events import Eq, clear_causes, clear_pin
from rig.queues import UC, connected
from rig.requests import ONE, SEND, SIGNALLED, SOLICITED, Request
from rig.rules import each, keys, on
from rig.vfio import INTX

both_modes = pytest.mark.parametrize("arming", ["strict", "lax"])


@pytest.fixture
def arming():
    return "strict"


@pytest.fixture
def cq(host, peer, arming):
    """A CQ whose deliver() has one receive complete on it."""
    host.ask(f"set arming={arming}")
    near, far = connected(host, peer, UC)

    def deliver(flags=0):
        near.receive()
        far.execute(Request(SEND, flags=ONE | SIGNALLED | flags))
        host.settle()
    near.cq.deliver, near.cq.qp = deliver, near
    return near.cq


@both_modes
def test_one_event_for_each_arm_and_none_without(cq):
    cq.deliver()
    assert cq.events() == 0
    for _ in range(6):  # once round the mem-free sequence numbers
        cq.drain()
        cq.arm()
        cq.arm()
        assert cq.events() == 0
        cq.deliver()
        cq.deliver()
        assert cq.events() == 1
        cq.deliver()
        assert cq.events() == 0


@both_modes
def test_an_entry_that_slips_in_before_the_arm_fires_at_once(cq):
    for _ in range(2):
        cq.drain()
        cq.deliver()
        cq.arm()
        assert cq.events() == 1


@both_modes
def test_entries_already_announced_fire_again_only_when_lax(cq, arming):
    cq.deliver()
    cq.arm()
    assert cq.events() == 1
    cq.arm()
    assert cq.events() == (arming == "lax")


@both_modes
def test_an_arm_before_the_event_is_answered_is_forgotten(cq):
    cq.arm()
    cq.deliver()
    cq.drain()
    cq.arm()
    cq.deliver()
    assert cq.events() == 1
    cq.deliver()
    assert cq.events() == 0


@on("sinai")
def test_a_stale_sequence_number_arms_nothing(cq):
    cq.arm()
    cq.deliver()
    assert cq.events() == 1
    cq.sequence = 1
    cq.arm()
    cq.deliver()
    assert cq.events() == 0


@both_modes
def test_a_solicited_arm_waits_for_the_solicited_bit(cq):
    cq.deliver()
    cq.arm(solicited=True)
    cq.deliver()
    assert cq.events() == 0
    cq.deliver(SOLICITED)
    assert cq.events() == 1


def test_a_solicited_entry_that_slips_in_fires_at_once(cq):
    cq.deliver(SOLICITED)
    cq.arm(solicited=True)
    assert cq.events() == 1


def test_a_consumed_solicited_entry_does_not_fire(cq):
    cq.deliver(SOLICITED)
    cq.drain()
    cq.deliver()
    cq.arm(solicited=True)
    assert cq.events() == 0


def test_an_error_counts_as_solicited_and_a_send_does_not(cq):
    cq.arm(solicited=True)
    cq.qp.execute(Request(SEND, flags=ONE | SIGNALLED | SOLICITED))
    assert cq.events() == 0
    cq.qp.receive()
    cq.qp.fail()
    assert cq.events() == 1


@each("order", {"solicited first": (True, False), "solicited last": (False, True)})
def test_the_wider_arm_wins(cq, order):
    for solicited in order:
        cq.arm(solicited)
    cq.deliver()
    assert cq.events() == 1


@each("mode", {"before": "before-arm", "after": "after-arm"})
def test_a_completion_timed_against_the_arm_is_not_lost(host, cq, mode):
    host.ask(f"set completions={mode} completion-delay=1000000")
    cq.deliver()
    cq.arm()
    assert (cq.events(), len(cq.drain())) == (1, 1)


def test_held_completions_come_when_released(host, cq):
    host.ask("set completions=held")
    for _ in range(3):
        cq.deliver()
    assert (cq.drain(), host.ask("objects")["held"]) == ([], 3)
    assert (host.ask("release"), len(cq.drain())) == ({"released": 1}, 1)
    host.ask("set completions=prompt")
    assert len(cq.drain()) == 2


def test_an_eq_interrupts_once_for_each_arm(host):
    for _ in range(2):
        host.events.provoke()
        host.events.provoke()
        assert [host.pci.interrupts(vector) for vector in range(3)] == [0, 1, 0]
        assert len(host.events.service()) == 2
    host.settle()
    assert host.pci.interrupts(1) == 0


def test_arming_an_eq_that_is_not_empty_interrupts_at_once(host):
    host.events.provoke()
    host.events.drain()
    host.events.provoke()
    host.events.set_index(host.events.consumer)
    host.events.arm()
    host.settle()
    assert host.pci.interrupts(1) == 2


@each("state", {"fired": (2, 0), "always armed": (3, 3)})
def test_initial_eq_states(host, state):
    eq = Eq(host).changed({(0x00, 11, 8): state[0] | 8 * host.mem_free}).start()
    for _ in range(3):
        eq.provoke()
    assert (len(eq.drain()), host.pci.interrupts(0)) == (3, state[1])


@pytest.mark.parametrize("pin", [16, 39])
def test_the_pin_stays_up_until_it_is_cleared(attach, pin):
    host = attach(0)
    host.ask(f"set inta-pin={pin}")
    host.bring_up(interrupts=INTX)
    host.events.provoke()
    assert host.pci.interrupts() == 1
    if not host.mem_free:
        assert [clear_causes(host), clear_causes(host)] == [1 << host.events.number, 0]
    host.events.service()
    host.pci.unmask_pin()
    assert host.pci.interrupts() == 1
    clear_pin(host)
    host.pci.unmask_pin()
    assert host.pci.interrupts() == 0


@keys(working_vectors=1)
def test_messages_beyond_the_working_vectors_are_lost(host):
    host.completions.provoke()
    host.events.provoke()
    assert [host.pci.interrupts(0), host.pci.interrupts(1)] == [1, 0]
    assert host.counter("interrupt.swallowed") == 1
