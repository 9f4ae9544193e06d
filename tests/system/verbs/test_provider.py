# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What our provider does and libmthca does not. The other tests here run with both."""

import errno
import struct
from dataclasses import replace

import pytest
from pyverbs import enums

from .constants import (FULL_ACCESS, GRH_SIZE, RC, UC, UD, Access, CompletionFlag, Opcode, SendFlag,
                        Service, State, Status)
from .marks import OTHER_PROVIDER, each_service, not_libmthca, only_ours
from .puppet import refused
from .qp import assert_delivers, connect, connected
from .queues import AddressHandle
from .work import Work, fetch_add, pattern, read, send, write

pytestmark = not_libmthca

INLINE = SendFlag.SIGNALED | SendFlag.INLINE


@pytest.mark.parametrize("extended", [False, True], ids=["classic", "extended"])
def test_refused_request_names_its_cause_and_leaves_the_queue_whole(near, far, extended):
    """A classic list is posted up to that request, and an extended one not at all."""
    sender, receiver = connect(near.qp(UC, extended=extended, max_send_wr=4), far.qp(UC))
    data = near.buffer(pattern(512))
    too_many = [data[:1]] * (sender.capacity.max_send_sge + 1)
    for bad, code in [([send(too_many)], errno.EINVAL),
                      ([send(data, flags=INLINE)], errno.EINVAL),
                      ([send(replace(data, length=2**31 + 1))], errno.EINVAL),
                      ([read(data, data)], errno.EINVAL),
                      ([fetch_add(data[:8], data)], errno.EINVAL),
                      ([send(data, flags=SendFlag.IP_CSUM)], errno.EOPNOTSUPP),
                      ([send([])] * 4, errno.ENOMEM)]:
        posted = 0 if extended else len(bad)
        if posted:
            receiver.receive(*[receiver.inbox()] * posted)
        with refused(code):
            sender.post(send([]), *bad)
        sender.send_cq.successes(posted)
        receiver.recv_cq.successes(posted)
        assert_delivers(sender, receiver)


def test_what_brings_data_in_cannot_be_inline(near, far):
    qp, _ = connected(near, far)
    data = near.buffer(16)
    for bad in (read(data, data, flags=INLINE), fetch_add(data[:8], data, flags=INLINE),
                fetch_add(data.split(8), data), fetch_add([], data), fetch_add(data[:0], data)):
        with refused(errno.EINVAL):
            qp.post(bad)


def test_posts_need_the_state_for_them(near):
    qp, inbox = near.qp(RC), near.buffer(8)
    qp.aim(qp)
    with refused(errno.EINVAL):
        qp.receive(inbox)
    for state in State.INIT, State.RTR:
        qp.enter(state)
        qp.receive(inbox)
        with refused(errno.EINVAL):
            qp.post(send([]))

    shared = near.qp(RC, srq=near.srq(), max_recv_wr=2**31)
    connect(shared, shared)
    with refused(errno.EINVAL):
        shared.post_receives("post_recv", [inbox], qp=shared)


@each_service
@pytest.mark.parametrize("shared", [False, True], ids=["own", "srq"])
def test_empty_entries_are_left_out(near, service, shared):
    qp = near.qp(service, max_send_sge=3, max_recv_sge=3,
                 srq=near.srq(max_sge=3) if shared else None)
    connect(qp, qp)
    message, inbox = near.buffer(pattern(24)), qp.inbox(24)
    qp.receive([inbox[:0], inbox, inbox[:0]], inbox)
    qp.post(send([message[:8], message[:0], message[8:]]), send(message[:0]))

    assert [wc.byte_len - qp.header_size for wc in qp.recv_cq.successes(2)] == [24, 0]
    assert inbox.read()[qp.header_size:] == message.read()


def test_what_the_chip_lacks_is_refused(near):
    qp = near.idle_qp(State.RTS)
    classic = near.qp(RC, extended=False)
    connect(classic, classic)
    for opcode in Opcode.LOCAL_INV, Opcode.BIND_MW, Opcode.SEND_WITH_INV, Opcode.TSO:
        with refused(errno.EOPNOTSUPP):
            classic.post(Work([], {"opcode": opcode}))
    for options in ({"wc_flags": enums.IBV_WC_EX_WITH_COMPLETION_TIMESTAMP},
                    {"flags": enums.IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN}):
        with refused(errno.EOPNOTSUPP):
            near.cq(extended=True, **options)
    for service, options in [(RC, {"send_ops_flags": enums.IBV_QP_EX_WITH_SEND_WITH_INV}),
                             (UC, {"send_ops_flags": enums.IBV_QP_EX_WITH_RDMA_READ}),
                             (UD, {"send_ops_flags": enums.IBV_QP_EX_WITH_RDMA_WRITE}),
                             (UD, {"create_flags": enums.IBV_QP_CREATE_BLOCK_SELF_MCAST_LB}),
                             (Service.RAW_PACKET, {})]:
        with refused(errno.EOPNOTSUPP):
            near.qp(service, send_cq=qp.send_cq, recv_cq=qp.send_cq, extended=True, **options)


def test_creation_beyond_a_limit_sets_errno(near):
    cq, device = near.cq(), near.device
    for make in (lambda: near.cq(0), lambda: near.cq(-1), lambda: near.cq(device.max_cqe + 1),
                 lambda: cq.resize(device.max_cqe + 1),
                 lambda: near.srq(max_wr=2**32 - 1), lambda: near.srq(max_sge=2**28),
                 lambda: near.qp(RC, send_cq=cq, recv_cq=cq, max_send_wr=2**31),
                 lambda: near.qp(RC, send_cq=cq, recv_cq=cq, max_recv_sge=2**28),
                 lambda: near.qp(RC, send_cq=cq, recv_cq=cq, max_inline_data=2**32 - 1),
                 lambda: near.qp(RC, send_cq=cq, recv_cq=cq, max_inline_data=1000),
                 lambda: AddressHandle(near, {"port_num": device.phys_port_cnt + 1}),
                 lambda: AddressHandle(near, {"port_num": 1, "is_global": 1,
                                              "grh": {"sgid_index": 32}})):
        with refused(errno.EINVAL):
            make()


def test_queues_of_a_thread_domain_carry_traffic_and_hold_their_domains(near, far):
    td, parent = near.puppet.new_id(), near.puppet.new_id()
    near.call("alloc_td", id=td, context=near.context)
    near.call("alloc_parent_domain", id=parent, context=near.context, pd=near.pd, td=td)
    single = near.cq(extended=True, flags=enums.IBV_CREATE_CQ_ATTR_SINGLE_THREADED)
    inherited = near.cq(extended=True, parent_domain=parent)
    qp, peer = connect(near.qp(RC, pd=parent, send_cq=single, recv_cq=inherited), far.qp(RC))
    assert_delivers(qp, peer)
    assert_delivers(peer, qp)

    for user in qp, inherited:
        with refused(errno.EBUSY):
            near.call("dealloc_pd", pd=parent)
        user.destroy()
    with refused(errno.EBUSY):
        near.call("dealloc_td", td=td)
    near.call("dealloc_pd", pd=parent)
    near.call("dealloc_td", td=td)


@only_ours
def test_reregistration_changes_what_it_names_and_keeps_the_key(near, far):
    def outcome(remote):
        sender, _ = connected(far, near)
        sender.post(write(far.buffer(b"8 bytes!"), remote[:8]))
        return sender.send_cq.poll(1)[0].status

    region, elsewhere = near.region(4096, Access.LOCAL_WRITE), near.region(8192).buffer[100:]
    assert outcome(region.buffer) == Status.REM_ACCESS_ERR
    first = region.buffer
    region.reregister(enums.IBV_REREG_MR_CHANGE_ACCESS, access=FULL_ACCESS)
    assert region.buffer == first and outcome(first) == Status.SUCCESS

    region.reregister(enums.IBV_REREG_MR_CHANGE_TRANSLATION, elsewhere)
    assert (outcome(first), outcome(region.buffer)) == (Status.REM_ACCESS_ERR, Status.SUCCESS)
    assert elsewhere[:8].read() == b"8 bytes!"

    with refused(errno.EFAULT):
        region.reregister(enums.IBV_REREG_MR_CHANGE_TRANSLATION, replace(first, address=4096))
    assert outcome(region.buffer) == Status.SUCCESS

    other = near.puppet.new_id()
    near.call("alloc_pd", id=other, context=near.context)
    region.reregister(enums.IBV_REREG_MR_CHANGE_PD, pd=other)
    assert outcome(region.buffer) == Status.REM_ACCESS_ERR


def internet_sum(data):
    total = sum(struct.unpack(f">{len(data) // 2}H", data))
    return total % 0xffff or 0xffff


@pytest.mark.lab(full=[OTHER_PROVIDER])
@pytest.mark.parametrize("extended", [False, True], ids=["classic", "extended"])
def test_the_card_that_has_them_makes_and_checks_checksums(hosts, extended):
    host = hosts[0]
    qp = host.qp(UD, extended=extended, recv_cq=host.cq(extended=extended))
    connect(qp, qp)
    ip = bytes.fromhex("4500 0024 0001 0000 4011 0bad 0a00 0001 0a00 0002")
    packet = host.buffer(bytes.fromhex("0800 0000") + ip + bytes.fromhex("0007 0007 0010 0bad")
                         + b"8 bytes!")
    for flags in 0, SendFlag.IP_CSUM:
        inbox = qp.inbox(packet.length)
        qp.receive(inbox)
        qp.post(send(packet, flags=SendFlag.SIGNALED | flags))
        assert bool(qp.recv_cq.success().wc_flags & CompletionFlag.IP_CSUM_OK) == bool(flags)
        assert (internet_sum(inbox.read()[GRH_SIZE + 4:][:len(ip)]) == 0xffff) == bool(flags)
