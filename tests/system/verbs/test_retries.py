# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Lost packets, and peers that are not ready or do not answer."""

from .constants import FLUSHED, RC, UC, State, Status
from .marks import everywhere
from .qp import assert_reconnects, connect, connected
from .work import fetch_add, pattern, read, send, write

pytestmark = everywhere

# 4 ms
SHORT_TIMEOUT = 10


def assert_first_fails_and_the_rest_is_flushed(qp, status):
    receives = qp.receive(*[qp.inbox()] * 2)
    first, *rest = qp.post(send([], flags=0), send([])) + qp.post(send([], flags=0))
    assert qp.send_cq.outcomes(3) == [(first, status)] + [(wr_id, FLUSHED) for wr_id in rest]
    assert qp.recv_cq.outcomes(2) == [(wr_id, FLUSHED) for wr_id in receives]
    assert qp.true_state() == State.ERR


def test_peer_without_receives_exhausts_the_rnr_retries(near, far):
    qp, peer = near.qp(RC), far.qp(RC)
    for count in 0, 3, 6:
        connect(qp, peer, rnr_retry=count)
        retries = near.counter("retry.rnr")
        assert_first_fails_and_the_rest_is_flushed(qp, Status.RNR_RETRY_EXC_ERR)
        assert retries() == count
    assert_reconnects(qp, peer)


def test_peer_that_drops_everything_exhausts_the_retries(near, far):
    qp, peer = near.qp(RC), far.qp(RC)
    for count in 0, 3, 7:
        connect(qp, peer, retry_cnt=count, timeout=SHORT_TIMEOUT)
        peer.enter(State.RESET)
        retries = near.counter("retry.timeout")
        assert_first_fails_and_the_rest_is_flushed(qp, Status.RETRY_EXC_ERR)
        assert retries() == count
    assert_reconnects(qp, peer)


def test_seven_rnr_retries_mean_for_ever(near, far):
    qp, peer = connected(near, far)
    retries = near.counter("retry.rnr")
    qp.post(send([]))
    while retries() < 20:
        assert qp.send_cq.poll() == []
    peer.receive(peer.inbox())
    qp.send_cq.success()
    peer.recv_cq.success()


def test_rc_does_everything_exactly_once_over_a_lossy_cable(near, far):
    qp, peer = connect(near.qp(RC, max_send_wr=64), far.qp(RC), timeout=SHORT_TIMEOUT)
    rounds, size = 16, 1100
    content = pattern(size + rounds)
    source, counter = near.buffer(content), far.buffer(8)
    inboxes, targets, copies = (host.buffer(rounds * size) for host in (far, far, near))
    tickets = near.buffer(rounds * 8)
    peer.receive(*inboxes.split(size))
    works = []
    for at, (target, copy, ticket) in enumerate(zip(targets.split(size), copies.split(size),
                                                    tickets.split(8))):
        piece = source[at:at + size]
        works += [send(piece), write(piece, target), read(copy, target), fetch_add(ticket, counter)]

    lost = [host.counter("packets.lost") for host in (near, far)]
    for host in near, far:
        host.set(loss=80, seed=3)
    ids = qp.post(*works)
    assert [done.wr_id for done in qp.send_cq.successes(len(ids))] == ids
    assert all(count() for count in lost)
    assert len(peer.recv_cq.poll()) == rounds
    assert inboxes.read() == copies.read() == b"".join(content[at:at + size]
                                                       for at in range(rounds))
    assert tickets.read() + counter.read() == b"".join(number.to_bytes(8, "little")
                                                       for number in range(rounds + 1))


def test_uc_loses_whole_messages_and_carries_on(near, far):
    sender, receiver = connected(near, far, UC)
    count, size = 20, 1100
    content = pattern(size + count)
    source, inboxes = near.buffer(content), far.buffer((count + 1) * size).split(size)
    receiver.receive(*inboxes)
    near.set(loss=250, seed=3)
    sender.post(*(send(source[at:at + size], at) for at in range(count)))
    sender.send_cq.successes(count)
    near.set(loss=0)
    sender.post(send(source[count:], count))

    arrived = []
    while count not in arrived:
        received = receiver.recv_cq.success()
        assert inboxes[received.wr_id].read() == content[received.imm_data:][:size]
        arrived.append(received.imm_data)
    assert arrived == sorted(set(arrived)) and 1 < len(arrived) <= count
