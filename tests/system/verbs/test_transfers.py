# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Sends, RDMA, atomics and inline data, when all goes well and when the responder refuses."""

import errno
import struct
from dataclasses import replace

import pytest

from .constants import (FLUSHED, FULL_ACCESS, RC, REMOTE_ACCESS, UD, Access,
                        Completed, CompletionFlag, Event, SendFlag, State, Status)
from .marks import connected_services, each_service, everywhere
from .puppet import refused
from .qp import assert_delivers, assert_reconnects, connect, connected
from .work import compare_swap, fetch_add, pattern, read, send, write

pytestmark = everywhere

SEVERAL_PACKETS = 2500
IMMEDIATE = 0x89ABCDEF
WORD = struct.Struct("<Q")

RIGHTS = [(write, Access.REMOTE_WRITE), (read, Access.REMOTE_READ),
          (fetch_add, Access.REMOTE_ATOMIC), (compare_swap, Access.REMOTE_ATOMIC)]


@each_service
def test_send_with_and_without_immediate(near, far, service):
    sender, receiver = connected(near, far, service)
    received = assert_delivers(sender, receiver, 2048 if service == UD else SEVERAL_PACKETS)
    assert (received.opcode, received.wc_flags) == (Completed.RECV, 0)

    receiver.receive(receiver.inbox())
    sender.post(send([], IMMEDIATE))
    assert sender.send_cq.success().opcode == Completed.SEND
    received = receiver.recv_cq.success()
    assert (received.wc_flags, received.imm_data) == (CompletionFlag.WITH_IMM, IMMEDIATE)
    assert received.byte_len == receiver.header_size
    if service == UD:
        assert (received.src_qp, received.slid) == (sender.number, near.lid)


@connected_services
def test_rdma_write_with_and_without_immediate(near, far, service):
    writer, target = connected(near, far, service)
    message = pattern(SEVERAL_PACKETS)
    source, memory, inbox = near.buffer(message), far.buffer(len(message) + 2), far.buffer(8)
    target.receive(inbox)
    writer.post(write(source[:1100], memory[1:]), write(source[1100:], memory[1101:], IMMEDIATE))

    assert [done.opcode for done in writer.send_cq.successes(2)] == [Completed.RDMA_WRITE] * 2
    received = target.recv_cq.success()
    assert (received.opcode, received.imm_data) == (Completed.RECV_RDMA_WITH_IMM, IMMEDIATE)
    assert received.byte_len == SEVERAL_PACKETS - 1100
    assert memory.read() == b"\0" + message + b"\0"
    assert inbox.read() == bytes(8)


def test_rdma_reads_beyond_the_depth_wait_their_turn(near, far):
    reader, _ = connected(near, far, max_rd_atomic=2, max_dest_rd_atomic=2)
    content = pattern(6 * 1100)
    source, copy = far.buffer(content), near.buffer(len(content))
    ids = reader.post(*map(read, copy.split(1100), source.split(1100)))
    assert [(done.wr_id, done.opcode, done.byte_len) for done in reader.send_cq.successes(6)] == [
        (wr_id, Completed.RDMA_READ, 1100) for wr_id in ids]
    assert copy.read() == content


def test_fenced_write_carries_what_the_read_fetched(near, far):
    qp, _ = connected(near, far)
    content = pattern(SEVERAL_PACKETS)
    staging, copy = near.buffer(len(content)), far.buffer(len(content))
    fenced = near.counter("wqe.fenced")
    qp.post(read(staging, far.buffer(content)),
            write(staging, copy, flags=SendFlag.SIGNALED | SendFlag.FENCE))
    qp.send_cq.successes(2)
    assert (copy.read(), fenced()) == (content, 1)


def test_atomics(near, far):
    qp, _ = connected(near, far)
    start, addend, swap = 0xFFFFFFFF00000001, 0x00000001FFFFFFFF, 0x0123456789ABCDEF
    total = (start + addend) % 2**64
    target, results = far.buffer(WORD.pack(start)), near.buffer(3 * WORD.size)
    first, second, third = results.split(WORD.size)
    qp.post(fetch_add(first, target, addend), compare_swap(second, target, total + 1, 5),
            compare_swap(third, target, total, swap))
    assert [(done.opcode, done.byte_len) for done in qp.send_cq.successes(3)] == [
        (Completed.FETCH_ADD, 8), (Completed.COMP_SWAP, 8), (Completed.COMP_SWAP, 8)]
    assert results.read() == b"".join(map(WORD.pack, (start, total, total)))
    assert target.read() == WORD.pack(swap)


def assert_responder_refuses(requester, responder, operation, target, status, event):
    before = target.read()
    refusal, next_one = requester.post(operation(requester.host.buffer(pattern(8)), target),
                                       send([]))
    assert requester.send_cq.outcomes(2) == [(refusal, status), (next_one, FLUSHED)]
    assert responder.host.events(1) == [(event, responder)]
    assert (requester.true_state(), responder.true_state()) == (State.ERR, State.ERR)
    assert target.read() == before


def test_misaligned_atomic_is_refused(near, far):
    requester, responder = far.qp(RC), near.qp(RC)
    for operation in fetch_add, compare_swap:
        assert_responder_refuses(*connect(requester, responder), operation, near.buffer(16)[4:12],
                                 Status.REM_INV_REQ_ERR, Event.QP_REQ_ERR)
    assert_reconnects(requester, responder)


def test_region_without_the_right_is_refused(near, far):
    requester, responder = far.qp(RC), near.qp(RC)
    for operation, right in RIGHTS:
        target = near.region(8, FULL_ACCESS & ~right).buffer
        assert_responder_refuses(*connect(requester, responder), operation, target,
                                 Status.REM_ACCESS_ERR, Event.QP_ACCESS_ERR)


def test_access_beyond_a_region_or_after_its_end_is_refused(near, far):
    requester, responder = far.qp(RC), near.qp(RC)
    region = near.region(16)
    straddling = replace(region.buffer[:8], address=region.buffer.address + 9)
    assert_responder_refuses(*connect(requester, responder), write, straddling,
                             Status.REM_ACCESS_ERR, Event.QP_ACCESS_ERR)

    connect(requester, responder)
    requester.post(write(far.buffer(8), region.buffer))
    requester.send_cq.success()
    region.destroy()
    assert_responder_refuses(requester, responder, write, region.buffer,
                             Status.REM_ACCESS_ERR, Event.QP_ACCESS_ERR)


def test_qp_without_the_right_refuses(near, far):
    requester, responder = far.qp(RC), near.qp(RC)
    for operation, right in RIGHTS:
        connect(requester, responder)
        responder.modify(qp_access_flags=REMOTE_ACCESS & ~right)
        assert_responder_refuses(requester, responder, operation, near.buffer(8),
                                 Status.REM_INV_REQ_ERR, Event.QP_REQ_ERR)


def test_zero_responder_depth_refuses_reads_and_atomics_only(near, far):
    requester, responder = far.qp(RC), near.qp(RC)
    target = near.buffer(8)
    for operation in read, fetch_add, compare_swap:
        connect(requester, responder, max_dest_rd_atomic=0)
        # Granting the rights again must not bring back what the depth forbids.
        responder.modify(qp_access_flags=REMOTE_ACCESS)
        requester.post(write(far.buffer(8), target))
        requester.send_cq.success()
        assert_responder_refuses(requester, responder, operation, target,
                                 Status.REM_INV_REQ_ERR, Event.QP_REQ_ERR)


@each_service
@pytest.mark.parametrize("asked", [0, 400])
def test_inline_data_up_to_the_returned_limit(near, far, service, asked):
    sender, receiver = connect(near.qp(service, max_inline_data=asked, max_send_sge=2),
                               far.qp(service))
    limit = sender.capacity.max_inline_data
    assert limit >= max(asked, 28)
    content = pattern(limit + 1)
    # Inline data needs no key.
    source = replace(near.buffer(content), lkey=0)
    flags = SendFlag.SIGNALED | SendFlag.INLINE
    inline = near.counter("wqe.inline")

    sizes = [2, 12, 13, limit]
    inboxes = [receiver.inbox(size) for size in sizes]
    receiver.receive(*inboxes)
    sender.post(*(send([source[:1], source[1:size]], flags=flags) for size in sizes))
    sender.send_cq.successes(len(sizes))
    receiver.recv_cq.successes(len(sizes))
    assert [inbox[receiver.header_size:].read() for inbox in inboxes] == [
        content[:size] for size in sizes]
    # Management datagrams count too.
    assert inline() >= len(sizes)

    if service != UD:
        target = far.buffer(limit)
        receiver.receive(receiver.inbox())
        sender.post(write(source[:limit], target, IMMEDIATE, flags=flags))
        receiver.recv_cq.success()
        assert target.read() == content[:limit]
    with refused(near.post_error(errno.EINVAL)):
        sender.post(send(source, flags=flags))


@each_service
def test_advertised_gather_count_is_usable_and_one_more_is_refused(near, far, service):
    most = near.device.max_sge
    for queue in "max_send_sge", "max_recv_sge":
        with refused(errno.EINVAL):
            near.qp(service, **{queue: most + 1})
    wide, peer = connect(near.qp(service, max_send_sge=most, max_recv_sge=most), far.qp(service))
    assert (wide.capacity.max_send_sge, wide.capacity.max_recv_sge) == (most, most)

    # Backwards, so that a copy of the whole buffer would not pass.
    source, inbox = near.buffer(pattern(most * 8)), peer.inbox(most * 8)
    gather = source.split(8)[::-1]
    peer.receive(inbox)
    wide.post(send(gather))
    peer.recv_cq.success()
    arrived, content = inbox[peer.header_size:], source.read()
    assert arrived.read() == b"".join(content[at:at + 8] for at in range(0, most * 8, 8)[::-1])

    echo = wide.inbox(most * 8)
    pieces = echo[wide.header_size:].split(8)[::-1]
    if service == UD:
        # The first entry also takes the GRH, so it gets a buffer of its own.
        pieces[0] = wide.inbox(8)
    wide.receive(pieces)
    peer.post(send(arrived))
    wide.recv_cq.success()
    assert echo[wide.header_size:-8].read() + pieces[0][-8:].read() == content

    with refused(near.post_error(errno.EINVAL)):
        wide.receive([*pieces, source])
    with refused(near.post_error(errno.EINVAL)):
        wide.post(send([*gather, source]))


@pytest.mark.parametrize("keys", [{"obey": "doorbell"}, {"obey": "link"}, {"send_from": "record"}],
                         ids=lambda keys: "-".join(*keys.items()))
def test_lists_of_mixed_requests_lap_a_full_ring(near, far, keys):
    near.set(**keys)
    sender, receiver = connect(near.qp(RC, max_send_wr=4), far.qp(RC))
    counter, result, scratch = far.buffer(8), near.buffer(8), far.buffer(8)
    receiver.receive(*[scratch] * 16)
    kinds = [(fetch_add(result, counter), Completed.FETCH_ADD), (send(result), Completed.SEND),
             (write(result, scratch, flags=SendFlag.SIGNALED | SendFlag.FENCE),
              Completed.RDMA_WRITE)]
    expected, completions = [], []
    for lengths in [1, 3], [4], [2, 1], [3, 1], [1, 1, 1], [4], [2]:
        for length in lengths:
            works, opcodes = zip(*(kinds[(len(expected) + at) % 3] for at in range(length)))
            expected += zip(sender.post(*works), opcodes)
        completions += sender.send_cq.successes(sum(lengths))
    assert [(done.wr_id, done.opcode) for done in completions] == expected
    assert counter.read() == WORD.pack(len(expected) // 3)
    assert len(receiver.recv_cq.poll()) == len(expected) // 3
