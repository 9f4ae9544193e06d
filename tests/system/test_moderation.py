# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The three ways in which an owner turns interrupt moderation on, and which CQs each reaches."""

import json
from contextlib import contextmanager

import pytest

from lab.srp import srp_disk, write_and_read_back

from .acknowledged import reset_card
from .admin import wait_for_ping
from .setups import NEW

TRACING = "/sys/kernel/tracing"
STORAGE_USECS = "/sys/module/ib_mthca/parameters/storage_usecs"
# The longest period that there is, so that even an emulated guest is fast enough to fill it
PERIOD = 65535


@contextmanager
def delayed_arms(node):
    """Yield a list that, after the block, holds a line for each arm that was left to the timer."""
    lines = []
    node.run(f"""
        [ -e {TRACING}/trace ] || busybox mount -t tracefs tracefs {TRACING}
        : >{TRACING}/trace
        echo 1 >{TRACING}/events/timer/hrtimer_start/enable""")
    yield lines
    lines += node.output(f"""
        echo 0 >{TRACING}/events/timer/hrtimer_start/enable
        grep function=mthca_arm_late {TRACING}/trace || :""").splitlines()


def flood_delays_arms(node, peer):
    with delayed_arms(node) as delayed:
        assert " 0% packet loss" in peer.output(f"ping -q -f -l 8 -c 64 -W 60 {node.name}")
    return bool(delayed)


def coalesce(node, microseconds):
    node.run(f"ethtool -C $(lab_netdev) rx-usecs {microseconds} rx-frames 0")


@pytest.mark.parametrize("end", [0, 1], ids=["mem-free", "tavor-mode"])
def test_ethtool_moderates_ipoib(cluster, end):
    node, peer = cluster.nodes[end], cluster.nodes[1 - end]
    assert not flood_delays_arms(node, peer)
    coalesce(node, PERIOD)
    assert flood_delays_arms(node, peer)
    peer.run(f"sleep 0.2; ping -c 1 -W 60 {node.name}")
    coalesce(node, 0)
    assert not flood_delays_arms(node, peer)


@pytest.mark.lab(full=[NEW])
@pytest.mark.parametrize("end", [0, 1], ids=["mem-free", "tavor-mode"])
def test_moderation_lasts_through_a_reset(cluster, end):
    node, peer = cluster.nodes[end], cluster.nodes[1 - end]
    coalesce(node, PERIOD)
    flood = peer.start(f"exec ping -q -i 0.005 {node.name}")
    reset_card(node, registers=False)
    wait_for_ping(peer, node.name)
    flood.stop()
    assert flood_delays_arms(node, peer)
    coalesce(node, 0)
    cluster.check(allow_log=["Catastrophic", "error buffer"])


def test_the_parameter_moderates_both_ends_of_storage(cluster, node0, node1):
    cluster.run(f"echo {PERIOD} >{STORAGE_USECS}")
    with srp_disk(node1, node0, 1) as disk:
        with delayed_arms(node0) as at_target, delayed_arms(node1) as at_client:
            node1.run(f"dd if={disk} of=/dev/null bs=4k count=8 iflag=direct")
        sums = write_and_read_back(node1, disk, 1)
    cluster.run(f"echo 0 >{STORAGE_USECS}")
    assert at_target and at_client
    assert sums.sent == sums.received


def adaptive_cqs(node):
    cqs = json.loads(node.output("rdma --json resource show cq"))
    return [cq for cq in cqs if cq["adaptive-moderation"]]


def test_adaptive_moderation_reaches_storage(node0, node1):
    """Whether ib_core then retunes depends on the host: it sees no load below 1,000 IOPS."""
    node1.run("rdma dev set $(lab_device) adaptive-moderation on")
    assert not adaptive_cqs(node1)
    with srp_disk(node1, node0, 1) as disk:
        assert {cq["comm"] for cq in adaptive_cqs(node1)} == {"ib_srp"}
        sums = write_and_read_back(node1, disk, 1)
    node1.run("rdma dev set $(lab_device) adaptive-moderation off")
    assert sums.sent == sums.received
