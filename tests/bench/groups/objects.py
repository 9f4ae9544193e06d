# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Creating and destroying objects, in a process and in the kernel."""

from collections.abc import Iterator

from lab import Cluster

from ..bench import COUNTING, Bench
from ..gauge import meter_cards
from ..row import Figures, Row

TITLE = "Creating and destroying"

TARGETS = {
    **{f"{place}{kind}, {cost}": 1.0 for cost in ("instructions", "commands", "bytes")
       for place in ("", "Kernel ") for kind in ("QP", "CQ", "MR")},
    "QP at a chunk's edge, mapping commands": 0.0,
}


def measure(cluster: Cluster, driver: str) -> Figures:
    node = cluster.nodes[0]
    node.load_driver(driver)
    figures = meter_cards(node, "objects")
    figures["Mem-free"] |= meter_cards(node, "edges", ["Mem-free"])["Mem-free"]
    return figures


def rows(bench: Bench) -> Iterator[Row]:
    yield from bench.compare("objects", COUNTING, measure, TARGETS)
