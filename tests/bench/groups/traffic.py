# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""IPoIB and SRP from end to end, in runs that alternate between the drivers.

node1 is measured. node0 keeps the stock driver, and runs OpenSM and the servers.
"""

import time
from collections.abc import Iterator
from statistics import median

from lab import Cluster, Config, Node
from lab.common import say

from ..bench import Bench
from ..gauge import meter
from ..row import FAMILIES, Row

TITLE = "End to end"

PAIRS = 3
TARGETS = {"IPoIB TCP, instructions per KiB": 1.0, "SRP 4 KiB read, instructions": 1.0,
           "IPoIB TCP, seconds": None, "SRP 4 KiB read, seconds": None}

SERVE = """
    printf '%4095d\\n' {0..255} >/tmp/disk
    lab-srp serve /tmp/disk 1
    setsid socat -b 32768 TCP-LISTEN:7,fork,nodelay PIPE &>/dev/null &
    lab_wait lab_listening 7"""


def count_and_time(node: Node, measure: str, rounds: int) -> tuple[float, float]:
    """Counting keeps the CPU busy, so the clock gets a run of its own."""
    instructions = meter(node, f"{measure} {rounds} count")["instructions"]
    start = time.monotonic()
    meter(node, f"{measure} {3 * rounds} plain")
    return instructions, round(time.monotonic() - start, 1)


def run_once(cluster: Cluster, driver: str) -> dict[str, float]:
    say(f"traffic: measuring the {driver} driver")
    cluster.prepare(cluster.config.but(driver=f"stock,{driver}"))
    node = cluster.nodes[1]
    with cluster.explaining():
        tcp = count_and_time(node, "tcp 10.0.0.1", 301)
        reads = count_and_time(node, f"reads {node.output('lab-srp login')}", 301)
        node.run("lab-srp logout")
    cluster.check()
    return dict(zip(TARGETS, (tcp[0], reads[0], tcp[1], reads[1])))


def rows(bench: Bench) -> Iterator[Row]:
    for family, card in FAMILIES.items():
        cluster = bench.cluster(Config(cards=f"sinai:slowdown=100,{card}:reset-time=0:slowdown=100",
                                       driver="stock", icount=True))
        cluster.nodes[1].build("tests/bench/meter")
        cluster.nodes[0].run(SERVE)
        pairs = [(run_once(cluster, "stock"), run_once(cluster, "new")) for _ in range(PAIRS)]
        for name, target in TARGETS.items():
            ratios = [ours[name] / stock[name] for stock, ours in pairs]
            yield Row(family, name, median(stock[name] for stock, _ in pairs),
                      median(ours[name] for _, ours in pairs), target,
                      f"{min(ratios):.2f} to {max(ratios):.2f}")
