# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A program of our provider's whose card fails, or is taken away."""

import errno

import pytest

from ..setups import DEBUG, PROVIDER
from .constants import FLUSHED, RC, SendFlag, State, Status
from .host import Host
from .puppet import refused
from .work import send

QUIET = {"subnet": False, "params": "recovery_window=0 cmd_timeout=10", "provider": "new"}

pytestmark = [pytest.mark.lab(PROVIDER.but(**QUIET), full=[DEBUG.but(**QUIET)]),
              pytest.mark.boot("failures")]

DRIVER = "/sys/bus/pci/drivers/ib_mthca"


def fail(node):
    node.run("busybox dmesg -c >>/lab/node$NODE/kernel.log")
    node.model("fault catastrophic silent")
    node.run("back() { [[ $(busybox dmesg) == *'back in service'* ]]; }; lab_wait back")


def rebind(node):
    node.run("card=$(lab_pci); "
             f"for file in unbind bind; do echo ${{card##*/}} >{DRIVER}/$file; done")


def holding(host, **options):
    """A QP that takes sends and starts none"""
    qp = host.qp(RC, max_send_wr=5, max_recv_wr=5, **options)
    qp.aim(qp)
    qp.climb(State.SQD)
    return qp


@pytest.mark.parametrize("extended", [False, True], ids=["classic", "extended"])
@pytest.mark.parametrize("end", [fail, rebind])
def test_each_request_comes_back_once_and_posts_fail(sessions, near_number, end, extended):
    puppet = sessions[near_number]
    puppet.extended = extended
    host = Host(puppet)
    inbox, srq, cq = host.buffer(8), host.srq(), host.cq()
    qp = holding(host)
    sharing = [holding(host, srq=srq, recv_cq=cq) for _ in range(2)]
    sends = qp.post(*(send([], flags=flags) for flags in (0, SendFlag.SIGNALED, 0)))
    receives, shared = qp.receive(inbox, inbox), srq.receive(inbox, inbox, inbox)
    # The chip itself has completed this one's first, and nobody has polled that yet.
    failed = host.idle_qp(State.INIT)
    failed.enter(State.ERR)
    by_chip = failed.post(send([]))
    failed.query()

    end(host.node)

    for queue, ids in ((qp.send_cq, sends), (qp.recv_cq, receives), (cq, shared),
                       (failed.send_cq, by_chip)):
        assert queue.outcomes(len(ids)) == [(wr_id, FLUSHED) for wr_id in ids]
        assert not queue.poll()
    for post in lambda: qp.post(send([])), lambda: qp.receive(inbox), \
            lambda: sharing[0].receive(inbox):
        with refused(errno.EIO):
            post()
    assert not qp.send_cq.poll() and not qp.recv_cq.poll() and not cq.poll()

    fresh = Host(puppet).idle_qp(State.INIT)
    fresh.enter(State.ERR)
    assert fresh.post(send([])) == [wc.wr_id for wc in fresh.send_cq.poll(1)]


def test_who_waits_for_a_completion_is_woken_and_can_then_clean_up(sessions, near_number):
    host = Host(sessions[near_number])
    channel = host.puppet.new_id()
    host.call("create_comp_channel", id=channel, context=host.context)
    qp = holding(host, send_cq=host.cq(channel=channel))
    qp.post(send([]))
    qp.send_cq.arm()

    fail(host.node)

    assert host.call("get_cq_event", channel=channel).cq == qp.send_cq.id
    assert qp.send_cq.outcomes(1) == [(0, Status.WR_FLUSH_ERR)]
    for resource in qp, qp.send_cq, qp.recv_cq:
        resource.destroy()
