# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Flushing, overrun and resizing (chapter 05)."""

import pytest

from rig.commands import CommandFailed
from rig.completions import Cq, Syndrome
from rig.events import Event
from rig.queues import ERR, Qp, Srq, connected
from rig.requests import NOP, ONE, SEND, WRITE, Request
from rig.rules import keys, on

BATCHES = (2, 1, 3, 1)


@pytest.fixture
def paused(host):
    """A QP in SQD, where sends pile up."""
    qp = Qp(host).connect()
    host.run("RTS2SQD_QP", qp.number)
    return qp


def flush(qp, queue):
    """Returns the entries, having checked that they cover every WQE once and in order."""
    entries = qp.fail().cq.drain()
    assert [wqe for entry in entries for wqe in qp.expand(entry)] \
        == [(queue.address(index), Syndrome.FLUSHED) for index in range(queue.posted)]
    assert {(entry.qp, entry.send) for entry in entries} == {(qp.number, queue is qp.sq)}
    return entries


def flush_sends(qp):
    for count in BATCHES:
        qp.send(*count * [Request(NOP, flags=ONE)])
    return flush(qp, qp.sq)


def flush_receives(qp):
    for count in BATCHES:
        qp.post_receives(*count * [b""])
    return flush(qp, qp.rq)


@on("tavor")
@pytest.mark.parametrize("split, flusher, counts", [
    ("all", flush_sends, [3]), ("doorbell", flush_sends, [0] * 4),
    ("all", flush_receives, [6]), ("doorbell", flush_receives, [0] * 7)])
def test_tavor_covers_many_wqes_with_one_entry(host, paused, split, flusher, counts):
    host.ask(f"set flush={split}")
    assert [entry.doorbells for entry in flusher(paused)] == counts


@on("tavor")
@keys(flush="random")
def test_random_splits_vary_with_the_seed_and_repeat(host):
    def split(seed):
        host.ask(f"set seed={seed}")
        return tuple(entry.doorbells for entry in flush_receives(Qp(host).start()))
    assert len({split(seed) for seed in range(1, 9)}) > 2
    assert split(3) == split(3)


@on("sinai")
@pytest.mark.parametrize("flusher", [flush_sends, flush_receives])
def test_mem_free_writes_one_entry_for_each_wqe(paused, flusher):
    assert len(flusher(paused)) == sum(BATCHES)


def test_work_posted_in_err_is_flushed_uninterpreted(host):
    qp = Qp(host).connect().fail()
    assert qp.execute(Request(WRITE, bytes(16), ONE)).syndrome == Syndrome.FLUSHED
    qp.receive()
    assert qp.cq.poll().syndrome == Syndrome.FLUSHED


@on("sinai")
@keys(error_receives="prompted")
def test_a_receive_posted_in_err_may_need_prompting(host):
    qp = Qp(host).connect().fail()
    qp.receive()
    assert qp.cq.drain() == []
    assert len(qp.fail().cq.drain()) == 1


def test_reset_flushes_nothing(paused):
    paused.send(Request(NOP))
    paused.receive()
    paused.stop()
    assert paused.cq.drain() == []


def test_the_failing_wqe_has_its_syndrome_and_the_rest_are_flushed(host, peer):
    near, _ = connected(host, peer)
    bad = Request(SEND, host.pointer(host.buffer(8), key=0x333), ONE)
    near.send(Request(NOP, flags=ONE), bad, Request(NOP, flags=ONE))
    assert [wqe for entry in near.cq.drain() for wqe in near.expand(entry)] == [
        (near.sq.address(1), Syndrome.PROTECTION), (near.sq.address(2), Syndrome.FLUSHED)]
    assert near.state() == ERR


@on("sinai")
@keys(last_wqe_erratum="on")
def test_the_last_wqe_erratum(host):
    qp = Qp(host, slots=2).start()
    qp.post_receives(b"", b"")
    assert [entry.wqe for entry in qp.fail().cq.drain()] == [0, 2**32 - 64]


def test_an_srq_keeps_its_wqes_when_a_qp_fails(host):
    srq = Srq(host).start()
    srq.receive()
    qp = Qp(host, srq=srq).connect().fail()
    assert [event[:2] for event in host.events.service()] == [(Event.LAST_WQE, qp.number)]
    assert qp.cq.drain() == []


def test_a_ring_holds_one_entry_less_than_its_size(host, peer):
    near, _ = connected(host, peer, cq=Cq(host, entries=4).start())
    near.send(*3 * [Request(NOP)])
    assert host.events.service() == []
    near.send(Request(NOP))
    events = host.events.service()
    assert (events[0].type, events[0].number, events[0].detail) \
        == (Event.CQ_ERROR, near.cq.number, 1)
    assert (near.cq.query()[0x00, 31, 28], len(near.cq.drain())) == (9, 3)
    assert host.ask("violations") == {"CQ-4": 1}
    host.ask("violations clear")


@pytest.mark.parametrize("entries, consumed", [(16, 0), (16, 6), (4, 3), (4, 14)])
def test_resizing_loses_and_reorders_nothing(host, peer, entries, consumed):
    near, _ = connected(host, peer, cq=Cq(host, entries=8).start())
    for _ in range(consumed):
        near.execute(Request(NOP))
    near.send(*3 * [Request(NOP)])
    host.settle()
    near.cq.resize(entries)
    for index in range(consumed, consumed + 20):
        assert near.cq.poll().wqe == near.sq.address(index)
        near.send(Request(NOP))


def test_a_resize_that_would_lose_entries_is_refused(host, peer):
    near, _ = connected(host, peer)
    near.send(*4 * [Request(NOP)])
    host.settle()
    with pytest.raises(CommandFailed, match="0x40"):
        near.cq.resize(4)
    near.send(Request(NOP))
    assert len(near.cq.drain()) == 5
