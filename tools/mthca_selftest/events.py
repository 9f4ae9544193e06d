# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Checks of events, arming and flushing. Each may return a remark for the report."""

from .card import Card
from .outcome import Skipped, require
from .verbs import DEPTH, SOLICITED, Event, Loop, Opcode, Rig, State, Status


def _deliver(loop: Loop, number: int = 0, flags: int = 0) -> None:
    """The send completes only after its receive has."""
    loop.receive(number)
    loop.send(flags)


def completion_vectors(card: Card) -> str:
    """Five events on each, which takes a mem-free arm through all its sequence numbers"""
    rig = Rig(card)
    for vector in range(rig.context.num_comp_vectors):
        loop = Loop(rig, vector=vector)
        for _ in range(5):
            loop.receives.arm()
            _deliver(loop)
            require(loop.receives.fires(), f"no completion event on vector {vector}")
            loop.receives.expect("a receive")
    return f"{rig.context.num_comp_vectors} in all"


def arming_over_new_entries(card: Card) -> None:
    """Every consumer that polls until empty and then arms depends on this."""
    loop = Loop(Rig(card))
    _deliver(loop)
    loop.receives.arm()
    require(loop.receives.fires(), "arming over a new completion raised no event")


def arming_over_old_entries(card: Card) -> str:
    """The documents leave this open, and the driver copes with either answer."""
    loop = Loop(Rig(card))
    loop.receives.arm()
    _deliver(loop)
    require(loop.receives.fires(), "no completion event")
    loop.receives.arm()
    return "fires again" if loop.receives.fires(card.glance) else "does not fire again"


def solicited_events(card: Card) -> None:
    loop = Loop(Rig(card))
    loop.receives.arm(solicited_only=True)
    _deliver(loop)
    require(not loop.receives.fires(card.glance), "an unsolicited message raised a solicited event")
    _deliver(loop, flags=SOLICITED)
    require(loop.receives.fires(), "a solicited message raised no event")


def resizing(card: Card) -> None:
    loop = Loop(Rig(card))
    for number in range(6):
        if number == 3:
            loop.receives.cq.resize(32 * DEPTH)
        _deliver(loop, number)
    for number in range(6):
        loop.receives.expect("a receive in a resized CQ", number)


def draining_and_flushing(card: Card) -> None:
    rig = Rig(card)
    loop = Loop(rig)
    loop.move(State.SQD)
    rig.expect_event(Event.SQ_DRAINED)
    for number in range(5):
        loop.receive(number)
        loop.qp.post_send(loop.request(Opcode.SEND, rig.source.entry(8), number=number))
    loop.move(State.ERR)
    for number in range(5):
        loop.sends.expect("a waiting send", number, Status.WR_FLUSH_ERR)
        loop.receives.expect("a waiting receive", number, Status.WR_FLUSH_ERR)


def posting_after_an_error(card: Card) -> str:
    """ib_drain_qp() waits for these. The driver repeats 2ERR_QP for a receive, as this does."""
    rig = Rig(card)
    loop = Loop(rig)
    loop.move(State.ERR)
    loop.finish("a send posted in ERR", loop.request(Opcode.SEND, rig.source.entry(8)),
                Status.WR_FLUSH_ERR)
    loop.receive()
    if completion := loop.receives.next(card.glance):
        require(completion.status == Status.WR_FLUSH_ERR, "a receive posted in ERR was not flushed")
        return "a receive is flushed unprompted"
    loop.move(State.ERR)
    loop.receives.expect("a receive posted in ERR", status=Status.WR_FLUSH_ERR)
    return "a receive is flushed once prompted"


def shared_receives(card: Card) -> None:
    rig = Rig(card)
    if not rig.context.query_device().max_srq:
        raise Skipped("this firmware has no SRQs")
    loop = Loop(rig, srq=rig.shared_queue(limit=4))
    for number in range(3):
        loop.send()
        loop.receives.expect("a shared receive", number)
    rig.expect_event(Event.SRQ_LIMIT)
    loop.move(State.ERR)
    rig.expect_event(Event.LAST_WQE)
