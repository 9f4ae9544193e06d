# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What rdma_cm's connection parameters do. Documentation/user/reports.md has the summary."""

import time

import pytest

from .cm import End, establish
from .constants import State, Status
from .marks import everywhere
from .qp import assert_delivers
from .work import fetch_add, read, send

pytestmark = everywhere

ACK_TIMEOUT_UNIT = 4.096e-6
RNR_TIMER, RNR_SECONDS = 22, 0.02048


@pytest.fixture
def connection(puppets, near_number):
    """The card under test is the active side."""
    return lambda active, passive: establish(End(puppets[near_number], **active),
                                             End(puppets[1 - near_number], **passive))


def fail_to_send(qp, status, counter):
    """Return the retransmissions and seconds that it took. A slow machine only adds time."""
    retries, start = qp.host.counter(counter), time.monotonic()
    [sent] = qp.post(send([]))
    assert qp.send_cq.outcomes(1) == [(sent, status)]
    return retries(), time.monotonic() - start


def test_parameters_reach_the_chip(connection):
    active, passive = connection(
        {"retry_count": 3, "rnr_retry_count": 5, "responder_resources": 4, "initiator_depth": 4,
         "ack_timeout": 17},
        {"retry_count": 6, "rnr_retry_count": 2, "responder_resources": 2, "initiator_depth": 1,
         "ack_timeout": 19})
    queried = "retry_cnt", "rnr_retry", "timeout", "min_rnr_timer", "max_rd_atomic", \
        "max_dest_rd_atomic"
    in_chip = "retry_count", "rnr_retry", "ack_timeout", "min_rnr_timer", "requester_depth", \
        "responder_depth"
    for qp, expected in (active, [3, 2, 17, 0, 2, 1]), (passive, [3, 5, 19, 0, 1, 2]):
        found, context = qp.query(), qp.in_chip()
        assert [found[name] for name in queried] == expected
        assert [int(context[name]) for name in in_chip] == expected
    assert_delivers(active, passive)
    assert_delivers(passive, active)


@pytest.mark.parametrize("side", [0, 1], ids=["active", "passive"])
def test_active_retry_count_and_own_ack_timeout_govern_each_side(connection, side):
    timeouts = [12, 13]
    qps = connection({"retry_count": 2, "ack_timeout": timeouts[0]},
                     {"retry_count": 6, "ack_timeout": timeouts[1]})
    qps[1 - side].enter(State.ERR)
    retries, seconds = fail_to_send(qps[side], Status.RETRY_EXC_ERR, "retry.timeout")
    assert retries == 2
    assert seconds >= 3 * ACK_TIMEOUT_UNIT * 2**timeouts[side]


@pytest.mark.parametrize("side", [0, 1], ids=["active", "passive"])
def test_rnr_retry_count_and_timer_govern_the_peer(connection, side):
    counts = [4, 2]
    qps = connection(*({"rnr_retry_count": count} for count in counts))
    qps[side].modify(min_rnr_timer=RNR_TIMER)
    assert int(qps[side].in_chip()["min_rnr_timer"]) == RNR_TIMER
    retries, seconds = fail_to_send(qps[1 - side], Status.RNR_RETRY_EXC_ERR, "retry.rnr")
    assert retries == counts[side]
    assert seconds >= retries * RNR_SECONDS


def test_responder_resources_limit_the_peers_reads_and_atomics(connection):
    active, passive = connection({}, {"responder_resources": 1, "initiator_depth": 0})
    result, counter = active.host.buffer(8), passive.host.buffer(8)
    active.post(*[fetch_add(result, counter)] * 8, read(result, counter))
    active.send_cq.successes(9)
    assert result.read() == (8).to_bytes(8, "little")

    assert active.in_chip()["remote_read"] == "0"
    passive.post(read(counter, result))
    # Either chip may be the first to object.
    assert passive.send_cq.poll(1)[0].status in (Status.LOC_QP_OP_ERR, Status.REM_INV_REQ_ERR)
