# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Shared receive queues."""

import errno

from .constants import FLUSHED, RC, Event, State, Status
from .marks import each_service, everywhere, everywhere_checked, not_stock
from .puppet import refused
from .qp import assert_delivers, connect
from .work import pattern, send


@everywhere
@each_service
def test_qps_share_the_receives_in_posting_order(near, far, service):
    srq = near.srq(max_wr=3)
    pairs = [connect(far.qp(service), near.qp(service, srq=srq)) for _ in range(2)]
    inbox = pairs[0][1].inbox()
    for _ in range(3):
        ids = srq.receive(inbox, inbox, inbox)
        with refused(near.post_error(errno.ENOMEM)):
            srq.receive(inbox)
        for sender, _ in pairs[0], pairs[1], pairs[0]:
            sender.post(send([]))
            sender.send_cq.success()
        # Polled out of order, so that the free list is shuffled.
        taken = pairs[1][1].recv_cq.successes(1) + pairs[0][1].recv_cq.successes(2)
        assert [received.wr_id for received in taken] == [ids[1], ids[0], ids[2]]


@everywhere_checked
def test_limit_event_comes_once_for_each_arming(near, far):
    srq = near.srq(max_wr=15, max_sge=2)
    assert srq.query() == {"max_wr": 15, "max_sge": 2, "srq_limit": 0}
    sender, receiver = connect(far.qp(RC), near.qp(RC, srq=srq))
    srq.receive(*[receiver.inbox()] * 12)

    def consume(count):
        sender.post(*[send([])] * count)
        receiver.recv_cq.successes(count)
        return near.events()

    for limit, down_to_limit in (10, 2), (5, 3):
        srq.arm(limit)
        assert (consume(down_to_limit), srq.query().srq_limit) == ([], limit)
        assert (consume(1), srq.query().srq_limit) == ([(Event.SRQ_LIMIT_REACHED, srq)], 0)
        assert consume(1) == []
    srq.arm(3)
    srq.arm(0)
    assert consume(2) == []


@everywhere_checked
def test_last_wqe_event_follows_the_error_state_and_spares_other_qps(near, far):
    srq = near.srq()
    (_, asked), (offender, faulted), survivors = (
        connect(far.qp(RC), near.qp(RC, srq=srq)) for _ in range(3))
    too_short, waiting = srq.receive(near.buffer(1), near.buffer(1))

    asked.enter(State.ERR)
    assert near.events(1) == [(Event.QP_LAST_WQE_REACHED, asked)]
    assert asked.recv_cq.poll() == []

    offender.post(send(far.buffer(2)))
    assert near.events(1) == [(Event.QP_LAST_WQE_REACHED, faulted)]
    assert faulted.recv_cq.outcomes(0) == [(too_short, Status.LOC_LEN_ERR)]

    survivors[0].post(send([]))
    assert survivors[1].recv_cq.success().wr_id == waiting
    [flushed] = asked.post(send([]))
    assert asked.send_cq.outcomes(1) == [(flushed, FLUSHED)]


@everywhere
def test_advertised_scatter_count_is_usable_and_one_more_is_refused(near, far):
    most = near.device.max_srq_sge
    with refused(errno.EINVAL):
        near.srq(max_sge=most + 1)
    sender, receiver = connect(far.qp(RC), near.qp(RC, srq=near.srq(3, most)))
    content, inbox = pattern(most), near.buffer(most)
    receiver.receive(inbox.split(1)[::-1])
    sender.post(send(far.buffer(content)))
    receiver.recv_cq.success()
    assert inbox.read() == content[::-1]


@not_stock
def test_largest_srq_fits_the_chip(near, far):
    most = near.device.max_srq_wr
    with refused(errno.EINVAL):
        near.srq(most + 1 + near.mem_free)
    srq = near.srq(most)
    assert srq.query().max_wr == most
    assert_delivers(*connect(far.qp(RC), near.qp(RC, srq=srq)))

    srq.arm(most)
    with refused(errno.EINVAL):
        srq.arm(most + 2 - near.mem_free)
    with refused(errno.EINVAL):
        srq.resize(7)
    assert srq.query() == {"max_wr": most, "max_sge": 1, "srq_limit": most}


@everywhere
def test_one_more_is_taken_where_programs_have_been_promised_it(hosts):
    mem_free, tavor = hosts
    assert mem_free.srq(16384).query().max_wr >= 16384
    tavor.srq(15).arm(16)
