# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Two guests. node1 is measured; node0 keeps the stock driver, and runs OpenSM and the servers."""

from lab import Cluster, Config, Node
from lab.common import say

from .bench import Bench

# Each block of the disk starts with its number.
SERVE = """
    [ ! -e /tmp/disk ] || exit 0
    printf '%-4095d\\n' {0..255} >/tmp/disk
    lab-srp serve /tmp/disk 1
    setsid socat -b 32768 TCP-LISTEN:7,fork,nodelay PIPE &>/dev/null &
    lab_wait lab_listening 7"""


def client_of(bench: Bench, card: str) -> Cluster:
    cluster = bench.cluster(Config(cards=f"sinai:slowdown=100,{card}:reset-time=0:slowdown=100",
                                   driver="stock", icount=True))
    cluster.nodes[1].build("tests/bench/meter")
    cluster.nodes[0].run(SERVE)
    return cluster


def use_driver(cluster: Cluster, driver: str) -> Node:
    say(f"measuring the {driver} driver")
    cluster.prepare(cluster.config.but(driver=f"stock,{driver}"))
    return cluster.nodes[1]
