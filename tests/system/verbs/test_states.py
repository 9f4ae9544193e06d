# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""QP transitions, and what queries report."""

import errno

import pytest

from .constants import (FLUSHED, RC, UC, UD, Access, Event, Migration, Mtu, State, Status)
from .marks import each_service, everywhere, everywhere_checked, not_stock, unreliable_services
from .puppet import flatten, refused
from .qp import (LADDER, NEXT_STATES, assert_delivers, assert_reconnects, connect, connected,
                 path_to)
from .work import bad_send, read, send


def bring_to(qp, state):
    qp.enter(State.RESET)
    qp.climb(state if state in LADDER else State.RTS)
    if state == State.ERR:
        qp.enter(state)
    elif state == State.SQE:
        qp.post(bad_send(qp.host.buffer(8)))
        qp.send_cq.poll(1)
        qp.state = state
    assert qp.true_state() == state


@everywhere
@each_service
def test_every_transition_is_taken_or_refused(near, service):
    qp = near.qp(service)
    qp.aim(qp)
    for origin, legal in NEXT_STATES.items():
        if (origin, service) == (State.SQE, RC):
            continue
        bring_to(qp, origin)
        for target in NEXT_STATES.keys() - legal:
            with refused(errno.EINVAL):
                qp.enter(target)
        assert qp.true_state() == origin
        for target in sorted(legal, key=lambda state: state != origin):
            if qp.state != origin:
                bring_to(qp, origin)
            qp.enter(target)
            assert qp.true_state() == target, f"from {origin.name}"
    qp.enter(State.RESET)
    qp.climb()
    assert_delivers(qp, qp)


@everywhere_checked
@each_service
def test_query_returns_what_was_set(near, far, service):
    qp = near.qp(service, sq_sig_all=1, max_send_sge=3, max_recv_sge=5, max_inline_data=70)
    assert qp.capacity.items() <= qp.query().items()
    path = path_to(far, sl=5, grh={"flow_label": 0xABCDE, "hop_limit": 9, "traffic_class": 0x42})
    qp.aim(far.qp(service), ah_attr=path, pkey_index=3, qkey=0x7654321, path_mtu=Mtu.MTU_512,
           qp_access_flags=Access.REMOTE_WRITE | Access.REMOTE_READ * (service == RC),
           rq_psn=0xABCDEF, sq_psn=0x123456, max_rd_atomic=8, max_dest_rd_atomic=2,
           min_rnr_timer=21, timeout=19, retry_cnt=5, rnr_retry=3)
    given = {"sq_sig_all": 1, **qp.capacity}
    for state in State.INIT, State.RTR, State.RTS:
        given |= flatten(qp.required_for(state)) | {"qp_state": state}
        qp.enter(state)
        found = qp.query()
        if (state, service) == (State.INIT, RC):
            # The chip allows no reads until it has a responder depth.
            found["qp_access_flags"] |= Access.REMOTE_READ
        assert {name: found[name] for name in given} == given


@everywhere
def test_query_follows_the_sequence_numbers(near, far):
    sender, receiver = connected(near, far, sq_psn=100, rq_psn=100)
    assert_delivers(sender, receiver, 2500)
    assert (sender.query().sq_psn, receiver.query().rq_psn) == (103, 103)


@everywhere
@each_service
def test_sends_wait_in_sqd_while_receives_go_on(near, far, service):
    qp, peer = connected(near, far, service)
    qp.enter(State.SQD, en_sqd_async_notify=1)
    assert near.events(1) == [(Event.SQ_DRAINED, qp)]
    peer.receive(peer.inbox())
    qp.post(send([]))
    assert_delivers(peer, qp)
    assert qp.send_cq.poll() == peer.recv_cq.poll() == []

    qp.enter(State.RTS)
    qp.send_cq.success()
    peer.recv_cq.success()
    qp.enter(State.SQD)
    assert near.events() == []


@everywhere
def test_sqd_drains_a_begun_message_first(near, far):
    qp, peer = connected(near, far)
    retries = near.counter("retry.rnr")
    qp.post(send([]))
    while not retries():
        assert qp.send_cq.poll() == []
    qp.enter(State.SQD, en_sqd_async_notify=1)
    assert (qp.query().sq_draining, near.events()) == (1, [])

    peer.receive(peer.inbox())
    assert near.events(1) == [(Event.SQ_DRAINED, qp)]
    qp.send_cq.success()
    assert (qp.true_state(), qp.query().sq_draining) == (State.SQD, 0)


@everywhere
def test_attributes_change_in_sqd(near, far):
    qp, peer = connected(near, far)
    qp.enter(State.SQD)
    changes = {"ah_attr": path_to(far, sl=3), "timeout": 20, "retry_cnt": 2, "rnr_retry": 4,
               "max_rd_atomic": 1, "max_dest_rd_atomic": 2, "min_rnr_timer": 9}
    qp.enter(State.SQD, **changes)
    qp.enter(State.RTS)
    found, expected = qp.query(), flatten(changes) | {"path_mtu": Mtu.MTU_1024}
    assert {name: found[name] for name in expected} == expected
    assert_delivers(qp, peer, 2500)
    for reader, source in (qp, far), (peer, near):
        reader.post(read(reader.host.buffer(8), source.buffer(8)))
        reader.send_cq.success()


@everywhere
@unreliable_services
def test_sqe_flushes_sends_keeps_receives_and_recovers(near, far, service):
    qp, peer = connected(near, far, service)
    bad, behind = qp.post(bad_send(near.buffer(8)), send([]))
    assert qp.send_cq.outcomes(2) == [(bad, Status.LOC_PROT_ERR), (behind, FLUSHED)]
    [later] = qp.post(send([]))
    assert qp.send_cq.outcomes(1) == [(later, FLUSHED)]
    assert_delivers(peer, qp)

    # Without a query first, so the driver has only the program's word for the state.
    qp.enter(State.RTS, cur_qp_state=State.SQE)
    assert_delivers(qp, peer)


@everywhere
@pytest.mark.parametrize("flush", ["all", "doorbell", "random"])
def test_error_state_flushes_each_request_once_and_in_order(near, far, flush):
    near.set(flush=flush)
    qp, peer = connected(near, far)
    qp.enter(State.SQD)
    sends, receives, inbox = [], [], qp.inbox()
    for length in 3, 1, 5, 2:
        sends += qp.post(*[send([], flags=0)] * length)
        receives += qp.receive(*[inbox] * length)
    qp.enter(State.ERR)
    sends += qp.post(send([]), send([]))
    receives += qp.receive(inbox, inbox)
    assert qp.send_cq.outcomes(len(sends)) == [(wr_id, FLUSHED) for wr_id in sends]
    assert qp.recv_cq.outcomes(len(receives)) == [(wr_id, FLUSHED) for wr_id in receives]
    assert_reconnects(qp, peer)


@everywhere
def test_entering_the_error_state_again_flushes_late_receives(near):
    near.set(error_receives="prompted")
    qp = near.idle_qp(State.RTS)
    qp.enter(State.ERR)
    [late] = qp.receive(qp.inbox())
    qp.enter(State.ERR)
    assert qp.recv_cq.outcomes(1) == [(late, FLUSHED)]


@everywhere
@pytest.mark.parametrize("service, outcome", [(RC, "error"), (UC, "error"), (UC, "continue"),
                                              (UD, "error"), (UD, "continue")],
                         ids=lambda value: getattr(value, "name", value))
def test_receive_that_is_too_short(near, far, service, outcome):
    near.set(short_receive=outcome)
    sender, receiver = connected(far, near, service)
    memory = receiver.inbox(16)
    [short] = receiver.receive(memory[:-8])
    [sent] = sender.post(send(far.buffer(b"0123456789")))
    assert receiver.recv_cq.outcomes(1) == [(short, Status.LOC_LEN_ERR)]
    assert sender.send_cq.outcomes(1) == [
        (sent, Status.REM_INV_REQ_ERR if service == RC else Status.SUCCESS)]
    assert memory[-8:].read() == bytes(8)
    if outcome == "continue":
        assert_delivers(sender, receiver)
    else:
        assert receiver.true_state() == State.ERR


@everywhere
def test_failed_receive_in_the_last_slot_is_reported_despite_the_erratum(hosts):
    mem_free, other = hosts
    mem_free.set(last_wqe_erratum="on")
    sender, receiver = connect(other.qp(RC), mem_free.qp(RC, max_recv_wr=2))
    assert_delivers(sender, receiver)
    [last] = receiver.receive(mem_free.buffer(1))
    sender.post(send(other.buffer(2)))
    assert receiver.recv_cq.outcomes(1) == [(last, Status.LOC_LEN_ERR)]


@not_stock
def test_false_current_state_is_refused(near):
    qp = near.idle_qp(State.RTS)
    for claim in State.RTR, State.SQD, State.SQE:
        with refused(errno.EINVAL):
            qp.modify(qp_state=State.RTS, cur_qp_state=claim,
                      **{"sq_psn": 0} if claim == State.RTR else {})
    qp.enter(State.RTS, cur_qp_state=State.RTS)
    assert_delivers(qp, qp)


@not_stock
def test_counts_and_timers_beyond_their_fields_mean_the_most(near, far):
    """Job scripts pass these, and get a connection from the stock driver too."""
    qp, peer = connected(near, far, retry_cnt=10, rnr_retry=20, timeout=32, min_rnr_timer=40)
    assert_delivers(qp, peer)
    shown = qp.query()
    assert (shown.retry_cnt, shown.rnr_retry, shown.timeout, shown.min_rnr_timer) == (7, 7, 31, 31)


@everywhere
def test_rearming_without_an_alternate_path_is_left_to_the_chip(near):
    qp = near.idle_qp(State.RTS)
    qp.modify(path_mig_state=Migration.REARM)
    assert_delivers(qp, qp)
