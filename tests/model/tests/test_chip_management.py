# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Ports and the firmware's agents (chapter 10)."""

import pytest

from rig.commands import CommandFailed
from rig.events import Event
from rig.management import (ACTIVE, ARMED, CAPABILITIES, DOWN, GET, GRH, INITIALIZE, M_KEY,
                            NODE_INFO, NOTICE, PERFORMANCE, PHYSICAL_STATE, PORT_INFO, SET, SM_LID,
                            STATE, TRAP, Port, ask_firmware, mad, set_port_info, smp_request)
from rig.queues import UC, connected
from rig.requests import SEND, Request
from rig.rules import each, on
from rig.words import Words

DISABLED, POLLING, LINK_UP = 3, 2, 5
STATUS = (0x04, 31, 16)


def states(host):
    info = ask_firmware(host, mad(GET, PORT_INFO))
    return info[PHYSICAL_STATE], info[STATE]


def test_a_link_needs_both_ends_and_reports_only_active_and_down(host, attach):
    peer = attach(1).bring_up()
    assert states(host) == (DISABLED, DOWN)
    Port(host)
    assert states(host) == (POLLING, DOWN)
    far_port = Port(peer)
    assert states(host) == (LINK_UP, INITIALIZE)
    assert set_port_info(host, {STATE: ACTIVE})[STATUS] == 0x1C
    set_port_info(host, {STATE: ARMED})
    assert host.events.service() == []
    set_port_info(host, {STATE: ACTIVE})
    far_port.stop()
    assert states(host) == (POLLING, DOWN)
    assert host.events.service() == [(Event.PORT, 0, subtype, 1 << 28) for subtype in (4, 1)]


def test_a_port_that_is_not_active_carries_no_data(host, peer):
    near, far = connected(host, peer, UC)
    host.ask("cable pull 1")
    host.ask("cable plug 1")
    far.receive()
    near.execute(Request(SEND))
    assert (states(peer), far.cq.drain()) == ((LINK_UP, INITIALIZE), [])


@on("sinai")
@each("case", {"version": ({(0x00, 15, 8): 2}, 0x04), "attribute": ({(0x10, 31, 16): 0x99}, 0x0C),
               "port": ({0x14: 2}, 0x1C), "vendor class": ({(0x00, 23, 16): 9}, 0x0C)})
def test_the_agents_answer_a_bad_request_with_a_status(host, case):
    request = mad(GET, PORT_INFO)
    request.update(case[0])
    assert ask_firmware(host, request)[STATUS] == case[1]


@on("sinai")
def test_the_m_key_guards_sets(host):
    request = set_port_info(host, {M_KEY: 0x5EC2E7})
    request.update({(0x00, 7, 0): SET, STATE: 0, PHYSICAL_STATE: 0})
    with pytest.raises(CommandFailed, match="0x30"):
        host.query("MAD_IFC", 1, request, op=4)
    request[0x18, 63, 0] = 0x5EC2E7
    assert host.query("MAD_IFC", 1, request, op=4)[STATUS] == 0


def test_a_changed_capability_mask_is_trapped(host, peer):
    landing, forwarded = (side.port.qp0.receive(GRH + 256) for side in (host, peer))
    set_port_info(host, {SM_LID: peer.lid})
    host.run("SET_IB", 1, Words(0x40, {0x04: 0x02510A68}))
    assert ask_firmware(host, mad(GET, PORT_INFO))[CAPABILITIES] == 0x02510A68
    assert host.port.qp0.cq.poll().words[0x0C, 15, 0] == 0
    trap = landing.part(GRH, 256)
    assert (trap[0x00, 7, 0], trap[0x10, 31, 16], trap[0x44, 31, 16]) == (TRAP, NOTICE, 144)
    host.port.qp0.execute(smp_request(host, trap, peer.lid))
    peer.port.qp0.cq.poll()
    assert forwarded.read(GRH, 256) == bytes(trap)


def test_an_smp_without_a_receive_counts_as_dropped(host, peer):
    host.port.qp0.execute(smp_request(host, mad(GET, NODE_INFO), peer.lid))
    request = mad(GET, 0x12, kind=PERFORMANCE)
    request[0x40, 23, 16] = 1
    counters = ask_firmware(peer, request)
    assert counters[0x54, 15, 0] == 1
