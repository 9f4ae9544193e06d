# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The three ways in which an owner turns interrupt moderation on, and which CQs each reaches."""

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
def watching(node, event, text):
    """Yield a list that, after the block, holds the lines of a tracepoint that contain `text`."""
    lines = []
    node.run(f"""
        [ -e {TRACING}/trace ] || busybox mount -t tracefs tracefs {TRACING}
        : >{TRACING}/trace
        echo 1 >{TRACING}/events/{event}/enable""")
    yield lines
    lines += node.output(f"""
        echo 0 >{TRACING}/events/{event}/enable
        grep -F '{text}' {TRACING}/trace || :""").splitlines()


def delayed_arms(node):
    return watching(node, "timer/hrtimer_start", "function=mthca_arm_late")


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


def test_adaptive_moderation_reaches_storage(node0, node1):
    node1.run("rdma dev set $(lab_device) adaptive-moderation on")
    with srp_disk(node1, node0, 1) as disk, watching(node1, "rdma_core/cq_modify", "usec") as tuned:
        # ib_core changes the setting only when it sees the load change.
        node1.run(f"""
            changing_load() {{
                fio --filename={disk} --direct=1 --ioengine=libaio --rw=randread --io_size=4M \\
                    --name=light --iodepth=1 --name=heavy --stonewall --iodepth=32 >/dev/null
                grep -q usec {TRACING}/trace
            }}
            lab_wait changing_load""")
    node1.run("rdma dev set $(lab_device) adaptive-moderation off")
    assert tuned
