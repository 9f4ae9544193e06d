# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The solicited-event bit, from a program's flag to its peer's completion channel."""

from itertools import product

import pytest

from .constants import FLUSHED, UD, SendFlag, State
from .marks import each_service, everywhere
from .qp import connect
from .work import send, write

pytestmark = everywhere


@pytest.fixture
def channel(far):
    return far.channel()


@pytest.fixture
def receiver(far, channel, service):
    return far.qp(service, recv_cq=far.cq(channel=channel))


def carriers(near, far, service):
    """Each opcode that can carry the bit. Connected messages take two packets."""
    size = 8 if service == UD else 1100
    source, target = near.buffer(size), far.buffer(size)
    works = {"send": lambda flags: send(source, flags=flags),
             "send with immediate": lambda flags: send(source, 1, flags=flags),
             "inline send": lambda flags: send(source[:8], flags=flags | SendFlag.INLINE)}
    if service != UD:
        works["write with immediate"] = lambda flags: write(source, target, 1, flags=flags)
    return works


@each_service
def test_receiver_wakes_and_sender_completes_exactly_when_asked(near, far, service, channel,
                                                                receiver):
    sender, _ = connect(near.qp(service), receiver)
    receiver.receive(*[receiver.inbox(1100)] * 17)
    on_the_wire = near.counter("packets.solicited")
    asked_for = []
    cases = list(product(carriers(near, far, service).items(), (0, SendFlag.SIGNALED),
                         (0, SendFlag.SOLICITED)))
    for (name, work), signalled, solicited in cases:
        receiver.recv_cq.arm(solicited_only=True)
        ids = sender.post(work(signalled | solicited))
        asked_for += ids if signalled else []
        receiver.recv_cq.success()
        assert channel.woken() == ([receiver.recv_cq] if solicited else []), (name, signalled)
    assert on_the_wire() == len(cases) // 2

    # The last request was signalled, so no completion can still be on its way.
    assert [done.wr_id for done in sender.send_cq.poll(len(asked_for))] == asked_for


@each_service
def test_signalling_all_does_not_solicit_and_an_error_wakes(near, service, channel, receiver):
    sender, _ = connect(near.qp(service, sq_sig_all=1), receiver)
    _, unused = receiver.receive(receiver.inbox(), receiver.inbox())
    receiver.recv_cq.arm(solicited_only=True)
    sender.post(send([], flags=0))
    sender.send_cq.success()
    receiver.recv_cq.success()
    assert channel.woken() == []

    receiver.enter(State.ERR)
    assert receiver.recv_cq.outcomes(1) == [(unused, FLUSHED)]
    assert channel.woken() == [receiver.recv_cq]
