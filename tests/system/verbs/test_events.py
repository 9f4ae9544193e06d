# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Asynchronous events. Those that follow from traffic are tested along with it."""

from contextlib import contextmanager

import pytest

from ..setups import NEW, STOCK
from .constants import RC, Event, State
from .host import Host
from .marks import connected_services, everywhere, everywhere_checked
from .qp import assert_delivers, connected

QP_EVENTS = {"path-migrated": Event.PATH_MIG, "established": Event.COMM_EST,
             "drained": Event.SQ_DRAINED, "qp-fatal": Event.QP_FATAL,
             "migration-failed": Event.PATH_MIG_ERR, "invalid-request": Event.QP_REQ_ERR,
             "access-violation": Event.QP_ACCESS_ERR, "last-wqe": Event.QP_LAST_WQE_REACHED}

PORT_INFO, PKEY_TABLE = 0x15, 0x16
# In PortInfo
LID, SM_LID, STATES, REREGISTER = slice(16, 18), slice(18, 20), slice(32, 34), slice(51, 52)


@everywhere_checked
def test_each_event_of_the_chip_reaches_its_object_and_no_other_context(near, stock):
    other_user = Host(near.puppet)
    srq = near.srq()
    qp = near.qp(RC, srq=srq)
    qp.climb(State.INIT)
    numbers = qp.in_chip()
    cases = [(name, qp.number, event, qp) for name, event in QP_EVENTS.items()]
    cases += [("cq-error", numbers["send_cq"], Event.CQ_ERR, qp.send_cq),
              ("srq-limit", numbers["srq"], Event.SRQ_LIMIT_REACHED, srq)]
    if not stock:
        cases += [("srq-error", numbers["srq"], Event.SRQ_ERR, srq)]
    for name, number, _, _ in cases:
        near.node.model(f"fault event {name} {number}")
    assert near.events() == [(event, subject) for _, _, event, subject in cases]
    assert other_user.events() == []


@everywhere
@connected_services
def test_first_packet_in_rtr_establishes_communication(near, far, service):
    sender, receiver = far.qp(service), near.qp(service)
    sender.aim(receiver)
    receiver.aim(sender)
    sender.climb()
    receiver.climb(State.RTR)
    assert near.events() == []
    for _ in range(2):
        assert_delivers(sender, receiver)
    assert near.events(1) == [(Event.COMM_EST, receiver)]


def wait_for(host, event, subject=1):
    """ib_core delivers port events in no particular order, so others may come first."""
    while host.next_event() != (event, subject):
        continue


@contextmanager
def changed(host, attribute, place, value):
    """Change part of an attribute of port 1 for a while, as a subnet manager would."""
    def smp(**data):
        return host.call("local_smp", port=1, attribute=attribute, **data).data

    old = bytearray(smp())
    if attribute == PORT_INFO:
        old[STATES] = bytes(2)
    new = old.copy()
    new[place] = value
    smp(data=bytes(new))
    yield
    smp(data=bytes(old))


@pytest.mark.lab(NEW, full=[STOCK])
def test_port_events(cluster, hosts, stock):
    changes = {Event.LID_CHANGE: (PORT_INFO, LID, b"\0\x55"),
               Event.CLIENT_REREGISTER: (PORT_INFO, REREGISTER, b"\x92"),
               Event.PKEY_CHANGE: (PKEY_TABLE, slice(2, 4), b"\x80\x01")}
    if not stock:
        changes[Event.SM_CHANGE] = (PORT_INFO, SM_LID, b"\0\x55")
    cluster.stop_subnet()
    for host in hosts:
        for event, change in changes.items():
            with changed(host, *change):
                wait_for(host, event)

    hosts[0].node.model("cable pull 1")
    for host in hosts:
        wait_for(host, Event.PORT_ERR)
    hosts[0].node.model("cable plug 1")
    cluster.start_subnet()
    for host in hosts:
        wait_for(host, Event.PORT_ACTIVE)
    assert_delivers(*connected(*hosts))


@pytest.mark.lab(full=[config.but(params="catas_reset_disable=1", subnet=False)
                       for config in (NEW, STOCK)])
def test_catastrophic_error_is_a_device_fatal_event(cluster, sessions):
    hosts = [Host(puppet) for puppet in sessions]
    for host in hosts:
        host.node.model("fault catastrophic answering")
    for host in hosts:
        wait_for(host, Event.DEVICE_FATAL, 0)
        host.puppet.end_session()
    cluster.prepare(cluster.config.hardware)
