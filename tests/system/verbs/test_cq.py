# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Resizing, arming and overflowing CQs."""

import errno
import random

import pytest

from .constants import RC, Event, State, Status
from .host import Host, live_objects
from .marks import everywhere, everywhere_checked
from .puppet import refused
from .qp import assert_delivers, connect, connected
from .work import send, write


def writer_on(cq, far):
    """A QP, and a function that has it complete `count` writes on the CQ and returns the wr_ids."""
    qp, _ = connect(cq.host.qp(RC, send_cq=cq), far.qp(RC))
    work = write(cq.host.buffer(8), far.buffer(8))
    return qp, lambda count: qp.post(*[work] * count)


def wait_until_done(qp):
    while int(qp.in_chip()["sends"]):
        assert qp.true_state() == State.RTS


def ids_of(completions):
    return [completion.wr_id for completion in completions]


@everywhere_checked
def test_resize_keeps_entries_that_wrap(near, far):
    cq = near.cq(7)
    qp, complete = writer_on(cq, far)
    for skipped, size in (5, 31), (17, 7), (2, 15), (0, 15):
        if skipped:
            complete(skipped)
            cq.successes(skipped)
        ids = complete(6)
        wait_until_done(qp)
        cq.resize(size)
        assert cq.size == size
        ids += complete(1)
        assert ids_of(cq.successes(7)) == ids


@everywhere_checked
def test_resize_under_traffic_loses_and_repeats_nothing(near, far):
    cq, chance = near.cq(31), random.Random(1)
    _, complete = writer_on(cq, far)
    # The entries trickle in, and the command is slow, so some arrive on each side of the switch.
    near.set(completions="random", completion_delay=4000, command_delay=2)
    posted, polled = [], []
    for size in 63, 31, 255, 63, 127, 31, 63, 31:
        posted += complete(30 - len(posted) + len(polled))
        cq.resize(size)
        polled += ids_of(cq.successes(chance.randint(15, 29)))
    polled += ids_of(cq.poll(len(posted) - len(polled)))
    assert polled == posted


@everywhere
def test_shrinking_below_the_content_is_refused(near, far, stock):
    cq = near.cq(15)
    qp, complete = writer_on(cq, far)
    ids = complete(8)
    wait_until_done(qp)
    objects = live_objects(near.node)
    with refused(errno.ENOMEM if stock else errno.EINVAL):
        cq.resize(7)
    assert live_objects(near.node) == objects
    ids += complete(7)
    assert ids_of(cq.successes(15)) == ids


@everywhere
def test_resized_cq_stays_armed(near, far):
    channel = near.channel()
    cq = near.cq(7, channel=channel)
    _, complete = writer_on(cq, far)
    cq.arm()
    cq.resize(63)
    complete(1)
    cq.success()
    assert channel.woken() == [cq]


@everywhere
@pytest.mark.parametrize("arming", ["strict", "lax"])
def test_each_arming_gives_one_event(near, far, arming):
    near.set(arming=arming)
    channel = near.channel()
    cq = near.cq(channel=channel)
    qp, complete = writer_on(cq, far)
    # More often than the mem-free sequence number counts.
    for _ in range(5):
        cq.arm()
        cq.arm()
        assert channel.woken() == []
        complete(2)
        cq.successes(2)
        assert channel.woken() == [cq]

    complete(1)
    wait_until_done(qp)
    assert channel.woken() == []
    cq.arm()
    assert channel.woken() == [cq], "an entry that came between poll and arm"
    cq.arm()
    assert channel.woken() == ([cq] if arming == "lax" else []), "one that was announced already"


@everywhere
@pytest.mark.parametrize("moment", ["random", "before-arm", "after-arm"])
def test_poll_arm_sleep_strands_nothing(near, far, moment):
    channel = near.channel()
    cq = near.cq(channel=channel)
    _, complete = writer_on(cq, far)
    near.set(completions=moment, completion_delay=5000)
    posted, polled = complete(16), []
    while len(polled := polled + ids_of(cq.poll())) < len(posted):
        cq.arm()
        assert channel.next_woken() == cq
    assert polled == posted


@everywhere_checked
def test_overflow_is_reported_to_its_owner_alone(near, far):
    near.set(processes="untrusted")
    other_user = Host(near.puppet)
    bystanders = connected(other_user, far)
    assert_delivers(*bystanders)
    near.events()
    victim_peer, objects = far.qp(RC), live_objects(near.node)

    cq = near.cq(3)
    victim, _ = connect(near.qp(RC, send_cq=cq, recv_cq=cq), victim_peer)
    victim_peer.receive(*[victim_peer.inbox()] * 8)
    victim.post(*[send([])] * 8)
    assert set(near.events(2)) == {(Event.CQ_ERR, cq), (Event.QP_FATAL, victim)}
    assert cq.outcomes(3) == [(wr_id, Status.SUCCESS) for wr_id in range(3)]
    victim.destroy()
    cq.destroy()
    assert live_objects(near.node) == objects

    assert_delivers(*bystanders)
    assert_delivers(*bystanders[::-1])
    assert other_user.events() == []
    assert_delivers(*connected(near, far))
