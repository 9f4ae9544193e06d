# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""How much memory can be registered with the default parameters."""

from collections.abc import Iterator

from lab import Cluster

from ..bench import COUNTING, Bench
from ..gauge import meter_cards
from ..row import Figures, Row

TITLE = "GiB registered, of 64 tried"

# With the card's memory hidden, the model takes 510 entries to a message instead of one.
GUEST = COUNTING.but(cards="sinai:reset-time=0+arbel-compat:reset-time=0:ddr=hidden", icount=False)


def measure(cluster: Cluster, driver: str) -> Figures:
    cluster.nodes[0].load_driver(driver)
    return meter_cards(cluster.nodes[0], "capacity")


def rows(bench: Bench) -> Iterator[Row]:
    return bench.compare("capacity", GUEST, measure, {"4 KiB pages": None, "Huge pages": None})
