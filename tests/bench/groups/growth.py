# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""This driver among 10,000 QPs and as many regions, against itself among 1,000."""

from collections.abc import Iterator

from lab import Cluster

from ..bench import COUNTING, Bench
from ..gauge import meter_cards
from ..row import Figures, Row

TITLE = "Growth"
COLUMNS = ("1,000", "10,000")


def measure(cluster: Cluster, driver: str) -> Figures:
    cluster.nodes[0].load_driver(driver)
    return meter_cards(cluster.nodes[0], "growth")


def rows(bench: Bench) -> Iterator[Row]:
    figures = bench.figures("growth", COUNTING, measure, "new")
    for name in ("QP, instructions", "MR, instructions", "QP and MR, bytes"):
        for family, costs in figures.items():
            yield Row(family, name, costs[f"1000 {name}"], costs[f"10000 {name}"], 1.2)
