# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""IPoIB and SRP from end to end, in runs that alternate between the drivers."""

import time
from collections.abc import Iterator
from statistics import median

from lab import Cluster, Node

from ..bench import Bench
from ..gauge import meter
from ..peers import client_of, use_driver
from ..row import FAMILIES, Row

TITLE = "End to end"

PAIRS = 3
# These have no target, since they move by more from run to run than any driver could gain.
NAMES = ["IPoIB TCP, instructions per KiB", "SRP 4 KiB read, instructions", "IPoIB TCP, seconds",
         "SRP 4 KiB read, seconds"]


def count_and_time(node: Node, measure: str, rounds: int) -> tuple[float, float]:
    """Counting keeps the CPU busy, so the clock gets a run of its own."""
    instructions = meter(node, f"{measure} {rounds} count")["instructions"]
    start = time.monotonic()
    meter(node, f"{measure} {3 * rounds} plain")
    return instructions, round(time.monotonic() - start, 1)


def run_once(cluster: Cluster, driver: str) -> dict[str, float]:
    node = use_driver(cluster, driver)
    with cluster.explaining():
        tcp = count_and_time(node, "tcp 10.0.0.1", 301)
        reads = count_and_time(node, f"reads {node.output('lab-srp login')}", 301)
        node.run("lab-srp logout")
    cluster.check()
    return dict(zip(NAMES, (tcp[0], reads[0], tcp[1], reads[1])))


def rows(bench: Bench) -> Iterator[Row]:
    for family, card in FAMILIES.items():
        cluster = client_of(bench, card)
        pairs = [(run_once(cluster, "stock"), run_once(cluster, "new")) for _ in range(PAIRS)]
        for name in NAMES:
            ratios = [ours[name] / stock[name] for stock, ours in pairs]
            yield Row(family, name, median(stock[name] for stock, _ in pairs),
                      median(ours[name] for _, ours in pairs), None,
                      f"{min(ratios):.2f} to {max(ratios):.2f}")
